//! What an index is made of: entries in clusters, clusters under nodes, and a tree per cell.

use std::ops::{Index, IndexMut};

use super::lanes::{self, Lanes, WIDTH};
use super::repair::Nomination;
use crate::ids::Slot;
use crate::space::Cell;
use crate::util::prefetch_start;

pub(super) const NONE: u32 = u32::MAX;

/// A point and what it stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// The position, on the index's own axes.
    pub at: [f64; 3],
    pub handle: u64,
    pub id: u64,
    pub slot: Slot,
    pub categories: u32,
}

/// Up to sixteen entries that lie close together. An entry keeps its lane until it leaves.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Cluster {
    /// NaN in the empty lanes.
    pub at: [Lanes<f64>; 3],
    pub id: Lanes<u64>,
    /// The low and the high halves of the handles.
    pub handle: [Lanes<u32>; 2],
    /// Zero in the empty lanes.
    pub categories: Lanes<u32>,
    pub slot: Lanes<Slot>,
    pub live: u16,
    /// The lanes that moved since the last commit, if changes are recorded, and
    /// [`Self::TOUCHED`] after any other change.
    pub changed: u32,
    pub tree: u32,
    pub parent: u32,
    pub lane: u8,
    /// The extent past which the cluster is looked at again.
    pub limit: f32,
}

impl Cluster {
    pub const TOUCHED: u32 = 1 << WIDTH;

    pub fn new(tree: u32) -> Self {
        Self {
            at: [[f64::NAN; WIDTH]; 3],
            id: [0; WIDTH],
            handle: [[0; WIDTH]; 2],
            categories: [0; WIDTH],
            slot: [Slot::NONE; WIDTH],
            live: 0,
            changed: 0,
            tree,
            parent: NONE,
            lane: 0,
            limit: 0.0,
        }
    }

    #[inline]
    pub fn position(&self, lane: usize) -> [f64; 3] {
        [self.at[0][lane], self.at[1][lane], self.at[2][lane]]
    }

    #[inline]
    pub fn entry(&self, lane: usize) -> Entry {
        Entry {
            at: self.position(lane),
            handle: u64::from(self.handle[1][lane]) << 32 | u64::from(self.handle[0][lane]),
            id: self.id[lane],
            slot: self.slot[lane],
            categories: self.categories[lane],
        }
    }

    /// Seats the entry in the first free lane, which it returns.
    #[inline]
    pub fn put(&mut self, entry: &Entry) -> usize {
        let lane = self.live.trailing_ones() as usize;
        self.put_in(lane, entry);
        lane
    }

    #[inline]
    pub fn put_in(&mut self, lane: usize, entry: &Entry) {
        for axis in 0..3 {
            self.at[axis][lane] = entry.at[axis];
        }
        self.handle[0][lane] = entry.handle as u32;
        self.handle[1][lane] = (entry.handle >> 32) as u32;
        self.id[lane] = entry.id;
        self.slot[lane] = entry.slot;
        self.categories[lane] = entry.categories;
        self.live |= 1 << lane;
    }

    /// Moves an entry, and says whether that changed anything. Unless `deep`, it stays at zero on
    /// the last axis.
    #[inline(always)]
    pub fn shift(&mut self, lane: usize, at: [f64; 3], deep: bool) -> bool {
        let [x, y, z] = &mut self.at;
        if x[lane] == at[0] && y[lane] == at[1] && (!deep || z[lane] == at[2]) {
            return false;
        }
        (x[lane], y[lane]) = (at[0], at[1]);
        if deep {
            z[lane] = at[2];
        }
        true
    }

    #[inline]
    pub fn take(&mut self, lane: usize) -> Entry {
        let entry = self.entry(lane);
        for axis in 0..3 {
            self.at[axis][lane] = f64::NAN;
        }
        self.categories[lane] = 0;
        self.live &= !(1 << lane);
        entry
    }

    /// Starts to load the first two axes.
    #[inline]
    pub fn prefetch(&self) {
        for axis in &self.at[..2] {
            prefetch_start(&axis[0]);
            prefetch_start(&axis[WIDTH / 2]);
        }
    }

