//! What a shard refuses, or cannot go on with.

use super::{ShardId, TransportError};
use crate::save::SaveError;
use crate::sim::SimError;

/// Why a call on a shard failed. An [exchange](super::Shard::exchange) that fails has lost nothing,
/// and the next call goes on where it stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum ShardError {
    /// A count is zero or above that of the cells, or there are too many shards in all.
    #[error("a grid of {cells:?} cells cannot be cut into {counts:?} shards")]
    Counts { counts: [u32; 3], cells: [u32; 3] },
    /// The border is negative, not finite, or would reach past a neighbour.
    #[error(
        "the strip ({strip}) and twice the hysteresis ({hysteresis}) must each be at least 0, \
         and together less than {most}"
    )]
    Border {
        strip: f64,
        hysteresis: f64,
        most: f64,
    },
    /// The partition has no shard with this id.
    #[error("the partition has no {0}")]
    NoSuchShard(ShardId),
    /// The game's parts or its saver cannot be a shard's.
    #[error("this game cannot be a shard: {0}")]
    Setup(String),
    /// The simulation has not ticked since the last exchange, or has ticked more than once, or
    /// ticked before that exchange was complete.
    #[error("the next exchange is due in tick {expected}, but the simulation is in tick {found}")]
    OutOfStep { expected: u64, found: u64 },
    /// These neighbours' letters did not come within the patience.
    #[error("still waiting for {} to finish tick {tick}", list(shards))]
    Stalled { shards: Vec<ShardId>, tick: u64 },
    /// A message of this shard, or its checkpoint, was made by a game that differs from this one.
    #[error("{shard} has another {what}")]
    Mismatch { shard: ShardId, what: &'static str },
    /// This shard hands over an entity that needs a dispatch, a realm or a movement class which is
    /// missing here. Its letter is kept for the next call.
    #[error("an entity from {shard} cannot be taken in: {cause}")]
    Unfit { shard: ShardId, cause: SaveError },
    /// A message does not match its checksum, or makes no sense. It has been passed over.
    #[error("a damaged message has come: {0}")]
    Damaged(String),
    /// A later letter of this shard has come, but the one for this tick has not within the
    /// patience. It is lost or was damaged, unless the transport is still sending it again.
    #[error("the letter of {shard} for tick {tick} is missing from the log")]
    Lost { shard: ShardId, tick: u64 },
    /// A neighbour does not go on from the letters that were read here.
    #[error(
        "{shard} has taken another course before tick {tick}: its game did not repeat itself \
         after a restart, or two processes run it"
    )]
    Diverged { shard: ShardId, tick: u64 },
    /// The shard has run before, and kept no checkpoint to resume from.
    #[error("{0} has run before without checkpoints, so it cannot resume")]
    NoCheckpoint(ShardId),
    /// The transport failed.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// An entity or a checkpoint cannot be saved or restored.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// The simulation refused.
    #[error(transparent)]
    Sim(#[from] SimError),
}

fn list(shards: &[ShardId]) -> String {
    Vec::from_iter(shards.iter().map(ShardId::to_string)).join(" and ")
}
