//! Zones, and the list of assignments that game code makes with them.

use foldhash::HashSet;

use super::{Tier, TierError};
use crate::space::{Cell, CellRange, Coords, Grid, GridError, Point};
use crate::util::bits_where;

/// A region of space. It covers every cell that it overlaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zone(Geometry);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Geometry {
    Box { min: Coords, max: Coords },
    Sphere { centre: Coords, radius: f64 },
}

/// A zone that is ready to be tested against many points of one grid.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ZonePoints {
    Box {
        low: [f64; 3],
        high: [f64; 3],
    },
    /// `limit` is the most that the squared gaps add up to, without that on the axis `height`.
    Sphere {
        middle: [f64; 3],
        height: Option<usize>,
        limit: f64,
    },
}

impl ZonePoints {
    /// A bit for each of up to 64 points that is inside.
    #[inline]
    pub fn select<'a>(&self, points: impl DoubleEndedIterator<Item = &'a [f64; 3]>) -> u64 {
        match *self {
            Self::Box { low, high } => bits_where(points, |point| {
                (0..3).fold(true, |all, axis| {
                    let (at, low) = (point[axis], low[axis]);
                    all & ((at == low) | (low <= at) & (at < high[axis]))
                })
            }),
            Self::Sphere {
                middle,
                height,
                limit,
            } => {
                let square = |point: &[f64; 3], axis: usize| {
                    let gap = point[axis] - middle[axis];
                    gap * gap
                };
                match height {
                    None => bits_where(points, |it| {
                        square(it, 0) + square(it, 1) + square(it, 2) <= limit
                    }),
                    Some(height) => {
                        let [a, b] = [[1, 2], [0, 2], [0, 1]][height];
                        bits_where(points, |it| square(it, a) + square(it, b) <= limit)
                    }
                }
            }
        }
    }
}

impl Zone {
    /// The box from `min` up to, but not including, `max`. Where the two are equal on an axis,
    /// the box is a slice at that coordinate.
    pub fn aabb<P: Point>(min: P, max: P) -> Result<Self, TierError> {
        let (min, max) = (finite(min)?, finite(max)?);
        if (0..3).any(|axis| min.values[axis] > max.values[axis]) {
            let (min, max) = (min.values, max.values);
            return Err(TierError::InvertedBox { min, max });
        }
        Ok(Self(Geometry::Box { min, max }))
    }

    /// The points within `radius` of `centre`, inclusive. On a flat grid it acts as a disc.
    pub fn sphere(centre: impl Point, radius: f64) -> Result<Self, TierError> {
        let (centre, radius) = (finite(centre)?, check_radius(radius)?);
        Ok(Self(Geometry::Sphere { centre, radius }))
    }

    /// The zone with its border moved out by `margin`.
    #[inline]
    pub(crate) fn grown(&self, margin: f64) -> Self {
        let shifted = |corner: Coords, by: f64| Coords {
            values: corner.values.map(|at| at + by),
            ..corner
        };
        Self(match self.0 {
            Geometry::Box { min, max } => Geometry::Box {
                min: shifted(min, -margin),
                max: shifted(max, margin),
            },
            Geometry::Sphere { centre, radius } => Geometry::Sphere {
                centre,
                radius: radius + margin,
            },
        })
    }

    /// The distance from its middle to a point of `grid`. A 2D zone ignores a flat grid's height.
    pub(crate) fn distance_from_middle(&self, grid: &Grid, point: [f64; 3]) -> f64 {
        let (min, max) = match self.0 {
            Geometry::Box { min, max } => (min, max),
            Geometry::Sphere { centre, .. } => (centre, centre),
        };
        let (low, high) = (grid.lift(min), grid.lift(max));
        let height = grid.flat_axis().filter(|_| min.planar);
        let axes = (0..3).filter(|&axis| Some(axis) != height);
        let gaps = axes.map(|axis| point[axis] - low[axis].midpoint(high[axis]));
        gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
    }

    /// Its points on `grid`. On a flat grid, a 2D zone includes every height.
    pub(crate) fn points_on(&self, grid: &Grid) -> ZonePoints {
        let height = |of: Coords| grid.flat_axis().filter(|_| of.planar);
        match self.0 {
            Geometry::Box { min, max } => {
                let (mut low, mut high) = (grid.lift(min), grid.lift(max));
                if let Some(axis) = height(min) {
                    (low[axis], high[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
                }
                ZonePoints::Box { low, high }
            }
            Geometry::Sphere { centre, radius } => ZonePoints::Sphere {
                middle: grid.lift(centre),
                height: height(centre),
                limit: radius * radius,
            },
        }
    }

    pub(crate) fn on(&self, grid: &Grid) -> Area {
        match self.0 {
            Geometry::Box { min, max } => {
                let (min, max) = (grid.lift(min), grid.lift(max));
                let last = std::array::from_fn(|axis| max[axis].next_down().max(min[axis]));
                Area::Cells(grid.range(min, last))
            }
            Geometry::Sphere { centre, radius } => Area::Sphere(grid.lift(centre), radius),
        }
    }
}

fn finite(point: impl Point) -> Result<Coords, GridError> {
    let coords = Coords::of(point);
    match coords.is_finite() {
        true => Ok(coords),
        false => Err(GridError::NonFinite(coords.values)),
    }
}

pub(super) fn check_radius(radius: f64) -> Result<f64, TierError> {
    match radius.is_finite() && radius >= 0.0 {
        true => Ok(radius),
        false => Err(TierError::Radius(radius)),
    }
}

/// A zone on one grid. A box is kept as cells, so one that moves within them has not changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Area {
    Cells(CellRange),
    Sphere([f64; 3], f64),
}

impl Area {
    pub fn cell(cell: Cell) -> Self {
        Self::Cells(CellRange::of(cell))
    }

