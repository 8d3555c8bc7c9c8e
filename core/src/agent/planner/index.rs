//! Finds the agents that an edit may concern, without looking at the others.
//!
//! An agent is filed under the blocks that its route enters, or under that of its goal if it has no
//! route. The index may name agents that have passed a block already, and is not saved, so it only
//! says whom to look at: no result depends on it.

use std::sync::Arc;

use foldhash::HashMap;

use crate::agent::compass::{Block, Compass};
use crate::ids::AgentIndex;
use crate::tile::Coord;
use crate::util::{IdVec, bytes};

/// Blocks are 32 × 32 tiles. Smaller ones name fewer agents, but cost more memory for each route.
pub(super) const BLOCK_BITS: u32 = 5;

#[derive(Clone, Debug, Default)]
pub(super) struct RouteIndex {
    /// Each agent with the stamp that it had when it was filed. With another stamp, it is void.
    /// Snapshots share the lists that have not changed.
    blocks: HashMap<Block, Arc<Vec<(AgentIndex, u32)>>>,
    stamps: IdVec<AgentIndex, u32>,
    /// The number of blocks at which those that hold only void entries are next dropped.
    block_limit: usize,
}

impl RouteIndex {
    /// Files an agent under the blocks of these tiles, in place of those that it had.
    pub fn file(
        &mut self,
        compass: &Compass,
        agent: AgentIndex,
        tiles: impl Iterator<Item = Coord>,
    ) {
        self.remove(agent);
        let (stamps, mut last) = (&self.stamps, None);
        let is_valid = |&(agent, stamp): &(AgentIndex, u32)| stamps[agent] == stamp;
        for tile in tiles {
            let block = compass.block(tile, BLOCK_BITS);
            if last.replace(block) == Some(block) {
                continue;
            }
            let (list, entry) = (
                Arc::make_mut(self.blocks.entry(block).or_default()),
                (agent, stamps[agent]),
            );
            if list.len() == list.capacity() {
                list.retain(is_valid);
                list.reserve_exact(list.len() / 2 + 4);
            }
            list.push(entry);
        }
        if self.blocks.len() > self.block_limit {
            self.blocks.retain(|_, list| list.iter().any(is_valid));
            self.block_limit = 2 * self.blocks.len() + 1024;
        }
    }

    pub fn remove(&mut self, agent: AgentIndex) {
        let stamp = self.stamps.grow_to(agent, 0);
        *stamp = stamp.wrapping_add(1);
    }

    /// An agent whose route enters the block twice comes twice.
    pub fn agents_in(&self, block: Block) -> impl Iterator<Item = AgentIndex> {
        let entries = self.blocks.get(&block).into_iter().flat_map(|it| it.iter());
        entries.filter_map(|&(agent, stamp)| (self.stamps[agent] == stamp).then_some(agent))
    }

    pub fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<(Block, Vec<u8>)>()
            + self.blocks.values().map(|it| bytes(it)).sum::<usize>()
            + self.stamps.bytes()
    }
}
