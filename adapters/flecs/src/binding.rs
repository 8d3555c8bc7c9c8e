//! Ties a simulation to one world.
//!
//! The world owns everything that flecs allocates, and the simulation shares only a [`Link`] with
//! it. So either can be dropped first.
#![allow(
    unsafe_code,
    reason = "the safe API's hooks see one entity of a batch, and its queries must not outlive a world"
)]

use std::alloc::Layout;
use std::any::TypeId;
use std::ffi::c_void;
use std::slice;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use tierra_core::sim::HostError;

use crate::components::{Ids, Tracked};
use crate::fields::Fields;
use crate::loan::{self, Loans};
use crate::markers::{self, Forgeries};
use crate::raw::Host;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a world's hooks share with its simulation. A world keeps one for life.
#[derive(Debug)]
pub(crate) struct Link {
    pub ids: Ids,
    /// The id of the anchor component, which each simulation makes for its own point type.
    anchor: AtomicU64,
    /// The entity that is meant to get `Tracked` next.
    pub expected: AtomicU64,
    pub departures: Mutex<Vec<Entity>>,
    /// Whether an entity may have got `Tracked` from a clone.
    pub has_copies: AtomicBool,
    /// The queries that `Sim::query` has built, by the type of their fields.
    queries: Mutex<Vec<(TypeId, OwnedQuery)>>,
    pub loans: Loans,
    pub forgeries: Forgeries,
    taken: AtomicBool,
    /// Tells a dropped world from a later one at the same address.
    world_is_gone: AtomicBool,
}

#[derive(Debug)]
struct OwnedQuery(*mut sys::ecs_query_t);

// SAFETY: the query is only used by whoever has its world at hand.
unsafe impl Send for OwnedQuery {}

impl Link {
    /// The link of `world`, if it has had a simulation.
    fn find(world: &World) -> Option<Arc<Self>> {
        let tracked = *world.get_component_id::<Tracked>()?;
        // SAFETY: the world and the id are live. If the hook is ours, so is its context.
        unsafe {
            let hooks = sys::ecs_get_hooks_id(Host::of(world).ptr, tracked).as_ref()?;
            let link = hooks.ctx.cast_const().cast::<Self>();
            (!link.is_null()).then(|| {
                Arc::increment_strong_count(link);
                Arc::from_raw(link)
            })
        }
    }

    fn install(world: &World) -> Result<Arc<Self>, HostError> {
        let (host, ids) = (Host::of(world), Ids::register(world));
        // SAFETY: the world and the id are live, and a type with a size has a table of hooks.
        let (mut hooks, in_use) = unsafe {
            let hooks = *sys::ecs_get_hooks_id(host.ptr, ids.tracked);
            (hooks, sys::ecs_id_in_use(host.ptr, ids.tracked))
        };
        if in_use || hooks.on_add.is_some() || hooks.on_remove.is_some() {
            return Err(HostError::Refused(
                "`Tracked` and its hooks are Tierra's own; add `Track`, and use observers",
            ));
        }
        let link = Arc::new(Self {
            ids,
            anchor: AtomicU64::new(0),
            expected: AtomicU64::new(0),
            departures: Mutex::default(),
            has_copies: AtomicBool::new(false),
            queries: Mutex::default(),
            loans: Loans::default(),
            forgeries: Forgeries::default(),
            taken: AtomicBool::new(false),
            world_is_gone: AtomicBool::new(false),
        });
        let share = || Arc::into_raw(link.clone()).cast_mut().cast::<c_void>();
        hooks.on_add = Some(on_add);
        hooks.on_remove = Some(on_remove);
        loan::install(&mut hooks);
        hooks.ctx = share();
        hooks.ctx_free = Some(free_link);
        // SAFETY: nothing has the component yet, and each callback gets the share that it frees.
        unsafe {
            sys::ecs_set_hooks_id(host.ptr, ids.tracked, &hooks);
            sys::ecs_atfini(host.ptr, Some(on_world_drop), share());
            for marker in ids.markers {
                markers::observe(host, marker, share(), Some(free_link));
            }
        }
        crate::implied::observe(host, ids.track);
        Ok(link)
    }

    /// Whether the world has a simulation.
    pub fn is_taken(&self) -> bool {
        self.taken.load(Relaxed)
    }

