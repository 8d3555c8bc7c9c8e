//! Finds the table rows of a list of entities.

use std::ops::Range;

use bevy_ecs::archetype::{Archetype, ArchetypeId, Archetypes};
use bevy_ecs::entity::{self, Entity};
use bevy_ecs::storage::Table;
use tierra_core::host::Entities;

use crate::{Position, Storage};

/// Whether every row of `table` is in `archetype`. Archetypes that differ only in sparse-set
/// components share a table.
#[inline]
pub(crate) fn fills(archetype: &Archetype, table: &Table) -> bool {
    archetype.len() == table.entity_count()
}

/// Looks up one entity per run of consecutive rows, because a list mostly runs down one table.
pub(crate) struct RowFinder<'w> {
    entities: &'w entity::Entities,
    archetypes: &'w Archetypes,
    archetype: Option<ArchetypeId>,
    /// The entities of that archetype's table, by row.
    rows: &'w [Entity],
    /// Whether they are all in that archetype.
    filled: bool,
    next: usize,
    /// How many more times to look for a run in vain. In a scattered list, each is a cache miss.
    patience: u8,
}

impl<'w> RowFinder<'w> {
    #[inline]
    pub fn new(entities: &'w entity::Entities, archetypes: &'w Archetypes) -> Self {
        Self {
            entities,
            archetypes,
            archetype: None,
            rows: &[],
            filled: false,
            next: 0,
            patience: 1,
        }
    }

    /// The rows and the handles of the entity at the start of `places`, if it exists, and of some
    /// that follow it in both `places` and its archetype. Whenever that is not the archetype of the
    /// last run, `enter` is called first, and returns its table.
    #[inline(always)]
    pub fn find<P: Position>(
        &mut self,
        list: Entities<'_, Storage<P>>,
        places: Range<usize>,
        enter: impl FnOnce(&'w Archetype) -> &'w Table,
    ) -> Option<(Range<usize>, &'w [Entity])> {
        let location = self.entities.get_spawned(list.get(places.start)?).ok()?;
        if self.archetype != Some(location.archetype_id) {
            self.archetype = Some(location.archetype_id);
            let archetype = &self.archetypes[location.archetype_id];
            let table = enter(archetype);
            (self.rows, self.filled) = (table.entities(), fills(archetype, table));
        }
        let row = location.table_row.index();
        let mut end = row + 1;
        if self.filled && (self.patience > 0 || row == self.next) {
            let candidates = &self.rows[end..self.rows.len().min(row + places.len())];
            end += list.run_length(places.start + 1, candidates);
            self.patience = match end - row {
                1 => self.patience.saturating_sub(1),
                _ => 3,
            };
        }
        self.next = end;
        Some((row..end, &self.rows[row..end]))
    }
}
