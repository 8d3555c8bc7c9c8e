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

/// Remembers the last archetype, which is nearly always the next one too.
pub(crate) struct RowFinder<'w> {
    entities: &'w Entities,
    archetypes: &'w Archetypes,
    archetype: Option<ArchetypeId>,
}

impl<'w> RowFinder<'w> {
    #[inline]
    pub fn new(entities: &'w Entities, archetypes: &'w Archetypes) -> Self {
        Self {
            entities,
            archetypes,
            archetype: None,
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
        let location = self.entities.get_spawned(entity).ok()?;
        if self.archetype != Some(location.archetype_id) {
            self.archetype = Some(location.archetype_id);
            enter(&self.archetypes[location.archetype_id]);
        }
        Some(location.table_row)
    }
}
