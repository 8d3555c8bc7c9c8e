//! Finds the table rows of a list of entities.

use std::ops::Range;

use bevy_ecs::archetype::{Archetype, ArchetypeId, Archetypes};
use bevy_ecs::entity::{self, Entity};
use bevy_ecs::storage::{Table, TableRow};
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

    /// The row of `entity`, if it exists. Whenever its archetype is not that of the last entity
    /// found, `enter` is called first, and returns that archetype's table.
    #[inline(always)]
    pub fn find(
        &mut self,
        entity: Entity,
        enter: impl FnOnce(&'w Archetype) -> &'w Table,
    ) -> Option<TableRow> {
        let row = if self.filled && self.patience > 0 && self.rows.get(self.next) == Some(&entity) {
            TableRow::new((self.next as u32).try_into().ok()?)
        } else {
            let row = self.look_up(entity, enter)?;
            self.patience = u8::from(row.index() == self.next);
            row
        };
        self.next = row.index() + 1;
        Some(row)
    }

    /// As [`find`](Self::find), for the entity at the start of `places`, and for those after it
    /// that are in the next rows. It gives their rows and their handles.
    #[inline(always)]
    pub fn find_run<P: Position>(
        &mut self,
        list: Entities<'_, Storage<P>>,
        places: Range<usize>,
        enter: impl FnOnce(&'w Archetype) -> &'w Table,
    ) -> Option<(Range<usize>, &'w [Entity])> {
        let row = self.look_up(list.get(places.start)?, enter)?.index();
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

    #[inline(always)]
    fn look_up(
        &mut self,
        entity: Entity,
        enter: impl FnOnce(&'w Archetype) -> &'w Table,
    ) -> Option<TableRow> {
        let location = self.entities.get_spawned(entity).ok()?;
        if self.archetype != Some(location.archetype_id) {
            self.archetype = Some(location.archetype_id);
            let archetype = &self.archetypes[location.archetype_id];
            let table = enter(archetype);
            (self.rows, self.filled) = (table.entities(), fills(archetype, table));
        }
        Some(location.table_row)
    }
}
