//! Lends an app's game to a saver, a shard, a checksum, a snapshot or a rewind.

use bevy_ecs::prelude::*;
use tierra_core::rollback::{Parts, RollbackError};
use tierra_core::save::{GameParts, SaveError};
use tierra_core::sim::HostError;
use tierra_core::tile::Schema;

use crate::agent::{restore_positions, with_agents, with_boards};
use crate::save::Sealed;
use crate::scope::scope;
use crate::{Position, Simulation, Storage};

const MISSING: HostError = HostError::Refused(
    "a resource is missing: `Simulation`, `Navigation`, `Tiles` or `RealmNavigation`",
);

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
        let (mut body, mut result) = (Some(body), None);
        let borrower = Borrower::Parts(&mut |parts| result = body.take().map(|it| it(parts)));
        lend(self, borrower);
        result.unwrap_or_else(|| Err(MISSING.into()))
    }

    fn with_game_parts<P: Position, R, E: From<SaveError>>(
        &mut self,
        body: impl FnOnce(&mut World, GameParts<'_, Storage<P>>) -> Result<R, E>,
    ) -> Result<R, E> {
        let (mut body, mut result) = (Some(body), None);
        let borrower = Borrower::GameParts(&mut |world, parts| {
            result = body.take().map(|it| it(world, parts));
        });
        lend(self, borrower);
        result.unwrap_or_else(|| Err(SaveError::from(MISSING).into()))
    }
}

/// A call that takes the game in one of its two forms.
enum Borrower<'a, P: Position> {
    Parts(&'a mut dyn FnMut(Parts<'_, Storage<P>>)),
    GameParts(&'a mut dyn FnMut(&mut World, GameParts<'_, Storage<P>>)),
}

/// Calls `borrower` once, unless a resource is missing.
fn lend<P: Position>(world: &mut World, borrower: Borrower<'_, P>) {
    restore_positions::<P>(world);
    match world.get_resource::<Lender<P>>() {
        Some(&Lender(lend)) => lend(world, borrower),
        None => scope(
            world,
            |world, sim: &mut Mut<Simulation<P>>| match borrower {
                Borrower::Parts(body) => body(Parts::new(world, sim)),
                Borrower::GameParts(body) => body(world, (&mut ***sim).into()),
            },
        ),
    };
}

/// Remembers the schema of an app's tiles. It gives `None` if a resource is missing.
#[derive(Resource)]
pub(crate) struct Lender<P: Position>(fn(&mut World, Borrower<'_, P>) -> Option<()>);

impl<P: Position> Lender<P> {
    pub fn new<T: Schema>() -> Self {
        Self(|world, borrower| {
            with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
                let version = tiles.version();
                let unwatched = &mut **tiles.bypass_change_detection();
                match borrower {
                    Borrower::Parts(body) => body(Parts::new(world, sim).agents(agents, unwatched)),
                    Borrower::GameParts(body) => body(world, (sim, agents, unwatched).into()),
                }
                if tiles.version() != version {
                    tiles.set_changed();
                }
            })
        })
    }

    pub fn in_realms<T: Schema>() -> Self {
        Self(|world, borrower| {
            with_boards::<T, P, _>(world, |world, sim, boards| match borrower {
                Borrower::Parts(body) => body(Parts::new(world, sim).boards(boards)),
                Borrower::GameParts(body) => body(world, (sim, boards).into()),
            })
        })
    }
}
