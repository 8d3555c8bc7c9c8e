//! Searches and fields that are cut into budgets.

use tierra_core::path::{Distance, DistanceField, Method, Moves, Outcome, Searcher};
use tierra_core::tile::Coord;

use crate::scene::{Rules, Scene, Wall, seeds};

#[test]
fn a_resumed_search_equals_a_new_one_with_the_same_work() {
    let mut survived = 0;
    for mut scene in seeds(150).map(Scene::any) {
        for method in [Method::Fastest, Method::AStar] {
            let (start, goal) = (scene.tile(), scene.goal());
            let mut searcher = Searcher::with_method(method);
            scene.sync();
            let mut outcome = searcher.begin(scene.map(), start, &goal, 0).clone();
            let mut edits = 4;
            while outcome == Outcome::OutOfBudget {
                let (revision, budget) = (scene.map().revision(), scene.rng.u64(1..20));
                if edits > 0 && scene.rng.bool() {
                    edits -= 1;
                    scene.edit();
                    scene.sync();
                }
                let (map, current) = (scene.map(), searcher.is_current(scene.map()));
                survived += u32::from(current && revision != map.revision());
                let before = if current { searcher.work() } else { 0 };
                outcome = searcher.resume(map, budget).clone();
                let spent = searcher.work() - before;
                assert!(spent == budget || spent < budget && outcome != Outcome::OutOfBudget);
                let mut restored = Searcher::with_method(method);
                assert_eq!(restored.begin(map, start, &goal, searcher.work()), &outcome);
            }
            let mut whole = Searcher::with_method(method);
            assert_eq!(whole.find(scene.map(), start, &goal), &outcome);
            assert_eq!(whole.work(), searcher.work());
        }
    }
    assert!(survived > 0, "no search outlived a distant edit");
}

#[test]
fn an_advanced_field_equals_a_new_one_with_the_same_work() {
    for seed in seeds(12) {
        let rules = Rules {
            weighted: seed % 2 == 0,
            ..Rules::plain(Moves::Eight)
        };
        let mut scene = Scene::new(seed, [140, 20, 1], rules, seed % 3 == 0);
        let mut field = DistanceField::new(scene.goal());
        for _ in 0..12 {
            scene.edit();
            scene.sync();
            let (map, before) = (scene.map(), field.work());
            field.advance(map, 90).unwrap();
            assert!(field.work() <= before + 90);
            let mut restored = DistanceField::new(field.goal());
            restored.advance(map, field.work()).unwrap();
            let whole = DistanceField::complete(map, field.goal()).unwrap();
            for at in scene.world.shape().bounds().tiles() {
                let read =
                    |field: &DistanceField| (field.distance(map, at), field.next_step(map, at));
                assert_eq!(read(&field), read(&restored));
                assert!(read(&field) == read(&whole) || read(&field) == (Distance::Pending, None));
            }
        }
    }
}

#[test]
fn a_field_answers_nothing_after_an_edit_until_it_is_advanced() {
    let (mut world, mut paths) = crate::cases::open([5, 1], Moves::Four);
    let mut field = DistanceField::complete(paths.sync(&world).unwrap(), [4, 0]).unwrap();
    assert_eq!(
        field.next_step(paths.sync(&world).unwrap(), [1, 0]),
        Some(Coord::flat(2, 0))
    );
    world.set::<Wall>([2, 0], true).unwrap();
    let map = paths.sync(&world).unwrap();
    assert_eq!(
        (field.distance(map, [1, 0]), field.next_step(map, [1, 0])),
        (Distance::Pending, None)
    );
    assert_eq!(field.path_from(map, [1, 0]), None);
    field.advance(map, u64::MAX).unwrap();
    assert_eq!(field.distance(map, [1, 0]), Distance::Unreachable);
}
