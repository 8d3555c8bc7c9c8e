//! What an adapter does for agents.

use std::fmt;
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;

use super::bearing::Bearing;
use super::layout::Layout;
use super::sync::Pace;
use super::table::Table;
use super::watch::Watch;
use super::{Agent, AgentError, AgentReport, Agents, ClassId, Destination, Refusal, Status};
use crate::host::AgentStorage;
use crate::host::parts::Part;
use crate::path::{Goal, NavMap};
use crate::sim::{Dropped, Sim};
use crate::space::Point;
use crate::tile::{self, Coord, Schema};

/// Carries batches between a host's world and its [`Agents`](super::Agents).
///
/// An adapter has components that hold an [`Agent`], a [`Destination`] and a [`Status`]. The first
/// two report their own overwrite or despawn, so the adapter need only notice which of them an
/// entity has. Any entity in a batch may have been despawned.
///
/// Every method has a default that stores those three types as [`parts`](crate::host::parts), on a
/// host that cannot disable entities. Override `changed_agents` and `write_statuses` together.
pub trait AgentHost: AgentStorage {
    /// Lists, in any order, the entities that have an `Agent` but no `Status` or the reverse, those
    /// that since the last call have gained or lost a `Destination`, and the agents that have been
    /// disabled or enabled. Repeats and false alarms are harmless. It runs once in each tick.
    ///
    /// If a game can remove a `Destination` and keep it, see [`Agent::was_read_with`].
    fn changed_agents(&mut self, world: &mut Self::World, out: &mut Vec<Self::Entity>) {
        out.extend(lacking::<Self, Agent, Shown>(world));
        out.extend(lacking::<Self, Shown, Status>(world));
        out.extend(lacking::<Self, Status, Agent>(world));
        for entity in lacking::<Self, Destination, Sent>(world) {
            Self::set_part(world, entity, Some(Sent));
            out.push(entity);
        }
        for entity in lacking::<Self, Sent, Destination>(world) {
            Self::set_part::<Sent>(world, entity, None);
            out.push(entity);
        }
        for entity in Self::list_part::<Sent>(world) {
            let given = Self::with_part(world, entity, |it: &mut Destination| it.watch.order());
            let read = Self::with_part(world, entity, |it: &mut Agent| it.watch.order());
            out.extend(
                read.is_some_and(|read| Some(read) != given)
                    .then_some(entity),
            );
        }
    }

    /// Shows `reader` each of `entities` that has an `Agent`, even if it is disabled. Pass the
    /// stored components themselves and not clones, because the reader marks them as read.
    /// One that has only a `Destination` is a [`stray`](Reader::stray).
    fn read_agents(
        &mut self,
        world: &mut Self::World,
        entities: &[Self::Entity],
        reader: &mut Reader<'_, Self>,
    ) {
        for (at, &entity) in entities.iter().enumerate() {
            // One part is lent at a time, so the agent steps out meanwhile.
            let Some(mut agent) = Self::with_part(world, entity, std::mem::take::<Agent>) else {
                Self::with_part(world, entity, |_: &mut Destination| reader.stray(at));
                continue;
            };
            let position = Self::access_position(world, entity, None);
            let read = |goal: &mut _| reader.agent(at, (&mut agent, Some(goal)), position, true);
            if Self::with_part(world, entity, read).is_none() {
                reader.agent(at, (&mut agent, None), position, true);
            }
            Self::with_part(world, entity, |place| *place = agent);
        }
    }

    /// Writes the positions that change. Each move turns an entity's old position into its new
    /// one, so that what tiles do not decide, such as a sprite's depth, is kept.
    fn write_positions(&mut self, world: &mut Self::World, moves: Relocations<'_, Self>) {
        moves.for_each(|entity, to| {
            let old = Self::access_position(world, entity, None);
            if let new @ Some(_) = old.and_then(|old| to.replace(old)) {
                Self::access_position(world, entity, new);
            }
        });
    }

