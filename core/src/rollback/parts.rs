//! The parts of a running game, whatever the schemas of its tile worlds.

use std::fmt;

use super::RollbackError;
use super::land::{Game, Land, Settled};
use crate::agent::{AgentHost, AgentReport, Agents, Boards};
use crate::host::AgentStorage;
use crate::sim::Sim;
use crate::tile::{self, Schema};

/// Lends a game to one call: its world and simulation, and its tile worlds with their agents.
///
/// Name the same parts in the same order in every call and on every peer. All agents of the
/// simulation must be among them.
#[must_use]
pub struct Parts<'a, S: AgentStorage> {
    pub(super) game: Game<'a, S>,
    pub(super) lands: Vec<Box<dyn Land<S> + 'a>>,
    /// The report for all realms of each [`Boards`].
    pub(super) reports: Vec<&'a mut AgentReport<S::Entity>>,
}

impl<'a, S: AgentStorage> Parts<'a, S> {
    /// A game that has no tiles so far.
    pub fn new(world: &'a mut S::World, sim: &'a mut Sim<S>) -> Self {
        Self {
            game: Game { sim, world },
            lands: Vec::new(),
            reports: Vec::new(),
        }
    }

    /// Adds a tile world on which no agents walk.
    pub fn tiles<T: Schema>(mut self, tiles: &'a mut tile::World<T>) -> Self {
        self.lands.push(Box::new(Settled { tiles, crowd: None }));
        self
    }

    /// Adds agents, and the tile world that they walk on.
    pub fn agents<T: Schema>(
        mut self,
        agents: &'a mut Agents<S, T>,
        tiles: &'a mut tile::World<T>,
    ) -> Self
    where
        S: AgentHost,
    {
        let crowd = Some(agents as _);
        self.lands.push(Box::new(Settled { tiles, crowd }));
        self
    }

    /// Adds every tile world of `boards` with its agents, in order of realm.
    pub fn boards<T: Schema>(mut self, boards: &'a mut Boards<S, T>) -> Self
    where
        S: AgentHost,
    {
        self.reports.push(&mut boards.report);
        (boards.boards.values_mut())
            .fold(self, |parts, (agents, tiles)| parts.agents(agents, tiles))
    }

    /// Checks that the parts belong together, and takes in the host's despawns.
    pub(super) fn catch_up(&mut self) -> Result<(), RollbackError> {
        let sim = &mut *self.game.sim;
        let (subscribers, mut crowds) = (sim.subscribers().len(), 0);
        for land in &self.lands {
            crowds += usize::from(land.has_crowd_of(sim)?);
        }
        match crowds == subscribers {
            true => Ok(sim.catch_up(self.game.world)?),
            false => Err(RollbackError::Mismatch(
                "the simulation has agents that are not among them",
            )),
        }
    }
}

impl<S: AgentStorage> fmt::Debug for Parts<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = f.debug_struct("Parts");
        parts.field("sim", &self.game.sim).finish_non_exhaustive()
    }
}
