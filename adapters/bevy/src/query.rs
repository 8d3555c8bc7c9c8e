//! Runs a Bevy query over a dispatch's entities.
#![allow(
    unsafe_code,
    reason = "Bevy fetches a query's rows only through `unsafe`"
)]

use std::fmt;
use std::ops::Range;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::Entity;
use bevy_ecs::query::{IterQueryData, QueryFilter};
use bevy_ecs::storage::{Table, TableRow};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
#[cfg(feature = "threads")]
use rayon::prelude::*;
#[cfg(feature = "threads")]
use tierra_core::host::job_size;
use tierra_core::host::{Entities, IterQuery, Marked, TierQuery};

use crate::prepared::Prepared;
use crate::rows::{RowFinder, fills};
use crate::source::Lease;
use crate::{Position, Storage};

/// The Bevy query for `D` with the filter `F`, borrowing a world. `Sim::query` and
/// [`Tiered`](crate::Tiered) make one.
pub struct Query<'w, D: IterQueryData + 'static, F: QueryFilter + 'static, P: Position> {
    prepared: Lease<'w, Prepared<D, F, P>>,
    access: Access<'w>,
}

/// A world, and the span of its change ticks that counts as new.
#[derive(Clone, Copy)]
pub(crate) struct Access<'w> {
    pub world: UnsafeWorldCell<'w>,
    pub last_run: Tick,
    pub this_run: Tick,
}

/// One thread's place in the world.
struct Cursor<'a, D: IterQueryData, F: QueryFilter, P: Position> {
    prepared: &'a Prepared<D, F, P>,
    world: UnsafeWorldCell<'a>,
    data: D::Fetch<'a>,
    filter: F::Fetch<'a>,
}

impl<'a, D: IterQueryData, F: QueryFilter, P: Position> Cursor<'a, D, F, P> {
    /// Moves to `archetype`, if the query matches it, and returns its table either way.
    #[inline(always)]
    fn enter(&mut self, archetype: &'a Archetype) -> (&'a Table, bool) {
        // SAFETY: only the fetches read or write a column, within the query's access.
        let table = unsafe { &self.world.storages().tables[archetype.table_id()] };
        let matches = self.prepared.matches(archetype.id());
        if matches {
            // SAFETY: the fetches were made from these states, which match the archetype.
            unsafe {
                D::set_archetype(&mut self.data, &self.prepared.data, archetype, table);
                F::set_archetype(&mut self.filter, &self.prepared.filter, archetype, table);
            }
        }
        (table, matches)
    }

    /// # Safety
    /// `entity` is at `row` of the last archetype entered, which matched, and no item of it lives.
    #[inline(always)]
    unsafe fn fetch(&mut self, entity: Entity, row: TableRow) -> Option<D::Item<'a, 'a>> {
        // SAFETY: these are the conditions of both calls.
        unsafe {
            if !F::filter_fetch(&self.prepared.filter, &mut self.filter, entity, row) {
                return None;
            }
            D::fetch(&self.prepared.data, &mut self.data, entity, row)
        }
    }

    /// Visits the entities at `places` in a list.
    ///
    /// # Safety
    /// No other cursor visits those places while its items live.
    #[inline]
    unsafe fn walk_list(
        mut self,
        entities: Entities<'_, Storage<P>>,
        places: Range<usize>,
        mut visit: impl FnMut(usize, D::Item<'a, 'a>),
    ) {
        let mut finder = RowFinder::new(self.world.entities(), self.world.archetypes());
        let mut matches = false;
        let (mut at, end) = (places.start, places.end.min(entities.len()));
        while at < end {
            let run = finder.find_run(entities, at..end, |archetype| {
                let table;
                (table, matches) = self.enter(archetype);
                table
            });
            let Some((rows, handles)) = run else {
                at += 1;
                continue;
            };
            if matches {
                let visit = |offset, _, item| visit(at + offset, item);
                // SAFETY: the finder has entered the run's archetype, and lists have no repeats.
                unsafe { self.walk_rows(rows.start, handles, visit) };
            }
            at += rows.len();
        }
    }

    /// A counted loop over consecutive rows, which the compiler can vectorise.
    ///
    /// # Safety
    /// `entities` are in the rows from `first` on, and [`fetch`](Self::fetch) is safe for each.
    #[inline(always)]
    unsafe fn walk_rows(
        &mut self,
        first: usize,
        entities: &[Entity],
        mut visit: impl FnMut(usize, Entity, D::Item<'a, 'a>),
    ) {
        let rows = first as u32..(first + entities.len()) as u32;
        for (offset, (row, &entity)) in rows.zip(entities).enumerate() {
            // SAFETY: a range never yields `u32::MAX`, and the caller promises the rest.
            let item =
                unsafe { self.fetch(entity, TableRow::new(row.try_into().unwrap_unchecked())) };
            if let Some(item) = item {
                visit(offset, entity, item);
            }
        }
    }

