//! One simulation of a small game, on any host.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra::agent::{Agent, Agents, Destination};
use tierra::conformance::{Entity, World, agents};
#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{Saver, Stores};
use tierra::sim::Sim;
use tierra::tile::{self, Shape, schema};

use crate::hosts::Pos;

schema! { pub struct Terrain { Wall: bool, Paint: u8 } }

/// A power of two, so that the same time gives the same position however it is cut into steps.
pub const DT: f64 = 1.0 / 16.0;
pub const SIZE: [u32; 2] = [64, 32];
pub const WIDE: ClassId = ClassId::new(1);

pub trait Host: agents::Host<Position = Pos, Storage: Stores<Pos> + Stores<Life>> {}

impl<H: agents::Host<Position = Pos, Storage: Stores<Pos> + Stores<Life>>> Host for H {}

/// On everyone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Life {
    pub key: u32,
    /// All the time that it has been given.
    pub nanos: u64,
    /// A drifter's start, and its tiles per second.
    pub course: Option<[[f32; 2]; 2]>,
    /// What its agent has reported, each with its tick.
    pub events: Vec<(u64, EventKind)>,
}

#[cfg(feature = "bevy")]
impl tierra::bevy::bevy_ecs::component::Component for Life {
    const STORAGE_TYPE: tierra::bevy::bevy_ecs::component::StorageType =
        tierra::bevy::bevy_ecs::component::StorageType::Table;
    type Mutability = tierra::bevy::bevy_ecs::component::Mutable;
}

impl Life {
    /// A drifter bounces off the edges of the map.
    fn position(&self) -> Option<[f32; 3]> {
        let ([start, velocity], seconds) = (self.course?, self.nanos as f64 / 1e9);
        let [x, y] = [0, 1].map(|axis| {
            let size = f64::from(SIZE[axis]);
            let far = f64::from(start[axis]) + f64::from(velocity[axis]) * seconds;
            (size - (far.rem_euclid(2.0 * size) - size).abs()) as f32
        });
        Some([x, y, 0.0])
    }

    pub fn kinds(&self) -> Vec<EventKind> {
        self.events.iter().map(|it| it.1).collect()
    }
}

/// What all simulations of a test have in common.
#[derive(Clone)]
pub struct Rules {
    pub tier: Tier,
    pub is_wall: fn(i32, i32) -> bool,
    pub agents: AgentSettings,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            tier: Tier::Full,
            is_wall: |_, _| false,
            agents: AgentSettings::new(),
        }
    }
}

pub fn grid() -> Grid {
    Grid::flat([0.0; 2], SIZE.map(f64::from), 8.0).unwrap()
}

pub fn centre([x, y]: [i32; 2]) -> [f32; 3] {
    [x as f32 + 0.5, y as f32 + 0.5, 0.0]
}

pub fn on_foot() -> MovementClass<Terrain> {
    MovementClass::new(Moves::Four, !Passable::is::<Wall>())
}

pub fn saver<H: Host>(label: &str) -> Saver<H::Storage> {
    Saver::new(label).component::<Life>("life").with::<Pos, _>(
        "pos",
        |world, entity| H::position_of(world, entity),
        |world, entity, at| H::Storage::insert(world, entity, Pos(at)),
    )
}

pub struct Game<H: Host> {
    pub world: World<H>,
    pub sim: Sim<H::Storage>,
    pub agents: Agents<H::Storage, Terrain>,
    pub tiles: tile::World<Terrain>,
    pub live: Dispatch,
}

impl<H: Host> Game<H> {
    pub fn new(rules: &Rules) -> Self {
        let shape = Shape::flat(SIZE, [16, 16]).unwrap();
        let mut tiles = tile::World::<Terrain>::dense(shape).unwrap();
        let walls = shape.bounds().tiles().map(|it| (rules.is_wall)(it.x, it.y));
        (tiles.write::<Wall>(shape.bounds(), &Vec::from_iter(walls))).unwrap();

        let (world, storage) = H::create();
        let settings = Settings::new(Sweep::Off).sleep(Sleep::after(10_000));
        let mut sim = Sim::with_storage(storage, grid(), settings.deltas(4)).unwrap();
        sim.tiers().reset(rules.tier);
        (sim.enable_neighbours(RealmId::MAIN, Upkeep::default())).unwrap();
        let rates = Rates::new()
            .every(Tier::Full, 1)
            .every(Tier::Coarse, 8)
            .catch_up();
        let mut agents = Agents::new(&mut sim, &tiles, on_foot(), rules.agents.clone()).unwrap();
        (agents.add_class(&tiles, on_foot().footprint([2, 2]))).unwrap();
        Self {
            live: sim.dispatch("live", rates).unwrap(),
            world,
            sim,
            agents,
            tiles,
        }
    }

