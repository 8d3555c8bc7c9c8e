//! The engine's facts, and an engine that starts from nothing else.

use foldhash::HashMap;

use super::Engine;
use crate::agent::facts::{self, AgentFacts, BoardFacts, GoalNumbers};
use crate::agent::table::{GONE, Placement, Table};
use crate::agent::{ClassId, Maps, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::Goal;
use crate::util::{Invalid, ensure};

impl Engine {
    pub fn facts(&self, goals: &mut GoalNumbers) -> BoardFacts {
        let id = |agent: AgentIndex| self.table.record(agent).id;
        let (live, reservations) = (self.table.live().iter(), self.board.reservations().iter());
        let mut agents = Vec::with_capacity(self.table.live().len());
        agents.extend(live.map(|agent| self.agent_facts(agent, goals)));
        BoardFacts {
            shape: *self.board.shape(),
            tick: self.table.tick(),
            agents,
            reservations: reservations.map(|(&tile, it)| (tile, it.map(id))).collect(),
            motion: self.motion_facts(),
        }
    }

    pub fn agent_facts(&self, agent: AgentIndex, goals: &mut GoalNumbers) -> AgentFacts {
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        let is_walking = body.status().has_route() && self.table.period(agent).is_some();
        let ready = body
            .ready
            .max(if is_walking { 0 } else { self.table.now() });
        AgentFacts {
            id: record.id,
            class: ClassId(body.class),
            interval: body.interval,
            bearing: self.table.bearings().of(agent),
            due_in: ready.saturating_sub(self.table.owed(agent)) as i64 - self.table.now() as i64,
            placement: match record.placement {
                Placement::OnBoard => facts::Placement::OnBoard(body.tile),
                Placement::Unplaced => facts::Placement::Unplaced,
                Placement::Parked => facts::Placement::Parked,
                Placement::Suspended => facts::Placement::Suspended(body.tile),
            },
            is_present: record.is_present,
            has_moved: self.table.outbox().moved().contains(agent),
            status: body.status(),
            goal: record.goal.as_ref().map(|goal| goals.number(goal)),
            goal_age: self.table.tick().min(self.table.age(agent).into()),
            arrival: record.arrival,
            arrived_on: (body.status() == Status::Arrived).then_some(record.end),
            failure: self.table.failure(agent),
        }
    }

    /// Fills an engine that has its classes and nothing else, from facts that have been checked.
    /// Agents for which `handle` finds no entity are left out, with their reservations.
    pub fn start_from(
        &mut self,
        maps: Maps<'_>,
        (saved, goals): (&BoardFacts, &[Goal]),
        handle: impl Fn(EntityId) -> u64,
    ) -> Result<(), Invalid> {
        self.table = Table::new(&self.settings, saved.tick);
        self.table.expect(saved.agents.len());
        let mut large = Vec::new();
        for facts in saved.agents.iter().filter(|it| handle(it.id) != GONE) {
            let agent = self.table.add(facts.id, handle(facts.id));
            self.start_agent(agent, facts, goals);
            match self.board.footprint(facts.class.get()).is_large() {
                true => large.extend(self.table.tile(agent).map(|_| agent)),
                false => self.put_back(maps, agent)?,
            }
            match facts.status {
                Status::Planning | Status::Following | Status::Waiting => {
                    self.table.await_route(agent);
                    self.table.record_mut(agent).is_kept_awake = facts.status.has_route();
                    self.overdue.insert(agent);
                }
                Status::Unreachable => self.planning(maps).file_stranded(agent),
                _ => {}
            }
        }
        self.start_motion(&saved.motion);
        self.start_reservations(saved)?;
        // A patch may have made a class larger. Those that still fit keep their tiles.
        let mut placer = self.placer(maps);
        let misfit = |agent| Some((agent, placer.reclaim(agent).err()?));
        for (agent, refusal) in Vec::from_iter(large.into_iter().filter_map(misfit)) {
            placer.evict(agent, refusal);
        }
        self.settle(maps);
        Ok(())
    }

    /// Gives a [started](Self::start_agent) agent the cells of its tile, if it has one.
    pub(super) fn put_back(&mut self, maps: Maps<'_>, agent: AgentIndex) -> Result<(), Invalid> {
        let is_parked = self.table.tile(agent).is_none();
        ensure(
            is_parked || self.placer(maps).reclaim(agent).is_ok(),
            "the board",
        )
    }

    /// Fills an agent's rows, and leaves the board alone.
    pub(super) fn start_agent(&mut self, agent: AgentIndex, facts: &AgentFacts, goals: &[Goal]) {
        let (now, tick) = (self.table.now(), self.table.tick());
        self.table.set_status(agent, facts.status);
        self.table.restore_failure(agent, facts.failure);
        *self.table.owed_mut(agent) = facts.due_in.min(0).unsigned_abs();
        let (body, record) = self.table.rows_mut(agent);
        (body.class, body.interval) = (facts.class.get(), facts.interval);
        body.ready = now + facts.due_in.max(0).unsigned_abs();
        body.since = (tick - facts.goal_age) as u32;
        record.goal = facts.goal.map(|it| goals[it as usize].clone());
        record.arrival = facts.arrival;
        (record.is_present, record.end) = (facts.is_present, facts.arrived_on.unwrap_or_default());
        record.placement = match facts.placement {
            facts::Placement::OnBoard(tile) => {
                body.tile = tile;
                Placement::Unplaced
            }
            facts::Placement::Unplaced => Placement::Unplaced,
            facts::Placement::Parked => Placement::Parked,
            facts::Placement::Suspended(tile) => {
                body.tile = tile;
                Placement::Suspended
            }
        };
        self.placer(&[]).set_bearing(agent, facts.bearing);
        if facts.has_moved {
            self.table.outbox_mut().moved_mut().insert(agent);
        }
    }

    pub(super) fn start_reservations(&mut self, saved: &BoardFacts) -> Result<(), Invalid> {
        let agents = self
            .table
            .live()
            .iter()
            .map(|it| (self.table.record(it).id, it));
        let agents: HashMap<_, _> = agents.collect();
        for &(tile, holder) in &saved.reservations {
            let agent = holder.and_then(|id| agents.get(&id).copied());
            if agent.is_some() == holder.is_some() {
                let is_new = !self.board.reservations().contains_key(&tile);
                ensure(
                    is_new && self.placer(&[]).reserve(tile, agent).is_ok(),
                    "the reservations",
                )?;
            }
        }
        Ok(())
    }
}
