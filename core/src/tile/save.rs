//! Saving a tile world, and restoring it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Bounds, ChangeKind, Chunk, ChunkData, ChunkKey, Coord, Schema, Shape, ShapeError, TileError,
    World,
};
use crate::save::{MAX_COUNT, SaveError, ensure};

const PART: &str = "the list of chunks";

/// The tiles of a [`World`], with those that its store holds, its pins and its order of eviction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedTiles(Versions);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Versions {
    V1(Body),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Body {
    schema: u64,
    shape: Shape,
    sparse: bool,
    /// The resident chunks in their order, and then the evicted ones.
    chunks: Vec<SavedChunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedChunk {
    key: ChunkKey,
    values: ByteBuf,
    /// Whether the store holds these values.
    stored: bool,
    resident: Option<Resident>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Resident {
    modified: bool,
    pins: u64,
    used: u64,
}

impl SavedTiles {
    /// The shape that the receiving world needs.
    pub fn shape(&self) -> &Shape {
        let Versions::V1(body) = &self.0;
        &body.shape
    }
}

pub(crate) fn check_schema<S: Schema>(found: u64) -> Result<(), SaveError> {
    let expected = S::FINGERPRINT;
    match found == expected {
        true => Ok(()),
        false => Err(SaveError::Schema { expected, found }),
    }
}

impl<S: Schema> World<S> {
    /// Every tile that is resident or in the store. It loads and evicts nothing.
    pub fn save(&mut self) -> Result<SavedTiles, SaveError> {
        let mut stored = self.stored_keys()?;
        let resident = |chunk: &Chunk<S>| SavedChunk {
            key: chunk.key(),
            values: chunk.data.to_bytes().into(),
            stored: stored.remove(&chunk.key()) && !chunk.is_modified(),
            resident: Some(Resident {
                modified: chunk.is_modified(),
                pins: chunk.pins,
                used: chunk.used,
            }),
        };
        let mut chunks: Vec<_> = self.chunks.iter().map(resident).collect();
        for key in stored {
            let mut data = self.blank(key)?;
            let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
            let found = residency.store.load(&mut data);
            if found.map_err(|source| TileError::Load { chunk: key, source })? {
                let values = data.to_bytes().into();
                chunks.push(SavedChunk {
                    key,
                    values,
                    stored: true,
                    resident: None,
                });
            }
        }
        Ok(SavedTiles(Versions::V1(Body {
            schema: S::FINGERPRINT,
            shape: self.shape,
            sparse: self.is_sparse(),
            chunks,
        })))
    }

    /// Replaces every tile with the saved ones. The world gets a new [`id`](Self::id), so whatever
    /// was derived from it is rebuilt.
    ///
    /// It must have the saved shape, and be sparse if the saved one was. Its store must then be
    /// empty, and receives the evicted chunks. If that fails, the store keeps those that it took.
    pub fn restore(&mut self, saved: &SavedTiles) -> Result<(), SaveError> {
        let Versions::V1(body) = &saved.0;
        self.check_receiver(body)?;
        let (mut chunks, mut journal) = (Vec::new(), self.journal.successor());
        for saved in &body.chunks {
            let data = self.decode(saved)?;
            let Some(Resident {
                modified,
                pins,
                used,
            }) = saved.resident
            else {
                continue;
            };
            let kind = if body.sparse {
                ChangeKind::Loaded
            } else {
                ChangeKind::Written
            };
            let version = journal.record(saved.key, kind, data.bounds, S::ALL);
            let mut chunk = Chunk::new(data, version);
            chunk.loaded = if body.sparse { version } else { 0 };
            chunk.saved = version - u64::from(modified);
            (chunk.pins, chunk.used, chunk.queued) = (pins, used, used);
            chunks.push(chunk);
        }
        // They are decoded again, so that no more than the budget is in memory at once.
        for saved in body.chunks.iter().filter(|it| it.stored) {
            let (data, chunk) = (self.decode(saved)?, saved.key);
            let residency = self.residency.as_mut().ok_or(TileError::Dense)?;
            let kept = residency.store.save(&data);
            kept.map_err(|source| TileError::Save { chunk, source })?;
        }
        if let Some(residency) = &mut self.residency {
            let unpinned = chunks.iter().filter(|it| !it.is_pinned());
            residency.queue = unpinned.map(|it| (it.used, it.key())).collect();
            residency.slots = chunks.iter().map(Chunk::key).zip(0..).collect();
            residency.clock = chunks.iter().map(|it| it.used).max().unwrap_or(0);
        }
        (self.chunks, self.journal) = (chunks, journal);
        Ok(())
    }

    fn check_receiver(&self, body: &Body) -> Result<(), SaveError> {
        check_schema::<S>(body.schema)?;
        if body.shape != self.shape {
            return Err(SaveError::Mismatch("the shape of the tile world"));
        }
        if body.sparse != self.is_sparse() {
            return Err(SaveError::Mismatch("whether the tile world is sparse"));
        }
        let keys = body.chunks.iter().map(|it| it.key);
        let resident: Vec<_> = body.chunks.iter().filter_map(|it| it.resident).collect();
        ensure(
            resident.iter().all(|it| it.pins.max(it.used) <= MAX_COUNT),
            PART,
        )?;
        if !body.sparse {
            let whole = keys.eq(self.shape.chunk_keys()) && resident.len() == body.chunks.len();
            return ensure(whole && body.chunks.iter().all(|it| !it.stored), PART);
        }
        let uses: BTreeSet<_> = resident.iter().map(|it| it.used).collect();
        ensure(uses.len() == resident.len(), PART)?;
        ensure(
            keys.collect::<BTreeSet<_>>().len() == body.chunks.len(),
            PART,
        )?;
        self.check_capacity(resident.len() as u64)?;
        match self.stored_keys()?.len() {
            0 => Ok(()),
            count => Err(SaveError::StoreInUse(count)),
        }
    }

    fn stored_keys(&self) -> Result<BTreeSet<ChunkKey>, SaveError> {
        let keys = self.residency.as_ref().map(|it| it.store.keys());
        let keys = keys.transpose().map_err(SaveError::StoreKeys)?;
        Ok(keys.into_iter().flatten().collect())
    }

    fn blank(&self, key: ChunkKey) -> Result<ChunkData<S>, TileError> {
        let bounds = self.shape.chunk_bounds(key);
        let mut data = ChunkData::hollow(key, bounds.ok_or(TileError::NoSuchChunk(key))?);
        data.allocate(S::ALL)?;
        Ok(data)
    }

    fn decode(&self, saved: &SavedChunk) -> Result<ChunkData<S>, SaveError> {
        let mut data = self.blank(saved.key)?;
        data.read_bytes(&saved.values)?;
        Ok(data)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ShapeWire {
    origin: Coord,
    size: [u32; 3],
    chunk: [u32; 3],
}

impl From<Shape> for ShapeWire {
    fn from(shape: Shape) -> Self {
        Self {
            origin: shape.origin(),
            size: shape.size(),
            chunk: shape.chunk_size(),
        }
    }
}

impl TryFrom<ShapeWire> for Shape {
    type Error = ShapeError;

    fn try_from(wire: ShapeWire) -> Result<Self, ShapeError> {
        Self::new(wire.size, wire.chunk)?.with_origin(wire.origin)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Corners {
    min: Coord,
    max: Coord,
}

impl From<Bounds> for Corners {
    fn from(Bounds { min, max }: Bounds) -> Self {
        Self { min, max }
    }
}

impl From<Corners> for Bounds {
    fn from(corners: Corners) -> Self {
        Self::new(corners.min, corners.max)
    }
}
