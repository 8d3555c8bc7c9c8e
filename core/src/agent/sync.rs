//! The one place that trades agents' batches with the host.
//!
//! Hosts and components only say *which* entities to look at. What happens to each is decided by
//! comparing its components with its record, in an order that is the same on every host.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::agents::{current_maps, maps};
use super::components::Dropped;
use super::edits::Edits;
use super::engine::{Boarding, Engine, Orders};
use super::host::Reading;
use super::layout::Layout;
use super::table::{GONE, members};
use super::{AgentError, AgentHost, Agents, Event, Jump, Maps, Reader, Relocations, Status};
use crate::host::{AgentStorage, Presence};
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::sim::{EntityChange, RealmId, Sim, Tracked, Tracking};
use crate::space::Coords;
use crate::tile::{Coord, Schema, World};
use crate::trace::span;
use crate::util::{IdSet, lock, trim};
use smallvec::SmallVec;

/// How much one exchange does, beyond taking in changes and writing them out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    Sync,
    Plan,
    Tick,
}

/// Buffers that are kept between ticks only so that a tick need not allocate.
pub(super) struct Batches<S: AgentHost> {
    /// The entities whose status component may be missing or left over.
    listed: Vec<S::Entity>,
    /// Each entity to read, after its agent's index.
    pub suspects: Vec<(AgentIndex, u64)>,
    changes: Vec<(u64, EntityChange)>,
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
        span!("tierra::agents");
        if !sim.serves(&self.lease) {
            return Err(AgentError::WrongSim);
        }
        self.check_shape(tiles)?;
        sim.grid(self.engine.settings().realm)?;
        sim.storage.bind(world)?;
        maps(&mut self.pathfinders, tiles)?;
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
            marked: &mut self.marked,
            maps: &maps,
            pace,
            sim,
            world,
        };
        exchange.list_suspects(&self.dropped);
        let newcomers = exchange.read_suspects(&self.dropped);
        exchange.engine.absorb_edits(&maps, &edits);
        exchange.admit(newcomers);
        if pace == Pace::Tick {
            let (tick, time) = (exchange.sim.current_tick(), exchange.sim.elapsed());
            (exchange.engine).keep_time(&maps, tick, time.as_nanos() as u64);
        }
        let is_awaited = exchange.engine.table().statuses()[Status::Planning as usize] > 0;
        let effort = (pace == Pace::Tick || pace == Pace::Plan && is_awaited)
            .then(|| exchange.engine.plan(&maps));
        if pace == Pace::Tick {
            exchange.engine.advance(&maps);
        }
        exchange.refuse_imprecise_tiles();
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
    marked: &'a mut IdSet<AgentIndex>,
    maps: Maps<'a>,
    pace: Pace,
    sim: &'a mut Sim<S>,
    world: &'a mut S::World,
}

type Newcomer<S> = (
    <S as AgentStorage>::Entity,
    Reading<<S as AgentStorage>::Point>,
);

impl<S: AgentHost> Exchange<'_, S> {
    fn list_suspects(&mut self, dropped: &Dropped) {
        span!("tierra::agents::changes");
        let Batches {
            listed,
            suspects,
            changes,
            ..
        } = self.batches;
        let engine = &mut *self.engine;
        self.sim.storage.changed_agents(self.world, listed);
        suspects.extend(listed.iter().map(|&it| (AgentIndex::NONE, S::to_bits(it))));
        suspects.extend(
            lock(dropped)
                .drain(..)
                .map(|handle| (AgentIndex::NONE, handle)),
        );
        trim(&mut lock(dropped));

        if !self.sim.take_changes(changes) {
            // A restore found no entity for these, which had been despawned before the save.
            let is_gone = |&agent: &AgentIndex| engine.table().handle(agent) == GONE;
            for agent in engine
                .table()
                .live()
                .iter()
                .filter(is_gone)
                .collect::<Vec<_>>()
            {
                engine.remove(agent);
            }
            let handles = self.sim.entities().map(|(_, entity)| S::to_bits(entity));
            let all = handles.chain(engine.table().handles());
            suspects.extend(all.map(|handle| (AgentIndex::NONE, handle)));
        }
        for (handle, change) in changes.drain(..) {
            if change == EntityChange::Membership {
                suspects.push((AgentIndex::NONE, handle));
            } else if let Some(agent) = engine.table().find(handle)
                && let Some(tracked) = self.sim.tracked(handle)
            {
                follow_tier(engine, self.marked, agent, tracked);
            }
        }
        trim(changes);
        // `mem::swap` drops nothing, so one agent per tick is read on no suspicion.
        let table = engine.table();
        let row = table
            .tick()
            .checked_rem(table.rows() as u64)
            .map(|it| AgentIndex::new(it as u32));
        if let Some(agent) = row.filter(|&it| self.pace == Pace::Tick && table.live().contains(it))
        {
            suspects.push((agent, table.handle(agent)));
        }
        for (agent, handle) in suspects.iter_mut() {
            *agent = table.find(*handle).unwrap_or(AgentIndex::NONE);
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
                    agent != AgentIndex::NONE && self.engine.table().record(agent).id == it.id()
                };
                match (tracked.is_some_and(same), reading) {
                    (true, Some(reading)) => self.update(agent, handle, reading),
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

    fn update(&mut self, agent: AgentIndex, handle: u64, reading: Reading<S::Point>) {
        let Some(tracked) = self.sim.tracked(handle) else {
            return;
        };
        follow_tier(self.engine, self.marked, agent, tracked);
        let ours = |realm: RealmId| realm == self.engine.settings().realm;
        let orders = Orders {
            class: reading.class,
            interval: reading.interval,
            is_new_agent: reading.is_new_agent,
            goal: reading.goal,
            is_new_goal: reading.is_new_goal,
            is_urgent: reading.is_urgent,
            is_present: reading.enabled && tracked.realm().is_none_or(ours),
        };
        let may_walk = self.pace > Pace::Sync;
        if let Boarding::Wanted(last) = self.engine.update(self.maps, agent, orders, may_walk) {
            let tile = reading
                .position
                .and_then(|it| self.layout.tile_on_level(it, last));
            self.batches.boarding.push((agent, tile));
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
            let tracking = Tracking::new().realm(self.engine.settings().realm);
            for newcomer in &newcomers {
                if untracked(self, newcomer) {
                    // It fails only if a hook of the game's has despawned the entity.
                    _ = self.sim.track_with(self.world, newcomer.0, tracking);
                }
            }
        }
        self.engine.table_mut().expect(newcomers.len());
        newcomers.sort_by_cached_key(|&(entity, _)| self.sim.id(entity).ok());
        for (entity, reading) in newcomers {
            let handle = S::to_bits(entity);
            if let Some(tracked) = self.sim.tracked(handle) {
                let agent = self.engine.table_mut().add(tracked.id(), handle);
                self.update(agent, handle, reading);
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

fn follow_tier(
    engine: &mut Engine,
    marked: &mut IdSet<AgentIndex>,
    agent: AgentIndex,
    tracked: Tracked<'_>,
) {
    engine.set_tier(agent, tracked.tier());
    match tracked.is_marked() {
        true => marked.insert(agent),
        false => marked.remove(agent),
    }
}
