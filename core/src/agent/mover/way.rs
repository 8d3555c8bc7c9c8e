//! The right of way: who may be pushed now, and which steps may not be taken together.

use super::Walk;
use super::choices::Move;
use crate::agent::LayerId;
use crate::agent::board::Spot;
use crate::agent::compass::{Direction, FIRST_DIAGONAL, TRANSITION};
use crate::agent::rule::{Meeting, cuts_a_fixture, flanking_enemy, is_fixture, meeting};
use crate::agent::table::TICK;
use crate::ids::AgentIndex;
use crate::tile::{Bounds, Coord};

impl Walk<'_> {
    /// Whether a tile is shut to `agent` for as long as the game leaves it so.
    #[inline(always)]
    pub(super) fn is_fixture(&self, at: Spot, agent: AgentIndex) -> bool {
        is_fixture(self.table, self.board, self.settings, at, agent)
    }

    /// Whether an agent's next step, to `ahead`, enters a fixture or cuts the corner of one.
    #[inline]
    pub(super) fn faces_a_fixture(&self, agent: AgentIndex, ahead: Spot) -> bool {
        let (body, walker) = (self.table.body(agent), (self.map(agent), agent));
        let step = (body.tile, body.route.next());
        self.is_fixture(ahead, agent)
            || cuts_a_fixture(self.table, self.board, self.settings, walker, step)
    }

    #[inline(always)]
    pub(super) fn are_equals(&self, agent: AgentIndex, other: AgentIndex) -> bool {
        meeting(self.table, self.settings, agent, other) == Meeting::Equals
    }

    /// Whether a step would cut the corner of an enemy.
    #[inline(always)]
    pub(super) fn is_flanked(&self, agent: AgentIndex, from: Spot, direction: Direction) -> bool {
        let (table, step) = (&*self.table, (from.tile, direction));
        table.bearings().has_teams()
            && flanking_enemy(table, self.board, (self.map(agent), agent), step, |_| true).is_some()
    }

    /// Whether `agent` can be made to move now, in a chain that `root` began.
    #[inline]
    pub(super) fn may_push(&self, root: AgentIndex, agent: AgentIndex) -> bool {
        self.can_move_now(agent, || self.table.outranks(root, agent))
            && self.are_equals(root, agent)
    }

    /// Whether an agent has a step left in this round, for another that may have the right of way.
    #[inline(always)]
    pub(super) fn can_move_now(&self, agent: AgentIndex, is_outranked: impl Fn() -> bool) -> bool {
        if self.mover.scratch.decided.contains(agent)
            || self.table.outbox().has_just_arrived(agent)
            || self.table.bearings().packed.contains(agent)
        {
            return false;
        }
        let body = self.table.body(agent);
        // A slow agent takes one step early for one that outranks it, and rests longer after.
        let may_hurry = || {
            let interval = self.latest_step_time(agent);
            interval > TICK
                && !self.table.outbox().moved().contains(agent)
                && body.ready < self.end + interval
                && (is_outranked() || !body.status().has_route())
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
    fn square(&self, from: Spot, step: Move) -> Option<(Coord, LayerId)> {
        let is_diagonal = (FIRST_DIAGONAL..TRANSITION).contains(&step.direction);
        let corner = || Bounds::new(from.tile, step.to.tile).min();
        (!self.settings.swaps && is_diagonal).then(|| (corner(), self.board.layer_of(from.cell)))
    }
}
