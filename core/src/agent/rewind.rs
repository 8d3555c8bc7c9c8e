//! Copies the agents' parts and components, and puts a copy back.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use foldhash::HashSet;

use super::agents::current_maps;
use super::edits::{MapCopy, MapWatch};
use super::engine::Engine;
use super::host::Stored;
use super::orders::{Order, Target};
use super::suspects::collect;
use super::watch::Watch;
use super::{Agent, AgentError, AgentHost, AgentReport, Agents, Destination, Reader};
use crate::host::AgentStorage;
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::sim::{RealmId, Sim};
use crate::tile::{Schema, World};
use crate::util::{Freight, IdSet, Renames};

/// The agents of one realm at one moment.
pub(crate) struct AgentSnapshot<E> {
    engine: Engine,
    /// By class.
    maps: Vec<MapCopy>,
    marked: IdSet<AgentIndex>,
    suspects: Vec<(AgentIndex, u64)>,
    report: AgentReport<E>,
    /// The tracked entities that are agents or may be about to, and the components of each.
    entities: Vec<E>,
    components: Vec<Option<Components>>,
    /// The rows of those that are agents, which come first.
    rows: Vec<AgentIndex>,
}

impl<E> AgentSnapshot<E> {
    pub fn realm(&self) -> RealmId {
        self.engine.settings().realm
    }
}

/// Clones count as unread, so the [marks](Watch::mark) of the originals are kept beside them.
struct Components {
    agent: Agent,
    destination: Option<Destination>,
    marks: [Option<u64>; 2],
}

impl Components {
    /// Its order with the present handles, if it names an entity that has got another.
    fn renamed_order<S: AgentHost>(&self, renames: &Renames) -> Option<Arc<Order>> {
        let order = self.destination.as_ref()?.order.as_ref()?;
        let renamed = |target: &Target| {
            let handle = renames.0.get(&S::to_bits(target.handle()?))?;
            Some(Target::new(S::from_bits(*handle)))
        };
        let target = |it: &Target| renamed(it).unwrap_or_else(|| it.clone());
        let is_stale = order.targets().any(|it| renamed(it).is_some());
        is_stale.then(|| Arc::new(order.map(Goal::clone, target)))
    }

    fn are(&self, stored: Stored<'_>) -> bool {
        // A destination that was read has a mark that no other has. An unread one could be any.
        let is_known = |has_one: bool| has_one == self.marks[1].is_some();
        self.marks == stored.marks
            && is_known(self.destination.is_some())
            && is_known(stored.destination.is_some())
            && self.agent.is_like(stored.agent)
    }
}

