//! Tierra on [Bevy](https://bevy.org): a [`TierraPlugin`] for an app, or plain calls on a [`Sim`]
//! for a bare world.
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod claim;
mod columns;
mod components;
mod param;
mod plugin;
mod position;
mod prepared;
mod query;
#[cfg(feature = "reflect")]
mod reflect;
mod report;
mod rows;
mod source;
mod storage;
mod tracked;
mod warm;

pub use agent::{Agent, AgentEvent, AgentStatus, Destination, Navigation, Tiles};
#[cfg(feature = "reflect")]
pub use bevy_reflect;
pub use components::{CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track};
pub use param::Tiered;
pub use plugin::{Simulation, TickFault, TierraPlugin, TierraSystems};
pub use position::{Position, WorldTransform};
pub use query::Query;
pub use report::storage_report;
pub use source::Filtered;
pub use storage::Storage;
pub use tracked::Tracked;
pub use {bevy_app, bevy_ecs, bevy_time, bevy_transform};

/// A simulation over a Bevy world whose entities keep their position in a `P`, or by default in
/// their `Transform`.
pub type Sim<P = WorldTransform> = tierra_core::sim::Sim<Storage<P>>;

/// The path agents of a [`Sim`], on a tile world whose schema is `T`.
///
/// Their components are [`Agent`], [`Destination`] and [`AgentStatus`].
pub type Agents<T, P = WorldTransform> = tierra_core::agent::Agents<Storage<P>, T>;

/// The names that most programs need. None of them clashes with Bevy's prelude.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        Agent, AgentEvent, AgentStatus, Agents, CoarseTier, Destination, DormantTier, Filtered,
        FullTier, Navigation, ReducedTier, Sim, Simulation, TickFault, TierObserver, Tiered,
        TierraPlugin, TierraSystems, Tiles, Track, Tracked, WorldTransform,
    };
}
