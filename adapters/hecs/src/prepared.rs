//! Random access to a world without allocating.

use std::any::Any;
use std::cell::RefCell;

use hecs::{Entity, PreparedQuery, PreparedView, Query, World};
use tierra_core::host::{AgentStorage, Entities};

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

/// Visits each entity of a list with its place there, and its item if the view has one.
#[inline(always)]
pub(crate) fn walk<S: AgentStorage<Entity = Entity>, Q: Query>(
    view: &mut PreparedView<'_, Q>,
    entities: Entities<'_, S>,
    mut visit: impl FnMut(usize, Entity, Option<Q::Item<'_>>),
) {
    /// Enough lookups to keep a processor's loads in flight.
    const BATCH: usize = 64;
    let mut rest = entities.iter();
    for first in (0..entities.len()).step_by(BATCH) {
        let end = entities.len().min(first + BATCH);
        let id = |at| entities.get(at).map_or(0, Entity::id);
        if id(end - 1).wrapping_sub(id(first)) as usize > 2 * BATCH {
            // In a scattered list each lookup misses the cache. In a loop of their own, the misses
            // overlap.
            let batch = rest.clone().take(BATCH);
            std::hint::black_box(batch.filter(|&it| view.contains(it)).count());
        }
        for (at, entity) in (first..end).zip(&mut rest) {
            visit(at, entity, view.get_mut(entity));
        }
    }
}
