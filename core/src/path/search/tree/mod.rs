//! A tree of cheapest paths that is repaired after edits, in the manner of Lifelong Planning A*.
//!
//! A distance field grows one from its goals, and a live search grows one from its start. Each
//! tile that the tree has reached has a label, and two rules hold between calls:
//!
//! 1. No step from a closed tile would give its neighbour a lower cost.
//! 2. Each label is a root's, or is justified by a step from a neighbour, or is marked suspect.
//!
//! Tiles that are open or suspect wait in a queue, by cost plus estimate. An edit can break the
//! rules only beside itself, and [`edits`] finds where.
//!
//! The queue has a total order and follows from the labels, and checking a tile that keeps the
//! rules changes nothing. So the labels are all there is to save, and it makes no difference in
//! how many pieces, or how loosely, the map reports its edits.

mod edits;
mod labels;
mod routes;
#[cfg(feature = "serde")]
mod save;
#[cfg(all(test, feature = "serde"))]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) use labels::Label;
use labels::Labels;
#[cfg(feature = "serde")]
pub(super) use save::SavedTree;

use super::absent::Absences;
use crate::path::map::grid::{Grid, Layout};
use crate::path::topology::Pos;
use crate::path::{NavMap, Revision};

/// What a tile is to a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Ordinary,
    /// Its cost is zero.
    Root,
    /// It will be a root when its turn comes, and has no label until then.
    FutureRoot,
}

/// Where a tree grows from, and towards what.
pub(super) trait Aim {
    /// Whether the tree grows against the direction in which its paths are walked.
    const BACKWARD: bool;

    fn role(&self, grid: &Grid, id: u32) -> Role;

    /// The few tiles whose being a root or a target may change through an edit far from them.
    fn listed(&self) -> &[Pos];

    /// Whether the page with this origin holds a root that is not listed.
    fn has_root_in(&self, _: Pos) -> bool {
        false
    }

    /// Whether some tiles are future roots.
    #[inline(always)]
    fn is_planting(&self) -> bool {
        false
    }

    /// A consistent lower bound on the cost from a tile to the nearest target.
    #[inline(always)]
    fn estimate(&self, _: Pos) -> u64 {
        0
    }

    /// Whether growth stops at the tile.
    #[inline(always)]
    fn is_target(&self, _: &Grid, _: u32) -> bool {
        false
    }
}

/// Why a tree stopped growing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Budget,
    /// No tile is waiting.
    Exhausted,
    /// The first tile that waits is this target.
    Target(u32),
}

/// A waiting tile. From the highest bits down: its cost plus estimate, its rank among ties, and
/// its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    /// Suspects come first, so that no tile is closed on the word of one. After them the tile
    /// nearest to the target does, so that a search crosses open ground in a line.
    #[inline(always)]
    fn new(label: Label, estimate: u64, place: u32) -> Self {
        let rank = match label.is_suspect() {
            true => 0,
            false => (estimate >> 8).min(u64::from(u32::MAX) - 1) + 1,
        };
        Self(u128::from(label.cost() + estimate) << 64 | u128::from(rank << 32 | u64::from(place)))
    }

    #[inline(always)]
    fn key(self) -> u64 {
        (self.0 >> 64) as u64
    }

    #[inline(always)]
    fn place(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    /// `None` until the tree is first planted.
    layout: Option<Layout>,
    /// The map that the rules were last checked on. A loaded tree has none.
    pub revision: Option<Revision>,
    pub labels: Labels,
    /// An entry that no longer agrees with its tile's label is dropped when it comes up.
    queue: BinaryHeap<Reverse<Entry>>,
    /// The tiles that break a rule and were left for later, and the least of their keys.
    postponed: Vec<Pos>,
    postponed_key: Option<u64>,
    /// The highest key that has come up since the tree last stopped for another reason than its
    /// budget, and the units spent on new highs less those spent below them.
    highest: u64,
    headway: i64,
    /// What the closed tiles have run into, unless `absences_are_stale`.
    pub absences: Absences,
    pub absences_are_stale: bool,
}

