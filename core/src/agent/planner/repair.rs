//! Jobs that replace one piece of a route that an agent is walking.

use super::job::{Draft, Job, Stage};
use super::local::{Query, Wants};
use super::queue::Queue;
use super::traffic::STEP;
use super::{Planning, anchor, distance_to, exact_work};
use crate::agent::compass::span;
use crate::agent::route::{RouteStep, trace};
use crate::agent::rule::{cuts_a_fixture, in_the_way, is_shut};
use crate::agent::table::Need;
use crate::ids::AgentIndex;
use crate::path::Goal;
use crate::tile::Coord;

/// The steps before and after a flaw that a repair may change.
const MARGIN: usize = 8;
/// The tiles that a repair looks at before a whole new route is sought.
const REPAIR_LIMIT: u32 = 768;
/// The tiles that a search for a far way round, or for room in a goal, looks at for each turn that
/// its agent has waited. So its work grows only with the waiting that it could save.
const LIMIT_PER_TURN: u32 = 4096;
/// An agent that has been pushed back by this much has its route straightened, if it is not guided.
const STRAIGHTENED_SETBACK: u8 = 6;
/// Whole new routes stand in for repairs while all of them fit in one of so many parts of a tick.
const WHOLE_ROUTE_PARTS: u64 = 16;
/// The steps of a route that guidance may change. This and the two values below were tuned on the
/// crowd scenes.
const GUIDED_STEPS: usize = 160;
/// The [haste](Query::haste) of guidance.
const GUIDANCE_HASTE: u8 = 4;
/// The tiles after which guidance gives up.
const GUIDANCE_LIMIT: u32 = 4096;

/// A place on a route: the bytes before it, and its tile.
type Place = (usize, Coord);

