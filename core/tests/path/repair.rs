//! Fields and searches that are repaired while the map changes under them.

use tierra_core::path::{
    Cost, Distance, DistanceField, Goal, LiveSearch, Moves, Outcome, Pathfinder, Progress, Searcher,
};
use tierra_core::tile::{Bounds, Shape, World};

use crate::cases::open;
use crate::scene::{Rules, Scene, Terrain, Toll, Wall, seeds};
use crate::sparse::{shuffle_residency, stored};

/// A square of seeded costs from 1 to 8.
pub fn noise(side: u32, moves: Moves) -> (World<Terrain>, Pathfinder<Terrain>) {
    let mut world = World::dense(Shape::flat([side; 2], [32; 2]).unwrap()).unwrap();
    let (mut rng, bounds) = (fastrand::Rng::with_seed(1), world.shape().bounds());
    let tolls: Vec<u16> = bounds.tiles().map(|_| rng.u16(1..=8)).collect();
    world.write::<Toll>(bounds, &tolls).unwrap();
    let rules = Rules {
        weighted: true,
        ..Rules::plain(moves)
    };
    let paths = Pathfinder::new(&world, rules.class()).unwrap();
    (world, paths)
}

#[test]
fn whatever_a_field_says_between_slices_and_edits_is_true() {
    let (mut exact, mut walkable) = (0, 0);
    for mut scene in seeds(100).map(Scene::any) {
        let goal = scene.goal();
        let mut field = DistanceField::new(&goal);
        for round in 0..16 {
            (0..scene.rng.u8(..3)).for_each(|_| scene.edit());
            scene.sync();
            let budget = if round % 8 == 7 {
                u64::MAX
            } else {
                scene.rng.u64(..500)
            };
            let (start, oracle, map) = (scene.tile(), scene.oracle(), scene.map());
            let spent = field.repair(map, budget).unwrap();
            assert!(spent == budget || spent < budget && field.is_whole());

            let whole = DistanceField::complete(map, &goal).unwrap();
            for at in scene.world.shape().bounds().tiles() {
                let read = |it: &DistanceField| (it.distance(map, at), it.next_step(map, at));
                let is_pending = !field.is_whole() && read(&field) == (Distance::Pending, None);
                assert!(is_pending || read(&field) == read(&whole), "{at}");
            }
            if let Some(path) = field.path_from(map, start).filter(|_| round % 4 == 3) {
                exact += 1;
                oracle.check(
                    &Outcome::Found(path),
                    &oracle.distances(start),
                    start,
                    &goal,
                );
            } else if let (Some(path), _) = field.walkable_from(map, start, u64::MAX) {
                walkable += u32::from(field.distance(map, start) == Distance::Pending);
                oracle.check_path(&path, start, &goal);
            }
        }
    }
    assert!(exact > 100 && walkable > 10, "{exact}, {walkable}");
}

#[test]
fn a_live_search_is_exact_on_the_map_on_which_it_ends() {
    let (mut search, mut resumed) = (LiveSearch::new(), 0);
    for mut scene in seeds(200).map(Scene::any) {
        let (start, goal) = (scene.tile(), scene.goal());
        search.begin(start, &goal);
        let mut answers = 0;
        while answers < 4 {
            scene.edit();
            scene.sync();
            let (budget, before, oracle) = (scene.rng.u64(..90), search.work(), scene.oracle());
            let progress = search.resume(scene.map(), budget);
            assert!(search.work() - before <= budget);
            match progress {
                Progress::Done(outcome) => {
                    oracle.check(&outcome, &oracle.distances(start), start, &goal);
                    answers += 1;
                }
                Progress::Outrun(path) => oracle.check_path(&path, start, &goal),
                _ => resumed += 1,
            }
        }
    }
    assert!(resumed > 200, "{resumed}");
}

#[test]
fn repairs_follow_chunks_that_come_and_go() {
    let cost = |outcome: &Outcome| match outcome {
        Outcome::Indeterminate(missing) => Err(missing.best().map(|path| path.cost())),
        other => Ok(other.path().map(|path| path.cost())),
    };
    for mut scene in seeds(60).map(Scene::any) {
        let mut world = stored(&scene);
        let (mut paths, start, goal) = (scene.fresh(&world), scene.tile(), scene.goal());
        let (mut field, mut search) = (DistanceField::new(&goal), LiveSearch::new());
        search.begin(start, &goal);
        for _ in 0..3 {
            shuffle_residency(&mut scene, &mut world);
            field.repair(paths.sync(&world).unwrap(), 100).unwrap();
            search.resume(paths.sync(&world).unwrap(), 30);
            shuffle_residency(&mut scene, &mut world);
            let map = paths.sync(&world).unwrap();
            field.repair(map, u64::MAX).unwrap();
            let whole = DistanceField::complete(map, &goal).unwrap();
            assert_eq!(field.missing(), whole.missing());
            for at in world.shape().bounds().tiles() {
                assert_eq!(field.distance(map, at), whole.distance(map, at));
            }
            let Progress::Done(outcome) = search.resume(map, u64::MAX) else {
                panic!("a search without a budget ends");
            };
            assert_eq!(
                cost(&outcome),
                cost(Searcher::new().find(map, start, &goal))
            );
        }
    }
}

