//! Everything that a simulation knows, and how entities and realms come and go.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::feed::{Journal, Outlet};
use super::lanes::{Lane, Lanes};
use super::nearby::Nearby;
use super::notes::{ChangeLog, EntityChange};
use super::pins::Pins;
use super::placement::{Move, Reach};
use super::roster::Roster;
use super::rows::RowOrder;
use super::{
    Costs, FaultKind, Inbox, RealmId, Report, Request, Settings, SimError, Stats, System, Tracking,
};
use crate::space::Grid;
use crate::tier::{CellMap, Cells, Governor, Painter, Sleepers, Tier, Tiers};

#[derive(Debug)]
pub(crate) struct Realm {
    pub id: RealmId,
    pub tiers: Tiers,
    pub map: CellMap,
    pub painter: Painter,
    pub outlet: Outlet,
}

impl Realm {
    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.tiers.grid
    }
}

/// The realms, in order of id.
#[derive(Debug, Default)]
pub(crate) struct Realms {
    pub all: Vec<Realm>,
    pub next_id: u32,
}

impl Realms {
    #[inline]
    pub fn position(&self, id: RealmId) -> Result<usize, SimError> {
        match self.all.get(id.get() as usize) {
            Some(realm) if realm.id == id => Ok(id.get() as usize),
            _ => (self.all.binary_search_by_key(&id, |realm| realm.id))
                .or(Err(SimError::UnknownRealm(id))),
        }
    }

    pub fn get(&self, id: RealmId) -> Result<&Realm, SimError> {
        Ok(&self.all[self.position(id)?])
    }

    pub fn get_mut(&mut self, id: RealmId) -> Result<&mut Realm, SimError> {
        let position = self.position(id)?;
        Ok(&mut self.all[position])
    }

    /// The main realm's grid, if there has never been another.
    #[inline]
    pub fn only(&self) -> Option<&Grid> {
        (self.next_id == 1).then(|| self.all[0].grid())
    }

    /// The realm that an occupied cell names.
    #[inline]
    pub fn of(&mut self, number: u32) -> &mut Realm {
        let position = self.position(RealmId::new(number));
        &mut self.all[position.expect("a realm outlives its cells")]
    }
}

#[derive(Debug)]
pub(crate) struct State {
    /// Tells this simulation's dispatches from another's.
    pub instance: u32,
    pub settings: Settings,
    /// The current tick; 0 before the first.
    pub tick: u64,
    /// Nanoseconds of simulated time, to the end of the current tick.
    pub now: i64,
    pub roster: Roster,
    pub realms: Realms,
    pub cells: Cells,
    pub lanes: Lanes,
    pub systems: Vec<System>,
    pub next_system: u32,
    pub pins: Pins,
    pub sleepers: Option<Sleepers>,
    pub journal: Option<Journal>,
    pub nearby: Nearby,
    /// Wakes by tick, slot and stable id.
    pub timers: BTreeSet<(u64, u32, u64)>,
    /// The number of timers at which those of entities that have left are next dropped.
    pub timer_limit: usize,
    pub inbox: Arc<Inbox>,
    pub notes: ChangeLog,
    pub reach: Reach,
    pub sweep_cursor: usize,
    pub migrations: u64,
    pub row_order: RowOrder,
    /// Entities that join a realm at the next tick. The last entry for a slot counts.
    pub joining: Vec<(u32, RealmId)>,
    /// Entities that are gone, but still hold their slots and cells.
    pub leaving: Vec<u32>,
    pub governor: Option<Governor>,
    pub costs: Costs,
    /// Nanoseconds that the game has charged to the current tick.
    pub charged: AtomicU64,
    pub boundary_time: Duration,
    pub work: Work,
}

/// Buffers that are empty, or meaningless, outside a tick boundary.
#[derive(Debug, Default)]
pub(crate) struct Work {
    pub requests: Vec<(Request, u32)>,
    /// Moves that a check has found, by host index. Their slots are not filled in yet.
    pub moves: Vec<(u32, Move)>,
    /// Moves that are done, kept for the parts that mirror positions.
    pub arrivals: Vec<Move>,
    pub retiered: Vec<(u32, Tier)>,
    /// Slots whose lane may be out of date.
    pub touched: Vec<u32>,
    pub faults: Vec<(u64, FaultKind)>,
    /// Entities that a probe could not read.
    pub missing: Vec<u32>,
    pub report: Report<u64>,
}

