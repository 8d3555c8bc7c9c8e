//! The micro ECS's own queries.

use micro_ecs::ecs::World;
use micro_ecs::tiered::*;
use tierra::prelude::*;
use tierra::sim::HostError;

use crate::hosts::{Ballast, Pos};

#[test]
fn filters_and_optional_parts_work_and_bad_borrows_are_refused() -> Result<(), SimError> {
    let (mut world, mut other) = (World::new(), World::new());
    let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [9.0; 2], 1.0)?, Sweep::Off)?;
    let dispatch = sim.dispatch("push", Rates::new().every(Tier::Full, 1))?;
    let plain = world.spawn((Pos([0.0; 3]), Track::default()));
    let fast = world.spawn((Pos([1.0; 3]), Track::default(), 5.0_f32));
    let heavy = world.spawn((Pos([2.0; 3]), Track::default(), Ballast));
    sim.tick(&mut world, 1.0)?;
    sim.query::<(&mut Pos, Option<&f32>, Without<Ballast>)>(&mut world, dispatch)?
        .par_for_each(|(pos, speed, ()), step| pos.0[0] += speed.unwrap_or(&1.0) * step.dt);
    assert_eq!(
        [plain, fast, heavy].map(|it| world.get::<Pos>(it).unwrap().0[0]),
        [1.0, 6.0, 2.0]
    );

    let aliased = sim.query::<(&mut Pos, &Pos)>(&mut world, dispatch).err();
    assert!(matches!(
        aliased,
        Some(SimError::Host(HostError::Refused(_)))
    ));
    assert_eq!(sim.tick(&mut other, 1.0), Err(HostError::WrongWorld.into()));
    Ok(())
}
