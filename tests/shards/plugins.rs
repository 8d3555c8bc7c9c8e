//! Shards whose games are run by Bevy's plugin and by flecs's module.

use tierra::agent::{Agent, Destination};
use tierra::conformance::World;
use tierra::conformance::agents::Host as _;
use tierra::shard::{Channels, Shard, ShardError};

use crate::game::{DT, Game, Host, Rules, Terrain, Wall, centre, saver};
use crate::hosts::Pos;
use crate::shards::Plan;

fn spawn_walker<H: Host>(world: &mut World<H>) {
    let walker = H::spawn(world, centre([28, 4]));
    H::set_agent(world, walker, Some(Agent::new()));
    H::set_destination(world, walker, Some(Destination::new([40, 4])));
}

/// Gives two shards their turns. `frame` exchanges and, unless that fails, runs a frame.
fn take_turns(mut frame: impl FnMut(usize) -> Result<(), ShardError>) {
    for _ in 0..20 {
        assert!(matches!(frame(0), Err(ShardError::Stalled { .. })));
        frame(1).unwrap();
        frame(0).unwrap();
    }
}

#[cfg(feature = "bevy")]
#[test]
fn an_agent_walks_from_one_app_to_another() {
    use tierra::bevy::bevy_app::App;
    use tierra::bevy::bevy_time::{TimePlugin, TimeUpdateStrategy};
    use tierra::bevy::{Navigation, TierraPlugin, Tiles, WithParts};

    use crate::hosts::Bevy;

    let (plan, channels) = (Plan::<Bevy>::new(|_, _| {}), Channels::new());
    let mut nodes = [0, 1].map(|id| {
        let (game, mut app) = (Game::<Bevy>::new(&Rules::default()), App::new());
        let plugin = TierraPlugin::new(game.sim).with_agents(game.agents, game.tiles);
        app.add_plugins((TimePlugin, plugin))
            .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .update();
        let shard = app.world_mut().with_game_parts(|world, parts| {
            Shard::join(
                plan.settings(id),
                saver::<Bevy>("test"),
                channels.clone(),
                world,
                parts,
            )
        });
        (app, shard.unwrap())
    });
    spawn_walker::<Bevy>(nodes[0].0.world_mut());
    let mut tiles = nodes[0].0.world_mut().resource_mut::<Tiles<Terrain>>();
    tiles.set::<Wall>([35, 4], true).unwrap();
    take_turns(|at| {
        let (app, shard) = &mut nodes[at];
        (app.world_mut()).with_game_parts(|world, parts| shard.exchange(world, parts).map(drop))?;
        app.update();
        Ok(())
    });
    let [old, new] = nodes.each_ref().map(|it| it.0.world());
    assert_eq!(old.resource::<Navigation<Terrain, Pos>>().stats().agents, 0);
    let walker = new
        .resource::<Navigation<Terrain, Pos>>()
        .at([40, 4])
        .unwrap();
    assert_eq!(Bevy::position_of(new, walker), Some(centre([40, 4])));
    assert_eq!(
        new.resource::<Tiles<Terrain>>().get::<Wall>([35, 4]),
        Ok(true)
    );
}

#[cfg(feature = "flecs")]
#[test]
fn an_agent_walks_from_one_flecs_world_to_another() {
    use tierra::flecs::{Navigation, Simulation};

    use crate::hosts::Flecs;

    let (plan, channels) = (Plan::<Flecs>::new(|_, _| {}), Channels::new());
    let mut nodes = [0, 1].map(|id| {
        let mut game = Game::<Flecs>::new(&Rules::default());
        let shard = crate::shards::join(&mut game, plan.settings(id), "test", channels.clone());
        let sim = Simulation::install(&game.world, game.sim).unwrap();
        let navigation = Navigation::install(&game.world, game.agents, game.tiles).unwrap();
        (shard.unwrap(), navigation, sim, game.world)
    });
    spawn_walker::<Flecs>(&mut nodes[0].3);
    take_turns(|at| {
        let (shard, navigation, sim, world) = &mut nodes[at];
        shard.exchange(
            world,
            (
                &mut *sim.write()?,
                &mut *navigation.write().unwrap(),
                &mut *navigation.tiles_mut().unwrap(),
            ),
        )?;
        world.progress_time(DT as f32);
        Ok(())
    });
    assert_eq!(nodes[0].1.read().unwrap().stats().agents, 0);
    let walker = nodes[1].1.read().unwrap().at([40, 4]).unwrap();
    assert_eq!(
        Flecs::position_of(&nodes[1].3, walker),
        Some(centre([40, 4]))
    );
}
