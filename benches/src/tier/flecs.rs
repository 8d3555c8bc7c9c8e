//! The workload on flecs.

use flecs_ecs::prelude::*;
use tierra::flecs::{Sim, Storage, Track};
use tierra::sim::Dispatch;

use super::{Body, DT, Host, Pos, Rect, Vel};
use crate::flecs_heap;
use crate::heap::{self, HeapUse};

/// flecs.
pub struct Flecs {
    moving: Query<(&'static mut Pos, &'static Vel)>,
    // Fields drop in order, and a world panics if it goes before its queries.
    _world: World,
}

impl std::fmt::Debug for Flecs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Flecs").finish_non_exhaustive()
    }
}

impl Flecs {
    /// Column slices from a cached query are the fastest loop that flecs offers.
    #[inline]
    fn for_each_row(&self, update: impl Fn(&mut Pos, &Vel)) {
        self.moving.run(|mut table| {
            while table.next() {
                let (mut positions, velocities) =
                    (table.field_mut::<Pos>(0), table.field::<Vel>(1));
                let rows = positions
                    .as_mut_slice()
                    .iter_mut()
                    .zip(velocities.as_slice());
                rows.for_each(|(pos, vel)| update(pos, vel));
            }
        });
    }
}

impl Host for Flecs {
    const NAME: &'static str = "flecs";
    type Storage = Storage<Pos>;

    fn create() -> (Self, World) {
        flecs_heap::install();
        let world = World::new();
        let moving = world.query().set_cached().build();
        let _world = world.clone();
        (Self { moving, _world }, world)
    }

    fn spawn(world: &mut World, (pos, vel): Body, ask: bool) -> Entity {
        let entity = world.entity().set(pos).set(vel);
        if ask {
            entity.set(Track::default());
        }
        *entity
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.entity_from_id(entity).cloned::<&Pos>().0
    }

    fn plain(&mut self, _: &mut World) {
        self.for_each_row(|pos, vel| pos.advance(vel, DT));
    }

    fn scan(&mut self, _: &mut World, &near: &Rect) {
        self.for_each_row(move |pos, vel| pos.advance_within(vel, &near));
    }

    fn run(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.for_each(|(pos, vel), step| pos.advance(vel, step.dt));
    }

    fn think(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.par_for_each(|(pos, vel), step| pos.think(vel, step.dt));
    }

    fn measure<T>(work: impl FnOnce() -> T) -> (T, HeapUse) {
        let ((result, mut used), bytes) = flecs_heap::measure(|| heap::measure(work));
        used.net_bytes += bytes as isize;
        used.peak_bytes += bytes as isize;
        used.allocations += flecs_heap::allocations();
        (result, used)
    }
}
