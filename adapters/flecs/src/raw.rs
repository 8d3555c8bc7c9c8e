//! The few calls of flecs's C API that the adapter needs, with their preconditions checked.
#![allow(
    unsafe_code,
    reason = "the safe API takes 600 ns per entity, and trusts stale ids"
)]

use std::marker::PhantomData;
use std::{iter, ptr, slice};

use flecs_ecs::prelude::{World, WorldProvider};
use flecs_ecs::sys;

/// A live world, never one of its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Host<'w> {
    pub ptr: *mut sys::ecs_world_t,
    world: PhantomData<&'w World>,
}

/// A table. Its holder must not keep it across a structural change, which may delete it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Table(pub *mut sys::ecs_table_t);

/// Keeps a world deferred, and then leaves it as it was.
pub(crate) struct Deferral<'w> {
    host: Host<'w>,
    was_suspended: bool,
}

impl Drop for Deferral<'_> {
    fn drop(&mut self) {
        let host = self.host;
        // A system may have ended or suspended the deferral by itself.
        if !host.is_deferred() {
            host.begin_or_resume();
        }
        // SAFETY: the world is live, and is deferred at each call.
        unsafe {
            sys::ecs_defer_end(host.ptr);
            if self.was_suspended && host.is_deferred() {
                sys::ecs_defer_suspend(host.ptr);
            }
        }
    }
}

impl<'w> Host<'w> {
    #[inline]
    pub fn of(world: &'w World) -> Self {
        // SAFETY: a `World` is a live world or stage.
        unsafe { Self::from_ptr(sys::ecs_get_world(world.world_ptr().cast()).cast_mut()) }
    }

    /// # Safety
    /// `ptr` is a world that lives for `'w`.
    #[inline]
    pub unsafe fn from_ptr(ptr: *mut sys::ecs_world_t) -> Self {
        let world = PhantomData;
        Self { ptr, world }
    }

    /// Whether the world has any of these `EcsWorld*` flags.
    pub fn has_flag(self, flags: u32) -> bool {
        // SAFETY: the world is live.
        unsafe { sys::ecs_world_get_flags(self.ptr) & flags != 0 }
    }

    pub fn is_deferred(self) -> bool {
        // SAFETY: the world is live.
        unsafe { sys::ecs_is_deferred(self.ptr) }
    }

    /// Defers a world that is not deferred now, and says whether it had been suspended.
    fn begin_or_resume(self) -> bool {
        // SAFETY: the world is live. flecs has no call that asks, but a suspended world is the
        // only one on which a first deferral fails.
        unsafe {
            let suspended = !sys::ecs_defer_begin(self.ptr);
            if suspended {
                sys::ecs_defer_resume(self.ptr);
            }
            suspended
        }
    }

