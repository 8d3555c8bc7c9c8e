//! Agents that leave for another simulation, or come from one.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::agents::maps;
use super::bearing::Bearing;
use super::facts::{self, AgentFacts, BoardFacts, Facts, GoalNumbers, MotionFacts, Report, Unfit};
use super::orders::HostSight;
use super::orders::facts::OrderWriter;
use super::table::Placement;
use super::{AgentHost, Agents};
use crate::sim::{EntityId, RealmId, Sim};
use crate::space::Sealed;
use crate::tile::{Coord, Schema, Shape, World};
use crate::util::ensure;

/// Where an agent whose tile is taken may be put down.
pub(crate) struct Room<'a, P> {
    /// The most tiles from its own, along each axis.
    radius: u8,
    /// Numbers the areas, by the centres of their tiles. It stays in the one that it is in.
    owner: &'a dyn Fn(P) -> u32,
    /// The tiles near which a class and bearing has found no room. Tiles are only taken while this
    /// value lasts, so a crowd that waits at one door costs one search.
    full: RefCell<BTreeSet<(Coord, u8, Bearing)>>,
    /// If it may trade places, this lists those who have given up their tile, and wait for one in
    /// another area.
    pub ousted: Option<RefCell<Vec<EntityId>>>,
}

impl<'a, P> Room<'a, P> {
    pub fn new(radius: u8, owner: &'a dyn Fn(P) -> u32) -> Self {
        Self {
            radius,
            owner,
            full: RefCell::default(),
            ousted: None,
        }
    }
}

