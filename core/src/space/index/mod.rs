//! The neighbour index: a copy of every position, in clusters, under one small tree per cell.
//!
//! A write changes only the entry's own seat, so writes commute. Whatever changes the structure
//! waits for [`Index::commit`], which works in an order that no order of writes can alter.

#[cfg(any(feature = "diagnostics", all(test, feature = "serde")))]
mod audit;
mod commit;
mod dirty;
#[cfg(feature = "serde")]
mod hints;
mod lanes;
mod morton;
mod nearest;
mod neighbour;
mod parts;
mod points;
mod query;
mod repair;
mod sources;
mod tree;
mod upkeep;

pub use neighbour::{Change, Neighbour};
pub use points::{Batch, PointError, PointIndex, PointKey};
pub use query::{Neighbours, QueryError};
pub use upkeep::{Upkeep, UpkeepError, UpkeepStats};

#[cfg(feature = "serde")]
pub(crate) use hints::IndexHints;
pub(crate) use parts::Entry;

use foldhash::HashMap;

use super::{Cell, Coords, Grid};
use crate::ids::Slot;
use crate::util::IdMap;
use dirty::DirtyClusters;
use lanes::WIDTH;
use parts::{Arena, Cluster, Frame, NONE, Node, Tree};

/// Marks a seat number as a place among the arrivals.
const WAITING: u32 = 1 << 31;

/// Entries, named by slot. Queries are exact only when nothing has changed since a commit.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// The grid on the index's own axes, where a flat world always lies on the first two.
    grid: Grid,
    scale: f64,
    /// Whether those axes are x, z, y.
    swapped: bool,
    /// Whether any entry has ever left the plane of the first two axes.
    deep: bool,
    upkeep: Upkeep,

    clusters: Arena<Cluster>,
    nodes: Arena<Node>,
    trees: Arena<Tree>,
    /// The tree and the root node of each occupied cell. Never iterated.
    cells: HashMap<Cell, (u32, u32)>,
    occupied: Vec<u32>,
    /// By slot: `cluster * WIDTH + lane`, a [`WAITING`] place, or [`NONE`].
    seats: IdMap<Slot, u32>,
    len: usize,

    /// Entries that the next commit seats. One that was removed again has [`Slot::NONE`].
    arrivals: Vec<Entry>,
    /// The seats that a restore has hidden from queries, each with its place on the first axis.
    hidden: Vec<(u32, f64)>,
    dirty: DirtyClusters,
    sources: sources::Sources,
    /// During a commit, the clusters that were marked.
    changed: Vec<u32>,
    stale: Vec<u32>,
    scratch: commit::Scratch,
    repairs: repair::Repairs,
    stats: UpkeepStats,
    record: Option<commit::ChangeRecord>,
}

impl Index {
    /// The most entries. Even at one per cluster, their seat numbers stay below [`WAITING`].
    pub const CAPACITY: usize = WAITING as usize / WIDTH;

    pub fn new(grid: &Grid, upkeep: Upkeep) -> Result<Self, UpkeepError> {
        upkeep.check()?;
        let (grid, swapped) = grid.on_xy();
        Ok(Self {
            scale: grid.cell_size().recip(),
            grid,
            swapped,
            deep: false,
            upkeep,
            clusters: Arena::new(),
            nodes: Arena::new(),
            trees: Arena::new(),
            cells: HashMap::default(),
            occupied: Vec::new(),
            seats: IdMap::new(NONE),
            len: 0,
            arrivals: Vec::new(),
            hidden: Vec::new(),
            dirty: DirtyClusters::default(),
            sources: sources::Sources::default(),
            changed: Vec::new(),
            stale: Vec::new(),
            scratch: commit::Scratch::default(),
            repairs: repair::Repairs::default(),
            stats: UpkeepStats::default(),
            record: None,
        })
    }

    /// Puts a point on the index's own axes.
    #[inline]
    pub fn inward(&self, coords: Coords) -> [f64; 3] {
        inward(coords, self.swapped)
    }

    /// Replaces the settings. Clusters adapt as they next change.
    pub fn set_upkeep(&mut self, upkeep: Upkeep) -> Result<(), UpkeepError> {
        upkeep.check()?;
        self.upkeep = upkeep;
        Ok(())
    }

    /// Adds a finite entry in a slot that is not in use.
    pub fn insert(&mut self, entry: Entry) {
        let old = (self.seats).set(entry.slot, WAITING | self.arrivals.len() as u32);
        debug_assert_eq!(old, NONE);
        self.arrivals.push(entry);
        self.len += 1;
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<Entry> {
        match self.seat(slot) {
            NONE => None,
            seat if seat >= WAITING => Some(self.arrivals[(seat - WAITING) as usize]),
            seat => Some(self.clusters[cluster_of(seat)].entry(lane_of(seat))),
        }
    }

    #[inline]
    fn seat(&self, slot: Slot) -> u32 {
        self.seats.get(slot)
    }

    /// The slots of the entries, in no particular order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.seats.iter().map(|it| it.0)
    }

