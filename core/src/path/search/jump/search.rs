//! A* over the corners.

use smallvec::SmallVec;

use super::graph::{Edge, JumpGraph, Point};
use super::scan::{EVERY_WAY, Reach, sweeps};
use crate::path::cost::{STRAIGHT, octile};
use crate::path::route::PathWriter;
use crate::path::search::estimate::{Estimate, FEW_GOALS};
use crate::path::search::queue::Queue;
use crate::path::topology::{FIRST_DIAGONAL, Pos};
use crate::path::{NavMap, Path};
use crate::util::prefetch;

/// The parent of what is reached straight from the start.
const START: u32 = u32::MAX;
/// The arrival at a corner that was entered by a link.
const LINK: u8 = 4;

#[derive(Clone, Copy, Debug)]
struct State {
    /// The cost so far, plus `JumpSearch::base`.
    cost: u64,
    parent: u32,
    arrival: u8,
    open: bool,
}

const UNSEEN: State = State {
    cost: u64::MAX,
    parent: START,
    arrival: 0,
    open: false,
};

/// A goal, with how far one can walk from it in each straight direction.
#[derive(Clone, Copy, Debug)]
struct Target {
    at: Point,
    clear: [u32; 4],
}

/// The goal is no node. Each expansion asks instead whether one of its sweeps crosses the goal's
/// row or column where the goal is in sight.
#[derive(Clone, Debug, Default)]
pub(in crate::path) struct JumpSearch {
    states: Vec<State>,
    /// Falls by more than any cost that a search can meet, which makes all older states look unseen.
    base: u64,
    /// The edges of a tile that has none stored.
    found: Vec<Edge>,
    start: Point,
    started: bool,
    targets: SmallVec<[Target; FEW_GOALS]>,
    /// The cheapest way to a goal so far: its cost, its last corner, and the goal.
    best: Option<(u64, u32, Point)>,
}

/// More than any one link costs.
const DEAREST_LINK: u64 = 1 << 30;
/// More than any path costs.
const DEAREST_PATH: u64 = 1 << 60;

impl JumpSearch {
    #[inline]
    pub fn reset(&mut self, graph: &JumpGraph, start: Pos, goals: &[Pos]) {
        let edge = DEAREST_LINK + (graph.size[0] + graph.size[1]) as u64 * STRAIGHT;
        let dearest = (graph.corners.len() as u64 + 2)
            .saturating_mul(edge)
            .min(DEAREST_PATH);
        self.base = self.base.checked_sub(dearest).unwrap_or_else(|| {
            self.states.clear();
            u64::MAX - dearest
        });
        if self.states.len() < graph.corners.len() {
            self.states.resize(graph.corners.len(), UNSEEN);
        }
        (self.start, self.started, self.best) = (graph.point(start), false, None);
        self.targets.clear();
        for at in goals.iter().map(|&goal| graph.point(goal)) {
            let clear = std::array::from_fn(|direction| {
                let axis = direction / 2;
                if axis == 1 && !graph.diagonal {
                    return 0;
                }
                let lines = [&graph.rows, &graph.columns][axis];
                let bit = lines.bit(at[axis] as usize, at[1 - axis] as usize);
                lines.open.distance(bit, direction % 2 == 1, false) as u32 - 1
            });
            self.targets.push(Target { at, clear });
        }
    }

    /// Expands corners until none is left that matters, which returns `true`, or until the budget
    /// is spent. Each costs one unit, and so does the start.
    #[inline]
    pub fn run(
        &mut self,
        map: &NavMap,
        graph: &JumpGraph,
        queue: &mut Queue,
        estimate: &Estimate,
        budget: &mut u64,
    ) -> bool {
        let mut run = Run {
            search: self,
            map,
            graph,
            queue,
        };
        let general = |at| estimate.from(graph.pos(at));
        // With one level and one goal, the estimate needs no division and no loop.
        let lone = estimate
            .lone_goal()
            .filter(|_| map.grid.size[2] == 1)
            .map(|goal| graph.point(goal));
        match (graph.diagonal, lone) {
            (true, Some(goal)) => run.all::<true>(budget, |at| distance::<true>(at, goal)),
            (false, Some(goal)) => run.all::<false>(budget, |at| distance::<false>(at, goal)),
            (true, None) => run.all::<true>(budget, general),
            (false, None) => run.all::<false>(budget, general),
        }
    }

