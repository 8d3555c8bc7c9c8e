//! The one component that the adapter adds to those in `tierra::host::parts`.

use std::sync::mpsc::Sender;

use crate::ecs::Entity;

/// On every tracked entity. This ECS has no hooks, so its drop is what reports a despawn.
#[derive(Debug)]
pub struct Tracked {
    pub(super) entity: Entity,
    pub(super) departures: Sender<Entity>,
}

impl Drop for Tracked {
    fn drop(&mut self) {
        // It fails only if the simulation was dropped before the world.
        _ = self.departures.send(self.entity);
    }
}
