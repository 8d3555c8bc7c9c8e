//! Where orders wait for their searches, and how those share the budget.

use std::collections::VecDeque;

use super::claim::ClaimSearch;
use super::closest::ClosestSearch;
use super::convoy::Convoy;
use super::flee::Flight;
use super::muster::Muster;
use super::order::Aim;
use super::{Director, Stage};
use crate::agent::Status;
use crate::ids::AgentIndex;
use crate::path::Spread;
use crate::trace::span;

/// The work of taking up a request, in that of one tile of A*.
const WORK_PER_JOB: u64 = 8;
/// A job that has taken this much work makes way for the others, and begins again at the long desk.
const SHORT_JOB: u64 = 4096;
/// The same for a claim while the long desk is behind, where it may not need a search of its own.
const SHORT_CLAIM: u64 = 512;
/// The long desk is behind when so many rounds of work, which are two ticks, have left it busy.
const ROUNDS_BEHIND: u8 = 4;
/// A job gets at least this much at a time, as going on with it has a cost of its own.
const LEAST_SLICE: u64 = 32;
/// The void requests that a queue may hold, beyond twice as many as there are tasks.
const SPARE_REQUESTS: usize = 64;

/// Each desk has a job and a share of the budget of its own, so that no request waits behind one
/// of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Desk {
    /// Requests that an agent stands and waits for.
    Short,
    /// Looks that are repeated, for threats or for something to claim.
    Watch,
    Groups,
    Long,
}

impl Desk {
    const ALL: [Self; 4] = [Self::Short, Self::Watch, Self::Groups, Self::Long];
}

/// The searches that a job may use.
pub(super) type Spreads = [Spread; 3];

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Search {
    Claim(ClaimSearch),
    Closest(ClosestSearch),
    Flight(Flight),
    Muster(Muster),
    Convoy(Convoy),
}

/// Whether a job has ended, and has acted on what it found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    Unfinished,
    Over,
}

/// The work that a job has done in one turn, and may do.
pub(super) struct Meter {
    spent: u64,
    budget: u64,
}

