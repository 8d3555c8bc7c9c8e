//! The `pathfinding` crate's A*, given every advantage that leaves it the same algorithm: nodes of
//! one word, a padded byte grid, 32-bit costs, the exact heuristic, and no allocation per successor.

use pathfinding::directed::astar::astar;
use tierra::path::{Cost, Moves};

use super::Workload;

const STRAIGHT: u32 = Cost::STRAIGHT.units() as u32;
const DIAGONAL: u32 = Cost::DIAGONAL.units() as u32;

/// A workload's map in the baseline's form.
#[derive(Debug)]
pub struct Baseline {
    moves: Moves,
    /// A node is `y << shift | x`, on a grid with a wall all round.
    shift: u32,
    costs: Vec<u8>,
}

impl Baseline {
    /// Copies the workload's map as it is now.
    pub fn new(workload: &Workload) -> Self {
        let [width, height, _] = workload.world.shape().size();
        let shift = (width + 2).next_power_of_two().ilog2();
        let mut baseline = Self {
            moves: workload.moves(),
            shift,
            costs: vec![0; (height as usize + 2) << shift],
        };
        for at in workload.world.shape().bounds().tiles() {
            baseline.update(workload, [at.x, at.y]);
        }
        baseline
    }

    /// Copies one tile again.
    pub fn update(&mut self, workload: &Workload, at: [i32; 2]) {
        let node = self.node(at);
        self.costs[node as usize] = workload.cost(at.into());
    }

    /// The cost of the path that the crate finds.
    pub fn find(&self, start: [i32; 2], goal: [i32; 2]) -> Option<Cost> {
        let (start, goal, pitch) = (self.node(start), self.node(goal), 1 << self.shift);
        let cost = |node: u32| u32::from(self.costs[node as usize]);
        let offsets = |node: u32| {
            (
                (node & (pitch - 1)).abs_diff(goal & (pitch - 1)),
                (node >> self.shift).abs_diff(goal >> self.shift),
            )
        };
        let straight = |node: u32| [node + 1, node - 1, node + pitch, node - pitch];
        let found = if self.moves == Moves::Eight {
            let successors = |&node: &u32| {
                let mut steps = [(0, 0); 8];
                let mut count = 0;
                let mut offer = |to: u32, open: bool, length: u32| {
                    steps[count] = (to, length * cost(to));
                    count += usize::from(open);
                };
                let sides = straight(node);
                let open: [bool; 4] = std::array::from_fn(|side| cost(sides[side]) != 0);
                (0..4).for_each(|side| offer(sides[side], open[side], STRAIGHT));
                for (x, y) in [(0, 2), (1, 2), (0, 3), (1, 3)] {
                    let to = sides[x] + sides[y] - node;
                    offer(to, open[x] & open[y] & (cost(to) != 0), DIAGONAL);
                }
                steps.into_iter().take(count)
            };
            let octile = |&node: &u32| {
                let (dx, dy) = offsets(node);
                dx.max(dy) * STRAIGHT + dx.min(dy) * (DIAGONAL - STRAIGHT)
            };
            astar(&start, successors, octile, |&node| node == goal)
        } else {
            let successors = |&node: &u32| {
                straight(node)
                    .into_iter()
                    .map(|to| (to, cost(to) * STRAIGHT))
                    .filter(|&(_, cost)| cost != 0)
            };
            let manhattan = |&node: &u32| {
                let (dx, dy) = offsets(node);
                (dx + dy) * STRAIGHT
            };
            astar(&start, successors, manhattan, |&node| node == goal)
        };
        std::hint::black_box(found).map(|(_, cost)| Cost::from_units(cost.into()))
    }

    fn node(&self, [x, y]: [i32; 2]) -> u32 {
        (y as u32 + 1) << self.shift | (x as u32 + 1)
    }
}
