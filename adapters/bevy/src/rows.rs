//! Finds the table rows of a list of entities.

use bevy_ecs::archetype::{Archetype, ArchetypeId, Archetypes};
use bevy_ecs::entity::{Entities, Entity};
use bevy_ecs::storage::{Table, TableRow};

/// Whether every row of `table` is in `archetype`. Archetypes that differ only in sparse-set
/// components share a table.
#[inline]
pub(crate) fn fills(archetype: &Archetype, table: &Table) -> bool {
    archetype.len() == table.entity_count()
}

/// Remembers the last row, because a list mostly runs down one table. Checking that guess reads a
/// third of the memory that Bevy's lookup does.
pub(crate) struct RowFinder<'w> {
    entities: &'w Entities,
    archetypes: &'w Archetypes,
    archetype: Option<ArchetypeId>,
    /// The entities of that archetype by row, or none if it shares its table.
    rows: &'w [Entity],
    /// As `rows` while entities come in row order. In a scattered list a guess is a cache miss.
    guesses: &'w [Entity],
    next: usize,
}

impl<'w> RowFinder<'w> {
    #[inline]
    pub fn new(entities: &'w Entities, archetypes: &'w Archetypes) -> Self {
        Self {
            entities,
            archetypes,
            archetype: None,
            rows: &[],
            guesses: &[],
            next: 0,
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
        if self.guesses.get(self.next) == Some(&entity) {
            let row = TableRow::new((self.next as u32).try_into().ok()?);
            self.next += 1;
            return Some(row);
        }
        let location = self.entities.get_spawned(entity).ok()?;
        if self.archetype != Some(location.archetype_id) {
            self.archetype = Some(location.archetype_id);
            let archetype = &self.archetypes[location.archetype_id];
            let table = enter(archetype);
            self.rows = if fills(archetype, table) {
                table.entities()
            } else {
                &[]
            };
        }
        let row = location.table_row.index();
        self.guesses = if row == self.next { self.rows } else { &[] };
        self.next = row + 1;
        Some(location.table_row)
    }
}
