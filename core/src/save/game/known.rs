//! A second copy of a game's tiles, by which its edits are found.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::tile::{Bounds, Coord, Field, FieldMask, FieldVisitor, Schema, Value, Version, World};

/// The new value of one field of one tile.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Change {
    pub field: u8,
    pub tile: Coord,
    value: ByteBuf,
}

/// The tiles as the other shards know them. The journal only names boxes that may have changed, and
/// to send the rest of a box would undo the edits of others.
pub(crate) struct Known {
    bounds: Bounds,
    /// The fingerprint of their schema.
    schema: u64,
    /// By field, the encoded values in the order of [`Bounds::tiles`].
    fields: Vec<Vec<u8>>,
    seen: Version,
}

impl Known {
    /// It is `None` for a sparse world.
    pub fn new<T: Schema>(tiles: &World<T>) -> Option<Self> {
        if tiles.is_sparse() {
            return None;
        }
        let bounds = tiles.shape().bounds();
        let column = |bytes: usize| vec![0; bounds.tile_count() as usize * bytes];
        let mut known = Self {
            bounds,
            schema: T::FINGERPRINT,
            fields: (T::FIELDS.iter().map(|it| column(it.encoded_bytes))).collect(),
            seen: tiles.version(),
        };
        known.compare(tiles, bounds, T::ALL, |_, _, _| {});
        Some(known)
    }

    pub fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(format!("{:x} {:?}", self.schema, self.bounds).as_bytes());
        self.fields.iter().for_each(|it| hasher.update(it));
        hasher.finalize()
    }

    pub fn fits<T: Schema>(&self, tiles: &World<T>) -> bool {
        self.schema == T::FINGERPRINT && self.bounds == tiles.shape().bounds() && !tiles.is_sparse()
    }

    /// The game's edits since the last call, by field and tile.
    pub fn take_edits<T: Schema>(&mut self, tiles: &World<T>) -> Vec<Change> {
        let mut edits = Vec::new();
        let mut note = |field, tile, value: &[u8]| {
            edits.push(Change {
                field,
                tile,
                value: value.to_vec().into(),
            });
        };
        match tiles.changes_since(std::mem::replace(&mut self.seen, tiles.version())) {
            Ok(all) => all.for_each(|it| self.compare(tiles, it.bounds, it.fields, &mut note)),
            Err(_) => self.compare(tiles, self.bounds, T::ALL, note),
        }
        edits.sort_unstable_by_key(|it| (it.field, it.tile));
        edits
    }

    fn compare<T: Schema>(
        &mut self,
        tiles: &World<T>,
        area: Bounds,
        fields: FieldMask,
        note: impl FnMut(u8, Coord, &[u8]),
    ) {
        T::visit(&mut Compare {
            known: self,
            tiles,
            area,
            fields,
            note,
        });
    }

    /// Whether [`apply`](Self::apply) can write it.
    pub fn accepts<T: Schema>(&self, edit: &Change) -> bool {
        let mut write = Write::<T> {
            edit,
            tiles: None,
            is_valid: false,
        };
        T::visit(&mut write);
        write.is_valid && self.bounds.contains(edit.tile)
    }

    /// Writes another shard's edit, so that it does not count as the game's.
    pub fn apply<T: Schema>(&mut self, tiles: &mut World<T>, edit: &Change) {
        let (at, bytes) = (self.bounds.index(edit.tile), edit.value.len());
        self.fields[usize::from(edit.field)][at * bytes..][..bytes].copy_from_slice(&edit.value);
        T::visit(&mut Write {
            edit,
            tiles: Some(tiles),
            is_valid: false,
        });
    }
}

struct Compare<'a, T: Schema, N> {
    known: &'a mut Known,
    tiles: &'a World<T>,
    area: Bounds,
    fields: FieldMask,
    note: N,
}

impl<T: Schema, N: FnMut(u8, Coord, &[u8])> FieldVisitor<T> for Compare<'_, T, N> {
    fn field<F: Field<Schema = T>>(&mut self) {
        if !self.fields.intersects(F::MASK) {
            return;
        }
        let mut new = vec![0; F::Value::BYTES];
        for chunk in self.tiles.chunks_in(self.area) {
            let (bounds, values) = (chunk.bounds(), chunk.slice::<F>());
            for tile in (bounds.intersection(self.area).iter()).flat_map(Bounds::tiles) {
                values[bounds.index(tile)].encode(&mut new);
                let at = self.known.bounds.index(tile) * new.len();
                let old = &mut self.known.fields[F::INDEX][at..][..new.len()];
                if *old != *new {
                    old.copy_from_slice(&new);
                    (self.note)(F::INDEX as u8, tile, &new);
                }
            }
        }
    }
}

/// Decodes an edit's value, and writes it if there are tiles.
struct Write<'a, T: Schema> {
    edit: &'a Change,
    tiles: Option<&'a mut World<T>>,
    is_valid: bool,
}

impl<T: Schema> FieldVisitor<T> for Write<'_, T> {
    fn field<F: Field<Schema = T>>(&mut self) {
        if usize::from(self.edit.field) == F::INDEX
            && self.edit.value.len() == F::Value::BYTES
            && let Some(value) = F::Value::decode(&self.edit.value)
        {
            self.is_valid = true;
            if let Some(tiles) = &mut self.tiles {
                // A dense world refuses only a tile outside it.
                _ = tiles.set::<F>(self.edit.tile, value);
            }
        }
    }
}