    /// Visits the entities at `places` in an archetype.
    ///
    /// # Safety
    /// No other cursor visits those places while its items live.
    #[inline]
    unsafe fn walk_archetype(
        mut self,
        archetype: &'a Archetype,
        places: Range<u32>,
        mut visit: impl FnMut(Entity, D::Item<'a, 'a>),
    ) {
        let (table, true) = self.enter(archetype) else {
            return;
        };
        let span = places.start as usize..places.end as usize;
        if fills(archetype, table) {
            let visit = |_, entity, item| visit(entity, item);
            // SAFETY: the table's rows are the archetype's.
            unsafe { self.walk_rows(span.start, &table.entities()[span], visit) };
        } else {
            for entity in &archetype.entities()[span] {
                // SAFETY: the archetype says that the entity is at this row.
                if let Some(item) = unsafe { self.fetch(entity.id(), entity.table_row()) } {
                    visit(entity.id(), item);
                }
            }
        }
    }
}

impl<'w, D: IterQueryData, F: QueryFilter, P: Position> Query<'w, D, F, P> {
    /// # Safety
    /// `prepared` has been refreshed on this world, and for `'w` nothing else changes the world's
    /// structure or makes an access that conflicts with the query's.
    #[inline]
    pub(crate) unsafe fn new(prepared: Lease<'w, Prepared<D, F, P>>, access: Access<'w>) -> Self {
        Self { prepared, access }
    }

    #[inline(always)]
    fn cursor(&self) -> Cursor<'_, D, F, P> {
        let Access {
            world,
            last_run,
            this_run,
        } = self.access;
        let prepared = &*self.prepared;
        // SAFETY: the conditions of `new`.
        unsafe {
            Cursor {
                prepared,
                world,
                data: D::init_fetch(world, &prepared.data, last_run, this_run),
                filter: F::init_fetch(world, &prepared.filter, last_run, this_run),
            }
        }
    }

    #[inline]
    fn archetype(&self, id: ArchetypeId) -> &Archetype {
        &self.access.world.archetypes()[id]
    }
}

// Each method holds the query exclusively and lets no item outlive it, so its cursors are the only
// ones.
impl<D: IterQueryData, F: QueryFilter, P: Position> TierQuery<Storage<P>> for Query<'_, D, F, P> {
    type Item<'a> = D::Item<'a, 'a>;

    fn lend<R>(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        borrower: impl FnOnce(Vec<Option<Self::Item<'_>>>) -> R,
    ) -> R {
        let mut items: Vec<_> = (0..entities.len()).map(|_| None).collect();
        let keep = |at: usize, item| items[at] = Some(item);
        // SAFETY: it is the only cursor.
        unsafe { self.cursor().walk_list(entities, 0..entities.len(), keep) };
        borrower(items)
    }

    #[inline]
    fn visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        visit: impl FnMut(usize, Self::Item<'_>),
    ) {
        // SAFETY: it is the only cursor.
        unsafe { self.cursor().walk_list(entities, 0..entities.len(), visit) };
    }

    #[inline]
    fn visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P>>,
        mut visit: impl FnMut(Entity, Self::Item<'_>),
    ) {
        for &id in self.prepared.marked(marked.tier()) {
            let (cursor, archetype) = (self.cursor(), self.archetype(id));
            // SAFETY: each archetype gets one cursor.
            unsafe { cursor.walk_archetype(archetype, 0..archetype.len(), &mut visit) };
        }
    }

    #[cfg(feature = "threads")]
    fn par_visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        visit: impl Fn(usize, Self::Item<'_>) + Sync,
    ) where
        for<'a> Self::Item<'a>: Send,
    {
        let size = job_size(entities.len());
        let starts = (0..entities.len()).into_par_iter().step_by(size);
        // SAFETY: the jobs' places do not overlap.
        starts.for_each(|at| unsafe { self.cursor().walk_list(entities, at..at + size, &visit) });
    }

    #[cfg(feature = "threads")]
    fn par_visit_marked(
        &mut self,
        marked: Marked<'_, Storage<P>>,
        visit: impl Fn(Entity, Self::Item<'_>) + Sync,
    ) where
        for<'a> Self::Item<'a>: Send,
    {
        let size = job_size(marked.count());
        let archetypes = self.prepared.marked(marked.tier());
        archetypes.par_iter().for_each(|&id| {
            let len = self.archetype(id).len();
            (0..len).into_par_iter().step_by(size).for_each(|at| {
                let places = at..at.saturating_add(size as u32).min(len);
                let archetype = self.archetype(id);
                // SAFETY: the jobs' places do not overlap.
                unsafe { self.cursor().walk_archetype(archetype, places, &visit) };
            });
        });
    }
}

impl<D: IterQueryData, F: QueryFilter, P: Position> IterQuery<Storage<P>> for Query<'_, D, F, P> {
    fn items<'a>(
        &'a mut self,
        entities: Entities<'a, Storage<P>>,
    ) -> impl Iterator<Item = Option<D::Item<'a, 'a>>> {
        let (mut cursor, mut matches) = (self.cursor(), false);
        let mut finder = RowFinder::new(cursor.world.entities(), cursor.world.archetypes());
        entities.iter().map(move |entity| {
            let row = finder.find(entity, |archetype| {
                let table;
                (table, matches) = cursor.enter(archetype);
                table
            })?;
            // SAFETY: the finder has entered the entity's archetype, lists have no repeats, and
            // the query stays borrowed for as long as the items live.
            matches.then(|| unsafe { cursor.fetch(entity, row) })?
        })
    }
}

impl<D: IterQueryData, F: QueryFilter, P: Position> fmt::Debug for Query<'_, D, F, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}
