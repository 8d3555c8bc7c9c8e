//! Who stands where, what is reserved, and which steps each class can take from a tile.

mod cells;
mod exits;

use std::collections::{BTreeMap, BTreeSet};

use self::cells::Cells;
pub(super) use self::cells::Spot;
use self::exits::ExitTable;
pub(super) use self::exits::Exits;
use super::compass::{Compass, Direction};
use crate::ids::AgentIndex;
use crate::path::NavMap;
use crate::tile::{Bounds, Coord, Shape};
use crate::util::{bytes, set_bits};

/// The pages that a board may gain, beyond four times those in use, before it sheds any.
const SPARE_PAGES: usize = 256;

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
    /// The index of the occupant of each cell that is taken.
    occupants: Vec<u32>,
    claims: Vec<Claims>,
    /// By class.
    exits: Vec<ExitTable>,
    reservations: BTreeMap<Coord, Option<AgentIndex>>,
    /// Those that have a holder, by holder.
    held: BTreeSet<(AgentIndex, [i32; 3])>,
}

impl Board {
    pub fn new(shape: Shape, sparse: bool) -> Self {
        let compass = Compass::new(&shape);
        let cells = Cells::new(&shape, &compass, sparse);
        Self {
            shape,
            compass,
            page_limit: SPARE_PAGES,
            occupants: vec![0; cells.len()],
            claims: vec![Claims::default(); cells.len().div_ceil(64)],
            cells,
            exits: Vec::new(),
            reservations: BTreeMap::new(),
            held: BTreeSet::new(),
        }
    }

    pub fn add_class(&mut self, map: &NavMap) {
        let directions = map.moves().direction_bits();
        self.exits
            .push(ExitTable::new(directions, self.cells.len()));
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    #[inline(always)]
    pub fn compass(&self) -> &Compass {
        &self.compass
    }

    /// Any tile with its cell, if it has one.
    #[inline]
    pub fn find(&self, tile: Coord) -> Option<Spot> {
        let cell = self.shape.contains(tile).then(|| self.cells.find(tile))??;
        Some(Spot { tile, cell })
    }

    /// A tile of the world with its cell.
    #[inline]
    pub fn spot(&mut self, tile: Coord) -> Spot {
        let cell = self.cell_of(tile.x, tile.y, tile.z);
        Spot { tile, cell }
    }

    /// This and [`survey`](Self::survey) take a tile apart, so that it can stay in their callers'
    /// registers.
    #[inline(never)]
    fn cell_of(&mut self, x: i32, y: i32, z: i32) -> u32 {
        let tile = Coord::new(x, y, z);
        self.cells.find(tile).unwrap_or_else(|| {
            let cell = self.cells.add(tile);
            self.fit_tables();
            cell
        })
    }

    /// Where a step leads that is among `exits`.
    #[inline(always)]
    pub fn beside(&mut self, from: Spot, exits: Exits, direction: Direction) -> Spot {
        let tile = self.compass.step(from.tile, direction);
        let cell = match exits.0 & Exits::ON_EDGE {
            0 => self.cells.step(from.cell, direction),
            _ => self.cell_of(tile.x, tile.y, tile.z),
        };
        Spot { tile, cell }
    }

    #[inline(always)]
    pub fn exits(&mut self, map: &NavMap, class: u8, at: Spot) -> Exits {
        match self.exits[usize::from(class)].get(at.cell) {
            Some(known) => known,
            None => self.survey(map, class, at.tile.x, at.tile.y, at.tile.z),
        }
    }

    /// Tries these steps from `at`, and notes in `seen` the exits of the tile that each begins on.
    /// Returns how many it has noted: it stops after the first step that cannot be taken.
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
                let Some(exits) = table.get(at.cell).filter(|it| it.0 & Exits::ON_EDGE == 0) else {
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
            let walked = steps[first..taken].iter();
            at.tile = walked.fold(at.tile, |tile, &step| self.compass.step(tile, step));
            let exits = self.exits(map, class, at);
            (seen[taken], taken) = (exits, taken + 1);
            if !exits.allows(step) {
                return taken;
            }
            at = self.beside(at, exits, step);
        }
    }

    /// Reads what a step from a cell will, only to bring it into the cache.
    #[inline(always)]
    pub fn warm(&self, class: u8, cell: u32) -> u32 {
        let exits = self.exits[usize::from(class)].get(cell);
        u32::from(exits.unwrap_or_default().0) ^ self.claims[cell as usize / 64].taken as u32
    }

