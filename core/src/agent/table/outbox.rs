//! What has happened to agents that the planner, the host or the game has yet to hear of.

use super::TickSet;
use super::tick_set::members;
use crate::agent::EventKind;
use crate::ids::{AgentIndex, EntityId};
use crate::tile::Coord;

/// What an agent wants of the planner. Those that come first are served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::agent) enum Need {
    /// A route from where it stands.
    Route,
    /// A way round a part of its route that an edit has shut or made dearer.
    Mend,
    /// A new end for its route, as its goal has moved.
    NewEnd,
    /// A way to a tile of its goal on which nobody rests.
    Room,
    /// A way round reservations and agents that do not move.
    Detour,
    /// A route that avoids the traffic that hinders it.
    Guidance,
    /// A cheaper route, if there is one.
    Improvement,
}

impl Need {
    pub const ALL: [Self; 7] = [
        Self::Route,
        Self::Mend,
        Self::NewEnd,
        Self::Room,
        Self::Detour,
        Self::Guidance,
        Self::Improvement,
    ];
}

/// What the planner has to hear about an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agent) enum Notice {
    Needs(Need),
    /// It has a new goal.
    Ordered,
    /// Its goal has moved, and will again.
    Chasing,
    /// It withdraws all that it has asked for.
    Stopped,
    /// Its route is not the one that the planner has on file.
    Strayed,
    /// Many of its next steps are not those that the planner has on file.
    Bent,
    /// Its tier or its urgency has changed.
    Reranked,
}

/// A promoted agent that was brought up to date, and the tile that it was on before.
pub(in crate::agent) type Jumped = (AgentIndex, Coord);

#[derive(Clone, Debug, Default)]
pub(in crate::agent) struct Outbox {
    /// Those whose position has yet to be written.
    moved: TickSet,
    /// Those whose status may have to be.
    restated: TickSet,
    /// Those whose arrival is about to be reported, and who therefore stay on their tiles.
    arrived: TickSet,
    events: Vec<(EntityId, u64, EventKind)>,
    jumps: Vec<Jumped>,
    notices: Vec<(AgentIndex, Notice)>,
    /// The tiles whose reservations have ended.
    released: Vec<Coord>,
}

impl Outbox {
    pub(super) fn make_room(&mut self, agents: usize) {
        for set in [&mut self.moved, &mut self.restated, &mut self.arrived] {
            set.make_room(agents);
        }
    }

    pub(super) fn forget(&mut self, agent: AgentIndex) {
        self.moved.remove(agent);
        self.restated.remove(agent);
    }

    #[inline]
    pub fn moved(&self) -> &TickSet {
        &self.moved
    }

    #[inline]
    pub fn moved_mut(&mut self) -> &mut TickSet {
        &mut self.moved
    }

    #[inline]
    pub(super) fn note_status(&mut self, agent: AgentIndex) {
        self.restated.insert(agent);
    }

    pub(super) fn take_restated(&mut self, mut visit: impl FnMut(AgentIndex)) {
        self.restated.sort();
        for (index, word) in self.restated.words() {
            members(index, word).for_each(&mut visit);
        }
        self.restated.clear();
    }

    pub(super) fn note_arrival(&mut self, agent: AgentIndex) {
        self.arrived.insert(agent);
    }

    #[inline]
    pub fn has_just_arrived(&self, agent: AgentIndex) -> bool {
        self.arrived.contains(agent)
    }

    pub(super) fn emit(&mut self, id: EntityId, handle: u64, kind: EventKind) {
        self.events.push((id, handle, kind));
    }

    /// The events that the game has yet to hear, for orders to put their own in place of some.
    pub fn events_mut(&mut self) -> &mut Vec<(EntityId, u64, EventKind)> {
        &mut self.events
    }

    #[cfg(feature = "serde")]
    pub(super) fn rename(&mut self, renames: &crate::util::Renames) {
        self.events
            .iter_mut()
            .for_each(|it| it.1 = renames.of(it.1));
    }

    /// Each event with its agent's id and handle, in the order of happening.
    pub fn take_events(&mut self) -> impl Iterator<Item = (EntityId, u64, EventKind)> {
        self.arrived.clear();
        self.events.drain(..)
    }

    pub fn note_jump(&mut self, agent: AgentIndex, from: Coord) {
        self.jumps.push((agent, from));
    }

    pub fn take_jumps(&mut self) -> Vec<Jumped> {
        std::mem::take(&mut self.jumps)
    }

    #[inline]
    pub fn ask(&mut self, agent: AgentIndex, need: Need) {
        self.notify(agent, Notice::Needs(need));
    }

    #[inline]
    pub fn notify(&mut self, agent: AgentIndex, notice: Notice) {
        self.notices.push((agent, notice));
    }

    pub fn note_release(&mut self, tile: Coord) {
        self.released.push(tile);
    }

    #[cfg(feature = "serde")]
    pub fn released(&self) -> &[Coord] {
        &self.released
    }

    pub fn take_released(&mut self) -> Vec<Coord> {
        std::mem::take(&mut self.released)
    }

    /// Trades the list of notices, in the order of happening, for an empty one.
    pub fn swap_notices(&mut self, empty: &mut Vec<(AgentIndex, Notice)>) {
        std::mem::swap(&mut self.notices, empty);
    }
}
