//! The one column that tracking adds, and what happens when a game removes, clones or moves it.

use std::cell::Cell;
use std::fmt;

use bevy_ecs::component::{ComponentCloneBehavior, Mutable, StorageType};
use bevy_ecs::lifecycle::{ComponentHook, HookContext};
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use tierra_core::host::Anchor;
use tierra_core::sim::Tracking;

use crate::Track;
use crate::claim::{post_departure, tracked_id};
use crate::position::{PointOf, Position, WorldTransform};

/// On every entity that a [`Sim<P>`](crate::Sim) tracks. Removing it stops the tracking.
///
/// The clone of a tracked entity is tracked separately from the next tick on, in the realm and
/// with the categories of the original.
#[repr(transparent)]
pub struct Tracked<P: Position = WorldTransform>(pub(crate) Anchor<PointOf<P>>);

/// Asks to be tracked as this entity is.
#[derive(Component, Clone, Copy)]
pub(crate) struct CopyOf(pub Entity);

thread_local! {
    /// The entity that the adapter is giving its column.
    static ATTACHING: Cell<Option<Entity>> = const { Cell::new(None) };
}

impl<P: Position> Tracked<P> {
    /// Gives `entity` a default anchor.
    pub(crate) fn attach(entity: &mut EntityWorldMut<'_>) {
        if let Some(mut tracked) = entity.get_mut::<Self>() {
            tracked.0 = Anchor::default();
        } else {
            ATTACHING.set(Some(entity.id()));
            entity.insert(Self(Anchor::default()));
        }
    }
}

impl<P: Position> Component for Tracked<P> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;

    // A game can `take` this from one entity and insert it on another, where its anchor is wrong.
    fn on_insert() -> Option<ComponentHook> {
        Some(|mut world, context| {
            if ATTACHING.take() != Some(context.entity) {
                let request = CopyOf(context.entity);
                world.commands().entity(context.entity).try_insert(request);
            }
        })
    }

    // Unlike `RemovedComponents`, the queue keeps its entries however seldom ticks come.
    fn on_remove() -> Option<ComponentHook> {
        Some(|world, context| post_departure(world.id(), context.entity))
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Custom(|_, context| {
            let (original, copy) = (context.source(), context.target());
            context.queue_deferred(move |world, _| {
                if let Ok(mut copy) = world.get_entity_mut(copy) {
                    copy.insert(CopyOf(original));
                }
            });
        })
    }
}

/// Takes back a `Track` that a tracked entity or its clone got only because another component requires one.
///
/// Bevy does not tell a hook where a component came from. But a required one has the default value,
/// and the change tick of the component that brought it.
pub(crate) fn drop_if_required(mut world: DeferredWorld<'_>, context: HookContext) {
    let (entity, track) = (world.entity(context.entity), context.component_id);
    let is_default = |track: Option<&Track>| track.is_some_and(|it| it.0 == Tracking::new());
    // A clone gets `CopyOf` before its components.
    let is_tracked = tracked_id(world.id()).is_some_and(|id| entity.contains_id(id));
    if !is_tracked && !entity.contains::<CopyOf>() {
        return;
    }
    let changed = |id| entity.get_change_ticks_by_id(id).map(|ticks| ticks.changed);
    let brought_it = |&id: &_| {
        let info = world.components().get_info(id);
        changed(id) == changed(track)
            && info.is_some_and(|it| it.required_components().iter_ids().any(|id| id == track))
    };
    if is_default(entity.get()) && entity.archetype().components().iter().any(brought_it) {
        world.commands().queue(move |world: &mut World| {
            // A `Track` that the game inserts next must not share that change tick.
            world.increment_change_tick();
            if is_default(world.get(context.entity)) {
                world.entity_mut(context.entity).remove::<Track>();
            }
        });
    }
}

impl<P: Position> fmt::Debug for Tracked<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracked").finish_non_exhaustive()
    }
}
