//! The route cache and the field cache.

use tierra_core::path::{DistanceField, FieldCache, Moves, Pathfinder, RouteCache, Searcher};
use tierra_core::tile::Bounds;

use crate::cases::open;
use crate::scene::{Rules, Scene, Wall, seeds};

#[test]
fn a_cached_route_is_the_one_that_a_search_would_find() {
    let (mut searcher, mut outlived) = (Searcher::new(), 0);
    for mut scene in seeds(100).map(Scene::any) {
        let mut cache = RouteCache::new(1 << 20);
        let queries: Vec<_> = (0..20).map(|_| (scene.tile(), scene.goal())).collect();
        for _ in 0..12 {
            let before = (
                scene.paths.sync(&scene.world).unwrap().revision(),
                cache.stats().hits,
            );
            scene.edit();
            scene.sync();
            for (start, goal) in &queries {
                assert_eq!(
                    cache.find(scene.map(), *start, goal),
                    searcher.find(scene.map(), *start, goal)
                );
            }
            if scene.map().revision() != before.0 {
                outlived += cache.stats().hits - before.1;
            }
        }
    }
    assert!(outlived > 1000, "only {outlived} routes outlived an edit");
}

#[test]
fn the_route_cache_drops_the_least_recently_used() {
    let (world, mut paths) = open([200, 1], Moves::Four);
    let (map, mut cache) = (paths.sync(&world).unwrap(), RouteCache::new(8000));
    for x in 1..200 {
        cache.find(map, [0, 0], [0, 0]);
        cache.find(map, [0, 0], [x, 0]);
        assert!(cache.stats().bytes <= 8000);
    }
    assert_eq!((cache.stats().hits, cache.stats().misses), (198, 200));
    cache.find(map, [0, 0], [199, 0]);
    cache.find(map, [0, 0], [1, 0]);
    assert_eq!((cache.stats().hits, cache.stats().misses), (199, 201));
    cache.clear();
    assert_eq!((cache.stats().entries, cache.stats().bytes), (0, 0));

    let mut none = RouteCache::new(0);
    assert_eq!(none.find(map, [0, 0], [7, 0]).path().unwrap().steps(), 7);
    assert_eq!(none.stats().entries, 0);
}

#[test]
fn classes_that_share_a_cache_are_kept_apart() {
    let (world, mut four) = open([6, 6], Moves::Four);
    let mut eight = Pathfinder::new(&world, Rules::plain(Moves::Eight).class()).unwrap();
    let (mut routes, mut fields) = (RouteCache::new(1 << 20), FieldCache::new(1 << 20));
    for _ in 0..2 {
        for (paths, steps) in [(&mut four, 10), (&mut eight, 5)] {
            let map = paths.sync(&world).unwrap();
            assert_eq!(
                routes.find(map, [0, 0], [5, 5]).path().unwrap().steps(),
                steps
            );
            assert_eq!(
                fields
                    .get(map, [5, 5])
                    .unwrap()
                    .path_from(map, [0, 0])
                    .unwrap()
                    .steps(),
                steps
            );
        }
    }
    assert_eq!((routes.stats().hits, fields.stats().hits), (2, 2));
    let field = fields.get(four.sync(&world).unwrap(), [5, 5]).unwrap();
    assert_eq!(field.next_step(eight.sync(&world).unwrap(), [0, 0]), None);
}

#[test]
fn a_cached_field_is_rebuilt_only_after_an_edit_near_it() {
    let (mut world, mut paths) = open([200, 8], Moves::Four);
    world
        .fill::<Wall>(Bounds::new([10, 0], [10, 7]), true)
        .unwrap();
    let mut cache = FieldCache::new(1 << 20);
    for (wall, steps, misses) in [([199, 0], 4, 1), ([150, 0], 4, 1), ([2, 0], 6, 2)] {
        world.set::<Wall>(wall, true).unwrap();
        let map = paths.sync(&world).unwrap();
        assert_eq!(
            cache
                .get(map, [0, 0])
                .unwrap()
                .path_from(map, [4, 0])
                .unwrap()
                .steps(),
            steps
        );
        assert_eq!(cache.stats().misses, misses);
    }
}

#[test]
fn the_field_cache_keeps_to_its_budget() {
    let (world, mut paths) = open([64, 64], Moves::Four);
    let map = paths.sync(&world).unwrap();
    let one = DistanceField::complete(map, [0, 0]).unwrap().bytes();
    for (budget, entries) in [(one / 2, 0), (one * 5 / 2, 2)] {
        let mut cache = FieldCache::new(budget);
        for x in 0..5 {
            assert_eq!(
                cache
                    .get(map, [x, 0])
                    .unwrap()
                    .path_from(map, [0, 0])
                    .unwrap()
                    .steps(),
                x as usize
            );
            assert!(cache.stats().bytes <= budget);
        }
        assert_eq!(cache.stats().entries, entries);
    }
}
