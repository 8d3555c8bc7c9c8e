//! The crowd rows' baseline and referee, and small versions of the rows that count.

use tierra::tier::Tier;
use tierra_bench::crowd::{FAR_TIERS, Movers, Rules, Scene, Spot, Trial, baseline, ours};
use tierra_support::movingai::Map;

const TICKS: u32 = 600;

fn assert_flows_better_than_pibt(scenes: &[Scene]) {
    let ratios = |scene: &Scene| {
        let ours = ours(scene, 1, Tier::Full, false).run(TICKS);
        let pibt = baseline(scene, 1).run(TICKS);
        let wait = f64::from(ours.longest_wait) / f64::from(pibt.longest_wait);
        (scene.name, ours.rate() / pibt.rate(), wait)
    };
    let ratios: Vec<_> = scenes.iter().map(ratios).collect();
    let is_better = |&(_, flow, wait): &(_, f64, f64)| flow >= 1.1 && wait <= 1.0;
    assert!(ratios.iter().all(is_better), "flow and wait: {ratios:.2?}");
}

#[test]
fn crowds_pass_doors_faster_than_under_pibt_and_nobody_waits_longer() {
    assert_flows_better_than_pibt(&Scene::doors());
}

#[test]
fn crowds_roam_faster_than_under_pibt_and_nobody_waits_longer() {
    let shelves = Map::from_fn(56, 21, |x, y| {
        y % 3 == 0 || x % 11 == 0 || !(11..44).contains(&x)
    });
    let is_door = |along: i32, wall: i32| along % 8 == 1 + (wall / 8 + along / 8 * 3) % 7;
    let rooms = Map::from_fn(32, 32, |x, y| {
        (x % 8 != 0 || is_door(y, x)) && (y % 8 != 0 || is_door(x, y))
    });
    assert_flows_better_than_pibt(&[
        Scene::roaming("shelves", &shelves, 220),
        Scene::roaming("rooms", &rooms, 130),
    ]);
}

#[test]
fn far_tiers_pass_as_many_through_a_door_as_the_full_one() {
    let mut shares = Vec::new();
    for scene in &Scene::doors()[..2] {
        let rate = |tier| ours(scene, 1, tier, true).run(TICKS).rate();
        let full = rate(Tier::Full);
        shares.extend(FAR_TIERS.map(|(tier, _)| (scene.name, tier, rate(tier) / full)));
    }
    let are_even = shares.iter().all(|it| (0.8..=1.25).contains(&it.2));
    assert!(are_even, "{shares:.2?}");
}

/// The figures are those of another implementation, on scenes of the same description.
#[test]
fn plain_pibt_makes_the_known_arrivals_at_doors() {
    for (scene, known) in Scene::doors().iter().zip([1.08, 0.57, 1.14, 1.11]) {
        let (name, rate) = (scene.name, baseline(scene, 1).run(TICKS).rate());
        assert!((0.8..1.25).contains(&(rate / known)), "{name}: {rate}");
    }
}

/// Without its swap operation, PIBT stalls for good at the mouth of a dead end.
#[test]
fn plain_pibt_gets_in_and_out_of_dead_ends() {
    let comb = Map::from_fn(13, 4, |x, y| y < 3 || x % 2 == 0);
    let flow = baseline(&Scene::roaming("comb", &comb, 10), 1).run(1000);
    assert!(flow.longest_wait < 200, "{flow:?}");
}

/// Puts two agents on the given tiles, one pair for each tick.
struct Script(Vec<[[i32; 2]; 2]>);

impl Movers for Script {
    fn send(&mut self, _: usize, _: [i32; 2]) {}

    fn tick(&mut self) {
        self.0.remove(0);
    }

    fn tile(&self, agent: usize) -> [i32; 2] {
        self.0[0][agent]
    }
}

/// Plays one tick on a 2² map, in which the agents go from their starts to `ends` of those.
fn referee(rules: Rules, ends: fn([[i32; 2]; 2]) -> [[i32; 2]; 2]) {
    let scene = Scene::roaming("square", &Map::from_fn(2, 2, |_, _| true), 2);
    let are_neighbours = |seed: &u64| {
        let starts = scene.itineraries(*seed);
        scene.floor.steps(starts[0].latest(), starts[1].latest()) == 1
    };
    let script = |starts: &[Spot]| {
        let starts = [0, 1].map(|agent| scene.floor.tile(starts[agent]));
        Script(vec![starts, ends(starts)])
    };
    Trial::new(&scene, (0..99).find(are_neighbours).unwrap(), rules, script).tick();
}

#[test]
#[should_panic = "shares its tile"]
fn the_referee_sees_a_shared_tile() {
    referee(Rules::Steps, |[a, _]| [a, a]);
}

#[test]
#[should_panic = "passed through another"]
fn the_referee_sees_a_swap() {
    referee(Rules::Steps, |[a, b]| [b, a]);
}

#[test]
#[should_panic = "is in a wall"]
fn the_referee_sees_a_step_off_the_map() {
    referee(Rules::Steps, |[a, _]| [a, [2, 0]]);
}

#[test]
#[should_panic = "took more than a step"]
fn the_referee_sees_a_leap() {
    referee(Rules::Steps, |[a, b]| [a.map(|it| 1 - it), b]);
}

#[test]
#[should_panic = "has walked faster than it can"]
fn the_referee_sees_a_batch_that_is_too_long() {
    referee(Rules::Batches { period: 0 }, |[a, b]| {
        [a.map(|it| 1 - it), b]
    });
}
