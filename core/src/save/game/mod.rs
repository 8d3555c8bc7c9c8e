//! Saves a whole game in one call, and loads it in one: Tierra's parts, and the game's components.

mod cargo;
mod columns;
mod ground;
mod known;
mod unseen;
mod walkers;
mod wire;

use std::fmt;
use std::path::Path;

pub(crate) use cargo::{Cargo, Unpacked};
use columns::{Column, Global, Link};
pub(crate) use ground::Ground;
pub(crate) use known::{Change, Known};
pub use walkers::GameParts;
use walkers::{AnyMigration, Walkers};
use wire::{Body, SavedBoard, SavedGame};

use super::{Migration, SaveError, SavedSim};
use crate::agent::AgentHost;
use crate::sim::{EntityId, HostError, Sim};
use crate::tile::Schema;

/// What an adapter does for a [`Saver`].
pub trait SaveHost: AgentHost {
    /// The type of the position component, without which a save would be of no use.
    fn position_type() -> std::any::TypeId;

    /// Adds the adapter's own components to a new saver: the request to be tracked and the
    /// observer, through [`Saver::track_and_observer`], and whatever the host builds in.
    fn own_components(saver: Saver<Self>) -> Saver<Self>;

    /// The entities that have a request to be tracked or an `Agent`, disabled ones included.
    /// Repeats are harmless.
    fn applicants(world: &mut Self::World) -> Vec<Self::Entity>;

    /// Spawns an entity without components.
    fn spawn(world: &mut Self::World) -> Self::Entity;

    /// Despawns an entity, if it exists, and none of its children.
    fn despawn(world: &mut Self::World, entity: Self::Entity);
}

/// A host that can keep a `C` on an entity.
pub trait Stores<C>: SaveHost {
    /// Lends `body` the `C` of `entity`, if the entity exists and has one.
    fn read<R>(world: &Self::World, entity: Self::Entity, body: impl FnOnce(&C) -> R) -> Option<R>;

    /// Inserts or overwrites the `C` of `entity`, if it exists.
    fn insert(world: &mut Self::World, entity: Self::Entity, component: C);
}

/// Says what a game's save holds, and then saves or loads it in one call.
///
/// A save holds the entities that are tracked or about to be, each with the components that are
/// named here. A load despawns those of the running game and spawns the saved ones, under their
/// old [`EntityId`]s and with new handles. It leaves all other entities alone.
///
/// So an observer is saved only if it is tracked. One that is not is yours to keep or spawn again,
/// and the run goes on tick for tick only if it is where it was.
///
/// Names tie the file to the code. A name that only one of the two has is passed over, so a patch
/// can add and drop components. To change a component's fields, give it a new name, and convert the
/// old one through [`with`](Self::with).
pub struct Saver<S: SaveHost> {
    label: String,
    columns: Vec<Column<S>>,
    links: Vec<Link<S>>,
    globals: Vec<Global<S>>,
    migration: AnyMigration,
}

/// The parts of a running game.
struct Game<'a, S: SaveHost> {
    world: &'a mut S::World,
    sim: &'a mut Sim<S>,
    walkers: Option<Box<dyn Walkers<S> + 'a>>,
}

/// Tierra's own state, and the entities that it names.
struct Snapshot<S: SaveHost> {
    sim: SavedSim,
    walkers: Vec<SavedBoard>,
    /// By id.
    tracked: Vec<(EntityId, S::Entity)>,
    /// Those that no tick has seen yet.
    waiting: Vec<S::Entity>,
}

impl<S: SaveHost> Snapshot<S> {
    fn entities(&self) -> Vec<S::Entity> {
        let tracked = self.tracked.iter().map(|it| it.1);
        tracked.chain(self.waiting.iter().copied()).collect()
    }
}

impl<'a, S: SaveHost> Game<'a, S> {
    fn new(world: &'a mut S::World, GameParts { sim, walkers }: GameParts<'a, S>) -> Self {
        Self {
            world,
            sim,
            walkers,
        }
    }

    fn snapshot(&mut self) -> Result<Snapshot<S>, SaveError> {
        let sim = self.sim.save(self.world)?;
        let walkers = self.walkers.as_mut();
        let walkers = walkers
            .map(|it| it.save(self.sim, self.world))
            .transpose()?
            .unwrap_or_default();
        let mut tracked: Vec<_> = self.sim.entities().collect();
        tracked.sort_unstable_by_key(|it| it.0);
        let mut waiting = S::applicants(self.world);
        waiting.retain(|&entity| self.sim.id(entity).is_err());
        waiting.sort_unstable_by_key(|&entity| S::to_bits(entity));
        waiting.dedup();
        Ok(Snapshot {
            sim,
            walkers,
            tracked,
            waiting,
        })
    }

    fn restore_tiles(
        &mut self,
        from: &Snapshot<S>,
        migration: &AnyMigration,
    ) -> Result<(), SaveError> {
        match &mut self.walkers {
            Some(walkers) => walkers.restore_tiles(&from.walkers, migration),
            None if from.walkers.is_empty() => Ok(()),
            None => Err(SaveError::Mismatch("whether there are path agents")),
        }
    }

    fn restore_entities(&mut self, from: &Snapshot<S>) -> Result<(), SaveError> {
        let tracked = from.tracked.iter().copied();
        self.sim.restore(self.world, &from.sim, tracked)?;
        match &mut self.walkers {
            Some(walkers) => walkers.restore_agents(self.sim, self.world, &from.walkers),
            None => Ok(()),
        }
    }
}

