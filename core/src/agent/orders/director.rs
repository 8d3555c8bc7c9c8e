//! Looks at tasks twice in a tick, and does what all kinds of order have in common.

use std::sync::Arc;

use foldhash::HashMap;

use super::claim::Shelves;
use super::desks::Desk;
use super::order::{Aim, Leg, Target, is_no_goal};
use super::{OrderBook, Shortfall, Sight, Stage, Standing, Task, pinned};
use crate::agent::engine::Engine;
use crate::agent::table::Body;
use crate::agent::{EventKind, Failure, Maps, Status};
use crate::ids::{AgentIndex, EntityId};
use crate::path::{Goal, NavMap};
use crate::tile::Coord;
use crate::trace::span;

/// The ticks between two looks at whether a goal that an agent fell short of has come within reach.
const REACH_PERIOD: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    /// Goals are set now, so that the planner can answer them in this tick.
    BeforePlanning,
    /// Outcomes are reported now, so that they are true of where the tick leaves everyone.
    AfterMoving,
}

/// The orders at work, with the parts that they may touch.
pub(in crate::agent) struct Director<'a> {
    pub(super) book: &'a mut OrderBook,
    pub(super) engine: &'a mut Engine,
    pub(super) maps: Maps<'a>,
    pub(super) sight: &'a mut dyn Sight,
    /// What has been read from the host in this tick.
    pub(super) shelves: Shelves,
    pub(super) glances: HashMap<EntityId, Option<Coord>>,
    routes_given: usize,
}

impl<'a> Director<'a> {
    pub fn new(
        book: &'a mut OrderBook,
        engine: &'a mut Engine,
        maps: Maps<'a>,
        sight: &'a mut dyn Sight,
    ) -> Self {
        Self {
            book,
            engine,
            maps,
            sight,
            shelves: Shelves::default(),
            glances: HashMap::default(),
            routes_given: 0,
        }
    }

    /// Gives agents their goals, and asks for the searches that this takes.
    pub fn direct(&mut self) {
        span!("tierra::agents::direct");
        self.engine.settle(self.maps);
        self.look_at_all(Moment::BeforePlanning);
        self.set_paces();
    }

    /// Reports what the tick has brought each task, in place of the events about its plain goals.
    pub fn review(&mut self) {
        span!("tierra::agents::review");
        self.engine.settle(self.maps);
        self.book.leaders.clear();
        let mut earlier = std::mem::take(self.engine.table_mut().outbox_mut().events_mut());
        self.look_at_all(Moment::AfterMoving);
        let table = self.engine.table();
        earlier.retain(|&(_, handle, kind)| {
            let agent = || table.find(handle).filter(|&it| self.book.has_task(it));
            match kind {
                EventKind::Arrived(_) => agent().is_none(),
                EventKind::Unreachable(_) => {
                    agent().is_none_or(|it| table.body(it).status() == Status::Unreachable)
                }
                _ => true,
            }
        });
        let events = self.engine.table_mut().outbox_mut().events_mut();
        earlier.append(events);
        *events = earlier;
    }

    fn look_at_all(&mut self, moment: Moment) {
        let mut from = 0;
        while let Some(agent) = (self.book.busy).next_outside(self.engine.table().queuing(), from) {
            from = agent.get() as usize + 1;
            self.look_at(agent, moment);
        }
    }

    #[inline]
    fn look_at(&mut self, agent: AgentIndex, moment: Moment) {
        match self.status(agent) {
            Status::Parked => return self.suspend(agent),
            // Putting an agent down asks for a route, even if its order has given it no goal.
            Status::Planning
                if self.engine.has_no_goal(agent) && self.engine.is_planned_for(agent) =>
            {
                self.engine.hold(self.maps, agent);
                let standing = self.standing_mut(agent);
                if standing.stage == Stage::Failed {
                    standing.stage = Stage::Fresh;
                }
            }
            Status::Unreachable if self.standing(agent).claim.is_some() => self.lose_claim(agent),
            _ => {}
        }
        if moment == Moment::BeforePlanning && self.standing(agent).leg > 0 {
            self.release_if_taken(agent);
        }
        if self.task(agent).has_handles && !self.pin(agent) {
            return self.fail(agent, Failure::UntrackedTarget);
        }
        match self.leg(agent).aim {
            Aim::Goal(_) => self.go(agent, moment),
            Aim::Follow(ref target) => self.follow(agent, target.id(), moment),
            Aim::Flee { .. } => self.flee(agent, moment),
            Aim::Claim(categories) => self.fetch(agent, categories, moment),
            Aim::March { .. } => self.march(agent, moment),
        }
    }

