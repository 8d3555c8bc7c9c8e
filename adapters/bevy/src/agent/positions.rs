//! Writes the positions of the agents that moved.
#![allow(
    unsafe_code,
    reason = "`Query::get_mut` sets up its fetch anew for each entity"
)]

use std::iter;

use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryData, WorldQuery};
use tierra_core::agent::Relocations;
use tierra_core::host::PositionComponent;

use crate::position::{PointOf, resolve};
use crate::rows::RowFinder;
use crate::{Position, Storage};

pub(super) fn write<P: Position>(world: &mut World, moves: Relocations<'_, Storage<P>>) {
    const {
        assert!(
            P::TO_PARENT_SPACE.is_some() == P::FROM_PARENT_SPACE.is_some(),
            "an agent's `Position` needs both of `TO_PARENT_SPACE` and `FROM_PARENT_SPACE`, or neither"
        );
    }
    let id = world.register_component::<P::Component>();
    let parent = world.register_component::<ChildOf>();
    let (last_run, this_run) = (world.last_change_tick(), world.change_tick());
    let mut children = Vec::new();

    let cell = world.as_unsafe_world_cell();
    // SAFETY: the world is held exclusively, and the id was registered for this type.
    let mut fetch = unsafe { <&mut P::Component>::init_fetch(cell, &id, last_run, this_run) };
    let mut finder = RowFinder::new(cell.entities(), cell.archetypes());
    let (mut present, mut relative) = (false, false);
    moves.for_each(|entity, to| {
        let row = finder.find(entity, |archetype| {
            present = archetype.contains(id);
            relative = P::TO_PARENT_SPACE.is_some() && archetype.contains(parent);
            // SAFETY: the fetch is the only access, and enters only archetypes with its component.
            unsafe {
                let table = &cell.storages().tables[archetype.table_id()];
                if present {
                    <&mut P::Component>::set_archetype(&mut fetch, &id, archetype, table);
                }
                table
            }
        });
        let Some(row) = row.filter(|_| present) else {
            return;
        };
        if P::TO_PARENT_SPACE.is_some() && relative {
            // SAFETY: no item of the fetch lives, and the borrow ends with this block.
            let world = unsafe { cell.world() };
            if let Some(old) = resolve::<P>(world, world.entity(entity)) {
                children.push((entity, to.replace(old).unwrap_or(old)));
            }
            return;
        }
        // SAFETY: the finder has entered the entity's archetype, and no other item lives.
        let item = unsafe { <&mut P::Component>::fetch(&id, &mut fetch, entity, row) };
        if let Some(mut position) = item
            && let Some(point) = to.replace((*position).position())
        {
            position.set_position(point);
        }
    });

    // A parent may be an agent too, so it goes first.
    children.sort_by_cached_key(|&(child, _)| ancestors(world, child).count());
    for (child, point) in children {
        if let Some(point) = localise::<P>(world, child, point)
            && let Some(mut position) = world.get_mut::<P::Component>(child)
            && (*position).position() != point
        {
            position.set_position(point);
        }
    }
}

/// Nearest first. It ends for an entity that [`resolve`] has placed.
fn ancestors(world: &World, child: Entity) -> impl Iterator<Item = Entity> {
    let parent = move |&entity: &Entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    iter::successors(parent(&child), parent)
}

/// Takes `point` from world space to that of `child`. There is none under a scale of zero.
pub(super) fn localise<P: Position>(
    world: &World,
    child: Entity,
    point: PointOf<P>,
) -> Option<PointOf<P>> {
    let (inwards, chain) = (
        P::FROM_PARENT_SPACE?,
        Vec::from_iter(ancestors(world, child)),
    );
    let descend = |point, &parent| inwards(world.get(parent)?, point);
    chain.iter().rev().try_fold(point, descend)
}
