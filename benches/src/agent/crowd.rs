//! Agents with random goals.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fastrand::Rng;
use tierra::agent::Agents;
use tierra::path::{MovementClass, Moves, Passable, Pathfinder};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra::tile::{self, Shape, schema};
use tierra_support::movingai::Map;

use super::Host;
use crate::tier::{DT, Entity, Pos, World};

schema! {
    /// The fields of a crowd's map.
    pub struct Streets { Wall: bool }
}

/// A map, and who walks on it.
#[derive(Debug)]
pub struct Site {
    tiles: tile::World<Streets>,
    moves: Moves,
    /// The tiles of its largest region.
    open: Vec<[i32; 2]>,
}

impl Site {
    /// `Berlin_0_512`, `copies` times along each axis, for eight-way agents.
    pub fn berlin(folder: &Path, copies: u32) -> Self {
        let map = read(&folder.join("Berlin_0_512.map"));
        let (width, height) = (map.width as i32, map.height as i32);
        let is_open = |x, y| map.is_open(x % width, y % height);
        let tiled = Map::from_fn(map.width * copies, map.height * copies, is_open);
        Self::new(&tiled, Moves::Eight)
    }

    /// `warehouse-20-40-10-2-2`, for four-way agents.
    pub fn warehouse(folder: &Path) -> Self {
        let map = read(&folder.join("mapf/warehouse-20-40-10-2-2.map"));
        Self::new(&map, Moves::Four)
    }

    /// Any map.
    pub fn new(map: &Map, moves: Moves) -> Self {
        let shape = Shape::flat([map.width, map.height], [32, 32]).unwrap();
        let mut tiles = tile::World::dense(shape).unwrap();
        let walls = shape.bounds().tiles().map(|it| !map.is_open(it.x, it.y));
        (tiles.write::<Wall>(shape.bounds(), &walls.collect::<Vec<_>>())).unwrap();
        let mut paths = Pathfinder::new(&tiles, class(moves)).unwrap();
        let (nav, mut regions) = (paths.sync(&tiles).unwrap(), HashMap::<_, Vec<_>>::new());
        for tile in map.open_tiles() {
            regions.entry(nav.region(tile)).or_default().push(tile);
        }
        let largest = regions.into_values().max_by_key(|it| (it.len(), it[0]));
        let open = largest.expect("the map has an open tile");
        Self { tiles, moves, open }
    }
}

fn read(path: &Path) -> Map {
    Map::read(path).unwrap_or_else(|error| panic!("{error}"))
}

fn class(moves: Moves) -> MovementClass<Streets> {
    MovementClass::new(moves, !Passable::is::<Wall>())
}

/// A simulation with agents on a site, spawned in random spatial order.
pub struct Crowd<'a, H: Host> {
    /// The agents.
    pub agents: Agents<H::Storage, Streets>,
    pub(super) sim: Sim<H::Storage>,
    _host: H,
    world: World<H>,
    pub(super) tiles: &'a tile::World<Streets>,
    open: &'a [[i32; 2]],
    pub(super) members: Vec<Entity<H>>,
    rng: Rng,
}

impl<'a, H: Host> Crowd<'a, H> {
    /// Agents that stand on the board and have no goal yet.
    pub fn new(site: &'a Site, count: usize, settings: AgentSettings) -> Self {
        let (_host, mut world) = H::create();
        let [width, height, _] = site.tiles.shape().size().map(f64::from);
        let grid = Grid::flat([0.0; 2], [width, height], 32.0).unwrap();
        let mut sim = Sim::new(grid, Sweep::Off).unwrap();
        let agents = Agents::new(&mut sim, &site.tiles, class(site.moves), settings).unwrap();
        let (mut rng, mut starts) = (Rng::with_seed(1), site.open.clone());
        rng.shuffle(&mut starts);
        let spawn = |&tile| {
            let entity = H::spawn_agent(&mut world, Pos(agents.centre_of(tile)));
            sim.track(&mut world, entity).unwrap();
            entity
        };
        let mut crowd = Self {
            members: starts[..count].iter().map(spawn).collect(),
            agents,
            sim,
            _host,
            world,
            tiles: &site.tiles,
            open: &site.open,
            rng,
        };
        crowd.tick();
        crowd.tick();
        crowd
    }

    /// One tick of the simulation and its agents. Returns how many moved.
    pub fn tick(&mut self) -> usize {
        self.sim.tick(&mut self.world, DT).unwrap();
        let report = (self.agents).tick(&mut self.sim, &mut self.world, self.tiles);
        report.unwrap().moved
    }

    /// Gives the member at this place a random goal.
    pub fn send(&mut self, member: usize) {
        let goal = self.open[self.rng.u32(..self.open.len() as u32) as usize];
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
            assert!(taken.insert(tile) && self.tiles.get::<Wall>(tile) == Ok(false));
            position
        };
        self.members.iter().map(checked).collect()
    }

    /// Keeps the cells nearest to the middle that hold a twentieth of the agents in the full tier,
    /// and makes all others coarse.
    pub fn focus(&mut self) {
        let mut cells = self.sim.cells(RealmId::MAIN).unwrap();
        let middle = self.tiles.shape().size().map(|it| i64::from(it / 64));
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
