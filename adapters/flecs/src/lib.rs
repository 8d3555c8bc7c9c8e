//! Tierra on [flecs](https://docs.rs/flecs_ecs): through plain calls on a [`Sim`], or inside
//! `world.progress()` through a [`Simulation`].
//!
//! ```
//! use tierra_flecs::{flecs_ecs::prelude::*, prelude::*};
//!
//! #[derive(Component, Clone)]
//! struct Pos([f32; 2]);
//!
//! impl PositionComponent for Pos {
//!     type Point = [f32; 2];
//!     fn position(&self) -> [f32; 2] { self.0 }
//!     fn set_position(&mut self, point: [f32; 2]) { self.0 = point }
//! }
//!
//! let world = World::new();
//! let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [1e3; 2], 32.0)?, Sweep::Off)?;
//! let drift = sim.dispatch("drift", Rates::new().every(Tier::Full, 1))?;
//! let sim = Simulation::install(&world, sim)?;
//! world.system::<&mut Pos>().tiered(&sim, drift).each(|at, step| at.0[0] += step.dt);
//!
//! let npc = world.entity().set(Pos([1.0, 0.0])).add(Track::id());
//! world.progress_time(0.5);
//! assert_eq!(npc.cloned::<&Pos>().0, [1.5, 0.0]);
//! # Ok::<(), SimError>(())
//! ```
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod binding;
mod columns;
mod components;
mod fields;
mod implied;
mod loan;
mod locks;
mod markers;
mod matches;
mod module;
mod query;
mod raw;
mod report;
#[cfg(feature = "save")]
mod save;
mod simulation;
mod storage;
mod system;

pub use agent::{
    Agent, AgentEvent, AgentStatus, AgentsFailed, Destination, Navigation, RealmNavigation,
    StrayDestination,
};
pub use components::{
    CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use fields::Fields;
pub use flecs_ecs;
pub use module::{AssignTiers, BeginTick, SimFailed, TickFault, TierraModule};
pub use query::Query;
pub use report::storage_report;
#[cfg(feature = "save")]
pub use save::SaveGame;
pub use simulation::Simulation;
pub use storage::Storage;
pub use system::{Tiered, TieredSystem};

/// A simulation over a flecs world whose entities keep their position in a `P`.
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

    #[cfg(feature = "save")]
    pub use crate::SaveGame as _;
    pub use crate::{
        Agent, AgentEvent, AgentStatus, Agents, AssignTiers, BeginTick, CoarseTier, Destination,
        DormantTier, FullTier, Navigation, ReducedTier, Sim, Simulation, TickFault, TierObserver,
        Tiered, TierraModule, Track, Tracked,
    };
}
