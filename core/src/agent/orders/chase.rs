//! Going after an entity that may move: a followed one, or a claimed item.

use super::director::Moment;
use super::geometry::beeline;
use super::{Director, Shortfall, Stage};
use crate::agent::compass::{TRANSITION, span};
use crate::agent::route::trace;
use crate::agent::table::TICK;
use crate::agent::{EventKind, Failure, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::Goal;
use crate::tile::Coord;

/// The most steps of a target's route that its chaser aims ahead. Aiming at the tile that the
/// target is about to leave, even a faster chaser would end every tick two tiles behind.
const MOST_LEAD: u64 = 8;
/// A chaser keeps its route until the target has strayed by one of so many parts of the gap.
const SLACK_PARTS: u32 = 3;

/// What a chaser remembers of its target.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Chase {
    /// The tile that it heads for.
    pub aim: Coord,
    /// The nearest that the target has come to that tile.
    nearest: u32,
    /// Whether the target is an agent, whose own tile cannot be had.
    pub is_solid: bool,
    /// The target's row at the last look, if it is an agent. This only saves a lookup.
    #[cfg_attr(feature = "serde", serde(skip))]
    row: Option<AgentIndex>,
}

impl Chase {
    pub fn to(aim: Coord) -> Self {
        Self {
            aim,
            ..Self::default()
        }
    }
}

/// Where a target is.
#[derive(Clone, Copy)]
pub(super) struct Quarry {
    pub tile: Coord,
    pub agent: Option<AgentIndex>,
}

