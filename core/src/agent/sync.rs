//! The one place that trades agents' batches with the host.
//!
//! Hosts and components only say *which* entities to look at. What happens to each is decided by
//! comparing its components with its record, in an order that is the same on every host.

use std::marker::PhantomData;

use super::agents::maps;
use super::components::Dropped;
use super::engine::{Engine, GONE, Maps, NOBODY, Orders};
use super::host::Reading;
use super::layout::Layout;
use super::{AgentError, AgentHost, Agents, Event, Reader, Relocations, Status};
use crate::host::{AgentStorage, Presence};
use crate::path::Goal;
use crate::sim::{EntityChange, RealmId, Sim, Tracked, Tracking};
use crate::space::Coords;
use crate::tile::{Schema, World};
use crate::trace::span;
use crate::util::{lock, trim};

/// Buffers that are kept between ticks only so that a tick need not allocate.
pub(super) struct Batches<S: AgentHost> {
    /// The entities whose status component may be missing or left over.
    listed: Vec<S::Entity>,
    /// Each entity to read, after its agent's index.
    pub suspects: Vec<(u32, u64)>,
    changes: Vec<(u64, EntityChange)>,
    entities: Vec<S::Entity>,
    readings: Vec<Option<Reading<S::Point>>>,
    statuses: Vec<(S::Entity, Option<Status>)>,
}

impl<S: AgentHost> Default for Batches<S> {
    fn default() -> Self {
        Self {
            listed: Vec::new(),
            suspects: Vec::new(),
            changes: Vec::new(),
            entities: Vec::new(),
            readings: Vec::new(),
            statuses: Vec::new(),
        }
    }
}

/// The entities that are read at a time, so that a burst stays in the cache.
const BLOCK: usize = 256;

impl<S: AgentHost, T: Schema> Agents<S, T> {
    pub(super) fn exchange(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        advance: bool,
    ) -> Result<(), AgentError> {
        span!("tierra::agents");
        if !sim.serves(&self.lease) {
            return Err(AgentError::WrongSim);
        }
        self.check_shape(tiles)?;
        sim.grid(self.engine.settings.realm)?;
        sim.storage.bind(world)?;
        self.note_writes(tiles);
        let maps = maps(&mut self.pathfinders, tiles)?;
        let mut exchange = Exchange {
            engine: &mut self.engine,
            batches: &mut self.batches,
            layout: &self.layout,
            maps: &maps,
            sim,
            world,
        };
        exchange.list_suspects(&self.dropped, advance);
        let newcomers = exchange.read_suspects(&self.dropped);
        exchange.engine.absorb_edits(&maps);
        exchange.admit(newcomers);
        (self.report.planned, self.report.work) = match advance {
            true => exchange.engine.tick(&maps),
            false => (0, 0),
        };
        self.report.moved = exchange.write();

        let events = self.engine.events.drain(..).map(|(id, handle, kind)| {
            let entity = S::from_bits(handle);
            Event { entity, id, kind }
        });
        self.report.events.clear();
        self.report.events.extend(events);
        self.report.events.sort_by_key(|event| event.id);
        Ok(())
    }

    /// Visits the agents among `entities`, by their place there. Of their components, only those
    /// that `arm` lists count as read afterwards.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub(super) fn peek(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        (entities, arm): (&[S::Entity], &[[bool; 2]]),
        mut visit: impl FnMut(usize, Reading<S::Point>),
    ) {
        let mut readings = Vec::new();
        for (first, entities) in (0..).step_by(BLOCK).zip(entities.chunks(BLOCK)) {
            readings.resize_with(entities.len(), || None);
            let mut reader = Reader {
                entities,
                readings: &mut readings,
                dropped: &self.dropped,
                only: Some(arm.get(first..).unwrap_or_default()),
            };
            sim.storage.read_agents(world, entities, &mut reader);
            let found = (first..).zip(readings.drain(..));
            found.for_each(|(at, reading)| reading.into_iter().for_each(|it| visit(at, it)));
        }
    }
}

struct Exchange<'a, S: AgentHost> {
    engine: &'a mut Engine,
    batches: &'a mut Batches<S>,
    layout: &'a Layout,
    maps: Maps<'a>,
    sim: &'a mut Sim<S>,
    world: &'a mut S::World,
}

