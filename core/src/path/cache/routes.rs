//! Found paths, kept until an edit comes near enough to matter.

use super::lru::Lru;
use super::{CacheStats, goal_bytes};
use crate::path::cost::STRAIGHT;
use crate::path::goal::GoalTiles;
use crate::path::search::estimate::FEW_GOALS;
use crate::path::topology::Pos;
use crate::path::{Goal, GoalKey, Method, NavMap, Outcome, Revision, Searcher};
use crate::tile::{Bounds, Coord};

/// Remembers found paths, and drops the least recently used to stay within a budget.
///
/// A hit is the very path that a new search would find. An entry outlives edits that are too far
/// away to matter. One cache can serve several classes, and keeps them apart.
#[derive(Debug)]
pub struct RouteCache {
    routes: Lru<(u64, Coord, GoalKey), Route>,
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
            routes: Lru::new(bytes),
            searcher: Searcher::with_method(Method::Prepared),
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
        let key = (map.revision.map, start.into(), GoalKey(goal.into()));
        let (_, start, GoalKey(goal)) = &key;
        let is_good = |route: &mut Route| route.refresh(map, *start, goal, &mut self.goals);
        if self.routes.check(&key, is_good).is_ok() {
            return &self.routes.get(&key).outcome;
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
            && (1..=FEW_GOALS).contains(&self.goals.len())
            && **goals == *self.goals
            && changes.all(is_far)
    }
}
