//! One world on several simulations, which may run on different machines. It needs the `serde`
//! feature.
//!
//! A [`Partition`] gives each [`Shard`] an area. Between two ticks, a shard sends one letter to
//! each neighbour and waits for theirs. A letter holds the entities that change owner, mirrors of
//! those near the line, observers and tile edits. A [`Transport`] keeps the letters in a log, so a
//! shard that has died loads its checkpoint and runs the same ticks again.

mod arrivals;
mod border;
mod channels;
mod doors;
mod edits;
mod error;
mod letter;
mod partition;
mod post;
mod report;
mod settings;
#[allow(clippy::module_inception, reason = "it is named after its type")]
mod shard;
mod transport;

pub use channels::Channels;
pub use error::ShardError;
pub use partition::{Partition, ShardId};
pub use report::{Handover, ShardReport, ShardStats};
pub use settings::ShardSettings;
pub use shard::Shard;
pub use transport::{Transport, TransportError};
