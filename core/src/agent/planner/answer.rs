//! What becomes of a job's result.

use super::index::BLOCK_BITS;
use super::job::{Draft, Job, Method, Stage};
use super::queue::Queue;
use super::{Effort, Flaw, Planning};
use crate::agent::compass::TRANSITION;
use crate::agent::route::{Route, outline, push_step, trace};
use crate::agent::rule::can_be_nimble;
use crate::agent::table::{Need, Progress};
use crate::agent::{EventKind, Failure, Status};
use crate::ids::AgentIndex;
use crate::path::{Cost, GoalKey};
use crate::tile::Coord;

/// The steps of a route that are copied, filed or checked in the time of one tile of A*.
pub(super) const STEPS_PER_UNIT: u64 = 16;
/// What a search costs in time beyond the nodes that it counts.
const WORK_PER_SEARCH: u64 = 40;
/// How far along a draft an agent is looked for that has moved while it was being planned.
const JOIN_REACH: usize = 64;

impl Planning<'_> {
    /// Acts on where a job stands, and keeps the job if it goes on.
    pub(super) fn conclude(&mut self, queue: Queue, mut job: Job, mut stage: Stage) -> Effort {
        let (agent, mut effort) = (job.agent, Effort::default());
        if matches!(stage, Stage::Drafted | Stage::Failed(_)) {
            self.count_search(&job);
            // With jump points, setting a search up takes as long as a short one itself.
            effort.work +=
                u64::from(job.method == Method::ExactOnly && job.work > 0) * WORK_PER_SEARCH;
        }
        if matches!(stage, Stage::Drafted) && !self.start_where_it_stands(agent, &mut job.draft) {
            stage = self.begin_join(queue, &mut job);
        }
        let goal = self.table.record(agent).goal.clone().map(GoalKey);
        let has_goal_moved = goal != Some(GoalKey(job.goal.clone()));
        let client = &mut self.planner.clients[agent];
        let was_long = std::mem::take(&mut client.is_long);
        match stage {
            Stage::Working => {
                client.is_long = was_long;
                self.planner.workers[queue as usize].job = Some(job);
                return effort;
            }
            Stage::TooLong => {
                client.is_long = true;
                client.needs.insert(job.need);
            }
            Stage::Overtaken => client.needs.insert(job.need),
            Stage::Failed(_) if has_goal_moved => client.needs.insert(Need::NewEnd),
            Stage::Failed(failure) => {
                effort.answered = 1;
                self.strand(agent, failure);
            }
            Stage::Fruitless => {}
            Stage::Drafted => {
                let handing = self.hand_over(&job, has_goal_moved);
                effort.answered = handing.answered;
                effort.work += handing.work + job.draft.steps.len() as u64 / STEPS_PER_UNIT;
            }
        }
        self.enqueue(agent);
        effort
    }

    fn count_search(&mut self, job: &Job) {
        let (class, map) = (self.table.body(job.agent).class, self.map(job.agent));
        let (totals, fields) = (&mut self.planner.totals, &mut self.planner.fields);
        match job.method {
            Method::Field => totals.shared_routes += 1,
            Method::Local => totals.detours += u64::from(job.need == Need::Detour),
            // The region graph has refused the goal, or the agent is there already.
            _ if job.work == 0 => {}
            _ => {
                totals.searches += 1;
                if fields.note_search(map, class, &job.goal, job.work + WORK_PER_SEARCH) {
                    fields.add(
                        class,
                        &job.goal,
                        self.table.tick(),
                        self.settings.max_fields,
                    );
                }
            }
        }
    }

    /// Makes a draft start on its agent's tile, if that is on or next to its first steps.
    pub(super) fn start_where_it_stands(&self, agent: AgentIndex, draft: &mut Draft) -> bool {
        let (here, map, compass) = (
            self.table.body(agent).tile,
            self.map(agent),
            self.board.compass(),
        );
        if here == draft.start {
            return true;
        }
        let steps = trace(compass, draft.start, &draft.steps).take(JOIN_REACH);
        let places = std::iter::once((0, draft.start)).chain(steps.map(|it| (it.end, it.to)));
        let is_beside = |tile| {
            compass.direction(here, tile) != TRANSITION && map.step_cost(here, tile).is_some()
        };
        let Some((skipped, tile)) = places.filter(|it| it.1 == here || is_beside(it.1)).last()
        else {
            return false;
        };
        let mut first = Vec::new();
        if tile != here {
            push_step(&mut first, self.direction_of(agent, here, tile), tile);
        }
        draft.steps.splice(..skipped, first);
        draft.start = here;
        true
    }

    /// The direction of a legal step, which is a transition unless the class can walk that way.
    pub(super) fn direction_of(&self, agent: AgentIndex, from: Coord, to: Coord) -> u8 {
        let direction = self.board.compass().direction(from, to);
        let mut walkable = self.map(agent).moves().directions();
        if walkable.any(|it| it == usize::from(direction)) {
            direction
        } else {
            TRANSITION
        }
    }

    /// Gives an agent its new route, unless the one that it has is better.
    fn hand_over(&mut self, job: &Job, has_goal_moved: bool) -> Effort {
        let (agent, draft, mut work) = (job.agent, &job.draft, 0);
        let client = &mut self.planner.clients[agent];
        if draft.is_whole {
            (client.drift, client.openings_seen) = (0, self.planner.openings.count());
        }
        if job.need == Need::Improvement {
            work += (draft.steps.len() + self.table.body(agent).route.len()) as u64 / 4;
            if !self.is_an_improvement(agent, draft) {
                return Effort { answered: 0, work };
            }
        }
        if job.need == Need::Mend && self.waits_for_door(agent, draft.steps.len()) {
            return Effort { answered: 0, work };
        }
        let client = &mut self.planner.clients[agent];
        client.has_detoured = job.need == Need::Detour || client.has_detoured && !draft.is_whole;
        client.flaw = None;
        if has_goal_moved {
            client.needs.insert(Need::NewEnd);
        }
        self.planner.doors.stop_waiting(agent);
        self.set_out(agent, draft, job.need);
        let is_nimble = can_be_nimble(self.settings, self.map(agent), self.table.body(agent));
        let client = &mut self.planner.clients[agent];
        let was_guided = std::mem::replace(&mut client.was_guided, draft.is_guided);
        if was_guided && draft.is_whole && !is_nimble {
            let (compass, traffic) = (self.board.compass(), &self.planner.traffic);
            let mut steps = trace(compass, draft.start, &draft.steps);
            if steps.any(|it| traffic.on(compass, it.from).contests(it.direction)) {
                client.needs.insert(Need::Guidance);
            }
        }
        // A piece may have been joined to steps that an edit has shut, or be out of date itself.
        if job.method == Method::Local {
            work += self.check_route(agent);
            if self.planner.clients[agent].flaw.is_some() {
                self.planner.clients[agent].needs.insert(Need::Mend);
            }
        }
        Effort { answered: 1, work }
    }

    fn is_an_improvement(&self, agent: AgentIndex, draft: &Draft) -> bool {
        let (body, compass) = (self.table.body(agent), self.board.compass());
        let Some(new) = self.cost_of(agent, &draft.steps) else {
            return false;
        };
        // A guided route is longer than the cheapest on purpose.
        let bar = |old: u64| {
            if body.route.is_guided() {
                old / 4 * 3
            } else {
                old
            }
        };
        let is_shut = |tile| self.planner.clients[agent].has_detoured && self.is_shut(agent, tile);
        self.cost_of(agent, body.route.ahead())
            .is_none_or(|old| new < bar(old))
            && !trace(compass, body.tile, &draft.steps).any(|step| is_shut(step.to))
    }

    /// What steps from an agent's tile cost, if they can be taken.
    fn cost_of(&self, agent: AgentIndex, steps: &[u8]) -> Option<u64> {
        let (map, tile) = (self.map(agent), self.table.body(agent).tile);
        let cost = |step: crate::agent::route::RouteStep| map.step_cost(step.from, step.to);
        trace(self.board.compass(), tile, steps)
            .map(|it| cost(it).map(Cost::units))
            .sum()
    }

    pub(super) fn set_out(&mut self, agent: AgentIndex, draft: &Draft, need: Need) {
        let (now, patience) = (self.table.now(), self.settings.patience);
        self.table.forget_failure(agent);
        let (body, record) = self.table.rows_mut(agent);
        let old = std::mem::replace(&mut body.route, Route::new(&draft.steps));
        body.route.set_guided(draft.is_guided);
        record.has_sought_room = false;
        let (had_route, len) = (body.status().has_route(), draft.steps.len());
        if had_route && need != Need::NewEnd {
            // A new route does not wipe out the ground that was lost on the old one.
            let shortest = old.len().saturating_sub(old.setback().into());
            let setback = len.saturating_sub(shortest).min(old.setback().into());
            body.route.set_setback(setback as u8);
            let was_blocked = record.progress.is_blocked || body.stuck >= patience;
            record
                .progress
                .change_route(old.len() as u32, len as u32, patience);
            if record.progress.is_blocked && !was_blocked {
                self.table.emit(agent, EventKind::Blocked);
            }
        } else {
            record.progress = Progress::on_route(len as u32);
        }
        if !had_route {
            self.table.body_mut(agent).rest_until(now);
            self.table.set_status(agent, Status::Following);
        }
        self.file_route(agent);
        if len == 0 {
            let (tile, goal) = (self.table.body(agent).tile, &self.table.record(agent).goal);
            match goal
                .as_ref()
                .is_some_and(|goal| goal.is_met(self.map(agent), tile))
            {
                true => self.table.arrive(agent),
                false => self.table.await_route(agent),
            }
        }
        self.table.wake(agent);
    }

    /// Files an agent's route as it is now, and notes where it ends.
    pub(super) fn file_route(&mut self, agent: AgentIndex) {
        if !self.table.body(agent).status().has_route() {
            return;
        }
        let (body, record) = self.table.rows_mut(agent);
        body.route.forget_bends();
        record.end = body.tile;
        let compass = self.board.compass();
        let tiles = outline(compass, body.tile, body.route.ahead(), BLOCK_BITS)
            .map(|(_, tile)| tile)
            .inspect(|&tile| record.end = tile);
        self.planner
            .index
            .file(compass, agent, std::iter::once(body.tile).chain(tiles));
    }

    /// Files the steps of an agent's route that it has bent, which costs less than all of it would.
    pub(super) fn file_bends(&mut self, agent: AgentIndex) {
        let (body, compass) = (self.table.body_mut(agent), self.board.compass());
        let bent = usize::from(body.route.bent());
        if bent == u8::MAX.into() {
            return self.file_route(agent);
        }
        body.route.forget_bends();
        let stretches = outline(compass, body.tile, body.route.ahead(), BLOCK_BITS);
        let tiles = stretches.take_while(|it| it.0 <= bent).map(|it| it.1);
        (self.planner.index).add(compass, agent, std::iter::once(body.tile).chain(tiles));
    }

    /// Finds the first step of an agent's route that cannot be taken, and notes it as its flaw.
    /// Returns the work.
    pub(super) fn check_route(&mut self, agent: AgentIndex) -> u64 {
        let (body, map, compass) = (
            self.table.body(agent),
            self.map(agent),
            *self.board.compass(),
        );
        let (mut at, len) = (body.spot(), body.route.len());
        let broken = trace(&compass, body.tile, body.route.ahead()).find(|step| {
            let exits = self.board.exits(map, body.class, at);
            if exits.allows(step.direction) {
                at = self.board.beside(at, exits, step.direction);
            } else if step.direction == TRANSITION && map.step_cost(step.from, step.to).is_some() {
                at = self.board.spot(self.table.layer(agent), step.to);
            }
            at.tile != step.to
        });
        let client = &mut self.planner.clients[agent];
        let broken = broken.map(|step| Flaw {
            rest: (len - step.start) as u32,
            is_break: true,
        });
        client.flaw = broken.or(client.flaw.filter(|it| !it.is_break));
        len as u64 / STEPS_PER_UNIT
    }

    fn strand(&mut self, agent: AgentIndex, failure: Failure) {
        self.forget(agent);
        self.table.report_failure(agent, failure);
        self.table.set_status(agent, Status::Unreachable);
        self.file_stranded(agent);
    }
}
