//! Turns zones, pins and observers into the tiers of occupied cells.
//!
//! A tick touches only the cells that an area covers now or covered before, and none at all
//! while the areas stay the same.

use super::cells::{OccupiedCell, UNCOVERED};
use super::zone::Assignment;
use super::{Area, CellMap, Cells, Rings, Tier, Tiers};
use crate::ids::CellId;
use crate::space::{Cell, CellRange, Grid};

/// An observer's rings at its position in this tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Observer {
    centre: [f64; 3],
    /// Squared enter and leave distances by tier; negative where there is no ring.
    squares: [(f64, f64); 4],
    reach: f64,
}

impl Observer {
    pub fn new(centre: [f64; 3], rings: &Rings, scale: f64) -> Self {
        let mut observer = Self {
            centre,
            squares: [(-1.0, -1.0); 4],
            reach: 0.0,
        };
        for tier in Tier::ALL {
            if let Some((enter, leave)) = rings.get(tier) {
                observer.squares[tier as usize] =
                    ((enter * scale).powi(2), (leave * scale).powi(2));
                observer.reach = observer.reach.max(leave * scale);
            }
        }
        observer
    }

    /// Its centre and its rings, as scaled.
    #[cfg(feature = "serde")]
    pub fn rings(&self) -> ([f64; 3], Rings) {
        (self.centre, Rings::from_squares(self.squares))
    }

    #[inline]
    fn raise(&self, coverage: &mut Coverage, distance_squared: f64) {
        for tier in [Tier::Coarse, Tier::Reduced, Tier::Full] {
            let (enter, leave) = self.squares[tier as usize];
            let reached = |square| {
                if distance_squared <= square {
                    tier
                } else {
                    Tier::Dormant
                }
            };
            coverage.enter = coverage.enter.max(reached(enter));
            coverage.leave = coverage.leave.max(reached(leave));
        }
    }
}

/// What the areas say about one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Coverage {
    id: CellId,
    /// The tier that assignments and pins give it.
    zone: Tier,
    /// The highest ring within whose enter distance it lies, and the same for the leave distance.
    enter: Tier,
    leave: Tier,
}

impl Coverage {
    fn uncovered(id: CellId, base: Tier) -> Self {
        Self {
            id,
            zone: base,
            enter: Tier::Dormant,
            leave: Tier::Dormant,
        }
    }
}

/// The areas in force in one realm, and the cells that they cover.
#[derive(Clone, Debug)]
pub(crate) struct TierResolver {
    base: Tier,
    assignments: Vec<Assignment>,
    pins: Vec<Assignment>,
    observers: Vec<Observer>,
    /// Pins and observers for the coming tick.
    next_pins: Vec<Assignment>,
    next_observers: Vec<Observer>,
    /// The cells whose tier may differ from the base. Those created since the last tick are at the
    /// end, from `settled` on.
    covered: Vec<Coverage>,
    settled: usize,
    /// The cells that the last [`evaluate_all`](Self::evaluate_all) examined.
    cost: usize,
}

impl TierResolver {
    pub fn new() -> Self {
        Self {
            base: Tier::Full,
            assignments: Vec::new(),
            pins: Vec::new(),
            observers: Vec::new(),
            next_pins: Vec::new(),
            next_observers: Vec::new(),
            covered: Vec::new(),
            settled: 0,
            cost: 0,
        }
    }

    /// Holds `area` at `tier` or above in the coming tick.
    pub fn pin(&mut self, area: Area, tier: Tier) {
        self.next_pins.push(Assignment {
            area,
            tier,
            replaces: false,
        });
    }

    /// Counts `observer` in the coming tick.
    pub fn observe(&mut self, observer: Observer) {
        self.next_observers.push(observer);
    }

    /// Notes a cell that was just created.
    pub fn add_cell(&mut self, cells: &mut Cells, id: CellId) {
        Self::cover(&mut self.covered, cells, id, self.base);
    }

    /// Whether the cell was created since the last [`resolve`](Self::resolve).
    #[inline]
    pub fn is_new(&self, cell: &OccupiedCell) -> bool {
        (self.settled..self.covered.len()).contains(&(cell.coverage as usize))
    }

    /// Forgets a cell that is about to be released. Call it only just after a
    /// [`resolve`](Self::resolve).
    pub fn remove_cell(&mut self, cells: &mut Cells, id: CellId) {
        let at = cells[id].coverage;
        if at != UNCOVERED {
            self.uncover(cells, at as usize);
            self.settled = self.covered.len();
        }
    }

    /// The tier that `cell` would have if it were created now.
    pub fn tier_of_empty(&self, grid: &Grid, cell: Cell) -> Tier {
        let coverage = self.evaluate(grid, cell, CellId::NONE);
        coverage.zone.max(coverage.enter)
    }

