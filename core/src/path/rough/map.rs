//! What rough searches share, and how it follows a map that changes.

use std::collections::BTreeSet;
use std::fmt;

use super::cluster::Reading;
use super::directory::Directory;
use super::landmarks::Landmarks;
use super::layout::Layout;
use super::meter::{self, Meter, UNIT};
use crate::path::map::links::Link;
use crate::path::topology::{Pos, moved};
use crate::path::{NavMap, Revision, Searcher};
use crate::tile::Bounds;

/// What each edited cluster adds to the credit: a little more than it takes to mend it.
const MENDING: u64 = 400 * UNIT;

/// A map is mostly ready if fewer than one in so many clusters are not. A search meets about 20.
const MOSTLY: usize = 64;

/// The size of a map, and the number of its directions.
pub(super) type Form = (Pos, u8);

/// What [`RoughSearch`](super::RoughSearch)es have learnt about one class's [`NavMap`]. Keep one
/// for each class.
///
/// It allocates nothing until it is used, and needs no care. A search prepares the clusters of
/// 256 tiles that it comes to, and pays a bounded share towards the rest. An edit outdates only
/// the clusters that it changes. When all is prepared it holds 7 to 10 bytes a tile on most maps.
#[derive(Clone)]
pub struct RoughMap {
    pub(super) form: Option<Form>,
    pub(super) clusters: Directory,
    /// The cells of the known clusters that are not ready.
    pub(super) unready: BTreeSet<Pos>,
    pub(super) landmarks: Landmarks,
    /// How many cells of a dense map `prepare` has looked at.
    pub(super) explored: u32,
    /// How many clusters were read, and how many were found changed.
    pub(super) readings: u64,
    pub(super) edits: u64,
    /// The preparation that searches have earned and not yet paid for.
    pub(super) credit: u64,
    /// The map at the last call. These three only say where to look for changes.
    seen: Option<Revision>,
    links: Vec<Link>,
    /// Whether a link joins two neighbours, and so may undercut the step between them.
    pub(super) has_parallel_links: bool,
    /// The memory of the exact search for a goal that is close by.
    pub(super) exact: Option<Box<Searcher>>,
}

/// The budget ran out before the work could begin.
pub(super) struct Spent;

impl RoughMap {
    /// One that has learnt nothing.
    pub fn new() -> Self {
        Self {
            form: None,
            clusters: Directory::new(Vec::new()),
            unready: BTreeSet::new(),
            landmarks: Landmarks::default(),
            explored: 0,
            readings: 0,
            edits: 0,
            credit: 0,
            seen: None,
            links: Vec::new(),
            has_parallel_links: false,
            exact: None,
        }
    }

    /// Spends about `budget` units on what searches would otherwise pay for, and returns how many
    /// it spent: none once all is prepared. Calling it is optional. Of a sparse world it prepares
    /// what is joined to the places where searches have been.
    pub fn prepare(&mut self, map: &NavMap, budget: u64) -> u64 {
        self.catch_up(map);
        let mut meter = Meter::new(budget);
        while !meter.is_spent() && (self.explore(map, &mut meter) || self.tend(map, &mut meter)) {}
        meter.spent.div_ceil(UNIT)
    }

    /// Whether nothing is prepared: no search has needed more than a straight line or a short
    /// exact search so far.
    pub fn is_empty(&self) -> bool {
        self.clusters.list.is_empty()
    }

    /// Whether so few of the known clusters are unprepared that most searches meet none.
    pub(crate) fn is_mostly_ready(&self) -> bool {
        self.unready.len() * MOSTLY < self.clusters.list.len()
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.clusters.bytes()
            + self.landmarks.bytes()
            + self.unready.len() * size_of::<Pos>()
            + self.links.capacity() * size_of::<Link>()
            + self.exact.as_deref().map_or(0, Searcher::bytes)
    }

    /// Outdates the clusters that differ from the map.
    ///
    /// The map's log of changes depends on how often it was synced, so it only says which clusters
    /// to compare, and comparing is not charged. It takes less time than the sync did.
    pub(super) fn catch_up(&mut self, map: &NavMap) {
        if self.seen == Some(map.revision) {
            return;
        }
        let seen = self.seen.replace(map.revision);
        let seen = seen.filter(|seen| seen.map == map.revision.map);
        if seen.is_none() {
            let form = Some((map.grid.size, map.grid.moves.ways()));
            if self.form != form {
                *self = Self {
                    form,
                    seen: self.seen,
                    ..Self::new()
                };
            }
            self.clusters.index(&map.grid);
        }
        let mut suspects = seen.and_then(|seen| self.edited_cells(map, seen));
        if !seen.is_some_and(|seen| map.same_rules_since(seen)) {
            self.follow_links(map, suspects.as_mut());
        }
        let known = || self.clusters.list.iter().map(|it| it.cell).collect();
        let mut suspects = suspects.unwrap_or_else(known);
        suspects.sort_unstable();
        suspects.dedup();
        for cell in suspects {
            self.compare(map, cell);
        }
    }

    /// The cells in and beside the logged changes, unless it is quicker to compare every cluster.
    fn edited_cells(&self, map: &NavMap, seen: Revision) -> Option<Vec<Pos>> {
        let (grid, layout) = (&map.grid, Layout::of(map.grid.moves));
        let mut cells = Vec::new();
        for area in map.changes_since(seen)? {
            let (mut low, mut high) = (grid.pos(area.min())?, grid.pos(area.max())?);
            for axis in 0..grid.moves.faces() / 2 {
                (low[axis], high[axis]) = (low[axis].saturating_sub(1), high[axis] + 1);
            }
            let [low, high] = [low, high].map(|pos| layout.cell(pos).map(|it| it as i32));
            let around = Bounds::new(low, high).tiles();
            cells.extend(around.map(|cell| cell.to_array().map(|it| it as u32)));
            if cells.len() > 8 * self.clusters.list.len() {
                return None;
            }
        }
        Some(cells)
    }

