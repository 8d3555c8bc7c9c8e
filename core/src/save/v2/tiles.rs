//! Tiles and queued edits. They are all facts.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::tile::{ChunkKey, Dirty, Domain, FieldMask, Shape, WritePolicy};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Schema {
    pub fingerprint: u64,
    /// Format 1 kept only the fingerprint, so what was converted from it has none.
    pub fields: Option<Vec<Field>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::save) struct Field {
    pub name: String,
    /// `Value::NAME`. Arrays of different lengths share it, and differ in `bytes`.
    pub encoding: String,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Tiles {
    pub schema: Schema,
    pub shape: Shape,
    pub sparse: bool,
    /// The resident chunks in their order, and then the evicted ones.
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Chunk {
    pub key: ChunkKey,
    /// What `ChunkData::to_bytes` gave. Games' own stores hold the same, so it is frozen.
    pub values: ByteBuf,
    /// Whether the store holds these values.
    pub stored: bool,
    pub resident: Option<Resident>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Resident {
    pub modified: bool,
    pub pins: u64,
    /// Its place in the order of eviction. The lowest goes first.
    pub used: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Batch {
    pub schema: Schema,
    pub fills: Vec<Fill>,
}

/// Its masks go by the order of the saved schema's fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::save) struct Fill {
    pub name: String,
    pub domain: Domain,
    pub margin: u32,
    pub field: FieldMask,
    pub value: Vec<u8>,
    pub dirty: Dirty,
    pub policy: WritePolicy,
}
