//! Best-first search over single tiles: A* from a start, or Dijkstra back from the goals.

use super::queue::{Queue, ones};
use crate::path::map::grid::{ABSENT, FIRST_SLOT, Grid};
use crate::path::route::PathWriter;
use crate::path::topology::{DIRECTIONS, FIRST_DIAGONAL, Pos, length, moved, opposite, swept};
use crate::path::{Moves, NavMap, Path, Revision};
use crate::tile::ChunkKey;

/// A tile's mark holds its cost so far, whether it was expanded at that cost, and how it was
/// reached: in a direction, by a link, or as a seed.
const COST_SHIFT: u32 = 5;
const CLOSED: u64 = 16;
const VIA: u64 = 15;
const LINK: usize = 14;
const SEED: usize = 15;
const UNSEEN: u64 = u64::MAX;

const UNTOUCHED: u32 = u32::MAX;

/// What steers a flood, and what ends it.
pub(in crate::path) trait Guide {
    /// Whether steps are followed against the direction in which they are walked.
    const BACKWARD: bool;

    /// A consistent lower bound on the cost from `pos` to the end.
    fn estimate(&self, pos: Pos) -> u64;

    /// The same, where the class's number of directions is known.
    #[inline(always)]
    fn estimate_for<const WAYS: usize>(&self, pos: Pos) -> u64 {
        self.estimate(pos)
    }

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
    /// Absent chunks, each with a lower bound on a whole path through it. One may be listed twice.
    missing: Vec<(u64, ChunkKey)>,
    horizon: Option<u64>,
}

impl Flood {
    pub fn reset(&mut self, grid: &Grid) {
        let marks = &mut self.marks;
        for slot in marks.touched.drain(..) {
            marks.starts[slot as usize] = UNTOUCHED;
        }
        marks.marks.clear();
        marks.page_bits = grid.page_bits;
        (self.best, self.horizon) = (None, None);
        self.missing.clear();
    }

    pub fn seed(&mut self, grid: &Grid, queue: &mut Queue, pos: Pos, estimate: u64) {
        self.fit(grid);
        let id = grid.id(pos);
        *self.marks.get_mut(id) = SEED as u64;
        queue.push(estimate, id);
    }

    /// Whether nothing that the flood has read changed after `since`.
    pub fn is_intact(&self, map: &NavMap, since: Revision) -> bool {
        let pages = &map.grid.pages;
        let same = |&slot: &u32| pages[slot as usize].changed <= since.number;
        map.same_rules_since(since)
            && self
                .marks
                .touched
                .iter()
                .all(|slot| same(slot) && pages[*slot as usize].around.iter().all(same))
    }