    /// The box around the entries. Unless `deep`, they are all at zero on the last axis.
    #[inline(always)]
    pub fn bounds(&self, frame: &Frame, deep: bool) -> Bounds {
        let [x, y] = [lanes::range(&self.at[0]), lanes::range(&self.at[1])];
        let z = if deep {
            lanes::range(&self.at[2])
        } else {
            [0.0; 2]
        };
        frame.bounds([x[0], y[0], z[0]], [x[1], y[1], z[1]])
    }
}

#[inline]
pub(super) fn union(categories: &Lanes<u32>) -> u32 {
    categories.iter().fold(0, |all, mask| all | mask)
}

/// Measures from the corner of one cell, in cells, so that `f32` serves anywhere in any world.
///
/// The conversion rounds but never reverses an order, so boxes that meet still meet after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub corner: [f64; 3],
    pub scale: f64,
}

impl Frame {
    /// Keeps the sum of three squared gaps finite.
    const FAR: f32 = 1e18;

    #[inline]
    pub fn along(&self, axis: usize, value: f64) -> f32 {
        let local = ((value - self.corner[axis]) * self.scale) as f32;
        lesser(greater(local, -Self::FAR), Self::FAR)
    }

    #[inline]
    pub fn point(&self, [x, y, z]: [f64; 3]) -> [f32; 3] {
        [self.along(0, x), self.along(1, y), self.along(2, z)]
    }

    #[inline]
    pub fn bounds(&self, min: [f64; 3], max: [f64; 3]) -> Bounds {
        Bounds {
            min: self.point(min),
            max: self.point(max),
        }
    }
}

/// One instruction, unlike `f32::min`. Returns `b` if either is NaN.
#[inline]
pub(super) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// One instruction, unlike `f32::max`. Returns `b` if either is NaN.
#[inline]
pub(super) fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// A box in a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub min: [f32; 3],
    pub max: [f32; 3],
}

impl Bounds {
    #[inline]
    pub fn sides(&self) -> [f32; 3] {
        std::array::from_fn(|axis| self.max[axis] - self.min[axis])
    }

    /// The longest side.
    #[inline]
    pub fn extent(&self) -> f32 {
        let [x, y, z] = self.sides();
        greater(greater(x, y), z)
    }

    pub fn longest_axis(&self) -> usize {
        let [x, y, z] = self.sides();
        if z > x.max(y) { 2 } else { usize::from(y > x) }
    }

    #[inline]
    pub fn strictly_holds(&self, other: &Self) -> bool {
        (0..3).fold(true, |holds, axis| {
            holds & (self.min[axis] < other.min[axis]) & (other.max[axis] < self.max[axis])
        })
    }

    #[inline]
    pub fn with(self, point: [f32; 3]) -> Self {
        Self {
            min: std::array::from_fn(|axis| lesser(self.min[axis], point[axis])),
            max: std::array::from_fn(|axis| greater(self.max[axis], point[axis])),
        }
    }
}

/// What a node knows of one child.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Child {
    pub number: u32,
    pub bounds: Bounds,
    pub categories: u32,
}

/// Up to sixteen clusters, or nodes of the level below, in its first lanes.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Node {
    /// Per axis, the children's minima and maxima. NaN in the empty lanes.
    pub spans: [[Lanes<f32>; 2]; 3],
    pub child: Lanes<u32>,
    pub categories: Lanes<u32>,
    pub len: u8,
    /// Zero when the children are clusters.
    pub height: u8,
    pub lane: u8,
    /// Whether the parent's record of this node is out of date.
    pub stale: bool,
    pub parent: u32,
    /// The extent that a cluster should have at the density under this node.
    pub target: f32,
}

impl Node {
    pub fn new(height: u8) -> Self {
        Self {
            spans: [[[f32::NAN; WIDTH]; 2]; 3],
            child: [NONE; WIDTH],
            categories: [0; WIDTH],
            len: 0,
            height,
            lane: 0,
            stale: false,
            parent: NONE,
            target: 0.0,
        }
    }

