//! Preparation makes searches faster, and changes nothing else.

use tierra_core::path::{Goal, Method, Moves, Outcome, Pathfinder, Searcher};
use tierra_core::tile::{Bounds, World};

use crate::cases::open;
use crate::repair::noise;
use crate::scene::{Rules, Scene, Terrain, Toll, Wall, seeds};
use crate::sparse::{shuffle_residency, stored};

/// A scene whose class has a cost field. Half of them are of flat patches, which are full of ties.
fn weighted(seed: u64) -> Scene {
    let any = Scene::any(seed);
    let rules = Rules {
        weighted: true,
        ..any.rules
    };
    let mut scene = Scene::new(
        seed,
        any.world.shape().size(),
        rules,
        seed.is_multiple_of(3),
    );
    if seed.is_multiple_of(2) {
        scene
            .world
            .fill::<Toll>(scene.world.shape().bounds(), 2)
            .unwrap();
        for _ in 0..4 {
            let (patch, toll) = (Bounds::new(scene.tile(), scene.tile()), scene.rng.u16(1..5));
            scene.world.fill::<Toll>(patch, toll).unwrap();
        }
    }
    scene
}

/// Any amount of preparation: none, a slice that stops anywhere, or all of it.
fn prepare_some(rng: &mut fastrand::Rng, paths: &mut Pathfinder<Terrain>, world: &World<Terrain>) {
    let budget = [0, rng.u64(..300), rng.u64(..20_000), u64::MAX][rng.usize(..4)];
    assert!(paths.prepare(world, budget).unwrap() || budget < u64::MAX);
}

#[test]
fn the_path_is_optimal_and_the_same_after_any_history_of_edits_and_preparation() {
    let mut searcher = Searcher::new();
    for mut scene in seeds(40).map(weighted) {
        for round in 0..12 {
            prepare_some(&mut scene.rng, &mut scene.paths, &scene.world);
            (0..scene.rng.u8(..4)).for_each(|_| scene.edit());
            let (start, fresh) = (scene.tile(), scene.fresh(&scene.world));
            let distances = (round % 4 == 3).then(|| scene.oracle().distances(start));
            for _ in 0..8 {
                let goal = scene.goal();
                let outcome = scene
                    .paths
                    .find(&scene.world, start, &goal)
                    .unwrap()
                    .clone();
                let plain = searcher.find(fresh.map(&scene.world).unwrap(), start, &goal);
                assert_eq!(&outcome, plain, "{start} to {goal:?}");
                if let Some(distances) = &distances {
                    scene.oracle().check(&outcome, distances, start, &goal);
                }
            }
        }
    }
}

#[test]
fn a_prepared_search_keeps_its_budget_and_its_answer_whatever_happens_between_slices() {
    let (mut sliced, mut plain) = (Searcher::with_method(Method::Prepared), Searcher::new());
    for mut scene in seeds(40).map(weighted) {
        for round in 0..8 {
            scene.edit();
            prepare_some(&mut scene.rng, &mut scene.paths, &scene.world);
            let (start, goal, budget) = (scene.tile(), scene.goal(), scene.rng.u64(1..60));
            let mut outcome = sliced.begin(scene.map(), start, &goal, budget).clone();
            let mut surprises = 0..6;
            while outcome == Outcome::OutOfBudget {
                if scene.rng.u8(..4) == 0 && surprises.next().is_some() {
                    (0..scene.rng.u8(..3) / 2).for_each(|_| scene.edit());
                    prepare_some(&mut scene.rng, &mut scene.paths, &scene.world);
                }
                let before = sliced.work();
                outcome = sliced.resume(scene.map(), budget).clone();
                assert!(sliced.work() <= before + budget);
            }
            assert_eq!(&outcome, plain.find(scene.map(), start, &goal));
            if round == 7 {
                let oracle = scene.oracle();
                oracle.check(&outcome, &oracle.distances(start), start, &goal);
            }
        }
    }
}

#[test]
fn a_thousand_portals_leave_a_prepared_search_its_heuristic() {
    let (world, mut paths) = open([256, 256], Moves::Eight);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pair = || [0; 2].map(|_| [rng.i32(0..256), rng.i32(0..256)]);
    for [from, to] in (0..1000).map(|_| pair()) {
        paths.add_portal(from, to, 1).unwrap();
    }
    paths.prepare(&world, u64::MAX).unwrap();
    let map = paths.sync(&world).unwrap();
    let (mut prepared, mut plain) = (Searcher::with_method(Method::Prepared), Searcher::new());
    let (mut guided, mut blind) = (0, 0);
    for [start, goal] in (0..20).map(|_| pair()) {
        assert_eq!(
            prepared.find(map, start, goal),
            plain.find(map, start, goal)
        );
        (guided, blind) = (guided + prepared.work(), blind + plain.work());
    }
    assert!(guided * 4 < blind, "{guided} against {blind}");
}

#[test]
fn preparation_changes_no_answer_on_a_sparse_world() {
    let mut searcher = Searcher::new();
    for mut scene in seeds(60).map(weighted) {
        let mut world = stored(&scene);
        let mut paths = scene.fresh(&world);
        for round in 0..6 {
            shuffle_residency(&mut scene, &mut world);
            // With few chunks absent, many answers are definite.
            for key in world
                .shape()
                .chunk_keys()
                .skip(1)
                .filter(|_| round % 2 == 1)
            {
                world.load(key).unwrap();
            }
            prepare_some(&mut scene.rng, &mut paths, &world);
            let fresh = scene.fresh(&world);
            for _ in 0..12 {
                let (start, goal) = (scene.tile(), scene.goal());
                let plain = searcher.find(fresh.map(&world).unwrap(), start, &goal);
                assert_eq!(paths.find(&world, start, &goal).unwrap(), plain);
            }
        }
    }
}

