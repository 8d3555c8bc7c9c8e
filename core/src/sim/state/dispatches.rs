//! The registered dispatches, each with its account of the time that it owes.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::audiences::Audiences;
use super::meter::Meter;
use super::{Activities, Activity, Inbox, Realms, Request, Time};
use crate::ids::{RealmId, Slot};
use crate::sim::{SimError, SystemCost};
use crate::tier::{Candidates, Ledger, Rates, Tier, TierSelection, TierSet};
use crate::util::{SparseSet, lock};

/// A registered system's right to run. The simulation keeps account of the time that it owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    instance: u32,
    number: u32,
}

/// The entities that a dispatch visits in the current tick, and what that cost, by tier.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub tiers: [TierSelection; 4],
    pub times: [Duration; 4],
    /// The time that it took to select them.
    overhead: Duration,
}

impl Selection {
    /// The lists of those without a marker, whose positions no marker scan will check.
    pub fn unmarked(&self, marked: TierSet) -> impl Iterator<Item = &[u64]> {
        let tiers = Tier::ALL_ASCENDING.into_iter().zip(&self.tiers);
        tiers.filter_map(move |(tier, it)| (!marked.contains(tier)).then_some(it.handles()))
    }
}

/// An entity's activity and realm, which together decide whether a dispatch visits it.
type Standing = (Activity, RealmId);

#[derive(Debug)]
pub(crate) struct DispatchState {
    number: u32,
    name: Arc<str>,
    realm: Option<RealmId>,
    rates: Rates,
    /// False while it comes from a save, and the game has not registered it.
    registered: bool,
    /// The last tick in which it ran.
    ran_in: AtomicU64,
    /// Never locked while user code runs, so that a system may ask what is owed.
    ledger: Mutex<Ledger>,
    selection: Mutex<Selection>,
}

impl Clone for DispatchState {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            rates: self.rates.clone(),
            ran_in: self.ran_in.load(Relaxed).into(),
            ledger: lock(&self.ledger).clone().into(),
            selection: self.selection().clone().into(),
            ..*self
        }
    }
}

fn get_mut<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl DispatchState {
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// The one realm that it runs in, unless it runs in all.
    #[inline]
    pub fn realm(&self) -> Option<RealmId> {
        self.realm
    }

    /// The tier in which it would visit an entity, if that is awake and in its realm.
    #[inline]
    pub fn tier_for(&self, (activity, realm): Standing) -> Option<Tier> {
        (activity.awake()).filter(|_| self.realm.is_none_or(|only| only == realm))
    }

    pub fn owed(&self, slot: Slot, standing: Standing, now: i64) -> i64 {
        lock(&self.ledger).owed(slot, self.tier_for(standing), now)
    }

    #[inline]
    fn set_owed(&mut self, slot: Slot, standing: Standing, owed: i64, now: i64) {
        let tier = self.tier_for(standing);
        get_mut(&mut self.ledger).set_owed(slot, tier, owed, now);
    }

    /// Keeps what `slot` is owed as it changes standing. A newcomer is owed nothing.
    #[inline]
    fn carry(&mut self, slot: Slot, from: Standing, to: Standing, now: i64) {
        let tier = self.tier_for(from);
        let owed = match from.0 {
            Activity::Unplaced => 0,
            _ => get_mut(&mut self.ledger).owed(slot, tier, now),
        };
        self.set_owed(slot, to, owed, now);
    }

    /// Picks the entities for this tick's run and consumes their time, unless it has run.
    pub fn select(
        &self,
        candidates: &Candidates<'_>,
        time: Time,
        meter: &Meter,
    ) -> Option<MutexGuard<'_, Selection>> {
        if self.ran_in.swap(time.tick, Relaxed) == time.tick {
            return None;
        }
        let started = meter.now();
        let mut selection = self.selection();
        lock(&self.ledger).select(candidates, time.now, &mut selection.tiers);
        selection.overhead = meter.since(started);
        Some(selection)
    }

    /// A running system holds this lock.
    pub fn selection(&self) -> MutexGuard<'_, Selection> {
        lock(&self.selection)
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let selection = self.selection.try_lock();
        let lists = selection.map_or(0, |it| it.tiers.iter().map(TierSelection::bytes).sum());
        lists + lock(&self.ledger).bytes()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Dispatches {
    /// Tells this simulation's dispatches from another's.
    instance: u32,
    /// In order of number.
    all: Vec<DispatchState>,
    /// Their positions in `all`.
    by_name: HashMap<Arc<str>, usize>,
    audiences: Audiences,
    next_number: u32,
}

