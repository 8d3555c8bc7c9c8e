//! The world type: construction, reads and change tracking.

use std::fmt;

use super::journal::Journal;
use super::residency::Residency;
use super::{
    Bounds, Changes, Chunk, ChunkData, ChunkKey, Coord, Dirty, Field, FieldMask, HistoryError,
    ReadError, Schema, Shape, TileError, Version, WorldId, columns,
};

/// A world of tiles with the fields of `S`: [dense](Self::dense) or [sparse](Self::sparse).
///
/// Reads take `&self`, never load a chunk and leave no trace. Every write advances the
/// [`version`](Self::version) and appears in [`changes_since`](Self::changes_since).
///
/// ```
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool, Height: u8 } }
///
/// let mut world = World::<Terrain>::dense(shape!([64, 64], [16, 16]))?;
/// let before = world.version();
/// world.set::<Height>([3, 4], 7)?;
/// assert_eq!((world.get::<Height>([3, 4])?, world.get::<Wall>([3, 4])?), (7, false));
/// assert_ne!(world.version(), before);
/// assert!(world.get::<Wall>([64, 0]).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World<S: Schema> {
    pub(super) shape: Shape,
    /// Resident chunks. In a dense world, a chunk's slot is its index in the shape.
    pub(super) chunks: Vec<Chunk<S>>,
    pub(super) journal: Journal,
    pub(super) residency: Option<Box<Residency<S>>>,
}

impl<S: Schema> World<S> {
    /// A zeroed world in which every chunk is always resident.
    pub fn dense(shape: Shape) -> Result<Self, TileError> {
        let values = shape
            .bounds()
            .tile_count()
            .saturating_mul(columns::tile_bytes::<S>(S::ALL) as u64);
        let bytes = values.saturating_add(
            shape
                .chunk_count()
                .saturating_mul(Self::CHUNK_OVERHEAD as u64),
        );
        // A system that overcommits grants any number of small requests and then kills the
        // process, but refuses a single request that it could never honour.
        let whole = usize::try_from(bytes).map_err(|_| TileError::Allocation { bytes })?;
        drop(std::hint::black_box(columns::try_vec::<u8>(whole)?));

        let mut chunks = columns::try_vec(shape.chunk_count() as usize)?;
        let hollow = |key| {
            Some(Chunk::new(
                ChunkData::hollow(key, shape.chunk_bounds(key)?),
                0,
            ))
        };
        chunks.extend(shape.chunk_keys().filter_map(hollow));
        // Field by field, so that the slices a kernel walks tend to be neighbours in memory.
        for field in S::ALL.indices().map(FieldMask::single) {
            for chunk in &mut chunks {
                chunk.data.allocate(field)?;
            }
        }
        Ok(Self {
            shape,
            journal: Journal::new(chunks.len()),
            chunks,
            residency: None,
        })
    }

    /// A copy of a dense world's tiles, with an identity and a history of its own.
    /// A sparse world cannot be copied, because two worlds cannot share a store.
    pub fn try_clone(&self) -> Result<Self, TileError> {
        if self.is_sparse() {
            return Err(TileError::Sparse);
        }
        let mut copy = Self::dense(self.shape)?;
        for (from, to) in self.chunks.iter().zip(&mut copy.chunks) {
            columns::copy::<S>(&from.data.columns, &mut to.data.columns);
        }
        Ok(copy)
    }

