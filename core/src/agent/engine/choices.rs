//! The steps that a hindered or pushed agent could take, and how good each is.

use super::board::{DIRECTIONS, Spot, TRANSITION};
use super::marks::members;
use super::steer::Pilot;
use super::{Engine, Maps};

/// A step that an agent could take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub to: Spot,
    pub direction: u8,
    pub retreat: bool,
    /// Whether it leads nearer as the crow flies, but perhaps into a pocket.
    pub is_sidestep: bool,
    /// Lower is better.
    pub score: u32,
}

/// Why an agent lists its choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Motive {
    /// It is its turn, and it would rather wait than lose ground.
    Advance,
    /// It backs out of a corridor, away from this cell.
    Withdraw(u32),
    /// This agent has claimed its tile.
    Yield(u32),
}

// What counts against a choice. Each outweighs those above it, and the length of a step.
const OCCUPIED: u32 = 16;
const IN_THE_WAY: u32 = 48;
pub(super) const RETREAT: u32 = 128;
const TRAP: u32 = 512;

impl Engine {
    #[inline]
    pub(super) fn list_choices(&mut self, maps: Maps<'_>, agent: u32, motive: Motive) {
        let (body, mind) = (self.bodies[agent as usize], &self.minds[agent as usize]);
        let (map, from) = (maps[usize::from(body.class)], body.spot());
        let gait = self.classes[usize::from(body.class)].gait;
        let (has_route, aim) = (mind.status.has_route(), mind.leg.aim());
        let steers = has_route && body.heading != TRANSITION;
        let way = self
            .board
            .between(body.tile, if steers { aim } else { body.tile });
        let exits = self.board.exits(map, body.class, from);
        // Ties fall differently in each tick, so that no dance repeats for good.
        let chooser = (
            agent,
            motive,
            body.heading,
            scramble(self.tick, mind.id.get()),
        );
        let losses = gait.losses(way);
        let gains = (0..)
            .zip(losses)
            .fold(0, |bits, (at, loss)| bits | u16::from(loss < 0) << at);
        let wanted = if motive == Motive::Advance {
            gains
        } else {
            u16::MAX
        };
        for direction in members(0, (exits.directions() & wanted).into()) {
            let to = self.board.beside(from, exits, direction as u8);
            self.offer(chooser, to, direction as u8, losses[direction as usize]);
        }
        if exits.has_transitions() || has_route && !steers {
            for step in map.steps(body.tile) {
                let is_next = has_route && !steers && step.to == aim;
                let way = self.board.between(body.tile, step.to);
                let direction = DIRECTIONS.iter().position(|&it| it == way);
                let is_walk = direction.is_some_and(|it| exits.allows(it as u8));
                // Nobody is pushed down a one-way drop.
                let is_way_out = motive != Motive::Advance
                    && !is_walk
                    && map.step_cost(step.to, body.tile).is_some();
                if is_next || is_way_out {
                    let to = self.board.spot(step.to);
                    self.offer(chooser, to, TRANSITION, if is_next { -14 } else { 14 });
                }
            }
        }
    }

    /// Lists one step of an agent, which has this motive, heading and luck.
    #[inline(always)]
    fn offer(&mut self, chooser: (u32, Motive, u8, u64), to: Spot, direction: u8, loss: i32) {
        let (agent, motive, heading, dice) = chooser;
        let retreat = loss >= 0 || matches!(motive, Motive::Withdraw(_));
        if motive == Motive::Withdraw(to.cell) || self.board.bars(to, agent) {
            return;
        }
        let on_course = direction == heading && !retreat;
        // Following one that goes the same way is as good as a free tile.
        let hinders = |other: u32| {
            let leads = || {
                self.bodies[other as usize].heading == direction
                    && self.minds[other as usize].status.has_route()
            };
            !(on_course && leads())
        };
        let occupied = self.board.occupant(to.cell).is_some_and(hinders);
        let length = if direction >= 6 { 14 } else { 10 };
        let score = u32::from(retreat) * RETREAT
            + u32::from(occupied) * OCCUPIED
            + ((length + loss).clamp(0, 28) as u32).div_ceil(2)
            + u32::from(!on_course);
        self.scratch.choices.push(Choice {
            to,
            direction,
            retreat,
            is_sidestep: !retreat && !on_course,
            score: score << 5 | (dice >> (5 * direction)) as u32 & 31,
        });
    }

    /// Marks down the choices that would have `agent` pushed again.
    #[inline]
    pub(super) fn mind_the_pusher(
        &mut self,
        maps: Maps<'_>,
        agent: u32,
        pusher: u32,
        first: usize,
    ) {
        let mind = &self.minds[pusher as usize];
        if !mind.status.has_route() {
            return;
        }
        let from = self.bodies[agent as usize].spot();
        let gait = self.classes[usize::from(self.bodies[pusher as usize].class)].gait;
        let aim = Pilot::aim_from(gait, &mind.leg, &mind.route, from.tile);
        let distance = gait.length(self.board.between(from.tile, aim));
        for at in first..self.scratch.choices.len() {
            let Choice { to, retreat, .. } = self.scratch.choices[at];
            if gait.length(self.board.between(to.tile, aim)) < distance {
                let trap = !self.settings.swaps && self.would_trap(maps, pusher, agent, from, to);
                let penalty = u32::from(retreat) * IN_THE_WAY + u32::from(trap) * TRAP;
                self.scratch.choices[at].score += penalty << 5;
            }
        }
    }
}

#[inline]
fn scramble(tick: u64, id: u64) -> u64 {
    let mixed = (tick ^ id.rotate_left(32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32)
        .wrapping_mul(0xd6e8_feb8_6659_fd93)
        .rotate_left(24)
}
