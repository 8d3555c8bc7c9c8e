//! Turns zones, pins and observers into the tiers of occupied cells.
//!
//! A tick touches only the cells that are new, and those under an area that has changed.

use super::cells::OccupiedCell;
use super::coverage::{Coverage, Coverages};
use super::observer::Sight;
use super::pinned::PinnedAreas;
use super::zone::Assignment;
use super::{Area, CellMap, Cells, Observer, Tier, Tiers};
use crate::ids::CellId;
use crate::space::{Cell, CellRange, Grid};
use crate::util::trim;

/// The areas in force in one realm, and the cells that they cover.
#[derive(Clone, Debug)]
pub(crate) struct TierResolver {
    base: Tier,
    assignments: Vec<Assignment>,
    pins: PinnedAreas,
    /// In the host's order, which changes little. An observer that keeps its place in the list and
    /// its position costs one comparison.
    observers: Vec<Observer>,
    /// How many observers have been counted for the coming tick.
    observed: usize,
    /// The places in `observers` that have changed, each with what it held before.
    replaced: Vec<(usize, Observer)>,
    /// The areas that pins have taken or let go, each with the tier before and after.
    repinned: Vec<(Area, Tier, Tier)>,
    /// The cells that were created since the last tick.
    new: CellList,
    /// During a [`resolve`](Self::resolve), the cells whose zone is worked out again.
    rezoned: CellList,
    covered: Coverages,
}

impl TierResolver {
    pub fn new() -> Self {
        Self {
            base: Tier::Full,
            assignments: Vec::new(),
            pins: PinnedAreas::default(),
            observers: Vec::new(),
            observed: 0,
            replaced: Vec::new(),
            repinned: Vec::new(),
            new: CellList::default(),
            rezoned: CellList::default(),
            covered: Coverages::default(),
        }
    }

    /// Holds `area` at `tier` or above. A [`resolve`](Self::resolve) must follow.
    pub fn pin(&mut self, grid: &Grid, area: Area, tier: Tier) {
        if self.pins.hold(grid, Assignment::raising(area, tier)) {
            self.repinned.push((area, Tier::Dormant, tier));
        }
    }

    /// Undoes one [`pin`](Self::pin). A [`resolve`](Self::resolve) must follow.
    pub fn unpin(&mut self, grid: &Grid, area: Area, tier: Tier) {
        if self.pins.release(grid, Assignment::raising(area, tier)) {
            self.repinned.push((area, tier, Tier::Dormant));
        }
    }

    /// Counts `observer` at the next [`resolve`](Self::resolve), which drops those not counted.
    #[inline(always)]
    pub fn observe(&mut self, observer: Observer) {
        if self.observed == self.observers.len() {
            self.observers.push(Observer::BLIND);
        }
        let known = &mut self.observers[self.observed];
        if *known != observer {
            (self.replaced).push((self.observed, std::mem::replace(known, observer)));
        }
        self.observed += 1;
    }

    /// Notes a cell that was just created.
    pub fn add_cell(&mut self, cells: &mut Cells, id: CellId) {
        self.covered.change(cells, id, self.base).is_new = true;
        self.new.push(cells[id].cell, id);
    }

    /// Whether the cell was created since the last [`resolve`](Self::resolve).
    #[inline]
    pub fn is_new(&self, cell: &OccupiedCell) -> bool {
        self.covered.of(cell).is_some_and(|it| it.is_new)
    }

    /// Forgets a cell that is about to be released. Call it only just after a
    /// [`resolve`](Self::resolve).
    pub fn remove_cell(&mut self, cells: &mut Cells, id: CellId) {
        self.covered.remove(cells, id);
    }

    /// The tier that `cell` would have if it were created now.
    pub fn tier_of_empty(&self, grid: &Grid, cell: Cell) -> Tier {
        let zones = (self.assignments.iter()).filter(|it| it.area.covers(grid, cell));
        let mut tier = zones.fold(self.base, |below, it| it.over(below));
        (self.pins).for_each_over(grid, cell, |pin| tier = pin.over(tier));
        let seen = self.observers.iter().map(|it| it.sight(grid, cell).enter);
        seen.fold(tier, Tier::max)
    }

