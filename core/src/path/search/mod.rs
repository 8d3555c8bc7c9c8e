//! One search at a time, with memory that the next one reuses.

mod absent;
mod batch;
pub(super) mod closest;
pub(super) mod estimate;
pub(super) mod field;
mod flood;
mod guides;
pub(super) mod jump;
pub(super) mod landmarks;
pub(super) mod live;
mod meeting;
mod processor;
pub(super) mod queue;
mod tiles;
mod trace;
mod tree;

use std::fmt;

use self::estimate::{Estimate, FEW_GOALS};
use self::jump::JumpSearch;
use self::landmarks::Landmarks;
use self::queue::Queue;
use self::tiles::{Query, TileSearch};
use crate::path::goal::{GoalTiles, Targets};
use crate::path::topology::Pos;
use crate::path::{Goal, NavMap, Outcome, Path, Revision};
use crate::tile::Coord;

/// About how many tiles are searched in the time of one jump point.
const JUMP_WEIGHT: u64 = 3;

/// How a [`Searcher`] searches. Every method finds a path of the same, least cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Jump points where the class and the goal allow them, and A* elsewhere.
    #[default]
    Fastest,
    /// A* over single tiles.
    AStar,
    /// What [`Pathfinder::find`](crate::path::Pathfinder::find) does. It finds the same path as
    /// `Fastest`, but searches from both ends and with the map's landmarks, which it pays towards
    /// out of what is left of its budget.
    ///
    /// Its work depends on how far the map is prepared, and it starts over after any edit. Do not
    /// give it a budget where the tick on which it ends must be the same on every machine.
    Prepared,
}

/// Lends a task at most `most` units of a budget, and returns how many it spent.
#[inline]
fn spend(budget: &mut u64, most: u64, task: impl FnOnce(&mut u64)) -> u64 {
    let lent = most.min(*budget);
    let mut left = lent;
    task(&mut left);
    *budget -= lent - left;
    lent - left
}

/// The memory of one search, finished or not. Keep one for each thread, and one for each search
/// that is to wait half done. It serves any map, and allocates nothing once it is warm.
///
/// Work is counted in expanded nodes: tiles for A*, jump points otherwise. However a search is cut
/// into budgets, it does the same work and finds the same path. So an unfinished search is saved
/// as its query and its [`work`](Self::work), and restored by beginning it with that budget.
/// [`Method::Prepared`] gives this up for speed.
#[derive(Clone)]
pub struct Searcher {
    method: Method,
    query: Option<(Coord, Goal)>,
    revision: Option<Revision>,
    targets: Targets,
    estimate: Estimate,
    queue: Queue,
    tiles: TileSearch,
    jump: JumpSearch,
    jumping: bool,
    work: u64,
    /// The part of the work that went to the upkeep of landmarks.
    upkeep: u64,
    outcome: Outcome,
    /// The memory of the last path, while the outcome holds none.
    spare: Path,
}

impl Searcher {
    /// A searcher that uses [`Method::Fastest`].
    pub fn new() -> Self {
        Self::with_method(Method::Fastest)
    }

    /// A searcher that uses the given method.
    pub fn with_method(method: Method) -> Self {
        Self {
            method,
            query: None,
            revision: None,
            targets: Targets::default(),
            estimate: Estimate::default(),
            queue: Queue::new(),
            tiles: TileSearch::default(),
            jump: JumpSearch::default(),
            jumping: false,
            work: 0,
            upkeep: 0,
            outcome: Outcome::EmptyGoal,
            spare: Path::default(),
        }
    }

    /// Searches to the end.
    #[inline]
    pub fn find(
        &mut self,
        map: &NavMap,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
    ) -> &Outcome {
        self.begin(map, start, goal, u64::MAX)
    }

    /// Drops the last search and begins another, with at most `budget` units of work. What needs
    /// no search, such as a goal in another region, is answered on a budget of zero.
    #[inline]
    pub fn begin(
        &mut self,
        map: &NavMap,
        start: impl Into<Coord>,
        goal: impl Into<Goal>,
        budget: u64,
    ) -> &Outcome {
        self.query = Some((start.into(), goal.into()));
        self.restart(map);
        self.run(map, budget)
    }

    /// Goes on for at most `budget` more units. A search that [is not current](Self::is_current)
    /// starts over first, so the outcome is always true of `map`.
    pub fn resume(&mut self, map: &NavMap, budget: u64) -> &Outcome {
        if self.is_current(map) {
            self.revision = Some(map.revision);
        } else {
            self.restart(map);
        }
        self.run(map, budget)
    }

