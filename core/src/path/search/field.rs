//! The cost and the next step from every tile to one goal.

use std::fmt;

use super::tree::{Aim, Label, Role, Stop, Tree};
use crate::path::goal::Targets;
use crate::path::map::grid::{ABSENT, Grid};
use crate::path::topology::Pos;
use crate::path::{Cost, Goal, NavMap, Outcome, Path, PathError};
use crate::tile::{ChunkKey, Coord};

/// What a [`DistanceField`] knows about one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distance {
    /// The cost of a cheapest path to the goal.
    Exact(Cost),
    /// The cost over resident tiles. An absent chunk may hold a cheaper way.
    AtMost(Cost),
    /// It is proven that no path leads from the tile to the goal.
    Unreachable,
    /// The field has not come this far, or has not been mended this far since the map changed.
    Pending,
    /// No path over resident tiles leads to the goal, but one through absent chunks might.
    Unknown,
}

impl Distance {
    /// The cost of following the field, if it leads to the goal.
    #[inline]
    pub fn cost(self) -> Option<Cost> {
        match self {
            Self::Exact(cost) | Self::AtMost(cost) => Some(cost),
            _ => None,
        }
    }
}

/// Cheapest paths from every tile to one goal, grown outward from it. It takes 8 bytes for each
/// tile of the area that it has come to.
///
/// Grow it with [`repair`](Self::repair), which mends it after edits, or with
/// [`advance`](Self::advance), which keeps it easy to save. Lookups take the map, and find nothing
/// on any other map than the one that the field was last grown on.
#[derive(Clone)]
pub struct DistanceField {
    goal: Goal,
    targets: Targets,
    /// The units of the goal's index that `repair` has paid for.
    indexed: u64,
    /// The rank in an indexed set from which tiles have yet to be planted.
    next_root: Option<u64>,
    tree: Tree,
}

impl DistanceField {
    /// A field on which no work has been done.
    pub fn new(goal: impl Into<Goal>) -> Self {
        Self {
            goal: goal.into(),
            targets: Targets::default(),
            indexed: 0,
            next_root: None,
            tree: Tree::default(),
        }
    }

    /// A whole field. It fails as [`advance`](Self::advance) does.
    pub fn complete(map: &NavMap, goal: impl Into<Goal>) -> Result<Self, PathError> {
        let mut field = Self::new(goal);
        field.advance(map, u64::MAX)?;
        Ok(field)
    }

    /// Mends the distances that edits have changed and grows on, nearest to the goal first, for at
    /// most `budget` units. It returns the units spent, and fails as [`advance`](Self::advance).
    ///
    /// A unit is one tile, and the tiles of a large goal are charged too. Tiles beyond an unfinished
    /// repair read as [`Distance::Pending`], but [`walkable_from`](Self::walkable_from) still leads
    /// from them. No rate of edits keeps the field from coming to every tile.
    pub fn repair(&mut self, map: &NavMap, budget: u64) -> Result<u64, PathError> {
        let indexing = budget.min(self.goal.index_work().saturating_sub(self.indexed));
        if self.indexed + indexing < self.goal.index_work() {
            self.indexed += indexing;
            map.index_goal(&self.goal, self.indexed);
            return Ok(indexing);
        }
        self.aim(map, false)?;
        let mut left = budget - indexing;
        self.grow(map, &mut left, true);
        Ok(budget - left)
    }

    /// Settles at most `budget` more tiles, nearest first, and returns whether the field is whole.
    /// It fails if the goal is outside the world or an empty set.
    ///
    /// A field that [is not current](Self::is_current) starts over first. So as long as only this
    /// call is used, its state depends on the map, the goal and its [`work`](Self::work) alone.
    /// With a budget of `u64::MAX` it is repaired instead, which gives the same field sooner.
    pub fn advance(&mut self, map: &NavMap, budget: u64) -> Result<bool, PathError> {
        self.aim(map, budget != u64::MAX && !self.is_current(map))?;
        self.grow(map, &mut { budget }, false);
        Ok(self.is_whole())
    }

    /// Whether it had no work left when it was last grown.
    pub fn is_whole(&self) -> bool {
        self.tree.revision.is_some() && self.next_root.is_none() && self.tree.is_finished()
    }