impl Director<'_> {
    pub(super) fn follow(&mut self, agent: AgentIndex, target: Option<EntityId>, moment: Moment) {
        let Some(target) = target else {
            return self.fail(agent, Failure::TargetGone);
        };
        let quarry = match self.locate_for(agent, target) {
            Ok(quarry) if quarry.agent != Some(agent) => quarry,
            Ok(_) => return self.fail(agent, Failure::FollowsItself),
            Err(failure) => return self.fail(agent, failure),
        };
        if moment == Moment::BeforePlanning {
            self.keep_pace_with(agent, quarry);
        }
        self.chase(agent, target, quarry, moment);
    }

    pub(super) fn keep_pace_with(&mut self, agent: AgentIndex, quarry: Quarry) {
        let gap = span(self.body(agent).tile, quarry.tile).saturating_sub(self.reach(agent));
        // Across a stair or a portal, the way can be shorter than the straight line.
        let gap = match self.status(agent).has_route() {
            true => gap.min(self.body(agent).route.len() as u32),
            false => gap,
        };
        self.quicken(
            agent,
            quarry.agent,
            gap.saturating_sub(self.leg(agent).within),
        );
    }

    /// As [`locate`](Self::locate), but of a large target it gives the tile nearest to the chaser.
    #[inline]
    pub(super) fn locate_for(
        &mut self,
        chaser: AgentIndex,
        id: EntityId,
    ) -> Result<Quarry, Failure> {
        let mut quarry = self.recall(chaser, id)?;
        if let Some(target) = quarry.agent.filter(|&it| self.reach(it) > 0) {
            let body = self.engine.footprint(target, quarry.tile);
            let [here, min, max] =
                [self.body(chaser).tile, body.min(), body.max()].map(Coord::to_array);
            quarry.tile = [0, 1, 2]
                .map(|axis| here[axis].clamp(min[axis], max[axis]))
                .into();
        }
        Ok(quarry)
    }

    /// How far an agent's body extends from its own tile.
    #[inline]
    fn reach(&self, agent: AgentIndex) -> u32 {
        self.engine
            .board()
            .footprint(self.body(agent).class)
            .reach()
    }

    /// As [`locate`](Self::locate), by what a chaser remembers if it can.
    #[inline]
    fn recall(&mut self, chaser: AgentIndex, id: EntityId) -> Result<Quarry, Failure> {
        let table = self.engine.table();
        let is_it = |&row: &AgentIndex| table.live().contains(row) && table.record(row).id == id;
        if let Some(row) = self.standing(chaser).chase.row.filter(is_it) {
            let (tile, agent) = (table.tile(row).ok_or(Failure::TargetAway)?, Some(row));
            return Ok(Quarry { tile, agent });
        }
        let quarry = self.locate(id)?;
        self.standing_mut(chaser).chase.row = quarry.agent;
        Ok(quarry)
    }

    /// An agent is where the board has it, and any other entity where its position says.
    pub(super) fn locate(&mut self, id: EntityId) -> Result<Quarry, Failure> {
        let handle = self.sight.find(id).ok_or(Failure::TargetGone)?;
        let agent = self.engine.table().find(handle);
        let tile = match agent {
            Some(agent) => self.engine.table().tile(agent),
            None => *(self.glances.entry(id)).or_insert_with(|| self.sight.tile(handle)),
        };
        let tile = tile.ok_or(Failure::TargetAway)?;
        Ok(Quarry { tile, agent })
    }

    pub(super) fn chase(
        &mut self,
        agent: AgentIndex,
        id: EntityId,
        quarry: Quarry,
        moment: Moment,
    ) {
        let (standing, status) = (*self.standing(agent), self.status(agent));
        let is_short = standing.shortfall != Shortfall::None;
        let was_in_contact = standing.stage == Stage::Done && !is_short;
        // One that stopped by its route's length stays for as long as the target does.
        let has_stayed =
            was_in_contact && status == Status::Arrived && standing.chase.aim == quarry.tile;
        let is_in_reach = has_stayed || self.is_in_reach(agent, quarry);
        let is_leaving = || quarry.agent.is_some_and(|it| self.status(it).has_route());
        match moment {
            Moment::AfterMoving if is_in_reach => {
                self.stop_by(agent, quarry);
                if !was_in_contact {
                    self.finish_leg(agent, EventKind::Contact(id));
                }
            }
            Moment::BeforePlanning if is_in_reach && (was_in_contact || !is_leaving()) => {
                self.stop_by(agent, quarry);
                self.standing_mut(agent).stage = match was_in_contact {
                    true => Stage::Done,
                    false => Stage::Going,
                };
            }
            Moment::BeforePlanning => {
                if was_in_contact
                    || self.is_astray(agent, quarry)
                    || self.has_come_within_reach(agent)
                {
                    self.aim_at(agent, quarry);
                }
            }
            Moment::AfterMoving if standing.ticket != 0 => {}
            Moment::AfterMoving if status == Status::Unreachable => self.make_do(agent),
            Moment::AfterMoving if status == Status::Arrived && is_short => {
                if standing.stage != Stage::Done {
                    self.finish_leg(agent, EventKind::FellShort(self.body(agent).tile));
                }
            }
            // `Arrived` would say that it is in contact.
            Moment::AfterMoving if status == Status::Arrived => {
                self.standing_mut(agent).stage = Stage::Fresh;
                self.engine.hold(self.maps, agent);
            }
            Moment::AfterMoving if was_in_contact => self.standing_mut(agent).stage = Stage::Fresh,
            Moment::AfterMoving => {}
        }
    }

    /// Whether the target is so few steps away as the leg asks, in a straight walk or on the route.
    #[inline]
    fn is_in_reach(&self, agent: AgentIndex, quarry: Quarry) -> bool {
        let (body, map) = (self.body(agent), self.map(agent));
        let within = self.leg(agent).within.max(quarry.agent.is_some().into());
        if span(body.tile, quarry.tile) > within.saturating_add(self.reach(agent)) {
            return false;
        }
        let is_beside = |tile| Goal::Beside(quarry.tile).is_met(map, tile);
        if body.tile == quarry.tile || within > 0 && is_beside(body.tile) {
            return true;
        }
        let Some(more) = (within as usize).checked_sub(1) else {
            return false;
        };
        let compass = self.engine.board().compass();
        let mut route = trace(compass, body.tile, body.route.ahead()).take(more);
        route.any(|step| is_beside(step.to))
            || (beeline(map, compass, body.tile, quarry.tile).take(more)).any(is_beside)
    }

    fn stop_by(&mut self, agent: AgentIndex, quarry: Quarry) {
        let standing = self.standing_mut(agent);
        let has_moved = std::mem::replace(&mut standing.chase.aim, quarry.tile) != quarry.tile;
        (standing.shortfall, standing.ticket) = (Shortfall::None, 0);
        if has_moved || self.status(agent) != Status::Arrived {
            // If it has to make way, any tile beside the target will do.
            let (here, beside) = (self.body(agent).tile, Goal::Beside(quarry.tile));
            let is_beside = beside.is_met(self.map(agent), here);
            (self.engine).halt(
                self.maps,
                agent,
                if is_beside { beside } else { here.into() },
            );
        }
    }

    /// Whether an agent's goal no longer does for where its target is.
    #[inline]
    fn is_astray(&mut self, agent: AgentIndex, quarry: Quarry) -> bool {
        let gap = span(self.body(agent).tile, quarry.tile);
        let (status, left) = (self.status(agent), self.body(agent).route.len() as u32);
        let is_walking = |it| self.status(it) == Status::Following;
        let is_walking = quarry.agent.is_some_and(is_walking);
        let standing = self.standing_mut(agent);
        let off = span(quarry.tile, standing.chase.aim);
        standing.chase.nearest = standing.chase.nearest.min(off) * u32::from(is_walking);
        let slack = match status {
            Status::Following | Status::Waiting => gap.min(left) / SLACK_PARTS,
            Status::Planning => gap / SLACK_PARTS,
            _ => 0,
        };
        standing.ticket == 0
            && (matches!(standing.stage, Stage::Fresh | Stage::Failed)
                || off > standing.chase.nearest.saturating_add(slack))
    }

    fn aim_at(&mut self, agent: AgentIndex, quarry: Quarry) {
        let lead = quarry
            .agent
            .map(|it| self.lead_on(agent, it) - self.body(it).tile);
        let aim = lead.map_or(quarry.tile, |it| quarry.tile + it);
        let standing = self.standing_mut(agent);
        (standing.chase.aim, standing.chase.nearest) = (aim, span(aim, quarry.tile));
        standing.chase.is_solid = quarry.agent.is_some();
        if standing.stage == Stage::Failed || standing.shortfall == Shortfall::None {
            standing.stage = Stage::Fresh;
        }
        let goal = self.wanted_goal(agent);
        self.head_for(agent, goal);
    }

    /// The tile on which a chaser can expect to find a target that is walking away from it.
    fn lead_on(&self, agent: AgentIndex, target: AgentIndex) -> Coord {
        let (here, body) = (self.body(agent).tile, self.body(target));
        if body.status() != Status::Following {
            return body.tile;
        }
        let [own, its] = [agent, target].map(|it| self.engine.step_time(self.maps, it));
        let gap = u64::from(span(here, body.tile).saturating_sub(1));
        let is_due = body.ready < self.engine.table().now() + TICK;
        let until_caught = (gap * own).checked_div(its.saturating_sub(own));
        let lead = until_caught.map_or(MOST_LEAD, |it| it.clamp(is_due.into(), MOST_LEAD));
        let (map, compass) = (self.map(agent), self.engine.board().compass());
        let steps = trace(compass, body.tile, body.route.ahead()).take(lead as usize);
        let away = steps.take_while(|it| {
            it.direction != TRANSITION
                && span(here, it.to) >= span(here, it.from)
                && map.step_cost(it.from, it.to).is_some()
        });
        away.last().map_or(body.tile, |it| it.to)
    }
}