    /// Whether the work so far holds on `map`. A* survives edits away from the tiles it has seen;
    /// a jump-point search survives none. Where edits are frequent, use a
    /// [`LiveSearch`](crate::path::LiveSearch), which is repaired instead.
    pub fn is_current(&self, map: &NavMap) -> bool {
        let (Some(since), Some((start, goal))) = (self.revision, &self.query) else {
            return false;
        };
        let same_goals = || {
            let mut goals = GoalTiles::new();
            goal.tiles_from(map, *start, &mut goals).is_ok() && goals == self.targets.tiles
                // A trace reads the tiles of a set too.
                && (self.targets.set.iter().filter(|_| !self.tiles.goals.is_empty()))
                    .all(|set| set.is_quiet_since(&map.grid, since.number))
        };
        since == map.revision
            || self.work > 0 && !self.jumping && self.tiles.is_intact(map, since) && same_goals()
    }

    /// The units that the search has spent since it last started.
    #[inline]
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.queue.bytes()
            + self.tiles.bytes()
            + self.jump.bytes()
            + self.targets.bytes()
            + self.outcome.path().unwrap_or(&self.spare).bytes()
    }

    pub(super) fn goals(&self) -> &[Pos] {
        &self.targets.tiles
    }

    pub(super) fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub(crate) fn is_jumping(&self) -> bool {
        self.jumping
    }

    fn restart(&mut self, map: &NavMap) {
        let Some((start, goal)) = &self.query else {
            return;
        };
        if let Outcome::Found(path) = std::mem::replace(&mut self.outcome, Outcome::OutOfBudget) {
            self.spare = path;
        }
        (self.revision, self.jumping) = (Some(map.revision), false);
        (self.work, self.upkeep) = (0, 0);
        let start = match self.targets.aim(map, *start, goal) {
            Ok(start) => start,
            Err(outcome) => return self.outcome = outcome,
        };
        self.estimate.aim(map, &self.targets);
        let is_few = (1..=FEW_GOALS).contains(&self.targets.tiles.len());
        match map.jump_graph() {
            Some(graph) if self.method != Method::AStar && is_few => {
                self.jumping = true;
                (self.queue).reset(self.estimate.from(start), Queue::shift_for(map));
                self.jump.reset(graph, start, &self.targets.tiles);
            }
            _ => (self.tiles).reset(map, start, &self.targets, self.method == Method::Prepared),
        }
    }

    /// Searches to the end with landmarks that the caller has borrowed, and will pay for.
    fn find_with(
        &mut self,
        map: &NavMap,
        query: (Coord, Goal),
        tables: Option<&Landmarks>,
    ) -> &Outcome {
        self.query = Some(query);
        self.restart(map);
        self.search(map, tables, &mut { u64::MAX });
        &self.outcome
    }

    #[inline]
    fn run(&mut self, map: &NavMap, mut budget: u64) -> &Outcome {
        if self.method != Method::Prepared || self.jumping || self.has_ended() {
            self.search(map, None, &mut budget);
            return &self.outcome;
        }
        let (searched, before) = (self.work - self.upkeep, budget);
        let tables = map.preparation.lend(map, &mut budget);
        let work = self.search(map, tables.as_deref(), &mut budget);
        drop(tables);
        if self.has_ended() {
            map.preparation.earn(map, searched + work, &mut budget);
        }
        let upkeep = before - budget - work;
        (self.work, self.upkeep) = (self.work + upkeep, self.upkeep + upkeep);
        &self.outcome
    }

    #[inline]
    fn has_ended(&self) -> bool {
        !matches!(self.outcome, Outcome::OutOfBudget)
    }

    /// Goes on within the budget, and returns what it spent.
    fn search(&mut self, map: &NavMap, tables: Option<&Landmarks>, budget: &mut u64) -> u64 {
        if self.has_ended() {
            return 0;
        }
        let (queue, before) = (&mut self.queue, *budget);
        if let (Some(graph), true) = (&map.jumps, self.jumping) {
            if self.jump.run(map, graph, queue, &self.estimate, budget) {
                let path = self.jump.path(map, graph, &mut self.spare);
                self.outcome = path.map_or(Outcome::NoPath, Outcome::Found);
            }
        } else {
            let query = Query {
                map,
                start: self.tiles.start,
                targets: &self.targets,
                estimate: &self.estimate,
                tables,
            };
            if self.tiles.run(&query, queue, budget) {
                self.outcome = self.tiles.conclude(map, &mut self.spare);
            }
        }
        self.work += before - *budget;
        before - *budget
    }
}

impl Default for Searcher {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Searcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Searcher")
            .field("method", &self.method)
            .field("query", &self.query)
            .field("work", &self.work)
            .finish_non_exhaustive()
    }
}
