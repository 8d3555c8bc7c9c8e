//! The planner's share of the hints in a save. The index of routes is made again.

use serde::{Deserialize, Serialize};

use super::doors::Doors;
use super::fields::SharedField;
use super::job::{Job, Method, Worker};
use super::local::LocalSearch;
use super::openings::Openings;
use super::queue::{Counters, Ticket};
use super::stranded::Doubt;
use super::traffic::Traffic;
use super::{Client, Planner, Planning, Totals};
use crate::agent::Status;
use crate::agent::compass::Block;
use crate::agent::facts::{GoalNumbers, goal_at};
use crate::agent::route::is_well_formed;
use crate::agent::table::{Need, Table};
use crate::path::{
    DistanceField, Goal, GoalKey, LiveSearch, RoughMap, RoughSearch, SavedField, SavedRoughMap,
    SavedRoughSearch, SavedSearch,
};
use crate::util::{Invalid, MAX_COUNT, ensure};

const PART: &str = "the planner's hints";

/// Goals are named by their numbers among the facts.
#[derive(Serialize, Deserialize)]
pub(in crate::agent) struct PlannerHints {
    /// In the order of the agents.
    clients: Vec<(Client, Option<Ticket>, Doubt)>,
    counters: Counters,
    jobs: [Option<(Job<u32>, SearchHints)>; 4],
    rough_maps: Vec<SavedRoughMap>,
    /// Each with its class, its goal and the tick of its last use.
    fields: Vec<(u8, u32, u64, SavedField)>,
    /// The work that has been spent on each class and goal.
    ledger: Vec<(u8, u32, u64)>,
    traffic: Vec<(Block, Vec<[u16; 4]>)>,
    openings: Openings,
    doors: Doors,
    totals: Totals,
}

/// The search that a job's method uses.
#[derive(Serialize, Deserialize)]
enum SearchHints {
    None,
    Exact(SavedSearch),
    Rough(Box<SavedRoughSearch>),
    Local(Box<LocalSearch>),
}

impl Planner {
    pub fn hints(&self, table: &Table, goals: &mut GoalNumbers) -> PlannerHints {
        let client = |agent| {
            let client = self.clients.get(agent).copied().unwrap_or_default();
            (
                client,
                self.queues.ticket(agent),
                self.stranded.doubt(agent),
            )
        };
        let mut ledger: Vec<_> = self.fields.ledger.iter().collect();
        ledger.sort_unstable_by_key(|((class, goal), _)| (class, goal.0.sort_key()));
        PlannerHints {
            clients: table.live().iter().map(client).collect(),
            counters: self.queues.counters(),
            jobs: self.workers.each_ref().map(|worker| worker.hints(goals)),
            rough_maps: self.rough_maps.iter().map(RoughMap::save).collect(),
            fields: (self.fields.kept.iter())
                .map(|it| (it.class, goals.number(&it.goal.0), it.used, it.field.save()))
                .collect(),
            ledger: (ledger.into_iter())
                .map(|((class, goal), &work)| (*class, goals.number(&goal.0), work))
                .collect(),
            traffic: self.traffic.save(),
            openings: self.openings.clone(),
            doors: self.doors.clone(),
            totals: self.totals,
        }
    }
}

impl Worker {
    fn hints(&self, goals: &mut GoalNumbers) -> Option<(Job<u32>, SearchHints)> {
        let job = self.job.clone()?;
        let search = match job.method {
            Method::Indexing(_) | Method::Field => SearchHints::None,
            Method::Exact | Method::ExactOnly => SearchHints::Exact(self.searches.exact.save()),
            Method::Rough => SearchHints::Rough(Box::new(self.searches.rough.save())),
            Method::Local => SearchHints::Local(Box::new(self.searches.local.clone())),
        };
        let goal = goals.number(&job.goal);
        Some((job.with_goal(goal), search))
    }
}

impl<G> Job<G> {
    fn with_goal<H>(self, goal: H) -> Job<H> {
        Job {
            agent: self.agent,
            need: self.need,
            goal,
            method: self.method,
            draft: self.draft,
            work: self.work,
        }
    }
}