    /// Brings every cell's tier up to date, and lists the changed cells with their old tiers.
    pub fn resolve(
        &mut self,
        tiers: &mut Tiers,
        map: &CellMap,
        cells: &mut Cells,
        retiered: &mut Vec<(CellId, Tier)>,
    ) {
        if std::mem::take(&mut tiers.edited) {
            self.adopt_assignments(tiers, map, cells);
        }
        let mut realm = Painter {
            grid: tiers.grid(),
            map,
            cells,
            covered: &mut self.covered,
            base: self.base,
        };
        let observed = std::mem::take(&mut self.observed);
        for gone in self.observers.drain(observed..) {
            realm.replace_observer(&gone, &Observer::BLIND);
        }
        for (place, before) in self.replaced.drain(..) {
            realm.replace_observer(&before, &self.observers[place]);
        }
        for (area, from, to) in self.repinned.drain(..) {
            realm.repin(area, from, to);
        }
        trim(&mut self.repinned);

        if !self.new.cells.is_empty() {
            for &(cell, id) in &self.new.cells {
                let coverage = realm.covered.change(realm.cells, id, self.base);
                let hold = |pin: &Assignment| coverage.pins.shift(Tier::Dormant, pin.tier);
                self.pins.for_each_over(realm.grid, cell, hold);
                realm.rezone(cell, id, &mut self.rezoned);
            }
            (self.observers.iter()).for_each(|it| realm.show_new_cells(it, &self.new));
            self.new.clear();
        }
        if !self.rezoned.cells.is_empty() {
            (self.assignments.iter()).for_each(|it| realm.assign(it, &self.rezoned));
            self.rezoned.clear();
        }
        self.covered.settle(cells, self.base, retiered);
    }

    /// Takes over the game's assignments, and lists the cells that this may affect.
    fn adopt_assignments(&mut self, tiers: &mut Tiers, map: &CellMap, cells: &mut Cells) {
        if tiers.assignments.len() > self.assignments.len() {
            tiers.drop_repeats();
        }
        let mut realm = Painter {
            grid: tiers.grid(),
            map,
            cells,
            covered: &mut self.covered,
            base: tiers.base,
        };
        let mut rezone = |cell, id| realm.rezone(cell, id, &mut self.rezoned);
        if std::mem::replace(&mut self.base, tiers.base) != tiers.base {
            map.iter().for_each(|(&cell, &id)| rezone(cell, id));
        } else {
            // A cell under none of those that differ has the same assignments in the same order.
            let (old, new) = (&self.assignments, &tiers.assignments);
            let pairs = (0..old.len().max(new.len())).map(|at| [old.get(at), new.get(at)]);
            for changed in pairs.filter(|[old, new]| old != new).flatten().flatten() {
                occupied_in(map, changed.area.bounds(tiers.grid()), &mut rezone);
            }
        }
        self.assignments.clone_from(&tiers.assignments);
    }
}

#[cfg(feature = "serde")]
impl TierResolver {
    /// The tier of the last reset, and the assignments since, as they are in force.
    pub fn assigned(&self) -> (Tier, &[Assignment]) {
        (self.base, &self.assignments)
    }

    /// Each distinct area and tier that pins hold.
    pub fn pins(&self) -> impl Iterator<Item = &Assignment> {
        self.pins.iter()
    }

    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// Puts `tiers` in force as they are, repeats included, before there is any cell.
    pub fn restore(&mut self, tiers: &mut Tiers) {
        (self.base, self.assignments) = (tiers.base, tiers.assignments.clone());
        tiers.edited = false;
    }
}

/// Some occupied cells, and the box around them.
#[derive(Clone, Debug, Default)]
struct CellList {
    cells: Vec<(Cell, CellId)>,
    bounds: Option<CellRange>,
}

impl CellList {
    fn push(&mut self, cell: Cell, id: CellId) {
        let alone = CellRange::of(cell);
        self.bounds = Some(self.bounds.map_or(alone, |it| it.union(alone)));
        self.cells.push((cell, id));
    }

    fn clear(&mut self) {
        self.cells.clear();
        trim(&mut self.cells);
        self.bounds = None;
    }