impl Dispatches {
    pub fn new() -> Self {
        static INSTANCES: AtomicU32 = AtomicU32::new(0);
        Self {
            instance: INSTANCES.fetch_add(1, Relaxed),
            all: Vec::new(),
            by_name: HashMap::default(),
            audiences: Audiences::default(),
            next_number: 0,
        }
    }

    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn iter(&self) -> std::slice::Iter<'_, DispatchState> {
        self.all.iter()
    }

    pub fn get(&self, dispatch: Dispatch) -> Result<&DispatchState, SimError> {
        // Until a dispatch is removed, each one's number is its position.
        let position = match self.all.get(dispatch.number as usize) {
            Some(found) if found.number == dispatch.number => Ok(dispatch.number as usize),
            _ => (self.all).binary_search_by_key(&dispatch.number, |it| it.number),
        };
        match position {
            Ok(position) if dispatch.instance == self.instance => Ok(&self.all[position]),
            _ => Err(SimError::UnknownDispatch),
        }
    }

    pub fn find(&self, name: &str) -> Option<Dispatch> {
        self.position(name).map(|position| self.key(position))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    fn key(&self, position: usize) -> Dispatch {
        Dispatch {
            instance: self.instance,
            number: self.all[position].number,
        }
    }

    /// Adds a dispatch, or claims one that a save brought. If the terms of that one have changed,
    /// it goes on owing each entity what it did.
    pub fn register(
        &mut self,
        name: &str,
        rates: Rates,
        realm: Option<RealmId>,
        realms: &Realms,
        activities: &Activities,
        time: Time,
    ) -> Result<Dispatch, SimError> {
        rates.check()?;
        realm.map(|realm| realms.get(realm)).transpose()?;
        let new = self.create(name, rates, realm, activities.marked(), time);
        let Some(position) = self.position(name) else {
            return Ok(self.push(new, realms, activities));
        };
        let known = &mut self.all[position];
        if (known.realm, &known.rates) != (new.realm, &new.rates) {
            if known.registered {
                return Err(SimError::DispatchConflict(name.into()));
            }
            let old = std::mem::replace(
                known,
                DispatchState {
                    number: known.number,
                    ran_in: AtomicU64::new(known.ran_in.load(Relaxed)),
                    ..new
                },
            );
            for (slot, activity) in activities.placed() {
                let standing = (activity, realms.realm_of(slot).unwrap_or_default());
                let owed = old.owed(slot, standing, time.now);
                self.open_account(position, slot, standing, owed, time.now);
            }
            self.regroup(realms, activities);
        }
        self.all[position].registered = true;
        Ok(self.key(position))
    }

    /// A dispatch that owes nothing, and runs from the next tick on.
    fn create(
        &self,
        name: &str,
        rates: Rates,
        realm: Option<RealmId>,
        marked: TierSet,
        time: Time,
    ) -> DispatchState {
        let usable_markers = realm.is_none().then_some(marked);
        DispatchState {
            number: self.next_number,
            name: name.into(),
            realm,
            registered: true,
            ran_in: AtomicU64::new(time.tick),
            ledger: Mutex::new(Ledger::new(&rates, usable_markers, time.now)),
            rates,
            selection: Mutex::default(),
        }
    }

    fn push(&mut self, new: DispatchState, realms: &Realms, activities: &Activities) -> Dispatch {
        self.next_number += 1;
        self.by_name.insert(new.name.clone(), self.all.len());
        (self.audiences).push(new.realm, new.rates.catch_up, (realms, activities));
        self.all.push(new);
        self.key(self.all.len() - 1)
    }

    /// Call it whenever a dispatch has changed its position or its terms.
    fn regroup(&mut self, realms: &Realms, activities: &Activities) {
        let names = self.all.iter().map(|it| it.name.clone());
        self.by_name = names.zip(0..).collect();
        let terms = self.all.iter().map(|it| (it.realm, it.rates.catch_up));
        self.audiences.regroup(terms, (realms, activities));
    }

    /// Has the dispatch at `position` owe an entity so many nanoseconds.
    fn open_account(&mut self, position: usize, slot: Slot, to: Standing, owed: i64, now: i64) {
        let dispatch = &mut self.all[position];
        dispatch.set_owed(slot, to, owed, now);
        if owed != 0 && !dispatch.rates.catch_up && dispatch.realm.is_some_and(|it| it != to.1) {
            self.audiences.set_travelled(slot, true);
        }
    }

    /// Removes the dispatches that `is_gone` picks. The next tick still checks whom they visited.
    pub fn remove(
        &mut self,
        is_gone: impl Fn(&DispatchState) -> bool,
        inbox: &Inbox,
        realms: &Realms,
        activities: &Activities,
    ) {
        let before = self.all.len();
        for mut dispatch in self.all.extract_if(.., |it| is_gone(it)) {
            let tiers = &get_mut(&mut dispatch.selection).tiers;
            inbox.post_all(
                Request::Moved,
                tiers.iter().flat_map(|it| it.handles()).copied(),
            );
        }
        if self.all.len() < before {
            self.regroup(realms, activities);
        }
    }

    /// The awake entities, by tier, of a realm that has a dispatch of its own.
    pub fn awake_in(&self, realm: RealmId) -> Option<[&SparseSet<Slot>; 4]> {
        self.audiences.awake_in(realm)
    }

    /// The realms that have a dispatch of their own, in no particular order.
    pub fn local_realms(&self) -> impl ExactSizeIterator<Item = RealmId> {
        self.audiences.realms()
    }

    /// Keeps what `slot` is owed as its activity or realm changes. A newcomer is owed nothing.
    #[inline]
    pub fn carry(&mut self, slot: Slot, from: Standing, to: Standing, now: i64) {
        let audiences = &self.audiences;
        let mut carry = |at: usize| self.all[at].carry(slot, from, to, now);
        if from.0 == Activity::Unplaced {
            audiences.debtors(slot, to.1).for_each(carry);
        } else {
            audiences.everywhere().iter().for_each(|&at| carry(at));
            audiences.only_in(from.1).iter().for_each(|&at| carry(at));
            if from.1 != to.1 {
                audiences.only_in(to.1).iter().for_each(|&at| carry(at));
            }
        }
        self.audiences.follow(slot, from, to);
    }

    /// Has the dispatches with these names owe an import that has just got its cell.
    pub fn take_on(&mut self, slot: Slot, to: Standing, debts: &[(Arc<str>, i64)], now: i64) {
        for (name, owed) in debts {
            if let Some(position) = self.position(name) {
                self.open_account(position, slot, to, *owed, now);
            }
        }
    }

    /// Stops selecting an entity that is no longer tracked.
    pub fn retire(&mut self, slot: Slot, from: Standing) {
        (self.audiences).follow(slot, from, (Activity::Unplaced, from.1));
    }

    /// Closes the accounts of an entity that has left `realm`.
    pub fn forget(&mut self, slot: Slot, realm: RealmId) {
        for at in self.audiences.debtors(slot, realm) {
            get_mut(&mut self.all[at].ledger).forget(slot);
        }
        self.audiences.set_travelled(slot, false);
    }

    /// The longest period of any dispatch, by tier.
    pub fn longest_periods(&self) -> [u32; 4] {
        Tier::ALL_ASCENDING.map(|tier| {
            let periods = self.all.iter().filter_map(|it| it.rates.period(tier));
            periods.max().unwrap_or(0)
        })
    }

    /// Visits each distinct list of entities that a dispatch visited without a marker.
    pub fn for_each_visited(&mut self, marked: TierSet, mut visit: impl FnMut(&[u64])) {
        for at in 0..self.all.len() {
            let (earlier, rest) = self.all.split_at_mut(at);
            let realm = rest[0].realm;
            let lists = get_mut(&mut rest[0].selection).unmarked(marked);
            for list in lists.filter(|list| !list.is_empty()) {
                // Dispatches with the same realm and rates visit the same entities.
                let alike = match realm {
                    Some(realm) => self.audiences.only_in(realm),
                    None => self.audiences.everywhere(),
                };
                let mut others = alike.iter().take_while(|&&other| other < at);
                if !others.any(|&other| {
                    let mut lists = get_mut(&mut earlier[other].selection).unmarked(marked);
                    lists.any(|other| other == list)
                }) {
                    visit(list);
                }
            }
        }
    }

    pub fn clear_selections(&mut self) {
        for dispatch in &mut self.all {
            let tiers = &mut get_mut(&mut dispatch.selection).tiers;
            tiers.iter_mut().for_each(TierSelection::clear);
        }
    }

    /// What each dispatch cost in the tick that is ending, and the time that its selection took.
    pub fn take_costs(&mut self) -> impl Iterator<Item = (SystemCost, Duration)> {
        self.all.iter_mut().map(|dispatch| {
            let selection = get_mut(&mut dispatch.selection);
            let cost = SystemCost {
                name: dispatch.name.clone(),
                visits: selection.tiers.each_ref().map(TierSelection::len),
                times: std::mem::take(&mut selection.times),
            };
            (cost, std::mem::take(&mut selection.overhead))
        })
    }
}

