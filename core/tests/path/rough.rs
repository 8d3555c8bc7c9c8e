//! Rough searches against the oracle: any route that they give can be walked, and they give one
//! whenever there is one.

use fastrand::Rng;
use tierra_core::path::{
    Goal, Moves, NavMap, Outcome, Path, Pathfinder, Quality, RoughMap, RoughOutcome, RoughSearch,
};
use tierra_core::tile::{Bounds, Coord, MemoryStore, Shape, World};

use crate::scene::{Rules, Scene, Stair, Terrain, Toll, Wall, seeds};

/// What a call may spend beyond its budget.
const OVERSHOOT: u64 = 1200;

fn slice(
    search: &mut RoughSearch,
    rough: &mut RoughMap,
    map: &NavMap,
    budget: u64,
) -> RoughOutcome {
    let before = search.work();
    let outcome = search.resume(rough, map, budget);
    let spent = search.work() - before;
    assert!(spent <= budget.saturating_add(OVERSHOOT), "{spent}");
    outcome
}

/// The answer and the work of a search that is cut into equal slices.
fn find(
    rough: &mut RoughMap,
    map: &NavMap,
    (start, goal): (impl Into<Coord>, impl Into<Goal>),
    budget: u64,
) -> (RoughOutcome, u64) {
    let mut search = RoughSearch::new();
    search.begin(start, goal);
    loop {
        match slice(&mut search, rough, map, budget) {
            RoughOutcome::OutOfBudget => {}
            outcome => return (outcome, search.work()),
        }
    }
}

fn found(outcome: RoughOutcome) -> (Path, Quality) {
    match outcome {
        RoughOutcome::Found(path, quality) => (path, quality),
        other => panic!("{other:?}"),
    }
}

fn check(scene: &Scene, outcome: &RoughOutcome, start: Coord, goal: &Goal) {
    let oracle = scene.oracle();
    match outcome {
        RoughOutcome::Found(path, Quality::FirstLeg) => {
            oracle.check_path(path, start, &path.end().into());
        }
        RoughOutcome::Found(path, Quality::Exact) => {
            let outcome = Outcome::Found(path.clone());
            oracle.check(&outcome, &oracle.distances(start), start, goal);
        }
        RoughOutcome::Found(path, _) => oracle.check_path(path, start, goal),
        RoughOutcome::Failed(why) => oracle.check(why, &oracle.distances(start), start, goal),
        RoughOutcome::Undecided => {
            assert!(matches!(goal, Goal::Nearest(set) if set.len() > RoughSearch::MAX_GOALS));
        }
        other => panic!("{start} to {goal:?}: {other:?}"),
    }
}

/// Small worlds of any kind, and some that are many clusters across.
fn scene(seed: u64) -> Scene {
    let rules = Scene::any(seed).rules;
    match seed % 6 {
        0 => Scene::new(seed, [100, 70, 1], rules, seed.is_multiple_of(4)),
        1 => Scene::new(seed, [50, 36, 3], rules, false),
        _ => Scene::any(seed),
    }
}

/// An empty world of one cost, and a pathfinder for it.
fn field(size: [u32; 3], rules: Rules) -> (World<Terrain>, Pathfinder<Terrain>) {
    let mut world = World::dense(Shape::new(size, [32, 32, 1]).unwrap()).unwrap();
    world.fill::<Toll>(world.shape().bounds(), 1).unwrap();
    let paths = Pathfinder::new(&world, rules.class()).unwrap();
    (world, paths)
}

fn weighted(moves: Moves) -> Rules {
    Rules {
        weighted: true,
        ..Rules::plain(moves)
    }
}

fn noise(side: u32, moves: Moves) -> (World<Terrain>, Pathfinder<Terrain>) {
    let ((mut world, paths), mut rng) =
        (field([side, side, 1], weighted(moves)), Rng::with_seed(1));
    for at in world.shape().bounds().tiles() {
        world.set::<Toll>(at, rng.u16(1..=8)).unwrap();
    }
    (world, paths)
}

