//! A small game that uses every part that can be saved.
//!
//! Released files hold a [`Saved`], so that struct must not change.

use std::error::Error;
use std::fmt::Write;

use micro_ecs::ecs::World;
use micro_ecs::tiered::{Sim, Storage, TierObserver};
use serde::{Deserialize, Serialize};
use tierra::agent::{Agent, Agents, Destination};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{SavedAgents, SavedBatch, SavedSim, SavedTiles};
use tierra::schedule::Clock;
use tierra::tile::{self, Batch, Execution, MemoryStore, schema, shape};

pub const LABEL: &str = "test game";
const CAVE: RealmId = RealmId::new(1);

type Pos = [f32; 2];
type Outcome<T> = Result<T, Box<dyn Error>>;

schema! { pub struct Land { Wall: bool, Ore: u16 } }

#[derive(Serialize, Deserialize)]
pub struct Saved {
    clock: Clock,
    town: SavedTiles,
    mine: SavedTiles,
    edits: SavedBatch,
    sim: SavedSim,
    agents: SavedAgents,
    bodies: Vec<(EntityId, Pos, Option<Rings>)>,
}

pub struct Game {
    pub sim: Sim<Pos>,
    pub agents: Agents<Storage<Pos>, Land>,
    world: World,
    clock: Clock,
    town: tile::World<Land>,
    mine: tile::World<Land>,
    edits: Batch<Land>,
    drift: Dispatch,
}

