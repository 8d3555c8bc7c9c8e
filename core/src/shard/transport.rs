//! What carries a shard's messages, and keeps them for a replay.

use std::error::Error;
use std::time::Duration;

use super::ShardId;

/// Gives each shard of one world an *inbox*, which is a log of messages, and a place for its
/// checkpoint. One value serves one shard.
///
/// A message must arrive at least once. Shards pass over repeats, and put the messages of two
/// consecutive ticks in order themselves. Every method blocks, for about `patience` at most.
pub trait Transport: Send + 'static {
    /// Claims `shard` until this value is dropped or its process ends, and returns its latest
    /// checkpoint. Reading begins where it stood at that checkpoint. It is the first call.
    fn open(
        &mut self,
        shard: ShardId,
        neighbours: &[ShardId],
        patience: Duration,
    ) -> Result<Option<Vec<u8>>, TransportError>;

    /// The most bytes that a message may have. A longer letter is cut up.
    fn max_message(&self) -> usize;

    /// Starts to append a message to the inbox of `to`. Only a repeat has the same `name`.
    fn send(&mut self, to: ShardId, name: &str, message: &[u8]) -> Result<(), TransportError>;

    /// The next message of the shard's own inbox, or `None` if none came in time.
    fn receive(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, TransportError>;

    /// Returns once every message that was sent is in its inbox.
    fn flush(&mut self, patience: Duration) -> Result<(), TransportError>;

    /// Replaces the checkpoint, whole or not at all, and notes how far the inbox has been read.
    /// The messages before that are no longer needed.
    fn checkpoint(&mut self, state: &[u8], patience: Duration) -> Result<(), TransportError>;
}

/// Why a transport failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TransportError {
    /// Another process or thread runs this shard, or has taken it over from this one. The claim
    /// of a host that has lost power lasts until the server misses it.
    #[error("{0} is running already, or its host has died and has not been missed yet")]
    Claimed(ShardId),
    /// The server does not answer. A later call may succeed.
    #[error("the server is unreachable: {0}")]
    Unreachable(String),
    /// Anything else.
    #[error("the transport failed: {0}")]
    Other(#[source] Box<dyn Error + Send + Sync>),
}
