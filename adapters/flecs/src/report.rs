//! Lists a flecs world's tables for the storage report.

use flecs_ecs::prelude::*;
use tierra_core::storage::{StorageReport, Table};

/// Reports the world's tables, prefabs and disabled entities included.
///
/// The tables of flecs's own entities are left out, as are those of components, systems, queries
/// and modules. A relationship is named as `(Likes, *)`. Non-fragmenting components are in no
/// table.
pub fn storage_report(world: &World) -> StorageReport {
    let everything =
        QueryFlags::MatchPrefab | QueryFlags::MatchDisabled | QueryFlags::MatchEmptyTables;
    let query = world
        .query::<()>()
        .with(flecs::Any::ID)
        .query_flags(everything)
        .build();
    let mut tables = Vec::new();
    query.run(|mut found| {
        while found.next() {
            let Some(archetype) = found.archetype() else {
                continue;
            };
            let ids = archetype.as_slice().iter();
            let ids: Vec<IdView> = ids.map(|&id| IdView::new_from_id(world, id)).collect();
            let unused = found.count() == 0 && ids.iter().all(is_built_in);
            if !unused && !ids.iter().any(marks_machinery) {
                tables.push(ids.iter().fold(Table::new(found.count()), with_id));
            }
        }
    });
    StorageReport::new(tables)
}

fn with_id(table: Table, id: &IdView) -> Table {
    // A flag, such as the one that makes a component toggleable, sits above the id itself.
    match (id.get_first_id(), id.get_entity_view()) {
        (Some(relationship), _) => {
            table.with_pair(format!("({}, *)", name(relationship)), *id.id())
        }
        (None, Some(component)) => table.with(name(component)),
        (None, None) => {
            let flag = if id.has_flags_for(flecs::id_flags::Toggle::ID) {
                "Toggle"
            } else {
                "AutoOverride"
            };
            table.with(format!("{flag}|{}", name(id.remove_flags().entity_view())))
        }
    }
}

// Not `EntityView::path`, which frees C memory through Rust's allocator, and so corrupts the heap
// of a program that has chosen its own.
fn name(entity: EntityView) -> String {
    let part = |entity: EntityView| {
        entity
            .get_name()
            .unwrap_or_else(|| format!("#{}", entity.id()))
    };
    let mut path: Vec<String> = ancestry(entity).map(part).collect();
    path.reverse();
    path.join("::")
}

fn ancestry(entity: EntityView) -> impl Iterator<Item = EntityView> {
    std::iter::successors(Some(entity), |entity| entity.parent())
}

/// Whether entities with this id describe the world, rather than live in it.
fn marks_machinery(id: &IdView) -> bool {
    let describes_a_type = |parent: EntityView| parent.has(flecs::Component::ID);
    [flecs::Component::ID, flecs::Module::ID].contains(&*id.id())
        || id.has_relationship(flecs::Poly::ID)
        || id.has_relationship(flecs::ChildOf::ID)
            && id
                .get_second_id()
                .is_some_and(|parent| describes_a_type(parent) || in_flecs(parent))
}

fn is_built_in(id: &IdView) -> bool {
    id.get_first_id()
        .or(id.get_entity_view())
        .is_some_and(in_flecs)
}

fn in_flecs(entity: EntityView) -> bool {
    ancestry(entity).any(|ancestor| ancestor.id() == flecs::Flecs::ID)
}
