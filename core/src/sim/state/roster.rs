//! The tracked entities: their slots, handles, stable ids and categories.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::travels::Travels;
use crate::host::Tracking;
use crate::ids::{EntityId, HostIndex, Id, Slot};
use crate::util::{FreeList, IdSet, IdVec};

/// The host indices in one page of the lookup table. A page of 16 KB keeps the list of pages short
/// for dense hosts, and wastes little on sparse ones.
const PAGE: usize = 4096;
const DEFAULT_CATEGORIES: u32 = Tracking::new().categories;

#[derive(Clone, Debug)]
struct Page {
    slots: [Slot; PAGE],
    used: usize,
}

/// A slot is *live* while its entity is tracked, *departed* from then until the next tick
/// boundary, and *vacant* after that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roster {
    handles: IdVec<Slot, u64>,
    ids: IdVec<Slot, EntityId>,
    /// Grows only as far as the last entity whose categories are not the default.
    categories: IdVec<Slot, u32>,
    live: IdSet<Slot>,
    departed: Vec<Slot>,
    vacant: FreeList<Slot>,
    /// Live slots by host index. Paged, because a host may number its entities from anywhere.
    pages: Vec<Option<Box<Page>>>,
    /// Above every id that it has held.
    next_id: u64,
    /// Ids in rising order with their slots, some of which have left. The first lookup makes it.
    by_id: OnceLock<Vec<(EntityId, Slot)>>,
    /// The live entities that `by_id` lacks, because they were imported with a lower id.
    out_of_order: HashMap<EntityId, Slot>,
    pub travels: Travels,
}

impl Roster {
    /// The slot of the live entity with this host index, or [`Slot::NONE`].
    #[inline]
    pub fn at_index(&self, index: HostIndex) -> Slot {
        match self.pages.get(index.index() / PAGE) {
            Some(Some(page)) => page.slots[index.index() % PAGE],
            _ => Slot::NONE,
        }
    }

    #[inline]
    pub fn slot(&self, handle: u64) -> Option<Slot> {
        let slot = self.at_index(HostIndex::of(handle));
        (self.handles.get(slot) == Some(&handle)).then_some(slot)
    }

    #[inline]
    pub fn handle(&self, slot: Slot) -> u64 {
        self.handles[slot]
    }

    #[inline]
    pub fn handles(&self) -> &IdVec<Slot, u64> {
        &self.handles
    }

    #[inline]
    pub fn id(&self, slot: Slot) -> EntityId {
        self.ids[slot]
    }

    #[inline]
    pub fn ids(&self) -> &IdVec<Slot, EntityId> {
        &self.ids
    }

    #[inline]
    pub fn live(&self) -> &IdSet<Slot> {
        &self.live
    }

    pub fn departed(&self) -> &[Slot] {
        &self.departed
    }

    /// Whether the entity with this id is still tracked in `slot`.
    #[inline]
    pub fn holds(&self, slot: Slot, id: EntityId) -> bool {
        self.live.contains(slot) && self.ids[slot] == id
    }

    pub fn slot_of_id(&self, id: EntityId) -> Option<Slot> {
        if let Some(&slot) = self.out_of_order.get(&id) {
            return Some(slot);
        }
        let by_id = self.by_id.get_or_init(|| {
            let mut all = Vec::from_iter(self.live.iter().map(|slot| (self.ids[slot], slot)));
            all.sort_unstable();
            all
        });
        let (_, slot) = by_id[by_id.binary_search_by_key(&id, |it| it.0).ok()?];
        self.holds(slot, id).then_some(slot)
    }

    pub fn next_id(&self) -> u64 {
        self.next_id
    }

