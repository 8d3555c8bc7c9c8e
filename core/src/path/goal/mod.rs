//! Goals, and the tiles that meet them on a given map.

mod key;
pub(super) mod set;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use self::key::GoalKey;
use self::set::{GoalSet, Index};
use super::map::grid::{ABSENT, Grid};
use super::topology::Pos;
use super::{Missing, NavMap, Outcome};
use crate::tile::Coord;

/// A set of more tiles than this is indexed, and never listed. Listing so many takes about a
/// microsecond, as does making an index.
pub(super) const MOST_LISTED: usize = 64;
/// A question that needs no list uses the index from this size on, where it is the faster.
const MOST_SCANNED: usize = 16;
/// The tiles that are indexed in the time that a search takes over one.
const TILES_PER_UNIT: u64 = 4;

/// The tiles that meet a goal. Those beside one tile need no allocation.
pub(super) type GoalTiles = SmallVec<[Pos; 8]>;

/// The tiles on which a search or a field ends: a list, or the index of a large set.
#[derive(Clone, Debug, Default)]
pub(super) struct Targets {
    /// In order, and empty if there is a set.
    pub tiles: GoalTiles,
    pub set: Option<Arc<GoalSet>>,
}

impl Targets {
    /// Takes the tiles of a goal. It fails as [`Goal::tiles`] does.
    pub fn gather(&mut self, map: &NavMap, goal: &Goal) -> Result<(), Outcome> {
        goal.tiles(map, &mut self.tiles)?;
        self.share_set(map, goal)
    }

    /// Takes the tiles that `start` may reach. It answers as [`Goal::tiles_from`] does.
    #[inline]
    pub fn aim(&mut self, map: &NavMap, start: Coord, goal: &Goal) -> Result<Pos, Outcome> {
        let start = goal.tiles_from(map, start, &mut self.tiles)?;
        self.share_set(map, goal).map(|()| start)
    }

    #[inline]
    fn share_set(&mut self, map: &NavMap, goal: &Goal) -> Result<(), Outcome> {
        let share = |tiles| map.goal_indexes.with(map, tiles, |it| it.set.clone());
        self.set = goal.set_above(MOST_LISTED).map(share).transpose()?;
        Ok(())
    }

