//! A set of agents that is filled and emptied in every tick.

/// Emptying it costs what was put in, however many agents there are.
#[derive(Debug, Default)]
pub(super) struct Marks {
    words: Vec<u64>,
    /// The words that may have a bit set, each at least once.
    used: Vec<u32>,
}

/// The agents whose bits are set in the word with this index.
#[inline]
pub(super) fn members(index: usize, mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(index as u32 * 64 + bit)
    })
}

impl Marks {
    pub fn make_room(&mut self, agents: usize) {
        self.words.resize(agents.div_ceil(64), 0);
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words[index]
    }

    #[inline]
    pub fn contains(&self, agent: u32) -> bool {
        self.words[agent as usize / 64] >> (agent % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, agent: u32) {
        self.insert_word(agent as usize / 64, 1 << (agent % 64));
    }

    #[inline]
    pub fn insert_word(&mut self, index: usize, bits: u64) {
        if self.words[index] == 0 {
            self.used.push(index as u32);
        }
        self.words[index] |= bits;
    }

    pub fn remove(&mut self, agent: u32) {
        self.words[agent as usize / 64] &= !(1 << (agent % 64));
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
