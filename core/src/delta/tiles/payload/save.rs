//! A frame's serialised form.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::{Part, TileDelta};
use crate::delta::Frame;
use crate::tile::{Bounds, ChunkKey, Field, FieldVisitor, Schema, Shape, Value};
use crate::util::{Invalid, ensure};

const PART: &str = "the patches of a frame";

#[derive(Serialize, Deserialize)]
enum Versions {
    V1(Body),
}

#[derive(Serialize, Deserialize)]
struct Body {
    schema: u64,
    base: Option<u64>,
    version: u64,
    shape: Shape,
    area: Option<Bounds>,
    evicted: Vec<Bounds>,
    /// For each field, its boxes and all their values.
    fields: Vec<(Vec<Bounds>, ByteBuf)>,
}

impl Body {
    /// The chunk that holds all of `bounds`.
    fn chunk(&self, bounds: Bounds) -> Result<ChunkKey, Invalid> {
        let key = self.shape.chunk_of(bounds.min());
        let key = key.filter(|&key| self.shape.chunk_of(bounds.max()) == Some(key));
        key.ok_or(Invalid(PART))
    }
}

impl<S: Schema> Serialize for Frame<S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        let mut fields = vec![(Vec::new(), ByteBuf::new()); S::FIELDS.len()];
        self.for_each_patch(|field, bounds, values| {
            fields[field].0.push(bounds);
            fields[field].1.extend(values);
        });
        let body = Body {
            schema: S::FINGERPRINT,
            base: self.base,
            version: self.version,
            shape: self.shape,
            area: self.area,
            evicted: self.evicted().map(|(_, bounds)| bounds).collect(),
            fields,
        };
        Versions::V1(body).serialize(serializer)
    }
}

struct Decode<'a, S: Schema>(&'a Body, TileDelta<S>, Result<(), Invalid>);

impl<S: Schema> Decode<'_, S> {
    fn try_field<F: Field<Schema = S>>(&mut self) -> Result<(), Invalid> {
        let ((boxes, bytes), mut offset) = (&self.0.fields[F::INDEX], 0);
        for &bounds in boxes {
            let (field, chunk) = (F::INDEX, self.0.chunk(bounds)?);
            self.1.parts.push(Part {
                field,
                chunk,
                bounds,
                offset,
            });
            offset = offset.saturating_add(bounds.tile_count() as usize);
        }
        ensure(
            offset.checked_mul(F::Value::BYTES) == Some(bytes.len()),
            PART,
        )?;
        let values = bytes.chunks_exact(F::Value::BYTES).map(F::Value::decode);
        let values = values.collect::<Option<Box<[_]>>>().ok_or(Invalid(PART))?;
        self.1.value_bytes += size_of_val(&*values);
        *F::column_mut(&mut self.1.values) = values;
        Ok(())
    }
}

impl<S: Schema> FieldVisitor<S> for Decode<'_, S> {
    fn field<F: Field<Schema = S>>(&mut self) {
        if self.2.is_ok() {
            self.2 = self.try_field::<F>();
        }
    }
}

fn decode<S: Schema>(body: &Body) -> Result<Frame<S>, Invalid> {
    ensure(body.fields.len() == S::FIELDS.len(), PART)?;
    let evicted = body.evicted.iter().map(|&it| Ok((body.chunk(it)?, it)));
    let delta = TileDelta {
        parts: Vec::new(),
        evicted: evicted.collect::<Result<_, Invalid>>()?,
        values: S::Columns::default(),
        value_bytes: 0,
    };
    let mut decode = Decode(body, delta, Ok(()));
    S::visit(&mut decode);
    decode.2?;
    ensure(
        decode.1.parts.is_sorted_by_key(|it| (it.field, it.chunk)),
        PART,
    )?;
    Ok(Frame {
        base: body.base,
        version: body.version,
        shape: body.shape,
        area: body.area,
        tiles: decode.1.into(),
    })
}

impl<'de, S: Schema> Deserialize<'de> for Frame<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Versions::V1(body) = Versions::deserialize(deserializer)?;
        let (expected, found) = (S::FINGERPRINT, body.schema);
        if found != expected {
            return Err(D::Error::custom(format_args!(
                "the frame has another tile schema: its fingerprint is {found:#x}, not {expected:#x}"
            )));
        }
        let explain = |Invalid(part)| D::Error::custom(format_args!("{part} are inconsistent"));
        decode(&body).map_err(explain)
    }
}
