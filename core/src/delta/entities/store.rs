//! What the latest tick published: where every entity stood, and who stood in which cell.
//!
//! The store covers the whole world, because a reader may move anywhere between two ticks. So
//! keeping it up to date must be far cheaper than the tick's own work on the same entity, and all
//! that takes longer is left for the reader that asks for a cell's [`Bin`].

use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::HashMap;

use super::Sighting;
use super::positions::{Observations, Positions};
use crate::ids::{EntityId, HostIndex, RealmId, Slot, index_type};
use crate::space::{Cell, Coords, Grid, ScannedRows};
use crate::util::{IdVec, lock};

/// Lookups are made this many at a time: enough to keep a processor's loads in flight, and few enough
/// for what they fetch to stay in its first cache.
const BATCH: usize = 64;

index_type! {
    /// A row in the store's table of occupied cells.
    pub(super) struct BlockId;
}

/// An entity in a bin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Row {
    pub id: EntityId,
    pub position: [f64; 3],
    pub categories: u32,
    slot: Slot,
}

impl Row {
    pub fn sighting(&self) -> Sighting {
        let Self {
            id, position, slot, ..
        } = *self;
        Sighting { id, position, slot }
    }
}

/// The entities of one cell, by id. As in the simulation, they may stand outside it by the grid's
/// hysteresis.
pub(super) type Bin = Arc<Vec<Row>>;

/// Who is in a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Identity {
    pub id: EntityId,
    pub categories: u32,
}

/// A slot's neighbours in its block's list. A linked list makes a change of cell a few writes that
/// nothing waits for.
#[derive(Clone, Copy, Debug)]
struct Links {
    previous: Slot,
    next: Slot,
}

/// An occupied cell.
#[derive(Debug)]
struct Block {
    realm: RealmId,
    cell: Cell,
    /// The entity that joined last.
    head: Slot,
    latest: Mutex<LatestBin>,
}

/// What saves the next reader from starting afresh.
#[derive(Debug, Default)]
struct LatestBin {
    /// It lives only as long as a reader holds it.
    bin: Weak<Vec<Row>>,
    /// The joins since it was made. Those who are new are within this many of the list's head.
    joins: usize,
}

/// One realm.
#[derive(Debug)]
pub(super) struct Channel {
    pub realm: RealmId,
    /// Tells it from a realm that had the same id before a restore or a rewind.
    pub key: u64,
    pub grid: Grid,
    blocks: HashMap<Cell, BlockId>,
    /// The cells that became occupied, or changed while their bin was current, each with the serial
    /// number of that publication. Later changes need no entry until a reader has looked again.
    log: VecDeque<(u64, Cell)>,
}

impl Channel {
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.blocks.keys().copied()
    }

    /// The cells in which a reader that looked at publication `serial` may have missed something.
    pub fn news(&self, serial: u64) -> impl ExactSizeIterator<Item = Cell> {
        let first = self.log.partition_point(|it| it.0 <= serial);
        self.log.range(first..).map(|it| it.1)
    }
}

#[derive(Debug, Default)]
pub(super) struct Store {
    pub tick: u64,
    /// Counts publications. Unlike the tick, it never goes back.
    pub serial: u64,
    /// The publications that the logs cover, and the ticks that a reader may fall behind.
    pub depth: u64,
    pub restores: u64,
    /// In order of realm.
    channels: Vec<Channel>,
    next_key: u64,
    positions: Positions,
    identities: IdVec<Slot, Identity>,
    links: IdVec<Slot, Links>,
    blocks: IdVec<BlockId, Block>,
    vacant: Vec<BlockId>,
    /// Whether a reader has taken the block's bin since it last changed. It lies apart from the
    /// blocks so that it stays in the cache while a tick looks it up for every mover.
    is_current: IdVec<BlockId, AtomicBool>,
    /// The current blocks that have a scanned entity. Nothing compares those positions, so the next
    /// publication takes each of these blocks to have changed.
    restless: Mutex<Vec<BlockId>>,
}

