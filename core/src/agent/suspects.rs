//! Finds the entities that an exchange has to read, and passes each to the agents of its realm.

use super::engine::Engine;
use super::sync::{Exchange, Pace};
use super::table::GONE;
use super::{AgentError, AgentHost, EventKind};
use crate::ids::AgentIndex;
use crate::sim::{EntityChange, Sim, Tracked};
use crate::trace::span;
use crate::util::{IdSet, trim};

/// Asks the host whose components have changed, for the agents of all realms at once. `listed` is
/// an empty buffer.
pub(super) fn collect<S: AgentHost>(
    sim: &mut Sim<S>,
    world: &mut S::World,
    listed: &mut Vec<S::Entity>,
) -> Result<(), AgentError> {
    span!("tierra::agents::collect");
    sim.storage.bind(world)?;
    sim.storage.changed_agents(world, listed);
    sim.distribute(world, listed);
    listed.clear();
    Ok(())
}

impl<S: AgentHost> Exchange<'_, S> {
    /// Fills `suspects`, and lets go of the agents that are another realm's now.
    pub(super) fn list_suspects(&mut self) {
        span!("tierra::agents::changes");
        let mut changes = std::mem::take(&mut self.batches.changes);
        self.sim.find_travellers();
        if !self.sim.take_changes(self.lease, &mut changes) {
            self.suspect_everybody();
        }
        for (handle, change) in changes.drain(..) {
            let known = self.engine.table().find(handle);
            if change != EntityChange::Activity {
                (self.batches.suspects).push((known.unwrap_or(AgentIndex::NONE), handle));
            } else if let Some(agent) = known
                && let Some(tracked) = self.sim.tracked(handle)
            {
                follow_tier(self.engine, self.marked, agent, tracked);
            }
            let is_ours = || self.sim.answers_for(self.lease, handle);
            match change {
                EntityChange::Listed if is_ours() => self.batches.listed.push(S::from_bits(handle)),
                _ => {}
            }
            if matches!(change, EntityChange::Listed | EntityChange::Dropped) && known.is_none() {
                self.batches.outsiders.push(handle);
            }
        }
        trim(&mut changes);
        self.batches.changes = changes;
        if self.pace == Pace::Tick {
            self.suspect_one_in_turn();
        }

        let (table, mut leavers) = (self.engine.table(), Vec::new());
        self.batches.suspects.retain_mut(|(agent, handle)| {
            *agent = (agent.some().or_else(|| table.find(*handle))).unwrap_or(AgentIndex::NONE);
            let is_ours = self.sim.answers_for(self.lease, *handle);
            leavers.extend(agent.some().filter(|_| !is_ours));
            is_ours
        });
        // Their components stay unread and their statuses untouched, so that it makes no difference
        // whether their new realm's agents run before these or after.
        leavers.sort_unstable();
        leavers.dedup();
        for agent in leavers {
            let is_there = self
                .sim
                .tracked(self.engine.table().handle(agent))
                .is_some();
            if let Some(item) = self
                .engine
                .book()
                .and_then(|it| it.claim(agent))
                .filter(|_| is_there)
            {
                self.engine
                    .table_mut()
                    .emit(agent, EventKind::ClaimLost(item));
            }
            self.engine.remove(agent);
        }
        self.batches.suspects.sort_unstable();
        self.batches.suspects.dedup();
    }

    fn suspect_everybody(&mut self) {
        // A restore found no entity for these, which had been despawned before the save.
        let table = self.engine.table();
        let gone = table.live().iter().filter(|&it| table.handle(it) == GONE);
        for agent in Vec::from_iter(gone) {
            self.engine.remove(agent);
        }
        // Tiers come before orders, as they do when the log is whole.
        for agent in Vec::from_iter(self.engine.table().live().iter()) {
            if let Some(tracked) = self.sim.tracked(self.engine.table().handle(agent)) {
                follow_tier(self.engine, self.marked, agent, tracked);
            }
        }
        let tracked = self.sim.subscribed(self.lease).into_iter();
        let all = (tracked.map(|it| S::to_bits(it.1))).chain(self.engine.table().handles());
        let suspects = all.map(|handle| (AgentIndex::NONE, handle));
        self.batches.suspects.extend(suspects);
    }

    /// `mem::swap` drops nothing, so one agent per tick is read on no suspicion. The realms take
    /// turns at it.
    fn suspect_one_in_turn(&mut self) {
        let (table, (place, realms)) = (self.engine.table(), self.sim.rank(self.lease));
        let (round, turn) = (table.tick() / realms as u64, table.tick() % realms as u64);
        let row = round.checked_rem(table.rows() as u64);
        let agent = row.map(|it| AgentIndex::new(it as u32));
        if let Some(agent) = agent.filter(|&it| turn == place as u64 && table.live().contains(it)) {
            let handle = table.handle(agent);
            self.batches.suspects.push((AgentIndex::NONE, handle));
        }
    }
}

pub(super) fn follow_tier(
    engine: &mut Engine,
    marked: &mut IdSet<AgentIndex>,
    agent: AgentIndex,
    tracked: Tracked<'_>,
) {
    engine.set_tier(agent, tracked.tier());
    marked.set(agent, tracked.is_marked());
}
