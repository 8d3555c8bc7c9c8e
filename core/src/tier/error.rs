//! What the settings of this module refuse.

use super::{Rates, Tier};
use crate::space::GridError;

/// Why a zone, a rate or another tier setting was refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum TierError {
    /// A point or a cell is invalid.
    #[error(transparent)]
    Grid(#[from] GridError),
    /// A radius is negative or not finite.
    #[error("a radius must be finite and not negative, but is {0}")]
    Radius(f64),
    /// A box's minimum exceeds its maximum.
    #[error("the box's minimum {min:?} exceeds its maximum {max:?}")]
    InvertedBox { min: [f64; 3], max: [f64; 3] },
    /// A ring would be left before it is entered.
    #[error("the {tier} ring's leave distance {leave} is below its enter distance {enter}")]
    Ring { tier: Tier, enter: f64, leave: f64 },
    /// A ring was asked for the dormant tier, which nothing can be promoted to.
    #[error("a ring promotes, so it cannot be dormant")]
    DormantRing,
    /// A set of tiers is empty.
    #[error("the set of tiers is empty")]
    NoTiers,
    /// A period is 0 or above [`Rates::MAX_PERIOD`].
    #[error(
        "a period must be between 1 and {} ticks, but is {period}",
        Rates::MAX_PERIOD
    )]
    Period { period: u32 },
    /// One tier was given two different periods.
    #[error("the {tier} tier was given the periods {first} and {second}")]
    TwoPeriods { tier: Tier, first: u32, second: u32 },
    /// A setting that must be positive is zero.
    #[error("{0} must not be zero")]
    Zero(&'static str),
    /// The governor's range of ring scales is invalid.
    #[error("ring scales must be finite with 0 < min <= max, but are {min}..={max}")]
    RingScales { min: f64, max: f64 },
}
