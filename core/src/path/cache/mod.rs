//! Routes and fields kept under a byte budget.

mod fields;
mod lru;
mod routes;

pub use fields::FieldCache;
pub use routes::RouteCache;

use crate::path::Goal;

/// How a cache has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Requests answered from the cache.
    pub hits: u64,
    /// Requests that needed a search, because the entry was absent or out of date.
    pub misses: u64,
    /// The entries that it holds.
    pub entries: usize,
    /// What they are charged, which is never more than the budget.
    pub bytes: usize,
}

fn goal_bytes(goal: &Goal) -> usize {
    match goal {
        Goal::Nearest(tiles) => size_of_val(&**tiles),
        _ => 0,
    }
}
