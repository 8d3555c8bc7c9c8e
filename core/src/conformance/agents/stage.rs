//! A world with tiles and agents, and the rules that must hold after every tick.

use std::collections::BTreeMap;

use super::{Entity, Host};
use crate::agent::{Agent, AgentReport, AgentSettings, Agents, Destination, EventKind, Status};
use crate::conformance::rig::Rig;
use crate::path::{Goal, MovementClass, Moves, Passable};
use crate::sim::{Settings, Sweep};
use crate::tile::{Coord, Shape, World, schema};

schema! { pub struct Ground { Wall: bool, Water: bool, Stair: bool, Toll: u8 } }

/// Keeps off walls and water, and takes stairs.
pub fn walker(moves: Moves) -> MovementClass<Ground> {
    let shut = Passable::any([Passable::is::<Wall>(), Passable::is::<Water>()]);
    MovementClass::new(moves, !shut).stairs::<Stair>(2)
}

/// Crosses water too, and minds tolls.
pub fn swimmer() -> MovementClass<Ground> {
    MovementClass::new(Moves::Four, !Passable::is::<Wall>()).cost::<Toll>()
}

/// Open ground on which every toll is 1.
pub fn field(size: [u32; 3]) -> World<Ground> {
    let mut tiles = World::dense(Shape::new(size, [4, 4, 1]).unwrap()).unwrap();
    tiles.fill::<Toll>(tiles.shape().bounds(), 1).unwrap();
    tiles
}

/// `#` is a wall and `~` is water.
pub fn draw(rows: &[&str]) -> World<Ground> {
    let mut tiles = field([rows[0].len() as u32, rows.len() as u32, 1]);
    for (y, row) in (0..).zip(rows) {
        for (x, letter) in (0..).zip(row.chars()) {
            tiles.set::<Wall>([x, y], letter == '#').unwrap();
            tiles.set::<Water>([x, y], letter == '~').unwrap();
        }
    }
    tiles
}

pub fn centre(tile: impl Into<Coord>) -> [f32; 3] {
    tile.into().to_array().map(|index| index as f32 + 0.5)
}

pub struct Stage<H: Host> {
    pub rig: Rig<H>,
    pub tiles: World<Ground>,
    pub agents: Agents<H::Storage, Ground>,
    /// Every event that no check has taken yet.
    pub events: Vec<(Entity<H>, EventKind)>,
    /// Whether agents are on several layers or on a shared one, so that a tile may hold many.
    pub has_layers: bool,
}

impl<H: Host> Stage<H> {
    /// Four-way walkers with the default settings.
    pub fn new(rows: &[&str]) -> Self {
        Self::with(draw(rows), AgentSettings::new())
    }

    pub fn with(tiles: World<Ground>, settings: AgentSettings) -> Self {
        let rig = Rig::new(Settings::new(Sweep::Off).deltas(4));
        Self::on(rig, tiles, Moves::Four, settings)
    }

    pub fn on(mut rig: Rig<H>, tiles: World<Ground>, moves: Moves, with: AgentSettings) -> Self {
        Self {
            agents: Agents::new(&mut rig.sim, &tiles, walker(moves), with).unwrap(),
            rig,
            tiles,
            events: Vec::new(),
            has_layers: false,
        }
    }

    pub fn spawn_as(&mut self, tile: impl Into<Coord>, agent: Agent) -> Entity<H> {
        let entity = H::spawn(&mut self.rig.world, centre(tile));
        H::set_agent(&mut self.rig.world, entity, Some(agent));
        entity
    }

    pub fn spawn(&mut self, tile: impl Into<Coord>) -> Entity<H> {
        self.spawn_as(tile, Agent::new())
    }

    pub fn send(&mut self, entity: Entity<H>, goal: impl Into<Goal>) {
        H::set_destination(&mut self.rig.world, entity, Some(Destination::new(goal)));
    }

    pub fn trip(&mut self, from: impl Into<Coord>, goal: impl Into<Goal>) -> Entity<H> {
        let entity = self.spawn(from);
        self.send(entity, goal);
        entity
    }

