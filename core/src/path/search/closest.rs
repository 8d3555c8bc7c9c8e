//! The reachable tiles that are nearest to one that is not.

use super::{Method, Searcher};
use crate::path::map::grid::FIRST_SLOT;
use crate::path::topology::{Pos, way};
use crate::path::{Goal, NavMap, Outcome};
use crate::tile::{Bounds, Coord};

/// The radius that is looked at first. Most goals that cannot be reached are in a wall or a room.
const FIRST_RADIUS: u32 = 8;

/// The answer of [`Pathfinder::find_closest`](crate::path::Pathfinder::find_closest).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closest {
    /// The path, or why there is none. It is never `NoPath` or `BlockedGoal`.
    pub outcome: Outcome,
    /// Whether the goal cannot be reached, so that the path ends on another tile.
    pub falls_short: bool,
}

/// The tiles offered so far that are nearest to a centre, in a straight line or in hexes.
struct Nearest {
    centre: Pos,
    squared: u64,
    tiles: Vec<Pos>,
}

impl Nearest {
    fn new(centre: Pos) -> Self {
        Self {
            centre,
            squared: u64::MAX,
            tiles: Vec::new(),
        }
    }

    fn measure(&self, map: &NavMap, pos: Pos) -> u64 {
        map.grid.moves.squared_distance(way(self.centre, pos))
    }

    /// Offers those tiles of a page that are `wanted`.
    fn scan(&mut self, map: &NavMap, slot: u32, wanted: impl Fn(u32) -> bool) {
        let (grid, sides) = (&map.grid, map.grid.page_size());
        let low = grid.pages[slot as usize].origin;
        let inside = |axis: usize| self.centre[axis].clamp(low[axis], low[axis] + sides[axis] - 1);
        if self.measure(map, std::array::from_fn(inside)) > self.squared {
            return;
        }
        for id in grid
            .tiles_of(slot)
            .map(|id| id as u32)
            .filter(|&id| wanted(id))
        {
            let pos = grid.pos_of(id);
            let squared = self.measure(map, pos);
            if squared < self.squared {
                self.squared = squared;
                self.tiles.clear();
            }
            if squared == self.squared {
                self.tiles.push(pos);
            }
        }
    }

    fn goal(&self, map: &NavMap) -> Goal {
        Goal::nearest(self.tiles.iter().map(|&pos| map.grid.coord(pos)))
    }
}

/// Answers a query for the closest tile, with `find` for its searches.
pub(in crate::path) fn find_closest(
    map: &NavMap,
    start: Coord,
    goal: Coord,
    mut find: impl FnMut(Goal) -> Outcome,
) -> Closest {
    let (mut outcome, grid) = (find(goal.into()), &map.grid);
    let falls_short = matches!(outcome, Outcome::NoPath | Outcome::BlockedGoal);
    if let Some(centre) = grid.pos(goal).filter(|_| falls_short) {
        // An absent start has no region. As its own goal, it asks for its chunk.
        let nearest = nearest_in_region(map, start, centre).unwrap_or(start.into());
        outcome = find(nearest.clone());
        if outcome == Outcome::NoPath {
            // One-way links part the region. A search that fails has seen all that can be reached.
            let (mut searcher, mut reached) =
                (Searcher::with_method(Method::AStar), Nearest::new(centre));
            searcher.find(map, start, nearest);
            for slot in FIRST_SLOT..grid.pages.len() as u32 {
                reached.scan(map, slot, |id| searcher.tiles.flood.has_reached(id));
            }
            outcome = find(reached.goal(map));
        }
    }
    Closest {
        outcome,
        falls_short,
    }
}

/// Looks in ever larger boxes, until the nearest tile in one is nearer than any outside it.
fn nearest_in_region(map: &NavMap, start: Coord, centre: Pos) -> Option<Goal> {
    let (grid, region) = (&map.grid, map.region(start)?);
    let mut radius = FIRST_RADIUS;
    loop {
        let mut nearest = Nearest::new(centre);
        let mut scan = |slot: u32| {
            if slot >= FIRST_SLOT && map.regions.is_in_page(region, slot) {
                nearest.scan(map, slot, |id| map.regions.of(grid, id) == Some(region));
            }
        };
        let area = Bounds::tile(grid.coord(centre))
            .grown(radius)
            .intersection(grid.shape.bounds())?;
        if area == grid.shape.bounds() || area.tile_count() >= grid.costs.len() as u64 {
            (0..grid.pages.len() as u32).for_each(scan);
            return Some(nearest.goal(map));
        }
        let corners = grid.split(area).filter_map(|part| grid.pos(part.min()));
        corners.for_each(|pos| scan(grid.slot(grid.id(pos))));
        if nearest.squared <= u64::from(radius).pow(2) {
            return Some(nearest.goal(map));
        }
        radius = radius.saturating_mul(2);
    }
}
