//! The way between two tiles with the fewest steps and turns, where nothing is in it.

use super::meter::{self, Meter};
use crate::path::Moves;
use crate::path::map::grid::Grid;
use crate::path::topology::{FIRST_DIAGONAL, Pos};

/// At most three straight runs, each a direction and a number of steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub runs: [(usize, u32); 3],
    pub cost: u64,
}

impl Line {
    /// The most steps that a line is tried for, which bounds the work of one try.
    pub const LONGEST: u32 = 2048;

    /// A line that enters only tiles that cost at most `dearest`. `from` must be passable.
    pub fn between(
        grid: &Grid,
        [from, to]: [Pos; 2],
        dearest: u16,
        meter: &mut Meter,
    ) -> Option<Self> {
        let along = |axis: usize| {
            let direction = 2 * axis + usize::from(to[axis] < from[axis]);
            (direction, from[axis].abs_diff(to[axis]))
        };
        let mut runs = [0, 1, 2].map(along);
        let [(x, across), (y, down), _] = runs;
        let diagonal = (FIRST_DIAGONAL + x + 2 * (y - 2), across.min(down));
        if grid.moves.has_diagonals() || grid.moves.slants().contains(&diagonal.0) {
            let straight = (if across > down { x } else { y }, across.abs_diff(down));
            (runs[0], runs[1]) = (diagonal, straight);
        }
        let steps: u64 = runs.iter().map(|&(_, steps)| u64::from(steps)).sum();
        if steps > Self::LONGEST.into() || grid.moves != Moves::Six && from[2] != to[2] {
            return None;
        }
        let mut attempt = |runs: [(usize, u32); 3]| {
            let mut id = grid.id(from);
            let walk =
                |&(direction, steps)| walk(grid, &mut id, (direction, steps), dearest, meter);
            let cost = runs.iter().map(walk).sum::<Option<u64>>()?;
            Some(Self { runs, cost })
        };
        let turns = runs.iter().filter(|&&(_, steps)| steps > 0).count() > 1;
        attempt(runs).or_else(|| turns.then(|| attempt([runs[2], runs[1], runs[0]]))?)
    }
}

/// The cost of one run, if it can be taken.
fn walk(
    grid: &Grid,
    id: &mut u32,
    (direction, steps): (usize, u32),
    dearest: u16,
    meter: &mut Meter,
) -> Option<u64> {
    let mut sum = 0;
    meter.charge(meter::TURN, 1);
    for _ in 0..steps {
        *id = match direction.checked_sub(FIRST_DIAGONAL) {
            None => grid.beside(*id, direction),
            Some(_) if !grid.moves.passes_a_corner(direction) => grid.towards(*id, direction),
            Some(corner) => {
                let sides = [corner % 2, 2 + corner / 2].map(|face| grid.beside(*id, face));
                meter.charge(meter::STEP, 1);
                if sides.iter().any(|&side| grid.cost(side) == 0) {
                    return None;
                }
                grid.beside(sides[0], 2 + corner / 2)
            }
        };
        meter.charge(meter::STEP, 1);
        match grid.cost(*id) {
            cost if cost == 0 || cost > dearest => return None,
            cost => sum += u64::from(cost),
        }
    }
    Some(sum * grid.moves.length(direction))
}