    pub fn build(&mut self, tile: impl Into<Coord>, wall: bool) {
        self.tiles.set::<Wall>(tile, wall).unwrap();
    }

    pub fn tick(&mut self) -> AgentReport<Entity<H>> {
        self.rig.tick();
        let Rig { sim, world } = &mut self.rig;
        let report = self.agents.tick(sim, world, &self.tiles).unwrap().clone();
        self.agents.validate(sim, world, &self.tiles).unwrap();
        let events = report.events.iter().map(|it| (it.entity, it.kind));
        self.events.extend(events);
        self.check_rules();
        report
    }

    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| _ = self.tick());
    }

    /// Ticks until all of `entities` have arrived, and returns how many ticks that took.
    pub fn settle(&mut self, entities: &[Entity<H>], most: u32) -> u32 {
        for tick in 1..=most {
            self.tick();
            if (entities.iter()).all(|&it| self.status(it) == Status::Arrived) {
                return tick;
            }
        }
        let late = entities.iter().map(|&it| (self.at(it), self.status(it)));
        let late: Vec<_> = late.filter(|it| it.1 != Status::Arrived).collect();
        panic!("after {most} ticks, these have not arrived: {late:?}");
    }

    pub fn at(&self, entity: Entity<H>) -> [i32; 2] {
        let tile = self.agents.tile(entity).unwrap();
        tile.map(|it| [it.x, it.y]).expect("the agent has a tile")
    }

    pub fn status(&self, entity: Entity<H>) -> Status {
        self.agents.status(entity).unwrap()
    }

    /// Takes the events of one entity.
    pub fn news(&mut self, entity: Entity<H>) -> Vec<EventKind> {
        let own = self.events.extract_if(.., |it| it.0 == entity);
        own.map(|it| it.1).collect()
    }

    /// The board, the components and the counts all tell the same story.
    fn check_rules(&self) {
        let (world, mut taken) = (&self.rig.world, BTreeMap::new());
        let flat = self.tiles.shape().size()[2] == 1;
        let mut statuses = Vec::new();
        for (id, entity) in self.agents.iter() {
            assert_eq!(self.rig.sim.id(entity), Ok(id));
            let status = self.status(entity);
            assert_eq!(H::status_of(world, entity), Some(status), "{id}");
            statuses.push(status);
            let tile = self.agents.tile(entity).unwrap();
            assert_eq!(tile.is_none(), status == Status::Parked, "{id}");
            let Some(tile) = tile else { continue };
            for tile in self.agents.footprint(entity).unwrap().unwrap().tiles() {
                let other = taken.insert(tile, entity).filter(|_| !self.has_layers);
                assert_eq!(other, None, "two agents on {tile}");
                assert_ne!(self.tiles.get::<Wall>(tile), Ok(true), "{id} is in a wall");
            }
            let under = H::position_of(world, entity).map(|at| at.map(|it| it.floor() as i32));
            let under = under.map(|[x, y, z]| Coord::new(x, y, if flat { 0 } else { z }));
            assert_eq!(under, Some(tile), "the position of {id}");
        }
        for tile in self.tiles.shape().bounds().tiles() {
            let (first, last) = (self.agents.at(tile), taken.get(&tile).copied());
            let is_in_a_pile =
                self.has_layers && self.agents.all_at(tile).any(|it| Some(it) == last);
            assert!(
                first == last || is_in_a_pile,
                "{first:?} is on {tile}, not {last:?}"
            );
        }
        for (tile, holder) in self.agents.reservations() {
            let trespasser = taken.get(&tile).filter(|&&it| Some(it) != holder);
            assert_eq!(trespasser, None, "on the reserved tile {tile}");
        }
        let stats = self.agents.stats();
        assert_eq!(stats.agents, statuses.len());
        for status in Status::ALL {
            let count = statuses.iter().filter(|&&it| it == status).count();
            assert_eq!(stats.count(status), count, "agents that are {status}");
        }
    }
}
