//! Whole-schema operations on one slice per field.

use super::value::{decode_all, encode_all};
use super::{Bounds, DecodeError, Field, FieldMask, FieldVisitor, Schema, TileError, Value};

/// The bytes that one tile takes in memory.
pub(crate) fn tile_bytes<S: Schema>(fields: FieldMask) -> usize {
    fields.indices().map(|index| S::FIELDS[index].bytes).sum()
}

/// An empty vector with room for exactly `len` items.
pub(crate) fn try_vec<T>(len: usize) -> Result<Vec<T>, TileError> {
    let mut items = Vec::new();
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    items
        .try_reserve_exact(len)
        .map_err(|_| TileError::Allocation { bytes })?;
    Ok(items)
}

/// Gives each of `fields` a zeroed slice of `len` values.
pub(crate) fn allocate<S: Schema>(
    columns: &mut S::Columns,
    fields: FieldMask,
    len: usize,
) -> Result<(), TileError> {
    struct Allocate<'a, S: Schema>(&'a mut S::Columns, FieldMask, usize, Result<(), TileError>);
    impl<S: Schema> FieldVisitor<S> for Allocate<'_, S> {
        fn field<F: Field<Schema = S>>(&mut self) {
            let Self(columns, fields, len, result) = self;
            if fields.contains::<F>() && result.is_ok() {
                *result = try_vec(*len).map(|mut values| {
                    values.resize(*len, F::Value::ZERO);
                    *F::column_mut(columns) = values.into_boxed_slice();
                });
            }
        }
    }
    let mut visitor = Allocate::<S>(columns, fields, len, Ok(()));
    S::visit(&mut visitor);
    visitor.3
}

/// Exchanges the slices of `fields`, without copying a value.
#[inline]
pub(super) fn swap<S: Schema>(a: &mut S::Columns, b: &mut S::Columns, fields: FieldMask) {
    struct Swap<'a, S: Schema>(&'a mut S::Columns, &'a mut S::Columns, FieldMask);
    impl<S: Schema> FieldVisitor<S> for Swap<'_, S> {
        #[inline]
        fn field<F: Field<Schema = S>>(&mut self) {
            if self.2.contains::<F>() {
                std::mem::swap(F::column_mut(self.0), F::column_mut(self.1));
            }
        }
    }
    S::visit(&mut Swap::<S>(a, b, fields));
}

/// Brings one tile of each slice that is present into the cache.
#[inline]
pub(super) fn touch<S: Schema>(columns: &S::Columns, index: usize) {
    struct Touch<'a, S: Schema>(&'a S::Columns, usize);
    impl<S: Schema> FieldVisitor<S> for Touch<'_, S> {
        #[inline]
        fn field<F: Field<Schema = S>>(&mut self) {
            if let Some(&value) = F::column(self.0).get(self.1) {
                std::hint::black_box(value);
            }
        }
    }
    S::visit(&mut Touch::<S>(columns, index));
}

/// Copies every field between slices of equal length.
pub(super) fn copy<S: Schema>(from: &S::Columns, to: &mut S::Columns) {
    struct Copy<'a, S: Schema>(&'a S::Columns, &'a mut S::Columns);
    impl<S: Schema> FieldVisitor<S> for Copy<'_, S> {
        fn field<F: Field<Schema = S>>(&mut self) {
            F::column_mut(self.1).copy_from_slice(F::column(self.0));
        }
    }
    S::visit(&mut Copy::<S>(from, to));
}

/// The fingerprint, then two corners of three coordinates.
const HEADER: usize = 8 + 6 * 4;

/// A header, then each field's values in turn.
pub(super) fn encode<S: Schema>(columns: &S::Columns, bounds: Bounds) -> Vec<u8> {
    struct Encode<'a, S: Schema>(&'a S::Columns, &'a mut [u8]);
    impl<S: Schema> FieldVisitor<S> for Encode<'_, S> {
        fn field<F: Field<Schema = S>>(&mut self) {
            let values = F::column(self.0);
            let (bytes, rest) =
                std::mem::take(&mut self.1).split_at_mut(values.len() * F::Value::BYTES);
            encode_all(values, bytes);
            self.1 = rest;
        }
    }
    let mut bytes = vec![0; encoded_len::<S>(bounds)];
    S::FINGERPRINT.encode(&mut bytes[..8]);
    [bounds.min.to_array(), bounds.max.to_array()].encode(&mut bytes[8..HEADER]);
    S::visit(&mut Encode::<S>(columns, &mut bytes[HEADER..]));
    bytes
}

