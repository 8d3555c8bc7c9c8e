//! Gives agents routes, and keeps them true while the map changes, within a budget of work.
//!
//! Agents [ask](Need) through the table's outbox. A request waits in one of four [`Queue`]s, each
//! of which works on one [`Job`] at a time. A job picks the best search that the planner can
//! afford, and its answer replaces the agent's route.

mod answer;
mod doors;
mod edits;
mod fields;
mod given;
#[cfg(feature = "serde")]
mod hints;
mod index;
mod job;
mod local;
mod openings;
mod queue;
mod repair;
mod requests;
mod stranded;
mod traffic;
mod wave;

use self::doors::Doors;
use self::fields::Fields;
#[cfg(feature = "serde")]
pub(super) use self::hints::PlannerHints;
use self::index::RouteIndex;
use self::job::Worker;
use self::openings::Openings;
use self::queue::{Needs, Queue, Queues};
use self::stranded::Stranded;
use self::traffic::Traffic;
pub(super) use self::wave::Steps;
use super::board::Board;
use super::compass::span as tile_span;
use super::table::{Need, Notice, Table};
use super::{AgentSettings, AgentStats, Maps, Status};
use crate::ids::AgentIndex;
use crate::path::{Goal, NavMap, RoughMap};
use crate::tile::Coord;
use crate::trace::span;
use crate::util::IdVec;

/// The work of reading one new order, in the time that A* takes for one tile.
const WORK_PER_ORDER: u64 = 10;
/// Each queue that has work gets at least one of so many parts of the budget.
const BUDGET_PARTS: u64 = 8;

/// Improvements and guidance get less than that while any agent has no route at all.
const SPARE_PARTS: u64 = 64;

/// What the planner knows of one agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Client {
    /// What it has asked for, and no job is working on.
    needs: Needs,
    /// Whether its order replaced one that had not been answered, or came soon after one that did.
    is_hurried: bool,
    /// Whether its order came soon after the one before, answered or not.
    is_restless: bool,
    /// Whether its goal keeps moving, so that a rough route is as good as an exact one.
    is_chasing: bool,
    /// The low bits of the tick of its order.
    ordered_in: u32,
    /// Whether its first need has turned out to be more than a short job.
    is_long: bool,
    /// Whether its last route was a guided one.
    was_guided: bool,
    /// Whether its route goes round a reservation.
    has_detoured: bool,
    /// What is wrong with its route.
    flaw: Option<Flaw>,
    /// How far its goal has moved since its whole route was planned.
    drift: u32,
    /// The number of openings that there had been when its route was planned.
    openings_seen: u32,
}

impl Client {
    /// Asks for a better route than a makeshift one, unless that is what the job was for.
    fn plan_again_after(&mut self, need: Need) {
        if need != Need::Improvement {
            self.needs.insert(Need::Improvement);
        }
    }
}

/// A step of a route that an edit has touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C, packed)]
struct Flaw {
    /// The length of the route from that step on, which walking does not change.
    rest: u32,
    /// Whether the step can no longer be taken. If it can, its cost may have changed.
    is_break: bool,
}

#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Totals {
    searches: u64,
    shared_routes: u64,
    detours: u64,
    /// The orders that came in since the last tick. Reading them counts against its budget.
    new_orders: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Planner {
    clients: IdVec<AgentIndex, Client>,
    queues: Queues,
    /// By queue.
    workers: [Worker; 4],
    /// By class.
    rough_maps: Vec<RoughMap>,
    wave_searches: wave::Searches,
    fields: Fields,
    traffic: Traffic,
    index: RouteIndex,
    stranded: Stranded,
    openings: Openings,
    doors: Doors,
    totals: Totals,
    notices: Vec<(AgentIndex, Notice)>,
}

/// The planner at work, with the parts that it may touch.
pub(super) struct Planning<'a> {
    planner: &'a mut Planner,
    table: &'a mut Table,
    board: &'a mut Board,
    maps: Maps<'a>,
    settings: &'a AgentSettings,
}

/// What one tick of planning did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effort {
    pub answered: usize,
    pub work: u64,
}

impl Planner {
    pub fn on<'a>(
        &'a mut self,
        table: &'a mut Table,
        board: &'a mut Board,
        maps: Maps<'a>,
        settings: &'a AgentSettings,
    ) -> Planning<'a> {
        if let Some(last) = (table.rows() as u32).checked_sub(1) {
            self.clients
                .grow_to(AgentIndex::new(last), Client::default());
        }
        Planning {
            planner: self,
            table,
            board,
            maps,
            settings,
        }
    }

    pub fn add_class(&mut self) {
        self.rough_maps.push(RoughMap::new());
    }

    /// Lets a tick pass.
    pub fn age(&mut self, tick: u64) {
        self.traffic.fade(tick);
        self.queues.end_tick();
    }

    /// Keeps what it has learnt of an agent from the next one that gets its row.
    pub fn remove(&mut self, agent: AgentIndex) {
        *self.clients.grow_to(agent, Client::default()) = Client::default();
    }

    /// How many bytes of an agent's route, which has this length, can be walked as the map is now.
    pub fn walkable_len(&self, agent: AgentIndex, len: usize) -> usize {
        let flaw = self.clients.get(agent).and_then(|it| it.flaw);
        let broken = flaw.filter(|it| it.is_break).map_or(0, |it| it.rest);
        len.saturating_sub(broken as usize)
    }

    /// Whether an agent is in a queue, or has a job.
    pub fn is_serving(&self, agent: AgentIndex) -> bool {
        self.queues.ticket(agent).is_some() || self.workers.iter().any(|it| it.serves(agent))
    }

    pub fn is_idle(&self) -> bool {
        Queue::ALL.into_iter().all(|it| self.backlog(it) == 0)
    }

    fn backlog(&self, queue: Queue) -> usize {
        self.queues.len(queue) + usize::from(self.workers[queue as usize].is_busy())
    }

    pub fn count(&self, stats: &mut AgentStats) {
        stats.backlog = Queue::ALL.map(|it| self.backlog(it)).iter().sum();
        stats.fields = self.fields.len();
        stats.searches = self.totals.searches;
        stats.shared_routes = self.totals.shared_routes;
        stats.detours = self.totals.detours;
        stats.bytes += self.clients.bytes()
            + self.queues.bytes()
            + self.workers.iter().map(Worker::bytes).sum::<usize>()
            + self.rough_maps.iter().map(RoughMap::bytes).sum::<usize>()
            + self.fields.bytes()
            + self.traffic.bytes()
            + self.index.bytes();
    }
}