#[test]
fn answers_hold_on_the_present_map_whatever_was_edited_between_slices() {
    for mut scene in seeds(90).map(scene) {
        let mut rough = RoughMap::new();
        let mut lanes = [0; 2].map(|_| (RoughSearch::new(), None));
        for _ in 0..60 {
            if scene.rng.u8(..3) == 0 {
                (0..scene.rng.u8(1..4)).for_each(|_| scene.edit());
            }
            scene.sync();
            let budget = 1 << scene.rng.u8(2..14);
            if scene.rng.u8(..8) == 0 {
                assert!(rough.prepare(scene.map(), budget) <= budget + OVERSHOOT);
            }
            let (search, query) = &mut lanes[scene.rng.usize(..2)];
            let (start, goal) = query.take().unwrap_or_else(|| {
                let (start, goal) = (scene.tile(), scene.goal());
                match scene.rng.u8(..5) {
                    0 => search.begin_first_leg(start, &goal),
                    _ => search.begin(start, &goal),
                }
                (start, goal)
            });
            match slice(search, &mut rough, scene.map(), budget) {
                RoughOutcome::OutOfBudget => *query = Some((start, goal)),
                outcome => check(&scene, &outcome, start, &goal),
            }
        }
    }
}

#[test]
fn slices_and_the_games_own_syncs_change_nothing() {
    for mut scene in seeds(40).map(scene) {
        let mut roughs = [RoughMap::new(), RoughMap::new()];
        for _ in 0..12 {
            for _ in 0..scene.rng.u8(..4) {
                // One map sees each edit, and one that is undone. The other is built afresh.
                let at = scene.tile();
                for _ in 0..2 {
                    *scene.world.get_mut::<Wall>(at).unwrap() ^= true;
                    scene.sync();
                }
                scene.edit();
            }
            scene.sync();
            let (start, goal, fresh) = (scene.tile(), scene.goal(), scene.fresh(&scene.world));
            let unhurried = fresh.map(&scene.world).unwrap();
            assert_eq!(
                find(&mut roughs[0], scene.map(), (start, &goal), 3),
                find(&mut roughs[1], unhurried, (start, &goal), u64::MAX),
            );
        }
    }
}

#[test]
fn routes_stay_cheap_to_find_and_near_the_best_while_the_map_is_edited() {
    let (mut world, mut paths) = noise(192, Moves::Four);
    let (mut rough, mut rng) = (RoughMap::new(), Rng::with_seed(2));
    rough.prepare(paths.sync(&world).unwrap(), u64::MAX);
    let (mut ours, mut best, mut work) = (0.0, 0.0, 0);
    for query in 0..1500 {
        let mut tile = || Coord::new(rng.i32(0..192), rng.i32(0..192), 0);
        let ends = (tile(), tile());
        if query % 10 == 0 {
            world.set::<Toll>(tile(), 1 + query % 7).unwrap();
        }
        let (outcome, spent) = find(&mut rough, paths.sync(&world).unwrap(), ends, 500);
        let (path, quality) = found(outcome);
        assert!(quality >= Quality::Near);
        work += spent;
        if query % 25 == 0 {
            let exact = paths.find(&world, ends.0, ends.1).unwrap().path().unwrap();
            (ours, best) = (ours + path.cost().as_f64(), best + exact.cost().as_f64());
        }
    }
    assert!(ours / best < 1.08, "{}", ours / best);
    assert!(work / 1500 < 300, "{}", work / 1500);
}

#[test]
fn searches_earn_the_preparation_and_the_first_need_none() {
    let (world, mut paths) = noise(256, Moves::Eight);
    let (map, mut rough) = (paths.sync(&world).unwrap(), RoughMap::new());
    assert_eq!((rough.bytes(), RoughSearch::new().bytes()), (0, 0));
    let whole = RoughMap::new().prepare(map, u64::MAX);
    let (first, work) = find(&mut rough, map, ([0, 9], [255, 9]), 1000);
    assert_eq!(found(first).1, Quality::Coarse);
    assert!(work < whole / 5, "{work} of {whole}");
    let quality = |y| found(find(&mut rough, map, ([0, y], [255, y]), 1000).0).1;
    assert_eq!((0..200).map(quality).last(), Some(Quality::Near));
    assert!(rough.bytes() < 16 * 256 * 256);
}

#[test]
fn an_edit_costs_the_clusters_that_it_touches() {
    let (mut world, mut paths) = noise(256, Moves::Eight);
    let mut rough = RoughMap::new();
    let whole = rough.prepare(paths.sync(&world).unwrap(), u64::MAX);
    assert_eq!(rough.prepare(paths.sync(&world).unwrap(), u64::MAX), 0);
    world.set::<Wall>([100, 100], true).unwrap();
    let mending = rough.prepare(paths.sync(&world).unwrap(), u64::MAX);
    assert!((1..whole / 100).contains(&mending), "{mending} of {whole}");
}