type Newcomer<S> = (
    <S as AgentStorage>::Entity,
    Reading<<S as AgentStorage>::Point>,
);

impl<S: AgentHost> Exchange<'_, S> {
    fn list_suspects(&mut self, dropped: &Dropped, advance: bool) {
        span!("tierra::agents::changes");
        let Batches {
            listed,
            suspects,
            changes,
            ..
        } = self.batches;
        let engine = &mut *self.engine;
        self.sim.storage.changed_agents(self.world, listed);
        suspects.extend(listed.iter().map(|&it| (NOBODY, S::to_bits(it))));
        suspects.extend(lock(dropped).drain(..).map(|handle| (NOBODY, handle)));
        trim(&mut lock(dropped));

        if !self.sim.take_changes(changes) {
            // A restore found no entity for these, which had been despawned before the save.
            let is_gone = |&agent: &u32| engine.handles[agent as usize] == GONE;
            for agent in engine.live.iter_from(0).filter(is_gone).collect::<Vec<_>>() {
                engine.remove(agent);
            }
            let handles = self.sim.entities().map(|(_, entity)| S::to_bits(entity));
            let all = handles.chain(engine.by_handle.keys().copied());
            suspects.extend(all.map(|handle| (NOBODY, handle)));
        }
        for (handle, change) in changes.drain(..) {
            if change == EntityChange::Membership {
                suspects.push((NOBODY, handle));
            } else if let Some(&agent) = engine.by_handle.get(&handle)
                && let Some(tracked) = self.sim.tracked(handle)
            {
                engine.set_tier(agent, tracked.tier(), tracked.is_marked());
            }
        }
        trim(changes);
        // `mem::swap` drops nothing, so one agent per tick is read on no suspicion.
        if advance && let Some(agent) = engine.next_spot_check() {
            suspects.push((agent, engine.handles[agent as usize]));
        }
        for (agent, handle) in suspects.iter_mut() {
            *agent = engine.by_handle.get(handle).copied().unwrap_or(NOBODY);
        }
        suspects.sort_unstable();
        suspects.dedup();
    }

    /// Updates or removes the known agents, and returns the others.
    fn read_suspects(&mut self, dropped: &Dropped) -> Vec<Newcomer<S>> {
        span!("tierra::agents::orders");
        let mut suspects = std::mem::take(&mut self.batches.suspects);
        let mut readings = std::mem::take(&mut self.batches.readings);
        let mut newcomers = Vec::new();
        for block in suspects.chunks(BLOCK) {
            let entities = &mut self.batches.entities;
            entities.clear();
            entities.extend(block.iter().map(|&(_, handle)| S::from_bits(handle)));
            readings.resize_with(block.len(), || None);
            let mut reader = Reader {
                entities,
                readings: &mut readings,
                dropped,
                only: None,
            };
            let storage = &mut self.sim.storage;
            storage.read_agents(self.world, entities, &mut reader);
            for (&(agent, handle), reading) in block.iter().zip(readings.drain(..)) {
                let entity = S::from_bits(handle);
                let tracked = reading.as_ref().and_then(|it| self.tracked(entity, it));
                let same = |it: Tracked<'_>| {
                    agent != NOBODY && self.engine.minds[agent as usize].id == it.id()
                };
                match (tracked.is_some_and(same), reading) {
                    (true, Some(reading)) => self.update(agent, handle, reading),
                    (_, reading) => {
                        if agent != NOBODY {
                            self.engine.remove(agent);
                        }
                        match reading {
                            Some(reading) => newcomers.push((entity, reading)),
                            None if agent != NOBODY => self.batches.listed.push(entity),
                            None => {}
                        }
                    }
                }
            }
        }
        suspects.clear();
        trim(&mut suspects);
        (self.batches.suspects, self.batches.readings) = (suspects, readings);
        newcomers
    }

    /// The entity, if it is tracked. After a host's `clear`, its handle may be an old one's.
    fn tracked(&self, entity: S::Entity, reading: &Reading<S::Point>) -> Option<Tracked<'_>> {
        let tracked = self.sim.tracked(S::to_bits(entity))?;
        let attached = || self.sim.storage.presence(self.world, entity) == Presence::Attached;
        (!reading.is_new_agent || attached()).then_some(tracked)
    }

    fn update(&mut self, agent: u32, handle: u64, reading: Reading<S::Point>) {
        let Some(tracked) = self.sim.tracked(handle) else {
            return;
        };
        self.engine
            .set_tier(agent, tracked.tier(), tracked.is_marked());
        let ours = |realm: RealmId| realm == self.engine.settings.realm;
        let orders = Orders {
            class: reading.class,
            interval: reading.interval,
            is_new_agent: reading.is_new_agent,
            goal: reading.goal,
            is_new_goal: reading.is_new_goal,
            present: reading.enabled && tracked.realm().is_none_or(ours),
        };
        let tile = |last| self.layout.tile_on_level(reading.position?, last);
        self.engine.update(self.maps, agent, orders, tile);
    }

    fn admit(&mut self, mut newcomers: Vec<Newcomer<S>>) {
        span!("tierra::agents::spawns");
        // A disabled entity is not tracked until it is enabled, and so has no id to be ordered by.
        for (entity, _) in newcomers.extract_if(.., |(_, reading)| !reading.enabled) {
            self.batches.statuses.push((entity, Some(Status::Parked)));
        }
        let untracked =
            |it: &Self, (entity, reading): &Newcomer<S>| it.tracked(*entity, reading).is_none();
        if newcomers.iter().any(|it| untracked(self, it)) {
            // Those that ask to be tracked get their own key, realm and categories.
            self.sim.admit_newcomers(self.world);
            let place = |(_, reading): &Newcomer<S>| {
                let point = reading.position.map(|point| Coords::of(point).values);
                point.unwrap_or([f64::NAN; 3]).into_iter()
            };
            // Of those on one point only the first gets the tile, so their orders break the tie.
            let orders = |a: &Reading<S::Point>, b: &Reading<S::Point>| {
                let key = |it: &Reading<S::Point>| (it.class, it.interval);
                let [first, second] = [a, b].map(|it| it.goal.as_ref().map(Goal::sort_key));
                key(a).cmp(&key(b)).then(first.cmp(&second))
            };
            newcomers.sort_unstable_by(|a, b| {
                let mut axes = place(a).zip(place(b)).map(|(a, b)| a.total_cmp(&b));
                axes.find(|order| order.is_ne())
                    .unwrap_or_else(|| orders(&a.1, &b.1))
            });
            let tracking = Tracking::new().realm(self.engine.settings.realm);
            for newcomer in &newcomers {
                if untracked(self, newcomer) {
                    // It fails only if a hook of the game's has despawned the entity.
                    _ = self.sim.track_with(self.world, newcomer.0, tracking);
                }
            }
        }
        self.engine.expect(newcomers.len());
        newcomers.sort_by_cached_key(|&(entity, _)| self.sim.id(entity).ok());
        for (entity, reading) in newcomers {
            let handle = S::to_bits(entity);
            if let Some(tracked) = self.sim.tracked(handle) {
                let agent = self.engine.add(tracked.id(), handle);
                self.update(agent, handle, reading);
            }
        }
        self.engine.board_waiting(self.maps);
    }

    /// Returns the number of agents that moved.
    fn write(&mut self) -> usize {
        span!("tierra::agents::write");
        let (engine, sim) = (&mut *self.engine, &mut *self.sim);
        let moved = engine.sort_moves();
        if moved > 0 {
            let moves = Relocations {
                engine,
                layout: self.layout,
                storage: PhantomData,
            };
            sim.storage.write_positions(self.world, moves);
            sim.moved_all(engine.unmarked_moves());
        }
        engine.forget_moves();

        let Batches {
            listed, statuses, ..
        } = self.batches;
        // These go first, so that a disabled newcomer's status overrides its removal.
        let kept = statuses.len();
        for entity in listed.drain(..) {
            match engine.by_handle.get(&S::to_bits(entity)) {
                Some(&agent) => engine.show_again(agent),
                None => statuses.push((entity, None)),
            }
        }
        statuses.rotate_left(kept);
        engine.take_statuses(|handle, status| statuses.push((S::from_bits(handle), Some(status))));
        if !statuses.is_empty() {
            sim.storage.write_statuses(self.world, statuses);
        }
        statuses.clear();
        trim(statuses);
        trim(listed);
        moved
    }
}
