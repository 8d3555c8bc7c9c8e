//! Turns zones, pins and observers into the tiers of occupied cells.
//!
//! Only the cells under a shape are touched, now or in the previous painting, and none at all
//! while the shapes stay the same.

#[cfg(feature = "serde")]
pub(crate) mod save;

use super::zone::Stroke;
use super::{CellMap, Cells, NONE, Rings, Shape, Tier, Tiers};
use crate::space::{Cell, CellRange, Grid};

/// An observer's rings at its position in this tick.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Watcher {
    centre: [f64; 3],
    /// Squared enter and leave distances by tier; negative where there is no ring.
    squares: [(f64, f64); 4],
    reach: f64,
}

impl Watcher {
    pub fn new(centre: [f64; 3], rings: &Rings, scale: f64) -> Self {
        let mut watcher = Self {
            centre,
            squares: [(-1.0, -1.0); 4],
            reach: 0.0,
        };
        for tier in Tier::ALL {
            if let Some((enter, leave)) = rings.get(tier) {
                watcher.squares[tier as usize] = ((enter * scale).powi(2), (leave * scale).powi(2));
                watcher.reach = watcher.reach.max(leave * scale);
            }
        }
        watcher
    }

    #[inline]
    fn raise(&self, coat: &mut Coat, distance_squared: f64) {
        for tier in [Tier::Coarse, Tier::Reduced, Tier::Full] {
            let (enter, leave) = self.squares[tier as usize];
            let reached = |square| {
                if distance_squared <= square {
                    tier
                } else {
                    Tier::Dormant
                }
            };
            coat.enter = coat.enter.max(reached(enter));
            coat.leave = coat.leave.max(reached(leave));
        }
    }
}

/// What the shapes say about one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Coat {
    number: u32,
    zone: Tier,
    enter: Tier,
    leave: Tier,
}

impl Coat {
    fn bare(number: u32, base: Tier) -> Self {
        Self {
            number,
            zone: base,
            enter: Tier::Dormant,
            leave: Tier::Dormant,
        }
    }
}

/// The shapes in force in one realm, and the cells that they cover.
#[derive(Debug)]
pub(crate) struct Painter {
    base: Tier,
    strokes: Vec<Stroke>,
    pins: Vec<Stroke>,
    watchers: Vec<Watcher>,
    /// Pins and observers for the coming tick.
    next_pins: Vec<Stroke>,
    pub next_watchers: Vec<Watcher>,
    /// The cells that differ from the base. New cells wait at the end, from `settled` on.
    coats: Vec<Coat>,
    settled: usize,
    /// Cells examined by the last whole painting.
    cost: usize,
}

impl Painter {
    pub fn new() -> Self {
        Self {
            base: Tier::Full,
            strokes: Vec::new(),
            pins: Vec::new(),
            watchers: Vec::new(),
            next_pins: Vec::new(),
            next_watchers: Vec::new(),
            coats: Vec::new(),
            settled: 0,
            cost: 0,
        }
    }

    /// Holds `shape` at `tier` or above in the coming tick.
    pub fn pin(&mut self, shape: Shape, tier: Tier) {
        self.next_pins.push(Stroke {
            shape,
            tier,
            replaces: false,
        });
    }

    /// Notes a cell that was just created.
    pub fn admit(&mut self, cells: &mut Cells, number: u32) {
        Self::coat(&mut self.coats, cells, number, self.base);
    }

    /// Whether the cell was created since the last painting.
    #[inline]
    pub fn is_new(&self, cells: &Cells, number: u32) -> bool {
        (self.settled..self.coats.len()).contains(&(cells[number].painted as usize))
    }

    /// Forgets a cell that is about to be released. Call it only after a painting.
    pub fn forget(&mut self, cells: &mut Cells, number: u32) {
        let at = cells[number].painted;
        if at != NONE {
            self.uncoat(cells, at as usize);
            self.settled = self.coats.len();
        }
    }

    /// The tier that `cell` would have if it were created now.
    pub fn tier_of_empty(&self, grid: &Grid, cell: Cell) -> Tier {
        let coat = self.evaluate(grid, cell, NONE);
        coat.zone.max(coat.enter)
    }

    /// The number of assignments in force.
    pub fn strokes(&self) -> usize {
        self.strokes.len()
    }

