//! The simulation's side: notices changed positions, and publishes them.

#[cfg(feature = "serde")]
mod save;

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;

use super::Sighting;
use crate::realm::{EntityId, RealmId, State};
use crate::space::{Cell, Coords, Grid};

/// The entities that stand in one cell, by id.
pub(super) type Bin = Arc<Vec<Sighting>>;

/// One realm, as readers see it.
#[derive(Debug, Default)]
pub(super) struct Published {
    pub version: u64,
    /// After a restore, a count that each one raises, and the grid that the latest brought.
    pub restored: Option<(u64, Grid)>,
    pub bins: HashMap<Cell, Bin>,
    /// The cells that changed in each of the latest versions.
    pub history: VecDeque<Vec<Cell>>,
}

/// One realm's connection to its readers.
#[derive(Debug, Default)]
pub(crate) struct Outlet {
    pub(super) published: Arc<RwLock<Published>>,
    removals: Vec<(Cell, EntityId)>,
    updates: Vec<(Cell, Sighting)>,
}

impl Outlet {
    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        let published = self
            .published
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        let bins = published
            .bins
            .values()
            .map(|bin| bytes(bin) + size_of::<(Cell, Vec<Sighting>)>());
        bins.chain(published.history.iter().map(bytes)).sum()
    }

    fn commit(&mut self, version: u64, depth: usize) {
        let published = &mut *self
            .published
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let recycled = (published.history.len() >= depth).then(|| published.history.pop_front());
        let mut dirty = recycled.flatten().unwrap_or_default();
        dirty.clear();

        self.removals.sort_unstable();
        for group in self.removals.chunk_by(|a, b| a.0 == b.0) {
            let cell = group[0].0;
            let bin = Arc::make_mut(published.bins.entry(cell).or_default());
            bin.retain(|it| group.binary_search(&(cell, it.id)).is_err());
            if bin.is_empty() {
                published.bins.remove(&cell);
            }
            dirty.push(cell);
        }
        self.updates
            .sort_unstable_by_key(|(cell, it)| (*cell, it.id));
        for group in self.updates.chunk_by(|a, b| a.0 == b.0) {
            let bin = Arc::make_mut(published.bins.entry(group[0].0).or_default());
            let known = bin.len();
            for &(_, update) in group {
                match bin[..known].binary_search_by_key(&update.id, |it| it.id) {
                    Ok(at) => bin[at] = update,
                    Err(_) => bin.push(update),
                }
            }
            if bin.len() > known {
                bin.sort_by_key(|it| it.id);
            }
            dirty.push(group[0].0);
        }
        published.history.push_back(dirty);
        published.version = version;
        self.removals.clear();
        self.updates.clear();
        crate::realm::trim(&mut self.removals);
        crate::realm::trim(&mut self.updates);
    }
}

/// Where each slot was last published.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    pub shown: Vec<Option<(RealmId, Coords)>>,
    moved: Vec<(u32, Coords)>,
}

impl Journal {
    #[inline]
    pub fn observe(&mut self, slot: u32, position: Coords) {
        if matches!(self.shown.get(slot as usize), Some(Some((_, last))) if *last != position) {
            self.moved.push((slot, position));
        }
    }
}

impl State {
    /// Queues an entity's change of place for its realms' readers. `None` takes it away.
    pub fn show(&mut self, slot: u32, now: Option<(RealmId, Coords)>) {
        let Some(journal) = &mut self.journal else {
            return;
        };
        journal
            .shown
            .resize(journal.shown.len().max(slot as usize + 1), None);
        let before = std::mem::replace(&mut journal.shown[slot as usize], now);
        if before == now {
            return;
        }
        let id = EntityId::new(self.roster.ids[slot as usize]);
        let bin = now.map(|(realm, position)| {
            let home = self.realms.of(realm.get());
            let position = home.grid().lift(position);
            let cell = home.grid().locate(position);
            home.outlet
                .updates
                .push((cell, Sighting { id, position, slot }));
            (realm, cell)
        });
        if let Some((realm, position)) = before {
            let home = self.realms.of(realm.get());
            let cell = home.grid().locate(home.grid().lift(position));
            if bin != Some((realm, cell)) {
                home.outlet.removals.push((cell, id));
            }
        }
    }

    /// Publishes this tick's arrivals and moves.
    pub fn publish(&mut self) {
        let Some((journal, depth)) = self.journal.as_mut().zip(self.settings.deltas) else {
            return;
        };
        crate::trace::span!("tierra::deltas");
        let mut moved = std::mem::take(&mut journal.moved);
        moved.extend(
            self.work
                .arrivals
                .iter()
                .map(|step| (step.slot, step.position)),
        );
        for (slot, position) in moved.drain(..) {
            self.show(slot, self.realm_of(slot).map(|realm| (realm, position)));
        }
        crate::realm::trim(&mut moved);
        if let Some(journal) = &mut self.journal {
            journal.moved = moved;
        }
        for realm in &mut self.realms.all {
            realm.outlet.commit(self.tick, depth as usize);
        }
    }
}
