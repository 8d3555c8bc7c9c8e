//! Reads back what the host holds, for a validation.

use super::Sim;
use crate::host::{AgentStorage, Rebin, RowSink, Rows};
use crate::ids::HostIndex;
use crate::space::Coords;

/// What the host holds for one attached entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostRow {
    pub index: HostIndex,
    pub position: Coords,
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
    pub(crate) fn list_rows(&mut self, world: &mut S::World, rows: Rows) -> Vec<HostRow> {
        let mut found = Vec::new();
        // With no reach, every row counts as having strayed.
        (self.storage).scan(world, rows, &mut Rebin::new(&mut found, 0.0, false));
        found
    }
}
