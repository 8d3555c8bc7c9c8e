//! Lists a hecs world's archetypes for the storage report.

use std::any::TypeId;

use hecs::World;
use tierra_core::agent::{Agent, Destination};
use tierra_core::host::{Anchor, with_marker};
use tierra_core::storage::{StorageReport, Table, TypeNames};
use tierra_core::tier::Tier;

use crate::agent::{AgentStatus, Sent, Shown};
use crate::components::{Seal, Shelved};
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
    // A seal always comes with its marker, so it would hide the tables that the marker makes.
    let seals = Tier::ALL.map(|tier| with_marker!(tier, T in crate => TypeId::of::<Seal<T>>()));
    StorageReport::new(world.archetypes().map(|archetype| {
        let table = Table::new(archetype.len() as usize);
        archetype
            .component_types()
            .filter(|id| !seals.contains(id))
            .fold(table, |table, id| match names.get(id) {
                Some(name) => table.with(name),
                None => table.with(format!("{id:?}")),
            })
    }))
}
