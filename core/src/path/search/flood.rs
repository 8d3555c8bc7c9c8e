//! A* over single tiles, on a map that does not change.

use super::absent::Absences;
use super::queue::{Queue, ones};
use crate::path::map::grid::{FIRST_SLOT, Grid};
use crate::path::route::PathWriter;
use crate::path::topology::{DIRECTIONS, HEX, Pos, moved, opposite};
use crate::path::{Moves, NavMap, Path, Revision};

/// A tile's mark holds its cost so far, whether it was expanded at that cost, and how it was
/// reached: in a direction, by a link, or as a seed. A trace overwrites the last part.
const COST_SHIFT: u32 = 5;
const CLOSED: u64 = 16;
const VIA: u64 = 15;
const RULED_OUT: usize = 13;
const LINK: usize = 14;
const SEED: usize = 15;
const UNSEEN: u64 = u64::MAX;

/// The cost of a tile that has not been reached. It is more than any path costs.
pub(super) const UNREACHED: u64 = UNSEEN >> COST_SHIFT;

const UNTOUCHED: u32 = u32::MAX;

/// What steers a flood, and what ends it.
pub(in crate::path) trait Guide {
    /// Whether the flood takes each step against its direction, from the goals to the start.
    const BACKWARD: bool = false;
    /// Whether the flood lists the absent chunks that it runs into.
    const NOTES_ABSENCES: bool = true;

    /// A consistent lower bound on the cost from `pos` to the end.
    fn estimate(&self, pos: Pos) -> u64;

    /// The bound that orders the search, from a passable tile whose own cost is `cost`. It may be
    /// higher. `WAYS` names the class's moves, or is 0 where that is not known.
    #[inline(always)]
    fn estimate_at<const WAYS: usize>(&self, _id: u32, pos: Pos, _cost: u16) -> u64 {
        self.estimate(pos)
    }

    /// Learns that a tile is being expanded at some cost.
    #[inline(always)]
    fn expands(&self, _id: u32, _cost: u64) {}

    /// Learns that a tile has been queued.
    #[inline(always)]
    fn warm(&self, _id: u32) {}

    fn is_goal(&self, pos: Pos) -> bool;
}

/// The marks of the pages that a flood has come to. Memory follows the area that it covers.
#[derive(Clone, Debug, Default)]
struct Marks {
    /// Where each slot's marks start.
    starts: Vec<u32>,
    touched: Vec<u32>,
    marks: Vec<u64>,
    page_bits: u32,
}

impl Marks {
    #[inline]
    fn get(&self, id: u32) -> u64 {
        match self.starts.get((id >> self.page_bits) as usize) {
            None | Some(&UNTOUCHED) => UNSEEN,
            Some(start) => self.marks[(start + (id & ((1 << self.page_bits) - 1))) as usize],
        }
    }

    #[inline(always)]
    fn place(&mut self, id: u32) -> usize {
        let slot = id >> self.page_bits;
        let start = match self.starts[slot as usize] {
            UNTOUCHED => self.touch(slot),
            start => start,
        };
        (start + (id & ((1 << self.page_bits) - 1))) as usize
    }

    #[inline(always)]
    fn get_mut(&mut self, id: u32) -> &mut u64 {
        let place = self.place(id);
        &mut self.marks[place]
    }

    #[cold]
    fn touch(&mut self, slot: u32) -> u32 {
        let start = self.marks.len();
        self.marks.resize(start + (1 << self.page_bits), UNSEEN);
        self.touched.push(slot);
        self.starts[slot as usize] = start as u32;
        start as u32
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::path) struct Flood {
    marks: Marks,
    /// The cheapest goal reached so far, with its cost.
    pub best: Option<(Pos, u64)>,
    pub absences: Absences,
}

impl Flood {
    pub fn reset(&mut self, grid: &Grid) {
        let marks = &mut self.marks;
        for slot in marks.touched.drain(..) {
            marks.starts[slot as usize] = UNTOUCHED;
        }
        marks.marks.clear();
        marks.page_bits = grid.page_bits;
        self.best = None;
        self.absences.clear();
    }

    pub fn seed(&mut self, grid: &Grid, queue: &mut Queue, pos: Pos, estimate: u64) {
        self.fit(grid);
        let id = grid.id(pos);
        *self.marks.get_mut(id) = SEED as u64;
        queue.push(estimate, id);
    }

    /// Whether nothing that the flood has read changed after `since`.
    pub fn is_intact(&self, map: &NavMap, since: Revision) -> bool {
        let is_quiet = |&slot: &u32| map.grid.is_quiet_around(slot, since.number);
        map.same_rules_since(since) && self.marks.touched.iter().all(is_quiet)
    }

