//! Snapshots of a world's chunks, and writing one back.
//!
//! A rewind never turns a world's version back. It is a series of ordinary writes, loads and
//! evictions, so every cache and reader follows it as it follows any edit.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;

use super::{
    Bounds, ChangeKind, Chunk, ChunkData, ChunkKey, ChunkStore, FieldMask, Schema, StoreError,
    TileError, Usage, World, WorldId, columns,
};
use crate::util::lock;

/// With more changed tiles than this in one field of a chunk, one box around them is recorded.
const MOST_SINGLE_TILES: usize = 16;

/// One resident chunk as it was.
#[derive(Clone)]
struct Image {
    key: ChunkKey,
    /// A chunk that has this version still holds these bytes.
    version: u64,
    bytes: Arc<[u8]>,
    usage: Usage,
}

/// What a world has overwritten in its store, oldest first. `None` means that it had no such chunk.
#[derive(Default)]
pub(super) struct StoreLog {
    entries: VecDeque<(ChunkKey, Option<Vec<u8>>)>,
    /// The entries that no snapshot needs any more.
    forgotten: usize,
}

/// A world's end of its [`StoreLog`], which lives as long as any snapshot does.
#[derive(Default)]
pub(super) struct StoreLogger(Weak<Mutex<StoreLog>>);

impl StoreLogger {
    /// Call it before `store` is given `chunk`.
    pub fn note<S: Schema>(
        &self,
        store: &mut dyn ChunkStore<S>,
        chunk: &ChunkData<S>,
    ) -> Result<(), StoreError> {
        if let Some(log) = self.0.upgrade() {
            let mut old = ChunkData::hollow(chunk.key, chunk.bounds);
            old.allocate(S::ALL)?;
            let bytes = store.load(&mut old)?.then(|| old.to_bytes());
            lock(&log).entries.push_back((chunk.key, bytes));
        }
        Ok(())
    }
}

/// The tiles of one world at one moment.
pub(crate) struct TileSnapshot {
    world: WorldId,
    chunks: Vec<Image>,
    /// For a sparse world: the log, how long it was, and the clock of its residency.
    sparse: Option<(Arc<Mutex<StoreLog>>, usize, u64)>,
}

impl TileSnapshot {
    pub fn world(&self) -> WorldId {
        self.world
    }

    /// Frees what only older snapshots needed.
    pub fn forget_the_past(&self) {
        if let Some((log, length, _)) = &self.sparse {
            let log = &mut *lock(log);
            let needless = length.saturating_sub(log.forgotten).min(log.entries.len());
            log.entries.drain(..needless);
            log.forgotten += needless;
        }
    }

    /// Whether a rewind can still undo all that the store has been given since.
    pub fn reaches_back(&self) -> bool {
        (self.sparse.as_ref()).is_none_or(|(log, length, _)| lock(log).forgotten <= *length)
    }
}

impl<S: Schema> World<S> {
    /// It shares with `previous` the chunks that were not written since.
    pub(crate) fn snapshot(&mut self, previous: Option<&TileSnapshot>) -> TileSnapshot {
        let previous = previous.filter(|it| it.world == self.id());
        let image = |(slot, chunk): (usize, &Chunk<S>)| {
            let (key, version) = (chunk.key(), chunk.version);
            let known = previous.and_then(|it| it.chunks.get(slot));
            let known = known.filter(|it| (it.key, it.version) == (key, version));
            Image {
                key,
                version,
                bytes: known.map_or_else(|| chunk.data.to_bytes().into(), |it| it.bytes.clone()),
                usage: chunk.usage(),
            }
        };
        TileSnapshot {
            world: self.id(),
            chunks: self.chunks.iter().enumerate().map(image).collect(),
            sparse: self.residency.as_mut().map(|residency| {
                let log = residency.logger.0.upgrade().unwrap_or_default();
                residency.logger.0 = Arc::downgrade(&log);
                let length = {
                    let log = lock(&log);
                    log.forgotten + log.entries.len()
                };
                (log, length, residency.clock)
            }),
        }
    }