impl Store {
    pub fn new(depth: u32) -> Self {
        Self {
            depth: depth.into(),
            ..Self::default()
        }
    }

    #[inline]
    fn place_of(&self, realm: RealmId) -> Result<usize, usize> {
        self.channels.binary_search_by_key(&realm, |it| it.realm)
    }

    pub fn channel(&self, realm: RealmId) -> Option<&Channel> {
        Some(&self.channels[self.place_of(realm).ok()?])
    }

    /// The place of a realm that has entities, or is about to.
    #[inline]
    fn inhabited(&self, realm: RealmId) -> usize {
        self.place_of(realm).expect("a realm outlives its entities")
    }

    /// Adds a realm, or gives the one with this id a new grid.
    pub fn set_realm(&mut self, realm: RealmId, grid: Grid) {
        match self.place_of(realm) {
            Ok(place) => self.channels[place].grid = grid,
            Err(place) => {
                self.next_key += 1;
                let channel = Channel {
                    realm,
                    key: self.next_key,
                    grid,
                    blocks: HashMap::default(),
                    log: VecDeque::new(),
                };
                self.channels.insert(place, channel);
            }
        }
    }

    /// The realms that go must be empty.
    pub fn retain_realms(&mut self, keep: impl Fn(RealmId) -> bool) {
        self.channels.retain(|it| keep(it.realm));
    }

    /// Begins a publication.
    pub fn advance(&mut self, tick: u64) {
        const SMALL_LOG: usize = 1 << 10;
        (self.tick, self.serial) = (tick, self.serial + 1);
        for Channel { log, .. } in &mut self.channels {
            log.drain(..log.partition_point(|it| it.0 + self.depth <= self.serial));
            if log.capacity() > 8 * log.len() + SMALL_LOG {
                log.shrink_to(2 * log.len());
            }
        }
        let mut restless = std::mem::take(&mut *lock(&self.restless));
        restless.drain(..).for_each(|block| self.outdate(block));
        *lock(&self.restless) = restless;
    }

    /// The number of slots that it has heard of.
    pub fn slots(&self) -> usize {
        self.identities.len()
    }

    /// Who is shown in `slot`, if anyone.
    #[inline]
    pub fn identity(&self, slot: Slot) -> Option<Identity> {
        self.holds(slot).then(|| self.identities[slot])
    }

    #[inline]
    pub fn holds(&self, slot: Slot) -> bool {
        self.positions.block(slot) != BlockId::NONE
    }

    pub fn position(&self, slot: Slot) -> Option<Coords> {
        self.positions.get(slot)
    }

    /// Has these slots find their positions in the rows that they have in `scanned`, if any.
    pub fn follow_rows(&mut self, slots: &[Slot], scanned: &ScannedRows) {
        for &slot in slots {
            self.positions.set_row(slot, scanned.row_of(slot));
            self.outdate(self.positions.block(slot));
        }
    }

    /// Takes in the positions that a tick has checked.
    pub fn update_positions(
        &mut self,
        scanned: &mut ScannedRows,
        seen: &Observations,
        slot_of: impl Fn(HostIndex) -> Slot,
    ) {
        self.follow_rows(scanned.changed(), scanned);
        self.positions.take_rows(scanned);
        for (first, indices) in (0..).step_by(BATCH).zip(seen.indices().chunks(BATCH)) {
            // The loads of the first two passes are independent, so their cache misses overlap.
            let mut places = [(Slot::NONE, BlockId::NONE); BATCH];
            for (place, &index) in places.iter_mut().zip(indices) {
                let slot = slot_of(index);
                *place = (slot, self.positions.block(slot));
            }
            self.positions.prefetch(places.iter().map(|it| it.0));
            for (at, &(slot, block)) in (first..).zip(&places[..indices.len()]) {
                if slot != Slot::NONE && self.positions.set(slot, seen, at) {
                    self.outdate(block);
                }
            }
        }
    }

