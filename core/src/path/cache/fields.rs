//! Whole distance fields, kept by goal.

use super::lru::Lru;
use super::{CacheStats, goal_bytes};
use crate::path::{DistanceField, Goal, NavMap, PathError};

/// Remembers whole distance fields, and drops the least recently used to stay within a budget.
///
/// A field is built again when an edit came near a tile that it covers. One cache can serve
/// several classes, and keeps them apart.
#[derive(Debug)]
pub struct FieldCache {
    fields: Lru<(u64, Goal), DistanceField>,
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
        let key = (map.revision.map, goal.into());
        self.oversized = None;
        if !self.fields.check(&key, |field| {
            field.is_current(map) && field.advance(map, 0).is_ok()
        }) {
            let field = DistanceField::complete(map, &key.1)?;
            let bytes = field.bytes() + goal_bytes(&key.1);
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
