//! Path agents' batches, on hecs.

use hecs::{Archetype, Component, Entity, Or, Query, With, Without, World};
use tierra_core::agent::{Agent, AgentHost, Destination, Reader, Relocations, Status};
use tierra_core::host::PositionComponent;

use crate::Storage;
use crate::prepared::with_view;

/// What an agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentStatus(Status);

tierra_core::agent::forward_status!(AgentStatus);

/// On the entities that had a `Destination` at the last look. Comparing the two by archetype finds
/// those that have gained or lost one, at no cost for the others.
pub(crate) struct Sent;

/// Beside each status that the adapter has written, so that a copied one hides no new agent.
pub(crate) struct Shown;

/// Lists the entities that have an `A` and no `B`, and returns that part of the list.
fn lacking<'o, A: Query, B: Query>(world: &mut World, out: &'o mut Vec<Entity>) -> &'o [Entity] {
    let first = out.len();
    out.extend(world.query_mut::<Without<With<Entity, A>, B>>());
    &out[first..]
}

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    match component {
        Some(component) => _ = world.insert_one(entity, component),
        None => _ = world.remove_one::<T>(entity),
    }
}

// Calls on a world below ignore their errors: each means that the work is already done.
impl<P: PositionComponent<M> + Component, M: 'static> AgentHost for Storage<P, M> {
    fn changed_agents(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        lacking::<&Agent, (&AgentStatus, &Shown)>(world, out);
        lacking::<Or<&AgentStatus, &Shown>, &Agent>(world, out);
        for &entity in lacking::<&Destination, &Sent>(world, out) {
            _ = world.insert_one(entity, Sent);
        }
        for &entity in lacking::<&Sent, &Destination>(world, out) {
            _ = world.remove_one::<Sent>(entity);
        }
        // Removing a destination and inserting another leaves no trace but the archetype in
        // between. So only a game that has ever removed one pays for this pass.
        let is_trace = |it: &Archetype| it.has::<Sent>() && !it.has::<Destination>();
        if world.archetypes().any(is_trace) {
            let all = world
                .query_mut::<(Entity, &Agent, &Destination)>()
                .into_iter();
            all.for_each(|it| out.extend((!it.1.was_read_with(it.2)).then_some(it.0)));
        }
    }

    fn read_agents(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        reader: &mut Reader<'_, Self>,
    ) {
        type Parts<'a, P> = (
            Option<&'a mut Agent>,
            Option<&'a mut Destination>,
            Option<&'a P>,
        );
        with_view::<Parts<'_, P>, _>(world, |mut view| {
            for (at, &entity) in entities.iter().enumerate() {
                match view.get_mut(entity) {
                    Some((Some(agent), destination, position)) => {
                        reader.agent(at, (agent, destination), position.map(P::position), true);
                    }
                    Some((None, Some(_), _)) => reader.stray(at),
                    _ => {}
                }
            }
        });
    }

    fn write_positions(&mut self, world: &mut World, moves: Relocations<'_, Self>) {
        with_view::<&mut P, _>(world, |mut view| {
            moves.for_each(|entity, to| {
                if let Some(position) = view.get_mut(entity)
                    && let Some(point) = to.replace(position.position())
                {
                    position.set_position(point);
                }
            });
        });
    }

    fn write_agent(
        &mut self,
        world: &mut World,
        entity: Entity,
        components: Option<(Agent, Option<Destination>)>,
    ) {
        let (agent, destination) = components.unzip();
        set(world, entity, agent);
        set(world, entity, destination.flatten());
    }

    fn write_statuses(&mut self, world: &mut World, statuses: &[(Entity, Option<Status>)]) {
        let mut structural = Vec::new();
        with_view::<With<&mut AgentStatus, &Shown>, _>(world, |mut view| {
            for &(entity, status) in statuses {
                match (view.get_mut(entity), status) {
                    (Some(old), Some(new)) => old.0 = new,
                    _ => structural.push((entity, status)),
                }
            }
        });
        for (entity, status) in structural {
            match status {
                Some(status) => _ = world.insert(entity, (AgentStatus(status), Shown)),
                None => {
                    _ = (
                        world.remove_one::<AgentStatus>(entity),
                        world.remove_one::<Shown>(entity),
                    )
                }
            }
        }
    }
}
