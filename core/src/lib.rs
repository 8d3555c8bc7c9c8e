//! The part of Tierra that knows no ECS. Most programs depend on the `tierra` crate instead,
//! which re-exports this one beside the adapters.

pub mod delta;
pub mod path;
pub mod schedule;
pub mod space;
pub mod tile;
