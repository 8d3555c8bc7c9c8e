//! The ends of a query on the present map, and the routes between them that need no clusters.

use super::line::Line;
use super::meter::{self, Meter, UNIT};
use super::{Quality, RoughMap, RoughOutcome, RoughSearch};
use crate::path::goal::GoalTiles;
use crate::path::route::PathWriter;
use crate::path::search::estimate::Metric;
use crate::path::topology::Pos;
use crate::path::{Cost, Goal, Method, NavMap, Outcome, Path, Searcher};
use crate::tile::Coord;

/// A goal within so many steps gets an exact search of at most `CLOSE_BUDGET` units first. A
/// detour by way of a gate would be a large part of so short a route.
const CLOSE: u64 = 20;
const CLOSE_BUDGET: u64 = 768;

pub(super) struct Ends<'a> {
    pub start: Pos,
    pub goal: &'a Goal,
    /// The tiles that meet the goal in the start's region. There is at least one.
    pub goals: GoalTiles,
}

impl<'a> Ends<'a> {
    /// The error is the answer to the query, known without a search.
    pub fn of(map: &NavMap, start: Coord, goal: &'a Goal) -> Result<Self, RoughOutcome> {
        if matches!(goal, Goal::Nearest(tiles) if tiles.len() > RoughSearch::MAX_GOALS) {
            return Err(RoughOutcome::Undecided);
        }
        let mut goals = GoalTiles::new();
        let start = goal.tiles_from(map, start, &mut goals);
        let start = start.map_err(RoughOutcome::Failed)?;
        if map.grid.is_sparse() {
            let region = |pos| map.regions.of(&map.grid, map.grid.id(pos));
            goals.retain(|&mut goal| region(goal) == region(start));
        }
        match goals.is_empty() {
            true => Err(RoughOutcome::Undecided),
            false => Ok(Self { start, goal, goals }),
        }
    }

    /// A cheapest path, if a line over the cheapest ground or a short exact search gives one.
    pub fn direct(
        &self,
        rough: Option<&mut RoughMap>,
        map: &NavMap,
        meter: &mut Meter,
    ) -> Option<Path> {
        let grid = &map.grid;
        meter.charge(meter::QUERY + meter::VISIT * self.goals.len() as u64, 1);
        let open_ground = Metric {
            cheapest: 1,
            ..map.metric
        };
        let distance = |&goal: &Pos| open_ground.between(self.start, goal);
        let nearest = self.goals.iter().copied().min_by_key(distance)?;
        let (start, cheapest) = (grid.coord(self.start), map.metric.cheapest.max(1) as u16);
        // Where absent chunks may hide a portal, the map does not tell which links are shortcuts.
        let shortcuts = match map.hides_links {
            true => &map.links.by_source,
            false => &map.links.shortcuts,
        };
        if shortcuts.is_empty()
            && let Some(line) = Line::between(grid, [self.start, nearest], cheapest, meter)
        {
            let mut writer = PathWriter::<false>::new(Path::default(), &map.headings);
            for (direction, steps) in line.runs {
                writer.run(direction, steps);
            }
            return Some(writer.finish(start, grid.coord(nearest), line.cost));
        }
        if distance(&nearest) > CLOSE * Cost::STRAIGHT.units() {
            return None;
        }
        let searcher = || Box::new(Searcher::with_method(Method::AStar));
        let searcher = rough?.exact.get_or_insert_with(searcher);
        let path = match searcher.begin(map, start, self.goal, CLOSE_BUDGET) {
            Outcome::Indeterminate(missing) => missing.best().cloned(),
            outcome => outcome.path().cloned(),
        };
        meter.charge(UNIT, searcher.work() as usize);
        path
    }

    /// Whether a path of this quality answers the query. An edit may have changed the goal tiles.
    pub fn are_joined_by(&self, map: &NavMap, path: &Path, quality: Quality) -> bool {
        let is_goal = |pos: Pos| quality == Quality::FirstLeg || self.goals.contains(&pos);
        map.grid.pos(path.start()) == Some(self.start)
            && map.grid.pos(path.end()).is_some_and(is_goal)
    }
}
