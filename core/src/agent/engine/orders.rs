//! When the orders run, and all that they may do to an agent.

use std::sync::Arc;

use super::Engine;
use crate::agent::orders::{Director, Given, Order, OrderBook, Sight, is_no_goal, no_goal};
use crate::agent::planner::{Effort, Steps};
use crate::agent::route::trace;
use crate::agent::rule::{is_held, is_shut};
use crate::agent::table::{Arrival, Notice, Progress};
use crate::agent::{Failure, Maps, Status};
use crate::ids::AgentIndex;
use crate::path::{Goal, GoalKey};
use crate::tile::{Bounds, Coord};

/// The orders' searches leave the planner one of so many parts of the budget, if it has requests.
const PARTS_IF_BUSY: u64 = 2;
/// The same if it has none yet.
const PARTS_IF_IDLE: u64 = 8;
/// No search for agents looks more tiles than this beyond the area that it is about.
const LONGEST_LAG: u32 = 32;

impl Engine {
    pub fn book(&self) -> Option<&OrderBook> {
        self.book.as_deref()
    }

    pub fn book_mut(&mut self) -> &mut OrderBook {
        self.book.get_or_insert_default()
    }

    /// Takes what an agent's `Destination` asks for beyond its first goal. It changes that goal, and
    /// whether it is new, to what [`update`](Self::update) has to be told.
    #[inline]
    pub fn receive(
        &mut self,
        agent: AgentIndex,
        order: Option<Arc<Order>>,
        (goal, is_new): (&mut Option<Goal>, &mut bool),
    ) {
        self.table.queuing_mut().remove(agent);
        let is_changed = match order {
            None => self.book.as_mut().is_some_and(|book| book.cancel(agent)),
            Some(order) => {
                let given = match (*is_new, self.table.body(agent).status()) {
                    (false, _) => Given::Before,
                    (true, Status::Unreachable) => Given::AfterFailure,
                    (true, _) => Given::Anew,
                };
                *is_new = self.book_mut().receive(agent, order, given);
                if !*is_new {
                    goal.clone_from(&self.table.record(agent).goal);
                }
                *is_new
            }
        };
        if is_changed {
            // The goal that it had was a task's, so an equal one is new all the same.
            (*is_new, self.table.record_mut(agent).arrival) = (true, Arrival::Holding);
        }
    }

