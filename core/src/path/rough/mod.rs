//! Routes that are nearly the cheapest, for a small part of the work of an exact search.
//!
//! The map is cut into *clusters* of 256 tiles. A few of the steps out of each are chosen as its
//! *exits*, and the tiles that they start on are its *gates*. A cluster keeps, for each gate, the
//! way there from each of its tiles. A search goes from exit to exit, steered by each gate's
//! distance from a few *landmarks*, and the tables then turn its answer into steps.
//!
//! A cluster's tables depend only on the present map, so a save holds a fingerprint in their
//! place. Landmark distances outlive edits, so they are saved. They only steer: however wrong
//! they are, a route is found if there is one, and it can be walked.

mod access;
mod cluster;
mod directory;
mod ends;
mod exits;
mod graph;
mod landmarks;
mod layout;
mod line;
mod map;
mod meter;
mod refine;
#[cfg(feature = "serde")]
pub(super) mod save;
mod search;
mod steer;
mod table;
#[cfg(all(test, feature = "serde"))]
mod tests;

pub use map::RoughMap;
pub use search::{Quality, RoughOutcome, RoughSearch};
