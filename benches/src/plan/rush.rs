//! Everyone gets a different goal in the same tick, on a map that was never searched. These
//! measures count ticks and costs, so every run gives the same figures.

use fastrand::Rng;
use tierra::path::{DistanceField, Pathfinder};
use tierra::prelude::*;

use crate::agent::Site;
use crate::board::Figure;
use crate::crowd::{Movers, Stage};

/// A run ends when all have arrived, or after this many ticks for each tile of the map's width.
const TICKS_PER_TILE: u32 = 3;

/// Returns the stage, the goals, and the most ticks to run for.
fn rush(site: Site, agents: usize, settings: AgentSettings) -> (Stage, Vec<[i32; 2]>, u32) {
    let (mut rng, limit) = (Rng::with_seed(1), TICKS_PER_TILE * site.size()[0]);
    let [starts, goals] = [(); 2].map(|()| site.distinct_tiles(agents, &mut rng));
    let mut stage = Stage::new(site, &starts, Tier::Full, settings);
    (goals.iter().enumerate()).for_each(|(agent, &goal)| stage.send(agent, goal));
    (stage, goals, limit)
}

/// How soon a crowd set out.
#[derive(Clone, Debug)]
pub struct Start {
    /// For each agent, in rising order, the tick from which it never waited for the planner again.
    pub started: Vec<u32>,
    /// The agents that had not reached their goals when the run ended.
    pub late: usize,
    /// The length of the run.
    pub ticks: u32,
}

/// Watches every agent until it arrives. One waits for the planner if it says so, and also if it
/// stands still without saying that others are in its way.
pub fn start(site: Site, agents: usize, settings: AgentSettings) -> Start {
    let (mut stage, goals, limit) = rush(site, agents, settings);
    let (mut started, mut ticks) = (vec![1; agents], 0);
    let mut walking: Vec<_> = (0..agents).map(|it| (it, stage.tile(it))).collect();
    while !walking.is_empty() && ticks < limit {
        stage.tick();
        ticks += 1;
        walking.retain_mut(|(agent, at)| {
            let stood = std::mem::replace(at, stage.tile(*agent)) == *at;
            match stage.status(*agent) {
                _ if *at == goals[*agent] => return false,
                Status::Waiting => {}
                Status::Following if !stood => {}
                Status::Following | Status::Planning => started[*agent] = ticks + 1,
                // It was pushed off its goal in the tick in which it got there.
                Status::Arrived => return false,
                status => panic!("an agent at {at:?} that can reach its goal is {status}"),
            }
            true
        });
    }
    started.sort_unstable();
    Start {
        started,
        late: walking.len(),
        ticks,
    }
}

impl Start {
    /// The tick by which all had started.
    pub fn all(&self) -> u32 {
        self.started[self.started.len() - 1]
    }

    /// The scoreboard's row.
    pub fn figure(&self) -> Figure {
        let Self { late, ticks, .. } = self;
        let by = |percent| self.started[self.started.len() * percent / 100];
        let never = self.started.iter().filter(|&tick| tick > ticks).count();
        let (half, most) = (by(50), by(99));
        Figure {
            value: f64::from(self.all()),
            detail: format!(
                "half by tick {half}, 99% by {most}; after {ticks} ticks {never} have not started and {late} have not arrived"
            ),
        }
    }
}

/// What some agents' walks cost, against the least that they could have.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stretch {
    /// The steps that followed a route.
    pub on_route: Tally,
    /// All steps, sidesteps too.
    pub all: Tally,
    /// The watched agents that had not reached their goals when the run ended.
    pub late: usize,
}

/// Some steps, added up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// How many there were.
    pub steps: usize,
    cost: f64,
    /// By how much they lowered the exact cost to the goal. Over a whole walk, that is the optimum.
    gain: f64,
}

impl Tally {
    /// Their cost ÷ the optimum.
    pub fn ratio(&self) -> f64 {
        self.cost / self.gain
    }

    fn add(&mut self, cost: f64, gain: f64) {
        self.steps += 1;
        self.cost += cost;
        self.gain += gain;
    }
}

/// One step that an agent took.
struct Step {
    from: [i32; 2],
    to: [i32; 2],
    follows_route: bool,
}

/// Follows the first `sample` agents step by step. A sidestep is any step but the one that the
/// agent's route showed before the tick.
pub fn stretch(site: Site, agents: usize, sample: usize, settings: AgentSettings) -> Stretch {
    let (mut stage, goals, limit) = rush(site, agents, settings);
    let mut walks: Vec<Vec<Step>> = (0..sample).map(|_| Vec::new()).collect();
    let mut walking: Vec<usize> = (0..sample).collect();
    for _ in 0..limit {
        walking.retain(|&agent| stage.tile(agent) != goals[agent]);
        if walking.is_empty() {
            break;
        }
        let intent = |&agent: &usize| {
            let next = stage.agents.route(stage.members[agent]).unwrap().next();
            (agent, stage.tile(agent), next.map(|it| [it.x, it.y]))
        };
        let intents: Vec<_> = walking.iter().map(intent).collect();
        stage.tick();
        for (agent, from, next) in intents {
            let to = stage.tile(agent);
            // An agent may get its route and take the first step of it in one tick.
            let follows_route = next.map_or(stage.status(agent).has_route(), |next| next == to);
            walks[agent].extend((to != from).then_some(Step {
                from,
                to,
                follows_route,
            }));
        }
    }

    let tiles = stage.site.tiles();
    let mut paths = Pathfinder::new(&tiles, stage.site.class()).unwrap();
    let map = paths.sync(&tiles).unwrap();
    let mut stretch = Stretch {
        late: walking.len(),
        ..Stretch::default()
    };
    for (walk, goal) in walks.iter().zip(goals).filter(|it| !it.0.is_empty()) {
        let field = DistanceField::complete(map, goal).unwrap();
        let left = |tile: [i32; 2]| field.distance(map, tile).cost().unwrap().as_f64();
        for step in walk {
            let cost = map.step_cost(step.from, step.to).expect("a legal step");
            let gain = left(step.from) - left(step.to);
            stretch.all.add(cost.as_f64(), gain);
            if step.follows_route {
                stretch.on_route.add(cost.as_f64(), gain);
            }
        }
    }
    stretch
}

impl Stretch {
    /// The scoreboard's row.
    pub fn figure(&self) -> Figure {
        let Self {
            on_route,
            all,
            late,
        } = self;
        let (value, steps, sidesteps) =
            (on_route.ratio(), on_route.steps, all.steps - on_route.steps);
        Figure {
            value,
            detail: format!(
                "{value:.4} over {steps} steps; {:.4} with the {sidesteps} sidesteps; {late} of the watched agents have not arrived",
                all.ratio()
            ),
        }
    }
}