    #[cold]
    #[inline(never)]
    fn survey(&mut self, map: &NavMap, class: u8, x: i32, y: i32, z: i32) -> Exits {
        let at = self.spot(Coord::new(x, y, z));
        let mut exits = map.walks_from(at.tile).unwrap_or_else(|| {
            let walkable = self.exits[usize::from(class)].directions();
            map.steps(at.tile).fold(0, |exits, step| {
                let bit = 1 << self.compass.direction(at.tile, step.to) & walkable;
                exits | if bit == 0 { Exits::TRANSITIONS } else { bit }
            })
        });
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
                for cell in area.tiles().filter_map(|tile| self.cells.find(tile)) {
                    self.exits[class].set(cell, None);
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
    pub fn occupant(&self, cell: u32) -> Option<AgentIndex> {
        let is_taken = self.claims[cell as usize / 64].taken >> (cell % 64) & 1 == 1;
        is_taken.then(|| AgentIndex::new(self.occupants[cell as usize]))
    }

    pub fn occupant_of(&self, tile: Coord) -> Option<AgentIndex> {
        self.occupant(self.find(tile)?.cell)
    }

    /// Visits the agents within an area of the world, reading 64 tiles at a time.
    pub fn for_each_within(&self, area: Bounds, mut visit: impl FnMut(AgentIndex)) {
        for mut tile in area.row_starts() {
            let mut left = area.size()[0];
            while left > 0 {
                let mut count = left.min(self.cells.row_from(tile));
                if let Some(cell) = self.cells.find(tile) {
                    count = count.min(64 - cell % 64);
                    let taken = self.claims[cell as usize / 64].taken >> (cell % 64);
                    for bit in set_bits(taken & u64::MAX >> (64 - count)) {
                        visit(AgentIndex::new(self.occupants[(cell + bit) as usize]));
                    }
                }
                (tile, left) = (tile.offset([count as i32, 0, 0]), left - count);
            }
        }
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

    #[inline]
    pub fn is_reserved(&self, cell: u32) -> bool {
        self.claims[cell as usize / 64].reserved >> (cell % 64) & 1 == 1
    }

    /// Whether a reservation keeps `agent` out.
    #[inline]
    pub fn bars(&self, at: Spot, agent: AgentIndex) -> bool {
        self.is_reserved(at.cell) && self.reservations.get(&at.tile) != Some(&Some(agent))
    }

    /// Each reserved tile, with its holder if it has one.
    pub fn reservations(&self) -> &BTreeMap<Coord, Option<AgentIndex>> {
        &self.reservations
    }

    pub fn reserve(&mut self, tile: Coord, holder: Option<AgentIndex>) {
        let cell = self.spot(tile).cell;
        self.claims[cell as usize / 64].reserved |= 1 << (cell % 64);
        self.reservations.insert(tile, holder);
        self.held.extend(holder.map(|it| (it, tile.to_array())));
    }

    /// Ends a reservation, and returns whether there was one.
    pub fn release(&mut self, tile: Coord) -> bool {
        if let Some(Spot { cell, .. }) = self.find(tile) {
            self.claims[cell as usize / 64].reserved &= !(1 << (cell % 64));
        }
        let holder = self.reservations.remove(&tile);
        if let Some(Some(holder)) = holder {
            self.held.remove(&(holder, tile.to_array()));
        }
        holder.is_some()
    }

    /// One of the tiles that are reserved for an agent.
    pub fn reserved_for(&self, holder: AgentIndex) -> Option<Coord> {
        let own = (holder, [i32::MIN; 3])..=(holder, [i32::MAX; 3]);
        self.held.range(own).next().map(|&(_, tile)| tile.into())
    }

    /// Lets go of the pages that agents have left behind, if those are many. `put_back` then has
    /// to put every agent on its new cell.
    pub fn shed_pages(&mut self, put_back: impl FnOnce(&mut Self)) {
        if self.cells.page_count() <= Some(self.page_limit) {
            return;
        }
        self.cells.drop_pages();
        self.fit_tables();
        put_back(self);
        for (tile, holder) in std::mem::take(&mut self.reservations) {
            self.reserve(tile, holder);
        }
        self.page_limit = 4 * self.cells.page_count().unwrap_or(0) + SPARE_PAGES;
    }

    fn fit_tables(&mut self) {
        let len = self.cells.len();
        self.occupants.resize(len, 0);
        self.claims.resize(len.div_ceil(64), Claims::default());
        self.exits.iter_mut().for_each(|it| it.resize(len));
    }

    pub fn bytes(&self) -> usize {
        let exits = self.exits.iter().map(ExitTable::bytes);
        bytes(&self.occupants)
            + bytes(&self.claims)
            + exits.sum::<usize>()
            + self.reservations.len() * size_of::<(Coord, Option<AgentIndex>)>()
            + self.held.len() * size_of::<(AgentIndex, Coord)>()
    }

    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn taken_cells(&self) -> usize {
        let counts = self.claims.iter().map(|it| it.taken.count_ones() as usize);
        counts.sum()
    }
}
