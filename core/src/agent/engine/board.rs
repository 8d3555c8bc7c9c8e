//! Who stands where, what is reserved, and which steps each class can take from a tile.
//!
//! A dense world of moderate size is one page of cells. Any other gets small pages where agents
//! go. Cell numbers depend on the order of those visits, so nothing may break a tie by them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::Body;
use super::exits::{ExitTable, Exits};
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

#[inline]
pub(super) fn opposite(direction: u8) -> u8 {
    match direction < FIRST_DIAGONAL {
        true => direction ^ 1,
        false => 15 - direction,
    }
}

const LARGEST_PAGE: u64 = 1 << 24;

/// A bit for each of 64 cells. These stay in the cache, where the occupants do not.
#[derive(Clone, Copy, Debug, Default)]
struct Claims {
    taken: u64,
    reserved: u64,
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
    /// The occupant of each cell that is taken.
    cells: Vec<u32>,
    claims: Vec<Claims>,
    /// By class.
    exits: Vec<ExitTable>,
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
        let cells = page.iter().product::<u32>() as usize * usize::from(!paged);
        Self {
            shape,
            axes,
            moves,
            page,
            pages: paged.then(HashMap::default),
            page_limit: 256,
            cells: vec![0; cells],
            claims: vec![Claims::default(); cells.div_ceil(64)],
            exits: Vec::new(),
            reservations: BTreeMap::new(),
            held: BTreeSet::new(),
        }
    }

    pub(super) fn add_class(&mut self, directions: u16) {
        self.exits
            .push(ExitTable::new(directions, self.cells.len()));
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
                self.claims.resize(len.div_ceil(64), Claims::default());
                self.exits.iter_mut().for_each(|it| it.resize(len));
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
        match self.exits[usize::from(class)].get(at.cell) {
            Some(known) => known,
            None => self.survey(map, class, at),
        }
    }

    /// Reads what an agent's next step will, only to bring it into the cache.
    #[inline(always)]
    pub(super) fn warm(&self, body: &Body) -> u32 {
        let exits = self.exits[usize::from(body.class)].get(body.cell);
        u32::from(exits.unwrap_or_default().0) ^ self.claims[body.cell as usize / 64].taken as u32
    }

    #[cold]
    #[inline(never)]
    fn survey(&mut self, map: &NavMap, class: u8, at: Spot) -> Exits {
        let (mut exits, gait) = (0, self.exits[usize::from(class)].directions());
        for step in map.steps(at.tile) {
            let way = self.between(at.tile, step.to);
            let direction = DIRECTIONS.iter().position(|&it| it == way);
            let bit = direction.map_or(0, |it| 1 << it) & gait;
            exits |= if bit == 0 { Exits::TRANSITIONS } else { bit };
            if bit != 0 && self.split(step.to).0 != self.split(at.tile).0 {
                exits |= Exits::ON_EDGE;
            }
        }
        self.exits[usize::from(class)].set(at.cell, Some(Exits(exits)));
        Exits(exits)
    }

    /// Forgets the exits that an edit within `area` can have changed.
    pub(super) fn forget_exits(&mut self, class: usize, area: Bounds) {
        let area = area.grown(1).intersection(self.shape.bounds());
        match area.filter(|area| area.tile_count() < self.cells.len() as u64 / 8) {
            None => self.exits[class].forget_all(),
            Some(area) => area.tiles().for_each(|tile| {
                if let Some(cell) = self.find(tile) {
                    self.exits[class].set(cell, None);
                }
            }),
        }
    }

    /// Whether the cell has neither an occupant nor a reservation.
    #[inline(always)]
    pub(super) fn is_clear(&self, cell: u32) -> bool {
        let claims = self.claims[cell as usize / 64];
        (claims.taken | claims.reserved) >> (cell % 64) & 1 == 0
    }

    #[inline]
    pub(super) fn occupant(&self, cell: u32) -> Option<u32> {
        let is_taken = self.claims[cell as usize / 64].taken >> (cell % 64) & 1 == 1;
        is_taken.then(|| self.cells[cell as usize])
    }

    pub fn occupant_of(&self, tile: Coord) -> Option<u32> {
        self.occupant(self.find(tile)?)
    }

    #[inline]
    pub(super) fn is_reserved(&self, cell: u32) -> bool {
        self.claims[cell as usize / 64].reserved >> (cell % 64) & 1 == 1
    }

    /// Whether a reservation keeps `agent` out.
    #[inline]
    pub(super) fn bars(&self, at: Spot, agent: u32) -> bool {
        self.is_reserved(at.cell) && self.reservations.get(&at.tile) != Some(&Some(agent))
    }

    #[inline(always)]
    pub(super) fn put(&mut self, cell: u32, agent: u32) {
        self.claims[cell as usize / 64].taken |= 1 << (cell % 64);
        self.cells[cell as usize] = agent;
    }

    #[inline(always)]
    pub(super) fn lift(&mut self, cell: u32) {
        self.claims[cell as usize / 64].taken &= !(1 << (cell % 64));
    }

    pub(super) fn reserve(&mut self, tile: Coord, holder: Option<u32>) {
        let cell = self.cell(tile);
        self.claims[cell as usize / 64].reserved |= 1 << (cell % 64);
        self.reservations.insert(tile, holder);
        self.held.extend(holder.map(|it| (it, tile.to_array())));
    }

    pub fn release(&mut self, tile: Coord) -> bool {
        if let Some(cell) = self.find(tile) {
            self.claims[cell as usize / 64].reserved &= !(1 << (cell % 64));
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
        let exits = self.exits.iter().map(ExitTable::bytes);
        self.cells.capacity() * size_of::<u32>()
            + self.claims.capacity() * size_of::<Claims>()
            + exits.sum::<usize>()
            + self.reservations.len() * size_of::<(Coord, Option<u32>)>()
            + self.held.len() * size_of::<(u32, Coord)>()
    }

    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub(super) fn occupants(&self) -> usize {
        self.claims
            .iter()
            .map(|it| it.taken.count_ones() as usize)
            .sum()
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
        self.claims.clear();
        self.exits.iter_mut().for_each(|it| it.resize(0));
    }

    pub(super) fn settle(&mut self) {
        for (tile, holder) in std::mem::take(&mut self.reservations) {
            self.reserve(tile, holder);
        }
        self.page_limit = 4 * self.pages.as_ref().map_or(0, HashMap::len) + 256;
    }
}
