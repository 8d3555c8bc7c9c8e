//! The simulation's side: gathers what a tick finds, and publishes it in one step.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::EntityReader;
use super::positions::Observations;
use super::store::{Identity, Store};
use crate::ids::{EntityId, HostIndex, Id, RealmId, Slot};
use crate::space::{Cell, Grid, Point, ScannedRows};
use crate::tier::Zone;
use crate::util::trim;

/// No code of the game's runs under this lock, so a poisoned one still holds valid data.
#[derive(Clone, Debug)]
pub(super) struct Shared(Arc<RwLock<Store>>);

impl Shared {
    pub fn read(&self) -> RwLockReadGuard<'_, Store> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Store> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the simulation knows of a live entity that has a cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub id: EntityId,
    pub categories: u32,
    pub realm: RealmId,
    pub cell: Cell,
}

/// Publishes the entities of every realm of one simulation.
#[derive(Debug)]
pub(crate) struct EntityFeed {
    shared: Shared,
    seen: Observations,
    /// The slots whose standing the next publication looks up.
    touched: Vec<Slot>,
    /// All realms by id, if the next publication is to bring them up to date.
    realms: Option<Vec<(RealmId, Grid)>>,
    is_restored: bool,
    /// Kept only for its memory.
    moves: Vec<(Slot, RealmId, Cell)>,
}

impl EntityFeed {
    pub fn new(depth: u32) -> Self {
        Self {
            shared: Shared(Arc::new(RwLock::new(Store::new(depth)))),
            seen: Observations::default(),
            touched: Vec::new(),
            realms: None,
            is_restored: false,
            moves: Vec::new(),
        }
    }

    pub fn add_realm(&mut self, realm: RealmId, grid: Grid) {
        self.shared.write().set_realm(realm, grid);
    }

    pub fn remove_realm(&mut self, realm: RealmId) {
        self.shared.write().retain_realms(|it| it != realm);
    }

    /// A new reader, if the realm exists.
    pub fn reader(&self, realm: RealmId, area: Option<Zone>) -> Option<EntityReader> {
        let store = self.shared.read();
        let channel = store.channel(realm)?;
        Some(EntityReader::new(self.shared.clone(), channel, area))
    }

    /// Takes a finite position that is not among the scanned rows.
    #[inline(always)]
    pub fn observe(&mut self, index: HostIndex, position: impl Point) {
        self.seen.push(index, position);
    }

    /// Notes that the entity in `slot` has left, or has new categories.
    pub fn touch(&mut self, slot: Slot) {
        self.touched.push(slot);
    }

    /// Has the next publication assume nothing about a simulation that now has so many slots and
    /// these realms. Every position must be observed before then.
    #[allow(dead_code, reason = "only some features replace a simulation's state")]
    pub fn review(&mut self, slots: usize, realms: Vec<(RealmId, Grid)>) {
        let slots = slots.max(self.shared.read().slots());
        self.touched = (0..slots).map(Slot::from_index).collect();
        self.realms = Some(realms);
    }

    /// Has the next publication send every reader to a snapshot.
    #[cfg(feature = "serde")]
    pub fn restart(&mut self) {
        self.is_restored = true;
    }

    /// Publishes what was scanned, observed and touched, and the `arrivals` in other cells.
    pub fn publish(
        &mut self,
        tick: u64,
        scanned: &mut ScannedRows,
        arrivals: impl Iterator<Item = (Slot, RealmId, Cell)>,
        slot_of: impl Fn(HostIndex) -> Slot,
        standing: impl Fn(Slot) -> Option<Standing>,
    ) {
        crate::trace::span!("tierra::deltas");
        let store = &mut *self.shared.write();
        store.advance(tick);
        let is_restored = std::mem::take(&mut self.is_restored);
        store.restores += u64::from(is_restored);
        // Those who are gone go first, so that an heir to a slot cannot inherit a position.
        for &slot in &self.touched {
            let is_gone = |old: Identity| standing(slot).is_none_or(|now| now.id != old.id);
            if store
                .identity(slot)
                .is_some_and(|old| is_restored || is_gone(old))
            {
                store.remove(slot);
            }
        }
        let realms = self.realms.take();
        for (realm, grid) in realms.iter().flatten() {
            store.set_realm(*realm, grid.clone());
        }

        if realms.is_some() {
            // The rows that it knows may be those of another state.
            store.follow_rows(&self.touched, scanned);
        }
        store.update_positions(scanned, &self.seen, slot_of);
        self.seen.clear();
        for arrival in arrivals {
            match store.holds(arrival.0) {
                true => self.moves.push(arrival),
                false => self.touched.push(arrival.0),
            }
        }
        store.relocate_all(&self.moves);
        self.moves.clear();
        trim(&mut self.moves);
        self.touched.sort_unstable();
        self.touched.dedup();
        (self.touched).retain(|&slot| standing(slot).is_some_and(|it| !settle(store, slot, it)));
        trim(&mut self.touched);

        if let Some(realms) = realms {
            store.retain_realms(|realm| realms.binary_search_by_key(&realm, |it| it.0).is_ok());
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        self.shared.read().bytes() + self.seen.bytes()
    }
}

/// Shows an entity, and says whether its arrivals will keep it in the right cell from now on.
///
/// They will not if it has no position yet, or if a restore has read a position that the simulation
/// has still to check. Until then, each publication places it anew.
fn settle(store: &mut Store, slot: Slot, standing: Standing) -> bool {
    let Standing {
        id,
        categories,
        realm,
        cell,
    } = standing;
    let (Some(position), Some(channel)) = (store.position(slot), store.channel(realm)) else {
        return false;
    };
    let (grid, point) = (&channel.grid, channel.grid.lift(position));
    let is_settled = grid.keeps(cell, point);
    let cell = if is_settled { cell } else { grid.locate(point) };
    store.show(slot, Identity { id, categories }, realm, cell);
    is_settled
}
