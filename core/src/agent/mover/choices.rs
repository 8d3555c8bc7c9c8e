//! The steps that a hindered or pushed agent could take, and how good each is.

use super::Walk;
use crate::agent::board::Spot;
use crate::agent::compass::{Direction, TRANSITION, opposite};
use crate::agent::route::{Bend, trace};
use crate::ids::AgentIndex;
use crate::path::topology::DIRECTIONS;
use crate::path::{Cost, Moves};

/// One step, and what it does to the route.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: Spot,
    pub direction: Direction,
    pub course: Course,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Course {
    /// It is the route's next step.
    Along,
    Aside(Bend),
    /// It leads aside, with about this delay. Its bend is found only if it is chosen.
    Unbent(u8),
    /// The agent has to come back by the same way, if it has a route or a goal to hold.
    Away,
}

impl Move {
    #[inline]
    pub fn along(to: Spot, direction: Direction) -> Self {
        Self::new(to, direction, Course::Along)
    }

    #[inline]
    pub fn aside(to: Spot, direction: Direction, bend: Bend) -> Self {
        Self::new(to, direction, Course::Aside(bend))
    }

    #[inline]
    fn new(to: Spot, direction: Direction, course: Course) -> Self {
        Self {
            to,
            direction,
            course,
        }
    }

    /// How many more steps the trip takes for it.
    #[inline]
    pub fn delay(self) -> u8 {
        match self.course {
            Course::Along => 0,
            Course::Aside(bend) => bend.delay(),
            Course::Unbent(delay) => delay,
            Course::Away => 2,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub step: Move,
    /// Lower is better.
    pub score: i64,
}

/// Why an agent lists its choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Motive {
    /// It is its turn, and it would rather wait than lose ground.
    Advance,
    /// It is its turn, and waiting for the slow agent ahead would take longer than going round.
    Overtake,
    /// It backs out of a corridor, away from this cell.
    Withdraw(u32),
    /// This agent has claimed its tile.
    Yield(AgentIndex),
}

/// The score of losing the cost of one step. The weights below were tuned on the crowd scenes.
const STEP: i64 = 16;
/// An agent that makes way loses at most this much, doubled for each turn that the pusher has lost.
const DEAREST_YIELD: i64 = 16 * STEP;
/// Each step of delay, on top of its cost.
const DELAY: i64 = 4;
/// A tile whose occupant heads across the step. One that heads the same way counts for nothing.
const CROSSING: i64 = 4;
/// A tile whose occupant heads against the step.
const ONCOMING: i64 = 6;
/// A step back onto the tile that the pusher wants next.
const IN_THE_WAY: i64 = 12;
/// A choice that would shut the agent in, in front of its pusher.
const TRAP: i64 = 8 * STEP;
/// The low bits of a score, which break ties by chance.
const CHANCE_BITS: u32 = 5;

impl Walk<'_> {
    /// Appends the next step of an agent's route, if that is a choice. Returns whether it is so
    /// good that the others, which are dear to work out, can wait until it has failed.
    #[inline]
    pub(super) fn list_next_step(&mut self, agent: AgentIndex, motive: Motive) -> bool {
        let listed = self.mover.scratch.choices.len();
        if let Some(to) = self.ahead(agent) {
            self.offer(
                agent,
                motive,
                Move::along(to, self.table.body(agent).route.next()),
                0,
            );
        }
        let choice = self.mover.scratch.choices.get(listed);
        choice.is_some_and(|it| it.score >> CHANCE_BITS <= 0)
    }

    /// Appends the other choices of an agent in a chain that `root` began.
    #[inline]
    pub(super) fn list_other_steps(&mut self, root: AgentIndex, agent: AgentIndex, motive: Motive) {
        let body = self.table.body(agent);
        let (from, next, has_route) = (body.spot(), body.route.next(), body.status().has_route());
        let (exits, unit) = (self.exits(agent, from), self.step_price(agent));
        let moves = self.map(agent).moves();
        let dodges_freely = self.dodges_freely(agent, exits) && next < TRANSITION;
        let waited = self.table.body(root).stuck.min(32);
        let (most_delay, most_loss) = match motive {
            Motive::Advance if self.table.body(agent).route.is_guided() => (0, STEP / 2 - 1),
            Motive::Advance => (u8::from(waited > 0), STEP * (1 + i64::from(waited)) - 1),
            _ => (u8::MAX, DEAREST_YIELD << waited),
        };
        for direction in exits.directions().filter(|&it| it != next) {
            let to = self.board.beside(from, exits, direction);
            let leads_back = along(moves, direction, next) < 0;
            if leads_back && matches!(motive, Motive::Advance | Motive::Overtake) {
                continue;
            }
            let occupant = self.board.occupant(to.cell);
            if occupant.is_some_and(|it| self.mover.scratch.decided.contains(it)) {
                continue;
            }
            let (step, loss) = if !has_route {
                let price = self.tile_cost(agent, to.tile) * Cost::STRAIGHT.units() as i64;
                (Move::new(to, direction, Course::Away), price)
            } else if dodges_freely {
                let (delay, loss) = by_angle(along(moves, direction, next));
                (
                    Move::new(to, direction, Course::Unbent(delay)),
                    loss * unit / STEP,
                )
            } else if let Some((bend, loss)) = self.find_bend(agent, direction, to) {
                (Move::aside(to, direction, bend), loss)
            } else {
                continue;
            };
            let loss = loss * STEP / unit;
            if step.delay() <= most_delay && loss <= most_loss {
                self.offer(agent, motive, step, loss);
            }
        }
        if exits.has_transitions() && !matches!(motive, Motive::Advance | Motive::Overtake) {
            let (map, planned) = (self.map(agent), self.next_tile(agent, 0));
            for step in map.steps(from.tile).filter(|it| Some(it.to) != planned) {
                let is_walk = exits.allows(self.board.compass().direction(from.tile, step.to));
                // Nobody is pushed down a one-way drop.
                if !is_walk && map.step_cost(step.to, from.tile).is_some() {
                    let step = Move::new(self.spot(agent, step.to), TRANSITION, Course::Away);
                    self.offer(agent, motive, step, 3 * STEP);
                }
            }
        }
    }

