//! `TierQuery`: runs a query over the entities that a dispatch selected.

use std::fmt;

use tierra_core::host::{Entities, PositionComponent, QuerySource, TierQuery};
use tierra_core::sim::HostError;

use super::{Fetch, Storage, Tracked};
use crate::ecs::{Component, World};

/// The query `Q`, borrowing a world's stores. `Sim::query` makes one.
pub struct Query<'w, Q: Fetch> {
    // Asking for `Tracked` too skips entities that have left since the tick began.
    views: <(Q, &'static Tracked) as Fetch>::Views<'w>,
}

impl<P: PositionComponent + Component, Q: Fetch> QuerySource<Q> for Storage<P> {
    type Query<'w> = Query<'w, Q>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Query<'w, Q>, HostError> {
        self.check(world)?;
        let views = <(Q, &Tracked)>::borrow(&mut world.stores());
        Ok(Query {
            views: views.or(Err(HostError::Refused(
                "the query borrows a store that it writes",
            )))?,
        })
    }
}

impl<P: PositionComponent + Component, Q: Fetch> TierQuery<Storage<P>> for Query<'_, Q> {
    type Item<'a> = Q::Item<'a>;

    // The one required method. Parallel and checkerboard runs are built on it.
    fn lend<R>(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        borrower: impl FnOnce(Vec<Option<Q::Item<'_>>>) -> R,
    ) -> R {
        let entities: Vec<_> = entities.iter().collect();
        let (views, tracked) = &mut self.views;
        let mut items = Q::split(views, &entities);
        for (item, &entity) in items.iter_mut().zip(&entities) {
            item.take_if(|_| !tracked.members.contains(entity));
        }
        borrower(items)
    }

    // Optional: a serial run needs no list of items.
    fn visit_listed(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        mut visit: impl FnMut(usize, Q::Item<'_>),
    ) {
        for (at, entity) in entities.iter().enumerate() {
            if let Some((item, _)) = <(Q, &Tracked)>::get(&mut self.views, entity) {
                visit(at, item);
            }
        }
    }
}

impl<Q: Fetch> fmt::Debug for Query<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}
