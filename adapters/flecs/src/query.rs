//! Runs a flecs query over a dispatch's entities.
#![allow(
    unsafe_code,
    reason = "the safe API takes 600 ns per listed entity, and lends a column to one thread only"
)]

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::{fmt, mem, ptr, slice};

use flecs_ecs::prelude::{ComponentId, Entity, World};
use flecs_ecs::sys;
use tierra_core::host::{
    AgentStorage, Entities, IterQuery, Marked, PositionComponent, QuerySource, TierQuery,
};
use tierra_core::sim::HostError;
use tierra_core::tier::Tier;

use crate::binding::Binding;
use crate::fields::{Fields, MAX_FIELDS, Starts};
use crate::loan::Loan;
use crate::matches::{Matches, Source, Span};
use crate::raw::{Deferral, Host};
use crate::{Sim, Storage};

thread_local! {
    /// Buffers that are kept only so that a dispatch need not allocate.
    static SPARE: RefCell<Vec<Matches>> = const { RefCell::new(Vec::new()) };
}

/// A flecs query with the fields `Q`, ready for a dispatch.
///
/// While it exists, the world is deferred, and it holds flecs's own borrows on the columns that it
/// matches among tracked entities. Making one takes a step per such table.
pub struct Query<'w, Q> {
    host: Host<'w>,
    markers: [u64; 4],
    matches: Matches,
    loan: Option<Loan>,
    /// Ends after the borrows and the loan.
    _deferral: Deferral<'w>,
    fields: PhantomData<fn(Q)>,
}

impl<'w, Q: Fields> Query<'w, Q> {
    /// Prepares a query that was built with flecs's own filters, for `Sim::run`.
    pub fn new<P, M>(
        sim: &Sim<P, M>,
        world: &'w World,
        query: &flecs_ecs::prelude::Query<Q>,
    ) -> Result<Self, HostError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        // SAFETY: a flecs `Query` keeps its query alive.
        unsafe { Self::from_raw(sim.storage(), world, query.query.as_ptr()) }
    }

    /// # Safety
    /// `query` is live.
    pub(crate) unsafe fn from_raw<P, M>(
        storage: &Storage<P, M>,
        world: &'w World,
        query: *const sys::ecs_query_t,
    ) -> Result<Self, HostError> {
        // SAFETY: as the caller promises.
        if unsafe { (*query).real_world } != Host::of(world).ptr {
            return Err(HostError::Refused("the query belongs to another world"));
        }
        // SAFETY: the query is live, and this world's.
        unsafe { Self::prepare(storage, world, |_| Ok(query)) }
    }

    /// # Safety
    /// `query` gives a live query of `world`.
    unsafe fn prepare<P, M>(
        storage: &Storage<P, M>,
        world: &'w World,
        query: impl FnOnce(&Binding) -> Result<*const sys::ecs_query_t, HostError>,
    ) -> Result<Self, HostError> {
        let host = Host::of(world);
        if host.has_flag(sys::EcsWorldMultiThreaded) {
            return Err(HostError::Refused(
                "a dispatch cannot run in a multi-threaded flecs system; use `par_for_each`",
            ));
        }
        // Without a binding, nothing is tracked yet.
        let source = match storage.binding(world)? {
            Some(binding) => Some((&binding.link, query(binding)?)),
            None => None,
        };
        let mut matches = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        Q::demands(world, &mut matches.demands);
        let mut prepared = Self {
            host,
            markers: source.map_or([0; 4], |(link, _)| link.ids.markers),
            matches,
            loan: None,
            _deferral: host.defer(),
            fields: PhantomData,
        };
        if let Some((link, query)) = source {
            // SAFETY: the query is this world's, which is on one thread.
            let iterator = unsafe { prepared.matches.gather(host, &link.ids, query) }?;
            let tables = prepared.matches.spans.iter().map(|span| span.table);
            prepared.loan = Some(Loan::new(host, link, iterator, tables));
        }
        Ok(prepared)
    }

    fn rows(&self) -> Rows<'_, Q> {
        Rows { query: self }
    }
}

impl<Q> Drop for Query<'_, Q> {
    fn drop(&mut self) {
        self.matches.clear();
        let matches = mem::take(&mut self.matches);
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(matches));
    }
}

impl<Q> fmt::Debug for Query<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

/// Hands out the items of a query. Its user must not have two items for one entity at a time.
struct Rows<'q, Q> {
    query: &'q Query<'q, Q>,
}

