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
mod prefetch;
pub(super) mod queue;
mod tiles;
mod trace;
mod tree;

use std::fmt;

use self::estimate::{Estimate, FEW_GOALS};
use self::guides::{AnyGoal, OneGoal, WithLandmarks};
use self::jump::JumpSearch;
use self::landmarks::{Bound, Landmarks};
use self::queue::Queue;
use self::tiles::TileSearch;
use crate::path::goal::{GoalTiles, Targets};
use crate::path::topology::Pos;
use crate::path::{Goal, Moves, NavMap, Outcome, Path, Revision};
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
    tiles: TileSearch,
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
            tiles: TileSearch::default(),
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
        self.run(map, budget, None)
    }

    /// Goes on for at most `budget` more units. A search that [is not current](Self::is_current)
    /// starts over first, so the outcome is always true of `map`.
    pub fn resume(&mut self, map: &NavMap, budget: u64) -> &Outcome {
        if self.is_current(map) {
            self.revision = Some(map.revision);
        } else {
            self.restart(map);
        }
        self.run(map, budget, None)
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
            || self.work > 0
                && !self.jumping
                && self.tiles.flood.is_intact(map, since)
                && same_goals()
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
        match map.jump_graph() {
            Some(graph) if self.method == Method::Fastest && is_few => {
                self.jumping = true;
                self.jump.reset(graph, start, &self.targets.tiles);
            }
            _ => {
                self.tiles.reset(map, start, &self.targets);
                (self.tiles.flood).seed(&map.grid, &mut self.queue, start, least);
            }
        }
    }

    /// As `find_with`, with the map's landmarks, which it pays towards.
    #[inline]
    pub(super) fn find_fastest(&mut self, map: &NavMap, start: Coord, goal: Goal) -> &Outcome {
        if map.jump_graph().is_some() {
            return self.find(map, start, goal);
        }
        self.find_with(map, (start, goal), map.preparation.lend(map).as_deref());
        map.preparation.earn(map, self.work);
        &self.outcome
    }

    /// Searches to the end, as `find` does and with the same outcome, but with the help of landmarks.
    fn find_with(
        &mut self,
        map: &NavMap,
        (start, goal): (Coord, Goal),
        landmarks: Option<&Landmarks>,
    ) -> &Outcome {
        self.query = Some((start, goal));
        self.restart(map);
        if self.outcome == Outcome::OutOfBudget
            && !self.jumping
            && let Some(bound) =
                landmarks.and_then(|it| it.bound(map, self.tiles.start, &self.tiles.goals))
        {
            // Landmarks know the resident tiles only. Where an absent chunk may matter, the
            // outcome names all such chunks, and it takes a plain search to find them.
            let (start, grid) = (self.tiles.start, &map.grid);
            let sure = self.estimate.through_absent(map, start);
            if bound.from(grid.id(start), grid.cost(grid.id(start))) <= sure {
                let outcome = self.run(map, u64::MAX, Some(&bound));
                if !grid.is_sparse() || outcome.path().is_some_and(|it| it.cost().0 <= sure) {
                    return &self.outcome;
                }
                self.restart(map);
            }
        }
        self.run(map, u64::MAX, None)
    }

    fn run(&mut self, map: &NavMap, budget: u64, bound: Option<&Bound<'_>>) -> &Outcome {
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
            let (tiles, left) = (&mut self.tiles, &mut left);
            let one = self
                .estimate
                .lone_goal()
                .map(|goal| OneGoal(map.metric, goal));
            let any = AnyGoal(&self.estimate, &self.targets, &map.grid);
            let finished = match (one, bound) {
                (Some(one), None) => tiles.run(map, queue, &one, left),
                (Some(one), Some(it)) => tiles.run(map, queue, &WithLandmarks(one, it), left),
                (None, None) => tiles.run(map, queue, &any, left),
                (None, Some(it)) => tiles.run(map, queue, &WithLandmarks(any, it), left),
            };
            if finished {
                self.outcome = tiles.conclude(map, &mut self.spare);
            }
        }
        self.work += budget - left;
        &self.outcome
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