    /// Whether a zone on `grid` could have this area.
    #[cfg(feature = "serde")]
    pub fn fits(&self, grid: &Grid) -> bool {
        match *self {
            Self::Cells(range) => range.contains(range.min) && grid.check(range.max).is_ok(),
            Self::Sphere(centre, radius) => finite(centre).is_ok() && radius >= 0.0,
        }
    }

    /// A range that holds every covered cell.
    pub fn bounds(&self, grid: &Grid) -> CellRange {
        match *self {
            Self::Cells(range) => range,
            Self::Sphere(centre, radius) => {
                // A little wider, for the cell whose upper face the sphere only touches.
                let reach = radius + grid.cell_size() / 512.0;
                grid.range(centre.map(|at| at - reach), centre.map(|at| at + reach))
            }
        }
    }

    #[inline]
    pub fn covers(&self, grid: &Grid, cell: Cell) -> bool {
        match *self {
            Self::Cells(range) => range.contains(cell),
            Self::Sphere(centre, radius) => grid.distance_squared(cell, centre) <= radius * radius,
        }
    }
}

/// One assignment. They apply in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Assignment {
    pub area: Area,
    pub tier: Tier,
    /// Whether the assignment may also lower a cell's tier.
    pub replaces: bool,
}

/// Two assignments have one key if the later makes the earlier redundant.
pub(super) type AssignmentKey = ([u64; 4], u8);

impl Assignment {
    pub(super) fn raising(area: Area, tier: Tier) -> Self {
        Self {
            area,
            tier,
            replaces: false,
        }
    }

    #[inline]
    pub fn over(&self, below: Tier) -> Tier {
        if self.replaces {
            self.tier
        } else {
            self.tier.max(below)
        }
    }

    pub(super) fn key(&self) -> AssignmentKey {
        let pair = |low: u32, high: u32| u64::from(low) << 32 | u64::from(high);
        match self.area {
            Area::Cells(CellRange { min, max }) => (
                [
                    pair(min.x, max.x),
                    pair(min.y, max.y),
                    pair(min.z, max.z),
                    0,
                ],
                if self.replaces { 8 } else { self.tier as u8 },
            ),
            Area::Sphere([x, y, z], radius) => {
                ([x, y, z, radius].map(f64::to_bits), 4 + self.tier as u8)
            }
        }
    }
}

/// The tiers that game code assigns to one realm's cells. At first every cell is full.
///
/// Assignments take effect at the next tick, reach cells that are not occupied yet, and last until
/// [`reset`](Self::reset). Making the same ones every tick costs one comparison each. For a
/// zone that moves, reset first in every tick, or its whole trail stays promoted and is kept.
#[derive(Clone, Debug)]
pub struct Tiers {
    grid: Grid,
    pub(super) base: Tier,
    pub(super) assignments: Vec<Assignment>,
    /// Whether anything was called since the last tick.
    pub(super) edited: bool,
    compact_at: usize,
    /// Kept only for its memory.
    seen: HashSet<AssignmentKey>,
}

impl Tiers {
    /// The length at which the list is first searched for repeats. Below it, a tick does that.
    const FIRST_COMPACTION: usize = 4096;

    pub(crate) fn new(grid: Grid) -> Self {
        Self {
            grid,
            base: Tier::Full,
            assignments: Vec::new(),
            edited: false,
            compact_at: Self::FIRST_COMPACTION,
            seen: HashSet::default(),
        }
    }

    #[inline]
    pub(crate) fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The tier of the last reset, and the assignments since.
    #[cfg(feature = "serde")]
    pub(crate) fn assigned(&self) -> (Tier, &[Assignment]) {
        (self.base, &self.assignments)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn restore(&mut self, base: Tier, assignments: Vec<Assignment>) {
        self.reset(base).assignments = assignments;
    }

    /// Forgets every assignment, and gives all cells `tier`.
    pub fn reset(&mut self, tier: Tier) -> &mut Self {
        self.base = tier;
        self.assignments.clear();
        self.edited = true;
        self
    }

    /// Raises the cells that `zone` covers to `tier`. Higher cells stay as they are.
    pub fn promote(&mut self, zone: Zone, tier: Tier) -> &mut Self {
        self.push(zone.on(&self.grid), tier, false)
    }

    /// Raises one cell to `tier`, unless it is higher already.
    pub fn promote_cell(&mut self, cell: Cell, tier: Tier) -> Result<&mut Self, TierError> {
        Ok(self.push(Area::cell(self.grid.check(cell)?), tier, false))
    }

    /// Gives one cell `tier`, even if that lowers it. Observers and pins can still raise it.
    pub fn set(&mut self, cell: Cell, tier: Tier) -> Result<&mut Self, TierError> {
        Ok(self.push(Area::cell(self.grid.check(cell)?), tier, true))
    }

    fn push(&mut self, area: Area, tier: Tier, replaces: bool) -> &mut Self {
        self.assignments.push(Assignment {
            area,
            tier,
            replaces,
        });
        self.edited = true;
        if self.assignments.len() >= self.compact_at {
            self.drop_repeats();
        }
        self
    }

    /// Keeps the list bounded for callers who repeat assignments and never reset. An assignment
    /// makes every earlier one with the same key redundant.
    pub(super) fn drop_repeats(&mut self) {
        self.seen.clear();
        self.assignments.reverse();
        self.assignments
            .retain(|assignment| self.seen.insert(assignment.key()));
        self.assignments.reverse();
        self.compact_at = Self::FIRST_COMPACTION.max(2 * self.assignments.len());
    }
}