/// Visits the agents among `entities`, by their place there. None counts as read afterwards.
fn inspect<S: AgentHost>(
    sim: &mut Sim<S>,
    world: &mut S::World,
    entities: &[S::Entity],
    mut visit: impl FnMut(usize, Stored<'_>) + Send + Sync,
) {
    let mut reader = Reader {
        entities,
        readings: &mut [],
        dropped: &sim.dropped().clone(),
        strays: Vec::new(),
        only: None,
        inspector: Some(AssertUnwindSafe(&mut visit)),
    };
    sim.storage.read_agents(world, entities, &mut reader);
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    pub(crate) fn belong_to(&self, sim: &Sim<S>, tiles: &World<T>) -> Result<(), AgentError> {
        match sim.serves(&self.lease) {
            true => self.check_shape(tiles),
            false => Err(AgentError::WrongSim),
        }
    }

    /// The handles of the entities that the next exchange will read.
    fn candidates(&self, sim: &mut Sim<S>) -> Vec<u64> {
        let mut handles = sim.unread_changes(&self.lease);
        handles.extend(self.batches.suspects.iter().map(|it| it.1));
        handles.sort_unstable();
        handles.dedup();
        handles
    }

    /// Gets ready for a snapshot, which changes no result. It returns an agent that has no id yet.
    pub(crate) fn prepare_snapshot(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<Option<S::Entity>, AgentError> {
        self.prepare(sim, tiles)?;
        collect(sim, world, &mut self.batches.listed)?;
        let candidates = self.candidates(sim).into_iter();
        let untracked = candidates.filter(|&it| sim.tracked(it).is_none());
        let (untracked, mut waiting) = (Vec::from_iter(untracked.map(S::from_bits)), None);
        inspect(sim, world, &untracked, |at, stored| {
            waiting = waiting.or(stored.enabled.then_some(untracked[at]));
        });
        Ok(waiting)
    }

    pub(crate) fn snapshot(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> AgentSnapshot<S::Entity> {
        let (table, mut others) = (self.engine.table(), self.candidates(sim));
        let is_tracked = |handle| sim.tracked(handle).is_some();
        others.retain(|&it| table.find(it).is_none() && is_tracked(it));
        let rows = Vec::from_iter(
            table
                .live()
                .iter()
                .filter(|&it| is_tracked(table.handle(it))),
        );
        let handles = rows.iter().map(|&it| table.handle(it)).chain(others);
        let entities = Vec::from_iter(handles.map(S::from_bits));
        let mut components = Vec::from_iter(entities.iter().map(|_| None));
        inspect(sim, world, &entities, |at, stored| {
            components[at] = Some(Components {
                agent: stored.agent.clone(),
                destination: stored.destination.cloned(),
                marks: stored.marks,
            });
        });
        let maps = current_maps(&self.pathfinders, tiles);
        let classes = self.watches.iter().zip(&self.pathfinders).zip(maps);
        let copy = |((watch, paths), map)| MapWatch::copy(watch, tiles, paths, map);
        AgentSnapshot {
            maps: classes.map(copy).collect(),
            engine: self.engine.snapshot(),
            marked: self.marked.clone(),
            suspects: self.batches.suspects.clone(),
            report: self.report.clone(),
            entities,
            components,
            rows,
        }
    }

    /// The first half of a rewind, after that of the simulation: it takes Tierra's components off
    /// the entities that have come here since. Another realm's second half may put them back.
    pub(crate) fn dismiss_newcomers(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        (to, renames): (&AgentSnapshot<S::Entity>, &Renames),
    ) {
        // It can fail only to bind the world, which the simulation has just done.
        _ = collect(sim, world, &mut self.batches.listed);
        let (table, old) = (self.engine.table(), to.engine.table());
        let is_new = |&agent: &AgentIndex| {
            let is_same = || renames.of(old.handle(agent)) == table.handle(agent);
            !(old.live().contains(agent) && is_same())
        };
        let mut handles = self.candidates(sim);
        // The second half sees to those that were on their way here, and leaves them their status.
        let awaited = to.entities[to.rows.len()..].iter();
        let awaited = HashSet::from_iter(awaited.map(|&it| renames.of(S::to_bits(it))));
        handles.retain(|it| table.find(*it).or(old.find(*it)).is_none() && !awaited.contains(it));
        handles.extend((table.live().iter().filter(is_new)).map(|it| table.handle(it)));
        let entities = Vec::from_iter(handles.into_iter().map(S::from_bits));
        let mut agents = Vec::new();
        inspect(sim, world, &entities, |at, _| agents.push(entities[at]));
        // One that is not tracked is the game's to despawn. If it stays, it joins afresh.
        for &entity in &agents {
            if sim.tracked(S::to_bits(entity)).is_some() {
                sim.storage.write_agent(world, entity, None);
            }
        }
        let statuses = Vec::from_iter(agents.into_iter().map(|it| (it, None)));
        sim.storage.write_statuses(world, &statuses);
    }

    /// The second half. The tiles have been rewound.
    pub(crate) fn rewind(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        (to, renames): (&AgentSnapshot<S::Entity>, &Renames),
    ) {
        let rename = |entity| S::from_bits(renames.of(S::to_bits(entity)));
        let entities = Vec::from_iter(to.entities.iter().copied().map(rename));
        let mut is_right = Vec::from_iter(to.components.iter().map(Option::is_none));
        inspect(sim, world, &entities, |at, stored| {
            is_right[at] = to.components[at]
                .as_ref()
                .is_some_and(|it| it.are(stored) && it.renamed_order::<S>(renames).is_none());
        });
        let (table, old, mut statuses) = (self.engine.table(), to.engine.table(), Vec::new());
        for (at, (&entity, is_right)) in entities.iter().zip(is_right).enumerate() {
            let handle = S::to_bits(entity);
            if let Some(&row) = to.rows.get(at) {
                let is_there = table.live().contains(row) && table.handle(row) == handle;
                // Another realm may have taken the status off one that has no `Agent` to show that.
                let is_there = is_there && to.components[at].is_some();
                if !(is_right && is_there && table.shown(row) == old.shown(row)) {
                    statuses.extend(old.shown(row).map(|status| (entity, Some(status))));
                }
            }
            if !is_right {
                let watch = |mark| Watch::with_mark(sim.dropped(), handle, mark);
                let components = to.components[at].as_ref().map(|it| {
                    let (mut agent, mut destination) = (it.agent.clone(), it.destination.clone());
                    agent.watch = watch(it.marks[0]);
                    if let Some(destination) = &mut destination {
                        destination.watch = watch(it.marks[1]);
                        destination.order =
                            it.renamed_order::<S>(renames).or(destination.order.take());
                    }
                    (agent, destination)
                });
                sim.storage.write_agent(world, entity, components);
            }
        }
        sim.storage.write_statuses(world, &statuses);

        self.engine.rewind(&to.engine);
        self.engine.table_mut().rename(renames);
        self.pathfinders.truncate(to.maps.len());
        self.watches.truncate(to.maps.len());
        for ((watch, paths), copy) in
            (self.watches.iter_mut().zip(&mut self.pathfinders)).zip(&to.maps)
        {
            watch.rewind(tiles, paths, copy);
        }
        self.marked.clone_from(&to.marked);
        let suspects = to.suspects.iter().map(|it| (it.0, renames.of(it.1)));
        self.batches.suspects = suspects.collect();
        self.report = to.report.renamed::<S>(renames);
    }
}

impl<E: Copy> AgentReport<E> {
    pub(crate) fn renamed<S: AgentStorage<Entity = E>>(&self, renames: &Renames) -> Self {
        let mut report = self.clone();
        let named = (report.events.iter_mut().map(|it| &mut it.entity))
            .chain(report.jumps.iter_mut().map(|it| &mut it.entity))
            .chain(&mut report.strays);
        named.for_each(|entity| *entity = S::from_bits(renames.of(S::to_bits(*entity))));
        report
    }
}
