//! Takes the positions that a host reads out: notes who has changed cell, and passes the positions
//! on to the parts that keep a copy.

use super::movement::Movement;
use super::neighbours::NeighbourIndexes;
use super::sleep::SleepState;
use super::tally::Tally;
use super::{LateMarkers, Realms, Roster};
use crate::delta::EntityFeed;
use crate::host::{AgentStorage, Rebin, RowSink};
use crate::ids::{HostIndex, RealmId};
use crate::sim::FaultKind;
use crate::space::{Coords, Point, ScannedRows, Sealed};

/// How the rows come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    /// In the host's own order, which is much the same in every tick.
    Scan,
    /// In the order of a list.
    Probe,
    /// As a probe, and every one is placed in this realm, whatever its anchor says.
    Join(RealmId),
}

pub(crate) struct PositionCheck<'a> {
    pub(super) check: Check,
    pub(super) roster: &'a Roster,
    pub(super) realms: &'a Realms,
    /// Those whose rows do not count, in a scan of a marker.
    pub(super) skipped: Option<&'a LateMarkers>,
    pub(super) movement: &'a mut Movement,
    pub(super) tally: &'a mut Tally,
    pub(super) neighbours: &'a mut NeighbourIndexes,
    pub(super) sleep: Option<&'a mut SleepState>,
    pub(super) feed: Option<&'a mut EntityFeed>,
    /// Whether any part keeps a copy of positions.
    pub(super) copies: bool,
    /// Where a scan's rows go, if any part needs them.
    pub(super) scanned: Option<&'a mut ScannedRows>,
    /// The tick in which the positions were written.
    pub(super) seen_in: u64,
}

impl PositionCheck<'_> {
    /// What to hand to the host.
    pub fn rebin<S: AgentStorage>(&mut self) -> Rebin<'_, S> {
        let reach = match self.check {
            Check::Join(_) => 0.0,
            Check::Scan | Check::Probe => self.realms.anchor_box().reach(),
        };
        let copies = self.copies;
        Rebin::new(self, reach, copies)
    }

    #[inline(always)]
    fn skips(&self, index: HostIndex) -> bool {
        self.skipped.is_some_and(|late| late.contains(index))
    }

    /// Notes any move of an entity that is not near its anchor, and returns a new anchor.
    ///
    /// It is inlined so that the compiler drops the work for an axis that the point type lacks.
    #[inline(always)]
    fn relocate(&mut self, index: HostIndex, position: Coords, anchor: Coords) -> Option<[f64; 3]> {
        let (roster, realms) = (self.roster, self.realms);
        let stored = match realms.only_grid() {
            // With one grid the anchor names the cell, which saves three cache misses in a row.
            Some(grid) if anchor.is_finite() => {
                Some((RealmId::MAIN, grid.locate(grid.lift(anchor))))
            }
            _ => (realms.cells().holding(roster.at_index(index))).map(|it| (it.realm, it.cell)),
        };
        let realm = match self.check {
            Check::Join(realm) => realm,
            Check::Scan | Check::Probe => stored?.0,
        };
        if !position.is_finite() {
            let handle = roster.handles().get(roster.at_index(index))?;
            self.tally.fault(*handle, FaultKind::NonFinitePosition);
            return None;
        }
        let grid = realms.inhabited(realm).grid();
        let point = grid.lift(position);
        let cell = match stored {
            Some((current, cell)) if current == realm && grid.keeps(cell, point) => cell,
            _ => {
                let cell = grid.locate(point);
                self.movement.add(index, realm, cell, position);
                cell
            }
        };
        // Lifting at most swaps two axes, so it also takes a point back to the host's axes.
        Some(grid.lift(Coords {
            values: realms.anchor_box().anchor(grid, cell, point),
            ..position
        }))
    }

    /// Shows a probed row to the parts that keep a copy of positions.
    #[inline(always)]
    fn copy(&mut self, index: HostIndex, point: impl Point) {
        let (position, roster) = (Coords::of(point), self.roster);
        if !position.is_finite() {
            return;
        }
        if let Some(sleep) = self.sleep.as_deref_mut() {
            sleep.observe(index, position, roster, self.seen_in);
        }
        if let Some(feed) = self.feed.as_deref_mut() {
            feed.observe(index, point);
        }
        if self.neighbours.is_on() {
            (self.neighbours).write(roster.at_index(index), position, self.realms);
        }
    }
}

impl<S: AgentStorage> RowSink<S> for PositionCheck<'_> {
    fn strayed(&mut self, index: HostIndex, position: S::Point, anchor: &mut S::Point) {
        if self.skips(index) {
            return;
        }
        let position = Coords::of(position);
        if let Some(point) = self.relocate(index, position, Coords::of(*anchor)) {
            *anchor = Sealed::narrow(point);
        } else if let Some(scanned) = self.scanned.as_mut().filter(|_| !position.is_finite()) {
            scanned.reject(index);
        }
    }

    fn copy_row(&mut self, index: HostIndex, position: S::Point) {
        match &mut self.scanned {
            Some(scanned) => scanned.row(index, position),
            None => self.copy(index, position),
        }
    }

    fn copy_rows(&mut self, indices: &[HostIndex], positions: &[S::Point]) {
        for (&index, &position) in indices.iter().zip(positions) {
            self.copy(index, position);
        }
    }

    fn scanned(&mut self) -> Option<&mut ScannedRows> {
        self.scanned.as_deref_mut()
    }

    fn missing(&mut self, handle: u64) {
        if let Some(slot) = self.roster.slot(handle)
            && !self.skips(HostIndex::of(handle))
        {
            self.movement.add_missing(slot);
        }
    }
}
