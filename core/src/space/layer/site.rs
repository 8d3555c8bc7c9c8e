//! One cell's share of a layer while other threads work on other cells of its colour.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use foldhash::HashMap;

use super::{BLOCK, Block, Layer, Layout, NONE};
use crate::space::{Cell, Colouring, Offset, WriteAround};

/// A layer that several threads write at once.
pub(crate) struct Ground<'a, T, C: Colouring> {
    values: *mut Option<T>,
    blocks: &'a [Block],
    numbers: &'a HashMap<Cell, u32>,
    layout: Layout,
    size: [u32; 3],
    directions: Vec<C::Direction>,
    borrow: PhantomData<&'a mut [Option<T>]>,
}

// SAFETY: sharing it lets threads read values, and write those that no other thread is using.
unsafe impl<T: Send + Sync, C: Colouring> Sync for Ground<'_, T, C> {}

impl<'a, T, C: Colouring> Ground<'a, T, C> {
    pub(super) fn new(layer: &'a mut Layer<T>) -> Self {
        assert_eq!(layer.values.len(), layer.blocks.len() * BLOCK);
        Self {
            values: layer.values.as_mut_ptr(),
            blocks: &layer.blocks,
            numbers: &layer.numbers,
            layout: layer.layout,
            size: layer.grid.size(),
            directions: layer.grid.directions::<C>(),
            borrow: PhantomData,
        }
    }

    #[inline]
    pub(super) fn key(&self, block: u32) -> Cell {
        self.blocks[block as usize].key
    }

    /// Runs `work` on a cell for which the layer was lent.
    ///
    /// # Safety
    /// Any visit that overlaps this one in time is of another cell with the same colour.
    #[inline]
    pub unsafe fn visit(&self, cell: Cell, work: impl FnOnce(&mut Site<'_, T, C>)) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.visit_in(self.numbers[&self.layout.block_of(cell)], cell, work) }
    }

    /// Runs `work` on a cell of `block`, unless it is off the grid.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit).
    #[inline]
    pub(super) unsafe fn visit_in(
        &self,
        block: u32,
        cell: Cell,
        work: impl FnOnce(&mut Site<'_, T, C>),
    ) {
        if (cell.x < self.size[0]) & (cell.y < self.size[1]) & (cell.z < self.size[2]) {
            work(&mut Site {
                ground: self,
                links: &self.blocks[block as usize].links,
                own: self
                    .values
                    .wrapping_add(block as usize * BLOCK + self.layout.place_of(cell)),
                cell,
            });
        }
    }
}

/// One cell of a [`Layer`] during a pass, and as much of its surroundings as the colouring `C`
/// makes safe.
///
/// A value is lent to one writer at a time:
///
/// ```compile_fail,E0499
/// # use tierra_core::space::*;
/// fn alias(site: &mut Site<'_, f32, WriteAround>) {
///     let first = site.neighbour_mut(Face::PosX).unwrap();
///     std::mem::swap(first, site.neighbour_mut(Face::PosX).unwrap());
/// }
/// ```
///
/// Two threads can read one neighbour, so values must be `Sync`:
///
/// ```compile_fail,E0599
/// # use tierra_core::space::*;
/// fn race(layer: &mut Layer<std::cell::Cell<f32>>) {
///     layer.pass(RedBlack, |_| {});
/// }
/// ```
pub struct Site<'a, T, C: Colouring> {
    ground: &'a Ground<'a, T, C>,
    links: &'a [u32; 27],
    own: *mut Option<T>,
    cell: Cell,
}

impl<'a, T, C: Colouring> Site<'a, T, C> {
    /// The cell.
    #[inline]
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// Its value, if it has one.
    #[inline]
    pub fn value(&self) -> Option<&T> {
        // SAFETY: no other cell of this colour reaches this one.
        unsafe { (*self.own).as_ref() }
    }

    /// Its value, to set, change or take.
    #[inline]
    pub fn value_mut(&mut self) -> &mut Option<T> {
        // SAFETY: as above, and the borrow of `self` excludes this site's other references.
        unsafe { &mut *self.own }
    }

    /// The directions in which the colouring reaches a cell of the grid, in a fixed order.
    #[inline]
    pub fn directions(&self) -> impl Iterator<Item = C::Direction> + use<'a, T, C> {
        let (cell, size) = (self.cell, self.ground.size);
        let directions = self.ground.directions.iter().copied();
        directions.filter(move |&direction| direction.into().beside(cell, size).is_some())
    }

    /// The value of the cell in `direction`, if there is such a cell and it has one.
    #[inline]
    pub fn neighbour(&self, direction: impl Into<C::Direction>) -> Option<&T> {
        let value = self.locate(direction.into().into())?;
        // SAFETY: the direction's type keeps to cells of other colours. A colouring that writes
        // those gives each of them to one cell per phase, which is this one.
        unsafe { (*value).as_ref() }
    }

    /// A pointer into the layer's values, if the neighbour's block exists.
    #[inline]
    fn locate(&self, offset: Offset) -> Option<*mut Option<T>> {
        let (layout, from, steps) = (&self.ground.layout, self.cell.to_array(), offset.steps());
        let to: [i32; 3] = std::array::from_fn(|axis| from[axis] as i32 + steps[axis]);
        let crossed = |axis: usize| {
            (to[axis] >> layout.bits[axis]) - (from[axis] as i32 >> layout.bits[axis])
        };
        let block = self.links[(13 + crossed(0) + 3 * crossed(1) + 9 * crossed(2)) as usize];
        let place = layout.place_of(Cell::from_array(to.map(|index| index as u32)));
        (block != NONE).then(|| {
            self.ground
                .values
                .wrapping_add(block as usize * BLOCK + place)
        })
    }
}

impl<T> Site<'_, T, WriteAround> {
    /// The value of the cell in `direction`, to set, change or take. `None` beyond the grid.
    #[inline]
    pub fn neighbour_mut(&mut self, direction: impl Into<Offset>) -> Option<&mut Option<T>> {
        let offset = direction.into();
        offset.beside(self.cell, self.ground.size)?;
        let value = self.locate(offset)?;
        // SAFETY: cells of one colour are three apart, so they share no neighbour, and the borrow
        // of `self` excludes this site's other references.
        Some(unsafe { &mut *value })
    }
}

impl<T: fmt::Debug, C: Colouring> fmt::Debug for Site<'_, T, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut site = formatter.debug_struct("Site");
        site.field("cell", &self.cell)
            .field("value", &self.value())
            .finish()
    }
}
