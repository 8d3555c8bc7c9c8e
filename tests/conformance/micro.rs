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

#[test]
fn an_agent_with_a_flat_position_comes_back_to_its_floor() -> Result<(), Box<dyn std::error::Error>>
{
    use tierra::agent::{Agent, Agents};
    use tierra::path::{MovementClass, Moves, Passable};
    use tierra::tile::{self, schema, shape};

    schema! { struct Tower { Wall: bool } }
    let tiles = tile::World::<Tower>::dense(shape!([4, 4, 3], [4, 4, 1]))?;
    let (mut world, grid) = (World::new(), Grid::flat([0.0; 2], [4.0; 2], 4.0)?);
    let mut sim = Sim::<[f32; 2]>::new(grid.clone(), Sweep::Off)?;
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new())?;
    let guard = world.spawn(([0.5_f32, 0.5], Agent::new()));
    agents.sync(&mut sim, &mut world, &tiles)?;
    agents.place(&tiles, guard, [1, 1, 2])?;
    let away = sim.add_realm(grid);
    for (realm, on_board) in [(RealmId::MAIN, true), (away, false), (RealmId::MAIN, true)] {
        sim.transfer(guard, realm)?;
        sim.tick(&mut world, 1.0)?;
        agents.tick(&mut sim, &mut world, &tiles)?;
        agents.validate(&mut sim, &mut world, &tiles)?;
        assert_eq!(agents.tile(guard)?, on_board.then_some([1, 1, 2].into()));
    }
    Ok(())
}
