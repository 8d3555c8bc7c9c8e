//! Adds one agent from another engine's facts, and makes room for it.

use super::Engine;
use crate::agent::facts::{AgentFacts, BoardFacts, Placement};
use crate::agent::mirrors::Gait;
use crate::agent::rule::{Meeting, in_the_way, is_barred, meeting};
use crate::agent::table::{self, TICK};
use crate::agent::{Maps, Status};
use crate::ids::{AgentIndex, EntityId};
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

    /// Has an agent that finds no free tile in a `crowd` trade places with one of it, as they would
    /// in one simulation. Returns that one, which then waits for a tile across the line.
    pub fn trade_in(
        &mut self,
        maps: Maps<'_>,
        agent: AgentIndex,
        crowd: &[Coord],
        is_own: &dyn Fn(Coord) -> bool,
    ) -> Option<EntityId> {
        let (table, board) = (&self.table, &self.board);
        let is_equal =
            |&it: &AgentIndex| meeting(table, &self.settings, agent, it) == Meeting::Equals;
        let trade = |&tile: &Coord| {
            let other = in_the_way(table, board, agent, tile)
                .next()
                .filter(is_equal)?;
            let exit = self.way_out(maps, other, is_own)?;
            let map = maps[usize::from(table.body(agent).class)];
            (is_own(tile) && map.is_passable(tile) && !is_barred(table, board, agent, tile))
                .then_some((tile, other, exit))
        };
        let (tile, other, exit) = crowd.iter().find_map(trade)?;
        let (wanted, mut placer) = (table.body(agent).tile, self.placer(maps));
        placer.take_off(other, table::Placement::Suspended);
        match tile == wanted {
            true => placer.put_down(agent, tile),
            false => placer.displace(agent, wanted, tile),
        }
        self.table.body_mut(other).tile = exit;
        Some(self.table.record(other).id)
    }

    /// The tile across the line that an agent is about to step onto, or any such if it rests.
    fn way_out(
        &self,
        maps: Maps<'_>,
        agent: AgentIndex,
        is_own: &dyn Fn(Coord) -> bool,
    ) -> Option<Coord> {
        let (table, board) = (&self.table, &self.board);
        let is_equal = |it| meeting(table, &self.settings, agent, it) == Meeting::Equals;
        let is_exit =
            |&to: &Coord| !is_own(to) && in_the_way(table, board, agent, to).all(is_equal);
        let body = table.body(agent);
        if body.status().has_route() || body.status() == Status::Planning {
            return self.route(agent).next().filter(is_exit);
        }
        let steps = maps[usize::from(body.class)].steps(body.tile);
        steps.map(|it| it.to).find(is_exit)
    }

    /// Tells the mover how a mirror on `tile` behaves, until the next exchange.
    pub fn set_gait(&mut self, mirror: AgentIndex, gait: Gait, tile: Coord) {
        let bearings = self.table.bearings_mut();
        for (set, is_member) in [
            (&mut bearings.passing, gait != Gait::Resting),
            (&mut bearings.packed, gait == Gait::Packed),
        ] {
            match is_member {
                true => set.insert(mirror),
                false => set.remove(mirror),
            }
        }
        if gait == Gait::Packed {
            self.mover.declare_jam(&self.board, tile);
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
