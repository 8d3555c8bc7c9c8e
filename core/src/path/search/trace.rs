//! Chooses among the cheapest paths by a rule that the search's heuristic has no part in.
//!
//! The rule is: walk back from the first goal that is nearest, keep the heading while that lies on
//! a cheapest path, and otherwise take the first direction that does.
//!
//! A finished search knows the true cost from the start of only some tiles, and which ones depends
//! on its heuristic. So the walk tries any other tile on trust, unless the search can show that it
//! is on no cheapest path, and backs out if it leads nowhere.

use super::flood::Flood;
use crate::path::route::PathWriter;
use crate::path::topology::{DIRECTIONS, Pos, opposite};
use crate::path::{NavMap, Path};

/// The heading of a tile that the path leaves by a link, or ends on.
const NO_HEADING: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
struct Visit {
    id: u32,
    /// The direction of the step back that led here.
    heading: u8,
    /// A bit for each direction that leads nowhere from here.
    tried: u16,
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
pub(super) struct Finished<'a, F> {
    pub map: &'a NavMap,
    pub flood: &'a mut Flood,
    /// Whether a tile that the flood has not reached at some cost may yet be on a cheapest path at
    /// that cost. It must allow at most one cost for each tile, since a tile is ruled out for good.
    pub is_possible: F,
    pub cost: u64,
}

impl Trace {
    pub fn reset(&mut self) {
        self.way.clear();
        self.tried = 0;
    }

    /// Walks on until it is at the start, which returns `true`, or until the budget is spent. Each
    /// tile that it takes on trust costs one unit. One of `goals` must be at the search's cost.
    pub fn run(
        &mut self,
        search: &mut Finished<'_, impl Fn(u32, u64) -> bool>,
        goals: &[Pos],
        budget: &mut u64,
    ) -> bool {
        let grid = &search.map.grid;
        loop {
            let next = match self.way.last_mut() {
                Some(visit) if visit.cost == 0 => return true,
                Some(visit) => search.step_back(visit),
                None => {
                    let goal = Visit {
                        id: grid.id(goals[self.tried]),
                        heading: NO_HEADING,
                        tried: 0,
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
                self.way.push(visit);
            } else if let Some(visit) = self.way.pop() {
                search.flood.rule_out(visit.id);
            } else {
                self.tried += 1;
            }
        }
    }

    /// The path that a finished trace took, if one was run. It takes the memory of `reused`.
    pub fn path(&self, map: &NavMap, reused: &mut Path) -> Option<Path> {
        let (end, start) = (self.way.first()?, self.way.last()?);
        let coord = |visit: &Visit| map.grid.coord(map.grid.pos_of(visit.id));
        let mut writer = PathWriter::<true>::new(std::mem::take(reused), &map.headings);
        for pair in self.way.windows(2) {
            match pair[1].heading {
                NO_HEADING => writer.transition(coord(&pair[0])),
                back => writer.run(opposite(back.into()), 1),
            }
        }
        Some(writer.finish(coord(start), coord(end), end.cost))
    }

    pub fn bytes(&self) -> usize {
        self.way.capacity() * size_of::<Visit>()
    }
}

impl<F: Fn(u32, u64) -> bool> Finished<'_, F> {
    /// The step back from a tile that the rule prefers, of those that are not ruled out.
    #[inline(always)]
    fn step_back(&self, from: &mut Visit) -> Option<Visit> {
        let (grid, links) = (&self.map.grid, &self.map.links);
        let (here, mut ways, mut ids) = (u64::from(grid.cost(from.id)), 0, [0; DIRECTIONS.len()]);
        grid.any_neighbours(
            from.id,
            #[inline(always)]
            |direction, id, _| {
                ways |= 1 << direction;
                ids[direction] = id;
            },
        );
        let straight_on = 1_u16.unbounded_shl(from.heading.into());
        while let left @ 1.. = ways & !from.tried {
            let preferred = if left & straight_on != 0 {
                straight_on
            } else {
                left
            };
            let direction = preferred.trailing_zeros() as usize;
            let visit = self.back(
                from,
                ids[direction],
                direction as u8,
                here * grid.moves.length(direction),
            );
            if visit.is_some() {
                return visit;
            }
            from.tried |= 1 << direction;
        }
        let entering = links
            .touch(from.id)
            .then(|| links.entering(grid.pos_of(from.id)))?;
        let mut usable = entering.iter().filter(|link| !link.uncertain);
        usable.find_map(|link| self.back(from, grid.id(link.from), NO_HEADING, link.cost))
    }

    #[inline(always)]
    fn back(&self, from: &Visit, id: u32, heading: u8, step: u64) -> Option<Visit> {
        let visit = Visit {
            id,
            heading,
            tried: 0,
            cost: from.cost.checked_sub(step)?,
        };
        self.may_lie_on_path(&visit).then_some(visit)
    }

    #[inline(always)]
    fn may_lie_on_path(&self, visit: &Visit) -> bool {
        match self.flood.cost(visit.id) == visit.cost {
            true => true,
            // Only the start costs nothing.
            false => {
                visit.cost > 0
                    && !self.flood.is_ruled_out(visit.id)
                    && (self.is_possible)(visit.id, visit.cost)
            }
        }
    }
}
