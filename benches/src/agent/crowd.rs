//! Agents with random goals.

use std::collections::HashSet;

use fastrand::Rng;
use tierra::agent::Agents;
use tierra::prelude::*;
use tierra::sim::Sim;

use super::site::Wall;
use super::{Host, Site, Streets};
use crate::tier::{DT, Entity, Pos, World};

/// A simulation with agents on a site, spawned in random spatial order.
pub struct Crowd<'a, H: Host> {
    /// The agents.
    pub agents: Agents<H::Storage, Streets>,
    pub(super) sim: Sim<H::Storage>,
    _host: H,
    world: World<H>,
    pub(super) site: &'a Site,
    pub(super) members: Vec<Entity<H>>,
    rng: Rng,
}

impl<'a, H: Host> Crowd<'a, H> {
    /// Agents that stand on the board and have no goal yet.
    pub fn new(site: &'a Site, count: usize, settings: AgentSettings) -> Self {
        let (_host, mut world) = H::create();
        let mut sim = Sim::new(site.grid(), Sweep::Off).unwrap();
        let agents = Agents::new(&mut sim, &site.tiles(), site.class(), settings).unwrap();
        let mut rng = Rng::with_seed(1);
        let starts = site.distinct_tiles(count, &mut rng);
        let spawn = |&tile| {
            let entity = H::spawn_agent(&mut world, Pos(agents.centre_of(tile)));
            sim.track(&mut world, entity).unwrap();
            entity
        };
        let mut crowd = Self {
            members: starts.iter().map(spawn).collect(),
            agents,
            sim,
            _host,
            world,
            site,
            rng,
        };
        crowd.tick();
        crowd.tick();
        crowd
    }

    /// One tick of the simulation and its agents. Returns how many moved.
    pub fn tick(&mut self) -> usize {
        self.sim.tick(&mut self.world, DT).unwrap();
        let report = (self.agents).tick(&mut self.sim, &mut self.world, &self.site.tiles());
        report.unwrap().moved
    }

    /// Gives the member at this place a random goal.
    pub fn send(&mut self, member: usize) {
        let goal = self.site.any_tile(&mut self.rng);
        H::send(&mut self.world, self.members[member], goal);
    }

    /// Gives a random member a random goal.
    pub fn send_one(&mut self) {
        let member = self.rng.u32(..self.members.len() as u32);
        self.send(member as usize);
    }

    /// Gives everyone a random goal.
    pub fn send_all(&mut self) {
        (0..self.members.len()).for_each(|member| self.send(member));
    }

    /// Gives a random goal to all who have just arrived, or found that they cannot. Returns how
    /// many had arrived.
    pub fn send_on(&mut self) -> usize {
        let mut arrived = 0;
        for event in &self.agents.report().events {
            if let EventKind::Arrived(_) | EventKind::Unreachable(_) = event.kind {
                let goal = self.site.any_tile(&mut self.rng);
                H::send(&mut self.world, event.entity, goal);
                arrived += usize::from(matches!(event.kind, EventKind::Arrived(_)));
            }
        }
        arrived
    }

    /// Gives a goal to all who have fewer than `steps` left, and ticks until they have routes.
    pub fn top_up(&mut self, steps: usize) {
        for member in 0..self.members.len() {
            let route = self.agents.route(self.members[member]).unwrap();
            if route.take(steps).count() < steps {
                self.send(member);
            }
        }
        self.tick();
        while self.planning() > self.members.len() / 1000 {
            self.tick();
        }
    }

    /// The heap bytes that the simulation and the agents hold, found by dropping them.
    pub fn into_bytes(self) -> usize {
        let ours = (self.agents, self.sim);
        H::measure(|| drop(ours)).1.net_bytes.unsigned_abs()
    }

    /// The agents that wait for a route.
    pub fn planning(&self) -> usize {
        self.agents.stats().count(Status::Planning)
    }

    /// Every agent's position, checked to be on an open tile of its own.
    pub fn positions(&self) -> Vec<[f32; 2]> {
        let mut taken = HashSet::new();
        let checked = |&entity: &Entity<H>| {
            let position = H::position(&self.world, entity);
            let tile = self.agents.tile_under(position).unwrap();
            assert_eq!(self.agents.at(tile), Some(entity));
            assert!(taken.insert(tile) && self.site.tiles().get::<Wall>(tile) == Ok(false));
            position
        };
        self.members.iter().map(checked).collect()
    }

    /// Keeps the cells nearest to the middle that hold a twentieth of the agents in the full tier,
    /// and makes all others coarse.
    pub fn focus(&mut self) {
        let mut cells = self.sim.cells(RealmId::MAIN).unwrap();
        let middle = self.site.size().map(|it| i64::from(it / 64));
        cells.sort_by_key(|it| {
            let offsets = [it.cell.x, it.cell.y].into_iter().zip(middle);
            offsets.map(|(a, b)| (a as i64 - b).pow(2)).sum::<i64>()
        });
        let (tiers, mut room) = (
            self.sim.tiers().reset(Tier::Coarse),
            self.members.len() / 20,
        );
        for info in cells {
            if let Some(rest) = room.checked_sub(info.entities).filter(|_| room > 20) {
                tiers.promote_cell(info.cell, Tier::Full).unwrap();
                room = rest;
            }
        }
    }
}

impl<H: Host> std::fmt::Debug for Crowd<'_, H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Crowd").field(&self.agents).finish()
    }
}
