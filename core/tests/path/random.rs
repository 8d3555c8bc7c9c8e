//! Every method against the oracle, under random edits.

use std::collections::BTreeMap;

use tierra_core::path::{Cost, Distance, DistanceField, Goal, Method, Moves, Outcome, Searcher};
use tierra_core::tile::{Bounds, Coord};

use crate::scene::{Rules, Scene, Wall, seeds};

/// Checks searches from one start, and that a pathfinder with no history does just the same.
fn check_searches(scene: &mut Scene, searchers: &mut [Searcher; 2], goals: usize) {
    scene.sync();
    let start = scene.tile();
    let goals: Vec<Goal> = (0..goals).map(|_| scene.goal()).collect();
    let (oracle, fresh) = (scene.oracle(), scene.fresh(&scene.world));
    let distances = oracle.distances(start);
    let one_way = scene.rules.boosts || !oracle.portals.is_empty();
    for goal in &goals {
        for (searcher, method) in searchers.iter_mut().zip([Method::Fastest, Method::AStar]) {
            let outcome = searcher.find(scene.map(), start, goal).clone();
            oracle.check(&outcome, &distances, start, goal);
            let mut cold = Searcher::with_method(method);
            assert_eq!(
                cold.find(fresh.map(&scene.world).unwrap(), start, goal),
                &outcome
            );
            assert_eq!(cold.work(), searcher.work());
        }
        let (solvable, allowed) = (
            oracle.best(&distances, goal).is_some(),
            scene.map().may_reach(start, goal),
        );
        assert!(
            allowed == solvable || allowed && one_way,
            "{start} to {goal:?}"
        );
    }
}

fn searchers() -> [Searcher; 2] {
    [Method::Fastest, Method::AStar].map(Searcher::with_method)
}

#[test]
fn searches_are_optimal_and_forget_history() {
    let mut searchers = searchers();
    for mut scene in seeds(120).map(Scene::any) {
        for _ in 0..6 {
            (0..scene.rng.u8(..5)).for_each(|_| scene.edit());
            check_searches(&mut scene, &mut searchers, 8);
        }
    }
}

#[test]
fn jump_graphs_wider_than_a_word_survive_long_runs_of_edits() {
    let mut searchers = searchers();
    for seed in seeds(12) {
        let moves = if seed % 4 == 3 {
            Moves::Four
        } else {
            Moves::Eight
        };
        let size = [[150, 70, 1], [64, 128, 1], [127, 65, 1]][seed as usize % 3];
        let mut scene = Scene::new(seed, size, Rules::plain(moves), seed % 5 == 4);
        for _ in 0..4 {
            for _ in 0..40 {
                scene.edit();
                scene.sync();
            }
            check_searches(&mut scene, &mut searchers, 60);
        }
    }
}

#[test]
fn corners_that_see_hundreds_of_others_are_searched_too() {
    let mut scene = Scene::new(1, [200, 200, 1], Rules::plain(Moves::Eight), false);
    let bounds = scene.world.shape().bounds();
    for at in bounds.tiles() {
        let across = (at.x - bounds.min().x) - (at.y - bounds.min().y);
        scene
            .world
            .set::<Wall>(at, across.abs() == 7 && at.x % 50 > 1)
            .unwrap();
    }
    let mut searchers = searchers();
    for _ in 0..3 {
        check_searches(&mut scene, &mut searchers, 60);
        for _ in 0..20 {
            scene.edit();
            scene.sync();
        }
    }
}

#[test]
fn steps_follow_the_rule() {
    for mut scene in seeds(60).map(Scene::any) {
        scene.sync();
        let (oracle, map) = (scene.oracle(), scene.map());
        let tiles = scene.world.shape().bounds().grown(1).tiles();
        assert_eq!(
            tiles.clone().filter_map(|at| oracle.toll(at)).count() as u64,
            map.passable_tiles()
        );
        for at in tiles {
            let expected = oracle.steps(at);
            let steps: BTreeMap<_, _> = map
                .steps(at)
                .map(|step| (step.to, step.cost.units()))
                .collect();
            assert_eq!(
                (&steps, map.steps(at).len()),
                (&expected, expected.len()),
                "{at}"
            );
            assert_eq!(map.is_passable(at), oracle.toll(at).is_some());
            for to in Bounds::tile(at).grown(1).tiles().chain(steps.into_keys()) {
                assert_eq!(
                    map.step_cost(at, to).map(Cost::units),
                    expected.get(&to).copied()
                );
            }
        }
    }
}

