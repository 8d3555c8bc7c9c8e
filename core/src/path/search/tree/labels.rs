//! The labels of the pages that a tree has come to.

use std::collections::BTreeSet;

use crate::path::map::grid::{FIRST_SLOT, Grid};
use crate::path::topology::Pos;
use crate::util::Bulk;

/// A tile's cost from the roots, and how far that can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::path) struct Label(pub(super) u64);

impl Label {
    const CLOSED: u64 = 1;
    const SUSPECT: u64 = 2;
    /// The label of a tile that has not been reached. Its cost is above every other.
    pub const NONE: Self = Self(!3);

    #[inline]
    pub fn open(cost: u64) -> Self {
        Self(cost << 2)
    }

    #[inline]
    pub fn cost(self) -> u64 {
        self.0 >> 2
    }

    /// Whether the tile has offered this cost to its neighbours.
    #[inline]
    pub fn is_closed(self) -> bool {
        self.0 & Self::CLOSED != 0
    }

    /// Whether the neighbour that gave the tile its cost may no longer justify it.
    #[inline]
    pub fn is_suspect(self) -> bool {
        self.0 & Self::SUSPECT != 0
    }

    /// Whether the tile belongs in the queue.
    #[inline]
    pub fn is_waiting(self) -> bool {
        self != Self::NONE && (!self.is_closed() || self.is_suspect())
    }

    #[inline]
    pub fn closed(self) -> Self {
        Self(self.0 | Self::CLOSED)
    }

    pub fn suspect(self, is_suspect: bool) -> Self {
        Self(self.0 & !Self::SUSPECT | if is_suspect { Self::SUSPECT } else { 0 })
    }
}

const NOT_HELD: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct HeldPage {
    /// `None` once its chunk was evicted, until another page takes its place.
    pub origin: Option<Pos>,
    pub slot: u32,
}

/// Pages are held in the order in which the tree came to them. A tile's *place* follows that
/// order, so unlike its id it does not depend on when chunks were loaded, and can break ties.
#[derive(Clone, Debug, Default)]
pub(in crate::path) struct Labels {
    /// For each slot of the grid, its page's number in `pages`.
    numbers: Vec<u32>,
    pub(super) pages: Vec<HeldPage>,
    vacant: BTreeSet<u32>,
    pub(super) labels: Bulk<Label, 1024>,
    pub(super) page_bits: u32,
    /// How many labels are closed.
    pub(super) closed: u64,
}

impl Labels {
    pub fn reset(&mut self, grid: &Grid) {
        for page in self.pages.drain(..).filter(|it| it.origin.is_some()) {
            if let Some(number) = self.numbers.get_mut(page.slot as usize) {
                *number = NOT_HELD;
            }
        }
        self.vacant.clear();
        self.labels.clear();
        (self.page_bits, self.closed) = (grid.page_bits, 0);
    }

    /// Finds the slot of each page again, and forgets the pages that are no longer resident.
    pub fn rebind(&mut self, grid: &Grid) {
        self.numbers.clear();
        self.numbers.resize(grid.pages.len(), NOT_HELD);
        for (number, page) in (0..).zip(&mut self.pages) {
            let slot = page.origin.map_or(0, |origin| grid.slot(grid.id(origin)));
            if slot >= FIRST_SLOT && self.numbers[slot as usize] == NOT_HELD {
                (page.slot, self.numbers[slot as usize]) = (slot, number);
            } else if self.vacant.insert(number) {
                page.origin = None;
                for label in &mut self.labels[grid.tiles_of(number)] {
                    self.closed -= u64::from(label.is_closed());
                    *label = Label::NONE;
                }
            }
        }
    }

    #[inline]
    pub fn holds(&self, slot: u32) -> bool {
        (self.numbers.get(slot as usize)).is_some_and(|&number| number != NOT_HELD)
    }

    /// The slots of the pages.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.pages
            .iter()
            .filter_map(|it| it.origin.map(|_| it.slot))
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Label {
        match self.numbers.get((id >> self.page_bits) as usize) {
            None | Some(&NOT_HELD) => Label::NONE,
            Some(&number) => self.labels[self.moved_to(number, id) as usize],
        }
    }

    /// The place of a resident tile, whose page is held from now on.
    #[inline(always)]
    pub(super) fn place(&mut self, grid: &Grid, id: u32) -> u32 {
        let number = match self.numbers.get((id >> self.page_bits) as usize) {
            None | Some(&NOT_HELD) => self.hold(grid, grid.slot(id)),
            Some(&number) => number,
        };
        self.moved_to(number, id)
    }

    #[inline(always)]
    pub(super) fn id(&self, place: u32) -> u32 {
        self.moved_to(self.pages[(place >> self.page_bits) as usize].slot, place)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, place: u32, label: Label) {
        let old = std::mem::replace(&mut self.labels[place as usize], label);
        self.closed = self.closed + u64::from(label.is_closed()) - u64::from(old.is_closed());
    }

    #[inline(always)]
    fn moved_to(&self, page: u32, tile: u32) -> u32 {
        page << self.page_bits | tile & ((1 << self.page_bits) - 1)
    }

    #[cold]
    fn hold(&mut self, grid: &Grid, slot: u32) -> u32 {
        let origin = Some(grid.pages[slot as usize].origin);
        let page = HeldPage { origin, slot };
        let number = self.vacant.pop_first().unwrap_or_else(|| {
            self.pages.push(page);
            (self.labels).resize(self.pages.len() << self.page_bits, Label::NONE);
            self.pages.len() as u32 - 1
        });
        self.pages[number as usize] = page;
        if self.numbers.len() < grid.pages.len() {
            self.numbers.resize(grid.pages.len(), NOT_HELD);
        }
        self.numbers[slot as usize] = number;
        number
    }

    pub fn bytes(&self) -> usize {
        self.numbers.capacity() * size_of::<u32>()
            + self.pages.capacity() * size_of::<HeldPage>()
            + self.labels.capacity() * size_of::<Label>()
    }
}
