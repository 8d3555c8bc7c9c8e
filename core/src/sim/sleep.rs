//! Waking entities, and sending them to sleep.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::state::{Inbox, Request};
use super::{Sim, SimError};
use crate::host::AgentStorage;

impl<S: AgentStorage> Sim<S> {
    /// Wakes the cluster of `entity` at the next tick, and restarts its idle count. With sleep off,
    /// it does nothing.
    pub fn wake(&self, entity: S::Entity) -> Result<(), SimError> {
        self.post(Request::Wake, entity)
    }

    /// As [`wake`](Self::wake), when the tick numbered `tick` begins. An entity can have several
    /// such timers.
    pub fn wake_at(&self, entity: S::Entity, tick: u64) -> Result<(), SimError> {
        self.post(Request::WakeAt(tick), entity)
    }

    /// Sends `entity`, and no other, to sleep at the next tick. A wake in the same tick wins.
    pub fn sleep(&self, entity: S::Entity) -> Result<(), SimError> {
        self.state.sleep.as_ref().ok_or(SimError::SleepOff)?;
        self.post(Request::Sleep, entity)
    }

    /// A handle with which any thread can wake entities, without borrowing the simulation.
    pub fn waker(&self) -> Waker<S> {
        Waker {
            inbox: self.state.requests.inbox().clone(),
            storage: PhantomData,
        }
    }
}

/// Wakes a simulation's entities from any thread.
pub struct Waker<S> {
    inbox: Arc<Inbox>,
    storage: PhantomData<fn() -> S>,
}

impl<S: AgentStorage> Waker<S> {
    /// As [`Sim::wake`]. An entity that is not tracked at the next tick is passed over.
    pub fn wake(&self, entity: S::Entity) {
        self.inbox.post(Request::Wake, S::to_bits(entity));
    }
}

impl<S> Clone for Waker<S> {
    fn clone(&self) -> Self {
        Self {
            inbox: self.inbox.clone(),
            storage: PhantomData,
        }
    }
}

impl<S> fmt::Debug for Waker<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waker").finish_non_exhaustive()
    }
}
