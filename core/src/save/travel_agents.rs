//! Exports and imports entities together with their agents.

use super::agents::{decode, encode};
use super::hints::Hints;
use super::{SaveError, SavedEntity};
use crate::agent::facts::Facts;
use crate::agent::travel::Room;
use crate::agent::{AgentHost, Agents};
use crate::sim::Sim;
use crate::tile::{Coord, Schema, World};

/// How far from its taken tile an imported agent is put down at most. It leaves room for tens of
/// thousands that arrive on one tile.
const LANDING_RADIUS: u8 = 128;

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// As [`Sim::export`], for entities that may be agents. Each agent leaves the board, loses its
    /// `Agent`, `Destination` and reservations, and takes along its tile, order, route and step
    /// clock.
    pub fn export(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        entities: &[S::Entity],
    ) -> Result<Vec<SavedEntity>, SaveError> {
        let saved = self.describe(sim, world, entities)?;
        for &entity in entities {
            self.dismiss(entity);
            sim.storage.write_agent(world, entity, None);
            sim.storage.write_statuses(world, &[(entity, None)]);
            sim.dismiss(world, entity);
        }
        Ok(saved)
    }

    /// As [`Sim::import`], for an entity that may be an agent. That gets its `Agent` and
    /// `Destination` back, and stands on its tile at once. The tile world must have the shape and
    /// the classes of the one that it left.
    ///
    /// If the tile is taken, it gets the nearest that is free, and the next tick reports it as
    /// `Displaced`. Only if it can walk to none within 128 tiles is it parked, and `Refused`.
    ///
    /// The time that it is owed for steps is cut to the time that these agents have run.
    pub fn import(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        entity: S::Entity,
        saved: &SavedEntity,
    ) -> Result<(), SaveError> {
        self.check_partners(sim, world, tiles)?;
        sim.check_journey(saved)?;
        self.check_arrival(saved)?;
        sim.take_in(world, entity, saved)?;
        sim.note_journey(saved);
        let room = Room::new(LANDING_RADIUS, &|_| 0);
        if !self.take_in(sim, world, tiles, entity, saved, &room)? {
            self.give_up_on(tiles, entity);
        }
        Ok(())
    }

    /// What an export would return. It changes no result.
    pub(crate) fn describe(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        entities: &[S::Entity],
    ) -> Result<Vec<SavedEntity>, SaveError> {
        self.check_sim(sim)?;
        let mut all = sim.describe(world, entities)?;
        for (saved, &entity) in all.iter_mut().zip(entities) {
            if let Some((facts, way)) = self.facts_of(sim, world, (saved.id(), entity)) {
                saved.0.agent = Some(Box::new(encode(facts, Hints::default())));
                saved.0.way = fold(&way);
            }
        }
        Ok(all)
    }

    /// Refuses an agent that [`take_in`](Self::take_in) would.
    pub(crate) fn check_arrival(&self, saved: &SavedEntity) -> Result<(), SaveError> {
        let check = |facts: Facts| Ok(self.check_facts(saved.id(), &facts)?);
        (saved.0.agent.as_deref()).map_or(Ok(()), |it| check(decode(it)?))
    }

    /// Gives an entity that the simulation has taken in its agent, if it has one. Returns false if
    /// that has found no tile.
    pub(crate) fn take_in(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        entity: S::Entity,
        saved: &SavedEntity,
        room: &Room<'_, S::Point>,
    ) -> Result<bool, SaveError> {
        let Some(facts) = saved.0.agent.as_deref().map(decode).transpose()? else {
            return Ok(true);
        };
        let way = unfold(&saved.0.way, tiles);
        Ok(self.start_traveller((sim, world, tiles), entity, (&facts, &way), room)?)
    }
}

/// The offsets from each tile to the next, starting at the origin, with equal ones counted.
fn fold(way: &[Coord]) -> Vec<([i32; 3], u8)> {
    let (mut runs, mut last) = (Vec::<([i32; 3], u8)>::new(), [0; 3]);
    for tile in way.iter().map(|it| it.to_array()) {
        let offset = [0, 1, 2].map(|axis| tile[axis].wrapping_sub(last[axis]));
        match runs.last_mut() {
            Some((same, count)) if *same == offset && *count < u8::MAX => *count += 1,
            _ => runs.push((offset, 1)),
        }
        last = tile;
    }
    runs
}

/// Reverses [`fold`], as far as the way stays in the world.
fn unfold<T: Schema>(runs: &[([i32; 3], u8)], tiles: &World<T>) -> Vec<Coord> {
    let offsets = runs
        .iter()
        .flat_map(|&(it, count)| std::iter::repeat_n(it, count.into()));
    let way = offsets.scan([0_i32; 3], |tile, offset| {
        *tile = [0, 1, 2].map(|axis| tile[axis].wrapping_add(offset[axis]));
        Some(Coord::from(*tile)).filter(|&it| tiles.shape().contains(it))
    });
    way.collect()
}
