//! Why a batch did not run.

use std::fmt;

use crate::tile::{Bounds, ChunkKey, Coord, TileError};

/// Names an operation in an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpName {
    /// Its place in the batch, for [`Batch::remove`](super::Batch::remove).
    pub index: usize,
    /// The name that it was given.
    pub name: String,
}

impl fmt::Display for OpName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "operation {} ({:?})", self.index, self.name)
    }
}

/// Two operations that overlap against their [`WritePolicy`](super::WritePolicy).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{first} and {second} conflict over field {field} in {tiles}")]
#[non_exhaustive]
pub struct Conflict {
    /// The one that was queued first.
    pub first: OpName,
    /// The other.
    pub second: OpName,
    /// A field that one writes and the other reads or writes.
    pub field: &'static str,
    /// Tiles that both touch.
    pub tiles: Bounds,
}

/// Why a batch was rejected. The world is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// Two operations overlap.
    #[error(transparent)]
    Conflict(Conflict),
    /// A corner of a domain is outside the world.
    #[error("{operation} covers tile {at}, which is outside the world")]
    OutOfBounds {
        /// The operation.
        operation: OpName,
        /// The corner.
        at: Coord,
    },
    /// A domain lists a chunk that the world does not have.
    #[error("{operation} covers chunk {chunk}, which is outside the world")]
    NoSuchChunk {
        /// The operation.
        operation: OpName,
        /// The chunk.
        chunk: ChunkKey,
    },
    /// The batch's chunks do not fit a sparse world's budget together.
    #[error(
        "the batch needs {needed} chunks at once, pinned ones included; the budget holds {capacity}"
    )]
    OverBudget {
        /// At least this many are needed.
        needed: u64,
        /// The chunks that the budget holds.
        capacity: usize,
    },
}

/// Why [`Batch::apply`](super::Batch::apply) wrote nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The plan was rejected. The batch was emptied, and its tickets say why.
    #[error(transparent)]
    Rejected(#[from] PlanError),
    /// A chunk could not be loaded. The batch is intact, and can be applied again.
    #[error(transparent)]
    Unavailable(#[from] TileError),
}
