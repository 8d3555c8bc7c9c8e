//! Carries entity readers across a restore.

use std::sync::PoisonError;

use super::Published;
use crate::host::Row;
use crate::realm::{RealmId, State};
use crate::space::Coords;

impl State {
    /// Publishes the host's `rows`, and takes over the readers of `old`, which get a snapshot.
    pub fn republish(&mut self, old: Self, rows: Vec<Row>) {
        if let Some(journal) = &mut self.journal {
            // Those without a usable position show as soon as they have one.
            let hidden = |slot| {
                let cell = self
                    .cells
                    .holding(slot)
                    .filter(|_| self.roster.live.contains(slot))?;
                Some((RealmId::new(cell.realm), Coords::of([f64::NAN; 3])))
            };
            journal.shown = (0..self.roster.handles.len() as u32).map(hidden).collect();
            for (index, position, _) in rows.into_iter().filter(|row| row.1.is_finite()) {
                journal.observe(self.roster.at_index(index), position);
            }
            self.publish();
        }
        for realm in old.realms.all {
            let (mut grid, mut fresh) = (realm.grid().clone(), Published::default());
            let shared = realm.outlet.published;
            if let Ok(heir) = self.realms.get_mut(realm.id) {
                let own = std::mem::replace(&mut heir.outlet.published, shared.clone());
                fresh = std::mem::take(&mut own.write().unwrap_or_else(PoisonError::into_inner));
                grid = heir.grid().clone();
            }
            let mut published = shared.write().unwrap_or_else(PoisonError::into_inner);
            fresh.restored = Some((published.restored.as_ref().map_or(1, |it| it.0 + 1), grid));
            *published = fresh;
        }
    }
}
