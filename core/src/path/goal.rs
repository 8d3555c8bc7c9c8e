//! Goals, and the tiles that meet them on a given map.

use std::sync::Arc;

use smallvec::SmallVec;

use super::map::grid::{ABSENT, Grid};
use super::topology::{Pos, swept};
use super::{Missing, NavMap, Outcome};
use crate::tile::Coord;

/// The tiles that meet a goal. Those beside one tile need no allocation.
pub(super) type GoalTiles = SmallVec<[Pos; 8]>;

/// Where a path may end. Anything that converts to a [`Coord`] converts to [`Goal::Tile`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Goal {
    /// On this tile.
    Tile(Coord),
    /// On a tile from which one ordinary step would enter this one, were it passable.
    Beside(Coord),
    /// On whichever of these tiles is cheapest to reach. Impassable ones are left out.
    Nearest(Arc<[Coord]>),
}

impl Goal {
    /// [`Goal::Beside`] a tile.
    pub fn beside(tile: impl Into<Coord>) -> Self {
        Self::Beside(tile.into())
    }

    /// [`Goal::Nearest`] of some tiles. Equal sets give equal goals, in any order.
    pub fn nearest(tiles: impl IntoIterator<Item = impl Into<Coord>>) -> Self {
        let mut tiles: Vec<Coord> = tiles.into_iter().map(Into::into).collect();
        tiles.sort_unstable();
        tiles.dedup();
        Self::Nearest(tiles.into())
    }

    /// Lists the tiles that meet the goal, in order: the passable ones and those in absent chunks.
    /// The error is `OutOfBounds` or `EmptyGoal`.
    #[inline]
    pub(super) fn tiles(&self, grid: &Grid, tiles: &mut GoalTiles) -> Result<(), Outcome> {
        tiles.clear();
        let locate = |at: Coord| grid.pos(at).ok_or(Outcome::OutOfBounds(at));
        let possible = |pos: &Pos| {
            let id = grid.id(*pos);
            grid.cost(id) != 0 || grid.slot(id) == ABSENT
        };
        match self {
            Self::Tile(at) => {
                let pos = locate(*at)?;
                if possible(&pos) {
                    tiles.push(pos);
                }
                return Ok(());
            }
            Self::Beside(at) => {
                let centre = locate(*at)?;
                for swept in grid
                    .moves
                    .directions()
                    .map(|direction| swept(centre, direction))
                {
                    // A diagonal that hangs on an absent tile is neither in nor out. The absent
                    // tile is listed itself, and the query waits for it.
                    if possible(&swept[0])
                        && swept[1..]
                            .iter()
                            .all(|&pos| pos == swept[0] || grid.is_open(pos))
                    {
                        tiles.push(swept[0]);
                    }
                }
            }
            Self::Nearest(set) if set.is_empty() => return Err(Outcome::EmptyGoal),
            Self::Nearest(set) => {
                for &at in set.iter() {
                    tiles.extend(Some(locate(at)?).filter(possible));
                }
            }
        }
        tiles.sort_unstable();
        tiles.dedup();
        Ok(())
    }

    /// As `tiles`, without those that `start` is proven not to reach. An error is the answer to
    /// the query, known without a search.
    #[inline]
    pub(super) fn tiles_from(
        &self,
        map: &NavMap,
        start: Coord,
        tiles: &mut GoalTiles,
    ) -> Result<Pos, Outcome> {
        let grid = &map.grid;
        let from = grid.pos(start).ok_or(Outcome::OutOfBounds(start))?;
        self.tiles(grid, tiles)?;
        let region = map.regions.of(grid, grid.id(from));
        if region.is_none() && !grid.is_absent(from) {
            return Err(Outcome::BlockedStart);
        }
        if tiles.is_empty() {
            return Err(Outcome::BlockedGoal);
        }
        tiles.retain(|&mut to| map.may_join(region, map.regions.of(grid, grid.id(to))));
        if tiles.is_empty() {
            return Err(Outcome::NoPath);
        }
        if grid.is_sparse() {
            self.check_resident(grid, from, tiles)?;
        }
        Ok(from)
    }

    /// A search needs its start, and all of a goal that is one place. Of a set, it needs one tile.
    fn check_resident(&self, grid: &Grid, from: Pos, tiles: &[Pos]) -> Result<(), Outcome> {
        let mut needed = vec![];
        let absent = || tiles.iter().copied().filter(|&pos| grid.is_absent(pos));
        if !matches!(self, Self::Nearest(_)) {
            needed.extend(absent());
        } else if absent().count() == tiles.len() {
            let distance = |pos: &Pos| {
                (0..3)
                    .map(|axis| u64::from(pos[axis].abs_diff(from[axis])))
                    .sum::<u64>()
            };
            needed.extend(absent().min_by_key(distance));
        }
        let mut chunks = Vec::new();
        let start = grid.is_absent(from).then_some(from);
        for chunk in start
            .into_iter()
            .chain(needed)
            .filter_map(|pos| grid.chunk(pos))
        {
            if !chunks.contains(&chunk) {
                chunks.push(chunk);
            }
        }
        match chunks.is_empty() {
            true => Ok(()),
            false => Err(Outcome::Indeterminate(Missing { chunks, best: None })),
        }
    }
}

impl<T: Into<Coord>> From<T> for Goal {
    #[inline]
    fn from(tile: T) -> Self {
        Self::Tile(tile.into())
    }
}

impl From<&Goal> for Goal {
    #[inline]
    fn from(goal: &Goal) -> Self {
        goal.clone()
    }
}
