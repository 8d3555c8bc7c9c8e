//! Corridors and dead ends, where agents that may not swap can only pass at a junction.
//!
//! Pushing an agent along a corridor is useless if it cannot leave it before the pusher's goal.
//! The pusher then backs out to a junction instead, and the other follows.

use super::Walk;
use crate::agent::Status;
use crate::agent::board::Spot;
use crate::agent::table::Arrival;
use crate::ids::AgentIndex;

/// A corridor that is longer than this counts as one that has room at its end.
const LONGEST: usize = 1024;

/// Where a corridor goes on.
enum Onward {
    DeadEnd,
    To(Spot),
    Junction,
}

impl Walk<'_> {
    /// What lies beyond `at`, for `agent` coming from `from`.
    fn onward(&mut self, agent: AgentIndex, from: Spot, at: Spot) -> Onward {
        let exits = self.exits(agent, at);
        if exits.has_transitions() {
            return Onward::Junction;
        }
        let mut onward = Onward::DeadEnd;
        for direction in exits.directions() {
            let next = self.board.beside(at, exits, direction);
            // An alcove in which an agent has arrived has no room.
            let rests = |other: AgentIndex| self.table.body(other).status() == Status::Arrived;
            let is_full = self.board.occupant(next.cell).is_some_and(rests)
                && self.exits(agent, next).bits().count_ones() == 1;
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
        pusher: AgentIndex,
        other: AgentIndex,
        mut from: Spot,
        mut at: Spot,
    ) -> bool {
        // Most tiles are junctions, which is known without reading either agent's record.
        if matches!(self.onward(other, from, at), Onward::Junction) {
            return false;
        }
        let goal = self.table.record(pusher).end;
        let (status, record) = (self.table.body(other).status(), self.table.record(other));
        let cares =
            status.has_route() || status == Status::Arrived && record.arrival == Arrival::Holding;
        let other_goal = cares.then_some(record.end);
        let mut is_past_goal = false;
        for _ in 0..LONGEST {
            is_past_goal |= from.tile == goal;
            // Beyond the pusher's goal, only an agent that has to come back is shut in.
            if is_past_goal && other_goal.is_none_or(|tile| tile == at.tile || tile == goal) {
                return false;
            }
            match self.onward(other, from, at) {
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
        agent: AgentIndex,
        mut from: Spot,
        mut at: Spot,
    ) -> bool {
        for _ in 0..LONGEST {
            match self.onward(agent, from, at) {
                Onward::Junction => return true,
                Onward::DeadEnd => return false,
                Onward::To(next) => (from, at) = (at, next),
            }
        }
        true
    }
}
