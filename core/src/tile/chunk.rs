//! One chunk: its values, and what its world knows about it.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::{Bounds, ChunkKey, DecodeError, Field, FieldMask, Schema, columns};

/// The values of one chunk, as a store or a generator sees them.
pub struct ChunkData<S: Schema> {
    pub(super) key: ChunkKey,
    pub(super) bounds: Bounds,
    pub(crate) columns: S::Columns,
}

impl<S: Schema> ChunkData<S> {
    /// A chunk whose slices are not allocated yet.
    pub(super) fn hollow(key: ChunkKey, bounds: Bounds) -> Self {
        Self {
            key,
            bounds,
            columns: S::Columns::default(),
        }
    }

    pub(super) fn allocate(&mut self, fields: FieldMask) -> Result<(), super::TileError> {
        columns::allocate::<S>(&mut self.columns, fields, self.bounds.tile_count() as usize)
    }

    /// Which chunk this is.
    #[inline]
    pub fn key(&self) -> ChunkKey {
        self.key
    }

    /// The tiles that the slices cover.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// A field's values, in the order of [`Bounds::tiles`].
    #[inline]
    pub fn slice<F: Field<Schema = S>>(&self) -> &[F::Value] {
        F::column(&self.columns)
    }

    /// A field's values, for writing.
    #[inline]
    pub fn slice_mut<F: Field<Schema = S>>(&mut self) -> &mut [F::Value] {
        F::column_mut(&mut self.columns)
    }

    /// A portable encoding of every field, with the schema's fingerprint and the bounds.
    pub fn to_bytes(&self) -> Vec<u8> {
        columns::encode::<S>(&self.columns, self.bounds)
    }

    /// Replaces every value with those from [`to_bytes`](Self::to_bytes) of the same chunk.
    /// On an error nothing changes.
    pub fn read_bytes(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        columns::decode::<S>(&mut self.columns, self.bounds, bytes)
    }
}

impl<S: Schema> fmt::Debug for ChunkData<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chunk = f.debug_struct("ChunkData");
        chunk
            .field("key", &self.key)
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

/// A resident chunk of a [`World`](super::World).
#[derive(Debug)]
pub struct Chunk<S: Schema> {
    pub(crate) data: ChunkData<S>,
    pub(super) version: u64,
    pub(super) field_versions: SmallVec<[u64; 4]>,
    /// The version at which the chunk became resident.
    pub(super) loaded: u64,
    /// The version that the store or the generator can reproduce.
    pub(super) saved: u64,
    pub(super) pins: u64,
    /// When the chunk was last loaded or written, on the clock of its world's residency.
    pub(super) used: u64,
    /// The value of `used` under which it waits for eviction.
    pub(super) queued: u64,
}

impl<S: Schema> Chunk<S> {
    pub(super) fn new(data: ChunkData<S>, version: u64) -> Self {
        Self {
            data,
            version,
            field_versions: smallvec![version; S::FIELDS.len()],
            loaded: version,
            saved: version,
            pins: 0,
            used: 0,
            queued: 0,
        }
    }

    /// Which chunk this is.
    #[inline]
    pub fn key(&self) -> ChunkKey {
        self.data.key
    }

    /// The tiles that the slices cover.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.data.bounds
    }

    /// A field's values, in the order of [`Bounds::tiles`].
    #[inline]
    pub fn slice<F: Field<Schema = S>>(&self) -> &[F::Value] {
        self.data.slice::<F>()
    }

    /// The values, in the form that a store takes.
    pub fn data(&self) -> &ChunkData<S> {
        &self.data
    }

    /// The world's [version number](super::Version::number) when the chunk was last written or
    /// loaded. It only grows, also across an eviction.
    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    /// As [`version`](Self::version), counting only writes to `fields`.
    #[inline]
    pub fn version_of(&self, fields: FieldMask) -> u64 {
        let versions = fields
            .indices()
            .filter_map(|index| self.field_versions.get(index));
        versions.fold(self.loaded, |latest, &version| latest.max(version))
    }

    /// Whether it was written since it was created, loaded or last saved.
    pub fn is_modified(&self) -> bool {
        self.version != self.saved
    }

    /// Whether a pin keeps it resident.
    pub fn is_pinned(&self) -> bool {
        self.pins > 0
    }

    pub(super) fn fields_since(&self, version: u64) -> FieldMask {
        let newer = (0..S::FIELDS.len()).filter(|&index| self.field_versions[index] > version);
        newer.fold(FieldMask::NONE, |fields, index| {
            fields | FieldMask::single(index)
        })
    }
}
