//! Puts a restored state in the place of a simulation's own, and tells the host.

use super::state::State;
use super::{Report, Sim};
use crate::host::{AgentStorage, MarkerChange, Presence};

impl<S: AgentStorage> Sim<S> {
    /// An empty state with this simulation's settings, for a restore to fill.
    pub(crate) fn blank_state(&self) -> State {
        State::new(
            self.state.settings.clone(),
            <S::Point as crate::space::Sealed>::SINGLE,
        )
    }

    /// Goes on from `new`, with the dispatches, wakers, readers and subscriber that the game has.
    pub(crate) fn replace_state(&mut self, world: &mut S::World, new: State) {
        for (_, entity) in self.entities().collect::<Vec<_>>() {
            self.storage.detach(world, entity);
        }
        let old = std::mem::replace(&mut self.state, new);
        let new = &mut self.state;
        (new.dispatches).take_over(&old.dispatches, &new.realms, &new.activities, new.time);
        new.requests.take_over(&old.requests);
        new.change_log = old.change_log;
        new.change_log.discard();
        self.report = Report::default();
        self.timeline = super::rewind::new_timeline();
        self.attach_all(world);
        self.state.feed = old.feed;
        self.state.feed.iter_mut().for_each(|feed| feed.restart());
        self.republish(world);
    }

    fn attach_all(&mut self, world: &mut S::World) {
        let mut markers = Vec::new();
        for slot in self.state.roster.live().iter() {
            let entity = S::from_bits(self.state.roster.handle(slot));
            // A hook of the game's may despawn one entity as another is attached.
            if self.storage.presence(world, entity) == Presence::Gone {
                self.batches.departures.push(entity);
                continue;
            }
            self.storage.attach(world, entity);
            if let to @ Some(_) = self.state.activities.marker(slot) {
                markers.push(MarkerChange {
                    entity,
                    from: None,
                    to,
                });
            }
        }
        self.storage.mark(world, &markers);
        self.drop_departed(world);
    }
}
