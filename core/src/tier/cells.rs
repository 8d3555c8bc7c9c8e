//! The occupied cells of every realm, and which entity is in which.

use smallvec::SmallVec;

use super::Tier;
use crate::ids::{CellId, RealmId, Slot};
use crate::space::Cell;
use crate::util::IdVec;

/// One realm's occupied cells.
pub(crate) type CellMap = foldhash::HashMap<Cell, CellId>;

#[derive(Debug)]
pub(crate) struct OccupiedCell {
    pub cell: Cell,
    pub realm: RealmId,
    pub tier: Tier,
    /// The tier at which observers' rings hold it, which is what their hysteresis remembers.
    pub ring_tier: Tier,
    /// Its position in its resolver's list of covered cells, or [`UNCOVERED`].
    pub(super) coverage: u32,
    members: SmallVec<[Slot; 4]>,
}

/// A derived clone would push the members one by one, which a snapshot would feel.
impl Clone for OccupiedCell {
    #[inline]
    fn clone(&self) -> Self {
        let members = SmallVec::from_slice(&self.members);
        Self { members, ..*self }
    }
}

pub(super) const UNCOVERED: u32 = u32::MAX;

impl OccupiedCell {
    /// Its entities, in an order that differs between hosts.
    #[inline]
    pub fn members(&self) -> &[Slot] {
        &self.members
    }
}

/// An entity's cell, and its position among that cell's members.
#[derive(Clone, Copy, Debug)]
struct Membership {
    cell: CellId,
    position: u32,
}

const NOWHERE: Membership = Membership {
    cell: CellId::NONE,
    position: 0,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    cells: IdVec<CellId, OccupiedCell>,
    vacant: Vec<CellId>,
    memberships: IdVec<Slot, Membership>,
    emptied: Vec<CellId>,
}

impl Cells {
    /// The cell that holds `slot`, or [`CellId::NONE`].
    #[inline]
    pub fn of(&self, slot: Slot) -> CellId {
        self.memberships.get(slot).unwrap_or(&NOWHERE).cell
    }

    #[inline]
    pub fn holding(&self, slot: Slot) -> Option<&OccupiedCell> {
        self.cells.get(self.of(slot))
    }

    /// The position of `slot`, which has a cell, among that cell's members.
    #[inline]
    pub fn position(&self, slot: Slot) -> usize {
        self.memberships[slot].position as usize
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let lists = self.cells.iter().filter(|it| it.1.members.spilled());
        let members: usize = lists.map(|it| it.1.members.capacity()).sum();
        let tables = self.cells.bytes() + self.memberships.bytes();
        members * size_of::<Slot>() + tables + crate::util::bytes(&self.vacant)
    }

    pub fn create(&mut self, realm: RealmId, cell: Cell) -> CellId {
        let fresh = OccupiedCell {
            cell,
            realm,
            tier: Tier::Dormant,
            ring_tier: Tier::Dormant,
            coverage: UNCOVERED,
            members: SmallVec::new(),
        };
        let id = self.vacant.pop().unwrap_or(self.cells.next_id());
        self.cells.put(id, fresh);
        id
    }

    /// A cell that has lost its last member. It may have gained one again.
    pub fn pop_emptied(&mut self) -> Option<CellId> {
        self.emptied.pop()
    }

    pub fn release(&mut self, id: CellId) {
        self[id].members = SmallVec::new();
        self.vacant.push(id);
    }

    #[inline]
    pub fn join(&mut self, slot: Slot, cell: CellId) {
        let members = &mut self.cells[cell].members;
        let position = members.len() as u32;
        if members.len() == members.capacity() {
            // A cell's population changes little, so doubling would leave most of the room unused.
            members.reserve_exact(members.len() / 4 + 8);
        }
        members.push(slot);
        *self.memberships.grow_to(slot, NOWHERE) = Membership { cell, position };
    }

    /// Brings into the cache what `slots` need to leave their cells. The loads within each loop are
    /// independent, so their misses overlap.
    #[inline]
    pub fn prefetch_leaving(&self, slots: impl Iterator<Item = Slot> + Clone) {
        let memberships = slots.filter_map(|slot| self.memberships.get(slot));
        std::hint::black_box(memberships.clone().fold(0, |sum, it| sum ^ it.cell.get()));
        std::hint::black_box(memberships.fold(0, |sum, it| {
            let members = self.cells.get(it.cell).map_or(&[][..], |it| &it.members);
            sum ^ load(members.get(it.position as usize)) ^ load(members.last())
        }));
    }

    /// As [`prefetch_leaving`](Self::prefetch_leaving), for joining `cells`.
    #[inline]
    pub fn prefetch_joining(&self, cells: &[CellId]) {
        let cells = cells.iter().filter_map(|&id| self.cells.get(id));
        std::hint::black_box(cells.fold(0, |sum, cell| sum ^ load(cell.members.last())));
    }

    /// Takes `slot` out of its cell, if it has one.
    #[inline]
    pub fn leave(&mut self, slot: Slot) {
        if self.of(slot) == CellId::NONE {
            return;
        }
        let Membership { cell, position } = std::mem::replace(&mut self.memberships[slot], NOWHERE);
        let members = &mut self.cells[cell].members;
        members.swap_remove(position as usize);
        if let Some(&shifted) = members.get(position as usize) {
            self.memberships[shifted].position = position;
        }
        if members.is_empty() {
            self.emptied.push(cell);
        } else if members.capacity() > 4 * members.len() + 16 {
            members.shrink_to_fit();
        }
    }
}

#[inline]
fn load(slot: Option<&Slot>) -> u32 {
    slot.map_or(0, |slot| slot.get())
}

impl std::ops::Index<CellId> for Cells {
    type Output = OccupiedCell;

    #[inline]
    fn index(&self, id: CellId) -> &OccupiedCell {
        &self.cells[id]
    }
}

impl std::ops::IndexMut<CellId> for Cells {
    #[inline]
    fn index_mut(&mut self, id: CellId) -> &mut OccupiedCell {
        &mut self.cells[id]
    }
}