    /// Moves entities that it holds to other cells.
    pub fn relocate_all(&mut self, arrivals: &[(Slot, RealmId, Cell)]) {
        for batch in arrivals.chunks(BATCH) {
            // A move is a chain of cache misses. Taking a batch one link at a time overlaps them.
            let mut targets = [BlockId::NONE; BATCH];
            for (target, &(_, realm, cell)) in targets.iter_mut().zip(batch) {
                let blocks = &self.channels[self.inhabited(realm)].blocks;
                *target = *blocks.get(&cell).unwrap_or(&BlockId::NONE);
            }
            let own = batch.iter().map(|it| self.links[it.0]);
            let heads = targets
                .iter()
                .filter_map(|&it| Some(self.blocks.get(it)?.head));
            let next_of = |slot| self.links.get(slot).map_or(0, |it| it.next.get());
            black_box(own.clone().fold(0, |sum, it| sum ^ it.next.get()));
            black_box(heads.fold(0, |sum, head| sum ^ next_of(head)));
            black_box(own.fold(0, |sum, it| sum ^ next_of(it.previous) ^ next_of(it.next)));
            for &(slot, realm, cell) in batch {
                self.relocate(slot, realm, cell);
            }
        }
    }

    fn log(&mut self, block: BlockId) {
        let Block { realm, cell, .. } = self.blocks[block];
        let place = self.inhabited(realm);
        self.channels[place].log.push_back((self.serial, cell));
    }

    #[inline]
    fn outdate(&mut self, block: BlockId) {
        if let Some(is_current @ true) = self.is_current.get_mut(block).map(AtomicBool::get_mut) {
            *is_current = false;
            self.log(block);
        }
    }

    /// Shows `identity` in `slot`, which must have a position, and in `cell`.
    pub fn show(&mut self, slot: Slot, identity: Identity, realm: RealmId, cell: Cell) {
        let old = std::mem::replace(self.identities.grow_to(slot, identity), identity);
        let block = self.blocks.get(self.positions.block(slot));
        if old != identity || block.is_none_or(|it| (it.realm, it.cell) != (realm, cell)) {
            self.relocate(slot, realm, cell);
        }
    }

    /// Puts `slot`, which must have a position and an identity, at the head of the list of `cell`.
    #[inline]
    fn relocate(&mut self, slot: Slot, realm: RealmId, cell: Cell) {
        self.unlink(slot);
        let id = self.occupy(realm, cell);
        let block = &mut self.blocks[id];
        let latest = (block.latest.get_mut()).unwrap_or_else(PoisonError::into_inner);
        latest.joins = latest.joins.saturating_add(1);
        let (previous, next) = (Slot::NONE, std::mem::replace(&mut block.head, slot));
        let links = Links { previous, next };
        *self.links.grow_to(slot, links) = links;
        if let Some(next) = self.links.get_mut(next) {
            next.previous = slot;
        }
        self.positions.set_block(slot, id);
        self.outdate(id);
    }

    /// Takes away the entity in `slot`, which must hold one.
    pub fn remove(&mut self, slot: Slot) {
        self.unlink(slot);
        self.positions.forget(slot);
    }

    #[inline]
    fn occupy(&mut self, realm: RealmId, cell: Cell) -> BlockId {
        let place = self.inhabited(realm);
        let Channel { blocks, log, .. } = &mut self.channels[place];
        *blocks.entry(cell).or_insert_with(|| {
            let id = self.vacant.pop().unwrap_or(self.blocks.next_id());
            let block = Block {
                realm,
                cell,
                head: Slot::NONE,
                latest: Mutex::default(),
            };
            self.blocks.put(id, block);
            self.is_current.put(id, AtomicBool::new(false));
            log.push_back((self.serial, cell));
            id
        })
    }