    /// Inserts or overwrites each status, or removes it for `None`. An entity can come up twice,
    /// and then the later entry holds.
    fn write_statuses(
        &mut self,
        world: &mut Self::World,
        statuses: &[(Self::Entity, Option<Status>)],
    ) {
        for &(entity, status) in statuses {
            Self::set_part(world, entity, status);
            Self::set_part(world, entity, status.map(|_| Shown));
        }
    }

    /// Gives an entity these components and takes away the others of the two, for a restore.
    fn write_agent(
        &mut self,
        world: &mut Self::World,
        entity: Self::Entity,
        components: Option<(Agent, Option<Destination>)>,
    ) {
        let (agent, destination) = components.unzip();
        Self::set_part(world, entity, agent);
        Self::set_part(world, entity, destination.flatten());
    }
}

/// On the entities that had a `Destination` at the last look.
struct Sent;

/// Beside each `Status` that Tierra has written, so that a copied one hides no new agent.
struct Shown;

/// The entities that have an `A` and no `B`.
fn lacking<S: AgentStorage, A: Part, B: Part>(world: &mut S::World) -> Vec<S::Entity> {
    let mut entities = S::list_part::<A>(world);
    entities.retain(|&entity| S::with_part(world, entity, |_: &mut B| ()).is_none());
    entities
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// For an adapter whose host calls it in every frame: a [`tick`](Self::tick) if `sim` has
    /// ticked since the last call and the game is not `paused`. Otherwise no time passes.
    #[doc(hidden)]
    pub fn keep_up(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &tile::World<T>,
        paused: bool,
    ) -> Result<&AgentReport<S::Entity>, AgentError> {
        let pace = Pace::keeping_up(sim.take_tick(&self.lease), paused);
        self.exchange(sim, world, tiles, pace)?;
        Ok(&self.report)
    }

    /// The map that a class last walked on. It needs only `&self`, because it does not catch up
    /// with the tiles as [`pathfinder`](Self::pathfinder) does.
    pub fn map(&self, class: ClassId) -> Result<&NavMap, AgentError> {
        let pathfinder = self.pathfinders.get(usize::from(class.get()));
        Ok(pathfinder.ok_or(Refusal::UnknownClass(class))?.last_map())
    }
}

#[cfg(feature = "serde")]
impl<S: AgentHost> Sim<S> {
    /// Copies of the components of each of `entities` that has an `Agent`. None of them counts as
    /// read afterwards.
    pub(crate) fn orders_of(
        &mut self,
        world: &mut S::World,
        entities: &[S::Entity],
    ) -> Vec<Option<(Agent, Option<Destination>)>> {
        let mut readings: Vec<_> = entities.iter().map(|_| None).collect();
        let mut reader = Reader {
            entities,
            readings: &mut readings,
            dropped: &Dropped::default(),
            only: Some(&[]),
            inspector: None,
            strays: Vec::new(),
        };
        self.storage.read_agents(world, entities, &mut reader);
        let orders = |it: Reading<S::Point>| {
            let agent = it.agent();
            let mut destination = it.goal.map(Destination::new);
            destination = it.order.map(Destination::of_order).or(destination);
            if it.is_urgent {
                destination = destination.map(Destination::urgent);
            }
            (agent, destination)
        };
        readings.into_iter().map(|it| it.map(orders)).collect()
    }
}

#[cfg(feature = "serde")]
impl Agent {
    /// Its class, step time and bearing.
    pub(crate) fn to_parts(&self) -> (ClassId, u32, Bearing) {
        (self.class, self.interval, self.bearing)
    }

    /// The agent with these [parts](Self::to_parts), if that step time is possible.
    pub(crate) fn from_interval(class: ClassId, interval: u32, bearing: Bearing) -> Option<Self> {
        let mut agent = Self::new().with_class(class);
        (agent.interval, agent.bearing) = (interval, bearing);
        (super::motion::Speed(interval).is_valid()).then_some(agent)
    }
}