    /// Whether a passable tile is one of them.
    #[inline]
    pub fn contains(&self, grid: &Grid, pos: Pos) -> bool {
        match &self.set {
            Some(set) => set.rank(grid, pos).is_some(),
            None => self.tiles.binary_search(&pos).is_ok(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.tiles.capacity() * size_of::<Pos>()
    }
}

/// Where a path may end. Anything that converts to a [`Coord`] converts to [`Goal::Tile`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Goal {
    /// On this tile.
    Tile(Coord),
    /// On a tile from which one ordinary step would enter this one, were it passable. A body
    /// of several tiles ends with one of its sides along this one.
    Beside(Coord),
    /// On whichever of these tiles is cheapest to reach. Impassable ones are left out.
    ///
    /// A map indexes a large set once, for the goal and all of its clones. So make the goal once,
    /// and a query costs what it explores, whatever the size of the set.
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

    /// The units of work that a map needs to index the goal: none, unless it is a large set.
    /// See [`NavMap::index_goal`].
    pub fn index_work(&self) -> u64 {
        let work = |tiles: &Arc<[Coord]>| (tiles.len() as u64).div_ceil(TILES_PER_UNIT);
        self.set_above(MOST_LISTED).map_or(0, work)
    }

    pub(super) fn index(&self, map: &NavMap, units: u64) {
        if let Some(tiles) = self.set_above(MOST_LISTED) {
            let count = usize::try_from(units.saturating_mul(TILES_PER_UNIT));
            (map.goal_indexes).with_first(map, tiles, count.unwrap_or(usize::MAX), |_| ());
        }
    }

    #[inline]
    fn set_above(&self, size: usize) -> Option<&Arc<[Coord]>> {
        match self {
            Self::Nearest(tiles) if tiles.len() > size => Some(tiles),
            _ => None,
        }
    }

    /// Whether a path could end on a passable tile.
    pub(crate) fn is_met(&self, map: &NavMap, at: Coord) -> bool {
        let pos = map.grid.pos(at);
        match self {
            Self::Tile(tile) => *tile == at,
            Self::Nearest(tiles) if tiles.len() <= MOST_LISTED => tiles.contains(&at),
            Self::Nearest(tiles) => map.goal_indexes.with_first(map, tiles, usize::MAX, |it| {
                pos.is_some_and(|pos| it.set.rank(&map.grid, pos).is_some())
            }),
            Self::Beside(tile) => {
                let mut tiles = GoalTiles::new();
                map.body.covering(*tile).grown(1).contains(at)
                    && self.tiles(map, &mut tiles).is_ok()
                    && pos.is_some_and(|pos| tiles.contains(&pos))
            }
        }
    }

    /// Answers [`NavMap::may_reach`].
    pub(super) fn may_be_reached(&self, map: &NavMap, start: Coord) -> bool {
        let Some(tiles) = self.set_above(MOST_SCANNED) else {
            let answer = self.tiles_from(map, start, &mut GoalTiles::new());
            return matches!(answer, Ok(_) | Err(Outcome::Indeterminate(_)));
        };
        let screen = |from| {
            map.goal_indexes
                .with(map, tiles, |it| screen(map, from, it))
        };
        matches!(map.grid.pos(start).map(screen), Some(Ok(Ok(_))))
    }

    /// Lists the tiles that meet the goal, in order: the passable ones and those in absent chunks.
    /// The list of an indexed set stays empty. The error is `OutOfBounds` or `EmptyGoal`.
    #[inline]
    pub(super) fn tiles(&self, map: &NavMap, tiles: &mut GoalTiles) -> Result<(), Outcome> {
        let grid = &map.grid;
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
            Self::Beside(at) if map.body.is_large() => {
                locate(*at)?;
                let places = map.body.beside(map, *at).filter_map(|it| grid.pos(it));
                tiles.extend(places.filter(possible));
            }
            Self::Beside(at) => {
                let centre = locate(*at)?;
                for swept in grid
                    .moves
                    .directions()
                    .map(|direction| grid.moves.swept(centre, direction))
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
            Self::Nearest(set) if set.len() > MOST_LISTED => {
                return map.goal_indexes.with(map, set, |_| ());
            }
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
        if let Some(set) = self.set_above(MOST_LISTED) {
            tiles.clear();
            return map
                .goal_indexes
                .with(map, set, |it| check_set(map, from, it))?;
        }
        self.tiles(map, tiles)?;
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
        let absent = || tiles.iter().copied().filter(|&pos| grid.is_absent(pos));
        match self {
            Self::Nearest(_) if absent().count() < tiles.len() => require(grid, from, None),
            Self::Nearest(_) => require(grid, from, nearest(from, absent())),
            _ => require(grid, from, absent()),
        }
    }
}

/// Whether a search from `from` may reach a resident tile of a set, if it may reach any.
fn screen(map: &NavMap, from: Pos, index: &mut Index) -> Result<bool, Outcome> {
    let region = map.regions.of(&map.grid, map.grid.id(from));
    if region.is_none() && !map.grid.is_absent(from) {
        return Err(Outcome::BlockedStart);
    }
    match index.whereabouts(map) {
        tiles if tiles.is_blocked() => Err(Outcome::BlockedGoal),
        tiles if tiles.may_join_resident(map, region) => Ok(true),
        tiles if tiles.may_join_absent(map, region) => Ok(false),
        _ => Err(Outcome::NoPath),
    }
}

/// As [`Goal::tiles_from`], for an indexed set.
fn check_set(map: &NavMap, from: Pos, index: &mut Index) -> Result<Pos, Outcome> {
    let (grid, mut needed) = (&map.grid, None);
    if !screen(map, from, index)? {
        let origins = index.set.pages.iter().map(|page| page.origin);
        needed = nearest(
            grid.origin_of(from),
            origins.filter(|&it| grid.is_absent(it)),
        );
    }
    require(grid, from, needed).map(|()| from)
}

fn nearest(from: Pos, tiles: impl Iterator<Item = Pos>) -> Option<Pos> {
    let along = |pos: &Pos, axis: usize| u64::from(pos[axis].abs_diff(from[axis]));
    tiles.min_by_key(|pos| along(pos, 0) + along(pos, 1) + along(pos, 2))
}

/// Asks for the chunks of some absent tiles, and first for that of the start if it is absent too.
fn require(grid: &Grid, from: Pos, absent: impl IntoIterator<Item = Pos>) -> Result<(), Outcome> {
    let start = grid.is_absent(from).then_some(from);
    let mut chunks = Vec::new();
    for chunk in start
        .into_iter()
        .chain(absent)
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
