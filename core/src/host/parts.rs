//! The components that the default methods of [`AgentStorage`] put on entities and look for.
//!
//! An adapter that relies on those defaults re-exports these for its users. The other parts are
//! [`Anchor`], the agents' `Agent`, `Destination` and `Status`, and private tags.

use super::{AgentStorage, Anchor, Rebin, Tracking};
use crate::tier::Tier;

/// What an adapter may ask of the types that it stores for Tierra.
pub trait Part: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Part for T {}

/// Asks for an entity to be tracked. The next tick replaces it with an [`Anchor`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Track(pub Tracking);

super::tier_observer! {
    /// Promotes the cells around an entity, which needs a position but need not be tracked.
    #[derive(Clone, Copy, Debug)]
    pub struct TierObserver;
}

/// Marks the entities that are awake in the tier whose `as u8` is `TIER`, if that tier is marked.
#[derive(Debug, Default)]
pub struct InTier<const TIER: u8>(());

/// Awake in the full tier.
pub type FullTier = InTier<{ Tier::Full as u8 }>;
/// Awake in the reduced tier.
pub type ReducedTier = InTier<{ Tier::Reduced as u8 }>;
/// Awake in the coarse tier.
pub type CoarseTier = InTier<{ Tier::Coarse as u8 }>;
/// Awake in the dormant tier.
pub type DormantTier = InTier<{ Tier::Dormant as u8 }>;

pub(super) fn set_marker<S: AgentStorage>(
    world: &mut S::World,
    entity: S::Entity,
    tier: Tier,
    present: bool,
) {
    super::with_marker!(tier, T in self => S::set_part(world, entity, present.then(T::default)));
}

/// Shows `rebin` each of `entities`, or tells it that the entity is missing.
pub(super) fn show<S: AgentStorage>(
    world: &mut S::World,
    entities: impl IntoIterator<Item = S::Entity>,
    rebin: &mut Rebin<'_, S>,
) {
    for entity in entities {
        let shown = S::access_position(world, entity, None).and_then(|position| {
            let show = |anchor: &mut Anchor<S::Point>| rebin.row(entity, position, anchor);
            S::with_part(world, entity, show)
        });
        if shown.is_none() {
            rebin.missing(entity);
        }
    }
}