/// An entity's components, as they are now.
pub(super) struct Reading<P> {
    pub class: ClassId,
    pub interval: u32,
    pub bearing: Bearing,
    pub is_new_agent: bool,
    pub goal: Option<Goal>,
    pub order: Option<std::sync::Arc<super::orders::Order>>,
    pub is_urgent: bool,
    pub is_new_goal: bool,
    pub position: Option<P>,
    pub enabled: bool,
}

impl<P> Reading<P> {
    /// A copy of the `Agent` that was read.
    pub fn agent(&self) -> Agent {
        Agent {
            class: self.class,
            interval: self.interval,
            bearing: self.bearing,
            ..Agent::new()
        }
    }
}

/// An entity's components, where the host keeps them.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(super) struct Stored<'a> {
    pub agent: &'a Agent,
    pub destination: Option<&'a Destination>,
    pub marks: [Option<u64>; 2],
    pub enabled: bool,
}

/// No adapter can call it, so none can see it after a panic.
type Inspector<'a> = AssertUnwindSafe<&'a mut (dyn FnMut(usize, Stored<'_>) + Send + Sync)>;

/// Takes the components of a list of entities.
pub struct Reader<'a, S: AgentStorage> {
    pub(super) entities: &'a [S::Entity],
    pub(super) readings: &'a mut [Option<Reading<S::Point>>],
    pub(super) dropped: &'a Dropped,
    /// Limits which of each entity's two components count as read afterwards.
    pub(super) only: Option<&'a [[bool; 2]]>,
    /// Is shown the components themselves, in place of any reading.
    pub(super) inspector: Option<Inspector<'a>>,
    /// The handles of those that have a `Destination` and no `Agent`.
    pub(super) strays: Vec<u64>,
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
        if let Some(AssertUnwindSafe(inspect)) = &mut self.inspector {
            let destination = destination.as_deref();
            let mark = |watch: &Watch| watch.mark(self.dropped, handle);
            let stored = Stored {
                agent,
                destination,
                marks: [
                    mark(&agent.watch),
                    destination.and_then(|it| mark(&it.watch)),
                ],
                enabled,
            };
            return inspect(at, stored);
        }
        let listed = |only: &[[bool; 2]]| only.get(at).copied().unwrap_or_default();
        let arm = self.only.map_or([true; 2], listed);
        let watches = (
            &mut agent.watch,
            destination.as_mut().map(|it| &mut it.watch),
        );
        let [is_new_agent, is_new_goal] = Watch::look(watches, self.dropped, handle, arm);
        self.readings[at] = Some(Reading {
            class: agent.class,
            interval: agent.interval,
            bearing: agent.bearing,
            is_new_agent,
            is_new_goal,
            is_urgent: destination.as_ref().is_some_and(|it| it.is_urgent),
            order: destination.as_ref().and_then(|it| it.order.clone()),
            goal: destination.map(|it| it.goal.clone()),
            position,
            enabled,
        });
    }

    /// Notes that the entity at this place in the list is enabled, and has a `Destination` but no
    /// `Agent`. The game finds it in [`AgentReport::strays`].
    pub fn stray(&mut self, at: usize) {
        self.strays
            .extend(self.entities.get(at).copied().map(S::to_bits));
    }
}

impl<S: AgentStorage> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.entities).finish()
    }
}

/// The agents that have a new position, each once. Their order is close to that in which they got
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
        self.table.for_each_move(|handle, tile, glide| {
            visit(
                S::from_bits(handle),
                Relocation {
                    tile,
                    glide,
                    layout,
                },
            );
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
    glide: Option<&'a super::motion::Between>,
    layout: &'a Layout,
}

impl Relocation<'_> {
    /// The position to write in place of `old`, unless it is the same.
    #[inline(always)]
    pub fn replace<P: Point>(self, old: P) -> Option<P> {
        let new = match self.glide {
            None => self.layout.centre(self.tile, old),
            Some(&glide) => self.layout.between(glide, old),
        };
        // Which axis has changed cannot be predicted, so all are compared at once.
        let ([a, b, c], [x, y, z]) = (new.widen(), old.widen());
        ((a != x) | (b != y) | (c != z)).then_some(new)
    }
}
