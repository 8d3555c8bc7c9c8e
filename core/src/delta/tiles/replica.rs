//! A consumer's own tile world, which frames keep up to date.

use foldhash::HashSet;

use super::Frame;
use super::payload::difference;
use super::piece::{Piece, Runs};
use crate::delta::wire::{FrameError, require};
use crate::tile::{
    Bounds, ChunkData, ChunkKey, ChunkStore, Coord, Field, FieldVisitor, Schema, Shape, StoreError,
    TileError, Value, World,
};

/// A sparse [`World`] that holds what a series of [`Frame`]s has shown.
///
/// It records its changes like any other world, so a client can find paths on it or draw what is
/// dirty. It trusts no frame: one that is a repeat, skips another or does not fit is refused whole.
///
/// ```
/// use tierra_core::delta::{Collector, TileReplica};
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool } }
/// let mut world = World::<Terrain>::dense(shape!([256, 256], [32, 32]))?;
/// let mut replica = TileReplica::new(*world.shape(), 1 << 20)?;
/// let mut collector = Collector::new();
/// let mut reader = collector.reader(None);
///
/// world.set::<Wall>([70, 9], true)?;
/// for frame in collector.catch_up(&world, &mut reader)? {
///     replica.apply(&frame)?;
/// }
/// assert!(replica.world().get::<Wall>([70, 9])?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TileReplica<S: Schema> {
    world: World<S>,
    fields: Vec<FieldAccess<S>>,
    area: Option<Bounds>,
    version: Option<u64>,
    is_complete: bool,
}

impl<S: Schema> TileReplica<S> {
    /// An empty replica of a world with this shape. It refuses any frame that would make its chunks
    /// take more than `budget` bytes, as [`World::chunk_bytes`] counts them.
    pub fn new(shape: Shape, budget: usize) -> Result<Self, TileError> {
        let mut fields = Vec::new();
        S::visit(&mut fields);
        Ok(Self {
            world: World::sparse(shape, budget, Forgetful)?,
            fields,
            area: None,
            version: None,
            is_complete: false,
        })
    }

    /// The tiles. A chunk is resident if any of it is known. Its tiles outside the area are zero,
    /// so give readers areas of whole chunks, or ask [`knows`](Self::knows).
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// Whether the tile is in the area, and its chunk is resident on the server.
    pub fn knows(&self, at: impl Into<Coord>) -> bool {
        let at = at.into();
        let chunk = self.world.shape().chunk_of(at);
        self.area.is_none_or(|area| area.contains(at))
            && chunk.is_some_and(|key| self.world.is_resident(key))
    }

    /// The area of the last frame, if that was limited to one.
    pub fn area(&self) -> Option<Bounds> {
        self.area
    }

    /// The version of the last whole frame, or `None` before the first.
    pub fn version(&self) -> Option<u64> {
        self.version
    }

    /// Whether it is just as the server's world was at that version. It is not while a frame that
    /// takes several datagrams is arriving, and tiles that are still to come may then read as zero.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Applies the next frame of its reader. After a [`Gap`](FrameError::Gap), have the reader
    /// [send a snapshot](super::Reader::request_snapshot).
    pub fn apply(&mut self, frame: &Frame<S>) -> Result<(), FrameError> {
        let found = frame.version;
        // A snapshot of another area can have the version of the frame before it.
        let is_new = |latest| match frame.is_snapshot() && frame.area != self.area {
            true => found >= latest,
            false => found > latest,
        };
        if let Some(latest) = self.version.filter(|&it| !is_new(it)) {
            return Err(FrameError::Stale { found, latest });
        }
        if let Some(base) = frame.base.filter(|&it| Some(it) != self.version) {
            return Err(FrameError::Gap { base });
        }
        let mut pieces = Vec::from_iter(frame.opening(self.area));
        frame.for_each_patch(|field, bounds, values| {
            let runs = Runs::of(values, S::FIELDS[field].encoded_bytes);
            pieces.push(Piece::Write {
                field,
                bounds,
                runs,
            });
        });
        pieces.push(Piece::End(found));
        self.apply_pieces(&Vec::from_iter(&pieces))
    }

    /// Applies all of `pieces`, or none. Each write must have a field of the schema, and as many
    /// values as tiles.
    pub(super) fn apply_pieces(&mut self, pieces: &[&Piece]) -> Result<(), FrameError> {
        self.check_contents(pieces.iter().copied(), self.area)?;
        self.check_budget(pieces)?;
        for piece in pieces {
            self.is_complete = matches!(piece, Piece::End(_));
            self.apply_piece(piece).map_err(|error| match error {
                TileError::Allocation { bytes } => FrameError::Allocation { bytes },
                _ => FrameError::Malformed("it does not fit the world"),
            })?;
        }
        Ok(())
    }

    /// The chunk that holds all of a box.
    fn chunk_of(&self, bounds: Bounds) -> Result<ChunkKey, FrameError> {
        let [first, last] = [bounds.min(), bounds.max()].map(|at| self.world.shape().chunk_of(at));
        (first.filter(|_| first == last)).ok_or(FrameError::Malformed("a box is not in one chunk"))
    }

