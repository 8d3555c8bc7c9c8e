//! Neighbour queries over a realm's entities.

use super::{EntityId, RealmId, Sim, SimError};
use crate::host::AgentStorage;
use crate::space::{Neighbour, Neighbours, Upkeep, UpkeepStats};

impl<S: AgentStorage> Sim<S> {
    /// Makes `realm` keep a copy of its entities' positions for neighbour queries, or replaces the
    /// settings of that copy. Entities that are there already are read at the next tick.
    pub fn enable_neighbours(&mut self, realm: RealmId, upkeep: Upkeep) -> Result<(), SimError> {
        let state = &mut self.state;
        state
            .neighbours
            .enable(realm, upkeep, &state.realms, &mut state.movement)
    }

    /// Frees the copy that [`enable_neighbours`](Self::enable_neighbours) made, if there is one.
    pub fn disable_neighbours(&mut self, realm: RealmId) -> Result<(), SimError> {
        self.state.realms.get(realm)?;
        self.state.neighbours.disable(realm);
        if !self.state.copies_positions() {
            self.state.scanned = Default::default();
        }
        Ok(())
    }

    /// Queries the entities of `realm`, of every tier and asleep or not, where the last tick
    /// boundary saw them. One that has been despawned since is still found.
    pub fn neighbours(&self, realm: RealmId) -> Result<Neighbours<'_, S>, SimError> {
        self.state.realms.get(realm)?;
        Ok(Neighbours::new(self.state.neighbours.index(realm)?))
    }

    /// The counters of the neighbour index of `realm`.
    pub fn upkeep_stats(&self, realm: RealmId) -> Result<UpkeepStats, SimError> {
        self.state.realms.get(realm)?;
        Ok(self.state.neighbours.index(realm)?.stats())
    }

    /// Replaces the category mask of `entity`. Queries see it from the next tick on.
    pub fn set_categories(&mut self, entity: S::Entity, categories: u32) -> Result<(), SimError> {
        self.state.set_categories(self.slot(entity)?, categories);
        Ok(())
    }
}

impl<S: AgentStorage> Neighbour<S> {
    /// The host's handle for the entity.
    #[inline]
    pub fn entity(&self) -> S::Entity {
        S::from_bits(self.entry.handle)
    }

    /// The entity's stable id.
    #[inline]
    pub fn id(&self) -> EntityId {
        EntityId::new(self.entry.id)
    }
}
