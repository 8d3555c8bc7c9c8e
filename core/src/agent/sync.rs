//! The one place that trades agents' batches with the host.
//!
//! Hosts and components only say *which* entities to look at. What happens to each is decided by
//! comparing its components with its record, in an order that is the same on every host.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::agents::{current_maps, maps};
use super::edits::Edits;
use super::engine::{Boarding, Engine, Orders};
use super::host::Reading;
use super::layout::Layout;
use super::orders::Target;
use super::suspects::{collect, follow_tier};
use super::table::{Placement, members};
use super::{
    AgentError, AgentHost, Agents, Event, EventKind, Jump, Maps, Reader, Refusal, Relocations,
    Status,
};
use crate::host::{AgentStorage, Presence};
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::sim::{EntityChange, Sim, Subscription, Tracked, Tracking};
use crate::space::Coords;
use crate::tile::{Coord, Schema, World};
use crate::trace::span;
use crate::util::{IdSet, trim};
use smallvec::SmallVec;

/// How much one exchange does, beyond taking in changes and writing them out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    Sync,
    Plan,
    Tick,
}

impl Pace {
    /// The pace for a host that calls in every frame, whether or not the simulation has ticked.
    pub fn keeping_up(has_ticked: bool, paused: bool) -> Self {
        match (paused, has_ticked) {
            (true, _) => Self::Plan,
            (false, true) => Self::Tick,
            (false, false) => Self::Sync,
        }
    }
}

/// Buffers that are kept between ticks only so that a tick need not allocate.
pub(super) struct Batches<S: AgentHost> {
    /// The entities whose status component may be missing or left over.
    pub listed: Vec<S::Entity>,
    /// The entities whose components have changed, and that were no agents.
    pub outsiders: Vec<u64>,
    /// Those of them that have a `Destination` and no `Agent`.
    strays: Vec<S::Entity>,
    /// Each entity to read, after its agent's index.
    pub suspects: Vec<(AgentIndex, u64)>,
    pub changes: Vec<(u64, EntityChange)>,
    entities: Vec<S::Entity>,
    readings: Vec<Option<Reading<S::Point>>>,
    statuses: Vec<(S::Entity, Option<Status>)>,
    /// Agents to put on the board once all tiles that come free are free, each with its tile.
    boarding: Vec<(AgentIndex, Option<Coord>)>,
}