    /// Checks pieces that begin with this `area`, whatever the world holds by then.
    pub(super) fn check_contents<'a>(
        &self,
        pieces: impl IntoIterator<Item = &'a Piece>,
        mut area: Option<Bounds>,
    ) -> Result<(), FrameError> {
        for piece in pieces {
            match *piece {
                Piece::Snapshot { schema, .. } if schema != S::FINGERPRINT => {
                    return Err(FrameError::OtherSchema(schema));
                }
                Piece::Snapshot { shape, .. } if shape != *self.world.shape() => {
                    return Err(FrameError::OtherShape(shape));
                }
                Piece::Snapshot { .. } | Piece::End(_) => {}
                Piece::Area(new) => area = new,
                Piece::Evict(bounds) => _ = self.chunk_of(bounds)?,
                Piece::Write {
                    field,
                    bounds,
                    ref runs,
                } => {
                    self.chunk_of(bounds)?;
                    let is_inside = area.is_none_or(|area| area.encloses(bounds));
                    require(is_inside, "a box is outside its area")?;
                    let are_valid = (self.fields[field].are_valid)(&runs.values);
                    require(are_valid, "a value is not one of its field")?;
                }
            }
        }
        Ok(())
    }

    /// Refuses pieces that would make the world evict a chunk of its own accord.
    fn check_budget(&self, pieces: &[&Piece]) -> Result<(), FrameError> {
        let (world, capacity) = (&self.world, self.world.chunk_capacity());
        let most = world.chunks().len() + pieces.len();
        if world.shape().chunk_count().min(most as u64) <= capacity as u64 {
            return Ok(());
        }
        let mut resident = HashSet::from_iter(world.chunks().map(|it| it.key()));
        let mut area = self.area;
        for piece in pieces {
            match **piece {
                Piece::Snapshot { .. } => resident.clear(),
                Piece::Area(new) => {
                    resident.retain(|&key| self.survives(key, [area, new]));
                    area = new;
                }
                Piece::Evict(bounds) => _ = resident.remove(&self.chunk_of(bounds)?),
                Piece::Write { bounds, .. } => _ = resident.insert(self.chunk_of(bounds)?),
                Piece::End(_) => {}
            }
            if resident.len() > capacity {
                return Err(FrameError::TooManyChunks { capacity });
            }
        }
        Ok(())
    }

    /// Whether any tile of a chunk is in both areas.
    fn survives(&self, key: ChunkKey, areas: [Option<Bounds>; 2]) -> bool {
        let chunk = self.world.shape().chunk_bounds(key);
        (areas
            .into_iter()
            .flatten()
            .fold(chunk, |part, area| part?.intersection(area)))
        .is_some()
    }

    fn apply_piece(&mut self, piece: &Piece) -> Result<(), TileError> {
        let resident = |world: &World<S>| {
            Vec::from_iter(world.chunks().map(|chunk| (chunk.key(), chunk.bounds())))
        };
        match *piece {
            Piece::Snapshot { .. } => {
                for (key, _) in resident(&self.world) {
                    self.world.evict(key)?;
                }
            }
            Piece::Area(area) => {
                let old = std::mem::replace(&mut self.area, area);
                for (key, chunk) in resident(&self.world) {
                    if !self.survives(key, [old, area]) {
                        self.world.evict(key)?;
                    } else if area.is_some() {
                        let known = old.and_then(|old| old.intersection(chunk)).unwrap_or(chunk);
                        for lost in difference(known, area) {
                            (self.fields.iter())
                                .try_for_each(|it| (it.clear)(&mut self.world, lost))?;
                        }
                    }
                }
            }
            Piece::Evict(bounds) => {
                if let Ok(key) = self.chunk_of(bounds) {
                    self.world.evict(key)?;
                }
            }
            Piece::Write {
                field,
                bounds,
                ref runs,
            } => (self.fields[field].write)(&mut self.world, bounds, runs)?,
            Piece::End(version) => self.version = Some(version),
        }
        Ok(())
    }
}

/// What a replica does with one field, for a field that is only known by its number.
#[derive(Debug)]
struct FieldAccess<S: Schema> {
    are_valid: fn(&[u8]) -> bool,
    write: fn(&mut World<S>, Bounds, &Runs) -> Result<(), TileError>,
    clear: fn(&mut World<S>, Bounds) -> Result<(), TileError>,
}

#[doc(hidden)]
impl<S: Schema> FieldVisitor<S> for Vec<FieldAccess<S>> {
    fn field<F: Field<Schema = S>>(&mut self) {
        fn decoded<V: Value>(bytes: &[u8]) -> impl Iterator<Item = Option<V>> {
            bytes.chunks_exact(V::BYTES).map(V::decode)
        }
        self.push(FieldAccess {
            are_valid: |bytes| decoded::<F::Value>(bytes).all(|it| it.is_some()),
            write: |world, bounds, runs| {
                let runs = decoded(&runs.values).flatten().zip(&runs.repeats);
                let tiles =
                    runs.flat_map(|(it, &repeats)| std::iter::repeat_n(it, repeats as usize + 1));
                world.write::<F>(bounds, &Vec::from_iter(tiles))
            },
            clear: |world, bounds| world.fill::<F>(bounds, F::Value::ZERO),
        });
    }
}

/// A store that keeps nothing, since a chunk that comes back is sent again.
struct Forgetful;

impl<S: Schema> ChunkStore<S> for Forgetful {
    fn load(&mut self, _: &mut ChunkData<S>) -> Result<bool, StoreError> {
        Ok(false)
    }

    fn save(&mut self, _: &ChunkData<S>) -> Result<(), StoreError> {
        Ok(())
    }

    fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
        Ok(Vec::new())
    }
}
