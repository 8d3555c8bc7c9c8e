//! Moves far agents seldom, by many steps at a time.
//!
//! A batch checks every step against the map. It passes another agent only where there is room to
//! walk round it, and ends on a free tile. An agent gets an extra turn in the very tick in which it
//! comes to its goal, a stair or a [jam](super::jams), and takes single steps while it is hindered.

use super::Walk;
use super::step_time::advance_clock;
use super::stride::dodges;
use crate::agent::Status;
use crate::agent::board::{Board, Exits, Spot};
use crate::agent::compass::{Direction, TRANSITION, opposite};
use crate::agent::route::Bend;
use crate::agent::table::TICK;
use crate::ids::{AgentIndex, Id};
use crate::path::{Moves, NavMap};
use crate::tile::Coord;

/// Why a batch ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    /// It took the steps that were due, as far as there was a free tile to rest on.
    OnTime,
    /// Its next step has to be a single one.
    Hindered,
}

/// A free tile on which a batch can end.
#[derive(Clone, Copy)]
struct Landing {
    at: Spot,
    steps: usize,
    /// The direction of the last of those steps.
    heading: Direction,
    /// How the route goes on, if that step is a dodge.
    bend: Option<Bend>,
}

impl Walk<'_> {
    /// Moves the far agents whose turn it is. Those that stay due then take a single step.
    pub(super) fn walk_far(&mut self) {
        let mut agents = std::mem::take(&mut self.mover.scratch.listed);
        agents.extend(self.table.agenda().due().common(self.table.far()));
        self.in_turn::<false>(&agents, Self::take_far_turn);
        agents.clear();
        self.mover.scratch.listed = agents;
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
        let ready = body.ready.saturating_sub(self.table.owed(agent));
        let earliest = first.max(ready / TICK);
        // Agents take turns 64 at a time, which keeps their rows together.
        let phase = agent.index() as u64 / 64 % period;
        let regular = earliest + (phase + period - earliest % period) % period;

        let due = self.steps_within(agent, (regular + 1) * TICK - ready);
        let ahead = &body.route.ahead()[..due.min(body.route.len())];
        let stair = ahead.iter().position(|&it| it == TRANSITION);
        let event = self
            .mover
            .jams
            .first_on(compass, body.tile, ahead)
            .or(stair);
        let event = event.unwrap_or(body.route.len().saturating_sub(1));
        match event < due {
            true => first.max((ready + self.time_of(agent, event)) / TICK),
            false => regular,
        }
    }

    /// Takes up to `most` of the steps that are due before `until`.
    fn take_batch(&mut self, agent: AgentIndex, until: u64, most: usize) -> Stop {
        let owed = std::mem::take(self.table.owed_mut(agent));
        let body = self.table.body_mut(agent);
        body.ready = body.ready.saturating_sub(owed);
        let most = body.route.len().min(most);
        let time = until.saturating_sub(body.ready);
        let due = self.steps_within(agent, time).min(most);
        let (landing, stop) = self.rehearse(agent, due);
        let Some(landing) = landing else {
            return if due == 0 { stop } else { Stop::Hindered };
        };

        self.shift(agent, landing.at);
        let (map, before_last) = (self.map(agent), self.time_of(agent, landing.steps - 1));
        let left = (self.board.compass()).step(landing.at.tile, opposite(landing.heading));
        let body = self.table.body_mut(agent);
        body.go_to(landing.at);
        body.ready += before_last;
        advance_clock(self.table, map, agent, left, landing.heading);
        let body = self.table.body_mut(agent);
        body.heading = landing.heading;
        body.frustration = body
            .frustration
            .saturating_sub(landing.steps.min(255) as u8);
        let along = landing.steps - usize::from(landing.bend.is_some());
        if body.route.skip(along) | landing.bend.is_some_and(|it| body.route.bend(it)) {
            (body.stuck, body.alert) = (0, 0);
        }
        if landing.bend.is_some() {
            self.note_dodge(agent);
        }
        self.table.outbox_mut().moved_mut().insert(agent);
        self.table.set_status(agent, Status::Following);
        stop
    }

    /// Finds the farthest free tile that an agent comes to within so many steps of its route.
    #[inline]
    fn rehearse(&mut self, agent: AgentIndex, steps: usize) -> (Option<Landing>, Stop) {
        let (body, map, is_nimble) = (
            self.table.body(agent),
            self.map(agent),
            self.can_be_nimble(agent),
        );
        let (start, class, ahead) = (body.spot(), body.class, &body.route.ahead()[..steps]);
        let jam = (self.mover.jams).first_on(self.board.compass(), start.tile, ahead);
        let (mut at, mut free, mut taken) = (start, start, 0);
        let (are_plain, is_irregular) =
            (self.table.bearings().are_plain(), self.is_irregular(agent));
        let mut stop = jam.map_or(Stop::OnTime, |_| Stop::Hindered);
        let (way, mut walked) = (&ahead[..jam.unwrap_or(steps)], 0);
        // Whoever stands on the goal is not passed.
        let easy = way.len().min(body.route.len().saturating_sub(1)) * usize::from(are_plain);
        let passes_others = is_nimble && self.settings.step_aside;
        while walked < way.len() {
            if walked < easy {
                let rest = &way[walked..easy];
                let [end, clear] =
                    self.board
                        .run_over((class, start.cell), at.cell, rest, passes_others);
                let compass = self.board.compass();
                let tile = compass.walk(at.tile, &rest[..clear.1]);
                if clear.1 > 0 {
                    (free.tile, free.cell, taken) = (tile, clear.0, walked + clear.1);
                }
                (at.tile, at.cell) = (compass.walk(tile, &rest[clear.1..end.1]), end.0);
                walked += end.1;
            }
            let Some(&heading) = way.get(walked) else {
                break;
            };
            walked += 1;
            let exits = self.board.exits(map, class, at);
            if !exits.allows(heading) {
                stop = Stop::Hindered;
                break;
            }
            let from = at;
            at = self.board.beside(from, exits, heading);
            if !are_plain && !self.may_pass(agent, from, heading, at) {
                stop = Stop::Hindered;
                break;
            } else if self.board.is_clear(at.cell) || at.cell == start.cell || is_irregular {
                (free, taken) = (at, walked);
            } else if self.is_fixture(at, agent) || walked == body.route.len() {
                stop = Stop::Hindered;
                break;
            } else if !has_room_beside(self.board, (map, class), exits, at, heading, is_nimble) {
                let period = self.table.period(agent).unwrap_or(1);
                let stride = (u64::from(period) * TICK).div_ceil(self.table.plain_step_time(agent));
                let stride = stride.min(period.into()) as u32;
                (self.mover.jams).note_standstill(self.board.compass(), at.tile, stride);
                stop = Stop::Hindered;
                break;
            }
        }
        let on_route = ahead[..taken].last().map(|&heading| Landing {
            at: free,
            steps: taken,
            heading,
            bend: None,
        });
        // A dodge can stand for two steps, and must not end the route. Nor may it be the whole batch,
        // or the agent could dodge to and fro for ever in front of one that it ought to push.
        let may_dodge = steps > 1 && steps + 2 <= body.route.len();
        match stop == Stop::OnTime && taken < steps && may_dodge {
            true => (self.land_aside(agent, at.tile, steps).or(on_route), stop),
            false => (on_route, stop),
        }
    }

    /// Whether a batch may go on over a step. It passes none but equals, so the same agents stop
    /// each other in every tier.
    fn may_pass(&self, agent: AgentIndex, from: Spot, heading: Direction, to: Spot) -> bool {
        if self.is_irregular(agent) {
            return self.is_open(agent, from, heading, to);
        }
        let other = self.board.occupant(to.cell).filter(|&it| it != agent);
        other.is_none_or(|it| self.are_equals(agent, it)) && !self.is_flanked(agent, from, heading)
    }

    /// A dodge in place of the last of so many steps, which ends on a tile that is `taken`.
    /// Stopping short instead would pack a stream into a clump.
    fn land_aside(&mut self, agent: AgentIndex, taken: Coord, steps: usize) -> Option<Landing> {
        let last = self.table.body(agent).route.ahead()[steps - 1];
        let from = self.board.compass().step(taken, opposite(last));
        let from = self.spot(agent, from);
        let exits = self.exits(agent, from);
        self.dodges_freely(agent, exits).then_some(())?;
        let dodges = dodges(self.map(agent).moves(), last).into_iter();
        dodges.filter(|&it| exits.allows(it)).find_map(|heading| {
            let at = self.board.beside(from, exits, heading);
            (self.board.is_clear(at.cell) && !self.is_flanked(agent, from, heading))
                .then_some(())?;
            let bend = Some(self.find_lane(agent, heading, at, (steps - 1, 1))?);
            Some(Landing {
                at,
                steps,
                heading,
                bend,
            })
        })
    }
}

/// Whether an agent that steps in `direction`, from a tile with these exits, could walk round
/// whoever stands on `taken`: a lane beside both tiles is open, and is clear beside that agent.
/// A nimble one gets through any crowd where the ground is open, and through none where it is not.
#[inline(always)]
fn has_room_beside(
    board: &mut Board,
    (map, class): (&NavMap, u8),
    exits: Exits,
    taken: Spot,
    direction: Direction,
    is_nimble: bool,
) -> bool {
    let beyond = board.exits(map, class, taken);
    let is_nimble = is_nimble && !beyond.is_steep();
    let is_sideways = |&side: &Direction| match map.moves() {
        // A hex's other two sides lead back, to tiles that are not beside the way ahead.
        Moves::Hex => dodges(Moves::Hex, direction).contains(&side),
        _ => side != direction && side != opposite(direction),
    };
    let mut sides = beyond.directions().filter(is_sideways);
    let has_room = |side| {
        let lane = board.beside(taken, beyond, side);
        exits.allows(side)
            && match is_nimble {
                true => board.exits(map, class, lane).is_open(),
                false => board.is_clear(lane.cell),
            }
    };
    is_nimble && beyond.is_open() || sides.any(has_room)
}
