//! The tick boundary's batches, on Bevy.

use std::any::TypeId;
use std::fmt;

use bevy_ecs::prelude::*;
use bevy_ecs::world::WorldId;
use tierra_core::host::{
    AgentStorage, Entities, MarkerChange, Newcomer, Observation, Presence, Rebin, Rows, with_marker,
};
use tierra_core::sim::{HostError, Tracking};
use tierra_core::tier::Tier;

use crate::agent::Census;
use crate::claim::Claim;
use crate::columns::Columns;
use crate::components::{Marker, MarkerIds, Seal, Shelved, Tags};
use crate::position::{PointOf, Position, resolve};
use crate::source::QueryCache;
use crate::tracked::{CopyOf, Requested};
use crate::warm::warm_rows;
use crate::{TierObserver, Track, Tracked, WorldTransform};

/// The adapter. Programs name it through [`Sim`](crate::Sim).
pub struct Storage<P: Position = WorldTransform> {
    bound: Option<Box<Bound<P>>>,
    pub(crate) queries: QueryCache,
    pub(crate) census: Census,
}

/// What a simulation knows of its world.
struct Bound<P> {
    claim: Claim,
    columns: Columns<P>,
    requests: QueryState<(Entity, &'static Track)>,
    copies: QueryState<(Entity, &'static CopyOf)>,
    observers: QueryState<(Entity, &'static TierObserver)>,
}

impl<P: Position> Default for Storage<P> {
    fn default() -> Self {
        Self {
            bound: None,
            queries: QueryCache::default(),
            census: Census::default(),
        }
    }
}

impl<P: Position> fmt::Debug for Storage<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}

impl<P: Position> Storage<P> {
    #[inline]
    pub(crate) fn check(&self, world: WorldId) -> Result<(), HostError> {
        let bound = self.bound.as_ref();
        bound.map_or(Ok(()), |bound| bound.claim.check(world))
    }

    fn bound(&mut self) -> &mut Bound<P> {
        self.bound.as_mut().expect("`bind` runs first")
    }

    /// Clears what an earlier simulation left in `world`, and asks for its entities to be tracked.
    fn adopt(&mut self, world: &mut World) {
        let anchor = world.register_component::<Tracked<P>>();
        let markers = MarkerIds::new(world);
        let mut leftovers = Vec::new();
        for archetype in world.archetypes().iter() {
            let tracked = archetype.contains(anchor);
            let has_marker = |&tier: &Tier| archetype.contains(markers.of(tier));
            if tracked || Tier::ALL.iter().any(has_marker) {
                leftovers.extend(archetype.entities().iter().map(|it| (it.id(), tracked)));
            }
        }
        for (entity, tracked) in leftovers {
            self.detach(world, entity);
            if tracked {
                edit(world, entity, |it| it.insert_if_new(Track::default()));
            }
        }
    }
}

/// Makes one change to `entity`, if it exists. The game's observers may despawn it at any change.
#[inline]
fn edit<'w>(
    world: &'w mut World,
    entity: Entity,
    change: impl for<'e> FnOnce(&'e mut EntityWorldMut<'w>) -> &'e mut EntityWorldMut<'w>,
) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}

fn change_markers(world: &mut World, changes: &[MarkerChange<Entity>]) {
    for change in changes {
        if let Some(from) = change.from {
            with_marker!(from, T in crate => edit(world, change.entity, EntityWorldMut::remove::<(T, Seal<T>)>));
        }
    }
    for tier in Tier::ALL {
        let entering = changes.iter().filter(|change| change.to == Some(tier));
        if entering.clone().next().is_some() {
            // The error lists entities that an observer has despawned meanwhile.
            with_marker!(tier, T in crate => _ = world.try_insert_batch(entering.map(|it| (it.entity, T::SEALED))));
        }
    }
}

fn position<P: Position>(world: &World, entity: Entity) -> Option<PointOf<P>> {
    resolve::<P>(world, world.get_entity(entity).ok()?)
}

impl<P: Position> AgentStorage for Storage<P> {
    type World = World;
    type Entity = Entity;
    type Point = PointOf<P>;

    // Bevy stores the index inverted, and the simulation wants it small.
    #[inline]
    fn to_bits(entity: Entity) -> u64 {
        entity.to_bits() ^ u64::from(u32::MAX)
    }

