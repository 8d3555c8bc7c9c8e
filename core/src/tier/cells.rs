//! The occupied cells of every realm, and which entity is in which.

use smallvec::SmallVec;

use super::Tier;
use crate::space::Cell;

/// Stands for no slot, no cell and no seat.
pub(crate) const NONE: u32 = u32::MAX;

/// One realm's occupied cells, by their number in [`Cells`].
pub(crate) type CellMap = foldhash::HashMap<Cell, u32>;

#[derive(Debug)]
pub(crate) struct Occupied {
    pub cell: Cell,
    pub realm: u32,
    /// Slots, in an order that differs between hosts.
    pub members: SmallVec<[u32; 4]>,
    pub tier: Tier,
    /// The part of `tier` that observers hold up, which is what their hysteresis remembers.
    pub held: Tier,
    /// The cell's place in its painter's list.
    pub painted: u32,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    cell: u32,
    member: u32,
}

const NOWHERE: Place = Place {
    cell: NONE,
    member: 0,
};

#[derive(Debug, Default)]
pub(crate) struct Cells {
    cells: Vec<Occupied>,
    vacant: Vec<u32>,
    places: Vec<Place>,
    /// Cells that lost their last member since the last tick. They may have gained one again.
    pub emptied: Vec<u32>,
}

impl Cells {
    /// The number of the cell that holds `slot`, or [`NONE`].
    #[inline]
    pub fn of(&self, slot: u32) -> u32 {
        self.places
            .get(slot as usize)
            .map_or(NONE, |place| place.cell)
    }

    #[inline]
    pub fn holding(&self, slot: u32) -> Option<&Occupied> {
        self.cells.get(self.of(slot) as usize)
    }

    /// The place of `slot`, which has a cell, among that cell's members.
    #[inline]
    pub fn member(&self, slot: u32) -> usize {
        self.places[slot as usize].member as usize
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        let lists = self.cells.iter().filter(|it| it.members.spilled());
        let members: usize = lists
            .map(|it| it.members.capacity() * size_of::<u32>())
            .sum();
        members + bytes(&self.cells) + bytes(&self.vacant) + bytes(&self.places)
    }

    pub fn create(&mut self, realm: u32, cell: Cell) -> u32 {
        let fresh = Occupied {
            cell,
            realm,
            members: SmallVec::new(),
            tier: Tier::Dormant,
            held: Tier::Dormant,
            painted: NONE,
        };
        let number = self.vacant.pop().unwrap_or(self.cells.len() as u32);
        match self.cells.get_mut(number as usize) {
            Some(vacant) => *vacant = fresh,
            None => self.cells.push(fresh),
        }
        number
    }

    pub fn release(&mut self, number: u32) {
        self[number].members = SmallVec::new();
        self.vacant.push(number);
    }

    #[inline]
    pub fn join(&mut self, slot: u32, cell: u32) {
        if self.places.len() <= slot as usize {
            self.places.resize(slot as usize + 1, NOWHERE);
        }
        let members = &mut self.cells[cell as usize].members;
        let member = members.len() as u32;
        if members.len() == members.capacity() {
            // Populations hover, so doubling would mostly buy slack.
            members.reserve_exact(members.len() / 4 + 8);
        }
        members.push(slot);
        self.places[slot as usize] = Place { cell, member };
    }

    /// Loads what it takes for `slots` to leave their cells, in loops whose loads are independent.
    #[inline]
    pub fn warm(&self, slots: impl Iterator<Item = u32> + Clone) {
        let places = slots.filter_map(|slot| self.places.get(slot as usize));
        std::hint::black_box(places.clone().fold(0, |sum, place| sum ^ place.cell));
        std::hint::black_box(places.fold(0, |sum, place| {
            let members = self
                .cells
                .get(place.cell as usize)
                .map_or(&[][..], |cell| &cell.members);
            sum ^ members.get(place.member as usize).unwrap_or(&0) ^ members.last().unwrap_or(&0)
        }));
    }

    /// As [`warm`](Self::warm), for joining the cells with these numbers.
    #[inline]
    pub fn warm_ends(&self, numbers: &[u32]) {
        let cells = numbers.iter().filter_map(|&at| self.cells.get(at as usize));
        std::hint::black_box(cells.fold(0, |sum, cell| sum ^ cell.members.last().unwrap_or(&0)));
    }

    /// Takes `slot` out of its cell, if it has one.
    #[inline]
    pub fn leave(&mut self, slot: u32) {
        if self.of(slot) == NONE {
            return;
        }
        let place = std::mem::replace(&mut self.places[slot as usize], NOWHERE);
        let members = &mut self.cells[place.cell as usize].members;
        members.swap_remove(place.member as usize);
        if let Some(&shifted) = members.get(place.member as usize) {
            self.places[shifted as usize].member = place.member;
        }
        if members.is_empty() {
            self.emptied.push(place.cell);
        } else if members.capacity() > 4 * members.len() + 16 {
            members.shrink_to_fit();
        }
    }
}

impl std::ops::Index<u32> for Cells {
    type Output = Occupied;

    #[inline]
    fn index(&self, number: u32) -> &Occupied {
        &self.cells[number as usize]
    }
}

impl std::ops::IndexMut<u32> for Cells {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut Occupied {
        &mut self.cells[number as usize]
    }
}
