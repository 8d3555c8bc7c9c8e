//! Agents' orders beyond one plain goal, and how far each agent has come with its own.

use serde::{Deserialize, Serialize};

use crate::sim::EntityId;
use crate::tile::Coord;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::save) struct Orders {
    /// Each order once. The other lists name it by its place here.
    pub orders: Vec<Order>,
    /// The order in each `Destination` that has one, by id.
    pub components: Vec<(EntityId, u32)>,
    pub tasks: Vec<Task>,
    /// The group and click of each agent that has been sent in a group since the latest tick.
    pub drafted: Vec<(EntityId, u64, Coord)>,
    /// The groups so far.
    pub groups: u64,
}

/// `G` names a goal, and `T` an entity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Order<G = u32, T = EntityId> {
    pub legs: Vec<Leg<G, T>>,
    pub repeats: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Leg<G, T> {
    pub aim: Aim<G, T>,
    pub within: u32,
    pub or_closest: bool,
}

/// An entity that is `None` was gone, or was not tracked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) enum Aim<G, T> {
    Goal(G),
    Follow(Option<T>),
    Flee {
        entities: Vec<Option<T>>,
        categories: u32,
        steps: u32,
    },
    Claim(u32),
    March {
        click: Coord,
        group: u64,
    },
}

/// An agent's order as of the latest tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Task {
    pub id: EntityId,
    pub order: u32,
    pub leg: u32,
    /// Whether it has reported the end of that leg.
    pub is_done: bool,
    /// Whether its goal stands in for one that cannot be reached.
    pub falls_short: bool,
    pub claim: Option<EntityId>,
    /// Its own tile in a group.
    pub slot: Option<Coord>,
}