    /// Brings every cell's tier up to date, and lists the changed cells with their old tiers.
    pub fn resolve(
        &mut self,
        tiers: &mut Tiers,
        map: &CellMap,
        cells: &mut Cells,
        changed: &mut Vec<(CellId, Tier)>,
    ) {
        if tiers.assignments.len() > self.assignments.len() {
            tiers.drop_repeats();
        }
        if self.base != tiers.base {
            for &id in map.values() {
                Self::cover(&mut self.covered, cells, id, self.base);
            }
        }
        let moved = self.adopt(tiers);
        let grid = tiers.grid();
        let areas = self.assignments.len() + self.pins.len() + self.observers.len();
        // New cells are evaluated one by one, unless going through every area again is cheaper.
        if moved || (self.covered.len() - self.settled).saturating_mul(areas) > self.cost {
            self.evaluate_all(grid, map, cells);
            self.settled = 0;
        } else {
            for at in self.settled..self.covered.len() {
                let id = self.covered[at].id;
                self.covered[at] = self.evaluate(grid, cells[id].cell, id);
            }
        }
        for at in (self.settled..self.covered.len()).rev() {
            let coverage = self.covered[at];
            let cell = &mut cells[coverage.id];
            cell.ring_tier = coverage.enter.max(cell.ring_tier.min(coverage.leave));
            let old = std::mem::replace(&mut cell.tier, coverage.zone.max(cell.ring_tier));
            if old != cell.tier {
                changed.push((coverage.id, old));
            }
            if coverage.zone == self.base && cell.ring_tier == Tier::Dormant {
                self.uncover(cells, at);
            }
        }
        self.settled = self.covered.len();
    }

    /// Takes over the coming tick's areas, and says whether they differ from the last.
    fn adopt(&mut self, tiers: &mut Tiers) -> bool {
        let mut moved = self.pins != self.next_pins || self.observers != self.next_observers;
        if std::mem::take(&mut tiers.edited)
            && (self.base != tiers.base || self.assignments != tiers.assignments)
        {
            self.base = tiers.base;
            self.assignments.clone_from(&tiers.assignments);
            moved = true;
        }
        self.pins.clone_from(&self.next_pins);
        self.observers.clone_from(&self.next_observers);
        self.next_pins.clear();
        self.next_observers.clear();
        moved
    }

    fn evaluate(&self, grid: &Grid, cell: Cell, id: CellId) -> Coverage {
        let mut coverage = Coverage::uncovered(id, self.base);
        for assignment in self.assignments.iter().chain(&self.pins) {
            if assignment.area.covers(grid, cell) {
                coverage.zone = assignment.over(coverage.zone);
            }
        }
        for observer in &self.observers {
            observer.raise(&mut coverage, grid.distance_squared(cell, observer.centre));
        }
        coverage
    }

    fn evaluate_all(&mut self, grid: &Grid, map: &CellMap, cells: &mut Cells) {
        let (base, covered) = (self.base, &mut self.covered);
        for coverage in covered.iter_mut() {
            *coverage = Coverage::uncovered(coverage.id, base);
        }
        self.cost = covered.len();
        for assignment in self.assignments.iter().chain(&self.pins) {
            self.cost += occupied_in(map, assignment.area.bounds(grid), |cell, id| {
                if assignment.area.covers(grid, cell) {
                    let coverage = Self::cover(covered, cells, id, base);
                    coverage.zone = assignment.over(coverage.zone);
                }
            });
        }
        for observer in &self.observers {
            let bounds = Area::Sphere(observer.centre, observer.reach).bounds(grid);
            self.cost += occupied_in(map, bounds, |cell, id| {
                let distance_squared = grid.distance_squared(cell, observer.centre);
                if distance_squared <= observer.reach.powi(2) {
                    observer.raise(Self::cover(covered, cells, id, base), distance_squared);
                }
            });
        }
    }

    #[inline]
    fn cover<'a>(
        covered: &'a mut Vec<Coverage>,
        cells: &mut Cells,
        id: CellId,
        base: Tier,
    ) -> &'a mut Coverage {
        let position = &mut cells[id].coverage;
        if *position == UNCOVERED {
            *position = covered.len() as u32;
            covered.push(Coverage::uncovered(id, base));
        }
        &mut covered[*position as usize]
    }

    fn uncover(&mut self, cells: &mut Cells, at: usize) {
        cells[self.covered.swap_remove(at).id].coverage = UNCOVERED;
        if let Some(shifted) = self.covered.get(at) {
            cells[shifted.id].coverage = at as u32;
        }
    }
}

#[cfg(feature = "serde")]
impl TierResolver {
    /// The tier of the last reset, and the assignments since, as they are in force.
    pub fn assigned(&self) -> (Tier, &[Assignment]) {
        (self.base, &self.assignments)
    }

    pub fn pins(&self) -> &[Assignment] {
        &self.pins
    }

    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// Puts `tiers` in force as they are, repeats included, before there is any cell.
    pub fn restore(&mut self, tiers: &Tiers) {
        (self.base, self.assignments) = (tiers.base, tiers.assignments.clone());
    }
}

/// Visits the occupied cells of `range` by the cheaper way, and returns how many it examined.
#[inline]
fn occupied_in(map: &CellMap, range: CellRange, mut visit: impl FnMut(Cell, CellId)) -> usize {
    if range.volume() > map.len() as u64 {
        let inside = map.iter().filter(|(cell, _)| range.contains(**cell));
        inside.for_each(|(&cell, &id)| visit(cell, id));
        return map.len();
    }
    range.for_each(|cell| {
        if let Some(&id) = map.get(&cell) {
            visit(cell, id);
        }
    });
    range.volume() as usize
}
