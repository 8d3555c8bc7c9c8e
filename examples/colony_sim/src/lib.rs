//! A colony that uses every part of Tierra, and knows its ECS only as a [`Host`].
//!
//! Colonists claim goods in yards, haul them to depots, and go home to sleep. Carts and birds make
//! their rounds, and raiders may come. Builders fence off plots and clear them again.
//! A camera decides who walks at full rate. A [`Screen`] sees only delta frames.

mod builders;
mod cast;
mod colony;
mod errands;
mod founding;
mod hauling;
mod host;
pub mod hosts;
mod land;
mod save;
mod screen;

pub use cast::Role;
pub use colony::{Camera, Colony, TICK_RATE};
pub use founding::Charter;
pub use hauling::Trade;
pub use host::{Entity, Host, World};
pub use land::{Effort, Fence, Land, Site, Wall};
pub use screen::{Figure, Screen, blend};

/// The size of the town that is generated when no map is given. It has 16 tiles or more for each
/// colonist, up to 4,096 × 4,096.
pub fn town_for(colonists: usize) -> [u32; 2] {
    let side = (4 * colonists.min(1 << 20).isqrt() as u32).next_multiple_of(32);
    [side.max(256), side.max(160)]
}

/// A generator for one decision. It depends on nothing that happened before, so none is saved.
fn dice(seed: u64, subject: u64, turn: u64) -> fastrand::Rng {
    let mix = |state: u64, word: u64| fastrand::Rng::with_seed(state ^ word).u64(..);
    fastrand::Rng::with_seed([seed, subject, turn].into_iter().fold(0, mix))
}