impl Game {
    fn empty() -> Outcome<Self> {
        let settings = Settings::new(Sweep::PerTick(3)).sleep(Sleep::after(4).heartbeat(19));
        let mut sim = Sim::new(Grid::flat([0.0; 2], [64.0; 2], 16.0)?, settings)?;
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 3);
        let shape = shape!([16, 4], [4, 4]);
        let budget = 2 * tile::World::<Land>::chunk_bytes(&shape);
        let town = tile::World::dense(shape!([24, 8], [8, 8]))?;
        let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
        Ok(Self {
            agents: Agents::new(&mut sim, &town, class, AgentSettings::new().budget(1))?,
            drift: sim.dispatch("drift", rates.catch_up())?,
            sim,
            world: World::new(),
            clock: Clock::new(4.0)?,
            town,
            mine: tile::World::sparse(shape, budget, MemoryStore::new())?,
            edits: Batch::new(),
        })
    }

    pub fn at_the_saved_tick() -> Self {
        Self::play().unwrap()
    }

    fn play() -> Outcome<Self> {
        let mut game = Self::empty()?;
        let (sim, world) = (&mut game.sim, &mut game.world);
        sim.add_realm(Grid::flat_xz([0.0; 2], [64.0; 2], 8.0)?);
        sim.enable_neighbours(RealmId::MAIN, Upkeep::default())?;
        sim.tiers().reset(Tier::Coarse);
        let mut bodies = Vec::new();
        for n in 0..48 {
            bodies.push(world.spawn(([(n * 7 % 60) as f32, (n * 5 % 30) as f32],)));
            sim.track_with(
                world,
                bodies[n],
                Tracking::new().categories(1 + n as u32 % 2),
            )?;
        }
        let rings = Rings::new().ring(Tier::Full, 4.0, 9.0)?;
        world.insert(bodies[0], TierObserver::new(rings))?;
        sim.transfer(bodies[1], CAVE)?;
        sim.pin(bodies[7], Tier::Full, Some(30))?;
        sim.pin_zone(CAVE, Zone::sphere([7.0, 5.0], 3.0)?, Tier::Full, None)?;
        sim.wake_at(bodies[11], 25)?;
        for y in [0, 1, 2, 3, 5, 6, 7] {
            game.town.set::<Wall>([16, y], true)?;
        }
        let walkers = [0.5, 2.5, 4.5, 6.5].map(|y| world.spawn(([0.5_f32, y], Agent::new())));
        for tick in 0..12 {
            // The last two goals are still waiting for the planner at the end.
            for (row, &walker) in (0..).zip(&walkers) {
                if tick == [1, 9, 11, 11][row as usize] {
                    game.world
                        .insert(walker, Destination::new([22, 7 - 2 * row]))?;
                }
            }
            game.tick()?;
        }
        game.agents.reserve([12, 3], None)?;
        game.world.despawn(bodies[4])?;
        game.sim.transfer(bodies[2], CAVE)?;
        game.sim.wake(bodies[13])?;
        game.sim
            .tiers()
            .promote(Zone::aabb([50.0, 0.0], [60.0, 9.0])?, Tier::Reduced);
        Ok(game)
    }

    pub fn tick(&mut self) -> Outcome<()> {
        _ = self.clock.advance(0.3)?;
        self.edits.apply(&mut self.town, Execution::Serial)?;
        self.sim.tick(&mut self.world, 0.25)?;
        self.agents
            .tick(&mut self.sim, &mut self.world, &self.town)?;
        let run = self.sim.query::<&mut Pos>(&mut self.world, self.drift)?;
        run.for_each(|at, step| {
            at[0] += step.dt * f32::from(step.id().get() < 48 && step.id().get() % 9 == 0)
        });
        let tick = (self.sim.current_tick() % 1000) as i32;
        self.edits.set::<Wall>([6, tick % 7], tick % 14 < 7);
        Ok(self.mine.set::<Ore>([tick * 3 % 16, 1], tick as u16)?)
    }

    pub fn save(&mut self) -> Saved {
        let sim = self.sim.save(&mut self.world).unwrap();
        let agents = self
            .agents
            .save(&mut self.sim, &mut self.world, &self.town)
            .unwrap();
        let bodies = self.sim.entities().map(|(id, entity)| {
            let rings = self.world.get::<TierObserver>(entity).map(|it| it.rings);
            (id, *self.world.get::<Pos>(entity).unwrap(), rings)
        });
        Saved {
            clock: self.clock.clone(),
            town: self.town.save().unwrap(),
            mine: self.mine.save().unwrap(),
            edits: self.edits.save().unwrap(),
            bodies: bodies.collect(),
            sim,
            agents,
        }
    }

    pub fn load(saved: &Saved) -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.clock = saved.clock.clone();
        game.town.restore(&saved.town)?;
        game.mine.restore(&saved.mine)?;
        game.edits.restore(&saved.edits)?;
        let mut entities = Vec::new();
        for &(id, at, rings) in saved.bodies.iter().rev() {
            let entity = game.world.spawn((at,));
            if let Some(rings) = rings {
                game.world.insert(entity, TierObserver::new(rings))?;
            }
            entities.push((id, entity));
        }
        let restored = game.sim.restore(&mut game.world, &saved.sim, entities);
        assert!(restored.is_ok() || (game.sim.current_tick(), game.sim.stats().entities) == (0, 0));
        restored?;
        game.agents
            .restore(&mut game.sim, &mut game.world, &game.town, &saved.agents)?;
        Ok(game)
    }

    pub fn validate(&mut self) -> Outcome<()> {
        self.sim.validate(&mut self.world)?;
        Ok(self
            .agents
            .validate(&mut self.sim, &mut self.world, &self.town)?)
    }

    /// All that the game can see.
    pub fn describe(&mut self) -> Outcome<String> {
        let (clock, edits) = (&self.clock, self.edits.len());
        let mut text = format!(
            "clock {} + {:.3}; {edits} queued\n",
            clock.ticks(),
            clock.fraction()
        );
        for chunk in self.town.chunks().chain(self.mine.chunks()) {
            let values = chunk.slice::<Wall>().iter().zip(chunk.slice::<Ore>());
            let tiles = chunk.bounds().tiles().zip(values);
            write!(text, "chunk {:?}", chunk.key().position())?;
            for (at, (wall, ore)) in tiles.filter(|it| it.1 != (&false, &0)) {
                write!(text, "; {:?} wall {wall} ore {ore}", at.to_array())?;
            }
            text.push('\n');
        }
        for (id, entity) in self.sim.entities() {
            let Some(at) = self.world.get::<Pos>(entity) else {
                continue;
            };
            let (place, owed) = (self.sim.locate(entity)?, self.sim.owed(self.drift, entity)?);
            let place = place.map(|it| {
                (
                    it.realm.get(),
                    [it.cell.x, it.cell.y, it.cell.z],
                    it.tier,
                    it.asleep,
                )
            });
            write!(text, "{} at {at:?} in {place:?} owed {owed:?}", id.get())?;
            if let Ok(route) = self.agents.route(entity) {
                let route: Vec<_> = route.map(|tile| [tile.x, tile.y]).collect();
                write!(text, " {:?} {route:?}", self.agents.status(entity)?)?;
            }
            text.push('\n');
        }
        let reserved: Vec<_> = self
            .agents
            .reservations()
            .map(|it| it.0.to_array())
            .collect();
        let mut near = Vec::new();
        let odd = self.sim.neighbours(RealmId::MAIN)?.in_categories(2);
        odd.k_nearest([30.0, 15.0], 6, None, &mut near)?;
        let near: Vec<_> = near.iter().map(|it| it.id().get()).collect();
        writeln!(text, "reserved {reserved:?}; near {near:?}")?;
        Ok(text)
    }
}
