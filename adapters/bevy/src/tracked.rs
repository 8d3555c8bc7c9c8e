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
    /// Whether a default `Track` has been built since the latest `Requested`.
    pub(crate) static DEFAULTED: Cell<bool> = const { Cell::new(false) };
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

/// Comes with every `Track`, and finds out whether the game inserted that or Bevy required it.
///
/// Bevy builds required components from the innermost outwards. So a required `Track` is built
/// after this, and one that the game passes was built before. An observer could be told directly,
/// but triggering one after `World::clear_entities` is undefined behaviour.
#[derive(Component)]
#[component(on_add = drop_if_required, clone_behavior = Ignore)]
pub(crate) struct Requested;

impl Default for Requested {
    fn default() -> Self {
        DEFAULTED.set(false);
        Self
    }
}

/// Takes back a `Track` that a tracked entity or its clone got only by a requirement.
fn drop_if_required(mut world: DeferredWorld<'_>, context: HookContext) {
    if !DEFAULTED.get() {
        return;
    }
    let entity = world.entity(context.entity);
    // A clone gets `CopyOf` before its components.
    let is_tracked = tracked_id(world.id()).is_some_and(|id| entity.contains_id(id));
    if is_tracked || entity.contains::<CopyOf>() {
        world.commands().queue(move |world: &mut World| {
            let track = world.get::<Track>(context.entity);
            if track.is_some_and(|it| it.0 == Tracking::new()) {
                world
                    .entity_mut(context.entity)
                    .remove::<(Track, Requested)>();
            }
        });
    }
}

impl<P: Position> fmt::Debug for Tracked<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tracked").finish_non_exhaustive()
    }
}
