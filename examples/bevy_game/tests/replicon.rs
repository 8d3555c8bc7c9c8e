//! A server and its clients in one process: each client holds just what stands in its view.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use replicon_interest::{Interest, InterestPlugin};
use serde::{Deserialize, Serialize};
use tierra::bevy::prelude::*;

const VIEW: f32 = 20.0;

/// What clients are sent: a creature's number, and the tile that it stands on.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Creature(u32, [i32; 2]);

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .replicate::<Creature>();
    app
}

fn view(eye: Vec2) -> Zone {
    Zone::sphere(eye.to_array(), VIEW.into()).unwrap()
}

fn creatures(app: &mut App) -> BTreeSet<Creature> {
    let world = app.world_mut();
    world.query::<&Creature>().iter(world).copied().collect()
}

struct Client {
    app: App,
    /// Its entity on the server.
    entity: Entity,
    /// Where it looks, unless it has no interest.
    eye: Option<Vec2>,
}

impl Client {
    fn connect(server: &mut App) -> Self {
        let mut app = app();
        app.finish();
        server.connect_client(&mut app);
        let (entity, eye) = (**app.world().resource::<TestClientEntity>(), None);
        Self { app, entity, eye }
    }

    fn take_interest(&mut self, server: &mut App, eye: Vec2) {
        let sim = server.world().resource::<Simulation>();
        let interest = Interest::new(sim.reader(RealmId::MAIN, view(eye)).unwrap());
        server.world_mut().entity_mut(self.entity).insert(interest);
        self.eye = Some(eye);
    }
}

/// Moves some creatures, despawns some, and spawns others.
fn stir(world: &mut World, rng: &mut fastrand::Rng, born: &mut u32) {
    let place = |[x, y]: [i32; 2]| Transform::from_xyz(x as f32, y as f32, 0.0);
    let mut query = world.query::<(Entity, &Creature)>();
    let all = Vec::from_iter(query.iter(world).map(|(entity, &it)| (entity, it)));
    for &(entity, Creature(number, tile)) in &all {
        match rng.u32(..50) {
            0 => _ = world.despawn(entity),
            1..20 => {
                let tile = tile.map(|it| it + rng.i32(-4..=4));
                (world.entity_mut(entity)).insert((Creature(number, tile), place(tile)));
            }
            _ => {}
        }
    }
    for _ in all.len()..400 {
        let tile = [rng.i32(0..128), rng.i32(0..128)];
        *born += 1;
        world.spawn((Creature(*born, tile), place(tile), Track::default()));
    }
}

#[test]
fn each_client_holds_what_its_reader_sees() {
    let grid = Grid::flat([0.0; 2], [128.0; 2], 16.0).unwrap();
    let sim: Sim = Sim::new(grid, Settings::new(Sweep::All).deltas(8)).unwrap();
    let mut server = app();
    server.add_plugins((TierraPlugin::new(sim), InterestPlugin));
    server.finish();
    let mut clients = Vec::from([(); 2].map(|()| Client::connect(&mut server)));
    clients[0].take_interest(&mut server, Vec2::new(20.0, 40.0));
    clients[1].take_interest(&mut server, Vec2::new(30.0, 60.0));

    let (mut rng, mut born) = (fastrand::Rng::with_seed(1), 0);
    for tick in 0..60 {
        match tick {
            // A latecomer sees nothing until it has an interest.
            15 => clients.push(Client::connect(&mut server)),
            20 => clients[2].take_interest(&mut server, Vec2::new(50.0, 50.0)),
            30 => clients[0].take_interest(&mut server, Vec2::new(60.0, 45.0)),
            40 => server.disconnect_client(&mut clients.remove(1).app),
            _ => {}
        }
        stir(server.world_mut(), &mut rng, &mut born);
        for client in &mut clients {
            let Some(eye) = &mut client.eye else { continue };
            eye.x += 1.0;
            let mut interest = server
                .world_mut()
                .get_mut::<Interest>(client.entity)
                .unwrap();
            interest.reader_mut().set_area(view(*eye));
            if tick % 11 == 0 {
                interest.reader_mut().request_snapshot();
            }
        }
        server.update();

        let (everyone, mut seen_by_any) = (creatures(&mut server), BTreeSet::new());
        for client in &mut clients {
            server.exchange_with_client(&mut client.app);
            client.app.update();
            let is_near = |&Creature(_, tile): &Creature| {
                let tile = IVec2::from(tile).as_vec2();
                (client.eye).is_some_and(|eye| eye.distance_squared(tile) <= VIEW * VIEW)
            };
            let expected = BTreeSet::from_iter(everyone.iter().copied().filter(is_near));
            assert_eq!(expected.is_empty(), client.eye.is_none());
            assert_eq!(creatures(&mut client.app), expected, "tick {tick}");
            seen_by_any.extend(expected);
        }
        let world = server.world_mut();
        let mut marked = world.query_filtered::<&Creature, With<Replicated>>();
        assert_eq!(
            BTreeSet::from_iter(marked.iter(world).copied()),
            seen_by_any
        );
        // Replicon keeps nothing about those that nobody sees.
        let mut unmarked = world.query_filtered::<Entity, (With<Creature>, Without<Replicated>)>();
        for client in &clients {
            let visibility = world.get::<ClientVisibility>(client.entity).unwrap();
            assert!(unmarked.iter(world).all(|it| visibility.get(it).is_empty()));
        }
    }
}
