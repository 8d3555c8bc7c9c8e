//! Registering dispatches, and running systems over what they select.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use super::state::{DispatchState, State};
use super::{Dispatch, RealmId, Sim, SimError, Step};
use crate::host::{AgentStorage, Entities, Marked, QuerySource, TierQuery};
use crate::ids::HostIndex;
use crate::tier::{Pick, Rates, Tier, TierSelection};

impl<S: AgentStorage> Sim<S> {
    /// Registers a system that runs in all realms, from the next tick on. Registering the same
    /// name with the same rates again returns the same dispatch.
    pub fn dispatch(&mut self, name: &str, rates: Rates) -> Result<Dispatch, SimError> {
        self.state.register(name, rates, None)
    }

    /// As [`dispatch`](Self::dispatch), for one realm. Markers span realms, so it goes by lists,
    /// which is slower. Other realms cost it nothing, unless it catches up.
    pub fn dispatch_in(
        &mut self,
        realm: RealmId,
        name: &str,
        rates: Rates,
    ) -> Result<Dispatch, SimError> {
        self.state.register(name, rates, Some(realm))
    }

    /// Removes a dispatch, and forgets the time that it owes.
    pub fn remove_dispatch(&mut self, dispatch: Dispatch) -> Result<(), SimError> {
        let name = self.state.dispatches.get(dispatch)?.name().clone();
        self.state.remove_dispatches(|it| *it.name() == name);
        Ok(())
    }

    /// The dispatch that is registered under `name`.
    pub fn find_dispatch(&self, name: &str) -> Option<Dispatch> {
        self.state.dispatches.find(name)
    }

    /// The time that `dispatch` owes `entity`, the current tick included.
    pub fn owed(&self, dispatch: Dispatch, entity: S::Entity) -> Result<Duration, SimError> {
        let nanos = self
            .state
            .owed(self.state.dispatches.get(dispatch)?, self.slot(entity)?);
        Ok(Duration::from_nanos(nanos as u64))
    }

    /// Prepares to run the host's query `Q` over the entities that `dispatch` selects.
    pub fn query<'a, Q>(
        &'a self,
        world: &'a mut S::World,
        dispatch: Dispatch,
    ) -> Result<Run<'a, S, S::Query<'a>>, SimError>
    where
        S: QuerySource<Q>,
    {
        self.run(dispatch, self.storage.query(world)?)
    }

    /// As [`query`](Self::query), with a query that is built already.
    pub fn run<Q: TierQuery<S>>(
        &self,
        dispatch: Dispatch,
        query: Q,
    ) -> Result<Run<'_, S, Q>, SimError> {
        Ok(Run {
            state: &self.state,
            dispatch: self.state.dispatches.get(dispatch)?,
            query,
            selected: Vec::new(),
            storage: PhantomData,
        })
    }
}

/// A dispatch and a query, ready to run.
///
/// Being selected consumes an entity's time, even if the query rejects the entity or the system
/// panics. A second run in the same tick visits nothing. The order of visits is unspecified.
#[must_use = "a run does nothing until it is given a system"]
pub struct Run<'a, S, Q> {
    pub(super) state: &'a State,
    pub(super) dispatch: &'a DispatchState,
    pub(super) query: Q,
    /// The entities of all tiers, for as long as an iterator borrows them.
    pub(super) selected: Vec<u64>,
    storage: PhantomData<fn() -> S>,
}

/// The serial and the parallel run differ only in the query's methods and the closure's traits.
macro_rules! visit_tier {
    ($query:ident.$marked:ident.$listed:ident, $state:ident, $tier:ident, $selected:ident, $system:ident) => {
        let marked = Marked::new(
            $tier,
            $state.activities.awake($tier),
            $state.roster.handles(),
        );
        let (handles, late) = ($selected.handles(), &$state.late_markers);
        match ($selected.pick(), $selected.uniform_nanos()) {
            (Pick::Nobody, _) => {}
            (Pick::Marked, Some(nanos)) if !late.concern($tier) => $query
                .$marked(marked, move |entity, item| {
                    $system(item, Step::new($state, entity, $tier, nanos))
                }),
            (Pick::Marked, _) => {
                let nanos = $selected.marked_nanos();
                $query.$marked(
                    marked,
                    #[inline(always)]
                    move |entity, item| {
                        let index = HostIndex::of(S::to_bits(entity));
                        if !late.contains(index) {
                            $system(item, Step::new($state, entity, $tier, nanos(index)))
                        }
                    },
                )
            }
            // With one `dt` and no bounds check to fail, a run of rows can be vectorised.
            (Pick::Listed, Some(nanos)) => {
                let first = handles[0];
                $query.$listed(Entities::new(handles), move |at, item| {
                    let entity = S::from_bits(handles.get(at).copied().unwrap_or(first));
                    $system(item, Step::new($state, entity, $tier, nanos))
                })
            }
            (Pick::Listed, None) => $query.$listed(Entities::new(handles), move |at, item| {
                let (entity, nanos) = (S::from_bits(handles[at]), $selected.listed_nanos(at));
                $system(item, Step::new($state, entity, $tier, nanos))
            }),
        }
    };
}

impl<S: AgentStorage, Q: TierQuery<S>> Run<'_, S, Q> {
    /// Calls `system` for each selected entity that the query matches.
    #[inline]
    pub fn for_each(self, mut system: impl FnMut(Q::Item<'_>, Step<'_, S>)) {
        let state = self.state;
        self.for_each_tier(|query, tier, selected| {
            let system = &mut system;
            visit_tier!(
                query.visit_marked.visit_listed,
                state,
                tier,
                selected,
                system
            );
        });
    }

    /// As [`for_each`](Self::for_each), on the current rayon pool. Without the `threads` feature
    /// it runs on this thread.
    #[inline]
    pub fn par_for_each(self, system: impl Fn(Q::Item<'_>, Step<'_, S>) + Sync)
    where
        for<'i> Q::Item<'i>: Send,
    {
        let (state, system) = (self.state, &system);
        self.for_each_tier(|query, tier, selected| {
            visit_tier!(
                query.par_visit_marked.par_visit_listed,
                state,
                tier,
                selected,
                system
            );
        });
    }

    #[inline]
    fn for_each_tier(mut self, mut visit: impl FnMut(&mut Q, Tier, &TierSelection)) {
        crate::trace::span!("tierra::system", name = &**self.dispatch.name());
        let Some(mut selection) = self.state.select(self.dispatch) else {
            return;
        };
        for tier in Tier::ALL {
            let selected = &selection.tiers[tier as usize];
            if selected.pick() != Pick::Nobody {
                let started = self.state.meter.now();
                let late = &self.state.late_markers;
                let latecomers = (selected.pick() == Pick::Marked && late.concern(tier))
                    .then(|| Vec::from_iter(late.due(tier, &self.state.roster)))
                    .filter(|handles| !handles.is_empty())
                    .map(|handles| selected.listing(handles));
                for part in [Some(selected), latecomers.as_ref()].into_iter().flatten() {
                    visit(&mut self.query, tier, part);
                }
                selection.times[tier as usize] = self.state.meter.since(started);
            }
        }
    }
}

impl<S, Q> fmt::Debug for Run<'_, S, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}
