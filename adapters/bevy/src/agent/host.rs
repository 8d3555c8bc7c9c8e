//! Path agents' batches.

use bevy_ecs::prelude::*;
use tierra_core::agent::{self, AgentHost, Reader, Relocations, Status};

use super::{Agent, AgentStatus, Destination, positions};
use crate::position::resolve;
use crate::{Position, Storage};

impl<P: Position> AgentHost for Storage<P> {
    fn changed_agents(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        if self.check(world.id()).is_ok() {
            self.census.take(world, out);
        }
    }

    fn read_agents(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        reader: &mut Reader<'_, Self>,
    ) {
        // Bevy fetches nothing if even an optional component is unknown to it.
        world.register_component::<Destination>();
        for (at, &entity) in entities.iter().enumerate() {
            let Ok(found) = world.get_entity(entity) else {
                continue;
            };
            let enabled = !self.census.is_disabled(found.archetype());
            if enabled && found.contains::<Destination>() && !found.contains::<Agent>() {
                reader.stray(at);
            }
            let position = resolve::<P>(world, found);
            let parts = world.entity_mut(entity);
            if let Ok((mut agent, mut destination)) =
                parts.into_components_mut::<(&mut Agent, Option<&mut Destination>)>()
            {
                let agent = &mut agent.bypass_change_detection().0;
                let destination = destination.as_mut();
                let destination = destination.map(|it| &mut it.bypass_change_detection().0);
                reader.agent(at, (agent, destination), position, enabled);
            }
        }
    }

    fn write_positions(&mut self, world: &mut World, moves: Relocations<'_, Self>) {
        positions::write(world, moves);
    }

    fn write_agent(
        &mut self,
        world: &mut World,
        entity: Entity,
        components: Option<(agent::Agent, Option<agent::Destination>)>,
    ) {
        let Ok(mut entity) = world.get_entity_mut(entity) else {
            return;
        };
        match components {
            Some((agent, Some(goal))) => _ = entity.insert((Agent(agent), Destination(goal))),
            Some((agent, None)) => {
                if !entity.insert(Agent(agent)).is_despawned() {
                    entity.remove::<Destination>();
                }
            }
            None => _ = entity.remove::<(Agent, Destination)>(),
        }
    }

    fn write_statuses(&mut self, world: &mut World, statuses: &[(Entity, Option<Status>)]) {
        for &(entity, status) in statuses {
            let Ok(mut entity) = world.get_entity_mut(entity) else {
                continue;
            };
            match (entity.get_mut::<AgentStatus>(), status.map(AgentStatus)) {
                (Some(mut old), Some(new)) => _ = old.set_if_neq(new),
                (None, Some(new)) => _ = entity.insert(new),
                (Some(_), None) => _ = entity.remove::<AgentStatus>(),
                (None, None) => {}
            }
        }
    }
}
