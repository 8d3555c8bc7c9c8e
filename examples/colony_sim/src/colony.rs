//! The colony's parts, and its tick.

use std::fmt;
use std::time::{Duration, Instant};

use tierra::agent::{Agent, Agents, Destination};
use tierra::delta::Collector;
use tierra::path::{Moves, NavMap};
use tierra::prelude::*;
use tierra::schedule::{Cadence, Phase, Schedule, Task};
use tierra::sim::{EntityId, Sim};
use tierra::tier::TierError;
use tierra::tile::{self, Batch, Dirty, Execution};
use tierra_support::Digest;
use tierra_support::cli::Outcome;

use crate::hauling::Hauling;
use crate::land::{self, Fence, Land, Tile, Wall};
use crate::{Charter, Entity, Host, Screen, Trade, World, builders};

/// Ticks in a simulated second.
pub const TICK_RATE: u32 = 20;
const STEP: Duration = Duration::from_millis(1000 / TICK_RATE as u64);

/// The observer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it looks, in tiles.
    pub centre: [f32; 2],
    /// How far the full tier reaches. The reduced one reaches twice as far, and the coarse one
    /// three times.
    pub radius: f32,
}

impl Camera {
    /// The radius of the camera that roams by itself.
    pub const ROAMING_RADIUS: f32 = 36.0;

    fn rings(self) -> Result<Rings, TierError> {
        let mut tiers = [Tier::Full, Tier::Reduced, Tier::Coarse]
            .into_iter()
            .zip(1..);
        tiers.try_fold(Rings::new(), |rings, (tier, times)| {
            let reach = f64::from(self.radius) * f64::from(times);
            rings.ring(tier, reach, reach + 4.0)
        })
    }
}

/// What the schedule's tasks share.
pub(crate) struct Works<H: Host> {
    pub agents: Agents<H::Storage, Land>,
    edits: Batch<Land>,
    deltas: Collector<Land>,
    rebuilds: u64,
}

/// A running colony on the ECS `H`.
pub struct Colony<H: Host> {
    pub(crate) world: World<H>,
    pub(crate) sim: Sim<H::Storage>,
    pub(crate) tiles: tile::World<Land>,
    schedule: Schedule<Land, Works<H>>,
    pub(crate) works: Works<H>,
    pub(crate) hauling: Hauling,
    pub(crate) camera: (EntityId, Entity<H>),
    /// Their ids follow the camera's.
    pub(crate) colonists: Vec<Entity<H>>,
}

impl<H: Host> Colony<H> {
    /// Puts everyone on the board, at tick 0.
    pub fn new(charter: Charter) -> Outcome<Self> {
        let mut colony = Self::empty(charter, [0.0; 2])?;
        for who in 0..colony.hauling.colonists.len() {
            let home = colony
                .agents()
                .centre_of(colony.hauling.colonists[who].home);
            let entity = colony.spawn(who, home)?;
            colony.sim.track(&mut colony.world, entity)?;
        }
        colony.settle()?;
        Ok(colony)
    }

    /// Everything but the colonists.
    pub(crate) fn empty(Charter { tiles, hauling }: Charter, camera: [f32; 2]) -> Outcome<Self> {
        let [width, height, _] = tiles.shape().size().map(f64::from);
        // Only agents and the camera move, and both say so.
        let settings = Settings::new(Sweep::Off)
            .sleep(Sleep::after(80))
            .deltas(32)
            .budget(Budget::new(STEP));
        let mut sim = Sim::new(Grid::flat([0.0; 2], [width, height], 8.0)?, settings)?;
        let (base, moves, settings) = match hauling.is_scenario() {
            true => (Tier::Full, Moves::Four, AgentSettings::new().swaps(false)),
            false => (
                Tier::Dormant,
                Moves::Eight,
                AgentSettings::new().every(Tier::Dormant, 32),
            ),
        };
        sim.tiers().reset(base);
        let agents = Agents::new(&mut sim, &tiles, land::on_foot(moves), settings)?;

        let on_walls = Cadence::on_dirty(Dirty::field::<Wall>() | Dirty::field::<Fence>());
        let regions = Task::new("regions", on_walls, |tiles, works: &mut Works<H>, _| {
            works.agents.pathfinder(ClassId::FIRST)?.sync(tiles)?;
            works.rebuilds += 1;
            Ok(())
        });
        let edits = Task::apply_edits(Execution::Serial, |works: &mut Works<H>| &mut works.edits);
        let publish = Task::publish_deltas(|works: &mut Works<H>| &mut works.deltas);
        let mut schedule = Schedule::new();
        schedule
            .add(Phase::Edit, edits)?
            .add(Phase::Derive, regions)?
            .add(Phase::Publish, publish)?;

        let mut world = World::<H>::default();
        let camera = H::spawn(&mut world, camera);
        Ok(Self {
            camera: (sim.track(&mut world, camera)?, camera),
            works: Works {
                agents,
                edits: Batch::new(),
                deltas: Collector::new(),
                rebuilds: 0,
            },
            colonists: Vec::new(),
            world,
            sim,
            tiles,
            schedule,
            hauling,
        })
    }

