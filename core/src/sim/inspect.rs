//! What saving and validation need of a simulation. None of it changes a result.

use super::state::State;
use super::{HostError, Sim};
use crate::host::AgentStorage;

impl State {
    /// The parts of `sim`, to read.
    pub fn of<S: AgentStorage>(sim: &Sim<S>) -> &Self {
        &sim.state
    }
}

impl<S: AgentStorage> Sim<S> {
    /// Takes in the clones and despawns that the next tick would find first.
    pub(crate) fn catch_up(&mut self, world: &mut S::World) -> Result<(), HostError> {
        self.storage.bind(world)?;
        self.adopt_copies(world);
        self.notice_departures(world);
        Ok(())
    }
}
