//! Keeps the rows that a dispatch lends where they are.
//!
//! Deferring the world is not enough, since safe code can suspend the deferral, and a query with
//! `order_by` sorts tables even while deferred. flecs checks for both only in debug builds, and
//! then aborts. Three guards take the place of that check:
//!
//! - flecs's tracing callback runs before a change begins, so a panic there refuses it cleanly.
//! - The swap hook of `Tracked`, which every lent table has, undoes the swap and panics.
//! - Its other hooks learn of a change when it is too late to undo, and stop the process.
#![allow(
    unsafe_code,
    reason = "the safe API has neither the tracing callback nor hooks for moves"
)]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::{mem, ptr};

use flecs_ecs::prelude::WorldRef;
use flecs_ecs::sys;

use crate::Tracked;
use crate::binding::{Link, lock};
use crate::raw::{Host, Table};

/// The tables of one world that are lent now.
#[derive(Debug, Default)]
pub(crate) struct Loans {
    /// The number of loans, so that a hook takes no lock while there is none.
    open: AtomicUsize,
    issued: AtomicU64,
    tables: Mutex<Vec<(Terms, Table)>>,
}

// SAFETY: the pointers are followed only by hooks, which flecs runs for whoever has the world.
unsafe impl Send for Loans {}
// SAFETY: as above.
unsafe impl Sync for Loans {}

/// How the world stood when a loan began.
#[derive(Clone, Copy, Debug)]
struct Terms {
    serial: u64,
    world: *mut sys::ecs_world_t,
    entities: i32,
    /// The innermost iterator that was open, or null.
    iterator: *mut sys::ecs_stack_cursor_t,
}

thread_local! {
    /// This thread's loans. The tracing callback is not told which world it is called for.
    static HELD: RefCell<Vec<(Terms, Arc<Link>)>> = const { RefCell::new(Vec::new()) };
    /// The swaps that a new query has made, until they are undone.
    static SWAPS: RefCell<Vec<Swap>> = const { RefCell::new(Vec::new()) };
    /// Set while two rows are put back.
    static UNDOING: Cell<bool> = const { Cell::new(false) };
}

/// Two rows of a lent table that a sort has exchanged.
struct Swap {
    world: *mut sys::ecs_world_t,
    table: Table,
    rows: [usize; 2],
}

impl Swap {
    /// # Safety
    /// The swap is complete, and the table has not changed since.
    unsafe fn undo(self) {
        let [a, b] = self.rows.map(|row| row as i32);
        UNDOING.set(true);
        // SAFETY: as the caller promises.
        unsafe { sys::ecs_table_swap_rows(self.world, self.table.0, a, b) };
        UNDOING.set(false);
    }
}

/// Guards some tables until it is dropped, which must happen before the deferral ends.
pub(crate) struct Loan {
    link: Arc<Link>,
    terms: Terms,
}

impl Loan {
    pub fn new(
        host: Host<'_>,
        link: &Arc<Link>,
        iterator: *mut sys::ecs_stack_cursor_t,
        tables: impl Iterator<Item = Table>,
    ) -> Self {
        let terms = Terms {
            serial: link.loans.issued.fetch_add(1, Relaxed),
            world: host.ptr,
            entities: host.entity_count(),
            iterator,
        };
        lock(&link.loans.tables).extend(tables.map(|table| (terms, table)));
        link.loans.open.fetch_add(1, Relaxed);
        HELD.with_borrow_mut(|held| held.push((terms, link.clone())));
        let link = link.clone();
        Self { link, terms }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let (loans, Terms { serial, world, .. }) = (&self.link.loans, self.terms);
        loans.open.fetch_sub(1, Relaxed);
        lock(&loans.tables).retain(|(terms, _)| terms.serial != serial);
        let is_other = |(terms, _): &(Terms, _)| (terms.serial, terms.world) != (serial, world);
        _ = HELD.try_with(|held| held.borrow_mut().retain(is_other));
    }
}

impl Loans {
    #[inline]
    pub fn is_any_open(&self) -> bool {
        self.open.load(Relaxed) > 0
    }
}

/// Adds the guards to the hooks of `Tracked`, whose context is its [`Link`].
pub(crate) fn install(hooks: &mut sys::ecs_type_hooks_t) {
    hooks.move_ = Some(refuse_swap);
    hooks.move_ctor = Some(copy);
    hooks.move_dtor = Some(relocate);
    hooks.ctor_move_dtor = Some(relocate);
    // SAFETY: flecs has set its OS API before the first world, and reads this field only to call it.
    OTHER_TRACER.get_or_init(|| unsafe {
        (&raw mut sys::ecs_os_api.perf_trace_push_).replace(Some(before_operation))
    });
}

/// The game's own tracing callback, which is still called.
static OTHER_TRACER: OnceLock<sys::ecs_os_api_perf_trace_t> = OnceLock::new();