#[test]
fn fields_and_batches_are_optimal() {
    for mut scene in seeds(60).map(Scene::any) {
        let (goal, other) = (scene.goal(), scene.goal());
        let mut field = DistanceField::new(&goal);
        for _ in 0..2 {
            scene.edit();
            scene.sync();
            let starts: Vec<Coord> = (0..4).map(|_| scene.tile()).collect();
            let (oracle, map) = (scene.oracle(), scene.map());
            assert_eq!(field.advance(map, u64::MAX), Ok(true));
            // Repeated until the batch finds a field worth its while.
            let requests = starts.iter().map(|&start| (start, &goal)).cycle().take(400);
            let outcomes =
                map.find_all(requests.chain(starts.iter().map(|&start| (start, &other))));
            assert_eq!(outcomes.len(), 404);
            for (index, &start) in starts.iter().enumerate() {
                let distances = oracle.distances(start);
                for (offset, goal) in [(0, &goal), (396, &goal), (400, &other)] {
                    oracle.check(&outcomes[index + offset], &distances, start, goal);
                }
                let best = oracle.best(&distances, &goal).map(Cost::from_units);
                assert_eq!(
                    field.distance(map, start),
                    best.map_or(Distance::Unreachable, Distance::Exact)
                );
                if let Some(path) = field.path_from(map, start) {
                    let followed =
                        std::iter::successors(Some(start), |&at| field.next_step(map, at));
                    assert!(path.tiles().eq(followed));
                    oracle.check(&Outcome::Found(path), &distances, start, &goal);
                }
            }
        }
    }
}

#[test]
fn every_change_is_announced() {
    let mut quiet_regions = 0;
    for mut scene in seeds(80).map(Scene::any) {
        for _ in 0..10 {
            scene.sync();
            let (start, goal, probe) = (scene.tile(), scene.tile(), scene.tile());
            let before = (scene.map().revision(), scene.map().regions_revision());
            let joined = |scene: &Scene| {
                let map = scene.map();
                (map.is_passable(start) && map.is_passable(probe))
                    .then(|| map.may_reach(start, probe))
            };
            let was_joined = joined(&scene);
            let outcome = scene.paths.find(&scene.world, start, goal).unwrap().clone();
            (0..2).for_each(|_| scene.edit());
            scene.sync();
            let (oracle, map) = (scene.oracle(), scene.map());
            if let (Some(was), Some(is), true) = (
                was_joined,
                joined(&scene),
                map.regions_revision() == before.1,
            ) {
                assert_eq!(was, is);
                quiet_regions += 1;
            }
            let Some(path) = outcome.path() else { continue };
            let tiles: Vec<Coord> = path.tiles().collect();
            let legal = tiles
                .windows(2)
                .all(|pair| oracle.steps(pair[0]).contains_key(&pair[1]));
            assert_eq!(
                map.can_follow(path, path.cursor()),
                legal && oracle.toll(start).is_some()
            );
            let mut changes = map.changes_since(before.0).unwrap();
            assert!(legal || changes.any(|area| path.touches(path.cursor(), area)));
        }
    }
    assert!(quiet_regions > 100);
}

#[test]
fn a_path_touches_the_boxes_of_its_steps() {
    for seed in seeds(30) {
        let mut scene = Scene::new(seed, [30, 30, 1], Rules::plain(Moves::Eight), false);
        let (start, goal) = (scene.tile(), scene.tile());
        let Some(path) = scene
            .paths
            .find(&scene.world, start, goal)
            .unwrap()
            .path()
            .cloned()
        else {
            continue;
        };
        for cursor in std::iter::successors(Some(path.cursor()), |&cursor| path.advance(cursor)) {
            let rest: Vec<Coord> = path.tiles_from(cursor).collect();
            for _ in 0..40 {
                let corner = scene.tile();
                let area = Bounds::new(
                    corner,
                    corner.offset([scene.rng.i32(0..3), scene.rng.i32(0..3), 0]),
                );
                let meets =
                    |pair: &[Coord]| Bounds::new(pair[0], pair[1]).intersection(area).is_some();
                assert_eq!(
                    path.touches(cursor, area),
                    area.contains(rest[0]) || rest.windows(2).any(meets)
                );
            }
        }
    }
}

#[cfg(feature = "threads")]
#[test]
fn a_batch_is_the_same_on_any_number_of_threads() {
    for mut scene in seeds(20).map(Scene::any) {
        scene.sync();
        let goals: Vec<Goal> = (0..30).map(|_| scene.goal()).collect();
        let requests: Vec<_> = (0..300)
            .map(|n: usize| (scene.tile(), &goals[n * n % 97 % (1 + n % 30)]))
            .collect();
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| scene.map().find_all(requests.iter().copied()))
        };
        assert_eq!(on(1), on(3));
    }
}
