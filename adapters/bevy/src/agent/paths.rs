//! The system parameter that reads agents, tiles and paths.

use std::fmt;
use std::ops::Deref;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use tierra_core::agent::{AgentError, ClassId};
use tierra_core::path::{Goal, Outcome, Searcher};
use tierra_core::tile::{self, Coord, Schema};

use crate::{Agents, Navigation, Position, Tiles, WorldTransform};

/// Reads an app's [`Agents`], which it dereferences to, its tiles, and paths over them. It writes
/// no resource, so Bevy can run such systems side by side.
///
/// Paths are those of the map that the agents last walked on: an edit to [`Tiles`] shows in them
/// after the next [`Walk`](crate::TierraSystems::Walk).
#[derive(SystemParam)]
pub struct Paths<'w, 's, T: Schema, P: Position = WorldTransform> {
    navigation: Res<'w, Navigation<T, P>>,
    tiles: Res<'w, Tiles<T>>,
    searcher: Local<'s, Searcher>,
}

impl<'w, T: Schema, P: Position> Paths<'w, '_, T, P> {
    /// The agents. The borrow is not one of `self`, so it can be held across [`find`](Self::find).
    pub fn agents(&self) -> &'w Agents<T, P> {
        Res::clone(&self.navigation).into_inner()
    }

    /// The tiles, as they are now.
    pub fn tiles(&self) -> &'w tile::World<T> {
        Res::clone(&self.tiles).into_inner()
    }

    /// As [`NavMap::may_reach`](tierra_core::path::NavMap::may_reach), which needs no search.
    pub fn may_reach(
        &self,
        class: ClassId,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
    ) -> Result<bool, AgentError> {
        Ok(self.navigation.map(class)?.may_reach(start, goal))
    }

    /// A cheapest path, found in the system's own memory, which the next call reuses.
    pub fn find(
        &mut self,
        class: ClassId,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
    ) -> Result<&Outcome, AgentError> {
        Ok(self.searcher.find(self.navigation.map(class)?, start, goal))
    }
}

impl<T: Schema, P: Position> Deref for Paths<'_, '_, T, P> {
    type Target = Agents<T, P>;

    fn deref(&self) -> &Self::Target {
        &self.navigation
    }
}

impl<T: Schema, P: Position> fmt::Debug for Paths<'_, '_, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Paths").field(self.agents()).finish()
    }
}