    /// Takes `slot` out of its block's list, if it is in one, and drops a block that this empties.
    #[inline]
    fn unlink(&mut self, slot: Slot) {
        let Some(id) = self.positions.block(slot).some() else {
            return;
        };
        self.outdate(id);
        let Links { previous, next } = self.links[slot];
        if let Some(next) = self.links.get_mut(next) {
            next.previous = previous;
        }
        match self.links.get_mut(previous) {
            Some(previous) => previous.next = next,
            None => self.blocks[id].head = next,
        }
        if (previous, next) == (Slot::NONE, Slot::NONE) {
            let place = self.inhabited(self.blocks[id].realm);
            let blocks = &mut self.channels[place].blocks;
            blocks.remove(&self.blocks[id].cell);
            // Going through a map costs its capacity, so one that a crowd has left is shrunk.
            if blocks.capacity() > 8 * blocks.len() + 64 {
                blocks.shrink_to(2 * blocks.len());
            }
            self.vacant.push(id);
        }
    }

    /// The entities of an occupied cell. All who ask before it changes share one bin.
    /// A new one may use the memory of a `spare` one.
    pub fn bin(&self, channel: &Channel, cell: Cell, spare: &mut Vec<Vec<Row>>) -> Option<Bin> {
        let id = *channel.blocks.get(&cell)?;
        let block = &self.blocks[id];
        let mut latest = lock(&block.latest);
        let old = latest.bin.upgrade();
        let was_current = self.is_current[id].swap(true, Ordering::Relaxed);
        if was_current && old.is_some() {
            return old;
        }
        // Following the list is slow, since each step waits for memory. The old bin has the rest.
        let listed = std::iter::successors(block.head.some(), |&it| self.links[it].next.some());
        let joins = if old.is_some() {
            latest.joins
        } else {
            usize::MAX
        };
        let mut joined = Vec::from_iter(listed.take(joins));
        joined.sort_unstable();
        let before = old.as_ref().map_or(&[][..], |bin| bin);
        let has_stayed = |row: &&Row| {
            self.positions.block(row.slot) == id && joined.binary_search(&row.slot).is_err()
        };
        let most = before.len() + joined.len();
        let reused = spare
            .pop()
            .filter(|it| (most..=2 * most).contains(&it.capacity()));
        // Some room to spare lets it serve for another cell later.
        let mut rows = reused.unwrap_or_else(|| Vec::with_capacity(most + most / 4));
        rows.clear();
        // Mostly all have stayed. This pass only loads, so its cache misses overlap.
        let stay = |all, it: &Row| all & (self.positions.block(it.slot) == id);
        match before.iter().fold(joined.is_empty(), stay) {
            true => rows.extend_from_slice(before),
            false => rows.extend(before.iter().filter(has_stayed)),
        }
        rows.extend(joined.iter().map(|&slot| {
            let Identity { id, categories } = self.identities[slot];
            Row {
                id,
                position: [0.0; 3],
                categories,
                slot,
            }
        }));
        let places = rows.iter_mut().map(|it| (it.slot, &mut it.position));
        let is_restless = self.positions.fill(&channel.grid, places);
        if is_restless && !was_current {
            lock(&self.restless).push(id);
        }
        if !joined.is_empty() {
            rows.sort_by_key(|it| it.id);
        }
        // Readers pass over a bin that they have already.
        let bin = (old.filter(|old| **old == rows)).unwrap_or_else(|| Arc::new(rows));
        (latest.bin, latest.joins) = (Arc::downgrade(&bin), 0);
        Some(bin)
    }

    /// Its heap bytes, without the bins, which belong to the readers.
    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let channel = |it: &Channel| {
            it.blocks.capacity() * size_of::<(Cell, BlockId)>()
                + it.log.capacity() * size_of::<(u64, Cell)>()
        };
        let slots = self.positions.bytes() + self.identities.bytes() + self.links.bytes();
        slots + self.blocks.bytes() + self.channels.iter().map(channel).sum::<usize>()
    }
}
