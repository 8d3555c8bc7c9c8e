//! Sparse data per cell, in blocks of 64 cells that know their neighbours.

mod pass;
#[cfg(feature = "serde")]
mod save;
mod site;

pub use site::Site;

use std::fmt;

use foldhash::HashMap;

use super::{Cell, Grid, GridError, Offset};
use site::Ground;

const BLOCK: usize = 64;
const NONE: u32 = u32::MAX;

/// How a block's cells are numbered: per axis, how many bits of an index it takes, and where.
#[derive(Clone, Copy, Debug)]
struct Layout {
    bits: [u32; 3],
    shifts: [u32; 3],
}

impl Layout {
    fn of(grid: &Grid) -> Self {
        let bits = match grid.size() {
            [_, _, 1] => [3, 3, 0],
            [_, 1, _] => [3, 0, 3],
            [1, _, _] => [0, 3, 3],
            _ => [2; 3],
        };
        Self {
            bits,
            shifts: [0, bits[0], bits[0] + bits[1]],
        }
    }

    #[inline]
    fn block_of(&self, cell: Cell) -> Cell {
        Cell::new(
            cell.x >> self.bits[0],
            cell.y >> self.bits[1],
            cell.z >> self.bits[2],
        )
    }

    #[inline]
    fn place_of(&self, cell: Cell) -> usize {
        let part =
            |axis: usize, index: u32| (index & !(!0 << self.bits[axis])) << self.shifts[axis];
        (part(0, cell.x) | part(1, cell.y) | part(2, cell.z)) as usize
    }

    #[inline]
    fn cell_at(&self, block: Cell, place: usize) -> Cell {
        Cell::from_array(std::array::from_fn(|axis| {
            let within = place as u32 >> self.shifts[axis] & !(!0 << self.bits[axis]);
            block.to_array()[axis] << self.bits[axis] | within
        }))
    }
}

#[derive(Clone, Debug)]
struct Block {
    key: Cell,
    /// The blocks around it and itself, by [`Offset::place`].
    links: [u32; 27],
}

/// One value per cell of a grid, for the cells that have one. It is independent of entities, so a
/// value stays when its cell empties.
///
/// Memory comes in blocks of 8×8 cells, or 4×4×4 in 3D, so box a large `T`. With the `serde`
/// feature it serialises, together with its grid.
///
/// ```
/// use tierra_core::space::{Cell, Grid, Layer, RedBlack};
///
/// let mut fire = Layer::new(&Grid::flat([0.0; 2], [64.0; 2], 1.0)?);
/// fire.insert(Cell::new(9, 9, 0), ())?;
/// fire.pass_with_fringe(RedBlack, |site| *site.value_mut() = Some(()));
/// assert_eq!(fire.iter().count(), 5);
/// # Ok::<(), tierra_core::space::GridError>(())
/// ```
#[derive(Clone)]
pub struct Layer<T> {
    grid: Grid,
    layout: Layout,
    blocks: Vec<Block>,
    /// [`BLOCK`] per block. Those of cells that are not on the grid are always `None`.
    values: Vec<Option<T>>,
    numbers: HashMap<Cell, u32>,
}

impl<T> Layer<T> {
    /// An empty layer over `grid`.
    pub fn new(grid: &Grid) -> Self {
        Self {
            grid: grid.clone(),
            layout: Layout::of(grid),
            blocks: Vec::new(),
            values: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// The grid that it lies over.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The value of `cell`, if it has one.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        self.values[self.find(cell)?].as_ref()
    }

    /// The value of `cell`, if it has one.
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        let at = self.find(cell)?;
        self.values[at].as_mut()
    }

    /// Gives `cell` a value, and returns the one that it had.
    pub fn insert(&mut self, cell: Cell, value: T) -> Result<Option<T>, GridError> {
        let block = self.open(self.layout.block_of(self.grid.check(cell)?));
        Ok(self.values[block as usize * BLOCK + self.layout.place_of(cell)].replace(value))
    }

    /// Takes the value of `cell`, if it has one.
    pub fn remove(&mut self, cell: Cell) -> Option<T> {
        let at = self.find(cell)?;
        let value = self.values[at].take();
        self.close_if_empty(at / BLOCK);
        value
    }

    /// Removes every value.
    pub fn clear(&mut self) {
        *self = Self::new(&self.grid);
    }

    /// The cells that have a value, in an order that depends only on which they are.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, &T)> {
        let mut blocks: Vec<_> = self.blocks.iter().zip(self.values.chunks(BLOCK)).collect();
        blocks.sort_unstable_by_key(|(block, _)| block.key);
        blocks.into_iter().flat_map(|(block, values)| {
            let cell = |place| self.layout.cell_at(block.key, place);
            let values = values.iter().enumerate();
            values.filter_map(move |(place, value)| Some((cell(place), value.as_ref()?)))
        })
    }

    #[inline]
    fn find(&self, cell: Cell) -> Option<usize> {
        let block = *self.numbers.get(&self.layout.block_of(cell))?;
        Some(block as usize * BLOCK + self.layout.place_of(cell))
    }

    /// The number of blocks along each axis.
    fn size_in_blocks(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.grid.size()[axis].div_ceil(1 << self.layout.bits[axis]))
    }

    /// The number of the block with this key, which is made if there is none.
    fn open(&mut self, key: Cell) -> u32 {
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        let (mut links, size) = ([NONE; 27], self.size_in_blocks());
        for offset in Offset::ALL {
            let other = offset
                .beside(key, size)
                .and_then(|key| self.numbers.get(&key));
            links[offset.place()] = other.copied().unwrap_or(NONE);
        }
        self.values
            .extend(std::iter::repeat_with(|| None).take(BLOCK));
        self.blocks.push(Block { key, links });
        self.announce(self.blocks.len() - 1)
    }

    /// Makes the map and the neighbours of a block point to where it now is.
    fn announce(&mut self, number: usize) -> u32 {
        self.blocks[number].links[13] = number as u32;
        self.numbers.insert(self.blocks[number].key, number as u32);
        self.relink(number, number as u32);
        number as u32
    }

    fn relink(&mut self, number: usize, to: u32) {
        for (place, other) in self.blocks[number].links.into_iter().enumerate() {
            if other != NONE {
                self.blocks[other as usize].links[26 - place] = to;
            }
        }
    }

    /// Frees a block that has no value. The last block takes its number.
    fn close_if_empty(&mut self, number: usize) {
        if self.values[number * BLOCK..][..BLOCK]
            .iter()
            .any(Option::is_some)
        {
            return;
        }
        self.relink(number, NONE);
        self.numbers.remove(&self.blocks.swap_remove(number).key);
        for place in (0..BLOCK).rev() {
            self.values.swap_remove(number * BLOCK + place);
        }
        if number < self.blocks.len() {
            self.announce(number);
        }
        if self.blocks.capacity() > 4 * self.blocks.len() + 16 {
            self.blocks.shrink_to(2 * self.blocks.len());
            self.values.shrink_to(2 * self.values.len());
            self.numbers.shrink_to(2 * self.blocks.len());
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Layer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}
