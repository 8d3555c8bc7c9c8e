//! The registered dispatches, each with its account of the time that it owes.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::meter::Meter;
use super::{Activities, Activity, Inbox, Realms, Request, Time};
use crate::ids::{RealmId, Slot};
use crate::sim::{SimError, SystemCost};
use crate::tier::{Candidates, Ledger, Rates, Tier, TierSelection, TierSet};
use crate::util::lock;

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
    pub fn set_owed(&mut self, slot: Slot, standing: Standing, owed: i64, now: i64) {
        let tier = self.tier_for(standing);
        get_mut(&mut self.ledger).set_owed(slot, tier, owed, now);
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

#[derive(Debug)]
pub(crate) struct Dispatches {
    /// Tells this simulation's dispatches from another's.
    instance: u32,
    /// In order of number.
    all: Vec<DispatchState>,
    next_number: u32,
}

impl Dispatches {
    pub fn new() -> Self {
        static INSTANCES: AtomicU32 = AtomicU32::new(0);
        Self {
            instance: INSTANCES.fetch_add(1, Relaxed),
            all: Vec::new(),
            next_number: 0,
        }
    }

    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn iter(&self) -> std::slice::Iter<'_, DispatchState> {
        self.all.iter()
    }

    pub fn get(&self, dispatch: Dispatch) -> Result<&DispatchState, SimError> {
        match (self.all).binary_search_by_key(&dispatch.number, |it| it.number) {
            Ok(position) if dispatch.instance == self.instance => Ok(&self.all[position]),
            _ => Err(SimError::UnknownDispatch),
        }
    }

    pub fn find(&self, name: &str) -> Option<Dispatch> {
        self.position(name).map(|position| self.key(position))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|it| *it.name == *name)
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
        let mut new = self.create(name, rates, realm, activities.marked(), time);
        let Some(position) = self.position(name) else {
            return Ok(self.push(new));
        };
        let known = &mut self.all[position];
        if (known.realm, &known.rates) != (new.realm, &new.rates) {
            if known.registered {
                return Err(SimError::DispatchConflict(name.into()));
            }
            for (slot, activity) in activities.placed() {
                let standing = (activity, realms.realm_of(slot).unwrap_or_default());
                new.set_owed(
                    slot,
                    standing,
                    known.owed(slot, standing, time.now),
                    time.now,
                );
            }
            (known.realm, known.rates, known.ledger) = (new.realm, new.rates, new.ledger);
        }
        known.registered = true;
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
        // Markers span realms, so they cannot stand for one realm's entities.
        let usable_markers = realm.map_or(marked, |_| TierSet::EMPTY);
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

    fn push(&mut self, dispatch: DispatchState) -> Dispatch {
        self.next_number += 1;
        self.all.push(dispatch);
        self.key(self.all.len() - 1)
    }

    /// Removes the dispatches that `is_gone` picks. The next tick still checks whom they visited.
    pub fn remove(&mut self, is_gone: impl Fn(&DispatchState) -> bool, inbox: &Inbox) {
        for mut dispatch in self.all.extract_if(.., |it| is_gone(it)) {
            let tiers = &get_mut(&mut dispatch.selection).tiers;
            inbox.post_all(
                Request::Moved,
                tiers.iter().flat_map(|it| it.handles()).copied(),
            );
        }
    }

    /// Keeps what `slot` is owed as its activity or realm changes. A newcomer is owed nothing.
    #[inline]
    pub fn carry(&mut self, slot: Slot, from: Standing, to: Standing, now: i64) {
        for dispatch in &mut self.all {
            let tier = dispatch.tier_for(from);
            let owed = match from.0 {
                Activity::Unplaced => 0,
                _ => get_mut(&mut dispatch.ledger).owed(slot, tier, now),
            };
            dispatch.set_owed(slot, to, owed, now);
        }
    }

    /// Closes the accounts of an entity that has left.
    pub fn forget(&mut self, slot: Slot) {
        for dispatch in &mut self.all {
            get_mut(&mut dispatch.ledger).forget(slot);
        }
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
            let lists = get_mut(&mut rest[0].selection).unmarked(marked);
            for list in lists.filter(|list| !list.is_empty()) {
                // Dispatches with the same rates visit the same entities.
                let mut others = earlier
                    .iter_mut()
                    .flat_map(|it| get_mut(&mut it.selection).unmarked(marked));
                if !others.any(|other| other == list) {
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
        marked: TierSet,
        time: Time,
    ) -> &mut DispatchState {
        let mut dispatch = self.create(name, rates, realm, marked, time);
        *dispatch.ran_in.get_mut() = time.tick.wrapping_sub(u64::from(!has_run));
        dispatch.registered = false;
        self.push(dispatch);
        let last = self.all.len() - 1;
        &mut self.all[last]
    }

    /// Registers what the game had registered with `old`, and keeps its [`Dispatch`]es valid.
    pub fn take_over(&mut self, old: &Self, realms: &Realms, activities: &Activities, time: Time) {
        for known in old.all.iter().filter(|it| it.registered) {
            let (name, rates) = (&known.name, known.rates.clone());
            let again = self.register(name, rates, known.realm, realms, activities, time);
            // One whose realm is not in the save goes, as it would with a removed realm.
            self.all.retain(|it| again.is_ok() || it.name != *name);
        }
        (self.instance, self.next_number) = (old.instance, old.next_number);
        for dispatch in &mut self.all {
            let known = old.find(&dispatch.name);
            dispatch.number = known.map_or(self.next_number, |it| it.number);
            self.next_number += u32::from(known.is_none());
        }
        self.all.sort_unstable_by_key(|it| it.number);
    }
}
