//! Requests, observers and tier markers.

use std::marker::PhantomData;

use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::world::World;
use tierra_core::host::with_marker;
use tierra_core::sim::Tracking;
use tierra_core::tier::Tier;
#[cfg(feature = "reflect")]
use {
    crate::reflect::{SavedObserver, SavedTrack},
    bevy_ecs::reflect::ReflectComponent,
    bevy_reflect::prelude::*,
};

/// Asks for an entity to be tracked. The first tick at which the entity is not disabled replaces
/// it with [`Tracked`](crate::Tracked).
///
/// On an entity that is tracked already it sets the realm and categories, unless it comes only from
/// another component's `#[require(Track)]`.
#[derive(Component, Clone, Copy, Debug)]
#[require(crate::tracked::Requested)]
#[cfg_attr(
    feature = "reflect",
    derive(Reflect, serde::Serialize, serde::Deserialize),
    reflect(opaque, Component, Clone, Debug, Default, Serialize, Deserialize),
    serde(from = "SavedTrack", into = "SavedTrack")
)]
pub struct Track(pub Tracking);

impl Default for Track {
    fn default() -> Self {
        crate::tracked::DEFAULTED.set(true);
        Self(Tracking::default())
    }
}

tierra_core::host::tier_observer! {
    /// Promotes the cells around an entity, which needs a position but need not be tracked. A disabled
    /// one promotes nothing.
    #[derive(Component, Clone, Copy, Debug)]
    #[cfg_attr(
        feature = "reflect",
        derive(Reflect, serde::Serialize, serde::Deserialize),
        reflect(opaque, Component, Clone, Debug, Serialize, Deserialize),
        serde(try_from = "SavedObserver", into = "SavedObserver")
    )]
    pub struct TierObserver;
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

/// Goes on and off with the marker `T`. A game cannot name it, so a marker without it is one that the
/// game has moved there.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Seal<T: Component>(PhantomData<T>);

type Sealed<T> = (T, Seal<T>);

/// All that the simulation may have put beside an anchor.
pub(crate) type Tags = (
    Sealed<FullTier>,
    Sealed<ReducedTier>,
    Sealed<CoarseTier>,
    Sealed<DormantTier>,
    Shelved,
);

/// Lets this crate alone make a marker.
pub(crate) trait Marker: Component + Sized {
    const SEALED: (Self, Seal<Self>);
}

macro_rules! markers {
    ($($marker:ident),*) => {
        $(impl Marker for $marker { const SEALED: Sealed<Self> = (Self(()), Seal(PhantomData)); })*
    };
}

markers!(FullTier, ReducedTier, CoarseTier, DormantTier);

/// The ids of the markers and of their seals in one world.
#[derive(Clone, Copy)]
pub(crate) struct MarkerIds([[ComponentId; 2]; 4]);

impl MarkerIds {
    pub fn new(world: &mut World) -> Self {
        let mut tiers = Tier::ALL;
        tiers.sort_by_key(|&tier| tier as usize);
        Self(tiers.map(|tier| {
            with_marker!(tier, T in crate => {
                [world.register_component::<T>(), world.register_component::<Seal<T>>()]
            })
        }))
    }

    #[inline]
    pub fn of(self, tier: Tier) -> ComponentId {
        self.0[tier as usize][0]
    }

    pub fn seal_of(self, tier: Tier) -> ComponentId {
        self.0[tier as usize][1]
    }
}
