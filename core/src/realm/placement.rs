//! Decides which cell an entity belongs in, and moves it there.
//!
//! Each entity has an anchor in a host column: a point such that anything within [`Reach`] of it
//! is safely inside the entity's cell. A scan compares positions with anchors, and comes here only
//! for the few that have strayed.

use super::lanes::Lane;
use super::{EntityChange, FaultKind, RealmId, State};
use crate::space::{Cell, Coords, Grid};
use crate::tier::NONE;

/// Moves are carried out this many at a time.
const BATCH: usize = 32;

/// Half the side of the box around an anchor. It is the same in all realms, so that a scan need
/// not know an entity's realm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// Half of the smallest cell, with its margin.
    half: f64,
    /// A little less, to leave room for rounding an anchor.
    pub safe: f64,
    single_precision: bool,
}

impl Reach {
    pub fn new(single_precision: bool) -> Self {
        Self {
            half: f64::INFINITY,
            safe: f64::INFINITY,
            single_precision,
        }
    }

    /// Shrinks the box to fit in the cells of `grid`. Existing anchors stay valid.
    pub fn fit(&mut self, grid: &Grid) {
        let half = grid.cell_size() / 2.0 + grid.margin();
        let faces =
            (0..3).flat_map(|axis| [0, grid.size()[axis]].map(|index| grid.face(axis, index)));
        let epsilon = if self.single_precision {
            f32::EPSILON.into()
        } else {
            f64::EPSILON
        };
        let rounding = faces.fold(0.0, |most, face| face.abs().max(most)) * epsilon;
        self.half = self.half.min(half);
        self.safe = self
            .safe
            .min(self.round(half - rounding.clamp(half / 65536.0, half / 16.0)));
    }

    #[inline]
    fn round(&self, value: f64) -> f64 {
        if self.single_precision {
            f64::from(value as f32)
        } else {
            value
        }
    }

    /// The anchor nearest to `point` in `cell`. It is NaN, which nothing is near, where the
    /// position's type is too coarse to hold one.
    #[inline]
    fn anchor(&self, grid: &Grid, cell: Cell, point: [f64; 3]) -> [f64; 3] {
        std::array::from_fn(|axis| {
            let (low, high) = grid.span(axis, cell.to_array()[axis]);
            let (low, high) = (low - grid.margin(), high + grid.margin());
            let anchor = self.round(point[axis].max(low + self.half).min(high - self.half));
            let fits = low < anchor - self.safe && anchor + self.safe < high;
            if fits { anchor } else { f64::NAN }
        })
    }
}

/// An entity's new cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub slot: u32,
    pub realm: RealmId,
    pub cell: Cell,
    pub position: Coords,
}

impl State {
    /// Examines an entity that is not near its anchor, notes any move, and returns a new anchor.
    /// `joining` names the realm that it is entering, if it is.
    ///
    /// Inlined, it loses the work for an axis that the point type lacks.
    #[inline(always)]
    pub fn settle(
        &mut self,
        host_index: u32,
        position: Coords,
        anchor: Coords,
        joining: Option<RealmId>,
    ) -> Option<[f64; 3]> {
        let stored = match self.realms.only() {
            // With one grid the anchor names the cell, which saves three cache misses in a row.
            Some(grid) if anchor.is_finite() => {
                Some((RealmId::MAIN, grid.locate(grid.lift(anchor))))
            }
            _ => self
                .cells
                .holding(self.roster.at_index(host_index))
                .map(|it| (RealmId::new(it.realm), it.cell)),
        };
        let realm = joining.or(stored.map(|(realm, _)| realm))?;
        if !position.is_finite() {
            let handle = self
                .roster
                .handles
                .get(self.roster.at_index(host_index) as usize)?;
            self.work
                .faults
                .push((*handle, FaultKind::NonFinitePosition));
            return None;
        }
        let grid = self.realms.of(realm.get()).grid();
        let point = grid.lift(position);
        let cell = match stored {
            Some((current, cell)) if current == realm && grid.keeps(cell, point) => cell,
            _ => {
                let cell = grid.locate(point);
                let step = Move {
                    slot: NONE,
                    realm,
                    cell,
                    position,
                };
                self.work.moves.push((host_index, step));
                cell
            }
        };
        Some(grid.lift(Coords {
            values: self.reach.anchor(grid, cell, point),
            ..position
        }))
    }

