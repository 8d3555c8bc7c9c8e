//! What agents tell the game.

use std::fmt;

use super::{Failure, Refusal};
use crate::sim::EntityId;
use crate::tile::Coord;

/// What an agent is doing. Each adapter keeps it in a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Status {
    /// It has a tile and no goal.
    Idle,
    /// It stands still until the planner gets to it.
    Planning,
    /// It is on its way.
    Following,
    /// It has a route, but could not take its latest step.
    Waiting,
    /// It has reached its goal.
    Arrived,
    /// It has a goal and no route to it.
    Unreachable,
    /// It is off the board.
    Parked,
}

impl Status {
    pub(crate) const ALL: [Self; 7] = [
        Self::Idle,
        Self::Planning,
        Self::Following,
        Self::Waiting,
        Self::Arrived,
        Self::Unreachable,
        Self::Parked,
    ];

    /// Whether it has a route to walk: it is following or waiting.
    #[inline]
    pub fn has_route(self) -> bool {
        matches!(self, Self::Following | Self::Waiting)
    }

    /// Whether it has a route or waits for one.
    #[cfg(feature = "serde")]
    pub(super) fn is_under_way(self) -> bool {
        self.has_route() || self == Self::Planning
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Idle => "idle",
            Self::Planning => "planning",
            Self::Following => "following",
            Self::Waiting => "waiting",
            Self::Arrived => "arrived",
            Self::Unreachable => "unreachable",
            Self::Parked => "parked",
        })
    }
}

/// Something that happened to one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<E> {
    /// The host's handle.
    pub entity: E,
    /// The stable id.
    pub id: EntityId,
    /// What happened.
    pub kind: EventKind,
}

/// What can happen to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum EventKind {
    /// It reached its goal on this tile. This comes once for each `Destination`.
    Arrived(Coord),
    /// There is no route. This comes again only if the reason changes, or a route came between.
    Unreachable(Failure),
    /// It has come no nearer to its goal for longer than its patience, whether it stands or is
    /// pushed about. It keeps trying.
    Blocked,
    /// It could not be put on the board, or lost its tile with no other near. It is parked.
    Refused(Refusal),
    /// It could not have one tile, stay on it or return to it, and was put on another.
    Displaced {
        /// The tile that it lost.
        from: Coord,
        /// The tile that it has.
        to: Coord,
    },
    /// It has lost a turn to this enemy, holder of ground or large body. It keeps trying, and does
    /// not name the same one again until it has got nearer to its goal.
    Obstructed(EntityId),
    /// It has come within reach of the entity that it follows, or of the item that it has claimed.
    Contact(EntityId),
    /// It has claimed this item, and sets out for it.
    Claimed(EntityId),
    /// Its claim has ended without a new order: the item is gone or out of reach, or it is parked.
    ClaimLost(EntityId),
    /// It has reached the goal of the leg with this number, from 0, and goes on with the next.
    Waypoint(u32),
    /// Its goal is out of reach, and it has come as near as it can, to this tile.
    FellShort(Coord),
    /// It is far enough from all that it flees, and stands.
    Escaped,
}

/// A far agent that came into view, and took at once the steps that it was owed. A game that draws
/// agents smoothly should put it there without animation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Jump<E> {
    /// The host's handle.
    pub entity: E,
    /// The stable id.
    pub id: EntityId,
    /// The tile that it had before the tick.
    pub from: Coord,
    /// The tile that it has now.
    pub to: Coord,
}

/// What one tick of the agents did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AgentReport<E> {
    /// Agents that moved or were placed.
    pub moved: usize,
    /// Requests for a route that were answered.
    pub planned: usize,
    /// Units of the planning budget that were spent.
    pub work: u64,
    /// The events, by stable id and then in the order of happening.
    pub events: Vec<Event<E>>,
    /// The agents that were brought up to date because their period became one tick, by stable id.
    pub jumps: Vec<Jump<E>>,
    /// The entities that were given a `Destination` but have no `Agent`, and so go nowhere. Those
    /// that are tracked come first, by stable id. A save does not keep this list.
    pub strays: Vec<E>,
}

impl<E> Default for AgentReport<E> {
    fn default() -> Self {
        Self {
            moved: 0,
            planned: 0,
            work: 0,
            events: Vec::new(),
            jumps: Vec::new(),
            strays: Vec::new(),
        }
    }
}

/// What the agents hold now, and what they have done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentStats {
    /// Agents, parked ones included.
    pub agents: usize,
    /// Requests that wait for the planner.
    pub backlog: usize,
    /// Agents that have reported [`EventKind::Blocked`], and have not got on since.
    pub blocked: usize,
    /// Heap bytes of the agents, their routes, the board, the planner and the pathfinders.
    pub bytes: usize,
    /// Distance fields that are kept for shared goals.
    pub fields: usize,
    /// Reserved tiles.
    pub reservations: usize,
    /// Searches so far. A goal that the region graph refuses needs none.
    pub searches: u64,
    /// Routes so far that were read from a shared field: the planner's cache hits.
    pub shared_routes: u64,
    /// Ways round standing agents and reservations that were found so far.
    pub detours: u64,
    /// Steps so far that took an agent no nearer to its goal, to let another pass.
    pub yields: u64,
    pub(super) statuses: [usize; Status::ALL.len()],
}

impl AgentStats {
    /// The agents that have `status`.
    pub fn count(&self, status: Status) -> usize {
        self.statuses[status as usize]
    }
}
