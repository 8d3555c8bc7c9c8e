//! The engine's facts, and an engine that starts from nothing else.

use foldhash::HashMap;

use super::steer::Leg;
use super::{Engine, Errand, GONE, Place};
use crate::agent::Status;
use crate::agent::facts::{AgentFacts, Arrival, Board, GoalNumbers, Placement};
use crate::path::{Goal, Path};
use crate::sim::EntityId;
use crate::util::{Invalid, ensure};

impl Engine {
    pub(in crate::agent) fn facts(&self, goals: &mut GoalNumbers) -> Board {
        let id = |agent: u32| self.minds[agent as usize].id;
        let (live, reservations) = (self.live.iter_from(0), self.board.reservations.iter());
        Board {
            shape: self.board.shape,
            tick: self.tick,
            agents: live.map(|agent| self.agent_facts(agent, goals)).collect(),
            reservations: reservations.map(|(&tile, it)| (tile, it.map(id))).collect(),
        }
    }

    fn agent_facts(&self, agent: u32, goals: &mut GoalNumbers) -> AgentFacts {
        let (body, mind) = (&self.bodies[agent as usize], &self.minds[agent as usize]);
        let due_in = body.ready as i64 - self.now() as i64;
        let is_walking = mind.status.has_route() && self.settings.period(mind.tier).is_some();
        AgentFacts {
            id: mind.id,
            class: self.class_of(agent),
            interval: body.interval,
            due_in: match is_walking {
                true => due_in,
                false => due_in.max(0) - mind.arrears as i64,
            },
            placement: match mind.place {
                Place::OnBoard => Placement::OnBoard(body.tile),
                Place::Unplaced => Placement::Unplaced,
                Place::Parked => Placement::Parked,
                Place::Suspended => Placement::Suspended(body.tile),
            },
            is_present: mind.present,
            has_moved: self.moved.contains(agent),
            status: mind.status,
            goal: mind.goal.as_ref().map(|goal| goals.number(goal)),
            goal_age: self.tick - mind.since,
            arrival: match mind.errand {
                Errand::Open => Arrival::NotYet,
                Errand::Holding => Arrival::Holding,
                Errand::Done => Arrival::Yielded,
            },
            arrived_on: (mind.status == Status::Arrived).then(|| mind.route.end()),
            failure: mind.failure,
        }
    }

    /// Fills an engine that has its classes and nothing else, from facts that have been checked.
    /// Agents for which `handle` finds no entity are left out, with their reservations.
    pub(in crate::agent) fn start_from(
        &mut self,
        (saved, goals): (&Board, &[Goal]),
        handle: impl Fn(EntityId) -> u64,
    ) -> Result<(), Invalid> {
        self.tick = saved.tick;
        self.expect(saved.agents.len());
        let mut indices = HashMap::default();
        for facts in saved.agents.iter().filter(|it| handle(it.id) != GONE) {
            let agent = self.add(facts.id, handle(facts.id));
            indices.insert(facts.id, agent);
            self.start_agent(agent, facts, goals);
        }
        for &(tile, holder) in &saved.reservations {
            let index = holder.and_then(|id| indices.get(&id).copied());
            if index.is_some() == holder.is_some() {
                let is_new = !self.board.reservations.contains_key(&tile);
                let is_free = is_new && self.reserve(tile, index).is_ok();
                ensure(is_free, "the reservations")?;
            }
        }
        // Any tile may have changed since the latest tick, so the next one looks at everybody.
        for class in &mut self.classes {
            class.unseen = Some(vec![saved.shape.bounds()]);
        }
        Ok(())
    }

    fn start_agent(&mut self, agent: u32, facts: &AgentFacts, goals: &[Goal]) {
        let (now, at) = (self.now(), agent as usize);
        let (body, mind) = (&mut self.bodies[at], &mut self.minds[at]);
        (body.class, body.interval) = (facts.class.get(), facts.interval);
        body.ready = now + facts.due_in.max(0).unsigned_abs();
        mind.arrears = facts.due_in.min(0).unsigned_abs();
        mind.goal = facts.goal.map(|it| goals[it as usize].clone());
        (mind.since, mind.failure) = (self.tick - facts.goal_age, facts.failure);
        mind.present = facts.is_present;
        mind.errand = match facts.arrival {
            Arrival::NotYet => Errand::Open,
            Arrival::Holding => Errand::Holding,
            Arrival::Yielded => Errand::Done,
        };
        if let Some(tile) = facts.arrived_on {
            mind.route = Path::on(tile);
            (mind.leg, mind.extent) = (Leg::start(&mind.route), tile.into());
        }
        match facts.placement {
            Placement::OnBoard(tile) => {
                mind.place = Place::OnBoard;
                body.go_to(self.board.spot(tile));
                self.board.put(body.cell, agent);
            }
            Placement::Unplaced => mind.place = Place::Unplaced,
            Placement::Parked => mind.place = Place::Parked,
            Placement::Suspended(tile) => (mind.place, body.tile) = (Place::Suspended, tile),
        }
        match facts.status {
            Status::Planning | Status::Following | Status::Waiting => self.replan(agent),
            status => self.set_status(agent, status),
        }
        if facts.has_moved {
            self.moved.insert(agent);
        }
    }
}
