//! Path agents' batches. As in `storage`, `bind` has proved that nothing is borrowed.
#![allow(unsafe_code, reason = "the safe API takes 600 ns per entity")]

use std::mem::replace;

use flecs_ecs::prelude::{ComponentId, Entity, World};
use flecs_ecs::sys;
use tierra_core::agent::{self, AgentHost, Reader, Relocations, Status};
use tierra_core::host::PositionComponent;

use super::components::Ids;
use super::writer::Writer;
use super::{Agent, AgentStatus, Destination};
use crate::Storage;

impl<P: PositionComponent<M> + ComponentId, M: 'static> AgentHost for Storage<P, M> {
    // Comparing components with tags, table by table, costs nothing for the settled agents.
    fn changed_agents(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        let Some((host, _)) = self.open(world) else {
            return;
        };
        let (ids, mut groups) = (Ids::register(world), Vec::new());
        let others = [ids.status, ids.known, ids.destination, ids.sent].map(|id| host.tables(id));
        let others = others.into_iter().flatten();
        let others = others.filter(|&table| !host.table_has(table, ids.agent));
        for table in host.tables(ids.agent).chain(others) {
            let has = |id| host.table_has(table, id);
            let agent = has(ids.agent) && !table.has_flag(sys::EcsTableIsPrefab);
            let tags = [
                (ids.known, agent),
                (
                    ids.sent,
                    (agent || table.is_active()) && has(ids.destination),
                ),
                (
                    ids.benched,
                    agent && table.has_flag(sys::EcsTableIsDisabled),
                ),
            ];
            if agent != has(ids.status) || tags.iter().any(|&(tag, due)| has(tag) != due) {
                groups.push((tags, out.len()..out.len() + table.len()));
                // SAFETY: the table has a row, and the ids are copied before anything changes.
                out.extend(unsafe { table.entities() }.iter().copied().map(Entity));
            }
        }
        for (tags, places) in groups {
            for &Entity(entity) in &out[places] {
                for (tag, due) in tags.into_iter().filter(|tag| host.is_alive(tag.0)) {
                    match due {
                        true => host.add(entity, tag),
                        false => host.remove(entity, tag),
                    }
                }
            }
        }
    }

    fn read_agents(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        reader: &mut Reader<'_, Self>,
    ) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        let ids = Ids::register(world);
        let _still = host.defer();
        for (at, &Entity(entity)) in entities.iter().enumerate() {
            let place = host.locate(entity);
            let Some((table, row)) = place.filter(|it| !it.0.has_flag(sys::EcsTableIsPrefab))
            else {
                continue;
            };
            // SAFETY: the ids are those of these types, the entity is at this row, and nothing is
            // borrowed.
            unsafe {
                let Some(agent) = cell(host.column::<Agent>(table, ids.agent), row) else {
                    if table.is_active() && host.table_has(table, ids.destination) {
                        reader.stray(at);
                    }
                    continue;
                };
                let mut destination = cell(host.column::<Destination>(table, ids.destination), row);
                agent.1.adopt(host, ids.agent, entity);
                if let Some(destination) = &mut destination {
                    destination.1.adopt(host, ids.destination, entity);
                }
                let position = host.get::<P>(entity, binding.position).as_ref();
                let parts = (&mut agent.0, destination.map(|it| &mut it.0));
                reader.agent(at, parts, position.map(P::position), table.is_active());
            }
        }
    }

    fn write_positions(&mut self, world: &mut World, moves: Relocations<'_, Self>) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        let (id, mut heirs) = (binding.position, Vec::new());
        // SAFETY: the id is that of `P`, and nothing is borrowed.
        let mut writer = unsafe { Writer::<P>::new(host, id) };
        moves.for_each(|Entity(entity), to| {
            let owned = writer.update(entity, |position| {
                let point = to.replace(position.position());
                point.map(|point| position.set_position(point)).is_some()
            });
            if !owned {
                // SAFETY: as above.
                let inherited = unsafe { host.get::<P>(entity, id).as_ref() };
                let point = inherited.and_then(|it| to.replace(it.position()));
                heirs.extend(point.map(|point| (entity, point)));
            }
        });
        drop(writer);
        // Adding an inherited component overrides it with a copy, and leaves the prefab alone.
        for (entity, point) in heirs {
            if !host.get::<P>(entity, id).is_null() {
                host.add(entity, id);
            }
            // SAFETY: as above.
            unsafe { Writer::<P>::new(host, id) }.update(entity, |position| {
                position.set_position(point);
                true
            });
        }
    }

    fn write_agent(
        &mut self,
        world: &mut World,
        Entity(entity): Entity,
        components: Option<(agent::Agent, Option<agent::Destination>)>,
    ) {
        let Some((host, _)) = self.open(world) else {
            return;
        };
        let (ids, (agent, goal)) = (Ids::register(world), components.unzip());
        // An observer of the game's may delete the entity at either step.
        let view = || host.is_alive(entity).then(|| world.entity_from_id(entity));
        match goal.flatten() {
            Some(goal) => _ = view().map(|it| it.set(Destination::from(goal))),
            None => host.remove(entity, ids.destination),
        }
        match agent {
            Some(agent) => _ = view().map(|it| it.set(Agent::from(agent))),
            None => host.remove(entity, ids.agent),
        }
    }

    fn write_statuses(&mut self, world: &mut World, statuses: &[(Entity, Option<Status>)]) {
        let Some((host, _)) = self.unborrowed(world) else {
            return;
        };
        let id = Ids::register(world).status;
        let mut rest = statuses.iter().filter(|_| host.is_alive(id));
        loop {
            // SAFETY: the id is that of `AgentStatus`, and nothing is borrowed.
            let mut writer = unsafe { Writer::<AgentStatus>::new(host, id) };
            let structural = rest.find(|(entity, status)| {
                let overwrite =
                    |new| writer.update(entity.0, |old| replace(&mut old.0, new) != new);
                !status.is_some_and(overwrite)
            });
            drop(writer);
            match structural {
                Some(&(entity, Some(status))) if host.is_alive(entity.0) => {
                    world.entity_from_id(entity).set(AgentStatus(status));
                }
                Some((entity, _)) => host.remove(entity.0, id),
                None => break,
            }
        }
    }
}

/// # Safety
/// `column` is null, or has this row and is not borrowed during `'a`.
unsafe fn cell<'a, T>(column: *mut T, row: usize) -> Option<&'a mut T> {
    // SAFETY: as the caller promises.
    (!column.is_null()).then(|| unsafe { &mut *column.add(row) })
}
