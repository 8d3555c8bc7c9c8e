//! Saving queued edits.

use serde::{Deserialize, Serialize};

use super::{Batch, Declaration, Domain, Op, Operation, WritePolicy};
use crate::save::SaveError;
use crate::tile::save::check_schema;
use crate::tile::{Dirty, Field, FieldMask, FieldVisitor, Schema, Value};

/// The [fills](Op::fill) that wait in a [`Batch`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedBatch(Versions);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Versions {
    V1 { schema: u64, fills: Vec<Fill> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fill {
    name: String,
    domain: Domain,
    margin: u32,
    field: FieldMask,
    value: Vec<u8>,
    dirty: Dirty,
    policy: WritePolicy,
}

impl<S: Schema> Batch<S> {
    /// The queue. It must hold only [fills](Op::fill) and [sets](Self::set), which have no code.
    pub fn save(&self) -> Result<SavedBatch, SaveError> {
        let fill = |it: &Declaration| {
            let value = it.fill_value();
            Ok(Fill {
                value: value
                    .ok_or_else(|| SaveError::Code(it.name().to_owned()))?
                    .to_vec(),
                name: it.name().to_owned(),
                domain: it.domain.clone(),
                margin: it.margin,
                field: it.writes,
                dirty: it.dirty,
                policy: it.policy,
            })
        };
        Ok(SavedBatch(Versions::V1 {
            schema: S::FINGERPRINT,
            fills: self
                .declarations()
                .map(fill)
                .collect::<Result<_, SaveError>>()?,
        }))
    }

    /// Replaces the queue with a saved one. Its operations have no tickets.
    pub fn restore(&mut self, saved: &SavedBatch) -> Result<(), SaveError> {
        let Versions::V1 { schema, fills } = &saved.0;
        check_schema::<S>(*schema)?;
        let mut batch = Self::new();
        for fill in fills {
            let mut rebuild = Rebuild(fill, None);
            S::visit(&mut rebuild);
            batch.push(rebuild.1.ok_or(SaveError::Invalid("the queued edits"))?);
        }
        *self = batch;
        Ok(())
    }
}

struct Rebuild<'a, S: Schema>(&'a Fill, Option<Operation<S, ()>>);

impl<S: Schema> FieldVisitor<S> for Rebuild<'_, S> {
    fn field<F: Field<Schema = S>>(&mut self) {
        let fill = self.0;
        if fill.field == F::MASK && fill.value.len() == F::Value::BYTES {
            let op = Op::new(fill.name.clone(), fill.domain.clone());
            let op = op.margin(fill.margin).dirty(fill.dirty).policy(fill.policy);
            self.1 = F::Value::decode(&fill.value).map(|value| op.fill::<F>(value));
        }
    }
}
