//! Landmarks: tables of distances from a few far tiles, which bound the rest of any path.
//!
//! All that a search needs of a table is that the values of two neighbours differ by no more than
//! the step between them. So a table stays true when costs rise or walls go up, if a little less
//! useful. When a cost falls, the higher side is lowered outward until the rule holds again.
//!
//! The tables are a cache. They are built and mended with work that searches have earned, and a
//! search uses whichever are true just then. They change how long it takes, but not its answer.

mod account;
mod bound;
mod build;
mod scale;
mod wave;

pub(in crate::path) use self::account::Preparation;
pub(super) use self::account::SLICE;
pub(super) use self::bound::{Bound, Ends};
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

/// One tile's value in each table.
#[derive(Clone, Copy, Debug, Default)]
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
    /// Moves on when a table that was built is given up, which a paused search must notice.
    epoch: u64,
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
