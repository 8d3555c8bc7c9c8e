//! Agents and items on hecs, all in the full tier.

use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::{Agent, Agents, Destination, Sim};
use tierra::prelude::*;
use tierra::sim::RealmId;
use tierra::space::Upkeep;

use crate::agent::{Site, Streets};
use crate::board::timed;
use crate::tier::{DT, Pos};

/// The category of items.
pub const ITEM: u32 = 2;

pub struct Field<'a> {
    pub agents: Agents<Streets, Pos>,
    pub sim: Sim<Pos>,
    /// The agents, in the order of their starts.
    pub members: Vec<Entity>,
    world: World,
    site: &'a Site,
}

impl<'a> Field<'a> {
    pub fn new(site: &'a Site, starts: &[[i32; 2]], items: &[[i32; 2]]) -> Self {
        let (mut sim, mut world) = (Sim::new(site.grid(), Sweep::Off).unwrap(), World::new());
        sim.tiers().reset(Tier::Full);
        let agents = Agents::new(&mut sim, &site.tiles(), site.class(), AgentSettings::new());
        let agents = agents.unwrap();
        if !items.is_empty() {
            (sim.enable_neighbours(RealmId::MAIN, Upkeep::default())).unwrap();
        }
        for &tile in items {
            let item = world.spawn((Pos(agents.centre_of(tile)),));
            let tracking = Tracking::new().categories(ITEM);
            sim.track_with(&mut world, item, tracking).unwrap();
        }
        let spawn = |&tile| world.spawn((Pos(agents.centre_of(tile)), Agent::new()));
        let mut field = Self {
            members: starts.iter().map(spawn).collect(),
            agents,
            sim,
            world,
            site,
        };
        // The first tick puts the agents on the board, and the second into their tier.
        field.tick();
        field.tick();
        field
    }

    pub fn order(&mut self, agent: usize, destination: Destination) {
        (self.world.insert_one(self.members[agent], destination)).unwrap();
    }

    /// Returns the number of agents that moved.
    pub fn tick(&mut self) -> usize {
        self.sim.tick(&mut self.world, DT).unwrap();
        let report = (self.agents).tick(&mut self.sim, &mut self.world, &self.site.tiles());
        report.unwrap().moved
    }

    /// Plans, while nobody walks, until no agent waits for a route. Returns the microseconds.
    pub fn plan(&mut self) -> f64 {
        let (tiles, mut micros) = (self.site.tiles(), 0.0);
        loop {
            let plan = || {
                self.agents
                    .plan(&mut self.sim, &mut self.world, &tiles)
                    .is_ok()
            };
            let (is_ok, time) = timed(plan);
            assert!(is_ok);
            micros += time.as_secs_f64() * 1e6;
            if self.agents.stats().count(Status::Planning) == 0 {
                return micros;
            }
        }
    }

    pub fn tile(&self, agent: usize) -> [i32; 2] {
        let tile = self.agents.tile(self.members[agent]).unwrap().unwrap();
        [tile.x, tile.y]
    }

    pub fn steps_left(&self, agent: usize) -> usize {
        self.agents.route(self.members[agent]).unwrap().count()
    }

    /// Where an agent's route ends, and what it costs.
    pub fn trip(&self, agent: usize) -> ([i32; 2], f64) {
        let map = self.agents.map(ClassId::FIRST).unwrap();
        let route = self.agents.route(self.members[agent]).unwrap();
        route.fold((self.tile(agent), 0.0), |(from, cost), to| {
            let step = map.step_cost(from, to).expect("a legal step");
            ([to.x, to.y], cost + step.as_f64())
        })
    }

    /// The tile of the item that an agent has claimed.
    pub fn claimed_tile(&self, agent: usize) -> [i32; 2] {
        let item = self.agents.claim(self.members[agent]).unwrap();
        let item = self.sim.entity(item.expect("a claim")).unwrap();
        self.world.get::<&Pos>(item).unwrap().0.map(|it| it as i32)
    }
}
