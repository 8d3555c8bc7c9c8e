//! Tierra on [hecs](https://docs.rs/hecs), through plain calls on a [`Sim`].
//!
//! ```
//! use tierra_hecs::{hecs::World, prelude::*};
//!
//! let mut world = World::new();
//! let mut sim = Sim::<[f32; 2]>::new(Grid::flat([0.0; 2], [1e3; 2], 32.0)?, Sweep::Off)?;
//! sim.tiers().reset(Tier::Dormant).promote(Zone::sphere([0.0; 2], 50.0)?, Tier::Full);
//! let drift = sim.dispatch("drift", Rates::new().every(Tier::Full, 1))?;
//! let [near, far] = [1.0_f32, 900.0].map(|x| world.spawn(([x, 0.0], Track::default())));
//!
//! sim.tick(&mut world, 0.5)?;
//! sim.query::<&mut [f32; 2]>(&mut world, drift)?.for_each(|at, step| at[0] += step.dt);
//! assert_eq!([near, far].map(|it| world.get::<&[f32; 2]>(it).unwrap()[0]), [1.5, 900.0]);
//! # Ok::<(), SimError>(())
//! ```
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod binding;
mod components;
mod prepared;
mod query;
mod report;
#[cfg(feature = "save")]
mod save;
mod storage;

pub use agent::AgentStatus;
pub use components::{
    CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use hecs;
pub use query::Query;
pub use report::storage_report;
pub use storage::Storage;
pub use tierra_core::agent::{Agent, Destination};

/// A simulation over a hecs world whose entities keep their position in a `P`.
pub type Sim<P, Marker = ()> = tierra_core::sim::Sim<Storage<P, Marker>>;

/// The path agents of a [`Sim`], on a tile world whose schema is `T`.
///
/// Their components are [`Agent`], [`Destination`] and [`AgentStatus`].
pub type Agents<T, P, Marker = ()> = tierra_core::agent::Agents<Storage<P, Marker>, T>;

/// The tile worlds and path agents of many realms.
pub type Boards<T, P, Marker = ()> = tierra_core::agent::Boards<Storage<P, Marker>, T>;

/// Says what a save holds, and saves or loads a game in one call.
#[cfg(feature = "save")]
pub type Saver<P, Marker = ()> = tierra_core::save::Saver<Storage<P, Marker>>;

/// The names that most programs need.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        Agent, AgentStatus, Agents, CoarseTier, Destination, DormantTier, FullTier, ReducedTier,
        Sim, TierObserver, Track, Tracked,
    };
}
