//! The read-only view of an index, and its radius and box queries.

use std::fmt;
use std::marker::PhantomData;

use super::lanes::{self, WIDTH};
use super::parts::{Bounds, Cluster, Node};
use super::{Index, Neighbour, PointIndex};
use crate::space::{Cell, CellRange, Coords, Point};
use crate::util::prefetch_start;

/// Why a query was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum QueryError {
    /// The radius is negative or not finite.
    #[error("the radius must be finite and not negative, but is {0}")]
    Radius(f64),
    /// A centre or a corner is not finite.
    #[error("the point {0:?} is not finite")]
    NonFinite([f64; 3]),
    /// A box's minimum exceeds its maximum.
    #[error("the box from {min:?} to {max:?} is inverted")]
    InvertedBox { min: [f64; 3], max: [f64; 3] },
}

/// Asks what is near a point. It is `Copy`, `Send` and `Sync`, so any system can capture it.
///
/// Results are exact: an entry is within `r` when `dx² + dy² + dz² <= r²` in `f64`. Every axis
/// counts, on a flat grid too, where a 2D point has a height of zero, unless the view is
/// [`in_plane`](Self::in_plane). Queries change nothing and
/// allocate nothing, and the same history gives the same order of hits.
pub struct Neighbours<'a, S = PointIndex> {
    pub(super) index: &'a Index,
    pub(super) mask: Option<u32>,
    /// Whether the index's last axis, which is the height, is ignored.
    pub(super) planar: bool,
    source: PhantomData<fn() -> S>,
}

impl<'a, S> Neighbours<'a, S> {
    #[inline]
    pub(crate) fn new(index: &'a Index) -> Self {
        Self {
            index,
            mask: None,
            planar: false,
            source: PhantomData,
        }
    }

    /// A view of the entries that have any category in `mask`. It replaces an earlier mask.
    #[inline]
    #[must_use]
    pub fn in_categories(self, mask: u32) -> Self {
        Self {
            mask: Some(mask),
            ..self
        }
    }

    /// A view that measures in the grid's plane, and ignores the axis across it: a sprite's depth,
    /// or the height above the ground. On a 3D grid that is z. Hits keep their whole position.
    #[inline]
    #[must_use]
    pub fn in_plane(self) -> Self {
        Self {
            planar: true,
            ..self
        }
    }

    /// The box to search: in the plane, one of any height.
    #[inline]
    fn column(&self, [mut low, mut high]: [[f64; 3]; 2]) -> [[f64; 3]; 2] {
        if self.planar {
            (low[2], high[2]) = (f64::MIN, f64::MAX);
        }
        [low, high]
    }

    /// Visits the entries up to and including `radius` from `centre`.
    #[inline]
    pub fn within(
        &self,
        centre: impl Point,
        radius: f64,
        mut visit: impl FnMut(Neighbour<S>),
    ) -> Result<(), QueryError> {
        let (index, centre, limit) = (self.index, self.finite(centre)?, square(radius)?);
        // The box must hold whatever passes the rounded test, underflow and overflow included.
        let reach = match limit.is_finite() {
            true => radius * (1.0 + 1e-12) + 1e-150,
            false => f64::INFINITY,
        };
        let corners = self.column([centre.map(|at| at - reach), centre.map(|at| at + reach)]);
        let deep = !self.planar && (index.deep || centre[2] != 0.0);
        let [second, third] = if index.swapped { [2, 1] } else { [1, 2] };
        let test = |cluster: &Cluster| {
            let axis = |axis: usize| (&cluster.at[axis], centre[axis]);
            match deep {
                true => lanes::in_ball([axis(0), axis(second), axis(third)], limit),
                false => lanes::in_ball([axis(0), axis(1)], limit),
            }
        };
        self.sweep(corners, deep, test, |cluster, lane| {
            let entry = cluster.entry(lane);
            visit(index.neighbour(entry, index.squared_in(self.planar, centre, entry.at)));
        });
        Ok(())
    }

