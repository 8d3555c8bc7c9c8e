//! Makes the routes of a group out of its leader's, so that one long search serves all.
//!
//! Where the ground allows it, a member walks the leader's route moved sideways, and the group
//! keeps its shape on the way. Otherwise it joins that route near its start and leaves it near its
//! end. One spread around each of those two tiles holds the ways of all members.

use super::desks::{Meter, Spreads, Turn};
use super::{Director, Stage};
use crate::agent::Status;
use crate::agent::compass::span;
use crate::agent::route::trace;
use crate::ids::AgentIndex;
use crate::path::{Measure, NavMap};
use crate::tile::Coord;

/// The steps by which the shared part begins beyond twice the group's radius.
const MARGIN: u32 = 4;
/// A member this far from its leader, beyond the radius of a loose square of them all, goes alone.
const FARTHEST: u32 = 16;
/// A spread gives up after so many tiles for each in a square of the steps that it has to cover.
const TILES_PER_SQUARE: u64 = 64;
/// A moved route may cost one of so many parts more than the leader's.
const DEARER_PARTS: u64 = 16;
/// The steps of a route that are priced in one unit of work.
const PRICED_PER_UNIT: u64 = 4;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Convoy {
    /// The leader's tile and route.
    trunk: Vec<Coord>,
    cost: u64,
    /// The steps at each end of it that members need not share.
    fringe: usize,
    /// Those that have no route yet, the next one last.
    members: Vec<AgentIndex>,
    /// Whether the next one is known not to be able to walk beside the leader.
    must_join: bool,
    /// The tiles that each spread has passed.
    passed: [u64; 2],
}

impl Director<'_> {
    /// Whether a member has a long enough way in common with its leader to wait for that.
    pub(super) fn can_share_the_way(
        &self,
        agent: AgentIndex,
        leader: AgentIndex,
        count: usize,
    ) -> bool {
        let radius = self.distance_from(agent, leader);
        let trip = self
            .standing(leader)
            .slot
            .map(|it| span(self.body(leader).tile, it));
        radius <= FARTHEST + 2 * count.isqrt() as u32
            && trip > Some(2 * radius + MARGIN)
            && !self.engine.settings().exact_routes
    }

    /// How far two members are apart, now or at their slots.
    fn distance_from(&self, agent: AgentIndex, leader: AgentIndex) -> u32 {
        let slots = self.standing(agent).slot.zip(self.standing(leader).slot);
        let now = span(self.body(agent).tile, self.body(leader).tile);
        now.max(slots.map_or(0, |(a, b)| span(a, b)))
    }

    pub(super) fn is_led_by(&self, agent: AgentIndex, leader: AgentIndex) -> bool {
        self.book.task(leader).is_some_and(|task| {
            task.standing.stage == Stage::Leading && task.group() == self.task(agent).group()
        })
    }

    fn awaits(&self, agent: AgentIndex, leader: AgentIndex) -> bool {
        let task = self.book.task(agent);
        task.is_some_and(|it| it.standing.stage == Stage::Awaiting(leader))
            && self.status(agent) != Status::Parked
            && self.body(agent).class == self.body(leader).class
    }

    /// Asks for the routes of the groups whose leaders have just got theirs.
    pub fn call_convoys(&mut self) {
        for leader in std::mem::take(&mut self.book.leaders) {
            let task = self.book.task(leader);
            if task.is_some_and(|it| it.standing.stage == Stage::Leading)
                && self.status(leader).has_route()
            {
                self.request(leader, super::desks::Desk::Groups);
            }
        }
    }

    pub(super) fn begin_convoy(
        &mut self,
        leader: AgentIndex,
        [inward, outward, _]: &mut Spreads,
        meter: &mut Meter,
    ) -> Convoy {
        let (map, body) = (self.map(leader), self.body(leader));
        let steps = trace(self.engine.board().compass(), body.tile, body.route.ahead());
        let trunk: Vec<_> = std::iter::once(body.tile)
            .chain(steps.map(|it| it.to))
            .collect();
        let members: Vec<_> = self
            .comrades(leader)
            .filter(|&it| self.awaits(it, leader))
            .collect();
        let radius = members
            .iter()
            .map(|&it| self.distance_from(it, leader))
            .max();
        let fringe =
            (2 * radius.unwrap_or(0) as usize + MARGIN as usize).min((trunk.len() - 1) / 2);
        inward.begin(map, Measure::CostTo);
        inward.seed(map, trunk[fringe]);
        outward.begin(map, Measure::CostFrom);
        outward.seed(map, trunk[trunk.len() - 1 - fringe]);
        meter.charge(trunk.len() as u64 / PRICED_PER_UNIT + members.len() as u64);
        let step_cost = |pair: &[Coord]| map.step_cost(pair[0], pair[1]);
        Convoy {
            cost: trunk
                .windows(2)
                .filter_map(step_cost)
                .map(|it| it.units())
                .sum(),
            trunk,
            fringe,
            members,
            must_join: false,
            passed: [0; 2],
        }
    }

    pub(super) fn resume_convoy(
        &mut self,
        leader: AgentIndex,
        convoy: &mut Convoy,
        spreads: &mut Spreads,
        meter: &mut Meter,
    ) -> Turn {
        let map = self.map(leader);
        while let Some(&agent) = convoy.members.last() {
            if !meter.has_room() {
                return Turn::Unfinished;
            }
            let slot = self
                .awaits(agent, leader)
                .then(|| self.standing(agent).slot);
            if let Some(slot) = slot.flatten() {
                let ends = [self.body(agent).tile, slot];
                let mut way = match std::mem::replace(&mut convoy.must_join, true) {
                    false => convoy.abreast(map, ends, meter),
                    true => None,
                };
                if way.is_none() {
                    if !convoy.cover(map, ends, spreads, meter) {
                        return Turn::Unfinished;
                    }
                    way = convoy.joined(map, ends, spreads);
                }
                // Without a way, it gets one from the planner.
                let way = way.unwrap_or_default();
                meter.charge(self.lead(agent, slot.into(), &way));
            }
            convoy.members.pop();
            convoy.must_join = false;
        }
        self.standing_mut(leader).stage = Stage::Going;
        Turn::Over
    }
}

