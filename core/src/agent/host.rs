//! What an adapter does for agents.

use std::fmt;
use std::marker::PhantomData;

use super::components::Dropped;
use super::layout::Layout;
use super::table::Table;
use super::{Agent, AgentError, AgentReport, Agents, ClassId, Destination, Status};
use crate::host::AgentStorage;
use crate::path::Goal;
use crate::sim::Sim;
use crate::space::Point;
use crate::tile::{self, Coord, Schema};

/// Carries batches between a host's world and its [`Agents`](super::Agents).
///
/// An adapter has components that hold an [`Agent`], a [`Destination`] and a [`Status`]. The first
/// two report their own overwrite or despawn, so the adapter need only notice which of them an
/// entity has. Any entity in a batch may have been despawned.
pub trait AgentHost: AgentStorage {
    /// Lists, in any order, the entities that have an `Agent` but no `Status` or the reverse, and
    /// the agents that since the last call have gained or lost a `Destination`, been disabled or
    /// been enabled. Repeats and false alarms are harmless.
    fn changed_agents(&mut self, world: &mut Self::World, out: &mut Vec<Self::Entity>);

    /// Shows `reader` each of `entities` that has an `Agent`, even if it is disabled.
    fn read_agents(
        &mut self,
        world: &mut Self::World,
        entities: &[Self::Entity],
        reader: &mut Reader<'_, Self>,
    );

    /// Writes the positions that change.
    fn write_positions(&mut self, world: &mut Self::World, moves: Relocations<'_, Self>);

    /// Inserts or overwrites each status, or removes it.
    fn write_statuses(
        &mut self,
        world: &mut Self::World,
        statuses: &[(Self::Entity, Option<Status>)],
    );

    /// Gives an entity these components and takes away the others of the two, for a restore.
    fn write_agent(
        &mut self,
        world: &mut Self::World,
        entity: Self::Entity,
        components: Option<(Agent, Option<Destination>)>,
    );
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// For an adapter whose host calls it in every frame: a [`tick`](Self::tick) if `sim` has
    /// ticked since the last call and the game is not `paused`. Otherwise no time passes.
    pub fn keep_up(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &tile::World<T>,
        paused: bool,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        match std::mem::take(&mut sim.has_ticked) && !paused {
            true => self.tick(sim, world, tiles),
            false if paused => self.plan(sim, world, tiles),
            false => self.sync(sim, world, tiles),
        }
    }
}

/// An entity's components, as they are now.
pub(super) struct Reading<P> {
    pub class: ClassId,
    pub interval: u32,
    pub is_new_agent: bool,
    pub goal: Option<Goal>,
    pub is_urgent: bool,
    pub is_new_goal: bool,
    pub position: Option<P>,
    pub enabled: bool,
}

/// Takes the components of a list of entities.
pub struct Reader<'a, S: AgentStorage> {
    pub(super) entities: &'a [S::Entity],
    pub(super) readings: &'a mut [Option<Reading<S::Point>>],
    pub(super) dropped: &'a Dropped,
    /// Limits which of each entity's two components count as read afterwards.
    pub(super) only: Option<&'a [[bool; 2]]>,
}

impl<S: AgentStorage> Reader<'_, S> {
    /// Takes those of the entity at this place in the list. They are changed only in private, so
    /// a host need not flag them as changed.
    #[inline]
    pub fn agent(
        &mut self,
        at: usize,
        (agent, mut destination): (&mut Agent, Option<&mut Destination>),
        position: Option<S::Point>,
        enabled: bool,
    ) {
        let Some(handle) = self.entities.get(at).copied().map(S::to_bits) else {
            return;
        };
        let listed = |only: &[[bool; 2]]| only.get(at).copied().unwrap_or_default();
        let arm = self.only.map_or([true; 2], listed);
        let watch = destination.as_mut().map(|it| &mut it.watch);
        self.readings[at] = Some(Reading {
            class: agent.class,
            interval: agent.interval,
            is_new_agent: agent.watch.look(self.dropped, handle, arm[0]),
            is_new_goal: watch.is_some_and(|watch| watch.look(self.dropped, handle, arm[1])),
            is_urgent: destination.as_ref().is_some_and(|it| it.is_urgent),
            goal: destination.map(|it| it.goal.clone()),
            position,
            enabled,
        });
    }
}

impl<S: AgentStorage> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.entities).finish()
    }
}

/// The agents that have a new tile, each once. Their order is close to that in which they got
/// their first status.
pub struct Relocations<'a, S> {
    pub(super) table: &'a Table,
    pub(super) layout: &'a Layout,
    pub(super) storage: PhantomData<fn() -> S>,
}

impl<S: AgentStorage> Relocations<'_, S> {
    /// Visits each.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(S::Entity, Relocation<'_>)) {
        let layout = &{ *self.layout };
        self.table.for_each_move(|handle, tile| {
            visit(S::from_bits(handle), Relocation { tile, layout });
        });
    }
}

impl<S> fmt::Debug for Relocations<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relocations").finish_non_exhaustive()
    }
}

/// Where one agent stands now.
#[derive(Clone, Copy, Debug)]
pub struct Relocation<'a> {
    tile: Coord,
    layout: &'a Layout,
}

impl Relocation<'_> {
    /// The position to write in place of `old`, unless it is the same.
    #[inline]
    pub fn replace<P: Point>(self, old: P) -> Option<P> {
        Some(self.layout.centre(self.tile, old)).filter(|&new| new != old)
    }
}
