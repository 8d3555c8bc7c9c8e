//! Sparse worlds: loading, pinning and evicting chunks under a byte budget.

use std::any::Any;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::journal::Journal;
use super::{
    Bounds, ChangeKind, Chunk, ChunkData, ChunkKey, ChunkStore, Coord, Field, Schema, Shape,
    TileError, World, columns,
};

type Generator<S> = Box<dyn Fn(&mut ChunkData<S>) + Send + Sync>;

pub(super) struct Residency<S: Schema> {
    /// Used for lookups only, so its order never shows.
    pub(super) slots: HashMap<ChunkKey, usize>,
    /// Every unpinned chunk, under `Chunk::queued`. A use only stamps the chunk, and its entry
    /// catches up when it reaches the front: exact least-recently-used order, at no cost per write.
    pub(super) queue: BTreeMap<u64, ChunkKey>,
    pub(super) clock: u64,
    capacity: usize,
    pub(super) store: Box<dyn ChunkStore<S>>,
    pub(super) generator: Option<Generator<S>>,
    #[cfg(feature = "serde")]
    pub(super) logger: super::rewind::StoreLogger,
}

impl<S: Schema> Residency<S> {
    #[inline]
    fn touch(&mut self, chunk: &mut Chunk<S>) {
        self.clock += 1;
        chunk.used = self.clock;
    }

    fn enqueue(&mut self, chunk: &mut Chunk<S>) {
        chunk.queued = chunk.used;
        self.queue.insert(chunk.queued, chunk.key());
    }

    /// The slot of the unpinned chunk that was used longest ago.
    fn victim(&mut self, chunks: &mut [Chunk<S>]) -> Option<usize> {
        loop {
            let slot = self.slots[self.queue.first_key_value()?.1];
            let chunk = &mut chunks[slot];
            if chunk.queued == chunk.used {
                return Some(slot);
            }
            self.queue.pop_first();
            self.enqueue(chunk);
        }
    }

    fn save(&mut self, chunk: &mut Chunk<S>) -> Result<(), TileError> {
        if chunk.is_modified() {
            let failed = |source| TileError::Save {
                chunk: chunk.key(),
                source,
            };
            #[cfg(feature = "serde")]
            (self.logger.note(&mut *self.store, &chunk.data)).map_err(failed)?;
            self.store.save(&chunk.data).map_err(failed)?;
            chunk.saved = chunk.version;
        }
        Ok(())
    }

    fn produce(&mut self, key: ChunkKey, bounds: Bounds) -> Result<ChunkData<S>, TileError> {
        let mut data = ChunkData::hollow(key, bounds);
        data.allocate(S::ALL)?;
        let found = self
            .store
            .load(&mut data)
            .map_err(|source| TileError::Load { chunk: key, source })?;
        if let (false, Some(generate)) = (found, &self.generator) {
            generate(&mut data);
        }
        Ok(data)
    }
}

impl<S: Schema> World<S> {
    /// An upper estimate of a chunk's header, index entries, share of the change record, and the
    /// allocator's own header on each slice. It decides how many chunks stay resident, so it is
    /// a number, taken from a 64-bit processor, and no `size_of`.
    pub(super) const CHUNK_OVERHEAD: usize = 432 + S::FIELDS.len() * 40;

    /// What one resident chunk is charged to a budget: its values and its bookkeeping.
    pub fn chunk_bytes(shape: &Shape) -> usize {
        let values = shape
            .chunk_tiles()
            .saturating_mul(columns::tile_bytes::<S>(S::ALL));
        values.saturating_add(Self::CHUNK_OVERHEAD)
    }

    /// A world that starts with no chunk resident, and keeps at most `budget` bytes of them.
    ///
    /// To make room it evicts the unpinned chunk that was loaded or written longest ago, and hands
    /// it to `store` first if it was modified. One chunk more exists during a load, so that a
    /// failed load evicts nothing. Dropping the world saves nothing: call [`flush`](Self::flush).
    pub fn sparse(
        shape: Shape,
        budget: usize,
        store: impl ChunkStore<S>,
    ) -> Result<Self, TileError> {
        let chunk_bytes = Self::chunk_bytes(&shape);
        if budget < chunk_bytes {
            return Err(TileError::BudgetTooSmall {
                budget,
                chunk_bytes,
            });
        }
        let capacity = ((budget / chunk_bytes) as u64).min(shape.chunk_count()) as usize;
        let residency = Residency {
            slots: HashMap::default(),
            queue: BTreeMap::new(),
            clock: 0,
            capacity,
            store: Box::new(store),
            generator: None,
            #[cfg(feature = "serde")]
            logger: Default::default(),
        };
        Ok(Self {
            shape,
            chunks: Vec::new(),
            journal: Journal::new(capacity),
            residency: Some(Box::new(residency)),
        })
    }

