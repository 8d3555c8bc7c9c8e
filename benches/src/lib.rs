//! Workloads shared by the scoreboard and the criterion groups.

pub mod board;
pub mod heap;
pub mod tile;
