//! The calls of a game that are about orders, and the orders' share of an exchange with the host.

use std::sync::Arc;

use super::order::Aim;
use super::{Group, HostSight, Order, pinned};
use crate::agent::host::Reading;
use crate::agent::sync::Exchange;
use crate::agent::{AgentError, AgentHost, Agents, Destination, Refusal};
use crate::host::Presence;
use crate::ids::{AgentIndex, EntityId};
use crate::sim::Sim;
use crate::tile::{Coord, Schema};

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// Sends some agents to distinct tiles around `click`, in the shape that they stand in and on
    /// its side of any wall. Those that stand together share one search.
    ///
    /// The next tick gives each a [`Destination`], in place of any that it has by then. Each then
    /// reports `Arrived`, or `FellShort` if the click is out of its reach.
    pub fn order_group(
        &mut self,
        members: &[S::Entity],
        click: impl Into<Coord>,
    ) -> Result<(), AgentError> {
        let click = click.into();
        if !self.engine.board().shape().contains(click) {
            return Err(Refusal::OutOfBounds(click).into());
        }
        let on_board = |&entity: &S::Entity| {
            let agent = self.index(entity)?;
            let tile = self.engine.table().tile(agent);
            tile.map(|_| agent)
                .ok_or(AgentError::OffBoard(S::to_bits(entity)))
        };
        let members: Vec<_> = members.iter().map(on_board).collect::<Result<_, _>>()?;
        if members.is_empty() {
            return Err(AgentError::EmptyGroup);
        }
        let book = self.engine.book_mut();
        book.groups += 1;
        let draft = |agent| (agent, (book.groups, click));
        book.drafted.extend(members.into_iter().map(draft));
        Ok(())
    }

    /// Whether an agent has been sent in a group since the latest tick. Its `Destination` and its
    /// status are then still about the order before.
    pub fn awaits_group_order(&self, entity: S::Entity) -> Result<bool, AgentError> {
        let agent = self.index(entity)?;
        Ok((self.engine.book()).is_some_and(|it| it.drafted.contains_key(&agent)))
    }

    /// The item that an agent has claimed, as of the latest tick.
    pub fn claim(&self, entity: S::Entity) -> Result<Option<EntityId>, AgentError> {
        let agent = self.index(entity)?;
        Ok(self.engine.book().and_then(|book| book.claim(agent)))
    }

    /// The agent that has claimed an item, as of the latest tick.
    pub fn claimant(&self, item: EntityId) -> Option<S::Entity> {
        self.entity(*self.engine.book()?.claims.get(&item)?)
    }

    /// Writes the `Destination` of each member of the groups that were ordered since the last call.
    pub(in crate::agent) fn write_group_orders(&mut self, sim: &mut Sim<S>, world: &mut S::World) {
        if self.engine.book().is_none_or(|it| it.drafted.is_empty()) {
            return;
        }
        let is_there =
            |entity: &S::Entity| sim.storage.presence(world, *entity) == Presence::Attached;
        let drafted = std::mem::take(&mut self.engine.book_mut().drafted).into_iter();
        let found = drafted
            .filter_map(|(agent, order)| Some((self.entity(agent).filter(is_there)?, order)));
        let (entities, orders): (Vec<_>, Vec<_>) = found.unzip();
        let mut members = Vec::new();
        self.peek(sim, world, (&entities, &[]), |at, reading| {
            members.push((entities[at], reading.agent(), orders[at]));
        });
        let mut latest: Option<(Group, Destination)> = None;
        for (entity, agent, (group, click)) in members {
            latest.take_if(|it| it.0 != (group, click));
            let new = || {
                (
                    (group, click),
                    Destination::aimed(Aim::March { click, group }),
                )
            };
            let destination = latest.get_or_insert_with(new).1.clone();
            (sim.storage).write_agent(world, entity, Some((agent, Some(destination))));
            (self.batches.suspects).push((AgentIndex::NONE, S::to_bits(entity)));
        }
    }
}

impl<S: AgentHost> Exchange<'_, S> {
    /// Lends the engine what its orders may see of the host.
    pub fn with_sight<R>(
        &mut self,
        body: impl FnOnce(&mut crate::agent::engine::Engine, &mut HostSight<'_, S>) -> R,
    ) -> R {
        let mut sight = HostSight {
            sim: self.sim,
            world: self.world,
            layout: self.layout,
            realm: self.engine.settings().realm,
        };
        body(self.engine, &mut sight)
    }

    /// Takes the order out of a reading, and leaves there the plain goal that the agent has for now.
    #[inline]
    pub fn take_order(&mut self, agent: AgentIndex, reading: &mut Reading<S::Point>) {
        self.with_sight(|engine, sight| {
            let order: Option<Arc<Order>> = reading.order.take().map(|it| pinned(&it, sight));
            engine.receive(agent, order, (&mut reading.goal, &mut reading.is_new_goal));
        });
    }
}