#[test]
fn a_shortcut_that_opens_is_taken() {
    let (mut world, mut paths) = noise(160, Moves::Four);
    let wall = Bounds::new([80, 0], [80, 150]);
    world.fill::<Wall>(wall, true).unwrap();
    let mut rough = RoughMap::new();
    rough.prepare(paths.sync(&world).unwrap(), u64::MAX);
    // The steps of the first route that claims to be near the best.
    let mut steps = |world: &World<Terrain>| {
        let map = paths.sync(world).unwrap();
        let mut routes = (0..8).map(|_| found(find(&mut rough, map, ([20, 5], [140, 5]), 100).0));
        let near = routes.find(|route| route.1 == Quality::Near);
        near.unwrap().0.steps()
    };
    assert!(steps(&world) > 400);
    world.set::<Wall>([80, 20], false).unwrap();
    assert!(steps(&world) < 200);
}

#[test]
fn a_long_maze_is_solved_in_bounded_slices_despite_an_edit_before_each() {
    let (mut world, mut paths) = field([128, 127, 1], weighted(Moves::Eight));
    for y in (1..127).step_by(2) {
        let gap = y / 2 % 2;
        let wall = Bounds::new([gap, y], [126 + gap, y]);
        world.fill::<Wall>(wall, true).unwrap();
    }
    let (mut rough, mut search, mut rng) = (RoughMap::new(), RoughSearch::new(), Rng::with_seed(3));
    search.begin([0, 0], [0, 126]);
    let answer = (0..2000).find_map(|_| {
        let at = [rng.i32(0..128), rng.i32(0..127)];
        world.set::<Toll>(at, rng.u16(1..9)).unwrap();
        let outcome = slice(&mut search, &mut rough, paths.sync(&world).unwrap(), 1500);
        (outcome != RoughOutcome::OutOfBudget).then_some(outcome)
    });
    let (path, _) = found(answer.expect("the search starved"));
    let exact = paths.find(&world, [0, 0], [0, 126]).unwrap();
    assert_eq!(exact.path().map(Path::cost), Some(path.cost()));
}

#[test]
fn a_first_leg_costs_the_same_however_far_the_goal() {
    let (mut world, mut paths) = field([8192, 32, 1], weighted(Moves::Four));
    for x in (5..8192).step_by(7) {
        let mud = Bounds::new([x, 0], [x, 31]);
        world.fill::<Toll>(mud, 3).unwrap();
    }
    let (map, mut rough) = (paths.sync(&world).unwrap(), RoughMap::new());
    rough.prepare(map, u64::MAX);
    let mut search = RoughSearch::new();
    for x in [2000, 8191] {
        search.begin_first_leg([0, 9], [x, 20]);
        let (leg, quality) = found(search.resume(&mut rough, map, 400));
        assert_eq!(quality, Quality::FirstLeg);
        assert!(leg.end().x > 100 && leg.steps() < leg.end().x as usize + 32);
    }
}

#[test]
fn routes_over_open_ground_are_straight_and_keep_apart() {
    for moves in [Moves::Four, Moves::Eight, Moves::Six, Moves::Hex] {
        let (mut world, mut paths) = field([200, 64, 1], Rules::plain(moves));
        let mut rough = RoughMap::new();
        for y in 0..64 {
            let map = paths.sync(&world).unwrap();
            let (path, quality) = found(find(&mut rough, map, ([0, y], [199, y]), 100).0);
            assert_eq!((path.waypoints().count(), quality), (2, Quality::Exact));
        }
        assert!(rough.is_empty());

        let wall = Bounds::new([100, 0], [100, 40]);
        world.fill::<Wall>(wall, true).unwrap();
        let map = paths.sync(&world).unwrap();
        let (path, _) = found(find(&mut rough, map, ([0, 3], [199, 3]), 100).0);
        let exact = paths
            .find(&world, [0, 3], [199, 3])
            .unwrap()
            .path()
            .unwrap();
        assert!(path.cost().as_f64() < 1.05 * exact.cost().as_f64());
        assert!(path.waypoints().count() <= 12, "{path:?}");
    }
}