unsafe extern "C-unwind" fn before_operation(
    file: *const c_char,
    line: usize,
    name: *const c_char,
) {
    while let Ok(Some(swap)) = SWAPS.try_with(|swaps| swaps.borrow_mut().pop()) {
        // SAFETY: this is the first operation since the sort, and the latest swap goes first.
        unsafe { swap.undo() };
    }
    let is_suspended = |(terms, link): &(Terms, Arc<Link>)| {
        // SAFETY: a loan outlives its world only if it was leaked, and the link knows of that.
        let host = unsafe { Host::from_ptr(terms.world) };
        // flecs itself suspends the deferral to set up a new observer or cached query, which
        // touches no lent table. It has made an entity for it by then.
        !link.is_world_gone() && !host.is_deferred() && host.entity_count() == terms.entities
    };
    // SAFETY: flecs passes null or a C string.
    let moves_rows = || unsafe {
        !name.is_null() && [c"flecs.commit", c"flecs.delete"].contains(&CStr::from_ptr(name))
    };
    if HELD.try_with(|held| held.borrow().iter().any(is_suspended)) == Ok(true) && moves_rows() {
        panic!("tierra: a dispatch is lending components, so its deferral cannot be suspended");
    }
    if let Some(Some(other)) = OTHER_TRACER.get() {
        // SAFETY: these are the arguments that flecs would have passed.
        unsafe { other(file, line, name) };
    }
}

/// The lent table whose column of `Tracked` holds `value`, and the row.
///
/// # Safety
/// `link` belongs to the world whose hook is running.
unsafe fn find_lent(link: &Link, value: *mut c_void) -> Option<(Terms, Table, usize)> {
    if !link.loans.is_any_open() || UNDOING.get() {
        return None;
    }
    lock(&link.loans.tables).iter().find_map(|&(terms, table)| {
        // SAFETY: the world is running a hook.
        let host = unsafe { Host::from_ptr(terms.world) };
        // A leaked loan is still open when its world is dropped, but nothing can use it.
        if host.has_flag(sys::EcsWorldQuit | sys::EcsWorldFini) {
            return None;
        }
        let column = host.column::<Tracked>(table, link.ids.tracked);
        let row = value.addr().checked_sub(column.addr())? / size_of::<Tracked>();
        (row < table.len()).then_some((terms, table, row))
    })
}

/// Stops the process if `value` is in a lent table, whose references are about to dangle.
///
/// # Safety
/// As for [`find_lent`].
#[inline]
pub(crate) unsafe fn abort_if_lent(link: &Link, value: *mut c_void) {
    // SAFETY: as the caller promises.
    if unsafe { find_lent(link, value) }.is_some() {
        eprintln!("tierra: a call that flecs did not defer has moved rows that a dispatch lends");
        std::process::abort();
    }
}

type TypeInfo = *const sys::ecs_type_info_t;

unsafe extern "C-unwind" fn copy(to: *mut c_void, from: *mut c_void, count: i32, _: TypeInfo) {
    // SAFETY: flecs passes two arrays of `count` values, which own nothing.
    unsafe { ptr::copy(from.cast::<Tracked>(), to.cast(), count as usize) };
}

/// flecs calls this when it fills the row of an entity that has left, or moves a whole column.
unsafe extern "C-unwind" fn relocate(to: *mut c_void, from: *mut c_void, count: i32, ty: TypeInfo) {
    // SAFETY: this is a hook of `Tracked`.
    unsafe {
        abort_if_lent(&*(*ty).hooks.ctx.cast(), from);
        copy(to, from, count, ty);
    }
}

/// flecs assigns one row of a table to another only in the middle of swapping them.
unsafe extern "C-unwind" fn refuse_swap(
    to: *mut c_void,
    from: *mut c_void,
    count: i32,
    ty: TypeInfo,
) {
    // SAFETY: this is a hook of `Tracked`, and both rows exist.
    unsafe {
        let link = &*(*ty).hooks.ctx.cast::<Link>();
        let (Some((terms, table, a)), Some((.., b))) = (find_lent(link, to), find_lent(link, from))
        else {
            return copy(to, from, count, ty);
        };
        let (world, rows) = (terms.world, [a, b]);
        let swap = Swap { world, table, rows };
        let iterator = link.innermost_iterator(&WorldRef::from_ptr(world));
        let Some(iterator) = iterator.ok().filter(|&it| it != terms.iterator) else {
            // No iterator has been opened, so the query is being built, which a panic would leave
            // half done. Building ends with a traced operation, and that puts the rows back.
            SWAPS.with_borrow_mut(|swaps| swaps.push(swap));
            return copy(to, from, count, ty);
        };
        // The columns before this one are swapped already. Finish the swap, and then reverse it.
        let first = sys::ecs_table_get_column_index(terms.world, table.0, link.ids.tracked);
        for column in first..table.column_count().into() {
            let cell = |row| sys::ecs_table_get_column(table.0, column, row as i32).cast::<u8>();
            let size = sys::ecs_table_get_column_size(table.0, column);
            ptr::swap_nonoverlapping(cell(a), cell(b), size);
        }
        swap.undo();

        // The panic skips the end of the sorting query's iterator, which flecs would report.
        let mut it: sys::ecs_iter_t = mem::zeroed();
        (it.world, it.priv_.stack_cursor) = (world, iterator);
        sys::ecs_iter_fini(&mut it);
    }
    panic!("tierra: a query with `order_by` cannot sort a table that a dispatch is lending");
}
