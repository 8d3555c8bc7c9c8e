//! The distances at which an observer promotes and releases cells.

use super::zone::check_radius;
use super::{Tier, TierError};

/// Concentric zones that follow an observer.
///
/// A cell rises to a ring's tier once its nearest point is within `enter` of the observer, and
/// keeps that tier until it is further than `leave`. The gap stops an observer that dithers on a
/// boundary from flipping cells back and forth.
///
/// ```
/// use tierra_core::tier::{Rings, Tier};
///
/// let rings = Rings::new().ring(Tier::Full, 32.0, 40.0)?.ring(Tier::Coarse, 200.0, 240.0)?;
/// # Ok::<(), tierra_core::tier::TierError>(())
/// ```
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "RingsWire", into = "RingsWire"))]
pub struct Rings(pub(super) [(f64, f64); 3]);

/// The tiers that can have a ring, in the order in which [`Rings`] holds their distances.
pub(super) const RINGED: [Tier; 3] = [Tier::Coarse, Tier::Reduced, Tier::Full];
/// The distances of a ring that is not there. Every tick copies and compares each observer's
/// rings, and options would double their size.
pub(super) const NO_RING: (f64, f64) = (-1.0, -1.0);

impl Rings {
    /// No rings yet.
    pub const fn new() -> Self {
        Self([NO_RING; 3])
    }

    /// Adds the ring for `tier`, or replaces it.
    pub fn ring(mut self, tier: Tier, enter: f64, leave: f64) -> Result<Self, TierError> {
        if tier == Tier::Dormant {
            return Err(TierError::DormantRing);
        }
        if check_radius(enter)? > check_radius(leave)? {
            return Err(TierError::Ring { tier, enter, leave });
        }
        self.0[tier as usize - 1] = (enter, leave);
        Ok(self)
    }

    /// The enter and leave distances of the ring for `tier`.
    #[inline]
    pub fn get(&self, tier: Tier) -> Option<(f64, f64)> {
        Some(self.0[(tier as usize).checked_sub(1)?]).filter(|&it| it != NO_RING)
    }

    fn by_tier(&self) -> [Option<(f64, f64)>; 4] {
        Tier::ALL_ASCENDING.map(|tier| self.get(tier))
    }
}

impl Default for Rings {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Rings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Rings").field(&self.by_tier()).finish()
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename = "Rings")]
struct RingsWire([Option<(f64, f64)>; 4]);

#[cfg(feature = "serde")]
impl TryFrom<RingsWire> for Rings {
    type Error = TierError;

    fn try_from(wire: RingsWire) -> Result<Self, TierError> {
        Tier::ALL.into_iter().try_fold(Self::new(), |rings, tier| {
            wire.0[tier as usize].map_or(Ok(rings), |(enter, leave)| rings.ring(tier, enter, leave))
        })
    }
}

#[cfg(feature = "serde")]
impl From<Rings> for RingsWire {
    fn from(rings: Rings) -> Self {
        Self(rings.by_tier())
    }
}
