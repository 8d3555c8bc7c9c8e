//! Corridors and dead ends, where agents that may not swap can only pass at a junction.
//!
//! Pushing an agent along a corridor is useless if it cannot leave it before the pusher's goal.
//! The pusher then backs out to a junction instead, and the other follows.

use super::board::Spot;
use super::marks::members;
use super::{Engine, Errand, Maps};
use crate::agent::Status;

/// A corridor that is longer than this counts as one that has room at its end.
const LONGEST: usize = 1024;

/// Where a corridor goes on.
enum Onward {
    DeadEnd,
    To(Spot),
    Junction,
}

impl Engine {
    /// What lies beyond `at`, for `agent` coming from `from`.
    fn onward(&mut self, maps: Maps<'_>, agent: u32, from: Spot, at: Spot) -> Onward {
        let class = self.bodies[agent as usize].class;
        let map = maps[usize::from(class)];
        let exits = self.board.exits(map, class, at);
        if exits.has_transitions() {
            return Onward::Junction;
        }
        let mut onward = Onward::DeadEnd;
        for direction in members(0, exits.directions().into()) {
            let next = self.board.beside(at, exits, direction as u8);
            // An alcove in which an agent has arrived has no room.
            let rests = |other: u32| self.minds[other as usize].status == Status::Arrived;
            let is_full = self.board.occupant(next.cell).is_some_and(rests)
                && self.board.exits(map, class, next).directions().count_ones() == 1;
            if next.cell == from.cell || is_full || self.is_fixture(next, agent) {
                continue;
            }
            if matches!(onward, Onward::To(_)) {
                return Onward::Junction;
            }
            onward = Onward::To(next);
        }
        onward
    }

    /// Whether `other` on `at` would be shut in by `pusher` coming from `from`.
    pub(super) fn would_trap(
        &mut self,
        maps: Maps<'_>,
        pusher: u32,
        other: u32,
        mut from: Spot,
        mut at: Spot,
    ) -> bool {
        let goal = self.minds[pusher as usize].route.end();
        let mind = &self.minds[other as usize];
        let cares = mind.status.has_route()
            || mind.status == Status::Arrived && mind.errand == Errand::Holding;
        let other_goal = cares.then(|| mind.route.end());
        let mut is_past_goal = false;
        for _ in 0..LONGEST {
            is_past_goal |= from.tile == goal;
            // Beyond the pusher's goal, only an agent that has to come back is shut in.
            if is_past_goal && other_goal.is_none_or(|tile| tile == at.tile || tile == goal) {
                return false;
            }
            match self.onward(maps, other, from, at) {
                Onward::Junction => return false,
                Onward::DeadEnd => return true,
                Onward::To(next) => (from, at) = (at, next),
            }
        }
        false
    }

    /// Whether `agent` on `at` comes to a junction if it backs away from `from`.
    pub(super) fn has_room_behind(
        &mut self,
        maps: Maps<'_>,
        agent: u32,
        mut from: Spot,
        mut at: Spot,
    ) -> bool {
        for _ in 0..LONGEST {
            match self.onward(maps, agent, from, at) {
                Onward::Junction => return true,
                Onward::DeadEnd => return false,
                Onward::To(next) => (from, at) = (at, next),
            }
        }
        true
    }
}
