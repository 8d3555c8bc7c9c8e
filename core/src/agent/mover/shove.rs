//! Making way, where a large body is involved.
//!
//! A chain of pushes frees one tile with one step each. A large body needs many tiles at once, and
//! whoever stands before its middle needs several steps to get aside. So each who is in the way
//! heads for the nearest free place outside the pusher's *lane*, a step in each turn, and has those
//! in its own way do the same. Meanwhile the pusher *books* the tiles that have come free.

use std::collections::VecDeque;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::Walk;
use super::choices::Move;
use super::step::Cause;
use crate::agent::board::Spot;
use crate::agent::route::trace;
use crate::agent::rule::{gives_way, in_the_way, is_barred};
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

/// The longest row of agents that one shove moves.
const DEEPEST: usize = 24;
/// A lane is so many steps long, beyond the width of the bodies. It has to be longer than the way
/// to its side, or agents would be driven ahead for good.
const LANE_STEPS: u32 = 4;
/// The places that are searched for room, beyond four for each tile that is wanted.
const SEARCHED: u64 = 64;

/// Who has the right of way, and what it wants kept free.
struct Shove {
    root: AgentIndex,
    /// The tiles under it after each of its next steps.
    lane: SmallVec<[Bounds; 8]>,
}

/// The buffers of the search for room.
#[derive(Clone, Debug, Default)]
pub(super) struct RoomSearch {
    /// Each place with the first step towards it.
    open: VecDeque<(Spot, Spot)>,
    seen: HashSet<Coord>,
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    a.intersection(b).is_some()
}

impl Walk<'_> {
    /// Has others make way for the next step of `root`, and returns whether it could then take it.
    pub(super) fn clear_the_way(&mut self, root: AgentIndex, step: Move) -> bool {
        let Some(others) = self.yielders(root, root, step) else {
            return false;
        };
        let reach = |&it: &AgentIndex| self.map(it).body().reach();
        let widest = others.iter().chain([&root]).map(reach).max().unwrap_or(0);
        let body = self.table.body(root);
        let steps = trace(self.board.compass(), body.tile, body.route.ahead());
        let steps = steps.take((LANE_STEPS + 2 * widest) as usize);
        let lane = steps.map(|it| self.area(root, it.to)).collect();
        self.shove(
            &Shove { root, lane },
            &others,
            self.area(root, step.to.tile),
            0,
        );
        let has_stepped = self.try_step(root, step);
        if !has_stepped && self.map(root).body().is_large() {
            self.book(root, step.to.tile);
        }
        has_stepped
    }

    fn area(&self, agent: AgentIndex, tile: Coord) -> Bounds {
        self.map(agent).footprint(tile)
    }

    fn gives_way(&self, other: AgentIndex, root: AgentIndex) -> bool {
        gives_way(self.table, self.board, self.settings, other, root)
    }

    /// Those who are in the way of an agent's step, unless anything there does not yield to `root`.
    fn yielders(
        &self,
        root: AgentIndex,
        agent: AgentIndex,
        step: Move,
    ) -> Option<SmallVec<[AgentIndex; 8]>> {
        let mut others =
            SmallVec::from_iter(in_the_way(self.table, self.board, agent, step.to.tile));
        others.sort_unstable();
        others.dedup();
        let is_shut = is_barred(self.table, self.board, agent, step.to.tile)
            || self.is_flanked(agent, self.table.body(agent).spot(), step.direction);
        (!is_shut && others.iter().all(|&it| self.gives_way(it, root))).then_some(others)
    }

    /// Has each of `others` take a step on its way out of the tiles that are `wanted`.
    fn shove(&mut self, shove: &Shove, others: &[AgentIndex], wanted: Bounds, depth: usize) {
        for &agent in others {
            let area = self.area(agent, self.table.body(agent).tile);
            if !overlap(area, wanted) || !self.can_move_now(agent, || true) {
                continue;
            }
            self.mover.scratch.decided.insert(agent);
            let step = self.way_out(shove, agent, wanted);
            if let Some(step) = step.filter(|_| depth < DEEPEST)
                && let Some(next) = self.yielders(shove.root, agent, step)
            {
                self.shove(shove, &next, self.area(agent, step.to.tile), depth + 1);
            }
            if !step.is_some_and(|step| self.try_step(agent, step)) {
                self.stall(agent, Cause::Crowd);
            }
        }
    }

    /// The first step of an agent's shortest way to a free place outside the lane, or else to one
    /// that is at least not wanted now. One that can simply walk on does so.
    fn way_out(&mut self, shove: &Shove, agent: AgentIndex, wanted: Bounds) -> Option<Move> {
        let (start, next) = (
            self.table.body(agent).spot(),
            self.table.body(agent).route.next(),
        );
        let (own, urgent) = (self.area(agent, start.tile), [wanted, shove.lane[0]]);
        if let Some(ahead) = self.ahead(agent)
            && self.is_open(agent, start, next, ahead)
            && !(urgent.iter()).any(|&it| overlap(it, self.area(agent, ahead.tile)))
            && self.table.body(agent).route.setback() == 0
        {
            return Some(Move::along(ahead, next));
        }

        let mut search = std::mem::take(&mut self.mover.scratch.room);
        search.open.push_back((start, start));
        search.seen.insert(start.tile);
        let (mut best, mut fallback) = (None, None);
        let most = SEARCHED + 4 * wanted.tile_count().max(own.tile_count());
        while let Some((from, first)) = search.open.pop_front()
            && best.is_none()
            && (search.seen.len() as u64) < most
        {
            let exits = self.exits(agent, from);
            for direction in exits.directions() {
                let to = self.board.beside(from, exits, direction);
                let area = self.area(agent, to.tile);
                let intrudes = |&it: &Bounds| overlap(it, area) && !overlap(it, own);
                let yields = |it| self.gives_way(it, shove.root) && self.can_move_now(it, || true);
                if self.is_flanked(agent, from, direction)
                    || !search.seen.insert(to.tile)
                    || urgent.iter().any(intrudes)
                    || is_barred(self.table, self.board, agent, to.tile)
                    || !in_the_way(self.table, self.board, agent, to.tile).all(yields)
                {
                    continue;
                }
                let first = if from == start { to } else { first };
                let is_outside = |areas: &[Bounds]| !areas.iter().any(|&it| overlap(it, area));
                if is_outside(&urgent) && self.is_open(agent, from, direction, to) {
                    fallback = fallback.or(Some(first));
                    best = best.or(is_outside(&shove.lane).then_some(first));
                }
                search.open.push_back((to, first));
            }
        }
        search.open.clear();
        search.seen.clear();
        self.mover.scratch.room = search;
        self.step_to(agent, best.or(fallback)?)
    }

    /// Keeps others off the free tiles that an agent needs on `tile`, for the rest of this tick.
    fn book(&mut self, agent: AgentIndex, tile: Coord) {
        for tile in self.area(agent, tile).tiles() {
            let at = self.spot(agent, tile);
            if self.board.occupant(at.cell).is_none() {
                self.board.put(at.cell, agent);
                self.mover.scratch.booked.push((agent, at));
            }
        }
    }

    /// Frees the booked tiles that their agents have not come to.
    pub(super) fn end_bookings(&mut self) {
        while let Some((agent, at)) = self.mover.scratch.booked.pop() {
            let area = self.area(agent, self.table.body(agent).tile);
            if self.board.occupant(at.cell) == Some(agent) && !area.contains(at.tile) {
                self.board.lift(at.cell);
            }
        }
    }
}
