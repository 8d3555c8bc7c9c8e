//! Chooses among the cheapest paths by a rule that the search's heuristic has no part in.
//!
//! The rule is: walk back from the first goal that is nearest, keep the heading while that lies on
//! a cheapest path, and otherwise take the first direction that does.
//!
//! A finished A* knows the true cost of each tile whose cost plus estimate is below the answer.
//! Of the tiles that tie with the answer it has seen only some, and which ones depends on the
//! heuristic. So the walk tries such a tile on trust, and backs out if it leads nowhere.

use super::flood::{Flood, Guide};
use crate::path::route::PathWriter;
use crate::path::topology::{Pos, opposite};
use crate::path::{NavMap, Path};

/// The heading of a tile that the path leaves by a link, or ends on.
const NO_HEADING: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
struct Visit {
    id: u32,
    /// The direction of the step back that led here.
    heading: u8,
    /// What the tile must cost from the start if it is on a cheapest path.
    cost: u64,
}

/// A depth-first walk from the goals back to the start. It can stop at any tile.
#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    way: Vec<Visit>,
    /// How many goals have been tried.
    tried: usize,
}

/// The finished search that a trace reads.
pub(super) struct Finished<'a, G> {
    pub map: &'a NavMap,
    pub flood: &'a mut Flood,
    pub guide: &'a G,
    pub start: Pos,
    pub cost: u64,
}

impl Trace {
    pub fn reset(&mut self) {
        self.way.clear();
        self.tried = 0;
    }

    /// Walks on until it is at the start, which returns `true`, or until the budget is spent. Each
    /// tile that it takes on trust costs one unit. One of `goals` must be at the search's cost.
    pub fn run<G: Guide>(
        &mut self,
        search: &mut Finished<'_, G>,
        goals: &[Pos],
        budget: &mut u64,
    ) -> bool {
        let grid = &search.map.grid;
        loop {
            let next = match self.way.last() {
                Some(&visit) if visit.cost == 0 => return true,
                Some(&visit) => search.step_back(visit),
                None => {
                    let goal = Visit {
                        id: grid.id(goals[self.tried]),
                        heading: NO_HEADING,
                        cost: search.cost,
                    };
                    Some(goal).filter(|it| grid.cost(it.id) != 0 && search.may_lie_on_path(it))
                }
            };
            if let Some(visit) = next {
                if search.flood.cost(visit.id) != visit.cost {
                    let Some(left) = budget.checked_sub(1) else {
                        return false;
                    };
                    *budget = left;
                    search.flood.touch(visit.id);
                }
                search.guide.warm(visit.id);
                self.way.push(visit);
            } else if let Some(visit) = self.way.pop() {
                search.flood.rule_out(visit.id);
            } else {
                self.tried += 1;
            }
        }
    }

    /// The path that a finished trace took, written into the memory of `reused`.
    pub fn path(&self, map: &NavMap, reused: Path) -> Path {
        let coord = |visit: &Visit| map.grid.coord(map.grid.pos_of(visit.id));
        let mut writer = PathWriter::<true>::new(reused, &map.headings);
        for pair in self.way.windows(2) {
            match pair[1].heading {
                NO_HEADING => writer.transition(coord(&pair[0])),
                back => writer.run(opposite(back.into()), 1),
            }
        }
        let (end, start) = (&self.way[0], &self.way[self.way.len() - 1]);
        writer.finish(coord(start), coord(end), end.cost)
    }

    pub fn bytes(&self) -> usize {
        self.way.capacity() * size_of::<Visit>()
    }
}

impl<G: Guide> Finished<'_, G> {
    /// The step back from a tile that the rule prefers, of those that are not ruled out.
    #[inline]
    fn step_back(&self, from: Visit) -> Option<Visit> {
        let (grid, links) = (&self.map.grid, &self.map.links);
        let back = |id: u32, heading: u8, step: u64| {
            let cost = from.cost.checked_sub(step)?;
            Some(Visit { id, heading, cost }).filter(|it| self.may_lie_on_path(it))
        };
        let (here, mut best) = (u64::from(grid.cost(from.id)), None);
        grid.any_neighbours(from.id, |direction, id, _| {
            if best.is_none() || direction == usize::from(from.heading) {
                best = back(id, direction as u8, here * grid.moves.length(direction)).or(best);
            }
        });
        if best.is_none() && links.touch(from.id) {
            let entering = links.entering(grid.pos_of(from.id)).iter();
            let mut usable = entering.filter(|link| !link.uncertain);
            best = usable.find_map(|link| back(grid.id(link.from), NO_HEADING, link.cost));
        }
        best
    }

    #[inline]
    fn may_lie_on_path(&self, visit: &Visit) -> bool {
        if self.flood.cost(visit.id) == visit.cost {
            return true;
        }
        let (map, pos) = (self.map, self.map.grid.pos_of(visit.id));
        // Only the start costs nothing, and no tile costs less than a walk over open ground.
        let is_possible = visit.cost > 0
            && (!map.links.shortcuts.is_empty()
                || map.metric.between(self.start, pos) <= visit.cost);
        is_possible
            && !self.flood.is_ruled_out(visit.id)
            && visit.cost
                + self
                    .guide
                    .estimate_at::<0>(visit.id, pos, map.grid.cost(visit.id))
                >= self.cost
            && self.guide.estimate_to(visit.id) <= visit.cost
    }
}
