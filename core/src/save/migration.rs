//! Matching the fields of saved tiles with those of the present schema.

use std::fmt;
use std::marker::PhantomData;

use super::SaveError;
use super::v2::tiles as v2;
use crate::tile::{
    ChunkData, DecodeError, Field, FieldInfo, FieldMask, Schema, Value, encoded_columns,
    encoded_columns_mut, encoded_fingerprint,
};
use crate::util::ensure;

/// What to do with saved tile fields that the schema `S` has dropped, renamed or retyped.
///
/// Fields that were only added or reordered need none of this. One migration serves saves of every
/// age: a rule is passed over if the save lacks its old field, or has its new field already.
///
/// ```
/// use tierra_core::save::Migration;
/// use tierra_core::tile::{World, schema, shape};
///
/// mod old {
///     tierra_core::tile::schema! { pub struct Land { Wall: bool, Cost: u8, Moss: bool } }
/// }
/// schema! { struct Land { Snow: u8, Cost: u16, Solid: bool } }
///
/// let mut old = World::<old::Land>::dense(shape!([8, 8], [4, 4]))?;
/// old.set::<old::Cost>([1, 2], 7)?;
/// let saved = old.save()?;
///
/// let migration = Migration::new()
///     .rename::<Solid>("Wall")
///     .convert::<Cost, u8>("Cost", |cost| 10 * u16::from(cost))
///     .discard("Moss");
/// let mut world = World::<Land>::dense(*saved.shape())?;
/// world.restore_with(&saved, &migration)?;
/// assert_eq!(world.get::<Cost>([1, 2])?, 70);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Migration<S: Schema> {
    former: Vec<(u64, &'static [FieldInfo])>,
    rules: Vec<Rule>,
    discarded: Vec<String>,
    schema: PhantomData<S>,
}

/// Re-encodes a run of values, unless one of them is invalid.
type Convert = dyn Fn(&[u8], &mut [u8]) -> Option<()> + Send + Sync;

struct Rule {
    from: v2::Field,
    /// A place in the present schema.
    to: usize,
    convert: Box<Convert>,
}

impl<S: Schema> Migration<S> {
    /// Matches fields by name, and refuses a save with a field that has no match.
    pub fn new() -> Self {
        Self {
            former: Vec::new(),
            rules: Vec::new(),
            discarded: Vec::new(),
            schema: PhantomData,
        }
    }

    /// Names a schema that the game once had. Saves of format 1 and the chunks in a store of your
    /// own hold no field names, so they open only with the schema that wrote them. Name as many as
    /// there were.
    pub fn formerly<Old: Schema>(mut self) -> Self {
        self.former.push((Old::FINGERPRINT, Old::FIELDS));
        self
    }

    /// Lets go of the saved field of this name, if it has no match. One that was retyped starts
    /// again as a new field does.
    pub fn discard(mut self, name: &str) -> Self {
        self.discarded.push(name.to_owned());
        self
    }

    /// Fills `F` from the saved field of this name and the same type.
    pub fn rename<F: Field<Schema = S>>(self, old_name: &str) -> Self {
        self.convert::<F, F::Value>(old_name, |value| value)
    }

    /// Fills `F` from the saved field of this name and of type `Old`. The name may be that of `F`
    /// if the type differs. Of several rules for `F`, the first that fits the save is used.
    pub fn convert<F: Field<Schema = S>, Old: Value>(
        mut self,
        old_name: &str,
        convert: impl Fn(Old) -> F::Value + Send + Sync + 'static,
    ) -> Self {
        let convert = move |old: &[u8], new: &mut [u8]| {
            let places = new.chunks_exact_mut(F::Value::BYTES);
            for (old, new) in old.chunks_exact(Old::BYTES).zip(places) {
                convert(Old::decode(old)?).encode(new);
            }
            Some(())
        };
        self.rules.push(Rule {
            from: v2::Field {
                name: old_name.to_owned(),
                encoding: Old::NAME.to_owned(),
                bytes: Old::BYTES as u64,
            },
            to: F::INDEX,
            convert: Box::new(convert),
        });
        self
    }

    /// As [`ChunkData::read_bytes`], but also reads what a [former](Self::formerly) schema wrote.
    /// Call it in the `load` of a store that outlives a patch. A new field keeps what `chunk` holds.
    pub fn read_chunk(&self, chunk: &mut ChunkData<S>, bytes: &[u8]) -> Result<(), SaveError> {
        let schema = v2::Schema {
            fingerprint: encoded_fingerprint(bytes).unwrap_or(S::FINGERPRINT),
            fields: None,
        };
        self.matching(&schema)?.read_chunk(chunk, bytes)
    }

    pub(super) fn matching(&self, saved: &v2::Schema) -> Result<Matching<'_, S>, SaveError> {
        let (fields, present) = (self.fields_of(saved)?, describe(S::FIELDS));
        let place = |field| fields.iter().position(|it| it == field);
        let by_rule = |(to, field)| {
            let rules = self.rules.iter().filter(|rule| rule.to == to);
            let mut usable = rules.filter_map(|rule| Some((place(&rule.from)?, &*rule.convert)));
            usable.next().filter(|_| place(field).is_none())
        };
        let ruled: Vec<_> = present.iter().enumerate().map(by_rule).collect();
        // A field that was renamed has left its old name free for a new one.
        let is_taken = |from| ruled.iter().flatten().any(|it| it.0 == from);
        let source = |(field, ruled): (_, &Option<_>)| match *ruled {
            Some((from, convert)) => Some(Source::new(from, Some(convert))),
            None => (place(field).filter(|&from| !is_taken(from))).map(|it| Source::new(it, None)),
        };
        let sources: Vec<_> = present.iter().zip(&ruled).map(source).collect();

