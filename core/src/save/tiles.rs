//! Saving a tile world, and restoring it.

use std::collections::BTreeSet;

use super::migration::schema_of;
use super::v2::tiles as v2;
use super::versions::versions;
use super::{Migration, SaveError, v1};
use crate::tile::{Chunk, Schema, Shape, Usage, World};
use crate::util::{MAX_COUNT, ensure};

/// The tiles of a [`World`], with those that its store holds, its pins and its order of eviction.
#[derive(Clone, Debug)]
pub struct SavedTiles(v2::Tiles);

versions!(SavedTiles: v1::tiles::Body => v2::Tiles);

impl SavedTiles {
    /// The shape that the receiving world needs.
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// A world to restore these into. Only the game can make a sparse one, which has a store.
    pub(super) fn blank_world<S: Schema>(&self) -> Result<World<S>, SaveError> {
        let v2::Tiles {
            shape,
            sparse,
            chunks,
            ..
        } = &self.0;
        if *sparse {
            return Err(SaveError::Mismatch("which realms have a sparse tile world"));
        }
        let is_whole = chunks.iter().map(|it| it.key).eq(shape.chunk_keys());
        ensure(is_whole, "the list of chunks")?;
        Ok(World::dense(*shape)?)
    }
}

impl<S: Schema> World<S> {
    /// Every tile that is resident or in the store. It loads and evicts nothing.
    pub fn save(&mut self) -> Result<SavedTiles, SaveError> {
        let mut stored = self.stored_keys().map_err(SaveError::StoreKeys)?;
        let resident = |chunk: &Chunk<S>| {
            let usage = chunk.usage();
            v2::Chunk {
                key: chunk.key(),
                values: chunk.data().to_bytes().into(),
                stored: stored.remove(&chunk.key()) && !usage.modified,
                resident: Some(v2::Resident {
                    modified: usage.modified,
                    pins: usage.pins,
                    used: usage.used,
                }),
            }
        };
        let mut chunks: Vec<_> = self.chunks().map(resident).collect();
        for key in stored {
            chunks.extend(self.stored(key)?.map(|data| v2::Chunk {
                key,
                values: data.to_bytes().into(),
                stored: true,
                resident: None,
            }));
        }
        Ok(SavedTiles(v2::Tiles {
            schema: schema_of::<S>(),
            shape: *self.shape(),
            sparse: self.is_sparse(),
            chunks,
        }))
    }

    /// Replaces every tile with the saved ones. The world gets a new [`id`](Self::id), so whatever
    /// was derived from it is rebuilt.
    ///
    /// Fields are matched by name. One that the save lacks starts as in a new world: at zero, or as
    /// the generator makes it. One that was dropped or retyped needs
    /// [`restore_with`](Self::restore_with).
    ///
    /// The world must have the saved shape, and be sparse if the saved one was. Its store must then
    /// be empty, and receives the evicted chunks. If that fails, the store keeps those that it took.
    pub fn restore(&mut self, saved: &SavedTiles) -> Result<(), SaveError> {
        self.restore_with(saved, &Migration::new())
    }

    /// As [`restore`](Self::restore), for a schema that has dropped, renamed or retyped fields.
    pub fn restore_with(
        &mut self,
        saved: &SavedTiles,
        migration: &Migration<S>,
    ) -> Result<(), SaveError> {
        let matching = migration.matching(&saved.0.schema)?;
        self.check_receiver(&saved.0)?;
        let decode = |world: &Self, saved: &v2::Chunk| {
            let mut data = match matching.has_new_fields() {
                true => world.pristine(saved.key)?,
                false => world.blank(saved.key)?,
            };
            matching.read_chunk(&mut data, &saved.values)?;
            Ok::<_, SaveError>(data)
        };
        let mut resident = Vec::new();
        for chunk in &saved.0.chunks {
            let data = decode(self, chunk)?;
            let usage = chunk.resident.map(|it| Usage {
                modified: it.modified,
                pins: it.pins,
                used: it.used,
            });
            resident.extend(usage.map(|usage| (data, usage)));
        }
        // They are decoded again, so that no more than the budget is in memory at once.
        for chunk in saved.0.chunks.iter().filter(|it| it.stored) {
            self.put_in_store(&decode(self, chunk)?)?;
        }
        self.replace_chunks(resident);
        Ok(())
    }

    fn check_receiver(&self, saved: &v2::Tiles) -> Result<(), SaveError> {
        const PART: &str = "the list of chunks";
        if saved.shape != *self.shape() {
            return Err(SaveError::Mismatch("the shape of the tile world"));
        }
        if saved.sparse != self.is_sparse() {
            return Err(SaveError::Mismatch("whether the tile world is sparse"));
        }
        let (keys, count) = (saved.chunks.iter().map(|it| it.key), saved.chunks.len());
        let resident: Vec<_> = saved.chunks.iter().filter_map(|it| it.resident).collect();
        let counters_fit = resident.iter().all(|it| it.pins.max(it.used) <= MAX_COUNT);
        ensure(counters_fit, PART)?;
        if !saved.sparse {
            let is_whole = keys.eq(saved.shape.chunk_keys()) && resident.len() == count;
            ensure(is_whole && saved.chunks.iter().all(|it| !it.stored), PART)?;
            return Ok(());
        }
        let uses: BTreeSet<_> = resident.iter().map(|it| it.used).collect();
        ensure(uses.len() == resident.len(), PART)?;
        ensure(keys.collect::<BTreeSet<_>>().len() == count, PART)?;
        self.check_capacity(resident.len() as u64)?;
        match self.stored_keys().map_err(SaveError::StoreKeys)?.len() {
            0 => Ok(()),
            count => Err(SaveError::StoreInUse(count)),
        }
    }
}
