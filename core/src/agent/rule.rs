//! Who may share a tile, swap or push, and what is in an agent's way for good. Placement, the
//! planner and every tier of the mover ask here.

use std::cmp::Reverse;

use super::bearing::Bearing;
use super::board::{Board, Spot};
use super::compass::{Direction, FIRST_DIAGONAL, TRANSITION};
use super::table::{Arrival, Body, Table};
use super::{AgentSettings, Status};
use crate::ids::AgentIndex;
use crate::path::NavMap;
use crate::tile::Coord;

/// The turns for which an agent looks for a way round a large body at rest, before it pushes.
const TURNS_BEFORE_SHOVING: u16 = 4;

/// What an agent can do about another of its layer that is in its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meeting {
    /// They are friends of one tile each, so they may swap, and either may push the other.
    Equals,
    /// They are friends, and one is large. They never swap, and only one [gives way](gives_way).
    Bulky,
    /// The other is an enemy, or stands firm.
    Barrier,
}

/// The rule itself, for two that may not [share](in_the_way) a tile.
#[inline]
pub(super) fn meeting(
    table: &Table,
    settings: &AgentSettings,
    agent: AgentIndex,
    other: AgentIndex,
) -> Meeting {
    // Friends on a shared layer never meet, so an irregular friend is a large one.
    let is_large = |it| table.bearings().irregular().contains(it);
    if stands_firm(table, settings, other) {
        Meeting::Barrier
    } else if table.bearings().are_plain() {
        Meeting::Equals
    } else if are_enemies(table, agent, other) {
        Meeting::Barrier
    } else if is_large(agent) || is_large(other) {
        Meeting::Bulky
    } else {
        Meeting::Equals
    }
}

#[inline]
pub(super) fn are_enemies(table: &Table, agent: AgentIndex, other: AgentIndex) -> bool {
    table.bearings().of(agent).team != table.bearings().of(other).team
}

/// Whether `other` is an enemy who holds its ground. Nobody is put down beyond one.
pub(super) fn is_guard_against(table: &Table, agent: AgentIndex, other: AgentIndex) -> bool {
    are_enemies(table, agent, other) && table.bearings().of(other).holds_ground
}

/// Whether an agent stays where it is, whoever wants its tile.
#[inline]
fn stands_firm(table: &Table, settings: &AgentSettings, agent: AgentIndex) -> bool {
    use Status::{Arrived, Idle, Unreachable};
    let status = || table.body(agent).status();
    let is_passing = || table.bearings().passing.contains(agent);
    !settings.step_aside && matches!(status(), Arrived | Idle | Unreachable) && !is_passing()
        || table.bearings().of(agent).holds_ground && !status().has_route()
}

/// Those whom a body would meet on `tile`, some of them repeatedly. Friends on a shared layer do
/// not count, and of the enemies who share a cell, only the first does.
#[inline]
pub(super) fn met_by<'a>(
    table: &'a Table,
    board: &'a Board,
    (bearing, class): (Bearing, u8),
    tile: Coord,
) -> impl Iterator<Item = AgentIndex> + 'a {
    let layer = bearing.layer;
    board
        .spots_under((layer, class), tile)
        .filter_map(move |at| {
            let anyone = board.everyone_on(layer, at.cell).next()?;
            match layer.is_shared() {
                // All who share a cell are of one team.
                true if table.bearings().of(anyone).team == bearing.team => None,
                true => board.everyone_on(layer, at.cell).min(),
                false => Some(anyone),
            }
        })
}

/// The others whom `agent` would [meet](met_by) on `tile`.
#[inline]
pub(super) fn in_the_way<'a>(
    table: &'a Table,
    board: &'a Board,
    agent: AgentIndex,
    tile: Coord,
) -> impl Iterator<Item = AgentIndex> + 'a {
    let body = (table.bearings().of(agent), table.body(agent).class);
    met_by(table, board, body, tile).filter(move |&other| other != agent)
}

/// Whether somebody rests on its own goal where `agent` would stand on `tile`.
#[inline]
pub(super) fn is_held(table: &Table, board: &Board, agent: AgentIndex, tile: Coord) -> bool {
    in_the_way(table, board, agent, tile).any(|it| table.holds_its_goal(it))
}

/// Whether a reservation keeps any part of `agent` from standing on `tile`.
#[inline]
pub(super) fn is_barred(table: &Table, board: &Board, agent: AgentIndex, tile: Coord) -> bool {
    let spots = || board.spots_under(table.form(agent), tile);
    !board.reservations().is_empty() && spots().any(|at| board.bars(at, agent))
}

/// An enemy that `counts`, and whose corner a step would cut. An enemy is a wall in this respect, so two never pass
/// through each other on the diagonals, and a slanting line of guards has no gaps.
#[inline(always)]
pub(super) fn flanking_enemy(
    table: &Table,
    board: &Board,
    (map, agent): (&NavMap, AgentIndex),
    (from, direction): (Coord, Direction),
    counts: impl Fn(AgentIndex) -> bool,
) -> Option<AgentIndex> {
    let may_cut = table.bearings().has_teams()
        && (FIRST_DIAGONAL..TRANSITION).contains(&direction)
        && map.moves().has_diagonals();
    may_cut.then(|| enemy_at_a_corner(table, board, agent, from, direction, &counts))?
}

