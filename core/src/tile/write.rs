//! Direct writes. Each is recorded before the caller can reach a value.

use super::field_set::assert_distinct;
use super::{Bounds, ChunkKey, Coord, Field, FieldMask, FieldSet, Schema, TileError, World};

impl<S: Schema> World<S> {
    /// Writes one tile, loading its chunk if need be.
    #[inline]
    pub fn set<F: Field<Schema = S>>(
        &mut self,
        at: impl Into<Coord>,
        value: F::Value,
    ) -> Result<(), TileError> {
        *self.get_mut::<F>(at)? = value;
        Ok(())
    }

    /// One tile's value for writing, loading its chunk if need be. The tile counts as written.
    #[inline]
    pub fn get_mut<F: Field<Schema = S>>(
        &mut self,
        at: impl Into<Coord>,
    ) -> Result<&mut F::Value, TileError> {
        let at = at.into();
        let Some(key) = self.shape.chunk_of(at) else {
            return Err(TileError::OutOfBounds(at));
        };
        let slot = self.resident_slot(key)?;
        let chunk = &mut self.chunks[slot];
        self.journal.write(chunk, Bounds::tile(at), F::MASK);
        let index = chunk.bounds().index(at);
        Ok(&mut chunk.data.slice_mut::<F>()[index])
    }

    /// Writes one value to every tile of an area. In a sparse world the area's chunks are loaded
    /// first, and must fit the budget together.
    pub fn fill<F: Field<Schema = S>>(
        &mut self,
        area: Bounds,
        value: F::Value,
    ) -> Result<(), TileError> {
        self.write_parts::<F>(area, |values, chunk, part| {
            chunk.rows_of(part).for_each(|row| values[row].fill(value));
        })
    }

    /// Writes an area from a slice in the order of [`Bounds::tiles`], loading as
    /// [`fill`](Self::fill) does.
    pub fn write<F: Field<Schema = S>>(
        &mut self,
        area: Bounds,
        values: &[F::Value],
    ) -> Result<(), TileError> {
        if values.len() as u64 != area.tile_count() {
            return Err(TileError::Length {
                area,
                found: values.len(),
            });
        }
        self.write_parts::<F>(area, |target, chunk, part| {
            for (to, from) in chunk.rows_of(part).zip(area.rows_of(part)) {
                target[to].copy_from_slice(&values[from]);
            }
        })
    }

    /// A chunk's values of one field for writing, loading it if need be. All of them count as
    /// written.
    pub fn slice_mut<F: Field<Schema = S>>(
        &mut self,
        key: ChunkKey,
    ) -> Result<&mut [F::Value], TileError> {
        let slot = self.resident_slot(key)?;
        let chunk = &mut self.chunks[slot];
        self.journal.write(chunk, chunk.bounds(), F::MASK);
        Ok(chunk.data.slice_mut::<F>())
    }

    /// One field of each resident chunk for writing, with the tiles that it covers, in the order
    /// of [`chunks`](Self::chunks). Each slice counts as written when it is yielded.
    pub fn slices_mut<F: Field<Schema = S>>(
        &mut self,
    ) -> impl ExactSizeIterator<Item = (Bounds, &mut [F::Value])> {
        let journal = &mut self.journal;
        self.chunks.iter_mut().map(move |chunk| {
            journal.write(chunk, chunk.bounds(), F::MASK);
            (chunk.bounds(), chunk.data.slice_mut::<F>())
        })
    }

    /// As [`slices_mut`](Self::slices_mut), for a kernel that reads the fields `R` and writes the
    /// fields `W`. Each is one field or a tuple of them.
    ///
    /// ```
    /// # use tierra_core::tile::{World, schema, shape};
    /// schema! { struct Climate { Sun: f32, Heat: f32, Ice: bool } }
    /// let mut world = World::<Climate>::dense(shape!([100, 60], [16, 16]))?;
    /// world.set::<Sun>([3, 4], 5.0)?;
    ///
    /// for (_bounds, sun, (heat, ice)) in world.kernel::<Sun, (Heat, Ice)>() {
    ///     for ((sun, heat), ice) in sun.iter().zip(heat).zip(ice) {
    ///         *heat += sun;
    ///         *ice = *heat < 1.0;
    ///     }
    /// }
    /// assert!(!world.get::<Ice>([3, 4])? && world.get::<Ice>([4, 4])?);
    /// # Ok::<(), tierra_core::tile::TileError>(())
    /// ```
    ///
    /// Naming a field twice does not compile:
    ///
    /// ```compile_fail,E0080
    /// # use tierra_core::tile::{World, schema, shape};
    /// # schema! { struct Climate { Sun: f32, Heat: f32, Ice: bool } }
    /// # let mut world = World::<Climate>::dense(shape!([100, 60], [16, 16])).unwrap();
    /// for _ in world.kernel::<Sun, (Heat, Heat)>() {}
    /// ```
    pub fn kernel<R: FieldSet<S>, W: FieldSet<S>>(
        &mut self,
    ) -> impl ExactSizeIterator<Item = (Bounds, R::Slices<'_>, W::SlicesMut<'_>)> {
        const { assert_distinct::<S, R, W>() };
        let journal = &mut self.journal;
        self.chunks.iter_mut().map(move |chunk| {
            let bounds = chunk.bounds();
            if !W::FIELDS.is_empty() {
                journal.write(chunk, bounds, W::FIELDS);
            }
            let mut split = S::split(&mut chunk.data.columns);
            (bounds, R::slices(&mut split), W::slices_mut(&mut split))
        })
    }

    /// Calls `write` with each chunk's slice, its bounds and its part of `area`.
    fn write_parts<F: Field<Schema = S>>(
        &mut self,
        area: Bounds,
        mut write: impl FnMut(&mut [F::Value], Bounds, Bounds),
    ) -> Result<(), TileError> {
        self.load_area(area)?;
        for key in self.shape.chunks_in(area) {
            let (slot, part) = (self.resident_slot(key)?, self.part_of(key, area));
            self.record_write(slot, part, F::MASK);
            let chunk = &mut self.chunks[slot].data;
            let bounds = chunk.bounds;
            write(chunk.slice_mut::<F>(), bounds, part);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn record_write(&mut self, slot: usize, bounds: Bounds, fields: FieldMask) {
        self.journal.write(&mut self.chunks[slot], bounds, fields);
    }
}
