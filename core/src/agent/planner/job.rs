//! One request, from the choice of a search to its end.

use super::fields::Reading;
use super::local::{Finding, LocalSearch, Query, Surroundings};
use super::queue::Queue;
use super::{Effort, Planning, distance_to, exact_work};
use crate::agent::route::push_path;
use crate::agent::table::Need;
use crate::agent::{Failure, Status};
use crate::ids::AgentIndex;
use crate::path::{
    Goal, GoalKey, LiveSearch, Outcome, Path, Progress, Quality, RoughOutcome, RoughSearch,
};
use crate::tile::Coord;
use crate::util::bytes;

/// The work of taking up a request and handing over its answer, in that of one tile of A*.
pub(super) const WORK_PER_JOB: u64 = 16;
/// A search gets at least this much at a time, as going on with it has a cost of its own.
const LEAST_SLICE: u64 = 32;
/// An exact search that is expected to take no more than this is as cheap as a rough one.
const CHEAP_SEARCH: u32 = 256;
/// A job of the short queue that has taken this much work makes way for the others.
const SHORT_JOB: u64 = 4096;
/// Exact searches are affordable if all that are waiting fit in so many ticks.
pub(super) const EXACT_TICKS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Method {
    /// The goal is a large set, and so many units of its index are done.
    Indexing(u64),
    /// Reads the route from the goal's distance field.
    Field,
    Exact,
    /// A near-optimal search.
    Rough,
    /// An exact search that no rough one can stand in for.
    ExactOnly,
    /// Searches for one piece of the route.
    Local,
}

/// The steps of a new route, which need not start where its agent stands by now.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Draft {
    pub start: Coord,
    pub steps: Vec<u8>,
    /// While a local search runs, the place in `steps` where its way goes in.
    pub gap: usize,
    pub is_guided: bool,
    /// Whether it was planned as a whole, and not made from the agent's old route.
    pub is_whole: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Job<G = Goal> {
    pub agent: AgentIndex,
    pub need: Need,
    /// The agent's goal when the job began.
    pub goal: G,
    pub method: Method,
    pub draft: Draft,
    pub work: u64,
}

/// A queue's job, and the memory of its searches.
#[derive(Clone, Debug, Default)]
pub(super) struct Worker {
    pub(super) job: Option<Job>,
    pub(super) searches: Box<Searches>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Searches {
    pub exact: LiveSearch,
    pub rough: RoughSearch,
    pub local: LocalSearch,
}

impl Worker {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    #[inline]
    pub fn serves(&self, agent: AgentIndex) -> bool {
        self.job.as_ref().is_some_and(|job| job.agent == agent)
    }

    pub fn drop_job(&mut self) {
        self.job = None;
    }

    /// The goal of a job whose agent has no route to that goal until it is done.
    pub fn awaited_goal(&self) -> Option<&Goal> {
        let job = self
            .job
            .as_ref()
            .filter(|job| matches!(job.need, Need::Route | Need::NewEnd));
        job.map(|job| &job.goal)
    }

    /// Whether the job only improves a route that `need` says is wrong.
    pub fn gives_way_to(&self, need: Need) -> bool {
        need <= Need::NewEnd && self.job.as_ref().is_some_and(|job| job.need > Need::Room)
    }

    pub fn bytes(&self) -> usize {
        let Searches {
            exact,
            rough,
            local,
        } = &*self.searches;
        let draft = self.job.as_ref().map_or(0, |job| bytes(&job.draft.steps));
        exact.bytes() + rough.bytes() + local.bytes() + draft
    }
}

/// Where a job stands after some work.
pub(super) enum Stage {
    Working,
    /// The draft is complete.
    Drafted,
    Failed(Failure),
    /// It found nothing that helps.
    Fruitless,
    /// It is more than a short job.
    TooLong,
    /// Its start has been built on, so it has to begin again from where the agent stands.
    Overtaken,
}

impl Planning<'_> {
    /// Works on a queue's job, or on the next request if it has none.
    pub(super) fn work_on(&mut self, queue: Queue, budget: u64) -> Effort {
        let (mut job, mut stage, mut work) = match self.planner.workers[queue as usize].job.take() {
            Some(job) => (job, Stage::Working, 0),
            None => match self.take_up(queue) {
                Some((job, stage)) => (job, stage, WORK_PER_JOB),
                None => return Effort::default(),
            },
        };
        if matches!(stage, Stage::Working) {
            let before = job.work;
            stage = self.search(
                queue,
                &mut job,
                budget.saturating_sub(work).max(LEAST_SLICE),
            );
            work += job.work - before;
        }
        if matches!(stage, Stage::Working) && queue == Queue::Short && job.work >= SHORT_JOB {
            stage = Stage::TooLong;
        }
        let mut effort = self.conclude(queue, job, stage);
        effort.work += work;
        effort
    }

