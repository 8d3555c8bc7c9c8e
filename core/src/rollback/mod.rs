//! Checksums for lockstep, and snapshots for rollback. It needs the `serde` feature.
//!
//! Name the [`Parts`] of a game, and hand them to [`Checksums`] to compare peers, or to
//! [`Snapshots`] to go back a few frames. Tierra rewinds its own state and components. The game
//! rewinds its own components, positions included, and spawns and despawns as it is told.

mod checksums;
mod digest;
mod error;
mod fold;
mod land;
mod parts;
mod snapshots;

pub use checksums::Checksums;
pub use digest::{Difference, Digest, DigestPart};
pub use error::RollbackError;
pub use parts::Parts;
pub use snapshots::{Snapshots, Turnover};
