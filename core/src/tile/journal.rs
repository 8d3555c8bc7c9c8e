//! World versions, and the bounded record of what changed between them.

use std::collections::{VecDeque, vec_deque};
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Bounds, Chunk, ChunkKey, Dirty, FieldMask, Schema};

/// Tells one world from every other in the process, copies included. It is not for saving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorldId(u64);

/// A moment in the history of one world. Keep it, and later ask that world
/// [what changed](super::World::changes_since).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    world: WorldId,
    number: u64,
}

impl Version {
    /// A version of no world, since which everything has changed.
    pub(crate) const UNKNOWN: Self = Self {
        world: WorldId(u64::MAX),
        number: 0,
    };

    /// The moment at which the same world was created.
    pub(crate) fn first(self) -> Self {
        Self { number: 0, ..self }
    }

    /// The world that it came from.
    #[inline]
    pub fn world(self) -> WorldId {
        self.world
    }

    /// A count that grows with every change. Chunk versions are on the same scale.
    #[inline]
    pub fn number(self) -> u64 {
        self.number
    }
}

/// What happened to a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Tiles were written.
    Written,
    /// It became resident.
    Loaded,
    /// It stopped being resident.
    Evicted,
}

/// One change to one chunk. A load or an eviction covers the whole chunk and every field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The chunk.
    pub chunk: ChunkKey,
    /// What happened to it.
    pub kind: ChangeKind,
    /// A box within the chunk, around every tile that changed.
    pub bounds: Bounds,
    /// The fields that may have changed.
    pub fields: FieldMask,
    /// The world's [version number](Version::number) just after the change.
    pub version: u64,
}

/// Why a world cannot list its changes. Treat everything in it as changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// The version came from another world.
    #[error("version {} belongs to another world", .0.number)]
    OtherWorld(Version),
    /// A sparse world no longer remembers every eviction since the version.
    #[error("evictions since version {} are no longer on record", .0.number)]
    Forgotten(Version),
}

/// The iterator of [`World::changes_since`](super::World::changes_since).
#[derive(Debug)]
pub struct Changes<'w, S: Schema> {
    recorded: vec_deque::Iter<'w, Change>,
    /// Chunks to compare with `since`, when the record does not reach back that far.
    scanned: std::slice::Iter<'w, Chunk<S>>,
    since: u64,
}

impl<S: Schema> Iterator for Changes<'_, S> {
    type Item = Change;

    #[inline]
    fn next(&mut self) -> Option<Change> {
        if let Some(change) = self.recorded.next() {
            return Some(*change);
        }
        let chunk = self.scanned.find(|chunk| chunk.version > self.since)?;
        Some(Change {
            chunk: chunk.key(),
            kind: if chunk.loaded > self.since {
                ChangeKind::Loaded
            } else {
                ChangeKind::Written
            },
            bounds: chunk.bounds(),
            fields: chunk.fields_since(self.since),
            version: chunk.version,
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (
            self.recorded.len(),
            Some(self.recorded.len() + self.scanned.len()),
        )
    }
}

#[derive(Debug)]
pub(super) struct Journal {
    now: Version,
    recent: VecDeque<Change>,
    capacity: usize,
    /// The versions of the newest change, and of the newest eviction, that left `recent`.
    dropped: u64,
    dropped_eviction: u64,
    /// The version at which each dirty mark was last raised.
    raised: Box<[u64; Dirty::MARKS]>,
}

impl Journal {
    const MIN_CAPACITY: usize = 1024;
    /// With more entries than chunks, a consumer that has fallen off the record has missed enough
    /// changes to pay for a scan of the chunks.
    pub(super) const ENTRIES_PER_CHUNK: usize = 2;

    pub(super) fn new(chunks: usize) -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        let world = WorldId(WORLDS.fetch_add(1, Ordering::Relaxed));
        Self {
            now: Version { world, number: 0 },
            recent: VecDeque::new(),
            capacity: chunks
                .saturating_mul(Self::ENTRIES_PER_CHUNK)
                .max(Self::MIN_CAPACITY),
            dropped: 0,
            dropped_eviction: 0,
            raised: Box::new([0; Dirty::MARKS]),
        }
    }

    /// An empty journal of the same capacity, for another world.
    #[cfg(feature = "serde")]
    pub(super) fn successor(&self) -> Self {
        Self {
            capacity: self.capacity,
            ..Self::new(0)
        }
    }

    #[inline]
    pub(super) fn now(&self) -> Version {
        self.now
    }

    pub(super) fn keep_at_least(&mut self, changes: usize) {
        self.capacity = self.capacity.max(changes);
    }

    /// Starts a new version in which `mask` is raised.
    #[inline]
    pub(super) fn raise(&mut self, mask: Dirty) -> u64 {
        self.now.number += 1;
        mask.marks()
            .for_each(|mark| self.raised[mark] = self.now.number);
        self.now.number
    }

    pub(super) fn raised_since(&self, mask: Dirty, since: Version) -> bool {
        since.world != self.now.world || mask.marks().any(|mark| self.raised[mark] > since.number)
    }

    /// Records a write, and advances the chunk's versions.
    #[inline]
    pub(super) fn write<S: Schema>(
        &mut self,
        chunk: &mut Chunk<S>,
        bounds: Bounds,
        fields: FieldMask,
    ) {
        let version = self.record(chunk.key(), ChangeKind::Written, bounds, fields);
        chunk.version = version;
        fields
            .indices()
            .for_each(|index| chunk.field_versions[index] = version);
    }

    #[inline]
    pub(super) fn record(
        &mut self,
        chunk: ChunkKey,
        kind: ChangeKind,
        bounds: Bounds,
        fields: FieldMask,
    ) -> u64 {
        let version = self.raise(Dirty::fields(fields));
        if self.recent.len() >= self.capacity.min(self.recent.capacity()) {
            self.make_room();
        }
        self.recent.push_back(Change {
            chunk,
            kind,
            bounds,
            fields,
            version,
        });
        version
    }

    #[inline]
    fn make_room(&mut self) {
        let len = self.recent.len();
        let more = len.max(16).min(self.capacity - len);
        // When memory is refused, a shorter record is still a correct one.
        if (more == 0 || self.recent.try_reserve_exact(more).is_err())
            && let Some(oldest) = self.recent.pop_front()
        {
            self.dropped = oldest.version;
            if oldest.kind == ChangeKind::Evicted {
                self.dropped_eviction = oldest.version;
            }
        }
    }

    pub(super) fn since<'w, S: Schema>(
        &'w self,
        since: Version,
        chunks: &'w [Chunk<S>],
    ) -> Result<Changes<'w, S>, HistoryError> {
        if since.world != self.now.world {
            return Err(HistoryError::OtherWorld(since));
        }
        if since.number < self.dropped_eviction {
            return Err(HistoryError::Forgotten(since));
        }
        let since = since.number;
        // Each entry has a version of its own, so no more than this many are newer.
        let newer = (self.now.number - since).min(self.recent.len() as u64) as usize;
        let mut first = self.recent.len() - newer;
        while self
            .recent
            .get(first)
            .is_some_and(|change| change.version <= since)
        {
            first += 1;
        }
        let overflowed = since < self.dropped;
        Ok(Changes {
            recorded: self.recent.range(first..),
            scanned: if overflowed { chunks.iter() } else { [].iter() },
            since,
        })
    }
}
