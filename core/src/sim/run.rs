//! Registering dispatches, and running systems over what they select.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use super::{Dispatch, RealmId, Sim, SimError, Step};
use crate::host::{AgentStorage, Entities, Marked, QuerySource, TierQuery};
use crate::realm::{State, System};
use crate::tier::{Part, Pick, Rates, Tier};

impl<S: AgentStorage> Sim<S> {
    /// Registers a system that runs in all realms, from the next tick on. Registering the same
    /// name with the same rates again returns the same dispatch.
    pub fn dispatch(&mut self, name: &str, rates: Rates) -> Result<Dispatch, SimError> {
        self.state.register(name, rates, None)
    }

    /// As [`dispatch`](Self::dispatch), for one realm. Markers span realms, so it is slower: it
    /// goes by lists, which it picks out of all realms' entities in its tiers.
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
        let name = self.state.system(dispatch)?.name.clone();
        self.state.unregister(|system| system.name == name);
        Ok(())
    }

    /// The dispatch that is registered under `name`.
    pub fn find_dispatch(&self, name: &str) -> Option<Dispatch> {
        self.state.find_system(name)
    }

    /// The time that `dispatch` owes `entity`, the current tick included.
    pub fn owed(&self, dispatch: Dispatch, entity: S::Entity) -> Result<Duration, SimError> {
        let nanos = self
            .state
            .owed(self.state.system(dispatch)?, self.slot(entity)?);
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
        let system = self.state.system(dispatch)?;
        Ok(Run {
            state: &self.state,
            system,
            query,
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
    pub(super) system: &'a System,
    pub(super) query: Q,
    storage: PhantomData<fn() -> S>,
}

/// The serial and the parallel run differ only in the query's methods and the closure's traits.
macro_rules! visit_part {
    ($query:ident.$marked:ident.$listed:ident, $state:ident, $tier:ident, $part:ident, $system:ident) => {
        match ($part.pick, $part.marked_nanos()) {
            (Pick::Nobody, _) => {}
            (Pick::Marked, None) => {
                let nanos = $part.nanos;
                $query.$marked(Marked::new($state, $tier), move |entity, item| {
                    $system(item, Step::new($state, entity, $tier, nanos))
                })
            }
            (Pick::Marked, Some(nanos)) => {
                $query.$marked(Marked::new($state, $tier), move |entity, item| {
                    $system(
                        item,
                        Step::new($state, entity, $tier, nanos(S::to_bits(entity) as u32)),
                    )
                })
            }
            // With one `dt` and no bounds check to fail, a run of rows can be vectorised.
            (Pick::Listed, _) if $part.steps.is_empty() => {
                let (handles, nanos) = (&$part.handles[..], $part.nanos);
                let first = handles[0];
                $query.$listed(Entities::new(handles), move |at, item| {
                    let entity = S::from_bits(handles.get(at).copied().unwrap_or(first));
                    $system(item, Step::new($state, entity, $tier, nanos))
                })
            }
            (Pick::Listed, _) => $query.$listed(Entities::new(&$part.handles), move |at, item| {
                let entity = S::from_bits($part.handles[at]);
                $system(
                    item,
                    Step::new($state, entity, $tier, $part.listed_nanos(at)),
                )
            }),
        }
    };
}

impl<S: AgentStorage, Q: TierQuery<S>> Run<'_, S, Q> {
    /// Calls `system` for each selected entity that the query matches.
    #[inline]
    pub fn for_each(self, mut system: impl FnMut(Q::Item<'_>, Step<'_, S>)) {
        let state = self.state;
        self.for_each_part(|query, tier, part| {
            let system = &mut system;
            visit_part!(query.visit_marked.visit_listed, state, tier, part, system);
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
        self.for_each_part(|query, tier, part| {
            visit_part!(
                query.par_visit_marked.par_visit_listed,
                state,
                tier,
                part,
                system
            );
        });
    }

    #[inline]
    fn for_each_part(mut self, mut visit: impl FnMut(&mut Q, Tier, &Part)) {
        crate::trace::span!("tierra::system", name = &*self.system.name);
        let Some(mut selection) = self.state.select(self.system) else {
            return;
        };
        for tier in Tier::ALL {
            let part = &selection.parts[tier as usize];
            if part.pick != Pick::Nobody {
                let started = self.state.clock();
                visit(&mut self.query, tier, part);
                selection.times[tier as usize] = self.state.clock().saturating_sub(started);
            }
        }
    }
}

impl<S, Q> fmt::Debug for Run<'_, S, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}
