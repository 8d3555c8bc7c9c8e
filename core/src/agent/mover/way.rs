//! The right of way: who may be pushed now, and which steps may not be taken together.

use super::Walk;
use super::choices::Move;
use crate::agent::board::Spot;
use crate::agent::compass::{FIRST_DIAGONAL, TRANSITION};
use crate::agent::rule::{is_fixture, stands_firm};
use crate::agent::table::TICK;
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

impl Walk<'_> {
    /// Whether a tile is shut to `agent` for as long as the game leaves it so.
    #[inline(always)]
    pub(super) fn is_fixture(&self, at: Spot, agent: AgentIndex) -> bool {
        is_fixture(self.table, self.board, self.settings, at, agent)
    }

    /// Whether `agent` can be made to move now, in a chain that `root` began.
    #[inline]
    pub(super) fn may_push(&self, root: AgentIndex, agent: AgentIndex) -> bool {
        if self.mover.scratch.decided.contains(agent)
            || stands_firm(self.table, self.settings, agent)
            || self.table.outbox().has_just_arrived(agent)
        {
            return false;
        }
        let body = self.table.body(agent);
        // A slow agent takes one step early for one that outranks it, and rests longer after.
        let may_hurry = || {
            let interval = self.latest_step_time(agent);
            let is_outranked = self.table.outranks(root, agent);
            interval > TICK
                && !self.table.outbox().moved().contains(agent)
                && body.ready < self.end + interval
                && (is_outranked || !body.status().has_route())
        };
        body.ready < self.end || may_hurry()
    }

    /// Books the square that a diagonal step crosses, and returns whether the step may be taken.
    /// Two that cross one square in one tick pass through each other, as in a swap.
    #[inline(always)]
    pub(super) fn try_cross(&mut self, from: Spot, step: Move) -> bool {
        let square = self.square(from, step);
        square.is_none_or(|square| self.mover.scratch.crossed.insert(square))
    }

    /// Undoes [`try_cross`](Self::try_cross).
    #[inline]
    pub(super) fn uncross(&mut self, from: Spot, step: Move) {
        if let Some(square) = self.square(from, step) {
            self.mover.scratch.crossed.remove(&square);
        }
    }

    #[inline(always)]
    fn square(&self, from: Spot, step: Move) -> Option<Coord> {
        let is_diagonal = (FIRST_DIAGONAL..TRANSITION).contains(&step.direction);
        (!self.settings.swaps && is_diagonal).then(|| Bounds::new(from.tile, step.to.tile).min())
    }
}
