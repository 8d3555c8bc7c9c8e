//! flecs's own filters and kinds of storage, through markers and through lists.

use tierra::flecs::{Fields, Query as Prepared, flecs_ecs};

use crate::scene::*;

#[derive(Component, Clone, Copy, Default)]
struct Boost(f32);

fn prepare<'w, Q: Fields>(scene: &'w Scene, query: &Query<Q>) -> Result<Prepared<'w, Q>, SimError> {
    Ok(Prepared::new(&scene.sim, &scene.world, query)?)
}

/// Runs a query that adds a boost to x, serially and then on rayon.
fn boost_twice(scene: &mut Scene, query: &Query<(&mut Pos, &Boost)>) {
    let system = |(pos, boost): (&mut Pos, &Boost)| pos.0[0] += boost.0;
    let run = scene.sim.run(scene.all, prepare(scene, query).unwrap());
    run.unwrap().for_each(|item, _| system(item));
    scene.tick();
    let run = scene.sim.run(scene.all, prepare(scene, query).unwrap());
    run.unwrap().par_for_each(|item, _| system(item));
}

#[test]
fn filters_and_optional_fields_apply() {
    for (tier, cached) in ROUTES
        .into_iter()
        .flat_map(|tier| [(tier, false), (tier, true)])
    {
        let (scene, [plain, frozen, boosted]) = Scene::with(tier);
        let untracked = scene.world.entity().set(Pos([0.0; 2])).set(Vel(1.0)).id();
        scene.view(frozen).add(Frozen);
        scene.view(boosted).set(Boost(10.0));
        let mut builder = scene.world.query::<(&mut Pos, &Vel, Option<&Boost>)>();
        if cached {
            builder.set_cached();
        }
        let query = builder.without(Frozen).build();
        let run = scene.sim.run(scene.all, prepare(&scene, &query).unwrap());
        run.unwrap().for_each(|(pos, vel, boost), step| {
            pos.0[0] += (vel.0 + boost.map_or(0.0, |boost| boost.0)) * step.dt;
        });
        let xs = [plain, frozen, boosted, untracked].map(|it| x_of(&scene.world, it));
        assert_eq!(xs, [1.0, 1.0, 13.0, 0.0]);
    }
}

#[test]
fn threads_visit_each_entity_once_over_many_tables() {
    for tier in ROUTES {
        let (mut scene, entities) = Scene::with::<900>(tier);
        let parents = [(); 7].map(|()| scene.world.entity().id());
        for (at, &entity) in entities.iter().enumerate().rev() {
            scene
                .view(entity)
                .set(Boost(0.25))
                .child_of(parents[at * at % 7]);
        }
        let query = scene.world.new_query();
        boost_twice(&mut scene, &query);
        for (at, &entity) in entities.iter().enumerate() {
            assert_eq!(x_of(&scene.world, entity), at as f32 + 0.5);
        }
    }
}

#[test]
fn toggled_and_sparse_components_select_single_rows() {
    for (tier, kind) in ROUTES
        .into_iter()
        .flat_map(|tier| [0, 1, 2].map(|kind| (tier, kind)))
    {
        let (mut scene, entities) = Scene::with::<5>(tier);
        let traits = [
            flecs::CanToggle::ID,
            flecs::Sparse::ID,
            flecs::DontFragment::ID,
        ];
        scene.world.component::<Boost>().add(traits[kind]);
        for (at, entity) in entities.into_iter().enumerate() {
            let entity = scene.view(entity).set(Boost(at as f32 + 10.0));
            match (at % 2, kind) {
                (0, 0) => entity.enable(Boost::id()),
                (0, _) => entity,
                (_, 0) => entity.disable(Boost::id()),
                _ => entity.remove(Boost::id()),
            };
        }
        let query = scene.world.new_query();
        boost_twice(&mut scene, &query);
        let xs = entities.map(|it| x_of(&scene.world, it));
        assert_eq!(xs, [20.0, 1.0, 26.0, 3.0, 32.0], "kind {kind}");
    }
}

#[test]
fn an_inherited_field_is_read_and_never_lent_mutably() {
    for tier in ROUTES {
        let (mut scene, [a, b, own]) = Scene::with(tier);
        let boost = scene.world.component::<Boost>();
        boost.add_trait::<(flecs::OnInstantiate, flecs::Inherit)>();
        scene.world.prefab().set(Boost(-1.0));
        let prefab = scene.world.prefab().set(Boost(10.0)).id();
        scene.view(a).is_a(prefab);
        scene.view(b).is_a(prefab);
        scene.view(own).is_a(prefab).set(Boost(20.0));
        let writing = scene.sim.query::<&mut Boost>(&mut scene.world, scene.all);
        assert!(refusal(writing).contains("shared"));
        let query = scene.world.new_query();
        boost_twice(&mut scene, &query);
        assert_eq!(
            [a, b, own].map(|it| x_of(&scene.world, it)),
            [20.0, 21.0, 42.0]
        );
    }
}

