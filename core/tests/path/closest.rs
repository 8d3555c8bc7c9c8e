//! Paths to as near as one can get.

use tierra_core::path::{Goal, Moves, Outcome};
use tierra_core::tile::{Bounds, Coord};

use crate::cases::open;
use crate::scene::{Scene, Wall, seeds};

#[test]
fn the_closest_tile_is_the_nearest_of_all_that_can_be_reached() {
    let mut fell_short = 0;
    for mut scene in seeds(120).map(Scene::any) {
        let start = scene.tile();
        let distances = scene.oracle().distances(start);
        for goal in [0; 10].map(|_| scene.tile()) {
            let closest = scene.paths.find_closest(&scene.world, start, goal).unwrap();
            let squared = |at: &Coord| {
                let way = [at.x - goal.x, at.y - goal.y, at.z - goal.z];
                let [a, b, up] = match scene.world.shape().size() {
                    [1, (2..), (2..)] => [way[1], way[2], 0],
                    [_, 1, (2..)] => [way[0], way[2], 0],
                    _ => way,
                };
                match scene.rules.moves {
                    Moves::Hex => ((a.abs() + b.abs() + (a + b).abs()) / 2).pow(2) + up * up,
                    _ => a * a + b * b + up * up,
                }
            };
            let Some(least) = distances.keys().map(squared).min() else {
                assert_eq!(closest.outcome, Outcome::BlockedStart);
                continue;
            };
            let nearest =
                Goal::nearest(distances.keys().copied().filter(|it| squared(it) == least));
            scene
                .oracle()
                .check(&closest.outcome, &distances, start, &nearest);
            assert_eq!(closest.falls_short, least > 0);
            fell_short += u32::from(least > 0);
        }
    }
    assert!(fell_short > 100);
}

#[test]
fn a_goal_in_a_sealed_room_is_approached_from_outside() {
    let (mut world, mut paths) = open([300, 300], Moves::Four);
    world
        .fill::<Wall>(Bounds::new([100, 100], [200, 200]), true)
        .unwrap();
    world
        .fill::<Wall>(Bounds::new([101, 101], [199, 199]), false)
        .unwrap();
    let closest = paths.find_closest(&world, [0, 0], [170, 150]).unwrap();
    assert!(closest.falls_short);
    assert_eq!(closest.outcome.path().unwrap().end(), Coord::flat(201, 150));
}
