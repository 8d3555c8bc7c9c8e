//! The facts of a simulation. They name entities by stable id, and never by slot or handle.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::save::hints::Hints;
use crate::sim::{EntityId, RealmId};
use crate::space::{Cell, Grid, Upkeep};
use crate::tier::{Rings, Tier};

super::sections! {
    pub(in crate::save) struct Sim {
        Header => header: Header,
        /// In order of id, from the main realm on.
        Realms => realms: Vec<Realm>,
        /// In order of name, so that the order of registration does not show.
        Dispatches => dispatches: Vec<Dispatch>,
        /// The tracked entities, in the order of `Sim::entities`.
        Entities => entities: Vec<Entity>,
        /// The pins that no tracked entity has, each with its area. One with no area was on an
        /// entity or a realm that has just gone: it holds nothing, but the game may still remove
        /// it.
        Pins => pins: Vec<(Pin, Option<(RealmId, Area)>)>,
        Hints => hints: Hints,
        /// For each entity that was ever imported, by id, the number of its latest journey here.
        Journeys => journeys: Vec<(EntityId, u32)>,
        /// The nanoseconds by which imports may be owed more than the simulation has run.
        HeadStart => head_start: u64,
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::save) struct Header {
    pub tick: u64,
    pub nanos: u64,
    /// The numbers that the next entity, realm and pin get.
    pub next_entity: u64,
    pub next_realm: u32,
    pub next_pin: u64,
    pub ring_scale: f64,
    pub has_sleep: bool,
}

/// All that is known of one entity. It mentions no other entity, so it can be taken out of one
/// simulation and put into another that has its realms and dispatches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Entity {
    pub id: EntityId,
    pub categories: u32,
    /// The cell that stores it, unless it waits for its first.
    pub cell: Option<(RealmId, Cell)>,
    /// The places in [`Sim::dispatches`] of those that owe it time, in order, each with the
    /// nanoseconds.
    #[serde(with = "crate::save::small_list")]
    pub owed: SmallVec<[(u32, u64); 1]>,
    #[serde(with = "crate::save::small_list")]
    pub facts: SmallVec<[Fact; 1]>,
}

/// Something that is true of only some entities. A later feature adds a variant at the end.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Fact {
    /// With sleep on, each entity in a cell has this. `seen_at` is its position at the last tick as
    /// its component gave it, with 0 for a missing axis. Any other position counts as activity.
    Sleep {
        asleep: bool,
        seen_at: [f64; 3],
    },
    /// How its realm's neighbour queries see it until the next tick, in world coordinates.
    Indexed {
        position: [f64; 3],
        categories: u32,
    },
    /// It joins this realm at the next tick.
    Joining(RealmId),
    Pin(Pin),
    /// The next tick checks its position.
    Moved,
    AskedToSleep,
    AskedToWake,
    /// It wakes when the tick with this number begins.
    Timer(u64),
    /// It is the copy of an entity that another shard owns.
    Mirror,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Pin {
    pub number: u64,
    pub tier: Tier,
    /// The first tick without it.
    pub until: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Realm {
    pub id: RealmId,
    pub grid: Grid,
    /// What the game has assigned for the next tick.
    pub assigned: Zones,
    /// What is in force in the current tick. Every cell's tier follows from these four.
    pub in_force: Zones,
    pub pinned: Vec<(Area, Tier)>,
    pub observers: Vec<([f64; 3], Rings)>,
    /// The occupied cells that rings hold above dormant, in order. It is the rings' hysteresis.
    pub ring_tiers: Vec<(Cell, Tier)>,
    /// The settings of its neighbour index, and whether a tick has filled that.
    pub neighbours: Option<(Upkeep, bool)>,
}

/// The tier of the last reset, and the assignments since.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Zones {
    pub base: Tier,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Assignment {
    pub area: Area,
    pub tier: Tier,
    /// Whether it may also lower a cell's tier.
    pub replaces: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Area {
    /// Both corners are included.
    Cells {
        min: Cell,
        max: Cell,
    },
    Sphere {
        centre: [f64; 3],
        radius: f64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Dispatch {
    pub name: String,
    pub realm: Option<RealmId>,
    /// From the dormant tier up, with 0 for a tier that it does not cover.
    pub periods: [u32; 4],
    pub catch_up: bool,
    pub max_step: Option<Duration>,
    /// Whether it has run in the current tick.
    pub has_run: bool,
}