    pub fn is_world_gone(&self) -> bool {
        self.world_is_gone.load(Relaxed)
    }

    /// The cursor of the innermost query or system that is being iterated, or null. Each open
    /// iterator has a cursor on one stack.
    pub fn innermost_iterator(
        &self,
        world: &World,
    ) -> Result<*mut sys::ecs_stack_cursor_t, HostError> {
        let query = self.query::<()>(world)?;
        // SAFETY: the query is this world's, and an iterator's cursor is live until it ends.
        unsafe {
            let mut it = sys::ecs_query_iter(Host::of(world).ptr, query);
            let outer = (*it.priv_.stack_cursor).prev;
            sys::ecs_iter_fini(&mut it);
            Ok(outer)
        }
    }

    /// Takes all of Tierra's components off `entity`.
    pub fn strip(&self, host: Host<'_>, entity: u64) {
        self.unmoor(host, entity);
        host.remove(entity, self.ids.tracked);
    }

    /// Takes the tags and the anchor off `entity`.
    fn unmoor(&self, host: Host<'_>, entity: u64) {
        let anchor = Some(self.anchor.load(Relaxed)).filter(|&id| host.is_alive(id));
        for id in self.ids.tags().chain(anchor) {
            host.remove(entity, id);
        }
    }

    /// The query for `Q` over tracked entities. It has no cache, so it can be built in a system.
    pub fn query<Q: Fields + 'static>(
        &self,
        world: &World,
    ) -> Result<*const sys::ecs_query_t, HostError> {
        let known = |(key, query): &(_, OwnedQuery)| (*key == TypeId::of::<Q>()).then_some(query.0);
        if let Some(query) = lock(&self.queries).iter().find_map(known) {
            return Ok(query);
        }
        let mut desc = sys::ecs_query_desc_t {
            cache_kind: QueryCacheKind::None as _,
            ..Default::default()
        };
        let host = Host::of(world);
        Q::register_ids_descriptor(host.ptr, &mut desc);
        let filter = &mut desc.terms[Q::COUNT as usize];
        (filter.id, filter.inout) = (self.ids.tracked, InOutKind::None as i16);
        // SAFETY: the world is live, and frees the query in `on_world_drop`.
        let query = unsafe { sys::ecs_query_init(host.ptr, &desc) };
        if query.is_null() {
            return Err(HostError::Refused("flecs cannot build this query"));
        }
        lock(&self.queries).push((TypeId::of::<Q>(), OwnedQuery(query)));
        Ok(query)
    }
}

/// # Safety
/// `it` is what flecs passes to a callback whose context is the link.
pub(crate) unsafe fn batch<'a>(it: *mut sys::ecs_iter_t) -> (Host<'a>, &'a Link, &'a [u64]) {
    // SAFETY: flecs passes its world, the context that `install` set, and `count` entities.
    unsafe {
        let it = &*it;
        let entities = match it.count {
            ..=0 => &[],
            count => slice::from_raw_parts(it.entities, count as usize),
        };
        (Host::from_ptr(it.real_world), &*it.ctx.cast(), entities)
    }
}

/// A clone arrives with its original's anchor and marker. flecs defers a hook's changes until the
/// operation ends.
unsafe extern "C-unwind" fn on_add(it: *mut sys::ecs_iter_t) {
    // SAFETY: this is a hook of `Tracked`.
    let (host, link, entities) = unsafe { batch(it) };
    // SAFETY: a hook's one field is its component.
    let values = unsafe { sys::ecs_field_w_size(it, size_of::<Tracked>(), 0) }.cast::<Tracked>();
    for (row, &entity) in entities.iter().enumerate() {
        let is_ours = entity == link.expected.load(Relaxed);
        let owner = if is_ours { entity } else { 0 };
        // SAFETY: there is a value per entity. A clone's is overwritten next, if values are copied.
        unsafe { values.add(row).write(Tracked { owner }) };
        if !is_ours {
            link.has_copies.store(true, Relaxed);
            link.unmoor(host, entity);
        }
    }
}

