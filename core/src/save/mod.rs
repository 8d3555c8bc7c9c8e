//! Saving a simulation, and resuming it exactly. It needs the `serde` feature.
//!
//! Each part of Tierra gives its state as a `Saved…` value, which implements serde's traits. Put
//! those in one struct with your own components, and [`write()`] it. To resume, [`read`] it, spawn
//! your entities, and call each part's `restore`. A restore checks all of its data first, and
//! changes nothing if it fails.

mod error;
mod file;
mod hints;
mod sim;
mod v1;
mod v2;
mod versions;

pub use error::SaveError;
pub use file::{FORMAT_VERSION, from_bytes, read, to_bytes, write};
pub use sim::SavedSim;

pub use crate::agent::save::SavedAgents;
pub use crate::tile::edit::save::SavedBatch;
pub use crate::tile::save::SavedTiles;

pub(crate) use crate::util::MAX_COUNT;

/// Refuses saved data that breaks a rule of `part`.
#[inline]
pub(crate) fn ensure(holds: bool, part: &'static str) -> Result<(), SaveError> {
    Ok(crate::util::ensure(holds, part)?)
}