impl Planning<'_> {
    pub(super) fn begin_repair(&mut self, queue: Queue, job: &mut Job) -> Stage {
        match job.need {
            Need::Mend => self.begin_mend(queue, job),
            Need::NewEnd => self.begin_new_end(queue, job),
            Need::Room => self.begin_room(queue, job),
            Need::Detour => self.begin_detour(queue, job),
            _ => self.begin_guidance(queue, job),
        }
    }

    /// Whether only a whole new route will do.
    fn needs_whole(&self, job: &Job) -> bool {
        let (map, tile) = (self.map(job.agent), self.table.body(job.agent).tile);
        self.settings.exact_routes
            || self.planner.clients[job.agent].is_long
            || !map.may_reach(tile, &job.goal)
    }

    /// Whether there is time for a whole new route, which is better than a repaired one.
    fn can_afford_whole(&self, job: &Job) -> bool {
        let (map, tile) = (self.map(job.agent), self.table.body(job.agent).tile);
        let own = u64::from(exact_work(map, distance_to(tile, &job.goal)));
        self.planner.queues.load() + own <= self.settings.budget / WHOLE_ROUTE_PARTS
    }

    fn begin_mend(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let (agent, map) = (job.agent, self.map(job.agent));
        job.work += self.check_route(agent);
        let Some(flaw) = self.planner.clients[agent].flaw else {
            return Stage::Fruitless;
        };
        if flaw.is_break && self.planner.doors.is_waiting(agent) {
            return Stage::Fruitless;
        }
        let first = self
            .table
            .body(agent)
            .route
            .len()
            .saturating_sub(flaw.rest as usize);
        let from = self.place(agent, |step| step.end + MARGIN > first);
        let to = self.place(agent, |step| {
            step.start > first + MARGIN && map.is_passable(step.from)
        });
        if self.needs_whole(job) || self.can_afford_whole(job) || !map.is_passable(to.1) {
            return self.begin_whole(queue, job);
        }
        self.replace(queue, job, from, to, Query::default())
    }

    fn begin_new_end(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let (agent, end) = (job.agent, self.table.record(job.agent).end);
        let is_chasing = self.planner.clients[agent].is_chasing;
        let Some(target) = anchor(&job.goal).filter(|_| !is_chasing && !self.needs_whole(job))
        else {
            return self.begin_whole(queue, job);
        };
        let (moved, len) = (span(end, target), self.table.body(agent).route.len());
        let from = self.place(agent, |step| {
            step.start + 2 * moved as usize + MARGIN >= len
        });
        let can_afford_whole = self.can_afford_whole(job);
        if can_afford_whole && from.0 == 0 {
            return self.begin_whole(queue, job);
        }
        // Many small moves of the goal add up to a route that goes the wrong way round something.
        let client = &mut self.planner.clients[agent];
        client.drift = client.drift.saturating_add(moved);
        if client.drift as usize > MARGIN.max(len / MARGIN)
            || can_afford_whole && !client.is_hurried
        {
            client.needs.insert(Need::Improvement);
        }
        let query = Query {
            wants: Wants::Goal,
            ..Query::default()
        };
        self.replace(queue, job, from, (len, target), query)
    }

    fn begin_room(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let body = self.table.body(job.agent);
        let (here, len) = (body.tile, body.route.len());
        let end = self.table.record(job.agent).end;
        // Far from its goal, only the end of the route is changed.
        let from = match len <= 4 * MARGIN {
            true => (0, here),
            false => self.place(job.agent, |step| step.start + MARGIN >= len),
        };
        let query = Query {
            wants: Wants::Room,
            limit: LIMIT_PER_TURN / 2,
            ..Query::default()
        };
        self.replace(queue, job, from, (len, end), query)
    }

    fn begin_detour(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let (agent, body) = (job.agent, self.table.body(job.agent));
        if body.stuck == 0 {
            return Stage::Fruitless;
        }
        let is_long = self.planner.clients[agent].is_long;
        let (here, stuck, is_guided) = (body.tile, u32::from(body.stuck), body.route.is_guided());
        let is_free = |tile| !self.is_shut(agent, tile);
        let mut to = self.place(agent, |step| {
            !is_long && step.start >= MARGIN && is_free(step.from)
        });
        let has_other_ends = to.0 == body.route.len() && !matches!(job.goal, Goal::Tile(_));
        if !has_other_ends && !is_free(to.1) {
            // Its goal is shut, so it goes as near as it can, and waits there.
            let steps = trace(self.board.compass(), here, body.route.ahead());
            match steps.filter(|step| is_free(step.to)).last() {
                Some(step) => to = (step.end, step.to),
                None => return Stage::Fruitless,
            }
        }
        // Of two that hold each other up, the one that set out later goes another way.
        let next = self.place(agent, |step| step.start > 0).1;
        let outranks = |&it: &AgentIndex| self.table.outranks(it, agent);
        let blocker = in_the_way(self.table, self.board, agent, next).find(outranks);
        let query = Query {
            wants: match has_other_ends {
                true => Wants::Room,
                false => Wants::Tile,
            },
            shunned: blocker.map(|_| (next, 4 * stuck * STEP)),
            minds_traffic: is_guided,
            limit: if is_long { LIMIT_PER_TURN * stuck } else { 0 },
            ..Query::default()
        };
        self.replace(queue, job, (0, here), to, query)
    }

    fn begin_guidance(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let (agent, body) = (job.agent, self.table.body(job.agent));
        let minds_traffic = self.settings.guides_traffic();
        if !minds_traffic && body.route.setback() < STRAIGHTENED_SETBACK {
            return Stage::Fruitless;
        }
        let here = (0, body.tile);
        let to = self.place(agent, |step| {
            step.start >= GUIDED_STEPS && !self.is_shut(agent, step.from)
        });
        // It does not ask again so soon, even if this search gives up.
        self.table.body_mut(agent).route.set_guided(minds_traffic);
        let query = Query {
            minds_traffic,
            haste: if minds_traffic { GUIDANCE_HASTE } else { 0 },
            limit: GUIDANCE_LIMIT,
            ..Query::default()
        };
        self.replace(queue, job, here, to, query)
    }

    /// Starts a search for what stands in for an agent's route between two places.
    fn replace(
        &mut self,
        queue: Queue,
        job: &mut Job,
        from: Place,
        to: Place,
        query: Query,
    ) -> Stage {
        let body = self.table.body(job.agent);
        let ahead = body.route.ahead();
        job.draft = Draft {
            start: body.tile,
            steps: [&ahead[..from.0], &ahead[to.0..]].concat(),
            gap: from.0,
            is_guided: body.route.is_guided(),
            is_whole: false,
        };
        let query = Query {
            from: from.1,
            to: to.1,
            limit: query.limit.max(REPAIR_LIMIT),
            ..query
        };
        self.begin_local(queue, job, query)
    }

    /// Starts a search that leads an agent onto a draft that it has walked away from meanwhile.
    pub(super) fn begin_join(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let (here, draft) = (self.table.body(job.agent).tile, &mut job.draft);
        let reach = 2 * span(here, draft.start) as usize + MARGIN;
        let steps = trace(self.board.compass(), draft.start, &draft.steps);
        let last = steps.take_while(|step| step.start < reach).last();
        let (skipped, to) = last.map_or((0, draft.start), |step| (step.end, step.to));
        draft.steps.drain(..skipped);
        (draft.start, draft.gap) = (here, 0);
        let query = Query {
            from: here,
            to,
            limit: REPAIR_LIMIT.max(reach.min(u16::MAX.into()).pow(2) as u32),
            ..Query::default()
        };
        self.begin_local(queue, job, query)
    }

    pub(super) fn fill_gap(&mut self, job: &mut Job, way: &[u8]) -> Stage {
        let draft = &mut job.draft;
        draft
            .steps
            .splice(draft.gap..draft.gap, way.iter().copied());
        if job.need == Need::Guidance && draft.is_guided {
            let compass = self.board.compass();
            self.planner
                .traffic
                .add_route(compass, trace(compass, draft.start, way));
            job.work += way.len() as u64 / 4;
        }
        // A long way round suggests that another route is cheaper now.
        if job.need == Need::Mend && !draft.is_whole && way.len() > 3 * MARGIN {
            self.planner.clients[job.agent]
                .needs
                .insert(Need::Improvement);
        }
        Stage::Drafted
    }

    /// Goes on with a job whose local search has found nothing.
    pub(super) fn escalate(&mut self, queue: Queue, job: &mut Job) -> Stage {
        let is_long = self.planner.clients[job.agent].is_long;
        match job.need {
            Need::Route => Stage::Overtaken,
            Need::Mend | Need::NewEnd if is_long => self.begin_whole(queue, job),
            Need::Mend | Need::NewEnd | Need::Detour if !is_long => Stage::TooLong,
            _ => Stage::Fruitless,
        }
    }

    /// The start of the first step of an agent's route that is wanted, or else the route's end.
    fn place(&self, agent: AgentIndex, is_wanted: impl FnMut(&RouteStep) -> bool) -> Place {
        let body = self.table.body(agent);
        let found = trace(self.board.compass(), body.tile, body.route.ahead()).find(is_wanted);
        found.map_or((body.route.len(), self.table.record(agent).end), |it| {
            (it.start, it.from)
        })
    }

    /// Whether the next tile of an agent's route is [shut](Self::is_shut).
    pub(super) fn faces_a_fixture(&self, agent: AgentIndex) -> bool {
        let (body, walker) = (self.table.body(agent), (self.map(agent), agent));
        let step = (body.tile, body.route.next());
        self.is_shut(agent, self.place(agent, |step| step.start > 0).1)
            || cuts_a_fixture(self.table, self.board, self.settings, walker, step)
    }

    /// Whether a reservation, or an agent that stands firm, keeps `agent` off a tile.
    pub(super) fn is_shut(&self, agent: AgentIndex, tile: Coord) -> bool {
        is_shut(self.table, self.board, self.settings, agent, tile)
    }
}