    /// Visits its cells in `range`, by the cheaper way. That may visit other occupied cells too.
    #[inline]
    fn for_each_in(&self, map: &CellMap, range: CellRange, mut visit: impl FnMut(Cell, CellId)) {
        match self.bounds.and_then(|it| it.intersection(range)) {
            Some(range) if range.volume() < self.cells.len() as u64 => {
                occupied_in(map, range, visit);
            }
            Some(range) => (self.cells.iter().filter(|it| range.contains(it.0)))
                .for_each(|&(cell, id)| visit(cell, id)),
            None => {}
        }
    }
}

/// Counts areas into the coverage of one realm's cells. A new cell is left out of changes, because
/// it then meets all the areas in force.
struct Painter<'a> {
    grid: &'a Grid,
    map: &'a CellMap,
    cells: &'a mut Cells,
    covered: &'a mut Coverages,
    base: Tier,
}

impl Painter<'_> {
    #[inline]
    fn change(&mut self, id: CellId) -> &mut Coverage {
        self.covered.change(self.cells, id, self.base)
    }

    #[inline]
    fn is_new(&self, id: CellId) -> bool {
        self.covered.of(&self.cells[id]).is_some_and(|it| it.is_new)
    }

    fn replace_observer(&mut self, before: &Observer, after: &Observer) {
        let (grid, map) = (self.grid, self.map);
        let (left, entered) = (before.bounds(grid), after.bounds(grid));
        let mut compare = |cell, id| {
            // What is counted must not depend on which pass finds the cell.
            let sight = |of: &Observer, bounds: Option<CellRange>| match bounds {
                Some(bounds) if bounds.contains(cell) => of.sight(grid, cell),
                _ => Sight::NONE,
            };
            let (from, to) = (sight(before, left), sight(after, entered));
            if from != to && !self.is_new(id) {
                self.change(id).see(from, to);
            }
        };
        match left.zip(entered) {
            // After a short step, one pass over both ranges does.
            Some((left, entered)) if left.intersection(entered).is_some() => {
                occupied_in(map, left.union(entered), compare);
            }
            _ => {
                (left.into_iter().chain(entered)).for_each(|it| occupied_in(map, it, &mut compare))
            }
        }
    }

    fn show_new_cells(&mut self, observer: &Observer, new: &CellList) {
        if let Some(bounds) = observer.bounds(self.grid) {
            new.for_each_in(self.map, bounds, |cell, id| {
                if self.is_new(id) {
                    let sight = observer.sight(self.grid, cell);
                    self.change(id).see(Sight::NONE, sight);
                }
            });
        }
    }

    fn repin(&mut self, area: Area, from: Tier, to: Tier) {
        occupied_in(self.map, area.bounds(self.grid), |cell, id| {
            if area.covers(self.grid, cell) && !self.is_new(id) {
                self.change(id).pins.shift(from, to);
            }
        });
    }

    /// Puts a cell back in the base tier, ready for every assignment to be made again.
    fn rezone(&mut self, cell: Cell, id: CellId, rezoned: &mut CellList) {
        let base = self.base;
        let coverage = self.change(id);
        coverage.zone = base;
        if !std::mem::replace(&mut coverage.is_rezoned, true) {
            rezoned.push(cell, id);
        }
    }

    fn assign(&mut self, assignment: &Assignment, rezoned: &CellList) {
        let area = assignment.area;
        rezoned.for_each_in(self.map, area.bounds(self.grid), |cell, id| {
            let coverage = self.covered.of(&self.cells[id]);
            if coverage.is_some_and(|it| it.is_rezoned) && area.covers(self.grid, cell) {
                let coverage = self.change(id);
                coverage.zone = assignment.over(coverage.zone);
            }
        });
    }
}

/// Visits the occupied cells of `range` by the cheaper way.
#[inline]
fn occupied_in(map: &CellMap, range: CellRange, mut visit: impl FnMut(Cell, CellId)) {
    if range.volume() > map.len() as u64 {
        let inside = map.iter().filter(|(cell, _)| range.contains(**cell));
        return inside.for_each(|(&cell, &id)| visit(cell, id));
    }
    range.for_each(|cell| {
        if let Some(&id) = map.get(&cell) {
            visit(cell, id);
        }
    });
}
