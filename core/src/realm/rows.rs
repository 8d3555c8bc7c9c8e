//! Puts a host's rows back in slot order, a few per tick.
//!
//! Hosts cannot sort a table, but they append to one. So a pass adds a tag to every entity in slot
//! order, which refills a twin table in that order, and the next pass takes the tag off again.

use super::State;

#[derive(Debug, Default)]
pub(crate) struct RowOrder {
    /// Rows that have been appended out of order since the last pass began.
    scattered: usize,
    /// The next slot of the pass, if one is running.
    cursor: Option<usize>,
    /// Whether the latest pass adds the tag.
    shelved: bool,
    pub reordered: u64,
}

impl State {
    /// Lists the handles that this tick moves, and says whether they get the tag or lose it.
    pub fn next_rows(&mut self, handles: &mut Vec<u64>) -> Option<bool> {
        let budget = self.settings.reorder? as usize;
        let amortised = self.longest_periods().iter().any(|&period| period > 1);
        let (order, report) = (&mut self.row_order, &self.work.report);
        order.scattered += report.remarked + report.left;
        if order.cursor.is_none() && amortised && order.scattered > self.roster.live.len() / 2 {
            (order.scattered, order.cursor, order.shelved) = (0, Some(0), !order.shelved);
        }
        let mut slots = self.roster.live.iter_from(order.cursor?);
        handles.clear();
        handles.extend(
            slots
                .by_ref()
                .take(budget)
                .map(|slot| self.roster.handles[slot as usize]),
        );
        order.cursor = slots.next().map(|slot| slot as usize);
        order.reordered += handles.len() as u64;
        Some(order.shelved)
    }
}
