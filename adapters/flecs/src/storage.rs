//! The tick boundary's batches, on flecs.
//!
//! `bind` runs first in every call that comes here, and proves that nothing is borrowed. The reads
//! below rely on that, and make no structural change while they hold a table. They defer the
//! world meanwhile, so that the game's `position` method cannot make one either.
#![allow(
    unsafe_code,
    reason = "the safe API takes 600 ns per entity, and lends no whole columns of an untyped id"
)]

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use flecs_ecs::prelude::{ComponentId, Entity, World};
use flecs_ecs::sys;
use tierra_core::host::{
    AgentStorage, Anchor, Entities, MarkerChange, Newcomer, Observation, PositionComponent,
    Presence, Rebin, Rows,
};
use tierra_core::sim::{HostError, Tracking};
use tierra_core::tier::Tier;

use crate::binding::{Binding, lock};
use crate::columns::{Attached, Values};
use crate::implied::IMPLIED;
use crate::locks::any_borrowed;
use crate::raw::Host;
use crate::{TierObserver, Track, Tracked};

/// The adapter. Programs name it through [`Sim`](crate::Sim).
pub struct Storage<P, M = ()> {
    binding: Option<Binding>,
    /// Set while the module's own system ticks, whose iterator borrows nothing.
    pub(crate) in_module: AtomicBool,
    position: PhantomData<fn(M) -> P>,
}

impl<P, M> Default for Storage<P, M> {
    fn default() -> Self {
        Self {
            binding: None,
            in_module: AtomicBool::new(false),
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
    /// The binding, if there is one yet, provided that it is to `world`.
    #[inline]
    pub(crate) fn binding(&self, world: &World) -> Result<Option<&Binding>, HostError> {
        let binding = self.binding.as_ref();
        binding.map_or(Ok(()), |binding| binding.check(Host::of(world)))?;
        Ok(binding)
    }

    /// The binding, if the world is its own and is open to changes. The trait's methods are public,
    /// so each makes sure.
    #[inline]
    pub(crate) fn open<'a>(&'a self, world: &'a World) -> Option<(Host<'a>, &'a Binding)> {
        let host = Host::of(world);
        let binding = self.binding.as_ref().filter(|it| it.holds(host))?;
        (!host.is_deferred()).then_some((host, binding))
    }

    /// As [`open`](Self::open), for a method that touches components and takes no argument that
    /// only the simulation can make. Nothing then proves that `bind` has just run.
    pub(crate) fn unborrowed<'a>(&'a self, world: &'a World) -> Option<(Host<'a>, &'a Binding)> {
        let (host, binding) = self.open(world)?;
        (self.is_borrowed(world, binding) == Ok(false)).then_some((host, binding))
    }

