//! Landmarks: tables of distances from a few far tiles, which bound the rest of any path.
//!
//! All that a search needs of a table is that the values of two neighbours differ by no more than
//! the step between them. So a table stays true when costs rise or walls go up, if a little less
//! useful. When a cost falls, the higher side is lowered outward until the rule holds again.
//!
//! The tables are a cache. They are built and mended with work that searches have earned, and a
//! search uses whichever are true just then. They change how long it takes, but not its answer.

mod bound;
mod build;
mod scale;
mod wave;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

pub(super) use self::bound::Bound;
use self::build::Survey;
use self::scale::Scale;
use self::wave::Wave;
use crate::path::map::grid::FIRST_SLOT;
use crate::path::search::queue::ones;
use crate::path::topology::Pos;
use crate::path::{NavMap, Revision};
use crate::tile::Bounds;

/// The number of tables. One tile's values in all of them fill half of a cache line.
const LANES: usize = 16;
const ALL: u16 = u16::MAX;
/// A map of more tiles gets no tables, which would take over 2 GB.
const MOST_TILES: usize = (1 << 26) + (1 << 16);

/// Searches must have expanded each tile this often before anything is built. No search expands
/// a tile much more than once, so three never come to it.
const ENTRY_FEE: u64 = 4;
/// The units that a slice may take after a shorter search: a few milliseconds.
pub(super) const SLICE: u64 = 1 << 16;
/// The units of building or mending that each unit of a search earns. The tables save a search
/// about ten times its work, so this is paid back.
const EARNINGS: u64 = 4;
/// A search pays one unit in so many towards renewing tables after edits. The more that edits have
/// weakened them, the longer searches take, and the sooner they are renewed.
const RENEWAL_SHARE: u64 = 8;

/// One tile's value in each table.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct Row([u16; LANES]);

impl Row {
    const UNKNOWN: Self = Self([u16::MAX; LANES]);
}

/// The tables of one map. A *lane* is one table's place in every row, and a set of them is a mask.
#[derive(Debug, Default)]
pub(in crate::path) struct Landmarks {
    /// The map whose edits have been listed in `edited`, and `None` until the tables are wanted.
    revision: Option<Revision>,
    rows: Vec<Row>,
    scale: Scale,
    /// On a sparse world, the page whose values each slot's rows hold.
    origins: Vec<Pos>,
    built: u16,
    /// Whether every table has been built on the present scale.
    has_been_whole: bool,
    /// The tables that were not started after the last edit.
    outdated: u16,
    /// The table to build next.
    turn: usize,
    survey: Option<Survey>,
    builder: Wave,
    /// The areas whose steps have yet to be checked against the tables.
    edited: Vec<Bounds>,
    /// The tiles of each table that were lowered, and whose neighbours may have to follow.
    lowered: [Vec<u32>; LANES],
    mender: Wave,
    /// The units earned and not yet spent on mending.
    savings: u64,
}

impl Landmarks {
    /// The tables that are true of `map`.
    fn usable(&self, map: &NavMap) -> u16 {
        if self.revision != Some(map.revision) || !self.edited.is_empty() {
            return 0;
        }
        let is_broken = |&it: &usize| !self.lowered[it].is_empty() || self.mender.lane == Some(it);
        (0..LANES)
            .filter(is_broken)
            .fold(self.built, |lanes, it| lanes & !(1 << it))
    }

    fn is_ready(&self, map: &NavMap) -> bool {
        self.usable(map) == ALL && self.outdated == 0
    }

    /// Lists the edits since the last call. Returns whether there is memory for the tables.
    fn follow(&mut self, map: &NavMap) -> bool {
        let (grid, since) = (&map.grid, self.revision);
        if since == Some(map.revision) {
            return true;
        }
        let (tiles, more) = (grid.costs.len(), grid.costs.len() - self.rows.len());
        if tiles > MOST_TILES || self.rows.try_reserve(more).is_err() {
            *self = Self::default();
            return false;
        }
        self.revision = Some(map.revision);
        if self.built != 0 || self.builder.lane.is_some() {
            self.rows.resize(tiles, Row::UNKNOWN);
        }
        if grid.is_sparse() {
            self.forget_replaced_pages(map);
        }
        let Some(since) = since else {
            self.start_over(Scale::guess(map));
            return true;
        };
        self.outdated = ALL;
        if let Some(changes) = map.changes_since(since) {
            self.edited.extend(changes);
        } else {
            let has_changed = |&slot: &u32| {
                grid.pages[slot as usize].changed > since.number || !map.same_rules_since(since)
            };
            let slots = (FIRST_SLOT..grid.pages.len() as u32).filter(has_changed);
            self.edited.extend(slots.map(|slot| grid.bounds_of(slot)));
        }
        // So many edits take longer to check than the tables take to build.
        if self.edited.len() > tiles {
            self.edited.clear();
            self.start_over(self.scale);
        }
        true
    }