#[cfg(feature = "serde")]
impl DispatchState {
    pub fn rates(&self) -> &Rates {
        &self.rates
    }

    pub fn has_run(&self, tick: u64) -> bool {
        self.ran_in.load(Relaxed) == tick
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }
}

#[cfg(feature = "serde")]
impl Dispatches {
    /// Adds a dispatch from a save, under a new name and with valid rates.
    pub fn restore(
        &mut self,
        name: &str,
        rates: Rates,
        realm: Option<RealmId>,
        has_run: bool,
        (realms, activities): (&Realms, &Activities),
        time: Time,
    ) -> &DispatchState {
        let mut dispatch = self.create(name, rates, realm, activities.marked(), time);
        *dispatch.ran_in.get_mut() = time.tick.wrapping_sub(u64::from(!has_run));
        dispatch.registered = false;
        self.push(dispatch, realms, activities);
        &self.all[self.all.len() - 1]
    }

    /// Replaces each handle in the lists of those that were visited, or drops it.
    pub fn rename(&mut self, new: impl Fn(u64) -> Option<u64>) {
        for dispatch in &mut self.all {
            let tiers = &mut get_mut(&mut dispatch.selection).tiers;
            tiers.iter_mut().for_each(|it| it.rename(&new));
        }
    }

    /// The positions of the dispatches that may owe time to `slot`, which is in `realm`.
    #[inline(always)]
    pub fn debtors(&self, slot: Slot, realm: RealmId) -> impl Iterator<Item = usize> {
        self.audiences.debtors(slot, realm)
    }

