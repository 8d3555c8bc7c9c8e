//! A game in which everything keeps changing, around a steady population.

use std::fmt;

use fastrand::Rng;
use tierra::agent::{Agent, Agents, Destination, LayerId};
use tierra::conformance::agents::Host;
use tierra::conformance::{Entity, World};
use tierra::delta::{Collector, EntityReader, Reader};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{self, SavedAgents, SavedSim, SavedTiles};
use tierra::sim::Sim;
use tierra::tile::{self, Batch, Execution, Shape, schema};
pub use tierra_support::cli::Outcome;

schema! { struct Land { Wall: bool } }

const CAVE: RealmId = RealmId::new(1);
/// The categories of drifters, agents and observers. Agents claim the first, and flee the last.
const CATEGORIES: [u32; 3] = [2, 1, 4];

/// Drifters, agents and observers, each with its id and position.
type Cast = [Vec<(EntityId, [f32; 3])>; 3];
type Saved = (SavedTiles, SavedSim, SavedAgents, Cast);

/// All that a restore into a new world replaces.
struct Game<H: Host> {
    world: World<H>,
    sim: Sim<H::Storage>,
    agents: Agents<H::Storage, Land>,
    drift: Dispatch,
    client: EntityReader,
}

impl<H: Host> Game<H> {
    fn new(tiles: &tile::World<Land>) -> Outcome<Self> {
        let (world, storage) = H::create();
        let side = f64::from(tiles.shape().size()[0]);
        let settings = Settings::new(Sweep::Off).sleep(Sleep::after(20).heartbeat(97));
        let settings = settings.deltas(16).reorder_rows(8);
        let mut sim = Sim::with_storage(storage, Grid::flat([0.0; 2], [side; 2], 8.0)?, settings)?;
        sim.add_realm(Grid::flat([0.0; 2], [side; 2], 20.0)?);
        sim.enable_neighbours(RealmId::MAIN, Upkeep::default())?;
        sim.tiers().reset(Tier::Coarse);
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 16);
        let class = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
        Ok(Self {
            drift: sim.dispatch("drift", rates.catch_up())?,
            agents: Agents::new(&mut sim, tiles, class, AgentSettings::new())?,
            client: sim.reader(RealmId::MAIN, Zone::sphere([side / 2.0; 2], 20.0)?)?,
            world,
            sim,
        })
    }
}

pub struct Churn<H: Host> {
    game: Game<H>,
    tiles: tile::World<Land>,
    screen: (Collector<Land>, Reader<Land>),
    /// Drifters, which are above the ground; agents; and observers.
    cast: [Vec<Entity<H>>; 3],
    scale: u32,
    rng: Rng,
    spawns: u64,
    arrivals: usize,
}

impl<H: Host> Churn<H> {
    /// At scale 1 it has 2,000 drifters, 300 agents and 2 observers on 128² tiles.
    pub fn new(scale: u32) -> Outcome<Self> {
        let side = (128.0 * f64::from(scale).sqrt()) as u32;
        let tiles = tile::World::dense(Shape::flat([side; 2], [32; 2])?)?;
        let collector = Collector::new();
        let reader = collector.reader(None);
        let mut churn = Self {
            game: Game::new(&tiles)?,
            tiles,
            screen: (collector, reader),
            cast: Default::default(),
            scale,
            rng: Rng::with_seed(1),
            spawns: 0,
            arrivals: 0,
        };
        for (role, count) in [2000, 300, 2].into_iter().enumerate() {
            churn.cast[role] = (0..count * scale).map(|_| churn.spawn(role)).collect();
        }
        churn.advance()?;
        Ok(churn)
    }

    pub fn world(&mut self) -> &mut World<H> {
        &mut self.game.world
    }

    fn tile(&mut self) -> [i32; 2] {
        [(); 2].map(|()| self.rng.i32(0..self.tiles.shape().size()[0] as i32))
    }

    fn point(&mut self, role: usize) -> [f32; 3] {
        let [x, y] = self.tile().map(|at| at as f32 + 0.5);
        [x, y, f32::from(role == 0)]
    }

    fn spawn(&mut self, role: usize) -> Entity<H> {
        let (at, world) = (self.point(role), &mut self.game.world);
        let entity = H::spawn(world, at);
        self.spawns += 1;
        let tracking = Tracking::new().categories(CATEGORIES[role]);
        H::request(world, entity, tracking.key(self.spawns));
        let agent = match self.spawns % 8 {
            0 => Agent::new().with_team(1),
            1 => Agent::new().with_layer(LayerId::AIR),
            2 => Agent::new().with_tiles_per_second(12.0).unwrap(),
            _ => Agent::new(),
        };
        H::set_agent(world, entity, (role == 1).then_some(agent));
        H::set_observer(world, entity, rings(role));
        entity
    }

    /// A plain goal half of the time, and otherwise an order of any kind.
    fn order(&mut self) -> Destination {
        let other = self.cast[1][self.rng.usize(..self.cast[1].len())];
        let ([here, there], other) = ([self.tile(), self.tile()], self.game.sim.id(other));
        match (self.rng.u32(..8), other) {
            (0, Ok(other)) => Destination::follow(other).or_closest(),
            (1, _) => Destination::flee_category(CATEGORIES[2], 12),
            (2, _) => Destination::claim_nearest(CATEGORIES[0]).then(here),
            (3, _) => Destination::patrol([here, there]),
            _ => Destination::new(here),
        }
    }

