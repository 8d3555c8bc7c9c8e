//! World bounds, the cell size, and the arithmetic between points and cells.

#[cfg(feature = "serde")]
pub(super) mod save;

use super::{Coords, Point};

/// A cell, counted from the grid's minimum corner. The unused axis of a flat grid is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cell {
    /// The index along x.
    pub x: u32,
    /// The index along y.
    pub y: u32,
    /// The index along z.
    pub z: u32,
}

impl Cell {
    /// The cell with these indices.
    #[inline]
    pub const fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x, y, z }
    }

    #[inline]
    pub(crate) const fn to_array(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }

    #[inline]
    pub(crate) const fn from_array([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl std::hash::Hash for Cell {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u128(u128::from(self.x) | u128::from(self.y) << 32 | u128::from(self.z) << 64);
    }
}

/// Why a grid, or a point or cell on it, was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum GridError {
    /// The bounds are not finite, or hold no space.
    #[error("the bounds on {axis} must be finite with min < max, but are {min}..{max}")]
    Bounds { axis: char, min: f64, max: f64 },
    /// The cell size is not finite and positive.
    #[error("the cell size must be finite and positive, but is {0}")]
    CellSize(f64),
    /// An axis needs more than [`Grid::MAX_CELLS_PER_AXIS`] cells.
    #[error(
        "{cells} cells on {axis} exceed the limit of {}",
        Grid::MAX_CELLS_PER_AXIS
    )]
    TooManyCells { axis: char, cells: f64 },
    /// The bounds are so far from zero that `f64` cannot tell one cell from the next.
    #[error("cells of size {cell_size} cannot be told apart at {axis} = {bound}")]
    Precision {
        axis: char,
        bound: f64,
        cell_size: f64,
    },
    /// The hysteresis is not between 0 and 0.5.
    #[error("the hysteresis must be between 0 and 0.5 of a cell, but is {0}")]
    Hysteresis(f64),
    /// A point is not finite.
    #[error("the point {0:?} is not finite")]
    NonFinite([f64; 3]),
    /// A cell is not on the grid.
    #[error("{cell:?} is outside a grid of {size:?} cells")]
    NoSuchCell { cell: Cell, size: [u32; 3] },
}

/// World bounds cut into cubic cells. It stores nothing per cell.
///
/// The outermost cells reach out for ever, so every finite point has a cell. A flat grid is one
/// cell deep: its cells are columns, and a 3D point keeps its third coordinate in every query.
///
/// ```
/// use tierra_core::space::{Cell, Grid};
///
/// let grid = Grid::flat([-64.0; 2], [64.0; 2], 16.0)?;
/// assert_eq!(grid.size(), [8, 8, 1]);
/// assert_eq!(grid.cell_at([-0.5, 0.0])?, Cell::new(3, 4, 0));
/// # Ok::<(), tierra_core::space::GridError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "save::Wire", try_from = "save::Wire"))]
pub struct Grid {
    min: [f64; 3],
    size: [u32; 3],
    cell_size: f64,
    inverse: f64,
    margin: f64,
    flat_axis: Option<usize>,
}

impl Grid {
    /// The most cells on one axis: 2³⁰, and so 2⁹⁰ in all.
    pub const MAX_CELLS_PER_AXIS: u32 = 1 << 30;

    /// A 3D grid from `min` up to, but not including, `max`.
    pub fn new(min: [f64; 3], max: [f64; 3], cell_size: f64) -> Result<Self, GridError> {
        Self::build(
            [0, 1, 2].map(|axis| Some((min[axis], max[axis]))),
            cell_size,
        )
    }

    /// A flat grid on the XY plane.
    pub fn flat(min: [f64; 2], max: [f64; 2], cell_size: f64) -> Result<Self, GridError> {
        Self::build(
            [Some((min[0], max[0])), Some((min[1], max[1])), None],
            cell_size,
        )
    }

    /// A flat grid on the XZ plane, for worlds where y is up. Bounds and 2D points are `[x, z]`.
    pub fn flat_xz(min: [f64; 2], max: [f64; 2], cell_size: f64) -> Result<Self, GridError> {
        Self::build(
            [Some((min[0], max[0])), None, Some((min[1], max[1]))],
            cell_size,
        )
    }