    /// Expands tiles until none is left that matters, which returns `true`, or until the budget is
    /// spent. Each costs one unit. Keys from `limit` on do not matter.
    #[inline]
    pub fn run(
        &mut self,
        map: &NavMap,
        queue: &mut Queue,
        guide: &impl Guide,
        limit: u64,
        budget: &mut u64,
    ) -> bool {
        self.fit(&map.grid);
        match map.grid.moves {
            Moves::Four => self.expand::<4, _>(map, queue, guide, limit, budget),
            Moves::Six => self.expand::<6, _>(map, queue, guide, limit, budget),
            Moves::Eight => self.expand::<8, _>(map, queue, guide, limit, budget),
            Moves::Hex => self.expand::<HEX, _>(map, queue, guide, limit, budget),
        }
    }

    fn fit(&mut self, grid: &Grid) {
        if self.marks.starts.len() < grid.pages.len() {
            self.marks.starts.resize(grid.pages.len(), UNTOUCHED);
        }
    }

    #[inline(never)]
    fn expand<const WAYS: usize, G: Guide>(
        &mut self,
        map: &NavMap,
        queue: &mut Queue,
        guide: &G,
        limit: u64,
        budget: &mut u64,
    ) -> bool {
        let grid = &map.grid;
        let (offsets, moves) = (grid.offsets(), const { Moves::of_ways(WAYS) });
        let mut limit = self.best.map_or(limit, |(_, cost)| cost);
        while let Some((key, id)) = queue.pop_below(limit) {
            let place = self.marks.place(id);
            let mark = &mut self.marks.marks[place];
            if *mark & CLOSED != 0 {
                continue;
            }
            if *budget == 0 {
                queue.push(key, id);
                return false;
            }
            *budget -= 1;
            *mark |= CLOSED;
            let (so_far, pos) = (*mark >> COST_SHIFT, grid.pos_of(id));
            if guide.is_goal(pos) {
                (self.best, limit) = (Some((pos, so_far)), so_far);
                continue;
            }
            guide.expands(id, so_far);
            let here = if G::BACKWARD { grid.cost(id) } else { 0 };
            let via = move |direction, there| {
                so_far + u64::from(if G::BACKWARD { here } else { there }) * moves.length(direction)
            };
            // Which steps improve a tile is hard to predict, so all are compared before any is taken.
            let (mut steps, mut better) = ([(0, 0); DIRECTIONS.len()], 0);
            if grid.is_on_edge::<WAYS>(id) {
                grid.neighbours::<WAYS>(
                    id,
                    #[inline(always)]
                    |direction, to, there| {
                        let place = self.marks.place(to);
                        let known = self.marks.marks[place] >> COST_SHIFT;
                        steps[direction] = (to, place as u32);
                        better |= u64::from(via(direction, there) < known) << direction;
                    },
                );
            } else {
                let (marks, mut open) = (&self.marks.marks, 0);
                for way in 0..moves.count() {
                    let direction = moves.direction(way);
                    let near = |at: usize| at.wrapping_add_signed(offsets[direction]);
                    let there = grid.costs[near(id as usize)];
                    let sides = if !moves.passes_a_corner(direction) {
                        0
                    } else {
                        1 << (way % 2) | 4 << (way / 2 % 2)
                    };
                    let legal = (there != 0) & (open & sides == sides);
                    let known = marks[near(place)] >> COST_SHIFT;
                    steps[direction] = (near(id as usize) as u32, near(place) as u32);
                    open |= u64::from(legal) << direction;
                    better |= u64::from(via(direction, there) < known) << direction;
                }
                better &= open;
            }
            for direction in ones(better) {
                let (to, place) = steps[direction];
                let (there, pos) = (grid.cost(to), moved(pos, direction));
                let cost = via(direction, there);
                self.marks.marks[place as usize] = cost << COST_SHIFT | direction as u64;
                guide.warm(to);
                queue.push(cost + guide.estimate_at::<WAYS>(to, pos, there), to);
            }
            if G::NOTES_ABSENCES && grid.is_sparse() && grid.is_on_edge::<WAYS>(id) {
                self.note_absent(grid, guide, id, so_far);
            }
            if map.links.touch(id) {
                self.follow_links(map, queue, guide, id, so_far);
            }
        }
        true
    }