impl Convoy {
    /// The leader's route moved to lead from one tile to another, if that is open and hardly dearer.
    fn abreast(
        &self,
        map: &NavMap,
        [start, end]: [Coord; 2],
        meter: &mut Meter,
    ) -> Option<Vec<Coord>> {
        let (first, own) = (self.trunk.first()?.to_array(), start.to_array());
        let offset = std::array::from_fn(|axis| own[axis].wrapping_sub(first[axis]));
        (self.trunk.last()?.offset(offset) == end).then_some(())?;
        let way: Vec<_> = self.trunk.iter().map(|it| it.offset(offset)).collect();
        meter.charge(way.len() as u64 / PRICED_PER_UNIT);
        let most = self.cost.saturating_add(self.cost / DEARER_PARTS);
        let pay =
            |left: u64, pair: &[Coord]| left.checked_sub(map.step_cost(pair[0], pair[1])?.units());
        way.windows(2).try_fold(most, pay).map(|_| way)
    }

    /// Grows each spread until it holds its end or gives up, and returns whether the budget lasted.
    fn cover(
        &mut self,
        map: &NavMap,
        ends: [Coord; 2],
        spreads: &mut Spreads,
        meter: &mut Meter,
    ) -> bool {
        let limit = (self.fringe as u64)
            .saturating_pow(2)
            .saturating_mul(TILES_PER_SQUARE);
        for ((spread, end), passed) in spreads.iter_mut().zip(ends).zip(&mut self.passed) {
            let mut is_covered = spread.has_reached(map, end);
            while !is_covered && *passed < limit {
                if !meter.has_room() {
                    return false;
                }
                let Some(reached) = spread.next(map) else {
                    break;
                };
                spread.pass(map, reached);
                meter.charge(1);
                (*passed, is_covered) = (*passed + 1, reached.tile == end);
            }
        }
        true
    }

    /// The way onto the leader's route, along it, and off it again.
    fn joined(
        &self,
        map: &NavMap,
        [start, end]: [Coord; 2],
        spreads: &Spreads,
    ) -> Option<Vec<Coord>> {
        let mut way: Vec<_> = spreads[0].way_back(map, start).collect();
        let mut last: Vec<_> = spreads[1].way_back(map, end).collect();
        way.pop().zip(last.pop())?;
        way.extend(
            self.trunk
                .get(self.fringe..self.trunk.len().checked_sub(self.fringe)?)?,
        );
        way.extend(last.into_iter().rev());
        Some(way)
    }
}
