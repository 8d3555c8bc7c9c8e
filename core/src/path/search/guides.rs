//! What steers A* over tiles: each kind of goal has a guide of its own, so that it is inlined.

use super::estimate::{Estimate, Metric};
use super::flood::Guide;
use crate::path::Moves;
use crate::path::goal::Targets;
use crate::path::map::grid::Grid;
use crate::path::topology::Pos;

#[derive(Clone, Copy)]
pub(super) struct OneGoal(pub Metric, pub Pos);

impl Guide for OneGoal {
    #[inline(always)]
    fn estimate(&self, pos: Pos) -> u64 {
        self.0.between(pos, self.1)
    }

    #[inline(always)]
    fn estimate_at<const WAYS: usize>(&self, _: u32, pos: Pos, _: u16) -> u64 {
        let moves = match WAYS {
            0 => self.0.moves,
            _ => Moves::of_ways(WAYS),
        };
        Metric { moves, ..self.0 }.between(pos, self.1)
    }

    #[inline(always)]
    fn is_goal(&self, pos: Pos) -> bool {
        pos[0] == self.1[0] && pos[1] == self.1[1] && pos[2] == self.1[2]
    }
}

#[derive(Clone, Copy)]
pub(super) struct AnyGoal<'a>(pub &'a Estimate, pub &'a Targets, pub &'a Grid);

impl Guide for AnyGoal<'_> {
    #[inline]
    fn estimate(&self, pos: Pos) -> u64 {
        self.0.from(pos)
    }

    #[inline]
    fn is_goal(&self, pos: Pos) -> bool {
        self.1.contains(self.2, pos)
    }
}
