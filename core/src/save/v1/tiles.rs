//! Tiles and queued edits in format 1.

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::{ChunkKey, Coord, Shape};
use crate::save::SaveError;
use crate::save::v2::tiles as v2;
use crate::tile;

#[derive(Deserialize)]
pub(in crate::save) struct Body {
    schema: u64,
    shape: Shape,
    sparse: bool,
    chunks: Vec<SavedChunk>,
}

#[derive(Deserialize)]
struct SavedChunk {
    key: ChunkKey,
    values: ByteBuf,
    stored: bool,
    resident: Option<Resident>,
}

#[derive(Deserialize)]
struct Resident {
    modified: bool,
    pins: u64,
    used: u64,
}

#[derive(Deserialize)]
pub(in crate::save) struct Fill {
    name: String,
    domain: Domain,
    margin: u32,
    field: FieldMask,
    value: Vec<u8>,
    dirty: Dirty,
    policy: WritePolicy,
}

#[derive(Deserialize)]
enum Domain {
    Area(Corners),
    Chunks(Vec<ChunkKey>),
    Resident,
}

#[derive(Deserialize)]
struct Corners {
    min: Coord,
    max: Coord,
}

#[derive(Deserialize)]
struct FieldMask(u64);

#[derive(Deserialize)]
struct Dirty {
    fields: FieldMask,
    tags: u64,
}

#[derive(Deserialize)]
enum WritePolicy {
    Exclusive,
    Ordered,
}

fn unnamed(fingerprint: u64) -> v2::Schema {
    v2::Schema {
        fingerprint,
        fields: None,
    }
}

impl TryFrom<Body> for v2::Tiles {
    type Error = SaveError;

    fn try_from(old: Body) -> Result<Self, SaveError> {
        let chunk = |old: SavedChunk| v2::Chunk {
            key: old.key.into(),
            values: old.values,
            stored: old.stored,
            resident: old.resident.map(|old| v2::Resident {
                modified: old.modified,
                pins: old.pins,
                used: old.used,
            }),
        };
        Ok(Self {
            schema: unnamed(old.schema),
            shape: old.shape.try_into()?,
            sparse: old.sparse,
            chunks: old.chunks.into_iter().map(chunk).collect(),
        })
    }
}

/// A batch, from its schema's fingerprint and its fills.
pub(in crate::save) fn batch(schema: u64, fills: Vec<Fill>) -> v2::Batch {
    let mask = |old: FieldMask| tile::FieldMask::from_bits(old.0);
    let fill = |old: Fill| v2::Fill {
        name: old.name,
        domain: match old.domain {
            Domain::Area(Corners { min, max }) => tile::Bounds::new(min, max).into(),
            Domain::Chunks(keys) => {
                tile::Domain::Chunks(keys.into_iter().map(Into::into).collect())
            }
            Domain::Resident => tile::Domain::Resident,
        },
        margin: old.margin,
        field: mask(old.field),
        value: old.value,
        dirty: tile::Dirty::fields(mask(old.dirty.fields)) | tile::Dirty::tags(old.dirty.tags),
        policy: match old.policy {
            WritePolicy::Exclusive => tile::WritePolicy::Exclusive,
            WritePolicy::Ordered => tile::WritePolicy::Ordered,
        },
    };
    v2::Batch {
        schema: unnamed(schema),
        fills: fills.into_iter().map(fill).collect(),
    }
}
