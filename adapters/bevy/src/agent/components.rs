//! The components of a path agent.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::world::DeferredWorld;
use tierra_core::agent::{self, Status};

/// Makes an entity an agent. The next tick tracks it and puts it on the tile under its position.
///
/// Overwrite it to change class or speed, and remove it to free the tile.
#[derive(Component, Clone, Debug, Default)]
#[component(on_discard = report::<Self>)]
#[must_use]
pub struct Agent(pub(super) agent::Agent);

/// Sends an agent somewhere. Insert or assign another to change the goal, and remove it to stop.
#[derive(Component, Clone, Debug)]
#[component(on_discard = report::<Self>)]
pub struct Destination(pub(super) agent::Destination);

/// A component reports its own drop, but `take` drops nothing. So it leaves as a clone.
fn report<T: Component<Mutability = Mutable> + Clone>(
    mut world: DeferredWorld<'_>,
    context: HookContext,
) {
    if let Some(mut component) = world.get_mut::<T>(context.entity) {
        let component = component.bypass_change_detection();
        *component = component.clone();
    }
}

/// What an agent is doing. It is marked as changed only when it differs.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub struct AgentStatus(pub(super) Status);

/// On the entities that were agents at the last look, so that a borrowed status hides no new one.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Known;

/// On the entities that had a [`Destination`] at the last look.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Sent;

/// On the agents that were disabled at the last look.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Benched;

agent::forward_orders!(Agent, Destination);
agent::forward_status!(AgentStatus);
