//! Loads rows that are about to change table.
//!
//! A move misses the cache three times per column, one move after another. Asking for a batch of
//! rows first overlaps those misses, which is what `tier.floor` gains from this module.
#![allow(
    unsafe_code,
    reason = "Bevy lends a table's columns only through `unsafe`"
)]

use bevy_ecs::prelude::*;

#[inline(always)]
fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: SSE is present, and this hint makes no access that a program can observe.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}

pub(crate) fn warm_rows(world: &World, entities: impl Iterator<Item = Entity>) {
    for at in entities.filter_map(|entity| world.entities().get_spawned(entity).ok()) {
        let (table, row) = (&world.storages().tables[at.table_id], at.table_row);
        prefetch(&table.entities()[row.index()]);
        prefetch(&world.archetypes()[at.archetype_id].entities()[at.archetype_row.index()]);
        for column in table.iter_columns() {
            // SAFETY: the table has this row, and only its addresses are taken.
            unsafe {
                prefetch(column.get_data_unchecked(row).as_ptr());
                prefetch(column.get_added_tick_unchecked(row));
                prefetch(column.get_changed_tick_unchecked(row));
            }
        }
    }
}
