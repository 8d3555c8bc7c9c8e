//! A tile frame taken apart into pieces that apply one after another, with their values encoded.

use super::Frame;
use crate::tile::{Bounds, Field, FieldVisitor, Schema, Shape, Value};

#[derive(Clone, Debug)]
pub(super) enum Piece {
    /// Forget everything. It names the schema by its fingerprint.
    Snapshot { schema: u64, shape: Shape },
    /// Forget what lies outside this area, which is the whole world for `None`.
    Area(Option<Bounds>),
    /// Forget the chunk that holds this box.
    Evict(Bounds),
    /// New values of one field, in a box within one chunk.
    Write {
        field: usize,
        bounds: Bounds,
        runs: Runs,
    },
    /// The frame with this version ends.
    End(u64),
}

/// Encoded values in the order of [`Bounds::tiles`], with equal neighbours joined.
#[derive(Clone, Debug, Default)]
pub(super) struct Runs {
    /// One value for each run.
    pub values: Vec<u8>,
    /// The tiles in each run, less one.
    pub repeats: Vec<u64>,
}

impl Runs {
    /// The runs of values that are `width` bytes each.
    pub fn of(values: &[u8], width: usize) -> Self {
        let mut runs = Self::default();
        for value in values.chunks_exact(width) {
            match runs.repeats.last_mut() {
                Some(repeats) if runs.values.ends_with(value) => *repeats += 1,
                _ => {
                    runs.values.extend(value);
                    runs.repeats.push(0);
                }
            }
        }
        runs
    }
}

impl<S: Schema> Frame<S> {
    /// The pieces that come before its writes. The area is left out if it is the `known` one.
    pub(super) fn opening(&self, known: Option<Bounds>) -> impl Iterator<Item = Piece> {
        let (schema, shape) = (S::FINGERPRINT, self.shape);
        let snapshot = (self.is_snapshot()).then_some(Piece::Snapshot { schema, shape });
        let area = (self.area != known).then_some(Piece::Area(self.area));
        let evictions = self.evicted().map(|(_, bounds)| Piece::Evict(bounds));
        snapshot.into_iter().chain(area).chain(evictions)
    }

    /// Calls `take` with the field, the box and the encoded values of every patch.
    pub(super) fn for_each_patch(&self, take: impl FnMut(usize, Bounds, &[u8])) {
        struct Encode<'a, S: Schema, T>(&'a Frame<S>, T);

        impl<S: Schema, T: FnMut(usize, Bounds, &[u8])> FieldVisitor<S> for Encode<'_, S, T> {
            fn field<F: Field<Schema = S>>(&mut self) {
                let mut bytes = Vec::new();
                for patch in self.0.patches::<F>() {
                    bytes.clear();
                    bytes.resize(patch.values().len() * F::Value::BYTES, 0);
                    let places = bytes.chunks_exact_mut(F::Value::BYTES);
                    (patch.values().iter().zip(places)).for_each(|(it, place)| it.encode(place));
                    self.1(F::INDEX, patch.bounds(), &bytes);
                }
            }
        }
        S::visit(&mut Encode(self, take));
    }
}
