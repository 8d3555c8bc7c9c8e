//! A budgeted search that is repaired after edits instead of starting over.

use std::fmt;

use super::estimate::{Estimate, FEW_GOALS};
use super::tree::{Aim, Role, Stop, Tree};
use super::{JUMP_WEIGHT, Searcher};
use crate::path::cost::STRAIGHT;
use crate::path::goal::Targets;
use crate::path::map::grid::Grid;
use crate::path::topology::Pos;
use crate::path::{Goal, Missing, NavMap, Outcome, Path};
use crate::tile::Coord;

/// Fewer jump points than this seldom finish a search, so they are not tried.
const FEWEST_JUMPS: u64 = 8;
/// The tiles that an outrun search may look at for its path, beyond twice its most steps.
const DETOUR_TILES: u64 = 4096;

/// How far a [`LiveSearch`] has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The budget is spent.
    Searching,
    /// The exact answer on the present map. It is never [`Outcome::OutOfBudget`].
    Done(Outcome),
    /// Edits have cost more than the budget could repair, and the search has reached the goal
    /// without them. The path is legal on the present map, but a cheaper one may exist. Take it,
    /// or resume the search to have it go on towards the exact answer.
    Outrun(Path),
}

/// An exact search within a budget, on a map that changes while it runs.
///
/// An edit costs it only the tiles whose distance from the start changes, and no rate of edits
/// keeps it from reaching the goal. Its work and its choice among equal paths depend on the maps
/// and budgets that it was resumed with. To save it, clone it.
///
/// ```
/// use tierra_core::path::{LiveSearch, MovementClass, Moves, Passable, Pathfinder, Progress};
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Wall: bool } }
///
/// let mut world = World::<Terrain>::dense(shape!([64, 64], [32, 32]))?;
/// let walker = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
/// let mut paths = Pathfinder::new(&world, walker)?;
/// let mut search = LiveSearch::new();
/// search.begin([0, 0], [60, 60]);
/// let mut tick = 0;
/// while search.resume(paths.sync(&world)?, 20) == Progress::Searching {
///     tick += 1;
///     world.set::<Wall>([5, 5], tick % 2 == 0)?;
/// }
/// assert!(tick < 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct LiveSearch {
    query: Option<(Coord, Goal)>,
    is_planted: bool,
    tree: Tree,
    targets: Targets,
    estimate: Estimate,
    /// Made when jump points are first tried.
    jumper: Option<Box<Searcher>>,
    /// The most jump points that were tried in vain.
    jumps_tried: u64,
    work: u64,
}

impl LiveSearch {
    /// A search with no query, which answers [`Outcome::EmptyGoal`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops the last query and takes another. It does no work, and keeps its memory.
    pub fn begin(&mut self, start: impl Into<Coord>, goal: impl Into<Goal>) {
        self.query = Some((start.into(), goal.into()));
        (self.is_planted, self.jumps_tried, self.work) = (false, 0, 0);
    }

    /// Takes in the edits since the last call, and goes on for at most `budget` units. A unit is
    /// one tile, or a third of a jump point. What needs no search is answered on a budget of zero.
    ///
    /// It can be resumed after any answer, and then brings that answer up to date.
    pub fn resume(&mut self, map: &NavMap, budget: u64) -> Progress {
        let Some((start, goal)) = &self.query else {
            return Progress::Done(Outcome::EmptyGoal);
        };
        let start = match self.targets.aim(map, *start, goal) {
            Ok(start) => start,
            Err(outcome) => return Progress::Done(outcome),
        };
        let mut left = budget;
        let progress = match self.try_jumps(map, &mut left) {
            Some(outcome) => Progress::Done(outcome),
            None => self.search_tiles(map, start, &mut left),
        };
        self.work = self.work.saturating_add(budget - left);
        progress
    }

