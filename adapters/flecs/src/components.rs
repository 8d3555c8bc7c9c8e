//! The components that Tierra reads and writes.

use flecs_ecs::prelude::*;
use tierra_core::sim::Tracking;

/// Asks for an entity to be tracked. The next tick replaces it with [`Tracked`].
///
/// A prefab hands it to its instances. A disabled entity waits until it is enabled. One
/// that a tracked entity gets through flecs's `With` trait changes nothing.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Track(pub Tracking);

/// On every tracked entity. Removing it stops the tracking.
///
/// A clone of a tracked entity joins its original's realm at the next tick.
#[derive(Component, Clone, Debug)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct Tracked {
    /// The entity that it was made for, which on a clone is the original; or zero.
    pub(crate) owner: u64,
}

tierra_core::host::tier_observer! {
    /// Promotes the cells around an entity, which needs a position but need not be tracked. It rests
    /// while the entity is disabled or a prefab.
    #[derive(Component, Clone, Copy, Debug)]
    pub struct TierObserver;
}

/// On entities that are awake in the full tier, if that tier is marked, as it is by default.
#[derive(Component, Clone, Copy, Debug)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct FullTier;

/// On entities that are awake in the reduced tier, if that tier is marked.
#[derive(Component, Clone, Copy, Debug)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct ReducedTier;

/// On entities that are awake in the coarse tier, if that tier is marked.
#[derive(Component, Clone, Copy, Debug)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct CoarseTier;

/// On entities that are awake in the dormant tier, if that tier is marked.
#[derive(Component, Clone, Copy, Debug)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub struct DormantTier;

/// The tag that row reordering toggles.
#[derive(Component)]
#[flecs(traits((OnInstantiate, DontInherit)))]
pub(crate) struct Shelved;

/// One world's ids for the components above.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ids {
    pub track: u64,
    pub tracked: u64,
    pub observer: u64,
    pub shelved: u64,
    /// By `Tier as usize`.
    pub markers: [u64; 4],
}

impl Ids {
    pub fn register(world: &World) -> Self {
        use tierra_core::tier::Tier;

        let mut markers = [0; 4];
        markers[Tier::Full as usize] = FullTier::entity_id(world);
        markers[Tier::Reduced as usize] = ReducedTier::entity_id(world);
        markers[Tier::Coarse as usize] = CoarseTier::entity_id(world);
        markers[Tier::Dormant as usize] = DormantTier::entity_id(world);
        Self {
            track: Track::entity_id(world),
            tracked: Tracked::entity_id(world),
            observer: TierObserver::entity_id(world),
            shelved: Shelved::entity_id(world),
            markers,
        }
    }

    /// The tags that a tracked entity can have.
    pub fn tags(&self) -> impl Iterator<Item = u64> {
        self.markers.into_iter().chain([self.shelved])
    }
}
