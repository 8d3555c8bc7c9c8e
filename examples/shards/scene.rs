//! The game: drifters that bounce about a town, and agents that walk from one errand to the next.
//! Only `join` and the filter in `populate` know of shards.

use std::num::NonZeroU32;
use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tierra::path::{MovementClass, Moves, Passable, Pathfinder};
use tierra::shard::{Partition, ShardError, ShardId, ShardSettings, Transport};
use tierra::tile::{self, Shape, schema};
use tierra_support::Digest;
use tierra_support::cli::Outcome;
use tierra_support::movingai::Map;

use super::adapter::{self, Saver, Storage, hecs::World, prelude::*};

schema! { pub struct Town { Wall: bool } }

pub type Pos = [f32; 2];
pub type Shard = tierra::shard::Shard<Storage<Pos>>;

const DT: f64 = 0.05;
const CELL: f64 = 16.0;
/// One entity in so many is an observer.
const WATCHERS: u32 = 1000;

/// On everyone. `nanos` is all the time that it has been given.
#[derive(Serialize, Deserialize)]
pub struct Life {
    pub key: u32,
    pub nanos: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Velocity(pub [f32; 2]);

/// How often an agent has arrived.
#[derive(Serialize, Deserialize)]
pub struct Errands(pub u32);

/// What every shard has to agree on.
pub struct Scene {
    pub map: Map,
    pub seed: u64,
    pub shards: u32,
    pub drifters: u32,
    pub agents: u32,
    /// Whether only those near an observer run in every tick.
    pub has_tiers: bool,
    /// The planning budget of each simulation.
    pub budget: u64,
    pub checkpoint_period: NonZeroU32,
    pub patience: Duration,
}

pub struct Game {
    pub world: World,
    pub sim: Sim<Pos>,
    pub agents: Agents<Town, Pos>,
    pub tiles: tile::World<Town>,
    live: Dispatch,
    /// The tiles that can be walked to from each other.
    streets: Vec<[i32; 2]>,
    seed: u64,
    /// The entities that began here.
    spawned: usize,
}

/// One shard's entities at the end of a run. Mirrors are not among them.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub spawned: usize,
    pub ids: Vec<u64>,
    pub arrivals: u64,
    pub lost_ns: u64,
    /// Sums of hashes, so that those of several shards can be added up.
    pub digest: u64,
    pub drifters_digest: u64,
}

impl Scene {
    fn grid(&self) -> Outcome<Grid> {
        let size = [self.map.width, self.map.height].map(f64::from);
        Ok(Grid::flat([0.0; 2], size, CELL)?)
    }

    /// Cuts the map into pieces that are as square as their number allows.
    pub fn partition(&self) -> Outcome<Partition> {
        let divides = |rows: &u32| self.shards.is_multiple_of(*rows);
        let rows = (1..=self.shards.isqrt()).rfind(divides).unwrap_or(1);
        Ok(Partition::new(
            &self.grid()?,
            [self.shards / rows, rows, 1],
        )?)
    }