    fn build(bounds: [Option<(f64, f64)>; 3], cell_size: f64) -> Result<Self, GridError> {
        if !(cell_size.is_normal() && cell_size > 0.0) {
            return Err(GridError::CellSize(cell_size));
        }
        let mut grid = Self {
            min: [0.0; 3],
            size: [1; 3],
            cell_size,
            inverse: cell_size.recip(),
            margin: 0.05 * cell_size,
            flat_axis: bounds.iter().position(Option::is_none),
        };
        for (index, axis) in ['x', 'y', 'z'].into_iter().enumerate() {
            let Some((min, max)) = bounds[index] else {
                continue;
            };
            if !(min.is_finite() && max.is_finite() && min < max) {
                return Err(GridError::Bounds { axis, min, max });
            }
            let cells = ((max - min) / cell_size).ceil().max(1.0);
            if cells > f64::from(Self::MAX_CELLS_PER_AXIS) {
                return Err(GridError::TooManyCells { axis, cells });
            }
            let bound = min.abs().max(max.abs());
            if bound * f64::EPSILON * 1024.0 > cell_size {
                return Err(GridError::Precision {
                    axis,
                    bound,
                    cell_size,
                });
            }
            grid.min[index] = min;
            // The division can round up past a whole number of cells.
            let spare = cells > 1.0 && grid.face(index, cells as u32 - 1) >= max;
            grid.size[index] = cells as u32 - u32::from(spare);
        }
        Ok(grid)
    }

    /// Sets how far past a face, as a share of a cell, an entity goes before it changes cell.
    /// The default is 0.05.
    pub fn with_hysteresis(mut self, share: f64) -> Result<Self, GridError> {
        if !(0.0..=0.5).contains(&share) {
            return Err(GridError::Hysteresis(share));
        }
        self.margin = share * self.cell_size;
        Ok(self)
    }

    /// The length of a cell's side.
    #[inline]
    pub fn cell_size(&self) -> f64 {
        self.cell_size
    }

    /// The number of cells along x, y and z.
    #[inline]
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// The cell that holds `point`, or the nearest edge cell for a point outside the bounds.
    pub fn cell_at(&self, point: impl Point) -> Result<Cell, GridError> {
        let coords = Coords::of(point);
        match coords.is_finite() {
            true => Ok(self.locate(self.lift(coords))),
            false => Err(GridError::NonFinite(coords.values)),
        }
    }

    /// The minimum corner of `cell`. It is 0 on the unused axis of a flat grid.
    pub fn corner(&self, cell: Cell) -> Result<[f64; 3], GridError> {
        let indices = self.check(cell)?.to_array();
        Ok(std::array::from_fn(|axis| self.face(axis, indices[axis])))
    }

    pub(crate) fn check(&self, cell: Cell) -> Result<Cell, GridError> {
        let size = self.size;
        match cell.x < size[0] && cell.y < size[1] && cell.z < size[2] {
            true => Ok(cell),
            false => Err(GridError::NoSuchCell { cell, size }),
        }
    }

    /// The axis that a flat grid does not cut.
    #[inline]
    pub(crate) fn flat_axis(&self) -> Option<usize> {
        self.flat_axis
    }

    /// The hysteresis in world units.
    #[inline]
    pub(crate) fn margin(&self) -> f64 {
        self.margin
    }

    /// Puts a 2D point in this grid's plane. It is its own inverse.
    #[inline]
    pub(crate) fn lift(&self, coords: Coords) -> [f64; 3] {
        let [x, y, z] = coords.values;
        if coords.planar & (self.flat_axis == Some(1)) {
            [x, z, y]
        } else {
            [x, y, z]
        }
    }

    /// Whether the grids differ in nothing but their hysteresis.
    pub(crate) fn has_the_cells_of(&self, other: &Self) -> bool {
        (self.min, self.size, self.cell_size) == (other.min, other.size, other.cell_size)
    }

    /// This grid with y and z exchanged if it lies on XZ, and whether they were.
    pub(crate) fn on_xy(&self) -> (Self, bool) {
        let mut grid = self.clone();
        let on_xz = self.flat_axis == Some(1);
        if on_xz {
            grid.flat_axis = Some(2);
            grid.min.swap(1, 2);
            grid.size.swap(1, 2);
        }
        (grid, on_xz)
    }

    /// The coordinate of the lower face of the cells with this index.
    #[inline]
    pub(crate) fn face(&self, axis: usize, index: u32) -> f64 {
        self.min[axis] + f64::from(index) * self.cell_size
    }