    /// Gives a slot to an entity whose host index and id are free.
    pub fn enrol(&mut self, handle: u64, id: EntityId) -> Slot {
        let slot = self.vacant.take().unwrap_or(self.handles.next_id());
        let is_highest = id.get() >= self.next_id;
        self.next_id = self.next_id.max(id.get() + 1);
        self.handles.put(slot, handle);
        self.ids.put(slot, id);
        if !is_highest {
            self.out_of_order.insert(id, slot);
        } else if let Some(by_id) = self.by_id.get_mut() {
            // A purge halves the list at least, so it costs each enrolment a constant.
            if by_id.len() > 2 * self.live.len() {
                by_id.retain(|&(id, it)| self.live.contains(it) && self.ids[it] == id);
            }
            by_id.push((id, slot));
        }
        self.make_live(slot);
        slot
    }

    #[inline]
    fn make_live(&mut self, slot: Slot) {
        self.live.insert(slot);
        let index = HostIndex::of(self.handles[slot]).index();
        if self.pages.len() <= index / PAGE {
            self.pages.resize_with(index / PAGE + 1, || None);
        }
        let page = self.pages[index / PAGE].get_or_insert_with(|| {
            let slots = [Slot::NONE; PAGE];
            Box::new(Page { slots, used: 0 })
        });
        page.slots[index % PAGE] = slot;
        page.used += 1;
    }

    /// Makes a live slot departed. Another entity may take its host index at once.
    pub fn retire(&mut self, slot: Slot) {
        self.live.remove(slot);
        self.departed.push(slot);
        self.travels.retire(slot);
        if !self.out_of_order.is_empty() {
            self.out_of_order.remove(&self.ids[slot]);
        }
        self.free_host_index(slot);
    }

    fn free_host_index(&mut self, slot: Slot) {
        let index = HostIndex::of(self.handles[slot]).index();
        let entry = &mut self.pages[index / PAGE];
        if let Some(page) = entry {
            page.slots[index % PAGE] = Slot::NONE;
            page.used -= 1;
            entry.take_if(|page| page.used == 0);
        }
    }

    /// Makes the departed slots vacant, and lists them in order. Each keeps its id until reused.
    pub fn release_departed(&mut self) -> Vec<Slot> {
        let mut departed = std::mem::take(&mut self.departed);
        departed.sort_unstable();
        departed.iter().for_each(|&slot| self.vacant.release(slot));
        departed
    }

    pub fn categories(&self, slot: Slot) -> u32 {
        *self.categories.get(slot).unwrap_or(&DEFAULT_CATEGORIES)
    }

    pub fn set_categories(&mut self, slot: Slot, categories: u32) {
        if self.categories(slot) != categories {
            *self.categories.grow_to(slot, DEFAULT_CATEGORIES) = categories;
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::util::bytes;
        let pages = self.pages.iter().flatten().count() * size_of::<Page>() + bytes(&self.pages);
        let columns = self.handles.bytes() + self.ids.bytes() + self.categories.bytes();
        pages + columns + self.live.bytes() + self.by_id.get().map_or(0, bytes)
    }
}

#[cfg(feature = "serde")]
impl Roster {
    /// Gives live slots other handles, which may be each other's.
    pub fn rename(&mut self, handles: &[(Slot, u64)]) {
        handles.iter().for_each(|it| self.free_host_index(it.0));
        for &(slot, handle) in handles {
            self.handles[slot] = handle;
            self.make_live(slot);
        }
    }

    /// A roster with these slots. A slot with an id is live if it has a handle, and otherwise
    /// departed. The error names an entity whose host index another has.
    pub fn restore(
        slots: impl Iterator<Item = Option<(EntityId, Option<u64>)>>,
        next_id: u64,
    ) -> Result<Self, EntityId> {
        let mut roster = Self::default();
        for entity in slots {
            let (id, handle) = entity.unwrap_or((EntityId::NONE, None));
            let slot = roster.ids.push(id);
            roster.handles.push(handle.unwrap_or(0));
            match handle.map(|it| roster.at_index(HostIndex::of(it))) {
                Some(Slot::NONE) => roster.make_live(slot),
                Some(_) => return Err(id),
                None if entity.is_some() => roster.departed.push(slot),
                None => roster.vacant.release(slot),
            }
        }
        Ok(Self { next_id, ..roster })
    }
}