#[test]
fn a_door_that_swings_beside_the_root_starves_nothing() {
    let (mut world, mut paths) = noise(96, Moves::Four);
    world.set::<Wall>([0, 1], true).unwrap();
    let (mut field, mut search) = (DistanceField::new([0, 0]), LiveSearch::new());
    search.begin([0, 0], [95, 95]);
    let (mut found, mut led) = (false, false);
    // Every edit changes every distance. The ticks allow four times the work of a still map.
    for tick in 0..4 * 96 * 96 / 100 {
        world.set::<Toll>([1, 0], 1 + tick % 7).unwrap();
        let map = paths.sync(&world).unwrap();
        field.repair(map, 100).unwrap();
        led |= field.walkable_from(map, [95, 95], 2000).0.is_some();
        found |= matches!(search.resume(map, 100), Progress::Outrun(_));
    }
    assert!(found && led, "{found}, {led}");
}

#[test]
fn an_edit_costs_what_it_changes() {
    let (mut world, mut paths) = noise(96, Moves::Eight);
    let mut field = DistanceField::complete(paths.sync(&world).unwrap(), [0, 0]).unwrap();
    let mut search = LiveSearch::new();
    search.begin([0, 0], [40, 40]);
    let (answer, work) = (
        search.resume(paths.sync(&world).unwrap(), u64::MAX),
        search.work(),
    );
    world.set::<Wall>([95, 94], true).unwrap();
    let map = paths.sync(&world).unwrap();
    assert!(field.repair(map, u64::MAX).unwrap() < 10);
    assert_eq!((search.resume(map, 0), search.work()), (answer, work));
}

#[test]
fn a_field_recovers_from_more_edits_than_the_map_remembers() {
    let (mut world, mut paths) = noise(70, Moves::Four);
    let mut field = DistanceField::complete(paths.sync(&world).unwrap(), [69, 69]).unwrap();
    world.set::<Wall>([64, 64], true).unwrap();
    for turn in 0..5000 {
        paths.sync(&world).unwrap();
        world.set::<Wall>([1, 1], turn % 2 == 0).unwrap();
    }
    let map = paths.sync(&world).unwrap();
    assert!(field.repair(map, u64::MAX).unwrap() < 2 * 70 * 70);
    let whole = DistanceField::complete(map, [69, 69]).unwrap();
    for at in world.shape().bounds().tiles() {
        assert_eq!(field.distance(map, at), whole.distance(map, at));
    }
}

#[test]
fn the_tiles_of_a_large_goal_are_charged() {
    let (world, mut paths) = open([128, 128], Moves::Four);
    let goal = Goal::nearest(Bounds::new([0, 0], [127, 99]).tiles());
    let (map, mut field) = (paths.sync(&world).unwrap(), DistanceField::new(&goal));
    let mut spent = 0;
    while !field.is_whole() {
        let settled = field.work();
        spent += field.repair(map, 500).unwrap();
        assert!(field.work() <= settled + 500);
    }
    assert_eq!(spent, goal.index_work() + 128 * 128);
    let cost = Cost::from_units(28 * Cost::STRAIGHT.units());
    assert_eq!(field.distance(map, [5, 127]), Distance::Exact(cost));
}

#[test]
fn a_set_that_is_indexed_between_edits_knows_who_can_reach_it() {
    for mut scene in seeds(60).map(Scene::any) {
        let tiles: Vec<_> = (0..3).map(|_| scene.tile()).collect();
        let goal = Goal::Nearest(tiles.iter().flat_map(|&it| [it; 30]).collect());
        for round in 0..16 {
            scene.edit();
            scene.sync();
            scene.map().index_goal(&goal, 4 * round);
            let (start, map) = (scene.tile(), scene.map());
            if round > 3 {
                let expected = tiles.iter().any(|&it| map.may_reach(start, it));
                assert_eq!(map.may_reach(start, &goal), expected);
            }
        }
    }
}

#[test]
fn a_route_from_a_field_turns_once_on_open_ground() {
    for moves in [Moves::Four, Moves::Eight] {
        let (world, mut paths) = open([90, 90], moves);
        let map = paths.sync(&world).unwrap();
        let field = DistanceField::complete(map, [45, 45]).unwrap();
        for start in [[0, 15], [89, 3], [20, 89], [80, 70]] {
            assert_eq!(field.path_from(map, start).unwrap().waypoints().count(), 3);
        }
    }
}
