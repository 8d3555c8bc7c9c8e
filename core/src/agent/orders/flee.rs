//! Keeping away from threats, by the steps that they would have to walk.
//!
//! One spread finds the tiles that are *in danger*. A second goes out from the agent over those
//! that it can pass well before any threat, until it comes to a *refuge* outside them. A third
//! counts the room behind that refuge: if there is little, it is a dead end, and the second goes on.

use super::chase::Quarry;
use super::desks::{Desk, Meter, Spreads, Turn};
use super::director::Moment;
use super::order::Aim;
use super::{Director, Stage};
use crate::agent::compass::{Direction, span};
use crate::agent::route::trace;
use crate::agent::{EventKind, Failure, Status};
use crate::ids::AgentIndex;
use crate::path::{Measure, NavMap};
use crate::tile::{Bounds, Coord};

/// The ticks between two looks for threats, of an agent that stands.
const WATCH_PERIOD: u64 = 2;
/// The same for one that is running or is cornered, whose looks are much dearer.
const FLIGHT_PERIOD: u64 = 4;
/// An agent runs so many steps farther than it has to, or each step of a threat would start it again.
const MARGIN: u32 = 4;
/// A tile can be passed if every threat is so many steps from it by then, and so not beside it.
const BERTH: u32 = 2;
/// The steps of its route that a running agent checks in a look: twice what a usual one takes until the next.
const STEPS_CHECKED: usize = 8;
/// A refuge is no dead end if it has at least so many tiles behind it, and twice the square of the
/// distance to keep.
const LEAST_ROOM: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Phase {
    /// Looks for portals through which a far threat could be near.
    Scouting,
    Gathering,
    Danger,
    Escape,
    /// Counts the tiles behind a refuge.
    Room(Coord, u64),
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Flight {
    phase: Phase,
    start: Coord,
    /// The tiles around which threats matter.
    centres: Vec<Coord>,
    /// The best tile so far, after its steps from danger and the room behind it.
    best: (u32, u64, Coord),
}

enum Verdict {
    Safe,
    RunTo(Coord),
}

impl Director<'_> {
    pub(super) fn flee(&mut self, agent: AgentIndex, moment: Moment) {
        let (standing, status) = (*self.standing(agent), self.status(agent));
        let has_stopped = matches!(status, Status::Arrived | Status::Unreachable);
        if standing.stage == Stage::Going && has_stopped {
            // Only the next look can tell whether it is safe here.
            self.engine.hold(self.maps, agent);
        }
        if moment == Moment::AfterMoving {
            return;
        }
        let is_due = match standing.stage {
            Stage::Done => self.is_due(agent, WATCH_PERIOD),
            Stage::Failed => self.is_due(agent, FLIGHT_PERIOD),
            Stage::Going => {
                self.quicken(agent, None, 0);
                self.is_due(agent, FLIGHT_PERIOD) || self.body(agent).route.len() <= 1
            }
            _ => {
                self.engine.hold(self.maps, agent);
                true
            }
        };
        let needs_index = matches!(
            self.leg(agent).aim,
            Aim::Flee {
                categories: 1..,
                ..
            }
        );
        if is_due && (!needs_index || self.sight.can_survey(self.engine.table().handle(agent))) {
            self.request(agent, Desk::Watch);
        }
    }

    pub(super) fn begin_flight(&mut self, agent: AgentIndex, [scout, ..]: &mut Spreads) -> Flight {
        let (map, start) = (self.map(agent), self.body(agent).tile);
        let mut phase = Phase::Gathering;
        if map.has_transitions() {
            scout.begin(map, Measure::StepsTo);
            scout.seed(map, start);
            phase = Phase::Scouting;
        }
        Flight {
            phase,
            start,
            centres: vec![start],
            best: (0, 0, start),
        }
    }

    pub(super) fn resume_flight(
        &mut self,
        agent: AgentIndex,
        flight: &mut Flight,
        spreads: &mut Spreads,
        meter: &mut Meter,
    ) -> Turn {
        let (map, Aim::Flee { steps, .. }) = (self.map(agent), &self.leg(agent).aim) else {
            return Turn::Over;
        };
        let (steps, mut verdict) = (*steps, None);
        while verdict.is_none() && meter.has_room() {
            meter.charge(1);
            verdict = match flight.phase {
                Phase::Gathering => self.gather(agent, flight, spreads, meter),
                _ => flight.advance(map, steps, spreads),
            };
        }
        let stage = self.standing(agent).stage;
        match verdict {
            None => return Turn::Unfinished,
            Some(Verdict::Safe) if stage == Stage::Done => {}
            Some(Verdict::Safe) if stage == Stage::Going && self.status(agent).has_route() => {}
            Some(Verdict::Safe) => {
                self.engine
                    .halt(self.maps, agent, self.body(agent).tile.into());
                self.finish_leg(agent, EventKind::Escaped);
            }
            Some(Verdict::RunTo(tile)) if tile == flight.start => {
                self.fail(agent, Failure::Cornered)
            }
            Some(Verdict::RunTo(tile)) => {
                let mut way: Vec<_> = spreads[1].way_back(map, tile).collect();
                way.reverse();
                meter.charge(self.lead(agent, tile.into(), &way));
            }
        }
        Turn::Over
    }

    /// Starts the spread of danger from the threats that matter, if any may be too near.
    fn gather(
        &mut self,
        agent: AgentIndex,
        flight: &mut Flight,
        [danger, escape, room]: &mut Spreads,
        meter: &mut Meter,
    ) -> Option<Verdict> {
        let (order, leg) = (self.order(agent), self.standing(agent).leg as usize);
        let Aim::Flee {
            ref entities,
            categories,
            steps,
        } = order.legs[leg].aim
        else {
            return Some(Verdict::Safe);
        };
        let (own, reach) = (
            self.engine.table().record(agent).id,
            steps.saturating_add(MARGIN).saturating_mul(2),
        );
        let others = entities
            .iter()
            .filter_map(|it| it.id().filter(|&id| id != own));
        let mut threats: Vec<_> = others
            .filter_map(|id| match self.locate(id).ok()? {
                Quarry {
                    agent: Some(it), ..
                } => self.engine.whereabouts(self.maps, it),
                quarry => Some(quarry.tile),
            })
            .collect();
        let mut looks = entities.len();
        for &centre in flight.centres.iter().filter(|_| categories != 0) {
            let (table, area) = (self.engine.table(), Bounds::tile(centre).grown(reach));
            self.sight.survey(categories, area, &mut |it| {
                looks += 1;
                if it.id != own && self.sight.is_in(it.handle, categories) {
                    threats.extend(
                        table
                            .find(it.handle)
                            .map_or(Some(it.tile), |it| self.engine.whereabouts(self.maps, it)),
                    );
                }
            });
        }
        meter.charge(2 * looks as u64);
        let is_within = |tile, most| flight.centres.iter().any(|&it| span(it, tile) < most);
        if !threats.iter().any(|&it| is_within(it, steps)) {
            return Some(Verdict::Safe);
        }
        threats.retain(|&it| is_within(it, reach));
        if self.is_getting_away(agent, &threats) {
            return Some(Verdict::Safe);
        }
        threats.sort_unstable();
        let (map, compass) = (self.map(agent), self.engine.board().compass());
        for spread in [&mut *danger, &mut *escape, room] {
            spread.begin(map, Measure::StepsFrom);
        }
        for tile in threats {
            danger.seed(map, tile);
            // A bird over water is as near as the shore beside it.
            for direction in map.moves().directions().filter(|_| !map.is_passable(tile)) {
                danger.seed(map, compass.step(tile, direction as Direction));
            }
        }
        escape.seed(map, flight.start);
        flight.phase = Phase::Danger;
        None
    }

    /// Whether a running agent is nearer than every threat to each of its next tiles, even if no wall
    /// were in their way. It then needs no new search.
    fn is_getting_away(&self, agent: AgentIndex, threats: &[Coord]) -> bool {
        let (body, compass) = (self.body(agent), self.engine.board().compass());
        let mut ahead = trace(compass, body.tile, body.route.ahead()).take(STEPS_CHECKED);
        let is_ours = |to| threats.iter().all(|&it| span(it, to) > span(body.tile, to));
        self.standing(agent).stage == Stage::Going
            && body.status() == Status::Following
            && body.route.len() > 1
            && ahead.all(|step| is_ours(step.to))
    }
}

