//! Answers many long requests at once, on all threads.
//!
//! Who is in a wave, and what each search may spend, follows from the queue and the budget alone.
//! The searches only read, and their answers are handed over in the queue's order. So the number of
//! threads changes nothing.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use super::job::{Draft, EXACT_TICKS, Job, Method, Stage, WORK_PER_JOB};
use super::queue::{Queue, Ticket};
use super::{Effort, Planning};
use crate::agent::Status;
use crate::agent::route::push_path;
use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::path::{Quality, RoughOutcome, RoughSearch};
use crate::space::spread_over;
use crate::util::lock;

/// The most work of one search in a wave: several times that of a trip across 512² tiles. One that
/// needs more is left to the queue's own job.
const MOST_WORK: u64 = 2048;
/// Fewer searches than this do not repay waking the threads, and more gain nothing.
const SIZES: RangeInclusive<usize> = 16..=1024;
/// The searches that one thread takes at a time.
const SHARE: usize = 8;
/// Before a wave, up to one of so many parts of its budget goes to preparing the rough maps.
const PREPARATION_PARTS: u64 = 4;

/// A request in a wave.
struct Member {
    job: Job,
    ticket: Ticket,
    quality: Option<Quality>,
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
    /// Runs a wave within `budget`, if the long queue calls for one. Returns how many requests it
    /// has left at the head of the queue, to be served singly.
    pub(super) fn run_wave(&mut self, budget: u64, effort: &mut Effort) -> Option<usize> {
        let size = |budget: u64| (budget / MOST_WORK).min(*SIZES.end() as u64) as usize;
        let queues = &self.planner.queues;
        let is_called_for = size(budget).min(queues.len(Queue::Long)) >= *SIZES.start()
            && queues.load() > self.settings.budget.saturating_mul(EXACT_TICKS)
            && !self.settings.exact_routes
            && !self.planner.workers[Queue::Long as usize].is_busy();
        if !is_called_for {
            return None;
        }
        let mut spent = 0;
        for (rough, map) in self.planner.rough_maps.iter_mut().zip(self.maps) {
            if !rough.is_empty() {
                spent += rough.prepare(map, (budget / PREPARATION_PARTS).saturating_sub(spent));
            }
        }
        effort.work += spent;

        let (mut members, mut left) = (Vec::new(), Vec::new());
        for _ in 0..size(budget.saturating_sub(spent)) {
            let Some((agent, ticket)) = self.planner.queues.take(Queue::Long) else {
                break;
            };
            match self.job_for_wave(agent) {
                Some(job) => members.push(Member {
                    job,
                    ticket,
                    quality: None,
                }),
                None => left.push((agent, ticket)),
            }
        }
        self.search_all(&mut members);
        for member in members {
            let (agent, job) = (member.job.agent, member.job);
            let client = &mut self.planner.clients[agent];
            effort.work += job.work + WORK_PER_JOB;
            let Some(quality) = member.quality else {
                client.is_long = true;
                left.push((agent, member.ticket));
                continue;
            };
            client.needs.remove(Need::Route);
            if quality == Quality::Coarse {
                client.plan_again_after(Need::Route);
            }
            let handing = self.conclude(Queue::Long, job, Stage::Drafted);
            effort.work += handing.work;
            effort.answered += handing.answered;
        }
        for &(agent, ticket) in &left {
            self.planner.queues.insert(agent, ticket);
        }
        self.read_notices();
        Some(left.len())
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

    /// Fills in the drafts of the members whose route is found.
    fn search_all(&self, members: &mut [Member]) {
        let (table, maps, compass) = (&*self.table, self.maps, self.board.compass());
        let (rough_maps, spares) = (&self.planner.rough_maps, &self.planner.wave_searches.0);
        let mut shares: Vec<_> = members.chunks_mut(SHARE).collect();
        spread_over(&mut shares, |share| {
            let mut search = lock(spares).pop().unwrap_or_default();
            for Member { job, quality, .. } in share.iter_mut() {
                let class = usize::from(table.body(job.agent).class);
                search.begin(job.draft.start, &job.goal);
                let outcome = search.resume_shared(&rough_maps[class], maps[class], MOST_WORK);
                job.work = search.work();
                if let RoughOutcome::Found(path, found) = outcome {
                    push_path(&mut job.draft.steps, compass, &path);
                    *quality = Some(found);
                }
            }
            lock(spares).push(search);
        });
    }
}
