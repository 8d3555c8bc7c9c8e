//! Which tiles are joined at all: areas within each page, and a graph of those areas.
//!
//! A diagonal step needs both tiles beside it, so faces alone decide what is joined, and on hexes
//! the slants too. One-way links count as two-way, which can only make a region too large.

use super::grid::{ABSENT, FIRST_SLOT, Grid};
use super::links::Links;
use crate::path::topology::{DIRECTIONS, FIRST_DIAGONAL};
use crate::path::{Moves, PathError};

/// A set of tiles that no path leaves. Values can be compared only while
/// [`regions_revision`](crate::path::NavMap::regions_revision) stays the same, and are not for saving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub(in crate::path) u32);

/// The area of impassable tiles.
const NO_AREA: u16 = 0;

/// An area, the direction of another page, and the area there. `NO_AREA` there means an absent chunk.
type Join = (u16, u8, u16);

#[derive(Clone, Debug, Default)]
struct Node {
    areas: u16,
    /// Where its areas start in `Regions::regions`.
    first: u32,
    joins: Vec<Join>,
}

#[derive(Debug, Default)]
pub(in crate::path) struct Regions {
    /// Each tile's area within its page, from 1 in the order of their first tiles.
    areas: Vec<u16>,
    nodes: Vec<Node>,
    regions: Vec<u32>,
    /// Whether each region borders on an absent chunk.
    leaks: Vec<bool>,
    runs: Vec<u32>,
    sets: Vec<u32>,
    joins: Vec<Join>,
}

impl Regions {
    pub fn reserve(&mut self, tiles: usize) -> Result<(), PathError> {
        let reserved = self
            .areas
            .try_reserve(tiles.saturating_sub(self.areas.len()));
        reserved.map_err(|_| PathError::Allocation {
            tiles: tiles as u64,
        })
    }

    #[inline]
    pub fn of(&self, grid: &Grid, id: u32) -> Option<Region> {
        Some(self.of_area(grid.slot(id), self.area(id)?))
    }

    /// The area of a passable tile within its page.
    #[inline]
    pub fn area(&self, id: u32) -> Option<u16> {
        Some(self.areas[id as usize]).filter(|&area| area != NO_AREA)
    }

    #[inline]
    pub fn of_area(&self, slot: u32, area: u16) -> Region {
        Region(self.regions[self.index(slot, area) as usize])
    }

    /// Whether a page holds a tile of the region.
    pub fn is_in_page(&self, region: Region, slot: u32) -> bool {
        (1..=self.nodes[slot as usize].areas).any(|area| self.of_area(slot, area) == region)
    }

    pub fn leaks(&self, region: Region) -> bool {
        self.leaks[region.0 as usize]
    }

    #[inline]
    fn index(&self, slot: u32, area: u16) -> u32 {
        self.nodes[slot as usize].first + u32::from(area) - 1
    }

    /// Looks at the dirty pages again, and returns whether regions may have changed.
    pub fn update(&mut self, grid: &Grid, dirty: &[u32]) -> bool {
        self.areas.resize(grid.costs.len(), NO_AREA);
        self.nodes.resize_with(grid.pages.len(), Node::default);
        let mut changed = false;
        for &slot in dirty {
            changed |= self.label(grid, slot);
        }
        for &slot in dirty {
            if self.join(grid, slot) {
                changed = true;
                for other in grid.pages_beside(slot) {
                    if other >= FIRST_SLOT && dirty.binary_search(&other).is_err() {
                        self.join(grid, other);
                    }
                }
            }
        }
        changed
    }

    /// Finds a page's areas. Returns whether their number changed, or a tile changed its area.
    fn label(&mut self, grid: &Grid, slot: u32) -> bool {
        let [width, height, _] = grid.page_size().map(|side| side as usize);
        let costs = &grid.costs[grid.tiles_of(slot)];
        let (rows, sets) = (&mut self.runs, &mut self.sets);
        let open = |row: &[u16]| {
            row.iter()
                .rev()
                .fold(0, |bits, &cost| bits << 1 | u32::from(cost != 0))
        };
        rows.clear();
        rows.extend(costs.chunks_exact(width).map(open));

        // Each run of passable tiles is a set, numbered in order and joined to those it touches.
        let starts = |row: u32| row & !(row << 1);
        let mut firsts = [0; 64];
        sets.clear();
        for (y, &row) in rows.iter().enumerate() {
            firsts[y] = sets.len() as u32;
            sets.extend(firsts[y]..firsts[y] + starts(row).count_ones());
            let run_at =
                |y: usize, x: usize| firsts[y] + (starts(rows[y]) << (31 - x)).count_ones() - 1;
            let before = [(y % height > 0).then(|| y - 1), y.checked_sub(height)];
            for other in before.into_iter().flatten() {
                for x in crate::path::search::queue::ones(starts(row & rows[other]).into()) {
                    unite(sets, run_at(y, x), run_at(other, x));
                }
            }
            if let Some(other) = before[0].filter(|_| grid.moves == Moves::Hex) {
                for x in crate::path::search::queue::ones(starts(row & rows[other] >> 1).into()) {
                    unite(sets, run_at(y, x), run_at(other, x + 1));
                }
            }
        }
        let count = number(sets) as u16;

        let mut changed = std::mem::replace(&mut self.nodes[slot as usize].areas, count) != count;
        let mut runs = sets.iter();
        for (areas, &row) in self.areas[grid.tiles_of(slot)]
            .chunks_exact_mut(width)
            .zip(&*rows)
        {
            let mut labels = [NO_AREA; 32];
            for (x, &set) in crate::path::search::queue::ones(starts(row).into()).zip(&mut runs) {
                labels[x..x + (row >> x).trailing_ones() as usize].fill(set as u16 + 1);
            }
            for (old, new) in areas.iter_mut().zip(labels) {
                changed |= (*old != new) & (*old != NO_AREA) & (new != NO_AREA);
                *old = new;
            }
        }
        changed
    }