    pub fn remove(&mut self, slot: Slot) -> Option<Entry> {
        let entry = self.get(slot)?;
        let seat = self.seats.set(slot, NONE);
        self.len -= 1;
        if seat >= WAITING {
            self.arrivals[(seat - WAITING) as usize].slot = Slot::NONE;
            return Some(entry);
        }
        let cluster = &mut self.clusters[cluster_of(seat)];
        cluster.take(lane_of(seat));
        self.trees[cluster.tree].entries -= 1;
        self.touch(cluster_of(seat));
        if let Some(record) = &mut self.record {
            record.removed.push(entry);
        }
        Some(entry)
    }

    pub fn set_categories(&mut self, slot: Slot, categories: u32) {
        match self.seat(slot) {
            NONE => {}
            seat if seat >= WAITING => {
                self.arrivals[(seat - WAITING) as usize].categories = categories;
            }
            seat => {
                self.clusters[cluster_of(seat)].categories[lane_of(seat)] = categories;
                self.touch(cluster_of(seat));
            }
        }
    }

    #[cfg(feature = "serde")]
    pub fn set_handle(&mut self, slot: Slot, handle: u64) {
        match self.seat(slot) {
            NONE => {}
            seat if seat >= WAITING => self.arrivals[(seat - WAITING) as usize].handle = handle,
            seat => {
                let [low, high] = &mut self.clusters[cluster_of(seat)].handle;
                (low[lane_of(seat)], high[lane_of(seat)]) = (handle as u32, (handle >> 32) as u32);
            }
        }
    }

    /// Moves the entry in `slot` to a finite position, if there is one.
    #[inline]
    pub fn write(&mut self, slot: Slot, at: [f64; 3]) {
        match self.seat(slot) {
            NONE => {}
            seat if seat >= WAITING => self.arrivals[(seat - WAITING) as usize].at = at,
            seat => {
                self.deep |= at[2] != 0.0;
                let (number, lane) = (cluster_of(seat), lane_of(seat));
                let cluster = &mut self.clusters[number];
                if cluster.shift(lane, at, self.deep) {
                    self.dirty.writer().mark(number);
                    if self.record.is_some() {
                        cluster.changed |= 1 << lane;
                    }
                }
            }
        }
    }

    fn touch(&mut self, number: u32) {
        self.dirty.writer().mark(number);
        self.clusters[number].changed |= Cluster::TOUCHED;
    }

    #[inline]
    fn frame(&self, cell: Cell) -> Frame {
        let indices = cell.to_array();
        Frame {
            corner: std::array::from_fn(|axis| self.grid.face(axis, indices[axis])),
            scale: self.scale,
        }
    }

    /// The index with its hidden entries back in place.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn revealed(&self) -> std::borrow::Cow<'_, Self> {
        let mut whole = std::borrow::Cow::Borrowed(self);
        for &(seat, x) in &self.hidden {
            whole.to_mut().clusters[cluster_of(seat)].at[0][lane_of(seat)] = x;
        }
        whole
    }

    pub fn stats(&self) -> UpkeepStats {
        let lists = self.occupied.capacity() + self.changed.capacity();
        UpkeepStats {
            entries: self.len,
            cells: self.occupied.len(),
            clusters: self.clusters.len(),
            bytes: self.clusters.bytes()
                + self.dirty.bytes()
                + self.sources.bytes()
                + self.seats.bytes()
                + self.scratch.sort.bytes()
                + self.nodes.bytes()
                + self.trees.bytes()
                + self.cells.capacity() * (size_of::<(Cell, (u32, u32))>() + 1)
                + self.arrivals.capacity() * size_of::<Entry>()
                + lists * size_of::<u32>(),
            queued: self.repairs.queue.len(),
            candidates_per_hit: self.repairs.recent.into(),
            ..self.stats
        }
    }
}

#[inline(always)]
fn inward(coords: Coords, swapped: bool) -> [f64; 3] {
    let [x, y, z] = coords.values;
    // Adding zero clears the sign of a zero, which a write would not always store.
    match (coords.planar, swapped) {
        (true, _) => [x, y, 0.0],
        (false, true) => [x, z, y + 0.0],
        (false, false) => [x, y, z + 0.0],
    }
}

#[inline]
fn cluster_of(seat: u32) -> u32 {
    seat / WIDTH as u32
}

#[inline]
fn lane_of(seat: u32) -> usize {
    seat as usize % WIDTH
}
