//! The rules that the engine's parts keep between two calls.

use super::Engine;
use crate::agent::Status;
use crate::agent::route::trace;
use crate::agent::rule::{in_the_way, is_barred};
use crate::agent::table::Placement;
use crate::ids::AgentIndex;

impl Engine {
    /// Reports each broken rule, with the agent that it is about.
    pub fn audit(&self, classes: usize, mut report: impl FnMut(Option<AgentIndex>, &'static str)) {
        let (table, board) = (self.table(), self.board());
        let (mut statuses, mut placed) = ([0; Status::ALL.len()], 0);
        for agent in table.live().iter() {
            statuses[table.body(agent).status() as usize] += 1;
            let size = board.footprint(table.body(agent).class).tile_count();
            placed += table.tile(agent).map_or(0, |_| size as usize);
            for (_, problem) in self
                .rules(agent, classes)
                .into_iter()
                .filter(|rule| !rule.0)
            {
                report(Some(agent), problem);
            }
        }
        let is_kept = |holder: &Option<_>| holder.is_none_or(|it| table.live().contains(it));
        let rules = [
            (statuses == table.statuses(), "the counts are wrong"),
            (placed == board.claimed_cells(), "a tile has leaked"),
            (
                board.reservations().values().all(is_kept),
                "a reservation is broken",
            ),
        ];
        for (_, problem) in rules.into_iter().filter(|rule| !rule.0) {
            report(None, problem);
        }
    }

    fn rules(&self, agent: AgentIndex, classes: usize) -> [(bool, &'static str); 8] {
        let (table, board) = (self.table(), self.board());
        let (body, record) = (table.body(agent), table.record(agent));
        let (status, is_placed) = (body.status(), record.placement == Placement::OnBoard);
        let has_its_tile = usize::from(body.class) < classes
            && board.has_claimed(agent, table.form(agent), body.spot());
        let intrudes = || {
            is_barred(table, board, agent, body.tile)
                || in_the_way(table, board, agent, body.tile).next().is_some()
        };
        let status_fits = is_placed == (status != Status::Parked)
            && (!is_placed || record.goal.is_some() == (status != Status::Idle));
        let mut steps = trace(board.compass(), body.tile, body.route.ahead());
        let last = steps.try_fold(None, |_, it| {
            board
                .shape()
                .contains(it.to)
                .then_some(Some((it.end, it.to)))
        });
        let route_fits = last == Some(status.has_route().then_some((body.route.len(), record.end)));
        let agenda = table.agenda();
        let is_listed = agenda.due().contains(agent) || agenda.turn(agent) >= table.tick().max(1);
        let walks = status.has_route() && table.period(agent).is_some();
        let is_calm = status != Status::Waiting && body.route.setback() == 0;
        [
            (!is_placed || has_its_tile, "is not on the board's tile"),
            (!is_placed || !intrudes(), "is on another's tile"),
            (status_fits, "has a status that its tile or goal rule out"),
            (route_fits, "has a route that does not lead to its end"),
            (is_listed == walks, "is not where the mover expects it"),
            (is_calm || body.alert > 0, "is hindered without being alert"),
            (
                status.has_route()
                    || self.planner.is_serving(agent) == (status == Status::Planning)
                    || status == Status::Planning && self.has_no_goal(agent),
                "is not where the planner expects it",
            ),
            (body.speed().is_valid(), "has no speed"),
        ]
    }
}
