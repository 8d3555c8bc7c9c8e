//! The reachable tiles that are nearest, in a straight line, to one that is out of reach.
//!
//! Two searches take turns. One looks at ever larger boxes around the goal, and is quick if a
//! reachable tile is near it. The other spreads from the agent, is quick if that is shut in, and
//! is right even where one-way steps part a region.

use super::desks::{Meter, Spreads, Turn};
use super::geometry::squared;
use super::{Director, Shortfall, Stage};
use crate::agent::compass::Compass;
use crate::ids::AgentIndex;
use crate::path::{Goal, Measure, NavMap, Spread};
use crate::tile::{Bounds, Coord};

/// The radius of the first box. Most goals that cannot be reached are in a wall.
const FIRST_RADIUS: u32 = 2;
/// The tiles of a box that are looked at for each one of the spread.
const SCANNED_PER_TURN: u64 = 16;
/// The work of such a turn.
const WORK_PER_TURN: u64 = 5;
/// The tiles of a set of goals that are measured in one unit of work.
const MEASURED_PER_UNIT: u64 = 8;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ClosestSearch {
    start: Coord,
    centre: Coord,
    /// The radius of the present box, or zero if regions cannot be trusted.
    radius: u32,
    /// The tiles of that box that are done.
    scanned: u64,
    /// The nearest of them that are in the start's region.
    ties: Vec<Coord>,
    /// The nearest tile that the spread has reached.
    reached: Coord,
}

impl ClosestSearch {
    pub fn new(
        map: &NavMap,
        spread: &mut Spread,
        [start, centre]: [Coord; 2],
        why: Shortfall,
    ) -> Self {
        spread.begin(map, Measure::CostFrom);
        spread.seed(map, start);
        Self {
            start,
            centre,
            radius: FIRST_RADIUS * u32::from(why != Shortfall::BySearch),
            scanned: 0,
            ties: Vec::new(),
            reached: start,
        }
    }

    /// The nearest tiles, of which there is at least one, unless the budget runs out first.
    pub fn resume(
        &mut self,
        (map, compass, world): (&NavMap, &Compass, Bounds),
        spread: &mut Spread,
        meter: &mut Meter,
    ) -> Option<Vec<Coord>> {
        let (centre, region) = (self.centre, map.region(self.start));
        let measure = |tile: Coord| squared(map, compass, tile, centre);
        while meter.has_room() {
            meter.charge(WORK_PER_TURN);
            let Some(reached) = spread.next(map) else {
                return Some(vec![self.reached]);
            };
            spread.pass(map, reached);
            if measure(reached.tile) < measure(self.reached) {
                self.reached = reached.tile;
            }
            if self.radius == 0 || region.is_none() {
                continue;
            }
            let area = Bounds::tile(centre).grown(self.radius).intersection(world);
            let count = area.map_or(0, |it| it.tile_count());
            let end = self.scanned.saturating_add(SCANNED_PER_TURN).min(count);
            for tile in (self.scanned..end).filter_map(|place| Some(nth(area?, place))) {
                let best = self.ties.first().map_or(u128::MAX, |&it| measure(it));
                if measure(tile) <= best && map.region(tile) == region {
                    if measure(tile) < best {
                        self.ties.clear();
                    }
                    self.ties.push(tile);
                }
            }
            self.scanned = end;
            if end < count {
                continue;
            }
            // On hexes, a tile outside the box can be nearer than its radius, by a seventh.
            let is_proven = |&it: &Coord| {
                area == Some(world) || 4 * measure(it) <= 3 * u128::from(self.radius).pow(2)
            };
            if self.ties.first().is_some_and(is_proven) {
                return Some(std::mem::take(&mut self.ties));
            }
            (self.radius, self.scanned) = (self.radius.saturating_mul(2), 0);
            self.ties.clear();
        }
        None
    }
}

/// The tile at a place in an area, row by row.
fn nth(area: Bounds, place: u64) -> Coord {
    let [width, height, _] = area.size().map(u64::from);
    let offset = [
        place % width,
        place / width % height,
        place / width / height,
    ];
    area.min().offset(offset.map(|it| it as i32))
}

impl Director<'_> {
    pub(super) fn begin_closest(
        &mut self,
        agent: AgentIndex,
        [spread, ..]: &mut Spreads,
        meter: &mut Meter,
    ) -> ClosestSearch {
        let (map, start, goal) = (
            self.map(agent),
            self.body(agent).tile,
            self.wanted_goal(agent),
        );
        let (compass, tiles) = (self.engine.board().compass(), goal.sort_key().1);
        meter.charge(tiles.len() as u64 / MEASURED_PER_UNIT);
        let centre = (tiles.iter()).min_by_key(|&&it| squared(map, compass, start, it));
        let ends = [start, centre.copied().unwrap_or(start)];
        ClosestSearch::new(map, spread, ends, self.standing(agent).shortfall)
    }

    pub(super) fn resume_closest(
        &mut self,
        agent: AgentIndex,
        search: &mut ClosestSearch,
        [spread, ..]: &mut Spreads,
        meter: &mut Meter,
    ) -> Turn {
        let board = self.engine.board();
        let ground = (self.map(agent), board.compass(), board.shape().bounds());
        let Some(tiles) = search.resume(ground, spread, meter) else {
            return Turn::Unfinished;
        };
        let is_there = tiles.contains(&self.body(agent).tile);
        if !is_there || self.standing(agent).stage != Stage::Done {
            let goal = match tiles[..] {
                [tile] => Goal::Tile(tile),
                _ => Goal::nearest(tiles),
            };
            self.standing_mut(agent).stage = Stage::Going;
            self.engine.aim(self.maps, agent, goal, false);
        }
        Turn::Over
    }
}