    /// Goes back to a snapshot of this world. After an error, another call goes on from there.
    pub(crate) fn rewind(&mut self, to: &TileSnapshot) -> Result<(), TileError> {
        if let Some((log, length, _)) = &to.sparse {
            self.rewind_store(&mut lock(log), *length)?;
            self.rewind_residents(to)?;
        }
        for (slot, image) in to.chunks.iter().enumerate() {
            if self.chunks[slot].version != image.version {
                self.write_back(slot, &image.bytes)?;
            }
            let (chunk, usage) = (&mut self.chunks[slot], image.usage);
            chunk.saved = chunk.version.wrapping_sub(usage.modified.into());
            (chunk.pins, chunk.used, chunk.queued) = (usage.pins, usage.used, usage.used);
        }
        if let Some((residency, (.., clock))) = self.residency.as_mut().zip(to.sparse.as_ref()) {
            let unpinned = self.chunks.iter().filter(|it| !it.is_pinned());
            residency.queue = unpinned.map(|it| (it.used, it.key())).collect();
            residency.clock = *clock;
        }
        Ok(())
    }

    fn decoded(&self, key: ChunkKey, bytes: &[u8]) -> Result<ChunkData<S>, TileError> {
        let mut data = self.blank(key)?;
        data.read_bytes(bytes).map_err(unreadable(key))?;
        Ok(data)
    }

    fn rewind_store(&mut self, log: &mut StoreLog, length: usize) -> Result<(), TileError> {
        while log.forgotten + log.entries.len() > length
            && let Some(&(chunk, ref bytes)) = log.entries.back()
        {
            match bytes {
                Some(bytes) => self.put_in_store(&self.decoded(chunk, bytes)?)?,
                None => {
                    let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
                    let removed = residency.store.remove(chunk);
                    if !removed.map_err(|source| TileError::Save { chunk, source })? {
                        self.put_in_store(&self.pristine(chunk)?)?;
                    }
                }
            }
            log.entries.pop_back();
        }
        Ok(())
    }

    /// Makes the chunks of a snapshot resident in their old order, and no others.
    fn rewind_residents(&mut self, to: &TileSnapshot) -> Result<(), TileError> {
        let wanted = || to.chunks.iter().map(|it| it.key);
        if self.chunks.iter().map(Chunk::key).eq(wanted()) {
            return Ok(());
        }
        let absent = to.chunks.iter().filter(|it| !self.is_resident(it.key));
        let absent = absent.map(|it| self.decoded(it.key, &it.bytes));
        let absent: Vec<_> = absent.collect::<Result<_, _>>()?;
        let slots: HashMap<_, _> = wanted().zip(0..).collect();
        for chunk in (self.chunks).extract_if(.., |it| !slots.contains_key(&it.key())) {
            (self.journal).record(chunk.key(), ChangeKind::Evicted, chunk.bounds(), S::ALL);
        }
        for data in absent {
            let version = (self.journal).record(data.key, ChangeKind::Loaded, data.bounds, S::ALL);
            self.chunks.push(Chunk::new(data, version));
        }
        self.chunks.sort_by_cached_key(|it| slots[&it.key()]);
        self.residency.as_mut().ok_or(TileError::Dense)?.slots = slots;
        Ok(())
    }

    /// Gives a chunk these values, and records the tiles that differ.
    fn write_back(&mut self, slot: usize, old: &[u8]) -> Result<(), TileError> {
        let data = &mut self.chunks[slot].data;
        let (mut new, bounds) = (data.to_bytes(), data.bounds);
        data.read_bytes(old).map_err(unreadable(data.key))?;
        let mut old = old.to_vec();
        let [olds, news] =
            [&mut old, &mut new].map(|it| columns::encoded_columns_mut::<S>(it, bounds));
        for (index, (old, new)) in olds.zip(news).enumerate().filter(|it| it.1.0 != it.1.1) {
            let width = S::FIELDS[index].encoded_bytes;
            let values = old.chunks(width).zip(new.chunks(width));
            let changed = values.zip(bounds.tiles()).filter(|it| it.0.0 != it.0.1);
            let mut areas = Vec::from_iter(changed.map(|it| Bounds::tile(it.1)));
            if areas.len() > MOST_SINGLE_TILES {
                areas = Vec::from_iter(areas.into_iter().reduce(|all, it| all.union(it)));
            }
            for area in areas {
                self.record_write(slot, area, FieldMask::single(index));
            }
        }
        Ok(())
    }
}

/// Only a [`Value`](super::Value) that cannot read its own encoding fails in this way.
fn unreadable(chunk: ChunkKey) -> impl Fn(super::DecodeError) -> TileError {
    move |error| TileError::Load {
        chunk,
        source: error.into(),
    }
}