#[test]
fn a_singleton_is_read_and_never_lent_mutably() {
    for tier in ROUTES {
        let (mut scene, entities) = Scene::with::<2>(tier);
        scene
            .world
            .component::<Boost>()
            .add_trait::<flecs::Singleton>();
        scene.world.set(Boost(3.0));
        let writing = scene
            .sim
            .query::<(&Pos, &mut Boost)>(&mut scene.world, scene.all);
        assert!(refusal(writing).contains("singleton"));
        let alone = scene.world.new_query::<&Boost>();
        assert!(refusal(prepare(&scene, &alone)).contains("no term"));
        let run = scene
            .sim
            .query::<(&mut Pos, &Boost)>(&mut scene.world, scene.all);
        run.unwrap().for_each(|(pos, boost), _| pos.0[0] += boost.0);
        assert_eq!(entities.map(|it| x_of(&scene.world, it)), [3.0, 4.0]);
    }
}

#[test]
fn a_pair_is_a_field_and_a_wildcard_may_match_only_once() {
    let (mut scene, [entity]) = Scene::with(Tier::Full);
    scene.view(entity).set_pair::<Boost, Frozen>(Boost(4.0));
    let query = scene.world.new_query::<&mut (Boost, flecs::Wildcard)>();
    let mut seen = Vec::new();
    let run = scene.sim.run(scene.all, prepare(&scene, &query).unwrap());
    run.unwrap().for_each(|boost, _| seen.push(boost.0));
    assert_eq!(seen, [4.0]);
    scene.tick();
    scene
        .view(entity)
        .set_first(Boost(5.0), scene.world.entity());
    assert!(refusal(prepare(&scene, &query)).contains("more than once"));
}

#[test]
fn terms_that_belie_their_fields_are_refused() {
    let (mut scene, [entity]) = Scene::with(Tier::Full);
    let optional = scene
        .world
        .query::<(&Pos, &Boost)>()
        .term_at(1)
        .set_oper(OperKind::Optional)
        .build();
    assert!(refusal(prepare(&scene, &optional)).contains("Option"));
    let either = scene.world.query::<&Boost>().or().with(Vel::id()).build();
    assert!(refusal(prepare(&scene, &either)).contains("another type"));
    let twice = scene
        .sim
        .query::<(&mut Pos, &Pos)>(&mut scene.world, scene.all);
    assert!(refusal(twice).contains("borrowed"));
    assert_eq!(scene.visited(), [entity]);
}

#[test]
fn change_detection_sees_what_a_dispatch_writes() {
    let (mut scene, [_]) = Scene::with(Tier::Full);
    let watcher = scene.world.query::<&Pos>().detect_changes().build();
    assert!(watcher.is_changed());
    watcher.each(|_| {});
    scene.visited();
    assert!(!watcher.is_changed());
    scene.tick();
    let run = scene.sim.query::<&mut Pos>(&mut scene.world, scene.all);
    run.unwrap().for_each(|pos, _| pos.0[0] += 1.0);
    assert!(watcher.is_changed());
}

#[test]
fn reordering_puts_scattered_rows_back_in_order() {
    let grid = Grid::flat([0.0; 2], [1000.0; 2], 10.0).unwrap();
    let settings = Settings::new(Sweep::Off).reorder_rows(64);
    let (mut world, mut sim) = (World::new(), Sim::<Pos>::new(grid, settings).unwrap());
    sim.dispatch("slow", Rates::new().every(Tier::Full, 8))
        .unwrap();
    sim.tiers().reset(Tier::Full);
    let entities: Vec<_> = (0..500).map(|x| spawn(&world, x as f32)).collect();
    sim.tick(&mut world, 1.0).unwrap();
    for &entity in entities[64..].iter().step_by(3) {
        world.entity_from_id(entity).add(Frozen).remove(Frozen);
    }
    let rows = |world: &World| {
        let mut xs = Vec::new();
        world
            .new_query::<&Pos>()
            .each(|pos| xs.push(pos.0[0] as usize));
        xs
    };
    assert!(!rows(&world).is_sorted());
    (0..8).for_each(|_| _ = sim.tick(&mut world, 1.0).unwrap());
    assert_eq!(rows(&world), Vec::from_iter(0..500));
}

#[test]
fn an_iterator_lends_each_match_once() {
    for tier in ROUTES {
        let (mut scene, entities) = Scene::with::<3>(tier);
        scene.view(entities[1]).remove(Vel::id());
        let run = scene
            .sim
            .query::<(&mut Pos, &Vel)>(&mut scene.world, scene.all);
        for ((pos, vel), step) in run.unwrap().iter() {
            pos.0[0] += 10.0 * vel.0 * step.dt;
        }
        assert_eq!(entities.map(|it| x_of(&scene.world, it)), [10.0, 1.0, 12.0]);
    }
}
