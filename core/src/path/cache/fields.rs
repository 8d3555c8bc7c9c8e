//! Whole distance fields, kept by goal.

use super::lru::Lru;
use super::{CacheStats, goal_bytes};
use crate::path::{DistanceField, Goal, GoalKey, NavMap, PathError};

/// Remembers whole distance fields, and drops the least recently used to stay within a budget.
///
/// A field is repaired when an edit came near a tile that it covers. One cache can serve
/// several classes, and keeps them apart.
#[derive(Debug)]
pub struct FieldCache {
    fields: Lru<(u64, GoalKey), DistanceField>,
    /// A field larger than the whole budget, kept only until the next call.
    oversized: Option<DistanceField>,
}

impl FieldCache {
    /// A cache whose entries take at most `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self {
            fields: Lru::new(bytes),
            oversized: None,
        }
    }

    /// As [`DistanceField::complete`]. A field larger than the budget is lent, but not kept.
    pub fn get(
        &mut self,
        map: &NavMap,
        goal: impl Into<Goal>,
    ) -> Result<&DistanceField, PathError> {
        let key = (map.revision.map, GoalKey(goal.into()));
        let goal = &key.1.0;
        self.oversized = None;
        let is_good = |it: &mut DistanceField| it.is_current(map) && it.advance(map, 0).is_ok();
        if let Err(stale) = self.fields.check(&key, is_good) {
            let mut field = stale.unwrap_or_else(|| DistanceField::new(goal));
            field.advance(map, u64::MAX)?;
            let bytes = field.bytes() + goal_bytes(goal);
            if let Some(field) = self.fields.insert(key.clone(), field, bytes) {
                return Ok(self.oversized.insert(field));
            }
        }
        Ok(self.fields.get(&key))
    }

    /// Its hits, misses and size.
    pub fn stats(&self) -> CacheStats {
        self.fields.stats()
    }

    /// Drops every entry.
    pub fn clear(&mut self) {
        self.fields.clear();
        self.oversized = None;
    }
}
