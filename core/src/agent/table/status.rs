//! How an agent's status changes, and what the planner, the host and the game are told of that.

use super::{Arrival, GONE, Need, Notice, Progress, Record, Table};
use crate::agent::route::Route;
use crate::agent::{EventKind, Failure, Status};
use crate::ids::AgentIndex;

impl Table {
    pub fn emit(&mut self, agent: AgentIndex, kind: EventKind) {
        let (id, handle) = (self.records[agent].id, self.handles.of(agent));
        self.outbox.emit(id, handle, kind);
    }

    #[inline]
    pub fn failure(&self, agent: AgentIndex) -> Option<Failure> {
        self.failures.get(&agent).copied()
    }

    #[inline]
    pub fn forget_failure(&mut self, agent: AgentIndex) {
        if !self.failures.is_empty() {
            self.failures.remove(&agent);
        }
    }

    #[cfg(feature = "serde")]
    pub fn restore_failure(&mut self, agent: AgentIndex, failure: Option<Failure>) {
        self.failures.extend(failure.map(|it| (agent, it)));
    }

    /// Notes why an agent has no route, and tells the game unless it knows.
    pub fn report_failure(&mut self, agent: AgentIndex, failure: Failure) {
        if self.failures.insert(agent, failure) != Some(failure) {
            self.emit(agent, EventKind::Unreachable(failure));
        }
    }

    /// Sets a status, and drops the route unless the status has one.
    #[inline]
    pub fn set_status(&mut self, agent: AgentIndex, status: Status) {
        let old = std::mem::replace(&mut self.bodies[agent].status, status);
        if old == Status::Planning {
            self.queuing.remove(agent);
        }
        if old == status {
            return;
        }
        self.statuses[old as usize] -= 1;
        self.statuses[status as usize] += 1;
        self.outbox.note_status(agent);
        if status.has_route() {
            self.walking.insert(agent);
        } else if old.has_route() {
            self.walking.remove(agent);
            let body = &mut self.bodies[agent];
            (body.route, body.stuck, body.alert) = (Route::default(), 0, 0);
            self.agenda.cancel(agent);
        }
    }

    /// Has an agent on the board stand until the planner gives it a route.
    pub fn await_route(&mut self, agent: AgentIndex) {
        self.set_status(agent, Status::Planning);
        self.outbox.ask(agent, Need::Route);
    }

    /// Ends an agent's trip on the tile where it stands.
    pub fn arrive(&mut self, agent: AgentIndex) {
        let (tile, record) = (self.bodies[agent].tile, &mut self.records[agent]);
        (record.end, self.owed[agent]) = (tile, 0);
        (record.progress, record.has_sought_room) = (Progress::NONE, false);
        if std::mem::replace(&mut record.arrival, Arrival::Holding) == Arrival::NotYet {
            self.emit(agent, EventKind::Arrived(tile));
            self.outbox.note_arrival(agent);
        }
        self.forget_failure(agent);
        self.set_status(agent, Status::Arrived);
        self.outbox.notify(agent, Notice::Stopped);
    }

    /// The status that an agent's component holds.
    #[cfg(feature = "serde")]
    pub fn shown(&self, agent: AgentIndex) -> Option<Status> {
        self.records[agent].shown
    }

    /// Has an agent's status written even if it is unchanged.
    pub fn show_again(&mut self, agent: AgentIndex) {
        self.records[agent].shown = None;
        self.outbox.note_status(agent);
    }

    /// Visits the agents whose status is not the one that their component holds, by handle.
    pub fn take_statuses(&mut self, mut visit: impl FnMut(u64, Status, &mut Record)) {
        self.outbox.take_restated(|agent| {
            let (status, handle) = (self.bodies[agent].status, self.handles.of(agent));
            if self.records[agent].shown.replace(status) != Some(status) && handle != GONE {
                visit(handle, status, &mut self.records[agent]);
            }
        });
    }
}
