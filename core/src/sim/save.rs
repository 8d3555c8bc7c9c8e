//! Saving a simulation, and restoring it on any host.

use super::{EntityId, Sim};
use crate::host::{AgentStorage, MarkerChange, Presence, Rows};
use crate::save::{SaveError, SavedSim};
use crate::trace::span;

impl<S: AgentStorage> Sim<S> {
    /// The simulation's state, at any point between two calls. Saving changes no result.
    ///
    /// Afterwards [`entities`](Self::entities) lists exactly the saved entities: save their
    /// components under those ids. One that has only asked to be tracked has no id yet.
    pub fn save(&mut self, world: &mut S::World) -> Result<SavedSim, SaveError> {
        span!("tierra::save");
        self.catch_up(world)?;
        Ok(self.state.save())
    }

    /// Replaces the state with a saved one. `entities` pairs each saved id with the entity that
    /// stands for it now, in any order. All others stop being tracked.
    ///
    /// Realms and grids come from the save, and [`Settings`](super::Settings) stay as they are.
    /// Wakers stay valid, and so do dispatches and readers unless the save lacks their realm. A
    /// dispatch is matched by name, before or after this call, and owes what it owed even if it is
    /// registered with other rates.
    pub fn restore(
        &mut self,
        world: &mut S::World,
        saved: &SavedSim,
        entities: impl IntoIterator<Item = (EntityId, S::Entity)>,
    ) -> Result<(), SaveError> {
        span!("tierra::restore");
        self.storage.bind(world)?;
        let live = |(id, entity)| match self.storage.presence(world, entity) {
            Presence::Gone => Err(SaveError::MissingEntity(id)),
            _ => Ok((id, S::to_bits(entity))),
        };
        let handles = entities.into_iter().map(live).collect::<Result<_, _>>()?;
        let state = (self.state).restored(saved, handles, super::is_single::<S::Point>())?;

        for (_, entity) in self.entities().collect::<Vec<_>>() {
            self.storage.detach(world, entity);
        }
        let mut old = std::mem::replace(&mut self.state, state);
        self.state.succeed(&mut old);
        self.report = super::Report::default();
        let (roster, marked) = (&self.state.roster, self.state.settings.marked());
        let mut markers = Vec::new();
        for slot in roster.live.iter_from(0) {
            let entity = S::from_bits(roster.handles[slot as usize]);
            // A hook of the game's may despawn one entity as another is attached.
            if self.storage.presence(world, entity) == Presence::Gone {
                self.batches.departures.push(entity);
                continue;
            }
            self.storage.attach(world, entity);
            if let to @ Some(_) = roster.lanes[slot as usize].marker(marked) {
                markers.push(MarkerChange {
                    entity,
                    from: None,
                    to,
                });
            }
        }
        self.storage.mark(world, &markers);
        self.drop_departed(world);
        let rows = match self.state.journal {
            Some(_) => self.list_rows(world, Rows::All),
            None => Vec::new(),
        };
        self.state.republish(old, rows);
        Ok(())
    }
}
