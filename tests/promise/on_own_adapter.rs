//! On a home-made adapter: tiers, a system, an agent, a despawn and a save.

use std::error::Error;

use tierra::agent::{Agent, Agents, Destination};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::tile::{self, Bounds, schema, shape};

use crate::adapter::{FullTier, Sim, TierObserver, Track};
use crate::ecs::World;

schema! { struct Yard { Wall: bool } }

type Pos = [f32; 2];
struct Age(f32);

#[test]
fn still_runs() -> Result<(), Box<dyn Error>> {
    let mut tiles = tile::World::<Yard>::dense(shape!([16, 8], [8, 8]))?;
    tiles.fill::<Wall>(Bounds::new([8, 0], [8, 6]), true)?;
    let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [512.0; 2], 16.0)?, Sweep::Off)?;
    sim.tiers().reset(Tier::Coarse);
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 8);
    let ageing = sim.dispatch("ageing", rates)?;
    let on_foot = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let mut agents = Agents::new(&mut sim, &tiles, on_foot, AgentSettings::new())?;

    let mut world = World::new();
    let rings = Rings::new().ring(Tier::Full, 20.0, 30.0)?;
    world.spawn(([8.0_f32, 4.0], TierObserver::new(rings)));
    let guard = world.spawn(([1.5_f32, 1.5], Agent::new(), Destination::new([14, 1])));
    let [near, far, doomed] =
        [5.0_f32, 400.0, 300.0].map(|x| world.spawn(([x, 9.0], Age(0.0), Track::default())));

    let mut events = Vec::new();
    for tick in 1..=40 {
        if tick == 10 {
            world.despawn(doomed)?;
        }
        if tick == 5 {
            let saved = (
                sim.save(&mut world)?,
                agents.save(&mut sim, &mut world, &tiles)?,
            );
            let entities: Vec<_> = sim.entities().collect();
            sim.restore(&mut world, &saved.0, entities)?;
            agents.restore(&mut sim, &mut world, &tiles, &saved.1)?;
        }
        sim.tick(&mut world, 0.25)?;
        let report = agents.tick(&mut sim, &mut world, &tiles)?;
        events.extend(report.events.iter().map(|it| (it.entity, it.kind)));
        sim.query::<&mut Age>(&mut world, ageing)?
            .par_for_each(|age, step| age.0 += step.dt);
    }
    assert_eq!(events, [(guard, EventKind::Arrived([14, 1].into()))]);
    assert_eq!(world.get::<Pos>(guard), Some(&[14.5, 1.5]));
    assert_eq!(world.get::<Status>(guard), Some(&Status::Arrived));
    assert_eq!(sim.stats().entities, 3);
    for (entity, is_near) in [(near, true), (far, false)] {
        let owed = sim.owed(ageing, entity)?.as_secs_f32();
        assert_eq!(world.get::<Age>(entity).unwrap().0 + owed, 10.0);
        assert_eq!(world.get::<FullTier>(entity).is_some(), is_near);
    }
    Ok(())
}
