//! Changes the host's tier markers, and puts right those that a game has added or removed.
//!
//! A dispatch trusts the markers, so an entity that had lost its own would silently stop running.

use super::Sim;
use super::state::MarkerSpread;
use crate::host::{AgentStorage, MarkerChange, Rebin, RowSink, Rows};
use crate::ids::{HostIndex, Slot};
use crate::trace::span;
use crate::util::{IdSet, trim};

/// Lists the rows of a scan.
struct Indices(Vec<HostIndex>);

impl<S: AgentStorage> RowSink<S> for Indices {
    fn strayed(&mut self, index: HostIndex, _: S::Point, _: &mut S::Point) {
        self.0.push(index);
    }
}

fn for_host<S: AgentStorage>(change: MarkerChange<u64>) -> MarkerChange<S::Entity> {
    MarkerChange {
        entity: S::from_bits(change.entity),
        from: change.from,
        to: change.to,
    }
}

impl<S: AgentStorage> Sim<S> {
    pub(super) fn update_markers(&mut self, world: &mut S::World) {
        span!("tierra::markers");
        let changes = &mut self.batches.markers;
        (self.state).update_activities(|change| changes.push(for_host::<S>(change)));
        self.release_markers(world, self.state.settings.marker_spread);
    }

    /// Tells the host of the listed changes and a share of the late ones: all, without a `spread`.
    pub(super) fn release_markers(&mut self, world: &mut S::World, spread: Option<MarkerSpread>) {
        let (state, changes) = (&mut self.state, &mut self.batches.markers);
        let remark = |change| changes.push(for_host::<S>(change));
        (state.late_markers).release_share(spread, &state.roster, &state.activities, remark);
        if !changes.is_empty() {
            self.storage.mark(world, changes);
            changes.clear();
            trim(changes);
        }
    }

    /// Costs a count per marked tier, and a scan of that tier only if the count is wrong.
    pub(super) fn repair_markers(&mut self, world: &mut S::World) {
        for tier in self.state.settings.marked().iter() {
            let expected = (self.state.late_markers).count_worn(tier, &self.state.activities);
            let count = self.storage.count_marked(world, tier);
            if count.is_none_or(|count| count == expected) {
                continue;
            }
            self.release_markers(world, None);
            let (roster, awake) = (&self.state.roster, self.state.activities.awake(tier));
            let mut found = Indices(Vec::new());
            // With no reach, every row counts as having strayed.
            let mut rebin = Rebin::new(&mut found, 0.0, false);
            self.storage.scan(world, Rows::Marked(tier), &mut rebin);
            let mut marked = IdSet::<Slot>::default();
            for slot in found
                .0
                .into_iter()
                .filter_map(|it| roster.at_index(it).some())
            {
                marked.insert(slot);
            }
            let change = |slot, from, to| MarkerChange {
                entity: S::from_bits(roster.handle(slot)),
                from,
                to,
            };
            let lost = awake.iter().filter(|&slot| !marked.contains(slot));
            let stray = marked.iter().filter(|&slot| !awake.contains(slot));
            let changes: Vec<_> = (lost.map(|slot| change(slot, None, Some(tier))))
                .chain(stray.map(|slot| change(slot, Some(tier), None)))
                .collect();
            self.storage.mark(world, &changes);
        }
    }
}
