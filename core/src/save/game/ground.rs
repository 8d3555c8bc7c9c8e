//! The main realm's agents and tiles as a shard works on them, whatever the schema of the tiles.

use super::SaveHost;
use super::known::{Change, Known};
use crate::agent::Agents;
use crate::agent::mirrors::Figure;
use crate::agent::travel::Room;
use crate::save::{SaveError, SavedEntity};
use crate::sim::{EntityId, Sim};
use crate::tile::{Coord, Schema, Shape, World};

pub(super) struct Board<'a, S: SaveHost, T: Schema> {
    pub agents: &'a mut Agents<S, T>,
    pub tiles: &'a mut World<T>,
}

/// A simulation and its host's world.
type Host<'a, S> = (
    &'a mut Sim<S>,
    &'a mut <S as crate::host::AgentStorage>::World,
);

/// The main realm's agents and tiles. Each method is that of [`Agents`] or [`Known`] by that name.
pub(crate) trait Ground<S: SaveHost> {
    fn are_of_main_realm(&self, sim: &Sim<S>) -> bool;
    fn terms(&self) -> (usize, (Shape, [[f64; 3]; 4]));
    fn centre_of(&self, tile: Coord) -> S::Point;
    fn wanted_tile(&self, entity: S::Entity) -> Option<Coord>;
    fn prefetch(&self, entities: &mut dyn Iterator<Item = S::Entity>);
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
    fn land(&mut self, entity: S::Entity, tile: Coord, room: &Room<'_, S::Point>) -> bool;
    fn take_off(&mut self, mirror: S::Entity);
    fn lift_mirror(&mut self, entity: S::Entity, figure: Option<Figure>) -> bool;
    fn stand_mirror(&mut self, host: Host<'_, S>, mirror: (EntityId, S::Entity), figure: Figure);

    /// Notes the tiles as they are, unless their world is sparse.
    fn know(&self) -> Option<Known>;
    fn fits(&self, known: &Known) -> bool;
    fn take_edits(&self, known: &mut Known) -> Vec<Change>;
    fn accepts(&self, known: &Known, edit: &Change) -> bool;
    fn apply(&mut self, known: &mut Known, edit: &Change);
}

impl<S: SaveHost, T: Schema> Ground<S> for Board<'_, S, T> {
    fn are_of_main_realm(&self, sim: &Sim<S>) -> bool {
        self.agents.are_of_main_realm(sim)
    }

    fn terms(&self) -> (usize, (Shape, [[f64; 3]; 4])) {
        self.agents.terms()
    }

    fn wanted_tile(&self, entity: S::Entity) -> Option<Coord> {
        self.agents.wanted_tile(entity)
    }

    fn centre_of(&self, tile: Coord) -> S::Point {
        self.agents.centre_of(tile)
    }

    fn prefetch(&self, entities: &mut dyn Iterator<Item = S::Entity>) {
        self.agents.prefetch(entities);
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

    fn land(&mut self, entity: S::Entity, tile: Coord, room: &Room<'_, S::Point>) -> bool {
        self.agents.land(self.tiles, entity, tile, room)
    }

    fn take_off(&mut self, mirror: S::Entity) {
        self.agents.take_off(mirror);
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

    fn know(&self) -> Option<Known> {
        Known::new(self.tiles)
    }

    fn fits(&self, known: &Known) -> bool {
        known.fits(self.tiles)
    }

    fn take_edits(&self, known: &mut Known) -> Vec<Change> {
        known.take_edits(self.tiles)
    }

    fn accepts(&self, known: &Known, edit: &Change) -> bool {
        known.accepts::<T>(edit)
    }

    fn apply(&mut self, known: &mut Known, edit: &Change) {
        known.apply(self.tiles, edit);
    }
}
