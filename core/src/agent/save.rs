//! Trading the agents' facts and hints with a save, on any host.

use foldhash::HashMap;

use super::agents::maps;
use super::components::Watch;
use super::engine::save::SavedEngine;
use super::engine::{Engine, GONE, NOBODY};
use super::facts::{Components, Facts, GoalNumbers, Report, Unfit};
use super::{Agent, AgentHost, AgentReport, Agents, Destination, Event};
use crate::host::Presence;
use crate::path::Pathfinder;
use crate::sim::{EntityId, Sim};
use crate::tile::{Coord, Schema, World};
use crate::util::ensure;

type Parts = (Agent, Option<Destination>);

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The facts, and the engine's hints. It changes no result.
    pub(crate) fn export(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(Facts, SavedEngine), Unfit> {
        self.check_partners(sim, world, tiles)?;
        let attached = |it: &(_, _)| sim.storage.presence(world, it.1) == Presence::Attached;
        let mut tracked: Vec<_> = sim.entities().filter(attached).collect();
        tracked.sort_unstable_by_key(|it| it.0);
        let entities: Vec<_> = tracked.iter().map(|it| it.1).collect();
        let (mut goals, mut components) = (GoalNumbers::default(), Vec::new());
        self.peek(sim, world, (&entities, &[]), |at, reading| {
            components.push(Components {
                id: tracked[at].0,
                class: reading.class,
                interval: reading.interval,
                goal: reading.goal.map(|goal| goals.number(&goal)),
                is_agent_read: !reading.is_new_agent,
                is_goal_read: !reading.is_new_goal,
            });
        });
        self.note_writes(tiles);
        let maps = maps(&mut self.pathfinders, tiles).map_err(Unfit::Path)?;
        let board = self.engine.facts(&mut goals);
        let hints = self.engine.save(&maps, &mut goals);
        drop(maps);
        let (paths, report) = (self.pathfinders.iter(), &self.report);
        let events = report.events.iter().map(|it| (it.id, it.kind));
        let is_tracked =
            |it: &(EntityId, _)| tracked.binary_search_by_key(&it.0, |it| it.0).is_ok();
        let facts = Facts {
            goals: goals.finish(),
            board,
            components,
            portals: paths.map(|it| it.portals().collect()).collect(),
            report: Report {
                moved: report.moved,
                planned: report.planned,
                work: report.work,
                events: events.filter(is_tracked).collect(),
            },
        };
        Ok((facts, hints))
    }

    /// Replaces the state, or changes nothing. Hints that do not fit the present classes and tiles
    /// are dropped, and never refuse a save.
    pub(crate) fn import(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        facts: Facts,
        hints: Option<SavedEngine>,
    ) -> Result<(), Unfit> {
        self.check_partners(sim, world, tiles)?;
        if facts.board.shape != *tiles.shape() {
            return Err(Unfit::Mismatch("the shape of the agents' tiles"));
        }
        facts.check()?;
        let (tracked, goals): (HashMap<_, _>, _) = (sim.entities().collect(), &facts.goals[..]);
        let rebuild = |it: &Components| {
            let entity = tracked.get(&it.id).ok_or(Unfit::MissingEntity(it.id))?;
            let agent = Agent {
                class: it.class,
                interval: it.interval,
                watch: Watch::NONE,
            };
            let goal = it.goal.map(|at| goals[at as usize].clone());
            Ok::<_, Unfit>((*entity, (agent, goal.map(Destination::new))))
        };
        let components = facts.components.iter().map(rebuild);
        let components: Vec<_> = components.collect::<Result<_, _>>()?;

        let mut pathfinders = self.pathfinders_with(tiles, &facts.portals)?;
        let maps = maps(&mut pathfinders, tiles).map_err(Unfit::Path)?;
        let empty = || {
            let settings = self.engine.settings.clone();
            let mut engine = Engine::new(*tiles.shape(), tiles.is_sparse(), settings);
            maps.iter().for_each(|map| engine.add_class(map));
            engine
        };
        let handle = |id| tracked.get(&id).map_or(GONE, |&it| S::to_bits(it));
        let mut engine = empty();
        if hints.is_none_or(|hints| engine.restore(&maps, (&hints, goals), handle).is_err()) {
            engine = empty();
            engine.start_from((&facts.board, goals), handle)?;
        }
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
        self.report = AgentReport {
            moved: facts.report.moved,
            planned: facts.report.planned,
            work: facts.report.work,
            events: facts.report.events.iter().filter_map(event).collect(),
        };
        self.write_components(sim, world, components, &facts.components);
        Ok(())
    }

    fn check_partners(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(), Unfit> {
        if !sim.serves(&self.lease) {
            return Err(Unfit::Mismatch("the simulation that the agents are of"));
        }
        let shape = self.check_shape(tiles);
        shape.or(Err(Unfit::Mismatch("the shape of the agents' tiles")))?;
        sim.storage.bind(world).map_err(Unfit::Host)
    }

    /// New pathfinders for the present classes, with the saved portals.
    fn pathfinders_with(
        &self,
        tiles: &World<T>,
        portals: &[Vec<(Coord, Coord, u16)>],
    ) -> Result<Vec<Pathfinder<T>>, Unfit> {
        if portals.len() > self.pathfinders.len() {
            return Err(Unfit::Mismatch("the number of movement classes"));
        }
        let rebuild = |(class, old): (usize, &Pathfinder<T>)| {
            let mut new = Pathfinder::new(tiles, old.class().clone()).map_err(Unfit::Path)?;
            // A class that the game has added since the save keeps the portals that it was given.
            let saved = portals.get(class).cloned();
            for (from, to, cost) in saved.unwrap_or_else(|| old.portals().collect()) {
                ensure(new.add_portal(from, to, cost).is_ok(), "the portals")?;
            }
            Ok(new)
        };
        self.pathfinders.iter().enumerate().map(rebuild).collect()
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
        let read: Vec<_> = saved
            .iter()
            .map(|it| [it.is_agent_read, it.is_goal_read])
            .collect();
        self.peek(sim, world, (&entities, &read), |_, _| {});

        let mut statuses = Vec::new();
        let show = |handle, status| statuses.push((S::from_bits(handle), Some(status)));
        self.engine.take_statuses(show);
        sim.storage.write_statuses(world, &statuses);
    }
}
