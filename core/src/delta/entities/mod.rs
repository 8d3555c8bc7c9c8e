//! Entity deltas.
//!
//! Each tick publishes a realm as shared, copy-on-write bins of entities. A reader keeps the bins
//! that it has shown, and compares them with the new ones. So it gets the net change at any pace
//! and over any move of its area, and the simulation does no work per reader.

mod feed;
mod frame;
mod reader;

pub use frame::{EntityFrame, Sighting};
pub use reader::EntityReader;

pub(crate) use feed::EntityFeed;
