//! The extent of a world and its division into chunks.

use std::cmp::Ordering;
use std::fmt;

use super::{Bounds, Coord};

/// Why a [`Shape`] was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// An axis has no tiles.
    #[error("a world of size {0:?} has no tiles")]
    Empty([u32; 3]),
    /// A chunk side is not a power of two.
    #[error("the chunk sides {0:?} are not all powers of two")]
    ChunkNotPowerOfTwo([u32; 3]),
    /// A chunk has more than [`Shape::MAX_CHUNK_TILES`] tiles.
    #[error("a chunk of size {0:?} has more than 2^24 tiles")]
    ChunkTooLarge([u32; 3]),
    /// The world passes [`Shape::REACH`], or has more than 2⁶² tiles.
    #[error("a world of size {size:?} at {origin} reaches past ±2^30 or has more than 2^62 tiles")]
    TooLarge {
        /// The lowest corner.
        origin: Coord,
        /// Tiles along each axis.
        size: [u32; 3],
    },
}

/// A chunk's place in its world, counted in chunks from the lowest corner.
///
/// Keys sort along x, then y, then z, as tiles do within a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ChunkKey([u32; 3]);

impl ChunkKey {
    /// The key of the chunk at this position.
    #[inline]
    pub const fn new(position: [u32; 3]) -> Self {
        Self(position)
    }

    /// Chunks from the world's lowest corner along each axis.
    #[inline]
    pub const fn position(self) -> [u32; 3] {
        self.0
    }
}

impl Ord for ChunkKey {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |[x, y, z]: [u32; 3]| (z, u64::from(y) << 32 | u64::from(x));
        rank(self.0).cmp(&rank(other.0))
    }
}

impl PartialOrd for ChunkKey {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ChunkKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// The size, position and chunk size of a world.
///
/// Chunks start at the lowest corner. Those on the far edges are cut to fit, so a chunk never
/// holds a tile outside the world. An axis of size 1 is unused, and its chunk side becomes 1.
/// [`shape!`](super::shape!) checks a constant shape at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "super::wire::ShapeWire", try_from = "super::wire::ShapeWire")
)]
pub struct Shape {
    origin: Coord,
    size: [u32; 3],
    shift: [u32; 3],
    chunks: [u32; 3],
}

impl Shape {
    /// Every coordinate lies in `-REACH..REACH`, so the difference of any two fits an `i32`.
    pub const REACH: i32 = 1 << 30;
    /// The most tiles that one chunk may have.
    pub const MAX_CHUNK_TILES: usize = 1 << 24;

    /// A world in three dimensions whose lowest corner is at zero, with at most 2³⁰ tiles a side.
    pub const fn new(size: [u32; 3], chunk: [u32; 3]) -> Result<Self, ShapeError> {
        let (mut shift, mut chunks) = ([0; 3], [1; 3]);
        let mut axis = 0;
        while axis < 3 {
            if size[axis] == 0 {
                return Err(ShapeError::Empty(size));
            }
            if !chunk[axis].is_power_of_two() {
                return Err(ShapeError::ChunkNotPowerOfTwo(chunk));
            }
            if size[axis] > 1 {
                shift[axis] = chunk[axis].trailing_zeros();
                chunks[axis] = size[axis].div_ceil(chunk[axis]);
            }
            axis += 1;
        }
        if shift[0] + shift[1] + shift[2] > Self::MAX_CHUNK_TILES.trailing_zeros() {
            return Err(ShapeError::ChunkTooLarge(chunk));
        }
        let origin = Coord::new(0, 0, 0);
        Self {
            origin,
            size,
            shift,
            chunks,
        }
        .with_origin(origin)
    }

    /// A top-down world on x and y, at `z = 0`.
    pub const fn flat(size: [u32; 2], chunk: [u32; 2]) -> Result<Self, ShapeError> {
        Self::new([size[0], size[1], 1], [chunk[0], chunk[1], 1])
    }

