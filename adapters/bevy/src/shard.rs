//! Lends an app's game to a shard.

use bevy_ecs::prelude::*;
use tierra_core::save::SaveError;
use tierra_core::shard::{ShardError, ShardParts};
use tierra_core::tile::Schema;

use crate::agent::{restore_positions, with_agents, with_boards};
use crate::save::{MISSING, Sealed};
use crate::scope::scope;
use crate::{Position, Simulation, Storage};

/// Gives a [`Shard`](tierra_core::shard::Shard) the game of a
/// [`TierraPlugin`](crate::TierraPlugin). Call it between updates, or from an exclusive system.
pub trait WithShardParts: Sealed {
    /// Runs `body` on the world and its simulation, with its agents and tiles if it has any.
    fn with_shard_parts<P: Position, R>(
        &mut self,
        body: impl FnOnce(&mut World, ShardParts<'_, Storage<P>>) -> Result<R, ShardError>,
    ) -> Result<R, ShardError>;
}

impl WithShardParts for World {
    fn with_shard_parts<P: Position, R>(
        &mut self,
        body: impl FnOnce(&mut World, ShardParts<'_, Storage<P>>) -> Result<R, ShardError>,
    ) -> Result<R, ShardError> {
        restore_positions::<P>(self);
        let (mut body, mut result) = (Some(body), Err(SaveError::from(MISSING).into()));
        let body: Body<'_, P> = &mut |world, parts| {
            if let Some(body) = body.take() {
                result = body(world, parts);
            }
        };
        match self.get_resource::<Lender<P>>() {
            Some(&Lender(lend)) => lend(self, body),
            None => scope(self, |world, sim: &mut Mut<Simulation<P>>| {
                body(world, (&mut ***sim).into());
            }),
        };
        result
    }
}

type Body<'a, P> = &'a mut dyn FnMut(&mut World, ShardParts<'_, Storage<P>>);

/// Remembers the schema of an app's tiles. It gives `None` if a resource is missing.
#[derive(Resource)]
pub(crate) struct Lender<P: Position>(fn(&mut World, Body<'_, P>) -> Option<()>);

impl<P: Position> Lender<P> {
    pub fn new<T: Schema>() -> Self {
        Self(|world, body| {
            with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
                let version = tiles.version();
                let unwatched = &mut **tiles.bypass_change_detection();
                body(world, (sim, agents, unwatched).into());
                if tiles.version() != version {
                    tiles.set_changed();
                }
            })
        })
    }

    pub fn in_realms<T: Schema>() -> Self {
        Self(|world, body| {
            with_boards::<T, P, _>(world, |world, sim, boards| {
                body(world, (sim, boards).into());
            })
        })
    }
}
