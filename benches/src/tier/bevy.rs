//! The workload on Bevy. Every loop bypasses change detection, Tierra's and the baselines alike.

use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::{Sim, Storage, Track};
use tierra::sim::Dispatch;

use super::{Body, DT, Host, Pos, Rect, Vel};

impl Component for Pos {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

impl Component for Vel {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

/// Bevy.
#[derive(Debug)]
pub struct Bevy(QueryState<(&'static mut Pos, &'static Vel)>);

impl Bevy {
    /// Column slices are the fastest loop that Bevy offers.
    #[inline]
    fn for_each_row(&mut self, world: &mut World, update: impl Fn(&mut Pos, &Vel)) {
        let tables = self.0.query_mut(world).contiguous_iter_inner();
        for (mut positions, velocities) in tables.unwrap() {
            let rows = positions.bypass_change_detection().iter_mut();
            rows.zip(velocities).for_each(|(pos, vel)| update(pos, vel));
        }
    }
}

impl Host for Bevy {
    const NAME: &'static str = "bevy";
    type Storage = Storage<Pos>;

    fn create() -> (Self, World) {
        let mut world = World::new();
        (Self(world.query()), world)
    }

    fn spawn(world: &mut World, (pos, vel): Body, ask: bool) -> Entity {
        if ask {
            world.spawn((pos, vel, Track::default())).id()
        } else {
            world.spawn((pos, vel)).id()
        }
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.get::<Pos>(entity).unwrap().0
    }

    fn plain(&mut self, world: &mut World) {
        self.for_each_row(world, |pos, vel| pos.advance(vel, DT));
    }

    fn scan(&mut self, world: &mut World, &near: &Rect) {
        self.for_each_row(world, move |pos, vel| pos.advance_within(vel, &near));
    }

    fn run(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.for_each(|(mut pos, vel), step| pos.bypass_change_detection().advance(vel, step.dt));
    }

    fn think(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.par_for_each(|(mut pos, vel), step| pos.bypass_change_detection().think(vel, step.dt));
    }
}
