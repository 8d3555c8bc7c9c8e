//! Reads the positions of scanned entries from a tick's copy of the host's rows.
//!
//! Going cluster by cluster, only the small copy is read out of order. Going row by row would
//! scatter writes over all clusters, and over all realms' indexes.

use super::lanes::{self, Lanes, WIDTH};
use super::{Index, WAITING, cluster_of, inward, lane_of};
use crate::ids::{Id, Slot};
use crate::space::{Point, ScanRow, ScannedRows};
use crate::util::{prefetch_all, prefetch_at, prefetch_start};

/// How far ahead clusters are loaded: about as many as are read during one cache miss.
const LOOK_AHEAD: usize = 6;

/// A copy of up to this size is still in a core's own cache when it is read.
const CACHED_BYTES: usize = 1 << 18;

/// The rows of one cluster's entries.
#[derive(Clone, Copy, Debug)]
struct Source {
    rows: Lanes<ScanRow>,
    /// The lanes that have a row, and those whose row must be looked up. A source with any of
    /// either is listed as active.
    scanned: u16,
    doubtful: u16,
}

const UNSCANNED: Source = Source {
    rows: [ScanRow::new(0); WIDTH],
    scanned: 0,
    doubtful: 0,
};

#[derive(Debug, Default)]
pub(super) struct Sources {
    /// False in an index that no scan feeds.
    is_used: bool,
    by_cluster: Vec<Source>,
    active: Vec<u32>,
}

/// A copy of a simulation starts with no scanned rows, so a copy of its index knows none.
impl Clone for Sources {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Sources {
    /// Notes that an entry has taken `seat`.
    #[inline]
    pub fn seat(&mut self, seat: u32) {
        if self.is_used {
            self.doubt(seat);
        }
    }

    #[inline]
    fn doubt(&mut self, seat: u32) {
        let number = cluster_of(seat);
        if self.by_cluster.len() <= number as usize {
            self.by_cluster.resize(number as usize + 1, UNSCANNED);
        }
        let source = &mut self.by_cluster[number as usize];
        if source.scanned | source.doubtful == 0 {
            self.active.push(number);
        }
        source.doubtful |= 1 << lane_of(seat);
    }

    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.by_cluster) + crate::util::bytes(&self.active)
    }
}

impl Index {
    /// Has entries that take a seat from now on look for their scanned rows.
    #[inline]
    pub fn track_rows(&mut self) {
        self.sources.is_used = true;
    }

    /// Notes that the entry in `slot` has got, lost or changed its scanned row.
    #[inline]
    pub fn follow_row(&mut self, slot: Slot) {
        let seat = self.seat(slot);
        if seat < WAITING {
            self.sources.doubt(seat);
        }
    }

    /// Starts to load its own fields, some time before [`prefetch_rows`](Self::prefetch_rows).
    #[inline]
    pub fn prefetch_fields(&self) {
        prefetch_all(std::slice::from_ref(self));
    }

    /// Starts to load what [`read_rows`](Self::read_rows) and a commit need first. An index of a
    /// small realm is over before it could do that for itself.
    #[inline]
    pub fn prefetch_rows(&self) {
        fn first<T>(items: &[T], most: usize) -> &[T] {
            &items[..items.len().min(most)]
        }
        if self.sources.active.is_empty() {
            return;
        }
        prefetch_start(&self.sources.active[0]);
        prefetch_all(first(&self.sources.by_cluster, 2 * LOOK_AHEAD));
        prefetch_all(first(&self.nodes.items, 1));
        prefetch_all(first(&self.trees.items, 1));
        self.dirty.prefetch();
        for cluster in first(&self.clusters.items, 2 * LOOK_AHEAD) {
            cluster.prefetch();
            prefetch_start(&cluster.live);
        }
    }

    /// Moves every entry that has a scanned row to the position there. The rows hold `P`s, and the
    /// index records no changes.
    pub fn read_rows<P: Point>(&mut self, rows: &ScannedRows) {
        debug_assert!(self.record.is_none());
        let (by_cluster, active) = (&mut self.sources.by_cluster, &mut self.sources.active);
        let (mut dirty, mut deep, mut kept) = (self.dirty.writer(), self.deep, 0);
        let (points, swapped) = (rows.points(), self.swapped);
        let is_large = points.bytes() > CACHED_BYTES;
        for place in 0..active.len() {
            if let Some(&later) = active.get(place + LOOK_AHEAD) {
                self.clusters[later].prefetch();
                prefetch_start(&self.clusters[later].live);
                prefetch_start(&by_cluster[later as usize].rows);
                prefetch_start(&by_cluster[later as usize].scanned);
            }
            if is_large && let Some(&soon) = active.get(place + 1) {
                let rows = &by_cluster[soon as usize].rows;
                (rows.iter()).for_each(|row| prefetch_at(points.address::<P>(row.index())));
            }
            let number = active[place];
            let (cluster, source) = (&mut self.clusters[number], &mut by_cluster[number as usize]);
            source.scanned &= cluster.live & !source.doubtful;
            for lane in lanes::each(std::mem::take(&mut source.doubtful) & cluster.live) {
                if let Some(row) = rows.row_of(cluster.slot[lane]) {
                    source.rows[lane] = row;
                    source.scanned |= 1 << lane;
                }
            }
            let mut has_moved = false;
            for lane in lanes::each(source.scanned) {
                let at = inward(points.read::<P>(source.rows[lane].index()), swapped);
                deep |= at[2] != 0.0;
                has_moved |= cluster.shift(lane, at, deep);
            }
            if has_moved {
                dirty.mark(number);
            }
            active[kept] = number;
            kept += usize::from(source.scanned != 0);
        }
        active.truncate(kept);
        self.deep = deep;
    }
}
