//! The colony's parts, and its tick.

use std::fmt;
use std::time::{Duration, Instant};

use tierra::agent::{Agent, Agents, Destination};
use tierra::delta::Collector;
use tierra::path::{Goal, Moves, NavMap};
use tierra::prelude::*;
use tierra::schedule::{Cadence, Phase, Schedule, Task};
use tierra::sim::{EntityId, Sim};
use tierra::tier::TierError;
use tierra::tile::{self, Batch, Dirty, Execution};
use tierra_support::Digest;
use tierra_support::cli::Outcome;

use crate::cast::Extra;
use crate::errands::RaidTimes;
use crate::hauling::Hauling;
use crate::land::{self, DEPOT, Fence, Land, Tile, Wall};
use crate::{Charter, Entity, Host, Role, Screen, Trade, World, builders};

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
    pub(crate) extras: Vec<Extra>,
    /// The colonists that raiders have reached, if there are raids.
    pub(crate) raids: Option<u64>,
    pub(crate) raid_times: RaidTimes,
    /// The middle of each depot, and all its tiles.
    pub(crate) depots: Vec<(Tile, Goal)>,
    /// The colonists and then the extras. Their ids follow the camera's.
    pub(crate) entities: Vec<Entity<H>>,
}

impl<H: Host> Colony<H> {
    /// Puts everyone on the board, at tick 0.
    pub fn new(charter: Charter) -> Outcome<Self> {
        let mut colony = Self::empty(charter, [0.0; 2])?;
        colony.populate()?;
        Ok(colony)
    }

    /// Spawns those who are not there yet.
    pub(crate) fn populate(&mut self) -> Outcome {
        let colonists = self.hauling.colonists.len();
        for who in self.entities.len()..colonists + self.extras.len() {
            let (role, colonist) = (self.role(who), self.hauling.colonists.get(who));
            let home =
                colonist.map_or_else(|| self.extras[who - colonists].haunts[0], |it| it.home);
            let entity = H::spawn(&mut self.world, self.works.agents.centre_of(home));
            let tracking = Tracking::new().categories(role.categories());
            self.sim.track_with(&mut self.world, entity, tracking)?;
            self.entities.push(entity);
            if let Some(agent) = role.agent()? {
                let agent = if self.is_scenario() {
                    Agent::new()
                } else {
                    agent
                };
                H::enlist(&mut self.world, entity, agent);
            }
            if let Some(goal) = colonist.and_then(|it| it.goal) {
                H::send(&mut self.world, entity, Destination::new(goal));
            }
        }
        self.order_extras(false);
        self.settle()
    }

    /// A colony with nothing in it but the camera.
    pub(crate) fn empty(charter: Charter, camera: [f32; 2]) -> Outcome<Self> {
        let Charter {
            tiles,
            hauling,
            extras,
            raids,
        } = charter;
        let [width, height, _] = tiles.shape().size().map(f64::from);
        // Only agents and the camera move, and both say so.
        let settings = Settings::new(Sweep::Off)
            .sleep(Sleep::after(80))
            .deltas(32)
            .budget(Budget::new(STEP));
        let mut sim = Sim::new(Grid::flat([0.0; 2], [width, height], 8.0)?, settings)?;
        let (base, settings, class) = match hauling.is_scenario() {
            true => (
                Tier::Full,
                AgentSettings::new().swaps(false),
                land::on_foot(Moves::Four),
            ),
            false => {
                let budget = AgentSettings::DEFAULT_BUDGET.max(hauling.colonists.len() as u64);
                let settings = AgentSettings::new().every(Tier::Dormant, 32).budget(budget);
                (Tier::Dormant, settings.spawn_radius(16), land::by_road())
            }
        };
        sim.tiers().reset(base);
        let mut agents = Agents::new(&mut sim, &tiles, class, settings)?;
        if !hauling.is_scenario() {
            sim.enable_neighbours(RealmId::MAIN, Upkeep::default())?;
            let [width, height, _] = tiles.shape().size();
            agents.add_class(
                &tiles,
                land::by_road().footprint([width.min(2), height.min(2)]),
            )?;
            agents.add_class(&tiles, land::by_air())?;
        }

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
        let depots = hauling.places.iter().filter(|it| it.kind == DEPOT);
        let unseen = Tracking::new().categories(0);
        Ok(Self {
            camera: (sim.track_with(&mut world, camera, unseen)?, camera),
            depots: depots
                .map(|it| (it.tiles[0], Goal::nearest(it.tiles.iter().copied())))
                .collect(),
            raids: raids.then_some(0),
            raid_times: RaidTimes::Regular,
            extras,
            works: Works {
                agents,
                edits: Batch::new(),
                deltas: Collector::new(),
                rebuilds: 0,
            },
            entities: Vec::new(),
            world,
            sim,
            tiles,
            schedule,
            hauling,
        })
    }

