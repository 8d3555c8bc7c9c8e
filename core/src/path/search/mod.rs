//! One search at a time, with memory that the next one reuses.

mod absent;
mod batch;
pub(super) mod estimate;
pub(super) mod field;
mod flood;
pub(super) mod jump;
pub(super) mod live;
pub(super) mod queue;
mod tree;

use std::fmt;

use self::estimate::{Estimate, FEW_GOALS, Metric};
use self::flood::{Flood, Guide};
use self::jump::JumpSearch;
use self::queue::Queue;
use crate::path::goal::{GoalTiles, Targets};
use crate::path::map::grid::Grid;
use crate::path::topology::Pos;
use crate::path::{Goal, Missing, Moves, NavMap, Outcome, Path, Revision};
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
}

/// The memory of one search, finished or not. Keep one for each thread, and one for each search
/// that is to wait half done. It serves any map, and allocates nothing once it is warm.
///
/// Work is counted in expanded nodes: tiles for A*, jump points otherwise. However a search is cut
/// into budgets, it does the same work and finds the same path. So an unfinished search is saved
/// as its query and its [`work`](Self::work), and restored by beginning it with that budget.
#[derive(Clone)]
pub struct Searcher {
    method: Method,
    query: Option<(Coord, Goal)>,
    revision: Option<Revision>,
    targets: Targets,
    estimate: Estimate,
    queue: Queue,
    flood: Flood,
    jump: JumpSearch,
    jumping: bool,
    work: u64,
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
            flood: Flood::default(),
            jump: JumpSearch::default(),
            jumping: false,
            work: 0,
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
        };
        since == map.revision
            || self.work > 0 && !self.jumping && self.flood.is_intact(map, since) && same_goals()
    }

    /// The units that the search has spent since it last started.
    #[inline]
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.queue.bytes()
            + self.flood.bytes()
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
        (self.revision, self.work, self.jumping) = (Some(map.revision), 0, false);
        let start = match self.targets.aim(map, *start, goal) {
            Ok(start) => start,
            Err(outcome) => return self.outcome = outcome,
        };
        self.estimate.aim(map, &self.targets);
        let least = self.estimate.from(start);
        let diagonal = map.grid.moves == Moves::Eight;
        self.queue
            .reset(least, if diagonal { Queue::FINE } else { Queue::COARSE });
        let is_few = (1..=FEW_GOALS).contains(&self.targets.tiles.len());
        match &map.jumps {
            Some(graph) if self.method == Method::Fastest && is_few => {
                self.jumping = true;
                self.jump.reset(graph, start, &self.targets.tiles);
            }
            _ => {
                self.flood.reset(&map.grid);
                self.flood.seed(&map.grid, &mut self.queue, start, least);
            }
        }
    }

    fn run(&mut self, map: &NavMap, budget: u64) -> &Outcome {
        if !matches!(self.outcome, Outcome::OutOfBudget) {
            return &self.outcome;
        }
        let (queue, mut left) = (&mut self.queue, budget);
        if let (Some(graph), true) = (&map.jumps, self.jumping) {
            if self.jump.run(map, graph, queue, &self.estimate, &mut left) {
                let path = self.jump.path(map, graph, &mut self.spare);
                self.outcome = path.map_or(Outcome::NoPath, Outcome::Found);
            }
        } else {
            let finished = match self.estimate.lone_goal() {
                Some(goal) => self
                    .flood
                    .run(map, queue, &OneGoal(map.metric, goal), &mut left),
                None => self.flood.run(
                    map,
                    queue,
                    &AnyGoal(&self.estimate, &self.targets, &map.grid),
                    &mut left,
                ),
            };
            if finished {
                self.outcome = self.conclude_flood(map);
            }
        }
        self.work += budget - left;
        &self.outcome
    }

    fn conclude_flood(&mut self, map: &NavMap) -> Outcome {
        let best = self.flood.best;
        let chunks = self
            .flood
            .absences
            .below(best.map_or(u64::MAX, |(_, cost)| cost));
        let best = best.map(|(goal, cost)| {
            self.flood
                .path_to(map, goal, cost, std::mem::take(&mut self.spare))
        });
        match chunks.is_empty() {
            true => best.map_or(Outcome::NoPath, Outcome::Found),
            false => Outcome::Indeterminate(Missing { chunks, best }),
        }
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

struct OneGoal(Metric, Pos);

impl Guide for OneGoal {
    #[inline(always)]
    fn estimate(&self, pos: Pos) -> u64 {
        self.0.between(pos, self.1)
    }

    #[inline(always)]
    fn estimate_for<const WAYS: usize>(&self, pos: Pos) -> u64 {
        let moves = match WAYS {
            4 => Moves::Four,
            6 => Moves::Six,
            _ => Moves::Eight,
        };
        Metric { moves, ..self.0 }.between(pos, self.1)
    }

    #[inline(always)]
    fn is_goal(&self, pos: Pos) -> bool {
        pos[0] == self.1[0] && pos[1] == self.1[1] && pos[2] == self.1[2]
    }
}

struct AnyGoal<'a>(&'a Estimate, &'a Targets, &'a Grid);

impl Guide for AnyGoal<'_> {
    #[inline]
    fn estimate(&self, pos: Pos) -> u64 {
        self.0.from(pos)
    }

    #[inline]
    fn is_goal(&self, pos: Pos) -> bool {
        self.1.contains(self.2, pos)
    }
}
