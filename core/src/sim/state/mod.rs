//! Everything that a simulation knows, with the host's entities reduced to their handles.
//!
//! Each part keeps its fields to itself, and its methods take the other parts that they need as
//! arguments. No part knows of [`State`], which only holds them and, here and in [`boundary`],
//! passes the results of one on to the others.

mod activity;
mod anchor;
mod audiences;
mod boundary;
mod change_log;
mod dispatches;
mod late_markers;
mod meter;
mod movement;
mod neighbours;
mod pins;
mod position_check;
mod realms;
mod requests;
mod roster;
mod row_order;
mod sleep;
mod tally;
mod travels;

pub use dispatches::Dispatch;
pub use pins::Pin;

pub(crate) use activity::{Activities, Activity};
pub(crate) use change_log::{Dropped, EntityChange, Subscription};
pub(crate) use dispatches::{DispatchState, Selection};
pub(crate) use late_markers::{LateMarkers, MarkerSpread};
pub(crate) use pins::PinTarget;
pub(crate) use position_check::Check;
pub(crate) use realms::Realms;
pub(crate) use requests::{Inbox, Request};
pub(crate) use roster::Roster;
#[cfg(feature = "serde")]
pub(crate) use travels::Debts;
pub(crate) use travels::Share;
#[cfg(feature = "serde")]
pub(crate) use {movement::Move, neighbours::NeighbourHints, pins::PinEntry, realms::Realm};

use std::sync::MutexGuard;

use super::{RealmId, Settings, SimError, Stats, Tracking};
use crate::delta::EntityFeed;
use crate::ids::Slot;
use crate::space::{Grid, ScannedRows};
use crate::tier::{Candidates, Rates, Tier};

/// A reading of the simulation's clock.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Time {
    /// The current tick; 0 before the first.
    pub tick: u64,
    /// Nanoseconds of simulated time, to the end of the current tick.
    pub now: i64,
}

impl Time {
    /// The clock ends at half its type's range, so that a time and a balance can always be added.
    pub const END: i64 = i64::MAX / 2;

    /// `dt` in nanoseconds, if the next tick may be that long.
    pub fn check_dt(self, dt: f64) -> Result<i64, SimError> {
        let nanos = (dt * 1e9).round();
        if !(dt.is_finite() && nanos >= 1.0) {
            return Err(SimError::Dt(dt));
        }
        match nanos as i64 <= Self::END - self.now {
            true => Ok(nanos as i64),
            false => Err(SimError::ClockOverflow(dt)),
        }
    }
}

#[derive(Debug)]
pub(crate) struct State {
    pub settings: Settings,
    pub time: Time,
    pub roster: Roster,
    pub realms: Realms,
    pub movement: movement::Movement,
    pub activities: Activities,
    pub late_markers: LateMarkers,
    pub dispatches: dispatches::Dispatches,
    pub pins: pins::Pins,
    pub sleep: Option<sleep::SleepState>,
    pub scanned: ScannedRows,
    pub neighbours: neighbours::NeighbourIndexes,
    pub feed: Option<EntityFeed>,
    pub requests: requests::Requests,
    pub change_log: change_log::ChangeLog,
    pub row_order: row_order::RowOrder,
    pub meter: meter::Meter,
    pub tally: tally::Tally,
}

impl State {
    /// A state with no realm yet. `settings` must have passed their check.
    pub fn new(settings: Settings, single_precision: bool) -> Self {
        Self {
            time: Time::default(),
            roster: Roster::default(),
            realms: Realms::new(single_precision),
            movement: Default::default(),
            activities: Activities::new(settings.marked()),
            late_markers: Default::default(),
            dispatches: dispatches::Dispatches::new(),
            pins: Default::default(),
            sleep: settings.sleep.map(sleep::SleepState::new),
            scanned: Default::default(),
            neighbours: Default::default(),
            feed: settings.deltas.map(EntityFeed::new),
            requests: Default::default(),
            change_log: Default::default(),
            row_order: Default::default(),
            meter: meter::Meter::new(settings.budget.clone()),
            tally: Default::default(),
            settings,
        }
    }

    pub fn add_realm(&mut self, grid: Grid) -> RealmId {
        let realm = self.realms.add(grid);
        if let Some(feed) = &mut self.feed {
            feed.add_realm(realm.id(), realm.grid().clone());
        }
        realm.id()
    }

