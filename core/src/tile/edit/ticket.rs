//! Carries an operation's results back to the system that queued it.

use std::sync::{Arc, Mutex, PoisonError};

use super::PlanError;
use crate::tile::ChunkKey;

/// Why a [`Ticket`] has no results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// The operation is still queued.
    #[error("the operation has not run yet")]
    Pending,
    /// Its batch was rejected, and wrote nothing.
    #[error("the operation's batch was rejected: {0}")]
    Rejected(Arc<PlanError>),
    /// It was removed or dropped, or its batch panicked.
    #[error("the operation was discarded")]
    Discarded,
    /// The results were taken earlier.
    #[error("the results were already taken")]
    Taken,
}

type Outcome<T> = Result<Vec<(ChunkKey, T)>, TicketError>;

/// A claim on one operation's results. They wait for as long as the ticket lives; drop it if you
/// do not want them.
#[derive(Debug)]
pub struct Ticket<T>(Arc<Mutex<Outcome<T>>>);

impl<T> Ticket<T> {
    /// Whether the operation is still queued.
    pub fn is_pending(&self) -> bool {
        let outcome = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        matches!(*outcome, Err(TicketError::Pending))
    }

    /// What the operation returned for each chunk of its domain, in key order.
    pub fn take(&self) -> Result<Vec<(ChunkKey, T)>, TicketError> {
        let mut outcome = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*outcome {
            Ok(_) => std::mem::replace(&mut outcome, Err(TicketError::Taken)),
            Err(error) => Err(error.clone()),
        }
    }
}

/// The operation's end of a ticket. However it goes away, the ticket stops being pending.
pub(super) struct Promise<T>(Option<Arc<Mutex<Outcome<T>>>>);

impl<T> Promise<T> {
    pub(super) fn new() -> (Self, Ticket<T>) {
        let shared = Arc::new(Mutex::new(Err(TicketError::Pending)));
        (Self(Some(Arc::clone(&shared))), Ticket(shared))
    }

    /// Settles the ticket the first time. `outcome` is not called if nobody holds the ticket.
    pub(super) fn settle(&mut self, outcome: impl FnOnce() -> Outcome<T>) {
        if let Some(shared) = self.0.take().filter(|shared| Arc::strong_count(shared) > 1) {
            let outcome = outcome();
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = outcome;
        }
    }
}

impl<T> Drop for Promise<T> {
    fn drop(&mut self) {
        self.settle(|| Err(TicketError::Discarded));
    }
}