unsafe extern "C-unwind" fn on_remove(it: *mut sys::ecs_iter_t) {
    // SAFETY: this is a hook of `Tracked`.
    let (_, link, entities) = unsafe { batch(it) };
    if link.loans.is_any_open() {
        // SAFETY: a hook's one field is its component.
        unsafe { loan::abort_if_lent(link, sys::ecs_field_w_size(it, size_of::<Tracked>(), 0)) };
    }
    if link.is_taken() {
        lock(&link.departures).extend(entities.iter().copied().map(Entity));
    }
}

unsafe extern "C-unwind" fn free_link(link: *mut c_void) {
    // SAFETY: flecs hands back the share that it was given, once.
    drop(unsafe { Arc::from_raw(link.cast::<Link>()) });
}

unsafe extern "C-unwind" fn on_world_drop(_: *mut sys::ecs_world_t, link: *mut c_void) {
    // SAFETY: flecs hands back the share that it was given, once.
    let link = unsafe { Arc::from_raw(link.cast::<Link>()) };
    link.world_is_gone.store(true, Relaxed);
    for (_, query) in lock(&link.queries).drain(..) {
        // SAFETY: the world's allocators are still there, and nothing else owns the query.
        unsafe { sys::ecs_query_fini(query.0) };
    }
}

/// One simulation's hold on a world.
#[derive(Debug)]
pub(crate) struct Binding {
    pub link: Arc<Link>,
    pub anchor: u64,
    pub position: u64,
    address: usize,
}

impl Binding {
    pub fn is_taken(world: &World) -> bool {
        Link::find(world).is_some_and(|link| link.is_taken())
    }

    /// Takes `world`, which must be open to structural changes.
    pub fn new(world: &World, position: u64, anchor: Layout) -> Result<Self, HostError> {
        let host = Host::of(world);
        let link = Link::find(world).map_or_else(|| Link::install(world), Ok)?;
        if link.taken.swap(true, Relaxed) {
            return Err(HostError::WorldTaken);
        }
        // What an earlier simulation left behind joins this one.
        let tables = host.tables(link.ids.tracked);
        // SAFETY: the ids are copied before anything changes.
        let orphans = tables.flat_map(|table| unsafe { table.entities() });
        for entity in orphans.copied().collect::<Vec<_>>() {
            link.strip(host, entity);
            host.add(entity, link.ids.track);
        }
        lock(&link.departures).clear();

        let anchor = replace_anchor(world, &link, anchor);
        Ok(Self {
            link,
            anchor,
            position,
            address: host.ptr.addr(),
        })
    }

    #[inline]
    pub fn holds(&self, host: Host<'_>) -> bool {
        host.ptr.addr() == self.address && !self.link.is_world_gone()
    }

    #[inline]
    pub fn check(&self, host: Host<'_>) -> Result<(), HostError> {
        if !self.holds(host) {
            return Err(HostError::WrongWorld);
        }
        let ids = &self.link.ids;
        let data = [ids.track, ids.observer, self.anchor, self.position];
        match ids.tags().chain(data).all(|id| host.is_alive(id)) {
            true => Ok(()),
            false => Err(HostError::Refused(
                "a component that Tierra uses was deleted from the world",
            )),
        }
    }
}

/// Makes a component of plain bytes, as a child of `Tracked`, so that it goes when that does.
fn replace_anchor(world: &World, link: &Link, layout: Layout) -> u64 {
    let host = Host::of(world);
    let old = link.anchor.load(Relaxed);
    if host.is_alive(old) {
        world.entity_from_id(old).destruct();
    }
    // SAFETY: the world is live, and all zeroes are an empty description.
    let anchor = unsafe {
        let mut desc: sys::ecs_component_desc_t = std::mem::zeroed();
        desc.entity = sys::ecs_new_low_id(host.ptr);
        desc.type_.size = layout.size() as i32;
        desc.type_.alignment = layout.align() as i32;
        sys::ecs_component_init(host.ptr, &desc)
    };
    world
        .entity_from_id(anchor)
        .add((flecs::OnInstantiate::ID, flecs::DontInherit::ID))
        .child_of(link.ids.tracked)
        .set_name("Anchor");
    link.anchor.store(anchor, Relaxed);
    anchor
}

impl Drop for Binding {
    fn drop(&mut self) {
        self.link.taken.store(false, Relaxed);
    }
}
