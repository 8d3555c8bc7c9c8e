//! Runs a scene, checks every move, and counts arrivals. It sees only where agents stand.

use std::fmt;

use super::{Itinerary, Scene, Spot};

/// Whatever moves the agents of a scene. They are numbered in the order of their starts.
pub trait Movers {
    /// Gives an agent a goal.
    fn send(&mut self, agent: usize, goal: [i32; 2]);
    /// Lets one tick pass.
    fn tick(&mut self);
    /// Where an agent stands.
    fn tile(&self, agent: usize) -> [i32; 2];
}

/// What a trial demands of each tick, besides that every agent has an open tile to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// Nobody takes more than one step, and no two trade tiles.
    Steps,
    /// Agents may move by many steps at once. None gets further ahead of one step a tick than
    /// `period` steps, which leaves room for being pushed between its own turns.
    Batches {
        /// The ticks between an agent's turns.
        period: u32,
    },
}

/// How a crowd fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    /// The ticks that it ran for.
    pub ticks: u32,
    /// The times that a tick ended with an agent on its goal.
    pub arrivals: u32,
    /// The most ticks that an agent went without arriving, unfinished trips included.
    pub longest_wait: u32,
    /// The agents that never arrived.
    pub starved: usize,
}

impl Flow {
    /// Arrivals per tick.
    pub fn rate(self) -> f64 {
        f64::from(self.arrivals) / f64::from(self.ticks)
    }

    /// Two runs as one.
    pub fn and(self, other: Self) -> Self {
        Self {
            ticks: self.ticks + other.ticks,
            arrivals: self.arrivals + other.arrivals,
            longest_wait: self.longest_wait.max(other.longest_wait),
            starved: self.starved + other.starved,
        }
    }
}

/// What a trial knows of one agent.
#[derive(Debug)]
pub struct Entrant<'a> {
    /// Its goals.
    pub itinerary: Itinerary<'a>,
    /// Where it stands.
    pub at: Spot,
    /// The tick of its latest arrival, or 0.
    pub arrived: u32,
    /// The fewest steps that explain all of its moves.
    steps: u32,
}

/// One run of a scene.
pub struct Trial<'a, M> {
    /// What moves the agents.
    pub movers: M,
    scene: &'a Scene,
    rules: Rules,
    entrants: Vec<Entrant<'a>>,
    flow: Flow,
}

impl<'a, M: Movers> Trial<'a, M> {
    /// `movers` is given the agents' starts.
    pub fn new(
        scene: &'a Scene,
        seed: u64,
        rules: Rules,
        movers: impl FnOnce(&[Spot]) -> M,
    ) -> Self {
        let entrant = |itinerary: Itinerary<'a>| Entrant {
            at: itinerary.latest(),
            itinerary,
            arrived: 0,
            steps: 0,
        };
        let entrants: Vec<_> = scene.itineraries(seed).into_iter().map(entrant).collect();
        Self {
            movers: movers(&entrants.iter().map(|it| it.at).collect::<Vec<_>>()),
            scene,
            rules,
            entrants,
            flow: Flow::default(),
        }
    }

    /// Sends on all who stand on their goals, and lets a tick pass.
    ///
    /// # Panics
    /// If a move breaks the rules.
    pub fn tick(&mut self) {
        for (agent, entrant) in self.entrants.iter_mut().enumerate() {
            if entrant.at == entrant.itinerary.latest() {
                let goal = entrant.itinerary.advance();
                self.movers.send(agent, self.scene.floor.tile(goal));
            }
        }
        self.movers.tick();
        self.flow.ticks += 1;
        if let Err(fault) = self.follow() {
            panic!("{}, tick {}: {fault}", self.scene.name, self.flow.ticks);
        }
        for entrant in &mut self.entrants {
            let wait = self.flow.ticks - entrant.arrived;
            self.flow.longest_wait = self.flow.longest_wait.max(wait);
            if entrant.at == entrant.itinerary.latest() {
                self.flow.arrivals += 1;
                entrant.arrived = self.flow.ticks;
            }
        }
    }

    /// Checks the moves of the latest tick, and takes them over.
    fn follow(&mut self) -> Result<(), String> {
        let floor = &self.scene.floor;
        let mut came_from = vec![None; floor.spots().len()];
        for (agent, entrant) in self.entrants.iter_mut().enumerate() {
            let (from, tile) = (entrant.at, self.movers.tile(agent));
            let fault = |what| format!("agent {agent}, {:?} to {tile:?}, {what}", floor.tile(from));
            let to = floor.spot(tile).ok_or_else(|| fault("is in a wall"))?;
            if came_from[to].replace(from).is_some() {
                return Err(fault("shares its tile"));
            }
            entrant.at = to;
            match self.rules {
                _ if to == from => {}
                Rules::Steps if !floor.neighbours(from).contains(&to) => {
                    return Err(fault("took more than a step"));
                }
                Rules::Steps if came_from[from] == Some(to) => {
                    return Err(fault("passed through another"));
                }
                Rules::Steps => {}
                Rules::Batches { period } => {
                    entrant.steps += u32::from(floor.steps(from, to));
                    if entrant.steps > self.flow.ticks + period {
                        return Err(fault("has walked faster than it can"));
                    }
                }
            }
        }
        Ok(())
    }

    /// Lets `ticks` pass, and returns how the crowd has fared since the start.
    pub fn run(&mut self, ticks: u32) -> Flow {
        (0..ticks).for_each(|_| self.tick());
        let starved = self.entrants.iter().filter(|it| it.arrived == 0).count();
        Flow {
            starved,
            ..self.flow
        }
    }

    /// The agents, in the order of their starts.
    pub fn entrants(&self) -> &[Entrant<'a>] {
        &self.entrants
    }
}

impl<M> fmt::Debug for Trial<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut trial = f.debug_struct("Trial");
        trial.field("flow", &self.flow).finish_non_exhaustive()
    }
}
