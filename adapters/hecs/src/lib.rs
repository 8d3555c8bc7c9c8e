//! Tierra on [hecs](https://docs.rs/hecs), through plain calls on a [`Sim`].
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod binding;
mod components;
mod prepared;
mod query;
mod report;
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

/// The names that most programs need.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        Agent, AgentStatus, Agents, CoarseTier, Destination, DormantTier, FullTier, ReducedTier,
        Sim, TierObserver, Track, Tracked,
    };
}
