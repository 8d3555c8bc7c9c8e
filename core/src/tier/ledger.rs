//! The time that one dispatch owes each entity, and the entities that it visits next.
//!
//! Entities that share a tier and a bucket share a clock: the time of their last visit. An entity
//! is owed the time since then, plus a balance that is settled whenever it changes clock. Most
//! balances are zero, and a dispatch that has never needed one stores nothing per entity.

#[cfg(feature = "serde")]
pub(crate) mod save;

use foldhash::HashMap;

use super::bucket::{bucket_of, for_each_run};
use super::{Rates, SlotSet, Tier, TierSet};

/// What a selection needs to know about the entities.
pub(crate) struct Population<'a> {
    /// The awake slots, by tier.
    pub awake: &'a [SlotSet; 4],
    pub handles: &'a [u64],
    /// Narrows the selection to one realm.
    pub filter: Option<&'a dyn Fn(u32) -> bool>,
}

/// How a [`Part`] names its entities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pick {
    #[default]
    Nobody,
    /// Everyone with the tier's marker.
    Marked,
    /// Those in `handles`.
    Listed,
}

/// One tier's share of a selection.
#[derive(Debug, Default)]
pub(crate) struct Part {
    pub pick: Pick,
    pub len: usize,
    pub handles: Vec<u64>,
    /// The nanoseconds due to everyone without an entry in `steps` or `exceptions`.
    pub nanos: i64,
    /// For a list: empty, or the nanoseconds due to each entity.
    pub steps: Vec<i64>,
    /// For markers: the nanoseconds due to some entities, by host index.
    exceptions: HashMap<u32, i64>,
    /// A bit per low host index, which keeps most entities away from `exceptions`.
    sieve: Option<Box<[u64; 256]>>,
}

impl Part {
    pub fn clear(&mut self) {
        (self.pick, self.len) = (Pick::Nobody, 0);
        self.handles.clear();
        self.steps.clear();
        if let Some(sieve) = self.sieve.as_mut().filter(|_| !self.exceptions.is_empty()) {
            sieve.fill(0);
            self.exceptions.clear();
        }
    }

    /// The nanoseconds due to the entity at this place in the list.
    #[inline]
    pub fn listed_nanos(&self, at: usize) -> i64 {
        self.steps.get(at).copied().unwrap_or(self.nanos)
    }

    /// Looks up marked entities' nanoseconds by host index, unless all are due the same.
    #[inline]
    pub fn marked_nanos(&self) -> Option<impl Fn(u32) -> i64 + Copy> {
        let sieve = self
            .sieve
            .as_deref()
            .filter(|_| !self.exceptions.is_empty())?;
        let (nanos, exceptions) = (self.nanos, &self.exceptions);
        Some(
            move |index: u32| match sieve[index as usize / 64 % 256] >> (index % 64) & 1 {
                0 => nanos,
                _ => exceptions.get(&index).copied().unwrap_or(nanos),
            },
        )
    }

    fn except(&mut self, index: u32, nanos: i64) {
        let sieve = self.sieve.get_or_insert_with(|| Box::new([0; 256]));
        sieve[index as usize / 64 % 256] |= 1 << (index % 64);
        self.exceptions.insert(index, nanos);
    }
}

/// Times are nanoseconds on the simulation's clock. A lane is the tier in which an entity is awake
/// and within the dispatch's reach, or `None`.
#[derive(Debug)]
pub(crate) struct Ledger {
    pub rates: Rates,
    /// The tiers that are visited through their markers.
    walked: TierSet,
    opened: i64,
    runs: u64,
    /// The time of the last visit, by tier and bucket.
    clocks: [Vec<i64>; 4],
    balances: Vec<i64>,
    /// The slots in walked tiers that have a balance.
    irregular: SlotSet,
}

impl Ledger {
    pub fn new(rates: Rates, marked: TierSet, now: i64) -> Self {
        let mut clocks: [Vec<i64>; 4] = Default::default();
        for tier in Tier::ALL {
            clocks[tier as usize] = vec![now; rates.period(tier).unwrap_or(0) as usize];
        }
        Self {
            walked: marked
                .iter()
                .filter(|&tier| rates.period(tier) == Some(1))
                .collect(),
            rates,
            opened: now,
            runs: 0,
            clocks,
            balances: Vec::new(),
            irregular: SlotSet::default(),
        }
    }

    #[inline]
    fn on_clock(&self, slot: u32, lane: Option<Tier>, now: i64) -> i64 {
        match lane.map(|tier| &self.clocks[tier as usize]) {
            Some(clocks) if !clocks.is_empty() => now - clocks[bucket_of(slot, clocks.len())],
            _ if self.rates.catch_up => now - self.opened,
            _ => 0,
        }
    }