    fn spawn(&mut self, who: usize, at: [f32; 2]) -> Outcome<Entity<H>> {
        let speed = match self.hauling.is_scenario() {
            true => 1.0,
            false => Trade::of(self.id_of(who)).speed(),
        };
        let entity = H::spawn(&mut self.world, at);
        H::enlist(&mut self.world, entity, Agent::new().with_speed(speed)?);
        if let Some(goal) = self.hauling.colonists[who].goal {
            H::send(&mut self.world, entity, Destination::new(goal));
        }
        self.colonists.push(entity);
        Ok(entity)
    }

    /// Runs one tick.
    pub fn tick(&mut self, camera: Camera) -> Outcome {
        let now = self.sim.current_tick() + 1;
        H::observe(
            &mut self.world,
            self.camera.1,
            camera.centre,
            camera.rings()?,
        );
        self.sim.moved(self.camera.1)?;
        while let Some(who) = self.hauling.pop_due(now) {
            self.begin_errand(who, now)?;
        }
        if !self.hauling.is_scenario() {
            builders::queue(self.hauling.seed, now, &self.tiles, &mut self.works.edits);
        }
        self.schedule.tick(&mut self.tiles, &mut self.works, STEP)?;
        self.begin_tick()?;
        let began = Instant::now();
        self.works
            .agents
            .tick(&mut self.sim, &mut self.world, &self.tiles)?;
        self.sim.charge(began.elapsed());
        self.hear_events()
    }

    /// Takes in orders and walls and publishes the tiles, with no time passing.
    pub fn settle(&mut self) -> Outcome {
        self.schedule
            .tick(&mut self.tiles, &mut self.works, Duration::ZERO)?;
        self.works
            .agents
            .sync(&mut self.sim, &mut self.world, &self.tiles)?;
        self.hear_events()
    }

    /// Ends the run. Positions are published as a tick begins, so one begins that nobody walks in.
    pub fn finish(mut self, screen: &mut Screen) -> Outcome {
        self.works.deltas.publish(&self.tiles)?;
        self.begin_tick()?;
        screen.update();
        Ok(())
    }

    fn begin_tick(&mut self) -> Outcome {
        let report = self.sim.tick(&mut self.world, STEP.as_secs_f64())?;
        report
            .faults
            .first()
            .map_or(Ok(()), |&fault| Err(fault.into()))
    }

    fn hear_events(&mut self) -> Outcome {
        for event in &self.works.agents.report().events {
            let who = (event.id.get() - self.camera.0.get() - 1) as usize;
            if self.hauling.hear(who, event.kind, self.sim.current_tick()) {
                self.sim.sleep(event.entity)?;
            }
        }
        Ok(())
    }

    fn begin_errand(&mut self, who: usize, now: u64) -> Outcome {
        let (entity, home) = (self.colonists[who], self.hauling.colonists[who].home);
        let agents = &mut self.works.agents;
        let from = match agents.tile(entity)? {
            Some(tile) => [tile.x, tile.y],
            // A wall was built on it, with no free tile near.
            None if agents.place(&self.tiles, entity, home).is_ok() => home,
            None => {
                self.hauling.set_due(who, Some(now + 60));
                return Ok(());
            }
        };
        let goal = self
            .hauling
            .next_errand(who, Trade::of(self.id_of(who)), from);
        self.send(self.id_of(who), goal)
    }

