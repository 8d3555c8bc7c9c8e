//! Who stands where, what is reserved, and which steps each class can take from a tile.
//!
//! A dense world of moderate size is one page of cells. Any other gets small pages where agents
//! go. Cell numbers depend on the order of those visits, so nothing may break a tie by them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::agent::layout::plane_first;
use crate::path::NavMap;
use crate::tile::{Bounds, Coord, Shape};

/// Steps on the axes of [`plane_first`]: the faces in opposite pairs, then the diagonals.
pub(super) const DIRECTIONS: [[i32; 3]; 10] = [
    [1, 0, 0],
    [-1, 0, 0],
    [0, 1, 0],
    [0, -1, 0],
    [0, 0, 1],
    [0, 0, -1],
    [1, 1, 0],
    [-1, 1, 0],
    [1, -1, 0],
    [-1, -1, 0],
];
pub(super) const FIRST_DIAGONAL: u8 = 6;
/// The heading of a step by stair or portal. No tile has it among its exits.
pub(super) const TRANSITION: u8 = 10;

const LARGEST_PAGE: u64 = 1 << 24;
/// In a cell, beside its occupant's index plus one.
const RESERVED: u32 = 1 << 31;

/// The legal steps from a tile: a bit for each direction, and some flags.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exits(u16);

impl Exits {
    const ON_EDGE: u16 = 1 << 13;
    const TRANSITIONS: u16 = 1 << 14;
    const KNOWN: u16 = 1 << 15;

    #[inline]
    pub fn allows(self, direction: u8) -> bool {
        self.0 >> (direction % 16) & 1 == 1
    }

    #[inline]
    pub fn directions(self) -> u16 {
        self.0 & ((1 << DIRECTIONS.len()) - 1)
    }

    #[inline]
    pub fn has_transitions(self) -> bool {
        self.0 & Self::TRANSITIONS != 0
    }
}

/// A tile and its cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spot {
    pub tile: Coord,
    pub cell: u32,
}

#[derive(Debug)]
pub(in crate::agent) struct Board {
    pub shape: Shape,
    axes: [usize; 3],
    /// What each direction adds to a tile, and to a cell that is not on the edge of its page.
    moves: [([i32; 3], i32); 16],
    page: [u32; 3],
    /// The first cell of each page, unless there is only one.
    pages: Option<HashMap<[u32; 3], u32>>,
    page_limit: usize,
    cells: Vec<u32>,
    /// By class and cell. They are worked out when they are first needed.
    exits: Vec<Vec<u16>>,
    /// The directions that each class walks in.
    gaits: Vec<u16>,
    pub reservations: BTreeMap<Coord, Option<u32>>,
    /// Those that have a holder, by holder.
    held: BTreeSet<(u32, [i32; 3])>,
}

impl Board {
    pub(super) fn new(shape: Shape, sparse: bool) -> Self {
        let (axes, size) = (plane_first(&shape), shape.size());
        let paged = sparse || shape.bounds().tile_count() > LARGEST_PAGE;
        let page = size.map(|side| if paged { side.min(32) } else { side });
        let page = match paged && size.iter().all(|&side| side > 1) {
            true => [page[0], page[1], 1],
            false => page,
        };
        let mut moves = [([0; 3], 0); 16];
        for (local, (step, offset)) in DIRECTIONS.iter().zip(&mut moves) {
            (0..3).for_each(|axis| step[axes[axis]] = local[axis]);
            *offset = step[0] + page[0] as i32 * (step[1] + page[1] as i32 * step[2]);
        }
        let cells = page.iter().product::<u32>() as usize;
        Self {
            shape,
            axes,
            moves,
            page,
            pages: paged.then(HashMap::default),
            page_limit: 256,
            cells: vec![0; if paged { 0 } else { cells }],
            exits: Vec::new(),
            gaits: Vec::new(),
            reservations: BTreeMap::new(),
            held: BTreeSet::new(),
        }
    }

