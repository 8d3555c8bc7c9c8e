//! Scenes in which work that the planner left out of its count would show as time. Each compares
//! its worst tick with the time that the default budget stands for.

use tierra::path::{Goal, Method, Moves, Outcome, Pathfinder, Searcher};
use tierra::prelude::*;
use tierra::tile::Bounds;
use tierra_support::movingai::Map;

use super::worst::{RUNS, Times};
use crate::agent::Site;
use crate::agent::window::Ticks;
use crate::board::{Figure, timed};
use crate::crowd::{Movers, Stage};

/// A thousand agents share a goal of a million tiles.
pub fn large_goal() -> Figure {
    let goal = Goal::nearest(Bounds::new([40, 0], [1039, 999]).tiles());
    let starts: Vec<_> = (0..1000).map(|y| [y % 20, y]).collect();
    against_the_budget(Times::least_of(|ticks| {
        let mut stage = send_all(&Map::from_fn(1040, 1000, |_, _| true), &starts, &goal);
        while stage.agents.stats().count(Status::Arrived) < starts.len() {
            assert!(ticks.times.len() < 1000, "{stage:?}");
            time(&mut stage, ticks);
        }
    }))
}

/// Ten thousand agents are walled off from their goal of a thousand tiles, and a far tile changes
/// in every tick.
pub fn walled_off() -> Figure {
    let goal = Goal::nearest(Bounds::new([140, 10], [149, 109]).tiles());
    let starts: Vec<_> = (0..10_000).map(|n| [n % 100, n / 100]).collect();
    against_the_budget(Times::least_of(|ticks| {
        let mut stage = send_all(&Map::from_fn(256, 128, |x, _| x != 128), &starts, &goal);
        (0..30).for_each(|_| stage.tick());
        for is_wall in [true, false].repeat(10) {
            stage.site.build([250, 60], is_wall);
            time(&mut stage, ticks);
        }
        assert_eq!(
            stage.agents.stats().count(Status::Unreachable),
            starts.len()
        );
    }))
}

fn send_all(map: &Map, starts: &[[i32; 2]], goal: &Goal) -> Stage {
    let site = Site::new(map, Moves::Four);
    let mut stage = Stage::new(site, starts, Tier::Full, AgentSettings::new());
    (0..starts.len()).for_each(|agent| stage.order(agent, goal.clone()));
    stage
}

fn time(stage: &mut Stage, ticks: &mut Ticks) {
    ticks.run(|| {
        stage.tick();
        stage.agents.report().moved
    });
}

fn against_the_budget(times: Times) -> Figure {
    let budget = a_budget_of_searching();
    Figure {
        value: times.worst().0 / budget,
        detail: format!("{times}; the default budget of A* {budget:.0} µs"),
    }
}

/// In microseconds.
fn a_budget_of_searching() -> f64 {
    let site = Site::new(&Map::from_fn(512, 512, |_, _| true), Moves::Four).with_terrain();
    let (tiles, mut searcher) = (site.tiles(), Searcher::with_method(Method::AStar));
    let mut paths = Pathfinder::new(&tiles, site.class()).unwrap();
    let map = paths.sync(&tiles).unwrap();
    let search = |_| {
        let ((), time) = timed(|| {
            searcher.begin(map, [5, 5], [500, 500], 0);
            let outcome = searcher.resume(map, AgentSettings::DEFAULT_BUDGET);
            assert_eq!(*outcome, Outcome::OutOfBudget);
        });
        time.as_secs_f64() * 1e6
    };
    (0..RUNS).map(search).fold(f64::INFINITY, f64::min)
}