    /// Runs one tick.
    pub fn tick(&mut self, camera: Camera) -> Outcome {
        let now = self.sim.current_tick() + 1;
        H::put(&mut self.world, self.camera.1, camera.centre);
        H::observe(&mut self.world, self.camera.1, camera.rings()?);
        self.sim.moved(self.camera.1)?;
        self.give_orders(now)?;
        if !self.hauling.is_scenario() {
            builders::queue(self.hauling.seed, now, &self.tiles, &mut self.works.edits);
        }
        self.schedule.tick(&mut self.tiles, &mut self.works, STEP)?;
        self.begin_tick()?;
        // The standard library has no clock in a browser.
        let began = cfg!(not(target_family = "wasm")).then(Instant::now);
        self.works
            .agents
            .tick(&mut self.sim, &mut self.world, &self.tiles)?;
        self.sim
            .charge(began.map_or(Duration::ZERO, |it| it.elapsed()));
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
        let roles = self.everyone().map(|it| it.0).collect();
        Ok(Screen::new(
            self.works.deltas.reader(None),
            entities,
            self.camera.0,
            roles,
        ))
    }

    /// Each entity's position, as its ECS has it. Those of the colonists come first.
    pub fn positions(&self) -> impl Iterator<Item = [f32; 2]> {
        self.entities.iter().map(|&it| H::position(&self.world, it))
    }

    /// A hash of every position, status, sleeper and fence, and of the number of arrivals.
    pub fn digest(&self) -> Outcome<Digest> {
        let mut digest = Digest::default();
        for (&entity, at) in self.entities.iter().zip(self.positions()) {
            let asleep = self.sim.locate(entity)?.is_some_and(|it| it.asleep);
            digest.add(at.map(f32::to_le_bytes).as_flattened());
            let status = self.agents().status(entity).map_or(u8::MAX, |it| it as u8);
            digest.add(&[status, asleep.into()]);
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

    pub(crate) fn index_of(&self, id: EntityId) -> Option<usize> {
        let who = id.get().checked_sub(self.camera.0.get() + 1)?;
        (who < self.entities.len() as u64).then_some(who as usize)
    }

    pub(crate) fn role(&self, who: usize) -> Role {
        match who.checked_sub(self.colonists()) {
            Some(extra) => self.extras[extra].role,
            None => Role::Hauler(Trade::of(self.id_of(who))),
        }
    }

    /// Every entity but the camera, in order of id.
    pub fn everyone(&self) -> impl Iterator<Item = (Role, Entity<H>)> {
        (0..)
            .zip(&self.entities)
            .map(|(who, &it)| (self.role(who), it))
    }

    /// The number of colonists.
    pub fn colonists(&self) -> usize {
        self.hauling.colonists.len()
    }

    /// The colonists that raiders have reached, if there are raids.
    pub fn caught(&self) -> Option<u64> {
        self.raids
    }

    /// The entity with this id.
    pub fn entity(&self, id: EntityId) -> Option<Entity<H>> {
        Some(self.entities[self.index_of(id)?])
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
