//! What a query knows of a world between runs.

use std::fmt;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{IterQueryData, QueryFilter};
use bevy_ecs::world::WorldId;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use tierra_core::tier::Tier;

use crate::components::MarkerIds;
use crate::{Position, Tracked};

/// Every query asks for `Tracked`, because after `clear_entities` a listed handle can be another's.
pub(crate) type OnlyTracked<F, P> = (F, With<Tracked<P>>);

/// Bevy's own state decides what matches and what is accessed. It cannot walk one marker, or split
/// a table between rayon's threads, so the rows are fetched with second copies of its private parts.
pub struct Prepared<D: IterQueryData, F: QueryFilter, P: Position> {
    pub(crate) world: WorldId,
    pub(crate) native: QueryState<D, OnlyTracked<F, P>>,
    pub(crate) data: D::State,
    pub(crate) filter: F::State,
    markers: MarkerIds,
    /// Whether the query matches, by archetype.
    matched: Vec<bool>,
    /// The matched archetypes that have each tier's marker.
    marked: [Vec<ArchetypeId>; 4],
}

impl<D: IterQueryData, F: QueryFilter, P: Position> Prepared<D, F, P> {
    pub(crate) fn new(world: &mut World, native: QueryState<D, OnlyTracked<F, P>>) -> Self {
        Self {
            world: world.id(),
            native,
            data: D::init_state(world),
            filter: F::init_state(world),
            markers: MarkerIds::new(world),
            matched: Vec::new(),
            marked: Default::default(),
        }
    }

    /// Takes in new archetypes. It panics on another world.
    #[inline]
    pub(crate) fn refresh(&mut self, world: UnsafeWorldCell<'_>) {
        self.native.update_archetypes_unsafe_world_cell(world);
        D::update_archetypes(&mut self.data, world);
        F::update_archetypes(&mut self.filter, world);
        let (seen, archetypes) = (self.matched.len(), world.archetypes());
        if seen == archetypes.len() {
            return;
        }
        self.matched.resize(archetypes.len(), false);
        for id in self.native.matched_archetypes() {
            if id.index() >= seen {
                self.matched[id.index()] = true;
                for tier in Tier::ALL {
                    if archetypes[id].contains(self.markers.of(tier)) {
                        self.marked[tier as usize].push(id);
                    }
                }
            }
        }
    }

    #[inline]
    pub(crate) fn matches(&self, archetype: ArchetypeId) -> bool {
        self.matched[archetype.index()]
    }

    #[inline]
    pub(crate) fn marked(&self, tier: Tier) -> &[ArchetypeId] {
        &self.marked[tier as usize]
    }
}

impl<D: IterQueryData, F: QueryFilter, P: Position> fmt::Debug for Prepared<D, F, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.native.fmt(f)
    }
}
