//! hecs's own queries and traps.

use tierra::hecs::hecs::{CommandBuffer, Entity, With, Without, World};
use tierra::hecs::prelude::*;
use tierra::sim::HostError;

use crate::hosts::{Ballast, Pos};

/// A world after one tick, with an entity at each x in `tier`, and a dispatch for that tier.
fn scene<const N: usize>(tier: Tier, xs: [f32; N]) -> (World, Sim<Pos>, Dispatch, [Entity; N]) {
    let mut world = World::new();
    let mut sim = Sim::new(Grid::flat([0.0; 2], [100.0; 2], 10.0).unwrap(), Sweep::Off).unwrap();
    let dispatch = sim.dispatch("all", Rates::new().every(tier, 1)).unwrap();
    let entities = xs.map(|x| world.spawn((Pos([x, 0.0, 0.0]), Track::default())));
    sim.tiers().reset(tier);
    sim.tick(&mut world, 1.0).unwrap();
    (world, sim, dispatch, entities)
}

#[test]
fn filters_optional_parts_and_commands_work_in_marked_and_listed_tiers() -> Result<(), SimError> {
    for tier in [Tier::Full, Tier::Coarse] {
        let (mut world, mut sim, dispatch, [plain, fast, heavy]) = scene(tier, [0.0, 1.0, 2.0]);
        world.insert_one(fast, 5.0_f32).unwrap();
        world.insert_one(heavy, Ballast).unwrap();
        let mut commands = CommandBuffer::new();
        let run =
            sim.query::<Without<(Entity, &mut Pos, Option<&f32>), &Ballast>>(&mut world, dispatch)?;
        run.for_each(|(entity, pos, speed), step| match speed {
            Some(speed) => pos.0[0] += speed * step.dt,
            None => {
                commands.despawn(entity);
                commands.spawn((Pos([50.0; 3]), Track::default()));
            }
        });
        commands.run_on(&mut world);
        assert_eq!(
            [fast, heavy].map(|it| world.get::<&Pos>(it).unwrap().0[0]),
            [6.0, 2.0]
        );
        assert!(
            sim.owed(dispatch, heavy)?.is_zero(),
            "selection consumes the time"
        );
        let report = sim.tick(&mut world, 1.0)?;
        assert_eq!(
            (report.joined, report.left, sim.id(plain).is_ok()),
            (1, 1, false)
        );
    }
    Ok(())
}

#[test]
fn a_marker_gives_an_existing_query_tiers() -> Result<(), SimError> {
    let (mut world, mut sim, _, [near, _]) = scene(Tier::Dormant, [5.0, 95.0]);
    sim.tiers()
        .promote(Zone::sphere([0.0; 2], 9.0)?, Tier::Full);
    sim.tick(&mut world, 1.0)?;
    assert_eq!(
        world
            .query_mut::<With<Entity, &FullTier>>()
            .into_iter()
            .collect::<Vec<_>>(),
        [near]
    );
    Ok(())
}

#[test]
fn an_id_repeated_after_clear_is_another_entity() -> Result<(), SimError> {
    for explicit in [false, true] {
        let (mut world, mut sim, dispatch, [old]) = scene(Tier::Coarse, [5.0]);
        world.clear();
        let new = world.spawn((Pos([55.0, 0.0, 0.0]),));
        assert_eq!(new, old);
        match explicit {
            true => _ = sim.track(&mut world, new)?,
            false => world.insert_one(new, Track::default()).unwrap(),
        }
        sim.query::<&Pos>(&mut world, dispatch)?
            .for_each(|_, _| panic!("it has not joined yet"));
        for _ in 0..2 {
            sim.tick(&mut world, 1.0)?;
            assert_eq!(
                (
                    sim.id(new)?.get(),
                    sim.locate(new)?.unwrap().cell.x,
                    sim.stats().entities
                ),
                (1, 5, 1)
            );
        }
    }
    Ok(())
}

