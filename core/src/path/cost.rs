//! Exact path costs.

use std::fmt;

/// A straight step onto a tile of cost 1.
pub(super) const STRAIGHT: u64 = 5741;
/// A diagonal one. 8119/5741 is a convergent of √2, within 1.1e-8 of it.
pub(super) const DIAGONAL: u64 = 8119;

/// The cost of a step or a path, in fixed point so that every platform agrees on it.
///
/// A step costs less than 2²⁹ units and a map has at most 2³⁰ tiles, so no path can overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cost(pub(super) u64);

impl Cost {
    /// The cost of staying put.
    pub const ZERO: Self = Self(0);
    /// A straight step onto a tile of cost 1: 5,741 units.
    pub const STRAIGHT: Self = Self(STRAIGHT);
    /// A diagonal step onto a tile of cost 1: 8,119 units, which is √2 to eight digits.
    pub const DIAGONAL: Self = Self(DIAGONAL);

    /// The cost of so many fixed-point units.
    #[inline]
    pub const fn from_units(units: u64) -> Self {
        Self(units)
    }

    /// The exact value, for sums and comparisons.
    #[inline]
    pub const fn units(self) -> u64 {
        self.0
    }

    /// The value in straight steps of cost 1.
    #[inline]
    pub fn as_f64(self) -> f64 {
        self.0 as f64 / STRAIGHT as f64
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_f64().fmt(f)
    }
}

/// The cost of the cheapest eight-way walk over open ground.
#[inline]
pub(super) fn octile(dx: u32, dy: u32) -> u64 {
    u64::from(dx.max(dy)) * STRAIGHT + u64::from(dx.min(dy)) * (DIAGONAL - STRAIGHT)
}
