//! Runs a host's own query over the entities that a dispatch selected.

use super::{AgentStorage, Entities, HostError, Marked};

/// A host's query, ready to run. Only [`lend`](Self::lend) is required; an adapter overrides the
/// other methods where its host has a faster way.
///
/// Every method skips entities that are gone, detached, or rejected by the query's filters.
pub trait TierQuery<S: AgentStorage> {
    /// What the query yields for one entity.
    type Item<'a>;

    /// Hands `borrower` one item per entity, all at once and in the list's order, with `None` for
    /// those that are skipped.
    fn lend<R>(
        &mut self,
        entities: Entities<'_, S>,
        borrower: impl FnOnce(Vec<Option<Self::Item<'_>>>) -> R,
    ) -> R;

    /// Visits each entity, with its place in the list.
    fn visit_listed(
        &mut self,
        entities: Entities<'_, S>,
        mut visit: impl FnMut(usize, Self::Item<'_>),
    ) {
        self.lend(entities, |items| {
            for (at, item) in items.into_iter().enumerate() {
                item.into_iter().for_each(|item| visit(at, item));
            }
        });
    }

    /// Visits each entity that has the marker.
    fn visit_marked(
        &mut self,
        marked: Marked<'_, S>,
        mut visit: impl FnMut(S::Entity, Self::Item<'_>),
    ) {
        marked.with_list(|entities| {
            self.visit_listed(entities, |at, item| {
                if let Some(entity) = entities.get(at) {
                    visit(entity, item);
                }
            });
        });
    }

    /// As [`visit_listed`](Self::visit_listed), on the current rayon pool if there are threads.
    fn par_visit_listed(
        &mut self,
        entities: Entities<'_, S>,
        visit: impl Fn(usize, Self::Item<'_>) + Sync,
    ) where
        for<'a> Self::Item<'a>: Send,
    {
        #[cfg(feature = "threads")]
        self.lend(entities, |items| {
            use rayon::prelude::*;
            let items = items.into_par_iter().enumerate();
            items.for_each(|(at, item)| item.into_iter().for_each(|item| visit(at, item)));
        });
        #[cfg(not(feature = "threads"))]
        self.visit_listed(entities, visit);
    }

    /// As [`visit_marked`](Self::visit_marked), on the current rayon pool if there are threads.
    fn par_visit_marked(
        &mut self,
        marked: Marked<'_, S>,
        visit: impl Fn(S::Entity, Self::Item<'_>) + Sync,
    ) where
        for<'a> Self::Item<'a>: Send,
    {
        marked.with_list(|entities| {
            self.par_visit_listed(entities, |at, item| {
                if let Some(entity) = entities.get(at) {
                    visit(entity, item);
                }
            });
        });
    }
}

/// A query whose items can be held together, which gives its users
/// [`Run::iter`](crate::sim::Run::iter).
pub trait IterQuery<S: AgentStorage>: TierQuery<S> {
    /// One item per entity, in the list's order, with `None` for those that are skipped.
    fn items<'a>(
        &'a mut self,
        entities: Entities<'a, S>,
    ) -> impl Iterator<Item = Option<Self::Item<'a>>>;
}

/// A host whose queries can be named by a type `Q`, which gives its users
/// [`Sim::query`](crate::sim::Sim::query).
pub trait QuerySource<Q>: AgentStorage {
    /// The query, borrowing the world.
    type Query<'w>: TierQuery<Self>;

    /// Prepares the query.
    fn query<'w>(&'w self, world: &'w mut Self::World) -> Result<Self::Query<'w>, HostError>;
}

/// How many of `rows` an adapter should put in one parallel job on the current rayon pool.
#[cfg(feature = "threads")]
pub fn job_size(rows: usize) -> usize {
    /// Enough that threads finish together when some rows cost more than others.
    const JOBS_PER_THREAD: usize = 16;
    /// At this size the cost of starting a job is already lost in that of its rows.
    const LARGEST_JOB: usize = 1 << 14;
    (rows / (JOBS_PER_THREAD * rayon::current_num_threads())).clamp(1, LARGEST_JOB)
}
