//! What a checkerboarded system sees: the entities of its cell, and of the cells around.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use super::state::State;
use super::{EntityId, RealmId, Step};
use crate::host::AgentStorage;
use crate::ids::CellId;
use crate::space::{Cell, Colouring, Offset, WriteAround};

/// Stands for a neighbouring cell that is not occupied.
pub(super) const NO_LINK: u32 = u32::MAX;

/// One cell of a run. Its entities have `len` rows from `rows` on, and items from `items` on.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunCell {
    pub id: CellId,
    pub cell: Cell,
    pub rows: usize,
    pub items: usize,
    pub len: usize,
    /// Where its links to its neighbours begin, if it is visited.
    pub links: usize,
}

/// One entity of a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub id: EntityId,
    pub handle: u64,
    /// The time due to a selected entity. Negative for the others.
    pub nanos: i64,
}

impl Member {
    pub const IDLE: Self = Self {
        id: EntityId::NONE,
        handle: 0,
        nanos: -1,
    };
}

/// The items of a run, which several threads write at once. Cells have disjoint items.
pub(super) struct SharedItems<'a, I> {
    state: &'a State,
    cells: &'a [RunCell],
    rows: &'a [Member],
    items: *mut Option<I>,
    borrow: PhantomData<&'a mut [Option<I>]>,
}

// SAFETY: sharing it lets threads read items, and write those that no other thread is using.
unsafe impl<I: Send + Sync> Sync for SharedItems<'_, I> {}

impl<'a, I> SharedItems<'a, I> {
    pub fn new(
        state: &'a State,
        cells: &'a [RunCell],
        rows: &'a [Member],
        items: &'a mut [Option<I>],
    ) -> Self {
        assert!(
            cells
                .iter()
                .all(|cell| cell.items + cell.len <= items.len())
        );
        Self {
            state,
            cells,
            rows,
            items: items.as_mut_ptr(),
            borrow: PhantomData,
        }
    }

    #[inline]
    fn parts(&self, cell: &RunCell) -> (&'a [Member], *mut [Option<I>]) {
        let items =
            std::ptr::slice_from_raw_parts_mut(self.items.wrapping_add(cell.items), cell.len);
        (&self.rows[cell.rows..][..cell.len], items)
    }

    /// Runs `system` on one of the run's cells, if the query matches a selected entity there.
    ///
    /// # Safety
    /// `links` must name the neighbouring cell in each of `directions`, and any visit that overlaps
    /// this one in time must be of another cell with the same colour, or in another realm.
    #[inline]
    pub unsafe fn visit<S: AgentStorage, C: Colouring>(
        &self,
        cell: &RunCell,
        (directions, links): (&[C::Direction], &[u32]),
        system: impl FnOnce(&mut Residents<'_, S, I>, &mut Around<'_, S, I, C>),
    ) {
        let (rows, items) = self.parts(cell);
        // SAFETY: no other cell of this colour reaches this one, and no direction leads to it.
        let items = unsafe { &mut *items };
        if !rows
            .iter()
            .zip(&*items)
            .any(|(row, item)| row.nanos >= 0 && item.is_some())
        {
            return;
        }
        let mut cells = [NO_LINK; 27];
        for (&direction, &link) in directions.iter().zip(links) {
            cells[direction.into().place()] = link;
        }
        let (state, id, storage) = (self.state, cell.id, PhantomData);
        system(
            &mut Residents {
                state,
                id,
                rows,
                items,
                storage,
            },
            &mut Around {
                items: self,
                directions,
                cells,
                storage,
            },
        );
    }
}

/// Names an entity that a checkerboarded system can reach.
#[non_exhaustive]
pub struct Resident<S: AgentStorage> {
    /// The host's handle.
    pub entity: S::Entity,
    /// The stable id.
    pub id: EntityId,
}

#[inline]
fn named<S: AgentStorage, T>((item, row): (Option<T>, &Member)) -> Option<(T, Resident<S>)> {
    let (entity, id) = (S::from_bits(row.handle), row.id);
    Some((item?, Resident { entity, id }))
}

/// The entities that one cell stores and the query matches, in id order. `I` is the query's item.
pub struct Residents<'a, S, I> {
    state: &'a State,
    id: CellId,
    rows: &'a [Member],
    items: &'a mut [Option<I>],
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage, I> Residents<'a, S, I> {
    /// The cell.
    #[inline]
    pub fn cell(&self) -> Cell {
        self.state.realms.cells()[self.id].cell
    }

    /// Its realm.
    #[inline]
    pub fn realm(&self) -> RealmId {
        self.state.realms.cells()[self.id].realm
    }

    /// Those that the dispatch selected, each with the time that it is due.
    #[inline]
    pub fn selected(&mut self) -> impl Iterator<Item = (&mut I, Step<'a, S>)> {
        let (state, tier) = (self.state, self.state.realms.cells()[self.id].tier);
        let due = self
            .items
            .iter_mut()
            .zip(self.rows)
            .filter(|(_, row)| row.nanos >= 0);
        due.filter_map(move |(item, row)| {
            Some((
                item.as_mut()?,
                Step::new(state, S::from_bits(row.handle), tier, row.nanos),
            ))
        })
    }

    /// All of them, asleep or not, selected or not.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&I, Resident<S>)> {
        self.items
            .iter()
            .map(Option::as_ref)
            .zip(self.rows)
            .filter_map(named)
    }

    /// All of them, to write. Moving one that is not selected needs [`moved`](super::Sim::moved).
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&mut I, Resident<S>)> {
        self.items
            .iter_mut()
            .map(Option::as_mut)
            .zip(self.rows)
            .filter_map(named)
    }
}