impl Tree {
    /// Empties the tree, for use on `map`.
    pub fn reset(&mut self, map: &NavMap) {
        self.labels.reset(&map.grid);
        self.queue.clear();
        self.postponed.clear();
        (self.layout, self.revision) = (Some(map.grid.layout()), Some(map.revision));
        (self.postponed_key, self.highest, self.headway) = (None, 0, 0);
        self.absences_are_stale = true;
    }

    /// Whether the labels are of a map of the same shape, from which they can be repaired.
    pub fn fits(&self, map: &NavMap) -> bool {
        self.layout == Some(map.grid.layout()) && self.labels.page_bits == map.grid.page_bits
    }

    /// Gives a passable root its label.
    pub fn plant(&mut self, map: &NavMap, aim: &impl Aim, id: u32) {
        self.relabel(&map.grid, aim, id, Label::open(0));
    }

    /// Takes tiles from the queue, at one unit each.
    pub fn grow<A: Aim>(&mut self, map: &NavMap, aim: &A, budget: &mut u64) -> Stop {
        let stop = loop {
            let Some(&Reverse(entry)) = self.queue.peek() else {
                break Stop::Exhausted;
            };
            let place = entry.place();
            let (label, id) = (self.labels.labels[place as usize], self.labels.id(place));
            if !label.is_waiting()
                || entry != Entry::new(label, aim.estimate(map.grid.pos_of(id)), place)
            {
                self.queue.pop();
                continue;
            }
            if !label.is_suspect() && aim.is_target(&map.grid, id) {
                break Stop::Target(id);
            }
            if *budget == 0 {
                return Stop::Budget;
            }
            *budget -= 1;
            self.queue.pop();
            self.headway += if entry.key() >= self.highest { 1 } else { -1 };
            self.highest = self.highest.max(entry.key());
            match label.is_suspect() {
                true => self.review(map, aim, id, label),
                false => self.close(map, aim, id, label.cost()),
            }
        };
        (self.highest, self.headway) = (0, 0);
        stop
    }

    /// Fixes a tile's cost, and offers it to the neighbours.
    #[inline(always)]
    pub fn close<A: Aim>(&mut self, map: &NavMap, aim: &A, id: u32, cost: u64) {
        let grid = &map.grid;
        let place = self.labels.place(grid, id);
        self.labels.set(place, Label::open(cost).closed());
        map.each_step(
            id,
            !A::BACKWARD,
            #[inline(always)]
            |next, step| {
                if cost + step < self.labels.get(next).cost()
                    && !(aim.is_planting() && aim.role(grid, next) == Role::FutureRoot)
                {
                    self.relabel(grid, aim, next, Label::open(cost + step));
                }
            },
        );
        if A::BACKWARD && grid.is_sparse() {
            note_absences(&mut self.absences, map, aim, id, cost);
        }
    }

    /// Clears a suspect, or raises its cost and suspects the tiles that relied on it.
    fn review<A: Aim>(&mut self, map: &NavMap, aim: &A, id: u32, label: Label) {
        let (is_justified, offer) = self.support(map, aim, id, label);
        if is_justified {
            return self.relabel(&map.grid, aim, id, label.suspect(false));
        }
        self.relabel(&map.grid, aim, id, offer);
        map.each_step(id, !A::BACKWARD, |next, step| {
            let theirs = self.labels.get(next);
            if theirs != Label::NONE
                && !theirs.is_suspect()
                && label.cost() + step <= theirs.cost()
                && !self.support(map, aim, next, theirs).0
            {
                self.relabel(&map.grid, aim, next, theirs.suspect(true));
            }
        });
    }