    /// The path that a finished search found, written into the memory of `reused`.
    #[inline]
    pub fn path(&self, map: &NavMap, graph: &JumpGraph, reused: &mut Path) -> Option<Path> {
        let (cost, mut number, goal) = self.best?;
        let coord = |at| map.grid.coord(graph.pos(at));
        let mut writer = PathWriter::<true>::new(std::mem::take(reused), &map.headings);
        let (mut to, mut by_link) = (goal, false);
        loop {
            let from = if number == START {
                self.start
            } else {
                graph.unpack(graph.corners[number as usize].at)
            };
            if by_link {
                writer.transition(coord(to));
            } else {
                let leg = Leg::new(graph.diagonal, from, to);
                writer.run(leg.direction, leg.scanned);
                let sweep = if graph.diagonal {
                    FIRST_DIAGONAL + leg.sweep
                } else {
                    2 + leg.sweep / 2
                };
                writer.run(sweep, leg.swept);
            }
            if number == START {
                return Some(writer.finish(coord(from), coord(goal), cost));
            }
            let state = self.states[number as usize];
            (to, by_link, number) = (from, state.arrival == LINK, state.parent);
        }
    }

    pub fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<State>() + self.found.capacity() * size_of::<Edge>()
    }
}

/// The way from one point to another that sweeps first and then goes straight.
struct Leg {
    sweep: usize,
    swept: u32,
    direction: usize,
    scanned: u32,
}

impl Leg {
    #[inline(always)]
    fn new(diagonal: bool, from: Point, to: Point) -> Self {
        let (dx, dy) = (from[0].abs_diff(to[0]), from[1].abs_diff(to[1]));
        let (west, north) = (usize::from(to[0] < from[0]), usize::from(to[1] < from[1]));
        match diagonal {
            true => Self {
                sweep: west + 2 * north,
                swept: dx.min(dy),
                direction: std::hint::select_unpredictable(dx < dy, 2 + north, west),
                scanned: dx.abs_diff(dy),
            },
            false => Self {
                sweep: 2 * north,
                swept: dy,
                direction: west,
                scanned: dx,
            },
        }
    }
}

#[inline(always)]
fn distance<const DIAGONAL: bool>(a: Point, b: Point) -> u64 {
    let along = |axis: usize| (a[axis].wrapping_sub(b[axis]) as i32).unsigned_abs();
    let (dx, dy) = (along(0), along(1));
    if DIAGONAL {
        octile(dx, dy)
    } else {
        u64::from(dx + dy) * STRAIGHT
    }
}

struct Run<'a> {
    search: &'a mut JumpSearch,
    map: &'a NavMap,
    graph: &'a JumpGraph,
    queue: &'a mut Queue,
}

/// The node being expanded.
#[derive(Clone, Copy)]
struct Origin {
    number: u32,
    at: Point,
    cost: u64,
}

