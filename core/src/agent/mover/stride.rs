//! The steps that need nothing but an agent's body and the board, which are most of them.

use super::Walk;
use super::choices::Move;
use super::step_time::advance_clock;
use crate::agent::board::Spot;
use crate::agent::compass::{Direction, FIRST_DIAGONAL, NOWHERE, opposite};
use crate::agent::table::{TICK, members};
use crate::ids::{AgentIndex, Id};
use crate::path::Moves;
use crate::path::topology::hex;

impl Walk<'_> {
    /// Moves the agents whose next tile is clear, and lists the others as hindered. So it does those
    /// that are alert, as only they have a status or a setback to keep up to date.
    #[inline(never)]
    pub(super) fn step_unhindered(&mut self) {
        let (table, board, scratch) = (&mut *self.table, &mut *self.board, &mut self.mover.scratch);
        // Without swaps, a diagonal step has to be checked against those that cross it, and
        // among teams against the enemies beside it. On hexes no steps cross.
        let may_cross = self.settings.swaps && !table.bearings().has_teams();
        let unchecked = if may_cross || self.settings.hexes.is_some() {
            NOWHERE
        } else {
            FIRST_DIAGONAL
        };
        let (end, mut from) = (self.end, 0);
        while let Some(first) = table.agenda().due().next(from) {
            let index = first.index() / 64;
            from = (index + 1) * 64;
            let excused = scratch.decided.word(index) | table.bearings().irregular().word(index);
            let due = table.agenda().due().word(index) & !excused;
            // These loads are independent, so their cache misses overlap as they cannot below.
            let mut turning = 0;
            for agent in members(index, due) {
                let body = table.body(agent);
                board.prefetch_step(body.class, body.cell, body.route.next());
                turning |= u64::from(body.route.may_turn()) << (agent.index() % 64);
            }
            table.prefetch_routes(members(index, turning));
            let mut stepped = 0;
            for agent in members(index, due) {
                let body = table.body_mut(agent);
                if body.ready >= end {
                    scratch.resting.push(agent);
                    continue;
                }
                let (map, direction) = (self.maps[usize::from(body.class)], body.route.next());
                let exits = board.exits(map, body.class, body.spot());
                let is_plain = exits.allows(direction) && direction < unchecked && body.alert == 0;
                let to = is_plain.then(|| board.beside(body.spot(), exits, direction));
                let Some(to) = to.filter(|to| board.is_clear(to.cell)) else {
                    scratch.hindered.push(agent);
                    continue;
                };
                board.lift(body.cell);
                board.put(to.cell, agent);
                let left = body.tile;
                body.go_to(to);
                body.route.step();
                body.frustration = body.frustration.saturating_sub(1);
                body.heading = direction;
                advance_clock(table, map, agent, left, direction);
                let body = table.body(agent);
                stepped |= 1 << (agent.index() % 64);
                if body.route.len() == 0 || body.ready >= end + TICK {
                    scratch.resting.push(agent);
                } else if body.ready < end {
                    scratch.again.push(agent);
                }
            }
            scratch.decided.insert_word(index, stepped);
            table.outbox_mut().moved_mut().insert_word(index, stepped);
        }
        while let Some(agent) = self.mover.scratch.resting.pop() {
            self.go_on(agent);
        }
    }

    /// Moves the hindered agents whose tile has come free, or that can swap or slip past without
    /// losing a step.
    #[inline(never)]
    pub(super) fn slip_past(&mut self) {
        let mut hindered = std::mem::take(&mut self.mover.scratch.hindered);
        // A queue that was met from its tail is now met from its head.
        hindered.reverse();
        self.in_turn::<true>(&hindered, |walk, agent| {
            if !walk.mover.scratch.decided.contains(agent) {
                walk.slip(agent, 0);
            }
        });
        hindered.retain(|&agent| !self.mover.scratch.decided.contains(agent));
        self.mover.scratch.hindered = hindered;
    }

    /// Takes the next step, or a dodge that adds at most so many steps, if either needs nobody to
    /// make way. Returns whether it did.
    #[inline(always)]
    pub(super) fn slip(&mut self, agent: AgentIndex, most_delay: u8) -> bool {
        let (from, next) = (
            self.table.body(agent).spot(),
            self.table.body(agent).route.next(),
        );
        let exits = self.exits(agent, from);
        if !exits.allows(next) {
            return false;
        }
        let [right, left] = dodges(self.map(agent).moves(), next);
        for direction in [next, right, left]
            .into_iter()
            .filter(|&it| exits.allows(it))
        {
            let to = self.board.beside(from, exits, direction);
            let other = match self.board.is_clear(to.cell) {
                true => None,
                false => match self.oncoming(agent, from, to, opposite(direction)) {
                    None => continue,
                    other => other,
                },
            };
            if self.is_flanked(agent, from, direction) {
                continue;
            }
            let Some(step) = self.free_step(agent, direction, to, most_delay) else {
                continue;
            };
            if let Some(other) = other {
                let Some(back) = self.free_step(other, opposite(direction), from, most_delay)
                else {
                    continue;
                };
                self.take(other, back);
            } else if self.try_cross(from, step) {
                self.board.lift(from.cell);
            } else {
                continue;
            }
            self.take(agent, step);
            return true;
        }
        false
    }

    #[inline(always)]
    fn take(&mut self, agent: AgentIndex, step: Move) {
        self.board.put(step.to.cell, agent);
        self.mover.scratch.decided.insert(agent);
        self.commit(agent, step);
    }

    /// An agent's step in a direction that is its next or a dodge, if that adds at most so many
    /// steps. If it minds costs it has to add none, and cost less than waiting.
    #[inline(always)]
    fn free_step(
        &mut self,
        agent: AgentIndex,
        direction: Direction,
        to: Spot,
        most_delay: u8,
    ) -> Option<Move> {
        if direction == self.table.body(agent).route.next() {
            return Some(Move::along(to, direction));
        }
        let exits = self.exits(agent, self.table.body(agent).spot());
        let bend = match self.map(agent).is_weighted() && !self.dodges_freely(agent, exits) {
            false => self.find_lane(agent, direction, to, (0, most_delay))?,
            true => {
                let (bend, loss) = self.find_bend(agent, direction, to)?;
                (bend.delay() == 0 && loss < self.step_price(agent)).then_some(bend)?
            }
        };
        Some(Move::aside(to, direction, bend))
    }

    /// The agent on `at`, if it may swap with `agent` on `own`, and that step in the
    /// direction `back` is due and is its next or a dodge.
    #[inline(always)]
    fn oncoming(
        &mut self,
        agent: AgentIndex,
        own: Spot,
        at: Spot,
        back: Direction,
    ) -> Option<AgentIndex> {
        let other = self
            .board
            .occupant(at.cell)
            .filter(|_| self.settings.swaps)?;
        if self.mover.scratch.decided.contains(other) {
            return None;
        }
        let (ready, next) = (
            self.table.body(other).ready,
            self.table.body(other).route.next(),
        );
        ((next == back || dodges(self.map(other).moves(), next).contains(&back))
            && ready < self.end
            && (self.table.bearings().are_plain() || self.are_equals(agent, other))
            && !(self.board.is_reserved(own.cell) || self.board.is_reserved(at.cell))
            && self.exits(other, at).allows(back))
        .then_some(other)
    }
}

/// The two directions that turn least from one. Everyone tries the same side first, so that
/// opposing streams part into lanes.
#[inline(always)]
pub(super) fn dodges(moves: Moves, direction: Direction) -> [Direction; 2] {
    const fn around(ring: &[Direction]) -> [[Direction; 2]; 16] {
        let (count, mut dodges, mut at) = (ring.len(), [[NOWHERE; 2]; 16], 0);
        while at < count {
            dodges[ring[at] as usize] = [ring[(at + count - 1) % count], ring[(at + 1) % count]];
            at += 1;
        }
        dodges
    }
    static DODGES: [[[Direction; 2]; 16]; 2] =
        [around(&[0, 6, 2, 7, 1, 9, 3, 8]), around(&hex::RING)];
    DODGES[usize::from(moves == Moves::Hex)][usize::from(direction % 16)]
}