#[test]
fn floors_that_are_all_stairs_take_little_memory() {
    let rules = Rules {
        stairs: Some(2),
        ..weighted(Moves::Four)
    };
    let (mut world, mut paths) = field([64, 64, 4], rules);
    world.fill::<Stair>(world.shape().bounds(), true).unwrap();
    let (map, mut rough) = (paths.sync(&world).unwrap(), RoughMap::new());
    rough.prepare(map, u64::MAX);
    let (path, _) = found(find(&mut rough, map, ([0, 0, 0], [63, 63, 3]), 100).0);
    assert!(path.cost().as_f64() < 1.1 * (126.0 + 6.0));
    // Most of this is the list of links, by which it notices that one has changed.
    assert!(rough.bytes() < map.bytes() / 3, "{}", rough.bytes());
}

#[test]
fn sparse_worlds_are_searched_where_they_are_resident() {
    for seed in seeds(24) {
        let mut rng = Rng::with_seed(seed);
        let moves = [Moves::Four, Moves::Eight, Moves::Six, Moves::Hex][seed as usize % 4];
        let side = 4 << rng.u32(..4);
        let shape = Shape::new([1 << 20, 1 << 20, 2], [side, side, 1]).unwrap();
        let mut world = World::<Terrain>::sparse(shape, 64 << 20, MemoryStore::new()).unwrap();
        let rules = Rules::plain(moves);
        let mut paths = Pathfinder::new(&world, rules.class()).unwrap();
        let mut rough = RoughMap::new();
        let tile = |rng: &mut Rng| Coord::new(rng.i32(990..1054), rng.i32(0..48), rng.i32(0..2));
        for _ in 0..12 {
            for _ in 0..1500 / (side * side) + 2 {
                let key = shape.chunk_of(tile(&mut rng)).unwrap();
                match rng.u8(..6) {
                    0 if world.is_resident(key) => drop(world.evict(key).unwrap()),
                    _ => drop(world.load(key).unwrap()),
                }
                let at = tile(&mut rng);
                if world.get::<Wall>(at).is_ok() {
                    world.set::<Wall>(at, true).unwrap();
                }
            }
            let oracle = crate::oracle::Oracle {
                world: &world,
                rules,
                portals: Vec::new(),
            };
            let start = tile(&mut rng);
            let distances = oracle.distances(start);
            for goal in [0; 8].map(|_| Goal::from(tile(&mut rng))) {
                match find(&mut rough, paths.sync(&world).unwrap(), (start, &goal), 200).0 {
                    RoughOutcome::Found(path, _) => oracle.check_path(&path, start, &goal),
                    _ => assert_eq!(oracle.best(&distances, &goal), None, "seed {seed}"),
                }
            }
        }
    }
}

#[test]
fn what_it_cannot_answer_it_says_at_once() {
    let (world, mut paths) = field([128, 8, 1], Rules::plain(Moves::Four));
    let (map, mut rough) = (paths.sync(&world).unwrap(), RoughMap::new());
    let mut ask = |goal: Goal| find(&mut rough, map, ([0, 7], goal), 0);
    let many = (0..=RoughSearch::MAX_GOALS as i32).map(|x| [x, 0]);
    assert_eq!(ask(Goal::nearest(many)), (RoughOutcome::Undecided, 0));
    let outside = Outcome::OutOfBounds([128, 0].into());
    assert_eq!(ask([128, 0].into()), (RoughOutcome::Failed(outside), 0));
    let unasked = RoughSearch::new().resume(&mut rough, map, 9);
    assert_eq!(unasked, RoughOutcome::Failed(Outcome::EmptyGoal));
}

#[test]
fn a_search_that_is_handed_another_map_answers_for_that_one() {
    for seed in seeds(40) {
        let mut scenes = [scene(seed), scene(seed + 6)];
        scenes.iter_mut().for_each(Scene::sync);
        let (mut roughs, mut search) = ([RoughMap::new(), RoughMap::new()], RoughSearch::new());
        let (start, goal) = (scenes[0].tile(), scenes[0].goal());
        search.begin(start, &goal);
        let mut outcome = RoughOutcome::OutOfBudget;
        // The same world for another class, and then with what was learnt of a third world.
        scenes[1].rules.moves = Moves::Six;
        let mut other = Pathfinder::new(&scenes[0].world, scenes[1].rules.class()).unwrap();
        roughs[1].prepare(scenes[1].map(), 3000);
        let map = other.sync(&scenes[0].world).unwrap();
        if search.resume(&mut roughs[0], map, 20 * seed) == outcome {
            outcome = search.resume(&mut roughs[seed as usize % 2], scenes[0].map(), u64::MAX);
            check(&scenes[0], &outcome, start, &goal);
        }
    }
}