    /// Visits the entries in the box from `min` to `max`, its faces included.
    #[inline]
    pub fn in_box<P: Point>(
        &self,
        min: P,
        max: P,
        mut visit: impl FnMut(Neighbour<S>),
    ) -> Result<(), QueryError> {
        let index = self.index;
        let corners @ [low, high] = self.column([self.finite(min)?, self.finite(max)?]);
        if (0..3).any(|axis| low[axis] > high[axis]) {
            let (min, max) = (min.widen(), max.widen());
            return Err(QueryError::InvertedBox { min, max });
        }
        let centre = std::array::from_fn(|axis| 0.5 * low[axis] + 0.5 * high[axis]);
        let deep = !self.planar && (index.deep || low[2] > 0.0 || high[2] < 0.0);
        let test = |cluster: &Cluster| cluster.in_box(&corners, deep);
        self.sweep(corners, deep, test, |cluster, lane| {
            let entry = cluster.entry(lane);
            visit(index.neighbour(entry, index.squared_in(self.planar, centre, entry.at)));
        });
        Ok(())
    }

    #[inline]
    pub(super) fn finite(&self, point: impl Point) -> Result<[f64; 3], QueryError> {
        let coords = Coords::of(point);
        match coords.is_finite() {
            true => Ok(self.index.inward(coords)),
            false => Err(QueryError::NonFinite(coords.values)),
        }
    }

    /// Visits the lanes that pass `test` in the clusters that meet the box.
    ///
    /// Clusters are listed, then tested, then visited. Each step is one plain loop, so the loads
    /// of different clusters overlap and few branches depend on the data.
    #[inline]
    fn sweep(
        &self,
        corners: [[f64; 3]; 2],
        deep: bool,
        test: impl Fn(&Cluster) -> u16,
        mut visit: impl FnMut(&Cluster, usize),
    ) {
        let clusters = &self.index.clusters;
        let mut flush = |listed: &[u32]| {
            let mut found = [&clusters[listed[0]]; WIDTH];
            let mut hits = [0u8; WIDTH * WIDTH + 8];
            let mut len = 0;
            for (place, &number) in listed.iter().enumerate().take(WIDTH) {
                let cluster = &clusters[number];
                found[place] = cluster;
                let mut passed = test(cluster);
                if let Some(mask) = self.mask {
                    passed &= lanes::share_a_bit(&cluster.categories, mask);
                }
                for (half, bits) in passed
                    .to_le_bytes()
                    .map(usize::from)
                    .into_iter()
                    .enumerate()
                {
                    let first = (place * WIDTH + half * 8) as u64 * 0x0101_0101_0101_0101;
                    hits[len % 256..][..8]
                        .copy_from_slice(&(SET_BITS.0[bits] + first).to_le_bytes());
                    len += usize::from(SET_BITS.1[bits]);
                }
            }
            for &hit in &hits[..len] {
                visit(found[usize::from(hit) / WIDTH], usize::from(hit) % WIDTH);
            }
        };
        self.index
            .list_clusters(&corners, deep, self.mask, &mut flush);
    }
}

/// For each byte, the numbers of its set bits packed into bytes, and how many there are.
static SET_BITS: ([u64; 256], [u8; 256]) = {
    let (mut packed, mut counts) = ([0; 256], [0; 256]);
    let mut byte: usize = 1;
    while byte < 256 {
        packed[byte] = packed[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        counts[byte] = byte.count_ones() as u8;
        byte += 1;
    }
    (packed, counts)
};

#[inline]
pub(super) fn square(radius: f64) -> Result<f64, QueryError> {
    match radius.is_finite() && radius >= 0.0 {
        true => Ok(radius * radius),
        false => Err(QueryError::Radius(radius)),
    }
}

/// Collects the clusters that meet a box, and hands them on up to [`WIDTH`] at a time.
struct Lister<'a> {
    index: &'a Index,
    deep: bool,
    mask: Option<u32>,
    listed: [u32; WIDTH],
    len: usize,
    flush: &'a mut dyn FnMut(&[u32]),
}

