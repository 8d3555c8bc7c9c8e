//! A run as an iterator.

use std::time::Duration;

use super::state::{DispatchState, State};
use super::{Run, Step};
use crate::host::{AgentStorage, Entities, IterQuery};
use crate::ids::HostIndex;
use crate::tier::{Pick, Tier};

impl<S: AgentStorage, Q: IterQuery<S>> Run<'_, S, Q> {
    /// Each selected entity that the query matches, for `for`, `?` and early returns.
    ///
    /// The whole selection counts as visited, so those after an early end lose their time. It
    /// lists the selection first, which makes it slower than [`for_each`](Self::for_each).
    pub fn iter(&mut self) -> impl Iterator<Item = (Q::Item<'_>, Step<'_, S>)> {
        let (state, handles, mut steps) = (self.state, &mut self.selected, Vec::new());
        let selection = state.select(self.dispatch);
        let mut timer = Timer {
            state,
            dispatch: self.dispatch,
            started: state.meter.now(),
            counts: [0; 4],
        };
        handles.clear();
        if let Some(selection) = selection {
            for tier in Tier::ALL {
                let (selected, first) = (&selection.tiers[tier as usize], handles.len());
                match selected.pick() {
                    Pick::Nobody => continue,
                    Pick::Listed => handles.extend(selected.handles()),
                    Pick::Marked => {
                        let slots = state.activities.awake(tier).iter();
                        handles.extend(slots.map(|slot| state.roster.handle(slot)));
                    }
                }
                let nanos = |(at, &handle)| match (selected.uniform_nanos(), selected.pick()) {
                    (Some(nanos), _) => nanos,
                    (None, Pick::Marked) => selected.marked_nanos()(HostIndex::of(handle)),
                    (None, _) => selected.listed_nanos(at),
                };
                let owed = handles[first..].iter().enumerate().map(nanos);
                steps.extend(owed.map(|nanos| (tier, nanos)));
                timer.counts[tier as usize] = handles.len() - first;
            }
        }
        let entities = Entities::<S>::new(handles);
        let visits = self.query.items(entities).zip(entities.iter()).zip(steps);
        visits.filter_map(move |((item, entity), (tier, nanos))| {
            // Naming it moves it in here, so that it lives as long as the iterator does.
            let timer = &timer;
            Some((item?, Step::new(timer.state, entity, tier, nanos)))
        })
    }
}

/// Charges the life of an iterator to its dispatch, and to each tier by its share of the entities.
struct Timer<'a> {
    state: &'a State,
    dispatch: &'a DispatchState,
    started: Duration,
    counts: [usize; 4],
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        let total: usize = self.counts.iter().sum();
        if total > 0 {
            let mut selection = self.dispatch.selection();
            let time = self.state.meter.since(self.started);
            selection.times = self.counts.map(|it| time.mul_f64(it as f64 / total as f64));
        }
    }
}
