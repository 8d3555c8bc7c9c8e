//! Tierra on [flecs](https://docs.rs/flecs_ecs): through plain calls on a [`Sim`], or inside
//! `world.progress()` through a [`Simulation`].

mod binding;
mod components;
mod fields;
mod locks;
mod matches;
mod module;
mod query;
mod raw;
mod report;
mod simulation;
mod storage;
mod system;

pub use components::{
    CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use fields::Fields;
pub use flecs_ecs;
pub use module::{AssignTiers, BeginTick, LastReport, SimFailed, TickFault, TierraModule};
pub use query::Query;
pub use report::storage_report;
pub use simulation::Simulation;
pub use storage::Storage;
pub use system::{Tiered, TieredSystem};

/// A simulation over a flecs world whose entities keep their position in a `P`.
pub type Sim<P, Marker = ()> = tierra_core::sim::Sim<Storage<P, Marker>>;

/// The names that most programs need.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        AssignTiers, BeginTick, CoarseTier, DormantTier, FullTier, ReducedTier, Sim, Simulation,
        TierObserver, Tiered, TierraModule, Track, Tracked,
    };
}
