//! What an operation says about itself, as plain data.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::tile::{Bounds, ChunkKey, Coord, Dirty, FieldMask};

/// The tiles that an operation runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Domain {
    /// A box, which must lie inside the world. Absent chunks are loaded.
    Area(Bounds),
    /// Whole chunks, each once however often it is listed. Absent ones are loaded.
    Chunks(Vec<ChunkKey>),
    /// Every chunk that is resident when the batch is planned. Nothing is loaded, so a tile in the
    /// margin may be unknown.
    Resident,
}

impl From<Bounds> for Domain {
    fn from(area: Bounds) -> Self {
        Self::Area(area)
    }
}

impl From<Coord> for Domain {
    fn from(at: Coord) -> Self {
        Self::Area(Bounds::tile(at))
    }
}

impl FromIterator<ChunkKey> for Domain {
    fn from_iter<I: IntoIterator<Item = ChunkKey>>(keys: I) -> Self {
        Self::Chunks(keys.into_iter().collect())
    }
}

/// What happens when two operations of a batch overlap: that is, when one writes a field of a
/// tile that the other reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum WritePolicy {
    /// Any overlap is a [conflict](super::Conflict), so the outcome cannot depend on which system
    /// queued first.
    #[default]
    Exclusive,
    /// It may overlap other `Ordered` operations. They take effect in the order of the queue, and
    /// each sees what the earlier ones wrote.
    Ordered,
}

/// Everything about an operation except its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub(super) name: Cow<'static, str>,
    pub(super) domain: Domain,
    pub(super) margin: u32,
    pub(super) reads: FieldMask,
    pub(super) writes: FieldMask,
    pub(super) dirty: Dirty,
    pub(super) policy: WritePolicy,
    pub(super) fill: Option<SmallVec<[u8; 16]>>,
}

impl Declaration {
    /// The name that errors use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tiles that it runs on.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// How far beyond its domain it reads.
    pub fn margin(&self) -> u32 {
        self.margin
    }

    /// The fields that it only reads.
    pub fn reads(&self) -> FieldMask {
        self.reads
    }

    /// The fields that it writes.
    pub fn writes(&self) -> FieldMask {
        self.writes
    }

    /// The mask that it raises.
    pub fn dirty(&self) -> Dirty {
        self.dirty
    }

    /// What it may overlap.
    pub fn policy(&self) -> WritePolicy {
        self.policy
    }

    /// The [encoded](crate::tile::Value::encode) value of a [fill](super::Op::fill). A fill has no
    /// code of its own, so its declaration is all that it takes to queue it again.
    pub fn fill_value(&self) -> Option<&[u8]> {
        self.fill.as_deref()
    }
}
