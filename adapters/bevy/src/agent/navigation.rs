//! An app's agents and tiles.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::InternedScheduleLabel;
use tierra_core::tile::{self, Schema};

use super::walk::{self, News};
use crate::scope::scope;
use crate::{Agents, Position, Sim, Simulation, WorldTransform};

/// The tile world that an app's agents walk on, which it dereferences to.
#[derive(Resource, Debug)]
pub struct Tiles<T: Schema>(pub tile::World<T>);

impl<T: Schema> Deref for Tiles<T> {
    type Target = tile::World<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Schema> DerefMut for Tiles<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// An app's [`Agents`], which it dereferences to.
///
/// No agent moves while this, [`Tiles`] or the [`Simulation`] is missing, so a game can replace
/// them between levels.
#[derive(Resource)]
pub struct Navigation<T: Schema, P: Position = WorldTransform> {
    agents: Agents<T, P>,
}

impl<T: Schema, P: Position> Navigation<T, P> {
    /// Wraps `agents`.
    pub fn new(agents: Agents<T, P>) -> Self {
        Self { agents }
    }

    /// Unwraps the agents.
    pub fn into_inner(self) -> Agents<T, P> {
        self.agents
    }
}

impl<T: Schema, P: Position> Deref for Navigation<T, P> {
    type Target = Agents<T, P>;

    fn deref(&self) -> &Self::Target {
        &self.agents
    }
}

impl<T: Schema, P: Position> DerefMut for Navigation<T, P> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.agents
    }
}

impl<T: Schema, P: Position> fmt::Debug for Navigation<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Navigation").field(&self.agents).finish()
    }
}

pub(crate) fn install<T: Schema, P: Position>(
    app: &mut App,
    schedule: InternedScheduleLabel,
    agents: Agents<T, P>,
    tiles: tile::World<T>,
) {
    app.insert_resource(Navigation::new(agents))
        .insert_resource(Tiles(tiles));
    #[cfg(feature = "save")]
    app.insert_resource(crate::parts::Lender::<P>::new::<T>());
    walk::install(app, schedule, |world, paused, news: &mut News| {
        with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
            (agents.keep_up(sim, world, tiles, paused)).map(|it| news.note(it))
        })
    });
}

/// Lends `body` the three resources that agents need, if the world has them all.
pub(crate) fn with_agents<T: Schema, P: Position, R>(
    world: &mut World,
    body: impl FnOnce(&mut World, &mut Sim<P>, &mut Agents<T, P>, &mut Mut<Tiles<T>>) -> R,
) -> Option<R> {
    scope(world, |world, sim: &mut Mut<Simulation<P>>| {
        scope(world, |world, agents: &mut Mut<Navigation<T, P>>| {
            scope(world, |world, tiles| body(world, sim, agents, tiles))
        })?
    })?
}
