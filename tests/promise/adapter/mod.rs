//! A home-made adapter: the micro ECS's, as the first release had it.
#![allow(dead_code, reason = "the program uses only a part of the adapter")]

mod agent;
mod components;
mod fetch;
mod query;
mod storage;

pub use components::{
    CoarseTier, DormantTier, FullTier, InTier, ReducedTier, TierObserver, Track, Tracked,
};
pub use fetch::Fetch;
pub use storage::Storage;

pub type Sim<P> = tierra_core::sim::Sim<Storage<P>>;
