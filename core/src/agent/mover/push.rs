//! Priority inheritance with backtracking.
//!
//! An agent claims its best tile. Whoever stands there has to move on first, with the claimant's
//! right of way, and so on down a chain. If the last one finds a free tile, they all move: so a
//! queue advances as one, and a ring rotates. If it finds none it stays, and the one before it
//! tries its next choice. No agent is asked twice in a round, which bounds the work.

use super::Walk;
use super::choices::{Motive, Move};
use super::goals::Approach;
use super::step::Cause;
use crate::agent::Status;
use crate::agent::board::Spot;
use crate::agent::compass::TRANSITION;
use crate::agent::table::Arrival;
use crate::ids::AgentIndex;
use crate::path::Goal;

/// This near its goal, an agent is more likely to be held up by those that rest there than by a
/// stream, and a dodge would not help.
const LAST_STEPS: usize = 8;

/// One agent of a chain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    agent: AgentIndex,
    from: Spot,
    /// Where its choices start in the shared list. Those that are left end where the next link's
    /// start.
    first: usize,
    /// Why it lists its choices, while those beside the next step of its route are still to come.
    unlisted: Option<Motive>,
    claim: Option<Move>,
}

impl Walk<'_> {
    /// Returns an agent's next tile, unless it has no step to take now or the map forbids that.
    #[inline(always)]
    pub(super) fn begin_turn(&mut self, agent: AgentIndex) -> Option<Spot> {
        let body = self.table.body(agent);
        if self.mover.scratch.decided.contains(agent) || !body.status().has_route() {
            return None;
        }
        if body.ready >= self.end {
            self.go_on(agent);
            return None;
        }
        let ahead = self.ahead(agent);
        if ahead.is_none() {
            self.stall(agent, Cause::Map);
        }
        ahead
    }

    /// Moves an agent one step if that is due, along with any that have to make way.
    pub(super) fn take_turn(&mut self, agent: AgentIndex) {
        let Some(ahead) = self.begin_turn(agent) else {
            return;
        };
        if self.is_irregular(agent) {
            return self.take_last_try(agent, ahead);
        }
        let next = self.table.body(agent).route.next();
        // A step that is lost in a dodge is far cheaper than a push, and spreads the crowd.
        let may_lose_a_step =
            self.gets_by(agent) && self.table.body(agent).route.len() > LAST_STEPS;
        if next != TRANSITION && self.slip(agent, may_lose_a_step.into()) {
            return;
        }
        match self.approach_goal(agent, ahead) {
            Approach::Over => {}
            Approach::Wait => self.stall(agent, Cause::Crowd),
            Approach::Contend => self.contend(agent, ahead),
        }
    }

    fn contend(&mut self, root: AgentIndex, ahead: Spot) {
        let from = self.table.body(root).spot();
        let step = Move::along(ahead, self.table.body(root).route.next());
        let is_bulky = self
            .board
            .occupant(ahead.cell)
            .is_some_and(|it| self.is_irregular(it));
        if is_bulky && self.clear_the_way(root, step) {
            return;
        }
        let is_fixture = self.faces_a_fixture(root, ahead);
        let blocker = self.board.occupant(ahead.cell).filter(|_| !is_fixture);
        self.mover.scratch.decided.insert(root);
        let trapped = blocker.filter(|&it| {
            !self.settings.swaps
                && self.are_equals(root, it)
                && self.would_trap(root, it, from, ahead)
        });
        let motive = match trapped {
            None if blocker.is_some_and(|it| self.is_worth_overtaking(root, it)) => {
                Motive::Overtake
            }
            None => Motive::Advance,
            Some(_) if self.has_room_behind(root, ahead, from) => Motive::Withdraw(ahead.cell),
            Some(_) => return self.stall(root, Cause::Crowd),
        };
        self.board.lift(from.cell);
        self.add_link(root, root, motive);
        if !self.find_room(root) {
            return self.stall(
                root,
                if is_fixture {
                    Cause::Fixture
                } else {
                    Cause::Crowd
                },
            );
        }

        let mut chain = std::mem::take(&mut self.mover.scratch.chain);
        // The one that it backs away from follows, or the two would only dither.
        if let Some(other) = trapped.filter(|&other| self.may_push(root, other))
            && self.board.is_clear(from.cell)
            && let Some(step) = self.step_to(other, from)
            && !self.is_flanked(other, ahead, step.direction)
            && self.try_cross(ahead, step)
        {
            self.mover.scratch.decided.insert(other);
            self.board.lift(ahead.cell);
            self.board.put(from.cell, other);
            chain.push(Link {
                agent: other,
                from: ahead,
                first: 0,
                unlisted: None,
                claim: Some(step),
            });
        }
        let (mut is_contested, mut is_goal_claimed) = (false, false);
        for Link { agent, claim, .. } in chain.drain(..) {
            let Some(step) = claim else { continue };
            let (body, record) = self.table.rows_mut(agent);
            if is_goal_claimed
                && body.status() == Status::Arrived
                && matches!(record.goal, Some(Goal::Tile(_)))
            {
                record.arrival = Arrival::Yielded;
            }
            is_goal_claimed = body.route.len() == 1 && record.end == step.to.tile;
            is_contested |= step.delay() > 0;
            self.commit(agent, step);
        }
        if is_contested {
            self.make_alert(root);
        }
        self.mover.scratch.chain = chain;
        self.mover.scratch.choices.clear();
    }

    /// Whether an agent would wait for the one ahead for longer than two steps round it take.
    fn is_worth_overtaking(&self, agent: AgentIndex, blocker: AgentIndex) -> bool {
        let (body, ahead) = (self.table.body(agent), self.table.body(blocker));
        let is_slower =
            self.table.plain_step_time(blocker) > self.table.plain_step_time(agent) * 5 / 4;
        is_slower && ahead.status().has_route() && body.route.setback() == 0
    }

    /// Extends the chain until its last agent claims a free tile, or none of it is left.
    fn find_room(&mut self, root: AgentIndex) -> bool {
        while let Some(&link) = self.mover.scratch.chain.last() {
            let depth = self.mover.scratch.chain.len() - 1;
            if let Some(failed) = self.mover.scratch.chain[depth].claim.take() {
                self.uncross(link.from, failed);
            }
            if let Some(motive) = link
                .unlisted
                .filter(|_| self.mover.scratch.choices.len() == link.first)
            {
                self.mover.scratch.chain[depth].unlisted = None;
                self.list_other_steps(root, link.agent, motive);
            }
            let left = &self.mover.scratch.choices[link.first..];
            let Some(best) = (0..left.len()).min_by_key(|&at| left[at].score) else {
                self.board.put(link.from.cell, link.agent);
                self.mover.scratch.chain.pop();
                if depth > 0 {
                    self.stall(link.agent, Cause::Crowd);
                }
                continue;
            };
            let step = self
                .mover
                .scratch
                .choices
                .swap_remove(link.first + best)
                .step;
            let occupant = self.board.occupant(step.to.cell);
            let is_swap = depth == 1 && step.to.cell == self.mover.scratch.chain[0].from.cell;
            if is_swap && !self.settings.swaps
                || occupant.is_some_and(|other| !self.may_push(root, other))
            {
                continue;
            }
            let step = self.bent(link.agent, step, depth > 0);
            let Some(step) = step.filter(|&step| self.try_cross(link.from, step)) else {
                continue;
            };
            self.board.put(step.to.cell, link.agent);
            self.mover.scratch.chain[depth].claim = Some(step);
            let Some(other) = occupant else {
                return true;
            };
            self.mover.scratch.decided.insert(other);
            self.add_link(root, other, Motive::Yield(link.agent));
        }
        false
    }

    fn add_link(&mut self, root: AgentIndex, agent: AgentIndex, motive: Motive) {
        let first = self.mover.scratch.choices.len();
        let is_enough = self.list_next_step(agent, motive);
        if !is_enough {
            self.list_other_steps(root, agent, motive);
        }
        self.mover.scratch.chain.push(Link {
            agent,
            from: self.table.body(agent).spot(),
            first,
            unlisted: is_enough.then_some(motive),
            claim: None,
        });
    }
}
