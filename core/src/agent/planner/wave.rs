//! Answers many long requests at once, on all threads, while one of them takes the tick's steps.
//!
//! Who is in a wave, and what each search may spend, follows from the queue and the budget alone.
//! The searches only read the maps, and their answers are handed over in the queue's order once the
//! steps are taken. So the number of threads changes nothing.

use std::sync::Mutex;

use super::answer::STEPS_PER_UNIT;
use super::job::{Draft, EXACT_TICKS, Job, Method, Stage, WORK_PER_JOB};
use super::queue::{Queue, Ticket};
use super::{Effort, Planning};
use crate::agent::board::Board;
use crate::agent::compass::Compass;
use crate::agent::route::push_path;
use crate::agent::table::{Need, Table};
use crate::agent::{Maps, Status};
use crate::ids::AgentIndex;
use crate::path::{Quality, RoughMap, RoughOutcome, RoughSearch};
use crate::space::spread_over;
use crate::util::lock;

/// The most work of one search in a wave: several times that of a trip across 512² tiles. One that
/// needs more is left to the queue's own job.
const MOST_WORK: u64 = 2048;
/// A rough search takes about the first of these, and the second for each tile of its distance.
const USUAL_WORK: [u64; 2] = [64, 2];
/// What a share keeps back, for the last piece of a search and for handing its route over.
const RESERVE: u64 = 256;
/// Less work than this, or fewer requests than one share, does not repay waking the threads.
const LEAST_BUDGET: u64 = 16 * MOST_WORK;
/// The searches that one thread takes at a time, within their share of the budget.
const SHARE: usize = 16;
/// More members gain nothing, and their drafts would leave the cache.
const MOST_MEMBERS: usize = 4096;
/// Before a wave, up to one of so many parts of its budget goes to preparing the rough maps.
const PREPARATION_PARTS: u64 = 4;

/// Takes the steps of a tick and ends it.
pub(in crate::agent) type Steps<'a> = &'a mut (dyn FnMut(&mut Table, &mut Board) + Send);

/// A request in a wave.
struct Member {
    job: Job,
    class: u8,
    ticket: Ticket,
    answer: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    /// The searches before it have spent its share of the budget.
    Unserved,
    /// It needs a job of its own.
    TooLong,
    Drafted(Quality),
}

/// The memory of the waves' searches, which any thread borrows. It means nothing between waves.
#[derive(Debug, Default)]
pub(super) struct Searches(Mutex<Vec<RoughSearch>>);

impl Clone for Searches {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Planning<'_> {
    /// Runs a wave within `budget`, if the long queue calls for one, and beside it any `steps` that
    /// are still to take. Returns how many requests it has left to be served singly.
    pub(super) fn run_wave(
        &mut self,
        budget: u64,
        effort: &mut Effort,
        steps: &mut Option<Steps<'_>>,
    ) -> Option<usize> {
        if budget < LEAST_BUDGET || !self.calls_for_a_wave() {
            return None;
        }
        let mut spent = 0;
        for (rough, map) in self.planner.rough_maps.iter_mut().zip(self.maps) {
            if !rough.is_empty() {
                spent += rough.prepare(map, (budget / PREPARATION_PARTS).saturating_sub(spent));
            }
        }
        effort.work += spent;
        let budget = budget.saturating_sub(spent);
        let (mut members, mut singles) = self.enlist(budget);
        // A route that comes after the steps would be dropped by the next order before it is walked.
        let is_restless = |it: &Member| self.planner.clients[it.job.agent].is_restless;
        let steps = steps.take_if(|_| !members.iter().any(is_restless));

        let searcher = Searcher {
            rough_maps: &self.planner.rough_maps,
            maps: self.maps,
            compass: *self.board.compass(),
            spares: &self.planner.wave_searches,
        };
        let (table, board) = (&mut *self.table, &mut *self.board);
        join(
            || steps.into_iter().for_each(|take| take(table, board)),
            || searcher.search_all(&mut members, budget),
        );
        self.read_notices();
        for member in &members {
            self.table.prefetch_rows(member.job.agent);
            self.planner.clients.prefetch(member.job.agent);
        }
        for member in members {
            singles += usize::from(member.answer == Answer::TooLong);
            self.hand_out(member, effort);
        }
        self.read_notices();
        Some(singles)
    }

    fn calls_for_a_wave(&mut self) -> bool {
        let queues = &mut self.planner.queues;
        queues.len(Queue::Long) >= SHARE
            && queues.load() > self.settings.budget.saturating_mul(EXACT_TICKS)
            && !self.settings.exact_routes
            && !self.planner.workers[Queue::Long as usize].is_busy()
            && (queues.peek(Queue::Long)).is_some_and(|agent| self.job_for_wave(agent).is_some())
    }