    /// Swaps an order's handles for ids, and returns whether its present leg has none left.
    fn pin(&mut self, agent: AgentIndex) -> bool {
        let order = pinned(&self.task(agent).order, self.sight);
        let task = self.task_mut(agent);
        (task.has_handles, task.order) = (order.has_handles(), order);
        let is_handle = |it: &Target| matches!(it, Target::Handle(_));
        !task.leg().aim.targets().iter().any(is_handle)
    }

    /// An agent that is off the board holds no claim, and takes its leg up again when it is back.
    fn suspend(&mut self, agent: AgentIndex) {
        self.lose_claim(agent);
        let standing = self.standing_mut(agent);
        standing.ticket = 0;
        if standing.stage != Stage::Done {
            standing.stage = Stage::Fresh;
        }
    }

    /// A leg that has a goal of its own.
    fn go(&mut self, agent: AgentIndex, moment: Moment) {
        let (standing, within) = (*self.standing(agent), self.leg(agent).within);
        let is_going = standing.stage == Stage::Going && standing.ticket == 0;
        if moment == Moment::BeforePlanning {
            let is_fresh = standing.stage == Stage::Fresh && standing.ticket == 0;
            if is_fresh || self.has_come_within_reach(agent) {
                let goal = self.wanted_goal(agent);
                self.head_for(agent, goal);
            }
            if within > 1 && standing.stage != Stage::Done {
                let left = self.body(agent).route.len() as u32;
                self.quicken(agent, None, left.saturating_sub(within));
            }
        }
        if !is_going {
            return;
        }
        // The goal of a leg to one tile is beside that tile, which is one step short already.
        let is_short = matches!(self.leg(agent).aim, Aim::Goal(Goal::Tile(_)));
        let left = self.body(agent).route.len() as u64 + u64::from(is_short);
        let is_near = self.status(agent).has_route()
            && within > 0
            && left <= within.into()
            && standing.shortfall == Shortfall::None;
        let here = self.body(agent).tile;
        if is_near {
            self.engine.halt(self.maps, agent, here.into());
        }
        match self.status(agent) {
            _ if moment == Moment::BeforePlanning => {}
            Status::Arrived if standing.shortfall != Shortfall::None => {
                self.finish_leg(agent, EventKind::FellShort(here))
            }
            Status::Arrived if self.next_leg(agent).is_some() => {
                self.finish_leg(agent, EventKind::Waypoint(standing.leg))
            }
            Status::Arrived => self.finish_leg(agent, EventKind::Arrived(here)),
            Status::Unreachable => self.make_do(agent),
            _ => {}
        }
    }

    /// The plain goal that the present leg would like to have.
    pub(super) fn wanted_goal(&self, agent: AgentIndex) -> Goal {
        let leg = self.leg(agent);
        let tile = match leg.aim {
            Aim::Goal(Goal::Tile(tile)) => tile,
            Aim::Goal(ref goal) => return goal.clone(),
            _ => self.standing(agent).chase.aim,
        };
        match leg.within > 0 || self.standing(agent).chase.is_solid {
            true => Goal::Beside(tile),
            false => Goal::Tile(tile),
        }
    }

    /// Sends an agent to a goal, or towards it if its leg allows that and the goal is out of reach.
    pub(super) fn head_for(&mut self, agent: AgentIndex, goal: Goal) {
        let falls_short = self.leg(agent).or_closest
            && !matches!(self.leg(agent).aim, Aim::Claim(_))
            && !is_no_goal(&goal)
            && goal.index_work() == 0
            && !self.map(agent).may_reach(self.body(agent).tile, &goal);
        if falls_short {
            return self.seek_closest(agent, Shortfall::ByRegions);
        }
        let is_moving = !matches!(self.leg(agent).aim, Aim::Goal(_));
        let standing = self.standing_mut(agent);
        (standing.stage, standing.shortfall) = (Stage::Going, Shortfall::None);
        standing.ticket = 0;
        match is_no_goal(&goal) {
            true => self.fail(agent, Failure::EmptyGoal),
            false => self.engine.aim(self.maps, agent, goal, is_moving),
        }
    }

    /// Has an agent for which the planner has found no route go as near as it can, if it may.
    pub(super) fn make_do(&mut self, agent: AgentIndex) {
        use Failure::{BlockedGoal, NoPath, OutOfBounds};
        let record = self.engine.table().record(agent);
        let is_final = matches!(
            self.engine.table().failure(agent),
            Some(NoPath | BlockedGoal | OutOfBounds(_))
        );
        if is_final && self.leg(agent).or_closest {
            let may_reach = |goal| self.map(agent).may_reach(self.body(agent).tile, goal);
            let shortfall = match record.goal.as_ref().is_some_and(may_reach) {
                true => Shortfall::BySearch,
                false => Shortfall::ByRegions,
            };
            self.engine.table_mut().forget_failure(agent);
            self.seek_closest(agent, shortfall);
        }
    }

