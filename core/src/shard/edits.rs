//! Keeps every shard's copy of the tiles the same.
//!
//! A tile's owner decides its value, and the others pass that on, away from the owner. An edit to
//! another shard's tile is a request, which travels to the owner first. So all shards see the
//! values of one tile in the same order, and end with the same.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Partition, ShardId};
use crate::save::Change;
use crate::tile::Coord;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Edit {
    pub change: Change,
    /// The shard whose game made it.
    pub author: ShardId,
    /// Whether it comes from the tile's owner.
    pub is_decided: bool,
}

impl Edit {
    /// Whether it goes from one shard to a neighbour. Each shard gets a decided edit once.
    pub fn goes(&self, partition: &Partition, owner: ShardId, [from, to]: [ShardId; 2]) -> bool {
        match self.is_decided {
            true => partition.next_hop(to, owner) == from,
            false => partition.next_hop(from, owner) == to,
        }
    }
}

/// How many of this shard's requests have not come back from the owner, by field and tile.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Requests(BTreeMap<(u8, Coord), u32>);

impl Requests {
    pub fn note(&mut self, edits: &[Edit]) {
        for Edit { change, .. } in edits.iter().filter(|it| !it.is_decided) {
            *self.0.entry((change.field, change.tile)).or_default() += 1;
        }
    }

    /// Takes note of a decided edit, and returns whether the shard `own` is to write it. While a
    /// request is under way, the tile has a value that is later in the owner's order.
    pub fn admit(&mut self, edit: &Edit, own: ShardId) -> bool {
        let key = (edit.change.field, edit.change.tile);
        let Some(count) = self.0.get_mut(&key) else {
            return true;
        };
        *count = count.saturating_sub((edit.author == own).into());
        if *count == 0 {
            self.0.remove(&key);
        }
        false
    }
}