    /// As [`sparse`](Self::sparse), with `generate` filling in each zeroed chunk that the store
    /// does not have. An unmodified chunk is dropped on eviction and generated again later, so
    /// the result must depend on the chunk's position alone.
    pub fn generated(
        shape: Shape,
        budget: usize,
        store: impl ChunkStore<S>,
        generate: impl Fn(&mut ChunkData<S>) + Send + Sync + 'static,
    ) -> Result<Self, TileError> {
        let mut world = Self::sparse(shape, budget, store)?;
        if let Some(residency) = &mut world.residency {
            residency.generator = Some(Box::new(generate));
        }
        Ok(world)
    }

    /// The most chunks that can be resident at once.
    pub fn chunk_capacity(&self) -> usize {
        self.residency
            .as_ref()
            .map_or(self.chunks.len(), |residency| residency.capacity)
    }

    /// What the resident chunks are charged, at [`chunk_bytes`](Self::chunk_bytes) each.
    pub fn resident_bytes(&self) -> usize {
        self.chunks
            .len()
            .saturating_mul(Self::chunk_bytes(&self.shape))
    }

    /// Whether the chunk is in memory.
    #[inline]
    pub fn is_resident(&self, key: ChunkKey) -> bool {
        self.slot(key).is_some()
    }

    /// Makes a chunk resident, and the last in line for eviction.
    pub fn load(&mut self, key: ChunkKey) -> Result<&Chunk<S>, TileError> {
        self.resident_slot(key).map(|slot| &self.chunks[slot])
    }

    /// Makes all the chunks of an area resident together. If the store fails part of the way,
    /// those loaded so far stay.
    pub fn load_area(&mut self, area: Bounds) -> Result<(), TileError> {
        self.check_area(area)?;
        self.check_capacity(self.shape.chunk_count_in(area))?;
        self.load_together(self.shape.chunks_in(area))
    }

    /// One tile's value, loading its chunk if need be.
    pub fn fetch<F: Field<Schema = S>>(
        &mut self,
        at: impl Into<Coord>,
    ) -> Result<F::Value, TileError> {
        let at = at.into();
        let chunk = self.load(self.shape.chunk_of(at).ok_or(TileError::OutOfBounds(at))?)?;
        Ok(chunk.slice::<F>()[chunk.bounds().index(at)])
    }

    /// Loads a chunk and keeps it resident until each pin has had its [`unpin`](Self::unpin).
    pub fn pin(&mut self, key: ChunkKey) -> Result<(), TileError> {
        let slot = self.resident_slot(key)?;
        let chunk = &mut self.chunks[slot];
        if let (0, Some(residency)) = (chunk.pins, &mut self.residency) {
            residency.queue.remove(&chunk.queued);
        }
        chunk.pins += 1;
        Ok(())
    }

    /// Releases one [`pin`](Self::pin).
    pub fn unpin(&mut self, key: ChunkKey) -> Result<(), TileError> {
        self.shape
            .chunk_index(key)
            .ok_or(TileError::NoSuchChunk(key))?;
        let chunk = self.slot(key).map(|slot| &mut self.chunks[slot]);
        let chunk = chunk
            .filter(|chunk| chunk.is_pinned())
            .ok_or(TileError::NotPinned(key))?;
        chunk.pins -= 1;
        if let (0, Some(residency)) = (chunk.pins, &mut self.residency) {
            residency.enqueue(chunk);
        }
        Ok(())
    }

    /// Evicts a chunk now, saving it first if it was modified. Returns whether it was resident.
    pub fn evict(&mut self, key: ChunkKey) -> Result<bool, TileError> {
        self.shape
            .chunk_index(key)
            .ok_or(TileError::NoSuchChunk(key))?;
        match self.slot(key) {
            Some(slot) => self.evict_slot(slot).map(|()| true),
            None => Ok(false),
        }
    }

    /// Hands every modified chunk to the store, in key order, and returns how many there were.
    /// They stay resident. It stops at the first failure, and a later call goes on from there.
    pub fn flush(&mut self) -> Result<usize, TileError> {
        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let mut modified: Vec<_> = self
            .chunks
            .iter_mut()
            .filter(|chunk| chunk.is_modified())
            .collect();
        modified.sort_unstable_by_key(|chunk| chunk.key());
        modified
            .iter_mut()
            .try_for_each(|chunk| residency.save(chunk))?;
        Ok(modified.len())
    }

    /// The store, if the world is sparse and its store is a `T`.
    pub fn store<T: ChunkStore<S>>(&self) -> Option<&T> {
        let store: &dyn Any = &*self.residency.as_ref()?.store;
        store.downcast_ref()
    }