    /// Whether the work so far holds on `map`: no edit came near a tile that the field has seen.
    pub fn is_current(&self, map: &NavMap) -> bool {
        let Some(since) = self.tree.revision else {
            return false;
        };
        let grid = &map.grid;
        let same_goals = || {
            let mut now = Targets::default();
            now.gather(map, &self.goal).is_ok()
                && now.tiles == self.targets.tiles
                && (now.set.iter()).all(|set| set.is_quiet_since(grid, since.number))
        };
        // With a goal in an absent chunk the horizon is zero, and any load may be that chunk.
        since == map.revision
            || self.tree.absences.horizon() > 0 && self.tree.is_untouched(map) && same_goals()
    }

    /// What the field leads to.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// The tiles that it has settled.
    pub fn work(&self) -> u64 {
        self.tree.closed()
    }

    /// How far a tile is from the goal.
    #[inline]
    pub fn distance(&self, map: &NavMap, at: impl Into<Coord>) -> Distance {
        if self.tree.revision != Some(map.revision) {
            return Distance::Pending;
        }
        let grid = &map.grid;
        let Some(id) = grid.pos(at.into()).map(|pos| grid.id(pos)) else {
            return Distance::Unreachable;
        };
        let enclosed = || {
            map.regions
                .of(grid, id)
                .is_some_and(|region| !map.regions.leaks(region))
        };
        // Whether no path of at most this cost can pass through an absent chunk.
        let is_sure = |cost| cost <= self.tree.absences.horizon() && !map.hides_links || enclosed();
        match self.settled(id) {
            Some(cost) if is_sure(cost) => Distance::Exact(Cost(cost)),
            Some(cost) => Distance::AtMost(Cost(cost)),
            None if grid.cost(id) == 0 && grid.slot(id) != ABSENT => Distance::Unreachable,
            None if !self.is_whole() => Distance::Pending,
            None if is_sure(u64::MAX) => Distance::Unreachable,
            None => Distance::Unknown,
        }
    }

    /// The tile to step to. There is none on the goal, or where [`distance`](Self::distance) has
    /// no cost. Of equal steps it always prefers the same direction, so routes run straight.
    #[inline]
    pub fn next_step(&self, map: &NavMap, from: impl Into<Coord>) -> Option<Coord> {
        let id = self.locate(map, from.into())?;
        self.settled(id)?;
        let next = self.tree.parent(map, true, id)?;
        Some(map.grid.coord(map.grid.pos_of(next)))
    }

    /// The whole path that [`next_step`](Self::next_step) follows.
    pub fn path_from(&self, map: &NavMap, start: impl Into<Coord>) -> Option<Path> {
        let id = self.locate(map, start.into())?;
        self.settled(id)?;
        let next = |&id: &u32| self.tree.parent(map, true, id);
        Path::over(map, std::iter::successors(Some(id), next))
    }

    /// A path from a tile that the field has reached, even while it waits for a repair. The path
    /// is legal on `map`, but it follows distances from before the edits, so a cheaper one may
    /// exist. It looks at no more than `limit` tiles, usually one for each step, and returns how
    /// many.
    pub fn walkable_from(
        &self,
        map: &NavMap,
        start: impl Into<Coord>,
        limit: u64,
    ) -> (Option<Path>, u64) {
        let is_reached = |&id: &u32| self.tree.labels.get(id) != Label::NONE;
        let Some(id) = self.locate(map, start.into()).filter(is_reached) else {
            return (None, 0);
        };
        let roots = Roots(&self.targets, self.next_root);
        let (way, work) = self.tree.way_to_root(map, &roots, id, limit);
        (way.and_then(|way| Path::over(map, way.into_iter())), work)
    }

    /// The absent chunks that the field has run into, nearest to the goal first.
    pub fn missing(&self) -> Vec<ChunkKey> {
        self.tree.absences.below(u64::MAX)
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.tree.bytes() + self.targets.bytes()
    }

    #[inline]
    fn locate(&self, map: &NavMap, at: Coord) -> Option<u32> {
        (map.open_id(at)).filter(|_| self.tree.revision == Some(map.revision))
    }

    /// The distance of a tile, if no work that is left can change it.
    #[inline]
    fn settled(&self, id: u32) -> Option<u64> {
        let label = self.tree.labels.get(id);
        let is_final = label.is_closed() && !label.is_suspect();
        (is_final && label.cost() <= self.tree.trusted()?).then(|| label.cost())
    }

