//! Overwrites one component on a list of entities, and tells flecs as `set` would.
#![allow(unsafe_code, reason = "the safe API takes 600 ns per entity")]

use std::ptr;

use flecs_ecs::sys;

use crate::raw::{Deferral, Host, Table};

/// It defers the world while it lives, so that no observer moves the rows that it holds.
pub(super) struct Writer<'w, T> {
    host: Host<'w>,
    id: u64,
    has_hook: bool,
    table: Option<Table>,
    entities: &'w [u64],
    /// Null if the table stores none.
    column: *mut T,
    /// The row after the last one, which a list tends to name next.
    next: usize,
    /// Whether an observer or a hook wants each write. Change detection needs only one per table.
    is_watched: bool,
    is_dirty: bool,
    _deferral: Deferral<'w>,
}

impl<'w, T> Writer<'w, T> {
    /// # Safety
    /// `id` is that of `T`, which nothing else borrows while the writer lives.
    pub unsafe fn new(host: Host<'w>, id: u64) -> Self {
        // SAFETY: the world is live.
        let hooks = unsafe { sys::ecs_get_type_info(host.ptr, id).as_ref() };
        Self {
            host,
            id,
            has_hook: hooks.is_some_and(|info| info.hooks.on_set.is_some()),
            table: None,
            entities: &[],
            column: ptr::null_mut(),
            next: 0,
            is_watched: false,
            is_dirty: false,
            _deferral: host.defer(),
        }
    }

    /// Lends the entity's own component to `change`, which says whether it changed it. Returns
    /// whether there was one.
    #[inline(always)]
    pub fn update(&mut self, entity: u64, change: impl FnOnce(&mut T) -> bool) -> bool {
        let guess = |row: &usize| self.entities.get(*row) == Some(&entity);
        let near = (self.next..self.next + 3).find(guess);
        let Some(row) = near.or_else(|| self.seek(entity)) else {
            return false;
        };
        self.next = row + 1;
        let value = match self.column.is_null() {
            true => self.host.get_own::<T>(entity, self.id),
            // SAFETY: the column has this row.
            false => unsafe { self.column.add(row) },
        };
        // SAFETY: it is null or the entity's component, which nothing else borrows.
        let Some(value) = (unsafe { value.as_mut() }) else {
            return false;
        };
        if change(value) && (self.is_watched || !self.is_dirty) {
            self.is_dirty = true;
            // SAFETY: the entity is live, and has the component.
            unsafe { sys::ecs_modified_id(self.host.ptr, entity, self.id) };
        }
        true
    }

    /// Enters the entity's table, and returns its row.
    #[inline(never)]
    fn seek(&mut self, entity: u64) -> Option<usize> {
        let (table, row) = self.host.locate(entity)?;
        if self.table.replace(table) != Some(table) {
            // SAFETY: the table has a row, and the world is deferred.
            self.entities = unsafe { table.entities() };
            self.column = self.host.column(table, self.id);
            self.is_watched =
                self.has_hook || self.column.is_null() || table.has_flag(sys::EcsTableHasOnSet);
            self.is_dirty = false;
        }
        Some(row)
    }
}
