//! Worlds with absent chunks.

use tierra_core::path::{Cost, Distance, DistanceField, Moves, Outcome, Pathfinder, Searcher};
use tierra_core::tile::{Bounds, ChunkKey, ChunkStore, MemoryStore, Shape, World};

use crate::oracle::Oracle;
use crate::scene::{Rules, Scene, Terrain, Wall, seeds};

/// The scene's world with every chunk in a store.
pub fn stored(scene: &Scene) -> World<Terrain> {
    let mut store = MemoryStore::new();
    for chunk in scene.world.chunks() {
        store.save(chunk.data()).unwrap();
    }
    World::sparse(*scene.world.shape(), 1 << 30, store).unwrap()
}

pub fn shuffle_residency(scene: &mut Scene, world: &mut World<Terrain>) {
    let share = scene.rng.u8(3..10);
    for key in world.shape().chunk_keys() {
        match scene.rng.u8(..10) < share {
            true => drop(world.load(key).unwrap()),
            false => drop(world.evict(key).unwrap()),
        }
    }
}

#[test]
fn a_definite_answer_is_true_of_the_whole_world_and_loading_ends_doubt() {
    let (mut searcher, mut doubts) = (Searcher::new(), 0);
    for mut scene in seeds(120).map(Scene::any) {
        let mut world = stored(&scene);
        let mut paths = scene.fresh(&world);
        for _ in 0..4 {
            shuffle_residency(&mut scene, &mut world);
            let (start, goal) = (scene.tile(), scene.goal());
            let oracle = scene.oracle();
            let distances = oracle.distances(start);
            let best = oracle.best(&distances, &goal);
            let outcome = loop {
                let map = paths.sync(&world).unwrap();
                assert!(map.may_reach(start, &goal) || best.is_none());
                let outcome = searcher.find(map, start, &goal).clone();
                let Outcome::Indeterminate(missing) = &outcome else {
                    break outcome;
                };
                doubts += 1;
                if let Some(path) = missing.best() {
                    Oracle {
                        world: &world,
                        ..scene.oracle()
                    }
                    .check_path(path, start, &goal);
                }
                assert!(missing.chunks().iter().all(|&key| !world.is_resident(key)));
                for &key in &missing.chunks()[..missing.chunks().len().div_ceil(2)] {
                    world.load(key).unwrap();
                }
            };
            assert_eq!(
                scene.fresh(&world).find(&world, start, &goal).unwrap(),
                &outcome
            );
            // An end that nobody has seen may be blocked too, so either refusal can come first.
            if outcome == Outcome::BlockedGoal {
                assert_eq!(oracle.ends(&goal), []);
            } else if outcome != Outcome::NoPath || best.is_some() {
                oracle.check(&outcome, &distances, start, &goal);
            }
        }
    }
    assert!(doubts > 100);
}

#[test]
fn a_field_says_which_distances_it_is_sure_of() {
    let mut seen = [0; 3];
    for mut scene in seeds(80).map(Scene::any) {
        let mut world = stored(&scene);
        let (mut paths, goal) = (scene.fresh(&world), scene.goal());
        let mut field = DistanceField::new(&goal);
        for _ in 0..2 {
            shuffle_residency(&mut scene, &mut world);
            let map = paths.sync(&world).unwrap();
            field.advance(map, u64::MAX).unwrap();
            assert!(field.missing().iter().all(|&key| !world.is_resident(key)));
            let starts = [0; 5].map(|_| scene.tile());
            let outcomes =
                map.find_all(starts.iter().cycle().take(200).map(|&start| (start, &goal)));
            for (start, outcome) in starts.into_iter().zip(&outcomes[195..]) {
                let oracle = scene.oracle();
                let best = oracle
                    .best(&oracle.distances(start), &goal)
                    .map(Cost::from_units);
                match field.distance(map, start) {
                    Distance::Exact(cost) => (assert_eq!(Some(cost), best), seen[0] += 1).0,
                    Distance::AtMost(cost) => (assert!(best.unwrap() <= cost), seen[1] += 1).0,
                    Distance::Unreachable => assert_eq!(best, None),
                    other => (assert_eq!(other, Distance::Unknown), seen[2] += 1).0,
                }
                if !matches!(outcome, Outcome::Indeterminate(_)) {
                    assert_eq!(outcome.path().map(|path| path.cost()), best);
                }
            }
        }
    }
    assert!(seen.iter().all(|&count| count > 10), "{seen:?}");
}

#[test]
fn a_world_of_a_million_tiles_a_side_costs_what_is_resident() {
    let shape = Shape::flat([1 << 20; 2], [32; 2]).unwrap();
    let mut world = World::<Terrain>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    let mut paths = Pathfinder::new(&world, Rules::plain(Moves::Eight).class()).unwrap();
    let (start, goal) = ([640_010, 320_010], [640_080, 320_010]);
    let mut asked = Vec::new();
    while let Outcome::Indeterminate(missing) = paths.find(&world, start, goal).unwrap() {
        asked.push(missing.chunks()[0]);
        world.load(missing.chunks()[0]).unwrap();
    }
    assert_eq!(
        asked,
        [20_000, 20_002, 20_001].map(|x| ChunkKey::new([x, 10_000, 0]))
    );
    assert_eq!(
        paths
            .find(&world, start, goal)
            .unwrap()
            .path()
            .unwrap()
            .steps(),
        70
    );

    // Thousands of evictions go by unseen, more than the world keeps on record.
    for x in 0..3000 {
        world.load(ChunkKey::new([x, 0, 0])).unwrap();
    }
    assert!(matches!(
        paths.find(&world, start, goal).unwrap(),
        Outcome::Indeterminate(_)
    ));
    assert!(paths.sync(&world).unwrap().bytes() < 2 << 20);
}

#[test]
fn a_sealed_room_is_a_proof_even_when_the_rest_is_absent() {
    let shape = Shape::flat([4096; 2], [16; 2]).unwrap();
    let mut world = World::<Terrain>::sparse(shape, 1 << 20, MemoryStore::new()).unwrap();
    world
        .fill::<Wall>(Bounds::new([20, 20], [22, 22]), true)
        .unwrap();
    world.set::<Wall>([21, 21], false).unwrap();
    let mut paths = Pathfinder::new(&world, Rules::plain(Moves::Four).class()).unwrap();
    assert_eq!(
        paths.find(&world, [21, 21], [900, 900]),
        Ok(&Outcome::NoPath)
    );
    assert_eq!(paths.find(&world, [17, 17], [21, 21]), Ok(&Outcome::NoPath));
}
