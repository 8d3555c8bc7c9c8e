//! Who has stopped whom, where the one in the way does not simply yield.

use std::collections::BTreeMap;

use super::{Mover, Walk};
use crate::agent::board::Board;
use crate::agent::route::trace;
use crate::agent::rule::{are_enemies, flanking_enemy, in_the_way};
use crate::agent::table::Table;
use crate::agent::{EventKind, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::NavMap;
use crate::tile::Coord;

/// For each agent, the last one that it has reported, with that one's id since rows are reused. An
/// entry counts only while its agent is stuck, and is dropped when that begins anew.
pub(super) type Obstacles = BTreeMap<AgentIndex, (AgentIndex, EntityId)>;

/// The enemy, holder or large body that keeps `agent` from its next step, which leads to `to`.
fn obstacle(
    table: &Table,
    board: &Board,
    (map, agent): (&NavMap, AgentIndex),
    to: Coord,
) -> Option<AgentIndex> {
    let (body, bearings) = (table.body(agent), table.bearings());
    let is_unyielding = |&other: &AgentIndex| {
        are_enemies(table, agent, other)
            || bearings.irregular().contains(other)
            || bearings.of(other).holds_ground && !table.body(other).status().has_route()
    };
    let ahead = in_the_way(table, board, agent, to).find(is_unyielding);
    let step = (body.tile, body.route.next());
    ahead.or_else(|| flanking_enemy(table, board, (map, agent), step, |_| true))
}

impl Mover {
    /// Answers [`Agents::blocker`](crate::agent::Agents::blocker).
    pub fn blocker(
        &self,
        table: &Table,
        board: &Board,
        (map, agent): (&NavMap, AgentIndex),
    ) -> Option<AgentIndex> {
        let body = table.body(agent);
        let next = trace(board.compass(), body.tile, body.route.ahead()).next();
        let awaited = next
            .filter(|_| body.status() == Status::Waiting)
            .and_then(|step| {
                let anyone = || in_the_way(table, board, agent, step.to).next();
                obstacle(table, board, (map, agent), step.to).or_else(anyone)
            });
        awaited.or_else(|| {
            let &(other, id) = self.obstacles.get(&agent).filter(|_| body.stuck > 0)?;
            (table.live().contains(other) && table.record(other).id == id).then_some(other)
        })
    }
}

impl Walk<'_> {
    /// Tells the game whom `agent` has lost its turn to, unless it knows. If that one is far and on
    /// its way, it might long be gone were it near, so it takes single steps for a while.
    #[inline(never)]
    pub(super) fn meet_obstacle(&mut self, agent: AgentIndex) {
        let (table, walker) = (&*self.table, (self.map(agent), agent));
        let ahead = self.next_tile(agent, 0);
        let Some(other) = ahead.and_then(|to| obstacle(table, self.board, walker, to)) else {
            return;
        };
        let id = table.record(other).id;
        if self.mover.obstacles.insert(agent, (other, id)) != Some((other, id)) {
            self.table.emit(agent, EventKind::Obstructed(id));
        }
        if self.table.far().contains(other) {
            self.make_alert(other);
            self.table.wake(other);
        }
    }
}
