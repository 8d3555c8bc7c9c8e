//! Registered dispatches.

#[cfg(feature = "serde")]
pub(crate) mod save;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::lanes::Lane;
use super::{RealmId, SimError, State, SystemCost, lock};
use crate::tier::{Ledger, Part, Population, Rates, Tier, TierSet};

/// A registered system's right to run. The simulation keeps account of the time that it owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    instance: u32,
    number: u32,
}

/// The entities that a dispatch visits in the current tick, by tier.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    pub parts: [Part; 4],
    pub times: [Duration; 4],
    overhead: Duration,
}

#[derive(Debug)]
pub(crate) struct System {
    number: u32,
    pub name: Arc<str>,
    pub realm: Option<RealmId>,
    periods: [u32; 4],
    /// False while it comes from a save, and the game has not registered it.
    claimed: bool,
    /// The last tick in which it ran.
    ran: AtomicU64,
    /// Never locked while user code runs, so that a system may ask what is owed.
    ledger: Mutex<Ledger>,
    selection: Mutex<Selection>,
}

impl System {
    #[inline]
    fn reaches(&self, (lane, realm): (Lane, u32)) -> Option<Tier> {
        lane.awake()
            .filter(|_| self.realm.is_none_or(|only| only.get() == realm))
    }

    #[inline]
    pub fn ledger(&mut self) -> &mut Ledger {
        self.ledger
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn selection(&mut self) -> &mut Selection {
        self.selection
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        // A running system holds its selection.
        let lists = self.selection.try_lock().map_or(0, |selection| {
            selection
                .parts
                .iter()
                .map(|it| bytes(&it.handles) + bytes(&it.steps))
                .sum()
        });
        lists + lock(&self.ledger).bytes()
    }

    /// Keeps what `slot` is owed as it changes lane or realm. A newcomer is owed nothing.
    #[inline]
    pub fn carry(&mut self, slot: u32, from: Option<(Lane, u32)>, to: (Lane, u32), now: i64) {
        let (from, to) = (from.map(|from| self.reaches(from)), self.reaches(to));
        let ledger = self.ledger();
        let owed = from.map_or(0, |from| ledger.owed(slot, from, now));
        ledger.enter(slot, to, owed, now);
    }
}

impl State {
    pub fn register(
        &mut self,
        name: &str,
        rates: Rates,
        realm: Option<RealmId>,
    ) -> Result<Dispatch, SimError> {
        rates.check()?;
        realm.map(|realm| self.realms.get(realm)).transpose()?;
        let place = self.systems.iter().position(|it| *it.name == *name);
        let Some(place) = place else {
            let system = self.new_system(self.next_system, name, (rates, realm));
            self.next_system += 1;
            self.systems.push(system);
            return Ok(self.dispatch(self.systems.len() - 1));
        };
        let known = &mut self.systems[place];
        if known.realm != realm || known.ledger().rates != rates {
            if known.claimed {
                return Err(SimError::DispatchConflict(name.into()));
            }
            let known = &self.systems[place];
            let mut heir = self.new_system(known.number, name, (rates, realm));
            *heir.ran.get_mut() = known.ran.load(Relaxed);
            let lanes = self.lanes_under(known.realm).zip(self.lanes_under(realm));
            let before = lock(&known.ledger);
            for ((slot, from), (_, to)) in lanes {
                (heir.ledger()).enter(slot, to, before.owed(slot, from, self.now), self.now);
            }
            drop(before);
            heir.selection = Mutex::new(std::mem::take(self.systems[place].selection()));
            self.systems[place] = heir;
        }
        self.systems[place].claimed = true;
        Ok(self.dispatch(place))
    }

    fn new_system(
        &self,
        number: u32,
        name: &str,
        (rates, realm): (Rates, Option<RealmId>),
    ) -> System {
        let mut periods = [0; 4];
        for tier in Tier::ALL {
            periods[tier as usize] = rates.period(tier).unwrap_or(0);
        }
        System {
            number,
            name: name.into(),
            realm,
            periods,
            claimed: true,
            ran: AtomicU64::new(self.tick),
            ledger: Mutex::new(Ledger::new(rates, self.walkable(realm), self.now)),
            selection: Mutex::default(),
        }
    }

    fn dispatch(&self, place: usize) -> Dispatch {
        Dispatch {
            instance: self.instance,
            number: self.systems[place].number,
        }
    }

