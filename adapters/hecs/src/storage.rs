//! The tick boundary's batches, on hecs.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use hecs::{Component, Entity, With, Without, World};
use tierra_core::host::{
    AgentStorage, Anchor, Entities, MarkerChange, Newcomer, Observation, PositionComponent,
    Presence, Rebin, Rows, with_marker,
};
use tierra_core::sim::HostError;
use tierra_core::tier::Tier;

use crate::binding::Binding;
use crate::components::{Departures, Marker, Seal, Shelved};
use crate::prepared::{walk, with_view};
use crate::{TierObserver, Track, Tracked};

/// The rows that each tick checks for a `Tracked` that was carried there. They take about a
/// microsecond, and cover a million entities in about a minute at 60 ticks a second.
const CHECKED_PER_TICK: usize = 256;

/// The adapter. Programs name it through [`Sim`](crate::Sim).
pub struct Storage<P, M = ()> {
    departures: Departures,
    binding: Option<Binding>,
    /// Where the rolling check of rows goes on, counted through all tables that have `Tracked`.
    next_checked: usize,
    position: PhantomData<fn(M) -> P>,
}

impl<P, M> Default for Storage<P, M> {
    fn default() -> Self {
        Self {
            departures: Departures::default(),
            binding: None,
            next_checked: 0,
            position: PhantomData,
        }
    }
}

impl<P, M> fmt::Debug for Storage<P, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage").finish_non_exhaustive()
    }
}

impl<P, M> Storage<P, M> {
    pub(crate) fn check(&self, world: &World) -> Result<(), HostError> {
        self.binding
            .as_ref()
            .map_or(Ok(()), |binding| binding.check(world))
    }

    /// `World::take` carries components to another world, or another handle, without a drop.
    fn owns(&self, tracked: &Tracked, entity: Entity) -> bool {
        Arc::ptr_eq(&tracked.departures, &self.departures) && tracked.entity == entity
    }
}

// Calls on a world below ignore their errors: each means that the work is already done.
impl<P: PositionComponent<M> + Component, M: 'static> Storage<P, M> {
    /// The number of rows with `Tracked`, unless the newest of some table is not ours. That catches
    /// a swap between two worlds, which leaves the count as it was.
    pub(crate) fn census(&self, world: &World) -> Option<usize> {
        let mut rows = 0;
        for archetype in world.archetypes().filter(|it| !it.is_empty()) {
            if let Some(column) = archetype.get::<&Tracked>() {
                let (newest, &id) = column.last().zip(archetype.ids().last())?;
                rows += self.is_at_home(world, newest, id).then_some(column.len())?;
            }
        }
        Some(rows)
    }

    /// Whether `tracked` was made for the entity that has the index `id` now. One that went to
    /// another world and came back may have its old index, but never its old generation.
    fn is_at_home(&self, world: &World, tracked: &Tracked, id: u32) -> bool {
        let entity = tracked.entity;
        entity.id() == id && self.owns(tracked, entity) && world.contains(entity)
    }

    /// Checks the next few of the `rows` that have `Tracked`, for a stranger that is no longer the
    /// newest in its table.
    fn meets_stranger(&mut self, world: &World, rows: usize) -> bool {
        let first = Some(self.next_checked)
            .filter(|&row| row < rows)
            .unwrap_or(0);
        self.next_checked = first + CHECKED_PER_TICK;
        let (mut skipped, mut left) = (first, CHECKED_PER_TICK);
        for archetype in world.archetypes() {
            let Some(column) = archetype.get::<&Tracked>() else {
                continue;
            };
            let start = skipped.min(column.len());
            let end = column.len().min(start + left);
            (skipped, left) = (skipped - start, left - (end - start));
            let mut rows = column[start..end].iter().zip(&archetype.ids()[start..end]);
            if rows.any(|(tracked, &id)| !self.is_at_home(world, tracked, id)) {
                return true;
            }
        }
        false
    }

    /// Replaces what another simulation has put on entities with a request to be tracked.
    pub(crate) fn adopt_strangers(&self, world: &mut World) {
        let rows = world.query_mut::<(Entity, &Tracked)>().into_iter();
        let strangers = rows.filter(|&(entity, it)| !self.owns(it, entity));
        for entity in strangers.map(|row| row.0).collect::<Vec<_>>() {
            self.strip(world, entity);
            if !world.satisfies::<&Track>(entity) {
                _ = world.insert_one(entity, Track::default());
            }
        }
    }

    fn strip(&self, world: &mut World, entity: Entity) {
        if !world.contains(entity) {
            return;
        }
        for tier in Tier::ALL {
            with_marker!(tier, T in crate => unmark::<T>(world, entity));
        }
        _ = world.remove_one::<Shelved>(entity);
        _ = world.remove_one::<Anchor<P::Point>>(entity);
        _ = world.remove_one::<Tracked>(entity);
    }
}