        for (from, field) in fields.iter().enumerate() {
            let is_used = sources.iter().flatten().any(|it| it.from == from);
            if is_used || self.discarded.contains(&field.name) {
                continue;
            }
            let name = field.name.clone();
            return Err(match present.iter().find(|it| it.name == name) {
                None => SaveError::DroppedField(name),
                Some(now) => SaveError::RetypedField {
                    name,
                    expected: type_of(now),
                    found: type_of(field),
                },
            });
        }
        Ok(Matching {
            fingerprint: saved.fingerprint,
            widths: fields.iter().map(|it| it.bytes).collect(),
            sources,
            schema: PhantomData,
        })
    }

    fn fields_of(&self, saved: &v2::Schema) -> Result<Vec<v2::Field>, SaveError> {
        let (expected, found) = (S::FINGERPRINT, saved.fingerprint);
        let mut known = self.former.iter().copied().chain([(expected, S::FIELDS)]);
        if let Some((_, fields)) = known.find(|it| it.0 == found) {
            return Ok(describe(fields));
        }
        let fields = saved.fields.as_ref();
        let fields = fields.ok_or(SaveError::Schema { expected, found })?;
        let is_sound = |(at, field): (usize, &v2::Field)| {
            field.bytes > 0 && fields[..at].iter().all(|it| it.name != field.name)
        };
        let fits_a_mask = fields.len() <= u64::BITS as usize;
        let are_sound = fits_a_mask && fields.iter().enumerate().all(is_sound);
        ensure(are_sound, "the tile schema")?;
        Ok(fields.clone())
    }
}

impl<S: Schema> Default for Migration<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema> fmt::Debug for Migration<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.rules.iter();
        let rules = rules.map(|it| (&it.from.name, S::FIELDS[it.to].name));
        f.debug_struct("Migration")
            .field("rules", &Vec::from_iter(rules))
            .field("discarded", &self.discarded)
            .finish_non_exhaustive()
    }
}

/// The saved form of the schema `S`.
pub(super) fn schema_of<S: Schema>() -> v2::Schema {
    v2::Schema {
        fingerprint: S::FINGERPRINT,
        fields: Some(describe(S::FIELDS)),
    }
}

fn describe(fields: &[FieldInfo]) -> Vec<v2::Field> {
    let field = |info: &FieldInfo| v2::Field {
        name: info.name.to_owned(),
        encoding: info.value_name.to_owned(),
        bytes: info.encoded_bytes as u64,
    };
    fields.iter().map(field).collect()
}

fn type_of(field: &v2::Field) -> String {
    format!("{}-byte {}", field.bytes, field.encoding)
}

/// Where each field of `S` gets its values in one save.
pub(super) struct Matching<'a, S> {
    fingerprint: u64,
    /// The length of one value of each saved field.
    widths: Vec<u64>,
    /// By present field. A new one has none.
    sources: Vec<Option<Source<'a>>>,
    schema: PhantomData<S>,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    /// A place in the saved schema.
    from: usize,
    convert: Option<&'a Convert>,
}

impl<'a> Source<'a> {
    fn new(from: usize, convert: Option<&'a Convert>) -> Self {
        Self { from, convert }
    }

    /// `old` and `new` have room for the same number of values.
    fn transfer(self, old: &[u8], new: &mut [u8]) -> Option<()> {
        match self.convert {
            Some(convert) => convert(old, new)?,
            None => new.copy_from_slice(old),
        }
        Some(())
    }
}

impl<S: Schema> Matching<'_, S> {
    pub fn has_new_fields(&self) -> bool {
        self.sources.iter().any(Option::is_none)
    }

    /// Overwrites every field but the new ones. After an error the chunk is as it was.
    pub fn read_chunk(&self, chunk: &mut ChunkData<S>, bytes: &[u8]) -> Result<(), SaveError> {
        if self.fingerprint == S::FINGERPRINT {
            return Ok(chunk.read_bytes(bytes)?);
        }
        let old = encoded_columns(bytes, self.fingerprint, chunk.bounds(), &self.widths)?;
        let mut migrated = chunk.to_bytes();
        let columns = encoded_columns_mut::<S>(&mut migrated, chunk.bounds());
        for ((new, source), field) in columns.zip(&self.sources).zip(S::FIELDS) {
            if let Some(source) = source {
                let moved = source.transfer(old[source.from], new);
                moved.ok_or(DecodeError::Value(field.name))?;
            }
        }
        Ok(chunk.read_bytes(&migrated)?)
    }

    /// The present fields that come from any of these saved ones.
    pub fn mask(&self, saved: FieldMask) -> FieldMask {
        let is_in = |it: Source<'_>| saved.intersects(FieldMask::single(it.from));
        let places = (0..self.sources.len()).filter(|&to| self.sources[to].is_some_and(is_in));
        (places.map(FieldMask::single)).fold(FieldMask::NONE, FieldMask::union)
    }

    /// Whether `field` is one saved field, and `value` has the length of its values.
    pub fn fits(&self, field: FieldMask, value: &[u8]) -> bool {
        let width = |at| self.widths.get(at).copied();
        field.indices().map(width).eq([Some(value.len() as u64)])
    }

    /// A saved value of the source of `F`, which [fits](Self::fits), as a value of `F`.
    pub fn value<F: Field<Schema = S>>(&self, saved: &[u8]) -> Option<F::Value> {
        let mut bytes = vec![0; F::Value::BYTES];
        self.sources[F::INDEX]?.transfer(saved, &mut bytes)?;
        F::Value::decode(&bytes)
    }
}