/// The tile that a traveller stood on, or was waiting for.
fn tile_to_land_on(saved: &AgentFacts) -> Option<Coord> {
    match saved.placement {
        facts::Placement::OnBoard(tile) => Some(tile),
        facts::Placement::Suspended(tile) if saved.is_present => Some(tile),
        _ => None,
    }
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// What two boards must have in common to trade agents: the number of movement classes, and
    /// the shape of the tiles with where they lie.
    pub(crate) fn terms(&self) -> (usize, (Shape, [[f64; 3]; 4])) {
        let probes = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]];
        let centres = probes.map(|it: [i32; 3]| self.centre_of(it).widen());
        (
            self.pathfinders.len(),
            (*self.engine.board().shape(), centres),
        )
    }

    pub(crate) fn are_of_main_realm(&self, sim: &Sim<S>) -> bool {
        sim.serves(&self.lease) && self.engine.settings().realm == RealmId::MAIN
    }

    pub(crate) fn check_sim(&self, sim: &Sim<S>) -> Result<(), Unfit> {
        let other = Unfit::Mismatch("the simulation that the agents are of");
        sim.serves(&self.lease).then_some(()).ok_or(other)
    }

    /// The facts of a save that holds only `entity`, and the tiles of its route from its own on,
    /// unless it has no `Agent`. It changes no result.
    pub(crate) fn facts_of(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        (id, entity): (EntityId, S::Entity),
    ) -> Option<(Facts, Vec<Coord>)> {
        let mut found = None;
        self.peek(sim, world, (&[entity], &[]), |_, it| found = Some(it));
        let (reading, mut goals) = (found?, GoalNumbers::default());
        let (table, order) = (self.engine.table(), reading.order.as_deref());
        let agent = self
            .index(entity)
            .ok()
            .filter(|&it| table.record(it).id == id);
        let trail = |agent| {
            let glides = table.strides().gliding().contains(agent);
            Some((id, *table.strides().trail(agent)?, glides))
        };
        let board = BoardFacts {
            shape: *self.engine.board().shape(),
            tick: table.tick(),
            agents: Vec::from_iter(agent.map(|it| self.engine.agent_facts(it, &mut goals))),
            reservations: Vec::new(),
            motion: MotionFacts {
                tempo: table.strides().tempo(),
                trails: Vec::from_iter(agent.and_then(trail)),
            },
        };
        let components = vec![facts::Components::of(id, &reading, &mut goals)];
        let sight = HostSight {
            sim,
            world,
            layout: &self.layout,
            realm: self.engine.settings().realm,
        };
        let task = self.engine.book().zip(agent);
        let orders = OrderWriter::default().finish_one((id, order), task, &mut goals, &sight);
        let walker = agent.filter(|&it| table.body(it).status().has_route());
        let way = |agent| std::iter::once(table.body(agent).tile).chain(self.engine.route(agent));
        let facts = Facts {
            goals: goals.finish(),
            board,
            orders,
            components,
            portals: vec![Vec::new(); self.pathfinders.len()],
            report: Report::default(),
        };
        Some((facts, walker.into_iter().flat_map(way).collect()))
    }

    /// Frees the tile and the row of an agent at once, so that its id can come back in this tick.
    pub(crate) fn dismiss(&mut self, entity: S::Entity) {
        if let Ok(agent) = self.index(entity) {
            self.engine.remove(agent);
            self.engine.settle(&[]);
        }
    }

    /// Refuses facts that are not those of one agent with this id, which could be among these.
    pub(crate) fn check_facts(&self, id: EntityId, facts: &Facts) -> Result<(), Unfit> {
        if facts.board.shape != *self.engine.board().shape() {
            return Err(Unfit::Mismatch("the shape of the agents' tiles"));
        }
        facts.check()?;
        let (agents, is_its) = (&facts.board.agents, |it: &AgentFacts| it.id == id);
        let has_components = matches!(facts.components[..], [only] if only.id == id);
        ensure(has_components && agents.iter().all(is_its), "the agent")?;
        let has_goal = agents.iter().any(|it| it.goal.is_some());
        (facts.orders.open(&facts.goals)?).check_one(&facts.orders, has_goal)?;
        let is_stranger = |it: &AgentFacts| {
            tile_to_land_on(it).is_some() && usize::from(it.class.get()) >= self.pathfinders.len()
        };
        match agents.iter().any(is_stranger) {
            true => Err(Unfit::Mismatch("the number of movement classes")),
            false => Ok(()),
        }
    }

    /// Makes a tracked entity the agent of facts that have been [checked](Self::check_facts).
    /// Returns false if it has found no tile.
    pub(crate) fn start_traveller(
        &mut self,
        (sim, world, tiles): (&mut Sim<S>, &mut S::World, &World<T>),
        entity: S::Entity,
        (facts, way): (&Facts, &[Coord]),
        room: &Room<'_, S::Point>,
    ) -> Result<bool, Unfit> {
        let (components, orders) = (facts.components[0], facts.orders.open(&facts.goals)?);
        let parts = components.open(&facts.goals, &orders);
        sim.storage.write_agent(world, entity, Some(parts));
        let Some(saved) = facts.board.agents.first() else {
            return Ok(true);
        };
        let read = [components.is_agent_read, components.is_goal_read];
        self.peek(sim, world, (&[entity], &[read]), |_, _| {});
        let agent = self
            .engine
            .add_traveller(S::to_bits(entity), saved, &facts.goals);
        if !(facts.orders.tasks.is_empty() && facts.orders.drafted.is_empty()) {
            (self.engine.book_mut()).take_up(agent, &facts.orders, &orders);
        }
        let mut has_its_place = true;
        if let Some(tile) = tile_to_land_on(saved) {
            has_its_place = self.land(tiles, entity, tile, room);
            let maps = maps(&mut self.pathfinders, tiles).map_err(Unfit::Path)?;
            (self.engine).resume_traveller(&maps, agent, &facts.board, way);
        }
        let status = self.engine.table().body(agent).status();
        sim.storage.write_statuses(world, &[(entity, Some(status))]);
        Ok(has_its_place)
    }

    /// The tile at which an agent waits for room.
    pub(crate) fn wanted_tile(&self, entity: S::Entity) -> Option<Coord> {
        let (table, agent) = (self.engine.table(), self.index(entity).ok()?);
        let record = table.record(agent);
        let waits = record.placement == Placement::Suspended && record.is_present;
        waits.then(|| table.body(agent).tile)
    }

    /// Tells the game why an agent has found no tile, as for any that it spawns.
    pub(crate) fn give_up_on(&mut self, tiles: &World<T>, entity: S::Entity) {
        if let (Ok(agent), Ok(maps)) = (self.index(entity), maps(&mut self.pathfinders, tiles)) {
            let tile = self.engine.table().body(agent).tile;
            let mut placer = self.engine.placer(&maps);
            if let Err(refusal) = placer.place(agent, tile) {
                placer.refuse(agent, refusal);
            }
            self.engine.settle(&maps);
        }
    }

    /// Puts an agent that is off the board on `tile` or near it, and returns whether there was room.
    pub(crate) fn land(
        &mut self,
        tiles: &World<T>,
        entity: S::Entity,
        tile: Coord,
        room: &Room<'_, S::Point>,
    ) -> bool {
        let Ok(agent) = self.index(entity) else {
            return false;
        };
        let (layout, table) = (self.layout, self.engine.table());
        let kind = (tile, table.body(agent).class, table.bearings().of(agent));
        if !table.record(agent).is_present || room.full.borrow().contains(&kind) {
            return false;
        }
        let owner = |tile| (room.owner)(layout.centre(tile, Sealed::narrow([0.0; 3])));
        let Ok(maps) = maps(&mut self.pathfinders, tiles) else {
            return false;
        };
        let is_own = |it| owner(it) == owner(tile);
        if self.engine.turn_back(&maps, agent, &is_own) {
            return false;
        }
        let landing = (self.engine.placer(&maps)).land(agent, (tile, room.radius), &is_own);
        let mut has_landed = landing.is_ok();
        if let Some((crowd, all)) = landing.err().zip(room.ousted.as_ref()) {
            let ousted = self.engine.trade_in(&maps, agent, crowd, &is_own);
            has_landed = ousted.is_some();
            all.borrow_mut().extend(ousted);
        }
        self.engine.settle(&maps);
        room.full.borrow_mut().extend((!has_landed).then_some(kind));
        has_landed
    }
}
