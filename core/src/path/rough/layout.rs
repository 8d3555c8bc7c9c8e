//! How the map is cut into clusters, and how a cluster numbers its tiles.

use crate::path::Moves;
use crate::path::map::grid::Grid;
use crate::path::topology::{DIRECTIONS, Pos};

/// The tiles of a cluster. One byte names a tile, and an edit costs a few hundred units to mend.
pub(super) const TILES: usize = 256;

/// A cluster is 16 × 16 tiles, or 8 × 8 × 4 for six-way moves.
///
/// The first cluster of a row or column lies half outside the world. Games put roads and the edges
/// of terrain on round coordinates, and a border that ran along one could be crossed only at its
/// few exits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    /// The sides as powers of two.
    across: u32,
    up: u32,
}

// These are on every hot path, and are spelt out because `array::from_fn` is not always inlined.
impl Layout {
    #[inline]
    pub const fn of(moves: Moves) -> Self {
        match moves {
            Moves::Six => Self { across: 3, up: 2 },
            _ => Self { across: 4, up: 0 },
        }
    }

    #[inline]
    pub const fn sides(self) -> Pos {
        [1 << self.across, 1 << self.across, 1 << self.up]
    }

    /// How far the clusters are moved along the first two axes.
    #[inline]
    pub fn shift(self) -> u32 {
        self.sides()[0] / 2
    }

    /// How many tiles along one of those axes are sure to lie in one cluster and one page.
    pub fn together(self, grid: &Grid, axis: usize) -> usize {
        grid.page_size()[axis].min(self.shift()) as usize
    }

    /// What a step along each axis adds to a tile's number.
    #[inline]
    pub fn strides(self) -> [usize; 3] {
        [1, 1 << self.across, 1 << (2 * self.across)]
    }

    /// What a step in a direction adds to a tile's number.
    #[inline]
    pub const fn offset(self, direction: usize) -> isize {
        let [x, y, z] = DIRECTIONS[direction];
        (x + ((y + (z << self.across)) << self.across)) as isize
    }

    /// The place of a position's cluster, counted in clusters.
    #[inline]
    pub fn cell(self, [x, y, z]: Pos) -> Pos {
        let along = |at: u32| (at + self.shift()) >> self.across;
        [along(x), along(y), z >> self.up]
    }

    /// A position's number within its cluster.
    #[inline]
    pub fn tile(self, [x, y, z]: Pos) -> u8 {
        let along = |at: u32| (at + self.shift()) & (self.sides()[0] - 1);
        (along(x) | (along(y) | z << self.across) << self.across) as u8
    }

    /// Reverses [`cell`](Self::cell) and [`tile`](Self::tile).
    #[inline]
    pub fn pos(self, [x, y, z]: Pos, tile: u8) -> Pos {
        let (tile, mask) = (u32::from(tile), self.sides()[0] - 1);
        let along =
            |cell: u32, at: u32| (cell << self.across | at & mask).wrapping_sub(self.shift());
        let z = z << self.up | tile >> (2 * self.across);
        [along(x, tile), along(y, tile >> self.across), z]
    }

    /// The clusters along each axis of a world.
    pub fn span(self, size: Pos) -> Pos {
        let last = self.cell(size.map(|side| side.saturating_sub(1)));
        last.map(|cell| cell + 1)
    }
}
