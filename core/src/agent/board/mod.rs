//! Who stands where, what is reserved, and which steps each class can take from a tile.
//!
//! Each layer has cells of its own, so code that steps from cell to cell need not know of layers.

mod bodies;
mod cells;
mod exits;
mod reservations;
#[cfg(feature = "serde")]
mod stow;
mod throngs;

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use self::cells::Cells;
pub(super) use self::cells::Spot;
use self::exits::ExitTable;
pub(super) use self::exits::Exits;
use self::throngs::Throngs;
use super::LayerId;
use super::compass::{Compass, Direction};
use crate::ids::AgentIndex;
use crate::path::{Footprint, NavMap};
use crate::tile::{Bounds, Coord, Shape};
use crate::util::{bytes, prefetch};

/// The pages that a board may gain, beyond four times those in use, before it sheds any.
const SPARE_PAGES: usize = 256;
/// Ground is steep where a neighbour costs more than so many times as much. Roads, grass and mud
/// differ by less, and what a game means as a hazard by more.
pub(super) const STEEP_RATIO: u16 = 8;

/// A bit for each of 64 cells. These stay in the cache, where the occupants do not.
#[derive(Clone, Copy, Debug, Default)]
struct Claims {
    taken: u64,
    reserved: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Board {
    shape: Shape,
    compass: Compass,
    cells: Cells,
    page_limit: usize,
    /// The layers that have been used, in order.
    layers: Vec<LayerId>,
    /// For each cell that is taken, the index of its occupant, or on a shared layer its first seat.
    occupants: Vec<u32>,
    throngs: Throngs,
    claims: Vec<Claims>,
    /// By class.
    exits: Vec<ExitTable>,
    /// By class.
    footprints: Vec<Footprint>,
    reservations: BTreeMap<Coord, Option<AgentIndex>>,
    /// Those that have a holder, by holder, each with the layer on which it counts.
    held: BTreeMap<(AgentIndex, [i32; 3]), LayerId>,
}

impl Board {
    pub fn new(shape: Shape, sparse: bool) -> Self {
        let compass = Compass::new(&shape);
        let cells = Cells::new(&shape, &compass, sparse);
        Self {
            shape,
            compass,
            page_limit: SPARE_PAGES,
            layers: Vec::new(),
            occupants: Vec::new(),
            throngs: Throngs::default(),
            claims: Vec::new(),
            footprints: Vec::new(),
            cells,
            exits: Vec::new(),
            reservations: BTreeMap::new(),
            held: BTreeMap::new(),
        }
    }