    /// Finds the goal's tiles on `map`, and starts over if told to or if the map is of another shape.
    fn aim(&mut self, map: &NavMap, starts_over: bool) -> Result<(), PathError> {
        if self.tree.revision != Some(map.revision) {
            let mut targets = Targets::default();
            (targets.gather(map, &self.goal)).map_err(|outcome| match outcome {
                Outcome::OutOfBounds(at) => PathError::OutOfBounds(at),
                _ => PathError::EmptyGoal,
            })?;
            (self.targets, self.indexed) = (targets, self.goal.index_work());
        }
        if starts_over || !self.tree.fits(map) {
            self.tree.reset(map);
            self.next_root = self.targets.set.as_ref().map(|_| 0);
            for &pos in self
                .targets
                .tiles
                .iter()
                .filter(|&&it| map.grid.is_open(it))
            {
                (self.tree).plant(map, &Roots(&self.targets, None), map.grid.id(pos));
            }
        }
        Ok(())
    }

    /// `advance` charges for settled tiles only, so that its work can be read from the field.
    fn grow(&mut self, map: &NavMap, budget: &mut u64, charges_blocked_roots: bool) {
        let (tree, targets, grid) = (&mut self.tree, &self.targets, &map.grid);
        tree.follow_edits(map, &Roots(targets, self.next_root), *budget);
        while let Some(first) = self.next_root {
            let next = targets
                .set
                .as_ref()
                .and_then(|it| it.next_from(grid, first));
            let Some((rank, pos)) = next else {
                self.next_root = None;
                break;
            };
            let is_open = grid.is_open(pos);
            let Some(left) = budget.checked_sub((is_open || charges_blocked_roots).into()) else {
                break;
            };
            (*budget, self.next_root) = (left, Some(rank + 1));
            if is_open {
                tree.close(map, &Roots(targets, self.next_root), grid.id(pos), 0);
            }
        }
        let roots = Roots(targets, self.next_root);
        while tree.grow(map, &roots, budget) == Stop::Exhausted && !tree.is_finished() {
            tree.follow_edits(map, &roots, *budget);
        }
        if tree.absences_are_stale {
            tree.find_absences(map, &roots);
            let pages = targets.set.iter().flat_map(|set| &set.pages);
            let tiles = targets.tiles.iter().chain(pages.map(|page| &page.origin));
            for &pos in tiles.filter(|&&pos| grid.is_absent(pos)) {
                tree.absences.note(grid, pos, 0);
            }
        }
        if tree.is_finished() {
            tree.shrink();
        }
    }
}

impl fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DistanceField")
            .field("goal", &self.goal)
            .field("work", &self.work())
            .finish_non_exhaustive()
    }
}

/// The goal's tiles, and the rank from which those of a set have yet to be planted.
struct Roots<'a>(&'a Targets, Option<u64>);

impl Aim for Roots<'_> {
    const BACKWARD: bool = true;

    fn role(&self, grid: &Grid, id: u32) -> Role {
        let pos = grid.pos_of(id);
        match self.0.set.as_ref().map(|set| set.rank(grid, pos)) {
            Some(Some(rank)) if self.1.is_some_and(|next| rank >= next) => Role::FutureRoot,
            Some(Some(_)) => Role::Root,
            None if self.0.contains(grid, pos) => Role::Root,
            _ => Role::Ordinary,
        }
    }

    fn listed(&self) -> &[Pos] {
        &self.0.tiles
    }

    fn has_root_in(&self, origin: Pos) -> bool {
        self.0.set.as_ref().is_some_and(|set| set.has_page(origin))
    }

    #[inline(always)]
    fn is_planting(&self) -> bool {
        self.1.is_some()
    }
}

#[cfg(feature = "serde")]
pub(crate) use saving::SavedField;

#[cfg(feature = "serde")]
mod saving {
    use super::{DistanceField, Goal, Tree};
    use crate::path::search::tree::SavedTree;
    use crate::util::Invalid;

    /// All of a [`DistanceField`] but its goal.
    #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
    pub(crate) struct SavedField {
        indexed: u64,
        next_root: Option<u64>,
        tree: SavedTree,
    }

    impl DistanceField {
        pub(crate) fn save(&self) -> SavedField {
            SavedField {
                indexed: self.indexed,
                next_root: self.next_root,
                tree: self.tree.save(),
            }
        }

        /// A field that, from its next `repair` on, is exactly what the saved one would have been.
        pub(crate) fn load(goal: Goal, saved: SavedField) -> Result<Self, Invalid> {
            Ok(Self {
                indexed: saved.indexed,
                next_root: saved.next_root,
                tree: Tree::load(saved.tree)?,
                ..Self::new(goal)
            })
        }
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for DistanceField {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        self.tree.bulky(visit);
    }
}