// SAFETY: it only reads the world's structure, which stays as it is while the world is deferred,
// and all components are `Send` and `Sync`.
unsafe impl<Q> Sync for Rows<'_, Q> {}

impl<'q, Q: Fields> Rows<'q, Q> {
    fn marked(&self, tier: Tier) -> impl Iterator<Item = &'q Span> + use<'q, Q> {
        let (host, marker) = (self.query.host, self.query.markers[tier as usize]);
        let spans = self.query.matches.spans.iter();
        spans.filter(move |span| host.table_has(span.table, marker))
    }

    #[cfg(feature = "threads")]
    fn span(&self, at: usize) -> &Span {
        &self.query.matches.spans[at]
    }

    #[inline]
    fn sources(&self, span: &Span) -> &[Source] {
        &self.query.matches.sources[span.first_source..][..Q::LEN]
    }

    /// The starts of a plain span.
    #[inline]
    fn starts(&self, span: &Span) -> Starts {
        let mut starts = [ptr::null_mut(); MAX_FIELDS];
        for (start, source) in starts.iter_mut().zip(self.sources(span)) {
            if let Source::Column(column) = *source {
                *start = column;
            }
        }
        starts
    }

    /// The item for a row of a span that is not plain.
    ///
    /// # Safety
    /// The span has this row, for which no other item exists during `'a`.
    unsafe fn mixed_item<'a>(&self, span: &Span, row: usize) -> Option<Q::Item<'a>> {
        let (host, mut starts) = (self.query.host, [ptr::null_mut(); MAX_FIELDS]);
        let fields = self.sources(span).iter().zip(&self.query.matches.demands);
        // SAFETY: every source is borrowed and of its field's type, and shared ones are only read.
        unsafe {
            for (start, (source, demand)) in starts.iter_mut().zip(fields) {
                *start = match *source {
                    Source::Column(column) if column.is_null() => column,
                    Source::Column(column) => column.add(row * demand.size),
                    Source::Shared(value) => value,
                    Source::Sparse(id) => host.get_own(*span.entities.add(row), id),
                };
                if start.is_null() && !demand.optional {
                    return None;
                }
            }
            Some(Q::item(&starts, 0))
        }
    }

    /// # Safety
    /// The span has these rows, for which no other items exist during `'a`.
    #[inline]
    unsafe fn walk<'a>(
        &self,
        span: &Span,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, Entity, Q::Item<'a>),
    ) {
        let (entities, starts) = (span.entities, self.starts(span));
        // SAFETY: the columns are borrowed, and each row comes up once.
        unsafe {
            if span.plain {
                rows.for_each(|row| visit(row, Entity(*entities.add(row)), Q::item(&starts, row)));
                return;
            }
            for row in rows {
                if let Some(item) = self.mixed_item(span, row) {
                    visit(row, Entity(*entities.add(row)), item);
                }
            }
        }
    }

    /// Visits the entities at `places` in a list, with one lookup per run of consecutive rows.
    ///
    /// # Safety
    /// No other items for those entities exist during `'a`.
    #[inline]
    unsafe fn pick<'a, S: AgentStorage<Entity = Entity>>(
        &self,
        entities: Entities<'_, S>,
        places: Range<usize>,
        mut visit: impl FnMut(usize, Q::Item<'a>),
    ) {
        let Query { host, matches, .. } = self.query;
        let (mut at, mut last) = (places.start, None::<&Span>);
        while let Some(Entity(entity)) = entities.get(at).filter(|_| at < places.end) {
            let first_place = at;
            at += 1;
            let Some((table, row)) = host.locate(entity) else {
                continue;
            };
            let same = last.filter(|span| span.contains(table, row));
            let Some(span) = same.or_else(|| matches.find(table, row)) else {
                continue;
            };
            last = Some(span);
            let first = row - span.offset;
            // SAFETY: the span has an entity for each row.
            let after = &unsafe { slice::from_raw_parts(span.entities, span.len) }[first + 1..];
            at += entities.run_length(at, &after[..after.len().min(places.end - at)]);
            let rows = first..first + (at - first_place);
            let visit = |row: usize, _, item| visit(first_place + (row - first), item);
            // SAFETY: these are the rows of distinct entities at `places`.
            unsafe { self.walk(span, rows, visit) };
        }
    }
}

/// Runs `job` for each number below `jobs` on rayon, and starts no more once one has panicked.
#[cfg(feature = "threads")]
fn spread(jobs: usize, job: impl Fn(usize) + Sync + Send) {
    use rayon::prelude::*;
    (0..jobs).into_par_iter().panic_fuse().for_each(job);
}