#[test]
fn take_moves_an_entity_between_simulations() -> Result<(), SimError> {
    let (mut here, mut ours, _, [leaver, _]) = scene(Tier::Full, [5.0, 15.0]);
    let (mut there, mut theirs, _, [_, other]) = scene(Tier::Dormant, [25.0, 35.0]);
    let arrived = there.spawn(here.take(leaver).unwrap());
    // Ours gets one back in the same tick, so its count does not change.
    let swapped = here.spawn(there.take(other).unwrap());
    for (sim, world, entity, cell) in [
        (&mut ours, &mut here, swapped, 3),
        (&mut theirs, &mut there, arrived, 0),
    ] {
        let report = sim.tick(world, 1.0)?;
        assert_eq!(
            (
                report.joined,
                report.left,
                sim.locate(entity)?.unwrap().cell.x
            ),
            (1, 1, cell)
        );
    }
    assert!(here.satisfies::<&FullTier>(swapped) && !there.satisfies::<&FullTier>(arrived));

    World::new().spawn(here.take(swapped).unwrap());
    assert_eq!(ours.tick(&mut here, 1.0)?.left, 1);
    Ok(())
}

#[test]
fn removing_tracked_untracks_even_if_it_is_kept() -> Result<(), SimError> {
    let (mut world, mut sim, _, [entity]) = scene(Tier::Full, [5.0]);
    let kept = world.remove_one::<Tracked>(entity).unwrap();
    assert_eq!(sim.tick(&mut world, 1.0)?.left, 1);
    assert!(!world.satisfies::<&FullTier>(entity));
    sim.track(&mut world, entity)?;
    drop(kept);
    assert_eq!(sim.tick(&mut world, 1.0)?.left, 0);
    Ok(())
}

#[test]
fn a_simulation_has_one_world_and_a_world_one_simulation() -> Result<(), SimError> {
    let (mut world, mut sim, dispatch, [entity]) = scene(Tier::Full, [5.0]);
    let (mut twin, ..) = scene(Tier::Full, [5.0]);
    assert_eq!(sim.tick(&mut twin, 1.0), Err(HostError::WrongWorld.into()));
    assert_eq!(
        sim.query::<&Pos>(&mut twin, dispatch).err(),
        Some(HostError::WrongWorld.into())
    );

    let mut second = Sim::<Pos>::new(Grid::flat([0.0; 2], [9.0; 2], 1.0)?, Sweep::Off)?;
    assert_eq!(
        second.tick(&mut world, 1.0),
        Err(HostError::WorldTaken.into())
    );
    drop(sim);
    second.tick(&mut world, 1.0)?;
    assert_eq!(second.locate(entity)?.unwrap().cell.x, 5);
    Ok(())
}

#[cfg(feature = "glam")]
#[test]
fn a_glam_vector_is_a_position_on_either_plane() -> Result<(), SimError> {
    use tierra::space::Cell;

    let mut world = World::new();
    let mut sim = Sim::<glam::Vec2>::new(Grid::flat_xz([0.0; 2], [100.0; 2], 10.0)?, Sweep::Off)?;
    let entity = world.spawn((glam::vec2(15.0, 25.0), Track::default()));
    for (z, cell) in [(25.0, 2), (30.4, 2), (45.0, 4)] {
        world.get::<&mut glam::Vec2>(entity).unwrap().y = z;
        sim.tick(&mut world, 1.0)?;
        assert_eq!(sim.locate(entity)?.unwrap().cell, Cell::new(1, 0, cell));
    }
    Ok(())
}

#[test]
fn another_simulations_markers_earn_no_visit() -> Result<(), SimError> {
    let (mut source, _source_sim, _, travellers) = scene(Tier::Full, [1.0, 2.0]);
    let (mut world, mut sim, dispatch, [resident]) = scene(Tier::Full, [3.0]);
    let [tracked, stray] = travellers.map(|it| world.spawn(source.take(it).unwrap()));
    sim.track(&mut world, tracked)?;
    assert!(!world.satisfies::<&FullTier>(tracked));
    let mut visited = Vec::new();
    let run = sim.query::<&Pos>(&mut world, dispatch)?;
    run.for_each(|_, step| visited.push(step.entity()));
    assert_eq!(visited, [resident]);
    assert_eq!(sim.tick(&mut world, 1.0)?.joined, 2);
    sim.id(stray).map(drop)
}