    fn take_up(&mut self, queue: Queue) -> Option<(Job, Stage)> {
        let (agent, _) = self.planner.queues.take(queue)?;
        let (body, client) = (self.table.body(agent), &mut self.planner.clients[agent]);
        let need = client.needs.first()?;
        client.needs.remove(need);
        let mut job = Job {
            agent,
            need: if body.status() == Status::Planning {
                Need::Route
            } else {
                need
            },
            goal: self.table.record(agent).goal.clone()?,
            method: Method::Indexing(0),
            draft: Draft::default(),
            work: 0,
        };
        let stage = match job.need {
            Need::Route | Need::Improvement => self.begin_whole(queue, &mut job),
            _ => self.begin_repair(queue, &mut job),
        };
        Some((job, stage))
    }

    /// Starts a search for a whole route, by the best method that the planner can afford.
    pub(super) fn begin_whole(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let body = self.table.body(job.agent);
        let (start, class, map) = (body.tile, body.class, self.map(job.agent));
        job.draft = Draft {
            start,
            is_whole: true,
            ..Draft::default()
        };
        if job.goal.index_work() > 0 {
            // The map indexes each copy of a set, so all agents are given the one that is paid for.
            let Some(known) = self.planner.fields.known(class, &job.goal) else {
                job.method = Method::Indexing(0);
                return Stage::Working;
            };
            let own = &mut self.table.record_mut(job.agent).goal;
            if own.clone().map(GoalKey) == Some(GoalKey(job.goal.clone())) {
                *own = Some(known.clone());
            }
            job.goal = known;
        }
        let estimate = exact_work(map, distance_to(start, &job.goal));
        let has_field = self.planner.fields.get(class, &job.goal).is_some();
        let is_hurried = self.planner.clients[job.agent].is_hurried;
        let load = self.planner.queues.load() + u64::from(estimate);
        let method = if has_field && map.may_reach(start, &job.goal) {
            Method::Field
        } else if self.settings.exact_routes || map.has_jump_points() {
            Method::ExactOnly
        } else if estimate > CHEAP_SEARCH && self.planner.clients[job.agent].is_chasing {
            Method::Rough
        } else if estimate <= CHEAP_SEARCH
            || load
                <= self.settings.budget.saturating_mul(EXACT_TICKS) / if is_hurried { 8 } else { 1 }
            || self.is_alone() && !is_hurried
        {
            Method::Exact
        } else {
            Method::Rough
        };
        self.switch(queue, job, method)
    }

    fn switch(&mut self, queue: Queue, job: &mut Job, method: Method) -> Stage {
        let searches = &mut self.planner.workers[queue as usize].searches;
        job.method = method;
        match method {
            Method::Exact | Method::ExactOnly => searches.exact.begin(job.draft.start, &job.goal),
            Method::Rough => searches.rough.begin(job.draft.start, &job.goal),
            _ => {}
        }
        Stage::Working
    }

    /// Starts a search for the way that goes into the draft's gap.
    pub(super) fn begin_local(&mut self, queue: Queue, job: &mut Job, query: Query) -> Stage {
        job.method = Method::Local;
        let search = &mut self.planner.workers[queue as usize].searches.local;
        search.begin(self.board, query);
        Stage::Working
    }

    /// Whether no other request for a long search is waiting.
    pub(super) fn is_alone(&self) -> bool {
        self.planner.queues.load() <= u64::from(CHEAP_SEARCH)
    }

