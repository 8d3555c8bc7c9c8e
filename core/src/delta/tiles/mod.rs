//! Tile deltas: a collector beside the world publishes frames, and readers take them.

mod collector;
mod feed;
mod frame;
mod packed;
mod payload;
mod piece;
mod reader;
mod replica;

pub use collector::{Collector, DeltaError};
pub use frame::{Frame, Patch};
pub use packed::{TileReceiver, TileSender};
pub use reader::Reader;
pub use replica::TileReplica;
