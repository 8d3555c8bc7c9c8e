//! What an operation sees of a field: its own area, and nothing that it did not declare.

use std::fmt;

use super::{Bounds, Chunk, Coord, Field, FieldMask, ReadError, Schema, TileError, World};

/// What the read views of one job are made from.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a, S: Schema> {
    pub(super) world: &'a World<S>,
    pub(super) chunk: &'a Chunk<S>,
    pub(super) area: Bounds,
    /// The area with its margin.
    pub(super) reach: Bounds,
}

/// A field, and a box around the tiles of it that were written.
pub(super) type Written = Option<(FieldMask, Bounds)>;

/// What the write views of one job are made from.
#[allow(missing_debug_implementations)]
pub struct Writing<'a, S: Schema> {
    pub(super) split: S::Split<'a>,
    /// One for each field that is written.
    pub(super) written: std::slice::IterMut<'a, Written>,
    pub(super) chunk: Bounds,
    pub(super) area: Bounds,
}

/// A field that an operation [reads](super::Op::reads), within one chunk of its domain.
#[derive(Clone, Copy)]
pub struct Tiles<'a, F: Field> {
    reading: Reading<'a, F::Schema>,
    values: &'a [F::Value],
}

impl<'a, F: Field> Tiles<'a, F> {
    #[inline]
    pub(super) fn new(reading: Reading<'a, F::Schema>) -> Self {
        Self {
            reading,
            values: reading.chunk.slice::<F>(),
        }
    }

    /// A tile in the area or within the operation's [margin](super::Op::margin) of it.
    #[inline]
    pub fn get(&self, at: impl Into<Coord>) -> Result<F::Value, ReadError> {
        let (
            at,
            Reading {
                world,
                chunk,
                reach,
                ..
            },
        ) = (at.into(), self.reading);
        if !reach.contains(at) {
            Err(ReadError::Undeclared(at))
        } else if chunk.bounds().contains(at) {
            Ok(self.values[chunk.bounds().index(at)])
        } else {
            world.get::<F>(at)
        }
    }

    /// The area's values as one slice, if the area is a whole chunk.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [F::Value]> {
        (self.reading.area == self.reading.chunk.bounds()).then_some(self.values)
    }

    /// The area's runs along x.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = &'a [F::Value]> + use<'a, F> {
        let values = self.values;
        self.reading
            .chunk
            .bounds()
            .rows_of(self.reading.area)
            .map(move |row| &values[row])
    }

    /// The area's values, in the order of [`Bounds::tiles`].
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = F::Value> + use<'a, F> {
        self.rows().flatten().copied()
    }
}

impl<F: Field> fmt::Debug for Tiles<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tiles({} in {})", F::NAME, self.reading.area)
    }
}

/// A field that an operation [writes](super::Op::writes), within one chunk of its domain.
///
/// [`set`](Self::set) dirties one tile. The methods that write in bulk dirty the whole area.
pub struct TilesMut<'a, F: Field> {
    values: &'a mut [F::Value],
    written: &'a mut Written,
    chunk: Bounds,
    area: Bounds,
}

impl<'a, F: Field> TilesMut<'a, F> {
    #[inline]
    pub(super) fn new(writing: &mut Writing<'a, F::Schema>) -> Self {
        Self {
            values: F::take(&mut writing.split),
            written: writing
                .written
                .next()
                .expect("a job has an entry for each written field"),
            chunk: writing.chunk,
            area: writing.area,
        }
    }

    /// A tile in the area.
    #[inline]
    pub fn get(&self, at: impl Into<Coord>) -> Result<F::Value, ReadError> {
        self.index(at.into()).map(|index| self.values[index])
    }

    /// Writes a tile in the area.
    #[inline]
    pub fn set(&mut self, at: impl Into<Coord>, value: F::Value) -> Result<(), TileError> {
        let at = at.into();
        self.values[self.index(at)?] = value;
        self.mark(Bounds::tile(at));
        Ok(())
    }

    /// Writes every tile in the area.
    #[inline]
    pub fn fill(&mut self, value: F::Value) {
        self.rows_mut().for_each(|row| row.fill(value));
    }

    /// The area's values as one slice, if the area is a whole chunk.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [F::Value]> {
        (self.area == self.chunk).then(|| {
            self.mark(self.area);
            &mut *self.values
        })
    }

    /// The area's values, in the order of [`Bounds::tiles`]. Nothing is dirtied.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = F::Value> {
        self.chunk
            .rows_of(self.area)
            .flat_map(|row| &self.values[row])
            .copied()
    }

    /// The area's runs along x, for writing.
    #[inline]
    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [F::Value]> {
        self.mark(self.area);
        let (mut rest, mut passed) = (&mut *self.values, 0);
        self.chunk.rows_of(self.area).map(move |row| {
            let (head, tail) = std::mem::take(&mut rest).split_at_mut(row.end - passed);
            let values = &mut head[row.start - passed..];
            (rest, passed) = (tail, row.end);
            values
        })
    }

    /// The area's values for writing, in the order of [`Bounds::tiles`].
    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut F::Value> {
        self.rows_mut().flatten()
    }

    #[inline]
    fn index(&self, at: Coord) -> Result<usize, ReadError> {
        if self.area.contains(at) {
            Ok(self.chunk.index(at))
        } else {
            Err(ReadError::Undeclared(at))
        }
    }

    #[inline]
    fn mark(&mut self, tiles: Bounds) {
        let all = self
            .written
            .map_or(tiles, |(_, earlier)| earlier.union(tiles));
        *self.written = Some((F::MASK, all));
    }
}

impl<F: Field> fmt::Debug for TilesMut<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TilesMut({} in {})", F::NAME, self.area)
    }
}