    fn search(&mut self, queue: Queue, job: &mut Job, budget: u64) -> Stage {
        let (map, class) = (self.map(job.agent), self.table.body(job.agent).class);
        let is_alone = self.is_alone() && !self.planner.clients[job.agent].is_hurried;
        let planner = &mut *self.planner;
        let searches = &mut *planner.workers[queue as usize].searches;
        match job.method {
            Method::Indexing(done) => {
                let until = job.goal.index_work().min(done.saturating_add(budget));
                map.index_goal(&job.goal, until);
                (job.method, job.work) = (
                    Method::Indexing(until),
                    job.work + until.saturating_sub(done),
                );
                if until < job.goal.index_work() {
                    return Stage::Working;
                }
                planner.fields.account(class, &job.goal);
                self.begin_whole(queue, job)
            }
            Method::Field => {
                let Some(shared) = planner.fields.get(class, &job.goal) else {
                    return self.begin_whole(queue, job);
                };
                shared.used = self.table.tick();
                let hurries = !self.settings.exact_routes && !is_alone;
                let (work, reading) = shared.read(map, job.draft.start, budget, hurries);
                job.work += work;
                match reading {
                    Reading::Pending => Stage::Working,
                    Reading::Route(path) => self.draw(job, &path),
                    Reading::Nothing => self.switch(queue, job, Method::ExactOnly),
                }
            }
            Method::Exact | Method::ExactOnly => {
                let before = searches.exact.work();
                let progress = searches.exact.resume(map, budget);
                job.work += searches.exact.work() - before;
                // An estimate can be far too low, as in a maze, and a backlog can build up meanwhile.
                let is_too_dear = job.method == Method::Exact
                    && !is_alone
                    && searches.exact.work() > self.settings.budget.saturating_mul(EXACT_TICKS);
                match progress {
                    Progress::Done(outcome) => self.judge(job, &outcome),
                    Progress::Outrun(path) => {
                        planner.clients[job.agent].plan_again_after(job.need);
                        self.draw(job, &path)
                    }
                    _ if is_too_dear => self.switch(queue, job, Method::Rough),
                    _ => Stage::Working,
                }
            }
            Method::Rough => {
                let before = searches.rough.work();
                let rough_map = &mut planner.rough_maps[usize::from(class)];
                let outcome = searches.rough.resume(rough_map, map, budget);
                job.work += searches.rough.work() - before;
                match outcome {
                    RoughOutcome::Found(path, quality) => {
                        if quality == Quality::Coarse {
                            planner.clients[job.agent].plan_again_after(job.need);
                        }
                        self.draw(job, &path)
                    }
                    RoughOutcome::Failed(outcome) => self.judge(job, &outcome),
                    RoughOutcome::OutOfBudget => Stage::Working,
                    _ => self.switch(queue, job, Method::ExactOnly),
                }
            }
            Method::Local => {
                let mut around = Surroundings {
                    agent: job.agent,
                    goal: &job.goal,
                    map,
                    table: self.table,
                    board: self.board,
                    traffic: &planner.traffic,
                    settings: self.settings,
                };
                let (work, finding) = searches.local.resume(&mut around, budget);
                job.work += work;
                match finding {
                    Finding::Searching => Stage::Working,
                    Finding::Way(way) => self.fill_gap(job, &way),
                    Finding::Nothing => self.escalate(queue, job),
                }
            }
        }
    }

    fn draw(&self, job: &mut Job, path: &Path) -> Stage {
        push_path(&mut job.draft.steps, self.board.compass(), path);
        Stage::Drafted
    }

    fn judge(&self, job: &mut Job, outcome: &Outcome) -> Stage {
        Stage::Failed(match outcome {
            Outcome::Found(path) => return self.draw(job, path),
            Outcome::Indeterminate(missing) => match missing.best() {
                Some(path) => return self.draw(job, path),
                None => Failure::Unloaded(missing.chunks()[0]),
            },
            Outcome::BlockedStart | Outcome::OutOfBudget => return Stage::Overtaken,
            Outcome::NoPath => Failure::NoPath,
            Outcome::BlockedGoal => Failure::BlockedGoal,
            Outcome::OutOfBounds(tile) => Failure::OutOfBounds(*tile),
            Outcome::EmptyGoal => Failure::EmptyGoal,
        })
    }
}
