//! The time that one dispatch owes each entity, and the entities that it visits next.
//!
//! Entities that share a tier and a bucket share a clock: the time of their last visit. An entity
//! is owed the time since then, plus a balance that is worked out whenever it changes clock. Most
//! balances are zero, and a dispatch that has never needed one stores nothing per entity.

use super::bucket::{bucket_of, for_each_run};
use super::{Pick, Rates, Tier, TierSelection, TierSet};
use crate::ids::{HostIndex, Id, Slot};
use crate::util::{Bits, IdMap, IdSet, IdVec, SparseSet, set_bits};

/// The entities that a selection chooses from.
pub(crate) struct Candidates<'a> {
    /// The awake slots, by tier.
    pub awake: [&'a IdSet<Slot>; 4],
    pub handles: &'a IdVec<Slot, u64>,
    /// Those of them that are in the dispatch's realm, if it has one.
    pub in_realm: Option<[&'a SparseSet<Slot>; 4]>,
}

/// When each bucket was last visited. A save keeps it as a hint.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct VisitClocks {
    /// When the ledger began. It is the clock of every bucket that has had no visit.
    opened: i64,
    runs: u64,
    /// The time of the last visit, by tier and bucket. Each grows by a bucket per run, up to the
    /// tier's period.
    visited: [Vec<i64>; 4],
}

/// Times are nanoseconds on the simulation's clock. Where a method takes an `Option<Tier>`, `None`
/// stands for an entity that is asleep or in another realm than the dispatch's.
#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    /// Zero for a tier that is not covered.
    periods: [usize; 4],
    catch_up: bool,
    max_step: i64,
    /// The tiers that are visited through their markers, and not by list.
    by_marker: TierSet,
    clocks: VisitClocks,
    balances: IdMap<Slot, i64>,
    /// The slots in the tiers of `by_marker` that have a balance.
    marked_with_balance: IdSet<Slot>,
}

impl Ledger {
    /// `marked` holds the tiers that have markers, or is `None` for a dispatch of one realm: markers
    /// span realms, so they cannot stand for its entities.
    pub fn new(rates: &Rates, marked: Option<TierSet>, now: i64) -> Self {
        let max_step = rates.max_step.and_then(|it| it.as_nanos().try_into().ok());
        let every_tick = |&tier: &Tier| rates.period(tier) == Some(1);
        Self {
            periods: Tier::ALL_ASCENDING.map(|tier| rates.period(tier).unwrap_or(0) as usize),
            catch_up: rates.catch_up,
            max_step: max_step.unwrap_or(i64::MAX),
            by_marker: (marked.iter().flat_map(|it| it.iter()))
                .filter(every_tick)
                .collect(),
            clocks: VisitClocks {
                opened: now,
                runs: 0,
                visited: Default::default(),
            },
            balances: marked.map_or(IdMap::new(0), |_| IdMap::plain(0)),
            marked_with_balance: IdSet::default(),
        }
    }

    /// The time on the clock that `slot` shares.
    #[inline]
    fn on_clock(&self, slot: Slot, tier: Option<Tier>, now: i64) -> i64 {
        match tier.map(|tier| (tier as usize, self.periods[tier as usize])) {
            Some((tier, period @ 1..)) => {
                let visited = self.clocks.visited[tier].get(bucket_of(slot, period));
                now - visited.unwrap_or(&self.clocks.opened)
            }
            _ if self.catch_up => now - self.clocks.opened,
            _ => 0,
        }
    }

    #[inline]
    fn balance(&self, slot: Slot) -> i64 {
        self.balances.get(slot)
    }

    #[inline]
    pub fn owed(&self, slot: Slot, tier: Option<Tier>, now: i64) -> i64 {
        self.on_clock(slot, tier, now) + self.balance(slot)
    }

    /// Puts `slot` on its clock in `tier`, and owes it `owed`.
    #[inline]
    pub fn set_owed(&mut self, slot: Slot, tier: Option<Tier>, owed: i64, now: i64) {
        self.set_balance(slot, tier, owed - self.on_clock(slot, tier, now));
    }

    /// Forgets an entity that has left.
    pub fn forget(&mut self, slot: Slot) {
        self.set_balance(slot, None, 0);
    }

    #[inline]
    fn set_balance(&mut self, slot: Slot, tier: Option<Tier>, balance: i64) {
        self.balances.set(slot, balance);
        self.marked_with_balance.set(
            slot,
            balance != 0 && tier.is_some_and(|tier| self.by_marker.contains(tier)),
        );
    }

