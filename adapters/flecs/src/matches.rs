//! Lets flecs evaluate a query, and notes where the data of its results lies.
//!
//! So every kind of filter means what it means to flecs, and no flecs iterator is open while a
//! system runs: a panic has no C frames to cross.
#![allow(unsafe_code, reason = "it reads the results of a C iterator")]

use std::ptr;

use flecs_ecs::sys;
use tierra_core::sim::HostError::{self, Refused};

use crate::components::Ids;
use crate::fields::Demand;
use crate::locks::{Borrows, Conflict, Lock};
use crate::raw::{Host, Table};

/// Where one field's values lie for a span.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    /// One per row, from here on. Null for an optional field that is absent.
    Column(*mut u8),
    /// One for all rows: a singleton's, a prefab's or a parent's.
    Shared(*mut u8),
    /// In the sparse storage of this id.
    Sparse(u64),
}

/// Consecutive rows of one table that the query matches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub table: Table,
    pub offset: usize,
    pub len: usize,
    pub entities: *const u64,
    /// Where its fields start in [`Matches::sources`].
    pub first_source: usize,
    /// Whether all of them are [`Source::Column`].
    pub plain: bool,
}

/// A query's results among tracked entities.
#[derive(Debug, Default)]
pub(crate) struct Matches {
    pub demands: Vec<Demand>,
    /// By table and offset, and without overlaps.
    pub spans: Vec<Span>,
    pub sources: Vec<Source>,
    pub borrows: Borrows,
}

impl Matches {
    pub fn clear(&mut self) {
        self.borrows.release();
        self.demands.clear();
        self.spans.clear();
        self.sources.clear();
    }

    /// Finds the results, and borrows their columns for `self.demands`. Returns the cursor of the
    /// innermost iterator that was open before, or null.
    ///
    /// # Safety
    /// `query` is live and belongs to `host`, which is not running on several threads.
    pub unsafe fn gather(
        &mut self,
        host: Host<'_>,
        ids: &Ids,
        query: *const sys::ecs_query_t,
    ) -> Result<*mut sys::ecs_stack_cursor_t, HostError> {
        let outer;
        // SAFETY: as the caller promises. The iterator ends by itself, or is ended here.
        unsafe {
            if (*query).flags & sys::EcsQueryMatchThis == 0 {
                return Err(Refused("the query has no term for the visited entity"));
            }
            if ((*query).field_count as usize) < self.demands.len() {
                return Err(Refused("the query joins some of its fields with `or`"));
            }
            let mut it = sys::ecs_query_iter(host.ptr, query);
            outer = (*it.priv_.stack_cursor).prev;
            while sys::ecs_query_next(&mut it) {
                if it.count == 0 || !host.table_has(Table(it.table), ids.tracked) {
                    // Change detection need not think these rows written.
                    it.flags |= sys::EcsIterSkip;
                } else if let Err(error) = self.note(host, &it) {
                    sys::ecs_iter_fini(&mut it);
                    return Err(error);
                }
            }
        }
        self.spans
            .sort_unstable_by_key(|span| (span.table, span.offset));
        let overlap = |[a, b]: &[Span; 2]| a.table == b.table && a.offset + a.len > b.offset;
        if self.spans.array_windows().any(overlap) {
            return Err(Refused(
                "the query matches an entity more than once; use `Any` in place of a wildcard",
            ));
        }
        match self.borrows.acquire() {
            Ok(()) => Ok(outer),
            Err(Conflict::Caller) => Err(Refused(
                "the query's components are borrowed already, by the caller",
            )),
            Err(Conflict::Fields) => Err(Refused(
                "the query's components are borrowed already, by another field: one writes a \
                 column from which another reads, as when a visited entity is also the parent or \
                 prefab of one; copy the shared value into a second component",
            )),
        }
    }

    /// # Safety
    /// `it` is on a result that has rows, and a field for each demand.
    unsafe fn note(&mut self, host: Host<'_>, it: &sys::ecs_iter_t) -> Result<(), HostError> {
        let (table, offset) = (Table(it.table), it.offset as usize);
        let first_source = self.sources.len();
        for field in 0..self.demands.len() {
            // SAFETY: as the caller promises.
            let source = unsafe { self.source(host, it, field) }?;
            self.sources.push(source);
        }
        let sources = &self.sources[first_source..];
        self.spans.push(Span {
            table,
            offset,
            len: it.count as usize,
            // SAFETY: the table has rows.
            entities: unsafe { table.entities() }[offset..].as_ptr(),
            first_source,
            plain: sources.iter().all(|it| matches!(it, Source::Column(_))),
        });
        Ok(())
    }

    /// A builder can change a term in any way after its type has set it up, so nothing is trusted.
    ///
    /// # Safety
    /// `it` is on a result that has rows, and `field` is one of its fields.
    unsafe fn source(
        &mut self,
        host: Host<'_>,
        it: &sys::ecs_iter_t,
        field: usize,
    ) -> Result<Source, HostError> {
        let demand = self.demands[field];
        if it.set_fields & (1 << field) == 0 {
            return match demand.optional {
                true => Ok(Source::Column(ptr::null_mut())),
                false => Err(Refused("a field that can be absent must be an `Option`")),
            };
        }
        // SAFETY: the iterator has each of these for each field.
        let (id, owner, record) = unsafe {
            let record = (*it.trs.add(field)).as_ref();
            (*it.ids.add(field), *it.sources.add(field), record)
        };
        // SAFETY: the world is live, and has matched this id.
        let type_of = |id| unsafe { sys::ecs_get_typeid(host.ptr, id) };
        if id != demand.component && type_of(id) != demand.component {
            return Err(Refused(
                "a term matches another type than that of its field",
            ));
        }
        if owner != 0 && demand.writes {
            return Err(Refused(
                "a singleton, inherited or otherwise shared component cannot be lent mutably",
            ));
        }
        let (lock, source) = match record.filter(|record| record.column >= 0) {
            Some(record) => {
                let home = Table(record.hdr.table);
                let row = match owner {
                    0 => (home.0 == it.table).then_some(it.offset as usize),
                    _ => host.locate(owner).filter(|at| at.0 == home).map(|at| at.1),
                };
                let row = row.ok_or(Refused("flecs has a stale result for this query"))?;
                // SAFETY: the record names a column of its table, which has this row.
                let start = unsafe {
                    let column = sys::ecs_table_get_column(home.0, record.column.into(), 0);
                    column.cast::<u8>().add(row * demand.size)
                };
                let source = match owner {
                    0 => Source::Column(start),
                    _ => Source::Shared(start),
                };
                (Lock::Column(home, record.column), source)
            }
            None => {
                let component = host.component(id);
                if component.is_null() || it.row_fields & (1 << field) == 0 {
                    return Err(Refused("a term fetches no data for its field"));
                }
                let source = match owner {
                    0 => Source::Sparse(id),
                    _ => Source::Shared(host.get::<u8>(owner, id).cast_mut()),
                };
                (Lock::Sparse(component), source)
            }
        };
        self.borrows.want(lock, field, demand.writes);
        Ok(source)
    }

    /// The span that has this row of `table`.
    #[inline]
    pub fn find(&self, table: Table, row: usize) -> Option<&Span> {
        let after = self
            .spans
            .partition_point(|span| (span.table, span.offset) <= (table, row));
        self.spans[..after]
            .last()
            .filter(|span| span.contains(table, row))
    }
}

impl Span {
    #[inline]
    pub fn contains(&self, table: Table, row: usize) -> bool {
        self.table == table && row.wrapping_sub(self.offset) < self.len
    }
}
