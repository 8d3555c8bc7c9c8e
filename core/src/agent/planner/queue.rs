//! The requests that wait for the planner, and the order in which they are served.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::tier::Tier;
use crate::util::{IdVec, fitted};

/// Every so many requests, a queue serves its oldest one of any tier, so that no tier starves.
const OLDEST_EVERY: u8 = 4;

/// The void entries that a heap may hold, beyond as many as its queue has tickets.
const SPARE_ENTRIES: usize = 64;
/// The room that a heap keeps when it is empty.
const KEPT_ENTRIES: usize = 2048;

/// Each queue has a search and a share of the budget of its own, so no request ever waits behind
/// one of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Queue {
    Urgent,
    /// Short trips, and repairs of a part of a route.
    Short,
    Long,
    /// What would only make a walkable route better.
    Spare,
}

impl Queue {
    pub const ALL: [Self; 4] = [Self::Urgent, Self::Short, Self::Long, Self::Spare];
}

/// A set of [`Need`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Needs(u8);

impl Needs {
    pub fn contains(self, need: Need) -> bool {
        self.0 >> need as u8 & 1 == 1
    }

    pub fn insert(&mut self, need: Need) {
        self.0 |= 1 << need as u8;
    }

    pub fn remove(&mut self, need: Need) {
        self.0 &= !(1 << need as u8);
    }

    /// The one that is served first.
    pub fn first(self) -> Option<Need> {
        Need::ALL.get(self.0.trailing_zeros() as usize).copied()
    }
}

/// Where a request is filed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Ticket {
    /// Lower numbers were handed out earlier.
    pub number: u64,
    pub queue: Queue,
    pub tier: Tier,
    /// The work that an exact search for it is expected to take.
    pub estimate: u32,
}

/// The numbers and agents of tickets, oldest first. Withdrawing one leaves a void entry.
type Heap = BinaryHeap<Reverse<(u64, AgentIndex)>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Queues {
    /// By queue and tier.
    waiting: [[Heap; 4]; 4],
    /// The tickets of each queue.
    lens: [usize; 4],
    tickets: IdVec<AgentIndex, Option<Ticket>>,
    /// The sum of the tickets' estimates.
    load: u64,
    counters: Counters,
}

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Counters {
    pub last_number: u64,
    last_of_past_ticks: u64,
    /// How many requests each queue has served, modulo 256.
    served: [u8; 4],
}

impl Queues {
    pub fn ticket(&self, agent: AgentIndex) -> Option<Ticket> {
        self.tickets.get(agent).copied().flatten()
    }

    #[inline]
    pub fn prefetch(&self, agent: AgentIndex) {
        self.tickets.prefetch(agent);
    }

    /// Files an agent's request. One that is filed already keeps its age.
    pub fn file(&mut self, agent: AgentIndex, queue: Queue, tier: Tier, estimate: u32) {
        let number = self.withdraw(agent).map_or_else(
            || {
                self.counters.last_number += 1;
                self.counters.last_number
            },
            |old| old.number,
        );
        let ticket = Ticket {
            number,
            queue,
            tier,
            estimate,
        };
        self.insert(agent, ticket);
    }

    pub fn insert(&mut self, agent: AgentIndex, ticket: Ticket) {
        *self.tickets.grow_to(agent, None) = Some(ticket);
        self.lens[ticket.queue as usize] += 1;
        self.load += u64::from(ticket.estimate);
        let heap = &mut self.waiting[ticket.queue as usize][ticket.tier as usize];
        heap.push(Reverse((ticket.number, agent)));
        if heap.len() > 2 * self.lens[ticket.queue as usize] + SPARE_ENTRIES {
            let mut entries = std::mem::take(heap).into_vec();
            entries.retain(|entry| is_valid(&self.tickets, ticket.queue, ticket.tier, entry.0));
            entries.sort_unstable();
            entries.dedup();
            *heap = entries.into();
        }
    }

    pub fn withdraw(&mut self, agent: AgentIndex) -> Option<Ticket> {
        let ticket = self.tickets.get_mut(agent)?.take()?;
        self.lens[ticket.queue as usize] -= 1;
        self.load -= u64::from(ticket.estimate);
        Some(ticket)
    }

    /// Who is next: the oldest request of the nearest tier, or now and then the oldest of all.
    pub fn peek(&mut self, queue: Queue) -> Option<AgentIndex> {
        self.drop_void_fronts(queue);
        let heaps = &self.waiting[queue as usize];
        let mut fronts = heaps.iter().filter_map(|heap| Some(heap.peek()?.0));
        let served = self.counters.served[queue as usize];
        let (_, agent) = match served.wrapping_add(1).is_multiple_of(OLDEST_EVERY) {
            true => fronts.min()?,
            false => fronts.next_back()?,
        };
        Some(agent)
    }

    pub fn take(&mut self, queue: Queue) -> Option<(AgentIndex, Ticket)> {
        let agent = self.peek(queue)?;
        let served = &mut self.counters.served[queue as usize];
        *served = served.wrapping_add(1);
        Some((agent, self.withdraw(agent)?))
    }

    /// If a nearer tier keeps a request of an earlier tick waiting, makes that the queue's next and
    /// returns true. So even the least budget serves one in each tick.
    pub fn owe_the_oldest(&mut self, queue: Queue) -> bool {
        self.drop_void_fronts(queue);
        let heaps = self.waiting[queue as usize].iter();
        let behind = heaps.filter_map(BinaryHeap::peek).rev().skip(1);
        let is_owed = behind
            .map(|it| it.0.0)
            .any(|number| number <= self.counters.last_of_past_ticks);
        if is_owed {
            self.counters.served[queue as usize] = OLDEST_EVERY - 1;
        }
        is_owed
    }

    pub fn end_tick(&mut self) {
        self.counters.last_of_past_ticks = self.counters.last_number;
    }

    fn drop_void_fronts(&mut self, queue: Queue) {
        for tier in Tier::ALL {
            let heap = &mut self.waiting[queue as usize][tier as usize];
            while heap
                .peek()
                .is_some_and(|it| !is_valid(&self.tickets, queue, tier, it.0))
            {
                heap.pop();
            }
            // One burst of orders would otherwise hold its memory for good.
            if let Some(room) = fitted(heap.len(), heap.capacity(), KEPT_ENTRIES) {
                heap.shrink_to(room);
            }
        }
    }

    pub fn len(&self, queue: Queue) -> usize {
        self.lens[queue as usize]
    }

    /// The work that exact searches for all of them are expected to take.
    pub fn load(&self) -> u64 {
        self.load
    }

    #[cfg(feature = "serde")]
    pub fn counters_mut(&mut self) -> &mut Counters {
        &mut self.counters
    }

    #[cfg(feature = "serde")]
    pub fn counters(&self) -> Counters {
        self.counters
    }

    pub fn bytes(&self) -> usize {
        let entries: usize = self
            .waiting
            .as_flattened()
            .iter()
            .map(BinaryHeap::capacity)
            .sum();
        self.tickets.bytes() + entries * size_of::<(u64, AgentIndex)>()
    }
}

fn is_valid(
    tickets: &IdVec<AgentIndex, Option<Ticket>>,
    queue: Queue,
    tier: Tier,
    (number, agent): (u64, AgentIndex),
) -> bool {
    tickets[agent].is_some_and(|it| (it.number, it.queue, it.tier) == (number, queue, tier))
}
