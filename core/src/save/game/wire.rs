//! What a [`Saver`](super::Saver) writes. To change it, add a variant to [`SavedGame`].

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Bearing, ClassId, Destination};
use crate::path::Goal;
use crate::save::v2::agents as v2;
use crate::save::{SaveError, SavedAgents, SavedSim, SavedTiles};
use crate::sim::{EntityId, RealmId};

pub(super) type Bytes = serde_bytes::ByteBuf;

#[derive(Serialize, Deserialize)]
pub(super) enum SavedGame {
    V1(Body),
}

/// Entities are named by their place in `ids`, followed by `waiting`.
#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    pub sim: SavedSim,
    /// By realm.
    pub walkers: Vec<SavedBoard>,
    pub ids: Vec<EntityId>,
    /// The entities that no tick has seen, of which the other parts know nothing.
    pub waiting: Vec<Option<Orders>>,
    pub components: Components,
}

/// One realm's tiles and agents.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedBoard {
    pub realm: RealmId,
    pub tiles: SavedTiles,
    pub agents: SavedAgents,
}

/// The game's own data, each kind under its name.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Components {
    pub columns: Vec<(String, Vec<(u32, Bytes)>)>,
    pub links: Vec<(String, Vec<[u32; 2]>)>,
    pub globals: Vec<(String, Bytes)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    class: u8,
    interval: u32,
    bearing: v2::Bearing,
    goal: Option<Target>,
    is_urgent: bool,
}

#[derive(Serialize, Deserialize)]
enum Target {
    Tile([i32; 3]),
    Beside([i32; 3]),
    Nearest(Vec<[i32; 3]>),
}

impl From<(ClassId, u32, Bearing, Option<Destination>)> for Orders {
    fn from(
        (class, interval, bearing, goal): (ClassId, u32, Bearing, Option<Destination>),
    ) -> Self {
        let is_urgent = goal.as_ref().is_some_and(Destination::is_urgent);
        let goal = goal.map(|it| match it.goal() {
            Goal::Tile(at) => Target::Tile(at.to_array()),
            Goal::Beside(at) => Target::Beside(at.to_array()),
            Goal::Nearest(set) => Target::Nearest(set.iter().map(|at| at.to_array()).collect()),
        });
        Self {
            class: class.get(),
            interval,
            bearing: bearing.into(),
            goal,
            is_urgent,
        }
    }
}

impl Orders {
    pub fn into_components(self) -> Result<(Agent, Option<Destination>), SaveError> {
        let agent =
            Agent::from_interval(ClassId::new(self.class), self.interval, self.bearing.into());
        let goal = self.goal.map(|goal| match goal {
            Target::Tile(at) => Goal::Tile(at.into()),
            Target::Beside(at) => Goal::beside(at),
            Target::Nearest(set) => Goal::Nearest(set.into_iter().map(Into::into).collect()),
        });
        let agent = agent.ok_or(SaveError::Invalid("the agents' components"))?;
        let mut destination = goal.map(Destination::new);
        if self.is_urgent {
            destination = destination.map(Destination::urgent);
        }
        Ok((agent, destination))
    }
}