impl Meter {
    #[inline]
    pub fn charge(&mut self, work: u64) {
        self.spent += work;
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.spent < self.budget
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Request {
    pub agent: AgentIndex,
    pub ticket: u64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Job {
    request: Request,
    /// The class whose map it searches.
    class: u8,
    work: u64,
    search: Search,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Desks {
    queues: [VecDeque<Request>; 4],
    jobs: [Option<Job>; 4],
    /// They are empty while their desk has no job.
    spreads: [Spreads; 4],
    last_ticket: u64,
    /// The rounds of work in a row that have left the long desk busy.
    busy_rounds: u8,
    /// The categories in which a claim has met an agent.
    pub roaming: u32,
}

impl Desks {
    fn is_busy(&self, desk: Desk) -> bool {
        self.jobs[desk as usize].is_some() || !self.queues[desk as usize].is_empty()
    }

    /// Whether desks that were read from a save can go on without leaving their own tables.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        use crate::util::MAX_COUNT;
        let is_sound = |job: &Job| job.work <= MAX_COUNT;
        self.last_ticket <= MAX_COUNT
            && self.spreads.as_flattened().iter().all(Spread::is_sound)
            && self.jobs.iter().flatten().all(is_sound)
    }

    pub fn bytes(&self) -> usize {
        let requests: usize = self.queues.iter().map(VecDeque::capacity).sum();
        let spreads = self.spreads.as_flattened().iter().map(Spread::bytes);
        requests * size_of::<Request>() + spreads.sum::<usize>()
    }
}

impl Director<'_> {
    /// Asks for the search that an agent's leg needs next, unless it has asked already.
    pub(super) fn request(&mut self, agent: AgentIndex, desk: Desk) {
        if self.standing(agent).ticket != 0 {
            return;
        }
        self.book.desks.last_ticket += 1;
        let ticket = self.book.desks.last_ticket;
        self.standing_mut(agent).ticket = ticket;
        let mut queue = std::mem::take(&mut self.book.desks.queues[desk as usize]);
        if queue.len() > 2 * self.book.busy.len() + SPARE_REQUESTS {
            queue.retain(|&it| self.is_valid(it));
        }
        // An urgent look would come round again before the others had had theirs.
        match self.engine.table().record(agent).is_urgent && desk != Desk::Watch {
            true => queue.push_front(Request { agent, ticket }),
            false => queue.push_back(Request { agent, ticket }),
        }
        self.book.desks.queues[desk as usize] = queue;
    }

    pub(super) fn is_valid(&self, Request { agent, ticket }: Request) -> bool {
        let is_current = |task: &super::Task| ticket != 0 && task.standing.ticket == ticket;
        self.book.task(agent).is_some_and(is_current) && self.status(agent) != Status::Parked
    }

    /// Works on the requests for about `budget` units, and returns those that it took.
    pub fn work(&mut self, budget: u64) -> u64 {
        span!("tierra::agents::search_for_orders");
        let mut spent = 0;
        for (done, desk) in Desk::ALL.into_iter().enumerate() {
            let is_busy = |it: &&Desk| self.book.desks.is_busy(**it);
            let busy = Desk::ALL[done..].iter().filter(is_busy).count().max(1);
            // However small the budget, each desk gets a turn.
            let share = budget.saturating_sub(spent) / busy as u64;
            spent += self.serve(desk, share.max(budget.min(1)));
        }
        for desk in Desk::ALL {
            spent += self.serve(desk, budget.saturating_sub(spent));
        }
        let desks = &mut self.book.desks;
        desks.busy_rounds = match desks.is_busy(Desk::Long) {
            true => desks.busy_rounds.saturating_add(1),
            false => 0,
        };
        spent
    }

    /// Whether claimants that stand together may share a search.
    fn is_behind(&self) -> bool {
        self.book.desks.busy_rounds >= ROUNDS_BEHIND && !self.engine.settings().exact_routes
    }

    fn serve(&mut self, desk: Desk, budget: u64) -> u64 {
        let (place, mut spent) = (desk as usize, 0);
        if budget == 0 || !self.book.desks.is_busy(desk) {
            return 0;
        }
        let mut spreads = std::mem::take(&mut self.book.desks.spreads[place]);
        let mut job = self.book.desks.jobs[place].take();
        if let Some(old) = job.take_if(|it| !self.is_current(it)) {
            self.book.desks.queues[place].push_front(old.request);
        }
        if let Some(job) = &job {
            let map = self.map(job.request.agent);
            spreads.iter_mut().for_each(|it| it.resume(map));
        }
        while spent < budget {
            let mut meter = Meter {
                spent: 0,
                budget: (budget - spent).max(LEAST_SLICE),
            };
            if job.is_none() {
                let Some(request) = self.book.desks.queues[place].pop_front() else {
                    break;
                };
                job = self.take_up((desk, request), &mut spreads, &mut meter);
            }
            let Some(current) = &mut job else {
                spent += meter.spent;
                continue;
            };
            let is_brief = matches!(desk, Desk::Short | Desk::Watch);
            let most = match current.search {
                Search::Claim(_) if self.is_behind() => SHORT_CLAIM,
                _ => SHORT_JOB,
            };
            if is_brief {
                meter.budget = meter.budget.min(most);
            }
            let turn = self.search(current, &mut spreads, &mut meter);
            (spent, current.work) = (spent + meter.spent.max(1), current.work + meter.spent);
            if turn == Turn::Over {
                job = None;
            } else if is_brief && current.work >= most {
                self.book.desks.queues[Desk::Long as usize].push_back(current.request);
                job = None;
            }
        }
        if job.is_none() {
            spreads.iter_mut().for_each(Spread::clear);
        }
        (self.book.desks.jobs[place], self.book.desks.spreads[place]) = (job, spreads);
        spent
    }

    fn is_current(&self, job: &Job) -> bool {
        self.is_valid(job.request) && self.body(job.request.agent).class == job.class
    }

    /// A job for a request, unless that is void or is answered at once.
    fn take_up(
        &mut self,
        (desk, request): (Desk, Request),
        spreads: &mut Spreads,
        meter: &mut Meter,
    ) -> Option<Job> {
        let agent = self.is_valid(request).then_some(request.agent)?;
        meter.charge(WORK_PER_JOB);
        let search = match self.leg(agent).aim {
            Aim::Goal(_) | Aim::Follow(_) => {
                Search::Closest(self.begin_closest(agent, spreads, meter))
            }
            Aim::Claim(_) => {
                let is_shared = desk == Desk::Long && self.is_behind();
                Search::Claim(self.begin_claim(agent, spreads, is_shared))
            }
            Aim::Flee { .. } => Search::Flight(self.begin_flight(agent, spreads)),
            Aim::March { .. } if self.standing(agent).stage == Stage::Leading => {
                Search::Convoy(self.begin_convoy(agent, spreads, meter))
            }
            Aim::March { click, .. } => {
                Search::Muster(self.begin_muster(agent, click, spreads, meter))
            }
        };
        Some(Job {
            request,
            class: self.body(agent).class,
            work: 0,
            search,
        })
    }

    fn search(&mut self, job: &mut Job, spreads: &mut Spreads, meter: &mut Meter) -> Turn {
        let agent = job.request.agent;
        let turn = match &mut job.search {
            Search::Claim(search) => self.resume_claim(&mut job.request, search, spreads, meter),
            Search::Closest(search) => self.resume_closest(agent, search, spreads, meter),
            Search::Flight(search) => self.resume_flight(agent, search, spreads, meter),
            Search::Muster(search) => self.resume_muster(agent, search, spreads, meter),
            Search::Convoy(search) => self.resume_convoy(agent, search, spreads, meter),
        };
        let Request { agent, ticket } = job.request;
        if turn == Turn::Over && self.standing(agent).ticket == ticket {
            self.standing_mut(agent).ticket = 0;
        }
        turn
    }
}