impl Planning<'_> {
    /// Fills a planner that has its classes and nothing else, for agents that have their routes.
    pub fn resume(&mut self, hints: PlannerHints, goals: &[Goal]) -> Result<(), Invalid> {
        let Totals {
            searches,
            shared_routes,
            detours,
            new_orders,
        } = hints.totals;
        let counts = [
            searches,
            shared_routes,
            detours,
            new_orders,
            hints.counters.last_number,
        ];
        let agents: Vec<_> = self.table.live().iter().collect();
        ensure(
            counts.iter().all(|&it| it <= MAX_COUNT) && agents.len() == hints.clients.len(),
            PART,
        )?;
        for (agent, (client, ticket, doubt)) in agents.into_iter().zip(hints.clients) {
            self.planner.clients[agent] = client;
            self.file_route(agent);
            if self.table.body(agent).status() == Status::Unreachable {
                self.file_stranded(agent);
                self.planner.stranded.set_doubt(agent, doubt);
            }
            if let Some(ticket) = ticket {
                ensure(client.needs.first().is_some(), PART)?;
                self.planner.queues.insert(agent, ticket);
            }
        }
        for (worker, job) in hints.jobs.into_iter().enumerate() {
            if let Some((job, search)) = job {
                let goal = goal_at(goals, job.goal)?;
                self.resume_job(worker, job.with_goal(goal), search)?;
            }
        }

        let (planner, tick) = (&mut *self.planner, self.table.tick());
        for (rough, saved) in planner.rough_maps.iter_mut().zip(hints.rough_maps) {
            *rough = RoughMap::load(saved)?;
        }
        for (class, goal, used, field) in hints.fields.into_iter().take(self.settings.max_fields) {
            let goal = goal_at(goals, goal)?;
            ensure(used <= tick, PART)?;
            planner.fields.kept.push(SharedField {
                class,
                used,
                field: DistanceField::load(goal.clone(), field)?,
                goal: GoalKey(goal),
            });
        }
        for (class, goal, work) in hints.ledger {
            ensure(work <= MAX_COUNT, PART)?;
            planner
                .fields
                .ledger
                .insert((class, GoalKey(goal_at(goals, goal)?)), work);
        }
        ensure(
            hints
                .doors
                .waiting_agents()
                .all(|it| self.table.live().contains(it)),
            PART,
        )?;
        planner.traffic = Traffic::load(hints.traffic).ok_or(Invalid(PART))?;
        *planner.queues.counters_mut() = hints.counters;
        (planner.openings, planner.doors, planner.totals) =
            (hints.openings, hints.doors, hints.totals);
        Ok(())
    }

    fn resume_job(&mut self, worker: usize, job: Job, search: SearchHints) -> Result<(), Invalid> {
        let (agent, draft) = (job.agent, &job.draft);
        ensure(
            self.table.live().contains(agent) && !self.planner.is_serving(agent),
            PART,
        )?;
        let status = self.table.body(agent).status();
        let status_fits = if job.need == Need::Route {
            status == Status::Planning
        } else {
            status.has_route()
        };
        let halves = draft.steps.split_at_checked(draft.gap);
        let draft_fits =
            halves.is_some_and(|(before, after)| is_well_formed(before) && is_well_formed(after));
        ensure(status_fits && draft_fits && job.work <= MAX_COUNT, PART)?;
        let worker = &mut self.planner.workers[worker];
        match (job.method, search) {
            (Method::Indexing(_) | Method::Field, SearchHints::None) => {}
            (Method::Exact | Method::ExactOnly, SearchHints::Exact(saved)) => {
                worker.searches.exact = LiveSearch::load(draft.start, job.goal.clone(), saved)?;
            }
            (Method::Rough, SearchHints::Rough(saved)) => {
                worker.searches.rough = RoughSearch::load(*saved)?
            }
            (Method::Local, SearchHints::Local(saved)) => {
                worker.searches.local = saved.loaded(self.board).ok_or(Invalid(PART))?;
            }
            _ => return Err(Invalid(PART)),
        }
        worker.job = Some(job);
        Ok(())
    }
}