    /// A vertical cross-section on x and z, at `y = 0`.
    pub const fn vertical(size: [u32; 2], chunk: [u32; 2]) -> Result<Self, ShapeError> {
        Self::new([size[0], 1, size[1]], [chunk[0], 1, chunk[1]])
    }

    /// The same shape with its lowest corner at `origin`, which may be negative.
    pub const fn with_origin(self, origin: Coord) -> Result<Self, ShapeError> {
        const fn fits(low: i32, size: u32) -> bool {
            low >= -Shape::REACH && low as i64 + size as i64 <= Shape::REACH as i64
        }
        let [x, y, z] = self.size;
        let countable = x as u128 * y as u128 * z as u128 <= 1 << 62;
        if countable && fits(origin.x, x) && fits(origin.y, y) && fits(origin.z, z) {
            Ok(Self { origin, ..self })
        } else {
            Err(ShapeError::TooLarge {
                origin,
                size: self.size,
            })
        }
    }

    /// The lowest corner.
    #[inline]
    pub const fn origin(&self) -> Coord {
        self.origin
    }

    /// Tiles along each axis.
    #[inline]
    pub const fn size(&self) -> [u32; 3] {
        self.size
    }

    /// Every tile of the world.
    #[inline]
    pub const fn bounds(&self) -> Bounds {
        let [x, y, z] = self.size;
        Bounds {
            min: self.origin,
            max: self
                .origin
                .offset([x as i32 - 1, y as i32 - 1, z as i32 - 1]),
        }
    }

    /// The sides of a whole chunk.
    #[inline]
    pub const fn chunk_size(&self) -> [u32; 3] {
        [1 << self.shift[0], 1 << self.shift[1], 1 << self.shift[2]]
    }

    /// Chunks along each axis.
    #[inline]
    pub const fn chunk_grid(&self) -> [u32; 3] {
        self.chunks
    }

    /// The number of chunks.
    pub const fn chunk_count(&self) -> u64 {
        self.chunks[0] as u64 * self.chunks[1] as u64 * self.chunks[2] as u64
    }

    /// Whether the tile is in the world.
    #[inline]
    pub fn contains(&self, at: impl Into<Coord>) -> bool {
        self.chunk_of(at).is_some()
    }

    /// The chunk that holds the tile, or `None` outside the world.
    #[inline]
    pub fn chunk_of(&self, at: impl Into<Coord>) -> Option<ChunkKey> {
        let at = at.into();
        // A tile below the origin wraps to at least 2^30, which no size exceeds.
        let x = at.x.wrapping_sub(self.origin.x) as u32;
        let y = at.y.wrapping_sub(self.origin.y) as u32;
        let z = at.z.wrapping_sub(self.origin.z) as u32;
        let inside = x < self.size[0] && y < self.size[1] && z < self.size[2];
        inside.then_some(ChunkKey([
            x >> self.shift[0],
            y >> self.shift[1],
            z >> self.shift[2],
        ]))
    }

    /// The chunk's rank among [`chunk_keys`](Self::chunk_keys), or `None` outside the world.
    #[inline]
    pub fn chunk_index(&self, key: ChunkKey) -> Option<u64> {
        let [x, y, z] = key.0.map(u64::from);
        let [width, depth, height] = self.chunks.map(u64::from);
        (x < width && y < depth && z < height).then(|| (z * depth + y) * width + x)
    }

    /// The tiles of a chunk, or `None` outside the world.
    #[inline]
    pub fn chunk_bounds(&self, key: ChunkKey) -> Option<Bounds> {
        self.chunk_index(key)?;
        let low = |axis: usize| key.0[axis] << self.shift[axis];
        let high = |axis: usize| (low(axis) + (1 << self.shift[axis])).min(self.size[axis]) - 1;
        Some(Bounds {
            min: self
                .origin
                .offset([low(0) as i32, low(1) as i32, low(2) as i32]),
            max: self
                .origin
                .offset([high(0) as i32, high(1) as i32, high(2) as i32]),
        })
    }

