//! The tile contents of a frame: choosing the boxes, and copying their values.

#[cfg(feature = "serde")]
mod save;

use std::fmt;

use super::DeltaError;
use crate::tile::{
    Bounds, Change, ChangeKind, ChunkKey, Coord, Field, FieldMask, FieldVisitor, Schema, World,
};

/// The size of a [`Part`] on a 64-bit processor. It decides how a frame is cut into patches, which
/// must not depend on the processor.
const PART_BYTES: u64 = 56;

/// One field in one box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    field: usize,
    pub(super) chunk: ChunkKey,
    pub(super) bounds: Bounds,
    /// Where its values start among those of its field.
    offset: usize,
}

pub(super) struct TileDelta<S: Schema> {
    /// By field, then by chunk.
    pub(super) parts: Vec<Part>,
    pub(super) evicted: Vec<(ChunkKey, Bounds)>,
    values: S::Columns,
    value_bytes: usize,
}

impl<S: Schema> TileDelta<S> {
    pub(super) fn parts_of(&self, field: usize) -> &[Part] {
        let start = self.parts.partition_point(|part| part.field < field);
        &self.parts[start..self.parts.partition_point(|part| part.field <= field)]
    }

    #[inline]
    pub(super) fn values<F: Field<Schema = S>>(&self, part: &Part) -> &[F::Value] {
        &F::column(&self.values)[part.offset..][..part.bounds.tile_count() as usize]
    }

    pub(super) fn bytes(&self) -> usize {
        let lists = self.parts.capacity() * size_of::<Part>()
            + self.evicted.capacity() * size_of::<(ChunkKey, Bounds)>();
        size_of::<Self>() + lists + self.value_bytes
    }

    /// What lies within `area`.
    pub(super) fn clipped(&self, area: Bounds) -> Result<Self, DeltaError> {
        self.outline(area).gather(self)
    }

    /// The boxes within `area`. Each part's offset is the place of the part that it was cut from.
    pub(super) fn outline(&self, area: Bounds) -> Outline {
        let part = |(offset, part): (usize, &Part)| {
            Some(Part {
                bounds: part.bounds.intersection(area)?,
                offset,
                ..*part
            })
        };
        let evicted = |&(key, bounds): &(ChunkKey, Bounds)| Some((key, bounds.intersection(area)?));
        Outline {
            parts: self.parts.iter().enumerate().filter_map(part).collect(),
            evicted: self.evicted.iter().filter_map(evicted).collect(),
        }
    }
}

impl<S: Schema> fmt::Debug for TileDelta<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TileDelta")
            .field("parts", &self.parts)
            .field("evicted", &self.evicted)
            .finish_non_exhaustive()
    }
}

/// Where the values of an outline come from.
pub(super) trait Source<S: Schema> {
    /// A slice that includes the part's tiles, and the box that it covers.
    fn around<F: Field<Schema = S>>(&self, part: &Part) -> (&[F::Value], Bounds);
}

impl<S: Schema> Source<S> for World<S> {
    #[inline]
    fn around<F: Field<Schema = S>>(&self, part: &Part) -> (&[F::Value], Bounds) {
        let chunk = self
            .chunk(part.chunk)
            .expect("an outline has resident chunks only");
        (chunk.slice::<F>(), chunk.bounds())
    }
}

impl<S: Schema> Source<S> for TileDelta<S> {
    #[inline]
    fn around<F: Field<Schema = S>>(&self, part: &Part) -> (&[F::Value], Bounds) {
        let whole = &self.parts[part.offset];
        (self.values::<F>(whole), whole.bounds)
    }
}

/// A delta before its values are copied.
#[derive(Debug, Default)]
pub(super) struct Outline {
    parts: Vec<Part>,
    evicted: Vec<(ChunkKey, Bounds)>,
}

impl Outline {
    /// What `changes`, in the order of the world's record, did to `fields`.
    pub(super) fn of_changes<S: Schema>(
        world: &World<S>,
        changes: &mut [Change],
        fields: FieldMask,
    ) -> Self {
        let mut outline = Self {
            parts: Vec::with_capacity(changes.len()),
            evicted: Vec::new(),
        };
        changes.sort_by_key(|change| change.chunk);
        for own in changes.chunk_by(|a, b| a.chunk == b.chunk) {
            let chunk = own[0].chunk;
            let moved = own.iter().find(|change| change.kind != ChangeKind::Written);
            match moved {
                None => outline.add_writes::<S>(own, fields),
                Some(moved) if world.is_resident(chunk) => outline.add(chunk, moved.bounds, fields),
                // A chunk that came and went since the last frame was never shown to anyone.
                Some(_) if own[0].kind == ChangeKind::Loaded => {}
                Some(moved) => outline.evicted.push((chunk, moved.bounds)),
            }
        }
        outline
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.evicted.is_empty()
    }