    /// The size, position and chunk size.
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Whether chunks can be absent.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.residency.is_some()
    }

    /// One tile's value. A tile in an absent chunk is [`ReadError::Unknown`];
    /// [`fetch`](Self::fetch) loads it instead.
    #[inline]
    pub fn get<F: Field<Schema = S>>(&self, at: impl Into<Coord>) -> Result<F::Value, ReadError> {
        let at = at.into();
        let key = self.shape.chunk_of(at).ok_or(ReadError::OutOfBounds(at))?;
        let chunk = self
            .chunk(key)
            .ok_or(ReadError::Unknown { at, chunk: key })?;
        Ok(chunk.slice::<F>()[chunk.bounds().index(at)])
    }

    /// The values of an area, in the order of [`Bounds::tiles`]. All of it must be resident.
    pub fn read<F: Field<Schema = S>>(&self, area: Bounds) -> Result<Vec<F::Value>, TileError> {
        self.check_area(area)?;
        let mut parts = Vec::new();
        for key in self.shape.chunks_in(area) {
            let part = self.part_of(key, area);
            parts.push((
                self.chunk(key).ok_or(TileError::Unknown {
                    at: part.min,
                    chunk: key,
                })?,
                part,
            ));
        }
        let len = area.tile_count() as usize;
        let mut values = columns::try_vec(len)?;
        values.resize(len, <F::Value as super::Value>::ZERO);
        for (chunk, part) in parts {
            for (from, to) in chunk.bounds().rows_of(part).zip(area.rows_of(part)) {
                values[to].copy_from_slice(&chunk.slice::<F>()[from]);
            }
        }
        Ok(values)
    }

    /// A chunk, or `None` if it is absent or outside the world.
    #[inline]
    pub fn chunk(&self, key: ChunkKey) -> Option<&Chunk<S>> {
        self.chunks.get(self.slot(key)?)
    }

    /// A chunk's values of one field, or `None` if it is absent or outside the world.
    #[inline]
    pub fn slice<F: Field<Schema = S>>(&self, key: ChunkKey) -> Option<&[F::Value]> {
        self.chunk(key).map(Chunk::slice::<F>)
    }

    /// The resident chunks: in key order if the world is dense, and otherwise in an order that
    /// depends only on the calls made so far.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = &Chunk<S>> + Clone {
        self.chunks.iter()
    }

    /// The resident chunks that `area` touches, in key order. The cost follows the smaller of the
    /// area and the resident set.
    pub fn chunks_in(&self, area: Bounds) -> impl Iterator<Item = &Chunk<S>> {
        let mut found: Vec<_> = if self.shape.chunk_count_in(area) <= self.chunks.len() as u64 {
            self.shape
                .chunks_in(area)
                .filter_map(|key| self.chunk(key))
                .collect()
        } else {
            self.chunks()
                .filter(|chunk| chunk.bounds().intersection(area).is_some())
                .collect()
        };
        found.sort_unstable_by_key(|chunk| chunk.key());
        found.into_iter()
    }

    /// What tells this world from every other.
    #[inline]
    pub fn id(&self) -> WorldId {
        self.version().world()
    }

    /// The present moment. Two versions are equal only if they come from the same world and
    /// nothing happened in between.
    #[inline]
    pub fn version(&self) -> Version {
        self.journal.now()
    }

    /// Every write, load and eviction after `since`, oldest first. A chunk may appear many times.
    ///
    /// Any number of consumers can ask, each with its own version, and the cost follows the
    /// number of changes. The world keeps the latest 1,024 changes, or two per chunk if that is
    /// more. A consumer that is further behind gets those, and then each resident chunk that
    /// changed, whole. It gets an error only if an eviction that it needs is off the record, or
    /// if its version is from another world.
    #[inline]
    pub fn changes_since(&self, since: Version) -> Result<Changes<'_, S>, HistoryError> {
        self.journal.since(since, &self.chunks)
    }

    /// Keeps at least this many changes on record, for consumers that miss more than the default
    /// between two looks. Each takes 56 bytes, outside any budget.
    pub fn keep_changes(&mut self, changes: usize) {
        self.journal.keep_at_least(changes);
    }

    /// A box around everything in one chunk that changed after `since`, or `None` if nothing
    /// did. When the history cannot tell, it is the whole chunk.
    pub fn dirty_bounds(&self, key: ChunkKey, since: Version) -> Option<Bounds> {
        let Ok(changes) = self.changes_since(since) else {
            return self.shape.chunk_bounds(key);
        };
        if self
            .chunk(key)
            .is_some_and(|chunk| chunk.version <= since.number())
        {
            return None;
        }
        let boxes = changes
            .filter(|change| change.chunk == key)
            .map(|change| change.bounds);
        boxes.reduce(|all, next| all.union(next))
    }

    /// Raises a dirty mask without writing a tile, to wake the tasks that wait for it.
    pub fn raise(&mut self, mask: Dirty) {
        if mask != Dirty::NONE {
            self.journal.raise(mask);
        }
    }

    /// Whether any mark of `mask` was raised after `since`. It is always true for a version from
    /// another world. The cost follows the size of the mask alone.
    pub fn raised_since(&self, mask: Dirty, since: Version) -> bool {
        self.journal.raised_since(mask, since)
    }

    #[inline]
    pub(super) fn slot(&self, key: ChunkKey) -> Option<usize> {
        match &self.residency {
            None => self.shape.chunk_index(key).map(|index| index as usize),
            Some(residency) => residency.slots.get(&key).copied(),
        }
    }

    pub(super) fn check_area(&self, area: Bounds) -> Result<(), TileError> {
        let outside = [area.min, area.max]
            .into_iter()
            .find(|&at| !self.shape.contains(at));
        outside.map_or(Ok(()), |at| Err(TileError::OutOfBounds(at)))
    }

    /// What `area` covers of one of the chunks that it touches.
    pub(super) fn part_of(&self, key: ChunkKey, area: Bounds) -> Bounds {
        let part = self
            .shape
            .chunk_bounds(key)
            .and_then(|chunk| chunk.intersection(area));
        part.expect("the key came from the area")
    }
}

impl<S: Schema> fmt::Debug for World<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("shape", &self.shape)
            .field("version", &self.version())
            .field("sparse", &self.is_sparse())
            .field("resident", &self.chunks.len())
            .finish()
    }
}
