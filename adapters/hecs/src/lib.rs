//! Tierra on [hecs](https://docs.rs/hecs), through plain calls on a [`Sim`].

mod binding;
mod components;
mod prepared;
mod query;
mod report;
mod storage;

pub use components::{
    CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use hecs;
pub use query::Query;
pub use report::storage_report;
pub use storage::Storage;

/// A simulation over a hecs world whose entities keep their position in a `P`.
pub type Sim<P, Marker = ()> = tierra_core::sim::Sim<Storage<P, Marker>>;

/// The names that most programs need.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        CoarseTier, DormantTier, FullTier, ReducedTier, Sim, TierObserver, Track, Tracked,
    };
}