#[test]
fn an_entity_that_is_taken_away_and_back_is_tracked_under_its_new_handle() -> Result<(), SimError> {
    for (tier, buried) in [Tier::Full, Tier::Dormant]
        .map(|it| [(it, false), (it, true)])
        .concat()
    {
        let (mut world, mut sim, _, [traveller, other]) = scene(tier, [5.0, 15.0]);
        let mut abroad = World::new();
        let visitor = abroad.spawn(world.take(traveller).unwrap());
        let returned = world.spawn(abroad.take(visitor).unwrap());
        assert_eq!(returned.id(), traveller.id());
        if buried {
            // Another row becomes the newest of the table.
            world.insert_one(other, Ballast).unwrap();
            world.remove_one::<Ballast>(other).unwrap();
        }
        let report = sim.tick(&mut world, 1.0)?;
        assert_eq!((report.joined, report.left), (1, 1));
        assert!(sim.id(traveller).is_err() && sim.locate(returned)?.is_some());
    }
    Ok(())
}

#[test]
fn a_stranger_deep_in_a_large_table_is_found_in_time() -> Result<(), SimError> {
    let (mut world, mut sim, _, entities) = scene(Tier::Dormant, [5.0; 1000]);
    let mut abroad = World::new();
    let visitor = abroad.spawn(world.take(entities[0]).unwrap());
    let returned = world.spawn(abroad.take(visitor).unwrap());
    // The newest row fills the gap that this leaves.
    world.insert_one(entities[600], Ballast).unwrap();
    for _ in 0..4 {
        sim.tick(&mut world, 1.0)?;
    }
    assert_eq!(
        (sim.id(returned)?.get(), sim.stats().entities),
        (1000, 1000)
    );
    Ok(())
}

#[test]
fn an_iterator_gives_what_a_closure_would() -> Result<(), SimError> {
    let (mut world, mut sim, _, entities) = scene(Tier::Coarse, [1.0, 5.0, 35.0, 55.0, 75.0, 95.0]);
    let rates = Rates::new()
        .every(Tier::Full, 1)
        .every(Tier::Coarse, 3)
        .catch_up();
    let [by_closure, by_iterator] =
        ["a", "b"].map(|name| sim.dispatch(name, rates.clone()).unwrap());
    world.insert_one(entities[1], Ballast).unwrap();
    let mut visits = 0;
    for tick in 0..12 {
        // A zone that moves makes entities change tier while they are owed time.
        let zone = Zone::sphere([(tick * 9) as f32, 0.0], 12.0)?;
        sim.tiers().reset(Tier::Coarse).promote(zone, Tier::Full);
        sim.tick(&mut world, 0.5)?;
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        let seen = |pos: &Pos, step: Step<'_, _>| {
            (step.id(), pos.0[0] as i32, step.tier(), step.duration())
        };
        let run = sim.query::<Without<&Pos, &Ballast>>(&mut world, by_closure)?;
        run.for_each(|pos, step| expected.push(seen(pos, step)));
        let mut run = sim.query::<Without<&mut Pos, &Ballast>>(&mut world, by_iterator)?;
        let held_together: Vec<_> = run.iter().collect();
        found.extend(held_together.into_iter().map(|(pos, step)| seen(pos, step)));
        assert_eq!(run.iter().count(), 0, "a second run visits nothing");
        expected.sort_by_key(|it| it.0);
        found.sort_by_key(|it| it.0);
        assert_eq!(found, expected);
        visits += found.len();
    }
    assert!(visits > 20);
    Ok(())
}
