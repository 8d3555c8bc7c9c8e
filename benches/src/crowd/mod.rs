//! How many agents of a dense crowd arrive: against plain PIBT, and in far tiers against the full
//! one. These rows count arrivals, so every run gives the same figures.

mod floor;
mod pibt;
mod rows;
mod scene;
mod stage;
mod trial;

pub use floor::{Floor, Spot};
pub use pibt::Pibt;
pub use rows::rows;
pub use scene::{Itinerary, Scene};
pub use stage::Stage;
use tierra::path::Moves;
use tierra::prelude::*;
pub use trial::{Entrant, Flow, Movers, Rules, Trial};

use crate::agent::Site;

/// The far tiers, each with its default period.
pub const FAR_TIERS: [(Tier, u32); 3] =
    [(Tier::Reduced, 4), (Tier::Coarse, 16), (Tier::Dormant, 64)];

/// A scene under plain PIBT.
pub fn baseline(scene: &Scene, seed: u64) -> Trial<'_, Pibt<'_>> {
    Trial::new(scene, seed, Rules::Steps, |starts| {
        Pibt::new(&scene.floor, starts, seed)
    })
}

/// A scene under Tierra, with every agent in `tier` and the default settings but for `swaps`.
pub fn ours(scene: &Scene, seed: u64, tier: Tier, swaps: bool) -> Trial<'_, Stage> {
    let rules = match FAR_TIERS.iter().find(|far| far.0 == tier) {
        Some(&(_, period)) => Rules::Batches { period },
        None if swaps => Rules::Batches { period: 0 },
        None => Rules::Steps,
    };
    Trial::new(scene, seed, rules, |starts| {
        let starts: Vec<_> = starts.iter().map(|&it| scene.floor.tile(it)).collect();
        let site = Site::new(scene.floor.map(), Moves::Four);
        Stage::new(site, &starts, tier, AgentSettings::new().swaps(swaps))
    })
}