    /// Sends a colonist to a tile. Once there it goes back to work.
    pub fn send(&mut self, id: EntityId, goal: Tile) -> Outcome {
        let who = self
            .index_of(id)
            .ok_or_else(|| format!("{id} is no colonist"))?;
        self.hauling.colonists[who].goal = Some(goal);
        self.hauling.set_due(who, None);
        H::send(&mut self.world, self.colonists[who], Destination::new(goal));
        Ok(self.sim.wake(self.colonists[who])?)
    }

    /// Raises or removes a wall. A tile outside the map is passed over.
    pub fn set_wall(&mut self, tile: Tile, wall: bool) -> Outcome {
        let old = (self.tiles.get::<Wall>(tile), self.tiles.get::<Fence>(tile));
        if old.0.is_ok() && old != (Ok(wall), Ok(false)) {
            self.tiles.set::<Wall>(tile, wall)?;
            self.tiles.set::<Fence>(tile, false)?;
        }
        Ok(())
    }

    /// A camera that tours the middle of the map, as of the coming tick.
    pub fn roaming_camera(&self) -> Camera {
        let (size, tick) = (self.tiles.shape().size(), self.sim.current_tick());
        let centre = [(0, 1300), (1, 820)].map(|(axis, period)| {
            let phase = (tick % period) as f32 / period as f32;
            size[axis] as f32 * (0.85 - 1.4 * (phase - 0.5).abs())
        });
        let radius = Camera::ROAMING_RADIUS;
        Camera { centre, radius }
    }

    /// A new consumer of delta frames, which has the picture after the next tick.
    pub fn screen(&self) -> Outcome<Screen> {
        let entities = self.sim.reader(RealmId::MAIN, None)?;
        Ok(Screen::new(
            self.works.deltas.reader(None),
            entities,
            self.camera.0,
        ))
    }

    /// Each colonist's position, as its ECS has it.
    pub fn positions(&self) -> impl Iterator<Item = [f32; 2]> {
        self.colonists
            .iter()
            .map(|&it| H::position(&self.world, it))
    }

    /// A hash of every position, status, sleeper and fence, and of the number of arrivals.
    pub fn digest(&self) -> Outcome<Digest> {
        let mut digest = Digest::default();
        for (&entity, at) in self.colonists.iter().zip(self.positions()) {
            let asleep = self.sim.locate(entity)?.is_some_and(|it| it.asleep);
            digest.add(at.map(f32::to_le_bytes).as_flattened());
            digest.add(&[self.agents().status(entity)? as u8, asleep.into()]);
        }
        for fence in self.tiles.read::<Fence>(self.tiles.shape().bounds())? {
            digest.add(&[fence.into()]);
        }
        digest.add(&self.arrivals().to_le_bytes());
        Ok(digest)
    }

    pub(crate) fn id_of(&self, who: usize) -> EntityId {
        EntityId::new(self.camera.0.get() + 1 + who as u64)
    }

    fn index_of(&self, id: EntityId) -> Option<usize> {
        let who = id.get().checked_sub(self.camera.0.get() + 1)?;
        (who < self.colonists.len() as u64).then_some(who as usize)
    }

    /// The colonist with this id.
    pub fn entity(&self, id: EntityId) -> Option<Entity<H>> {
        Some(self.colonists[self.index_of(id)?])
    }

    /// Whether its agents follow a scenario.
    pub fn is_scenario(&self) -> bool {
        self.hauling.is_scenario()
    }

    /// The goals that have been reached so far.
    pub fn arrivals(&self) -> u64 {
        self.hauling.arrivals
    }

    /// How often changed walls have had the regions repaired, in this process.
    pub fn rebuilds(&self) -> u64 {
        self.works.rebuilds
    }

    /// The ECS's world.
    pub fn world(&self) -> &World<H> {
        &self.world
    }

    /// The simulation.
    pub fn sim(&self) -> &Sim<H::Storage> {
        &self.sim
    }

    /// The agents.
    pub fn agents(&self) -> &Agents<H::Storage, Land> {
        &self.works.agents
    }

    /// The tiles.
    pub fn tiles(&self) -> &tile::World<Land> {
        &self.tiles
    }

    /// The map that colonists plan on.
    pub fn nav_map(&mut self) -> Outcome<&NavMap> {
        Ok(self
            .works
            .agents
            .pathfinder(ClassId::FIRST)?
            .sync(&self.tiles)?)
    }
}

impl<H: Host> fmt::Debug for Colony<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Colony").field(&self.sim).finish()
    }
}