    /// Starts to load what a query in the plane reads.
    #[inline]
    pub fn prefetch(&self) {
        self.spans[..2]
            .as_flattened()
            .iter()
            .for_each(prefetch_start);
        prefetch_start(&self.child);
        prefetch_start(&self.height);
    }

    #[inline]
    pub fn children(&self) -> &[u32] {
        &self.child[..self.len.into()]
    }

    #[inline]
    pub fn bounds_of(&self, lane: usize) -> Bounds {
        Bounds {
            min: std::array::from_fn(|axis| self.spans[axis][0][lane]),
            max: std::array::from_fn(|axis| self.spans[axis][1][lane]),
        }
    }

    #[inline]
    pub fn set_bounds(&mut self, lane: usize, bounds: &Bounds) {
        for (axis, [min, max]) in self.spans.iter_mut().enumerate() {
            (min[lane], max[lane]) = (bounds.min[axis], bounds.max[axis]);
        }
    }

    pub fn get(&self, lane: usize) -> Child {
        Child {
            number: self.child[lane],
            bounds: self.bounds_of(lane),
            categories: self.categories[lane],
        }
    }

    pub fn pop(&mut self) -> Child {
        self.len -= 1;
        let lane = self.len.into();
        let last = self.get(lane);
        let none = [f32::NAN; 3];
        self.set_bounds(
            lane,
            &Bounds {
                min: none,
                max: none,
            },
        );
        self.categories[lane] = 0;
        last
    }

    /// The box around all the children.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        let [x, y, z] = self.spans.each_ref().map(lanes::hull);
        Bounds {
            min: [x[0], y[0], z[0]],
            max: [x[1], y[1], z[1]],
        }
    }

    /// The child that grows least by taking `point`, with a slight lean towards small ones.
    #[inline]
    pub fn best_for(&self, point: [f32; 3]) -> usize {
        let mut costs = [0.0; WIDTH];
        for ([min, max], value) in self.spans.iter().zip(point) {
            for lane in 0..WIDTH {
                let growth = greater(0.0, greater(min[lane] - value, value - max[lane]));
                costs[lane] += growth + 0.125 * (max[lane] - min[lane]);
            }
        }
        // Floats that are not negative sort as their bits do, and NaN comes after them all.
        let keys = (0..WIDTH).map(|lane| costs[lane].to_bits() & 0x7fff_fff0 | lane as u32);
        keys.fold(u32::MAX, u32::min) as usize % WIDTH
    }
}

/// An occupied cell.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub cell: Cell,
    pub frame: Frame,
    /// The cell with its hysteresis margin.
    pub keep: Bounds,
    /// The top node, which keeps its number as the tree grows and shrinks.
    pub root: u32,
    pub entries: u32,
    pub clusters: u32,
    /// Its place in the list of occupied cells.
    pub place: u32,
    /// Candidates per hit, averaged over the last few probes here.
    pub waste: f32,
    pub nomination: Option<Nomination>,
    /// The first commit at which it may be repaired again.
    pub rests_until: u64,
}

/// Numbered items whose numbers are used again.
#[derive(Clone, Debug)]
pub(super) struct Arena<T> {
    pub items: Vec<T>,
    pub free: Vec<u32>,
}

impl<T> Arena<T> {
    pub fn new() -> Self {
        Self {
            items: Vec::new(),
            free: Vec::new(),
        }
    }

    #[inline]
    pub fn add(&mut self, item: T) -> u32 {
        if let Some(number) = self.free.pop() {
            self[number] = item;
            return number;
        }
        if self.items.len() == self.items.capacity() {
            // A population changes little, so doubling would leave most of the room unused.
            self.items.reserve_exact(self.items.len() / 4 + 1);
        }
        self.items.push(item);
        self.items.len() as u32 - 1
    }

    pub fn release(&mut self, number: u32) {
        self.free.push(number);
    }

    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>() + self.free.capacity() * size_of::<u32>()
    }
}

impl<T> Index<u32> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

impl<T> IndexMut<u32> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.items[number as usize]
    }
}
