//! Agents in many realms of an app.

use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::bevy_time::{TimePlugin, TimeUpdateStrategy};
use tierra::bevy::{
    Boards, RealmNavigation, StrayDestination, bevy_transform::prelude::*, prelude::*,
};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

const CELLAR: RealmId = RealmId::new(1);

/// Whoever arrives upstairs goes down, and walks back.
fn stairs(event: On<AgentEvent>, mut sim: ResMut<Simulation>, mut commands: Commands) {
    if event.kind == EventKind::Arrived([3, 0].into()) {
        sim.transfer(event.entity, CELLAR).unwrap();
        commands
            .entity(event.entity)
            .insert(Destination::new([0, 0]));
    }
}

fn app() -> App {
    let mut sim: Sim = Sim::new(crate::grid(), Sweep::Off).unwrap();
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut boards = Boards::new(class, AgentSettings::new());
    for realm in [RealmId::MAIN, sim.add_realm(crate::grid())] {
        let tiles = tile::World::<Terrain>::dense(shape!([8, 8], [8, 8])).unwrap();
        boards.add(&mut sim, realm, tiles).unwrap();
    }
    let mut app = App::new();
    app.add_plugins((TimePlugin, TierraPlugin::new(sim).with_boards(boards)))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_observer(stairs)
        .update();
    app
}

fn cellar(app: &App) -> &Agents<Terrain> {
    let boards = app.world().resource::<RealmNavigation<Terrain>>();
    boards.agents(CELLAR).unwrap()
}

#[test]
fn an_agent_takes_the_stairs_and_is_saved_below() {
    let mut app = app();
    let parts = (
        Transform::from_xyz(0.5, 0.5, 0.0),
        Agent::new(),
        Destination::new([3, 0]),
    );
    let hero = app.world_mut().spawn(parts).id();
    (0..4).for_each(|_| app.update());
    assert_eq!(cellar(&app).at([2, 0]), Some(hero));

    #[cfg(feature = "serde")]
    {
        let saver: tierra::bevy::Saver = tierra::bevy::Saver::new("test/1");
        let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/bevy-realms.tierra");
        app.world_mut().save_game(&saver, file).unwrap();
        app = self::app();
        app.world_mut().load_game(&saver, file).unwrap();
    }
    (0..2).for_each(|_| app.update());
    let hero = cellar(&app).at([0, 0]).unwrap();
    assert_eq!(
        app.world().get::<AgentStatus>(hero).unwrap().get(),
        Status::Arrived
    );
}

#[test]
fn a_destination_without_an_agent_is_a_message() {
    let mut app = app();
    let stray = app.world_mut().spawn(Destination::new([3, 0])).id();
    app.update();
    let mut messages = app.world_mut().resource_mut::<Messages<StrayDestination>>();
    assert_eq!(Vec::from_iter(messages.drain()), [StrayDestination(stray)]);
}
