//! Moves far agents seldom, by many steps at a time.
//!
//! A batch checks every step against the map. It passes another agent only where there is room to
//! walk round it, and ends on a free tile. An agent gets an extra turn in the very tick in which it
//! comes to its goal, a stair or a [jam](super::jams), and takes single steps while it is hindered.

use super::Walk;
use super::jams::Jams;
use crate::agent::Status;
use crate::agent::board::{Exits, Spot};
use crate::agent::compass::{Direction, TRANSITION, opposite};
use crate::agent::table::{RESTING, TICK, members};
use crate::ids::{AgentIndex, Id};

/// Why a batch ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// It took the steps that were due, as far as there was a free tile to rest on.
    OnTime,
    /// Its next step has to be a single one.
    Hindered,
}

impl Walk<'_> {
    /// Moves the far agents whose turn it is. Those that stay due then take a single step.
    pub(super) fn walk_far(&mut self) {
        let mut from = 0;
        while let Some(first) = self.table.agenda().due().next(from) {
            let index = first.index() / 64;
            from = (index + 1) * 64;
            let far = self.table.agenda().due().word(index) & self.table.far().word(index);
            members(index, far).for_each(|agent| self.take_far_turn(agent));
        }
    }

    fn take_far_turn(&mut self, agent: AgentIndex) {
        let (body, tick) = (self.table.body(agent), self.table.tick());
        if self.mover.jams.note_turn(self.board.compass(), body.tile) || body.alert > 0 {
            return self.bring_clock_to_now(agent);
        }
        // One that was woken for another reason than its turn only has that worked out anew.
        if self.table.agenda().turn(agent) != tick || tick == 0 {
            let turn = self.next_turn(agent, tick);
            if turn > tick {
                return self.table.agenda_mut().postpone(agent, turn);
            }
        }
        let stop = self.take_batch(agent, self.end, usize::MAX);
        if self.table.body(agent).route.len() == 0 {
            self.end_route(agent);
        } else if stop == Stop::OnTime {
            let turn = self.next_turn(agent, tick + 1);
            self.table.agenda_mut().postpone(agent, turn);
        } else {
            self.bring_clock_to_now(agent);
        }
    }

    /// Takes the steps that a far agent was owed before this tick, because it has got a new order
    /// or left its tier. It stops short of arriving, which is for its regular turn.
    pub fn catch_up(&mut self, agent: AgentIndex) {
        let body = self.table.body(agent);
        let (from, most) = (body.tile, body.route.len().saturating_sub(1));
        if body.status().has_route() {
            self.take_batch(agent, self.end - TICK, most);
            if self.table.period(agent) <= Some(1) {
                self.bring_clock_to_now(agent);
            }
            if self.table.period(agent) == Some(1) && self.table.body(agent).tile != from {
                self.table.outbox_mut().note_jump(agent, from);
            }
        }
    }

    /// The tick of a far agent's next turn, from `first` on.
    fn next_turn(&self, agent: AgentIndex, first: u64) -> u64 {
        let (body, compass) = (self.table.body(agent), self.board.compass());
        let period = u64::from(self.table.period(agent).unwrap_or(1));
        let ready = body.ready.saturating_sub(self.table.record(agent).owed);
        let (interval, earliest) = (u64::from(body.interval), first.max(ready / TICK));
        // Agents take turns 64 at a time, which keeps their rows together.
        let phase = agent.index() as u64 / 64 % period;
        let regular = earliest + (phase + period - earliest % period) % period;

        let due = ((regular + 1) * TICK - ready).div_ceil(interval) as usize;
        let ahead = &body.route.ahead()[..due.min(body.route.len())];
        let mut event = ahead.iter().position(|&it| it == TRANSITION);
        if !self.mover.jams.is_empty() {
            let (mut tile, mut block) = (body.tile, Jams::block(compass, body.tile));
            let enters_a_jam = |&direction: &Direction| {
                tile = compass.step(tile, direction);
                let last = std::mem::replace(&mut block, Jams::block(compass, tile));
                block != last && self.mover.jams.contains(block)
            };
            let walked = &ahead[..event.unwrap_or(ahead.len())];
            event = walked.iter().position(enters_a_jam).or(event);
        }
        let event = event.unwrap_or(body.route.len().saturating_sub(1)) as u64;
        regular.min(first.max((ready + event * interval) / TICK))
    }

    /// Takes up to `most` of the steps that are due before `until`.
    fn take_batch(&mut self, agent: AgentIndex, until: u64, most: usize) -> Stop {
        let (body, record) = self.table.rows_mut(agent);
        body.ready = body.ready.saturating_sub(std::mem::take(&mut record.owed));
        let (body, map, compass) = (
            self.table.body(agent),
            self.map(agent),
            *self.board.compass(),
        );
        let due = until
            .saturating_sub(body.ready)
            .div_ceil(body.interval.into());
        let ahead = body.route.ahead();
        let ahead = &ahead[..ahead.len().min(most).min(due as usize)];

        let (start, class, has_jams) = (body.spot(), body.class, !self.mover.jams.is_empty());
        let (mut at, mut block) = (start, Jams::block(&compass, start.tile));
        let (mut landing, mut taken, mut stop) = (start, 0, Stop::OnTime);
        for (steps, &direction) in (1..).zip(ahead) {
            let exits = self.board.exits(map, class, at);
            if !exits.allows(direction) {
                stop = Stop::Hindered;
                break;
            }
            let to = self.board.beside(at, exits, direction);
            let last = std::mem::replace(&mut block, Jams::block(&compass, to.tile));
            if has_jams && block != last && self.mover.jams.contains(block) {
                stop = Stop::Hindered;
                break;
            }
            if self.board.is_clear(to.cell) || to == start {
                (landing, taken) = (to, steps);
            } else if self.is_fixture(to, agent) || steps == body.route.len() {
                stop = Stop::Hindered;
                break;
            } else if !has_room_beside(self.board, (map, class), exits, to, direction) {
                let period = self.table.period(agent).unwrap_or(1);
                self.mover.jams.note_standstill(&compass, to.tile, period);
                stop = Stop::Hindered;
                break;
            }
            at = to;
        }
        if taken == 0 {
            return if ahead.is_empty() {
                stop
            } else {
                Stop::Hindered
            };
        }

        let heading = ahead[taken - 1];
        self.board.lift(start.cell);
        self.board.put(landing.cell, agent);
        let body = self.table.body_mut(agent);
        body.go_to(landing);
        body.ready += taken as u64 * u64::from(body.interval);
        body.heading = heading | RESTING;
        body.frustration = body.frustration.saturating_sub(taken.min(255) as u8);
        if body.route.skip(taken) {
            (body.stuck, body.alert) = (0, 0);
        }
        self.table.outbox_mut().moved_mut().insert(agent);
        self.table.set_status(agent, Status::Following);
        stop
    }
}

/// Whether an agent that steps in `direction`, from a tile with these exits, could walk round
/// whoever stands on `taken`: a lane beside both tiles is open, and is clear beside that agent.
#[inline]
fn has_room_beside(
    board: &mut crate::agent::board::Board,
    (map, class): (&crate::path::NavMap, u8),
    exits: Exits,
    taken: Spot,
    direction: Direction,
) -> bool {
    let beyond = board.exits(map, class, taken);
    let is_sideways = |&side: &Direction| side != direction && side != opposite(direction);
    let mut sides = beyond.directions().filter(is_sideways);
    sides.any(|side| {
        exits.allows(side) && {
            let lane = board.beside(taken, beyond, side);
            board.is_clear(lane.cell)
        }
    })
}
