//! The last resort of a large body that friends have hemmed in.
//!
//! A cart that fills an alley, with a crowd before it and a crowd behind, leaves nobody room to make
//! way. So it swaps, as agents of one tile do: those whose tiles it takes get the tiles that it leaves.

use smallvec::SmallVec;

use super::Walk;
use super::choices::Move;
use crate::agent::compass::{TRANSITION, opposite};
use crate::agent::placement::Placer;
use crate::agent::rule::{Meeting, in_the_way, is_barred, meeting};
use crate::ids::AgentIndex;
use crate::tile::Coord;

/// The turns in which shoving has got a body no further. A crowd that has room clears in fewer.
const TURNS_BEFORE_SQUEEZING: u16 = 6;

impl Walk<'_> {
    /// Has a large body trade places with those in the way of its step, and returns whether it did.
    pub(super) fn squeeze(&mut self, root: AgentIndex, step: Move) -> bool {
        let Some(others) = self.partners(root, step) else {
            return false;
        };
        let from = self.table.body(root).tile;
        if let [twin] = others[..]
            && self.table.body(twin).class == self.table.body(root).class
        {
            let trades = [(root, self.table.body(twin).tile), (twin, from)];
            // One that is going the same way would only take its place back.
            let its_next = self
                .next_tile(twin, 0)
                .map(|it| self.map(twin).footprint(it));
            let is_head_on = its_next
                .is_some_and(|it| it.intersection(self.map(root).footprint(from)).is_some());
            return is_head_on && self.trade(&trades, |_| {});
        }
        // A half turn about the middle of the step takes the tiles that it enters to those that it leaves.
        let map = self.map(root);
        let (low, high) = (map.footprint(from).min(), map.footprint(step.to.tile).max());
        let behind = |&it: &AgentIndex| (it, low + (high - self.table.body(it).tile));
        let trades: SmallVec<[_; 8]> = others.iter().map(behind).collect();
        others.iter().all(|&it| !self.is_irregular(it))
            && self.trade(&trades, |walk| {
                walk.shift(root, step.to);
                walk.mover.scratch.decided.insert(root);
                walk.commit(root, step);
                // While the crowd lasts, it need not wait so long again.
                walk.table.body_mut(root).stuck = TURNS_BEFORE_SQUEEZING;
            })
    }

    /// Those in the way of a step, if it is time to squeeze and all of them can be moved.
    fn partners(&self, root: AgentIndex, step: Move) -> Option<SmallVec<[AgentIndex; 8]>> {
        let (table, board, map) = (&*self.table, &*self.board, self.map(root));
        let body = table.body(root);
        let is_hemmed_in = || {
            let back = board.compass().step(body.tile, opposite(step.direction));
            !map.is_passable(back) || in_the_way(table, board, root, back).next().is_some()
        };
        let is_due = self.settings.swaps
            && map.body().is_large()
            && body.stuck >= TURNS_BEFORE_SQUEEZING
            && step.direction != TRANSITION
            && is_hemmed_in()
            && !is_barred(table, board, root, step.to.tile)
            && !self.is_flanked(root, body.spot(), step.direction);
        is_due.then_some(())?;
        let mut others = SmallVec::from_iter(in_the_way(table, board, root, step.to.tile));
        others.sort_unstable();
        others.dedup();
        let is_movable = |&it: &AgentIndex| {
            meeting(table, self.settings, root, it) != Meeting::Barrier
                && !table.bearings().packed.contains(it)
                && !table.outbox().has_just_arrived(it)
        };
        (!others.is_empty() && others.iter().all(is_movable)).then_some(others)
    }

    /// Lifts some agents, runs `meanwhile`, and puts each on its new tile, unless one cannot be there.
    fn trade(&mut self, trades: &[(AgentIndex, Coord)], meanwhile: impl FnOnce(&mut Self)) -> bool {
        let fits = |&(agent, to): &(AgentIndex, Coord)| {
            self.map(agent).is_passable(to) && !is_barred(self.table, self.board, agent, to)
        };
        if !trades.iter().all(fits) {
            return false;
        }
        for &(agent, _) in trades {
            self.mover.scratch.decided.insert(agent);
            self.placer().lift_for_a_trade(agent);
        }
        meanwhile(self);
        for &(agent, to) in trades {
            let from = self.table.body(agent).tile;
            self.placer().displace(agent, from, to);
        }
        true
    }

    fn placer(&mut self) -> Placer<'_> {
        Placer::new(self.table, self.board, self.maps, self.settings)
    }
}