    /// As [`store`](Self::store), for changing it.
    pub fn store_mut<T: ChunkStore<S>>(&mut self) -> Option<&mut T> {
        let store: &mut dyn Any = &mut *self.residency.as_mut()?.store;
        store.downcast_mut()
    }

    pub(crate) fn check_capacity(&self, needed: u64) -> Result<(), TileError> {
        let capacity = self.chunk_capacity();
        if needed > capacity as u64 {
            Err(TileError::OverBudget { needed, capacity })
        } else {
            Ok(())
        }
    }

    /// How many chunks a sparse world must hold to have these distinct ones beside its pins.
    pub(super) fn room_for(&self, keys: impl Iterator<Item = ChunkKey>) -> u64 {
        self.residency.as_ref().map_or(0, |residency| {
            let pinned = self.chunks.len() - residency.queue.len();
            let others = keys.filter(|&key| !self.chunk(key).is_some_and(Chunk::is_pinned));
            (pinned + others.count()) as u64
        })
    }

    /// Makes distinct chunks resident at the same time.
    pub(super) fn load_together(
        &mut self,
        keys: impl Iterator<Item = ChunkKey> + Clone,
    ) -> Result<(), TileError> {
        if !self.is_sparse() {
            return Ok(());
        }
        self.check_capacity(self.room_for(keys.clone()))?;
        // Those already here go to the back of the line first, so that no load evicts one.
        for key in keys.clone() {
            if self.is_resident(key) {
                self.resident_slot(key)?;
            }
        }
        keys.into_iter()
            .try_for_each(|key| self.resident_slot(key).map(drop))
    }

    /// The slot of a chunk, which is loaded if need be and counts as used.
    #[inline]
    pub(super) fn resident_slot(&mut self, key: ChunkKey) -> Result<usize, TileError> {
        let Some(slot) = self.slot(key) else {
            return self.admit(key);
        };
        if let Some(residency) = &mut self.residency {
            residency.touch(&mut self.chunks[slot]);
        }
        Ok(slot)
    }

    #[cold]
    fn admit(&mut self, key: ChunkKey) -> Result<usize, TileError> {
        let bounds = self
            .shape
            .chunk_bounds(key)
            .ok_or(TileError::NoSuchChunk(key))?;
        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let (len, capacity) = (self.chunks.len(), residency.capacity);
        let mut victim = None;
        if len == capacity {
            let full = TileError::OverBudget {
                needed: len as u64 + 1,
                capacity,
            };
            victim = Some(residency.victim(&mut self.chunks).ok_or(full)?);
        } else if len == self.chunks.capacity() {
            let more = len.max(4).min(capacity - len);
            let bytes = ((len + more) * size_of::<Chunk<S>>()) as u64;
            self.chunks
                .try_reserve_exact(more)
                .map_err(|_| TileError::Allocation { bytes })?;
        }
        let bytes = (2 * len * size_of::<(ChunkKey, usize)>()) as u64;
        residency
            .slots
            .try_reserve(1)
            .map_err(|_| TileError::Allocation { bytes })?;
        let data = residency.produce(key, bounds)?;
        if let Some(slot) = victim {
            self.evict_slot(slot)?;
        }

        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let mut chunk = Chunk::new(
            data,
            self.journal.record(key, ChangeKind::Loaded, bounds, S::ALL),
        );
        residency.touch(&mut chunk);
        residency.enqueue(&mut chunk);
        residency.slots.insert(key, self.chunks.len());
        self.chunks.push(chunk);
        Ok(self.chunks.len() - 1)
    }

    fn evict_slot(&mut self, slot: usize) -> Result<(), TileError> {
        let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
        let chunk = &mut self.chunks[slot];
        if chunk.is_pinned() {
            return Err(TileError::Pinned(chunk.key()));
        }
        residency.save(chunk)?;
        let chunk = self.chunks.swap_remove(slot);
        residency.queue.remove(&chunk.queued);
        residency.slots.remove(&chunk.key());
        if let Some(moved) = self.chunks.get(slot) {
            residency.slots.insert(moved.key(), slot);
        }
        self.journal
            .record(chunk.key(), ChangeKind::Evicted, chunk.bounds(), S::ALL);
        Ok(())
    }
}

#[cfg(test)]
#[test]
fn a_chunk_is_charged_for_all_of_its_bookkeeping() {
    use super::Change;

    super::schema! { struct Two { Wall: bool, Cost: u16 } }
    let (index_entries, slice_headers) = (192, 2 * 24);
    let record = Journal::ENTRIES_PER_CHUNK * size_of::<Change>();
    let taken = size_of::<Chunk<Two>>() + record + index_entries + slice_headers;
    assert!(taken <= World::<Two>::CHUNK_OVERHEAD, "{taken}");
}