impl<P: PositionComponent<M> + Component, M: 'static> AgentStorage for Storage<P, M> {
    type World = World;
    type Entity = Entity;
    type Point = P::Point;

    #[inline]
    fn to_bits(entity: Entity) -> u64 {
        entity.to_bits().get()
    }

    #[inline]
    fn from_bits(bits: u64) -> Entity {
        Entity::from_bits(bits).unwrap_or(Entity::DANGLING)
    }

    fn bind(&mut self, world: &mut World) -> Result<(), HostError> {
        if self.binding.is_none() {
            self.binding = Some(Binding::new(world)?);
        }
        self.check(world)
    }

    fn newcomers(&mut self, world: &mut World, out: &mut Vec<Newcomer<Self>>) {
        let asking = world
            .query_mut::<(Entity, &Track, Option<&P>)>()
            .into_iter();
        out.extend(
            asking.map(|(entity, track, at)| Newcomer::new(entity, at.map(P::position), track.0)),
        );
    }

    fn departures(&mut self, _: &mut World, out: &mut Vec<Entity>) {
        std::mem::swap(
            out,
            &mut self
                .departures
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
    }

    fn needs_audit(&mut self, world: &mut World, attached: usize) -> bool {
        let suspect = self.census(world) != Some(attached) || self.meets_stranger(world, attached);
        if suspect {
            self.adopt_strangers(world);
        }
        suspect
    }

    fn attach(&mut self, world: &mut World, entity: Entity) {
        let row = world.get::<&Tracked>(entity);
        if row.is_ok_and(|tracked| !self.owns(&tracked, entity)) {
            // Its markers are another simulation's.
            self.strip(world, entity);
        }
        let tracked = Tracked {
            entity,
            departures: self.departures.clone(),
        };
        let components = (tracked, Anchor::<P::Point>::default());
        if world.satisfies::<&Track>(entity) {
            _ = world.exchange::<(Track,), _>(entity, components);
        } else {
            _ = world.insert(entity, components);
        }
    }

    fn detach(&mut self, world: &mut World, entity: Entity) {
        self.strip(world, entity);
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        let Ok(row) = world.entity(entity) else {
            return Presence::Gone;
        };
        let is_ours = row
            .get::<&Tracked>()
            .is_some_and(|it| self.owns(&it, entity));
        match is_ours && row.has::<Anchor<P::Point>>() {
            true => Presence::Attached,
            false => Presence::Detached,
        }
    }

    fn mark(&mut self, world: &mut World, changes: &[MarkerChange<Entity>]) {
        for batch in changes.chunks(64) {
            // Moving a row misses the cache once per column. Reading a batch first overlaps those.
            with_view::<(&P, &Anchor<P::Point>, &Tracked), _>(world, |view| {
                for row in batch.iter().filter_map(|change| view.get(change.entity)) {
                    std::hint::black_box((row.0.position(), *row.1, row.2.entity));
                }
            });
            batch.iter().for_each(|change| change_marker(world, change));
        }
    }

    fn count_marked(&mut self, world: &mut World, tier: Tier) -> Option<usize> {
        Some(with_marker!(tier, T in crate => count_sealed::<T>(world)))
    }

    fn shelve(&mut self, world: &mut World, entities: Entities<'_, Self>, tagged: bool) {
        for entity in entities.iter() {
            match tagged {
                true => _ = world.insert_one(entity, Shelved),
                false => _ = world.remove_one::<Shelved>(entity),
            }
        }
    }

    fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        for archetype in world.archetypes().filter(|archetype| !archetype.is_empty()) {
            if let Rows::Marked(tier) = rows
                && !with_marker!(tier, T in crate => archetype.has::<T>())
            {
                continue;
            }
            let columns = (
                archetype.get::<&P>(),
                archetype.get::<&mut Anchor<P::Point>>(),
            );
            if let (Some(positions), Some(mut anchors)) = columns {
                let ids = archetype.ids();
                rebin.table(&positions, &mut anchors, |row| ids[row]);
            } else if let Some(tracked) = archetype.get::<&Tracked>() {
                tracked.iter().for_each(|it| rebin.missing(it.entity));
            }
        }
    }

    fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        with_view::<(&P, &mut Anchor<P::Point>), _>(world, |mut view| {
            walk(&mut view, entities, |_, entity, row| match row {
                Some((position, anchor)) => rebin.row(entity, position.position(), anchor),
                None => rebin.missing(entity),
            });
        });
    }

    fn observers(&mut self, world: &mut World, out: &mut Vec<Observation<Self>>) {
        for (entity, observer, at) in world.query_mut::<(Entity, &TierObserver, Option<&P>)>() {
            out.push(Observation::new(
                entity,
                at.map(P::position),
                observer.rings,
                observer.realm,
            ));
        }
    }
}

fn change_marker(
    world: &mut World,
    &MarkerChange {
        entity, from, to, ..
    }: &MarkerChange<Entity>,
) {
    match (from, to) {
        (None, None) => {}
        (None, Some(to)) => with_marker!(to, T in crate => _ = world.insert(entity, T::SEALED)),
        (Some(from), None) => with_marker!(from, F in crate => unmark::<F>(world, entity)),
        (Some(from), Some(to)) => {
            with_marker!(from, F in crate => with_marker!(to, T in crate => {
                if world.exchange::<(F, Seal<F>), _>(entity, T::SEALED).is_err() {
                    unmark::<F>(world, entity);
                    _ = world.insert(entity, T::SEALED);
                }
            }));
        }
    }
}

fn unmark<T: Marker>(world: &mut World, entity: Entity) {
    // The game may have taken the marker off, or put it there.
    if world.remove::<(T, Seal<T>)>(entity).is_err() {
        _ = world.remove_one::<T>(entity);
        _ = world.remove_one::<Seal<T>>(entity);
    }
}

/// Counts the tracked entities that have the marker, and takes it off those that the game gave it.
fn count_sealed<T: Marker>(world: &mut World) -> usize {
    let (mut count, mut has_unsealed) = (0, false);
    for archetype in world.archetypes() {
        if !archetype.is_empty() && archetype.has::<T>() && archetype.has::<Tracked>() {
            match archetype.has::<Seal<T>>() {
                true => count += archetype.len() as usize,
                false => has_unsealed = true,
            }
        }
    }
    if has_unsealed {
        let rows = world.query_mut::<Without<With<Entity, (&T, &Tracked)>, &Seal<T>>>();
        for entity in Vec::from_iter(rows) {
            unmark::<T>(world, entity);
        }
    }
    count
}
