//! What an adapter does for the tick boundary.

use std::fmt::Debug;

use super::parts::{self, Part, TierObserver, Track};
use super::{Anchor, Entities, HostError, Rebin, Tracking};
use crate::ids::RealmId;
use crate::space::Point;
use crate::tier::{Rings, Tier};

/// The body of a method that only some adapters need. It stops the build of a program that uses it.
macro_rules! required {
    ($method:literal) => {{
        // The condition is always false. It names `Self` so that it is evaluated only on use.
        const {
            let message = concat!(
                "implement `AgentStorage::",
                $method,
                "`, which a default needs"
            );
            assert!(size_of::<Self>() == usize::MAX, "{}", message);
        }
        unreachable!()
    }};
}

/// Carries batches between a host's world and a [`Sim`](crate::sim::Sim).
///
/// An entity can have these components of Tierra's: a request to be tracked, which holds a
/// [`Tracking`]; an [`Anchor`], which it has while it is *attached*; one marker per tier; and an
/// observer, which holds [`Rings`]. The simulation decides everything about them.
///
/// A correct adapter implements the seven methods up to [`access_position`](Self::access_position),
/// and sets [`REPORTS_DEPARTURES`](Self::REPORTS_DEPARTURES) to `false`. The others default to
/// using those on the components in [`parts`], one entity at a time, and are overridden for speed.
/// An adapter that overrides them all can have components of its own, and needs only the first
/// three. A method that is needed and missing is an error when the program is built.
///
/// ```
/// use std::any::{Any, TypeId};
/// use std::collections::BTreeMap;
/// use tierra_core::host::parts::{FullTier, Part, Track};
/// use tierra_core::host::{AgentStorage, Anchor, Presence};
/// use tierra_core::{prelude::*, sim::Sim};
///
/// /// An ECS in one line: each entity is a bag of components.
/// type World = BTreeMap<u32, BTreeMap<TypeId, Box<dyn Any>>>;
///
/// #[derive(Default)]
/// struct Bags;
///
/// impl AgentStorage for Bags {
///     type World = World;
///     type Entity = u32;
///     type Point = [f32; 2];
///     const REPORTS_DEPARTURES: bool = false;
///
///     fn to_bits(entity: u32) -> u64 { entity.into() }
///     fn from_bits(bits: u64) -> u32 { bits as u32 }
///
///     fn presence(&self, world: &World, entity: u32) -> Presence {
///         let anchor = TypeId::of::<Anchor<[f32; 2]>>();
///         match world.get(&entity).map(|bag| bag.contains_key(&anchor)) {
///             Some(true) => Presence::Attached,
///             Some(false) => Presence::Detached,
///             None => Presence::Gone,
///         }
///     }
///
///     fn set_part<T: Part>(world: &mut World, entity: u32, part: Option<T>) {
///         let Some(bag) = world.get_mut(&entity) else { return };
///         match part {
///             Some(part) => bag.insert(TypeId::of::<T>(), Box::new(part)),
///             None => bag.remove(&TypeId::of::<T>()),
///         };
///     }
///
///     fn with_part<T: Part, R>(world: &mut World, entity: u32, f: impl FnOnce(&mut T) -> R) -> Option<R> {
///         world.get_mut(&entity)?.get_mut(&TypeId::of::<T>())?.downcast_mut().map(f)
///     }
///
///     fn list_part<T: Part>(world: &mut World) -> Vec<u32> {
///         world.keys().copied().filter(|it| world[it].contains_key(&TypeId::of::<T>())).collect()
///     }
///
///     fn access_position(world: &mut World, entity: u32, new: Option<[f32; 2]>) -> Option<[f32; 2]> {
///         Self::with_part(world, entity, |at: &mut [f32; 2]| { *at = new.unwrap_or(*at); *at })
///     }
/// }
///
/// let mut world = World::from([(7, BTreeMap::new())]);
/// Bags::set_part(&mut world, 7, Some([1.0_f32, 2.0]));
/// Bags::set_part(&mut world, 7, Some(Track::default()));
/// let mut sim = Sim::<Bags>::new(Grid::flat([0.0; 2], [64.0; 2], 8.0)?, Sweep::Off)?;
/// sim.tick(&mut world, 0.1)?;
/// assert_eq!(Bags::list_part::<FullTier>(&mut world), [7]);
/// world.remove(&7);
/// assert_eq!(sim.tick(&mut world, 0.1)?.left, 1);
/// # Ok::<(), SimError>(())
/// ```
pub trait AgentStorage: Sized + 'static {
    /// The host's world.
    type World;
    /// The host's handle for an entity.
    type Entity: Copy + Eq + Debug + Send + Sync + 'static;
    /// The point type of the game's position component.
    type Point: Point;

    /// Whether [`departures`](Self::departures) is implemented. If not, each tick asks
    /// [`presence`](Self::presence) about every tracked entity.
    const REPORTS_DEPARTURES: bool = true;

    /// Packs a handle without loss. The low 32 bits are its *index*, which no two live entities
    /// may share, and which is below `u32::MAX`. Dense indices use the least memory.
    fn to_bits(entity: Self::Entity) -> u64;

    /// Reverses [`to_bits`](Self::to_bits). It is given no other values.
    fn from_bits(bits: u64) -> Self::Entity;

    /// Whether `entity` exists, and whether it has the anchor that [`attach`](Self::attach) gave
    /// it. A stale handle is `Gone`, even if another entity has its index now.
    fn presence(&self, world: &Self::World, entity: Self::Entity) -> Presence;

    /// Inserts or overwrites the `T` of `entity`, or removes it. It does nothing if the entity is
    /// gone. The old value must be dropped, here and in the game's own despawns and overwrites.
    fn set_part<T: Part>(world: &mut Self::World, entity: Self::Entity, part: Option<T>) {
        let _ = (world, entity, part);
        required!("set_part")
    }

    /// Lends `body` the `T` of `entity`, if the entity exists and has one.
    fn with_part<T: Part, R>(
        world: &mut Self::World,
        entity: Self::Entity,
        body: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        let _ = (world, entity, body);
        required!("with_part")
    }

    /// The entities that have a `T`, in any order.
    fn list_part<T: Part>(world: &mut Self::World) -> Vec<Self::Entity> {
        let _ = world;
        required!("list_part")
    }

    /// The position of `entity`, if it exists and has one. With `new`, that is written first.
    fn access_position(
        world: &mut Self::World,
        entity: Self::Entity,
        new: Option<Self::Point>,
    ) -> Option<Self::Point> {
        let _ = (world, entity, new);
        required!("access_position")
    }

    /// Lists the entities that ask to be tracked, in any order.
    fn newcomers(&mut self, world: &mut Self::World, out: &mut Vec<Newcomer<Self>>) {
        for entity in Self::list_part::<Track>(world) {
            let position = Self::access_position(world, entity, None);
            let request = |track: &mut Track| Newcomer::new(entity, position, track.0);
            out.extend(Self::with_part(world, entity, request));
        }
    }

    /// Lists the entities that have lost their anchor, by a despawn or otherwise, since the last
    /// call. The simulation checks each, so repeats and false alarms are harmless.
    fn departures(&mut self, world: &mut Self::World, out: &mut Vec<Self::Entity>) {
        let _ = (world, out);
        const {
            assert!(
                !Self::REPORTS_DEPARTURES,
                "implement `AgentStorage::departures`, or set `REPORTS_DEPARTURES` to `false`"
            );
        }
    }

    /// Gives `entity`, which exists, a default anchor, and takes away any request to be tracked.
    /// Markers stay.
    fn attach(&mut self, world: &mut Self::World, entity: Self::Entity) {
        Self::set_part::<Track>(world, entity, None);
        Self::set_part(world, entity, Some(Anchor::<Self::Point>::default()));
    }

    /// Takes the anchor and any marker off `entity`, if it exists.
    fn detach(&mut self, world: &mut Self::World, entity: Self::Entity) {
        Self::set_part::<Anchor<Self::Point>>(world, entity, None);
        for tier in Tier::ALL {
            parts::set_marker::<Self>(world, entity, tier, false);
        }
    }

    /// Changes tier markers. It passes over entities that are gone, and a marker that is as it
    /// should be already.
    fn mark(&mut self, world: &mut Self::World, changes: &[MarkerChange<Self::Entity>]) {
        for change in changes {
            for (tier, present) in [(change.from, false), (change.to, true)] {
                if let Some(tier) = tier {
                    parts::set_marker::<Self>(world, change.entity, tier, present);
                }
            }
        }
    }

    /// Shows `rebin` the position and anchor of every attached entity among `rows`, in any order,
    /// and tells it of those that have no position.
    fn scan(&mut self, world: &mut Self::World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        let entities = match rows {
            Rows::All => Self::list_part::<Anchor<Self::Point>>(world),
            Rows::Marked(tier) => {
                super::with_marker!(tier, T in parts => Self::list_part::<T>(world))
            }
        };
        parts::show(world, entities, rebin);
    }

    /// Shows `rebin` each of `entities`, or tells it that the entity is missing.
    fn probe(
        &mut self,
        world: &mut Self::World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        parts::show(world, entities.iter(), rebin);
    }

    /// Lists the observers, tracked or not, in any order.
    fn observers(&mut self, world: &mut Self::World, out: &mut Vec<Observation<Self>>) {
        for entity in Self::list_part::<TierObserver>(world) {
            let position = Self::access_position(world, entity, None);
            let see =
                |it: &mut TierObserver| Observation::new(entity, position, it.rings, it.realm);
            out.extend(Self::with_part(world, entity, see));
        }
    }

    /// Runs before every call that changes `world`, and can refuse it.
    fn bind(&mut self, world: &mut Self::World) -> Result<(), HostError> {
        let _ = world;
        Ok(())
    }

    /// For hosts that clone entities: gives each clone of a tracked entity a request to be tracked.
    /// `tracking` makes that request from the original, even if it was despawned in this tick.
    fn adopt_copies(
        &mut self,
        world: &mut Self::World,
        tracking: impl Fn(Self::Entity) -> Tracking,
    ) {
        let _ = (world, tracking);
    }

    /// For hosts on which an entity can leave unnoticed: whether that may have happened, given that
    /// `attached` entities should have an anchor. The simulation then checks them all.
    fn needs_audit(&mut self, world: &mut Self::World, attached: usize) -> bool {
        let _ = (world, attached);
        !Self::REPORTS_DEPARTURES
    }

    /// For hosts that can count by table: how many attached entities have the marker of `tier`. If
    /// the game has added or removed one, the simulation then puts that right. So that one which the
    /// game has moved to another entity does not make up the number, take it off first.
    fn count_marked(&mut self, world: &mut Self::World, tier: Tier) -> Option<usize> {
        let _ = (world, tier);
        None
    }

    /// For hosts with tables: adds a private tag to `entities` in this order, or removes it, which
    /// appends their rows to another table. It serves `Settings::reorder_rows`.
    fn shelve(&mut self, world: &mut Self::World, entities: Entities<'_, Self>, tagged: bool) {
        let _ = (world, entities, tagged);
    }
}