    fn is_borrowed(&self, world: &World, binding: &Binding) -> Result<bool, HostError> {
        let (host, link) = (Host::of(world), &binding.link);
        // Only an iterator can borrow without deferring, unless a deferral has been suspended.
        let suspect = host.is_suspended()
            || !self.in_module.load(Relaxed) && !link.innermost_iterator(world)?.is_null();
        Ok(link.loans.is_any_open() || suspect && any_borrowed(host, binding.position))
    }
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> Storage<P, M> {
    /// Shows `found` each enabled entity that has a `T`, with its position.
    ///
    /// # Safety
    /// `id` is that of `T`.
    unsafe fn each_with<T>(
        (host, binding): (Host<'_>, &Binding),
        id: u64,
        mut found: impl FnMut(Entity, &T, Option<P::Point>),
    ) {
        let _still = host.defer();
        for table in host.tables(id).filter(|table| table.is_active()) {
            let values = Values::<T>::new(host, table, id);
            let positions = Values::<P>::new(host, table, binding.position);
            // SAFETY: nothing changes or is borrowed, and each row comes with its own entity.
            unsafe {
                for (row, &entity) in table.entities().iter().enumerate() {
                    if let Some(value) = values.get(entity, row) {
                        let position = positions.get(entity, row).map(P::position);
                        found(Entity(entity), value, position);
                    }
                }
            }
        }
    }
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> AgentStorage for Storage<P, M> {
    type World = World;
    type Entity = Entity;
    type Point = P::Point;

    #[inline]
    fn to_bits(entity: Entity) -> u64 {
        entity.0
    }

    #[inline]
    fn from_bits(bits: u64) -> Entity {
        Entity(bits)
    }

    fn bind(&mut self, world: &mut World) -> Result<(), HostError> {
        let host = Host::of(world);
        let binding = self.binding(world)?;
        if host.is_deferred() || host.has_flag(sys::EcsWorldReadonly) {
            return Err(HostError::Refused(
                "the world is deferred; add `Track` or remove `Tracked`, and tick outside \
                 systems or through `Simulation`",
            ));
        }
        let position = binding.map_or_else(|| P::entity_id(&*world), |bound| bound.position);
        let borrowed = match binding {
            Some(bound) => self.is_borrowed(world, bound)?,
            None => any_borrowed(host, position),
        };
        if borrowed {
            return Err(HostError::Refused(
                "a query is borrowing the world's components",
            ));
        }
        if self.binding.is_none() {
            let anchor = Layout::new::<Anchor<P::Point>>();
            self.binding = Some(Binding::new(world, position, anchor)?);
        }
        Ok(())
    }

    fn newcomers(&mut self, world: &mut World, out: &mut Vec<Newcomer<Self>>) {
        let Some(open) = self.unborrowed(world) else {
            return;
        };
        let (host, ids, mut implied) = (open.0, open.1.link.ids, Vec::new());
        let found = |entity: Entity, track: &Track, at| match track.0 == IMPLIED
            && host.owns(entity.0, ids.tracked)
        {
            true => implied.push(entity.0),
            false => out.push(Newcomer::new(entity, at, track.0)),
        };
        // SAFETY: the id is that of `Track`.
        unsafe { Self::each_with(open, ids.track, found) };
        for entity in implied {
            host.remove(entity, ids.track);
        }
    }

    fn adopt_copies(&mut self, world: &mut World, tracking: impl Fn(Entity) -> Tracking) {
        let Some((host, Binding { link, anchor, .. })) = self.open(world) else {
            return;
        };
        if !link.has_copies.swap(false, Relaxed) {
            return;
        }
        let (tracked, mut copies) = (link.ids.tracked, Vec::new());
        for table in host
            .tables(tracked)
            .filter(|&it| !host.table_has(it, *anchor))
        {
            let values = Values::<Tracked>::new(host, table, tracked);
            // SAFETY: nothing changes or is borrowed, and each row comes with its own entity.
            unsafe {
                let rows = table.entities().iter().enumerate();
                copies.extend(
                    rows.filter_map(|(row, &copy)| Some((copy, values.get(copy, row)?.owner))),
                );
            }
        }
        for (copy, original) in copies {
            link.strip(host, copy);
            if host.is_alive(copy) && !host.owns(copy, link.ids.track) {
                world
                    .entity_from_id(copy)
                    .set(Track(tracking(Entity(original))));
            }
        }
    }

    fn observers(&mut self, world: &mut World, out: &mut Vec<Observation<Self>>) {
        let Some(open) = self.unborrowed(world) else {
            return;
        };
        let found = |entity, it: &TierObserver, at| {
            out.push(Observation::new(entity, at, it.rings, it.realm));
        };
        // SAFETY: the id is that of `TierObserver`.
        unsafe { Self::each_with(open, open.1.link.ids.observer, found) }
    }

    fn departures(&mut self, _: &mut World, out: &mut Vec<Entity>) {
        if let Some(binding) = &self.binding {
            std::mem::swap(out, &mut lock(&binding.link.departures));
        }
    }

    fn attach(&mut self, world: &mut World, Entity(entity): Entity) {
        let Some((host, Binding { link, anchor, .. })) = self.open(world) else {
            return;
        };
        if host.owns(entity, link.ids.tracked) != host.owns(entity, *anchor) {
            // It is a clone, with a part of what its original had.
            link.strip(host, entity);
        }
        host.remove(entity, link.ids.track);
        host.add(entity, *anchor);
        let place = host.get_own::<Anchor<P::Point>>(entity, *anchor);
        if !place.is_null() {
            // SAFETY: the component has this layout, and is not borrowed.
            unsafe { place.write(Anchor::default()) };
            link.expected.store(entity, Relaxed);
            host.add(entity, link.ids.tracked);
            link.expected.store(0, Relaxed);
        }
    }

    fn detach(&mut self, world: &mut World, Entity(entity): Entity) {
        if let Some((host, binding)) = self.open(world) {
            binding.link.strip(host, entity);
        }
    }

    fn presence(&self, world: &World, Entity(entity): Entity) -> Presence {
        let host = Host::of(world);
        let Some((table, _)) = host.locate(entity) else {
            return Presence::Gone;
        };
        let has = |id| host.table_has(table, id);
        match self.binding.as_ref().filter(|it| it.holds(host)) {
            Some(it) if has(it.link.ids.tracked) && has(it.anchor) => Presence::Attached,
            _ => Presence::Detached,
        }
    }

    fn mark(&mut self, world: &mut World, changes: &[MarkerChange<Entity>]) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        let (markers, forgeries) = (binding.link.ids.markers, &binding.link.forgeries);
        forgeries.remove_all(host);
        for batch in changes.chunks(32) {
            let rows = batch.iter().filter_map(|it| host.locate(it.entity.0));
            rows.for_each(|(table, row)| table.warm(row));
            for change in batch {
                if let Some(from) = change.from {
                    host.remove(change.entity.0, markers[from as usize]);
                }
                if let Some(to) = change.to {
                    forgeries.add_genuine(host, change.entity.0, markers[to as usize]);
                }
            }
        }
    }

    fn count_marked(&mut self, world: &mut World, tier: Tier) -> Option<usize> {
        let (host, binding) = self.open(world)?;
        binding.link.forgeries.remove_all(host);
        let tables = host.tables(binding.link.ids.markers[tier as usize]);
        let attached = tables.filter(|&table| host.table_has(table, binding.anchor));
        Some(attached.map(|table| table.len()).sum())
    }

    fn shelve(&mut self, world: &mut World, entities: Entities<'_, Self>, tagged: bool) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        for Entity(entity) in entities.iter() {
            match tagged {
                true => host.add(entity, binding.link.ids.shelved),
                false => host.remove(entity, binding.link.ids.shelved),
            }
        }
    }

    fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        let id = match rows {
            Rows::All => binding.anchor,
            Rows::Marked(tier) => binding.link.ids.markers[tier as usize],
        };
        let _still = host.defer();
        for table in host.tables(id) {
            // SAFETY: the table has a row, and nothing changes or is borrowed.
            unsafe {
                if let Some(rows) = Attached::<P, P::Point>::new(host, binding, table) {
                    rows.show(0..rows.entities.len(), rebin);
                }
            }
        }
    }

    fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        let Some((host, binding)) = self.open(world) else {
            return;
        };
        let _still = host.defer();
        let (mut current, mut at) = (None::<Attached<'_, P, P::Point>>, 0);
        while let Some(entity) = entities.get(at) {
            at += 1;
            let found = host.locate(entity.0).and_then(|(table, row)| {
                if current.as_ref().is_none_or(|it| it.table != table) {
                    // SAFETY: the table has this entity's row, and nothing changes.
                    current = unsafe { Attached::new(host, binding, table) };
                }
                Some((current.as_ref()?, row))
            });
            let Some((rows, row)) = found else {
                rebin.missing(entity);
                continue;
            };
            let more = entities.run_length(at, &rows.entities[row + 1..]);
            at += more;
            // SAFETY: nothing is borrowed.
            unsafe { rows.show(row..row + 1 + more, rebin) };
        }
    }
}
