//! Bodies of several tiles, checked against a world whose walls were thickened by hand.

use fastrand::Rng;
use tierra_core::path::{Goal, Moves, Outcome, PathError, Pathfinder};
use tierra_core::tile::{Bounds, Coord, MemoryStore, Shape, World};

use crate::oracle::Oracle;
use crate::scene::{Door, Rules, Scene, Stair, Terrain, Toll, Wall, seeds};

/// The tiles under a body, as the manual places it.
fn under(shape: &Shape, sides: [u32; 2], at: Coord) -> Bounds {
    let axes = match shape.size() {
        [1, (2..), (2..)] => [1, 2],
        [_, 1, (2..)] => [0, 2],
        _ => [0, 1],
    };
    let (mut min, mut max) = (at.to_array(), at.to_array());
    for (axis, side) in axes.into_iter().zip(sides) {
        min[axis] -= (side as i32 - 1) / 2;
        max[axis] = min[axis] + side as i32 - 1;
    }
    Bounds::new(min, max)
}

/// The world in which one tile goes where the body goes in the scene's, and at the same cost.
fn thickened(scene: &Scene, sides: [u32; 2]) -> World<Terrain> {
    let (mut world, oracle) = (scene.world.try_clone().unwrap(), scene.oracle());
    let shape = *world.shape();
    for at in shape.bounds().tiles() {
        let mut tolls = under(&shape, sides, at).tiles().map(|it| oracle.toll(it));
        let worst = tolls.try_fold(0, |worst, toll| Some(toll?.max(worst)));
        world.set::<Wall>(at, worst.is_none()).unwrap();
        world.set::<Door>(at, false).unwrap();
        world.set::<Toll>(at, worst.unwrap_or(0) as u16).unwrap();
    }
    world
}

#[test]
fn a_body_walks_as_one_tile_would_between_thicker_walls() {
    let mut found = 0;
    for seed in seeds(40) {
        let mut scene = Scene::any(seed);
        let sides = [[2, 2], [3, 3], [1, 2], [4, 1], [2, 5]][seed as usize % 5];
        let (shape, class) = (*scene.world.shape(), scene.rules.class().footprint(sides));
        let size = under(&shape, sides, shape.origin()).size();
        if (0..3).any(|axis| size[axis] > shape.size()[axis]) {
            let refusal = Pathfinder::new(&scene.world, class).err();
            assert_eq!(refusal, Some(PathError::Footprint(sides)));
            continue;
        }
        let mut paths = Pathfinder::new(&scene.world, class).unwrap();
        for _ in 0..3 {
            (0..6).for_each(|_| scene.edit());
            let oracle = Oracle {
                world: &thickened(&scene, sides),
                rules: scene.rules,
                portals: Vec::new(),
            };
            let map = paths.sync(&scene.world).unwrap();
            for at in shape.bounds().tiles() {
                assert_eq!(map.footprint(at), under(&shape, sides, at));
                let steps = map.steps(at).map(|it| (it.to, it.cost.units()));
                assert_eq!(oracle.steps(at), steps.collect(), "from {at}");
            }
            let start = scene.tile();
            let distances = oracle.distances(start);
            for goal in [(); 4].map(|()| Goal::Tile(scene.tile())) {
                let outcome = paths.find(&scene.world, start, &goal).unwrap();
                oracle.check(outcome, &distances, start, &goal);
                found += usize::from(outcome.path().is_some());
            }
        }
    }
    assert!(found > 20, "only {found} queries had a path");
}

#[test]
fn a_body_ends_with_its_side_along_a_tile() {
    let mut world = World::<Terrain>::dense(Shape::flat([12, 12], [4, 4]).unwrap()).unwrap();
    world.set::<Wall>([6, 6], true).unwrap();
    for (side, start, end) in [
        (3, [1, 6], [4, 6]),
        (3, [7, 10], [7, 8]),
        (2, [0, 5], [4, 5]),
        (2, [10, 6], [7, 6]),
    ] {
        let class = Rules::plain(Moves::Eight).class().footprint([side; 2]);
        let mut paths = Pathfinder::new(&world, class).unwrap();
        let outcome = paths.find(&world, start, Goal::beside([6, 6])).unwrap();
        assert_eq!(outcome.path().unwrap().end(), end.into());
    }
}

#[test]
fn impossible_footprints_are_refused() {
    let world = World::<Terrain>::dense(Shape::flat([40, 3], [4, 4]).unwrap()).unwrap();
    for sides in [[0, 1], [1, 0], [17, 1], [2, 4], [u32::MAX; 2]] {
        let class = Rules::plain(Moves::Four).class().footprint(sides);
        let refusal = Pathfinder::new(&world, class).err();
        assert_eq!(refusal, Some(PathError::Footprint(sides)));
    }
}

#[test]
fn clearance_follows_the_chunks_that_come_and_go() {
    let (shape, sides) = (Shape::flat([16, 16], [4, 4]).unwrap(), [3, 2]);
    let (mut world, mut rng) = (
        World::<Terrain>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap(),
        Rng::with_seed(1),
    );
    let class = Rules::plain(Moves::Four).class().footprint(sides);
    let mut paths = Pathfinder::new(&world, class).unwrap();
    let outcome = paths.find(&world, [1, 1], [9, 9]).unwrap();
    assert!(matches!(outcome, Outcome::Indeterminate(_)));
    for _ in 0..300 {
        let at = Coord::flat(rng.i32(0..16), rng.i32(0..16));
        let key = shape.chunk_of(at).unwrap();
        match (world.is_resident(key), rng.u8(..4)) {
            (false, _) => _ = world.load(key).unwrap(),
            (true, 0) => _ = world.evict(key).unwrap(),
            (true, _) => world.set::<Wall>(at, true).unwrap(),
        }
        let map = paths.sync(&world).unwrap();
        for at in shape.bounds().tiles() {
            let is_open = |it| shape.contains(it) && world.get::<Wall>(it) != Ok(true);
            let fits =
                world.get::<Stair>(at).is_ok() && under(&shape, sides, at).tiles().all(is_open);
            assert_eq!(map.is_passable(at), fits, "on {at}");
        }
    }
}
