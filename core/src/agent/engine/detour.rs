//! Finds a way round what no route knows of: reservations, and agents that do not move.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::board::Spot;
use super::{Engine, Maps};
use crate::agent::Status;
use crate::path::{Goal, Path};
use crate::tile::Coord;

/// How far along its route an agent looks for a place to rejoin it.
const HORIZON: usize = 256;
/// The work of one tile of this search, in that of one tile of A*.
const PER_TILE: u64 = 8;

impl Engine {
    /// Gives an agent that is still waiting a route round what holds it up. Returns the work.
    pub(super) fn find_detour(&mut self, maps: Maps<'_>, agent: u32) -> u64 {
        let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
        let Some(goal) = mind
            .goal
            .as_ref()
            .filter(|_| mind.status == Status::Waiting)
        else {
            return 0;
        };
        let map = maps[usize::from(body.class)];
        let is_jammed = mind.stalls >= self.settings.patience;
        let is_shut = |tile: Coord| {
            self.board.find(tile).is_some_and(|cell| {
                let waits = |other: u32| {
                    let other = &self.minds[other as usize];
                    !other.status.has_route() || other.stalls > 0
                };
                let other = self.board.occupant(cell).filter(|&other| other != agent);
                self.is_fixture(Spot { tile, cell }, agent) || is_jammed && other.is_some_and(waits)
            })
        };
        let ahead = || {
            mind.route
                .tiles_from(mind.leg.level(&mind.route, body.tile))
        };
        // Beside its route, the agent may be held up by something that is not on it.
        let obstacle = ahead().take(4).position(is_shut).unwrap_or(1);
        let last = ahead().take(HORIZON).count() - 1;
        let rejoins: HashMap<Coord, usize> = (ahead().take(HORIZON).zip(0..))
            .filter(|&(tile, at)| (at > obstacle || at == last) && !is_shut(tile))
            .collect();
        let has_other_ends = !matches!(goal, Goal::Tile(_));
        if rejoins.is_empty() && !has_other_ends {
            return 0;
        }

        // The longer it has waited, the further it looks.
        let limit = (256 * u64::from(mind.stalls)).clamp(512, 8192);
        let mut parents = HashMap::default();
        let mut open = BinaryHeap::from([Reverse((0, body.tile, body.tile))]);
        let mut end = None;
        while let Some(Reverse((cost, tile, parent))) = open.pop() {
            if parents.contains_key(&tile) {
                continue;
            }
            parents.insert(tile, parent);
            let rejoin = rejoins.get(&tile).copied().filter(|_| tile != body.tile);
            if has_other_ends && goal.is_met(map, tile) {
                end = Some((tile, usize::MAX));
            } else {
                end = rejoin.map(|at| (tile, at + 1));
            }
            if end.is_some() || parents.len() as u64 == limit {
                break;
            }
            for step in map.steps(tile) {
                if !parents.contains_key(&step.to) && !is_shut(step.to) {
                    open.push(Reverse((cost + step.cost.units(), step.to, tile)));
                }
            }
        }
        if let Some((end, passed)) = end {
            let back = |tile: &Coord| (*tile != body.tile).then(|| parents[tile]);
            let way: Vec<_> = std::iter::successors(Some(end), back).collect();
            let tiles = way.into_iter().rev().chain(ahead().skip(passed));
            if let Some(route) = Path::through(map, tiles) {
                self.totals.detours += 1;
                self.set_out(maps, agent, route);
            }
        }
        parents.len() as u64 * PER_TILE
    }
}