#[cfg(feature = "threads")]
impl<Q: Fields> Query<'_, Q> {
    /// Readies the borrows for threads, and returns how many of `count` rows make one job.
    fn share_out(&mut self, count: usize) -> usize {
        let threads = rayon::current_num_threads();
        self.matches.borrows.withstand(2 * threads);
        tierra_core::host::job_size(count)
    }
}

impl<P, M, Q> QuerySource<Q> for Storage<P, M>
where
    P: PositionComponent<M> + ComponentId,
    M: 'static,
    Q: Fields + 'static,
{
    type Query<'w> = Query<'w, Q>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Query<'w, Q>, HostError> {
        let world = &*world;
        // SAFETY: the link's queries live as long as its world.
        unsafe { Query::prepare(self, world, |binding| binding.link.query::<Q>(world)) }
    }
}

// Items cannot outlive a call, which has the query to itself. `Entities` has no repeats, and spans
// do not overlap.
impl<P, M, Q> TierQuery<Storage<P, M>> for Query<'_, Q>
where
    P: PositionComponent<M> + ComponentId,
    M: 'static,
    Q: Fields,
{
    type Item<'a> = Q::Item<'a>;

    fn lend<R>(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        borrower: impl FnOnce(Vec<Option<Q::Item<'_>>>) -> R,
    ) -> R {
        // The borrower may well take the items to other threads.
        #[cfg(feature = "threads")]
        self.share_out(entities.len());
        let mut items: Vec<_> = entities.iter().map(|_| None).collect();
        let keep = |at: usize, item| items[at] = Some(item);
        // SAFETY: see above.
        unsafe { self.rows().pick(entities, 0..entities.len(), keep) };
        borrower(items)
    }

    #[inline]
    fn visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        visit: impl FnMut(usize, Q::Item<'_>),
    ) {
        // SAFETY: see above.
        unsafe { self.rows().pick(entities, 0..entities.len(), visit) }
    }

    #[inline]
    fn visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P, M>>,
        mut visit: impl FnMut(Entity, Q::Item<'_>),
    ) {
        let rows = self.rows();
        for span in rows.marked(marked.tier()) {
            // SAFETY: see above.
            unsafe { rows.walk(span, 0..span.len, |_, entity, item| visit(entity, item)) }
        }
    }

    #[cfg(feature = "threads")]
    fn par_visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P, M>>,
        visit: impl Fn(usize, Q::Item<'_>) + Sync,
    ) where
        for<'a> Q::Item<'a>: Send,
    {
        let size = self.share_out(entities.len());
        let rows = &self.rows();
        spread(entities.len().div_ceil(size), |job| {
            // SAFETY: see above; each place goes to one job.
            unsafe { rows.pick(entities, job * size..(job + 1) * size, &visit) }
        });
    }

    #[cfg(feature = "threads")]
    fn par_visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P, M>>,
        visit: impl Fn(Entity, Q::Item<'_>) + Sync,
    ) where
        for<'a> Q::Item<'a>: Send,
    {
        let size = self.share_out(marked.count());
        let rows = &self.rows();
        let spans = &self.matches.spans;
        let jobs: Vec<_> = (rows.marked(marked.tier()))
            .filter_map(|span| Some((spans.element_offset(span)?, span.len)))
            .flat_map(|(span, len)| (0..len).step_by(size).map(move |first| (span, first)))
            .collect();
        spread(jobs.len(), |job| {
            let (span, first) = jobs[job];
            let span = rows.span(span);
            let share = first..span.len.min(first + size);
            // SAFETY: see above; each row goes to one job.
            unsafe { rows.walk(span, share, |_, entity, item| visit(entity, item)) }
        });
    }
}

impl<P, M, Q> IterQuery<Storage<P, M>> for Query<'_, Q>
where
    P: PositionComponent<M> + ComponentId,
    M: 'static,
    Q: Fields,
{
    fn items<'a>(
        &'a mut self,
        entities: Entities<'a, Storage<P, M>>,
    ) -> impl Iterator<Item = Option<Q::Item<'a>>> {
        // The caller may well take the items to other threads.
        #[cfg(feature = "threads")]
        self.share_out(entities.len());
        let mut items: Vec<_> = entities.iter().map(|_| None).collect();
        let keep = |at: usize, item| items[at] = Some(item);
        // SAFETY: `Entities` has no repeats, and the query stays borrowed while the items live.
        unsafe { self.rows().pick(entities, 0..entities.len(), keep) };
        items.into_iter()
    }
}
