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

/// An agent, and the stamp that it had when it was filed. While it has another, the entry is void.
/// Stamps wrap, which only names an agent in vain now and then.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
struct Entry(AgentIndex, u8);

#[derive(Clone, Debug, Default)]
pub(super) struct RouteIndex {
    /// Snapshots share the lists that have not changed.
    blocks: HashMap<Block, Arc<Vec<Entry>>>,
    stamps: IdVec<AgentIndex, u8>,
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
        self.enter(compass, agent, tiles, |_, _| false);
    }

    /// Files an agent under the blocks of these tiles as well.
    pub fn add(
        &mut self,
        compass: &Compass,
        agent: AgentIndex,
        tiles: impl Iterator<Item = Coord>,
    ) {
        self.enter(compass, agent, tiles, |list, entry| list.contains(&entry));
    }

    #[inline]
    fn enter(
        &mut self,
        compass: &Compass,
        agent: AgentIndex,
        tiles: impl Iterator<Item = Coord>,
        is_listed: impl Fn(&[Entry], Entry) -> bool,
    ) {
        let entry = Entry(agent, *self.stamps.grow_to(agent, 0));
        let (stamps, mut last) = (&self.stamps, None);
        let is_valid = |&Entry(agent, stamp): &Entry| stamps[agent] == stamp;
        for tile in tiles {
            let block = compass.block(tile, BLOCK_BITS);
            if last.replace(block) == Some(block) {
                continue;
            }
            let list = self.blocks.entry(block).or_default();
            if is_listed(list, entry) {
                continue;
            }
            let list = Arc::make_mut(list);
            if list.len() == list.capacity() {
                list.retain(is_valid);
                let room = list.len() / 3 + 4;
                list.shrink_to(list.len() + 2 * room);
                list.reserve_exact(room);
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
        entries.filter_map(|&Entry(agent, stamp)| (self.stamps[agent] == stamp).then_some(agent))
    }

    pub fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<(Block, Vec<u8>)>()
            + self.blocks.values().map(|it| bytes(it)).sum::<usize>()
            + self.stamps.bytes()
    }
}