    fn direct<R: Default>(
        &mut self,
        maps: Maps<'_>,
        sight: &mut dyn Sight,
        body: impl FnOnce(&mut Director<'_>) -> R,
    ) -> R {
        let Some(mut book) = self.book.take_if(|it| it.is_in_use()) else {
            return R::default();
        };
        let result = body(&mut Director::new(&mut book, self, maps, sight));
        self.book = Some(book);
        result
    }

    /// Spends one tick's budget on the orders' searches and on planning. If `time_passes`, it also
    /// takes the steps that are due, and ends the tick.
    pub fn run(&mut self, maps: Maps<'_>, sight: &mut dyn Sight, time_passes: bool) -> Effort {
        self.catch_up(maps);
        let whole = self.settings.budget;
        let (spent, led) = self.direct(maps, sight, |director| {
            director.direct();
            let engine = director.engine();
            engine.catch_up(maps);
            engine.settle(maps);
            let parts = match engine.planner.is_idle() {
                true => PARTS_IF_IDLE,
                false => PARTS_IF_BUSY,
            };
            (
                director.work(whole - whole / parts),
                director.routes_given(),
            )
        });
        let (mover, settings) = (&mut self.mover, &self.settings);
        let mut walk = |table: &mut _, board: &mut _| mover.on(table, board, maps, settings).run();
        // A group's route is copied from its leader's, who must not have set out by then.
        let may_walk_early = time_passes && self.book.as_ref().is_none_or(|it| !it.has_leaders());
        let mut steps = may_walk_early.then_some::<Steps<'_>>(&mut walk);
        let mut planning = (self.planner).on(&mut self.table, &mut self.board, maps, settings);
        let mut effort = planning.run(spent, &mut steps);
        let has_walked = may_walk_early && steps.is_none();
        (effort.work, effort.answered) = (effort.work + spent, effort.answered + led);
        if !has_walked {
            let (more, led) = self.direct(maps, sight, |director| {
                director.call_convoys();
                let left = whole.saturating_sub(effort.work);
                (director.work(left), director.routes_given())
            });
            (effort.work, effort.answered) = (effort.work + more, effort.answered + led);
            self.catch_up(maps);
            if time_passes {
                self.walk(maps).run();
            }
        }
        if time_passes {
            self.tidy_up();
        }
        effort
    }

    /// Has the orders report what has come of them. Call it after planning and moving.
    pub fn review(&mut self, maps: Maps<'_>, sight: &mut dyn Sight) {
        self.direct(maps, sight, |director| director.review());
    }

    fn is_behind(&self, agent: AgentIndex) -> bool {
        (self.table.far().contains(agent) || self.overdue.contains(agent))
            && self.table.body(agent).status().has_route()
    }

    /// Has a far agent take the steps that it is owed.
    pub fn bring_up_to_date(&mut self, maps: Maps<'_>, agent: AgentIndex) {
        if self.is_behind(agent) {
            self.overdue.remove(agent);
            self.walk(maps).catch_up(agent);
        }
    }

    /// About where an agent would be if it were near, unless it is parked.
    pub fn whereabouts(&self, maps: Maps<'_>, agent: AgentIndex) -> Option<Coord> {
        let (body, tile) = (self.table.body(agent), self.table.tile(agent)?);
        let lag = self.table.now().saturating_sub(body.ready);
        if lag == 0 || !self.is_behind(agent) || self.table.period(agent).is_none() {
            return Some(tile);
        }
        let steps = lag.div_ceil(self.step_time(maps, agent)) as usize;
        let owed = trace(self.board.compass(), tile, body.route.ahead()).take(steps);
        Some(owed.last().map_or(tile, |it| it.to))
    }

    /// How far from its tile a far agent that takes a step in each tick can be.
    pub fn longest_lag(&self) -> u32 {
        let periods = self.settings.periods.into_iter().flatten();
        let longest = periods.max().filter(|_| self.table.far().len() > 0);
        longest.unwrap_or(0).min(LONGEST_LAG)
    }

    /// Replaces the goal of an agent on the board.
    fn set_goal(&mut self, maps: Maps<'_>, agent: AgentIndex, goal: Goal) {
        self.bring_up_to_date(maps, agent);
        let record = self.table.record_mut(agent);
        (record.goal, record.arrival) = (Some(goal), Arrival::NotYet);
        record.progress = Progress::NONE;
    }

    /// Has the planner find an agent a route to `goal`, unless it is on its way there. One that
    /// `is_moving` will soon be another, and so is worth no exact search.
    pub fn aim(&mut self, maps: Maps<'_>, agent: AgentIndex, goal: Goal, is_moving: bool) {
        let (status, record) = (self.table.body(agent).status(), self.table.record(agent));
        let is_under_way = status.has_route() || self.planner.is_serving(agent);
        let is_same = record.goal.clone().map(GoalKey) == Some(GoalKey(goal.clone()));
        if is_under_way && is_same && record.arrival == Arrival::NotYet {
            return;
        }
        self.set_goal(maps, agent, goal);
        let notice = if is_moving {
            Notice::Chasing
        } else {
            Notice::Ordered
        };
        self.table.outbox_mut().notify(agent, notice);
        self.settle(maps);
    }

    /// As [`aim`](Self::aim), with the tiles of a way there. If the agent is not on that way or
    /// cannot walk it, the planner finds another. Returns the work.
    pub fn lead(&mut self, maps: Maps<'_>, agent: AgentIndex, goal: Goal, way: &[Coord]) -> Effort {
        self.set_goal(maps, agent, goal);
        let mut planning = self.planning(maps);
        planning.read_notices();
        planning.give(agent, way)
    }

    /// Has an agent stand, with the status `Planning`, until its order gives it a goal.
    pub fn hold(&mut self, maps: Maps<'_>, agent: AgentIndex) {
        let is_held = self.table.body(agent).status() == Status::Planning
            && self.has_no_goal(agent)
            && !self.planner.is_serving(agent);
        if !is_held {
            self.stop(maps, agent, Status::Planning);
        }
    }

    /// Has an agent stand for a reason, which it reports unless it has done so.
    pub fn fail(&mut self, maps: Maps<'_>, agent: AgentIndex, failure: Failure) {
        if self.table.body(agent).status() != Status::Unreachable || !self.has_no_goal(agent) {
            self.stop(maps, agent, Status::Unreachable);
        }
        self.table.report_failure(agent, failure);
    }

    fn stop(&mut self, maps: Maps<'_>, agent: AgentIndex, status: Status) {
        self.set_goal(maps, agent, no_goal());
        self.table.set_status(agent, status);
        self.table.outbox_mut().notify(agent, Notice::Stopped);
        self.settle(maps);
    }

    /// Has an agent arrive where it stands, at a goal that is met there, and report nothing.
    pub fn halt(&mut self, maps: Maps<'_>, agent: AgentIndex, goal: Goal) {
        let record = self.table.record_mut(agent);
        (record.goal, record.arrival) = (Some(goal), Arrival::Holding);
        self.table.arrive(agent);
        self.settle(maps);
    }

    pub fn has_no_goal(&self, agent: AgentIndex) -> bool {
        self.table
            .record(agent)
            .goal
            .as_ref()
            .is_some_and(is_no_goal)
    }

    pub fn is_planned_for(&self, agent: AgentIndex) -> bool {
        self.planner.is_serving(agent)
    }

    /// The time of a straight step of an agent, on ground like that where it stands.
    pub fn step_time(&self, maps: Maps<'_>, agent: AgentIndex) -> u64 {
        let body = self.table.body(agent);
        let map = maps
            .get(usize::from(body.class))
            .filter(|_| body.speed().is_timed());
        let cost = map.map_or(1, |it| it.tile_cost(body.tile));
        (self.table.plain_step_time(agent) * u64::from(cost)).max(1)
    }

    /// The tiles that an agent would cover on `tile`.
    pub fn footprint(&self, agent: AgentIndex, tile: Coord) -> Bounds {
        self.board.area(self.table.body(agent).class, tile)
    }

    /// Whether a reservation, or another that means to stay there, keeps an agent off a tile.
    pub fn is_held_against(&self, agent: AgentIndex, tile: Coord) -> bool {
        let (table, board) = (&self.table, &self.board);
        is_shut(table, board, &self.settings, agent, tile) || is_held(table, board, agent, tile)
    }
}
