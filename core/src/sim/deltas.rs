//! Entity deltas, for renderers and for a server's clients.

use super::state::State;
use super::{RealmId, Sim, SimError};
use crate::delta::{EntityFeed, EntityReader, Sighting, Standing};
use crate::host::{AgentStorage, Rebin, RowSink, Rows};
use crate::ids::HostIndex;
use crate::space::Coords;
use crate::tier::Zone;

impl<S: AgentStorage> Sim<S> {
    /// A reader of the entities in `area`, or in all of `realm` for `None`. It needs
    /// [`Settings::deltas`](super::Settings::deltas).
    pub fn reader(
        &self,
        realm: RealmId,
        area: impl Into<Option<Zone>>,
    ) -> Result<EntityReader, SimError> {
        let feed = self.state.feed.as_ref().ok_or(SimError::DeltasOff)?;
        feed.reader(realm, area.into())
            .ok_or(SimError::UnknownRealm(realm))
    }

    /// The host's entity for a sighting, if it is still tracked. Unlike
    /// [`entity`](Self::entity), it needs no index.
    pub fn resolve(&self, sighting: &Sighting) -> Option<S::Entity> {
        let (roster, slot) = (&self.state.roster, sighting.slot);
        let same = roster.holds(slot, sighting.id);
        same.then(|| S::from_bits(roster.handle(slot)))
    }

    /// Publishes the simulation and the host's positions as they are, after the parts were replaced
    /// or rewound. Readers get the difference from what they have shown.
    #[allow(dead_code, reason = "only some features replace a simulation's state")]
    pub(crate) fn republish(&mut self, world: &mut S::World) {
        let state = &mut self.state;
        let Some(feed) = &mut state.feed else { return };
        let realms = state.realms.iter().map(|it| (it.id(), it.grid().clone()));
        state.scanned.forget_all();
        feed.review(state.roster.ids().len(), realms.collect());
        (self.storage).scan(world, Rows::All, &mut Rebin::new(feed, f64::INFINITY, true));
        state.publish_deltas();
    }
}

impl State {
    /// Shows readers the positions that were observed, and this boundary's arrivals.
    pub(super) fn publish_deltas(&mut self) {
        let Some(feed) = &mut self.feed else { return };
        let (roster, cells) = (&self.roster, self.realms.cells());
        let arrivals = self.movement.arrivals().iter();
        let arrivals = arrivals.map(|step| (step.slot, step.realm, step.cell));
        let standing = |slot| {
            let cell = cells
                .holding(slot)
                .filter(|_| roster.live().contains(slot))?;
            Some(Standing {
                id: roster.id(slot),
                categories: roster.categories(slot),
                realm: cell.realm,
                cell: cell.cell,
            })
        };
        let slot_of = |index| roster.at_index(index);
        feed.publish(
            self.time.tick,
            &mut self.scanned,
            arrivals,
            slot_of,
            standing,
        );
    }
}

impl<S: AgentStorage> RowSink<S> for EntityFeed {
    fn strayed(&mut self, _: HostIndex, _: S::Point, _: &mut S::Point) {}

    fn copy_row(&mut self, index: HostIndex, position: S::Point) {
        if Coords::of(position).is_finite() {
            self.observe(index, position);
        }
    }

    #[inline]
    fn copy_rows(&mut self, indices: &[HostIndex], positions: &[S::Point]) {
        for (&index, &position) in indices.iter().zip(positions) {
            RowSink::<S>::copy_row(self, index, position);
        }
    }
}