impl Lister<'_> {
    #[inline(always)]
    fn list(&mut self, number: u32, local: &Bounds) {
        let node = &self.index.nodes[number];
        let mut meeting = node.meeting(local, self.deep);
        if let Some(mask) = self.mask {
            meeting &= lanes::share_a_bit(&node.categories, mask);
        }
        if node.height > 0 {
            return self.descend(node, meeting, local);
        }
        for lane in lanes::each(meeting) {
            let cluster = &self.index.clusters[node.child[lane]];
            cluster.prefetch();
            prefetch_start(&cluster.id[0]);
            prefetch_start(&cluster.id[WIDTH / 2]);
            self.listed[self.len % WIDTH] = node.child[lane];
            self.len += 1;
            if self.len == WIDTH {
                (self.flush)(&self.listed);
                self.len = 0;
            }
        }
    }

    fn descend(&mut self, node: &Node, meeting: u16, local: &Bounds) {
        lanes::each(meeting).for_each(|lane| self.index.nodes[node.child[lane]].prefetch());
        for lane in lanes::each(meeting) {
            self.list(node.child[lane], local);
        }
    }
}

impl Index {
    fn list_clusters(
        &self,
        &[min, max]: &[[f64; 3]; 2],
        deep: bool,
        mask: Option<u32>,
        flush: &mut dyn FnMut(&[u32]),
    ) {
        let mut lister = Lister {
            index: self,
            deep,
            mask,
            listed: [0; WIDTH],
            len: 0,
            flush,
        };
        let range = self.cells_near(min, max);
        if range.volume() <= self.occupied.len() as u64 {
            // A few roots are fetched before any is read, so that their cache misses overlap.
            let (mut roots, mut len) = ([(Cell::default(), 0); 8], 0);
            let mut list = |roots: &[(Cell, u32)]| {
                for &(cell, root) in roots {
                    lister.list(root, &self.frame(cell).bounds(min, max));
                }
            };
            range.for_each(|cell| {
                if let Some(&(_, root)) = self.cells.get(&cell) {
                    self.nodes[root].prefetch();
                    roots[len % 8] = (cell, root);
                    len += 1;
                    if len % 8 == 0 {
                        list(&roots);
                    }
                }
            });
            list(&roots[..len % 8]);
        } else {
            for tree in self.occupied.iter().map(|&tree| &self.trees[tree]) {
                if range.contains(tree.cell) {
                    lister.list(tree.root, &tree.frame.bounds(min, max));
                }
            }
        }
        if lister.len > 0 {
            (lister.flush)(&lister.listed[..lister.len]);
        }
    }

    /// How far outside its cell an entry can stand. A grid's faces are exact to a thousandth of
    /// a cell, and the rest covers that rounding.
    #[inline]
    pub(super) fn overhang(&self) -> f64 {
        self.grid.margin() + self.grid.cell_size() / 128.0
    }

    /// The cells that can hold an entry in this box.
    #[inline]
    fn cells_near(&self, min: [f64; 3], max: [f64; 3]) -> CellRange {
        let (overhang, size) = (self.overhang(), self.grid.size());
        let cell = |point: [f64; 3], shift: f64| {
            Cell::from_array(std::array::from_fn(|axis| {
                let cells = (point[axis] + shift - self.grid.face(axis, 0)) * self.scale;
                (cells as u32).min(size[axis] - 1)
            }))
        };
        CellRange {
            min: cell(min, -overhang),
            max: cell(max, overhang),
        }
    }
}

impl Node {
    /// The children that meet a box. Unless `deep`, all do on the last axis.
    #[inline(always)]
    pub(super) fn meeting(&self, bounds: &Bounds, deep: bool) -> u16 {
        let axis = |axis: usize| (&self.spans[axis], bounds.min[axis], bounds.max[axis]);
        match deep {
            true => lanes::overlap([axis(0), axis(1), axis(2)]),
            false => lanes::overlap([axis(0), axis(1)]),
        }
    }
}

impl Cluster {
    /// The lanes in a box. Unless `deep`, all are in it on the last axis.
    #[inline]
    pub(super) fn in_box(&self, [min, max]: &[[f64; 3]; 2], deep: bool) -> u16 {
        let axis = |axis: usize| lanes::between(&self.at[axis], min[axis], max[axis]);
        axis(0) & axis(1) & if deep { axis(2) } else { u16::MAX }
    }
}

// Derives would ask the same of `S`.
impl<S> Clone for Neighbours<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Neighbours<'_, S> {}

impl<S> fmt::Debug for Neighbours<'_, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Neighbours"))
            .field("entries", &self.index.len)
            .field("mask", &self.mask)
            .finish()
    }
}
