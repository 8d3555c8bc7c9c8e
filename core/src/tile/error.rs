//! What reading, writing and loading tiles can report.

use super::{Bounds, ChunkKey, Coord};

/// Whatever a [`ChunkStore`](super::ChunkStore) reports.
pub type StoreError = Box<dyn std::error::Error + Send + Sync>;

/// Why a tile could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The tile is outside the world.
    #[error("tile {0} is outside the world")]
    OutOfBounds(Coord),
    /// The tile's chunk is not resident, so its value is unknown.
    #[error("tile {at} is unknown: chunk {chunk} is not resident")]
    Unknown {
        /// The tile.
        at: Coord,
        /// The chunk to load.
        chunk: ChunkKey,
    },
    /// The tile is outside what an operation declared.
    #[error("tile {0} is outside the operation's declared reach")]
    Undeclared(Coord),
}

/// Why a call on a [`World`](super::World) failed. No tile was written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TileError {
    /// A tile, or the corner of an area, is outside the world.
    #[error("tile {0} is outside the world")]
    OutOfBounds(Coord),
    /// The tile's chunk is not resident, so its value is unknown.
    #[error("tile {at} is unknown: chunk {chunk} is not resident")]
    Unknown {
        /// The tile.
        at: Coord,
        /// The chunk to load.
        chunk: ChunkKey,
    },
    /// The tile is outside what an operation declared.
    #[error("tile {0} is outside the operation's declared reach")]
    Undeclared(Coord),
    /// The key names no chunk of this world.
    #[error("chunk {0} is outside the world")]
    NoSuchChunk(ChunkKey),
    /// The system refused the memory.
    #[error("could not allocate {bytes} bytes")]
    Allocation {
        /// The size of the request, saturating.
        bytes: u64,
    },
    /// The budget cannot hold even one chunk.
    #[error("a budget of {budget} bytes is below one chunk of {chunk_bytes}")]
    BudgetTooSmall {
        /// The budget that was given.
        budget: usize,
        /// What one chunk is charged.
        chunk_bytes: usize,
    },
    /// More chunks would have to be resident at once than the budget holds.
    #[error(
        "{needed} chunks, pinned ones included, are needed at once; the budget holds {capacity}"
    )]
    OverBudget {
        /// At least this many are needed.
        needed: u64,
        /// The chunks that the budget holds.
        capacity: usize,
    },
    /// The store could not read a chunk, which stays absent.
    #[error("the store could not load chunk {chunk}: {source}")]
    Load {
        /// The chunk.
        chunk: ChunkKey,
        /// The store's report.
        source: StoreError,
    },
    /// The store could not take a modified chunk, which stays resident.
    #[error("the store could not save chunk {chunk}: {source}")]
    Save {
        /// The chunk.
        chunk: ChunkKey,
        /// The store's report.
        source: StoreError,
    },
    /// A pinned chunk cannot be evicted.
    #[error("chunk {0} is pinned")]
    Pinned(ChunkKey),
    /// There is no pin to release.
    #[error("chunk {0} is not pinned")]
    NotPinned(ChunkKey),
    /// The call is for sparse worlds only.
    #[error("the world is dense")]
    Dense,
    /// The call is for dense worlds only.
    #[error("the world is sparse")]
    Sparse,
    /// A slice does not have one value for each tile of its area.
    #[error("{found} values were given for the {} tiles of {area}", area.tile_count())]
    Length {
        /// The area.
        area: Bounds,
        /// The length of the slice.
        found: usize,
    },
}

impl From<ReadError> for TileError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::OutOfBounds(at) => Self::OutOfBounds(at),
            ReadError::Unknown { at, chunk } => Self::Unknown { at, chunk },
            ReadError::Undeclared(at) => Self::Undeclared(at),
        }
    }
}

/// Why bytes are not an encoding of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// They were written for the schema with this fingerprint.
    #[error("the data has another schema, with fingerprint {0:#018x}")]
    Schema(u64),
    /// They were written for these other tiles.
    #[error("the data covers other tiles: {0}")]
    Bounds(Bounds),
    /// There are too many or too few.
    #[error("expected {expected} bytes, found {found}")]
    Length {
        /// The length of an encoding.
        expected: usize,
        /// The length that was given.
        found: usize,
    },
    /// A value of the named field has no meaning.
    #[error("field {0} holds an invalid value")]
    Value(&'static str),
}