    /// Every chunk, in key order.
    pub fn chunk_keys(&self) -> impl Iterator<Item = ChunkKey> + Clone + use<> {
        self.chunks_in(self.bounds())
    }

    /// The chunks that `area` touches, in key order. Any part outside the world is ignored.
    pub fn chunks_in(&self, area: Bounds) -> impl Iterator<Item = ChunkKey> + Clone + use<> {
        let positions = self
            .chunk_span(area)
            .into_iter()
            .flat_map(|span| span.tiles());
        positions.map(|at| ChunkKey(at.to_array().map(|v| v as u32)))
    }

    /// How many keys `chunks_in` yields.
    pub(crate) fn chunk_count_in(&self, area: Bounds) -> u64 {
        self.chunk_span(area).map_or(0, |span| span.tile_count())
    }

    /// The positions of the chunks that `area` touches.
    fn chunk_span(&self, area: Bounds) -> Option<Bounds> {
        let area = self.bounds().intersection(area)?;
        let position = |at| self.chunk_of(at).map(|key| key.0.map(|v| v as i32));
        Some(Bounds::new(position(area.min)?, position(area.max)?))
    }

    /// The tiles in the largest chunk, which is the first.
    pub(crate) fn chunk_tiles(&self) -> usize {
        let sides = self.chunk_size();
        (0..3)
            .map(|axis| sides[axis].min(self.size[axis]) as usize)
            .product()
    }

    /// Turns a refusal into a compile error, for `shape!`.
    #[doc(hidden)]
    pub const fn __constant(shape: Result<Self, ShapeError>) -> Self {
        match shape {
            Ok(shape) => shape,
            Err(ShapeError::Empty(_)) => panic!("the shape has no tiles"),
            Err(ShapeError::ChunkNotPowerOfTwo(_)) => panic!("chunk sides must be powers of two"),
            Err(ShapeError::ChunkTooLarge(_)) => panic!("a chunk has more than 2^24 tiles"),
            Err(ShapeError::TooLarge { .. }) => panic!("the shape is too large"),
        }
    }
}

/// A [`Shape`] that is checked at compile time: the size, the chunk size and optionally the origin,
/// on two axes or three.
///
/// ```
/// use tierra_core::tile::{Shape, shape};
///
/// const MAP: Shape = shape!([1000, 600], [32, 32]);
/// const MINE: Shape = shape!([256, 1, 128], [16, 1, 16], origin = [-128, 0, -100]);
/// assert_eq!(MAP.chunk_grid(), [32, 19, 1]);
/// assert!(MINE.contains([-128, 0, 27]));
/// ```
///
/// A chunk side that is not a power of two does not compile, and nor does an empty world:
///
/// ```compile_fail,E0080
/// const MAP: tierra_core::tile::Shape = tierra_core::tile::shape!([1000, 600], [30, 32]);
/// ```
///
/// ```compile_fail,E0080
/// let map = tierra_core::tile::shape!([1000, 0], [32, 32]);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __tile_shape {
    ([$x:expr, $y:expr], [$cx:expr, $cy:expr] $(, origin = [$ox:expr, $oy:expr])? $(,)?) => {
        $crate::tile::shape!([$x, $y, 1], [$cx, $cy, 1] $(, origin = [$ox, $oy, 0])?)
    };
    ([$x:expr, $y:expr, $z:expr], [$cx:expr, $cy:expr, $cz:expr]
     $(, origin = [$ox:expr, $oy:expr, $oz:expr])? $(,)?) => {
        const {
            let shape = $crate::tile::Shape::new([$x, $y, $z], [$cx, $cy, $cz]);
            $(let shape = $crate::tile::Shape::__constant(shape)
                .with_origin($crate::tile::Coord::new($ox, $oy, $oz));)?
            $crate::tile::Shape::__constant(shape)
        }
    };
}
