//! A game on any host, and the rules that every one of its ticks must keep.
//!
//! Tests name agents by number and tiles as their scene has them. The stage turns those to the
//! host's entities, and to the facing of its setup.

use std::collections::BTreeMap;

use tierra::agent::{Agent, AgentReport, Agents, Destination};
use tierra::conformance::agents::Host;
use tierra::conformance::{Entity, World};
use tierra::host::AgentStorage;
use tierra::path::{Goal, Hexes, MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{SavedAgents, SavedSim, SavedTiles, from_bytes, to_bytes};
use tierra::sim::Sim;
use tierra::tile::{self, Coord, Shape, schema};

use crate::build::{Build, WALKER};
use crate::land::{Land, Tile, WALL, tiles};
use crate::setup::{Facing, Setup};

schema! { pub struct Ground { Wall: bool, Toll: u8 } }

/// The side of the simulation's cells, in tiles.
const CELL: f64 = 4.0;

/// The seconds in a tick.
pub const DT: f32 = 0.25;

/// What a stage has seen of one agent.
#[derive(Clone)]
pub struct Member<E> {
    pub entity: E,
    speed: f32,
    pub build: Build,
    /// Whether it has been despawned.
    pub is_gone: bool,
    /// Each tile on which it has ended a tick, from its start on.
    pub trail: Vec<Tile>,
    /// Its events, each with its tick.
    pub news: Vec<(u32, EventKind)>,
    /// The tick, start and end of each jump that it has reported.
    pub jumps: Vec<(u32, Tile, Tile)>,
}

pub struct Stage<H: Host> {
    pub agents: Agents<H::Storage, Ground>,
    pub sim: Sim<H::Storage>,
    pub world: World<H>,
    pub tiles: tile::World<Ground>,
    pub land: Land,
    pub members: Vec<Member<Entity<H>>>,
    /// Each member's number, by the bits of its entity.
    numbers: BTreeMap<u64, usize>,
    /// The ticks so far.
    pub now: u32,
    setup: Setup,
    /// The first class, and the side of the body of each.
    classes: (MovementClass<Ground>, Vec<i32>),
    settings: (Settings, AgentSettings),
    /// Whether every agent has always been in the full tier, where each step can be seen.
    is_watched: bool,
}

impl<H: Host> Stage<H> {
    pub fn new(land: &Land, setup: Setup) -> Self {
        Self::with(land, setup, AgentSettings::new())
    }

    pub fn with(land: &Land, setup: Setup, settings: AgentSettings) -> Self {
        Self::on(land, setup, Settings::new(Sweep::Off), settings)
    }

    pub fn on(land: &Land, setup: Setup, of_sim: Settings, of_agents: AgentSettings) -> Self {
        let size = match setup.facing {
            Facing::East | Facing::West => land.size,
            Facing::South | Facing::North => [land.size[1], land.size[0]],
        };
        let shape = Shape::flat(size.map(|it| it as u32), [32, 32]).unwrap();
        let cost = |tile| land.cost(setup.facing.undo(tile, land.size[0]));
        let costs: Vec<u8> = tiles([0, 0], size).map(cost).collect();
        let walls: Vec<bool> = costs.iter().map(|&cost| cost == WALL).collect();
        let mut tiles = tile::World::dense(shape).unwrap();
        tiles.write::<Toll>(shape.bounds(), &costs).unwrap();
        tiles.write::<Wall>(shape.bounds(), &walls).unwrap();
        let mut class = MovementClass::new(setup.moves, !Passable::is::<Wall>());
        if land.has_costs() {
            class = class.cost::<Toll>();
        }

        let (world, storage) = H::create();
        let mut settings = of_agents.clone().swaps(setup.swaps);
        let mut grid = Grid::flat([0.0; 2], size.map(f64::from), CELL).unwrap();
        if setup.moves == Moves::Hex {
            let hexes = [Hexes::Pointy, Hexes::Flat][usize::from(setup.facing == Facing::South)];
            settings = settings.hexes(hexes).tile_size(0.5).origin([1.0, 1.0, 0.0]);
            grid = Grid::flat([0.0; 2], [f64::from(size[0] + size[1]); 2], CELL).unwrap();
        }
        let mut sim = Sim::with_storage(storage, grid, of_sim.clone()).unwrap();
        sim.tiers().reset(setup.tier);
        Self {
            agents: Agents::new(&mut sim, &tiles, class.clone(), settings).unwrap(),
            classes: (class, vec![1]),
            sim,
            world,
            tiles,
            land: land.clone(),
            members: Vec::new(),
            numbers: BTreeMap::new(),
            now: 0,
            setup,
            settings: (of_sim, of_agents),
            is_watched: setup.tier == Tier::Full,
        }
    }

    /// The real tile for one of the scene.
    pub fn coord(&self, tile: Tile) -> Coord {
        self.setup.facing.apply(tile, self.land.size[0]).into()
    }

    /// The scene's tile for a real one.
    pub fn tile(&self, coord: Coord) -> Tile {
        (self.setup.facing).undo([coord.x, coord.y], self.land.size[0])
    }

    pub fn nearest(&self, tiles: impl IntoIterator<Item = Tile>) -> Goal {
        Goal::nearest(tiles.into_iter().map(|it| self.coord(it)))
    }

    pub fn spawn(&mut self, tile: Tile, speed: f32) -> usize {
        self.spawn_as(tile, speed, WALKER)
    }

    pub fn spawn_as(&mut self, tile: Tile, speed: f32, build: Build) -> usize {
        let position = self.agents.centre_of(self.coord(tile));
        let entity = H::spawn(&mut self.world, position);
        (self.numbers).insert(H::Storage::to_bits(entity), self.members.len());
        self.members.push(Member {
            entity,
            speed,
            build,
            is_gone: false,
            trail: vec![tile],
            news: Vec::new(),
            jumps: Vec::new(),
        });
        self.rebuild(self.members.len() - 1, build);
        self.members.len() - 1
    }

    /// Gives an agent a speed in tiles per second. A tick is [`DT`] long.
    pub fn pace(&mut self, agent: usize, tiles_per_second: f32) {
        let class = self.class(self.members[agent].build.side);
        let member = &mut self.members[agent];
        member.speed = tiles_per_second * DT;
        let paced = Agent::new().with_tiles_per_second(tiles_per_second);
        let paced = member.build.apply(paced.unwrap().with_class(class));
        H::set_agent(&mut self.world, member.entity, Some(paced));
    }

    /// The class of square bodies with this side, which is added when it is first needed.
    pub fn class(&mut self, side: i32) -> ClassId {
        let (first, sides) = &mut self.classes;
        if !sides.contains(&side) {
            sides.push(side);
            let class = first.clone().footprint([side as u32; 2]);
            self.agents.add_class(&self.tiles, class).unwrap();
        }
        ClassId::new(sides.iter().position(|&it| it == side).unwrap() as u8)
    }

    /// Overwrites a member's `Agent`.
    pub fn rebuild(&mut self, agent: usize, build: Build) {
        let (class, member) = (self.class(build.side), &mut self.members[agent]);
        let plain = Agent::new()
            .with_speed(member.speed.min(Agent::MAX_SPEED))
            .unwrap();
        member.build = build;
        let agent = build.apply(plain.with_class(class));
        H::set_agent(&mut self.world, member.entity, Some(agent));
    }

    /// The member that [`Agents::blocker`] names.
    pub fn blocker(&self, agent: usize) -> Option<usize> {
        let entity = self.agents.blocker(self.members[agent].entity).unwrap()?;
        Some(self.numbers[&H::Storage::to_bits(entity)])
    }

    /// The members that an agent has reported as obstacles, in order.
    pub fn obstacles(&self, agent: usize) -> Vec<usize> {
        let named = |&(_, kind): &(u32, EventKind)| {
            let id = |it: &Member<_>| self.sim.id(it.entity).unwrap();
            (self.members.iter()).position(|it| kind == EventKind::Obstructed(id(it)))
        };
        self.members[agent].news.iter().filter_map(named).collect()
    }

    pub fn order(&mut self, agent: usize, destination: Destination) {
        let entity = self.members[agent].entity;
        H::set_destination(&mut self.world, entity, Some(destination));
    }

    pub fn send(&mut self, agent: usize, goal: Tile) {
        self.order(agent, Destination::new(self.coord(goal)));
    }

    /// Spawns an agent of speed 1 with a goal.
    pub fn trip(&mut self, from: Tile, goal: Tile) -> usize {
        let agent = self.spawn(from, 1.0);
        self.send(agent, goal);
        agent
    }

    /// Gives a tile a cost, or makes it a [`WALL`].
    pub fn edit(&mut self, tile: Tile, cost: u8) {
        self.land.set(tile, cost);
        let coord = self.coord(tile);
        self.tiles.set::<Wall>(coord, cost == WALL).unwrap();
        self.tiles.set::<Toll>(coord, cost).unwrap();
    }

    /// Puts the whole map in one tier.
    pub fn set_tier(&mut self, tier: Tier) {
        self.is_watched &= tier == Tier::Full;
        self.sim.tiers().reset(tier);
    }

    /// Raises the tiles within `radius` of `middle` to `tier`.
    pub fn promote(&mut self, middle: Tile, radius: f64, tier: Tier) {
        let [x, y, _] = self.agents.centre_of(self.coord(middle));
        let zone = Zone::sphere([x, y], radius).unwrap();
        self.sim.tiers().promote(zone, tier);
    }

    /// Where an agent stands, or last stood.
    pub fn at(&self, agent: usize) -> Tile {
        *self.members[agent].trail.last().unwrap()
    }

    /// The ticks that have ended with the agent on another tile than before.
    pub fn moves(&self, agent: usize) -> usize {
        self.members[agent].trail.len() - 1
    }

    pub fn status(&self, agent: usize) -> Status {
        self.agents.status(self.members[agent].entity).unwrap()
    }

    pub fn route(&self, agent: usize) -> Vec<Tile> {
        let route = self.agents.route(self.members[agent].entity).unwrap();
        route.map(|it| self.tile(it)).collect()
    }

    /// The latest tick in which an agent reported an event of some kind.
    pub fn said(&self, agent: usize, is_wanted: impl Fn(EventKind) -> bool) -> Option<u32> {
        let news = &self.members[agent].news;
        news.iter().rfind(|it| is_wanted(it.1)).map(|it| it.0)
    }

    pub fn arrived(&self, agent: usize) -> Option<u32> {
        self.said(agent, |it| matches!(it, EventKind::Arrived(_)))
    }

    pub fn blocked(&self, agent: usize) -> Option<u32> {
        self.said(agent, |it| it == EventKind::Blocked)
    }

    /// Whether an agent reported an arrival in the latest tick.
    pub fn has_just_arrived(&self, agent: usize) -> bool {
        self.arrived(agent) == Some(self.now)
    }

    pub fn everyone(&self) -> std::ops::Range<usize> {
        0..self.members.len()
    }

    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| _ = self.tick());
    }

    /// Ticks until an agent has arrived, which must be by tick `deadline`.
    #[track_caller]
    pub fn arrives_by(&mut self, agent: usize, deadline: u32) {
        while self.arrived(agent).is_none() && self.now < deadline {
            self.tick();
        }
        let (at, status) = (self.at(agent), self.status(agent));
        let is_in_time = self.arrived(agent).is_some_and(|tick| tick <= deadline);
        assert!(
            is_in_time,
            "agent {agent} is {status} on {at:?} after tick {deadline}"
        );
    }

    pub fn tick(&mut self) -> AgentReport<Entity<H>> {
        self.now += 1;
        let Self { sim, world, .. } = self;
        sim.tick(world, f64::from(DT)).unwrap();
        let report = self.agents.tick(sim, world, &self.tiles).unwrap().clone();
        for event in &report.events {
            let agent = self.numbers[&H::Storage::to_bits(event.entity)];
            self.members[agent].news.push((self.now, event.kind));
        }
        for jump in &report.jumps {
            assert!(!self.is_watched, "a jump in the full tier");
            let agent = self.numbers[&H::Storage::to_bits(jump.entity)];
            let jump = (self.now, self.tile(jump.from), self.tile(jump.to));
            self.members[agent].jumps.push(jump);
        }
        if let Err(fault) = self.follow() {
            panic!("in tick {}, {fault}", self.now);
        }
        report
    }

    /// Checks where the latest tick has left each agent, and adds that to its trail.
    fn follow(&mut self) -> Result<(), String> {
        let area = (self.land.size[0] * self.land.size[1]) as usize;
        // By layer, the team on each tile.
        let (mut teams, mut midpoints) = (BTreeMap::new(), BTreeMap::new());
        for agent in self.everyone() {
            let (member, from) = (&self.members[agent], self.at(agent));
            let tile = self.agents.tile(member.entity).ok().flatten();
            let Some(coord) = tile.filter(|_| !member.is_gone) else {
                continue;
            };
            let to = self.tile(coord);
            let fault = |what: &str| Err(format!("agent {agent}, {from:?} to {to:?}, {what}"));
            let Build { layer, team, .. } = member.build;
            let teams = teams.entry(layer).or_insert_with(|| vec![None; area]);
            for [x, y] in member.build.under(coord).tiles().map(|it| self.tile(it)) {
                let may_share = |other| layer.is_shared() && other == team;
                let index = (y * self.land.size[0] + x) as usize;
                if self.land.cost([x, y]) == WALL
                    || !teams[index].replace(team).is_none_or(may_share)
                {
                    return fault("has no open tile to itself");
                }
            }
            let mut was_put = false;
            for &(_, kind) in (member.news.iter().rev()).take_while(|it| it.0 == self.now) {
                match kind {
                    EventKind::Arrived(tile) if tile != coord => {
                        return fault("says that it has arrived on another tile");
                    }
                    EventKind::Displaced { .. } => was_put = true,
                    _ => {}
                }
            }
            if to == from {
                continue;
            }
            let position = H::position_of(&self.world, member.entity).unwrap();
            if self.agents.tile_under(position) != Some(coord) {
                return fault("has left its position behind");
            }
            if self.is_watched && member.speed <= 1.0 && !was_put {
                if self.land.step(self.setup.moves, from, to).is_none() {
                    return fault("took no legal step");
                }
                // Two steps share a midpoint if they trade tiles, or cross on the diagonals.
                let midpoint = [from[0] + to[0], from[1] + to[1]];
                if let Some(other) = midpoints.insert((layer, midpoint), agent)
                    && !member
                        .build
                        .may_pass(self.members[other].build, self.setup.swaps)
                {
                    return fault(&format!("passed through agent {other}"));
                }
            }
            self.members[agent].trail.push(to);
        }
        Ok(())
    }

    /// Runs the library's own check of its records.
    pub fn validate(&mut self) {
        let Self { sim, world, .. } = self;
        self.agents.validate(sim, world, &self.tiles).unwrap();
    }

    /// Saves the game to bytes, and loads those into a new world, spawning in reverse order.
    pub fn reloaded(mut self) -> Self {
        let (sim, world) = (&mut self.sim, &mut self.world);
        let of_sim = sim.save(world).unwrap();
        let of_agents = self.agents.save(sim, world, &self.tiles).unwrap();
        let bytes = to_bytes("stage", &(self.tiles.save().unwrap(), of_sim, of_agents)).unwrap();

        let file: (SavedTiles, SavedSim, SavedAgents) = from_bytes("stage", &bytes).unwrap();
        let (of_sim, of_agents) = self.settings.clone();
        let mut new = Self::on(&self.land, self.setup, of_sim, of_agents);
        (new.now, new.is_watched, new.members) = (self.now, self.is_watched, self.members.clone());
        (self.classes.1.iter()).for_each(|&side| _ = new.class(side));
        let mut entities = BTreeMap::new();
        let members = new.members.iter_mut().enumerate().rev();
        for (agent, member) in members.filter(|it| !it.1.is_gone) {
            let id = self.sim.id(member.entity).unwrap();
            let position = H::position_of(&self.world, member.entity).unwrap();
            member.entity = H::spawn(&mut new.world, position);
            entities.insert(id, member.entity);
            (new.numbers).insert(H::Storage::to_bits(member.entity), agent);
        }
        let (sim, world) = (&mut new.sim, &mut new.world);
        new.tiles.restore(&file.0).unwrap();
        sim.restore(world, &file.1, entities).unwrap();
        new.agents.restore(sim, world, &new.tiles, &file.2).unwrap();
        new
    }
}
