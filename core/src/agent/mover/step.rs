//! What follows from a step that was taken, or a turn that was lost.

use super::Walk;
use super::choices::{Course, Move};
use super::step_time::advance_clock;
use crate::agent::compass::{TRANSITION, opposite};
use crate::agent::route::{MOST_BENT, push_step};
use crate::agent::table::{Arrival, Need, Notice, TICK};
use crate::agent::{EventKind, Status};
use crate::ids::AgentIndex;

/// The steps of progress for which a hindered agent keeps moving before the unhindered. It has to
/// gain more in that time than it can lose when that lapses.
const ALERT_STEPS: u8 = 4;
/// The frustration of a lost step, where a step of progress takes away one. This and the
/// values below were tuned on the crowd scenes.
const LOSS: u8 = 8;
/// The same for an agent that can both swap and dodge, and so gains less from guidance.
const NIMBLE_LOSS: u8 = 2;
/// The frustration at which an agent asks for guidance, or where costs differ becomes nimble.
pub(super) const TOLERANCE: u8 = 24;
/// Where costs differ, the frustration of each dodge or wait of an agent that can be nimble. So it
/// is that while it meets another in about every so many steps.
const MEETING: u8 = 16;
/// The most frustration that meetings alone give.
const CROWDED: u8 = 200;
/// The frustration at which a guided agent asks again.
const GUIDED_TOLERANCE: u8 = 240;

/// The turns in a row that a nimble agent loses before they count towards guidance or a jam. With a
/// third as many, the streams of a city kept the planner busy and flowed no better.
const NIMBLY_STUCK: u16 = 24;

/// What an agent has lost its turn to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// Agents that may move.
    Crowd,
    /// A reservation, or an agent that stands firm.
    Fixture,
    /// The map no longer allows its next step.
    Map,
}

#[inline]
fn after_a_meeting(frustration: u8) -> u8 {
    (frustration.saturating_add(MEETING).min(CROWDED)).max(frustration)
}