    /// A game without entities.
    pub fn game(&self) -> Outcome<Game> {
        let shape = Shape::flat([self.map.width, self.map.height], [32, 32])?;
        let mut tiles = tile::World::<Town>::dense(shape)?;
        let walls = shape
            .bounds()
            .tiles()
            .map(|it| !self.map.is_open(it.x, it.y));
        tiles.write::<Wall>(shape.bounds(), &Vec::from_iter(walls))?;
        let on_foot = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
        let streets = largest_region(&self.map, &tiles, on_foot.clone())?;
        if streets.len() < self.agents.max(1) as usize {
            return Err(format!("the map has room for {} agents", streets.len()).into());
        }

        let mut sim = Sim::<Pos>::new(self.grid()?, Sweep::Off)?;
        (sim.tiers()).reset(if self.has_tiers {
            Tier::Coarse
        } else {
            Tier::Full
        });
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 8);
        let settings = AgentSettings::new().budget(self.budget);
        Ok(Game {
            live: sim.dispatch("live", rates)?,
            agents: Agents::new(&mut sim, &tiles, on_foot, settings)?,
            world: World::new(),
            sim,
            tiles,
            streets,
            seed: self.seed,
            spawned: 0,
        })
    }

    /// Starts a shard, or resumes it if it has a checkpoint.
    pub fn join(&self, id: ShardId, transport: impl Transport) -> Outcome<(Game, Shard)> {
        let (mut game, partition) = (self.game()?, self.partition()?);
        let saver = Saver::<Pos>::new(format!("shards/{}/{}", self.drifters, self.agents))
            .component::<Pos>("pos")
            .component::<Life>("life")
            .component::<Velocity>("velocity")
            .component::<Errands>("errands");
        let settings = ShardSettings::new(&partition, id)
            .checkpoint_every(self.checkpoint_period)
            .patience(self.patience);
        let parts = (&mut game.sim, &mut game.agents, &mut game.tiles);
        let shard = Shard::join(settings, saver, transport, &mut game.world, parts)?;
        let is_here = |at| partition.owner(at) == id;
        match shard.has_resumed() {
            true => game.spawned = self.starts(&game).filter(|it| is_here(it.1)).count(),
            false => self.populate(&mut game, is_here)?,
        }
        Ok((game, shard))
    }

    /// Draws the whole world's entities: each one's key, position and, for a drifter, velocity.
    fn starts(&self, game: &Game) -> impl Iterator<Item = (u32, Pos, Option<Velocity>)> + use<> {
        let (mut rng, mut starts) = (Rng::with_seed(self.seed), Vec::new());
        for _ in 0..self.drifters {
            let at = [self.map.width, self.map.height].map(|size| rng.f32() * size as f32);
            starts.push((at, Some(Velocity([(); 2].map(|()| rng.f32() * 16.0 - 8.0)))));
        }
        let mut homes = game.streets.clone();
        rng.shuffle(&mut homes);
        homes.truncate(self.agents as usize);
        starts.extend(
            homes
                .iter()
                .map(|home| (home.map(|it| it as f32 + 0.5), None)),
        );
        (0..)
            .zip(starts)
            .map(|(key, (at, velocity))| (key, at, velocity))
    }

    /// Spawns the entities that begin where `is_here` says.
    pub fn populate(&self, game: &mut Game, is_here: impl Fn(Pos) -> bool) -> Outcome {
        let rings = Rings::new().ring(Tier::Full, 24.0, 32.0)?;
        for (key, at, velocity) in self.starts(game).filter(|it| is_here(it.1)) {
            let (life, track) = (
                Life { key, nanos: 0 },
                Track(Tracking::new().key(key.into())),
            );
            let entity = match velocity {
                Some(velocity) => game.world.spawn((at, life, track, velocity)),
                None => {
                    let goal = errand(&game.streets, self.seed, key, 0);
                    (game.world).spawn((at, life, track, Errands(0), Agent::new(), goal))
                }
            };
            if self.has_tiers && key % WATCHERS == 0 {
                (game.world).insert_one(entity, adapter::TierObserver::new(rings))?;
            }
            game.spawned += 1;
        }
        Ok(())
    }
}

impl Game {
    pub fn exchange(&mut self, shard: &mut Shard) -> Result<(), ShardError> {
        let parts = (&mut self.sim, &mut self.agents, &mut self.tiles);
        shard.exchange(&mut self.world, parts).map(drop)
    }

