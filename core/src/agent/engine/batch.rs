//! Moves far agents seldom, by many steps at a time.
//!
//! Every step is checked against the map, but only the last tile has to be free: within a batch,
//! an agent passes those that could have made way for it.

use super::board::TRANSITION;
use super::marks::members;
use super::steer::{Bearing, Leg, Pilot};
use super::{Body, Engine, Maps, TICK};
use crate::agent::Status;
use crate::tier::Tier;

/// Where a walk would end.
struct Landing {
    body: Body,
    leg: Leg,
    steps: u64,
    bearing: Bearing,
}

impl Engine {
    pub(super) fn walk_far(&mut self, maps: Maps<'_>) {
        while let Some(agent) = self.owed.next(0) {
            self.owed.remove(agent);
            self.catch_up(maps, agent);
        }
        for tier in Tier::ALL {
            let period = self.settings.period(tier).filter(|&period| period > 1);
            let Some(period) = period.filter(|_| self.walking[tier as usize].len() > 0) else {
                continue;
            };
            // Agents take turns 64 at a time, which keeps their rows together.
            let first = (self.tick % u64::from(period)) as usize;
            for index in (first..self.bodies.len().div_ceil(64)).step_by(period as usize) {
                for agent in members(index, self.walking[tier as usize].word(index)) {
                    self.catch_up(maps, agent);
                }
            }
        }
    }

    /// Takes as many of the steps that are due as end on a free tile.
    fn catch_up(&mut self, maps: Maps<'_>, agent: u32) {
        let (now, body) = (self.now(), self.bodies[agent as usize]);
        let mind = &self.minds[agent as usize];
        if !mind.status.has_route() {
            return;
        }
        // Steps that it cannot take now stay owed, but not for long.
        let period = self.settings.period(mind.tier).unwrap_or(1);
        let oldest = (now + TICK).saturating_sub(u64::from(period - 1) * TICK);
        if self.scratch.decided.contains(agent) {
            self.bodies[agent as usize].ready = body.ready.max(oldest);
            return;
        }
        let due = (now + TICK).saturating_sub(body.ready);
        let (mut limit, mut tries) = (due.div_ceil(body.interval.into()), 0);
        while limit > 0 {
            let mut landing = self.rehearse(maps, agent, limit);
            let mut taken = self.board.occupant(landing.body.cell);
            if landing.steps > 0 && taken.is_some() && self.overshoot(maps, &mut landing) {
                taken = None;
            }
            if landing.steps > 0 && taken.is_none_or(|other| other == agent) {
                let ready = body.ready + landing.steps * u64::from(body.interval);
                landing.body.ready = ready.max(oldest);
                return self.land(maps, agent, landing);
            }
            tries += 1;
            limit = match tries {
                ..4 => landing.steps.saturating_sub(1),
                _ => landing.steps / 2,
            };
        }
        if due > 0 {
            self.bodies[agent as usize].ready = body.ready.max(now);
            self.take_turn(maps, agent);
        }
    }

    /// Walks a copy of the agent for up to `limit` steps.
    #[inline]
    fn rehearse(&mut self, maps: Maps<'_>, agent: u32, limit: u64) -> Landing {
        let (mut body, mut leg) = (self.bodies[agent as usize], self.minds[agent as usize].leg);
        let (mut steps, mut bearing) = (0, Bearing::Onward);
        let has_fixtures = !(self.settings.step_aside && self.board.reservations.is_empty());
        while steps < limit && bearing == Bearing::Onward {
            let (mut pilot, _, mind) = self.pilot(maps, agent);
            match pilot.ahead(&body, &leg) {
                None if body.heading == TRANSITION => bearing = Bearing::Lost,
                None => bearing = pilot.steer(&mut body, &mut leg, &mind.route),
                Some(to) if has_fixtures && self.is_fixture(to, agent) => break,
                Some(to) => {
                    let (mut pilot, _, mind) = self.pilot(maps, agent);
                    body.go_to(to);
                    body.left -= 1;
                    steps += 1;
                    if !has_fixtures {
                        steps += pilot.run(&mut body, limit - steps);
                    }
                    if body.left == 0 {
                        bearing = pilot.steer(&mut body, &mut leg, &mind.route);
                    }
                }
            }
        }
        Landing {
            body,
            leg,
            steps,
            bearing,
        }
    }

    /// Moves a landing on to a clear tile, by a step that the next batch pays for. Stopping short
    /// instead would pack a stream into a clump.
    fn overshoot(&mut self, maps: Maps<'_>, landing: &mut Landing) -> bool {
        let body = &mut landing.body;
        let exits = (self.board).exits(maps[usize::from(body.class)], body.class, body.spot());
        if landing.bearing != Bearing::Onward || body.left < 2 || !exits.allows(body.heading) {
            return false;
        }
        for direction in body.ways().filter(|&it| exits.allows(it)) {
            let to = self.board.beside(body.spot(), exits, direction);
            if self.board.is_clear(to.cell) {
                body.go_to(to);
                (body.left, landing.steps) = (body.left - 1, landing.steps + 1);
                return true;
            }
        }
        false
    }

    fn land(&mut self, maps: Maps<'_>, agent: u32, landing: Landing) {
        let old = std::mem::replace(&mut self.bodies[agent as usize], landing.body);
        self.board.lift(old.cell);
        self.board.put(landing.body.cell, agent);
        let mind = &mut self.minds[agent as usize];
        (mind.leg, mind.stalls) = (landing.leg, 0);
        self.moved.insert(agent);
        self.scratch.decided.insert(agent);
        self.set_status(agent, Status::Following);
        self.heed(maps, agent, landing.bearing);
    }
}

impl Pilot<'_> {
    /// Goes straight on for as long as the heading holds, and returns the number of steps.
    #[inline]
    fn run(&mut self, body: &mut Body, limit: u64) -> u64 {
        let (most, mut steps, mut at) = (limit.min(body.left.into()) as u8, 0, body.spot());
        while steps < most {
            let exits = self.board.exits(self.map, self.class, at);
            if !exits.allows(body.heading) {
                break;
            }
            at = self.board.beside(at, exits, body.heading);
            steps += 1;
        }
        body.go_to(at);
        body.left -= steps;
        steps.into()
    }
}
