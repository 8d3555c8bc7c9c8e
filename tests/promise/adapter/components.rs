//! The components that the adapter owns.

use std::sync::mpsc::Sender;

use tierra_core::sim::Tracking;

use crate::ecs::Entity;

/// Asks for an entity to be tracked. The next tick replaces it with [`Tracked`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Track(pub Tracking);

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

tierra_core::host::tier_observer! {
    /// Promotes the cells around an entity.
    #[derive(Clone, Copy, Debug)]
    pub struct TierObserver;
}

/// Marks the entities that are awake in the tier whose `as u8` is `TIER`.
#[derive(Debug)]
pub struct InTier<const TIER: u8>(pub(super) ());

/// Awake in the full tier.
pub type FullTier = InTier<3>;
/// Awake in the reduced tier.
pub type ReducedTier = InTier<2>;
/// Awake in the coarse tier.
pub type CoarseTier = InTier<1>;
/// Awake in the dormant tier.
pub type DormantTier = InTier<0>;
