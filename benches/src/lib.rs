//! Workloads shared by the scoreboard and the criterion groups.

pub mod agent;
pub mod board;
pub mod crowd;
pub mod delta;
pub mod designs;
#[cfg(feature = "flecs")]
pub mod flecs_heap;
pub mod heap;
pub mod order;
pub mod path;
pub mod plan;
pub mod rollback;
pub mod save;
#[cfg(feature = "nats")]
pub mod shard;
pub mod space;
pub mod tier;
pub mod tile;
