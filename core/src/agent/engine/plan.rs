//! Answers requests for routes within a budget of work.
//!
//! Two desks share the budget. The first serves the nearest tier, oldest request first. The second
//! has an eighth, and serves the oldest request of any tier, so that nobody starves. Each keeps
//! the one search that it could not finish.

use std::collections::VecDeque;

use super::fields::Fields;
use super::steer::Leg;
use super::{Engine, Maps, extent};
use crate::agent::{EventKind, Failure, Status};
use crate::path::{Outcome, Path, Searcher};
use crate::tile::Coord;
use crate::trace::span;

// Work, in the time that A* takes for one tile.
const PER_JUMP_POINT: u64 = 3;
const PER_ANSWER: u64 = 40;
const PER_NEW_GOAL: u64 = 10;

/// The ticket of an agent that is at a desk.
pub(super) const SERVED: u64 = u64::MAX;

/// A search in progress. The searcher's state follows from this and the map.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Job {
    pub agent: u32,
    start: Coord,
    pub work: u64,
}

#[derive(Debug, Default)]
pub(super) struct Desk {
    pub job: Option<Job>,
    searcher: Searcher,
    /// Whether the searcher has begun the job.
    begun: bool,
}

#[derive(Debug, Default)]
pub(super) struct Planner {
    /// Tickets and their agents, by tier. An entry is void unless the agent still has both.
    queues: [VecDeque<(u64, u32)>; 4],
    pub last_ticket: u64,
    pub backlog: usize,
    /// The goals that came in since the last tick. Reading them counts against its budget.
    pub new_goals: u64,
    pub desks: [Desk; 2],
    pub fields: Fields,
}

impl Planner {
    pub fn bytes(&self) -> usize {
        let queues = self
            .queues
            .iter()
            .map(|it| it.capacity() * size_of::<(u64, u32)>());
        let desks = self.desks.iter().map(|it| it.searcher.bytes());
        queues.chain(desks).sum::<usize>() + self.fields.bytes()
    }
}

