//! The tracked entities: their slots, handles and stable ids.

use std::sync::OnceLock;

use super::Tracking;
use super::lanes::Lane;
use crate::tier::{NONE, SlotSet};
use crate::util::{FreeList, IdVec};

const PAGE: usize = 4096;

#[derive(Debug)]
struct Page {
    slots: [u32; PAGE],
    used: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Roster {
    pub handles: Vec<u64>,
    pub ids: Vec<u64>,
    pub lanes: Vec<Lane>,
    pub live: SlotSet,
    /// Grows only as far as the last entity whose categories are not the default.
    categories: IdVec<u32, u32>,
    /// Slots by host index. Paged, because a host may number its entities from anywhere.
    pages: Vec<Option<Box<Page>>>,
    /// The lowest slot is reused first, whatever order they were freed in.
    vacant: FreeList<u32>,
    pub next_id: u64,
    /// Ids in rising order with their slots, some of which have left. The first lookup makes it.
    by_id: OnceLock<Vec<(u64, u32)>>,
}

impl Roster {
    /// The slot of the entity with this host index, or [`NONE`].
    #[inline]
    pub fn at_index(&self, index: u32) -> u32 {
        match self.pages.get(index as usize / PAGE) {
            Some(Some(page)) => page.slots[index as usize % PAGE],
            _ => NONE,
        }
    }

    #[inline]
    pub fn slot(&self, handle: u64) -> Option<u32> {
        let slot = self.at_index(handle as u32);
        (self.handles.get(slot as usize) == Some(&handle)).then_some(slot)
    }

    /// Whether the entity with this id is still tracked in `slot`.
    #[inline]
    pub fn holds(&self, slot: u32, id: u64) -> bool {
        self.live.contains(slot) && self.ids[slot as usize] == id
    }

    pub fn slot_of_id(&self, id: u64) -> Option<u32> {
        let by_id = self.by_id.get_or_init(|| {
            let slots = self.live.iter();
            let mut all = Vec::from_iter(slots.map(|slot| (self.ids[slot as usize], slot)));
            all.sort_unstable();
            all
        });
        let (_, slot) = by_id[by_id.binary_search_by_key(&id, |it| it.0).ok()?];
        self.holds(slot, id).then_some(slot)
    }

    /// Gives a slot and an id to an entity whose host index is free.
    pub fn enrol(&mut self, handle: u64) -> u32 {
        let slot = self
            .vacant
            .take()
            .map_or(self.handles.len(), |lowest| lowest as usize);
        if slot == self.handles.len() {
            self.handles.push(0);
            self.ids.push(0);
            self.lanes.push(Lane::Gone);
        }
        (self.handles[slot], self.ids[slot], self.lanes[slot]) =
            (handle, self.next_id, Lane::Waiting);
        if let Some(by_id) = self.by_id.get_mut() {
            // A purge halves the list at least, so it costs each enrolment a constant.
            if by_id.len() > 2 * self.live.len() {
                by_id.retain(|&(id, it)| self.live.contains(it) && self.ids[it as usize] == id);
            }
            by_id.push((self.next_id, slot as u32));
        }
        self.next_id += 1;
        self.register(slot as u32, handle);
        slot as u32
    }

    /// Makes `slot` live, and the one that the free host index of `handle` leads to.
    #[inline]
    pub fn register(&mut self, slot: u32, handle: u64) {
        self.live.insert(slot);
        let index = handle as u32 as usize;
        if self.pages.len() <= index / PAGE {
            self.pages.resize_with(index / PAGE + 1, || None);
        }
        let blank = || {
            Box::new(Page {
                slots: [NONE; PAGE],
                used: 0,
            })
        };
        let page = self.pages[index / PAGE].get_or_insert_with(blank);
        page.slots[index % PAGE] = slot;
        page.used += 1;
    }

    /// Frees the entity's host index. Its slot stays taken until [`release`](Self::release).
    pub fn strike(&mut self, slot: u32) {
        self.live.remove(slot);
        let index = self.handles[slot as usize] as u32 as usize;
        let entry = &mut self.pages[index / PAGE];
        if let Some(page) = entry {
            page.slots[index % PAGE] = NONE;
            page.used -= 1;
            entry.take_if(|page| page.used == 0);
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        let pages = self.pages.iter().flatten().count() * size_of::<Page>() + bytes(&self.pages);
        let columns =
            bytes(&self.handles) + bytes(&self.ids) + bytes(&self.lanes) + self.categories.bytes();
        pages + columns + self.live.bytes() + self.by_id.get().map_or(0, bytes)
    }

    pub fn release(&mut self, slot: u32) {
        self.vacant.release(slot);
    }

    pub fn categories(&self, slot: u32) -> u32 {
        self.categories
            .get(slot)
            .copied()
            .unwrap_or(Tracking::new().categories)
    }

    pub fn set_categories(&mut self, slot: u32, categories: u32) {
        if self.categories(slot) != categories {
            *self.categories.grow_to(slot, Tracking::new().categories) = categories;
        }
    }
}
