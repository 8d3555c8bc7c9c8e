//! Tracking entities, and asking about them.

use super::state::Request;
use super::{EntityId, RealmId, Sim, SimError, Tracking};
use crate::host::{AgentStorage, Presence};
use crate::ids::{HostIndex, Slot};
use crate::space::Cell;
use crate::tier::Tier;

/// Where an entity has been since the last tick boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Its realm.
    pub realm: RealmId,
    /// The cell that stores it. It may stand outside that cell by the grid's hysteresis.
    pub cell: Cell,
    /// That cell's tier.
    pub tier: Tier,
    /// Whether it is asleep.
    pub asleep: bool,
}

impl<S: AgentStorage> Sim<S> {
    /// Gives `entity` the next stable id. It joins the main realm at the next tick.
    ///
    /// An entity that has the adapter's `Track` component needs no such call.
    pub fn track(&mut self, world: &mut S::World, entity: S::Entity) -> Result<EntityId, SimError> {
        self.track_with(world, entity, Tracking::new())
    }

    /// As [`track`](Self::track), with a realm and categories.
    pub fn track_with(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        tracking: Tracking,
    ) -> Result<EntityId, SimError> {
        self.state.realms.get(tracking.realm)?;
        self.storage.bind(world)?;
        let slot = self.enrol(world, entity, None)?;
        self.state.send(slot, tracking);
        Ok(self.state.roster.id(slot))
    }

    /// Gives ids now to the entities that ask to be tracked, as the next tick would. They still join
    /// their realms at that tick. Peers in lockstep must call it at the same points.
    pub fn admit(&mut self, world: &mut S::World) -> Result<(), SimError> {
        self.storage.bind(world)?;
        self.adopt_copies(world);
        self.notice_departures(world);
        self.admit_newcomers(world);
        Ok(())
    }

    /// Whether `entity` is the copy of one that another shard owns.
    pub fn is_mirror(&self, entity: S::Entity) -> bool {
        let mirrors = &self.state.roster.travels.mirrors;
        mirrors.len() > 0 && self.slot(entity).is_ok_and(|slot| mirrors.contains(slot))
    }

    /// Attaches an entity that is not tracked, and gives it a slot and `id`, or the next id.
    pub(super) fn enrol(
        &mut self,
        world: &mut S::World,
        entity: S::Entity,
        id: Option<EntityId>,
    ) -> Result<Slot, SimError> {
        let handle = S::to_bits(entity);
        if self.storage.presence(world, entity) == Presence::Gone {
            return Err(SimError::NoSuchEntity(handle));
        }
        // The index may still belong to an entity that was despawned in this tick.
        let rival = self.state.roster.at_index(HostIndex::of(handle));
        if let Some(&other) = self.state.roster.handles().get(rival)
            && !self.drop_if_detached(world, rival)
        {
            return Err(match other == handle {
                true => SimError::AlreadyTracked(handle),
                false => SimError::IndexCollision(handle, other),
            });
        }
        self.storage.attach(world, entity);
        let (roster, share) = (&mut self.state.roster, self.state.settings.share);
        let id = id.unwrap_or(EntityId::new(share.first_from(roster.next_id())));
        Ok(roster.enrol(handle, id))
    }

    /// Stops tracking `entity`, and takes Tierra's components off it. A despawn needs no such call.
    pub fn untrack(&mut self, world: &mut S::World, entity: S::Entity) -> Result<(), SimError> {
        let slot = self.slot(entity)?;
        self.storage.bind(world)?;
        self.drop_slot(world, slot);
        Ok(())
    }

    pub(super) fn drop_if_detached(&mut self, world: &mut S::World, slot: Slot) -> bool {
        let entity = S::from_bits(self.state.roster.handle(slot));
        let detached = self.storage.presence(world, entity) != Presence::Attached;
        if detached {
            self.drop_slot(world, slot);
        }
        detached
    }

    fn drop_slot(&mut self, world: &mut S::World, slot: Slot) {
        self.storage
            .detach(world, S::from_bits(self.state.roster.handle(slot)));
        self.state.retire(slot);
    }

    pub(super) fn slot(&self, entity: S::Entity) -> Result<Slot, SimError> {
        let handle = S::to_bits(entity);
        self.state
            .roster
            .slot(handle)
            .ok_or(SimError::NotTracked(handle))
    }

    pub(super) fn post(&self, request: Request, entity: S::Entity) -> Result<(), SimError> {
        self.slot(entity)?;
        self.state
            .requests
            .inbox()
            .post(request, S::to_bits(entity));
        Ok(())
    }

    /// Has the next tick check the position of `entity`. See [`Sweep`](super::Sweep) for when that
    /// is needed.
    pub fn moved(&self, entity: S::Entity) -> Result<(), SimError> {
        self.post(Request::Moved, entity)
    }

    /// Moves `entity` to `realm` at the next tick, at the position that it has then. It keeps its
    /// id and the time that it is owed. A path agent goes on to that realm's board.
    pub fn transfer(&mut self, entity: S::Entity, realm: RealmId) -> Result<(), SimError> {
        let slot = self.slot(entity)?;
        self.state.realms.get(realm)?;
        self.state.movement.send(slot, realm);
        self.announce_transfer(slot, realm);
        Ok(())
    }

    /// The stable id of `entity`. A despawned entity counts as tracked until the next tick.
    pub fn id(&self, entity: S::Entity) -> Result<EntityId, SimError> {
        Ok(self.state.roster.id(self.slot(entity)?))
    }

    /// The tracked entity that has this stable id, such as one that a client's command names. A
    /// despawned entity counts as tracked until the next tick.
    ///
    /// It is a binary search. The first call sorts an index of 16 bytes per entity, which is kept
    /// up from then on.
    pub fn entity(&self, id: EntityId) -> Option<S::Entity> {
        let roster = &self.state.roster;
        let slot = roster.slot_of_id(id)?;
        Some(S::from_bits(roster.handle(slot)))
    }

    /// Where `entity` is, or `None` while it waits for its first cell.
    pub fn locate(&self, entity: S::Entity) -> Result<Option<Location>, SimError> {
        let slot = self.slot(entity)?;
        Ok(self
            .state
            .realms
            .cells()
            .holding(slot)
            .map(|cell| Location {
                realm: cell.realm,
                cell: cell.cell,
                tier: cell.tier,
                asleep: self.state.activities.of(slot).awake().is_none(),
            }))
    }

    /// Every tracked entity with its stable id, in an order that is the same on every host.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, S::Entity)> {
        let roster = &self.state.roster;
        let entry = |slot| (roster.id(slot), S::from_bits(roster.handle(slot)));
        roster.live().iter().map(entry)
    }
}
