//! Lists a Bevy world's tables for the storage report.

use std::collections::BTreeMap;

use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IsResource;
use bevy_ecs::world::World;
use tierra_core::host::with_marker;
use tierra_core::storage::{StorageReport, Table, TypeNames};
use tierra_core::tier::Tier;

use crate::agent::{Agent, AgentStatus, Benched, Destination, Known, Sent};
use crate::components::{Seal, Shelved};
use crate::tracked::CopyOf;
use crate::{
    CoarseTier, DormantTier, FullTier, Position, ReducedTier, TierObserver, Track, Tracked,
};

/// Reports the world's tables, except those of resources. Sparse-set components are in no table.
///
/// Bevy keeps type names only with its `debug` feature. Without it, a component that is missing
/// from `names` appears as its `ComponentId`. `P` is the position of your [`Sim`](crate::Sim).
pub fn storage_report<P: Position>(world: &World, names: &TypeNames) -> StorageReport {
    let names = names
        .clone()
        .with::<P::Component>()
        .with::<Track>()
        .with::<Tracked<P>>()
        .with::<CopyOf>();
    let names = names
        .with::<FullTier>()
        .with::<ReducedTier>()
        .with::<CoarseTier>();
    let names = names
        .with::<Agent>()
        .with::<Destination>()
        .with::<AgentStatus>()
        .with::<Known>()
        .with::<Sent>()
        .with::<Benched>();
    let names = &names
        .with::<DormantTier>()
        .with::<Shelved>()
        .with::<TierObserver>();
    let resource = world.component_id::<IsResource>();
    // A seal always comes with its marker, so it would hide the tables that the marker makes.
    let seals =
        Tier::ALL.map(|tier| with_marker!(tier, T in crate => world.component_id::<Seal<T>>()));
    // A table does not list its components, but each of the archetypes that share it does.
    let archetypes = world.archetypes().iter();
    let archetypes =
        archetypes.filter(|archetype| !resource.is_some_and(|id| archetype.contains(id)));
    let by_table: BTreeMap<_, _> = archetypes
        .map(|one| (one.table_id().as_u32(), one))
        .collect();
    StorageReport::new(by_table.into_values().map(|archetype| {
        let entities = world.storages().tables[archetype.table_id()].entity_count();
        let columns = archetype
            .table_components()
            .filter(|&id| !seals.contains(&Some(id)))
            .map(|id| name(world, names, id));
        columns.fold(Table::new(entities as usize), Table::with)
    }))
}

fn name(world: &World, names: &TypeNames, id: ComponentId) -> String {
    let known = world.components().get_info(id).and_then(|info| {
        let given = info.type_id().and_then(|id| names.get(id));
        // Without `debug`, every component has the same placeholder, in angle brackets.
        let own = || Some(info.name().to_string()).filter(|name| !name.starts_with('<'));
        given.map(str::to_owned).or_else(own)
    });
    known.unwrap_or_else(|| format!("{id:?}"))
}