    #[inline]
    fn from_bits(bits: u64) -> Entity {
        Entity::try_from_bits(bits ^ u64::from(u32::MAX)).unwrap_or(Entity::PLACEHOLDER)
    }

    fn bind(&mut self, world: &mut World) -> Result<(), HostError> {
        if self.bound.is_none() {
            // A scan would lend that column twice.
            if TypeId::of::<P::Component>() == TypeId::of::<Tracked<P>>() {
                return Err(HostError::Refused("`Tracked` cannot be the position"));
            }
            let claim = Claim::new(world.id(), world.register_component::<Tracked<P>>())?;
            self.adopt(world);
            self.bound = Some(Box::new(Bound {
                claim,
                columns: Columns::new(world),
                requests: world.query(),
                copies: world.query(),
                observers: world.query(),
            }));
        }
        self.check(world.id())
    }

    fn adopt_copies(&mut self, world: &mut World, tracking: impl Fn(Entity) -> Tracking) {
        // Those that are disabled wait, like other requests.
        let copies = self.bound().copies.iter(world);
        let copies: Vec<_> = copies.map(|(copy, of)| (copy, tracking(of.0))).collect();
        for (copy, tracking) in copies {
            edit(world, copy, |it| it.insert_if_new(Track(tracking)));
            edit(world, copy, EntityWorldMut::remove::<CopyOf>);
        }
    }

    fn newcomers(&mut self, world: &mut World, out: &mut Vec<Newcomer<Self>>) {
        for (entity, track) in self.bound().requests.iter(world) {
            out.push(Newcomer::new(entity, position::<P>(world, entity), track.0));
        }
    }

    fn departures(&mut self, _: &mut World, out: &mut Vec<Entity>) {
        self.bound().claim.take_departures(out);
    }

    // `World::clear_entities` runs no hook.
    fn needs_audit(&mut self, world: &mut World, attached: usize) -> bool {
        self.bound().columns.count(world, Rows::All) != attached
    }

    fn attach(&mut self, world: &mut World, entity: Entity) {
        let Ok(mut entity) = world.get_entity_mut(entity) else {
            return;
        };
        Tracked::<P>::attach(&mut entity);
        if entity.is_spawned()
            && (entity.contains::<Requested>()
                || entity.contains::<Track>()
                || entity.contains::<CopyOf>())
        {
            entity.remove::<(Track, Requested, CopyOf)>();
        }
    }

    fn detach(&mut self, world: &mut World, entity: Entity) {
        edit(world, entity, EntityWorldMut::remove::<(Tracked<P>, Tags)>);
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        match world.get_entity(entity) {
            Err(_) => Presence::Gone,
            Ok(entity) if entity.contains::<Tracked<P>>() => Presence::Attached,
            Ok(_) => Presence::Detached,
        }
    }

    fn mark(&mut self, world: &mut World, changes: &[MarkerChange<Entity>]) {
        for batch in changes.chunks(32) {
            warm_rows(world, batch.iter().map(|change| change.entity));
            change_markers(world, batch);
        }
        world.flush();
    }

    fn count_marked(&mut self, world: &mut World, tier: Tier) -> Option<usize> {
        for entity in self.bound().columns.unsealed(world, tier) {
            with_marker!(tier, T in crate => edit(world, entity, EntityWorldMut::remove::<T>));
        }
        Some(self.bound().columns.count(world, Rows::Marked(tier)))
    }

    fn shelve(&mut self, world: &mut World, entities: Entities<'_, Self>, tagged: bool) {
        if tagged {
            _ = world.try_insert_batch(entities.iter().map(|entity| (entity, Shelved)));
            world.flush();
        } else {
            for entity in entities.iter() {
                edit(world, entity, EntityWorldMut::remove::<Shelved>);
            }
        }
    }

    fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        self.bound().columns.scan(world, rows, rebin);
    }

    fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        self.bound().columns.probe(world, entities, rebin);
    }

    fn observers(&mut self, world: &mut World, out: &mut Vec<Observation<Self>>) {
        for (entity, observer) in self.bound().observers.iter(world) {
            let at = position::<P>(world, entity);
            out.push(Observation::new(entity, at, observer.rings, observer.realm));
        }
    }
}