    /// Removes the dispatches that `gone` picks. Those whom they visited are still checked.
    pub fn unregister(&mut self, gone: impl Fn(&System) -> bool) {
        for mut system in self.systems.extract_if(.., |system| gone(system)) {
            let visited = system.selection().parts.iter().flat_map(|it| &it.handles);
            self.inbox.post_all(super::Request::Moved, visited.copied());
        }
    }

    /// Each live slot that has a cell, with its lane under a dispatch for `realm`.
    fn lanes_under(&self, realm: Option<RealmId>) -> impl Iterator<Item = (u32, Option<Tier>)> {
        self.roster.live.iter_from(0).filter_map(move |slot| {
            let home = self.realm_of(slot)?;
            let lane = self.roster.lanes[slot as usize].awake();
            Some((slot, lane.filter(|_| realm.is_none_or(|only| only == home))))
        })
    }

    /// The tiers whose markers a dispatch can walk. Markers span realms, so they cannot stand for
    /// one realm's entities.
    fn walkable(&self, realm: Option<RealmId>) -> TierSet {
        realm.map_or(self.settings.marked(), |_| TierSet::EMPTY)
    }

    pub fn find_system(&self, name: &str) -> Option<Dispatch> {
        let place = self.systems.iter().position(|it| *it.name == *name)?;
        Some(self.dispatch(place))
    }

    pub fn system(&self, dispatch: Dispatch) -> Result<&System, SimError> {
        match self
            .systems
            .binary_search_by_key(&dispatch.number, |system| system.number)
        {
            Ok(position) if dispatch.instance == self.instance => Ok(&self.systems[position]),
            _ => Err(SimError::UnknownDispatch),
        }
    }

    /// Picks the entities for this tick's run and consumes their time, unless the system has run.
    pub fn select<'a>(&self, system: &'a System) -> Option<MutexGuard<'a, Selection>> {
        if system.ran.swap(self.tick, Relaxed) == self.tick {
            return None;
        }
        let started = self.clock();
        let mut selection = lock(&system.selection);
        let in_realm = |slot| self.realm_of(slot) == system.realm;
        let population = Population {
            awake: &self.lanes.awake,
            handles: &self.roster.handles,
            filter: system.realm.is_some().then_some(&in_realm),
        };
        lock(&system.ledger).select(&population, self.now, &mut selection.parts);
        selection.overhead = self.clock().saturating_sub(started);
        Some(selection)
    }

    /// The requests for the next tick by kind and slot, with a `Moved` for each entity that it
    /// checks because a dispatch visited it.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn pending_requests(&self) -> Vec<(super::Request, u32)> {
        let (mut posted, marked) = (self.inbox.pending(), self.settings.marked());
        for system in &self.systems {
            let selection = lock(&system.selection);
            for tier in Tier::ALL.into_iter().filter(|&tier| !marked.contains(tier)) {
                let visited = &selection.parts[tier as usize].handles;
                posted.extend(visited.iter().map(|&it| (super::Request::Moved, it)));
            }
        }
        let tracked = |(request, handle)| Some((request, self.roster.slot(handle)?));
        let mut requests: Vec<_> = posted.into_iter().filter_map(tracked).collect();
        requests.sort_unstable();
        requests.dedup();
        requests
    }

    pub fn owed(&self, system: &System, slot: u32) -> i64 {
        let lane = self.roster.lanes[slot as usize];
        self.realm_of(slot).map_or(0, |realm| {
            lock(&system.ledger).owed(slot, system.reaches((lane, realm.get())), self.now)
        })
    }

    /// The longest period of any dispatch, by tier.
    pub fn longest_periods(&self) -> [u32; 4] {
        std::array::from_fn(|tier| {
            self.systems
                .iter()
                .map(|system| system.periods[tier])
                .max()
                .unwrap_or(0)
        })
    }

    /// Records what the tick that is ending cost.
    pub fn close_accounts(&mut self) {
        let costs = &mut self.costs;
        costs.boundary = self.boundary_time;
        costs.charged = Duration::from_nanos(std::mem::take(self.charged.get_mut()));
        costs.budget = self.settings.budget.as_ref().map(|budget| budget.per_tick);
        costs.systems.clear();
        for system in &mut self.systems {
            let name = system.name.clone();
            let selection = system.selection();
            costs.boundary += std::mem::take(&mut selection.overhead);
            let visits = selection.parts.each_ref().map(|part| part.len);
            costs.systems.push(SystemCost {
                name,
                visits,
                times: std::mem::take(&mut selection.times),
            });
        }
        if let Some((governor, utilisation)) = self.governor.as_mut().zip(costs.utilisation()) {
            governor.record(utilisation);
        }
    }
}
