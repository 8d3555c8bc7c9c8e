//! Saves a whole game in one call, and loads it in one: Tierra's parts, and the game's components.

mod columns;
mod wire;

use std::any::Any;
use std::fmt;
use std::path::Path;

use columns::{Column, Global, Link};
use wire::{Body, Orders, SavedGame};

use super::{Migration, SaveError, SavedAgents, SavedSim, SavedTiles};
use crate::agent::{AgentHost, Agents};
use crate::sim::{EntityId, HostError, Sim};
use crate::tile::{self, Schema};

/// What an adapter does for a [`Saver`].
pub trait SaveHost: AgentHost {
    /// The type of the position component, without which a save would be of no use.
    fn position_type() -> std::any::TypeId;

    /// Adds the adapter's own components to a new saver: the request to be tracked, which must be
    /// named `tierra::Track`, the observer, and whatever the host builds in.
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

/// A [`Migration`], whose schema a saver does not name.
type AnyMigration = Option<Box<dyn Any + Send + Sync>>;

/// The agents and their tiles, whatever their schema.
trait Walkers<S: SaveHost> {
    fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<(SavedTiles, SavedAgents), SaveError>;

    fn restore_tiles(
        &mut self,
        saved: &SavedTiles,
        migration: &AnyMigration,
    ) -> Result<(), SaveError>;

    fn restore_agents(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        saved: &SavedAgents,
    ) -> Result<(), SaveError>;
}

impl<S: SaveHost, T: Schema> Walkers<S> for (&mut Agents<S, T>, &mut tile::World<T>) {
    fn save(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
    ) -> Result<(SavedTiles, SavedAgents), SaveError> {
        Ok((self.1.save()?, self.0.save(sim, world, self.1)?))
    }

    fn restore_tiles(
        &mut self,
        saved: &SavedTiles,
        migration: &AnyMigration,
    ) -> Result<(), SaveError> {
        match migration
            .as_ref()
            .map(|it| it.downcast_ref::<Migration<T>>())
        {
            None => self.1.restore(saved),
            Some(Some(migration)) => self.1.restore_with(saved, migration),
            Some(None) => Err(SaveError::Mismatch("the schema of the saver's migration")),
        }
    }

    fn restore_agents(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        saved: &SavedAgents,
    ) -> Result<(), SaveError> {
        self.0.restore(sim, world, self.1, saved)
    }
}

/// The parts of a running game.
struct Game<'a, S: SaveHost> {
    world: &'a mut S::World,
    sim: &'a mut Sim<S>,
    walkers: Option<&'a mut dyn Walkers<S>>,
}

/// Tierra's own state, and the entities that it names.
struct Snapshot<S: SaveHost> {
    sim: SavedSim,
    walkers: Option<(SavedTiles, SavedAgents)>,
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

impl<S: SaveHost> Game<'_, S> {
    fn snapshot(&mut self) -> Result<Snapshot<S>, SaveError> {
        let sim = self.sim.save(self.world)?;
        let walkers = self.walkers.as_mut();
        let walkers = walkers
            .map(|it| it.save(self.sim, self.world))
            .transpose()?;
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
        match (&mut self.walkers, &from.walkers) {
            (Some(walkers), Some((tiles, _))) => walkers.restore_tiles(tiles, migration),
            (None, None) => Ok(()),
            _ => Err(SaveError::Mismatch("whether there are path agents")),
        }
    }

