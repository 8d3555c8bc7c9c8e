//! Adds one agent from another engine's facts, and makes room for it.

use super::Engine;
use crate::agent::facts::{AgentFacts, BoardFacts, Placement};
use crate::agent::mirrors::Gait;
use crate::agent::rule::{
    Meeting, are_enemies, flanking_enemy, in_the_way, is_barred, is_guard_against, meeting,
};
use crate::agent::table::{self, TICK};
use crate::agent::{Maps, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::{Goal, NavMap};
use crate::tile::Coord;

/// How far along its route an agent that was put down beside it looks for a tile to step onto.
const REJOIN_STEPS: usize = 8;

fn two_way_steps(map: &NavMap, from: Coord) -> impl Iterator<Item = Coord> {
    let ends = map.steps(from).map(|it| it.to);
    ends.filter(move |&to| map.step_cost(to, from).is_some())
}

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
        mut crowd: Vec<Coord>,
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
        let wanted = table.body(agent).tile;
        let reach = |tile| board.compass().between(wanted, tile).map(i32::unsigned_abs);
        crowd.sort_by_cached_key(|&it| (reach(it).into_iter().sum::<u32>(), it));
        let (tile, other, exit) = crowd.iter().find_map(trade)?;
        let mut placer = self.placer(maps);
        placer.take_off(other, table::Placement::Suspended);
        match tile == wanted {
            true => placer.put_down(agent, tile),
            false => placer.displace(agent, wanted, tile),
        }
        self.table.body_mut(other).tile = exit;
        Some(self.table.record(other).id)
    }

    /// The tile across the line that an agent is about to step onto. If it rests, any will do from
    /// which it can come back.
    fn way_out(
        &self,
        maps: Maps<'_>,
        agent: AgentIndex,
        is_own: &dyn Fn(Coord) -> bool,
    ) -> Option<Coord> {
        let (table, board, body) = (&self.table, &self.board, self.table.body(agent));
        let (map, bearings) = (maps[usize::from(body.class)], table.bearings());
        // A mirror's gait is not saved, so this must not ask the rule for meetings.
        let is_unyielding = |it| {
            are_enemies(table, agent, it)
                || bearings.of(it).holds_ground
                || bearings.irregular().contains(it)
        };
        let is_exit = |&to: &Coord| {
            let step = (body.tile, board.compass().direction(body.tile, to));
            !(is_own(to)
                || is_barred(table, board, agent, to)
                || in_the_way(table, board, agent, to).any(is_unyielding)
                || flanking_enemy(table, board, (map, agent), step, |_| true).is_some())
        };
        match body.status().is_under_way() {
            true => self.route(agent).next().filter(is_exit),
            false => two_way_steps(map, body.tile).find(is_exit),
        }
    }

    /// If a guard has taken the tile at the line that an agent waits for, has it wait for one on the
    /// side that it came from. Any tile on this side might be behind the guard.
    pub fn turn_back(
        &mut self,
        maps: Maps<'_>,
        agent: AgentIndex,
        is_own: &dyn Fn(Coord) -> bool,
    ) -> bool {
        let (table, body) = (&self.table, self.table.body(agent));
        let is_guard = |it| is_guard_against(table, agent, it);
        let is_a_tile = self.board.shape().contains(body.tile) && table.layer(agent).exists();
        let map = maps.get(usize::from(body.class)).filter(|_| is_a_tile);
        let map = map.filter(|_| in_the_way(table, &self.board, agent, body.tile).any(is_guard));
        let back = map.and_then(|map| two_way_steps(map, body.tile).find(|&it| !is_own(it)));
        if let Some(back) = back {
            self.table.body_mut(agent).tile = back;
        }
        back.is_some()
    }

    /// Tells the mover how a mirror on `tile` behaves, until the next exchange.
    pub fn set_gait(&mut self, mirror: AgentIndex, gait: Gait, tile: Coord) {
        let bearings = self.table.bearings_mut();
        bearings.passing.set(mirror, gait != Gait::Resting);
        bearings.packed.set(mirror, gait == Gait::Packed);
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
