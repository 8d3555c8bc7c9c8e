//! Saving agents, and restoring them on any host.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::agents::maps;
use super::components::Watch;
use super::engine::save::{Goals, SavedEngine, SavedGoal, goal_at};
use super::engine::{Engine, GONE, NOBODY};
use super::{Agent, AgentHost, AgentReport, Agents, ClassId, Destination, Event, EventKind};
use crate::host::Presence;
use crate::path::Pathfinder;
use crate::save::{SaveError, ensure};
use crate::sim::{EntityId, Sim};
use crate::tile::{Coord, Schema, World};
use crate::trace::span;

/// The state of an [`Agents`]: tiles, goals, routes, reservations, portals, the planner's backlog
/// and the agents' own components. It names entities by stable id, and is the same on every host.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedAgents(Versions);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Versions {
    V1(Body),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Body {
    /// Each goal once. The other parts name it by its place here.
    goals: Vec<SavedGoal>,
    /// By class.
    portals: Vec<Vec<(Coord, Coord, u16)>>,
    engine: SavedEngine,
    /// By id. They may have changed since the engine last read them.
    components: Vec<Components>,
    /// The latest report's counts and events.
    report: (usize, usize, u64),
    events: Vec<(EntityId, EventKind)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Components {
    id: EntityId,
    class: ClassId,
    interval: u32,
    goal: Option<u32>,
    /// Whether a tick has read the `Agent`, and the `Destination`.
    read: [bool; 2],
}

type Parts = (Agent, Option<Destination>);

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The agents' state, at any point between two calls. Save the simulation and the tiles at the
    /// same point. Saving changes no result.
    ///
    /// It holds the `Agent` and `Destination` of every tracked agent. One that no tick has seen
    /// has no id yet, so the game spawns it again as it did the first time.
    pub fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<SavedAgents, SaveError> {
        span!("tierra::agents::save");
        self.check_partners(sim, world, tiles)?;
        let attached = |it: &(_, _)| sim.storage.presence(world, it.1) == Presence::Attached;
        let mut tracked: Vec<_> = sim.entities().filter(attached).collect();
        tracked.sort_unstable_by_key(|it| it.0);
        let entities: Vec<_> = tracked.iter().map(|it| it.1).collect();
        let (mut goals, mut components) = (Goals::default(), Vec::new());
        self.peek(sim, world, (&entities, &[]), |at, reading| {
            components.push(Components {
                id: tracked[at].0,
                class: reading.class,
                interval: reading.interval,
                goal: reading.goal.map(|goal| goals.number(&goal)),
                read: [!reading.is_new_agent, !reading.is_new_goal],
            });
        });
        self.note_writes(tiles);
        let maps = maps(&mut self.pathfinders, tiles)?;
        let engine = self.engine.save(&maps, &mut goals);
        drop(maps);
        let (paths, report) = (self.pathfinders.iter(), &self.report);
        let events = report.events.iter().map(|it| (it.id, it.kind));
        let is_tracked =
            |it: &(EntityId, _)| tracked.binary_search_by_key(&it.0, |it| it.0).is_ok();
        Ok(SavedAgents(Versions::V1(Body {
            goals: goals.finish(),
            portals: paths.map(|it| it.portals().collect()).collect(),
            engine,
            components,
            report: (report.moved, report.planned, report.work),
            events: events.filter(is_tracked).collect(),
        })))
    }

    /// Replaces the state with a saved one. Restore the tiles and the simulation first, and add the
    /// same movement classes. The [`AgentSettings`](super::AgentSettings) stay as they are.
    ///
    /// The game's entities need only their positions: each agent gets its `Agent`, `Destination`
    /// and status back, and other tracked entities lose theirs.
    pub fn restore(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        saved: &SavedAgents,
    ) -> Result<(), SaveError> {
        span!("tierra::agents::restore");
        let Versions::V1(body) = &saved.0;
        self.check_partners(sim, world, tiles)?;
        let tracked: HashMap<_, _> = sim.entities().collect();
        let goals: Vec<_> = body.goals.iter().map(SavedGoal::to_goal).collect();
        let ids = body.components.iter().map(|it| it.id);
        ensure(ids.is_sorted_by(|a, b| a < b), "the agents' components")?;
        let rebuild = |it: &Components| {
            let entity = tracked.get(&it.id).ok_or(SaveError::MissingEntity(it.id))?;
            let is_speed = Agent::INTERVALS.contains(&it.interval);
            ensure(is_speed, "the agents' components")?;
            let agent = Agent {
                class: it.class,
                interval: it.interval,
                watch: Watch::NONE,
            };
            let goal = it.goal.map(|at| goal_at(&goals, at)).transpose()?;
            Ok::<_, SaveError>((*entity, (agent, goal.map(Destination::new))))
        };
        let components = body.components.iter().map(rebuild);
        let components: Vec<_> = components.collect::<Result<_, _>>()?;

        let mut pathfinders = self.pathfinders_with(tiles, &body.portals)?;
        let maps = maps(&mut pathfinders, tiles)?;
        let settings = self.engine.settings.clone();
        let mut engine = Engine::new(*tiles.shape(), tiles.is_sparse(), settings);
        maps.iter().for_each(|map| engine.add_class(map));
        let handle = |id| tracked.get(&id).map_or(GONE, |&it| S::to_bits(it));
        engine.restore(&maps, (&body.engine, &goals), handle)?;
        drop(maps);

        let old = std::mem::replace(&mut self.engine, engine);
        // Whatever is an agent and is no longer tracked joins afresh at the next tick.
        let former = old.by_handle.keys().map(|&handle| (NOBODY, handle));
        self.batches.suspects.extend(former);
        sim.discard_changes();
        (self.pathfinders, self.seen) = (pathfinders, tiles.version());
        let event = |&(id, kind)| {
            let entity = *tracked.get(&id)?;
            Some(Event { entity, id, kind })
        };
        let (moved, planned, work) = body.report;
        self.report = AgentReport {
            moved,
            planned,
            work,
            events: body.events.iter().filter_map(event).collect(),
        };
        self.write_components(sim, world, components, &body.components);
        Ok(())
    }

    fn check_partners(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(), SaveError> {
        if !sim.serves(&self.lease) {
            return Err(SaveError::Mismatch("the simulation that the agents are of"));
        }
        let shape = self.check_shape(tiles);
        shape.or(Err(SaveError::Mismatch("the shape of the agents' tiles")))?;
        Ok(sim.storage.bind(world)?)
    }

    /// New pathfinders for the present classes.
    fn pathfinders_with(
        &self,
        tiles: &World<T>,
        portals: &[Vec<(Coord, Coord, u16)>],
    ) -> Result<Vec<Pathfinder<T>>, SaveError> {
        if portals.len() != self.pathfinders.len() {
            return Err(SaveError::Mismatch("the number of movement classes"));
        }
        let rebuild = |(old, portals): (&Pathfinder<T>, &Vec<_>)| {
            let mut new = Pathfinder::new(tiles, old.class().clone())?;
            for &(from, to, cost) in portals {
                ensure(new.add_portal(from, to, cost).is_ok(), "the portals")?;
            }
            Ok(new)
        };
        self.pathfinders.iter().zip(portals).map(rebuild).collect()
    }

    fn write_components(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        components: Vec<(S::Entity, Parts)>,
        saved: &[Components],
    ) {
        let is_other = |it: &(EntityId, _)| saved.binary_search_by_key(&it.0, |it| it.id).is_err();
        let others: Vec<_> = sim.entities().filter(is_other).map(|it| it.1).collect();
        let mut strays = Vec::new();
        self.peek(sim, world, (&others, &[]), |at, _| strays.push(others[at]));
        for entity in strays {
            sim.storage.write_agent(world, entity, None);
        }
        let entities: Vec<_> = components.iter().map(|it| it.0).collect();
        for (entity, parts) in components {
            sim.storage.write_agent(world, entity, Some(parts));
        }
        let read: Vec<_> = saved.iter().map(|it| it.read).collect();
        self.peek(sim, world, (&entities, &read), |_, _| {});

        let mut statuses = Vec::new();
        let show = |handle, status| statuses.push((S::from_bits(handle), Some(status)));
        self.engine.take_statuses(show);
        sim.storage.write_statuses(world, &statuses);
    }
}
