//! Entity deltas.
//!
//! A tick only copies the positions that it checked into a [`store`], and notes which of the cells
//! that readers hold may have changed. A reader turns the cells in its area into shared, immutable
//! bins, keeps those that it has shown, and compares them with the new ones. So it gets the net
//! change at any pace and over any move of its area, and nothing is sorted or compared for a cell
//! that nobody looks at.

mod feed;
mod filter;
mod frame;
mod merge;
mod packed;
mod positions;
mod reader;
mod replica;
mod store;

pub use frame::{EntityFrame, Sighting};
pub use packed::{EntityReceiver, EntitySender};
pub use reader::EntityReader;
pub use replica::EntityReplica;

pub(crate) use feed::{EntityFeed, Standing};