    /// Adds both ends of each link that came or went to the suspects.
    fn follow_links(&mut self, map: &NavMap, suspects: Option<&mut Vec<Pos>>) {
        let (old, new) = (&self.links, &map.links.by_source);
        let layout = Layout::of(map.grid.moves);
        if let Some(suspects) = suspects {
            for (these, those) in [(old, new), (new, old)] {
                let changed = these.iter().filter(|it| those.binary_search(it).is_err());
                suspects.extend(changed.flat_map(|it| [it.from, it.to].map(|it| layout.cell(it))));
            }
        }
        let is_parallel = |link: &Link| {
            let mut directions = map.grid.moves.directions();
            directions.any(|direction| moved(link.from, direction) == link.to)
        };
        self.has_parallel_links = new.iter().any(is_parallel);
        self.links.clone_from(new);
    }

    fn compare(&mut self, map: &NavMap, cell: Pos) {
        let Some(place) = self.clusters.find(cell) else {
            return;
        };
        let cluster = &mut self.clusters.list[place];
        let Some(fingerprint) = cluster.fingerprint else {
            return;
        };
        match Reading::of(map, cell) {
            Some(reading) if reading.fingerprint() == fingerprint => {
                // A cluster that came from a save has its tables made again, free of charge.
                if cluster.is_hollow() {
                    let solved = cluster.solved;
                    cluster.adopt(reading);
                    while cluster.solved < solved.min(cluster.gates.len()) {
                        cluster.solve_batch(map.grid.moves, &mut Meter::new(0));
                    }
                    if !cluster.is_ready() {
                        self.unready.insert(cell);
                    }
                }
            }
            _ => {
                cluster.fingerprint = None;
                self.unready.insert(cell);
                self.edits += 1;
                self.credit += MENDING;
                self.landmarks.wear += MENDING;
            }
        }
    }

    /// Reads a cluster if need be, and makes its next batch of tables. Returns whether it has a
    /// passable tile. If not, it is forgotten.
    #[inline(never)]
    pub(super) fn build(&mut self, map: &NavMap, cell: Pos, meter: &mut Meter) -> bool {
        let (clusters, layout) = (&mut self.clusters, Layout::of(map.grid.moves));
        let is_read = |&place: &usize| clusters.list[place].fingerprint.is_some();
        let Some(place) =
            (clusters.find(cell).filter(is_read)).or_else(|| self.read(map, cell, meter))
        else {
            return false;
        };
        let cluster = &mut self.clusters.list[place];
        let first = cluster.solved;
        cluster.solve_batch(map.grid.moves, meter);
        match cluster.is_ready() {
            true => self.unready.remove(&cell),
            false => self.unready.insert(cell),
        };
        let gates = (place, first..cluster.solved);
        self.landmarks
            .mend(gates, &mut self.clusters, layout, meter);
        true
    }

    fn read(&mut self, map: &NavMap, cell: Pos, meter: &mut Meter) -> Option<usize> {
        let (clusters, layout) = (&mut self.clusters, Layout::of(map.grid.moves));
        let Some(reading) = Reading::of(map, cell) else {
            meter.charge(meter::READ / 8, 1);
            clusters.remove(cell);
            self.unready.remove(&cell);
            return None;
        };
        let place = clusters.find(cell).unwrap_or_else(|| clusters.add(cell));
        self.readings += 1;
        clusters.list[place].adopt(reading);
        clusters.list[place].stamp = self.readings;
        let exits = clusters.list[place].exits.len();
        meter.charge(meter::READ + meter::VISIT * exits as u64, 1);
        // This is how preparation finds the rest of the map.
        for exit in 0..exits {
            let beyond = layout.cell(clusters.list[place].exits[exit].to);
            if clusters.find(beyond).is_none() {
                clusters.add(beyond);
                self.unready.insert(beyond);
            }
        }
        self.landmarks.take_in(place, clusters, layout);
        Some(place)
    }

    /// Looks at the next cell of a dense map, and returns whether there was one.
    fn explore(&mut self, map: &NavMap, meter: &mut Meter) -> bool {
        let [width, height, depth] = Layout::of(map.grid.moves).span(map.grid.size);
        let (row, x) = (self.explored / width, self.explored % width);
        if map.grid.is_sparse() || row / height >= depth {
            return false;
        }
        let cell = [x, row % height, row / height];
        meter.charge(meter::COMPARE, 1);
        if self
            .clusters
            .find(cell)
            .is_none_or(|_| self.unready.contains(&cell))
        {
            self.build(map, cell, meter);
        }
        self.explored += 1;
        true
    }

    /// Does one piece of the preparation that is left, and returns whether there was any.
    pub(super) fn tend(&mut self, map: &NavMap, meter: &mut Meter) -> bool {
        let before = meter.spent;
        if let Some(&cell) = self.unready.first() {
            self.build(map, cell, meter);
        } else if self.landmarks.has_work(self.clusters.list.len()) {
            let layout = Layout::of(map.grid.moves);
            self.landmarks.advance(&mut self.clusters, layout, meter);
        } else {
            self.credit = 0;
            return false;
        }
        self.credit = self.credit.saturating_sub(meter.spent - before);
        true
    }
}

impl Default for RoughMap {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for RoughMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoughMap")
            .field("clusters", &self.clusters.list.len())
            .field("unready", &self.unready.len())
            .finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for RoughMap {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        visit(&mut crate::util::Scratch(&mut self.exact));
        visit(&mut self.clusters.list);
    }
}
