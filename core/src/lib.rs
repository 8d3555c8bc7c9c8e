//! The part of Tierra that knows no ECS. Most programs depend on the `tierra` crate instead,
//! which re-exports this one beside the adapters.
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod agent;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod delta;
#[cfg(feature = "diagnostics")]
pub mod diagnostics;
pub mod host;
pub mod path;
pub mod prelude;
#[cfg(feature = "serde")]
pub mod rollback;
#[cfg(feature = "serde")]
pub mod save;
pub mod schedule;
#[cfg(feature = "serde")]
pub mod shard;
pub mod sim;
pub mod space;
pub mod storage;
pub mod tier;
pub mod tile;

mod ids;
mod trace;
mod util;
