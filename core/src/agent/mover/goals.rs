//! The last steps of a trip, where others may have taken the goal.

use super::Walk;
use crate::agent::Status;
use crate::agent::board::Spot;
use crate::agent::route::{Route, trace};
use crate::agent::rule::in_the_way;
use crate::agent::table::{Arrival, Need, Notice};
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::tile::Coord;

/// What a hindered agent does about the tile ahead.
pub(super) enum Approach {
    /// Its trip has ended where it stands.
    Over,
    /// It has asked the planner for a free tile of its goal.
    Wait,
    Contend,
}

impl Walk<'_> {
    /// Whether an agent stands on a tile that meets its goal.
    pub(super) fn meets_goal(&self, agent: AgentIndex) -> bool {
        self.is_goal(agent, self.table.body(agent).tile)
    }

    fn is_goal(&self, agent: AgentIndex, tile: Coord) -> bool {
        let goal = self.table.record(agent).goal.as_ref();
        goal.is_some_and(|goal| goal.is_met(self.map(agent), tile))
    }

    /// Whether an agent that has arrived would have to come back after a step to `tile`.
    #[inline]
    pub(super) fn leaves_its_goal(&self, agent: AgentIndex, tile: Coord) -> bool {
        self.table.holds_its_goal(agent) && !self.is_goal(agent, tile)
    }

    /// Sees to an agent at the end of its route. That falls short if the goal has moved since, or
    /// if a wall has shut the diagonal from there to a goal beside it.
    pub(super) fn end_route(&mut self, agent: AgentIndex) {
        match self.meets_goal(agent) {
            true => self.table.arrive(agent),
            false => self.table.await_route(agent),
        }
    }

    /// Decides for an agent whose next tile, `ahead`, is not clear.
    pub(super) fn approach_goal(&mut self, agent: AgentIndex, ahead: Spot) -> Approach {
        let record = self.table.record(agent);
        let has_many_tiles = !matches!(record.goal, Some(Goal::Tile(_)));
        if !has_many_tiles && record.arrival == Arrival::NotYet {
            return Approach::Contend;
        }
        let is_end_held = self.holder_of(agent, record.end).is_some();
        let blocker = self.holder_of(agent, ahead.tile);
        if has_many_tiles && !is_end_held && self.hand_over(agent, blocker) {
            return Approach::Contend;
        }
        if has_many_tiles && self.meets_goal(agent) {
            self.table.arrive(agent);
            return Approach::Over;
        }
        let record = self.table.record_mut(agent);
        if !is_end_held {
            Approach::Contend
        } else if has_many_tiles && !std::mem::replace(&mut record.has_sought_room, true) {
            self.table.outbox_mut().ask(agent, Need::Room);
            Approach::Wait
        } else if record.arrival == Arrival::Holding {
            self.table.arrive(agent);
            self.table.record_mut(agent).arrival = Arrival::Yielded;
            Approach::Over
        } else {
            Approach::Contend
        }
    }

    /// One who rests on its goal where `agent` would stand on `tile`.
    fn holder_of(&self, agent: AgentIndex, tile: Coord) -> Option<AgentIndex> {
        in_the_way(self.table, self.board, agent, tile).find(|&it| self.table.holds_its_goal(it))
    }

    /// Lets the agents that rest on an agent's way into their common goal each move up by one tile,
    /// so that it is filled from the inside. Each takes over the rest of the route. Returns whether
    /// any did.
    fn hand_over(&mut self, first: AgentIndex, mut blocker: Option<AgentIndex>) -> bool {
        let mut agent = first;
        while let Some(heir) = blocker {
            let (body, record) = (self.table.body(agent), self.table.record(agent));
            let (ahead, end) = (body.route.ahead(), record.end);
            let nth = |place| trace(self.board.compass(), body.tile, ahead).nth(place);
            let (Some(step), Some(next)) = (nth(0), nth(1)) else {
                break;
            };
            if self.table.body(heir).class != body.class
                || !self.may_push(first, heir)
                || self.table.period(heir).is_none()
                || !self.is_goal(agent, step.to)
                || !self.is_goal(heir, end)
            {
                break;
            }
            let [own, rest] = [&ahead[..step.end], &ahead[step.end..]].map(Route::new);
            let since = body.since;
            for (agent, route, end) in [(agent, own, step.to), (heir, rest, end)] {
                self.bring_clock_to_now(agent);
                let (body, record) = self.table.rows_mut(agent);
                (body.route, body.since, record.end) = (route, since, end);
                self.table.outbox_mut().notify(agent, Notice::Strayed);
            }
            self.table.set_status(heir, Status::Following);
            self.table.wake(heir);
            self.make_alert(heir);
            blocker = self.holder_of(heir, next.to);
            agent = heir;
        }
        agent != first
    }
}
