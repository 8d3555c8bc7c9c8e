//! Queries on a bare world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::*;

#[derive(Component, Default)]
struct Visits(u32);

#[derive(Component)]
struct Frozen;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Stunned;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparsePos([f64; 2]);

impl PositionComponent for SparsePos {
    type Point = [f64; 2];

    fn position(&self) -> [f64; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f64; 2]) {
        self.0 = point;
    }
}

/// 600 entities, half of them near. Every third is frozen and every fifth stunned, so archetypes
/// share tables.
fn crowd() -> (Scene, Vec<Entity>) {
    let mut scene = <Scene>::new(Sweep::Off);
    let entities = (0..600).map(|n| {
        let at = if n % 2 == 0 { NEAR } else { FAR };
        let mut entity = scene
            .world
            .spawn((at, Visits(0), Track(Tracking::new().key(n))));
        if n % 3 == 0 {
            entity.insert(Frozen);
        }
        if n % 5 == 0 {
            entity.insert(Stunned);
        }
        entity.id()
    });
    let entities = entities.collect();
    (scene, entities)
}

#[test]
fn filters_and_options_work_serially_and_in_parallel() {
    type Movers<'a> = Filtered<(Entity, &'a mut Visits, Has<Stunned>), Without<Frozen>>;
    let (mut scene, entities) = crowd();
    for parallel in [false, true] {
        scene.tick();
        let run = scene
            .sim
            .query::<Movers>(&mut scene.world, scene.all)
            .unwrap();
        let visit = |(entity, mut visits, stunned): (Entity, Mut<Visits>, bool), step: Step<_>| {
            assert_eq!((entity, step.dt), (step.entity(), 0.25));
            visits.0 += if stunned { 10 } else { 1 };
        };
        match parallel {
            true => run.par_for_each(visit),
            false => run.for_each(visit),
        }
    }
    for (n, &entity) in entities.iter().enumerate() {
        let expected = match (n % 3, n % 5) {
            (0, _) => 0,
            (_, 0) => 20,
            _ => 2,
        };
        assert_eq!(scene.world.get::<Visits>(entity).unwrap().0, expected);
    }
}

#[test]
fn archetypes_that_share_a_table_are_each_binned() {
    let (mut scene, entities) = crowd();
    scene.tick();
    let run = scene
        .sim
        .query::<Filtered<&mut Pos, With<Stunned>>>(&mut scene.world, scene.all);
    run.unwrap().for_each(|mut at, _| at.0[0] += 20.0);
    assert_eq!(scene.tick().migrated, 120);
    for (n, &entity) in entities.iter().enumerate() {
        let column = [0, 5][n % 2] + if n % 5 == 0 { 2 } else { 0 };
        assert_eq!(scene.cell(entity)[0], column);
    }
}

#[test]
fn a_change_filter_sees_only_changes() {
    let (mut scene, entities) = crowd();
    scene.tick();
    scene.world.clear_trackers();
    for &entity in &entities[..2] {
        scene.world.get_mut::<Visits>(entity).unwrap().0 = 1;
    }
    let mut seen = Vec::new();
    let run = scene
        .sim
        .query::<Filtered<Entity, Changed<Visits>>>(&mut scene.world, scene.all);
    run.unwrap().for_each(|entity, _| seen.push(entity));
    assert_eq!(sorted(seen), sorted([entities[0], entities[1]]));
}

#[test]
fn a_position_may_live_in_a_sparse_set() {
    for sweep in [Sweep::All, Sweep::Off] {
        let mut scene = Scene::<SparsePos>::new(sweep);
        let entities = [5.0, 55.0].map(|x| scene.spawn(SparsePos([x, 5.0])));
        scene.tick();
        let run = scene
            .sim
            .query::<&mut SparsePos>(&mut scene.world, scene.all);
        run.unwrap().for_each(|mut at, _| at.0[1] += 30.0);
        assert_eq!(scene.faults(), []);
        assert_eq!(entities.map(|it| scene.cell(it)), [[0, 3], [5, 3]]);
    }
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_the_simulation_usable() {
    let (mut scene, entities) = crowd();
    for parallel in [false, true] {
        scene.tick();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let run = scene
                .sim
                .query::<&mut Visits>(&mut scene.world, scene.all)
                .unwrap();
            match parallel {
                true => run.par_for_each(|_, _| panic!("a bug")),
                false => run.for_each(|_, _| panic!("a bug")),
            }
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"a bug"));
    }
    scene.tick();
    assert_eq!(scene.visited(), sorted(entities));
}

#[test]
fn a_query_that_aliases_itself_is_refused() {
    let (mut scene, entities) = crowd();
    scene.tick();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        _ = scene
            .sim
            .query::<(&mut Pos, &Pos)>(&mut scene.world, scene.all);
    }));
    assert!(outcome.is_err());
    assert_eq!(scene.visited(), sorted(entities));
}

#[test]
fn reordering_puts_rows_back_in_the_order_of_ids() {
    let mut scene = <Scene>::new(Settings::new(Sweep::Off).reorder_rows(1000));
    scene
        .sim
        .dispatch("slow", Rates::new().every(Tier::Coarse, 8))
        .unwrap();
    let request = |n: u64| Track(Tracking::new().key(n * 7 % 100));
    (0..100).for_each(|n| _ = scene.world.spawn((FAR, request(n))));
    // The second pass takes the tag off again.
    for pass in 1..=2 {
        scene.sim.tiers().reset(Tier::Full);
        scene.tick();
        let mut rows = scene.world.query_filtered::<Entity, With<FullTier>>();
        let ids = rows
            .iter(&scene.world)
            .map(|it| scene.sim.id(it).unwrap().get());
        assert!(ids.eq(0..100), "pass {pass}");
        assert_eq!(scene.sim.stats().reordered_rows, 200 * pass - 100);
        scene.sim.tiers().reset(Tier::Coarse);
        scene.tick();
    }
}

#[test]
fn an_iterator_honours_filters_in_marked_and_listed_tiers() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Resting;

    let mut scene = <Scene>::new(Sweep::Off);
    let entities = [NEAR, FAR, NEAR, FAR, NEAR, FAR].map(|at| scene.spawn(at));
    scene.tick();
    scene.world.entity_mut(entities[2]).insert(Resting);
    scene.world.despawn(entities[3]);
    let run = scene
        .sim
        .query::<Filtered<(Entity, &mut Pos), Without<Resting>>>(&mut scene.world, scene.all);
    for ((entity, mut at), step) in run.unwrap().iter() {
        assert_eq!(entity, step.entity());
        at.0[0] += step.dt;
    }
    let xs = entities.map(|it| scene.world.get::<Pos>(it).map(|at| at.0[0]));
    assert_eq!(
        xs,
        [
            Some(5.25),
            Some(55.25),
            Some(5.0),
            None,
            Some(5.25),
            Some(55.25)
        ]
    );
}
