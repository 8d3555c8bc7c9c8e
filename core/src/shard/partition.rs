//! Which shard owns which part of the main realm.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ShardError;
use crate::space::{Cell, Coords, Grid, Point};

/// Names a shard. They count from 0, along x first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShardId(u32);

impl ShardId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The id's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {}", self.0)
    }
}

/// Cuts a grid into equal boxes of whole cells, one for each shard. The outer ones also own all
/// that lies beyond the grid.
///
/// ```
/// use tierra_core::{shard::Partition, space::Grid};
///
/// let grid = Grid::flat([0.0; 2], [1024.0; 2], 32.0)?;
/// let partition = Partition::new(&grid, [2, 2, 1])?.with_border(8.0, 2.0)?;
/// assert_eq!(partition.owner([600.0_f32, 100.0]).get(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    grid: Grid,
    counts: [u32; 3],
    strip: f64,
    hysteresis: f64,
}

impl Partition {
    /// The most shards that a world can have.
    pub const MAX_SHARDS: u32 = 1 << 16;

    /// So many shards along x, y and z. The strip is a quarter of a cell wide, and the hysteresis a
    /// sixteenth.
    pub fn new(grid: &Grid, counts: [u32; 3]) -> Result<Self, ShardError> {
        let cells = grid.size();
        let total = counts
            .iter()
            .try_fold(1_u32, |all, &it| all.checked_mul(it));
        let fit = (0..3).all(|axis| (1..=cells[axis]).contains(&counts[axis]));
        if !fit || total.is_none_or(|it| it > Self::MAX_SHARDS) {
            return Err(ShardError::Counts { counts, cells });
        }
        Ok(Self {
            grid: grid.clone(),
            counts,
            strip: grid.cell_size() / 4.0,
            hysteresis: grid.cell_size() / 16.0,
        })
    }

    /// Has each entity see those of other shards up to `strip` away from it, and change owner once
    /// it is more than `hysteresis` past the line. A path agent changes owner at the line.
    pub fn with_border(mut self, strip: f64, hysteresis: f64) -> Result<Self, ShardError> {
        // Only a shard with neighbours on both sides can be seen across.
        let inner = (0..3).filter(|&axis| self.counts[axis] > 2);
        let widths = inner.map(|axis| f64::from(self.grid.size()[axis] / self.counts[axis]));
        let most = widths.fold(f64::INFINITY, f64::min) * self.grid.cell_size();
        (self.strip, self.hysteresis) = (strip, hysteresis);
        match strip >= 0.0 && hysteresis >= 0.0 && strip + 2.0 * hysteresis < most {
            true => Ok(self),
            false => Err(ShardError::Border {
                strip,
                hysteresis,
                most,
            }),
        }
    }

    /// Every shard, in order.
    pub fn shards(&self) -> impl ExactSizeIterator<Item = ShardId> + use<> {
        (0..self.counts.iter().product()).map(ShardId)
    }

    /// The shard whose area holds `position`.
    pub fn owner(&self, position: impl Point) -> ShardId {
        self.owner_of(self.grid.lift(Coords::of(position)))
    }

    /// The shards whose areas touch that of `shard`, at a corner too, in order.
    pub fn neighbours(&self, shard: ShardId) -> Vec<ShardId> {
        let (place, mut all) = (self.place(shard), Vec::new());
        if place[2] >= self.counts[2] {
            return all;
        }
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            place[axis].saturating_sub(1)..(place[axis].saturating_add(2)).min(self.counts[axis])
        });
        for z in zs {
            for y in ys.clone() {
                all.extend(xs.clone().map(|x| self.at([x, y, z])));
            }
        }
        all.retain(|&it| it != shard);
        all
    }

    pub(super) fn grid(&self) -> &Grid {
        &self.grid
    }

    /// All that tells it from another.
    pub(super) fn terms(&self) -> impl Serialize {
        (&self.grid, self.counts, self.strip, self.hysteresis)
    }

    fn place(&self, ShardId(number): ShardId) -> [u32; 3] {
        let [x, y, _] = self.counts;
        [number % x, number / x % y, number / x / y]
    }

    fn at(&self, [x, y, z]: [u32; 3]) -> ShardId {
        ShardId(x + self.counts[0] * (y + self.counts[1] * z))
    }

    /// As [`owner`](Self::owner), for a point on the axes of the grid.
    pub(super) fn owner_of(&self, point: [f64; 3]) -> ShardId {
        let (cell, size) = (self.grid.locate(point).to_array(), self.grid.size());
        self.at([0, 1, 2].map(|axis| {
            (u64::from(cell[axis]) * u64::from(self.counts[axis]) / u64::from(size[axis])) as u32
        }))
    }

    /// The neighbour of `from` that lies on the way to `to`, or `from` itself if they are the same.
    pub(super) fn next_hop(&self, from: ShardId, to: ShardId) -> ShardId {
        let (from, to) = (self.place(from), self.place(to));
        self.at([0, 1, 2].map(|axis| to[axis].clamp(from[axis].saturating_sub(1), from[axis] + 1)))
    }

    pub(super) fn area(&self, shard: ShardId) -> Area {
        let place = self.place(shard);
        let face = |axis: usize, step: u32| match place[axis] + step {
            0 => f64::NEG_INFINITY,
            last if last == self.counts[axis] => f64::INFINITY,
            index => {
                let cells = u64::from(index) * u64::from(self.grid.size()[axis]);
                (self.grid).face(axis, cells.div_ceil(self.counts[axis].into()) as u32)
            }
        };
        Area([0, 1, 2].map(|axis| (face(axis, 0), face(axis, 1))))
    }

    pub(super) fn hysteresis(&self) -> f64 {
        self.hysteresis
    }

    /// How far from its area a shard has mirrors. Its own entities may be outside that area.
    pub(super) fn sight(&self) -> f64 {
        self.strip + self.hysteresis
    }

    /// Picks the cells of `shard` that may store an entity which a neighbour has to hear of. A cell
    /// knows where its entities were a tick ago, so it leaves them the hysteresis to move in.
    pub(super) fn border_cells(&self, shard: ShardId) -> impl Fn(Cell) -> bool + use<> {
        let reach = self.sight() + self.hysteresis + self.grid.margin();
        let Area(spans) = self.area(shard);
        let inside = [0, 1, 2].map(|axis| {
            let (low, high) = spans[axis];
            let first = low
                .is_finite()
                .then(|| self.grid.index(axis, low + reach) + 1);
            let end = high
                .is_finite()
                .then(|| self.grid.index(axis, high - reach));
            first.unwrap_or(0)..end.unwrap_or(u32::MAX)
        });
        move |cell| !(inside.iter().zip(cell.to_array())).all(|(range, at)| range.contains(&at))
    }
}

/// The lowest and highest coordinates of a shard, by axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area([(f64, f64); 3]);

impl Area {
    /// How far outside a point is, along the axis on which that is farthest.
    pub fn distance(&self, point: [f64; 3]) -> f64 {
        let outside = |(&(low, high), at): (&(f64, f64), f64)| (low - at).max(at - high);
        self.0.iter().zip(point).map(outside).fold(0.0, f64::max)
    }
}