#[inline(never)]
fn enemy_at_a_corner(
    table: &Table,
    board: &Board,
    agent: AgentIndex,
    from: Coord,
    diagonal: Direction,
    counts: &dyn Fn(AgentIndex) -> bool,
) -> Option<AgentIndex> {
    let corner = diagonal - FIRST_DIAGONAL;
    let sides = [corner % 2, 2 + corner / 2].map(|face| board.compass().step(from, face));
    let is_hostile = |&other: &AgentIndex| are_enemies(table, agent, other) && counts(other);
    (sides.into_iter()).find_map(|tile| in_the_way(table, board, agent, tile).find(is_hostile))
}

/// Orders those who meet as [`Meeting::Bulky`]: the higher goes first, and may push the lower.
///
/// The larger body wins, unless it is only going back to a goal that it has reached before. One
/// that is blocked for long gives way and insists by turns, for twice as long each time, so that it
/// backs out of a dead end in which it has shut others in.
pub(super) fn precedence(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    agent: AgentIndex,
) -> (u32, u32, Reverse<AgentIndex>) {
    let (body, age) = (table.body(agent), table.age(agent));
    let size = board.footprint(body.class).tile_count();
    let spell = (body.stuck / settings.patience).checked_ilog2();
    match table.record(agent).arrival {
        _ if size > 1 && spell.is_some_and(|it| it % 2 == 1) => (0, !age, Reverse(agent)),
        Arrival::NotYet => (size, age, Reverse(agent)),
        _ => (1, age, Reverse(agent)),
    }
}

/// Whether `other` has to leave its place for `agent`, where one of them is large.
pub(super) fn gives_way(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    other: AgentIndex,
    agent: AgentIndex,
) -> bool {
    let precedence = |it| precedence(table, board, settings, it);
    let is_large = table.bearings().irregular().contains(other);
    meeting(table, settings, agent, other) != Meeting::Barrier
        && match table.body(other).status().has_route() {
            true => precedence(agent) > precedence(other),
            false => !is_large || table.body(agent).stuck >= TURNS_BEFORE_SHOVING,
        }
}

/// Whether `agent` had better go round `other` than wait for it or push it.
fn stays_in_the_way(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    other: AgentIndex,
    agent: AgentIndex,
) -> bool {
    let body = table.body(other);
    // Of two that hold each other up, only the one that set out later goes round at first.
    let is_held_up = body.status() == Status::Waiting
        && (table.outranks(other, agent) || body.stuck >= settings.patience);
    let is_still = !body.status().has_route() || table.period(other).is_none() || is_held_up;
    match meeting(table, settings, agent, other) {
        Meeting::Equals => false,
        Meeting::Barrier => is_still,
        Meeting::Bulky if !table.bearings().irregular().contains(other) => false,
        Meeting::Bulky if !body.status().has_route() => true,
        Meeting::Bulky => is_still && !gives_way(table, board, settings, other, agent),
    }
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
    if !table.bearings().are_plain() {
        let is_regular = !table.bearings().irregular().contains(agent);
        return !(is_regular && board.is_clear(at.cell))
            && is_shut(table, board, settings, agent, at.tile);
    }
    let stays = |other| other != agent && stands_firm(table, settings, other);
    !board.is_clear(at.cell)
        && (board.bars(at, agent)
            || !settings.step_aside && board.occupant(at.cell).is_some_and(stays))
}

/// As [`is_fixture`], for any tile.
#[inline(never)]
pub(super) fn is_shut(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    agent: AgentIndex,
    tile: Coord,
) -> bool {
    let stays = |other| stays_in_the_way(table, board, settings, other, agent);
    is_barred(table, board, agent, tile) || in_the_way(table, board, agent, tile).any(stays)
}

/// Whether a step would cut the corner of an enemy that had better be gone round.
#[inline(always)]
pub(super) fn cuts_a_fixture(
    table: &Table,
    board: &Board,
    settings: &AgentSettings,
    (map, agent): (&NavMap, AgentIndex),
    (from, direction): (Coord, Direction),
) -> bool {
    let stays = |other| stays_in_the_way(table, board, settings, other, agent);
    flanking_enemy(table, board, (map, agent), (from, direction), stays).is_some()
}

/// Whether an agent can swap, and dodge with no loss of time. Such agents get past each other by
/// themselves nearly everywhere, so the dear remedies for a crowd are kept for those that are really
/// stuck. Where costs differ, it only does so in a crowd, and not on steep ground.
#[inline]
pub(super) fn can_be_nimble(settings: &AgentSettings, map: &NavMap, body: &Body) -> bool {
    let may_leave_roads = || settings.guides_traffic() && !body.speed().is_timed();
    settings.swaps && map.moves().has_diagonals() && (!map.is_weighted() || may_leave_roads())
}
