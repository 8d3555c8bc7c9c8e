//! The queue of operations.

use std::sync::Arc;

use super::operation::Queued;
use super::{
    Declaration, EditError, Execution, Op, Operation, Plan, PlanError, Ticket, TicketError,
};
use crate::tile::{Coord, Field, Schema, World};

/// A queue of [operations](Op) that are checked together, and then all run or none does.
///
/// The outcome always equals that of running them one after another in the order of the queue.
#[derive(Debug)]
pub struct Batch<S: Schema> {
    pub(super) operations: Vec<Queued<S>>,
}

impl<S: Schema> Batch<S> {
    /// An empty batch.
    pub fn new() -> Self {
        Self {
            operations: Vec::new(),
        }
    }

    /// Queues an operation, and returns the claim on its results.
    pub fn push<T>(&mut self, operation: Operation<S, T>) -> Ticket<T> {
        self.operations.push(operation.queued);
        operation.ticket
    }

    /// Queues an exclusive [fill](Op::fill) of one tile, named after the field.
    pub fn set<F: Field<Schema = S>>(
        &mut self,
        at: impl Into<Coord>,
        value: F::Value,
    ) -> Ticket<()> {
        self.push(Op::new(F::NAME, at.into()).fill::<F>(value))
    }

    /// Moves all of `other` to the end of this queue. Systems that run side by side can each fill
    /// a batch of their own, to be joined in a fixed order.
    pub fn append(&mut self, other: &mut Self) {
        self.operations.append(&mut other.operations);
    }

    /// The number of queued operations.
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    /// Whether nothing is queued.
    pub fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    /// What is queued, in order.
    pub fn declarations(&self) -> impl ExactSizeIterator<Item = &Declaration> {
        self.operations
            .iter()
            .map(|operation| &operation.declaration)
    }

    /// Discards the operation at `index`, if there is one. Later ones move up.
    pub fn remove(&mut self, index: usize) -> Option<Declaration> {
        (index < self.len()).then(|| self.operations.remove(index).declaration)
    }

    /// Discards every operation.
    pub fn clear(&mut self) {
        self.operations.clear();
    }

    /// Checks the batch against a world and orders its work. It changes neither, so after a
    /// rejection you can [`remove`](Self::remove) an operation and plan again.
    pub fn plan<'a>(&'a mut self, world: &'a mut World<S>) -> Result<Plan<'a, S>, PlanError> {
        Plan::new(self, world)
    }

    /// Plans and executes the batch, which leaves it empty. A rejected batch is emptied too, since
    /// it would be rejected again; one that only waits for the store is kept.
    pub fn apply(&mut self, world: &mut World<S>, execution: Execution) -> Result<(), EditError> {
        if self.is_empty() {
            return Ok(());
        }
        let error = match self.plan(world) {
            Ok(plan) => return Ok(plan.execute(execution)?),
            Err(error) => error,
        };
        let rejection = TicketError::Rejected(Arc::new(error.clone()));
        for mut operation in self.operations.drain(..) {
            operation.work.fail(rejection.clone());
        }
        Err(error.into())
    }
}

impl<S: Schema> Default for Batch<S> {
    fn default() -> Self {
        Self::new()
    }
}
