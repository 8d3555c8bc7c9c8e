//! Agents: what a player would miss, and the engine's hints.
//!
//! A feature that agents gain later adds a section, and a new kind of order a variant of
//! [`super::orders::Aim`].

use serde::{Deserialize, Serialize};

use super::sections;
use crate::agent::{ClassId, EventKind, Failure, LayerId, Status};
use crate::save::hints::Hints;
use crate::sim::EntityId;
use crate::tile::{Coord, Shape};

sections! {
    pub(in crate::save) struct Agents {
        /// The shape of the tile world. Every save has it.
        Shape => shape: Option<Shape>,
        /// The ticks that the agents have run.
        Tick => tick: u64,
        /// Each goal once. The other sections name it by its place here.
        Goals => goals: Vec<Goal>,
        /// In the order of `Agents::iter`.
        Agents => agents: Vec<Agent>,
        /// By id. They may have changed since a tick last read them.
        Components => components: Vec<Components>,
        /// Each tile with its holder.
        Reservations => reservations: Vec<(Coord, Option<EntityId>)>,
        /// For each class, the two ends and the cost of each of its portals.
        Portals => portals: Vec<Vec<(Coord, Coord, u16)>>,
        Report => report: Report,
        Hints => hints: Hints,
        /// The entities whose `Destination` is urgent, in order.
        Urgent => urgent: Vec<EntityId>,
        /// The jumps of the latest report, each with the tiles before and after it.
        Jumps => jumps: Vec<(EntityId, Coord, Coord)>,
        /// The simulation's tick and nanoseconds at the agents' latest tick, and that tick's length.
        Tempo => tempo: Option<[u64; 3]>,
        /// An earlier step and the latest, and whether the agent's position follows them.
        Trails => trails: Vec<(EntityId, [Stride; 2], bool)>,
        /// Those of `agents` that are not plain ones on the ground, by id.
        Bearings => bearings: Vec<(EntityId, Bearing)>,
        /// The same for `components`.
        ComponentBearings => component_bearings: Vec<(EntityId, Bearing)>,
        /// Following, fleeing, claims, waypoints and groups.
        Orders => orders: super::orders::Orders,
    }
}

/// How an agent stands towards others.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Bearing {
    pub layer: LayerId,
    pub team: u8,
    pub holds_ground: bool,
}

/// A step, with its times on the agents' clock.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Stride {
    pub from: Coord,
    pub to: Coord,
    pub began: u64,
    pub ends: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Goal {
    Tile(Coord),
    Beside(Coord),
    Nearest(Vec<Coord>),
}

/// An agent as of the latest tick. Times are in 65,536ths of a tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Agent {
    pub id: EntityId,
    pub class: ClassId,
    /// The time that a step takes or, beside a set top bit, the tiles per second as an `f32`.
    pub interval: u32,
    /// The time until its next step. Below zero, it is the time that the agent is owed.
    pub due_in: i64,
    pub placement: Placement,
    /// Whether it is enabled and in the agents' realm.
    pub is_present: bool,
    /// Whether its position component has yet to be written.
    pub has_moved: bool,
    /// `Planning`, `Following` and `Waiting` all mean that it is on its way.
    pub status: Status,
    pub goal: Option<u32>,
    /// The ticks since it got its goal, which decide the right of way.
    pub goal_age: u64,
    pub arrival: Arrival,
    /// The tile that it reached, while its status is `Arrived`. It may have stepped aside since.
    pub arrived_on: Option<Coord>,
    /// What it last reported as `Unreachable`, unless it has had a route since.
    pub failure: Option<Failure>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Placement {
    OnBoard(Coord),
    /// It has yet to be put down, or that was refused.
    Unplaced,
    /// The game took it off.
    Parked,
    /// It stood here when it was disabled or left the realm, and comes back by itself.
    Suspended(Coord),
}

/// Whether it has reported `Arrived` for its goal, and what it does about that goal now.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Arrival {
    NotYet,
    /// It goes back whenever it has stepped aside.
    Holding,
    /// It has left its tile to another agent with the same goal.
    Yielded,
}

/// An entity's `Agent` and `Destination`, and whether a tick has read each.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Components {
    pub id: EntityId,
    pub class: ClassId,
    pub interval: u32,
    pub goal: Option<u32>,
    pub is_agent_read: bool,
    pub is_goal_read: bool,
}

/// The latest report, whose events the game may not have handled yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::save) struct Report {
    pub moved: usize,
    pub planned: usize,
    pub work: u64,
    pub events: Vec<(EntityId, EventKind)>,
}
