//! Entity deltas, for renderers and for a server's clients.

use super::{RealmId, Sim, SimError};
use crate::delta::{EntityReader, Sighting};
use crate::host::AgentStorage;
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
}