/// What a host knows of a handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// No such entity exists.
    Gone,
    /// It exists, without an anchor.
    Detached,
    /// It exists, with its anchor.
    Attached,
}

/// The rows that a scan covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// Every attached entity.
    All,
    /// Those with this tier's marker.
    Marked(Tier),
}

/// One entity's change of tier marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MarkerChange<E> {
    /// The entity.
    pub entity: E,
    /// The marker to remove.
    pub from: Option<Tier>,
    /// The marker to add.
    pub to: Option<Tier>,
}

/// An entity that asks to be tracked.
#[derive(Debug)]
pub struct Newcomer<S: AgentStorage> {
    pub(crate) entity: S::Entity,
    pub(crate) position: Option<S::Point>,
    pub(crate) tracking: Tracking,
}

impl<S: AgentStorage> Newcomer<S> {
    /// An entity, its position if it has one, and its request.
    pub fn new(entity: S::Entity, position: Option<S::Point>, tracking: Tracking) -> Self {
        Self {
            entity,
            position,
            tracking,
        }
    }
}

/// An observer, where it stands now.
#[derive(Debug)]
pub struct Observation<S: AgentStorage> {
    pub(crate) entity: S::Entity,
    pub(crate) position: Option<S::Point>,
    pub(crate) rings: Rings,
    pub(crate) realm: RealmId,
}

impl<S: AgentStorage> Observation<S> {
    /// An entity, its position if it has one, its rings, and its realm in case it is not tracked.
    pub fn new(
        entity: S::Entity,
        position: Option<S::Point>,
        rings: Rings,
        realm: RealmId,
    ) -> Self {
        Self {
            entity,
            position,
            rings,
            realm,
        }
    }
}
