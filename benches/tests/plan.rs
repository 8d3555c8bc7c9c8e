//! Small versions of the plan rows that count. The map's area, the crowd and the budget are each
//! about a seventh of the rows'.

use tierra::path::Moves;
use tierra::prelude::*;
use tierra_bench::agent::Site;
use tierra_bench::plan::{start, stretch};

const AGENTS: usize = 1400;

fn town(moves: Moves) -> Site {
    Site::new(&tierra_support::town(192, 192, 1), moves).with_terrain()
}

fn settings() -> AgentSettings {
    AgentSettings::new().budget(AgentSettings::DEFAULT_BUDGET / 7)
}

#[test]
fn a_crowd_with_distinct_goals_sets_out_soon() {
    for moves in [Moves::Eight, Moves::Four] {
        let start = start(town(moves), AGENTS, settings());
        assert!(start.all() <= 120, "{moves:?}: {:?}", start.figure());
    }
}

#[test]
fn a_crowd_that_sets_out_under_a_backlog_walks_near_optimal_routes() {
    let settings = settings().traffic_guidance(false);
    let stretch = stretch(town(Moves::Eight), AGENTS, 60, settings);
    let is_near = (0.999..=1.05).contains(&stretch.on_route.ratio());
    assert!(is_near && stretch.late == 0, "{:?}", stretch.figure());
}
