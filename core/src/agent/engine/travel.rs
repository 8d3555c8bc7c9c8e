//! Adds one agent from another engine's facts.

use super::Engine;
use crate::agent::facts::{AgentFacts, BoardFacts, Placement};
use crate::agent::table::TICK;
use crate::agent::{Maps, Status};
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::tile::Coord;

/// How far along its route an agent that was put down beside it looks for a tile to step onto.
const REJOIN_STEPS: usize = 8;

impl Engine {
    /// Gives it a row, with its clock as far from this engine's as it was from its own. One that was
    /// on the board is suspended above its tile.
    pub fn add_traveller(&mut self, handle: u64, saved: &AgentFacts, goals: &[Goal]) -> AgentIndex {
        let facts = AgentFacts {
            status: Status::Parked,
            goal_age: saved.goal_age.min(self.table.tick()),
            due_in: saved.due_in.max(-(self.table.now() as i64)),
            has_moved: false,
            placement: match saved.placement {
                Placement::OnBoard(tile) => Placement::Suspended(tile),
                other => other,
            },
            ..*saved
        };
        self.table.expect(1);
        let agent = self.table.add(facts.id, handle);
        self.start_agent(agent, &facts, goals);
        let is_timed = self.table.body(agent).speed().is_timed();
        self.table.strides_mut().set_timed(agent, is_timed);
        agent
    }

    /// Has an agent that has just been put down go on with the route, the step and the time that it
    /// had as the only one of `saved`.
    pub fn resume_traveller(
        &mut self,
        maps: Maps<'_>,
        agent: AgentIndex,
        saved: &BoardFacts,
        way: &[Coord],
    ) {
        let (Some(tile), [facts]) = (self.table.tile(agent), &saved.agents[..]) else {
            return;
        };
        if matches!(facts.placement, Placement::OnBoard(own) if own == tile) {
            if !facts.has_moved {
                self.table.outbox_mut().moved_mut().remove(agent);
            }
            self.resume_step(agent, saved);
        }
        let map = maps[usize::from(facts.class.get())];
        let start = &way[..way.len().min(REJOIN_STEPS)];
        let is_next = |&to: &Coord| map.step_cost(tile, to).is_some();
        let rest = match start.iter().rposition(|&it| it == tile) {
            Some(own) => Some(&way[own + 1..]),
            None => start.iter().rposition(is_next).map(|next| &way[next..]),
        };
        if let Some(rest) = rest.filter(|it| !it.is_empty() && facts.goal.is_some()) {
            self.planning(maps).give(agent, &[&[tile], rest].concat());
        }
        if facts.due_in < 0 && facts.goal.is_some() {
            let owed = facts.due_in.unsigned_abs();
            *self.table.owed_mut(agent) = owed.min(self.table.now());
            self.overdue.insert(agent);
        }
    }

    fn resume_step(&mut self, agent: AgentIndex, saved: &BoardFacts) {
        let (then, now) = (saved.tick * TICK, self.table.now());
        let (body, strides) = (self.table.body(agent), self.table.strides());
        let is_logged = body.speed().is_timed() || strides.is_smooth();
        if let Some(&(_, mut trail, glides)) = saved.motion.trails.first()
            && is_logged
            && trail.latest.to == body.tile
        {
            for stride in [&mut trail.earlier, &mut trail.latest] {
                for time in [&mut stride.began, &mut stride.ends] {
                    *time = (*time + now).saturating_sub(then);
                }
            }
            self.table.strides_mut().set_trail(agent, trail, glides);
        }
    }
}
