//! flecs's own borrows, which its safe API checks before it hands out a reference.
//!
//! A lock is a counter: a reader adds one and a writer takes one away. An attempt that fails still
//! counts, and then panics. So the adapter takes back its own failures, and repairs the counters
//! that it holds after a system's.
#![allow(unsafe_code, reason = "the locks are only reachable through the C API")]

use flecs_ecs::sys;

use crate::raw::{Host, Table};

/// What one lock guards. Like a [`Table`], it must not outlast a structural change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lock {
    Column(Table, i16),
    Sparse(*mut sys::ecs_component_record_t),
}

impl Lock {
    /// Adds one, and says whether that made the counter positive.
    #[inline]
    fn raise(self) -> bool {
        // SAFETY: the column or the record is live.
        !unsafe {
            match self {
                Self::Column(table, at) => sys::flecs_table_column_lock_read_begin(table.0, at),
                Self::Sparse(record) => sys::flecs_sparse_id_record_lock_read_begin(record),
            }
        }
    }

    /// Takes one away, and says whether the counter was zero.
    #[inline]
    fn lower(self) -> bool {
        // SAFETY: the column or the record is live.
        !unsafe {
            match self {
                Self::Column(table, at) => sys::flecs_table_column_lock_write_begin(table.0, at),
                Self::Sparse(record) => sys::flecs_sparse_id_record_lock_write_begin(record),
            }
        }
    }

    fn shift(self, by: i32) {
        (0..by).for_each(|_| _ = self.raise());
        (by..0).for_each(|_| _ = self.lower());
    }

    /// Sets the counter to zero, and returns what it was. flecs has no call that reads it.
    fn reset(self) -> i32 {
        let mut level = -1;
        while !self.raise() {
            level -= 1;
        }
        while !self.lower() {
            level += 1;
        }
        self.raise();
        level
    }

    fn is_free(self) -> bool {
        let free = self.lower();
        self.raise();
        free
    }
}

/// One field's need of a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    lock: Lock,
    field: usize,
    writes: bool,
    /// The counter before this claim.
    found: i32,
}

/// Who has a lock that a dispatch needs.
pub(crate) enum Conflict {
    Caller,
    /// Two of the dispatch's own fields need it.
    Fields,
}

/// The locks of one dispatch.
#[derive(Debug, Default)]
pub(crate) struct Borrows {
    claims: Vec<Claim>,
    /// How many of the claims are in force.
    held: usize,
    /// How many times over they are.
    depth: i32,
}

impl Borrows {
    #[inline]
    pub fn want(&mut self, lock: Lock, field: usize, writes: bool) {
        self.claims.push(Claim {
            lock,
            field,
            writes,
            found: 0,
        });
    }

    /// Takes what is wanted, up to the first conflict.
    pub fn acquire(&mut self) -> Result<(), Conflict> {
        // Several ranges of rows can share a column.
        self.claims.sort_unstable();
        self.claims.dedup();
        let clash = |[a, b]: &[Claim; 2]| a.lock == b.lock && (a.writes || b.writes);
        if self.claims.array_windows().any(clash) {
            return Err(Conflict::Fields);
        }
        self.depth = 1;
        for claim in &mut self.claims {
            claim.found = claim.lock.reset();
            if claim.found < 0 || claim.writes && claim.found > 0 {
                claim.lock.shift(claim.found);
                return Err(Conflict::Caller);
            }
            claim.lock.shift(claim.found + claim.direction());
            self.held += 1;
        }
        Ok(())
    }

    /// Keeps the locks shut through this many failed attempts, as one per thread can come at once.
    #[cfg(feature = "threads")]
    pub fn withstand(&mut self, attempts: usize) {
        let extra = (attempts as i32 + 1 - self.depth).max(0);
        self.depth += extra;
        for claim in &self.claims[..self.held] {
            claim.lock.shift(extra * claim.direction());
        }
    }

    pub fn release(&mut self) {
        let unwinding = std::thread::panicking();
        for claim in self.claims[..self.held].iter().rev() {
            let others = claim.lock.reset() - self.depth;
            claim.lock.shift(match (claim.writes, unwinding) {
                (true, _) => 0,
                (false, true) => others.max(claim.found),
                (false, false) => others.max(0),
            });
        }
        self.claims.clear();
        self.held = 0;
    }
}

impl Claim {
    fn direction(&self) -> i32 {
        if self.writes { -1 } else { 1 }
    }
}

/// Whether any column is borrowed, or the sparse storage of `position`. It visits every table.
pub(crate) fn any_borrowed(host: Host<'_>, position: u64) -> bool {
    use flecs_ecs::core::{FlecsConstantId, ecs_pair, flecs};

    // flecs files each table under its parent, or under zero.
    let parents = [0, flecs::Wildcard::ID].map(|parent| ecs_pair(flecs::ChildOf::ID, parent));
    let tables = parents.into_iter().flat_map(|id| host.tables(id));
    let columns =
        tables.flat_map(|table| (0..table.column_count()).map(move |at| Lock::Column(table, at)));
    let sparse = Some(host.component(position)).filter(|record| !record.is_null());
    !columns.chain(sparse.map(Lock::Sparse)).all(Lock::is_free)
}
