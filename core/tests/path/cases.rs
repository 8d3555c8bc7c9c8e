//! Small cases with known answers, and bad input.

use tierra_core::path::{
    Cost, Distance, DistanceField, Goal, Method, MovementClass, Moves, Outcome, Passable,
    PathError, Pathfinder, Searcher,
};
use tierra_core::tile::{Bounds, Coord, MemoryStore, Shape, World, schema};

use crate::scene::{Door, Paint, Rules, Stair, Terrain, Toll, Wall};

schema! { struct Thin { Floor: bool } }

pub fn open(size: [u32; 2], moves: Moves) -> (World<Terrain>, Pathfinder<Terrain>) {
    let world = World::dense(Shape::flat(size, [4, 4]).unwrap()).unwrap();
    let paths = Pathfinder::new(&world, Rules::plain(moves).class()).unwrap();
    (world, paths)
}

fn steps(outcome: Result<&Outcome, PathError>) -> Option<usize> {
    outcome.unwrap().path().map(|path| path.steps())
}

#[test]
fn a_path_crosses_chunks_that_the_world_cuts_short() {
    let (world, mut paths) = open([10, 6], Moves::Four);
    assert_eq!(steps(paths.find(&world, [0, 0], [9, 5])), Some(14));
}

#[test]
fn nothing_squeezes_between_two_corners() {
    let (mut world, mut paths) = open([2, 2], Moves::Eight);
    world.set::<Wall>([1, 0], true).unwrap();
    world.set::<Wall>([0, 1], true).unwrap();
    assert_eq!(paths.find(&world, [0, 0], [1, 1]), Ok(&Outcome::NoPath));
    let map = paths.sync(&world).unwrap();
    assert_eq!(
        DistanceField::complete(map, [1, 1])
            .unwrap()
            .distance(map, [0, 0]),
        Distance::Unreachable
    );
    assert!(!map.may_reach([0, 0], [1, 1]));
    assert_ne!(map.region([0, 0]), map.region([1, 1]));
}

#[test]
fn a_path_to_its_own_start_has_no_steps() {
    for moves in [Moves::Four, Moves::Eight, Moves::Six] {
        let (world, mut paths) = open([5, 5], moves);
        let path = paths.find(&world, [2, 2], [2, 2]).unwrap().path().unwrap();
        assert_eq!((path.steps(), path.cost()), (0, Cost::ZERO));
        assert!(path.tiles().eq([Coord::flat(2, 2)]) && path.waypoints().eq(path));
    }
}

#[test]
fn a_rock_can_be_approached_but_not_entered() {
    for moves in [Moves::Four, Moves::Eight] {
        let (mut world, mut paths) = open([6, 3], moves);
        world.set::<Wall>([3, 0], true).unwrap();
        let beside = paths.find(&world, [0, 0], Goal::beside([3, 0])).unwrap();
        assert_eq!(beside.path().unwrap().end(), Coord::flat(2, 0));
        assert_eq!(
            paths.find(&world, [0, 0], [3, 0]),
            Ok(&Outcome::BlockedGoal)
        );
        assert_eq!(
            paths.find(&world, [3, 0], [0, 0]),
            Ok(&Outcome::BlockedStart)
        );
    }
}

#[test]
fn a_sealed_room_is_refused_without_work_until_a_wall_goes() {
    let (mut world, mut paths) = open([256, 256], Moves::Eight);
    world
        .fill::<Wall>(Bounds::new([90, 90], [140, 140]), true)
        .unwrap();
    world
        .fill::<Wall>(Bounds::new([91, 91], [139, 139]), false)
        .unwrap();
    let mut searcher = Searcher::new();
    assert_eq!(
        searcher.find(paths.sync(&world).unwrap(), [0, 100], [100, 100]),
        &Outcome::NoPath
    );
    assert_eq!(searcher.work(), 0);

    let sealed = paths.sync(&world).unwrap().regions_revision();
    world.set::<Wall>([90, 100], false).unwrap();
    assert_eq!(steps(paths.find(&world, [0, 100], [100, 100])), Some(100));
    assert_ne!(paths.sync(&world).unwrap().regions_revision(), sealed);
}

