//! Lends an app's game to a checksum, a snapshot or a rewind.

use bevy_ecs::prelude::*;
use tierra_core::rollback::{Parts, RollbackError};
use tierra_core::save::{GameParts, SaveError};
use tierra_core::tile::Schema;

use crate::agent::{restore_positions, with_agents, with_boards};
use crate::save::{MISSING, Sealed};
use crate::scope::scope;
use crate::{Position, Simulation, Storage};

/// Gives [`Checksums`](tierra_core::rollback::Checksums),
/// [`Snapshots`](tierra_core::rollback::Snapshots) and a [`Shard`](tierra_core::shard::Shard) the
/// game of a [`TierraPlugin`](crate::TierraPlugin). Call it between updates, or from an exclusive
/// system or a command.
pub trait WithParts: Sealed {
    /// Runs `body` on the world's simulation, with its agents and tiles if it has any.
    fn with_parts<P: Position, R>(
        &mut self,
        body: impl FnOnce(Parts<'_, Storage<P>>) -> Result<R, RollbackError>,
    ) -> Result<R, RollbackError>;

    /// Runs `body` on the world and on the same parts, in the form that a shard and a saver take.
    fn with_game_parts<P: Position, R, E: From<SaveError>>(
        &mut self,
        body: impl FnOnce(&mut World, GameParts<'_, Storage<P>>) -> Result<R, E>,
    ) -> Result<R, E>;
}

impl WithParts for World {
    fn with_parts<P: Position, R>(
        &mut self,
        body: impl FnOnce(Parts<'_, Storage<P>>) -> Result<R, RollbackError>,
    ) -> Result<R, RollbackError> {
        restore_positions::<P>(self);
        let (mut body, mut result) = (Some(body), Err(MISSING.into()));
        let body: Body<'_, P> = &mut |parts| {
            if let Some(body) = body.take() {
                result = body(parts);
            }
        };
        match self.get_resource::<Lender<P>>() {
            Some(&Lender(lend)) => lend(self, body),
            None => scope(self, |world, sim: &mut Mut<Simulation<P>>| {
                body(Parts::new(world, sim));
            }),
        };
        result
    }

    fn with_game_parts<P: Position, R, E: From<SaveError>>(
        &mut self,
        body: impl FnOnce(&mut World, GameParts<'_, Storage<P>>) -> Result<R, E>,
    ) -> Result<R, E> {
        crate::game_parts::lend(self, body)
    }
}

type Body<'a, P> = &'a mut dyn FnMut(Parts<'_, Storage<P>>);

/// Remembers the schema of an app's tiles. It gives `None` if a resource is missing.
#[derive(Resource)]
pub(crate) struct Lender<P: Position>(fn(&mut World, Body<'_, P>) -> Option<()>);

impl<P: Position> Lender<P> {
    pub fn new<T: Schema>() -> Self {
        Self(|world, body| {
            with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
                let version = tiles.version();
                body(Parts::new(world, sim).agents(agents, tiles.bypass_change_detection()));
                if tiles.version() != version {
                    tiles.set_changed();
                }
            })
        })
    }

    pub fn in_realms<T: Schema>() -> Self {
        Self(|world, body| {
            with_boards::<T, P, _>(world, |world, sim, boards| {
                body(Parts::new(world, sim).boards(boards));
            })
        })
    }
}