    fn seek_closest(&mut self, agent: AgentIndex, shortfall: Shortfall) {
        let standing = self.standing_mut(agent);
        standing.shortfall = shortfall;
        // One that has come as near to a moving target as it could stays until there is news.
        if standing.stage == Stage::Fresh || self.status(agent) == Status::Unreachable {
            self.engine.hold(self.maps, agent);
        }
        self.request(agent, Desk::Short);
    }

    /// Whether the goal that an agent falls short of may be reached after all.
    pub(super) fn has_come_within_reach(&self, agent: AgentIndex) -> bool {
        self.standing(agent).shortfall == Shortfall::ByRegions
            && self.is_due(agent, REACH_PERIOD)
            && (self.map(agent)).may_reach(self.body(agent).tile, self.wanted_goal(agent))
    }

    fn next_leg(&self, agent: AgentIndex) -> Option<u32> {
        let (order, next) = (&self.task(agent).order, self.standing(agent).leg + 1);
        // One leg over and over would end in every tick, unless it is for a new item each time.
        let repeats = order.repeats && (next > 1 || matches!(order.legs[0].aim, Aim::Claim(_)));
        match (next as usize) < order.legs.len() {
            true => Some(next),
            false => repeats.then_some(0),
        }
    }

    /// Reports the end of an agent's leg, and has it begin the next, if there is one.
    pub(super) fn finish_leg(&mut self, agent: AgentIndex, event: EventKind) {
        self.engine.table_mut().emit(agent, event);
        let Some(leg) = self.next_leg(agent) else {
            return self.standing_mut(agent).stage = Stage::Done;
        };
        if leg == 0 {
            self.release(agent);
        }
        self.set_slot(agent, None);
        let standing = self.standing_mut(agent);
        *standing = Standing {
            leg,
            claim: standing.claim,
            ..Standing::default()
        };
        self.engine.hold(self.maps, agent);
        // Each leg is a trip of its own, or a patrol would come to outrank everyone.
        let tick = self.engine.table().tick();
        self.engine.table_mut().body_mut(agent).since = tick as u32;
    }

    /// Stops an agent that cannot do as it is told, and tells the game unless that knows.
    pub(super) fn fail(&mut self, agent: AgentIndex, failure: Failure) {
        let standing = self.standing_mut(agent);
        (standing.stage, standing.ticket) = (Stage::Failed, 0);
        self.engine.fail(self.maps, agent, failure);
    }

    /// Whether it is an agent's turn to do what it does once in so many ticks.
    pub(super) fn is_due(&self, agent: AgentIndex, period: u64) -> bool {
        (self.engine.table().tick() + u64::from(agent.get())).is_multiple_of(period)
    }

    /// Sends an agent to `goal` by a way that a search has found, and returns the work.
    pub(super) fn lead(&mut self, agent: AgentIndex, goal: Goal, way: &[Coord]) -> u64 {
        self.standing_mut(agent).stage = Stage::Going;
        let effort = self.engine.lead(self.maps, agent, goal, way);
        self.routes_given += effort.answered;
        effort.work
    }

    pub fn routes_given(&self) -> usize {
        self.routes_given
    }

    pub fn engine(&mut self) -> &mut Engine {
        self.engine
    }

    #[inline]
    pub(super) fn task(&self, agent: AgentIndex) -> &Task {
        self.book.task(agent).expect("the agent has a task")
    }

    #[inline]
    fn task_mut(&mut self, agent: AgentIndex) -> &mut Task {
        self.engine.table_mut().queuing_mut().remove(agent);
        let task = self.book.tasks[agent].as_mut();
        task.expect("the agent has a task")
    }

    pub(super) fn order(&self, agent: AgentIndex) -> Arc<super::Order> {
        self.task(agent).order.clone()
    }

    #[inline]
    pub(super) fn leg(&self, agent: AgentIndex) -> &Leg {
        self.task(agent).leg()
    }

    #[inline]
    pub(super) fn standing(&self, agent: AgentIndex) -> &Standing {
        &self.task(agent).standing
    }

    #[inline]
    pub(super) fn standing_mut(&mut self, agent: AgentIndex) -> &mut Standing {
        &mut self.task_mut(agent).standing
    }

    #[inline]
    pub(super) fn body(&self, agent: AgentIndex) -> &Body {
        self.engine.table().body(agent)
    }

    #[inline]
    pub(super) fn status(&self, agent: AgentIndex) -> Status {
        self.body(agent).status()
    }

    /// The map of an agent that is on the board.
    #[inline]
    pub(super) fn map(&self, agent: AgentIndex) -> &'a NavMap {
        self.maps[usize::from(self.body(agent).class)]
    }
}
