//! The part of Tierra that knows no ECS. Most programs depend on the `tierra` crate instead,
//! which re-exports this one beside the adapters.

pub mod agent;
pub mod delta;
pub mod path;
pub mod schedule;

mod realm;

#[cfg(feature = "conformance")]
pub mod conformance;
pub mod host;
pub mod prelude;
pub mod sim;
pub mod space;
pub mod storage;
pub mod tier;
pub mod tile;
