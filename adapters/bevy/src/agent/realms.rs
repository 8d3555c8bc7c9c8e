//! An app's agents and tiles in many realms.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::InternedScheduleLabel;
use tierra_core::tile::Schema;

use super::walk::{self, News};
use crate::scope::scope;
use crate::{Boards, Position, Sim, Simulation, WorldTransform};

/// An app's [`Boards`], which it dereferences to. It takes the place of
/// [`Navigation`](crate::Navigation) and [`Tiles`](crate::Tiles).
///
/// No agent moves while this or the [`Simulation`] is missing.
#[derive(Resource)]
pub struct RealmNavigation<T: Schema, P: Position = WorldTransform>(pub Boards<T, P>);

impl<T: Schema, P: Position> Deref for RealmNavigation<T, P> {
    type Target = Boards<T, P>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Schema, P: Position> DerefMut for RealmNavigation<T, P> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T: Schema, P: Position> fmt::Debug for RealmNavigation<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RealmNavigation").field(&self.0).finish()
    }
}

pub(crate) fn install_boards<T: Schema, P: Position>(
    app: &mut App,
    schedule: InternedScheduleLabel,
    boards: Boards<T, P>,
) {
    app.insert_resource(RealmNavigation(boards));
    #[cfg(feature = "save")]
    app.insert_resource(crate::parts::Lender::<P>::in_realms::<T>());
    walk::install(app, schedule, |world, paused, news: &mut News| {
        with_boards::<T, P, _>(world, |world, sim, boards| {
            boards.keep_up(sim, world, paused).map(|it| news.note(it))
        })
    });
}

/// Lends `body` the two resources that boards need, if the world has both.
pub(crate) fn with_boards<T: Schema, P: Position, R>(
    world: &mut World,
    body: impl FnOnce(&mut World, &mut Sim<P>, &mut Boards<T, P>) -> R,
) -> Option<R> {
    scope(world, |world, sim: &mut Mut<Simulation<P>>| {
        scope(world, |world, boards: &mut Mut<RealmNavigation<T, P>>| {
            body(world, sim, boards)
        })
    })?
}
