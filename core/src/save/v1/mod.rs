//! Format 1, which the first release wrote. It is only read, and converted to format 2.
//!
//! These are copies of the types that the release encoded. Never change one: not the order of its
//! fields or variants, which postcard goes by, nor a name or the kind of struct, which other serde
//! formats go by. Fields that held an engine's private state are read and then dropped.

pub(super) mod agents;
pub(super) mod sim;
pub(super) mod tiles;

use serde::Deserialize;

use crate::tile;

#[derive(Clone, Copy, Deserialize)]
pub(super) struct EntityId(pub u64);

impl From<EntityId> for crate::sim::EntityId {
    fn from(id: EntityId) -> Self {
        Self::new(id.0)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Tier {
    Dormant,
    Coarse,
    Reduced,
    Full,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Coord {
    x: i32,
    y: i32,
    z: i32,
}

impl From<Coord> for tile::Coord {
    fn from(Coord { x, y, z }: Coord) -> Self {
        Self::new(x, y, z)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct ChunkKey([u32; 3]);

impl From<ChunkKey> for tile::ChunkKey {
    fn from(key: ChunkKey) -> Self {
        Self::new(key.0)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename = "ShapeWire")]
pub(super) struct Shape {
    origin: Coord,
    size: [u32; 3],
    chunk: [u32; 3],
}

impl TryFrom<Shape> for tile::Shape {
    type Error = super::SaveError;

    fn try_from(old: Shape) -> Result<Self, Self::Error> {
        let origin = tile::Coord::from(old.origin);
        let shape = Self::new(old.size, old.chunk).and_then(|it| it.with_origin(origin));
        shape.or(Err(super::SaveError::Invalid("the shape of the tiles")))
    }
}