    /// Takes as many requests as `budget` should do for. Returns the members among them, and the
    /// number of the others, which keep their places.
    fn enlist(&mut self, mut budget: u64) -> (Vec<Member>, usize) {
        let mut taken = Vec::new();
        while budget > 0
            && taken.len() < MOST_MEMBERS
            && let Some((agent, ticket)) = self.planner.queues.take(Queue::Long)
        {
            let distance = u64::from(ticket.estimate.isqrt());
            budget = budget.saturating_sub(USUAL_WORK[0] + USUAL_WORK[1] * distance);
            taken.push((agent, ticket));
        }
        let (mut members, mut others) = (Vec::new(), 0);
        for (agent, ticket) in taken {
            match self.job_for_wave(agent) {
                Some(job) => members.push(Member {
                    job,
                    class: self.table.body(agent).class,
                    ticket,
                    answer: Answer::Unserved,
                }),
                None => {
                    self.planner.queues.insert(agent, ticket);
                    others += 1;
                }
            }
        }
        (members, others)
    }

    /// The job of an agent that waits for a route which a plain rough search would give it.
    fn job_for_wave(&mut self, agent: AgentIndex) -> Option<Job> {
        let (body, client) = (self.table.body(agent), self.planner.clients[agent]);
        let goal = self.table.record(agent).goal.as_ref()?;
        let is_plain = body.status() == Status::Planning
            && client.needs.first() == Some(Need::Route)
            && !client.is_long
            && !self.map(agent).has_jump_points()
            && self.planner.rough_maps[usize::from(body.class)].is_mostly_ready()
            && goal.index_work() == 0
            && self.planner.fields.get(body.class, goal).is_none();
        is_plain.then(|| Job {
            agent,
            need: Need::Route,
            goal: goal.clone(),
            method: Method::Rough,
            draft: Draft {
                start: body.tile,
                is_whole: true,
                ..Draft::default()
            },
            work: 0,
        })
    }

    /// Gives a member its route, or else its place in the queue back.
    fn hand_out(&mut self, mut member: Member, effort: &mut Effort) {
        let agent = member.job.agent;
        effort.work += member.job.work;
        // The steps may have pushed it away from its draft, and it may have asked again for that.
        self.planner.queues.withdraw(agent);
        debug_assert_eq!(self.table.body(agent).status(), Status::Planning);
        match member.answer {
            Answer::Drafted(quality)
                if self.start_where_it_stands(agent, &mut member.job.draft) =>
            {
                let client = &mut self.planner.clients[agent];
                client.needs.remove(Need::Route);
                if quality == Quality::Coarse {
                    client.plan_again_after(Need::Route);
                }
                let handing = self.conclude(Queue::Long, member.job, Stage::Drafted);
                effort.work += handing.work + WORK_PER_JOB;
                effort.answered += handing.answered;
            }
            answer => {
                self.planner.clients[agent].is_long = answer == Answer::TooLong;
                self.planner.queues.insert(agent, member.ticket);
            }
        }
    }
}

/// All that the searches of a wave may touch.
struct Searcher<'a> {
    rough_maps: &'a [RoughMap],
    maps: Maps<'a>,
    compass: Compass,
    spares: &'a Searches,
}

impl Searcher<'_> {
    /// Fills in the drafts of the members whose route is found.
    fn search_all(&self, members: &mut [Member], budget: u64) {
        let each = budget / members.len().max(1) as u64;
        // They are dealt in turn, so that those who go unserved are the last of the queue.
        let count = members.len().div_ceil(SHARE);
        let mut shares = Vec::from_iter((0..count).map(|_| Vec::with_capacity(SHARE)));
        for (place, member) in members.iter_mut().enumerate() {
            shares[place % count].push(member);
        }
        spread_over(&mut shares, |share| {
            let mut search = lock(&self.spares.0).pop().unwrap_or_default();
            let mut left = (each * share.len() as u64).saturating_sub(RESERVE);
            for member in share.iter_mut() {
                if left >= USUAL_WORK[0] {
                    left = left.saturating_sub(self.search(member, &mut search, left));
                }
            }
            lock(&self.spares.0).push(search);
        });
    }

    /// Returns the work, with that of handing the route over.
    fn search(&self, member: &mut Member, search: &mut RoughSearch, budget: u64) -> u64 {
        let (job, class) = (&mut member.job, usize::from(member.class));
        search.begin(job.draft.start, &job.goal);
        let (rough, map) = (&self.rough_maps[class], self.maps[class]);
        let outcome = search.resume_shared(rough, map, budget.min(MOST_WORK));
        job.work = search.work();
        member.answer = match outcome {
            RoughOutcome::Found(path, quality) => {
                push_path(&mut job.draft.steps, &self.compass, &path);
                Answer::Drafted(quality)
            }
            _ if budget < MOST_WORK && job.work >= budget => Answer::Unserved,
            _ => Answer::TooLong,
        };
        job.work + WORK_PER_JOB + job.draft.steps.len() as u64 / STEPS_PER_UNIT
    }
}

/// Does two things at once on the current rayon pool, or one after the other without `threads`.
fn join(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    #[cfg(feature = "threads")]
    rayon::join(first, second);
    #[cfg(not(feature = "threads"))]
    (first(), second());
}
