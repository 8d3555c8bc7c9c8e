//! A colony that uses every part of Tierra, and knows its ECS only as a [`Host`].
//!
//! Colonists haul goods from yards to depots, and go home to sleep. Builders fence off plots and
//! clear them again. A camera decides who walks at full rate. A [`Screen`] sees only delta frames.

mod builders;
mod colony;
mod founding;
mod hauling;
mod host;
pub mod hosts;
mod land;
mod save;
mod screen;

pub use colony::{Camera, Colony, TICK_RATE};
pub use founding::Charter;
pub use hauling::Trade;
pub use host::{Entity, Host, World};
pub use land::{Fence, Land, Site, Wall};
pub use screen::{Figure, Screen, blend};

/// The size of the town that is generated when no map is given.
pub const TOWN: [u32; 2] = [256, 160];

/// A generator for one decision. It depends on nothing that happened before, so none is saved.
fn dice(seed: u64, subject: u64, turn: u64) -> fastrand::Rng {
    let mix = |state: u64, word: u64| fastrand::Rng::with_seed(state ^ word).u64(..);
    fastrand::Rng::with_seed([seed, subject, turn].into_iter().fold(0, mix))
}