    pub fn remove_realm(&mut self, id: RealmId) -> Result<(), SimError> {
        if self.movement.is_awaited_in(id) {
            return Err(SimError::RealmInUse(id));
        }
        self.realms.remove(id)?;
        self.neighbours.disable(id);
        self.pins.forget_realm(id);
        if let Some(feed) = &mut self.feed {
            feed.remove_realm(id);
        }
        self.remove_dispatches(|it| it.realm() == Some(id));
        Ok(())
    }

    pub fn remove_dispatches(&mut self, is_gone: impl Fn(&DispatchState) -> bool) {
        let inbox = self.requests.inbox();
        (self.dispatches).remove(is_gone, inbox, &self.realms, &self.activities);
    }

    /// Sends an entity to the realm that `tracking` names, which must exist, at the next tick.
    pub fn send(&mut self, slot: Slot, tracking: Tracking) {
        self.set_categories(slot, tracking.categories);
        self.movement.send(slot, tracking.realm);
        self.change_log.forget_travellers();
    }

    pub fn set_categories(&mut self, slot: Slot, categories: u32) {
        self.roster.set_categories(slot, categories);
        self.neighbours.recategorise(slot);
        if let Some(feed) = &mut self.feed {
            feed.touch(slot);
        }
    }

    /// Stops tracking an entity.
    ///
    /// Hosts notice a despawn at different moments, so all that could affect other entities waits
    /// for the tick boundary: until then it keeps its slot, its cell and its clusters.
    pub fn retire(&mut self, slot: Slot) {
        let handle = self.roster.handle(slot);
        (self.change_log).record_move(handle, self.realms.realm_of(slot), None);
        self.requests.inbox().cancel(handle);
        (self.late_markers).release(slot, &self.roster, &self.activities);
        self.roster.retire(slot);
        self.scanned.forget(slot);
        if let Some(realm) = self.realms.realm_of(slot) {
            (self.dispatches).retire(slot, (self.activities.of(slot), realm));
        }
        self.activities.set(slot, Activity::Unplaced);
        if let Some(sleep) = &mut self.sleep {
            sleep.retire(slot);
        }
    }

    pub fn register(
        &mut self,
        name: &str,
        rates: Rates,
        realm: Option<RealmId>,
    ) -> Result<Dispatch, SimError> {
        let (realms, activities) = (&self.realms, &self.activities);
        (self.dispatches).register(name, rates, realm, realms, activities, self.time)
    }

    /// Picks the entities for this tick's run and consumes their time, unless `dispatch` has run.
    pub fn select<'a>(&self, dispatch: &'a DispatchState) -> Option<MutexGuard<'a, Selection>> {
        let candidates = Candidates {
            awake: Tier::ALL_ASCENDING.map(|tier| self.activities.awake(tier)),
            handles: self.roster.handles(),
            in_realm: (dispatch.realm()).and_then(|it| self.dispatches.awake_in(it)),
        };
        dispatch.select(&candidates, self.time, &self.meter)
    }

    /// The nanoseconds that `dispatch` owes the live entity in `slot`.
    pub fn owed(&self, dispatch: &DispatchState, slot: Slot) -> i64 {
        let brought = || self.roster.travels.debt(slot, dispatch.name());
        self.realms.realm_of(slot).map_or_else(brought, |realm| {
            dispatch.owed(slot, (self.activities.of(slot), realm), self.time.now)
        })
    }

    /// The requests for the next tick by kind and slot, with a `Moved` for each entity that it
    /// checks because a dispatch visited it.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn pending_requests(&self) -> Vec<(Request, Slot)> {
        let mut posted = self.requests.inbox().pending();
        for dispatch in self.dispatches.iter() {
            let selection = dispatch.selection();
            let visited = selection.unmarked(self.settings.marked()).flatten();
            posted.extend(visited.map(|&handle| (Request::Moved, handle)));
        }
        let mut requests = Vec::new();
        requests::by_slot(posted.into_iter(), &self.roster, &mut requests);
        requests
    }

    pub fn stats(&self) -> Stats {
        Stats {
            entities: self.roster.live().len(),
            cells: self.realms.iter().map(|it| it.occupied().len()).sum(),
            sleeping_clusters: (self.sleep.as_ref()).map_or(0, |it| it.clusters().sleeping()),
            migrations: self.tally.total_migrations(),
            reordered_rows: self.row_order.total_reordered(),
            awake: Tier::ALL_ASCENDING.map(|tier| self.activities.awake(tier).len()),
            asleep: self.activities.asleep_counts(),
        }
    }
}
