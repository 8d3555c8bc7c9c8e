//! When the mover next has to look at each agent, so that it need not look at the others.

use crate::ids::AgentIndex;
use crate::util::{IdSet, IdVec, bytes};

/// The buckets of the wheel. An agent that waits for more ticks is passed over once in each round.
const BUCKETS: u64 = 128;

#[derive(Clone, Debug, Default)]
pub(in crate::agent) struct Agenda {
    /// The agents that are looked at in every tick, until they are postponed.
    due: IdSet<AgentIndex>,
    /// The tick until which each was last postponed, or 0 if that no longer holds.
    turns: IdVec<AgentIndex, u64>,
    /// The postponed agents, by their turn. An entry that disagrees with `turns` is void.
    wheel: Vec<Vec<AgentIndex>>,
}

impl Agenda {
    #[inline]
    pub fn due(&self) -> &IdSet<AgentIndex> {
        &self.due
    }

    /// The tick until which an agent was postponed, or 0 if it has been woken or dropped since.
    #[inline]
    pub fn turn(&self, agent: AgentIndex) -> u64 {
        self.turns.get(agent).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn prefetch(&self, agent: AgentIndex) {
        self.turns.prefetch(agent);
    }

    #[inline]
    pub fn wake(&mut self, agent: AgentIndex) {
        if !self.due.contains(agent) {
            self.cancel(agent);
            self.due.insert(agent);
        }
    }

    #[inline]
    pub fn cancel(&mut self, agent: AgentIndex) {
        self.due.remove(agent);
        if let Some(turn) = self.turns.get_mut(agent) {
            *turn = 0;
        }
    }

    /// Leaves an agent alone until a tick that has not been [opened](Self::open) yet.
    #[inline]
    pub fn postpone(&mut self, agent: AgentIndex, turn: u64) {
        self.due.remove(agent);
        *self.turns.grow_to(agent, 0) = turn;
        if self.wheel.is_empty() {
            self.wheel.resize(BUCKETS as usize, Vec::new());
        }
        self.wheel[(turn % BUCKETS) as usize].push(agent);
    }

    /// Makes the agents due whose turn is this tick.
    pub fn open(&mut self, tick: u64) {
        let Some(bucket) = self.wheel.get_mut((tick % BUCKETS) as usize) else {
            return;
        };
        // The bucket's memory is given back, or each would grow to the largest burst.
        for agent in std::mem::take(bucket) {
            match self.turns[agent] {
                0 => {}
                turn if turn == tick => self.due.insert(agent),
                turn if turn > tick && turn % BUCKETS == tick % BUCKETS => bucket.push(agent),
                _ => {}
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.due.bytes() + self.turns.bytes() + self.wheel.iter().map(bytes).sum::<usize>()
    }
}
