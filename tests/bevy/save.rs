//! Saving and loading an app in one call each.

use std::path::PathBuf;

use bevy_ecs::entity_disabling::Disabled;
use serde::{Deserialize, Serialize};
use tierra::bevy::bevy_app::prelude::*;
use tierra::bevy::bevy_ecs::{self, prelude::*};
use tierra::bevy::bevy_time::{TimePlugin, TimeUpdateStrategy};
use tierra::bevy::{Saver, bevy_transform::prelude::*, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[require(Track)]
struct Label(String);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Score(u32);

fn saver() -> Saver {
    Saver::new("test/1").component::<Label>("label").global(
        "score",
        |world| world.get_resource::<Score>().cloned(),
        |world, score| world.insert_resource(score),
    )
}

fn app() -> App {
    let tiles = tile::World::<Terrain>::dense(shape!([16, 16], [8, 8])).unwrap();
    let grid = Grid::flat([0.0; 2], [16.0; 2], 4.0).unwrap();
    let mut sim: Sim = Sim::new(grid, Sweep::Off).unwrap();
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
    let mut app = App::new();
    app.add_plugins((
        TimePlugin,
        TierraPlugin::new(sim).with_agents(agents, tiles),
    ))
    .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    app.update();
    app
}

fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("bevy-{name}.tierra"))
}

fn spawn(app: &mut App, label: &str, [x, y]: [f32; 2], rest: impl Bundle) -> Entity {
    let parts = (Label(label.into()), Transform::from_xyz(x, y, 3.0), rest);
    app.world_mut().spawn(parts).id()
}

fn find<'a>(app: &'a App, label: &str) -> EntityRef<'a> {
    let is_it = |it: &EntityRef| it.get::<Label>().is_some_and(|it| it.0 == label);
    let found: Vec<_> = app.world().iter_entities().filter(is_it).collect();
    assert_eq!(found.len(), 1, "{label}");
    found[0]
}

fn x_of(app: &App, label: &str) -> f32 {
    find(app, label).get::<Transform>().unwrap().translation.x
}

#[test]
fn the_tick_after_a_load_walks() {
    let (mut app, path) = (app(), file("walks"));
    spawn(
        &mut app,
        "a",
        [0.5, 0.5],
        (Agent::new(), Destination::new([9, 0])),
    );
    (0..3).for_each(|_| app.update());
    app.world_mut().save_game(&saver(), &path).unwrap();
    app.update();
    app.world_mut().load_game(&saver(), &path).unwrap();
    assert_eq!(x_of(&app, "a"), 3.5);
    app.update();
    assert_eq!(x_of(&app, "a"), 4.5);

    let bytes = std::fs::read(path).unwrap();
    app.world_mut().load_game_bytes(&saver(), &bytes).unwrap();
    assert_eq!(x_of(&app, "a"), 3.5);
    let bytes = app.world_mut().save_game_bytes(&saver()).unwrap();
    app.update();
    app.world_mut().load_game_bytes(&saver(), &bytes).unwrap();
    assert_eq!(x_of(&app, "a"), 3.5);
}

#[test]
fn a_new_app_gets_the_whole_game() {
    let (mut old, path) = (app(), file("whole"));
    let rings = Rings::new().ring(Tier::Full, 2.0, 3.0).unwrap();
    let cart = spawn(&mut old, "cart", [2.5, 2.5], TierObserver::new(rings));
    let level = old
        .world_mut()
        .spawn(Transform::from_xyz(8.0, 0.0, 0.0))
        .id();
    spawn(&mut old, "load", [1.0, 0.0], ChildOf(cart));
    spawn(&mut old, "tree", [1.0, 0.0], ChildOf(level));
    old.update();
    old.world_mut()
        .entity_mut(cart)
        .get_mut::<Transform>()
        .unwrap()
        .rotate_z(0.5);
    spawn(
        &mut old,
        "late",
        [0.5, 9.5],
        (
            Agent::new().with_speed(2.0).unwrap(),
            Destination::new([9, 9]),
        ),
    );
    spawn(&mut old, "hidden", [5.0, 5.0], Disabled);
    old.insert_resource(Score(7));
    let mut tiles = old.world_mut().resource_mut::<Tiles<Terrain>>();
    tiles.set::<Wall>([4, 4], true).unwrap();
    old.world_mut().save_game(&saver(), &path).unwrap();

    let mut new = app();
    let stranger = spawn(&mut new, "stranger", [0.5, 9.5], Agent::new());
    let camera = new
        .world_mut()
        .spawn((Transform::IDENTITY, ChildOf(stranger)))
        .id();
    new.update();
    new.world_mut().load_game(&saver(), &path).unwrap();
    assert!(new.world().get_entity(stranger).is_err() && new.world().get_entity(camera).is_ok());
    assert_eq!(new.world().resource::<Score>().0, 7);
    assert_eq!(
        new.world().resource::<Tiles<Terrain>>().get::<Wall>([4, 4]),
        Ok(true)
    );
    assert_eq!(
        find(&new, "load").get(),
        Some(&ChildOf(find(&new, "cart").id()))
    );
    assert_eq!(find(&new, "cart").get::<Transform>(), old.world().get(cart));
    assert!(
        find(&new, "hidden").contains::<Disabled>()
            && find(&new, "cart").contains::<TierObserver>()
    );

    old.update();
    new.update();
    assert_eq!(
        ["load", "tree", "late"].map(|it| x_of(&new, it)),
        [1.0, 9.0, 2.5]
    );
    for label in ["cart", "load", "tree", "late", "hidden"] {
        let [before, after] = [&old, &new].map(|app| {
            let (sim, entity) = (app.world().resource::<Simulation>(), find(app, label).id());
            (sim.id(entity).ok(), sim.locate(entity).ok())
        });
        assert_eq!(before, after, "{label}");
    }
}