    /// The units spent since [`begin`](Self::begin), repairs included.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        let jumper = |it: &Searcher| size_of::<Searcher>() + it.bytes();
        self.tree.bytes() + self.targets.bytes() + self.jumper.as_deref().map_or(0, jumper)
    }

    /// A jump-point search cannot be repaired, so it must finish within one call. It gets half of
    /// the budget, and is tried again only with twice what failed, which bounds the waste.
    fn try_jumps(&mut self, map: &NavMap, budget: &mut u64) -> Option<Outcome> {
        let (start, goal) = self.query.as_ref()?;
        let jumps = *budget / (2 * JUMP_WEIGHT);
        let can_jump =
            map.jump_graph().is_some() && (1..=FEW_GOALS).contains(&self.targets.tiles.len());
        if !can_jump || jumps < FEWEST_JUMPS || jumps / 2 < self.jumps_tried {
            return None;
        }
        let jumper = self.jumper.get_or_insert_default();
        let outcome = jumper.begin(map, *start, goal, jumps).clone();
        *budget -= jumper.work() * JUMP_WEIGHT;
        if outcome == Outcome::OutOfBudget {
            self.jumps_tried = jumps;
            return None;
        }
        Some(outcome)
    }

    fn search_tiles(&mut self, map: &NavMap, start: Pos, budget: &mut u64) -> Progress {
        let (grid, tree) = (&map.grid, &mut self.tree);
        let old_estimate = self.estimate.clone();
        self.estimate.aim(map, &self.targets);
        let aim = Forward {
            start: grid.id(start),
            targets: &self.targets,
            estimate: &self.estimate,
        };
        if !std::mem::replace(&mut self.is_planted, true) || !tree.fits(map) {
            tree.reset(map);
            tree.plant(map, &aim, aim.start);
        }
        tree.follow_edits(map, &aim, *budget);
        if self.estimate != old_estimate {
            tree.requeue(grid, &aim);
        }
        loop {
            let stop = tree.grow(map, &aim, budget);
            match stop {
                Stop::Budget => return Progress::Searching,
                Stop::Exhausted if tree.is_finished() => return conclude(map, tree, &aim, None),
                Stop::Exhausted => {}
                Stop::Target(end) => {
                    let cost = tree.labels.get(end).cost();
                    if tree.trusted() >= Some(cost) {
                        return conclude(map, tree, &aim, Some(end));
                    }
                    let most_steps = (cost / STRAIGHT).min(tree.closed());
                    let (way, _) = tree.way_to_root(map, &aim, end, 2 * most_steps + DETOUR_TILES);
                    if let Some(path) = way.and_then(|way| Path::over(map, way.into_iter().rev())) {
                        return Progress::Outrun(path);
                    }
                }
            }
            // A tree that has stopped postpones nothing.
            tree.follow_edits(map, &aim, *budget);
        }
    }
}

fn conclude(map: &NavMap, tree: &mut Tree, aim: &Forward<'_>, end: Option<u32>) -> Progress {
    let way: Vec<_> = std::iter::successors(end, |&id| tree.parent(map, false, id)).collect();
    let best = Path::over(map, way.into_iter().rev());
    let mut chunks = Vec::new();
    if map.grid.is_sparse() {
        tree.find_absences(map, aim);
        chunks = (tree.absences).below(best.as_ref().map_or(u64::MAX, |it| it.cost().units()));
    }
    Progress::Done(match chunks.is_empty() {
        true => best.map_or(Outcome::NoPath, Outcome::Found),
        false => Outcome::Indeterminate(Missing { chunks, best }),
    })
}

struct Forward<'a> {
    start: u32,
    targets: &'a Targets,
    estimate: &'a Estimate,
}

impl Aim for Forward<'_> {
    const BACKWARD: bool = false;

    #[inline]
    fn role(&self, _: &Grid, id: u32) -> Role {
        match id == self.start {
            true => Role::Root,
            false => Role::Ordinary,
        }
    }

    fn listed(&self) -> &[Pos] {
        &self.targets.tiles
    }

    #[inline(always)]
    fn estimate(&self, pos: Pos) -> u64 {
        self.estimate.from(pos)
    }

    #[inline(always)]
    fn is_target(&self, grid: &Grid, id: u32) -> bool {
        self.targets.contains(grid, grid.pos_of(id))
    }
}

impl fmt::Debug for LiveSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveSearch")
            .field("query", &self.query)
            .field("work", &self.work)
            .finish_non_exhaustive()
    }
}

#[cfg(feature = "serde")]
pub(crate) use saving::SavedSearch;

#[cfg(feature = "serde")]
mod saving {
    use super::{Coord, Goal, LiveSearch, Tree};
    use crate::path::search::tree::SavedTree;
    use crate::util::Invalid;

    /// All of a [`LiveSearch`] but its query.
    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
    pub(crate) struct SavedSearch {
        tree: Option<SavedTree>,
        jumps_tried: u64,
        work: u64,
    }

    impl LiveSearch {
        pub(crate) fn save(&self) -> SavedSearch {
            SavedSearch {
                tree: self.is_planted.then(|| self.tree.save()),
                jumps_tried: self.jumps_tried,
                work: self.work,
            }
        }

        /// A search that goes on exactly as the saved one would have.
        pub(crate) fn load(start: Coord, goal: Goal, saved: SavedSearch) -> Result<Self, Invalid> {
            Ok(Self {
                query: Some((start, goal)),
                is_planted: saved.tree.is_some(),
                tree: saved.tree.map(Tree::load).transpose()?.unwrap_or_default(),
                jumps_tried: saved.jumps_tried,
                work: saved.work,
                ..Self::default()
            })
        }
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for LiveSearch {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        visit(&mut crate::util::Scratch(&mut self.jumper));
        self.tree.bulky(visit);
    }
}