impl Flight {
    /// Looks at one more tile, for an agent that has to keep so many `steps` away.
    #[inline]
    fn advance(&mut self, map: &NavMap, steps: u32, spreads: &mut Spreads) -> Option<Verdict> {
        let ([danger, escape, room], radius) = (spreads, steps.saturating_add(MARGIN));
        match self.phase {
            Phase::Scouting => match danger.next(map).filter(|it| it.steps() < steps) {
                Some(reached) => {
                    let before = danger.way_back(map, reached.tile).nth(1);
                    if before.is_some_and(|it| span(it, reached.tile) > 1) {
                        self.centres.push(reached.tile);
                    }
                    danger.pass(map, reached);
                }
                None => self.phase = Phase::Gathering,
            },
            Phase::Gathering => {}
            Phase::Danger => {
                let reached = danger.next(map);
                let is_past = reached.is_none_or(|it| it.steps() >= steps);
                if is_past && danger.steps(map, self.start).is_none_or(|it| it >= steps) {
                    return Some(Verdict::Safe);
                }
                match reached {
                    Some(reached) if reached.steps() + 1 < radius => danger.pass(map, reached),
                    Some(_) => {}
                    None => self.phase = Phase::Escape,
                }
            }
            Phase::Escape => {
                let Some(reached) = escape.next(map) else {
                    return Some(Verdict::RunTo(self.best.2));
                };
                let berth = danger.steps(map, self.start).unwrap_or(0).min(BERTH);
                match danger.steps(map, reached.tile) {
                    Some(away) if away >= reached.steps() + berth => {
                        self.offer(away, 0, reached.tile);
                        escape.pass(map, reached);
                    }
                    None if !room.has_reached(map, reached.tile) => {
                        room.seed(map, reached.tile);
                        self.phase = Phase::Room(reached.tile, 0);
                    }
                    _ => {}
                }
            }
            Phase::Room(refuge, tiles) => match room.next(map) {
                _ if tiles >= LEAST_ROOM.max(u64::from(steps).pow(2).saturating_mul(2)) => {
                    return Some(Verdict::RunTo(refuge));
                }
                Some(reached) if danger.has_reached(map, reached.tile) => {}
                Some(reached) => {
                    room.pass(map, reached);
                    self.phase = Phase::Room(refuge, tiles + 1);
                }
                None => {
                    self.offer(radius, tiles, refuge);
                    self.phase = Phase::Escape;
                }
            },
        }
        None
    }

    fn offer(&mut self, away: u32, room: u64, tile: Coord) {
        if (away, room) > (self.best.0, self.best.1) {
            self.best = (away, room, tile);
        }
    }
}
