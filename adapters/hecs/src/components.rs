//! The components that Tierra reads and writes.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use hecs::Entity;
use tierra_core::sim::Tracking;

/// Asks for an entity to be tracked. The next tick replaces it with [`Tracked`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Track(pub Tracking);

/// The entities whose [`Tracked`] was dropped.
pub(crate) type Departures = Arc<Mutex<Vec<Entity>>>;

/// On every tracked entity. Removing it stops the tracking.
#[derive(Debug)]
pub struct Tracked {
    pub(crate) entity: Entity,
    pub(crate) departures: Departures,
}

// hecs has no hooks, and a drop is the one thing that every kind of despawn has in common.
impl Drop for Tracked {
    fn drop(&mut self) {
        self.departures
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self.entity);
    }
}

tierra_core::host::tier_observer! {
    /// Promotes the cells around an entity, which needs a position but need not be tracked.
    #[derive(Clone, Copy, Debug)]
    pub struct TierObserver;
}

/// On entities that are awake in the full tier, if that tier is marked, as it is by default.
#[derive(Debug)]
pub struct FullTier(());

/// On entities that are awake in the reduced tier, if that tier is marked.
#[derive(Debug)]
pub struct ReducedTier(());

/// On entities that are awake in the coarse tier, if that tier is marked.
#[derive(Debug)]
pub struct CoarseTier(());

/// On entities that are awake in the dormant tier, if that tier is marked.
#[derive(Debug)]
pub struct DormantTier(());

/// The tag that row reordering toggles.
pub(crate) struct Shelved;

/// Goes on and off with the marker `T`. A game cannot name it, so a marker without it is one that the
/// game has moved there.
pub(crate) struct Seal<T>(PhantomData<T>);

/// Lets this crate alone make a marker.
pub(crate) trait Marker: hecs::Component + Sized {
    const SEALED: (Self, Seal<Self>);
}

macro_rules! markers {
    ($($marker:ident),*) => {
        $(impl Marker for $marker { const SEALED: (Self, Seal<Self>) = (Self(()), Seal(PhantomData)); })*
    };
}

markers!(FullTier, ReducedTier, CoarseTier, DormantTier);
