//! The tasks that most schedules need.

use super::{Cadence, Task};
use crate::delta::Collector;
use crate::tile::{Batch, Execution, Schema};

impl<S: Schema, C> Task<S, C> {
    /// A task named `"apply edits"` that [plans and executes](Batch::apply) a batch of your
    /// context at every tick. It fails with an [`EditError`](crate::tile::EditError).
    pub fn apply_edits(
        execution: Execution,
        batch: impl Fn(&mut C) -> &mut Batch<S> + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            "apply edits",
            Cadence::EVERY_TICK,
            move |world, context, _| Ok(batch(context).apply(world, execution)?),
        )
    }

    /// A task named `"publish deltas"` that has a collector of your context
    /// [publish](Collector::publish) at every tick.
    pub fn publish_deltas(
        collector: impl Fn(&mut C) -> &mut Collector<S> + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            "publish deltas",
            Cadence::EVERY_TICK,
            move |world, context, _| {
                collector(context).publish(world)?;
                Ok(())
            },
        )
    }
}
