//! Saving a simulation, and restoring it on any host.

pub(super) mod capture;
pub(super) mod rebuild;
mod slots;

use serde::{Deserialize, Serialize};

use super::versions::versions;
use super::{SaveError, v1, v2};
use crate::host::{AgentStorage, Presence};
use crate::sim::state::{NeighbourHints, State};
use crate::sim::{EntityId, Sim};
use crate::space::Sealed;
use crate::tier::{ClusterHints, VisitClocks};
use crate::trace::span;

/// Raise it whenever [`SimHints`] or a type in it changes, or what they mean: which bucket a slot
/// is in, say, or how clusters are numbered.
const REVISION: u32 = 1;

/// What decides in which tick an entity is visited or falls asleep, and the order of hits.
#[derive(Debug, Serialize, Deserialize)]
struct SimHints {
    gaps: Vec<Gap>,
    sweep_cursor: u32,
    /// In the order of the saved dispatches.
    clocks: Vec<VisitClocks>,
    clusters: Vec<ClusterHints>,
    neighbours: NeighbourHints,
}

/// A slot that is not live. The saved entities fill the other slots in order.
#[derive(Debug, Serialize, Deserialize)]
struct Gap {
    /// The live slots between the previous gap and this one.
    live_before: u32,
    /// An entity that has left, but keeps its place until the next tick.
    departed: Option<Box<v2::sim::Entity>>,
}

/// The state of a [`Sim`]: its realms, cells, tiers, sleep, timers, pins, owed time, neighbour
/// indexes and waiting requests. It names entities by stable id, and is the same on every host.
#[derive(Clone, Debug)]
pub struct SavedSim(v2::sim::Sim);

versions!(SavedSim: v1::sim::Body => v2::sim::Sim);

impl SavedSim {
    /// The number of the tick in which it was saved.
    pub fn tick(&self) -> u64 {
        self.0.header.tick
    }

    /// The entities that a restore needs.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.0.entities.iter().map(|it| it.id)
    }
}

impl<S: AgentStorage> Sim<S> {
    /// The simulation's state, at any point between two calls. Saving changes no result.
    ///
    /// Afterwards [`entities`](Self::entities) lists exactly the saved entities: save their
    /// components under those ids. One that has only asked to be tracked has no id yet.
    pub fn save(&mut self, world: &mut S::World) -> Result<SavedSim, SaveError> {
        span!("tierra::save");
        self.catch_up(world)?;
        capture::capture(State::of(self)).map(SavedSim)
    }

    /// Replaces the state with a saved one. `entities` pairs each saved id with the entity that
    /// stands for it now, in any order. All others stop being tracked.
    ///
    /// Realms and grids come from the save, and [`Settings`](crate::sim::Settings) stay as they
    /// are. Wakers stay valid, and so do dispatches and readers unless the save lacks their realm.
    /// A dispatch is matched by name, before or after this call, and owes what it owed even if it
    /// is registered with other rates.
    ///
    /// A save of this release resumes tick for tick. One of another release loses nothing, but an
    /// entity's next visit may come up to a period sooner or later, and idle counts start again.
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
        let mut handles = entities
            .into_iter()
            .map(live)
            .collect::<Result<Vec<_>, _>>()?;
        handles.sort_unstable_by_key(|it| it.0);
        let rebuild = |hints| {
            let (mut state, is_planar) = (self.blank_state(), <S::Point as Sealed>::PLANAR);
            rebuild::rebuild(&mut state, &saved.0, hints, &handles, is_planar).map(|()| state)
        };
        let hints = saved.0.hints.open::<SimHints>(REVISION);
        let state = match rebuild(hints.as_ref()) {
            // Hints that do not fit the facts are no reason to lose a save.
            Err(SaveError::Invalid(_)) if hints.is_some() => rebuild(None),
            outcome => outcome,
        }?;
        self.replace_state(world, state);
        Ok(())
    }
}
