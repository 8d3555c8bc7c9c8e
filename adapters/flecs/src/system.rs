//! flecs systems that visit what a dispatch selects.
#![allow(
    unsafe_code,
    reason = "the safe API does not lend a system's own query"
)]

use std::fmt;

use flecs_ecs::addons::system::{System, SystemBuilder};
use flecs_ecs::prelude::{
    ComponentId, EntityView, FlecsConstantId, SystemAPI, World, WorldProvider, flecs,
};
use flecs_ecs::sys;
use tierra_core::host::PositionComponent;
use tierra_core::sim::{Dispatch, Run, Step};

use crate::module::Reporter;
use crate::raw::Host;
use crate::{Fields, Query, Simulation, Storage};

/// Adds [`tiered`](Self::tiered) to flecs's system builder.
pub trait Tiered<'w, Q: Fields>: Sealed {
    /// Has the system visit only what `dispatch` selects, among the entities that its terms match.
    /// It belongs in a phase after [`BeginTick`](crate::BeginTick), as the default `OnUpdate` is.
    fn tiered<P: PositionComponent<M> + ComponentId, M: 'static>(
        &mut self,
        sim: &Simulation<P, M>,
        dispatch: Dispatch,
    ) -> TieredSystem<'_, 'w, Q, P, M>;
}

pub trait Sealed {}

impl<Q: Fields> Sealed for SystemBuilder<'_, Q> {}

impl<'w, Q: Fields> Tiered<'w, Q> for SystemBuilder<'w, Q> {
    fn tiered<P: PositionComponent<M> + ComponentId, M: 'static>(
        &mut self,
        sim: &Simulation<P, M>,
        dispatch: Dispatch,
    ) -> TieredSystem<'_, 'w, Q, P, M> {
        TieredSystem {
            builder: self,
            sim: sim.clone(),
            dispatch,
        }
    }
}

/// A tiered system that still needs its callback.
///
/// An error becomes a [`SimFailed`](crate::SimFailed) event and a line in flecs's log. A panic
/// leaves `world.progress()` at the end of the frame.
#[must_use = "a system is not built until it is given a callback"]
pub struct TieredSystem<'b, 'w, Q: Fields, P: PositionComponent<M> + ComponentId, M: 'static = ()> {
    builder: &'b mut SystemBuilder<'w, Q>,
    sim: Simulation<P, M>,
    dispatch: Dispatch,
}

impl<'w, Q, P, M> TieredSystem<'_, 'w, Q, P, M>
where
    Q: Fields + 'static,
    P: PositionComponent<M> + ComponentId,
    M: 'static,
{
    /// Calls `system` for each selected entity.
    pub fn each(
        self,
        mut system: impl FnMut(Q::Item<'_>, Step<'_, Storage<P, M>>) + 'static,
    ) -> System<'w> {
        self.run(move |_, run| run.for_each(&mut system))
    }

    /// As [`each`](Self::each), with the entity, whose world takes deferred commands.
    pub fn each_entity(
        self,
        mut system: impl FnMut(EntityView<'_>, Q::Item<'_>, Step<'_, Storage<P, M>>) + 'static,
    ) -> System<'w> {
        self.run(move |world, run| {
            run.for_each(|item, step| system(world.entity_from_id(step.entity()), item, step));
        })
    }

    /// As [`each`](Self::each), on the current rayon pool.
    pub fn par_each(
        self,
        system: impl Fn(Q::Item<'_>, Step<'_, Storage<P, M>>) + Sync + 'static,
    ) -> System<'w>
    where
        for<'a> Q::Item<'a>: Send,
    {
        self.run(move |_, run| run.par_for_each(&system))
    }

    /// Hands `system` the world and the whole run, once per frame.
    pub fn run(
        self,
        mut system: impl FnMut(&World, Run<'_, Storage<P, M>, Query<'_, Q>>) + 'static,
    ) -> System<'w> {
        let (sim, dispatch) = (self.sim, self.dispatch);
        let mut reporter = Reporter::new(&self.builder.world());
        let built = self.builder.run(move |it| {
            let (stage, world, id) = (it.world(), it.real_world(), *it.system());
            // SAFETY: a system that is running exists, and so does its query.
            let query = unsafe { (*sys::ecs_system_get(Host::of(&world).ptr, id.0)).query };
            // SAFETY: as above.
            let has_terms = unsafe { (*query).flags } & sys::EcsQueryMatchNothing == 0;
            // flecs ends the iterator of a system without terms, and leaves the others to it.
            let unfinished = match has_terms {
                true => {
                    it.fini();
                    None
                }
                false => Some(it),
            };
            reporter.guard(&world, id, || {
                let sim = sim.read()?;
                // SAFETY: the system's query outlives its run.
                let query = unsafe { Query::from_raw(sim.storage(), &world, query) }?;
                system(&stage, sim.run(dispatch, query)?);
                Ok(())
            });
            let end_iterator = || unfinished.into_iter().for_each(|it| it.fini());
            reporter.unwinding.resume_if_alone(&world, end_iterator);
        });
        // flecs would skip it until something matches, and the time owed would pile up meanwhile.
        built.remove(flecs::Empty::ID);
        built
    }
}

impl<Q: Fields, P: PositionComponent<M> + ComponentId, M: 'static> fmt::Debug
    for TieredSystem<'_, '_, Q, P, M>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut system = f.debug_struct("TieredSystem");
        system
            .field("dispatch", &self.dispatch)
            .finish_non_exhaustive()
    }
}