    fn restore_entities(&mut self, from: &Snapshot<S>) -> Result<(), SaveError> {
        let tracked = from.tracked.iter().copied();
        self.sim.restore(self.world, &from.sim, tracked)?;
        match (&mut self.walkers, &from.walkers) {
            (Some(walkers), Some((_, agents))) => {
                walkers.restore_agents(self.sim, self.world, agents)
            }
            _ => Ok(()),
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
    pub fn save(
        &self,
        path: impl AsRef<Path>,
        world: &mut S::World,
        sim: &mut Sim<S>,
    ) -> Result<(), SaveError> {
        let walkers = None;
        self.save_game(
            path.as_ref(),
            Game {
                world,
                sim,
                walkers,
            },
        )
    }

    /// As [`save`](Self::save), with path agents and their tiles.
    pub fn save_with_agents<T: Schema>(
        &self,
        path: impl AsRef<Path>,
        world: &mut S::World,
        sim: &mut Sim<S>,
        agents: &mut Agents<S, T>,
        tiles: &mut tile::World<T>,
    ) -> Result<(), SaveError> {
        let walkers = Some(&mut (agents, tiles) as &mut dyn Walkers<S>);
        self.save_game(
            path.as_ref(),
            Game {
                world,
                sim,
                walkers,
            },
        )
    }

    /// Replaces the running game with the one at `path`. If that fails, the running game goes on
    /// as it was.
    pub fn load(
        &self,
        path: impl AsRef<Path>,
        world: &mut S::World,
        sim: &mut Sim<S>,
    ) -> Result<(), SaveError> {
        let walkers = None;
        self.load_game(
            path.as_ref(),
            Game {
                world,
                sim,
                walkers,
            },
        )
    }

    /// As [`load`](Self::load), with path agents and their tiles. A sparse world needs an empty
    /// store, as for [`World::restore`](tile::World::restore), and if it took chunks into that, a
    /// later failure cannot give it its old tiles back.
    pub fn load_with_agents<T: Schema>(
        &self,
        path: impl AsRef<Path>,
        world: &mut S::World,
        sim: &mut Sim<S>,
        agents: &mut Agents<S, T>,
        tiles: &mut tile::World<T>,
    ) -> Result<(), SaveError> {
        let walkers = Some(&mut (agents, tiles) as &mut dyn Walkers<S>);
        self.load_game(
            path.as_ref(),
            Game {
                world,
                sim,
                walkers,
            },
        )
    }

    fn save_game(&self, path: &Path, mut game: Game<'_, S>) -> Result<(), SaveError> {
        if !self.columns.iter().any(|it| it.holds(S::position_type())) {
            let advice = "the position component is not saved; name it in `Saver::component`";
            return Err(HostError::Refused(advice).into());
        }
        let snapshot = game.snapshot()?;
        let orders = game.sim.orders_of(game.world, &snapshot.waiting);
        let body = Body {
            ids: snapshot.tracked.iter().map(|it| it.0).collect(),
            waiting: orders.into_iter().map(|it| it.map(Orders::from)).collect(),
            components: self.encode(game.world, &snapshot.entities())?,
            sim: snapshot.sim,
            walkers: snapshot.walkers,
        };
        super::write(path, &self.label, &SavedGame::V1(body))
    }

    fn load_game(&self, path: &Path, mut game: Game<'_, S>) -> Result<(), SaveError> {
        let SavedGame::V1(body) = super::read(path, &self.label)?;
        let decoded = self.decode(&body.components, body.ids.len() + body.waiting.len())?;
        let orders = body.waiting.into_iter();
        let orders = orders.map(|it| it.map(Orders::into_components).transpose());
        let orders: Vec<_> = orders.collect::<Result<_, _>>()?;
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
        game.restore_tiles(&new, &self.migration)?;

        new.tracked = (body.ids.iter().map(|&id| (id, S::spawn(game.world)))).collect();
        new.waiting = orders.iter().map(|_| S::spawn(game.world)).collect();
        let entities = new.entities();
        for step in decoded.entities {
            step(game.world, &entities);
        }
        if let Err(error) = game.restore_entities(&new) {
            entities.iter().for_each(|&it| S::despawn(game.world, it));
            // The first error is the one that the caller can act on.
            _ = game.restore_tiles(&old, &None);
            _ = game.restore_entities(&old);
            old_requests(game.world, &old.entities());
            return Err(error);
        }
        new_requests(game.world, &entities);
        for (&entity, orders) in new.waiting.iter().zip(orders) {
            game.sim.storage.write_agent(game.world, entity, orders);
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
