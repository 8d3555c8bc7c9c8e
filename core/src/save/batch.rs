//! Saving queued edits.

use super::migration::{Matching, schema_of};
use super::v2::tiles as v2;
use super::versions::versions;
use super::{Migration, SaveError, v1};
use crate::tile::{Batch, Declaration, Dirty, Field, FieldVisitor, Op, Schema};
use crate::util::ensure;

/// The [fills](Op::fill) that wait in a [`Batch`].
#[derive(Clone, Debug)]
pub struct SavedBatch(v2::Batch);

versions!(
    SavedBatch: V1 { schema: u64, fills: Vec<v1::tiles::Fill> }
    as V1 { schema, fills } => v1::tiles::batch(schema, fills), v2::Batch
);

impl<S: Schema> Batch<S> {
    /// The queue. It must hold only [fills](Op::fill) and [sets](Self::set), which have no code.
    pub fn save(&self) -> Result<SavedBatch, SaveError> {
        let fill = |it: &Declaration| {
            let (name, value) = (it.name().to_owned(), it.fill_value());
            Ok(v2::Fill {
                value: value.ok_or_else(|| SaveError::Code(name.clone()))?.to_vec(),
                name,
                domain: it.domain().clone(),
                margin: it.margin(),
                field: it.writes(),
                dirty: it.dirty(),
                policy: it.policy(),
            })
        };
        let fills = self.declarations().map(fill);
        Ok(SavedBatch(v2::Batch {
            schema: schema_of::<S>(),
            fills: fills.collect::<Result<_, SaveError>>()?,
        }))
    }

    /// Replaces the queue with a saved one. Its operations have no tickets. Fields are matched by
    /// name, as in [`World::restore`](crate::tile::World::restore).
    pub fn restore(&mut self, saved: &SavedBatch) -> Result<(), SaveError> {
        self.restore_with(saved, &Migration::new())
    }

    /// As [`restore`](Self::restore), for a schema that has dropped, renamed or retyped fields. A
    /// fill of a discarded field is left out.
    pub fn restore_with(
        &mut self,
        saved: &SavedBatch,
        migration: &Migration<S>,
    ) -> Result<(), SaveError> {
        let (matching, mut batch) = (&migration.matching(&saved.0.schema)?, Self::new());
        for fill in &saved.0.fills {
            ensure(matching.fits(fill.field, &fill.value), PART)?;
            let mut requeue = Requeue {
                fill,
                matching,
                batch: &mut batch,
                is_valid: true,
            };
            S::visit(&mut requeue);
            ensure(requeue.is_valid, PART)?;
        }
        *self = batch;
        Ok(())
    }
}

const PART: &str = "the queued edits";

/// Queues a saved fill for each field that its own has become.
struct Requeue<'a, S: Schema> {
    fill: &'a v2::Fill,
    matching: &'a Matching<'a, S>,
    batch: &'a mut Batch<S>,
    is_valid: bool,
}

impl<S: Schema> FieldVisitor<S> for Requeue<'_, S> {
    fn field<F: Field<Schema = S>>(&mut self) {
        let (fill, matching) = (self.fill, self.matching);
        if !matching.mask(fill.field).contains::<F>() {
            return;
        }
        let fields = Dirty::fields(matching.mask(fill.dirty.field_mask()));
        let op = Op::new(fill.name.clone(), fill.domain.clone())
            .margin(fill.margin)
            .dirty(fields | Dirty::tags(fill.dirty.tag_bits()))
            .policy(fill.policy);
        match matching.value::<F>(&fill.value) {
            Some(value) => _ = self.batch.push(op.fill::<F>(value)),
            None => self.is_valid = false,
        }
    }
}
