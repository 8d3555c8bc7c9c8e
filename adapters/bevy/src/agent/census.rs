//! Finds new, changed and disabled agents by their archetypes, at no cost for the others.

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;

use super::components::{Benched, Known, Sent};
use super::{Agent, AgentStatus, Destination};

/// An archetype that its entities should leave.
#[derive(Clone, Copy)]
struct Unsettled {
    archetype: ArchetypeId,
    /// Whether they should have each tag.
    known: bool,
    sent: bool,
    benched: bool,
}

/// What is known of one world's archetypes.
#[derive(Default)]
pub(crate) struct Census {
    /// `Disabled`, and the game's own components that act like it.
    disabling: Vec<ComponentId>,
    /// Those among the world's first `seen`.
    unsettled: Vec<Unsettled>,
    seen: usize,
}

impl Census {
    pub fn is_disabled(&self, archetype: &Archetype) -> bool {
        self.disabling.iter().any(|&id| archetype.contains(id))
    }

    fn refresh(&mut self, world: &World) {
        if let Some(filters) = world.get_resource::<DefaultQueryFilters>()
            && !filters.disabling_ids().eq(self.disabling.iter().copied())
        {
            *self = Self::default();
            self.disabling.extend(filters.disabling_ids());
        }
        if self.seen == world.archetypes().len() {
            return;
        }
        let ids = [
            world.component_id::<Agent>(),
            world.component_id::<AgentStatus>(),
            world.component_id::<Destination>(),
            world.component_id::<Known>(),
            world.component_id::<Sent>(),
            world.component_id::<Benched>(),
        ];
        for archetype in world.archetypes().iter().skip(self.seen) {
            let [agent, status, destination, known, was_sent, was_benched] =
                ids.map(|id| id.is_some_and(|id| archetype.contains(id)));
            let is_disabled = self.is_disabled(archetype);
            let (sent, benched) = (destination && (agent || !is_disabled), agent && is_disabled);
            if (agent, agent, sent, benched) != (status, known, was_sent, was_benched) {
                self.unsettled.push(Unsettled {
                    archetype: archetype.id(),
                    known: agent,
                    sent,
                    benched,
                });
            }
        }
        self.seen = world.archetypes().len();
    }

    /// Lists the entities whose status or tags do not fit their components, and corrects the tags.
    pub fn take(&mut self, world: &mut World, out: &mut Vec<Entity>) {
        self.refresh(world);
        let mut groups = Vec::new();
        for &unsettled in &self.unsettled {
            let entities = world.archetypes()[unsettled.archetype].entities();
            if !entities.is_empty() {
                groups.push((unsettled, out.len()..out.len() + entities.len()));
                out.extend(entities.iter().map(|it| it.id()));
            }
        }
        for (unsettled, places) in groups {
            for &entity in &out[places] {
                retag(world, entity, unsettled.known.then_some(Known));
                retag(world, entity, unsettled.sent.then_some(Sent));
                retag(world, entity, unsettled.benched.then_some(Benched));
            }
        }
    }
}

fn retag<T: Component>(world: &mut World, entity: Entity, tag: Option<T>) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        match (tag, entity.contains::<T>()) {
            (Some(tag), false) => _ = entity.insert(tag),
            (None, true) => _ = entity.remove::<T>(),
            _ => {}
        }
    }
}
