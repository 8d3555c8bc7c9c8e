//! The turns of the agents that do not have exactly one tile to themselves.
//!
//! They go before all others, large ones by precedence. One that cannot step tries again when the
//! others have moved, and only then loses its turn. They do not dodge: the planner leads them round
//! whoever stays in their way.

use std::cmp::Reverse;

use super::Walk;
use super::choices::Move;
use super::goals::Approach;
use super::step::Cause;
use crate::agent::board::Spot;
use crate::agent::compass::Direction;
use crate::agent::rule::{in_the_way, is_barred, precedence};
use crate::agent::table::members;
use crate::ids::{AgentIndex, Id};

impl Walk<'_> {
    /// Gives each its first try, and lists those that need a second.
    pub(super) fn lead_irregulars(&mut self) {
        let mut list = std::mem::take(&mut self.mover.scratch.irregulars);
        let mut from = 0;
        while let Some(first) = self.table.bearings().irregular().next(from) {
            let index = first.index() / 64;
            from = (index + 1) * 64;
            let irregular = self.table.bearings().irregular().word(index);
            for agent in members(index, irregular & self.table.agenda().due().word(index)) {
                // Nobody pushes on a shared layer, so the order hardly matters there.
                if !self.table.layer(agent).is_shared() || !self.try_turn(agent) {
                    list.push(agent);
                }
            }
        }
        let rank = |&it: &_| Reverse(precedence(self.table, self.board, self.settings, it));
        list.sort_by_cached_key(rank);
        list.retain(|&agent| !self.try_turn(agent));
        self.mover.scratch.irregulars = list;
    }

    /// Gives those whose first try has failed their second.
    pub(super) fn retry_irregulars(&mut self) {
        let mut list = std::mem::take(&mut self.mover.scratch.irregulars);
        list.drain(..).for_each(|agent| self.take_turn(agent));
        self.mover.scratch.irregulars = list;
    }

    /// Returns whether the agent's turn is over.
    #[inline]
    fn try_turn(&mut self, agent: AgentIndex) -> bool {
        (self.begin_turn(agent)).is_none_or(|ahead| self.press_on(agent, ahead))
    }

    /// Has an agent step to `ahead`, or lose its turn.
    pub(super) fn take_last_try(&mut self, agent: AgentIndex, ahead: Spot) {
        if !self.press_on(agent, ahead) {
            let is_fixture = self.faces_a_fixture(agent, ahead);
            self.stall(
                agent,
                if is_fixture {
                    Cause::Fixture
                } else {
                    Cause::Crowd
                },
            );
        }
    }

    /// Takes the step to `ahead` if others can be made to clear it, and returns whether the agent's
    /// turn is over.
    fn press_on(&mut self, agent: AgentIndex, ahead: Spot) -> bool {
        let step = Move::along(ahead, self.table.body(agent).route.next());
        if self.try_step(agent, step) {
            return true;
        }
        match self.approach_goal(agent, ahead) {
            Approach::Over => {}
            Approach::Wait => self.stall(agent, Cause::Crowd),
            Approach::Contend => {
                return self.squeeze(agent, step) || self.clear_the_way(agent, step);
            }
        }
        true
    }

    /// Whether nothing keeps a body from a step that the map allows.
    #[inline]
    pub(super) fn is_open(
        &self,
        agent: AgentIndex,
        from: Spot,
        heading: Direction,
        to: Spot,
    ) -> bool {
        let is_small = !self.map(agent).body().is_large();
        (is_small && self.board.is_clear(to.cell)
            || !is_barred(self.table, self.board, agent, to.tile)
                && in_the_way(self.table, self.board, agent, to.tile)
                    .next()
                    .is_none())
            && !self.is_flanked(agent, from, heading)
    }

    /// Takes a step with a body of any kind, if nothing is in its way.
    #[inline]
    pub(super) fn try_step(&mut self, agent: AgentIndex, step: Move) -> bool {
        let from = self.table.body(agent).spot();
        let may_step = self.is_open(agent, from, step.direction, step.to)
            && (self.is_irregular(agent) || self.try_cross(from, step));
        if may_step {
            self.shift(agent, step.to);
            self.mover.scratch.decided.insert(agent);
            self.commit(agent, step);
        }
        may_step
    }

    /// Has the board show a body of any kind on another tile.
    #[inline]
    pub(super) fn shift(&mut self, agent: AgentIndex, to: Spot) {
        let (form, from) = (self.table.form(agent), self.table.body(agent).spot());
        self.board.vacate(agent, form, from);
        self.board.claim(agent, form, to);
    }
}
