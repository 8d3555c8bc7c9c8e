//! Which steps a class can take from each cell of the board.

use super::resize_zeroed;
use crate::agent::compass::{Direction, TRANSITION};
use crate::path::Moves;
use crate::path::topology::hex;
use crate::util::{prefetch, set_bits};

/// The legal steps from a tile: a bit for each direction, and some flags.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::agent) struct Exits(pub(super) u16);

impl Exits {
    /// Some step leads onto a far dearer tile.
    pub(super) const STEEP: u16 = 1 << 12;
    /// Some step leads to another page of the board.
    pub(super) const ON_EDGE: u16 = 1 << 13;
    pub(super) const TRANSITIONS: u16 = 1 << 14;
    const KNOWN: u16 = 1 << 15;

    #[inline]
    pub fn allows(self, direction: Direction) -> bool {
        self.bits() >> (direction % 16) & 1 == 1
    }

    #[inline]
    pub fn bits(self) -> u16 {
        self.0 & ((1 << TRANSITION) - 1)
    }

    #[inline]
    pub fn directions(self) -> impl Iterator<Item = Direction> {
        set_bits(self.bits().into()).map(|bit| bit as Direction)
    }

    /// Whether the tile lies in a door or a corridor that is one tile wide.
    #[inline]
    pub fn is_passage(self, moves: Moves) -> bool {
        if moves != Moves::Hex {
            return matches!(self.bits(), 0b11 | 0b1100 | 0b11_0000);
        }
        // A gap in a wall of hexes has two neighbours on each side, which the wall keeps apart.
        let is_open = |at: usize| self.allows(hex::RING[at % 6]);
        (0..6).filter(|&at| is_open(at) && !is_open(at + 1)).count() == 2
    }

    /// Whether all eight tiles around can be stepped onto, and none is far dearer.
    #[inline]
    pub fn is_open(self) -> bool {
        self.bits() | self.0 & Self::STEEP == 0b11_1100_1111
    }

    #[inline]
    pub fn is_steep(self) -> bool {
        self.0 & Self::STEEP != 0
    }

    #[inline]
    pub fn has_transitions(self) -> bool {
        self.0 & Self::TRANSITIONS != 0
    }
}

/// One class's exits by cell, each worked out when it is first needed.
#[derive(Clone, Debug)]
pub(super) struct ExitTable {
    /// The exits of open ground, and then those of each cell. Zero is unknown.
    exits: Vec<u16>,
    /// A bit for each cell of open ground, so that most steps read only this much smaller table.
    open: Vec<u64>,
}

impl ExitTable {
    pub fn new(directions: u16, cells: usize) -> Self {
        // Zeroed memory costs nothing until agents come to it.
        let (mut exits, open) = (vec![0; cells + 1], vec![0; cells.div_ceil(64)]);
        exits[0] = directions | Exits::KNOWN;
        Self { exits, open }
    }

    /// The directions that the class walks in.
    pub fn directions(&self) -> u16 {
        Exits(self.exits[0]).bits()
    }

    pub fn resize(&mut self, cells: usize) {
        resize_zeroed(&mut self.exits, cells + 1);
        resize_zeroed(&mut self.open, cells.div_ceil(64));
    }

    #[inline(always)]
    fn is_open(&self, cell: u32) -> bool {
        self.open[cell as usize / 64] >> (cell % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn get(&self, cell: u32) -> Option<Exits> {
        let exits = self.exits[self.place(cell)];
        (exits != 0).then_some(Exits(exits))
    }

    #[inline(always)]
    pub fn prefetch(&self, cell: u32) {
        prefetch(&self.open, cell as usize / 64);
        prefetch(&self.exits, cell as usize + 1);
    }

    /// As [`prefetch`](Self::prefetch), but it waits to see whether the small table will do.
    #[inline(always)]
    pub fn prefetch_unless_open(&self, cell: u32) {
        prefetch(&self.exits, self.place(cell));
    }

    #[inline(always)]
    fn place(&self, cell: u32) -> usize {
        std::hint::select_unpredictable(self.is_open(cell), 0, cell as usize + 1)
    }

    pub fn set(&mut self, cell: u32, exits: Option<Exits>) {
        let exits = exits.map_or(0, |it| it.0 | Exits::KNOWN);
        self.exits[cell as usize + 1] = exits;
        let word = &mut self.open[cell as usize / 64];
        *word = *word & !(1 << (cell % 64)) | u64::from(exits == self.exits[0]) << (cell % 64);
    }

    pub fn forget_all(&mut self) {
        *self = Self::new(self.directions(), self.exits.len() - 1);
    }

    pub fn bytes(&self) -> usize {
        self.exits.capacity() * size_of::<u16>() + self.open.capacity() * size_of::<u64>()
    }
}