impl Engine {
    /// Whether the agent is at a desk or in its queue, as its ticket says.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub(super) fn will_be_served(&self, agent: u32) -> bool {
        let (mind, planner) = (&self.minds[agent as usize], &self.planner);
        let mut jobs = planner.desks.iter().filter_map(|desk| desk.job);
        match mind.ticket {
            SERVED => jobs.any(|job| job.agent == agent),
            ticket => planner.queues[mind.tier as usize]
                .binary_search(&(ticket, agent))
                .is_ok(),
        }
    }

    /// Has the agent stand until it has a new route.
    pub(super) fn replan(&mut self, agent: u32) {
        if self.minds[agent as usize].ticket == SERVED {
            self.cancel_request(agent);
        }
        self.set_status(agent, Status::Planning);
        self.request(agent);
    }

    /// Queues an agent, unless it is queued. One that has a route then gets a detour.
    pub(super) fn request(&mut self, agent: u32) {
        let (mind, planner) = (&mut self.minds[agent as usize], &mut self.planner);
        if mind.ticket == 0 {
            planner.last_ticket += 1;
            planner.backlog += 1;
            mind.ticket = planner.last_ticket;
            self.enqueue(agent);
        }
    }

    /// Files a request under the agent's present tier.
    pub(super) fn enqueue(&mut self, agent: u32) {
        let mind = &self.minds[agent as usize];
        if !matches!(mind.ticket, 0 | SERVED) {
            let queue = &mut self.planner.queues[mind.tier as usize];
            let entry = (mind.ticket, agent);
            match queue.back() {
                Some(last) if *last > entry => {
                    queue.insert(queue.partition_point(|it| *it < entry), entry);
                }
                _ => queue.push_back(entry),
            }
        }
    }

    #[inline]
    pub(super) fn cancel_request(&mut self, agent: u32) {
        let ticket = std::mem::take(&mut self.minds[agent as usize].ticket);
        self.planner.backlog -= usize::from(ticket != 0);
        for desk in self.planner.desks.iter_mut().filter(|_| ticket == SERVED) {
            desk.job.take_if(|job| job.agent == agent);
        }
    }

    /// Returns the requests that were answered, and the work that took.
    pub(super) fn plan(&mut self, maps: Maps<'_>) -> (usize, u64) {
        span!("tierra::agents::plan");
        let intake = std::mem::take(&mut self.planner.new_goals) * PER_NEW_GOAL;
        let whole = self.settings.budget;
        let budget = whole.saturating_sub(intake).max(whole.div_ceil(8));
        let (backlog, mut spent) = (self.planner.backlog, 0);
        let mut answered = 0;
        for (desk, until) in [(0, budget - budget / 8), (1, budget), (0, budget)] {
            // However small the budget, or far the first desk overdraws it, the second gets a turn.
            let until = if desk == 1 {
                until.max(spent + 1)
            } else {
                until
            };
            while spent < until && backlog > 0 && self.call_next(desk) {
                let (work, done) = self.serve(maps, desk, until - spent);
                spent += work;
                answered += usize::from(done);
            }
        }
        if self.planner.backlog == 0 {
            for queue in &mut self.planner.queues {
                queue.clear();
                queue.shrink_to(1024);
            }
        }
        (answered, spent)
    }

    /// Gives a desk a job if it has none, and returns whether it has one.
    fn call_next(&mut self, desk: usize) -> bool {
        let Planner { queues, desks, .. } = &mut self.planner;
        if desks[desk].job.is_some() {
            return true;
        }
        for (tier, queue) in queues.iter_mut().enumerate() {
            let is_void = |&(ticket, agent): &(u64, u32)| {
                let mind = &self.minds[agent as usize];
                mind.ticket != ticket || mind.tier as usize != tier
            };
            while queue.front().is_some_and(is_void) {
                queue.pop_front();
            }
        }
        let mut waiting = queues.iter_mut().filter(|queue| !queue.is_empty());
        let queue = match desk {
            0 => waiting.next_back(),
            _ => waiting.min_by_key(|queue| queue[0]),
        };
        let Some((_, agent)) = queue.and_then(VecDeque::pop_front) else {
            return false;
        };
        self.minds[agent as usize].ticket = SERVED;
        let (start, work) = (self.bodies[agent as usize].tile, 0);
        desks[desk].job = Some(Job { agent, start, work });
        desks[desk].begun = false;
        true
    }

    /// Works on a desk's job. Returns the work, which is at least 1, and whether the job is done.
    fn serve(&mut self, maps: Maps<'_>, desk: usize, budget: u64) -> (u64, bool) {
        let Planner { desks, fields, .. } = &mut self.planner;
        let Desk {
            job: Some(job),
            searcher,
            begun,
        } = &mut desks[desk]
        else {
            return (1, false);
        };
        let (agent, start) = (job.agent, job.start);
        let (class, mind) = (
            self.bodies[agent as usize].class,
            &self.minds[agent as usize],
        );
        let map = maps[usize::from(class)];
        let Some(goal) = mind.goal.as_ref().filter(|_| !mind.status.has_route()) else {
            self.cancel_request(agent);
            return (PER_ANSWER + self.find_detour(maps, agent), true);
        };

        let mut work = 0;
        if job.work == 0
            && let Some(field) = fields.get(map, class, goal, start, self.tick)
        {
            let found;
            (work, found) = field.route(map, start, budget);
            match found {
                Some(Some(route)) => {
                    self.totals.shared_routes += 1;
                    work += PER_ANSWER + route.steps() as u64;
                    self.answer(maps, agent, Ok(route));
                    return (work, true);
                }
                // A search says why not.
                Some(None) => {}
                None => return (work.max(1), false),
            }
        }

        if !std::mem::replace(begun, true) || !searcher.is_current(map) {
            // Work that an edit undid is redone for free, or a long search might never end.
            searcher.begin(map, start, goal, job.work);
        }
        let weight = if searcher.is_jumping() {
            PER_JUMP_POINT
        } else {
            1
        };
        let answer = conclude(searcher.resume(map, budget.div_ceil(weight)));
        work += searcher.work().saturating_sub(job.work) * weight;
        job.work = searcher.work();
        let Some(answer) = answer else {
            return (work.max(1), false);
        };
        if job.work > 0 {
            self.totals.searches += 1;
            let (cost, most) = (PER_ANSWER + job.work * weight, self.settings.max_fields);
            fields.note_search(map, (class, goal), cost, (self.tick, most));
        }
        self.minds[agent as usize].searched_in_vain = job.work > 0 && answer.is_err();
        self.answer(maps, agent, answer);
        (work + PER_ANSWER, true)
    }

    fn answer(&mut self, maps: Maps<'_>, agent: u32, answer: Result<Path, Option<Failure>>) {
        self.cancel_request(agent);
        match answer {
            Ok(route) => self.set_out(maps, agent, route),
            // It was pushed off its start, which has been built on since.
            Err(None) => self.request(agent),
            Err(Some(failure)) => {
                let mind = &mut self.minds[agent as usize];
                mind.route = Path::default();
                if mind.failure.replace(failure) != Some(failure) {
                    self.emit(agent, EventKind::Unreachable(failure));
                }
                self.set_status(agent, Status::Unreachable);
            }
        }
    }

    pub(super) fn set_out(&mut self, maps: Maps<'_>, agent: u32, route: Path) {
        let now = self.now();
        let (body, mind) = (
            &mut self.bodies[agent as usize],
            &mut self.minds[agent as usize],
        );
        mind.extent = extent(&route);
        (mind.leg, mind.failure) = (Leg::start(&route), None);
        mind.route = route;
        body.heading = 0;
        if !mind.status.has_route() {
            body.ready = body.ready.max(now) - std::mem::take(&mut mind.arrears);
            mind.stalls = 0;
            self.set_status(agent, Status::Following);
        }
        self.steer(maps, agent);
    }
}

/// `None` while the search goes on. A start that is blocked is no failure of the goal's.
fn conclude(outcome: &Outcome) -> Option<Result<Path, Option<Failure>>> {
    let failure = match outcome {
        Outcome::OutOfBudget => return None,
        Outcome::Found(route) => return Some(Ok(route.clone())),
        Outcome::Indeterminate(missing) => match missing.best() {
            Some(route) => return Some(Ok(route.clone())),
            None => Failure::Unloaded(missing.chunks()[0]),
        },
        Outcome::BlockedStart => return Some(Err(None)),
        Outcome::NoPath => Failure::NoPath,
        Outcome::BlockedGoal => Failure::BlockedGoal,
        Outcome::OutOfBounds(tile) => Failure::OutOfBounds(*tile),
        Outcome::EmptyGoal => Failure::EmptyGoal,
    };
    Some(Err(Some(failure)))
}
