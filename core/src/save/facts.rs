//! Shows a checksum the facts that a save would hold, without making one.

use serde::Serialize;

use super::agents;
use super::hints::Hints;
use super::sim::capture::{self, Records};
use super::v2::sim::Fact;
use crate::agent::{AgentHost, Agents};
use crate::host::AgentStorage;
use crate::ids::{EntityId, RealmId, Slot};
use crate::path::Goal;
use crate::sim::Sim;
use crate::sim::state::{Roster, State};
use crate::space::Cell;
use crate::tile::Schema;

/// Takes facts in the form that they have in a file.
pub(crate) trait FactReader {
    /// Takes a struct of sections.
    fn sections(&mut self, sections: &impl Serialize);

    /// Names the section that the next calls of `entity` are about.
    fn open(&mut self, section: &str);

    /// Takes one of an entity's facts. They come in no particular order.
    fn entity(&mut self, id: EntityId, fact: &impl Serialize);

    /// What stands for a goal in place of its number. A number would depend on others' goals.
    fn hash(goal: &Goal) -> u32;
}

/// Passes on the records of the live slots, which are those that a save counts among its facts.
struct Live<'a, R>(&'a Roster, &'a mut R);

impl<R: FactReader> Live<'_, R> {
    #[inline(always)]
    fn show(&mut self, slot: Slot, fact: &impl Serialize) {
        if self.0.live().contains(slot) {
            self.1.entity(self.0.id(slot), fact);
        }
    }
}

impl<R: FactReader> Records for Live<'_, R> {
    #[inline(always)]
    fn entity(&mut self, slot: Slot, _: EntityId, categories: u32, cell: Option<(RealmId, Cell)>) {
        // A hash takes a word at a time, so these go two to a word.
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let place = cell.map(|(realm, it)| [pair(it.x, it.y), pair(it.z, realm.get())]);
        self.show(
            slot,
            &(pair(slot.get(), categories), place.unwrap_or([!0; 2])),
        );
    }

    #[inline(always)]
    fn owed(&mut self, slot: Slot, place: u32, nanos: u64) {
        // The complement keeps the place apart from the number of a fact's variant.
        self.show(slot, &(!place, nanos));
    }

    #[inline(always)]
    fn fact(&mut self, slot: Slot, fact: Fact) {
        self.show(slot, &fact);
    }
}

impl<S: AgentStorage> Sim<S> {
    pub(crate) fn show_facts(&self, reader: &mut impl FactReader) {
        let state = State::of(self);
        reader.open("Entities");
        let others = capture::facts(state, &mut Live(&state.roster, reader));
        reader.sections(&others);
    }
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// It leaves out the components of entities that no tick has made agents yet, since only a
    /// look at every entity would find them.
    pub(crate) fn show_facts<R: FactReader>(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        reader: &mut R,
    ) {
        let facts = self.known_facts(sim, world, R::hash);
        reader.sections(&agents::encode(facts, Hints::default()));
    }
}
