//! The cost and the next step from every tile to one goal.

use std::fmt;

use super::flood::{Flood, Guide};
use super::queue::Queue;
use crate::path::goal::GoalTiles;
use crate::path::map::grid::ABSENT;
use crate::path::topology::Pos;
use crate::path::{Cost, Goal, NavMap, Outcome, Path, PathError, Revision};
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
    /// The field has not come this far, or has not been advanced since the map changed.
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
/// Lookups take the map, and find nothing on any other map than the one that the field was last
/// [advanced](Self::advance) on. As with a [`Searcher`](crate::path::Searcher), its state depends only
/// on the map, the goal and the [`work`](Self::work) done.
#[derive(Clone)]
pub struct DistanceField {
    goal: Goal,
    goals: GoalTiles,
    revision: Option<Revision>,
    flood: Flood,
    /// Dropped when the field is complete.
    queue: Option<Queue>,
    work: u64,
}

impl DistanceField {
    /// A field on which no work has been done.
    pub fn new(goal: impl Into<Goal>) -> Self {
        Self {
            goal: goal.into(),
            goals: GoalTiles::new(),
            revision: None,
            flood: Flood::default(),
            queue: None,
            work: 0,
        }
    }

    /// A whole field. It fails as [`advance`](Self::advance) does.
    pub fn complete(map: &NavMap, goal: impl Into<Goal>) -> Result<Self, PathError> {
        let mut field = Self::new(goal);
        field.advance(map, u64::MAX)?;
        Ok(field)
    }

    /// Settles at most `budget` more tiles, nearest first, and returns whether the field is whole.
    /// One that [is not current](Self::is_current) starts over first. It fails if the goal is
    /// outside the world or an empty set.
    pub fn advance(&mut self, map: &NavMap, budget: u64) -> Result<bool, PathError> {
        if !self.is_current(map) {
            self.restart(map)?;
        }
        self.revision = Some(map.revision);
        if let Some(queue) = &mut self.queue {
            let mut left = budget;
            if self.flood.run(map, queue, &Everywhere, &mut left) {
                self.queue = None;
                self.flood.shrink();
            }
            self.work += budget - left;
        }
        Ok(self.queue.is_none())
    }

    /// Whether the work so far holds on `map`: no edit came near a tile that the field has seen.
    pub fn is_current(&self, map: &NavMap) -> bool {
        let same_goals = || {
            let mut goals = GoalTiles::new();
            self.goal.tiles(&map.grid, &mut goals).is_ok() && goals == self.goals
        };
        // With a goal in an absent chunk the horizon is zero, and any load may be that chunk.
        self.revision.is_some_and(|since| {
            since == map.revision
                || self.flood.horizon() > 0 && self.flood.is_intact(map, since) && same_goals()
        })
    }

    /// What the field leads to.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// The tiles that it has settled since it last started.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// How far a tile is from the goal.
    #[inline]
    pub fn distance(&self, map: &NavMap, at: impl Into<Coord>) -> Distance {
        if self.revision != Some(map.revision) {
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
        let is_sure = |cost| cost <= self.flood.horizon() && !map.hides_links || enclosed();
        match self.flood.settled(id) {
            Some(cost) if is_sure(cost) => Distance::Exact(Cost(cost)),
            Some(cost) => Distance::AtMost(Cost(cost)),
            None if grid.cost(id) == 0 && grid.slot(id) != ABSENT => Distance::Unreachable,
            None if self.queue.is_some() => Distance::Pending,
            None if is_sure(u64::MAX) => Distance::Unreachable,

            None => Distance::Unknown,
        }
    }

    /// The tile to step to. There is none on the goal, or where [`distance`](Self::distance) has
    /// no cost.
    #[inline]
    pub fn next_step(&self, map: &NavMap, from: impl Into<Coord>) -> Option<Coord> {
        let (id, _) = self.settled(map, from.into())?;
        let (next, _) = self.flood.parent::<true>(map, id)?;
        Some(map.grid.coord(map.grid.pos_of(next)))
    }

    /// The whole path that [`next_step`](Self::next_step) follows.
    pub fn path_from(&self, map: &NavMap, start: impl Into<Coord>) -> Option<Path> {
        let (id, cost) = self.settled(map, start.into())?;
        Some(self.flood.path_from(map, id, cost))
    }

    /// The absent chunks that the field has run into, nearest to the goal first.
    pub fn missing(&self) -> Vec<ChunkKey> {
        self.flood.missing_below(u64::MAX)
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.flood.bytes()
            + self.queue.as_ref().map_or(0, Queue::bytes)
            + self.goals.capacity() * size_of::<Pos>()
    }

    #[inline]
    fn settled(&self, map: &NavMap, at: Coord) -> Option<(u32, u64)> {
        let id = map
            .open_id(at)
            .filter(|_| self.revision == Some(map.revision))?;
        Some((id, self.flood.settled(id)?))
    }

    fn restart(&mut self, map: &NavMap) -> Result<(), PathError> {
        let mut goals = GoalTiles::new();
        self.goal
            .tiles(&map.grid, &mut goals)
            .map_err(|outcome| match outcome {
                Outcome::OutOfBounds(at) => PathError::OutOfBounds(at),
                _ => PathError::EmptyGoal,
            })?;
        let queue = self.queue.get_or_insert_with(Queue::new);
        queue.reset(0, Queue::COARSE);
        self.flood.reset(&map.grid);
        for &pos in &goals {
            match map.grid.is_absent(pos) {
                true => self.flood.note(&map.grid, pos, 0),
                false => self.flood.seed(&map.grid, queue, pos, 0),
            }
        }
        (self.goals, self.work) = (goals, 0);
        Ok(())
    }
}

impl fmt::Debug for DistanceField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DistanceField")
            .field("goal", &self.goal)
            .field("work", &self.work)
            .finish_non_exhaustive()
    }
}

struct Everywhere;

impl Guide for Everywhere {
    const BACKWARD: bool = true;

    #[inline(always)]
    fn estimate(&self, _: Pos) -> u64 {
        0
    }

    #[inline(always)]
    fn is_goal(&self, _: Pos) -> bool {
        false
    }
}
