//! Lends an app's game to a shard or a saver.

use bevy_ecs::prelude::*;
use tierra_core::save::{GameParts, SaveError};
use tierra_core::tile::Schema;

use crate::agent::{restore_positions, with_agents, with_boards};
use crate::save::MISSING;
use crate::scope::scope;
use crate::{Position, Simulation, Storage};

pub(crate) fn lend<P: Position, R, E: From<SaveError>>(
    world: &mut World,
    body: impl FnOnce(&mut World, GameParts<'_, Storage<P>>) -> Result<R, E>,
) -> Result<R, E> {
    restore_positions::<P>(world);
    let (mut body, mut result) = (Some(body), Err(SaveError::from(MISSING).into()));
    let body: Body<'_, P> = &mut |world, parts| {
        if let Some(body) = body.take() {
            result = body(world, parts);
        }
    };
    match world.get_resource::<Lender<P>>() {
        Some(&Lender(lend)) => lend(world, body),
        None => scope(world, |world, sim: &mut Mut<Simulation<P>>| {
            body(world, (&mut ***sim).into());
        }),
    };
    result
}

type Body<'a, P> = &'a mut dyn FnMut(&mut World, GameParts<'_, Storage<P>>);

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
