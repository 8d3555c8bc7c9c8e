//! Shortcuts that have opened, and the review of the routes that could use them.
//!
//! Most edits cannot shorten a route by more than a step or two, which a look at the tiles round
//! them shows. For the others, a review goes through the agents within the budget. It asks for a
//! new route wherever a straight walk through the opening would be cheaper than the present one.

use super::Planning;
use super::answer::STEPS_PER_UNIT;
use crate::agent::compass::{Compass, FIRST_DIAGONAL};
use crate::agent::table::Need;
use crate::ids::{AgentIndex, Id};
use crate::path::{Cost, NavMap};
use crate::tile::{Bounds, Coord};

/// With more openings than this waiting for a review, the last one grows to hold the next.
const MOST_OPENINGS: usize = 32;
/// An edit of more tiles than this counts as an opening without a closer look.
const LARGEST_INSPECTED: u64 = 1024;
/// A change of cost on this many tiles at once may be a road.
const SMALLEST_ROAD: u64 = 8;
/// A tile that costs this many times as much as an opening counts as a wall beside it.
const WALL_COST: u32 = 16;
/// The steps of a route whose costs are sampled to estimate the cost of all.
const SAMPLES: usize = 8;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Opening {
    /// The class that it has opened for, unless it is a reservation that has ended.
    pub class: Option<u8>,
    /// The corners of where it is entered, and of where it is left.
    pub entrance: [Coord; 2],
    pub exit: [Coord; 2],
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Openings {
    /// How many there have been, modulo 2³².
    count: u32,
    /// Those that wait for the next review.
    waiting: Vec<Opening>,
    /// Those of the present review, the count when it began, and the row that it has come to.
    reviewed: Vec<Opening>,
    reviewed_count: u32,
    next_row: usize,
}

impl Opening {
    pub fn of(class: Option<u8>, entrance: Bounds, exit: Bounds) -> Self {
        let [entrance, exit] = [entrance, exit].map(|it| [it.min(), it.max()]);
        Self {
            class,
            entrance,
            exit,
        }
    }
}

impl Openings {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn add(&mut self, opening: Opening) {
        self.count = self.count.wrapping_add(1);
        let is_full = self.waiting.len() >= MOST_OPENINGS;
        let last = self
            .waiting
            .iter_mut()
            .rfind(|it| is_full && it.class == opening.class);
        let union =
            |[a, b]: [Coord; 2], [c, d]: [Coord; 2]| Bounds::new(a, b).union(Bounds::new(c, d));
        match last {
            Some(last) => {
                let exit = union(last.exit, opening.exit);
                *last = Opening::of(last.class, union(last.entrance, opening.entrance), exit);
            }
            None => self.waiting.push(opening),
        }
    }
}

/// Whether the tiles of `area`, as they are now, could be a way that is much cheaper than any
/// round them.
pub(super) fn may_be_a_shortcut(map: &NavMap, compass: &Compass, area: Bounds) -> bool {
    if area.tile_count() > LARGEST_INSPECTED {
        return true;
    }
    let costs = area.tiles().map(|tile| u32::from(map.tile_cost(tile)));
    let Some(cheapest) = costs.filter(|&cost| cost > 0).min() else {
        return false;
    };
    let [width, height, depth] = compass.between(area.min(), area.max());
    let leaves_the_plane = |tile: Coord| {
        let is_flat =
            |direction| direction < 4 || (FIRST_DIAGONAL..FIRST_DIAGONAL + 4).contains(&direction);
        map.steps(tile)
            .any(|step| !is_flat(compass.direction(tile, step.to)))
    };
    if depth > 0
        || map.is_weighted() && area.tile_count() >= SMALLEST_ROAD
        || area.tiles().any(leaves_the_plane)
    {
        return true;
    }
    // If the open tiles round it are one unbroken arc, any way through it can go round instead.
    let ring = (-1..=width).map(|x| [x, -1]);
    let ring = ring.chain((-1..=height).map(|y| [width + 1, y]));
    let ring = ring.chain((0..=width + 1).rev().map(|x| [x, height + 1]));
    let ring = ring.chain((0..=height + 1).rev().map(|y| [-1, y]));
    let is_open = ring.map(|offset| {
        let cost = u32::from(map.tile_cost(compass.shift(area.min(), offset)));
        (1..cheapest * WALL_COST).contains(&cost)
    });
    let pairs = is_open.clone().zip(is_open.cycle().skip(1));
    pairs.filter(|&(this, next)| this && !next).count() > 1
}

impl Planning<'_> {
    /// Goes on with the review for about `budget` units of work, and returns those that it took.
    pub(super) fn review_openings(&mut self, budget: u64) -> u64 {
        let mut work = 0;
        while work <= budget {
            let openings = &mut self.planner.openings;
            if openings.reviewed.is_empty() {
                if openings.waiting.is_empty() {
                    break;
                }
                std::mem::swap(&mut openings.reviewed, &mut openings.waiting);
                (openings.reviewed_count, openings.next_row) = (openings.count, 0);
            }
            let Some(agent) = self.table.walking().next(openings.next_row) else {
                openings.reviewed.clear();
                continue;
            };
            openings.next_row = agent.index() + 1;
            work += 2 + openings.reviewed.len() as u64 / 4;
            if self.map(agent).is_weighted() {
                work += self.table.body(agent).route.len() as u64 / STEPS_PER_UNIT;
            }
            if self.could_gain(agent) {
                self.request(agent, Need::Improvement);
            }
        }
        work
    }

    fn could_gain(&self, agent: AgentIndex) -> bool {
        let (openings, client) = (&self.planner.openings, &self.planner.clients[agent]);
        let is_newer = client.openings_seen.wrapping_sub(openings.reviewed_count) < u32::MAX / 2;
        if is_newer || client.needs.contains(Need::Improvement) {
            return false;
        }
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        let (map, compass) = (self.map(agent), self.board.compass());
        let walk = |from: Coord, [min, max]: [Coord; 2]| {
            let [from_, min, max] = [from, min, max].map(Coord::to_array);
            let nearest: [i32; 3] =
                std::array::from_fn(|axis| from_[axis].max(min[axis]).min(max[axis]));
            map.least_cost(compass.between(from, nearest.into()))
        };
        let has_one_end = record.goal.as_ref().and_then(super::anchor).is_some();
        let concerns = |it: &&Opening| it.class.map_or(client.has_detoured, |it| it == body.class);
        let through = |it: &Opening| {
            walk(body.tile, it.entrance)
                + if has_one_end {
                    walk(record.end, it.exit)
                } else {
                    0
                }
        };
        let least = openings.reviewed.iter().filter(concerns).map(through).min();
        least.is_some_and(|least| least + 2 * Cost::STRAIGHT.units() < self.estimate_cost(agent))
    }

    /// About what the rest of an agent's route costs.
    fn estimate_cost(&self, agent: AgentIndex) -> u64 {
        let (body, map) = (self.table.body(agent), self.map(agent));
        let ahead = body.route.ahead();
        let diagonals = ahead.iter().filter(|&&it| it >= FIRST_DIAGONAL).count() as u64;
        let extra = map.moves().length(FIRST_DIAGONAL.into()) - Cost::STRAIGHT.units();
        let length = ahead.len() as u64 * Cost::STRAIGHT.units() + diagonals * extra;
        if !map.is_weighted() {
            return length;
        }
        let steps = crate::agent::route::trace(self.board.compass(), body.tile, ahead);
        let samples = steps.step_by(ahead.len().div_ceil(SAMPLES).max(1));
        let (count, sum) = samples.fold((0, 0), |(count, sum), step| {
            (count + 1, sum + u64::from(map.tile_cost(step.to)))
        });
        length * sum / count.max(1)
    }
}
