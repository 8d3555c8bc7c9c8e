//! Lists a hecs world's archetypes for the storage report.

use hecs::World;
use tierra_core::agent::{Agent, Destination};
use tierra_core::host::Anchor;
use tierra_core::storage::{StorageReport, Table, TypeNames};

use crate::agent::{AgentStatus, Sent, Shown};
use crate::components::Shelved;
use crate::{CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track, Tracked};

/// Reports the world's tables, which hecs calls archetypes.
///
/// hecs keeps no type names, so a component that is missing from `names` appears as its `TypeId`.
pub fn storage_report(world: &World, names: &TypeNames) -> StorageReport {
    let names = names
        .clone()
        .with::<Track>()
        .with::<Tracked>()
        .with::<TierObserver>();
    let names = names
        .with::<FullTier>()
        .with::<ReducedTier>()
        .with::<CoarseTier>();
    let names = names.with::<DormantTier>().with::<Shelved>();
    let names = names
        .with::<Agent>()
        .with::<Destination>()
        .with::<AgentStatus>()
        .with::<Sent>()
        .with::<Shown>();
    let names = names
        .with::<Anchor<[f32; 2]>>()
        .with::<Anchor<[f32; 3]>>()
        .with::<Anchor<[f64; 2]>>()
        .with::<Anchor<[f64; 3]>>();
    StorageReport::new(world.archetypes().map(|archetype| {
        let table = Table::new(archetype.len() as usize);
        archetype
            .component_types()
            .fold(table, |table, id| match names.get(id) {
                Some(name) => table.with(name),
                None => table.with(format!("{id:?}")),
            })
    }))
}
