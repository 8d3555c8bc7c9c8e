//! Counts what a tick boundary does, for its report.

use super::Roster;
use crate::ids::EntityId;
use crate::sim::{Fault, FaultKind, Report};

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    /// The report so far, with entities named by handle.
    report: Report<u64>,
    total_migrations: u64,
}

impl Tally {
    pub fn fault(&mut self, entity: u64, kind: FaultKind) {
        self.report.faults.push(Fault { entity, kind });
    }

    #[cfg(feature = "serde")]
    pub fn rename(&mut self, renames: &crate::util::Renames) {
        (self.report.faults.iter_mut()).for_each(|it| it.entity = renames.of(it.entity));
    }

    #[inline]
    pub fn count_move(&mut self, is_first_cell: bool) {
        match is_first_cell {
            true => self.report.joined += 1,
            false => self.report.migrated += 1,
        }
    }

    pub fn count_left(&mut self, entities: usize) {
        self.report.left += entities;
    }

    #[inline]
    pub fn count_remark(&mut self) {
        self.report.remarked += 1;
    }

    /// The host rows that this boundary's despawns and marker changes have moved.
    pub fn moved_rows(&self) -> usize {
        self.report.remarked + self.report.left
    }

    pub fn total_migrations(&self) -> u64 {
        self.total_migrations
    }

    pub fn take_report<E>(&mut self, roster: &Roster, entity: impl Fn(u64) -> E) -> Report<E> {
        let mut report = std::mem::take(&mut self.report);
        self.total_migrations += report.migrated as u64;
        let id = |handle| (roster.slot(handle)).map_or(EntityId::NONE, |slot| roster.id(slot));
        (report.faults).sort_unstable_by_key(|it| (id(it.entity), it.entity, it.kind));
        report.faults.dedup();
        let faults = report.faults.iter().map(|it| Fault {
            entity: entity(it.entity),
            kind: it.kind,
        });
        Report {
            joined: report.joined,
            left: report.left,
            migrated: report.migrated,
            remarked: report.remarked,
            faults: faults.collect(),
        }
    }
}
