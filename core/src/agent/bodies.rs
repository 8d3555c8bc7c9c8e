//! What game code asks about the room that agents take, and about who is in whose way.

use super::agents::maps;
use super::{AgentError, AgentHost, Agents, LayerId};
use crate::ids::{AgentIndex, EntityId};
use crate::tile::{Bounds, Coord, Schema, World};

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// As [`place`](Self::place), but if the tile is taken, reserved or blocked, the agent gets the
    /// free one that is the fewest steps from it, within `radius` along each axis. Returns its tile.
    pub fn place_near(
        &mut self,
        tiles: &World<T>,
        entity: S::Entity,
        tile: impl Into<Coord>,
        radius: u8,
    ) -> Result<Coord, AgentError> {
        self.check_shape(tiles)?;
        let agent = self.index(entity)?;
        let tile = {
            let maps = maps(&mut self.pathfinders, tiles)?;
            (self.engine.placer(&maps)).vacancy_near(agent, tile.into(), radius)?
        };
        self.place(tiles, entity, tile).map(|()| tile)
    }

    /// Every agent that covers a tile, by layer and then by stable id.
    pub fn all_at(&self, tile: impl Into<Coord>) -> impl Iterator<Item = S::Entity> {
        let mut all = Vec::from_iter(self.engine.board().everyone_at(tile.into()));
        all.sort_unstable_by_key(|&it| self.place_in_pile(it));
        all.into_iter().filter_map(|agent| self.entity(agent))
    }

    /// Orders the agents on one tile.
    pub(super) fn place_in_pile(&self, agent: AgentIndex) -> (LayerId, EntityId) {
        let table = self.engine.table();
        (table.layer(agent), table.record(agent).id)
    }

    /// The tiles that an agent covers, unless it is parked.
    pub fn footprint(&self, entity: S::Entity) -> Result<Option<Bounds>, AgentError> {
        let (agent, table) = (self.index(entity)?, self.engine.table());
        let area = |tile| self.engine.board().area(table.body(agent).class, tile);
        Ok(table.tile(agent).map(area))
    }

    /// Who holds an agent up: the one that it is waiting for, or else the last one by which it was
    /// [obstructed](super::EventKind::Obstructed), until it gets nearer to its goal again.
    pub fn blocker(&self, entity: S::Entity) -> Result<Option<S::Entity>, AgentError> {
        let agent = self.index(entity)?;
        let class = self.engine.table().body(agent).class;
        let paths = self.pathfinders.get(usize::from(class));
        let blocker = paths.and_then(|it| self.engine.blocker(it.last_map(), agent));
        Ok(blocker.and_then(|agent| self.entity(agent)))
    }
}