impl<S: SaveHost> Saver<S> {
    /// A saver for files that carry `label`, which a load checks.
    pub fn new(label: impl Into<String>) -> Self {
        S::own_components(Self {
            label: label.into(),
            columns: Vec::new(),
            links: Vec::new(),
            globals: Vec::new(),
            migration: None,
        })
    }

    /// Has a load open the tiles through `migration`, for a schema that has changed.
    #[must_use]
    pub fn migration<T: Schema>(mut self, migration: Migration<T>) -> Self
    where
        Migration<T>: Send + Sync,
    {
        self.migration = Some(Box::new(migration));
        self
    }

    /// Writes the game to `path`, as [`write`](super::write) does. Saving changes no result.
    pub fn save<'a>(
        &self,
        path: impl AsRef<Path>,
        world: &'a mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<(), SaveError> {
        let saved = self.capture(Game::new(world, parts.into()))?;
        super::write(path, &self.label, &saved)
    }

    /// Returns what [`save`](Self::save) would write, for a browser or any store that is no file.
    pub fn save_bytes<'a>(
        &self,
        world: &'a mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<Vec<u8>, SaveError> {
        super::to_bytes(&self.label, &self.capture(Game::new(world, parts.into()))?)
    }

    /// Replaces the running game with the one at `path`. If that fails, the running game goes on
    /// as it was.
    ///
    /// [`Boards`](crate::agent::Boards) end with exactly the saved realms. One that they lacked gets
    /// a new dense world, so a sparse one must have been added before. A sparse world needs an empty
    /// store, as for [`World::restore`](crate::tile::World::restore), and if it took chunks into
    /// that, a later failure cannot give it its old tiles back.
    pub fn load<'a>(
        &self,
        path: impl AsRef<Path>,
        world: &'a mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<(), SaveError> {
        let saved = super::read(path, &self.label)?;
        self.resume(saved, Game::new(world, parts.into()))
    }

    /// As [`load`](Self::load), from the contents of a save.
    pub fn load_bytes<'a>(
        &self,
        bytes: &[u8],
        world: &'a mut S::World,
        parts: impl Into<GameParts<'a, S>>,
    ) -> Result<(), SaveError> {
        let saved = super::from_bytes(&self.label, bytes)?;
        self.resume(saved, Game::new(world, parts.into()))
    }

    fn capture(&self, mut game: Game<'_, S>) -> Result<SavedGame, SaveError> {
        if !self.columns.iter().any(|it| it.holds(S::position_type())) {
            let advice = "the position component is not saved; name it in `Saver::component`";
            return Err(HostError::Refused(advice).into());
        }
        let snapshot = game.snapshot()?;
        let (entities, tracked) = (snapshot.entities(), snapshot.tracked.len());
        let (waiting, hasty) = unseen::encode(game.sim, game.world, &entities, tracked);
        let body = Body {
            ids: snapshot.tracked.iter().map(|it| it.0).collect(),
            waiting,
            hasty,
            components: self.encode(game.world, &entities)?,
            sim: snapshot.sim,
            walkers: snapshot.walkers,
        };
        Ok(SavedGame::V1(body))
    }

    fn resume(&self, saved: SavedGame, mut game: Game<'_, S>) -> Result<(), SaveError> {
        let SavedGame::V1(body) = saved;
        let decoded = self.decode(&body.components, body.ids.len() + body.waiting.len())?;
        let waiting = body.waiting.len();
        let unseen = unseen::decode(body.waiting, body.hasty, body.ids.len())?;
        if !self.has_position_in(&body.components) {
            return Err(SaveError::Mismatch("the name of the position component"));
        }
        let old = game.snapshot()?;
        // A restore takes every request off the entities that it tracks, so those go back after it.
        let new_requests = self.decode_requests(&body.components)?;
        let old_requests =
            self.decode_requests(&self.encode_requests(game.world, &old.entities())?)?;
        let mut new = Snapshot {
            sim: body.sim,
            walkers: body.walkers,
            tracked: Vec::new(),
            waiting: Vec::new(),
        };
        // The first error is the one that the caller can act on.
        let give_back = |game: &mut Game<'_, S>| {
            _ = game.restore_tiles(&old, &None);
            _ = game.restore_entities(&old);
            old_requests(game.world, &old.entities());
        };
        if let Err(error) = game.restore_tiles(&new, &self.migration) {
            // One world that refuses has changed nothing, but those before it have.
            if new.walkers.len() > 1 {
                give_back(&mut game);
            }
            return Err(error);
        }

        new.tracked = (body.ids.iter().map(|&id| (id, S::spawn(game.world)))).collect();
        new.waiting = (0..waiting).map(|_| S::spawn(game.world)).collect();
        let entities = new.entities();
        for step in decoded.entities {
            step(game.world, &entities);
        }
        if let Err(error) = game.restore_entities(&new) {
            entities.iter().for_each(|&it| S::despawn(game.world, it));
            give_back(&mut game);
            return Err(error);
        }
        new_requests(game.world, &entities);
        for components in unseen {
            components.write(game.sim, game.world, &entities);
        }
        for entity in old.entities() {
            S::despawn(game.world, entity);
        }
        for step in decoded.globals {
            step(game.world, &entities);
        }
        Ok(())
    }
}

impl<S: SaveHost> fmt::Debug for Saver<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut saver = f.debug_struct("Saver");
        saver.field("label", &self.label).finish_non_exhaustive()
    }
}
