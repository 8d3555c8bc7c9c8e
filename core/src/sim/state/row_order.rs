//! Puts a host's rows back in slot order, a few per tick.
//!
//! Hosts cannot sort a table, but they append to one. So a pass adds a tag to every entity in slot
//! order, which refills a twin table in that order, and the next pass takes the tag off again.

use super::Roster;
use crate::ids::{Id, Slot};

#[derive(Clone, Debug, Default)]
pub(crate) struct RowOrder {
    /// Rows that have been appended out of order since the last pass began.
    scattered: usize,
    /// The next slot of the pass, if one is running.
    cursor: Option<Slot>,
    /// Whether the latest pass adds the tag.
    tags: bool,
    total_reordered: u64,
}

impl RowOrder {
    pub fn count_scattered(&mut self, rows: usize) {
        self.scattered += rows;
    }

    pub fn total_reordered(&self) -> u64 {
        self.total_reordered
    }

    /// Lists up to `budget` handles to move, and says whether they get the tag or lose it. If
    /// `may_begin`, a pass begins once half of the rows are scattered.
    pub fn next_batch(
        &mut self,
        roster: &Roster,
        may_begin: bool,
        budget: usize,
        handles: &mut Vec<u64>,
    ) -> Option<bool> {
        if self.cursor.is_none() && may_begin && self.scattered > roster.live().len() / 2 {
            (self.scattered, self.cursor, self.tags) = (0, Some(Slot::new(0)), !self.tags);
        }
        let mut slots = roster.live().iter_from(self.cursor?.index());
        handles.clear();
        handles.extend(slots.by_ref().take(budget).map(|it| roster.handle(it)));
        self.cursor = slots.next();
        self.total_reordered += handles.len() as u64;
        Some(self.tags)
    }
}
