//! What a [`Saver`](super::Saver) writes. To change it, add a variant to [`SavedGame`].

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::save::v2::{agents::Bearing, orders::Order};
use crate::save::{SavedAgents, SavedSim, SavedTiles};
use crate::sim::{EntityId, RealmId};

/// One encoded value. Most are small, and need no allocation.
pub(super) struct Bytes(pub SmallVec<[u8; 24]>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|it| Self(SmallVec::from_slice(it)))
    }
}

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
    /// The agents among `ids` whose orders name one of `waiting`.
    pub hasty: Vec<(u32, Orders)>,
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

/// An entity's `Agent` and `Destination`.
#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub class: u8,
    pub interval: u32,
    pub bearing: Bearing,
    pub goal: Option<Goal>,
    /// All that the destination asks for, unless that is only `goal`.
    pub order: Option<Order<Goal, Name>>,
    pub is_urgent: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Goal {
    Tile([i32; 3]),
    Beside([i32; 3]),
    Nearest(Vec<[i32; 3]>),
}

/// An entity in an order.
#[derive(Serialize, Deserialize)]
pub(super) enum Name {
    Id(EntityId),
    Place(u32),
}