    /// Changes one entity of each of a few kinds, and one tile.
    fn act(&mut self, edits: &mut Batch<Land>) -> Outcome {
        let [drifter, agent, observer] = [0, 1, 2].map(|role| {
            let cast = &self.cast[role];
            cast[self.rng.usize(..cast.len())]
        });
        let (point, tile, order) = (self.point(0), self.tile(), self.order());
        let Game {
            world, sim, agents, ..
        } = &mut self.game;
        let soon = sim.current_tick() + self.rng.u64(1..200);
        match self.rng.u32(..16) {
            0..=2 => {
                H::set_position(world, drifter, Some(point));
                sim.moved(drifter)?;
            }
            3 => sim.transfer(
                drifter,
                [CAVE, RealmId::MAIN][usize::from(self.rng.u32(..4) > 0)],
            )?,
            4 => sim.wake_at(drifter, soon)?,
            5 if self.rng.u32(..8) == 0 => _ = sim.pin(drifter, Tier::Full, Some(soon))?,
            5 | 6 => H::set_ballast(world, drifter, self.rng.bool()),
            // A taken or blocked tile is refused.
            7 => _ = agents.place(&self.tiles, agent, tile),
            8 if self.rng.u32(..4) == 0 => {
                H::set_position(world, observer, Some(point));
                sim.moved(observer)?;
            }
            8..=11
                if edits
                    .declarations()
                    .all(|it| *it.domain() != tile::Coord::from(tile).into()) =>
            {
                _ = edits.set::<Wall>(tile, self.rng.u32(..6) == 0);
            }
            12 if self.rng.u32(..16) == 0 => {
                let first = self.rng.usize(..self.cast[1].len() - 8);
                // It is refused if one of them is parked.
                _ = agents.order_group(&self.cast[1][first..][..8], tile);
            }
            _ => H::set_destination(world, agent, Some(order)),
        }
        Ok(())
    }

    pub fn tick(&mut self) -> Outcome {
        let mut edits = Batch::new();
        (0..6 * self.scale).try_for_each(|_| self.act(&mut edits))?;
        edits.apply(&mut self.tiles, Execution::Serial)?;
        for _ in 0..2 * self.scale {
            let role = usize::from(self.rng.u32(..8) == 0);
            let place = self.rng.usize(..self.cast[role].len());
            H::despawn(&mut self.game.world, self.cast[role][place]);
            self.cast[role][place] = self.spawn(role);
        }
        self.advance()
    }

    fn advance(&mut self) -> Outcome {
        let Game {
            world,
            sim,
            agents,
            drift,
            client,
        } = &mut self.game;
        if let Some(&fault) = sim.tick(world, 0.05)?.faults.first() {
            return Err(fault.into());
        }
        let events = &agents.tick(sim, world, &self.tiles)?.events;
        self.arrivals += events
            .iter()
            .filter(|it| matches!(it.kind, EventKind::Arrived(_)))
            .count();
        let run = sim.run(*drift, H::query(sim.storage(), world))?;
        run.for_each(|mut position, step| {
            let (mut at, id) = (position.position(), step.id().get());
            if at[2] > 0.0 && id % 16 < 2 {
                at[id as usize % 2] += step.dt * ((id / 16 % 5) as f32 - 2.0) / 4.0;
                position.set_position(at);
            }
        });
        client.poll();
        self.screen.0.catch_up(&self.tiles, &mut self.screen.1)?;
        Ok(())
    }

    pub fn validate(&mut self) -> Outcome {
        let Game {
            world, sim, agents, ..
        } = &mut self.game;
        sim.validate(world)?;
        agents.validate(sim, world, &self.tiles)?;
        let tracked = sim.stats().entities;
        let alive: usize = self.cast.iter().map(Vec::len).sum();
        match tracked == alive {
            true => Ok(()),
            false => Err(format!("{tracked} entities are tracked, of {alive}").into()),
        }
    }

    pub fn save(&mut self) -> Outcome<Vec<u8>> {
        let Game {
            world, sim, agents, ..
        } = &mut self.game;
        let mut cast = Cast::default();
        for (saved, entities) in cast.iter_mut().zip(&self.cast) {
            for &entity in entities {
                let at = H::position_of(world, entity).ok_or("an entity has no position")?;
                saved.push((sim.id(entity)?, at));
            }
        }
        let agents = agents.save(sim, world, &self.tiles)?;
        let saved: Saved = (self.tiles.save()?, sim.save(world)?, agents, cast);
        Ok(save::to_bytes("soak", &saved)?)
    }

    /// Restores the latest save, in a new world or in this one.
    pub fn restore(&mut self, bytes: &[u8], anew: bool) -> Outcome {
        let (tiles, saved, walkers, cast): Saved = save::from_bytes("soak", bytes)?;
        self.tiles.restore(&tiles)?;
        if anew {
            self.game = Game::new(&self.tiles)?;
            for role in (0..3).rev() {
                for (entity, &(_, at)) in self.cast[role].iter_mut().zip(&cast[role]) {
                    *entity = H::spawn(&mut self.game.world, at);
                    H::set_observer(&mut self.game.world, *entity, rings(role));
                }
            }
        }
        let Game {
            world, sim, agents, ..
        } = &mut self.game;
        let ids = cast.iter().flatten().map(|it| it.0);
        sim.restore(world, &saved, ids.zip(self.cast.iter().flatten().copied()))?;
        agents.restore(sim, world, &self.tiles, &walkers)?;
        self.validate()
    }
}

fn rings(role: usize) -> Option<(RealmId, Rings)> {
    let rings = Rings::new().ring(Tier::Full, 16.0, 20.0).ok()?;
    (role == 2).then_some((RealmId::MAIN, rings))
}

impl<H: Host> fmt::Display for Churn<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let asleep = self.game.sim.stats().asleep(TierSet::ALL);
        write!(
            f,
            "{} spawns, {} arrivals, {asleep} asleep",
            self.spawns, self.arrivals
        )
    }
}
