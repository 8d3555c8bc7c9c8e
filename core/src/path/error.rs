//! What the path module refuses.

use crate::tile::Coord;

/// Why a call was refused. It changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// The resident tiles, rounded up to whole blocks, are more than
    /// [`NavMap::MAX_TILES`](super::NavMap::MAX_TILES).
    #[error("{tiles} resident tiles are more than the 2^30 that a pathfinder can hold")]
    TooLarge {
        /// How many there are.
        tiles: u64,
    },
    /// The system refused the memory for a map.
    #[error("could not allocate a map of {tiles} tiles")]
    Allocation {
        /// How many tiles it has.
        tiles: u64,
    },
    /// A tile is outside the world.
    #[error("tile {0} is outside the world")]
    OutOfBounds(Coord),
    /// A set of goals has no tile in it.
    #[error("the set of goals is empty")]
    EmptyGoal,
    /// A portal or a stair was given a cost of zero.
    #[error("a stair or a portal must cost at least 1")]
    ZeroCost,
    /// A portal leads to where it starts.
    #[error("the portal at {0} leads to itself")]
    Loop(Coord),
    /// A side of a footprint is zero, above 16, or longer than the world's.
    #[error("each side of a footprint must be from 1 to 16 and fit the world, but they are {0:?}")]
    Footprint([u32; 2]),
}
