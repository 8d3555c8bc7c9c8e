//! Puts a restored state in the place of a simulation's own, and tells the host.

use super::state::State;
use super::{Report, Sim};
use crate::host::{AgentStorage, MarkerChange, Presence, Rows};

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
        self.attach_all(world);
        if let Some(old) = old.feed {
            self.republish(world, old);
        }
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

    /// Gives the readers of `old` a snapshot of the host's positions.
    fn republish(&mut self, world: &mut S::World, old: crate::delta::EntityFeed) {
        let rows = self.list_rows(world, Rows::All);
        let State {
            feed,
            roster,
            realms,
            time,
            ..
        } = &mut self.state;
        let Some(feed) = feed else { return };
        for slot in roster.live().iter() {
            (realms.realm_of(slot).into_iter()).for_each(|realm| feed.expect(slot, realm));
        }
        for row in rows.iter().filter(|row| row.position.is_finite()) {
            feed.observe(roster.at_index(row.index), row.position);
        }
        let identify = |slot| (roster.id(slot), realms.realm_of(slot));
        feed.publish(time.tick, std::iter::empty(), identify);
        feed.take_over(old);
    }
}