    /// Runs one tick, and returns how many agents moved.
    pub fn tick(&mut self) -> Outcome<usize> {
        type Drifting<'a> = Option<(&'a mut Pos, &'a mut Velocity)>;
        let size = self.tiles.shape().size().map(|it| it as f32);
        self.sim.tick(&mut self.world, DT)?;
        let living = (self.sim).query::<(&mut Life, Drifting<'_>)>(&mut self.world, self.live)?;
        living.for_each(|(life, drifting), step| {
            life.nanos += step.duration().as_nanos() as u64;
            let Some((at, Velocity(velocity))) = drifting else {
                return;
            };
            for axis in 0..2 {
                match at[axis] + velocity[axis] * step.dt {
                    next if (0.0..size[axis]).contains(&next) => at[axis] = next,
                    _ => velocity[axis] = -velocity[axis],
                }
            }
        });

        let report = self
            .agents
            .tick(&mut self.sim, &mut self.world, &self.tiles)?;
        for event in &report.events {
            if let EventKind::Arrived(_) = event.kind {
                type Walker<'a> = (&'a Life, &'a mut Errands, &'a mut Destination);
                let (life, done, goal) = self.world.query_one_mut::<Walker<'_>>(event.entity)?;
                done.0 += 1;
                *goal = errand(&self.streets, self.seed, life.key, done.0);
            }
        }
        Ok(report.moved)
    }

    pub fn census(&mut self) -> Outcome<Census> {
        let mut census = Census {
            spawned: self.spawned,
            ..Census::default()
        };
        for (id, entity) in self.sim.entities().filter(|it| !self.sim.is_mirror(it.1)) {
            type Anyone<'a> = (&'a Pos, &'a Life, Option<&'a Errands>);
            let (at, life, errands) = self.world.query_one_mut::<Anyone<'_>>(entity)?;
            let accounted = Duration::from_nanos(life.nanos) + self.sim.owed(self.live, entity)?;
            census.lost_ns += accounted.abs_diff(self.sim.elapsed()).as_nanos() as u64;
            census.arrivals += errands.map_or(0, |it| u64::from(it.0));
            census.ids.push(id.get());

            let mut digest = Digest::default();
            digest.add(&life.key.to_le_bytes());
            digest.add(&life.nanos.to_le_bytes());
            at.iter().for_each(|it| digest.add(&it.to_le_bytes()));
            if errands.is_none() {
                census.drifters_digest = census.drifters_digest.wrapping_add(digest.get());
            }
            digest.add(&id.get().to_le_bytes());
            digest.add(&errands.map_or(0, |it| it.0).to_le_bytes());
            census.digest = census.digest.wrapping_add(digest.get());
        }
        Ok(census)
    }
}

impl FromIterator<Census> for Census {
    fn from_iter<I: IntoIterator<Item = Self>>(shards: I) -> Self {
        let mut all = Self::default();
        for shard in shards {
            all.spawned += shard.spawned;
            all.ids.extend(shard.ids);
            all.arrivals += shard.arrivals;
            all.lost_ns += shard.lost_ns;
            all.digest = all.digest.wrapping_add(shard.digest);
            all.drifters_digest = all.drifters_digest.wrapping_add(shard.drifters_digest);
        }
        all.ids.sort_unstable();
        all
    }
}

impl Census {
    /// Of the ids, which must be in order.
    pub fn unique_ids(&self) -> usize {
        self.ids.chunk_by(|a, b| a == b).count()
    }
}

/// It depends on the agent alone, so whichever shard has the agent draws the same.
fn errand(streets: &[[i32; 2]], seed: u64, key: u32, number: u32) -> Destination {
    let mut rng = Rng::with_seed(seed ^ (u64::from(key) << 32 | u64::from(number)));
    Destination::new(streets[rng.u32(..streets.len() as u32) as usize])
}

fn largest_region(
    map: &Map,
    tiles: &tile::World<Town>,
    class: MovementClass<Town>,
) -> Outcome<Vec<[i32; 2]>> {
    let mut paths = Pathfinder::new(tiles, class)?;
    let (nav, mut regions) = (
        paths.sync(tiles)?,
        std::collections::HashMap::<_, Vec<_>>::new(),
    );
    for tile in map.open_tiles() {
        regions.entry(nav.region(tile)).or_default().push(tile);
    }
    let largest = regions.into_values().max_by_key(|it| (it.len(), it[0]));
    Ok(largest.unwrap_or_default())
}
