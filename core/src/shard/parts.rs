//! The parts of a game that a shard works on, whatever the schema of its tiles.

use std::fmt;

use super::ShardError;
use super::edits::{Edit, Known};
use crate::agent::travel::{Figure, Room};
use crate::agent::{Agents, Boards};
use crate::save::{GameParts, SaveError, SaveHost, SavedEntity};
use crate::sim::{EntityId, RealmId, Sim};
use crate::tile::{Coord, Schema, World};

/// The parts of a game, as a [`Shard`](super::Shard) takes them: `&mut sim`,
/// `(&mut sim, &mut agents, &mut tiles)` with the agents of the main realm, or
/// `(&mut sim, &mut boards)`.
pub struct ShardParts<'a, S: SaveHost> {
    sim: &'a mut Sim<S>,
    walkers: Option<Box<dyn Walkers<S> + 'a>>,
}

impl<S: SaveHost> ShardParts<'_, S> {
    pub(super) fn sim(&mut self) -> &mut Sim<S> {
        self.sim
    }

    /// The simulation, and the main realm's agents and tiles if it has any.
    pub(super) fn split(&mut self) -> (&mut Sim<S>, Option<Box<dyn Ground<S> + '_>>) {
        (self.sim, self.walkers.as_mut().and_then(|it| it.ground()))
    }

    pub(super) fn for_a_saver(&mut self) -> GameParts<'_, S> {
        match &mut self.walkers {
            Some(walkers) => walkers.for_a_saver(self.sim),
            None => (&mut *self.sim).into(),
        }
    }
}

impl<'a, S: SaveHost> From<&'a mut Sim<S>> for ShardParts<'a, S> {
    fn from(sim: &'a mut Sim<S>) -> Self {
        Self { sim, walkers: None }
    }
}

impl<'a, S: SaveHost, T: Schema> From<(&'a mut Sim<S>, &'a mut Agents<S, T>, &'a mut World<T>)>
    for ShardParts<'a, S>
{
    fn from(
        (sim, agents, tiles): (&'a mut Sim<S>, &'a mut Agents<S, T>, &'a mut World<T>),
    ) -> Self {
        Self {
            sim,
            walkers: Some(Box::new(Board { agents, tiles })),
        }
    }
}

impl<'a, S: SaveHost, T: Schema> From<(&'a mut Sim<S>, &'a mut Boards<S, T>)>
    for ShardParts<'a, S>
{
    fn from((sim, boards): (&'a mut Sim<S>, &'a mut Boards<S, T>)) -> Self {
        Self {
            sim,
            walkers: Some(Box::new(boards)),
        }
    }
}

impl<S: SaveHost> fmt::Debug for ShardParts<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardParts").finish_non_exhaustive()
    }
}

/// The agents and tiles of one realm or of many.
trait Walkers<S: SaveHost> {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>>;

    fn for_a_saver<'a>(&'a mut self, sim: &'a mut Sim<S>) -> GameParts<'a, S>;
}

struct Board<'a, S: SaveHost, T: Schema> {
    agents: &'a mut Agents<S, T>,
    tiles: &'a mut World<T>,
}

impl<S: SaveHost, T: Schema> Walkers<S> for Board<'_, S, T> {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>> {
        let (agents, tiles) = (&mut *self.agents, &mut *self.tiles);
        Some(Box::new(Board { agents, tiles }))
    }

    fn for_a_saver<'a>(&'a mut self, sim: &'a mut Sim<S>) -> GameParts<'a, S> {
        (sim, &mut *self.agents, &mut *self.tiles).into()
    }
}

impl<S: SaveHost, T: Schema> Walkers<S> for &mut Boards<S, T> {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>> {
        let (agents, tiles) = self.get_mut(RealmId::MAIN).ok()?;
        Some(Box::new(Board { agents, tiles }))
    }

    fn for_a_saver<'a>(&'a mut self, sim: &'a mut Sim<S>) -> GameParts<'a, S> {
        (sim, &mut **self).into()
    }
}