/// The entities that the query matches in the cells around one cell, as far as the colouring `C`
/// makes safe: of any tier, asleep or not, and in id order within a cell.
///
/// ```
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn read<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, RedBlack>) -> f32 {
///     around.get(Face::PosX).map(|(heat, _)| **heat).sum()
/// }
/// ```
///
/// Red/black reaches no diagonal, and writes no neighbour even through a mutable item:
///
/// ```compile_fail,E0277
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn read<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, RedBlack>) -> f32 {
///     around.get(Offset::new(1, 1, 0).unwrap()).map(|(heat, _)| **heat).sum()
/// }
/// ```
///
/// ```compile_fail,E0594
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn write<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, RedBlack>) {
///     around.get(Face::PosX).for_each(|(heat, _)| **heat = 0.0);
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn write<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, ReadAround>) {
///     around.get_mut(Face::PosX).for_each(|(heat, _)| **heat = 0.0);
/// }
/// ```
///
/// A cell can be written again, but only through one borrow at a time:
///
/// ```
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn write<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, WriteAround>) {
///     let first = around.get_mut(Face::PosX).count();
///     assert_eq!(around.get(Face::PosX).count(), first);
/// }
/// ```
///
/// ```compile_fail,E0502
/// # use tierra_core::{host::AgentStorage, sim::Around, space::*};
/// fn write<S: AgentStorage>(around: &mut Around<'_, S, &mut f32, WriteAround>) {
///     let first = around.get_mut(Face::PosX);
///     assert_eq!(around.get(Face::PosX).count(), first.count());
/// }
/// ```
pub struct Around<'a, S, I, C: Colouring> {
    items: &'a SharedItems<'a, I>,
    directions: &'a [C::Direction],
    /// Positions among the run's cells, by [`Offset::place`].
    cells: [u32; 27],
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage, I, C: Colouring> Around<'a, S, I, C> {
    /// The directions in which the colouring reaches an occupied cell, in a fixed order.
    #[inline]
    pub fn directions(&self) -> impl Iterator<Item = C::Direction> + use<'a, S, I, C> {
        let cells = self.cells;
        self.directions
            .iter()
            .copied()
            .filter(move |&direction| cells[direction.into().place()] != NO_LINK)
    }

    /// The entities of the cell in `direction`.
    #[inline]
    pub fn get(
        &self,
        direction: impl Into<C::Direction>,
    ) -> impl Iterator<Item = (&I, Resident<S>)> {
        let (rows, items) = self.parts(direction.into().into());
        // SAFETY: the direction's type keeps to cells of other colours. A colouring that writes
        // those gives each of them to one cell per phase, which is this one.
        let items = unsafe { &*items };
        items.iter().map(Option::as_ref).zip(rows).filter_map(named)
    }

    /// The entities in all [`directions`](Self::directions).
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&I, Resident<S>)> {
        self.directions
            .iter()
            .flat_map(|&direction| self.get(direction))
    }

    #[inline]
    fn parts(&self, offset: Offset) -> (&'a [Member], *mut [Option<I>]) {
        match self.items.cells.get(self.cells[offset.place()] as usize) {
            Some(cell) => self.items.parts(cell),
            None => (
                &[],
                std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0),
            ),
        }
    }
}

impl<S: AgentStorage, I> Around<'_, S, I, WriteAround> {
    /// The entities of the cell in `direction`, to write. Moving one that is not selected needs
    /// [`moved`](super::Sim::moved).
    #[inline]
    pub fn get_mut(
        &mut self,
        direction: impl Into<Offset>,
    ) -> impl Iterator<Item = (&mut I, Resident<S>)> {
        let (rows, items) = self.parts(direction.into());
        // SAFETY: cells of one colour are three apart, so they share no neighbour, and the borrow
        // of `self` excludes its other references.
        let items = unsafe { &mut *items };
        items
            .iter_mut()
            .map(Option::as_mut)
            .zip(rows)
            .filter_map(named)
    }
}

impl<S: AgentStorage> Clone for Resident<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: AgentStorage> Copy for Resident<S> {}

impl<S: AgentStorage> fmt::Debug for Resident<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resident")
            .field("entity", &self.entity)
            .field("id", &self.id)
            .finish()
    }
}

impl<S: AgentStorage, I> fmt::Debug for Residents<'_, S, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Residents")
            .field("cell", &self.cell())
            .finish_non_exhaustive()
    }
}

impl<S, I, C: Colouring> fmt::Debug for Around<'_, S, I, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Around").finish_non_exhaustive()
    }
}
