//! What is in an agent's way for good. The planner and the mover both ask here, in every tier.

use super::board::{Board, Spot};
use super::table::Table;
use super::{AgentSettings, Status};
use crate::ids::AgentIndex;
use crate::path::NavMap;

/// Whether an agent stays where it is, whoever wants its tile.
#[inline]
pub(super) fn stands_firm(table: &Table, settings: &AgentSettings, agent: AgentIndex) -> bool {
    use Status::{Arrived, Idle, Unreachable};
    !settings.step_aside && matches!(table.body(agent).status(), Arrived | Idle | Unreachable)
}

/// Whether a tile is shut to `agent` for as long as the game leaves it so.
#[inline(always)]
pub(super) fn is_fixture(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    at: Spot,
    agent: AgentIndex,
) -> bool {
    let stays = |other| other != agent && stands_firm(table, settings, other);
    !board.is_clear(at.cell)
        && (board.bars(at, agent)
            || !settings.step_aside && board.occupant(at.cell).is_some_and(stays))
}

/// Whether agents on this map can swap, and dodge at no cost. They get past each other by themselves
/// nearly everywhere, so the dear remedies for a crowd are kept for those that are really stuck.
#[inline]
pub(super) fn is_nimble(settings: &AgentSettings, map: &NavMap) -> bool {
    settings.swaps && map.moves().has_diagonals() && !map.is_weighted()
}
