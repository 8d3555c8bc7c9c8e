//! Tile deltas: a collector beside the world publishes frames, and readers take them.

mod collector;
mod feed;
mod frame;
mod payload;
mod reader;

pub use collector::{Collector, DeltaError};
pub use frame::{Frame, Patch};
pub use reader::Reader;