impl<'a> Planning<'a> {
    /// Spends one tick's budget, of which the orders have `spent` a part. A wave may take the
    /// `steps` beside its searches, and the rest of the planning is then for the next tick.
    pub fn run(&mut self, spent: u64, steps: &mut Option<Steps<'_>>) -> Effort {
        span!("tierra::agents::plan");
        let whole = self.settings.budget;
        for tile in self.table.outbox_mut().take_released() {
            self.note_release(tile);
        }
        self.retry_stranded();
        self.stop_waiting_at_doors();
        self.read_notices();
        let intake =
            std::mem::take(&mut self.planner.totals.new_orders).saturating_mul(WORK_PER_ORDER);
        let budget = whole
            .saturating_sub(intake.saturating_add(spent))
            .max(whole.div_ceil(BUDGET_PARTS));
        let part = budget / BUDGET_PARTS;

        let mut effort = Effort {
            answered: 0,
            work: self.review_openings(part),
        };
        let is_awaited = self.table.statuses()[Status::Planning as usize] > 0;
        let share = |queue| match queue {
            Queue::Spare if is_awaited => budget / SPARE_PARTS,
            _ => part,
        };
        for (done, queue) in (1..).zip(Queue::ALL) {
            let later = Queue::ALL[done..]
                .iter()
                .copied()
                .filter(|&it| self.planner.backlog(it) > 0);
            // However small the budget, or far the others overdraw it, each queue gets a turn.
            let until = (budget - later.map(share).sum::<u64>()).max(effort.work + 1);
            self.serve(queue, until, &mut effort, steps);
            if self.planner.queues.owe_the_oldest(queue) {
                self.serve(queue, effort.work + 1, &mut effort, steps);
            }
        }
        for queue in Queue::ALL {
            self.serve(queue, budget, &mut effort, steps);
        }
        for (rough, map) in self.planner.rough_maps.iter_mut().zip(self.maps) {
            if !rough.is_empty() {
                effort.work += rough.prepare(map, budget.saturating_sub(effort.work));
            }
        }
        effort
    }

    /// Works on a queue until it is empty, or the tick's work has come to `until`.
    fn serve(
        &mut self,
        queue: Queue,
        until: u64,
        effort: &mut Effort,
        steps: &mut Option<Steps<'_>>,
    ) {
        let mut singles = 0;
        while effort.work < until && self.planner.backlog(queue) > 0 {
            let answered = effort.answered;
            if queue == Queue::Long
                && singles == 0
                && let Some(left) = self.run_wave(until - effort.work, effort, steps)
            {
                singles = left + usize::from(effort.answered == answered);
                continue;
            }
            singles = singles.saturating_sub(1);
            let step = self.work_on(queue, until - effort.work);
            effort.work += step.work.max(1);
            effort.answered += step.answered;
            self.read_notices();
        }
    }

    fn map(&self, agent: AgentIndex) -> &'a NavMap {
        self.maps[usize::from(self.table.body(agent).class)]
    }
}

/// The one tile that a goal is on or beside.
fn anchor(goal: &Goal) -> Option<Coord> {
    match goal {
        Goal::Tile(tile) | Goal::Beside(tile) => Some(*tile),
        Goal::Nearest(_) => None,
    }
}

/// How far a goal is at most along any axis, judged by a few of its tiles.
fn distance_to(from: Coord, goal: &Goal) -> u32 {
    const SAMPLES: usize = 16;
    let tiles = goal.sort_key().1;
    let samples = tiles.iter().step_by(tiles.len().div_ceil(SAMPLES).max(1));
    samples
        .map(|&tile| tile_span(from, tile))
        .min()
        .unwrap_or(0)
}

/// The work that an exact search over such a distance is expected to take.
fn exact_work(map: &NavMap, distance: u32) -> u32 {
    match map.has_jump_points() {
        true => distance,
        false => u64::from(distance.saturating_mul(distance)).min(map.passable_tiles()) as u32,
    }
}

#[cfg(feature = "serde")]
impl crate::util::Freight for Planner {
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn crate::util::Stow)) {
        use crate::util::Scratch;
        for worker in &mut self.workers {
            if worker.is_busy() {
                worker.searches.exact.bulky(visit);
            } else {
                // As many visits as a busy one makes, so that the later members keep their places.
                visit(&mut Scratch(&mut worker.searches));
                visit(&mut Scratch(&mut ()));
            }
        }
        self.rough_maps.iter_mut().for_each(|it| it.bulky(visit));
        (self.fields.kept.iter_mut()).for_each(|it| it.field.bulky(visit));
    }
}
