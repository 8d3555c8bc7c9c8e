//! The components of a path agent.

use std::sync::Arc;

use flecs_ecs::prelude::*;
use tierra_core::agent::{self, Status};
use tierra_core::path::Goal;

use super::hooks::Home;

/// Makes an entity an agent. The next tick tracks it and puts it on the tile under its position.
///
/// Overwrite it to change class or speed, and remove it to free the tile. A prefab hands it to its
/// instances.
#[derive(Component, Clone, Debug, Default)]
#[flecs(on_registration, traits((OnInstantiate, Override)))]
#[must_use]
pub struct Agent(pub(super) agent::Agent, pub(super) Home);

/// Sends an agent somewhere. Set or assign another to change the goal, and remove it to stop.
///
/// The default, which flecs needs in order to copy one, is an empty set of goals.
#[derive(Component, Clone, Debug)]
#[flecs(on_registration, traits((OnInstantiate, Override)))]
pub struct Destination(pub(super) agent::Destination, pub(super) Home);

impl Default for Destination {
    fn default() -> Self {
        // The default `Arc` of a slice allocates nothing, and flecs never drops this value.
        Self::new(Goal::Nearest(Arc::default()))
    }
}

/// What an agent is doing. Observers of `OnSet` see each change.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct AgentStatus(pub(super) Status);

impl Default for AgentStatus {
    fn default() -> Self {
        Self(Status::Parked)
    }
}

agent::forward_orders!(Agent, Destination, Home::NONE);
agent::forward_status!(AgentStatus);

/// On the entities that were agents at the last look, so that a copied status hides no new one.
#[derive(Component)]
#[flecs(traits((OnInstantiate, DontInherit)))]
struct Known;

/// On the entities that had a [`Destination`] at the last look.
#[derive(Component)]
#[flecs(traits((OnInstantiate, DontInherit)))]
struct Sent;

/// On the agents that were disabled at the last look.
#[derive(Component)]
#[flecs(traits((OnInstantiate, DontInherit)))]
struct Benched;

/// One world's ids for the components above.
#[derive(Clone, Copy)]
pub(super) struct Ids {
    pub agent: u64,
    pub destination: u64,
    pub status: u64,
    pub known: u64,
    pub sent: u64,
    pub benched: u64,
}

impl Ids {
    pub fn register(world: &World) -> Self {
        Self {
            agent: Agent::entity_id(world),
            destination: Destination::entity_id(world),
            status: AgentStatus::entity_id(world),
            known: Known::entity_id(world),
            sent: Sent::entity_id(world),
            benched: Benched::entity_id(world),
        }
    }
}
