//! The tick boundary's batches, on flecs.
//!
//! `bind` runs first in every call that comes here, and proves that nothing is borrowed. The reads
//! below rely on that, and make no structural change while they hold a table.
#![allow(
    unsafe_code,
    reason = "the safe API takes 600 ns per entity, and lends no whole columns of an untyped id"
)]

use std::alloc::Layout;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, slice};

use flecs_ecs::prelude::{ComponentId, Entity, World};
use flecs_ecs::sys;
use tierra_core::host::{
    AgentStorage, Anchor, Entities, MarkerChange, Newcomer, Observation, PositionComponent,
    Presence, Rebin, Rows,
};
use tierra_core::sim::{HostError, Tracking};

use crate::binding::{Binding, lock};
use crate::locks::any_borrowed;
use crate::raw::{Host, Table};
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
}

/// One table's values of a component, be they its own, inherited or sparse.
struct Values<'w, T> {
    host: Host<'w>,
    id: u64,
    column: *const T,
}

impl<'w, T> Values<'w, T> {
    #[inline]
    fn new(host: Host<'w>, table: Table, id: u64) -> Self {
        let column = host.column::<T>(table, id);
        Self { host, id, column }
    }

    /// # Safety
    /// `entity` is at `row` of the table, `id` is that of `T`, and nothing is borrowed.
    #[inline]
    unsafe fn get(&self, entity: u64, row: usize) -> Option<&T> {
        // SAFETY: either pointer is null or the entity's component.
        unsafe {
            match self.column.is_null() {
                true => self.host.get::<T>(entity, self.id).as_ref(),
                false => Some(&*self.column.add(row)),
            }
        }
    }
}

/// A table of attached entities.
struct Attached<'w, P, Point> {
    table: Table,
    entities: &'w [u64],
    positions: Values<'w, P>,
    anchors: *mut Anchor<Point>,
}

impl<'w, P, Point> Attached<'w, P, Point> {
    /// # Safety
    /// `table` has a row, and sees no structural change while the result is used.
    unsafe fn new(host: Host<'w>, binding: &Binding, table: Table) -> Option<Self> {
        let anchors = host.column::<Anchor<Point>>(table, binding.anchor);
        let attached = !anchors.is_null() && host.table_has(table, binding.link.ids.tracked);
        attached.then(|| Self {
            table,
            // SAFETY: as the caller promises.
            entities: unsafe { table.entities() },
            positions: Values::new(host, table, binding.position),
            anchors,
        })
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
        // Only an iterator can borrow without deferring.
        let (suspect, position) = match binding {
            Some(bound) if self.in_module.load(Relaxed) => (false, bound.position),
            Some(bound) => (bound.is_iterating(world)?, bound.position),
            None => (true, P::entity_id(&*world)),
        };
        if suspect && any_borrowed(host, position) {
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
        let Some(open) = self.open(world) else { return };
        let found = |entity, track: &Track, at| out.push(Newcomer::new(entity, at, track.0));
        // SAFETY: the id is that of `Track`.
        unsafe { Self::each_with(open, open.1.link.ids.track, found) }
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
        let Some(open) = self.open(world) else { return };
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
        let markers = binding.link.ids.markers;
        for change in changes {
            if let Some(from) = change.from {
                host.remove(change.entity.0, markers[from as usize]);
            }
            if let Some(to) = change.to {
                host.add(change.entity.0, markers[to as usize]);
            }
        }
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
        for table in host.tables(id) {
            // SAFETY: nothing changes or is borrowed, and each column has a value per entity.
            unsafe {
                let Some(rows) = Attached::<P, P::Point>::new(host, binding, table) else {
                    continue;
                };
                let (entities, positions) = (rows.entities, rows.positions);
                let anchors = slice::from_raw_parts_mut(rows.anchors, entities.len());
                if !positions.column.is_null() {
                    let positions = slice::from_raw_parts(positions.column, entities.len());
                    rebin.table(positions, anchors, |row| entities[row] as u32);
                    continue;
                }
                for (row, (&entity, anchor)) in entities.iter().zip(anchors).enumerate() {
                    if let Some(position) = positions.get(entity, row) {
                        rebin.row(Entity(entity), position.position(), anchor);
                    }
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
        let (mut current, mut row) = (None::<Attached<'_, P, P::Point>>, 0);
        for entity in entities.iter() {
            // Lists tend to follow the rows, and a right guess needs no lookup.
            row += 1;
            if current.as_ref().and_then(|it| it.entities.get(row)) != Some(&entity.0) {
                let Some(place) = host.locate(entity.0) else {
                    rebin.missing(entity);
                    continue;
                };
                row = place.1;
                if current.as_ref().is_none_or(|it| it.table != place.0) {
                    // SAFETY: the table has this entity's row, and nothing changes.
                    current = unsafe { Attached::new(host, binding, place.0) };
                }
            }
            // SAFETY: the entity is at `row` of the current table, and nothing is borrowed.
            let found = current.as_ref().and_then(|it| unsafe {
                Some((it.positions.get(entity.0, row)?, &mut *it.anchors.add(row)))
            });
            match found {
                Some((position, anchor)) => rebin.row(entity, position.position(), anchor),
                None => rebin.missing(entity),
            }
        }
    }
}