    /// Expands tiles until none is left that matters, which returns `true`, or until the budget is
    /// spent. Each costs one unit.
    #[inline]
    pub fn run(
        &mut self,
        map: &NavMap,
        queue: &mut Queue,
        guide: &impl Guide,
        budget: &mut u64,
    ) -> bool {
        self.fit(&map.grid);
        match map.grid.moves {
            Moves::Four => self.expand::<4, _>(map, queue, guide, budget),
            Moves::Six => self.expand::<6, _>(map, queue, guide, budget),
            Moves::Eight => self.expand::<8, _>(map, queue, guide, budget),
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
        budget: &mut u64,
    ) -> bool {
        let grid = &map.grid;
        let offsets = grid.offsets();
        let mut limit = self.best.map_or(u64::MAX, |(_, cost)| cost);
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
            let here = grid.cost(id);
            let via = |direction, there| {
                so_far + u64::from(if G::BACKWARD { here } else { there }) * length(direction)
            };
            let rest = |direction| guide.estimate_for::<WAYS>(moved(pos, direction));
            if grid.is_on_edge::<WAYS>(id) {
                grid.neighbours::<WAYS>(id, |direction, to, there| {
                    if self.improve(to, via(direction, there), direction) {
                        queue.push(via(direction, there) + rest(direction), to);
                    }
                });
                if grid.is_sparse() {
                    self.note_absent(grid, guide, id, so_far);
                }
            } else {
                // The same steps in the same order. Which of them improve a tile is hard to
                // predict, so they are all compared first, without a branch.
                let near = |at: usize, direction: usize| at.wrapping_add_signed(offsets[direction]);
                let (marks, mut costs, mut open, mut better) =
                    (&mut self.marks.marks, [0; 10], 0, 0);
                for way in 0..WAYS {
                    let direction = if WAYS == 8 && way >= 4 { way + 2 } else { way };
                    let there = grid.costs[near(id as usize, direction)];
                    let sides = if direction < FIRST_DIAGONAL {
                        0
                    } else {
                        1 << (way % 2) | 4 << (way / 2 % 2)
                    };
                    let legal = (there != 0) & (open & sides == sides);
                    costs[direction] = via(direction, there);
                    open |= u64::from(legal) << direction;
                    better |=
                        u64::from(costs[direction] < marks[near(place, direction)] >> COST_SHIFT)
                            << direction;
                }
                for direction in ones(open & better) {
                    marks[near(place, direction)] =
                        costs[direction] << COST_SHIFT | direction as u64;
                    queue.push(
                        costs[direction] + rest(direction),
                        near(id as usize, direction) as u32,
                    );
                }
            }
            if map.links.touch(id) {
                self.follow_links(map, queue, guide, pos, so_far);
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
        pos: Pos,
        so_far: u64,
    ) {
        let leaving = map.links.leaving(pos).iter().map(|link| (link, link.to));
        let entering = map.links.entering(pos).iter().map(|link| (link, link.from));
        // A link into an absent chunk may be half of a stair, whose other half would lead here.
        for (link, other) in leaving.chain(entering.filter(|_| G::BACKWARD)) {
            let (id, cost) = (map.grid.id(other), so_far + link.cost);
            if link.uncertain {
                let bound = if G::BACKWARD {
                    so_far
                } else {
                    cost + guide.estimate(other)
                };
                self.note(&map.grid, other, bound);
            } else if (link.to == pos) == G::BACKWARD && self.improve(id, cost, LINK) {
                queue.push(cost + guide.estimate(other), id);
            }
        }
    }

    /// Records the absent chunks that a step from `pos` might use.
    #[cold]
    fn note_absent(&mut self, grid: &Grid, guide: &impl Guide, id: u32, so_far: u64) {
        let pos = grid.pos_of(id);
        // Most edges lie between resident pages.
        let beyond = |corner: usize| grid.beside(grid.beside(id, corner % 2), 2 + corner / 2);
        let mut near = (0..grid.moves.faces())
            .map(|face| grid.beside(id, face))
            .chain((0..4).map(beyond));
        if near.all(|id| grid.slot(id) != ABSENT) {
            return;
        }
        for direction in grid.moves.directions() {
            let swept = swept(pos, direction);
            let ids = swept.map(|pos| grid.id(pos));
            // The page across a corner is read here and nowhere else, and `is_intact` must know.
            if grid.slot(ids[0]) >= FIRST_SLOT {
                self.marks.get_mut(ids[0]);
            }
            if ids
                .iter()
                .all(|&id| grid.cost(id) != 0 || grid.slot(id) == ABSENT)
            {
                for (tile, _) in swept
                    .into_iter()
                    .zip(ids)
                    .filter(|&(_, id)| grid.slot(id) == ABSENT)
                {
                    self.note(
                        grid,
                        tile,
                        so_far + length(direction) + guide.estimate(swept[0]),
                    );
                }
            }
        }
    }

    pub fn note(&mut self, grid: &Grid, absent: Pos, bound: u64) {
        let Some(chunk) = grid.chunk(absent) else {
            return;
        };
        self.horizon = Some(self.horizon().min(bound));
        match self
            .missing
            .iter_mut()
            .rev()
            .take(4)
            .find(|(_, key)| *key == chunk)
        {
            Some((least, _)) => *least = bound.min(*least),
            None => self.missing.push((bound, chunk)),
        }
    }

    /// No path through an absent chunk that was noted costs less.
    #[inline]
    pub fn horizon(&self) -> u64 {
        self.horizon.unwrap_or(u64::MAX)
    }

    /// The absent chunks that might hold a path cheaper than `limit`, the most promising first.
    pub fn missing_below(&self, limit: u64) -> Vec<ChunkKey> {
        let mut missing: Vec<_> = self
            .missing
            .iter()
            .filter(|&&(bound, _)| bound < limit)
            .collect();
        missing.sort_unstable_by_key(|&&(bound, chunk)| (chunk, bound));
        missing.dedup_by_key(|(_, chunk)| *chunk);
        missing.sort_unstable();
        missing.into_iter().map(|&(_, chunk)| chunk).collect()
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
    pub fn parent<const BACKWARD: bool>(
        &self,
        map: &NavMap,
        id: u32,
    ) -> Option<(u32, Option<usize>)> {
        let (grid, mark) = (&map.grid, self.marks.get(id));
        match (mark & VIA) as usize {
            SEED => None,
            LINK => {
                let pos = grid.pos_of(id);
                let links = if BACKWARD {
                    map.links.leaving(pos)
                } else {
                    map.links.entering(pos)
                };
                links.iter().find_map(|link| {
                    let other = grid.id(if BACKWARD { link.to } else { link.from });
                    (self.settled(other)? + link.cost == mark >> COST_SHIFT)
                        .then_some((other, None))
                })
            }
            via => {
                let back = opposite(via);
                let parent = match DIRECTIONS[back] {
                    [x @ (1 | -1), y @ (1 | -1), _] => {
                        grid.beside(grid.beside(id, usize::from(x < 0)), 2 + usize::from(y < 0))
                    }
                    _ => grid.beside(id, back),
                };
                Some((parent, Some(back)))
            }
        }
    }

    /// The path from the seed of a forward flood to a goal that it reached.
    pub fn path_to(&self, map: &NavMap, goal: Pos, cost: u64, reused: Path) -> Path {
        let grid = &map.grid;
        let mut writer = PathWriter::<true>::new(reused, &map.headings);
        let mut id = grid.id(goal);
        while let Some((parent, back)) = self.parent::<false>(map, id) {
            match back {
                Some(back) => writer.run(opposite(back), 1),
                None => writer.transition(grid.coord(grid.pos_of(id))),
            }
            id = parent;
        }
        writer.finish(grid.coord(grid.pos_of(id)), grid.coord(goal), cost)
    }

    /// The path from a settled tile to a seed of a backward flood.
    pub fn path_from(&self, map: &NavMap, start: u32, cost: u64) -> Path {
        let coord = |id| map.grid.coord(map.grid.pos_of(id));
        let mut writer = PathWriter::<false>::new(Path::default(), &map.headings);
        let mut id = start;
        while let Some((next, direction)) = self.parent::<true>(map, id) {
            match direction {
                Some(direction) => writer.run(direction, 1),
                None => writer.transition(coord(next)),
            }
            id = next;
        }
        writer.finish(coord(start), coord(id), cost)
    }

    pub fn shrink(&mut self) {
        self.marks.marks.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        (self.marks.starts.capacity() + self.marks.touched.capacity()) * size_of::<u32>()
            + self.marks.marks.capacity() * size_of::<u64>()
            + self.missing.capacity() * size_of::<(u64, ChunkKey)>()
    }
}
