//! Each adapter's storage report, on the same world: ten units, of which three burn. Four are near,
//! one of them burning.
#![cfg(any(feature = "bevy", feature = "flecs", feature = "hecs"))]

use tierra::prelude::*;
use tierra::storage::StorageReport;

#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
struct Pos([f32; 2]);

#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
struct Burning;

#[cfg(feature = "bevy")]
use tierra::bevy::bevy_ecs;
#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

fn units() -> impl Iterator<Item = (Pos, bool)> {
    (0..10).map(|index| {
        (
            Pos([index as f32 * 10.0 + 5.0, 5.0]),
            (3..6).contains(&index),
        )
    })
}

fn simulate<S>(world: &mut S::World, entities: Vec<S::Entity>) -> tierra::sim::Sim<S>
where
    S: tierra::host::AgentStorage + Default,
{
    let grid = Grid::flat([0.0; 2], [100.0; 2], 10.0).unwrap();
    let mut sim = tierra::sim::Sim::new(grid, Sweep::Off).unwrap();
    for entity in entities {
        sim.track(world, entity).unwrap();
    }
    let near = Zone::aabb([0.0, 0.0], [40.0, 10.0]).unwrap();
    sim.tiers().reset(Tier::Dormant).promote(near, Tier::Full);
    sim.tick(world, 0.1).unwrap();
    sim
}

fn sizes(report: &StorageReport) -> Vec<usize> {
    report.tables.iter().map(|table| table.entities()).collect()
}

/// Tables, extra tables and entities.
fn spread(report: &StorageReport, name: &str) -> (usize, usize, usize) {
    let used = report
        .component(name)
        .unwrap_or_else(|| panic!("no {name} in\n{report:.99}"));
    (used.tables, used.extra_tables, used.entities)
}

fn check(report: &StorageReport, tracked: &str) {
    assert_eq!(sizes(report), [4, 3, 2, 1], "{report}");
    assert_eq!(spread(report, "Pos"), (4, 0, 10));
    assert_eq!(spread(report, tracked), (4, 0, 10));
    assert_eq!(spread(report, "Burning"), (2, 2, 3));
    assert_eq!(spread(report, "tierra::FullTier"), (2, 2, 4));
}

#[cfg(feature = "hecs")]
#[test]
fn hecs_reports_its_archetypes() {
    use tierra::hecs::{Storage, hecs::World, storage_report};
    use tierra::storage::TypeNames;

    let mut world = World::new();
    let entities = units().map(|(pos, burning)| match burning {
        true => world.spawn((pos, Burning)),
        false => world.spawn((pos,)),
    });
    let entities = entities.collect();
    let _sim = simulate::<Storage<Pos>>(&mut world, entities);
    let names = TypeNames::new().with::<Pos>().with::<Burning>();
    let report = storage_report(&world, &names);
    check(&report, "tierra::Tracked");
    // The two that the units were spawned into, the one for no components, and the one by which
    // the simulation knows its world.
    assert_eq!(report.empty_tables, 4);

    // Unnamed components stay apart.
    let unnamed = storage_report(&world, &TypeNames::new());
    assert_eq!(unnamed.components.len(), report.components.len());
}

#[cfg(feature = "bevy")]
#[test]
fn bevy_reports_its_tables_without_resources_or_sparse_sets() {
    use bevy_ecs::prelude::*;
    use tierra::bevy::{Storage, storage_report};
    use tierra::storage::TypeNames;

    #[derive(Resource)]
    struct Score;

    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Selected;

    let mut world = World::new();
    world.insert_resource(Score);
    let entities = units().map(|(pos, burning)| match burning {
        true => world.spawn((pos, Burning)).id(),
        false => world.spawn(pos).id(),
    });
    let entities: Vec<Entity> = entities.collect();
    world.entity_mut(entities[0]).insert(Selected);
    let _sim = simulate::<Storage<Pos>>(&mut world, entities);
    let report = storage_report::<Pos>(&world, &TypeNames::new().with::<Burning>());
    check(&report, "tierra::Tracked<Pos>");

    let unnamed = storage_report::<Pos>(&world, &TypeNames::new());
    assert_eq!(unnamed.components.len(), report.components.len());
}

#[cfg(feature = "flecs")]
mod on_flecs {
    use flecs_ecs::prelude::*;
    use tierra::flecs::{Storage, storage_report};

    use super::{Burning, Pos, check, flecs_ecs, simulate, sizes, spread, units};

    #[test]
    fn reports_the_games_tables_and_not_its_own() {
        let mut world = World::new();
        let empty = storage_report(&world);
        assert_eq!(empty.to_string(), "tables: 0 occupied, 0 empty");

        world.system::<&Pos>().each(|_| ());
        let spawn = |(pos, burning)| world.entity().set(pos).add_if(Burning::id(), burning).id();
        let entities = units().map(spawn).collect();
        let _sim = simulate::<Storage<Pos>>(&mut world, entities);
        check(&storage_report(&world), "tierra::Tracked");
    }

    #[test]
    fn counts_a_relationship_as_one_and_sees_prefabs_toggles_and_the_disabled() {
        let world = World::new();
        world.component::<Pos>().add_trait::<flecs::CanToggle>();
        let unit = || world.entity().set(Pos([0.0; 2]));
        let parents = [(); 3].map(|()| unit());
        for parent in parents {
            unit().child_of(parent);
            unit().child_of(parent);
        }
        unit().disable_self();
        unit().disable(Pos::id());
        world.prefab().set(Pos([0.0; 2]));

        let report = storage_report(&world);
        assert_eq!(sizes(&report), [3, 2, 2, 2, 1, 1, 1], "{report}");
        assert_eq!(spread(&report, "(ChildOf, *)"), (3, 3, 6));
        for name in ["Disabled", "Prefab", "Toggle|Pos"] {
            assert_eq!(spread(&report, name), (1, 1, 1));
        }
    }
}