#[test]
fn waypoints_are_the_turns() {
    let (mut world, mut paths) = open([5000, 3], Moves::Four);
    world
        .fill::<Wall>(Bounds::new([1, 1], [4999, 2]), true)
        .unwrap();
    let path = paths.find(&world, [0, 2], [9, 0]).unwrap().path().unwrap();
    assert!(
        path.waypoints()
            .eq([[0, 2], [0, 0], [9, 0]].map(Coord::from))
    );
    let path = paths
        .find(&world, [0, 0], [4999, 0])
        .unwrap()
        .path()
        .unwrap();
    assert!(path.tiles().eq((0..5000).map(|x| Coord::flat(x, 0))));
}

#[test]
fn the_dearest_tiles_do_not_overflow_on_a_long_way() {
    let mut world = World::<Terrain>::dense(Shape::flat([100_000, 1], [1024, 1]).unwrap()).unwrap();
    world
        .fill::<Toll>(world.shape().bounds(), u16::MAX)
        .unwrap();
    world.set::<Toll>([0, 0], 1).unwrap();
    for (weighted, each) in [(true, 65_535.0), (false, 1.0)] {
        let class = Rules {
            weighted,
            ..Rules::plain(Moves::Eight)
        }
        .class();
        let mut paths = Pathfinder::new(&world, class).unwrap();
        let path = paths
            .find(&world, [0, 0], [99_999, 0])
            .unwrap()
            .path()
            .unwrap();
        assert_eq!(path.cost().as_f64(), 99_999.0 * each);
    }
}

#[test]
fn rules_compose() {
    let (mut world, _) = open([4, 1], Moves::Four);
    let row = world.shape().bounds();
    world
        .write::<Door>(row, &[false, true, false, true])
        .unwrap();
    world.write::<Paint>(row, &[0, 0, 7, 7]).unwrap();
    let pair = || {
        [
            Passable::is::<Door>(),
            Passable::when::<Paint>(|paint| paint > 3),
        ]
    };
    for (rule, expected) in [
        (Passable::all(pair()), [0, 0, 0, 1]),
        (Passable::any(pair()), [0, 1, 1, 1]),
        (!Passable::all(pair()), [1, 1, 1, 0]),
        (Passable::any([]), [0; 4]),
        (Passable::always(), [1; 4]),
    ] {
        let mut paths = Pathfinder::new(&world, MovementClass::new(Moves::Four, rule)).unwrap();
        let map = paths.sync(&world).unwrap();
        assert_eq!(
            [0, 1, 2, 3].map(|x| u8::from(map.is_passable([x, 0]))),
            expected
        );
    }
}

#[test]
fn a_write_that_changes_nothing_for_the_class_is_no_revision() {
    let (mut world, mut paths) = open([8, 8], Moves::Eight);
    let before = paths.sync(&world).unwrap().revision();
    world.set::<Paint>([1, 1], 3).unwrap();
    world.set::<Door>([1, 1], true).unwrap();
    assert!(paths.map(&world).is_none());
    assert_eq!(paths.sync(&world).unwrap().revision(), before);
}

#[test]
fn a_pathfinder_that_is_far_behind_catches_up() {
    let (mut world, mut paths) = open([9, 3], Moves::Four);
    let first = paths.sync(&world).unwrap().revision();
    world.set::<Wall>([4, 1], true).unwrap();
    for turn in 0..5000 {
        world.set::<Wall>([0, 0], turn % 2 == 0).unwrap();
    }
    assert_eq!(steps(paths.find(&world, [0, 1], [8, 1])), Some(10));
    for turn in 0..5000 {
        world.set::<Wall>([0, 0], turn % 2 == 0).unwrap();
        paths.sync(&world).unwrap();
    }
    assert!(paths.sync(&world).unwrap().changes_since(first).is_none());
}

#[test]
fn another_world_is_never_taken_for_the_first() {
    let (mut first, mut paths) = open([5, 3], Moves::Four);
    let mut second = first.try_clone().unwrap();
    first.set::<Wall>([0, 0], true).unwrap();
    second.set::<Wall>([2, 1], true).unwrap();
    let mut searcher = Searcher::with_method(Method::AStar);
    assert_eq!(
        searcher.begin(paths.sync(&first).unwrap(), [0, 1], [4, 1], 3),
        &Outcome::OutOfBudget
    );
    assert!(paths.map(&second).is_none());
    assert_eq!(
        steps(Ok(searcher.resume(paths.sync(&second).unwrap(), 100))),
        Some(6)
    );
    assert_eq!(steps(paths.find(&first, [0, 1], [4, 1])), Some(4));
}