    /// Picks this run's entities by tier, and counts their time as delivered.
    pub fn select(&mut self, candidates: &Candidates<'_>, now: i64, out: &mut [TierSelection; 4]) {
        for tier in Tier::ALL {
            let period = self.periods[tier as usize];
            let Some(bucket) = self.clocks.runs.checked_rem(period as u64) else {
                continue;
            };
            let (bucket, visited) = (bucket as usize, &mut self.clocks.visited[tier as usize]);
            if bucket == visited.len() {
                visited.push(self.clocks.opened);
            }
            let out = &mut out[tier as usize];
            out.nanos = now - std::mem::replace(&mut visited[bucket], now);
            let (handles, at) = (candidates.handles.as_slice(), tier as usize);
            if let Some(awake) = candidates.in_realm {
                // Going through a sparse set is slow, and most ticks would find the same.
                let version = (period == 1 && self.is_uniform(out)).then(|| awake[at].version());
                if version.is_none() || version != out.listed_version {
                    self.pick_listed(awake[at], handles, tier, bucket, out);
                }
                (out.pick, out.len, out.listed_version) =
                    (Pick::Listed, out.handles.len(), version);
            } else if self.by_marker.contains(tier) && out.nanos <= self.max_step {
                self.pick_marked(candidates, tier, out);
            } else {
                self.pick_listed(candidates.awake[at], handles, tier, bucket, out);
            }
            if out.len == 0 {
                out.pick = Pick::Nobody;
            }
        }
        self.clocks.runs += 1;
    }

    /// Whether everyone is due the time on the shared clock.
    fn is_uniform(&self, out: &TierSelection) -> bool {
        self.balances.len() == 0 && out.nanos <= self.max_step
    }

    fn pick_marked(&mut self, candidates: &Candidates<'_>, tier: Tier, out: &mut TierSelection) {
        let awake = candidates.awake[tier as usize];
        (out.pick, out.len) = (Pick::Marked, awake.len());
        let mut from = 0;
        while let Some(slot) = self.marked_with_balance.next(from) {
            from = slot.index() + 1;
            if awake.contains(slot) {
                let nanos = self.pay(slot, tier, out.nanos);
                out.add_exception(HostIndex::of(candidates.handles[slot]), nanos);
            }
        }
    }

    fn pick_listed(
        &mut self,
        awake: &impl Bits<Slot>,
        handles: &[u64],
        tier: Tier,
        bucket: usize,
        out: &mut TierSelection,
    ) {
        let period = self.periods[tier as usize];
        let uniform = self.is_uniform(out);
        out.handles.clear();
        for_each_run(awake, bucket, period, |first, bits| {
            if bits == u64::MAX && uniform {
                return (out.handles).extend_from_slice(&handles[first.index()..][..64]);
            }
            for slot in set_bits(bits).map(|bit| Slot::new(first.get() + bit)) {
                out.handles.push(handles[slot.index()]);
                if !uniform {
                    out.steps.push(self.pay(slot, tier, out.nanos));
                }
            }
        });
        (out.pick, out.len) = (Pick::Listed, out.handles.len());
    }

    /// Delivers what `slot` is owed, up to the longest step, when its clock has just been reset.
    #[inline]
    fn pay(&mut self, slot: Slot, tier: Tier, on_clock: i64) -> i64 {
        let balance = self.balance(slot);
        if balance == 0 && on_clock <= self.max_step {
            return on_clock;
        }
        let paid = (on_clock + balance).min(self.max_step);
        self.set_balance(slot, Some(tier), on_clock + balance - paid);
        paid
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let clocks: usize = self.clocks.visited.iter().map(crate::util::bytes).sum();
        clocks + self.balances.bytes() + self.marked_with_balance.bytes()
    }
}

#[cfg(feature = "serde")]
impl Ledger {
    pub fn clocks(&self) -> &VisitClocks {
        &self.clocks
    }

    /// Gives a new ledger saved clocks. Call it before any entity is owed anything.
    pub fn restore_clocks(&mut self, saved: &VisitClocks) -> Result<(), crate::util::Invalid> {
        let (now, buckets) = (
            self.clocks.opened,
            saved.visited.each_ref().map(|it| it.len() as u64),
        );
        let mut times = saved.visited.iter().flatten().chain([&saved.opened]);
        let is_sound = saved.runs <= crate::util::MAX_COUNT
            && buckets == self.periods.map(|period| saved.runs.min(period as u64))
            && times.all(|time| (0..=now).contains(time));
        self.clocks.clone_from(saved);
        crate::util::ensure(is_sound, "the clocks of a dispatch")
    }
}