    /// Another page's values would be true once mended, but would drag their new neighbours down.
    fn forget_replaced_pages(&mut self, map: &NavMap) {
        self.origins.resize(map.grid.pages.len(), [u32::MAX; 3]);
        for (slot, (origin, page)) in (0..).zip(self.origins.iter_mut().zip(&map.grid.pages)) {
            if std::mem::replace(origin, page.origin) != page.origin {
                let tiles = map.grid.tiles_of(slot);
                let end = tiles.end.min(self.rows.len());
                self.rows[tiles.start.min(end)..end].fill(Row::UNKNOWN);
            }
        }
    }

    /// Makes the tables true again after edits.
    fn mend(&mut self, map: &NavMap, budget: &mut u64) {
        while *budget > 0
            && let Some(area) = self.edited.pop()
        {
            // Opening a tile also opens the diagonals that pass beside it.
            let area = area.grown(1);
            *budget = budget.saturating_sub(area.tile_count());
            for id in area.tiles().filter_map(|at| map.open_id(at)) {
                self.check(map, id);
            }
        }
        while *budget > 0 && self.mender.spread(map, self.scale, &mut self.rows, budget) {
            let is_due = |&it: &usize| self.built >> it & 1 != 0 && !self.lowered[it].is_empty();
            let Some(lane) = (0..LANES).find(is_due) else {
                return;
            };
            (self.mender).start(&self.rows, lane, self.lowered[lane].iter().copied());
            self.lowered[lane].clear();
        }
    }

    /// Lowers a tile, in each table in which it is too far above a neighbour.
    fn check(&mut self, map: &NavMap, id: u32) {
        let lanes = self.built | self.builder.lane.map_or(0, |lane| 1 << lane);
        if lanes == 0 {
            return;
        }
        let mut least = Row::UNKNOWN;
        self.scale.each_edge(map, id, |other, length| {
            for (least, theirs) in least.0.iter_mut().zip(self.rows[other as usize].0) {
                *least = theirs.saturating_add(length).min(*least);
            }
        });
        let row = &mut self.rows[id as usize];
        for lane in ones(lanes.into()) {
            if least.0[lane] < row.0[lane] {
                row.0[lane] = least.0[lane];
                self.lowered[lane].push(id);
            }
        }
    }

    fn bytes(&self) -> usize {
        self.rows.capacity() * size_of::<Row>()
            + self.origins.capacity() * size_of::<Pos>()
            + self.edited.capacity() * size_of::<Bounds>()
            + self.lowered.iter().map(Vec::capacity).sum::<usize>() * size_of::<u32>()
            + self.builder.bytes()
            + self.mender.bytes()
    }
}

/// A map's landmarks, and the account of the work that searches have earned for them.
///
/// No thread ever waits for another here. One that finds the tables in use leaves their upkeep
/// for later, and one that finds them under upkeep searches without.
#[derive(Debug, Default)]
pub(in crate::path) struct Preparation {
    landmarks: RwLock<Landmarks>,
    /// The work of all searches so far.
    searched: AtomicU64,
}

impl Preparation {
    /// Mends the tables as far as the savings go, and lends them.
    pub fn lend(&self, map: &NavMap) -> Option<RwLockReadGuard<'_, Landmarks>> {
        if let Ok(mut tables) = self.landmarks.try_write()
            && tables.revision.is_some()
            && tables.follow(map)
        {
            let allowed = tables.savings.min(SLICE);
            let mut left = allowed;
            tables.mend(map, &mut left);
            tables.savings -= allowed - left;
        }
        self.landmarks.try_read().ok()
    }

    /// Spends what searches of `work` units have earned, in a slice no longer than they took, or
    /// than [`SLICE`]. Returns whether at most one table is out of use.
    pub fn earn(&self, map: &NavMap, work: u64) -> bool {
        let searched = self.searched.fetch_add(work, Ordering::Relaxed) + work;
        let Ok(mut tables) = self.landmarks.try_write() else {
            return false;
        };
        let is_due = tables.revision.is_some() || searched > ENTRY_FEE * map.passable_tiles();
        if !is_due || !tables.follow(map) {
            return false;
        }
        let earned = work.saturating_mul(EARNINGS);
        tables.savings = tables.savings.saturating_add(earned).min(EARNINGS * SLICE);
        let mut budget = earned.min(work.max(SLICE));
        tables.mend(map, &mut budget);
        // One table is out of use while it is renewed, and that is no reason to hurry.
        if tables.has_been_whole {
            budget = budget.min(work / RENEWAL_SHARE);
        }
        tables.build(map, &mut budget);
        tables.has_been_whole && tables.usable(map).count_zeros() <= 1
    }

    /// Works on the tables for at most `budget` units, and returns whether nothing is left to do.
    pub fn prepare(&self, map: &NavMap, mut budget: u64) -> bool {
        let Ok(mut tables) = self.landmarks.try_write() else {
            return false;
        };
        if !tables.follow(map) {
            return true;
        }
        // A table that was being built when the map changed is mended once it is whole.
        while budget > 0 && !tables.is_ready(map) {
            tables.mend(map, &mut budget);
            tables.build(map, &mut budget);
        }
        tables.savings = EARNINGS * SLICE;
        tables.is_ready(map)
    }

    pub fn bytes(&self) -> usize {
        let tables = self.landmarks.read();
        tables.unwrap_or_else(PoisonError::into_inner).bytes()
    }
}