    #[inline]
    pub fn owed(&self, slot: u32, lane: Option<Tier>, now: i64) -> i64 {
        self.on_clock(slot, lane, now) + self.balances.get(slot as usize).unwrap_or(&0)
    }

    /// Puts `slot` on the clock of `lane`, and owes it `owed`.
    #[inline]
    pub fn enter(&mut self, slot: u32, lane: Option<Tier>, owed: i64, now: i64) {
        let balance = owed - self.on_clock(slot, lane, now);
        self.set_balance(slot, balance);
        match balance != 0 && lane.is_some_and(|tier| self.walked.contains(tier)) {
            true => self.irregular.insert(slot),
            false => self.irregular.remove(slot),
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        self.clocks.iter().map(bytes).sum::<usize>()
            + bytes(&self.balances)
            + self.irregular.bytes()
    }

    /// Forgets an entity that has left.
    pub fn close(&mut self, slot: u32) {
        self.set_balance(slot, 0);
        self.irregular.remove(slot);
    }

    #[inline]
    fn set_balance(&mut self, slot: u32, balance: i64) {
        if let Some(entry) = self.balances.get_mut(slot as usize) {
            *entry = balance;
        } else if balance != 0 {
            self.balances.resize(slot as usize, 0);
            self.balances.push(balance);
        }
    }

    /// Picks this run's entities, and counts their time as delivered.
    pub fn select(&mut self, population: &Population<'_>, now: i64, parts: &mut [Part; 4]) {
        let limit = self
            .rates
            .max_step
            .and_then(|limit| limit.as_nanos().try_into().ok());
        let limit = limit.unwrap_or(i64::MAX);
        for tier in Tier::ALL {
            let clocks = &mut self.clocks[tier as usize];
            let Some(bucket) = self.runs.checked_rem(clocks.len() as u64) else {
                continue;
            };
            let part = &mut parts[tier as usize];
            part.nanos = now - std::mem::replace(&mut clocks[bucket as usize], now);
            if self.walked.contains(tier) && part.nanos <= limit {
                self.pick_marked(population, tier, limit, part);
            } else {
                self.pick_listed(population, (tier, bucket as usize), limit, part);
            }
            if part.len == 0 {
                part.pick = Pick::Nobody;
            }
        }
        self.runs += 1;
    }

    fn pick_marked(
        &mut self,
        population: &Population<'_>,
        tier: Tier,
        limit: i64,
        part: &mut Part,
    ) {
        let awake = &population.awake[tier as usize];
        (part.pick, part.len) = (Pick::Marked, awake.len());
        let mut from = 0;
        while let Some(slot) = self.irregular.next(from) {
            from = slot as usize + 1;
            if awake.contains(slot) {
                let nanos = self.pay(slot, tier, part.nanos, limit);
                part.except(population.handles[slot as usize] as u32, nanos);
            }
        }
    }

    fn pick_listed(
        &mut self,
        population: &Population<'_>,
        (tier, bucket): (Tier, usize),
        limit: i64,
        part: &mut Part,
    ) {
        let period = self.clocks[tier as usize].len();
        let uniform = self.balances.is_empty() && part.nanos <= limit;
        for_each_run(
            &population.awake[tier as usize],
            bucket,
            period,
            |first, mut bits| {
                let whole = first as usize..first as usize + 64;
                if bits == u64::MAX && uniform && population.filter.is_none() {
                    return part.handles.extend_from_slice(&population.handles[whole]);
                }
                while bits != 0 {
                    let slot = first + bits.trailing_zeros();
                    bits &= bits - 1;
                    if population.filter.is_none_or(|accepts| accepts(slot)) {
                        part.handles.push(population.handles[slot as usize]);
                        if !uniform {
                            part.steps.push(self.pay(slot, tier, part.nanos, limit));
                        }
                    }
                }
            },
        );
        (part.pick, part.len) = (Pick::Listed, part.handles.len());
    }

    /// Delivers what `slot` is owed, up to `limit`, when its clock has just been reset.
    #[inline]
    fn pay(&mut self, slot: u32, tier: Tier, on_clock: i64, limit: i64) -> i64 {
        let balance = self.balances.get(slot as usize).copied().unwrap_or(0);
        if balance == 0 && on_clock <= limit {
            return on_clock;
        }
        let paid = (on_clock + balance).min(limit);
        let left = on_clock + balance - paid;
        self.set_balance(slot, left);
        match left != 0 && self.walked.contains(tier) {
            true => self.irregular.insert(slot),
            false => self.irregular.remove(slot),
        }
        paid
    }
}