    #[inline(always)]
    fn improve(&mut self, id: u32, cost: u64, via: usize) -> bool {
        let mark = self.marks.get_mut(id);
        let better = cost < *mark >> COST_SHIFT;
        if better {
            *mark = cost << COST_SHIFT | via as u64;
        }
        better
    }

    #[cold]
    fn follow_links<G: Guide>(
        &mut self,
        map: &NavMap,
        queue: &mut Queue,
        guide: &G,
        id: u32,
        so_far: u64,
    ) {
        let pos = map.grid.pos_of(id);
        if G::NOTES_ABSENCES {
            (self.absences).note_exits(map, pos, so_far, |pos| guide.estimate(pos));
        }
        let links = match G::BACKWARD {
            true => map.links.entering(pos),
            false => map.links.leaving(pos),
        };
        for link in links.iter().filter(|it| !it.uncertain) {
            let end = if G::BACKWARD { link.from } else { link.to };
            let (id, cost) = (map.grid.id(end), so_far + link.cost);
            if self.improve(id, cost, LINK) {
                let rest = guide.estimate_at::<0>(id, end, map.grid.cost(id));
                queue.push(cost + rest, id);
            }
        }
    }

    /// Records the absent chunks that a step from a tile might use.
    #[cold]
    fn note_absent(&mut self, grid: &Grid, guide: &impl Guide, id: u32, so_far: u64) {
        if !grid.borders_on_absent(id) {
            return;
        }
        (self.absences).note_steps(grid, id, so_far, |pos| guide.estimate(pos));
        // The page across a corner is read here and nowhere else, and `is_intact` must know.
        for direction in grid.moves.directions() {
            let near = grid.id(moved(grid.pos_of(id), direction));
            if grid.slot(near) >= FIRST_SLOT {
                self.marks.get_mut(near);
            }
        }
    }

    /// The least cost at which a tile has been reached, and more than any if it has not.
    #[inline]
    pub fn cost(&self, id: u32) -> u64 {
        self.marks.get(id) >> COST_SHIFT
    }

    pub fn has_reached(&self, id: u32) -> bool {
        self.cost(id) != UNREACHED
    }

    /// Notes that the tiles around a resident one are read, for `is_intact`.
    #[inline]
    pub fn touch(&mut self, id: u32) {
        self.marks.place(id);
    }

    /// Notes that a tile is on no cheapest path.
    #[inline]
    pub fn rule_out(&mut self, id: u32) {
        let mark = self.marks.get_mut(id);
        *mark = *mark & !VIA | RULED_OUT as u64;
    }

    #[inline]
    pub fn is_ruled_out(&self, id: u32) -> bool {
        self.marks.get(id) & VIA == RULED_OUT as u64
    }

    /// The cost of a tile that has been expanded.
    #[inline]
    pub fn settled(&self, id: u32) -> Option<u64> {
        let mark = self.marks.get(id);
        (mark != UNSEEN && mark & CLOSED != 0).then_some(mark >> COST_SHIFT)
    }

    /// The tile from which a settled one was reached, and the direction back to it unless a link
    /// leads there. A seed has none.
    #[inline]
    fn parent(&self, map: &NavMap, id: u32) -> Option<(u32, Option<usize>)> {
        let (grid, mark) = (&map.grid, self.marks.get(id));
        match (mark & VIA) as usize {
            SEED => None,
            LINK => {
                let pos = grid.pos_of(id);
                map.links.entering(pos).iter().find_map(|link| {
                    let other = grid.id(link.from);
                    (self.settled(other)? + link.cost == mark >> COST_SHIFT)
                        .then_some((other, None))
                })
            }
            via => {
                let back = opposite(via);
                Some((grid.towards(id, back), Some(back)))
            }
        }
    }

    /// The path from the seed to a goal that it reached.
    pub fn path_to(&self, map: &NavMap, goal: Pos, cost: u64, reused: Path) -> Path {
        let grid = &map.grid;
        let mut writer = PathWriter::<true>::new(reused, &map.headings);
        let mut id = grid.id(goal);
        while let Some((parent, back)) = self.parent(map, id) {
            match back {
                Some(back) => writer.run(opposite(back), 1),
                None => writer.transition(grid.coord(grid.pos_of(id))),
            }
            id = parent;
        }
        writer.finish(grid.coord(grid.pos_of(id)), grid.coord(goal), cost)
    }

    pub fn bytes(&self) -> usize {
        (self.marks.starts.capacity() + self.marks.touched.capacity()) * size_of::<u32>()
            + self.marks.marks.capacity() * size_of::<u64>()
            + self.absences.bytes()
    }
}
