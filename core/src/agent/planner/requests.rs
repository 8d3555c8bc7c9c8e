//! Turns what has happened to agents into requests, and files each in its queue.

use super::job::Worker;
use super::queue::Queue;
use super::{Client, Planning, anchor, distance_to, exact_work};
use crate::agent::Status;
use crate::agent::compass::span;
use crate::agent::table::{Need, Notice};
use crate::ids::AgentIndex;
use crate::tile::Coord;
use crate::util::trim;

/// A trip is short if its goal is at most this far away along each axis.
const SHORT_TRIP: u32 = 32;
/// An agent stays in a hurry for as long as its orders are at most so many ticks apart.
const HURRY_TICKS: u32 = 4;
/// The notices that are read while an agent's rows are on their way from memory.
const PREFETCH_LEAD: usize = 4;

impl Planning<'_> {
    /// Takes in what has happened to agents since the last call.
    pub fn read_notices(&mut self) {
        let mut notices = std::mem::take(&mut self.planner.notices);
        self.table.outbox_mut().swap_notices(&mut notices);
        for (place, &(agent, notice)) in notices.iter().enumerate() {
            if let Some(&(later, _)) = notices.get(place + PREFETCH_LEAD) {
                self.table.prefetch_rows(later);
                self.planner.clients.prefetch(later);
                self.planner.queues.prefetch(later);
            }
            match notice {
                Notice::Needs(need) => self.request(agent, need),
                Notice::Ordered => self.take_order(agent),
                Notice::Chasing => self.take_chase(agent),
                Notice::Stopped => self.forget(agent),
                Notice::Strayed => self.file_route(agent),
                Notice::Bent => self.file_bends(agent),
                Notice::Reranked => self.enqueue(agent),
            }
        }
        notices.clear();
        trim(&mut notices);
        self.planner.notices = notices;
    }

    /// Sees to an agent on the board whose goal has changed. If the new one is near the end of its
    /// route, it walks on.
    pub(super) fn take_order(&mut self, agent: AgentIndex) {
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        let Some(goal) = record
            .goal
            .as_ref()
            .filter(|_| self.table.tile(agent).is_some())
        else {
            return;
        };
        let is_near = |tile: Coord, steps: usize| {
            let most = (steps / 2).min(SHORT_TRIP as usize) as u32;
            anchor(goal).is_some_and(|it| span(it, tile) <= most)
        };
        // If orders keep coming before the last is answered, the agent would never set out unless
        // it made do with an answer to an earlier one. How near two sets are is not known.
        let (mut client, tick) = (self.planner.clients[agent], self.table.tick() as u32);
        let is_soon = tick.wrapping_sub(client.ordered_in) <= HURRY_TICKS;
        client.is_hurried &= is_soon;
        let will_do = |is_near: bool| match client.is_hurried {
            true => is_near || anchor(goal).is_none(),
            false => is_near && !self.settings.exact_routes,
        };
        let walks_on = body.status().has_route() && will_do(is_near(record.end, body.route.len()));
        let mut is_hurried = client.is_hurried
            || client.needs.contains(Need::Route)
            || client.needs.contains(Need::NewEnd);
        let mut is_nearly_planned = false;
        for worker in self
            .planner
            .workers
            .iter_mut()
            .filter(|it| it.serves(agent))
        {
            if let Some(old) = worker.awaited_goal() {
                let is_near = |it| is_near(it, span(body.tile, it) as usize);
                is_nearly_planned =
                    !body.status().has_route() && will_do(anchor(old).is_some_and(is_near));
                is_hurried = true;
            }
            if !walks_on && !is_nearly_planned {
                worker.drop_job();
            }
        }
        self.planner.totals.new_orders += 1;
        self.planner.stranded.remove(agent);
        let client = &mut self.planner.clients[agent];
        (client.is_hurried, client.ordered_in) = (is_hurried, tick);
        (client.is_chasing, client.is_restless) = (false, is_soon);
        if walks_on || is_nearly_planned {
            self.request(agent, Need::NewEnd);
        } else {
            self.table.set_status(agent, Status::Planning);
            self.request(agent, Need::Route);
        }
    }

    pub(super) fn request(&mut self, agent: AgentIndex, need: Need) {
        let (status, client) = (
            self.table.body(agent).status(),
            &mut self.planner.clients[agent],
        );
        if need == Need::Route {
            if status != Status::Planning {
                return;
            }
            *client = Client {
                is_hurried: client.is_hurried,
                is_restless: client.is_restless,
                ordered_in: client.ordered_in,
                was_guided: client.was_guided,
                ..Client::default()
            };
            let jobs = self
                .planner
                .workers
                .iter_mut()
                .filter(|it| it.serves(agent));
            jobs.for_each(Worker::drop_job);
            self.planner.stranded.remove(agent);
            self.planner.index.remove(agent);
        } else if client.needs.contains(need) || !status.has_route() && need != Need::NewEnd {
            return;
        }
        client.needs.insert(need);
        self.enqueue(agent);
    }

    /// Files an agent under its first need, unless it has none or a job is working for it.
    pub(super) fn enqueue(&mut self, agent: AgentIndex) {
        let client = self.planner.clients[agent];
        let Some(need) = client
            .needs
            .first()
            .filter(|_| self.table.tile(agent).is_some())
        else {
            return;
        };
        if let Some(worker) = self.planner.workers.iter_mut().find(|it| it.serves(agent)) {
            match worker.gives_way_to(need) {
                true => worker.drop_job(),
                false => return,
            }
        }
        let (body, record) = (self.table.body(agent), self.table.record(agent));
        let distance = record
            .goal
            .as_ref()
            .map_or(0, |goal| distance_to(body.tile, goal));
        let queue = match need {
            Need::Guidance | Need::Improvement => Queue::Spare,
            Need::Detour if client.is_long || !self.faces_a_fixture(agent) => Queue::Spare,
            _ if record.is_urgent => Queue::Urgent,
            Need::Route if distance > SHORT_TRIP => Queue::Long,
            _ if client.is_long => Queue::Long,
            _ => Queue::Short,
        };
        let estimate = match need {
            Need::Room | Need::Detour | Need::Guidance => 0,
            _ => exact_work(self.map(agent), distance),
        };
        self.planner
            .queues
            .file(agent, queue, body.tier(), estimate);
    }

    /// Drops all that the planner holds for an agent.
    pub(super) fn forget(&mut self, agent: AgentIndex) {
        let planner = &mut *self.planner;
        planner.clients[agent] = Client {
            was_guided: planner.clients[agent].was_guided,
            ..Client::default()
        };
        planner.queues.withdraw(agent);
        (planner.workers.iter_mut().filter(|it| it.serves(agent))).for_each(Worker::drop_job);
        planner.stranded.remove(agent);
        planner.index.remove(agent);
        planner.doors.stop_waiting(agent);
    }
}