    /// Holds back structural changes until the result is dropped. If the caller has suspended a
    /// deferral, they wait for the end of that one.
    #[inline]
    pub fn defer(self) -> Deferral<'w> {
        let was_deferred = self.is_deferred();
        let was_suspended = !was_deferred && self.begin_or_resume();
        if was_deferred || was_suspended {
            // SAFETY: the world is live.
            unsafe { sys::ecs_defer_begin(self.ptr) };
        }
        Deferral {
            host: self,
            was_suspended,
        }
    }

    /// Whether the world is inside a deferral that has been suspended.
    pub fn is_suspended(self) -> bool {
        !self.is_deferred() && self.defer().was_suspended
    }

    pub fn entity_count(self) -> i32 {
        // SAFETY: the world is live.
        unsafe { sys::ecs_get_entities(self.ptr).alive_count }
    }

    #[inline]
    pub fn is_alive(self, entity: u64) -> bool {
        // SAFETY: the world is live, and any id but zero may be asked about.
        entity != 0 && unsafe { sys::ecs_is_alive(self.ptr, entity) }
    }

    /// The table and row of `entity`, if it is alive.
    #[inline]
    pub fn locate(self, entity: u64) -> Option<(Table, usize)> {
        // SAFETY: a live entity has a record.
        let record = self
            .is_alive(entity)
            .then(|| unsafe { *sys::ecs_record_find(self.ptr, entity) })?;
        let row = (record.row & sys::ECS_ROW_MASK) as usize;
        (!record.table.is_null()).then_some((Table(record.table), row))
    }

    /// Whether `entity` is alive and has its own `id`.
    pub fn owns(self, entity: u64, id: u64) -> bool {
        self.locate(entity)
            .is_some_and(|(table, _)| self.table_has(table, id))
    }

    // Each change checks its entity afresh, since the last one may have run the game's observers.
    pub fn add(self, entity: u64, id: u64) {
        if self.is_alive(entity) {
            // SAFETY: the world and the entity are live.
            unsafe { sys::ecs_add_id(self.ptr, entity, id) }
        }
    }

    pub fn remove(self, entity: u64, id: u64) {
        if self.is_alive(entity) {
            // SAFETY: the world and the entity are live.
            unsafe { sys::ecs_remove_id(self.ptr, entity, id) }
        }
    }

    /// The component `id` of `entity`, be it its own, inherited or sparse; or null.
    pub fn get<T>(self, entity: u64, id: u64) -> *const T {
        match self.is_alive(entity) {
            // SAFETY: the world and the entity are live.
            true => unsafe { sys::ecs_get_id(self.ptr, entity, id).cast() },
            false => ptr::null(),
        }
    }

    /// As [`get`](Self::get), without inheritance.
    pub fn get_own<T>(self, entity: u64, id: u64) -> *mut T {
        match self.is_alive(entity) {
            // SAFETY: the world and the entity are live.
            true => unsafe { sys::ecs_get_mut_id(self.ptr, entity, id).cast() },
            false => ptr::null_mut(),
        }
    }

    /// The record of `id`, or null if nothing has used it.
    pub fn component(self, id: u64) -> *mut sys::ecs_component_record_t {
        // SAFETY: the world is live.
        unsafe { sys::flecs_components_get(self.ptr, id) }
    }

    /// The tables that have `id` and at least one row.
    pub fn tables(self, id: u64) -> impl Iterator<Item = Table> {
        let component = self.component(id);
        let mut cursor = sys::ecs_table_cache_iter_t {
            cur: ptr::null(),
            next: ptr::null(),
            iter_fill: false,
            iter_empty: false,
        };
        // SAFETY: the record is this world's.
        let any =
            !component.is_null() && unsafe { sys::flecs_component_iter(component, &mut cursor) };
        iter::from_fn(move || {
            // SAFETY: the cursor has been started, and yields the records of live tables.
            let record =
                any.then(|| unsafe { sys::flecs_component_next(&mut cursor).as_ref() })??;
            Some(Table(record.hdr.table))
        })
        .filter(|table| table.len() > 0)
    }

    #[inline]
    pub fn table_has(self, table: Table, id: u64) -> bool {
        // SAFETY: the world and the table are live.
        unsafe { sys::ecs_table_has_id(self.ptr, table.0, id) }
    }

    /// The start of the column of `id`, or null if the table stores none.
    #[inline]
    pub fn column<T>(self, table: Table, id: u64) -> *mut T {
        // SAFETY: the world and the table are live, and the index is the table's own.
        unsafe {
            match sys::ecs_table_get_column_index(self.ptr, table.0, id) {
                ..0 => ptr::null_mut(),
                index => sys::ecs_table_get_column(table.0, index, 0).cast(),
            }
        }
    }
}

impl Table {
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: the table is live.
        unsafe { sys::ecs_table_count(self.0) as usize }
    }

    pub fn column_count(self) -> i16 {
        // SAFETY: the table is live.
        unsafe { sys::ecs_table_column_count(self.0) as i16 }
    }

    /// Whether it has this `EcsTable*` flag.
    #[inline]
    pub fn has_flag(self, flag: u32) -> bool {
        // SAFETY: the table is live.
        unsafe { sys::ecs_table_has_flags(self.0, flag) }
    }

    /// Starts to load a row that is about to change table, so that the cache misses of several
    /// such moves overlap.
    #[inline]
    pub fn warm(self, row: usize) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        // SAFETY: the table is live, flecs only computes these addresses, and SSE is present.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            let cell = |at: i16| sys::ecs_table_get_column(self.0, at.into(), row as i32);
            let id = sys::ecs_table_entities(self.0).wrapping_add(row);
            _mm_prefetch::<_MM_HINT_T0>(id.cast());
            (0..self.column_count()).for_each(|at| _mm_prefetch::<_MM_HINT_T0>(cell(at).cast()));
        }
        let _ = row;
    }

    /// Whether flecs's queries see it by default.
    pub fn is_active(self) -> bool {
        !self.has_flag(sys::EcsTableIsPrefab) && !self.has_flag(sys::EcsTableIsDisabled)
    }

    /// # Safety
    /// The table has a row, and sees no structural change during `'a`.
    #[inline]
    pub unsafe fn entities<'a>(self) -> &'a [u64] {
        // SAFETY: a table with rows has an id for each.
        unsafe { slice::from_raw_parts(sys::ecs_table_entities(self.0), self.len()) }
    }
}