    pub(super) fn add_class(&mut self, directions: u16) {
        self.exits.push(vec![0; self.cells.len()]);
        self.gaits.push(directions);
    }

    /// The way from one tile to another, on the axes of [`DIRECTIONS`].
    #[inline]
    pub(super) fn between(&self, from: Coord, to: Coord) -> [i32; 3] {
        let [x, y, z] = [
            to.x.wrapping_sub(from.x),
            to.y.wrapping_sub(from.y),
            to.z.wrapping_sub(from.z),
        ];
        match self.axes {
            [0, 1, _] => [x, y, z],
            [0, ..] => [x, z, y],
            _ => [y, z, x],
        }
    }

    /// The page of a tile in the world, and its place there.
    fn split(&self, tile: Coord) -> ([u32; 3], [u32; 3]) {
        let (tile, origin) = (tile.to_array(), self.shape.origin().to_array());
        let at: [u32; 3] = std::array::from_fn(|axis| tile[axis].abs_diff(origin[axis]));
        match self.pages {
            None => ([0; 3], at),
            Some(_) => (
                std::array::from_fn(|axis| at[axis] / self.page[axis]),
                std::array::from_fn(|axis| at[axis] % self.page[axis]),
            ),
        }
    }

    fn within(&self, [x, y, z]: [u32; 3]) -> u32 {
        x + self.page[0] * (y + self.page[1] * z)
    }

    /// The cell of any tile, if it has one.
    pub(super) fn find(&self, tile: Coord) -> Option<u32> {
        let (page, at) = self.shape.contains(tile).then(|| self.split(tile))?;
        let first = self.pages.as_ref().map_or(Some(&0), |it| it.get(&page))?;
        Some(first + self.within(at))
    }

    /// The cell of a tile in the world.
    #[inline(never)]
    pub(super) fn cell(&mut self, tile: Coord) -> u32 {
        let (page, at) = self.split(tile);
        let first = self.pages.as_mut().map_or(0, |pages| {
            *pages.entry(page).or_insert_with(|| {
                let first = self.cells.len();
                let len = first + self.page.iter().product::<u32>() as usize;
                self.cells.resize(len, 0);
                self.exits.iter_mut().for_each(|it| it.resize(len, 0));
                first as u32
            })
        });
        first + self.within(at)
    }

    pub(super) fn spot(&mut self, tile: Coord) -> Spot {
        let cell = self.cell(tile);
        Spot { tile, cell }
    }

    /// Where a step leads that is among `exits`.
    #[inline(always)]
    pub(super) fn beside(&mut self, from: Spot, exits: Exits, direction: u8) -> Spot {
        let ([x, y, z], offset) = self.moves[usize::from(direction % 16)];
        let tile = Coord::new(from.tile.x + x, from.tile.y + y, from.tile.z + z);
        let cell = match exits.0 & Exits::ON_EDGE {
            0 => from.cell.wrapping_add_signed(offset),
            _ => self.cell(tile),
        };
        Spot { tile, cell }
    }

    #[inline(always)]
    pub(super) fn exits(&mut self, map: &NavMap, class: u8, at: Spot) -> Exits {
        match self.exits[usize::from(class)][at.cell as usize] {
            0 => self.survey(map, class, at),
            known => Exits(known),
        }
    }

    #[cold]
    #[inline(never)]
    fn survey(&mut self, map: &NavMap, class: u8, at: Spot) -> Exits {
        let mut exits = Exits::KNOWN;
        for step in map.steps(at.tile) {
            let way = self.between(at.tile, step.to);
            let direction = DIRECTIONS.iter().position(|&it| it == way);
            let bit = direction.map_or(0, |it| 1 << it) & self.gaits[usize::from(class)];
            exits |= if bit == 0 { Exits::TRANSITIONS } else { bit };
            if bit != 0 && self.split(step.to).0 != self.split(at.tile).0 {
                exits |= Exits::ON_EDGE;
            }
        }
        self.exits[usize::from(class)][at.cell as usize] = exits;
        Exits(exits)
    }

