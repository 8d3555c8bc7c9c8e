//! The agents and tiles of a saved game, whatever their schema and however many realms have them.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;

use super::SaveHost;
use super::ground::{Board, Ground};
use super::wire::SavedBoard;
use crate::agent::{AgentError, Agents, Boards, Recipe};
use crate::save::{Migration, SaveError, SavedTiles};
use crate::sim::{RealmId, Sim};
use crate::tile::{self, Schema};

/// A [`Migration`], whose schema a saver does not name.
pub(super) type AnyMigration = Option<Box<dyn Any + Send + Sync>>;

const OTHER_REALMS: SaveError = SaveError::Mismatch("which realms have path agents");

/// The parts of a game that Tierra runs, as a [`Saver`](super::Saver) and a shard take them:
/// `&mut sim`, `(&mut sim, &mut agents, &mut tiles)` or `(&mut sim, &mut boards)`.
pub struct GameParts<'a, S: SaveHost> {
    pub(super) sim: &'a mut Sim<S>,
    pub(super) walkers: Option<Box<dyn Walkers<S> + 'a>>,
}

impl<S: SaveHost> GameParts<'_, S> {
    pub(crate) fn sim(&mut self) -> &mut Sim<S> {
        self.sim
    }

    /// The simulation, and the agents and tiles. Of many realms, those are the main one's.
    pub(crate) fn split(&mut self) -> (&mut Sim<S>, Option<Box<dyn Ground<S> + '_>>) {
        (self.sim, self.walkers.as_mut().and_then(|it| it.ground()))
    }

    pub(crate) fn reborrow(&mut self) -> GameParts<'_, S> {
        GameParts {
            sim: self.sim,
            walkers: self.walkers.as_mut().map(|it| it.reborrow()),
        }
    }
}

impl<'a, S: SaveHost> From<&'a mut Sim<S>> for GameParts<'a, S> {
    fn from(sim: &'a mut Sim<S>) -> Self {
        Self { sim, walkers: None }
    }
}

impl<'a, S: SaveHost, T: Schema>
    From<(&'a mut Sim<S>, &'a mut Agents<S, T>, &'a mut tile::World<T>)> for GameParts<'a, S>
{
    fn from(
        (sim, agents, tiles): (&'a mut Sim<S>, &'a mut Agents<S, T>, &'a mut tile::World<T>),
    ) -> Self {
        Self {
            sim,
            walkers: Some(Box::new((agents, tiles))),
        }
    }
}

impl<'a, S: SaveHost, T: Schema> From<(&'a mut Sim<S>, &'a mut Boards<S, T>)> for GameParts<'a, S> {
    fn from((sim, boards): (&'a mut Sim<S>, &'a mut Boards<S, T>)) -> Self {
        Self {
            sim,
            walkers: Some(Box::new(Rebuild::new(boards))),
        }
    }
}

impl<S: SaveHost> fmt::Debug for GameParts<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GameParts").finish_non_exhaustive()
    }
}

/// A load restores the tiles, the simulation and the agents, in that order. If that fails, it does
/// the same with a save of the running game.
pub(super) trait Walkers<S: SaveHost> {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>>;

    fn reborrow(&mut self) -> Box<dyn Walkers<S> + '_>;

    fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<Vec<SavedBoard>, SaveError>;

    fn restore_tiles(
        &mut self,
        saved: &[SavedBoard],
        migration: &AnyMigration,
    ) -> Result<(), SaveError>;

    fn restore_agents(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        saved: &[SavedBoard],
    ) -> Result<(), SaveError>;
}

fn save_all<'a, S: SaveHost + 'a, T: Schema>(
    boards: impl Iterator<Item = (&'a mut Agents<S, T>, &'a mut tile::World<T>)>,
    sim: &mut Sim<S>,
    world: &mut S::World,
) -> Result<Vec<SavedBoard>, SaveError> {
    let mut saved = Vec::new();
    for (agents, tiles) in boards {
        saved.push(SavedBoard {
            realm: agents.realm(),
            tiles: tiles.save()?,
            agents: agents.save(sim, world, tiles)?,
        });
    }
    // The agents of a realm that is left out would come back as plain entities.
    let is_whole = saved.iter().map(|it| &it.realm).eq(sim.subscribers());
    is_whole.then_some(saved).ok_or(OTHER_REALMS)
}

fn migrate<T: Schema>(
    tiles: &mut tile::World<T>,
    saved: &SavedTiles,
    migration: &AnyMigration,
) -> Result<(), SaveError> {
    match migration
        .as_ref()
        .map(|it| it.downcast_ref::<Migration<T>>())
    {
        None => tiles.restore(saved),
        Some(Some(migration)) => tiles.restore_with(saved, migration),
        Some(None) => Err(SaveError::Mismatch("the schema of the saver's migration")),
    }
}

