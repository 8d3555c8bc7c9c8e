//! Lists the world's stores for the storage report.

use tierra_core::storage::{StorageReport, Table};

use crate::ecs::World;

/// Reports each store as a table of one component. Sparse sets never fragment.
pub fn storage_report(world: &World) -> StorageReport {
    let stores = world.memberships();
    StorageReport::new(
        stores.map(|(name, members)| Table::new(members.entities().len()).with(name)),
    )
}
