//! The order of a tick's moves, and what follows from each.
//!
//! Far agents go first, in batches. Then come the agents that have lately been in trouble, by
//! rank, each free to push others. Then everyone whose next tile is clear takes it, in one tight
//! loop. Of the rest, those that have room slip past, and the last push as well.

use super::board::{Spot, TRANSITION};
use super::steer::{Bearing, Leg, Pilot};
use super::{Body, Engine, Errand, Maps, Mind, TICK};
use crate::agent::{Agent, EventKind, Status};
use crate::path::{Goal, Path};
use crate::tier::Tier;
use crate::trace::span;

/// An agent that wins a contest keeps its precedence for long enough to gain more than it can lose
/// when that lapses.
pub(super) const URGENCY: u8 = 4;
/// The urgency of one that has been lost.
const WARINESS: u8 = 12;

impl Engine {
    pub(super) fn walk(&mut self, maps: Maps<'_>) {
        span!("tierra::agents::walk");
        self.walk_far(maps);

        let mut ranked = std::mem::take(&mut self.scratch.ranked);
        let mut from = 0;
        while let Some(agent) = self.urgent.next(from) {
            from = agent as usize + 1;
            let mind = &mut self.minds[agent as usize];
            let is_near = self.settings.period(mind.tier) == Some(1);
            // The tight loop keeps no status, so one that waits stays here until it has moved.
            let least = u8::from(is_near && mind.status == Status::Waiting);
            mind.urgency = mind.urgency.saturating_sub(1).max(least);
            if mind.urgency == 0 {
                self.urgent.remove(agent);
            }
            if is_near {
                ranked.push(mind.rank(agent));
            }
        }
        self.take_turns(maps, &mut ranked);

        for tier in Tier::ALL {
            if self.settings.period(tier) == Some(1) {
                self.step_unhindered(maps, tier);
            }
        }
        self.dodge(maps);
        self.turn(maps);
        let mut list = std::mem::take(&mut self.scratch.hindered);
        self.warm(list.iter().copied());
        list.drain(..).for_each(|agent| self.take_turn(maps, agent));
        self.scratch.hindered = list;

        self.scratch.decided.clear();
        for _ in 1..Agent::MAX_SPEED as u32 {
            let rank = |agent: u32| self.minds[agent as usize].rank(agent);
            ranked.extend(self.scratch.again.drain(..).map(rank));
            self.take_turns(maps, &mut ranked);
            self.scratch.decided.clear();
        }
        self.scratch.again.clear();
        self.scratch.ranked = ranked;
    }

    fn take_turns(&mut self, maps: Maps<'_>, ranked: &mut Vec<(u64, u32)>) {
        ranked.sort_unstable();
        self.warm(ranked.iter().map(|it| it.1));
        for (_, agent) in ranked.drain(..) {
            self.take_turn(maps, agent);
        }
    }

