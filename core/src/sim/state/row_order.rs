//! Puts a host's rows back in the order of visits, a few per tick.
//!
//! Hosts cannot sort a table, but they append to one. So a pass adds a tag to every entity in that
//! order, which refills a twin table, and the next pass takes the tag off again.

use super::Roster;
use super::dispatches::Dispatches;
use crate::ids::{Id, RealmId, Slot};
use crate::util::Bits;

/// Some entities that a pass takes in slot order.
#[derive(Clone, Copy, Debug)]
enum Group {
    /// The awake ones in a tier of a realm that has a dispatch of its own.
    Local(RealmId, usize),
    /// Everyone. It comes last, and moves no row a second time.
    All,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RowOrder {
    /// Rows that have been appended out of order since the last pass began.
    scattered: usize,
    /// What the running pass has still to do, last first.
    groups: Vec<Group>,
    /// The slot from which it goes on in its current group.
    cursor: usize,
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

    /// Lists up to `budget` handles to move, and says whether they get the tag or lose it. A pass
    /// begins once half of the rows are scattered, if any dispatch would gain by it.
    pub fn next_batch(
        &mut self,
        roster: &Roster,
        dispatches: &Dispatches,
        budget: usize,
        handles: &mut Vec<u64>,
    ) -> Option<bool> {
        if self.groups.is_empty() && self.scattered > roster.live().len() / 2 {
            self.begin(dispatches);
        }
        handles.clear();
        while let Some(&group) = self.groups.last() {
            let next = match group {
                Group::Local(realm, tier) => {
                    (dispatches.awake_in(realm)).and_then(|it| it[tier].next(self.cursor))
                }
                Group::All => roster.live().next(self.cursor),
            };
            self.cursor = next.map_or(0, Slot::index);
            match next {
                Some(_) if handles.len() == budget => break,
                Some(slot) => {
                    handles.push(roster.handle(slot));
                    self.cursor += 1;
                }
                None => {
                    self.groups.pop();
                    // A list may name no entity twice.
                    if matches!(self.groups[..], [Group::All]) && !handles.is_empty() {
                        break;
                    }
                }
            }
        }
        self.total_reordered += handles.len() as u64;
        (!handles.is_empty()).then_some(self.tags)
    }

    fn begin(&mut self, dispatches: &Dispatches) {
        let realms = dispatches.local_realms();
        if realms.len() > 0 || dispatches.longest_periods().iter().any(|&it| it > 1) {
            (self.scattered, self.tags) = (0, !self.tags);
            let mut realms = Vec::from_iter(realms);
            realms.sort_unstable();
            let tiers = |realm| (0..4).map(move |tier| Group::Local(realm, tier));
            self.groups.push(Group::All);
            self.groups.extend(realms.into_iter().rev().flat_map(tiers));
        }
    }
}
