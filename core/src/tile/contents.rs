//! Copying all of a world's chunks out, and replacing them all, as a save and a restore do.

use std::collections::BTreeSet;

use super::{ChangeKind, Chunk, ChunkData, ChunkKey, Schema, StoreError, TileError, World};

/// What a world knows about a resident chunk, beside its values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub modified: bool,
    pub pins: u64,
    /// Its place in the order of eviction. The lowest goes first.
    pub used: u64,
}

impl<S: Schema> Chunk<S> {
    pub(crate) fn usage(&self) -> Usage {
        Usage {
            modified: self.is_modified(),
            pins: self.pins,
            used: self.used,
        }
    }
}

impl<S: Schema> World<S> {
    pub(crate) fn stored_keys(&self) -> Result<BTreeSet<ChunkKey>, StoreError> {
        let keys = self.residency.as_ref().map(|it| it.store.keys());
        Ok(keys.transpose()?.into_iter().flatten().collect())
    }

    /// Reads a chunk from the store, without making it resident.
    pub(crate) fn stored(&mut self, key: ChunkKey) -> Result<Option<ChunkData<S>>, TileError> {
        let mut data = self.blank(key)?;
        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let found = residency.store.load(&mut data);
        let found = found.map_err(|source| TileError::Load { chunk: key, source })?;
        Ok(found.then_some(data))
    }

    pub(crate) fn put_in_store(&mut self, data: &ChunkData<S>) -> Result<(), TileError> {
        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let (chunk, kept) = (data.key, residency.store.save(data));
        kept.map_err(|source| TileError::Save { chunk, source })
    }

    pub(crate) fn blank(&self, key: ChunkKey) -> Result<ChunkData<S>, TileError> {
        let bounds = self.shape.chunk_bounds(key);
        let mut data = ChunkData::hollow(key, bounds.ok_or(TileError::NoSuchChunk(key))?);
        data.allocate(S::ALL)?;
        Ok(data)
    }

    /// A chunk as it is before anyone writes to it: generated, if there is a generator.
    pub(crate) fn pristine(&self, key: ChunkKey) -> Result<ChunkData<S>, TileError> {
        let mut data = self.blank(key)?;
        if let Some(generate) = self.residency.as_ref().and_then(|it| it.generator.as_ref()) {
            generate(&mut data);
        }
        Ok(data)
    }

    /// Makes exactly these chunks resident, under a new world id. A dense world needs all of its
    /// chunks in order. A sparse one needs distinct keys and uses, and no more than its capacity.
    pub(crate) fn replace_chunks(&mut self, resident: Vec<(ChunkData<S>, Usage)>) {
        let (is_sparse, mut journal) = (self.is_sparse(), self.journal.successor());
        let kind = match is_sparse {
            true => ChangeKind::Loaded,
            false => ChangeKind::Written,
        };
        let chunk = |(data, usage): (ChunkData<S>, Usage)| {
            let version = journal.record(data.key, kind, data.bounds, S::ALL);
            let mut chunk = Chunk::new(data, version);
            chunk.loaded = if is_sparse { version } else { 0 };
            chunk.saved = version - u64::from(usage.modified);
            (chunk.pins, chunk.used, chunk.queued) = (usage.pins, usage.used, usage.used);
            chunk
        };
        let chunks: Vec<_> = resident.into_iter().map(chunk).collect();
        if let Some(residency) = &mut self.residency {
            let unpinned = chunks.iter().filter(|it| !it.is_pinned());
            residency.queue = unpinned.map(|it| (it.used, it.key())).collect();
            residency.slots = chunks.iter().map(Chunk::key).zip(0..).collect();
            residency.clock = chunks.iter().map(|it| it.used).max().unwrap_or(0);
        }
        (self.chunks, self.journal) = (chunks, journal);
    }
}