    fn spawn(&mut self, at: [f32; 3], life: Life) -> Entity<H> {
        let entity = H::spawn(&mut self.world, at);
        H::Storage::insert(&mut self.world, entity, life);
        self.sim.track(&mut self.world, entity).unwrap();
        entity
    }

    pub fn drifter(&mut self, key: u32, start: [f32; 2], velocity: [f32; 2]) -> Entity<H> {
        let life = Life {
            key,
            course: Some([start, velocity]),
            ..Life::default()
        };
        self.spawn([start[0], start[1], 0.0], life)
    }

    pub fn walker(
        &mut self,
        key: u32,
        tile: [i32; 2],
        agent: Agent,
        goal: impl Into<Option<Destination>>,
    ) -> Entity<H> {
        let life = Life {
            key,
            ..Life::default()
        };
        let entity = self.spawn(centre(tile), life);
        H::set_agent(&mut self.world, entity, Some(agent));
        H::set_destination(&mut self.world, entity, goal.into());
        entity
    }

    pub fn tick(&mut self) {
        self.sim.tick(&mut self.world, DT).unwrap();
        let (query, mut steps) = (H::query(self.sim.storage(), &mut self.world), Vec::new());
        let run = self.sim.run(self.live, query).unwrap();
        run.for_each(|_, step| steps.push((step.entity(), step.duration())));
        for (entity, time) in steps {
            assert!(!self.sim.is_mirror(entity), "a dispatch visited a mirror");
            let life = self.change(entity, |it| it.nanos += time.as_nanos() as u64);
            if let Some(at) = life.position() {
                H::set_position(&mut self.world, entity, Some(at));
            }
        }
        let report = (self.agents).tick(&mut self.sim, &mut self.world, &self.tiles);
        for event in report.unwrap().events.clone() {
            assert!(!self.sim.is_mirror(event.entity), "a mirror had {event:?}");
            let tick = self.sim.current_tick();
            self.change(event.entity, |it| it.events.push((tick, event.kind)));
        }
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    pub fn life(&self, entity: Entity<H>) -> Life {
        H::Storage::read(&self.world, entity, Life::clone).expect("it has a life")
    }

    fn change(&mut self, entity: Entity<H>, change: impl FnOnce(&mut Life)) -> Life {
        let mut life = self.life(entity);
        change(&mut life);
        H::Storage::insert(&mut self.world, entity, life.clone());
        life
    }

    pub fn position(&self, entity: Entity<H>) -> [f32; 3] {
        H::position_of(&self.world, entity).expect("it has a position")
    }

    pub fn tile(&self, entity: Entity<H>) -> Option<[i32; 2]> {
        let tile = self.agents.tile(entity).ok().flatten();
        tile.map(|it| [it.x, it.y])
    }

    /// The time that an entity has been given, and that it is owed.
    pub fn time(&self, entity: Entity<H>) -> Duration {
        Duration::from_nanos(self.life(entity).nanos) + self.sim.owed(self.live, entity).unwrap()
    }

    /// The entities that are no mirrors, by id.
    pub fn own(&self) -> Vec<(EntityId, Entity<H>)> {
        let mut own = Vec::from_iter(self.sim.entities().filter(|it| !self.sim.is_mirror(it.1)));
        own.sort_by_key(|it| it.0);
        own
    }

    pub fn validate(&mut self) {
        self.sim.validate(&mut self.world).unwrap();
        (self
            .agents
            .validate(&mut self.sim, &mut self.world, &self.tiles))
        .unwrap();
    }
}
