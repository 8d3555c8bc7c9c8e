//! Checks the agents' records against the host, the tiles and each other.

use super::edits::agents_in_walls;
use super::table::GONE;
use super::{AgentHost, Agents};
use crate::ids::AgentIndex;
use crate::sim::Sim;
use crate::sim::findings::{Findings, Index, ValidationError};
use crate::tile::{Schema, World};

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// Checks the board, routes, reservations and planner against each other, the tiles and the
    /// host, at any point between two calls. It reads every agent, and changes no result.
    ///
    /// With a correct adapter it can find one mistake of a game's: a position that was moved off
    /// its agent's tile by hand, and not with [`place`](Self::place).
    pub fn validate(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(), ValidationError> {
        let (table, mut found) = (self.engine.table(), Findings::default());
        if !sim.serves(&self.lease) {
            let detail = || "they belong to another simulation".to_owned();
            found.check(false, (Index::Agents, None), detail);
            return found.finish();
        }
        sim.storage.bind(world)?;
        let subject = |agent: AgentIndex| (Index::Agents, Some(table.record(agent).id));
        self.engine.audit(self.pathfinders.len(), |agent, problem| {
            let subject = agent.map_or((Index::Agents, None), subject);
            found.check(false, subject, || problem.to_owned());
        });

        for agent in agents_in_walls(table, tiles, &self.pathfinders, &self.watches) {
            found.check(false, subject(agent), || {
                "stands on a blocked tile".to_owned()
            });
        }

        let is_there = |&agent: &AgentIndex| table.handle(agent) != GONE;
        let entity = |&agent: &AgentIndex| S::from_bits(table.handle(agent));
        // A mirror's position is its original's, which may be between two tiles.
        let is_own = |agent: &AgentIndex| !sim.is_mirror(entity(agent));
        let agents = Vec::from_iter(table.live().iter().filter(is_there).filter(is_own));
        let entities: Vec<_> = agents.iter().map(entity).collect();
        self.peek(sim, world, (&entities, &[]), |at, reading| {
            // A new `Agent` may be on another entity that has been given the same handle.
            let tile = table
                .tile(agents[at])
                .filter(|_| !table.outbox().moved().contains(agents[at]));
            let Some(tile) = tile.filter(|_| reading.enabled && !reading.is_new_agent) else {
                return;
            };
            // A smooth position may still be over a tile that the agent has left.
            let glide = table.strides().glide(agents[at], table.now());
            let written = glide
                .zip(reading.position)
                .map(|(glide, it)| self.layout.between(glide, it));
            let tile =
                (written.and_then(|it| self.layout.tile_on_level(it, Some(tile)))).unwrap_or(tile);
            let under = reading
                .position
                .and_then(|it| self.layout.tile_on_level(it, Some(tile)));
            found.check(under == Some(tile), subject(agents[at]), || {
                format!(
                    "has tile {tile}, but its position is over {under:?}; teleport with `place`"
                )
            });
        });
        found.finish()
    }
}
