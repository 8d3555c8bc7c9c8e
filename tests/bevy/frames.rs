//! What an app does between its ticks: interpolation, and rollback.

use std::time::Duration;

use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_ecs::{self, prelude::*};
use tierra::bevy::bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use tierra::bevy::{bevy_transform::prelude::*, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

/// The positions that the game's systems have seen, tick by tick.
#[derive(Resource, Default)]
struct Seen(Vec<[f32; 3]>);

/// A tick takes four frames, and the agent walks east by a tile in two ticks.
fn app(interpolates: bool) -> (App, Entity) {
    let tiles = tile::World::<Terrain>::dense(shape!([16, 4], [4, 4])).unwrap();
    let mut sim: Sim = Sim::new(crate::grid(), Sweep::Off).unwrap();
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
    let mut plugin = TierraPlugin::new(sim).with_agents(agents, tiles);
    if interpolates {
        plugin = plugin.with_interpolation();
    }
    let watch = |agent: Single<&Transform, With<Agent>>, mut seen: ResMut<Seen>| {
        seen.0.push(agent.translation.to_array());
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, TransformPlugin, plugin))
        .insert_resource(Time::<Fixed>::from_hz(8.0))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            Duration::from_secs(1) / 32,
        ))
        .init_resource::<Seen>()
        .add_systems(FixedUpdate, watch.in_set(TierraSystems::Run));
    let agent = Agent::new().with_tiles_per_second(4.0).unwrap();
    let parts = (
        Transform::from_xyz(0.5, 0.5, 7.0),
        agent,
        Destination::new([5, 0]),
    );
    let agent = app.world_mut().spawn(parts).id();
    (app, agent)
}

#[test]
fn interpolation_moves_a_transform_evenly_and_changes_nothing_that_ticks_see() {
    let [(mut plain, _), (mut smooth, agent)] = [false, true].map(app);
    for frame in 0..60 {
        plain.update();
        smooth.update();
        // The first tick comes in the fifth frame, and is shown from its start.
        let x = (0.5 + (frame as f32 - 4.0) / 8.0).clamp(0.5, 5.5);
        let drawn = smooth.world().get::<GlobalTransform>(agent).unwrap();
        assert_eq!(
            drawn.translation().to_array(),
            [x, 0.5, 7.0],
            "frame {frame}"
        );
    }
    let [plain, smooth] = [&plain, &smooth].map(|it| &it.world().resource::<Seen>().0);
    assert!(plain == smooth && plain.len() == 14);
}

#[test]
#[cfg(feature = "serde")]
fn an_app_is_rewound_and_plays_the_same_ticks_again() {
    use tierra::rollback::{Checksums, Snapshots};

    let play = |app: &mut App| {
        (0..16).for_each(|_| app.update());
        let world = app.world_mut();
        world
            .with_parts::<WorldTransform, _>(|it| Checksums::new().checksum(it))
            .unwrap()
    };
    let [(mut straight, _), (mut app, agent)] = [false, true].map(app);
    assert_eq!(play(&mut app), play(&mut straight));
    let mut ring = Snapshots::<tierra::bevy::Storage>::new(2).unwrap();
    app.world_mut().with_parts(|it| ring.take(0, it)).unwrap();
    let at = *app.world().get::<Transform>(agent).unwrap();

    let mut tiles = app.world_mut().resource_mut::<Tiles<Terrain>>();
    tiles.set::<Wall>([4, 0], true).unwrap();
    let expected = play(&mut straight);
    assert_ne!(play(&mut app), expected);
    let world = app.world_mut();
    world.despawn(agent);
    let turnover = world.with_parts(|it| ring.turnover(0, it)).unwrap();
    let back = [(turnover.bring_back[0].0, world.spawn(at).id())];
    world.with_parts(|it| ring.rewind(0, it, back)).unwrap();
    assert_eq!(play(&mut app), expected);
}