    /// Brings every cell's tier up to date, and lists the changed cells with their old tiers.
    pub fn paint(
        &mut self,
        tiers: &mut Tiers,
        map: &CellMap,
        cells: &mut Cells,
        changed: &mut Vec<(u32, Tier)>,
    ) {
        if self.base != tiers.base {
            for &number in map.values() {
                Self::coat(&mut self.coats, cells, number, self.base);
            }
        }
        let moved = self.adopt(tiers);
        let grid = &tiers.grid;
        let shapes = self.strokes.len() + self.pins.len() + self.watchers.len();
        if moved || (self.coats.len() - self.settled).saturating_mul(shapes) > self.cost {
            self.repaint(grid, map, cells);
            self.settled = 0;
        } else {
            for at in self.settled..self.coats.len() {
                let number = self.coats[at].number;
                self.coats[at] = self.evaluate(grid, cells[number].cell, number);
            }
        }
        for at in (self.settled..self.coats.len()).rev() {
            let coat = self.coats[at];
            let cell = &mut cells[coat.number];
            cell.held = coat.enter.max(cell.held.min(coat.leave));
            let old = std::mem::replace(&mut cell.tier, coat.zone.max(cell.held));
            if old != cell.tier {
                changed.push((coat.number, old));
            }
            if coat.zone == self.base && cell.held == Tier::Dormant {
                self.uncoat(cells, at);
            }
        }
        self.settled = self.coats.len();
    }

    /// Takes over the coming tick's shapes, and says whether they differ from the last.
    fn adopt(&mut self, tiers: &mut Tiers) -> bool {
        let mut moved = self.pins != self.next_pins || self.watchers != self.next_watchers;
        if std::mem::take(&mut tiers.edited)
            && (self.base != tiers.base || self.strokes != tiers.strokes)
        {
            self.base = tiers.base;
            self.strokes.clone_from(&tiers.strokes);
            moved = true;
        }
        self.pins.clone_from(&self.next_pins);
        self.watchers.clone_from(&self.next_watchers);
        self.next_pins.clear();
        self.next_watchers.clear();
        moved
    }

    fn evaluate(&self, grid: &Grid, cell: Cell, number: u32) -> Coat {
        let mut coat = Coat::bare(number, self.base);
        for stroke in self.strokes.iter().chain(&self.pins) {
            if stroke.shape.covers(grid, cell) {
                coat.zone = stroke.over(coat.zone);
            }
        }
        for watcher in &self.watchers {
            watcher.raise(&mut coat, grid.distance_squared(cell, watcher.centre));
        }
        coat
    }

    fn repaint(&mut self, grid: &Grid, map: &CellMap, cells: &mut Cells) {
        let (base, coats) = (self.base, &mut self.coats);
        for coat in coats.iter_mut() {
            *coat = Coat::bare(coat.number, base);
        }
        self.cost = coats.len();
        for stroke in self.strokes.iter().chain(&self.pins) {
            self.cost += occupied_in(map, stroke.shape.bounds(grid), |cell, number| {
                if stroke.shape.covers(grid, cell) {
                    let coat = Self::coat(coats, cells, number, base);
                    coat.zone = stroke.over(coat.zone);
                }
            });
        }
        for watcher in &self.watchers {
            let bounds = Shape::Sphere(watcher.centre, watcher.reach).bounds(grid);
            self.cost += occupied_in(map, bounds, |cell, number| {
                let distance_squared = grid.distance_squared(cell, watcher.centre);
                if distance_squared <= watcher.reach.powi(2) {
                    watcher.raise(Self::coat(coats, cells, number, base), distance_squared);
                }
            });
        }
    }

    #[inline]
    fn coat<'a>(
        coats: &'a mut Vec<Coat>,
        cells: &mut Cells,
        number: u32,
        base: Tier,
    ) -> &'a mut Coat {
        let painted = &mut cells[number].painted;
        if *painted == NONE {
            *painted = coats.len() as u32;
            coats.push(Coat::bare(number, base));
        }
        &mut coats[*painted as usize]
    }

    fn uncoat(&mut self, cells: &mut Cells, at: usize) {
        cells[self.coats.swap_remove(at).number].painted = NONE;
        if let Some(shifted) = self.coats.get(at) {
            cells[shifted.number].painted = at as u32;
        }
    }
}

/// Visits the occupied cells of `range` by the cheaper way, and returns how many it examined.
#[inline]
fn occupied_in(map: &CellMap, range: CellRange, mut visit: impl FnMut(Cell, u32)) -> usize {
    if range.volume() > map.len() as u64 {
        let inside = map.iter().filter(|(cell, _)| range.contains(**cell));
        inside.for_each(|(&cell, &number)| visit(cell, number));
        return map.len();
    }
    range.for_each(|cell| {
        if let Some(&number) = map.get(&cell) {
            visit(cell, number);
        }
    });
    range.volume() as usize
}