impl<S: AgentHost> Default for Batches<S> {
    fn default() -> Self {
        Self {
            listed: Vec::new(),
            outsiders: Vec::new(),
            strays: Vec::new(),
            suspects: Vec::new(),
            changes: Vec::new(),
            entities: Vec::new(),
            readings: Vec::new(),
            statuses: Vec::new(),
            boarding: Vec::new(),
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
        pace: Pace,
    ) -> Result<(), AgentError> {
        self.prepare(sim, tiles)?;
        collect(sim, world, &mut self.batches.listed)?;
        self.run(sim, world, tiles, pace);
        Ok(())
    }

    /// Does all of an exchange that can fail, which changes no result.
    pub(super) fn prepare(&mut self, sim: &Sim<S>, tiles: &World<T>) -> Result<(), AgentError> {
        if !sim.serves(&self.lease) {
            return Err(AgentError::WrongSim);
        }
        self.check_shape(tiles)?;
        sim.grid(self.engine.settings().realm)?;
        maps(&mut self.pathfinders, tiles)?;
        Ok(())
    }

    /// The rest of an exchange, after [`prepare`](Self::prepare) and [`collect`].
    pub(super) fn run(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        pace: Pace,
    ) {
        span!("tierra::agents");
        self.write_group_orders(sim, world);
        let maps = current_maps(&self.pathfinders, tiles);
        let mut edits = SmallVec::<[Edits; 4]>::new();
        for (class, watch) in self.watches.iter_mut().enumerate() {
            let forget = |area| self.engine.forget_exits(class, area);
            edits.push(watch.take(tiles, &self.pathfinders[class], maps[class], forget));
        }
        let mut exchange = Exchange {
            engine: &mut self.engine,
            batches: &mut self.batches,
            layout: &self.layout,
            lease: &self.lease,
            marked: &mut self.marked,
            maps: &maps,
            pace,
            sim,
            world,
        };
        exchange.list_suspects();
        let newcomers = exchange.read_suspects();
        exchange.engine.absorb_edits(&maps, &edits);
        exchange.admit(newcomers);
        if pace == Pace::Tick {
            let (tick, time) = (exchange.sim.current_tick(), exchange.sim.elapsed());
            (exchange.engine).keep_time(&maps, tick, time.as_nanos() as u64);
        }
        let is_awaited = exchange.engine.table().statuses()[Status::Planning as usize] > 0;
        let effort = (pace == Pace::Tick || pace == Pace::Plan && is_awaited)
            .then(|| exchange.with_sight(|it, sight| it.run(&maps, sight, pace == Pace::Tick)));
        exchange.refuse_imprecise_tiles();
        if effort.is_some() {
            exchange.with_sight(|engine, sight| engine.review(&maps, sight));
        }
        exchange.engine.settle(&maps);
        self.report.moved = exchange.write();
        let effort = effort.unwrap_or_default();
        (self.report.planned, self.report.work) = (effort.answered, effort.work);

        let table = self.engine.table_mut();
        let jumps = table
            .outbox_mut()
            .take_jumps()
            .into_iter()
            .filter_map(|(agent, from)| {
                let (entity, id) = (S::from_bits(table.handle(agent)), table.record(agent).id);
                let to = table.tile(agent)?;
                Some(Jump {
                    entity,
                    id,
                    from,
                    to,
                })
            });
        self.report.jumps.clear();
        self.report.jumps.extend(jumps);
        self.report.jumps.sort_by_key(|jump| jump.id);
        self.report.jumps.dedup_by_key(|jump| jump.id);
        let events = table.outbox_mut().take_events().map(|(id, handle, kind)| {
            let entity = S::from_bits(handle);
            Event { entity, id, kind }
        });
        self.report.events.clear();
        self.report.events.extend(events);
        // What happens to an agent of another shard is for that shard to report.
        self.report.events.retain(|it| !sim.is_mirror(it.entity));
        self.report.events.sort_by_key(|event| event.id);
        self.report.strays.clear();
        self.report.strays.append(&mut self.batches.strays);
        sort_strays(sim, &mut self.report.strays);
    }

    /// Visits the agents among `entities`, by their place there. Of their components, only those
    /// that `arm` lists count as read afterwards.
    pub(super) fn peek(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        (entities, arm): (&[S::Entity], &[[bool; 2]]),
        mut visit: impl FnMut(usize, Reading<S::Point>),
    ) {
        let (mut readings, dropped) = (Vec::new(), sim.dropped().clone());
        for (first, entities) in (0..).step_by(BLOCK).zip(entities.chunks(BLOCK)) {
            readings.resize_with(entities.len(), || None);
            let mut reader = Reader {
                entities,
                readings: &mut readings,
                dropped: &dropped,
                strays: Vec::new(),
                only: Some(arm.get(first..).unwrap_or_default()),
                inspector: None,
            };
            sim.storage.read_agents(world, entities, &mut reader);
            let found = (first..).zip(readings.drain(..));
            found.for_each(|(at, reading)| reading.into_iter().for_each(|it| visit(at, it)));
        }
    }
}

pub(super) fn sort_strays<S: AgentHost>(sim: &Sim<S>, strays: &mut [S::Entity]) {
    strays.sort_by_cached_key(|&it| sim.id(it).map_err(|_| S::to_bits(it)));
}

/// What one exchange may touch.
pub(super) struct Exchange<'a, S: AgentHost> {
    pub engine: &'a mut Engine,
    pub batches: &'a mut Batches<S>,
    pub layout: &'a Layout,
    pub lease: &'a Subscription,
    pub marked: &'a mut IdSet<AgentIndex>,
    pub maps: Maps<'a>,
    pub pace: Pace,
    pub sim: &'a mut Sim<S>,
    pub world: &'a mut S::World,
}

type Newcomer<S> = (
    <S as AgentStorage>::Entity,
    Reading<<S as AgentStorage>::Point>,
);

