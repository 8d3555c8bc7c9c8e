//! A small game that uses every part that can be saved.
//!
//! `v1.tierra` holds its state at the saved tick, so what it does up to there must not change.

use std::error::Error;
use std::fmt::Write;

use micro_ecs::ecs::World;
use micro_ecs::tiered::{Sim, TierObserver};
use serde::{Deserialize, Serialize};
use tierra::prelude::*;
use tierra::save::{SavedBatch, SavedSim, SavedTiles};
use tierra::schedule::Clock;
use tierra::tile::{self, Batch, Execution, MemoryStore, schema, shape};

pub const LABEL: &str = "test game";
const CAVE: RealmId = RealmId::new(1);

type Pos = [f32; 2];
type Outcome<T> = Result<T, Box<dyn Error>>;

schema! { struct Land { Wall: bool, Ore: u16 } }

#[derive(Serialize, Deserialize)]
pub struct Saved {
    clock: Clock,
    town: SavedTiles,
    mine: SavedTiles,
    edits: SavedBatch,
    sim: SavedSim,
    bodies: Vec<(EntityId, Pos, Option<Rings>)>,
}

pub struct Game {
    pub sim: Sim<Pos>,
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
        Ok(Self {
            drift: sim.dispatch("drift", rates.catch_up())?,
            sim,
            world: World::new(),
            clock: Clock::new(4.0)?,
            town: tile::World::dense(shape!([12, 8], [8, 8]))?,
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
        for _ in 0..12 {
            game.tick()?;
        }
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
        let run = self.sim.query::<&mut Pos>(&mut self.world, self.drift)?;
        run.for_each(|at, step| at[0] += step.dt * f32::from(step.id().get() % 9 == 0));
        let tick = (self.sim.current_tick() % 1000) as i32;
        self.edits.set::<Wall>([6, tick % 7], tick % 14 < 7);
        Ok(self.mine.set::<Ore>([tick * 3 % 16, 1], tick as u16)?)
    }

    pub fn save(&mut self) -> Saved {
        let sim = self.sim.save(&mut self.world).unwrap();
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
        Ok(game)
    }

    /// All that the game can see.
    pub fn describe(&mut self) -> String {
        let mut text = format!("{:?} {}\n", self.clock, self.edits.len());
        for tiles in [&self.town, &self.mine] {
            for chunk in tiles.chunks() {
                let values = (chunk.key(), chunk.slice::<Wall>(), chunk.slice::<Ore>());
                writeln!(text, "{values:?}").unwrap();
            }
        }
        for (id, entity) in self.sim.entities() {
            if let Some(at) = self.world.get::<Pos>(entity) {
                let (place, owed) = (self.sim.locate(entity), self.sim.owed(self.drift, entity));
                writeln!(text, "{id} {at:?} {place:?} {owed:?}").unwrap();
            }
        }
        text
    }
}