    /// The half-open interval that the cells with this index cover. Edge cells are unbounded.
    #[inline]
    pub(crate) fn span(&self, axis: usize, index: u32) -> (f64, f64) {
        let (first, last) = (index == 0, index + 1 == self.size[axis]);
        (
            if first {
                f64::NEG_INFINITY
            } else {
                self.face(axis, index)
            },
            if last {
                f64::INFINITY
            } else {
                self.face(axis, index + 1)
            },
        )
    }

    /// The index whose [`span`](Self::span) holds `value`.
    #[inline]
    pub(crate) fn index(&self, axis: usize, value: f64) -> u32 {
        let last = self.size[axis] - 1;
        let guess = (((value - self.min[axis]) * self.inverse) as u32).min(last);
        // Rounding can put the guess one off; the faces decide.
        let (low, high) = self.span(axis, guess);
        (guess + u32::from(value >= high) - u32::from(value < low)).min(last)
    }

    #[inline]
    pub(crate) fn locate(&self, [x, y, z]: [f64; 3]) -> Cell {
        Cell::new(self.index(0, x), self.index(1, y), self.index(2, z))
    }

    /// Whether an entity stored in `cell` may stay there while it stands at `point`.
    #[inline]
    pub(crate) fn keeps(&self, cell: Cell, point: [f64; 3]) -> bool {
        let indices = cell.to_array();
        (0..3).all(|axis| {
            let (low, high) = self.span(axis, indices[axis]);
            low - self.margin <= point[axis] && point[axis] < high + self.margin
        })
    }

    /// The place of `point` along a Morton curve through `cell`, at eight steps per axis.
    pub(crate) fn patch(&self, cell: Cell, point: [f64; 3]) -> u32 {
        let axis_bits = |axis: usize| {
            let offset = (point[axis] - self.face(axis, cell.to_array()[axis])) * self.inverse;
            let step = ((offset * 8.0) as u32).min(7);
            (step & 1 | (step & 2) << 2 | (step & 4) << 4) << axis
        };
        (0..3).map(axis_bits).sum()
    }

    /// The squared distance from `point` to the nearest point of `cell`.
    #[inline]
    pub(crate) fn distance_squared(&self, cell: Cell, point: [f64; 3]) -> f64 {
        let gap = |axis: usize, index: u32| {
            let (low, high) = self.span(axis, index);
            (low - point[axis]).max(point[axis] - high).max(0.0)
        };
        let (x, y, z) = (gap(0, cell.x), gap(1, cell.y), gap(2, cell.z));
        x * x + y * y + z * z
    }

    /// The cells that touch the closed box from `min` to `max`.
    #[inline]
    pub(crate) fn range(&self, min: [f64; 3], max: [f64; 3]) -> CellRange {
        CellRange {
            min: self.locate(min),
            max: self.locate(max),
        }
    }
}

/// A box of cells, both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CellRange {
    pub min: Cell,
    pub max: Cell,
}

impl CellRange {
    #[inline]
    pub fn of(cell: Cell) -> Self {
        let (min, max) = (cell, cell);
        Self { min, max }
    }

    /// The smallest range that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: by_axis(self.min, other.min, u32::min),
            max: by_axis(self.max, other.max, u32::max),
        }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let min = by_axis(self.min, other.min, u32::max);
        let max = by_axis(self.max, other.max, u32::min);
        Some(Self { min, max }).filter(|it| it.contains(min))
    }

    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x)
            && (self.min.y..=self.max.y).contains(&cell.y)
            && (self.min.z..=self.max.z).contains(&cell.z)
    }

    /// The number of cells, saturating.
    #[inline]
    pub fn volume(&self) -> u64 {
        let side = |min: u32, max: u32| u64::from(max - min) + 1;
        (side(self.min.x, self.max.x) * side(self.min.y, self.max.y))
            .saturating_mul(side(self.min.z, self.max.z))
    }

    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Cell)) {
        for z in self.min.z..self.max.z + 1 {
            for y in self.min.y..self.max.y + 1 {
                for x in self.min.x..self.max.x + 1 {
                    visit(Cell::new(x, y, z));
                }
            }
        }
    }
}

#[inline]
fn by_axis(a: Cell, b: Cell, pick: impl Fn(u32, u32) -> u32) -> Cell {
    Cell::new(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
}