    /// Forgets the exits that an edit within `area` can have changed.
    pub(super) fn forget_exits(&mut self, class: usize, area: Bounds) {
        let area = area.grown(1).intersection(self.shape.bounds());
        match area.filter(|area| area.tile_count() < self.cells.len() as u64 / 8) {
            None => self.exits[class].fill(0),
            Some(area) => area.tiles().for_each(|tile| {
                if let Some(cell) = self.find(tile) {
                    self.exits[class][cell as usize] = 0;
                }
            }),
        }
    }

    /// Whether the cell has neither an occupant nor a reservation.
    #[inline(always)]
    pub(super) fn is_clear(&self, cell: u32) -> bool {
        self.cells[cell as usize] == 0
    }

    #[inline]
    pub(super) fn occupant(&self, cell: u32) -> Option<u32> {
        (self.cells[cell as usize] & !RESERVED).checked_sub(1)
    }

    pub fn occupant_of(&self, tile: Coord) -> Option<u32> {
        self.occupant(self.find(tile)?)
    }

    /// Whether a reservation keeps `agent` out.
    #[inline]
    pub(super) fn bars(&self, at: Spot, agent: u32) -> bool {
        self.cells[at.cell as usize] & RESERVED != 0
            && self.reservations.get(&at.tile) != Some(&Some(agent))
    }

    #[inline(always)]
    pub(super) fn put(&mut self, cell: u32, agent: u32) {
        let cell = &mut self.cells[cell as usize];
        *cell = *cell & RESERVED | (agent + 1);
    }

    #[inline(always)]
    pub(super) fn lift(&mut self, cell: u32) {
        self.cells[cell as usize] &= RESERVED;
    }

    pub(super) fn reserve(&mut self, tile: Coord, holder: Option<u32>) {
        let cell = self.cell(tile);
        self.cells[cell as usize] |= RESERVED;
        self.reservations.insert(tile, holder);
        self.held.extend(holder.map(|it| (it, tile.to_array())));
    }

    pub fn release(&mut self, tile: Coord) -> bool {
        if let Some(cell) = self.find(tile) {
            self.cells[cell as usize] &= !RESERVED;
        }
        let holder = self.reservations.remove(&tile);
        if let Some(Some(holder)) = holder {
            self.held.remove(&(holder, tile.to_array()));
        }
        holder.is_some()
    }

    pub(super) fn release_all(&mut self, holder: u32) {
        let own = (holder, [i32::MIN; 3])..=(holder, [i32::MAX; 3]);
        while let Some(&(_, tile)) = self.held.range(own.clone()).next() {
            self.release(tile.into());
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let exits = self.exits.iter().map(|it| it.capacity() * size_of::<u16>());
        self.cells.capacity() * size_of::<u32>()
            + exits.sum::<usize>()
            + self.reservations.len() * size_of::<(Coord, Option<u32>)>()
            + self.held.len() * size_of::<(u32, Coord)>()
    }

    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub(super) fn occupants(&self) -> usize {
        self.cells
            .iter()
            .filter(|&cell| cell & !RESERVED != 0)
            .count()
    }

    /// Whether it has far more pages than it had after the last [`clear`](Self::clear).
    pub(super) fn is_bloated(&self) -> bool {
        let pages = self.pages.as_ref();
        pages.is_some_and(|pages| pages.len() > self.page_limit)
    }

    /// Drops every page. The caller puts the agents back, and then calls [`settle`](Self::settle).
    pub(super) fn clear(&mut self) {
        self.pages.iter_mut().for_each(HashMap::clear);
        self.cells.clear();
        self.exits.iter_mut().for_each(Vec::clear);
    }

    pub(super) fn settle(&mut self) {
        for (tile, holder) in std::mem::take(&mut self.reservations) {
            self.reserve(tile, holder);
        }
        self.page_limit = 4 * self.pages.as_ref().map_or(0, HashMap::len) + 256;
    }
}