    /// Finds what a page's areas border on, and returns whether that changed.
    fn join(&mut self, grid: &Grid, slot: u32) -> bool {
        let size = grid.page_size();
        let strides = [1, size[0], size[0] * size[1]];
        self.joins.clear();
        for face in 0..grid.moves.faces() {
            let [axis, u, v] = [
                face / 2,
                usize::from(face < 2),
                if face < 4 { 2 } else { 1 },
            ];
            let depth = if face % 2 == 0 { size[axis] - 1 } else { 0 };
            let first = (slot << grid.page_bits) + depth * strides[axis];
            for row in (0..size[v]).map(|at| first + at * strides[v]) {
                for id in (0..size[u]).map(|at| row + at * strides[u]) {
                    let beyond = grid.beside(id, face);
                    let join = (
                        self.areas[id as usize],
                        face as u8,
                        self.areas[beyond as usize],
                    );
                    let leads_on = join.2 != NO_AREA || grid.slot(beyond) == ABSENT;
                    if join.0 != NO_AREA && leads_on && self.joins.last() != Some(&join) {
                        self.joins.push(join);
                    }
                }
            }
        }
        for &slant in grid.moves.slants() {
            self.join_by_slant(grid, slot, slant);
        }
        self.joins.sort_unstable();
        self.joins.dedup();
        let old = &mut self.nodes[slot as usize].joins;
        let changed = *old != self.joins;
        old.clone_from(&self.joins);
        changed
    }

    /// Adds the joins of the hexes on the two edges of a page that a slant leads out through.
    fn join_by_slant(&mut self, grid: &Grid, slot: u32, slant: usize) {
        let ([width, height, _], [east, south, _]) = (grid.page_size(), DIRECTIONS[slant]);
        let last_x = if east > 0 { width - 1 } else { 0 };
        let last_y = if south > 0 { height - 1 } else { 0 };
        let column = (0..height).map(|y| (last_x, y));
        for (x, y) in column.chain((0..width).map(|x| (x, last_y))) {
            let id = (slot << grid.page_bits) + y * width + x;
            let Some(area) = self.area(id) else { continue };
            let page = match (x == last_x, y == last_y) {
                (true, true) => slant,
                (true, false) => usize::from(east < 0),
                (false, _) => 2 + usize::from(south < 0),
            };
            let beyond = grid.towards(id, slant);
            let join = (area, page as u8, self.areas[beyond as usize]);
            let leads_on = join.2 != NO_AREA || grid.slot(beyond) == ABSENT;
            if leads_on && self.joins.last() != Some(&join) {
                self.joins.push(join);
            }
        }
    }

    /// Numbers the regions from the graph of areas. It reads no tile but the ends of links.
    pub fn merge(&mut self, grid: &Grid, links: &Links) {
        let mut total = 0;
        for node in &mut self.nodes {
            node.first = total;
            total += u32::from(node.areas);
        }
        let mut sets = std::mem::take(&mut self.regions);
        sets.clear();
        sets.extend(0..total);
        let mut leaking = Vec::new();
        for (slot, node) in (0..).zip(&self.nodes) {
            for &(area, face, beyond) in &node.joins {
                if beyond == NO_AREA {
                    leaking.push(self.index(slot, area));
                } else if face % 2 == 0 {
                    let page = &grid.pages[slot as usize];
                    let other = match usize::from(face) {
                        face @ ..FIRST_DIAGONAL => page.around[face],
                        slant => grid.slot_beyond(page.origin, slant),
                    };
                    unite(&mut sets, self.index(slot, area), self.index(other, beyond));
                }
            }
        }
        for link in &links.by_source {
            let ends = [link.from, link.to].map(|pos| {
                let id = grid.id(pos);
                let area = self.areas[id as usize];
                (area != NO_AREA).then(|| self.index(grid.slot(id), area))
            });
            match ends {
                [Some(from), Some(to)] => unite(&mut sets, from, to),
                ends => leaking.extend(ends.into_iter().flatten()),
            }
        }
        self.leaks.clear();
        self.leaks.resize(number(&mut sets) as usize, false);
        for index in leaking {
            self.leaks[sets[index as usize] as usize] = true;
        }
        self.regions = sets;
    }

    pub fn bytes(&self) -> usize {
        let node = |node: &Node| size_of::<Node>() + node.joins.capacity() * size_of::<Join>();
        self.areas.capacity() * size_of::<u16>()
            + self.nodes.iter().map(node).sum::<usize>()
            + self.regions.capacity() * size_of::<u32>()
            + self.leaks.capacity()
    }
}

/// Union-find in which a parent never comes after its child.
#[inline]
fn unite(sets: &mut [u32], a: u32, b: u32) {
    let [a, b] = [a, b].map(|mut at| {
        while sets[at as usize] != at {
            sets[at as usize] = sets[sets[at as usize] as usize];
            at = sets[at as usize];
        }
        at
    });
    sets[a.max(b) as usize] = a.min(b);
}

/// Replaces each parent with the rank of its set, and returns how many sets there are.
fn number(sets: &mut [u32]) -> u32 {
    let mut count = 0;
    for at in 0..sets.len() {
        let parent = sets[at] as usize;
        sets[at] = if parent == at { count } else { sets[parent] };
        count += u32::from(parent == at);
    }
    count
}
