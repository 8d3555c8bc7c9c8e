//! Requests, observers and tier markers.

use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::world::World;
use tierra_core::sim::{RealmId, Tracking};
use tierra_core::tier::{Rings, Tier};
#[cfg(feature = "reflect")]
use {
    crate::reflect::{SavedObserver, SavedTrack},
    bevy_ecs::reflect::ReflectComponent,
    bevy_reflect::prelude::*,
};

/// Asks for an entity to be tracked. The first tick at which the entity is not disabled replaces
/// it with [`Tracked`](crate::Tracked).
#[derive(Component, Clone, Copy, Debug, Default)]
#[cfg_attr(
    feature = "reflect",
    derive(Reflect, serde::Serialize, serde::Deserialize),
    reflect(opaque, Component, Clone, Debug, Default, Serialize, Deserialize),
    serde(from = "SavedTrack", into = "SavedTrack")
)]
pub struct Track(pub Tracking);

/// Promotes the cells around an entity, which needs a position but need not be tracked. A disabled
/// one promotes nothing.
#[derive(Component, Clone, Copy, Debug)]
#[cfg_attr(
    feature = "reflect",
    derive(Reflect, serde::Serialize, serde::Deserialize),
    reflect(opaque, Component, Clone, Debug, Serialize, Deserialize),
    serde(try_from = "SavedObserver", into = "SavedObserver")
)]
#[non_exhaustive]
pub struct TierObserver {
    /// The distances at which it promotes.
    pub rings: Rings,
    /// The realm that it observes while it is not tracked. A tracked one observes its own.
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

/// On entities that are awake in the full tier, if that tier is marked, as it is by default.
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct FullTier(());

/// On entities that are awake in the reduced tier, if that tier is marked.
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct ReducedTier(());

/// On entities that are awake in the coarse tier, if that tier is marked.
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct CoarseTier(());

/// On entities that are awake in the dormant tier, if that tier is marked.
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct DormantTier(());

/// The tag that row reordering toggles.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Shelved;

/// All that the simulation may have put beside an anchor.
pub(crate) type Tags = (FullTier, ReducedTier, CoarseTier, DormantTier, Shelved);

/// Lets this crate alone make a marker.
pub(crate) trait Marker: Component {
    const NEW: Self;
}

macro_rules! markers {
    ($($marker:ident),*) => {
        $(impl Marker for $marker { const NEW: Self = Self(()); })*
    };
}

markers!(FullTier, ReducedTier, CoarseTier, DormantTier);

/// Evaluates `$body` with `$marker` as the marker type of `$tier`.
macro_rules! with_marker {
    ($tier:expr, $marker:ident => $body:expr) => {{
        use tierra_core::tier::Tier;
        match $tier {
            Tier::Full => {
                type $marker = $crate::FullTier;
                $body
            }
            Tier::Reduced => {
                type $marker = $crate::ReducedTier;
                $body
            }
            Tier::Coarse => {
                type $marker = $crate::CoarseTier;
                $body
            }
            Tier::Dormant => {
                type $marker = $crate::DormantTier;
                $body
            }
        }
    }};
}

pub(crate) use with_marker;

/// The markers' ids in one world.
#[derive(Clone, Copy)]
pub(crate) struct MarkerIds([ComponentId; 4]);

impl MarkerIds {
    pub fn new(world: &mut World) -> Self {
        let mut tiers = Tier::ALL;
        tiers.sort_by_key(|&tier| tier as usize);
        Self(tiers.map(|tier| with_marker!(tier, T => world.register_component::<T>())))
    }

    #[inline]
    pub fn of(self, tier: Tier) -> ComponentId {
        self.0[tier as usize]
    }
}
