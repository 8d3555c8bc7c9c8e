//! The system parameter that runs a dispatch.
#![allow(unsafe_code, reason = "`SystemParam` is an unsafe trait")]

use std::fmt;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryFilter, ReadOnlyQueryData};
use bevy_ecs::system::{
    ReadOnlySystemParam, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError,
};
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use tierra_core::sim::{Dispatch, Run, SimError};

use crate::prepared::{OnlyTracked, Prepared};
use crate::query::Access;
use crate::source::Lease;
use crate::{Position, Sim, Simulation, Storage, Tracked, WorldTransform};

/// A `Query<D, F>` that visits what a dispatch selects.
///
/// It only reads the [`Simulation`], so Bevy can run such systems side by side. It conflicts with
/// other parameters just as the query would.
///
/// An item cannot outlive its visit, nor can a visit reach the query that it came from.
pub struct Tiered<'w, 's, D, F = (), P = WorldTransform>
where
    D: IterQueryData + 'static,
    F: QueryFilter + 'static,
    P: Position,
{
    simulation: Res<'w, Simulation<P>>,
    prepared: &'s Prepared<D, F, P>,
    access: Access<'w>,
}

type TieredRun<'a, D, F, P> = Run<'a, Storage<P>, crate::Query<'a, D, F, P>>;

impl<'w, 's, D: IterQueryData, F: QueryFilter, P: Position> Tiered<'w, 's, D, F, P> {
    /// Prepares to run the dispatch that is registered under `name`.
    #[inline]
    pub fn run(&mut self, name: &str) -> Result<TieredRun<'_, D, F, P>, SimError> {
        let dispatch = self.simulation.find_dispatch(name);
        self.run_dispatch(dispatch.ok_or_else(|| SimError::NoSuchDispatch(name.into()))?)
    }

    /// Prepares to run `dispatch`.
    #[inline]
    pub fn run_dispatch(&mut self, dispatch: Dispatch) -> Result<TieredRun<'_, D, F, P>, SimError> {
        self.simulation.storage().check(self.access.world.id())?;
        // SAFETY: `get_param` refreshed the state, the system has declared its access, and `self`
        // stays borrowed.
        let query = unsafe { crate::Query::new(Lease::Borrowed(self.prepared), self.access) };
        self.simulation.run(dispatch, query)
    }

    /// The simulation. The borrow is not one of `self`, so a visit can use it.
    pub fn sim(&self) -> &'w Sim<P> {
        Res::clone(&self.simulation).into_inner()
    }

    /// The plain query, over the tracked entities of every tier.
    pub fn query(&mut self) -> Query<'_, 's, D, (F, With<Tracked<P>>)> {
        let (native, access) = (&self.prepared.native, self.access);
        // SAFETY: as in `run_dispatch`.
        unsafe {
            native.query_unchecked_manual_with_ticks(access.world, access.last_run, access.this_run)
        }
    }
}

type Native<'a, D, F, P> = Query<'a, 'a, D, OnlyTracked<F, P>>;

// SAFETY: it declares the access of the resource and of the native query, and makes no other.
unsafe impl<D: IterQueryData, F: QueryFilter, P: Position> SystemParam for Tiered<'_, '_, D, F, P> {
    type State = (
        <Res<'static, Simulation<P>> as SystemParam>::State,
        Prepared<D, F, P>,
    );
    type Item<'w, 's> = Tiered<'w, 's, D, F, P>;

    fn init_state(world: &mut World) -> Self::State {
        let native = Native::<D, F, P>::init_state(world);
        (
            Res::<Simulation<P>>::init_state(world),
            Prepared::new(world, native),
        )
    }

    fn init_access(
        (simulation, prepared): &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Res::<Simulation<P>>::init_access(simulation, meta, access, world);
        Native::<D, F, P>::init_access(&prepared.native, meta, access, world);
    }

    #[inline]
    unsafe fn get_param<'w, 's>(
        (simulation, prepared): &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        this_run: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        prepared.refresh(world);
        Ok(Tiered {
            // SAFETY: the caller grants the access that `init_access` declared.
            simulation: unsafe { Res::get_param(simulation, meta, world, this_run)? },
            prepared,
            access: Access {
                world,
                last_run: meta.get_last_run(),
                this_run,
            },
        })
    }
}

// SAFETY: the query only reads, and so does the resource.
unsafe impl<D: ReadOnlyQueryData, F: QueryFilter, P: Position> ReadOnlySystemParam
    for Tiered<'_, '_, D, F, P>
{
}

impl<D: IterQueryData, F: QueryFilter, P: Position> fmt::Debug for Tiered<'_, '_, D, F, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tiered").finish_non_exhaustive()
    }
}