#[test]
fn preparation_outlives_more_edits_than_the_map_remembers() {
    let (mut world, mut paths) = noise(70, Moves::Eight);
    world
        .fill::<Wall>(Bounds::new([40, 1], [40, 69]), true)
        .unwrap();
    paths.prepare(&world, u64::MAX).unwrap();
    world.set::<Wall>([40, 66], false).unwrap();
    for turn in 0..5000 {
        paths.sync(&world).unwrap();
        world.set::<Wall>([1, 1], turn % 2 == 0).unwrap();
    }
    for y in 0..70 {
        let plain = Searcher::new()
            .find(paths.sync(&world).unwrap(), [3, y], [66, 60])
            .clone();
        assert_eq!(paths.find(&world, [3, y], [66, 60]), Ok(&plain));
    }
}

#[cfg(feature = "threads")]
#[test]
fn batches_that_share_a_map_agree_while_they_prepare_it() {
    for mut scene in seeds(12).map(weighted) {
        for _ in 0..2 {
            scene.edit();
            scene.sync();
            let shared = scene.goal();
            let goal = |scene: &mut Scene| {
                if scene.rng.bool() {
                    scene.goal()
                } else {
                    shared.clone()
                }
            };
            let requests: Vec<_> = (0..150).map(|_| (scene.tile(), goal(&mut scene))).collect();
            let mut fresh = scene.fresh(&scene.world);
            fresh.prepare(&scene.world, u64::MAX).unwrap();
            let expected = fresh.map(&scene.world).unwrap().find_all(requests.clone());
            let map = scene.map();
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| assert_eq!(map.find_all(requests.clone()), expected));
                }
            });
        }
    }
}

#[test]
fn preparation_is_earned_by_many_queries_and_not_by_three() {
    for as_batch in [false, true] {
        let (world, mut paths) = noise(96, Moves::Four);
        let bare = paths.sync(&world).unwrap().bytes();
        for y in 0..3 {
            paths.find(&world, [0, y], [95, 95]).unwrap();
        }
        assert_eq!(paths.sync(&world).unwrap().bytes(), bare);
        let queries = (0..96).map(|y| ([0, y], [95, 95 - y]));
        match as_batch {
            true => drop(paths.sync(&world).unwrap().find_all(queries)),
            false => queries.for_each(|(start, goal)| _ = paths.find(&world, start, goal)),
        }
        assert_eq!(paths.prepare(&world, 0), Ok(true));
    }
}

#[test]
fn a_weighted_path_over_even_ground_turns_once_and_costs_its_length() {
    for moves in [Moves::Four, Moves::Eight] {
        let (mut world, mut paths) = noise(128, moves);
        world.fill::<Toll>(world.shape().bounds(), 3).unwrap();
        let mut searcher = Searcher::new();
        let outcome = searcher.find(paths.sync(&world).unwrap(), [2, 9], [120, 80]);
        assert_eq!(outcome.path().unwrap().waypoints().count(), 3);
        assert!(searcher.work() <= 2 * (118 + 71) + 1);
        // Every tile between the two ends is on a cheapest path, and a meeting must not try them all.
        let mut searcher = Searcher::with_method(Method::Prepared);
        for _ in ["without landmarks", "with them"] {
            let outcome = searcher.find(paths.sync(&world).unwrap(), [2, 9], [120, 80]);
            assert_eq!(outcome.path().unwrap().waypoints().count(), 3);
            assert!(searcher.work() <= 4 * (118 + 71), "{}", searcher.work());
            paths.prepare(&world, u64::MAX).unwrap();
        }
    }
}

#[test]
fn hundreds_of_portals_leave_paths_optimal() {
    for seed in seeds(3) {
        let mut scene = Scene::new(seed, [70, 50, 1], Rules::plain(Moves::Eight), true);
        for _ in 0..600 {
            let (from, to) = (scene.tile(), scene.tile());
            _ = scene.paths.add_portal(from, to, 1);
        }
        for _ in 0..2 {
            let start = scene.tile();
            let distances = scene.oracle().distances(start);
            for goal in [0; 10].map(|_| scene.goal()) {
                let outcome = scene
                    .paths
                    .find(&scene.world, start, &goal)
                    .unwrap()
                    .clone();
                scene.oracle().check(&outcome, &distances, start, &goal);
            }
            scene.paths.prepare(&scene.world, u64::MAX).unwrap();
        }
    }
}

#[test]
fn jump_points_serve_maps_longer_than_sixteen_bits() {
    for moves in [Moves::Four, Moves::Eight] {
        for flip in [false, true] {
            let at = |along: i32, across: i32| {
                if flip {
                    [across, along]
                } else {
                    [along, across]
                }
            };
            let (mut world, mut paths) = open(at(70_000, 5).map(|side| side as u32), moves);
            world
                .fill::<Wall>(Bounds::new(at(68_000, 0), at(68_000, 3)), true)
                .unwrap();
            let (map, mut searcher) = (paths.sync(&world).unwrap(), Searcher::new());
            let goal = Goal::from(at(69_999, 0));
            let Outcome::Found(path) = searcher.find(map, at(0, 0), &goal) else {
                panic!("the wall has a gap");
            };
            assert_eq!(
                path.steps(),
                69_999 + if moves == Moves::Four { 8 } else { 0 }
            );
            assert!(map.can_follow(path, path.cursor()) && path.end() == at(69_999, 0).into());
            assert!(searcher.work() < 10);
        }
    }
}