    /// Whether a label is justified, and the best label that a closed neighbour offers the tile.
    #[inline]
    fn support<A: Aim>(&self, map: &NavMap, aim: &A, id: u32, label: Label) -> (bool, Label) {
        let mut is_justified = label.cost() == 0 && aim.role(&map.grid, id) == Role::Root;
        let mut offer = Label::NONE.cost();
        map.each_step(id, A::BACKWARD, |before, step| {
            let theirs = self.labels.get(before);
            is_justified |= theirs.cost() + step <= label.cost();
            if theirs.is_closed() {
                offer = offer.min(theirs.cost() + step);
            }
        });
        (is_justified, Label::open(offer))
    }

    #[inline(always)]
    fn relabel(&mut self, grid: &Grid, aim: &impl Aim, id: u32, label: Label) {
        let place = self.labels.place(grid, id);
        self.absences_are_stale |= self.labels.labels[place as usize].is_closed();
        self.labels.set(place, label);
        if label.is_waiting() {
            let estimate = aim.estimate(grid.pos_of(id));
            self.queue.push(Reverse(Entry::new(label, estimate, place)));
        }
    }

    /// Orders the waiting tiles again, after the estimate has changed.
    pub fn requeue(&mut self, grid: &Grid, aim: &impl Aim) {
        let mut entries = std::mem::take(&mut self.queue).into_vec();
        entries.retain_mut(|Reverse(entry)| {
            let place = entry.place();
            let label = self.labels.labels[place as usize];
            if label.is_waiting() {
                let pos = grid.pos_of(self.labels.id(place));
                *entry = Entry::new(label, aim.estimate(pos), place);
            }
            label.is_waiting()
        });
        self.queue = entries.into();
    }

    /// After [`grow`](Self::grow), a label whose key is at most this can no longer change.
    #[inline]
    pub fn trusted(&self) -> Option<u64> {
        let waiting = self.queue.peek().map_or(u64::MAX, |it| it.0.key());
        match self.postponed_key {
            Some(key) => Some(waiting.min(key.checked_sub(1)?)),
            None => Some(waiting),
        }
    }

    /// After [`grow`](Self::grow), whether no work is left.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.queue.is_empty() && self.postponed.is_empty()
    }

    /// How many tiles are closed.
    pub fn closed(&self) -> u64 {
        self.labels.closed
    }

    /// Lists again what the closed tiles have run into. It reads the tiles of those pages only
    /// that lie beside an absent one.
    pub fn find_absences<A: Aim>(&mut self, map: &NavMap, aim: &A) {
        let grid = &map.grid;
        self.absences.clear();
        self.absences_are_stale = false;
        if !grid.is_sparse() {
            return;
        }
        let exposed = self.labels.slots().filter(|&it| grid.is_exposed(it));
        let edges = exposed.flat_map(|slot| grid.tiles_of(slot).map(|id| id as u32));
        let links = map.links.by_source.iter().filter(|link| link.uncertain);
        let ends = links.flat_map(|link| [link.from, link.to].map(|pos| grid.id(pos)));
        for id in edges.chain(ends) {
            let label = self.labels.get(id);
            if label.is_closed() {
                note_absences(&mut self.absences, map, aim, id, label.cost());
            }
        }
    }

    /// Gives back the memory that only growth needs.
    pub fn shrink(&mut self) {
        self.queue.shrink_to_fit();
        self.labels.labels.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        self.labels.bytes()
            + self.queue.capacity() * size_of::<Entry>()
            + self.postponed.capacity() * size_of::<Pos>()
            + self.absences.bytes()
    }
}

fn note_absences<A: Aim>(absences: &mut Absences, map: &NavMap, aim: &A, id: u32, cost: u64) {
    absences.note_steps(&map.grid, id, cost, |pos| aim.estimate(pos));
    if map.links.touch(id) {
        let pos = map.grid.pos_of(id);
        match A::BACKWARD {
            true => absences.note_entrances(map, pos, cost),
            false => absences.note_exits(map, pos, cost, |pos| aim.estimate(pos)),
        }
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for Tree {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        visit(&mut self.labels.labels);
    }
}
