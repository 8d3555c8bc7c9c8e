//! Saving and loading a world in one call each.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tierra::flecs::{Saver, flecs_ecs};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

use crate::scene::*;

schema! { struct Terrain { Wall: bool } }

#[derive(Component, Clone, Serialize, Deserialize)]
struct Label(String);

pub(crate) fn saver() -> Saver<Pos> {
    Saver::new("test/1")
        .component::<Label>("label")
        .with::<Pos, _>(
            "position",
            |world, entity| {
                world
                    .entity_from_id(entity)
                    .try_cloned::<&Pos>()
                    .map(|it| it.0)
            },
            |world, entity, point| _ = world.entity_from_id(entity).set(Pos(point)),
        )
}

fn game() -> World {
    let (world, (mut sim, _)) = (World::new(), sim_in(Tier::Full));
    let tiles = tile::World::<Terrain>::dense(shape!([16, 16], [8, 8])).unwrap();
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new()).unwrap();
    Simulation::install(&world, sim).unwrap();
    Navigation::install(&world, agents, tiles).unwrap();
    world
}

fn walker<'a>(world: &'a World, label: &str, y: i32) -> EntityView<'a> {
    let entity = world
        .entity()
        .set(Label(label.into()))
        .set(Pos([0.5, y as f32 + 0.5]));
    entity.set(Agent::new()).set(Destination::new([9, y]))
}

/// Each label with its x, and its parent's label.
fn census(world: &World) -> Vec<(String, f32, Option<String>)> {
    let mut all = Vec::new();
    world.each_entity::<(&Label, &Pos)>(|entity, (label, at)| {
        let parent = entity.parent().map(|it| it.cloned::<&Label>().0);
        all.push((label.0.clone(), at.0[0], parent));
    });
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
fn the_frame_after_a_load_goes_as_the_one_after_the_save() {
    let (world, path) = (
        game(),
        PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("flecs.tierra"),
    );
    let first = walker(&world, "early", 0);
    (0..3).for_each(|_| _ = world.progress_time(0.1));
    walker(&world, "late", 2).child_of(first);
    world.save_game(&saver(), &path).unwrap();
    let bytes = world.save_game_bytes(&saver()).unwrap();
    world.progress_time(0.1);
    let expected = [
        ("early".into(), 4.5, None),
        ("late".into(), 1.5, Some("early".into())),
    ];
    assert_eq!(census(&world), expected);
    let camera = world.entity().child_of(first);
    for world in [&world, &game()] {
        world.load_game(&saver(), &path).unwrap();
        world.progress_time(0.1);
        assert_eq!(census(world), expected);
    }
    world.load_game_bytes(&saver(), &bytes).unwrap();
    world.progress_time(0.1);
    assert_eq!(census(&world), expected);
    assert!(camera.is_alive() && !first.is_alive());
    let error = world
        .defer(|| world.load_game(&saver(), &path))
        .unwrap_err();
    assert!(error.to_string().contains("deferred"), "{error}");
}