impl State {
    pub fn new(grid: Grid, settings: Settings, single_precision: bool) -> Result<Self, SimError> {
        static INSTANCES: AtomicU32 = AtomicU32::new(0);
        settings.check()?;
        let mut state = Self {
            instance: INSTANCES.fetch_add(1, Relaxed),
            tick: 0,
            now: 0,
            roster: Roster::default(),
            realms: Realms::default(),
            cells: Cells::default(),
            lanes: Lanes::default(),
            systems: Vec::new(),
            next_system: 0,
            pins: Pins::default(),
            sleepers: settings.sleep.map(Sleepers::new),
            journal: settings.deltas.map(|_| Journal::default()),
            nearby: Nearby::default(),
            timers: BTreeSet::new(),
            timer_limit: 0,
            inbox: Arc::default(),
            notes: ChangeLog::default(),
            reach: Reach::new(single_precision),
            sweep_cursor: 0,
            migrations: 0,
            row_order: RowOrder::default(),
            joining: Vec::new(),
            leaving: Vec::new(),
            governor: settings
                .budget
                .as_ref()
                .and_then(|budget| budget.governor()),
            costs: Costs::default(),
            charged: AtomicU64::new(0),
            boundary_time: Duration::ZERO,
            work: Work::default(),
            settings,
        };
        state.add_realm(grid);
        Ok(state)
    }

    pub fn add_realm(&mut self, grid: Grid) -> RealmId {
        let id = RealmId::new(self.realms.next_id);
        self.realms.next_id += 1;
        self.reach.fit(&grid);
        let (tiers, map, painter) = (Tiers::new(grid), CellMap::default(), Painter::new());
        self.realms.all.push(Realm {
            id,
            tiers,
            map,
            painter,
            outlet: Outlet::default(),
        });
        id
    }

    pub fn remove_realm(&mut self, id: RealmId) -> Result<(), SimError> {
        let position = self.realms.position(id)?;
        let awaited = self.joining.iter().any(|&(_, realm)| realm == id);
        if id == RealmId::MAIN || awaited || !self.realms.all[position].map.is_empty() {
            return Err(SimError::RealmInUse(id));
        }
        self.realms.all.remove(position);
        self.nearby.disable(id);
        self.unregister(|system| system.realm == Some(id));
        Ok(())
    }

    pub fn slot(&self, handle: u64) -> Result<u32, SimError> {
        self.roster.slot(handle).ok_or(SimError::NotTracked(handle))
    }

    /// The realm in which `slot` has a cell.
    #[inline]
    pub fn realm_of(&self, slot: u32) -> Option<RealmId> {
        self.cells
            .holding(slot)
            .map(|cell| RealmId::new(cell.realm))
    }

    /// Sends an entity to the realm that `tracking` names, which must exist, at the next tick.
    pub fn send(&mut self, slot: u32, tracking: Tracking) {
        self.set_categories(slot, tracking.categories);
        self.joining.push((slot, tracking.realm));
    }

    /// Stops tracking an entity.
    ///
    /// Hosts notice a despawn at different moments, so all that could affect other entities waits
    /// for the tick boundary.
    pub fn retire(&mut self, slot: u32) {
        self.notes
            .record(self.roster.handles[slot as usize], EntityChange::Membership);
        self.inbox.cancel(self.roster.handles[slot as usize]);
        self.roster.strike(slot);
        self.lanes
            .shift(slot, &mut self.roster.lanes[slot as usize], Lane::Gone);
        if let Some(sleepers) = &mut self.sleepers {
            sleepers.disown(slot);
        }
        self.leaving.push(slot);
    }

    /// The budget's clock, or zero without a budget.
    #[inline]
    pub fn clock(&self) -> Duration {
        self.settings
            .budget
            .as_ref()
            .map_or(Duration::ZERO, |budget| budget.now())
    }

    pub fn ring_scale(&self) -> f64 {
        self.governor
            .as_ref()
            .map_or(1.0, |governor| governor.scale)
    }

    pub fn stats(&self) -> Stats {
        Stats {
            entities: self.roster.live.len(),
            cells: self.realms.all.iter().map(|realm| realm.map.len()).sum(),
            sleeping_clusters: self.sleepers.as_ref().map_or(0, |it| it.sleeping_clusters),
            migrations: self.migrations,
            reordered_rows: self.row_order.reordered,
            awake: self.lanes.awake.each_ref().map(|slots| slots.len()),
            asleep: self.lanes.asleep,
        }
    }
}
