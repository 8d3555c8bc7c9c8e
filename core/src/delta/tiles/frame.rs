//! What a consumer receives.

use std::sync::Arc;

use super::payload::TileDelta;
use crate::tile::{Bounds, ChunkKey, Coord, Field, Schema, Shape};

/// What changed between two versions of a collector, or a snapshot. Cloning one is cheap.
///
/// To apply it to a copy:
/// 1. if it [is a snapshot](Self::is_snapshot), forget everything;
/// 2. forget whatever lies outside its [`area`](Self::area), or in its [`evicted`](Self::evicted) boxes;
/// 3. write its [`patches`](Self::patches), in any order.
#[derive(Clone, Debug)]
pub struct Frame<S: Schema> {
    pub(super) base: Option<u64>,
    pub(super) version: u64,
    pub(super) shape: Shape,
    pub(super) area: Option<Bounds>,
    pub(super) tiles: Arc<TileDelta<S>>,
}

impl<S: Schema> Frame<S> {
    /// The collector's version that a copy has after applying it.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The version of the frame that this reader received before, or `None` for a snapshot.
    /// A consumer at the far end of a lossy link can check it against its own.
    pub fn base(&self) -> Option<u64> {
        self.base
    }

    /// Whether it replaces the copy: its patches cover every resident tile in its area.
    pub fn is_snapshot(&self) -> bool {
        self.base.is_none()
    }

    /// The world's shape. Only a snapshot can bring a new one.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The area to which it is limited, if it is.
    pub fn area(&self) -> Option<Bounds> {
        self.area
    }

    /// The new values of one field, in key order. Patches may overlap, and then agree; they may
    /// include unchanged tiles that lie between changed ones.
    pub fn patches<F: Field<Schema = S>>(&self) -> impl ExactSizeIterator<Item = Patch<'_, F>> {
        let parts = self.tiles.parts_of(F::INDEX).iter();
        parts.map(|part| Patch {
            chunk: part.chunk,
            bounds: part.bounds,
            values: self.tiles.values::<F>(part),
        })
    }

    /// The chunks that are no longer resident, each with its tiles within the area. Those tiles
    /// are now unknown.
    pub fn evicted(&self) -> impl ExactSizeIterator<Item = (ChunkKey, Bounds)> {
        self.tiles.evicted.iter().copied()
    }

    /// The memory that its contents take.
    pub fn bytes(&self) -> usize {
        self.tiles.bytes()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tiles.parts.is_empty() && self.tiles.evicted.is_empty()
    }
}

/// The values of one field in a box within one chunk.
#[derive(Clone, Copy, Debug)]
pub struct Patch<'a, F: Field> {
    chunk: ChunkKey,
    bounds: Bounds,
    values: &'a [F::Value],
}

impl<'a, F: Field> Patch<'a, F> {
    /// The chunk that holds the box.
    pub fn chunk(&self) -> ChunkKey {
        self.chunk
    }

    /// The box.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The values, in the order of [`Bounds::tiles`].
    pub fn values(&self) -> &'a [F::Value] {
        self.values
    }

    /// Each tile with its value.
    pub fn tiles(&self) -> impl Iterator<Item = (Coord, F::Value)> + use<'a, F> {
        self.bounds.tiles().zip(self.values.iter().copied())
    }
}
