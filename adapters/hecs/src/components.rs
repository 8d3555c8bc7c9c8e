//! The components that Tierra reads and writes.

use std::sync::{Arc, Mutex, PoisonError};

use hecs::Entity;
use tierra_core::sim::{RealmId, Tracking};
use tierra_core::tier::Rings;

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

/// Promotes the cells around an entity, which needs a position but need not be tracked.
#[derive(Clone, Copy, Debug)]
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

/// Lets this crate alone make a marker.
pub(crate) trait Marker: hecs::Component {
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
