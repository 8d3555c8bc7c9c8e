//! The ways in which one scene is varied.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tierra::path::Moves;
use tierra::prelude::*;

use crate::land::Tile;

/// Where a scene's x axis points on the real map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facing {
    East,
    West,
    South,
    North,
}

impl Facing {
    /// The real tile for one of a scene that is `width` wide.
    pub fn apply(self, [x, y]: Tile, width: i32) -> Tile {
        match self {
            Self::East => [x, y],
            Self::West => [width - 1 - x, y],
            Self::South => [y, x],
            Self::North => [y, width - 1 - x],
        }
    }

    pub fn undo(self, [x, y]: Tile, width: i32) -> Tile {
        match self {
            Self::North => [width - 1 - y, x],
            _ => self.apply([x, y], width),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub facing: Facing,
    pub moves: Moves,
    pub tier: Tier,
    pub swaps: bool,
}

/// Four-way moves in the full tier, with swaps.
pub const PLAIN: Setup = Setup::new(Facing::East, Moves::Four, Tier::Full);

/// The full tier, with each facing and both move sets.
pub const NEAR: [Setup; 4] = [
    PLAIN,
    Setup::new(Facing::West, Moves::Eight, Tier::Full),
    Setup::new(Facing::North, Moves::Four, Tier::Full),
    Setup::new(Facing::South, Moves::Eight, Tier::Full),
];

pub const REDUCED: Setup = Setup::new(Facing::South, Moves::Eight, Tier::Reduced);
pub const COARSE: Setup = Setup::new(Facing::East, Moves::Four, Tier::Coarse);
pub const DORMANT: Setup = Setup::new(Facing::North, Moves::Four, Tier::Dormant);
pub const FAR: [Setup; 3] = [REDUCED, COARSE, DORMANT];

/// Pointy and flat hexes. The other facings are mirror images, which have other neighbours.
pub const HEXES: [Setup; 2] = [
    Setup::new(Facing::East, Moves::Hex, Tier::Full),
    Setup::new(Facing::South, Moves::Hex, Tier::Full),
];

pub fn near_and_far() -> impl Iterator<Item = Setup> + Clone {
    NEAR.into_iter().chain(FAR)
}

impl Setup {
    const fn new(facing: Facing, moves: Moves, tier: Tier) -> Self {
        Self {
            facing,
            moves,
            tier,
            swaps: true,
        }
    }

    pub fn moves(self, moves: Moves) -> Self {
        Self { moves, ..self }
    }

    pub fn eight_way(self) -> Self {
        self.moves(Moves::Eight)
    }

    pub fn tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }

    pub fn no_swaps(mut self) -> Self {
        self.swaps = false;
        self
    }

    /// The ticks by which the tier may be late: its default period, or none in the full tier.
    pub fn slack(self) -> u32 {
        match self.tier {
            Tier::Full => 0,
            Tier::Reduced => 4,
            Tier::Coarse => 16,
            Tier::Dormant => 64,
        }
    }
}

/// Every pair of one from each list.
pub fn pairs<A: Copy, B>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B> + Clone,
) -> impl Iterator<Item = (A, B)> {
    (first.into_iter()).flat_map(move |a| second.clone().into_iter().map(move |b| (a, b)))
}

/// Tries every variant, and then names all that failed.
#[track_caller]
pub fn each<V: Debug>(variants: impl IntoIterator<Item = V>, check: impl Fn(V)) {
    let failure = |variant: V| {
        let name = format!("{variant:?}");
        let panic = catch_unwind(AssertUnwindSafe(|| check(variant))).err()?;
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Some(format!("\n- {name}: {}", message.unwrap_or("a panic")))
    };
    let failures: String = variants.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "these variants failed:{failures}");
}
