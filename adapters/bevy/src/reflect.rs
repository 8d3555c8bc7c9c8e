//! The forms in which scenes hold components whose fields belong to the core.

use serde::{Deserialize, Serialize};
use tierra_core::sim::{RealmId, Tracking};
use tierra_core::tier::{Rings, Tier, TierError};

use crate::{TierObserver, Track};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedTrack {
    key: u64,
    realm: u32,
    categories: u32,
}

impl From<Track> for SavedTrack {
    fn from(Track(tracking): Track) -> Self {
        Self {
            key: tracking.key,
            realm: tracking.realm.get(),
            categories: tracking.categories,
        }
    }
}

impl From<SavedTrack> for Track {
    fn from(saved: SavedTrack) -> Self {
        let tracking = Tracking::new().key(saved.key).categories(saved.categories);
        Self(tracking.realm(RealmId::new(saved.realm)))
    }
}

/// Each ring is its enter and leave distance.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedObserver {
    realm: u32,
    full: Option<(f64, f64)>,
    reduced: Option<(f64, f64)>,
    coarse: Option<(f64, f64)>,
}

impl From<TierObserver> for SavedObserver {
    fn from(observer: TierObserver) -> Self {
        Self {
            realm: observer.realm.get(),
            full: observer.rings.get(Tier::Full),
            reduced: observer.rings.get(Tier::Reduced),
            coarse: observer.rings.get(Tier::Coarse),
        }
    }
}

impl TryFrom<SavedObserver> for TierObserver {
    type Error = TierError;

    fn try_from(saved: SavedObserver) -> Result<Self, TierError> {
        let mut rings = Rings::new();
        for (tier, ring) in [
            (Tier::Full, saved.full),
            (Tier::Reduced, saved.reduced),
            (Tier::Coarse, saved.coarse),
        ] {
            if let Some((enter, leave)) = ring {
                rings = rings.ring(tier, enter, leave)?;
            }
        }
        Ok(Self::in_realm(RealmId::new(saved.realm), rings))
    }
}
