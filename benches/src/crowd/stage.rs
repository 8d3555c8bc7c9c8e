//! Tierra's agents on the micro ECS, for rows that count and do not time.

use std::fmt;

use micro_ecs::ecs::{Entity, World};
use micro_ecs::tiered::{Sim, Storage};
use tierra::agent::{Agent, Agents, Destination};
use tierra::path::Goal;
use tierra::prelude::*;

use super::Movers;
use crate::agent::{Site, Streets};
use crate::tier::{DT, Pos};

/// A simulation whose agents are all in one tier.
pub struct Stage {
    /// The agents.
    pub agents: Agents<Storage<Pos>, Streets>,
    /// Their entities, in the order of their starts.
    pub members: Vec<Entity>,
    /// Their map.
    pub site: Site,
    sim: Sim<Pos>,
    world: World,
}

impl Stage {
    /// Agents that stand on `starts` and have no goal yet.
    pub fn new(site: Site, starts: &[[i32; 2]], tier: Tier, settings: AgentSettings) -> Self {
        let (mut sim, mut world) = (Sim::new(site.grid(), Sweep::Off).unwrap(), World::new());
        sim.tiers().reset(tier);
        let agents = Agents::new(&mut sim, &site.tiles(), site.class(), settings).unwrap();
        let spawn = |&tile| world.spawn((Pos(agents.centre_of(tile)), Agent::new()));
        let mut stage = Self {
            members: starts.iter().map(spawn).collect(),
            agents,
            site,
            sim,
            world,
        };
        // The first tick puts the agents on the board, and the second into their tier.
        stage.tick();
        stage.tick();
        stage
    }

    /// Gives an agent a goal of any kind.
    pub fn order(&mut self, agent: usize, goal: Goal) {
        let entity = self.members[agent];
        self.world.insert(entity, Destination::new(goal)).unwrap();
    }

    /// What an agent is doing.
    pub fn status(&self, agent: usize) -> Status {
        self.agents.status(self.members[agent]).unwrap()
    }
}

impl Movers for Stage {
    fn send(&mut self, agent: usize, goal: [i32; 2]) {
        self.order(agent, goal.into());
    }

    fn tick(&mut self) {
        self.sim.tick(&mut self.world, DT).unwrap();
        let tiles = self.site.tiles();
        (self.agents.tick(&mut self.sim, &mut self.world, &tiles)).unwrap();
    }

    /// The tile under its position component, which is what a game would draw.
    fn tile(&self, agent: usize) -> [i32; 2] {
        let position = self.world.get::<Pos>(self.members[agent]).unwrap();
        position.0.map(|it| it.floor() as i32)
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stage").field(&self.agents).finish()
    }
}
