//! Agents that have crossed the line into a crowd, and wait off the board for room.
//!
//! While any do, the agents around them are mirrored as packed. Nobody can push those, so the rest of
//! the stream queues on its own side.

use std::collections::BTreeSet;

use super::border::Border;
use super::letter::Mirror;
use crate::agent::mirrors::Gait;
use crate::agent::travel::Room;
use crate::save::SaveHost;
use crate::sim::EntityId;
use crate::tile::Coord;

/// How many tiles from its taken tile an agent that is handed over may be put down. It is as far as
/// an agent is moved that a wall is built on.
pub(super) const LANDING_RADIUS: u8 = 8;

/// Where both sides of the line are packed, each would wait for the other. So there, mirrors can be
/// pushed in one of so many ticks.
const STANDOFF: u64 = 16;

/// The blocks of 8 × 8 tiles at which agents wait, and those beside them.
pub(super) struct Packed(BTreeSet<[i32; 3]>);

impl Packed {
    pub fn around<E>(wishes: &[(E, Coord)]) -> Self {
        let around = |[x, y, z]: [i32; 3]| {
            (0..27).map(move |at| [x + at % 3 - 1, y + at / 3 % 3 - 1, z + at / 9 - 1])
        };
        let blocks = BTreeSet::from_iter(wishes.iter().map(|it| Self::block(it.1)));
        Self(blocks.into_iter().flat_map(around).collect())
    }

    pub fn contains(&self, tile: Coord) -> bool {
        self.0.contains(&Self::block(tile))
    }

    fn block(tile: Coord) -> [i32; 3] {
        tile.to_array().map(|it| it >> 3)
    }
}

impl<S: SaveHost> Border<'_, S> {
    /// The agents that are `waiting`, each with the tile that it wants.
    pub fn wishes(&self, waiting: &[EntityId]) -> Vec<(S::Entity, Coord)> {
        let wish = |&id: &EntityId| {
            let entity = self.sim.entity(id)?;
            Some((entity, self.ground.as_ref()?.wanted_tile(entity)?))
        };
        waiting.iter().filter_map(wish).collect()
    }

    /// Gives the agents that are `waiting` the tiles that the tick has freed, before a letter can
    /// show those to anybody else. Whoever they trade places with joins the list, and leaves with
    /// that letter.
    pub fn land_waiting(&mut self, waiting: &mut Vec<EntityId>) {
        let (charter, sim) = (self.charter, &*self.sim);
        let Some(ground) = self.ground.as_mut().filter(|_| !waiting.is_empty()) else {
            return;
        };
        let is_own = |centre| charter.partition.owner(centre) == charter.id;
        // A mirror that was pushed across the line has not really taken a tile.
        let mirrors = sim.mirrors();
        ground.prefetch(&mut mirrors.iter().map(|it| it.1));
        for (_, mirror) in mirrors {
            if (ground.figure(mirror)).is_some_and(|it| is_own(ground.centre_of(it.tile))) {
                ground.take_off(mirror);
            }
        }
        let owner = |centre| charter.partition.owner(centre).get();
        let mut room = Room::new(LANDING_RADIUS, &owner);
        room.ousted = Some(Default::default());
        let mut still_waits = |entity| {
            let tile = ground.wanted_tile(entity);
            tile.is_some_and(|it| !(is_own(ground.centre_of(it)) && ground.land(entity, it, &room)))
        };
        waiting.retain(|&id| sim.entity(id).is_some_and(&mut still_waits));
        waiting.extend(room.ousted.into_iter().flat_map(|it| it.take()));
    }

    /// Now and then, lets packed mirrors be pushed where this side of the line is packed too.
    pub fn end_standoffs<'m>(
        &self,
        mirrors: impl Iterator<Item = &'m mut Mirror>,
        waiting: &[EntityId],
    ) {
        if self.sim.current_tick().is_multiple_of(STANDOFF) {
            let packed = Packed::around(&self.wishes(waiting));
            let figures = mirrors.flat_map(|it| &mut it.figure);
            for figure in figures.filter(|it| packed.contains(it.tile)) {
                figure.gait = figure.gait.min(Gait::UnderWay);
            }
        }
    }
}
