//! The components that the adapter owns.

use std::sync::mpsc::Sender;

use tierra_core::sim::{RealmId, Tracking};
use tierra_core::tier::Rings;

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

/// Promotes the cells around an entity.
#[derive(Clone, Copy, Debug)]
pub struct TierObserver {
    /// The distances at which it promotes.
    pub rings: Rings,
    /// The realm that it observes while it is not tracked.
    pub realm: RealmId,
}

impl TierObserver {
    /// An observer of the main realm.
    pub fn new(rings: Rings) -> Self {
        Self::in_realm(RealmId::MAIN, rings)
    }

    /// An observer of `realm`.
    pub fn in_realm(realm: RealmId, rings: Rings) -> Self {
        Self { rings, realm }
    }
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
