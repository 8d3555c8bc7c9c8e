//! One tier, and a set of tiers.

use std::fmt;
use std::ops::BitOr;

/// How much attention a cell gets. A higher tier compares greater.
///
/// The names carry no rates: each dispatch chooses its own with [`Rates`](super::Rates).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Tier {
    /// Out of reach; usually not simulated.
    Dormant,
    /// Far away; usually simulated about once a second.
    Coarse,
    /// Near; usually simulated every few ticks.
    Reduced,
    /// In view; usually simulated every tick.
    Full,
}

impl Tier {
    /// Every tier, highest first.
    pub const ALL: [Self; 4] = [Self::Full, Self::Reduced, Self::Coarse, Self::Dormant];
    /// Every tier, in the order of arrays that `tier as usize` indexes.
    pub(crate) const ALL_ASCENDING: [Self; 4] =
        [Self::Dormant, Self::Coarse, Self::Reduced, Self::Full];
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["dormant", "coarse", "reduced", "full"][*self as usize])
    }
}

/// Any number of tiers, written `Tier::Full | Tier::Reduced`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TierSet(u8);

impl TierSet {
    /// No tier.
    pub const EMPTY: Self = Self(0);
    /// All four tiers.
    pub const ALL: Self = Self(0b1111);

    /// Whether `tier` is in the set.
    #[inline]
    pub const fn contains(self, tier: Tier) -> bool {
        self.0 >> tier as u8 & 1 == 1
    }

    /// Whether the set has no tier.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The tiers in the set, highest first.
    pub fn iter(self) -> impl Iterator<Item = Tier> {
        Tier::ALL
            .into_iter()
            .filter(move |&tier| self.contains(tier))
    }
}

impl From<Tier> for TierSet {
    fn from(tier: Tier) -> Self {
        Self(1 << tier as u8)
    }
}

impl FromIterator<Tier> for TierSet {
    fn from_iter<I: IntoIterator<Item = Tier>>(tiers: I) -> Self {
        tiers.into_iter().fold(Self::EMPTY, BitOr::bitor)
    }
}

impl<T: Into<TierSet>> BitOr<T> for TierSet {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<TierSet>> BitOr<T> for Tier {
    type Output = TierSet;

    fn bitor(self, other: T) -> TierSet {
        TierSet::from(self) | other
    }
}

impl fmt::Debug for TierSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
