//! Which steps a class can take from each cell of the board.

use super::board::DIRECTIONS;

/// The legal steps from a tile: a bit for each direction, and some flags.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exits(pub u16);

impl Exits {
    pub const ON_EDGE: u16 = 1 << 13;
    pub const TRANSITIONS: u16 = 1 << 14;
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

/// One class's exits by cell, each worked out when it is first needed.
#[derive(Debug)]
pub(super) struct ExitTable {
    /// The exits of open ground, and then those of each cell. Zero is unknown.
    exits: Vec<u16>,
    /// A bit for each cell of open ground, so that most steps read only this much smaller table.
    open: Vec<u64>,
}

impl ExitTable {
    pub fn new(directions: u16, cells: usize) -> Self {
        let (exits, open) = (vec![directions | Exits::KNOWN], Vec::new());
        let mut table = Self { exits, open };
        table.resize(cells);
        table
    }

    /// The directions that the class walks in.
    pub fn directions(&self) -> u16 {
        Exits(self.exits[0]).directions()
    }

    pub fn resize(&mut self, cells: usize) {
        self.exits.resize(cells + 1, 0);
        self.open.resize(cells.div_ceil(64), 0);
    }

    #[inline(always)]
    pub fn get(&self, cell: u32) -> Option<Exits> {
        let is_open = self.open[cell as usize / 64] >> (cell % 64) & 1 == 1;
        let exits = self.exits[std::hint::select_unpredictable(is_open, 0, cell as usize + 1)];
        (exits != 0).then_some(Exits(exits))
    }

    pub fn set(&mut self, cell: u32, exits: Option<Exits>) {
        let exits = exits.map_or(0, |it| it.0 | Exits::KNOWN);
        self.exits[cell as usize + 1] = exits;
        let word = &mut self.open[cell as usize / 64];
        *word = *word & !(1 << (cell % 64)) | u64::from(exits == self.exits[0]) << (cell % 64);
    }

    pub fn forget_all(&mut self) {
        self.exits[1..].fill(0);
        self.open.fill(0);
    }

    pub fn bytes(&self) -> usize {
        self.exits.capacity() * size_of::<u16>() + self.open.capacity() * size_of::<u64>()
    }
}
