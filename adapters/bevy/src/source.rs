//! `Sim::query` on a bare world.
#![allow(unsafe_code, reason = "it vouches for a query's access to the world")]

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::query::{IterQueryData, QueryFilter, QueryState};
use bevy_ecs::world::World;
use tierra_core::host::QuerySource;
use tierra_core::sim::HostError;

use crate::prepared::Prepared;
use crate::query::Access;
use crate::{Position, Query, Storage};

/// The query for `D` with the filter `F`, as in
/// `sim.query::<Filtered<&mut Pos, Without<Frozen>>>(&mut world, dispatch)`.
///
/// As in `World::query`, `Added` and `Changed` mean since the last `World::clear_trackers`.
pub struct Filtered<D, F>(PhantomData<fn(D, F)>);

impl<D, F> fmt::Debug for Filtered<D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filtered").finish_non_exhaustive()
    }
}

/// A query's state, which is a system's or the cache's.
pub(crate) enum Lease<'a, T> {
    Borrowed(&'a T),
    Shared(Arc<T>),
}

impl<T> Deref for Lease<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Borrowed(state) => state,
            Self::Shared(state) => state,
        }
    }
}

/// The state of each query that has run, so that the next run need not allocate.
#[derive(Default)]
pub(crate) struct QueryCache(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl QueryCache {
    /// A state that has been refreshed on `world`.
    fn prepare<D, F, P>(&self, world: &mut World) -> Arc<Prepared<D, F, P>>
    where
        D: IterQueryData + 'static,
        F: QueryFilter + 'static,
        P: Position,
    {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let at = cache.iter().position(|it| it.is::<Prepared<D, F, P>>());
        let mut cached = at.and_then(|at| cache.swap_remove(at).downcast().ok());
        // Before its first tick, a simulation can be shown any number of worlds.
        let prepared = match cached.as_mut().and_then(Arc::<Prepared<D, F, P>>::get_mut) {
            Some(prepared) if prepared.world == world.id() => {
                prepared.refresh(world.as_unsafe_world_cell_readonly());
                cached
            }
            _ => None,
        };
        let prepared = prepared.unwrap_or_else(|| {
            // This is where Bevy refuses a query that conflicts with itself.
            let native = QueryState::new(world);
            let mut prepared = Prepared::new(world, native);
            prepared.refresh(world.as_unsafe_world_cell_readonly());
            Arc::new(prepared)
        });
        cache.push(prepared.clone());
        prepared
    }
}

impl<P, D, F> QuerySource<Filtered<D, F>> for Storage<P>
where
    P: Position,
    D: IterQueryData + 'static,
    F: QueryFilter + 'static,
{
    type Query<'w> = Query<'w, D, F, P>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Self::Query<'w>, HostError> {
        self.check(world.id())?;
        let prepared = Lease::Shared(self.queries.prepare(world));
        let access = Access {
            last_run: world.last_change_tick(),
            this_run: world.change_tick(),
            world: world.as_unsafe_world_cell(),
        };
        // SAFETY: the state is fresh, and the world is held exclusively for `'w`.
        Ok(unsafe { Query::new(prepared, access) })
    }
}

impl<P: Position, D: IterQueryData + 'static> QuerySource<D> for Storage<P> {
    type Query<'w> = Query<'w, D, (), P>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Self::Query<'w>, HostError> {
        QuerySource::<Filtered<D, ()>>::query(self, world)
    }
}