    /// Finds the bend of a step that was listed without one, if it has one that is no worse.
    #[inline]
    pub(super) fn bent(&mut self, agent: AgentIndex, step: Move, is_pushed: bool) -> Option<Move> {
        let Course::Unbent(delay) = step.course else {
            return Some(step);
        };
        let most_delay = if is_pushed { u8::MAX } else { delay };
        let bend = self.find_lane(agent, step.direction, step.to, (0, most_delay))?;
        Some(Move::aside(step.to, step.direction, bend))
    }

    /// Lists one step, with what counts against it besides its own loss.
    #[inline]
    fn offer(&mut self, agent: AgentIndex, motive: Motive, step: Move, loss: i64) {
        if motive == Motive::Withdraw(step.to.cell)
            || self.board.bars(step.to, agent)
            || self.is_flanked(agent, self.table.body(agent).spot(), step.direction)
        {
            return;
        }
        let mut score = loss + i64::from(!matches!(step.course, Course::Along));
        score += DELAY * i64::from(step.delay());
        if let Some(other) = self.board.occupant(step.to.cell) {
            let next = self.table.body(other).route.next();
            score += match next {
                _ if step.direction == TRANSITION => CROSSING,
                _ if next == step.direction => 0,
                _ if next == opposite(step.direction) => ONCOMING,
                _ => CROSSING,
            };
        }
        if let Motive::Yield(pusher) = motive {
            score += self.hindrance(agent, pusher, step);
        }
        if self.leaves_its_goal(agent, step.to.tile) {
            score += 2 * STEP;
        }
        // Ties fall differently in each tick, so that no dance repeats for good.
        let dice = scramble(self.table.tick(), agent) >> (CHANCE_BITS * u32::from(step.direction));
        let score = score << CHANCE_BITS | (dice % (1 << CHANCE_BITS)) as i64;
        self.mover.scratch.choices.push(Choice { step, score });
    }

    /// What counts against a step that would have the agent pushed again.
    #[inline]
    fn hindrance(&mut self, agent: AgentIndex, pusher: AgentIndex, step: Move) -> i64 {
        let from = self.table.body(agent).spot();
        let is_on_course = self.next_tile(pusher, 0) == Some(from.tile);
        if !is_on_course || self.next_tile(pusher, 1) != Some(step.to.tile) {
            return 0;
        }
        let is_trap = !self.settings.swaps && self.would_trap(pusher, agent, from, step.to);
        i64::from(step.delay() > 0) * IN_THE_WAY + i64::from(is_trap) * TRAP
    }

    /// The tile that an agent's route enters after so many other steps.
    #[inline]
    pub(super) fn next_tile(&self, agent: AgentIndex, after: usize) -> Option<crate::tile::Coord> {
        let body = self.table.body(agent);
        let mut steps = trace(self.board.compass(), body.tile, body.route.ahead());
        steps.nth(after).map(|step| step.to)
    }

    /// The tile of an agent's next step, if the map allows that step.
    #[inline]
    pub(super) fn ahead(&mut self, agent: AgentIndex) -> Option<Spot> {
        let body = self.table.body(agent);
        let (from, next) = (body.spot(), body.route.next());
        if next == TRANSITION {
            let to = self.next_tile(agent, 0)?;
            self.map(agent).step_cost(from.tile, to)?;
            return Some(self.spot(agent, to));
        }
        let exits = self.exits(agent, from);
        exits
            .allows(next)
            .then(|| self.board.beside(from, exits, next))
    }

    /// The step that takes an agent to a tile and lets it come back, if there is one.
    pub(super) fn step_to(&mut self, agent: AgentIndex, to: Spot) -> Option<Move> {
        let (body, map) = (self.table.body(agent), self.map(agent));
        let (from, next) = (body.spot(), body.route.next());
        map.step_cost(from.tile, to.tile)?;
        if self.next_tile(agent, 0) == Some(to.tile) {
            return Some(Move::along(to, next));
        }
        map.step_cost(to.tile, from.tile)?;
        let direction = self.board.compass().direction(from.tile, to.tile);
        let is_walk = self.exits(agent, from).allows(direction);
        let direction = if is_walk { direction } else { TRANSITION };
        Some(Move::new(to, direction, Course::Away))
    }
}

/// How far one step leads along another: a multiple of their scalar product.
#[inline]
fn along(moves: Moves, step: Direction, other: Direction) -> i32 {
    let [step, other] =
        [step, other].map(|it| DIRECTIONS.get(usize::from(it)).copied().unwrap_or_default());
    let square: i32 = (0..3).map(|axis| step[axis] * other[axis]).sum();
    match moves {
        // The axes of hexes are 60° apart.
        Moves::Hex => 2 * square + step[0] * other[1] + step[1] * other[0],
        _ => square,
    }
}

/// The usual delay and loss of a step off a route over open ground, which its angle decides.
#[inline]
fn by_angle(along: i32) -> (u8, i64) {
    match along {
        1.. => (0, STEP / 4),
        0 => (1, STEP),
        _ => (2, 2 * STEP),
    }
}

#[inline]
fn scramble(tick: u64, agent: AgentIndex) -> u64 {
    let mixed = (tick ^ u64::from(agent.get()) << 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32)
        .wrapping_mul(0xd6e8_feb8_6659_fd93)
        .rotate_left(24)
}