impl<S: AgentHost> Exchange<'_, S> {
    /// Updates or removes the known agents, and returns the others.
    fn read_suspects(&mut self) -> Vec<Newcomer<S>> {
        span!("tierra::agents::orders");
        let mut suspects = std::mem::take(&mut self.batches.suspects);
        let mut readings = std::mem::take(&mut self.batches.readings);
        let (mut newcomers, dropped) = (Vec::new(), self.sim.dropped().clone());
        self.batches.outsiders.sort_unstable();
        for block in suspects.chunks(BLOCK) {
            (block.iter()).for_each(|it| self.engine.table().prefetch_rows(it.0));
            let entities = &mut self.batches.entities;
            entities.clear();
            entities.extend(block.iter().map(|&(_, handle)| S::from_bits(handle)));
            readings.resize_with(block.len(), || None);
            let mut reader = Reader {
                entities,
                readings: &mut readings,
                dropped: &dropped,
                only: None,
                inspector: None,
                strays: Vec::new(),
            };
            let storage = &mut self.sim.storage;
            storage.read_agents(self.world, entities, &mut reader);
            let outsiders = &self.batches.outsiders;
            let is_news = |it: &u64| outsiders.binary_search(it).is_ok();
            (self.batches.strays)
                .extend(reader.strays.into_iter().filter(is_news).map(S::from_bits));
            for (&(agent, handle), reading) in block.iter().zip(readings.drain(..)) {
                let entity = S::from_bits(handle);
                let tracked = reading.as_ref().and_then(|it| self.tracked(entity, it));
                let same = |it: Tracked<'_>| {
                    agent != AgentIndex::NONE && self.engine.table().record(agent).id == it.id()
                };
                match (tracked.is_some_and(same), reading) {
                    (true, Some(reading)) => self.update(agent, handle, reading, false),
                    (_, reading) => {
                        if agent != AgentIndex::NONE {
                            self.engine.remove(agent);
                            self.sim.keep_awake(handle, false);
                        }
                        match reading {
                            Some(reading) => newcomers.push((entity, reading)),
                            None if agent != AgentIndex::NONE => self.batches.listed.push(entity),
                            None => {}
                        }
                    }
                }
            }
        }
        // The next exchange reads the agents that are between realms again.
        suspects.clear();
        suspects.append(&mut self.batches.suspects);
        trim(&mut suspects);
        self.batches.outsiders.clear();
        trim(&mut self.batches.outsiders);
        (self.batches.suspects, self.batches.readings) = (suspects, readings);
        newcomers
    }

    /// The entity, if it is tracked. After a host's `clear`, its handle may be an old one's.
    fn tracked(&self, entity: S::Entity, reading: &Reading<S::Point>) -> Option<Tracked<'_>> {
        let tracked = self.sim.tracked(S::to_bits(entity))?;
        let attached = || self.sim.storage.presence(self.world, entity) == Presence::Attached;
        (!reading.is_new_agent || attached()).then_some(tracked)
    }

    fn update(
        &mut self,
        agent: AgentIndex,
        handle: u64,
        mut reading: Reading<S::Point>,
        is_new: bool,
    ) {
        self.take_order(agent, &mut reading);
        let Some(tracked) = self.sim.tracked(handle) else {
            return;
        };
        follow_tier(self.engine, self.marked, agent, tracked);
        let is_shared = self.sim.rank(self.lease).1 > 1;
        if is_shared && (tracked.realm().is_none() || tracked.realm() != tracked.home()) {
            // The simulation tells only the realm that an entity is in when it goes elsewhere.
            self.batches.suspects.push((AgentIndex::NONE, handle));
        }
        let abroad = tracked.home().filter(|&it| it != self.lease.realm());
        let table = self.engine.table_mut();
        if let Some(realm) = abroad.filter(|_| is_new || table.record(agent).is_present) {
            table.emit(agent, EventKind::Refused(Refusal::NoBoard(realm)));
        }
        let orders = Orders {
            class: reading.class,
            interval: reading.interval,
            bearing: reading.bearing,
            is_new_agent: reading.is_new_agent,
            goal: reading.goal,
            is_new_goal: reading.is_new_goal,
            is_urgent: reading.is_urgent,
            is_present: reading.enabled && abroad.is_none(),
        };
        let may_walk = self.pace > Pace::Sync;
        if let Boarding::Wanted(last) = self.engine.update(self.maps, agent, orders, may_walk) {
            let tile = reading
                .position
                .and_then(|it| self.layout.tile_on_level(it, last));
            self.batches.boarding.push((agent, tile));
            // Another realm has read it, and so it makes do with a tile near a taken one, as any
            // agent does that has had one before.
            if is_shared && !reading.is_new_agent {
                self.engine.table_mut().record_mut(agent).placement = Placement::Suspended;
            }
        }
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
            let id = |it: &Target| it.id().or_else(|| self.sim.id(it.handle()?).ok());
            let legs = |it: &Reading<S::Point>| {
                it.order
                    .as_ref()
                    .map(|it| it.map(|goal| Vec::from(goal.sort_key().1), id))
            };
            let orders = |a: &Reading<S::Point>, b: &Reading<S::Point>| {
                let key =
                    |it: &Reading<S::Point>| (it.class, it.interval, it.bearing, it.is_urgent);
                let [first, second] = [a, b].map(|it| it.goal.as_ref().map(Goal::sort_key));
                key(a)
                    .cmp(&key(b))
                    .then(first.cmp(&second))
                    .then_with(|| legs(a).cmp(&legs(b)))
            };
            newcomers.sort_unstable_by(|a, b| {
                let mut axes = place(a).zip(place(b)).map(|(a, b)| a.total_cmp(&b));
                axes.find(|order| order.is_ne())
                    .unwrap_or_else(|| orders(&a.1, &b.1))
            });
            let tracking = Tracking::new().realm(self.sim.subscribers()[0]);
            for newcomer in &newcomers {
                if untracked(self, newcomer) {
                    // It fails only if a hook of the game's has despawned the entity.
                    _ = self.sim.track_with(self.world, newcomer.0, tracking);
                }
            }
        }
        self.sim.find_travellers();
        newcomers.retain(|it| self.sim.answers_for(self.lease, S::to_bits(it.0)));
        self.engine.table_mut().expect(newcomers.len());
        newcomers.sort_by_cached_key(|&(entity, _)| self.sim.id(entity).ok());
        for (entity, reading) in newcomers {
            let handle = S::to_bits(entity);
            if let Some(tracked) = self.sim.tracked(handle) {
                let agent = self.engine.table_mut().add(tracked.id(), handle);
                self.update(agent, handle, reading, true);
            }
        }
        let mut placer = self.engine.placer(self.maps);
        for (agent, tile) in std::mem::take(&mut self.batches.boarding) {
            placer.admit(agent, tile);
        }
    }

    /// Parks the agents that have come to a tile which their position could not name.
    fn refuse_imprecise_tiles(&mut self) {
        if !self.layout.may_be_imprecise() {
            return;
        }
        let table = self.engine.table();
        let moved = table
            .outbox()
            .moved()
            .words()
            .flat_map(|(index, word)| members(index, word));
        let refused = |agent| {
            Some((
                agent,
                self.layout
                    .check_precision::<S::Point>(table.tile(agent)?)
                    .err()?,
            ))
        };
        for (agent, refusal) in BTreeMap::from_iter(moved.filter_map(refused)) {
            self.engine.placer(self.maps).refuse(agent, refusal);
            self.engine
                .table_mut()
                .outbox_mut()
                .moved_mut()
                .remove(agent);
        }
    }

    /// Returns the number of agents that moved.
    fn write(&mut self) -> usize {
        span!("tierra::agents::write");
        let (table, sim) = (self.engine.table_mut(), &mut *self.sim);
        table.outbox_mut().moved_mut().sort();
        let count = |(_, word): (usize, u64)| word.count_ones() as usize;
        let moved = table.outbox().moved().words().map(count).sum();
        if self.pace == Pace::Tick && table.strides().is_smooth() {
            table.glide_on();
            table.outbox_mut().moved_mut().sort();
        }
        let words = || table.outbox().moved().words();
        if words().any(|(_, word)| word != 0) {
            let moves = Relocations {
                table,
                layout: self.layout,
                storage: PhantomData,
            };
            sim.storage.write_positions(self.world, moves);
            let unmarked =
                |(index, word): (usize, u64)| members(index, word & !self.marked.word(index));
            sim.moved_all(words().flat_map(unmarked).map(|agent| table.handle(agent)));
        }
        table.outbox_mut().moved_mut().clear();

        let Batches {
            listed, statuses, ..
        } = self.batches;
        // These go first, so that a disabled newcomer's status overrides its removal.
        let kept = statuses.len();
        for entity in listed.drain(..) {
            match table.find(S::to_bits(entity)) {
                Some(agent) => table.show_again(agent),
                None => statuses.push((entity, None)),
            }
        }
        statuses.rotate_left(kept);
        table.take_statuses(|handle, status, record| {
            record.is_kept_awake = status.has_route();
            sim.keep_awake(handle, record.is_kept_awake);
            statuses.push((S::from_bits(handle), Some(status)));
        });
        if !statuses.is_empty() {
            sim.storage.write_statuses(self.world, statuses);
        }
        statuses.clear();
        trim(statuses);
        trim(listed);
        moved
    }
}
