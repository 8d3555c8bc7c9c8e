//! Saving a simulation, and resuming it. It needs the `serde` feature.
//!
//! Each part of Tierra gives its state as a `Saved…` value, which implements serde's traits. Put
//! those in one struct with your own components, and save it with [`write_checked`]. To resume,
//! [`read`] it, spawn your entities, and call each part's `restore`. A restore checks all of its
//! data first, and changes nothing if it fails.
//!
//! The release that wrote a save resumes it tick for tick. A later one keeps every fact, and may
//! plan routes again. A [`Migration`] opens the tiles of a game whose schema has changed.

mod agents;
mod batch;
mod codec;
mod error;
mod facts;
mod file;
mod game;
mod hints;
mod migration;
mod orders;
mod sim;
mod small_list;
mod strict;
mod tiles;
mod travel;
mod travel_agents;
mod v1;
mod v2;
mod versions;

pub use agents::SavedAgents;
pub use batch::SavedBatch;
pub use error::SaveError;
pub(crate) use facts::FactReader;
pub use file::{
    FORMAT_VERSION, from_bytes, read, to_bytes, to_bytes_checked, write, write_checked,
};
pub(crate) use game::{Cargo, Change, Ground, Known, Unpacked};
pub use game::{GameParts, SaveHost, Saver, Stores};
pub use migration::Migration;
pub use sim::SavedSim;
pub use tiles::SavedTiles;
pub use travel::SavedEntity;
