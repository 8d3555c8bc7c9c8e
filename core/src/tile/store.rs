//! Where a sparse world keeps the chunks that are not resident.

use std::any::Any;
use std::collections::BTreeMap;

use super::{ChunkData, ChunkKey, Schema, StoreError};

/// Keeps the modified chunks that a sparse world evicts, and gives them back.
///
/// [`ChunkData::to_bytes`] and [`ChunkData::read_bytes`] do the encoding for a store of files
/// or database rows.
pub trait ChunkStore<S: Schema>: Any + Send + Sync {
    /// Fills `chunk`, which arrives zeroed, with what was last saved under its key. If nothing
    /// was, leaves it alone and returns `false`, and the world generates it.
    fn load(&mut self, chunk: &mut ChunkData<S>) -> Result<bool, StoreError>;

    /// Keeps the chunk. After an error the world keeps it resident.
    fn save(&mut self, chunk: &ChunkData<S>) -> Result<(), StoreError>;

    /// Every key that [`load`](Self::load) would find, in any order. With the resident chunks,
    /// these are all that a copy of the whole world needs.
    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError>;

    /// Forgets a chunk, when a rewind undoes its first [`save`](Self::save). A store that cannot
    /// returns `false`, as this default does, and is given the chunk's generated values instead.
    fn remove(&mut self, key: ChunkKey) -> Result<bool, StoreError> {
        let _ = key;
        Ok(false)
    }
}

/// A store that keeps encoded chunks on the heap, outside the world's budget.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore {
    chunks: BTreeMap<ChunkKey, Vec<u8>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of chunks that it holds.
    pub fn len(&self) -> usize {
        self.chunks.len()
    }

    /// Whether it holds no chunk.
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }
}

impl<S: Schema> ChunkStore<S> for MemoryStore {
    fn load(&mut self, chunk: &mut ChunkData<S>) -> Result<bool, StoreError> {
        let Some(bytes) = self.chunks.get(&chunk.key()) else {
            return Ok(false);
        };
        chunk.read_bytes(bytes)?;
        Ok(true)
    }

    fn save(&mut self, chunk: &ChunkData<S>) -> Result<(), StoreError> {
        self.chunks.insert(chunk.key(), chunk.to_bytes());
        Ok(())
    }

    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
        Ok(self.chunks.keys().copied().collect())
    }

    fn remove(&mut self, key: ChunkKey) -> Result<bool, StoreError> {
        self.chunks.remove(&key);
        Ok(true)
    }
}