impl<S: SaveHost, T: Schema> Walkers<S> for (&mut Agents<S, T>, &mut tile::World<T>) {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>> {
        let (agents, tiles) = (&mut *self.0, &mut *self.1);
        Some(Box::new(Board { agents, tiles }))
    }

    fn reborrow(&mut self) -> Box<dyn Walkers<S> + '_> {
        Box::new((&mut *self.0, &mut *self.1))
    }

    fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<Vec<SavedBoard>, SaveError> {
        save_all([(&mut *self.0, &mut *self.1)].into_iter(), sim, world)
    }

    fn restore_tiles(
        &mut self,
        saved: &[SavedBoard],
        migration: &AnyMigration,
    ) -> Result<(), SaveError> {
        match saved {
            [] => Err(SaveError::Mismatch("whether there are path agents")),
            [only] if only.realm == self.0.realm() => migrate(self.1, &only.tiles, migration),
            _ => Err(OTHER_REALMS),
        }
    }

    fn restore_agents(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        saved: &[SavedBoard],
    ) -> Result<(), SaveError> {
        (saved.iter()).try_for_each(|it| self.0.restore(sim, world, self.1, &it.agents))
    }
}

/// [`Boards`] during a load, which may add realms, drop them, or give one another shape.
struct Rebuild<'a, S: SaveHost, T: Schema> {
    boards: &'a mut Boards<S, T>,
    /// The tile worlds that are on no board: a realm may have a new one and an old one.
    spare: BTreeMap<RealmId, Vec<tile::World<T>>>,
    /// What the running game's agents were made from.
    recipes: BTreeMap<RealmId, Recipe<T>>,
}

impl<'a, S: SaveHost, T: Schema> Rebuild<'a, S, T> {
    fn new(boards: &'a mut Boards<S, T>) -> Self {
        Self {
            boards,
            spare: BTreeMap::new(),
            recipes: BTreeMap::new(),
        }
    }
}

impl<S: SaveHost, T: Schema> Walkers<S> for Rebuild<'_, S, T> {
    fn ground(&mut self) -> Option<Box<dyn Ground<S> + '_>> {
        let (agents, tiles) = self.boards.get_mut(RealmId::MAIN).ok()?;
        Some(Box::new(Board { agents, tiles }))
    }

    fn reborrow(&mut self) -> Box<dyn Walkers<S> + '_> {
        Box::new(Rebuild::new(&mut *self.boards))
    }

    fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<Vec<SavedBoard>, SaveError> {
        save_all(self.boards.iter_mut(), sim, world)
    }

    fn restore_tiles(
        &mut self,
        saved: &[SavedBoard],
        migration: &AnyMigration,
    ) -> Result<(), SaveError> {
        if !saved.is_sorted_by(|a, b| a.realm < b.realm) {
            return Err(SaveError::Invalid("the realms that have path agents"));
        }
        for SavedBoard { realm, tiles, .. } in saved {
            let spare = self.spare.entry(*realm).or_default();
            let laid = self.boards.boards.get_mut(realm).map(|it| &mut it.1);
            let mut known = laid.into_iter().chain(spare.iter_mut());
            if let Some(world) = known.find(|it| it.shape() == tiles.shape()) {
                migrate(world, tiles, migration)?;
            } else {
                let mut world = tiles.blank_world()?;
                migrate(&mut world, tiles, migration)?;
                spare.push(world);
            }
        }
        Ok(())
    }

    fn restore_agents(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        saved: &[SavedBoard],
    ) -> Result<(), SaveError> {
        // A realm's grid may be another now, so all agents are made anew.
        for (realm, (agents, tiles)) in std::mem::take(&mut self.boards.boards) {
            (self.recipes.entry(realm)).or_insert_with(|| Recipe::of(&agents));
            self.spare.entry(realm).or_default().push(tiles);
        }
        for SavedBoard { realm, tiles, .. } in saved {
            let spare = self.spare.entry(*realm).or_default();
            let place = spare.iter().position(|it| it.shape() == tiles.shape());
            let place = place.ok_or(OTHER_REALMS)?;
            let recipe = self.recipes.get(realm).unwrap_or(&self.boards.recipe);
            let agents = recipe.build(sim, *realm, &spare[place]);
            let agents = agents.map_err(|error| match error {
                AgentError::Path(error) => SaveError::Path(error),
                _ => OTHER_REALMS,
            })?;
            (self.boards.boards).insert(*realm, (agents, spare.remove(place)));
        }
        for ((agents, tiles), saved) in self.boards.iter_mut().zip(saved) {
            agents.restore(sim, world, tiles, &saved.agents)?;
        }
        self.boards.merge_reports(sim);
        Ok(())
    }
}
