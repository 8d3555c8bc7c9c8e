//! A set of agents that is filled and emptied in every tick.

use crate::ids::{AgentIndex, Id};
use crate::util::set_bits;

/// The agents whose bits are set in the word with this index.
#[inline]
pub(in crate::agent) fn members(index: usize, word: u64) -> impl Iterator<Item = AgentIndex> {
    set_bits(word).map(move |bit| AgentIndex::new(index as u32 * 64 + bit))
}

/// Emptying it costs what was put in, however many agents there are.
#[derive(Clone, Debug, Default)]
pub(in crate::agent) struct TickSet {
    words: Vec<u64>,
    /// The words that may have a bit set, each at least once.
    used: Vec<u32>,
}

impl TickSet {
    /// Only agents that it has room for may be put in or looked up.
    pub fn make_room(&mut self, agents: usize) {
        self.words.resize(agents.div_ceil(64), 0);
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words[index]
    }

    #[inline]
    pub fn contains(&self, agent: AgentIndex) -> bool {
        self.words[agent.index() / 64] >> (agent.index() % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, agent: AgentIndex) {
        self.insert_word(agent.index() / 64, 1 << (agent.index() % 64));
    }

    #[inline]
    pub fn insert_word(&mut self, index: usize, bits: u64) {
        if self.words[index] == 0 {
            self.used.push(index as u32);
        }
        self.words[index] |= bits;
    }

    pub fn remove(&mut self, agent: AgentIndex) {
        self.words[agent.index() / 64] &= !(1 << (agent.index() % 64));
    }

    /// Makes [`words`](Self::words) ascend, without repeats.
    pub fn sort(&mut self) {
        self.used.sort_unstable();
        self.used.dedup();
    }

    #[inline]
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let word = |&index: &u32| (index as usize, self.words[index as usize]);
        self.used.iter().map(word)
    }

    pub fn clear(&mut self) {
        for index in self.used.drain(..) {
            self.words[index as usize] = 0;
        }
    }
}