/// The inverse of `encode`. It checks everything before it writes anything.
pub(super) fn decode<S: Schema>(
    columns: &mut S::Columns,
    bounds: Bounds,
    bytes: &[u8],
) -> Result<(), DecodeError> {
    struct Decode<'a, S: Schema> {
        columns: &'a mut S::Columns,
        bytes: &'a [u8],
        write: bool,
        invalid: Option<&'static str>,
    }
    impl<S: Schema> FieldVisitor<S> for Decode<'_, S> {
        fn field<F: Field<Schema = S>>(&mut self) {
            let values = F::column_mut(self.columns);
            let (bytes, rest) = self.bytes.split_at(values.len() * F::Value::BYTES);
            self.bytes = rest;
            let valid = match self.write {
                true => decode_all(bytes, values).is_some(),
                false => bytes
                    .chunks_exact(F::Value::BYTES)
                    .all(|one| F::Value::decode(one).is_some()),
            };
            if !valid {
                self.invalid.get_or_insert(F::NAME);
            }
        }
    }

    check_header(bytes, S::FINGERPRINT, bounds, encoded_len::<S>(bounds))?;
    for write in [false, true] {
        let mut visitor = Decode::<S> {
            columns,
            bytes: &bytes[HEADER..],
            write,
            invalid: None,
        };
        S::visit(&mut visitor);
        if let Some(field) = visitor.invalid {
            return Err(DecodeError::Value(field));
        }
    }
    Ok(())
}

pub(crate) fn encoded_fingerprint(bytes: &[u8]) -> Option<u64> {
    bytes.get(..8).and_then(u64::decode)
}

/// Checks that `bytes` are `expected` many, and were written for this schema and these tiles.
fn check_header(
    bytes: &[u8],
    schema: u64,
    bounds: Bounds,
    expected: usize,
) -> Result<(), DecodeError> {
    let found = bytes.len();
    let length = DecodeError::Length { expected, found };
    let fingerprint = encoded_fingerprint(bytes).ok_or(length)?;
    let corners = bytes.get(8..HEADER).and_then(<[[i32; 3]; 2]>::decode);
    let [min, max] = corners.ok_or(length)?;
    if fingerprint != schema {
        return Err(DecodeError::Schema(fingerprint));
    }
    if Bounds::new(min, max) != bounds {
        return Err(DecodeError::Bounds(Bounds::new(min, max)));
    }
    if found != expected {
        return Err(length);
    }
    Ok(())
}

/// Each field's bytes in a chunk of any schema, given the length of one value of each field.
#[cfg(feature = "serde")]
pub(crate) fn encoded_columns<'a>(
    bytes: &'a [u8],
    schema: u64,
    bounds: Bounds,
    widths: &[u64],
) -> Result<Vec<&'a [u8]>, DecodeError> {
    let length = |width: &u64| width.saturating_mul(bounds.tile_count()).try_into();
    let lengths = widths.iter().map(|it| length(it).unwrap_or(usize::MAX));
    let expected = lengths.clone().fold(HEADER, usize::saturating_add);
    check_header(bytes, schema, bounds, expected)?;
    let mut rest = &bytes[HEADER..];
    Ok(lengths.map_while(|len| rest.split_off(..len)).collect())
}

/// Each field's bytes in what [`encode`] returned.
#[cfg(feature = "serde")]
pub(crate) fn encoded_columns_mut<S: Schema>(
    bytes: &mut [u8],
    bounds: Bounds,
) -> impl Iterator<Item = &mut [u8]> {
    let (mut rest, tiles) = (&mut bytes[HEADER..], bounds.tile_count() as usize);
    (S::FIELDS.iter()).map_while(move |field| rest.split_off_mut(..field.encoded_bytes * tiles))
}

fn encoded_len<S: Schema>(bounds: Bounds) -> usize {
    let per_tile: usize = S::FIELDS.iter().map(|field| field.encoded_bytes).sum();
    HEADER + per_tile * bounds.tile_count() as usize
}