impl Run<'_> {
    #[inline(never)]
    fn all<const DIAGONAL: bool>(
        &mut self,
        budget: &mut u64,
        estimate: impl Fn(Point) -> u64 + Copy,
    ) -> bool {
        let graph = self.graph;
        if !self.search.started {
            let Some(left) = budget.checked_sub(1) else {
                return false;
            };
            (*budget, self.search.started) = (left, true);
            let start = Origin {
                number: START,
                at: self.search.start,
                cost: 0,
            };
            self.expand_live::<DIAGONAL>(start, EVERY_WAY, estimate);
        }
        while let Some((key, number)) = self
            .queue
            .pop_below(self.search.best.map_or(u64::MAX, |best| best.0))
        {
            let state = &mut self.search.states[number as usize];
            if !state.open {
                continue;
            }
            if *budget == 0 {
                self.queue.push(key, number);
                return false;
            }
            *budget -= 1;
            state.open = false;
            let (corner, arrival) = (
                &graph.corners[number as usize],
                usize::from(state.arrival % 4),
            );
            let origin = Origin {
                number,
                at: graph.unpack(corner.at),
                cost: state.cost - self.search.base,
            };

            if DIAGONAL && corner.is_stored() {
                self.look_for_goal::<DIAGONAL>(origin, &corner.reach.map(u32::from), || {
                    graph.cones(origin.at)[arrival]
                });
                for &edge in &graph.edges
                    [corner.starts[arrival] as usize..corner.starts[arrival + 1] as usize]
                {
                    self.follow::<DIAGONAL>(origin, edge, estimate);
                }
            } else {
                let cone = if graph.is_hub(origin.at) {
                    EVERY_WAY
                } else {
                    graph.cones(origin.at)[arrival]
                };
                self.expand_live::<DIAGONAL>(origin, cone, estimate);
            }
        }
        true
    }

    /// Expands a tile whose edges are not stored.
    #[inline(never)]
    fn expand_live<const DIAGONAL: bool>(
        &mut self,
        origin: Origin,
        cone: u8,
        estimate: impl Fn(Point) -> u64 + Copy,
    ) {
        let (graph, mut reach) = (self.graph, [0; 4]);
        if DIAGONAL {
            // The edges lead all over the map. Listing them first lets their cache misses overlap.
            let mut found = std::mem::take(&mut self.search.found);
            graph.explore::<true>(
                origin.at,
                cone,
                &mut reach,
                #[inline(always)]
                |edge| found.push(edge),
            );
            for edge in &found {
                prefetch(&self.search.states, edge.node as usize / 4);
                prefetch(&graph.corners, edge.node as usize / 4);
            }
            for edge in found.drain(..) {
                self.follow::<true>(origin, edge, estimate);
            }
            self.search.found = found;
        } else {
            graph.explore::<false>(origin.at, cone, &mut reach, |edge| {
                self.follow::<false>(origin, edge, estimate)
            });
        }
        self.look_for_goal::<DIAGONAL>(origin, &reach, || cone);
        if graph.is_hub(origin.at) {
            for link in self.map.links.leaving(graph.pos(origin.at)) {
                let (to, cost) = (graph.point(link.to), origin.cost + link.cost);
                self.offer(origin.number, graph.number(to), LINK, cost, || estimate(to));
            }
        }
    }

    #[inline(always)]
    fn follow<const DIAGONAL: bool>(
        &mut self,
        origin: Origin,
        edge: Edge,
        estimate: impl Fn(Point) -> u64,
    ) {
        let to = self.graph.unpack(edge.to);
        let cost = origin.cost + distance::<DIAGONAL>(origin.at, to);
        let (number, arrival) = (edge.node / 4, edge.node as usize % 4);
        if self.offer(origin.number, number, arrival as u8, cost, || estimate(to)) && DIAGONAL {
            prefetch(
                &self.graph.edges,
                self.graph.corners[number as usize].starts[arrival] as usize,
            );
        }
    }

    #[inline(always)]
    fn offer(
        &mut self,
        parent: u32,
        number: u32,
        arrival: u8,
        cost: u64,
        estimate: impl FnOnce() -> u64,
    ) -> bool {
        let state = &mut self.search.states[number as usize];
        let better = cost + self.search.base < state.cost;
        if better {
            *state = State {
                cost: cost + self.search.base,
                parent,
                arrival,
                open: true,
            };
            self.queue.push(cost + estimate(), number);
        }
        better
    }

    #[inline(always)]
    fn look_for_goal<const DIAGONAL: bool>(
        &mut self,
        origin: Origin,
        reach: &Reach,
        cone: impl Fn() -> u8,
    ) {
        for target in &self.search.targets {
            let leg = Leg::new(DIAGONAL, origin.at, target.at);
            let spare = |room: u32, needed: u32| room.wrapping_sub(needed) as i32;
            // Either test alone is hard to predict, but both together seldom pass.
            if spare(target.clear[leg.direction ^ 1], leg.scanned)
                .min(spare(reach[leg.sweep], leg.swept))
                >= 0
                && (leg.swept == 0 || sweeps::<DIAGONAL>(cone()) >> leg.sweep & 1 != 0)
            {
                let cost = origin.cost + distance::<DIAGONAL>(origin.at, target.at);
                if self.search.best.is_none_or(|best| cost < best.0) {
                    self.search.best = Some((cost, origin.number, target.at));
                }
            }
        }
    }
}
