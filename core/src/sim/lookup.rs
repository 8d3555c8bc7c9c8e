//! What agents' orders need to know of one entity that need not be an agent.

use super::{RealmId, Sim};
use crate::host::{AgentStorage, Entities, Rebin, RowSink};
use crate::ids::HostIndex;

/// Keeps the position of the one row that a probe shows, and leaves its anchor alone.
struct Glance<P>(Option<P>);

impl<S: AgentStorage> RowSink<S> for Glance<S::Point> {
    fn strayed(&mut self, _: HostIndex, _: S::Point, _: &mut S::Point) {}

    fn copy_row(&mut self, _: HostIndex, position: S::Point) {
        self.0 = Some(position);
    }

    fn copy_rows(&mut self, _: &[HostIndex], positions: &[S::Point]) {
        self.0 = positions.first().copied();
    }
}

impl<S: AgentStorage> Sim<S> {
    /// What the position component of a tracked entity holds now. The host must be bound.
    pub(crate) fn glance(&mut self, world: &mut S::World, handle: u64) -> Option<S::Point> {
        let mut glance = Glance(None);
        let mut rebin = Rebin::new(&mut glance, f64::INFINITY, true);
        (self.storage).probe(world, Entities::new(&[handle]), &mut rebin);
        glance.0
    }

    /// The categories of a tracked entity, with any change since the last tick.
    pub(crate) fn categories_of(&self, handle: u64) -> Option<u32> {
        let roster = &self.state.roster;
        Some(roster.categories(roster.slot(handle)?))
    }

    /// Whether the neighbour queries of `realm` can find an entity yet.
    pub(crate) fn is_indexed(&self, realm: RealmId, handle: u64) -> bool {
        let index = self.state.neighbours.index(realm).ok();
        let place = index.zip(self.state.roster.slot(handle));
        place.is_some_and(|(index, slot)| index.get(slot).is_some())
    }
}
