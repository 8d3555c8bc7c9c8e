//! The workload on hecs.

use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::{Sim, Storage, Track};
use tierra::sim::Dispatch;

use super::{Body, DT, Host, Pos, Rect, Vel};

/// hecs.
#[derive(Debug)]
pub struct Hecs;

/// Column slices are the fastest loop that hecs offers.
#[inline]
fn for_each_row(world: &World, update: impl Fn(&mut Pos, &Vel)) {
    for archetype in world.archetypes() {
        if let (Some(mut positions), Some(velocities)) =
            (archetype.get::<&mut Pos>(), archetype.get::<&Vel>())
        {
            positions
                .iter_mut()
                .zip(velocities.iter())
                .for_each(|(pos, vel)| update(pos, vel));
        }
    }
}

impl Host for Hecs {
    const NAME: &'static str = "hecs";
    type Storage = Storage<Pos>;

    fn create() -> (Self, World) {
        (Self, World::new())
    }

    fn spawn(world: &mut World, (pos, vel): Body, ask: bool) -> Entity {
        if ask {
            world.spawn((pos, vel, Track::default()))
        } else {
            world.spawn((pos, vel))
        }
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.get::<&Pos>(entity).unwrap().0
    }

    fn plain(&mut self, world: &mut World) {
        for_each_row(world, |pos, vel| pos.advance(vel, DT));
    }

    fn scan(&mut self, world: &mut World, &near: &Rect) {
        for_each_row(world, move |pos, vel| pos.advance_within(vel, &near));
    }

    fn run(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.for_each(|(pos, vel), step| pos.advance(vel, step.dt));
    }

    fn think(&mut self, sim: &Sim<Pos>, world: &mut World, dispatch: Dispatch) {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.par_for_each(|(pos, vel), step| pos.think(vel, step.dt));
    }
}
