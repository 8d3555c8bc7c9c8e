//! The simulation's side: notices changed positions, and publishes them.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use foldhash::HashMap;

use super::{EntityReader, Sighting};
use crate::ids::{EntityId, RealmId, Slot};
use crate::space::{Cell, Coords, Grid};
use crate::tier::Zone;
use crate::util::{IdVec, trim};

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

/// No code of the game's runs under this lock, so a poisoned one still holds valid data.
#[derive(Clone, Debug, Default)]
pub(super) struct Shared(Arc<RwLock<Published>>);

impl Shared {
    pub fn read(&self) -> RwLockReadGuard<'_, Published> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Published> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One realm's connection to its readers, with the changes that wait to be published.
#[derive(Debug)]
struct Channel {
    realm: RealmId,
    grid: Grid,
    shared: Shared,
    removals: Vec<(Cell, EntityId)>,
    updates: Vec<(Cell, Sighting)>,
}

impl Channel {
    fn commit(&mut self, version: u64, depth: usize) {
        let published = &mut *self.shared.write();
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
        trim(&mut self.removals);
        trim(&mut self.updates);
    }
}

/// Publishes the entities of every realm of one simulation.
#[derive(Debug)]
pub(crate) struct EntityFeed {
    /// The versions that a reader may fall behind before it needs a snapshot.
    depth: usize,
    /// In order of realm.
    channels: Vec<Channel>,
    /// Where each slot was last published.
    shown: IdVec<Slot, Option<(RealmId, Coords)>>,
    moved: Vec<(Slot, Coords)>,
}

impl EntityFeed {
    pub fn new(depth: u32) -> Self {
        Self {
            depth: depth as usize,
            channels: Vec::new(),
            shown: IdVec::default(),
            moved: Vec::new(),
        }
    }

    /// `realm` must be above every id so far.
    pub fn add_realm(&mut self, realm: RealmId, grid: Grid) {
        self.channels.push(Channel {
            realm,
            grid,
            shared: Shared::default(),
            removals: Vec::new(),
            updates: Vec::new(),
        });
    }

    pub fn remove_realm(&mut self, realm: RealmId) {
        self.channels.retain(|it| it.realm != realm);
    }

    #[inline]
    fn position(&self, realm: RealmId) -> Option<usize> {
        (self.channels.binary_search_by_key(&realm, |it| it.realm)).ok()
    }

    #[inline]
    fn channel(&mut self, realm: RealmId) -> &mut Channel {
        let position = self.position(realm).expect("a realm outlives its entities");
        &mut self.channels[position]
    }

    /// A new reader, if the realm exists.
    pub fn reader(&self, realm: RealmId, area: Option<Zone>) -> Option<EntityReader> {
        let Channel { shared, grid, .. } = &self.channels[self.position(realm)?];
        Some(EntityReader::new(shared.clone(), grid.clone(), area))
    }

    /// Compares a finite position with the one that was last published.
    #[inline]
    pub fn observe(&mut self, slot: Slot, position: Coords) {
        if matches!(self.shown.get(slot), Some(Some((_, last))) if *last != position) {
            self.moved.push((slot, position));
        }
    }

    /// Queues an entity's change of place for its realms' readers. `None` takes it away.
    pub fn show(&mut self, slot: Slot, id: EntityId, now: Option<(RealmId, Coords)>) {
        let before = std::mem::replace(self.shown.grow_to(slot, None), now);
        if before == now {
            return;
        }
        let bin = now.map(|(realm, position)| {
            let channel = self.channel(realm);
            let position = channel.grid.lift(position);
            let cell = channel.grid.locate(position);
            channel
                .updates
                .push((cell, Sighting { id, position, slot }));
            (realm, cell)
        });
        if let Some((realm, position)) = before {
            let channel = self.channel(realm);
            let cell = channel.grid.locate(channel.grid.lift(position));
            if bin != Some((realm, cell)) {
                channel.removals.push((cell, id));
            }
        }
    }

    /// Publishes what was observed, and the entities that have entered a cell. `identify` gives an
    /// entity's id and realm.
    pub fn publish(
        &mut self,
        version: u64,
        arrivals: impl Iterator<Item = (Slot, Coords)>,
        identify: impl Fn(Slot) -> (EntityId, Option<RealmId>),
    ) {
        crate::trace::span!("tierra::deltas");
        let mut moved = std::mem::take(&mut self.moved);
        for (slot, position) in moved.drain(..).chain(arrivals) {
            let (id, realm) = identify(slot);
            self.show(slot, id, realm.map(|realm| (realm, position)));
        }
        trim(&mut moved);
        self.moved = moved;
        for channel in &mut self.channels {
            channel.commit(version, self.depth);
        }
    }

    /// Has an entity of a restored simulation shown as soon as its position is observed.
    #[cfg(feature = "serde")]
    pub fn expect(&mut self, slot: Slot, realm: RealmId) {
        *self.shown.grow_to(slot, None) = Some((realm, Coords::of([f64::NAN; 3])));
    }

    /// Takes over the readers of `old`, which get a snapshot: an empty one if their realm is gone.
    #[cfg(feature = "serde")]
    pub fn take_over(&mut self, old: Self) {
        for Channel {
            realm,
            mut grid,
            shared,
            ..
        } in old.channels
        {
            let mut fresh = Published::default();
            if let Some(position) = self.position(realm) {
                let heir = &mut self.channels[position];
                fresh = std::mem::take(&mut *heir.shared.write());
                (heir.shared, grid) = (shared.clone(), heir.grid.clone());
            }
            let mut published = shared.write();
            fresh.restored = Some((published.restored.as_ref().map_or(1, |it| it.0 + 1), grid));
            *published = fresh;
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::util::bytes;
        let channels = self.channels.iter().map(|channel| {
            let published = channel.shared.read();
            let bins = published.bins.values();
            let bins = bins.map(|bin| bytes(bin) + size_of::<(Cell, Vec<Sighting>)>());
            bins.chain(published.history.iter().map(bytes))
                .sum::<usize>()
        });
        channels.sum::<usize>() + self.shown.bytes()
    }
}
