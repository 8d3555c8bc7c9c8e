//! What the planner does for orders: it takes routes that they have found, and goals that move.

use super::job::Draft;
use super::{Effort, Planning};
use crate::agent::Status;
use crate::agent::route::push_step;
use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::tile::Coord;

/// The work of handing over a route, beyond that of its steps.
const WORK_PER_ROUTE: u64 = 8;
/// The steps of a way that are checked, copied and filed in the time of one tile of A*.
const STEPS_PER_UNIT: u64 = 2;

impl Planning<'_> {
    /// Gives an agent the rest of a way to its goal. If it is not on that way, or an edit has shut
    /// it, the agent asks for a route as usual.
    pub fn give(&mut self, agent: AgentIndex, way: &[Coord]) -> Effort {
        let (map, start) = (self.map(agent), self.table.body(agent).tile);
        let mut effort = Effort {
            answered: 0,
            work: WORK_PER_ROUTE + way.len() as u64 / STEPS_PER_UNIT,
        };
        let is_open = |way: &&[Coord]| {
            way.windows(2)
                .all(|it| map.step_cost(it[0], it[1]).is_some())
        };
        let ahead = way
            .iter()
            .position(|&it| it == start)
            .map(|first| &way[first..]);
        self.forget(agent);
        let Some(ahead) = ahead.filter(is_open) else {
            self.table.set_status(agent, Status::Planning);
            self.request(agent, Need::Route);
            return effort;
        };
        let mut draft = Draft {
            start,
            steps: Vec::with_capacity(ahead.len()),
            ..Draft::default()
        };
        for pair in ahead.windows(2) {
            push_step(
                &mut draft.steps,
                self.direction_of(agent, pair[0], pair[1]),
                pair[1],
            );
        }
        self.planner.clients[agent].openings_seen = self.planner.openings.count();
        self.set_out(agent, &draft, Need::NewEnd);
        self.read_notices();
        effort.answered = 1;
        effort
    }

    /// Sees to an agent whose goal has moved, and will again. It walks on until it has a new route.
    pub(super) fn take_chase(&mut self, agent: AgentIndex) {
        match self.table.body(agent).status().has_route() {
            true => self.request(agent, Need::NewEnd),
            false => self.take_order(agent),
        }
        self.planner.clients[agent].is_chasing = true;
    }
}