    /// An agent's parts, and its class's view of the ground.
    #[inline(always)]
    pub(super) fn pilot<'a>(
        &'a mut self,
        maps: Maps<'a>,
        agent: u32,
    ) -> (Pilot<'a>, &'a mut Body, &'a mut Mind) {
        let body = &mut self.bodies[agent as usize];
        let pilot = Pilot {
            board: &mut self.board,
            map: maps[usize::from(body.class)],
            gait: self.classes[usize::from(body.class)].gait,
            class: body.class,
        };
        (pilot, body, &mut self.minds[agent as usize])
    }

    /// Gives an agent its next heading, and returns whether it still has a route to walk.
    #[inline]
    pub(super) fn steer(&mut self, maps: Maps<'_>, agent: u32) -> bool {
        let (mut pilot, body, mind) = self.pilot(maps, agent);
        let bearing = pilot.steer(body, &mut mind.leg, &mind.route);
        self.heed(maps, agent, bearing)
    }

    #[inline]
    pub(super) fn heed(&mut self, maps: Maps<'_>, agent: u32, bearing: Bearing) -> bool {
        match bearing {
            Bearing::Onward => {}
            Bearing::Arrived if self.ends_well(maps, agent) => self.arrive(agent),
            Bearing::Arrived => self.replan(agent),
            Bearing::Lost => return self.recover(maps, agent),
        }
        bearing == Bearing::Onward
    }

    /// Leads a lost agent back to its route, or has it plan if it has only just been led back.
    /// Returns whether it still has a route to walk.
    #[cold]
    fn recover(&mut self, maps: Maps<'_>, agent: u32) -> bool {
        let (mut pilot, body, mind) = self.pilot(maps, agent);
        let found = mind.urgency <= URGENCY && pilot.rejoin(body, &mut mind.leg, &mind.route);
        // It makes no more blind dodges for a while, so that it cannot go round in circles.
        if pilot.gait.is_diagonal() {
            mind.urgency = WARINESS;
            self.urgent.insert(agent);
        }
        if !found {
            self.replan(agent);
        }
        found
    }

    /// A wall that no route touches can still shut the diagonal from its end to a goal beside that.
    fn ends_well(&self, maps: Maps<'_>, agent: u32) -> bool {
        let body = &self.bodies[agent as usize];
        match &self.minds[agent as usize].goal {
            Some(goal @ Goal::Beside(_)) => goal.is_met(maps[usize::from(body.class)], body.tile),
            _ => true,
        }
    }

    pub(super) fn arrive(&mut self, agent: u32) {
        self.cancel_request(agent);
        let (tile, mind) = (
            self.bodies[agent as usize].tile,
            &mut self.minds[agent as usize],
        );
        mind.route = Path::on(tile);
        (mind.leg, mind.extent) = (Leg::start(&mind.route), tile.into());
        (mind.stalls, mind.failure) = (0, None);
        if std::mem::replace(&mut mind.errand, Errand::Holding) == Errand::Open {
            self.emit(agent, EventKind::Arrived(tile));
        }
        self.set_status(agent, Status::Arrived);
    }

    /// Ends the trip of a hindered agent that is as near as it needs to be: on another tile that
    /// meets its goal, or kept from a goal that it has reached before by one that has now.
    pub(super) fn stop_short(&mut self, maps: Maps<'_>, agent: u32) -> bool {
        let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
        let meets = |goal: &Goal| {
            !matches!(goal, Goal::Tile(_)) && goal.is_met(maps[usize::from(body.class)], body.tile)
        };
        if mind.goal.as_ref().is_some_and(meets) {
            self.arrive(agent);
            return true;
        }
        let holds_it = |other: u32| {
            let other = &self.minds[other as usize];
            other.status == Status::Arrived && other.errand == Errand::Holding
        };
        let lost_it = mind.errand == Errand::Holding
            && (self.board.occupant_of(mind.route.end())).is_some_and(holds_it);
        if lost_it {
            self.arrive(agent);
            self.minds[agent as usize].errand = Errand::Done;
        }
        lost_it
    }

    /// Finishes a step that the board already shows. It is a `retreat` if it leads no nearer.
    pub(super) fn commit(&mut self, maps: Maps<'_>, agent: u32, to: Spot, step: (u8, bool)) {
        let ((direction, retreat), now) = (step, self.now());
        let (body, mind) = (
            &mut self.bodies[agent as usize],
            &mut self.minds[agent as usize],
        );
        let (status, was_on_course) = (mind.status, direction == body.heading && !retreat);
        let missed_transition = body.heading == TRANSITION && !was_on_course;
        body.go_to(to);
        if !status.has_route() {
            body.ready = body.ready.max(now);
        }
        body.ready += u64::from(body.interval);
        mind.stalls = 0;
        self.moved.insert(agent);
        self.totals.yields += u64::from(retreat);
        if status == Status::Arrived && mind.errand == Errand::Holding {
            (mind.since, body.heading) = (self.tick, 0);
        } else if !status.has_route() {
            return;
        } else if missed_transition {
            return self.replan(agent);
        } else if was_on_course {
            body.left -= 1;
        }
        if body.ready < now + TICK && self.settings.period(mind.tier) == Some(1) {
            self.scratch.again.push(agent);
        }
        let goes_on = was_on_course && body.left > 0;
        self.set_status(agent, Status::Following);
        if retreat {
            self.make_urgent(agent);
            let (mut pilot, body, mind) = self.pilot(maps, agent);
            if !pilot.reaches(to, body.heading, mind.leg.aim()) {
                self.recover(maps, agent);
                return;
            }
        }
        match (goes_on, was_on_course) {
            (true, _) => {}
            (false, true) => self.turn_one(maps, agent),
            (false, false) => _ = self.steer(maps, agent),
        }
    }

    /// Records that an agent lost its turn.
    pub(super) fn stall(&mut self, agent: u32, behind_fixture: bool) {
        if !self.minds[agent as usize].status.has_route() {
            return;
        }
        let end = self.now() + TICK;
        let body = &mut self.bodies[agent as usize];
        body.ready = body.ready.max(end);
        self.set_status(agent, Status::Waiting);
        self.make_urgent(agent);

        let (mind, patience) = (&mut self.minds[agent as usize], self.settings.patience);
        // The count wraps to well above any usual patience, so that detours are still tried.
        mind.stalls = mind.stalls.checked_add(1).unwrap_or(1 << 15);
        let stalls = mind.stalls;
        if stalls == patience {
            self.emit(agent, EventKind::Blocked);
        }
        let overdue = stalls.is_multiple_of(patience) && (stalls / patience).is_power_of_two();
        if overdue || behind_fixture && stalls.is_power_of_two() {
            self.request(agent);
        }
    }

    #[inline]
    pub(super) fn make_urgent(&mut self, agent: u32) {
        let urgency = &mut self.minds[agent as usize].urgency;
        *urgency = URGENCY.max(*urgency);
        self.urgent.insert(agent);
    }
}