    /// Adds every resident tile that is in `area` but not in `except`.
    pub(super) fn add_area<S: Schema>(
        &mut self,
        world: &World<S>,
        area: Bounds,
        except: Option<Bounds>,
        fields: FieldMask,
    ) {
        for piece in difference(area, except) {
            for chunk in world.chunks_in(piece) {
                if let Some(bounds) = chunk.bounds().intersection(piece) {
                    self.add(chunk.key(), bounds, fields);
                }
            }
        }
    }

    fn add(&mut self, chunk: ChunkKey, bounds: Bounds, fields: FieldMask) {
        self.parts.extend(fields.indices().map(|field| Part {
            field,
            chunk,
            bounds,
            offset: 0,
        }));
    }

    /// Adds one chunk's writes: for each field, one by one or as a single box, whichever is smaller.
    fn add_writes<S: Schema>(&mut self, writes: &[Change], fields: FieldMask) {
        if let [only] = writes {
            return self.add(only.chunk, only.bounds, only.fields & fields);
        }
        let written = writes
            .iter()
            .fold(FieldMask::NONE, |all, write| all | write.fields);
        for field in (written & fields).indices() {
            let (chunk, mask) = (writes[0].chunk, FieldMask::single(field));
            let boxes = || {
                writes
                    .iter()
                    .filter(|write| write.fields.intersects(mask))
                    .map(|write| write.bounds)
            };
            let cost =
                |bounds: Bounds| PART_BYTES + bounds.tile_count() * S::FIELDS[field].bytes as u64;
            match boxes().reduce(|all, next| all.union(next)) {
                Some(all) if cost(all) <= boxes().map(cost).sum() => self.add(chunk, all, mask),
                _ => boxes().for_each(|bounds| self.add(chunk, bounds, mask)),
            }
        }
    }

    /// Copies the values.
    pub(super) fn gather<S: Schema>(
        self,
        source: &impl Source<S>,
    ) -> Result<TileDelta<S>, DeltaError> {
        let Self { mut parts, evicted } = self;
        parts.sort_by_key(|part| (part.field, part.chunk));
        let delta = TileDelta {
            parts,
            evicted,
            values: S::Columns::default(),
            value_bytes: 0,
        };
        let mut gather = Gather {
            source,
            delta,
            next: 0,
            refused: None,
        };
        S::visit(&mut gather);
        gather.refused.map_or(Ok(gather.delta), |bytes| {
            Err(DeltaError::Allocation { bytes })
        })
    }
}

struct Gather<'a, S: Schema, T> {
    source: &'a T,
    delta: TileDelta<S>,
    /// The first part of the next field.
    next: usize,
    refused: Option<u64>,
}

impl<S: Schema, T: Source<S>> FieldVisitor<S> for Gather<'_, S, T> {
    fn field<F: Field<Schema = S>>(&mut self) {
        let count = self.delta.parts_of(F::INDEX).len();
        let parts = &mut self.delta.parts[self.next..][..count];
        self.next += count;

        let len: usize = parts
            .iter()
            .map(|part| part.bounds.tile_count() as usize)
            .sum();
        let mut values = Vec::new();
        if values.try_reserve_exact(len).is_err() {
            self.refused = Some(len as u64 * size_of::<F::Value>() as u64);
            return;
        }
        for part in parts {
            let (slice, covered) = self.source.around::<F>(part);
            part.offset = values.len();
            if part.bounds.min() == part.bounds.max() {
                values.push(slice[covered.index(part.bounds.min())]);
            } else if part.bounds == covered {
                values.extend_from_slice(slice);
            } else {
                covered
                    .rows_of(part.bounds)
                    .for_each(|row| values.extend_from_slice(&slice[row]));
            }
        }
        self.delta.value_bytes += size_of_val(values.as_slice());
        *F::column_mut(&mut self.delta.values) = values.into_boxed_slice();
    }
}

/// Up to six disjoint boxes that cover the tiles of `area` outside `except`.
pub(super) fn difference(area: Bounds, except: Option<Bounds>) -> Vec<Bounds> {
    let Some(hole) = except.and_then(|except| except.intersection(area)) else {
        return vec![area];
    };
    let with = |corner: Coord, axis: usize, value: i32| {
        let mut corner = corner.to_array();
        corner[axis] = value;
        Coord::from(corner)
    };
    let (mut min, mut max) = (area.min(), area.max());
    let mut pieces = Vec::new();
    for axis in (0..3).rev() {
        let (low, high) = (hole.min().to_array()[axis], hole.max().to_array()[axis]);
        if min.to_array()[axis] < low {
            pieces.push(Bounds::new(min, with(max, axis, low - 1)));
        }
        if high < max.to_array()[axis] {
            pieces.push(Bounds::new(with(min, axis, high + 1), max));
        }
        (min, max) = (with(min, axis, low), with(max, axis, high));
    }
    pieces
}
