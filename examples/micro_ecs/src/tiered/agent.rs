//! `AgentHost`: as the defaults do, but finding each store once and not once for every agent.

use tierra_core::agent::{Agent, AgentHost, Destination, Reader, Relocations, Status};
use tierra_core::host::PositionComponent;

use super::Storage;
use crate::ecs::{Component, Entity, World};

/// On the entities that had a `Destination` at the last look.
struct Sent;

/// Beside each `Status` that the adapter has written, so that a copied one hides no new agent.
struct Shown;

const DISTINCT: &str = "the stores have different types";

/// Lists the entities that have an `A` and no `B`, and returns that part of the list.
///
/// This ECS keeps no record of inserts, so it takes a scan. One with tables compares those instead.
fn lacking<'o, A: Component, B: Component>(
    world: &World,
    out: &'o mut Vec<Entity>,
) -> &'o [Entity] {
    let (first, others) = (out.len(), world.view::<B>());
    let all = world.view::<A>().iter().map(|(entity, _)| entity);
    out.extend(all.filter(|&entity| others.get(entity).is_none()));
    &out[first..]
}

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    _ = match component {
        Some(component) => world.insert(entity, component),
        None => world.remove(entity),
    };
}

// An insert or a remove fails only on a despawned entity, which needs neither.
impl<P: PositionComponent + Component> AgentHost for Storage<P> {
    fn changed_agents(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        lacking::<Agent, Shown>(world, out);
        lacking::<Shown, Status>(world, out);
        lacking::<Status, Agent>(world, out);
        for &entity in lacking::<Destination, Sent>(world, out) {
            _ = world.insert(entity, Sent);
        }
        for &entity in lacking::<Sent, Destination>(world, out) {
            _ = world.remove::<Sent>(entity);
        }
        // `remove` hands a destination to the game, which may keep it and insert another.
        let (agents, destinations) = (world.view::<Agent>(), world.view::<Destination>());
        for (entity, destination) in destinations.iter() {
            let is_replaced = |agent: &Agent| !agent.was_read_with(destination);
            out.extend(
                agents
                    .get(entity)
                    .is_some_and(is_replaced)
                    .then_some(entity),
            );
        }
    }

    fn read_agents(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        reader: &mut Reader<'_, Self>,
    ) {
        let mut stores = world.stores();
        let positions = stores.read::<P>().expect(DISTINCT);
        let mut agents = stores.write::<Agent>().expect(DISTINCT);
        let mut destinations = stores.write::<Destination>().expect(DISTINCT);
        for (at, &entity) in entities.iter().enumerate() {
            if let Some(agent) = agents.get_mut(entity) {
                let position = positions.get(entity).map(P::position);
                reader.agent(at, (agent, destinations.get_mut(entity)), position, true);
            } else if destinations.get_mut(entity).is_some() {
                reader.stray(at);
            }
        }
    }

    fn write_positions(&mut self, world: &mut World, moves: Relocations<'_, Self>) {
        let mut positions = world.stores().write::<P>().expect(DISTINCT);
        moves.for_each(|entity, to| {
            if let Some(position) = positions.get_mut(entity)
                && let Some(point) = to.replace(position.position())
            {
                position.set_position(point);
            }
        });
    }

    fn write_statuses(&mut self, world: &mut World, statuses: &[(Entity, Option<Status>)]) {
        for &(entity, status) in statuses {
            set(world, entity, status);
            set(world, entity, status.map(|_| Shown));
        }
    }
}
