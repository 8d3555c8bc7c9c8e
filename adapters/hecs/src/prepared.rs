//! Random access to a world without allocating.

use std::any::Any;
use std::cell::RefCell;

use hecs::{PreparedQuery, PreparedView, Query, World};

thread_local! {
    // A plain view allocates its table each time. A prepared one keeps it, but is not `Send`.
    static PREPARED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Runs `body` with a view of `Q`.
#[inline]
pub(crate) fn with_view<Q: Query + 'static, R>(
    world: &mut World,
    body: impl FnOnce(PreparedView<'_, Q>) -> R,
) -> R {
    // It leaves the cache while in use, so that `body` may come here again.
    let cached = PREPARED.with_borrow_mut(|cache| {
        let at = cache
            .iter()
            .position(|entry| entry.is::<PreparedQuery<Q>>())?;
        cache.swap_remove(at).downcast().ok()
    });
    let mut prepared: Box<PreparedQuery<Q>> = cached.unwrap_or_default();
    let result = body(prepared.view_mut(world));
    PREPARED.with_borrow_mut(|cache| cache.push(prepared));
    result
}
