//! The steps that need nothing but an agent's body and the board, which are most of them.

use std::hint::black_box;

use super::board::{Board, Spot, TRANSITION, opposite};
use super::marks::members;
use super::{Body, Engine, Maps, Scratch, TICK};
use crate::tier::Tier;

/// For each heading, the directions an eighth of a turn to either side. Everyone tries the same
/// side first, so that opposing streams part into lanes.
const DODGES: [[u8; 2]; 16] = {
    let (ring, mut dodges, mut at) = ([0, 6, 2, 7, 1, 9, 3, 8], [[TRANSITION; 2]; 16], 0);
    while at < 8 {
        dodges[ring[at] as usize] = [ring[(at + 7) % 8], ring[(at + 1) % 8]];
        at += 1;
    }
    dodges
};

impl Body {
    /// The directions of a step that counts as the next on its heading. The last must be exact.
    #[inline(always)]
    pub(super) fn ways(&self) -> impl Iterator<Item = u8> + use<> {
        let [right, left] = DODGES[usize::from(self.heading % 16)];
        let count = if self.left > 1 { 3 } else { 1 };
        [self.heading, right, left].into_iter().take(count)
    }
}

/// Takes one of the steps that are left on the agent's heading, to a clear tile.
#[inline(always)]
fn advance(board: &mut Board, scratch: &mut Scratch, walker: (u32, &mut Body), to: Spot, end: u64) {
    let (agent, body) = walker;
    board.lift(body.cell);
    board.put(to.cell, agent);
    body.go_to(to);
    body.ready += u64::from(body.interval);
    body.left -= 1;
    if body.left == 0 {
        scratch.turning.push(agent);
    }
    if body.ready < end {
        scratch.again.push(agent);
    }
}

impl Engine {
    /// Moves the agents whose next tile is clear, and lists the others as hindered.
    #[inline(never)]
    pub(super) fn step_unhindered(&mut self, maps: Maps<'_>, tier: Tier) {
        let end = self.now() + TICK;
        let (board, scratch) = (&mut self.board, &mut self.scratch);
        let (walking, bodies) = (&self.walking[tier as usize], &mut self.bodies[..]);
        let mut from = 0;
        while let Some(first) = walking.next(from) {
            let index = first as usize / 64;
            from = (index + 1) * 64;
            let (due, mut stepped) = (walking.word(index) & !scratch.decided.word(index), 0);
            // These loads are independent, so their cache misses overlap as they cannot below.
            let ground = members(index, due).map(|agent| board.warm(&bodies[agent as usize]));
            black_box(ground.fold(0, |sum, it| sum ^ it));
            for agent in members(index, due) {
                let body = &mut bodies[agent as usize];
                if body.ready >= end {
                    continue;
                }
                let exits = board.exits(maps[usize::from(body.class)], body.class, body.spot());
                let to = exits
                    .allows(body.heading)
                    .then(|| board.beside(body.spot(), exits, body.heading));
                match to.filter(|to| board.is_clear(to.cell)) {
                    Some(to) => {
                        advance(board, scratch, (agent, body), to, end);
                        stepped |= 1 << (agent % 64);
                    }
                    None => scratch.hindered.push(agent),
                }
            }
            scratch.decided.insert_word(index, stepped);
            self.moved.insert_word(index, stepped);
        }
    }

    /// Moves the hindered agents whose tile has come free, or that can slip past or swap. One that
    /// dodges keeps its heading, in a lane beside its route, and steers when its steps run out.
    #[inline(never)]
    pub(super) fn dodge(&mut self, maps: Maps<'_>) {
        let (end, mut hindered) = (
            self.now() + TICK,
            std::mem::take(&mut self.scratch.hindered),
        );
        // A queue that was met from its tail is now met from its head.
        hindered.reverse();
        hindered.retain(|&agent| {
            if self.scratch.decided.contains(agent) {
                return false;
            }
            let Some((to, oncoming)) = self.opening(maps, agent) else {
                return true;
            };
            let from = self.bodies[agent as usize].spot();
            let mut step = |agent: u32, to| {
                let walker = (agent, &mut self.bodies[agent as usize]);
                advance(&mut self.board, &mut self.scratch, walker, to, end);
                self.scratch.decided.insert(agent);
                self.moved.insert(agent);
            };
            step(agent, to);
            if let Some(other) = oncoming {
                step(other, from);
                self.board.put(to.cell, agent);
            }
            false
        });
        self.scratch.hindered = hindered;
    }

    /// A tile that counts as the agent's next step, and that is clear or that an oncoming agent
    /// would trade for the agent's own.
    #[inline(always)]
    pub(super) fn opening(&mut self, maps: Maps<'_>, agent: u32) -> Option<(Spot, Option<u32>)> {
        let body = self.bodies[agent as usize];
        let exits = (self.board).exits(maps[usize::from(body.class)], body.class, body.spot());
        if !exits.allows(body.heading) {
            return None;
        }
        for direction in body.ways().filter(|&it| exits.allows(it)) {
            let to = self.board.beside(body.spot(), exits, direction);
            if self.board.is_clear(to.cell) {
                return Some((to, None));
            }
            let other = self.board.occupant(to.cell).filter(|_| self.settings.swaps);
            if other.is_some_and(|other| self.would_trade(maps, other, direction))
                && !(self.board.is_reserved(body.cell) || self.board.is_reserved(to.cell))
            {
                return Some((to, other));
            }
        }
        None
    }

    /// Whether the step against `direction` is due, and would count as this agent's next.
    #[inline(always)]
    fn would_trade(&mut self, maps: Maps<'_>, agent: u32, direction: u8) -> bool {
        if self.scratch.decided.contains(agent) {
            return false;
        }
        let (body, back) = (self.bodies[agent as usize], opposite(direction));
        let walks_in = |tier: Tier| {
            self.walking[tier as usize].contains(agent) && self.settings.period(tier) == Some(1)
        };
        body.ways().any(|it| it == back)
            && body.ready < self.now() + TICK
            && Tier::ALL.into_iter().rev().any(walks_in)
            && (self
                .board
                .exits(maps[usize::from(body.class)], body.class, body.spot()))
            .allows(back)
    }

    /// Steers the agents whose steps have run out.
    #[inline(never)]
    pub(super) fn turn(&mut self, maps: Maps<'_>) {
        let mut turning = std::mem::take(&mut self.scratch.turning);
        for batch in turning.chunks(64) {
            self.warm(batch.iter().copied());
            batch.iter().for_each(|&agent| self.turn_one(maps, agent));
        }
        turning.clear();
        self.scratch.turning = turning;
    }

    /// One in a lane turns where it is, if it can.
    #[inline]
    pub(super) fn turn_one(&mut self, maps: Maps<'_>, agent: u32) {
        let (mut pilot, body, mind) = self.pilot(maps, agent);
        if pilot.gait.is_diagonal() && body.tile != mind.leg.aim() {
            pilot.cut_corner(body, &mut mind.leg, &mind.route);
        }
        self.steer(maps, agent);
    }

    /// Loads what steering reads of these agents, so that the cache misses overlap.
    #[inline]
    pub(super) fn warm(&self, agents: impl Iterator<Item = u32>) {
        black_box(agents.fold(0, |sum, agent| {
            let mind = &self.minds[agent as usize];
            sum ^ mind.route.warm(mind.leg.to) ^ mind.stalls
        }));
    }
}
