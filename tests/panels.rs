//! The egui panels, drawn with no window.
#![cfg(feature = "egui")]

use micro_ecs::ecs::World;
use micro_ecs::tiered::{Sim, Track, storage_report};
use tierra::egui::egui::{Context, RawInput, Shape, Ui};
use tierra::egui::{overview_panel, storage_panel, tile_panel};
use tierra::prelude::*;
use tierra::tile::{self, MemoryStore, schema, shape};

schema! { struct Terrain { Wall: bool, Depth: u16 } }

/// All of the text that a panel paints, joined by `|`.
fn text(panel: impl FnMut(&mut Ui)) -> String {
    let mut output = Context::default().run_ui(RawInput::default(), panel);
    output.textures_delta.clear();
    let texts = output.shapes.iter().filter_map(|it| match &it.shape {
        Shape::Text(text) => Some(text.galley.text()),
        _ => None,
    });
    Vec::from_iter(texts).join("|")
}

#[track_caller]
fn assert_shows(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn counters_and_tables_are_shown() {
    let grid = Grid::flat([0.0; 2], [2000.0; 2], 1000.0).unwrap();
    let (mut world, mut sim) = (
        World::new(),
        Sim::<[f32; 2]>::new(grid, Sweep::Off).unwrap(),
    );
    let near = Zone::sphere([0.0; 2], 1.0).unwrap();
    sim.tiers().reset(Tier::Coarse).promote(near, Tier::Full);
    for x in 0..1234 {
        world.spawn(([x as f32, 0.0], Track::default()));
    }
    sim.tick(&mut world, 1.0).unwrap();

    let overview = text(|ui| overview_panel(ui, &sim.overview()));
    assert_shows(
        &overview,
        &["full|1,000|", "coarse|234|", "occupied cells|2|"],
    );
    assert!(!overview.contains("Agents"));
    let storage = text(|ui| storage_panel(ui, &storage_report(&world)));
    assert_shows(
        &storage,
        &["entities|1,234|", "entities|1,000|", "[f32; 2]"],
    );
}

#[test]
fn the_inspector_shows_every_field_or_why_it_cannot() {
    let shape = shape!([64, 64], [16, 16]);
    let mut tiles = tile::World::<Terrain>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    tiles.set::<Depth>([20, 3], 512).unwrap();
    for (tile, expected) in [
        ([20, 3], "chunk|[1, 0, 0]|Wall|false|Depth|512"),
        ([60, 60], "not loaded"),
        ([-1, 0], "outside"),
    ] {
        assert_shows(&text(|ui| tile_panel(ui, &tiles, tile)), &[expected]);
    }
}
