//! Each agent's handle in the host, and the agent that has a handle.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::ids::AgentIndex;
use crate::util::IdVec;

/// The handle of an agent whose entity a restore did not find. No host has such a handle.
pub(in crate::agent) const GONE: u64 = u64::MAX;

#[derive(Clone, Debug, Default)]
pub(super) struct Handles {
    of_agents: IdVec<AgentIndex, u64>,
    /// The agents by the hash of their handle. It takes a third of the memory that a map would.
    agents: HashTable<AgentIndex>,
    hasher: RandomState,
}

impl Handles {
    #[inline(always)]
    pub fn of(&self, agent: AgentIndex) -> u64 {
        self.of_agents[agent]
    }

    #[inline(always)]
    pub fn prefetch(&self, agent: AgentIndex) {
        self.of_agents.prefetch(agent);
    }

    #[inline]
    pub fn find(&self, handle: u64) -> Option<AgentIndex> {
        let has_it = |&agent: &AgentIndex| self.of_agents[agent] == handle;
        (self.agents.find(self.hasher.hash_one(handle), has_it)).copied()
    }

    /// All that can be found, in no order.
    pub fn all(&self) -> impl Iterator<Item = u64> {
        self.agents.iter().map(|&agent| self.of(agent))
    }

    pub fn reserve_rows(&mut self, rows: usize) {
        self.of_agents.reserve_rows(rows);
    }

    /// Gives a handle to a new row, or to one that has been [removed](Self::remove).
    pub fn insert(&mut self, agent: AgentIndex, handle: u64) {
        self.of_agents.put(agent, handle);
        if handle != GONE {
            let hash = |&it: &AgentIndex| self.hasher.hash_one(self.of_agents[it]);
            let has_it = |&it: &AgentIndex| self.of_agents[it] == handle;
            self.agents.entry(hash(&agent), has_it, hash).insert(agent);
        }
    }

    pub fn remove(&mut self, agent: AgentIndex) {
        let hash = self.hasher.hash_one(self.of(agent));
        if let Ok(entry) = self.agents.find_entry(hash, |&it| it == agent) {
            entry.remove();
        }
    }

    pub fn bytes(&self) -> usize {
        self.of_agents.bytes() + self.agents.capacity() * (size_of::<AgentIndex>() + 1)
    }
}