/// A simulation and its host's world.
type Host<'a, S> = (
    &'a mut Sim<S>,
    &'a mut <S as crate::host::AgentStorage>::World,
);

/// The main realm's agents and tiles. Each method is that of [`Agents`] or [`Known`] by that name.
pub(super) trait Ground<S: SaveHost> {
    fn are_of_main_realm(&self, sim: &Sim<S>) -> bool;
    fn centre_of(&self, tile: Coord) -> S::Point;
    fn figure(&self, entity: S::Entity) -> Option<Figure>;
    fn describe(&self, host: Host<'_, S>, all: &[S::Entity])
    -> Result<Vec<SavedEntity>, SaveError>;
    fn dismiss(&mut self, entity: S::Entity);
    fn check_arrival(&self, saved: &SavedEntity) -> Result<(), SaveError>;
    fn take_in(
        &mut self,
        host: Host<'_, S>,
        arrival: (S::Entity, &SavedEntity),
        room: &Room<'_, S::Point>,
    ) -> Result<bool, SaveError>;
    fn still_waits(&mut self, entity: S::Entity, room: &Room<'_, S::Point>) -> bool;
    fn lift_mirror(&mut self, entity: S::Entity, figure: Option<Figure>) -> bool;
    fn stand_mirror(&mut self, host: Host<'_, S>, mirror: (EntityId, S::Entity), figure: Figure);

    /// Notes the tiles as they are.
    fn know(&self) -> Result<Known, ShardError>;
    fn fits(&self, known: &Known) -> bool;
    fn take_edits(&self, known: &mut Known) -> Vec<Edit>;
    fn accepts(&self, known: &Known, edit: &Edit) -> bool;
    fn apply(&mut self, known: &mut Known, edit: &Edit);
}

impl<S: SaveHost, T: Schema> Ground<S> for Board<'_, S, T> {
    fn are_of_main_realm(&self, sim: &Sim<S>) -> bool {
        self.agents.are_of_main_realm(sim)
    }

    fn centre_of(&self, tile: Coord) -> S::Point {
        self.agents.centre_of(tile)
    }

    fn figure(&self, entity: S::Entity) -> Option<Figure> {
        self.agents.figure(entity)
    }

    fn describe(
        &self,
        (sim, world): Host<'_, S>,
        all: &[S::Entity],
    ) -> Result<Vec<SavedEntity>, SaveError> {
        self.agents.describe(sim, world, all)
    }

    fn dismiss(&mut self, entity: S::Entity) {
        self.agents.dismiss(entity);
    }

    fn check_arrival(&self, saved: &SavedEntity) -> Result<(), SaveError> {
        self.agents.check_arrival(saved)
    }

    fn take_in(
        &mut self,
        (sim, world): Host<'_, S>,
        (entity, saved): (S::Entity, &SavedEntity),
        room: &Room<'_, S::Point>,
    ) -> Result<bool, SaveError> {
        (self.agents).take_in(sim, world, self.tiles, entity, saved, room)
    }

    fn still_waits(&mut self, entity: S::Entity, room: &Room<'_, S::Point>) -> bool {
        self.agents.still_waits(self.tiles, entity, room)
    }

    fn lift_mirror(&mut self, entity: S::Entity, figure: Option<Figure>) -> bool {
        self.agents.lift_mirror(entity, figure)
    }

    fn stand_mirror(
        &mut self,
        (sim, world): Host<'_, S>,
        mirror: (EntityId, S::Entity),
        figure: Figure,
    ) {
        (self.agents).stand_mirror(sim, world, self.tiles, mirror, figure);
    }

    fn know(&self) -> Result<Known, ShardError> {
        Known::new(self.tiles)
    }

    fn fits(&self, known: &Known) -> bool {
        known.fits(self.tiles)
    }

    fn take_edits(&self, known: &mut Known) -> Vec<Edit> {
        known.take_edits(self.tiles)
    }

    fn accepts(&self, known: &Known, edit: &Edit) -> bool {
        known.accepts::<T>(edit)
    }

    fn apply(&mut self, known: &mut Known, edit: &Edit) {
        known.apply(self.tiles, edit);
    }
}
