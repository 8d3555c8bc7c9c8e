//! Routes and fields kept under a byte budget.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::HashMap;

use super::cost::STRAIGHT;
use super::estimate::FEW_GOALS;
use super::goal::GoalTiles;
use super::grid::Pos;
use super::{DistanceField, Goal, NavMap, Outcome, PathError, Revision, Searcher};
use crate::tile::{Bounds, Coord};

/// How a cache has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Requests answered from the cache.
    pub hits: u64,
    /// Requests that needed a search, because the entry was absent or out of date.
    pub misses: u64,
    /// The entries that it holds.
    pub entries: usize,
    /// What they are charged, which is never more than the budget.
    pub bytes: usize,
}

/// Remembers found paths, and drops the least recently used to stay within a budget.
///
/// A hit is the very path that a new search would find. An entry outlives edits that are too far
/// away to matter. One cache can serve several classes, and keeps them apart.
#[derive(Debug)]
pub struct RouteCache {
    routes: Shelf<(u64, Coord, Goal), Route>,
    searcher: Searcher,
    goals: GoalTiles,
}

#[derive(Debug)]
struct Route {
    outcome: Outcome,
    goals: Box<[Pos]>,
    revision: Revision,
}

impl RouteCache {
    /// A cache whose entries take at most `bytes`. Its one [`Searcher`] is not counted.
    pub fn new(bytes: usize) -> Self {
        Self {
            routes: Shelf::new(bytes),
            searcher: Searcher::new(),
            goals: GoalTiles::new(),
        }
    }

    /// As [`Searcher::find`].
    pub fn find(
        &mut self,
        map: &NavMap,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
    ) -> &Outcome {
        let key = (map.revision.map, start.into(), goal.into());
        let (_, start, goal) = &key;
        if self.routes.check(&key, |route| {
            route.refresh(map, *start, goal, &mut self.goals)
        }) {
            return &self.routes.entries[&key].value.outcome;
        }
        if let Outcome::Found(path) = self.searcher.find(map, *start, goal) {
            let (path, goals) = (path.clone(), Box::<[Pos]>::from(self.searcher.goals()));
            let bytes = path.bytes() + size_of_val(&*goals) + goal_bytes(goal);
            let route = Route {
                outcome: Outcome::Found(path),
                goals,
                revision: map.revision,
            };
            self.routes.insert(key, route, bytes);
        }
        self.searcher.outcome()
    }

    /// Its hits, misses and size.
    pub fn stats(&self) -> CacheStats {
        self.routes.stats()
    }

    /// Drops every entry.
    pub fn clear(&mut self) {
        self.routes.clear();
    }
}

impl Route {
    /// Whether a new search would find the same path. A search never looks at what it can only
    /// reach by a detour dearer than its answer, so edits out there cannot change even its ties.
    fn refresh(&mut self, map: &NavMap, start: Coord, goal: &Goal, goals: &mut GoalTiles) -> bool {
        let since = std::mem::replace(&mut self.revision, map.revision);
        if since == map.revision {
            return true;
        }
        let (Some(path), Some(mut changes), Ok(start)) = (
            self.outcome.path(),
            map.changes_since(since),
            goal.tiles_from(map, start, goals),
        ) else {
            return false;
        };
        let is_far = |change: Bounds| {
            let (Some(min), Some(max)) = (map.grid.pos(change.min()), map.grid.pos(change.max()))
            else {
                return false;
            };
            // A node reads the tiles around it, and the queue is exact only to within a step.
            let area = [min.map(|v| v.saturating_sub(1)), max.map(|v| v + 1)];
            let via =
                |&goal: &Pos| map.metric.to_area(start, area) + map.metric.to_area(goal, area);
            self.goals
                .iter()
                .all(|goal| via(goal) > path.cost().0 + STRAIGHT)
        };
        map.same_rules_since(since)
            && map.links.shortcuts.is_empty()
            && self.goals.len() <= FEW_GOALS
            && **goals == *self.goals
            && changes.all(is_far)
    }
}

/// Remembers whole distance fields, and drops the least recently used to stay within a budget.
///
/// A field is built again when an edit came near a tile that it covers. One cache can serve
/// several classes, and keeps them apart.
#[derive(Debug)]
pub struct FieldCache {
    fields: Shelf<(u64, Goal), DistanceField>,
    /// A field larger than the whole budget, kept only until the next call.
    oversized: Option<DistanceField>,
}

impl FieldCache {
    /// A cache whose entries take at most `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self {
            fields: Shelf::new(bytes),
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
        Ok(&self.fields.entries[&key].value)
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

fn goal_bytes(goal: &Goal) -> usize {
    match goal {
        Goal::Nearest(tiles) => size_of_val(&**tiles),
        _ => 0,
    }
}

#[derive(Debug)]
struct Entry<V> {
    value: V,
    bytes: usize,
    used: u64,
    /// The value of `used` under which it is in `Shelf::order`. A hit does not move it there.
    queued: u64,
}

/// A least-recently-used map with a byte budget.
#[derive(Debug)]
struct Shelf<K, V> {
    entries: HashMap<K, Box<Entry<V>>>,
    order: BTreeMap<u64, K>,
    budget: usize,
    clock: u64,
    stats: CacheStats,
}

impl<K: Clone + Eq + Hash, V> Shelf<K, V> {
    /// Both maps hold the key, and may be well under half full.
    const OVERHEAD: usize = size_of::<Entry<V>>() + 5 * size_of::<(K, u64)>();

    fn new(budget: usize) -> Self {
        Self {
            entries: HashMap::default(),
            order: BTreeMap::new(),
            budget,
            clock: 0,
            stats: CacheStats::default(),
        }
    }

    /// Whether there is an entry that is still good. A bad one is dropped.
    fn check(&mut self, key: &K, is_good: impl FnOnce(&mut V) -> bool) -> bool {
        self.clock += 1;
        if let Some(entry) = self.entries.get_mut(key) {
            if is_good(&mut entry.value) {
                entry.used = self.clock;
                self.stats.hits += 1;
                return true;
            }
            self.order.remove(&entry.queued);
            self.stats.bytes -= entry.bytes;
            self.entries.remove(key);
        }
        self.stats.misses += 1;
        false
    }

    /// Adds the entry that `check` just missed, or hands it back if it can never fit.
    fn insert(&mut self, key: K, value: V, bytes: usize) -> Option<V> {
        let bytes = bytes + Self::OVERHEAD;
        let Some(room) = self.budget.checked_sub(bytes) else {
            return Some(value);
        };
        while self.stats.bytes > room
            && let Some((queued, oldest)) = self.order.pop_first()
        {
            match self.entries.get_mut(&oldest) {
                Some(entry) if entry.used != queued => {
                    entry.queued = entry.used;
                    self.order.insert(entry.used, oldest);
                }
                _ => {
                    self.stats.bytes -= self.entries.remove(&oldest).map_or(0, |entry| entry.bytes)
                }
            }
        }
        self.stats.bytes += bytes;
        self.order.insert(self.clock, key.clone());
        self.entries.insert(
            key,
            Box::new(Entry {
                value,
                bytes,
                used: self.clock,
                queued: self.clock,
            }),
        );
        None
    }

    fn stats(&self) -> CacheStats {
        CacheStats {
            entries: self.entries.len(),
            ..self.stats
        }
    }

    fn clear(&mut self) {
        self.entries = HashMap::default();
        self.order.clear();
        self.stats.bytes = 0;
    }
}
