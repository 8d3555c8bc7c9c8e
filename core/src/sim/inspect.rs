//! What saving and validation need of a simulation. None of it changes a result.

use super::state::State;
use super::{HostError, Sim};
use crate::host::{AgentStorage, Rebin, RowSink, Rows};
use crate::ids::HostIndex;
use crate::space::Coords;

impl State {
    /// The parts of `sim`, to read.
    pub fn of<S: AgentStorage>(sim: &Sim<S>) -> &Self {
        &sim.state
    }
}

/// What the host holds for one attached entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostRow {
    pub index: HostIndex,
    pub position: Coords,
    #[cfg_attr(not(feature = "diagnostics"), expect(dead_code))]
    pub anchor: Coords,
}

impl<S: AgentStorage> RowSink<S> for Vec<HostRow> {
    fn strayed(&mut self, index: HostIndex, position: S::Point, anchor: &mut S::Point) {
        let (position, anchor) = (Coords::of(position), Coords::of(*anchor));
        self.push(HostRow {
            index,
            position,
            anchor,
        });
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

    pub(crate) fn list_rows(&mut self, world: &mut S::World, rows: Rows) -> Vec<HostRow> {
        let mut found = Vec::new();
        // With no reach, every row counts as having strayed.
        (self.storage).scan(world, rows, &mut Rebin::new(&mut found, 0.0, false));
        found
    }
}
