//! What a shard tells the game.

use serde::{Deserialize, Serialize};

use super::ShardId;
use crate::sim::EntityId;

/// An entity that has changed owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handover {
    /// Its stable id. [`Sim::entity`](crate::sim::Sim::entity) finds it, or its mirror.
    pub id: EntityId,
    /// The neighbour that it came from, or went to.
    pub shard: ShardId,
}

/// What one exchange did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShardReport {
    /// The entities that are this shard's now. They have new handles.
    pub arrived: Vec<Handover>,
    /// The entities that have been despawned here, because they are a neighbour's now.
    pub left: Vec<Handover>,
    /// The neighbour whose letter came last.
    pub slowest: Option<ShardId>,
}

/// Totals since the world began. A restart neither resets them nor counts anything twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardStats {
    /// The entities that it has handed over.
    pub left: u64,
    /// The entities that it has been handed.
    pub arrived: u64,
    /// The mirrors that it has sent, each counted in every letter that held it.
    pub mirrors: u64,
    /// The messages that it has sent.
    pub messages: u64,
    /// Their bytes, without the transport's own.
    pub bytes: u64,
    /// The bytes that mirrors took of those.
    pub mirror_bytes: u64,
    /// The bytes that handovers took of those.
    pub handover_bytes: u64,
}
