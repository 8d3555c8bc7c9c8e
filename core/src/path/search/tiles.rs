//! A search over single tiles, from its start to its outcome.

use super::flood::{Flood, Guide};
use super::queue::Queue;
use super::trace::{Finished, Trace};
use crate::path::goal::Targets;
use crate::path::topology::Pos;
use crate::path::{Missing, NavMap, Outcome, Path};

/// The landmarks and the choice among equally near goals both walk a set's tiles, so a larger set
/// than this, which takes a few microseconds, does without them.
const MOST_GUIDED_GOALS: usize = 1024;

/// A flood, and then a trace if the map may have landmarks: with them or without, the path must
/// be the same. Elsewhere the estimate depends on the map alone, and the flood's own path will do.
#[derive(Clone, Debug, Default)]
pub(super) struct TileSearch {
    pub flood: Flood,
    trace: Trace,
    is_flooded: bool,
    pub start: Pos,
    /// The goals in the order in which they win a tie. It is empty if there is to be no trace.
    pub goals: Vec<Pos>,
}

impl TileSearch {
    pub fn reset(&mut self, map: &NavMap, start: Pos, targets: &Targets) {
        self.flood.reset(&map.grid);
        self.trace.reset();
        (self.is_flooded, self.start) = (false, start);
        self.goals.clear();
        match &targets.set {
            _ if map.jump_graph().is_some() => {}
            Some(set) if set.len > MOST_GUIDED_GOALS => {}
            Some(set) => self.goals.extend(set.tiles(&map.grid)),
            None => self.goals.extend(&targets.tiles),
        }
    }

    /// Goes on until it has finished, which returns `true`, or until the budget is spent.
    #[inline]
    pub fn run(
        &mut self,
        map: &NavMap,
        queue: &mut Queue,
        guide: &impl Guide,
        budget: &mut u64,
    ) -> bool {
        self.is_flooded = self.is_flooded || self.flood.run(map, queue, guide, budget);
        match self.flood.best {
            Some((_, cost)) if self.is_flooded && !self.goals.is_empty() => {
                let mut finished = Finished {
                    map,
                    flood: &mut self.flood,
                    guide,
                    start: self.start,
                    cost,
                };
                self.trace.run(&mut finished, &self.goals, budget)
            }
            _ => self.is_flooded,
        }
    }

    /// The outcome of a finished search. Its path takes the memory of `spare`.
    pub fn conclude(&self, map: &NavMap, spare: &mut Path) -> Outcome {
        let best = self.flood.best;
        let chunks = (self.flood.absences).below(best.map_or(u64::MAX, |(_, cost)| cost));
        let best = best.map(|(goal, cost)| match self.goals.is_empty() {
            true => self.flood.path_to(map, goal, cost, std::mem::take(spare)),
            false => self.trace.path(map, std::mem::take(spare)),
        });
        match chunks.is_empty() {
            true => best.map_or(Outcome::NoPath, Outcome::Found),
            false => Outcome::Indeterminate(Missing { chunks, best }),
        }
    }

    pub fn bytes(&self) -> usize {
        self.flood.bytes() + self.trace.bytes() + self.goals.capacity() * size_of::<Pos>()
    }
}
