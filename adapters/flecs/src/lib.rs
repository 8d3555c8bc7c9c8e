//! Tierra on [flecs](https://docs.rs/flecs_ecs): through plain calls on a [`Sim`], or inside
//! `world.progress()` through a [`Simulation`].
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod binding;
mod columns;
mod components;
mod fields;
mod loan;
mod locks;
mod matches;
mod module;
mod query;
mod raw;
mod report;
mod simulation;
mod storage;
mod system;

pub use agent::{Agent, AgentEvent, AgentStatus, AgentsFailed, Destination, Navigation};
pub use components::{
    CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use fields::Fields;
pub use flecs_ecs;
pub use module::{AssignTiers, BeginTick, SimFailed, TickFault, TierraModule};
pub use query::Query;
pub use report::storage_report;
pub use simulation::Simulation;
pub use storage::Storage;
pub use system::{Tiered, TieredSystem};

/// A simulation over a flecs world whose entities keep their position in a `P`.
pub type Sim<P, Marker = ()> = tierra_core::sim::Sim<Storage<P, Marker>>;

/// The path agents of a [`Sim`], on a tile world whose schema is `T`.
///
/// Their components are [`Agent`], [`Destination`] and [`AgentStatus`].
pub type Agents<T, P, Marker = ()> = tierra_core::agent::Agents<Storage<P, Marker>, T>;

/// The names that most programs need.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        Agent, AgentEvent, AgentStatus, Agents, AssignTiers, BeginTick, CoarseTier, Destination,
        DormantTier, FullTier, Navigation, ReducedTier, Sim, Simulation, TickFault, TierObserver,
        Tiered, TierraModule, Track, Tracked,
    };
}
