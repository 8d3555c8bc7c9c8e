//! Immutable frames of tile changes, for renderers and other consumers that keep a copy.
//!
//! A [`Collector`] beside the world publishes [`Frame`]s. Each [`Reader`] takes them at its own
//! pace, on any thread, and never touches the world.

mod collector;
mod feed;
mod frame;
mod reader;
mod tiles;

pub use collector::{Collector, DeltaError};
pub use frame::{Frame, Patch};
pub use reader::Reader;