#[test]
fn bad_input_is_named() {
    let (world, mut paths) = open([4, 4], Moves::Eight);
    for at in [
        [4, 0, 0],
        [0, -1, 0],
        [0, 0, 1],
        [i32::MIN; 3],
        [i32::MAX; 3],
    ]
    .map(Coord::from)
    {
        let outside = Outcome::OutOfBounds(at);
        assert_eq!(paths.find(&world, at, [0, 0]), Ok(&outside));
        for goal in [
            at.into(),
            Goal::beside(at),
            Goal::nearest([Coord::flat(1, 1), at]),
        ] {
            assert_eq!(paths.find(&world, [0, 0], &goal), Ok(&outside));
            let map = paths.sync(&world).unwrap();
            assert_eq!(map.find_all([([0, 0], &goal); 9]), vec![outside.clone(); 9]);
            assert_eq!(
                DistanceField::complete(map, goal).err(),
                Some(PathError::OutOfBounds(at))
            );
        }
        assert_eq!(
            paths.add_portal([0, 0], at, 1),
            Err(PathError::OutOfBounds(at))
        );
    }
    let nowhere = Goal::nearest([[0, 0]; 0]);
    assert_eq!(
        paths.find(&world, [0, 0], &nowhere),
        Ok(&Outcome::EmptyGoal)
    );
    let map = paths.sync(&world).unwrap();
    assert_eq!(
        DistanceField::complete(map, nowhere).err(),
        Some(PathError::EmptyGoal)
    );
    assert_eq!(Searcher::new().resume(map, 5), &Outcome::EmptyGoal);
    assert_eq!(
        paths.add_portal([0, 0], [1, 1], 0),
        Err(PathError::ZeroCost)
    );
    assert_eq!(
        paths.add_portal([1, 1], [1, 1], 1),
        Err(PathError::Loop(Coord::flat(1, 1)))
    );
    assert_eq!(paths.portals().len(), 0);
    let free_stairs = paths.class().clone().stairs::<Stair>(0);
    assert_eq!(
        Pathfinder::new(&world, free_stairs).err(),
        Some(PathError::ZeroCost)
    );
}

#[test]
fn a_panic_in_a_rule_leaves_the_pathfinder_usable() {
    let (mut world, _) = open([4, 4], Moves::Eight);
    let rule = Passable::when::<Paint>(|paint| [true, false][usize::from(paint)]);
    let mut paths = Pathfinder::new(&world, MovementClass::new(Moves::Four, rule)).unwrap();
    world.set::<Paint>([1, 0], 1).unwrap();
    world.set::<Paint>([1, 3], 2).unwrap();
    let sync = std::panic::AssertUnwindSafe(|| paths.sync(&world).is_ok());
    assert!(std::panic::catch_unwind(sync).is_err());
    world.set::<Paint>([1, 3], 0).unwrap();
    assert_eq!(steps(paths.find(&world, [0, 0], [2, 0])), Some(4));
}

#[test]
fn too_many_resident_tiles_are_refused() {
    // Each level is one tile wider and deeper than a block, and so takes four.
    let shape = Shape::new([33, 33, 300_000], [64, 64, 4096]).unwrap();
    let mut world = World::<Thin>::sparse(shape, 1 << 30, MemoryStore::new()).unwrap();
    let class = MovementClass::new(Moves::Four, Passable::is::<Floor>());
    let mut paths = Pathfinder::new(&world, class.clone()).unwrap();
    world.load_area(shape.bounds()).unwrap();
    let refusal = Some(PathError::TooLarge {
        tiles: 64 * 64 * 300_000,
    });
    assert_eq!(paths.sync(&world).err(), refusal);
    assert_eq!(Pathfinder::new(&world, class).err(), refusal);

    shape
        .chunk_keys()
        .for_each(|key| assert!(world.evict(key).unwrap()));
    assert!(matches!(
        paths.find(&world, [0, 0], [1, 1]),
        Ok(Outcome::Indeterminate(_))
    ));
}