    /// Has the dispatches at these ascending positions owe an entity so many nanoseconds, and the
    /// others none.
    pub fn restore_owed(&mut self, slot: Slot, standing: Standing, owed: &[(u32, u64)], now: i64) {
        for at in self.audiences.debtors(slot, standing.1) {
            if owed.binary_search_by_key(&at, |it| it.0 as usize).is_err() {
                self.all[at].set_owed(slot, standing, 0, now);
            }
        }
        for &(at, nanos) in owed {
            self.open_account(at as usize, slot, standing, nanos as i64, now);
        }
    }

    /// Registers what the game had registered with `old`, and keeps its [`Dispatch`]es valid.
    pub fn take_over(&mut self, old: &Self, realms: &Realms, activities: &Activities, time: Time) {
        for known in old.all.iter().filter(|it| it.registered) {
            let (name, rates) = (&known.name, known.rates.clone());
            let again = self.register(name, rates, known.realm, realms, activities, time);
            // One whose realm is not in the save goes, as it would with a removed realm.
            if again.is_err() && self.by_name.contains_key(name) {
                self.all.retain(|it| it.name != *name);
                self.regroup(realms, activities);
            }
        }
        (self.instance, self.next_number) = (old.instance, old.next_number);
        for dispatch in &mut self.all {
            let known = old.find(&dispatch.name);
            dispatch.number = known.map_or(self.next_number, |it| it.number);
            self.next_number += u32::from(known.is_none());
        }
        self.all.sort_unstable_by_key(|it| it.number);
        self.regroup(realms, activities);
    }
}