impl Walk<'_> {
    /// Finishes a step that the board already shows.
    #[inline]
    pub(super) fn commit(&mut self, agent: AgentIndex, step: Move) {
        self.bring_clock_to_now(agent);
        self.table.outbox_mut().moved_mut().insert(agent);
        let body = self.table.body_mut(agent);
        let (from, status) = (body.tile, body.status());
        body.go_to(step.to);
        body.heading = step.direction;
        let map = self.map(agent);
        advance_clock(self.table, map, agent, from, step.direction);
        if step.direction == TRANSITION {
            self.table.set_departure(agent, from);
        }
        let is_progress = match step.course {
            Course::Along => self.table.body_mut(agent).route.advance(),
            Course::Aside(bend) => {
                self.note_dodge(agent);
                self.table.body_mut(agent).route.bend(bend)
            }
            _ if status.has_route() || self.must_return(agent) => {
                let back = match step.direction {
                    TRANSITION => TRANSITION,
                    direction => opposite(direction),
                };
                let mut steps = Vec::new();
                push_step(&mut steps, back, from);
                self.table.body_mut(agent).route.lead_back(&steps);
                false
            }
            _ => return self.mover.yields += 1,
        };
        self.table.set_status(agent, Status::Following);
        self.table.wake(agent);
        let body = self.table.body_mut(agent);
        let is_much_bent = body.route.bent() > MOST_BENT;
        if is_progress {
            (body.stuck, body.alert) = (0, body.alert.saturating_sub(1));
            body.frustration = body.frustration.saturating_sub(1);
        } else {
            self.mover.yields += u64::from(step.delay() > 0);
            self.lose_turn(agent, Cause::Crowd);
        }
        if step.direction == TRANSITION && step.delay() > 0 {
            self.table.outbox_mut().notify(agent, Notice::Strayed);
        } else if is_much_bent {
            self.table.outbox_mut().notify(agent, Notice::Bent);
        }
        self.go_on(agent);
    }

    /// Whether an agent without a route, which has just made way, has a goal to go back to.
    fn must_return(&mut self, agent: AgentIndex) -> bool {
        let (tick, is_met) = (self.table.tick(), self.meets_goal(agent));
        let (body, record) = self.table.rows_mut(agent);
        if body.status() != Status::Arrived || record.arrival != Arrival::Holding {
            return false;
        }
        match is_met {
            true => record.end = body.tile,
            false => body.since = tick as u32,
        }
        !is_met
    }

    /// Sees to an agent that has a route, and has taken its step or has none due.
    #[inline]
    pub(super) fn go_on(&mut self, agent: AgentIndex) {
        let body = self.table.body(agent);
        let ready = body.ready;
        if body.route.len() == 0 {
            return self.end_route(agent);
        }
        let is_due_next_tick = (self.end..self.end + TICK).contains(&ready);
        if is_due_next_tick || self.table.period(agent).is_none() {
            return;
        }
        match ready < self.end {
            true => self.mover.scratch.again.push(agent),
            false => self.table.agenda_mut().postpone(agent, ready / TICK),
        }
    }

    /// Records that an agent could not move.
    pub(super) fn stall(&mut self, agent: AgentIndex, cause: Cause) {
        self.mover.scratch.decided.insert(agent);
        let body = self.table.body(agent);
        if !body.status().has_route()
            || body.ready >= self.end
            || self.table.period(agent).is_none()
        {
            return;
        }
        self.bring_clock_to_now(agent);
        self.table.body_mut(agent).rest_until(self.end);
        self.table.set_status(agent, Status::Waiting);
        self.table.wake(agent);
        match self.is_a_turn(agent) {
            true => self.lose_turn(agent, cause),
            false => self.make_alert(agent),
        }
        if !self.table.bearings().are_plain() {
            self.meet_obstacle(agent);
        }
    }

    /// Counts a turn that brought an agent no nearer than it has been, and asks for the help that
    /// this calls for.
    fn lose_turn(&mut self, agent: AgentIndex, cause: Cause) {
        self.make_alert(agent);
        let at = self.table.body(agent).spot();
        let can_be_nimble = self.can_be_nimble(agent) && !self.exits(agent, at).is_steep();
        let is_weighted = self.map(agent).is_weighted();
        if !self.mover.obstacles.is_empty() && self.table.body(agent).stuck == 0 {
            self.mover.obstacles.remove(&agent);
        }
        let (body, patience) = (self.table.body_mut(agent), self.settings.patience);
        // The count wraps to well above any usual patience, so that detours are still tried.
        body.stuck = body.stuck.checked_add(1).unwrap_or(1 << 15);
        let (stuck, tile) = (body.stuck, body.tile);
        // A slow agent has a turn in each tick that it waits, and loses only a part of a step by it.
        let ticks_per_step = match body.speed().is_timed() {
            true => 1,
            false => (u64::from(body.interval) / TICK).max(1),
        };
        let has_lost_a_step =
            body.status() != Status::Waiting || u64::from(stuck) % ticks_per_step == 0;
        let is_overdue = stuck.is_multiple_of(patience) && (stuck / patience).is_power_of_two();
        let mut need = match cause {
            Cause::Map => stuck.is_power_of_two().then_some(Need::Mend),
            Cause::Fixture if stuck.is_power_of_two() => Some(Need::Detour),
            _ => is_overdue.then_some(Need::Detour),
        };
        let is_set_back = cause == Cause::Crowd && has_lost_a_step;
        let is_meeting = cause == Cause::Crowd && (stuck == 1 || has_lost_a_step);
        if is_meeting && can_be_nimble && is_weighted {
            body.frustration = after_a_meeting(body.frustration);
        }
        if is_set_back && (!can_be_nimble || stuck >= NIMBLY_STUCK) {
            let rise = if can_be_nimble { NIMBLE_LOSS } else { LOSS };
            body.frustration = body.frustration.saturating_add(rise);
            let limit = match body.route.is_guided() {
                true => GUIDED_TOLERANCE,
                false if can_be_nimble && is_weighted => CROWDED + LOSS,
                false => TOLERANCE,
            };
            if body.frustration >= limit {
                body.frustration = body.frustration.min(GUIDED_TOLERANCE / 2);
                need = need.or(Some(Need::Guidance));
            }
            self.mover.jams.note_loss(self.board.compass(), tile);
        }
        if let Some(need) = need {
            self.table.outbox_mut().ask(agent, need);
        }
        if stuck == patience
            && !self
                .table
                .record(agent)
                .progress
                .is_still_blocked(self.table.body(agent).route.len())
        {
            self.table.emit(agent, EventKind::Blocked);
        }
    }

    /// Counts a dodge. Where costs differ, meetings make an agent nimble.
    #[inline]
    pub(super) fn note_dodge(&mut self, agent: AgentIndex) {
        if self.map(agent).is_weighted() && self.can_be_nimble(agent) {
            let body = self.table.body_mut(agent);
            body.frustration = after_a_meeting(body.frustration);
        }
    }

    #[inline]
    pub(super) fn make_alert(&mut self, agent: AgentIndex) {
        let steps = if self.gets_by(agent) { 1 } else { ALERT_STEPS };
        let body = self.table.body_mut(agent);
        if body.status().has_route() {
            body.alert = steps;
            self.mover.alert.insert(agent);
        }
    }

    /// Prepares an agent for single steps. A far one keeps the time that it is behind for its next
    /// batch, up to one period.
    #[inline(always)]
    pub fn bring_clock_to_now(&mut self, agent: AgentIndex) {
        let now = self.end - TICK;
        let body = self.table.body(agent);
        if body.ready < now {
            if body.status().has_route() {
                let most = u64::from(self.table.period(agent).unwrap_or(1) - 1) * TICK;
                *self.table.owed_mut(agent) = most.min(self.table.owed(agent) + now - body.ready);
            }
            self.table.body_mut(agent).rest_until(now);
        }
    }
}
