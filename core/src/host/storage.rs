//! What an adapter does for the tick boundary.

use std::fmt::Debug;

use super::{Entities, HostError, Rebin, Tracking};
use crate::ids::RealmId;
use crate::space::Point;
use crate::tier::{Rings, Tier};

/// Carries batches between a host's world and a [`Sim`](crate::sim::Sim).
///
/// An adapter owns these components: a request to be tracked, which holds a [`Tracking`]; an
/// [`Anchor`](super::Anchor), which an entity has while it is *attached*; one marker per tier; and
/// an observer, which holds [`Rings`]. The simulation decides everything about them.
pub trait AgentStorage: Sized + 'static {
    /// The host's world.
    type World;
    /// The host's handle for an entity.
    type Entity: Copy + Eq + Debug + Send + Sync + 'static;
    /// The point type of the game's position component.
    type Point: Point;

    /// Packs a handle without loss. The low 32 bits are its *index*, which no two live entities
    /// may share, and which is below `u32::MAX`. Dense indices use the least memory.
    fn to_bits(entity: Self::Entity) -> u64;

    /// Reverses [`to_bits`](Self::to_bits). It is given no other values.
    fn from_bits(bits: u64) -> Self::Entity;

    /// Lists the entities that ask to be tracked, in any order.
    fn newcomers(&mut self, world: &mut Self::World, out: &mut Vec<Newcomer<Self>>);

    /// Lists the entities that have lost their anchor, by a despawn or otherwise, since the last
    /// call. The simulation checks each, so repeats and false alarms are harmless.
    fn departures(&mut self, world: &mut Self::World, out: &mut Vec<Self::Entity>);

    /// Gives `entity`, which exists, a default anchor, and takes away any request to be tracked.
    /// Markers stay.
    fn attach(&mut self, world: &mut Self::World, entity: Self::Entity);

    /// Takes the anchor and any marker off `entity`, if it exists.
    fn detach(&mut self, world: &mut Self::World, entity: Self::Entity);

    /// Whether `entity` exists, and whether it has the anchor that `attach` gave it.
    fn presence(&self, world: &Self::World, entity: Self::Entity) -> Presence;

    /// Changes tier markers.
    fn mark(&mut self, world: &mut Self::World, changes: &[MarkerChange<Self::Entity>]);

    /// Shows `rebin` the position and anchor of every attached entity among `rows`, in any order.
    fn scan(&mut self, world: &mut Self::World, rows: Rows, rebin: &mut Rebin<'_, Self>);

    /// Shows `rebin` each of `entities`, or tells it that the entity is missing.
    fn probe(
        &mut self,
        world: &mut Self::World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    );

    /// Lists the observers, tracked or not, in any order.
    fn observers(&mut self, world: &mut Self::World, out: &mut Vec<Observation<Self>>);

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
        false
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