    pub fn add_class(&mut self, map: &NavMap) {
        let directions = map.moves().direction_bits();
        self.exits
            .push(ExitTable::new(directions, self.cells.len()));
        self.footprints.push(map.body());
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    #[inline(always)]
    pub fn compass(&self) -> &Compass {
        &self.compass
    }

    /// Any tile with its cell on a layer, if it has one.
    #[inline]
    pub fn find(&self, layer: LayerId, tile: Coord) -> Option<Spot> {
        let cell = (self.shape.contains(tile)).then(|| self.cells.find(layer, tile))??;
        Some(Spot { tile, cell })
    }

    /// A tile of the world with its cell on a layer.
    #[inline]
    pub fn spot(&mut self, layer: LayerId, tile: Coord) -> Spot {
        let known = self.cells.find(layer, tile);
        let cell = known.unwrap_or_else(|| self.add_page(layer, tile));
        Spot { tile, cell }
    }

    #[cold]
    fn add_page(&mut self, layer: LayerId, tile: Coord) -> u32 {
        let cell = self.cells.add(layer, tile);
        self.fit_tables();
        if let Err(place) = self.layers.binary_search(&layer) {
            self.layers.insert(place, layer);
            self.mark_reservations();
        }
        cell
    }

    #[inline]
    pub fn layer_of(&self, cell: u32) -> LayerId {
        match self.layers[..] {
            [only] => only,
            _ => self.cells.layer_of(cell),
        }
    }

    /// The cell of a tile, on the layer of another cell. This and [`survey`](Self::survey) take a
    /// tile apart, so that it can stay in their callers' registers.
    #[inline(never)]
    fn cell_beside(&mut self, other: u32, x: i32, y: i32, z: i32) -> u32 {
        self.spot(self.layer_of(other), Coord::new(x, y, z)).cell
    }

    /// Where a step leads that is among `exits`.
    #[inline(always)]
    pub fn beside(&mut self, from: Spot, exits: Exits, direction: Direction) -> Spot {
        let tile = self.compass.step(from.tile, direction);
        let cell = match exits.0 & Exits::ON_EDGE {
            0 => self.cells.step(from.cell, direction),
            _ => self.cell_beside(from.cell, tile.x, tile.y, tile.z),
        };
        Spot { tile, cell }
    }

    #[inline(always)]
    pub fn exits(&mut self, map: &NavMap, class: u8, at: Spot) -> Exits {
        match self.exits[usize::from(class)].get(at.cell) {
            Some(known) => known,
            None => self.survey(map, class, at.cell, at.tile.x, at.tile.y, at.tile.z),
        }
    }

    /// Tries these steps from `at`, and notes in `seen` the exits of the tile that each begins on.
    /// Returns how many it has noted: it stops after the first step that cannot be taken, or that
    /// begins on steep ground.
    #[inline]
    pub fn scout(
        &mut self,
        (map, class): (&NavMap, u8),
        mut at: Spot,
        steps: &[Direction],
        seen: &mut [Exits],
    ) -> usize {
        let mut taken = 0;
        loop {
            // Most steps need no tile, but only a cell.
            let (table, first) = (&self.exits[usize::from(class)], taken);
            for (&step, seen) in steps[first..].iter().zip(&mut seen[first..]) {
                let is_usual = |it: &Exits| it.0 & (Exits::ON_EDGE | Exits::STEEP) == 0;
                let Some(exits) = table.get(at.cell).filter(is_usual) else {
                    break;
                };
                (*seen, taken) = (exits, taken + 1);
                if !exits.allows(step) {
                    return taken;
                }
                at.cell = self.cells.step(at.cell, step);
            }
            let Some(&step) = steps.get(taken) else {
                return taken;
            };
            at.tile = self.compass.walk(at.tile, &steps[first..taken]);
            let exits = self.exits(map, class, at);
            (seen[taken], taken) = (exits, taken + 1);
            if !exits.allows(step) || exits.is_steep() {
                return taken;
            }
            at = self.beside(at, exits, step);
        }
    }

    /// Takes as many of these steps from `cell` as need no closer look, for an agent that stands on
    /// `own`: each is known to be legal, and leads onto a cell that is clear, or if it `passes_others`
    /// onto open ground without a reservation.
    /// Returns where they end, and the last clear cell among them, each with the number of steps there.
    #[inline]
    pub fn run_over(
        &self,
        (class, own): (u8, u32),
        mut cell: u32,
        steps: &[Direction],
        passes_others: bool,
    ) -> [(u32, usize); 2] {
        let (table, mut clear, mut taken) = (&self.exits[usize::from(class)], (cell, 0), 0);
        let mut exits = table.get(cell).unwrap_or_default();
        for &step in steps {
            if !exits.allows(step) || exits.0 & Exits::ON_EDGE != 0 {
                break;
            }
            let next = self.cells.step(cell, step);
            let (claims, beyond) = (self.claims[next as usize / 64], table.get(next));
            exits = beyond.unwrap_or_default();
            let barring = select_unpredictable(passes_others & exits.is_open(), 0, claims.taken);
            if (claims.reserved | barring) >> (next % 64) & 1 == 1 || next == own {
                break;
            }
            (cell, taken) = (next, taken + 1);
            clear =
                select_unpredictable(claims.taken >> (cell % 64) & 1 == 0, (cell, taken), clear);
        }
        [(cell, taken), clear]
    }

    /// Starts to load what it takes to see whether a step from a cell is legal.
    #[inline(always)]
    pub fn prefetch_cell(&self, class: u8, cell: u32) {
        self.exits[usize::from(class)].prefetch(cell);
        prefetch(&self.claims, cell as usize / 64);
    }

    /// Starts to load what it takes to step onto the next cell in a direction. At the edge of a page
    /// that is some other cell, which does no harm.
    #[inline(always)]
    pub fn prefetch_beside(&self, class: u8, from: u32, direction: Direction) {
        let cell = self.cells.step(from, direction);
        self.prefetch_cell(class, cell);
        prefetch(&self.occupants, cell as usize);
    }

    /// Starts to load all that one unhindered step needs, and no more.
    #[inline(always)]
    pub fn prefetch_step(&self, class: u8, from: u32, direction: Direction) {
        let to = self.cells.step(from, direction) as usize;
        self.exits[usize::from(class)].prefetch_unless_open(from);
        prefetch(&self.claims, to / 64);
        prefetch(&self.occupants, to);
    }

    /// Who may stand on the next cell in a direction. It is only a guess, for a prefetch.
    #[inline(always)]
    pub fn guess_beside(&self, from: u32, direction: Direction) -> Option<AgentIndex> {
        let cell = self.cells.step(from, direction) as usize;
        self.occupants.get(cell).copied().map(AgentIndex::new)
    }

    #[cold]
    #[inline(never)]
    fn survey(&mut self, map: &NavMap, class: u8, cell: u32, x: i32, y: i32, z: i32) -> Exits {
        let tile = Coord::new(x, y, z);
        let at = Spot { tile, cell };
        let mut exits = map.walks_from(at.tile).unwrap_or_else(|| {
            let walkable = self.exits[usize::from(class)].directions();
            map.steps(at.tile).fold(0, |exits, step| {
                let bit = 1 << self.compass.direction(at.tile, step.to) & walkable;
                exits | if bit == 0 { Exits::TRANSITIONS } else { bit }
            })
        });
        if map.is_beside_dearer(at.tile, STEEP_RATIO) {
            exits |= Exits::STEEP;
        }
        let leaves = |it| !(self.cells).share_a_page(at.tile, self.compass.step(at.tile, it));
        if self.cells.page_count().is_some() && Exits(exits).directions().any(leaves) {
            exits |= Exits::ON_EDGE;
        }
        self.exits[usize::from(class)].set(at.cell, Some(Exits(exits)));
        Exits(exits)
    }

    /// Forgets the exits that an edit within `area` can have changed.
    pub fn forget_exits(&mut self, class: usize, area: Bounds) {
        let area = area.grown(1).intersection(self.shape.bounds());
        match area.filter(|area| area.tile_count() < self.cells.len() as u64 / 8) {
            None => self.exits[class].forget_all(),
            Some(area) => {
                for &layer in &self.layers {
                    for cell in area.tiles().filter_map(|tile| self.cells.find(layer, tile)) {
                        self.exits[class].set(cell, None);
                    }
                }
            }
        }
    }

    /// Whether the cell has neither an occupant nor a reservation.
    #[inline(always)]
    pub fn is_clear(&self, cell: u32) -> bool {
        let claims = self.claims[cell as usize / 64];
        (claims.taken | claims.reserved) >> (cell % 64) & 1 == 0
    }

    #[inline]
    fn entry(&self, cell: u32) -> Option<u32> {
        let is_taken = self.claims[cell as usize / 64].taken >> (cell % 64) & 1 == 1;
        is_taken.then(|| self.occupants[cell as usize])
    }

    /// Who covers a cell. This, [`put`](Self::put) and [`lift`](Self::lift) are only for layers that
    /// are not shared.
    #[inline]
    pub fn occupant(&self, cell: u32) -> Option<AgentIndex> {
        self.entry(cell).map(AgentIndex::new)
    }

    #[inline(always)]
    pub fn put(&mut self, cell: u32, agent: AgentIndex) {
        self.claims[cell as usize / 64].taken |= 1 << (cell % 64);
        self.occupants[cell as usize] = agent.get();
    }

    #[inline(always)]
    pub fn lift(&mut self, cell: u32) {
        self.claims[cell as usize / 64].taken &= !(1 << (cell % 64));
    }

    /// Lets go of the pages that agents have left behind, if those are many. `put_back` then has
    /// to put every agent on its new cell.
    pub fn shed_pages(&mut self, put_back: impl FnOnce(&mut Self)) {
        if self.cells.page_count() <= Some(self.page_limit) {
            return;
        }
        self.cells.drop_pages();
        self.fit_tables();
        self.throngs = Throngs::default();
        put_back(self);
        self.mark_reservations();
        self.page_limit = 4 * self.cells.page_count().unwrap_or(0) + SPARE_PAGES;
    }

    fn fit_tables(&mut self) {
        let len = self.cells.len();
        resize_zeroed(&mut self.occupants, len);
        self.claims.resize(len.div_ceil(64), Claims::default());
        self.exits.iter_mut().for_each(|it| it.resize(len));
    }

    pub fn bytes(&self) -> usize {
        let exits = self.exits.iter().map(ExitTable::bytes);
        bytes(&self.occupants)
            + bytes(&self.claims)
            + self.throngs.bytes()
            + exits.sum::<usize>()
            + self.reservations.len() * size_of::<(Coord, Option<AgentIndex>)>()
            + self.held.len() * size_of::<(AgentIndex, Coord, LayerId)>()
    }
}

/// Resizes a table. One that at least doubles gets new zeroed memory, which costs nothing until
/// agents come to it.
fn resize_zeroed<T: Copy + Default>(table: &mut Vec<T>, len: usize) {
    if len < 2 * table.len() {
        return table.resize(len, T::default());
    }
    let old = std::mem::replace(table, vec![T::default(); len]);
    table[..old.len()].copy_from_slice(&old);
}