    /// Whether anything keeps a copy of positions, and so needs to [`observe`](Self::observe).
    #[inline]
    pub fn mirrors(&self) -> bool {
        self.journal.is_some() || self.sleepers.is_some()
    }

    /// Shows a checked position to the parts that keep a copy. `row` is its place in a scan.
    #[inline(always)]
    pub fn observe(&mut self, row: Option<usize>, host_index: u32, position: Coords) {
        if !position.is_finite() {
            return;
        }
        if let Some(journal) = &mut self.journal {
            journal.observe(self.roster.at_index(host_index), position);
        }
        if let Some(sleepers) = &mut self.sleepers {
            let slot = || self.roster.at_index(host_index);
            sleepers.observe(row, (host_index, position.values), self.tick - 1, slot);
        }
    }

    /// Carries out the moves that checks have found. Their order changes no result.
    pub fn apply_moves(&mut self) {
        let mut moves = std::mem::take(&mut self.work.moves);
        for batch in moves.chunks_mut(BATCH) {
            // A move is a chain of cache misses. Taking a batch one link at a time overlaps them.
            for (host_index, step) in batch.iter_mut() {
                step.slot = self.roster.at_index(*host_index);
            }
            self.cells.warm(batch.iter().map(|(_, step)| step.slot));
            let mut targets = [NONE; BATCH];
            for (to, (_, step)) in targets.iter_mut().zip(&*batch) {
                if step.slot != NONE {
                    *to = self.occupy(step.realm, step.cell);
                }
            }
            self.cells.warm_ends(&targets[..batch.len()]);
            for (&(_, step), to) in batch.iter().zip(targets).filter(|&(_, to)| to != NONE) {
                self.apply(step, to);
            }
        }
        moves.clear();
        self.work.moves = moves;
    }

    /// The number of `cell`, which is created if it is new.
    #[inline]
    fn occupy(&mut self, id: RealmId, cell: Cell) -> u32 {
        let (cells, realm) = (&mut self.cells, self.realms.of(id.get()));
        *realm.map.entry(cell).or_insert_with(|| {
            let number = cells.create(id.get(), cell);
            realm.painter.admit(cells, number);
            number
        })
    }

    #[inline]
    fn apply(&mut self, step: Move, to: u32) {
        let (slot, id) = (step.slot, step.realm);
        let (cells, realm) = (&mut self.cells, self.realms.of(id.get()));
        let from = cells.of(slot);
        if from == to {
            return;
        }
        cells.leave(slot);
        cells.join(slot, to);
        if from == NONE || cells[from].tier != cells[to].tier {
            self.work.touched.push(slot);
        }
        if from == NONE || cells[from].realm != id.get() {
            self.notes
                .record(self.roster.handles[slot as usize], EntityChange::Membership);
        }
        if from == NONE {
            self.work.report.joined += 1;
        } else if cells[from].realm == id.get() {
            self.work.report.migrated += 1;
            // A new cell continues the hysteresis of the cell that its entity came from.
            if realm.painter.is_new(cells, to) {
                cells[to].held = cells[to].held.max(cells[from].held);
            }
        } else {
            self.work.report.migrated += 1;
            let (lane, left): (Lane, u32) = (self.roster.lanes[slot as usize], cells[from].realm);
            for system in &mut self.systems {
                system.carry(slot, Some((lane, left)), (lane, id.get()), self.now);
            }
        }
        self.nearby.arrive(&step);
        if self.mirrors() {
            self.work.arrivals.push(step);
        }
    }
}
