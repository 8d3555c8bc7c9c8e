//! The tick boundary: the one place that trades batches with the host.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::{FaultKind, Report, Sim, SimError, Sweep, Tracking};
use crate::host::{AgentStorage, Entities, MarkerChange, Newcomer, Observation, Rebin, Rows};
use crate::realm::{State, trim};
use crate::space::Coords;
use crate::tier::{Tier, TierSet};
use crate::trace::span;

/// Buffers that are kept between ticks only so that a tick need not allocate.
pub(super) struct Batches<S: AgentStorage> {
    pub departures: Vec<S::Entity>,
    newcomers: Vec<Newcomer<S>>,
    observers: Vec<Observation<S>>,
    markers: Vec<MarkerChange<S::Entity>>,
    handles: Vec<u64>,
    visited: Vec<Vec<u64>>,
}

impl<S: AgentStorage> Default for Batches<S> {
    fn default() -> Self {
        Self {
            departures: Vec::new(),
            newcomers: Vec::new(),
            observers: Vec::new(),
            markers: Vec::new(),
            handles: Vec::new(),
            visited: Vec::new(),
        }
    }
}

impl<S: AgentStorage> Sim<S> {
    /// Begins a tick of `dt` seconds.
    ///
    /// It picks up spawns and despawns, moves entities between cells, applies tiers, sleep and
    /// markers, and then owes `dt` to the entities in their new tiers.
    pub fn tick(
        &mut self,
        world: &mut S::World,
        dt: impl Into<f64>,
    ) -> Result<Report<S::Entity>, SimError> {
        let nanos = self.state.check_dt(dt.into())?;
        self.storage.bind(world)?;
        let started = self.state.clock();
        self.state.close_accounts();
        self.state.tick += 1;
        self.has_ticked = true;
        span!("tierra::tick", tick = self.state.tick);

        self.adopt_copies(world);
        self.notice_departures(world);
        self.admit_newcomers(world);
        self.place_joiners(world);
        self.rebin(world);
        self.state.commit_neighbours();
        self.state.dismiss();
        self.read_observers(world);
        self.state.assign_tiers();
        self.update_markers(world);
        if let Some(tagged) = self.state.next_rows(&mut self.batches.handles) {
            self.storage
                .shelve(world, Entities::new(&self.batches.handles), tagged);
        }

        trim(&mut self.batches.handles);
        self.report = self.state.finish(nanos, S::from_bits);
        self.state.boundary_time = self.state.clock().saturating_sub(started);
        Ok(self.report.clone())
    }

    /// Takes in the clones and despawns that the next tick would find first. It changes no result.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub(crate) fn catch_up(&mut self, world: &mut S::World) -> Result<(), super::HostError> {
        self.storage.bind(world)?;
        self.adopt_copies(world);
        self.notice_departures(world);
        Ok(())
    }

    /// Reads the host's rows, and changes nothing.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub(crate) fn list_rows(&mut self, world: &mut S::World, rows: Rows) -> Vec<crate::host::Row> {
        let mut found = Vec::new();
        let mut rebin = Rebin::listing(&mut self.state, &mut found);
        self.storage.scan(world, rows, &mut rebin);
        self.state.work.missing.clear();
        found
    }

    /// A clone goes where its original is going, and clones get their ids in their originals' order.
    fn adopt_copies(&mut self, world: &mut S::World) {
        let (state, joining) = (&self.state, OnceCell::<BTreeMap<_, _>>::new());
        self.storage.adopt_copies(world, |original| {
            let Some(slot) = state.roster.slot(S::to_bits(original)) else {
                return Tracking::new();
            };
            let joining = joining.get_or_init(|| state.joining.iter().copied().collect());
            let realm = joining.get(&slot).copied().or(state.realm_of(slot));
            Tracking::new()
                .key(state.roster.ids[slot as usize])
                .realm(realm.unwrap_or_default())
                .categories(state.roster.categories(slot))
        });
    }

    pub(super) fn drop_departed(&mut self, world: &mut S::World) {
        while let Some(entity) = self.batches.departures.pop() {
            if let Some(slot) = self.state.roster.slot(S::to_bits(entity)) {
                self.drop_if_detached(world, slot);
            }
        }
        trim(&mut self.batches.departures);
    }

    fn notice_departures(&mut self, world: &mut S::World) {
        span!("tierra::despawns");
        self.storage.departures(world, &mut self.batches.departures);
        self.drop_departed(world);
        if self
            .storage
            .needs_audit(world, self.state.roster.live.len())
        {
            let mut from = 0;
            while let Some(slot) = self.state.roster.live.next(from) {
                from = slot as usize + 1;
                self.drop_if_detached(world, slot);
            }
        }
    }

    pub(crate) fn admit_newcomers(&mut self, world: &mut S::World) {
        span!("tierra::spawns");
        let mut newcomers = std::mem::take(&mut self.batches.newcomers);
        self.storage.newcomers(world, &mut newcomers);
        newcomers.sort_unstable_by(discovery_order);
        for twins in newcomers.chunk_by(|a, b| discovery_order(a, b).is_eq()) {
            for newcomer in twins {
                let fault = self.admit(world, newcomer).err();
                let fault = fault.or((twins.len() > 1).then_some(FaultKind::AmbiguousOrder));
                self.state
                    .work
                    .faults
                    .extend(fault.map(|kind| (S::to_bits(newcomer.entity), kind)));
            }
        }
        newcomers.clear();
        trim(&mut newcomers);
        self.batches.newcomers = newcomers;
    }

    fn admit(&mut self, world: &mut S::World, newcomer: &Newcomer<S>) -> Result<(), FaultKind> {
        let Newcomer {
            entity, tracking, ..
        } = *newcomer;
        self.state
            .realms
            .get(tracking.realm)
            .or(Err(FaultKind::UnknownRealm(tracking.realm)))?;
        let slot = match self.enrol(world, entity) {
            Ok(slot) => slot,
            // A second request keeps the entity's id, and updates its realm and categories.
            Err(SimError::AlreadyTracked(handle)) => {
                self.storage.attach(world, entity);
                self.state.roster.at_index(handle as u32)
            }
            Err(SimError::IndexCollision(..)) => return Err(FaultKind::IndexCollision),
            // A hook of the game's has despawned it.
            Err(_) => return Ok(()),
        };
        self.state.send(slot, tracking);
        Ok(())
    }

    fn place_joiners(&mut self, world: &mut S::World) {
        span!("tierra::place");
        self.state.sort_joining();
        let joining = std::mem::take(&mut self.state.joining);
        for group in joining.chunk_by(|a, b| a.1 == b.1) {
            let handles = &mut self.batches.handles;
            handles.clear();
            handles.extend(
                group
                    .iter()
                    .map(|&(slot, _)| self.state.roster.handles[slot as usize]),
            );
            let mut rebin = Rebin::joining(&mut self.state, group[0].1);
            self.storage
                .probe(world, Entities::new(handles), &mut rebin);
        }
        self.state.joining = joining;
        self.state.apply_moves();
    }

    fn rebin(&mut self, world: &mut S::World) {
        span!("tierra::rebin");
        self.state.suspects(&mut self.batches.handles);
        if self.state.settings.sweep == Sweep::All {
            self.storage
                .scan(world, Rows::All, &mut Rebin::scanning(&mut self.state));
        } else {
            self.scan_markers(world);
            self.probe_visited(world);
        }
        if !self.batches.handles.is_empty() {
            let suspects = Entities::new(&self.batches.handles);
            self.storage
                .probe(world, suspects, &mut Rebin::probing(&mut self.state));
        }
        while let Some(slot) = self.state.work.missing.pop() {
            if self.state.roster.live.contains(slot) && !self.drop_if_detached(world, slot) {
                let handle = self.state.roster.handles[slot as usize];
                self.state
                    .work
                    .faults
                    .push((handle, FaultKind::MissingPosition));
            }
        }
        self.state.apply_moves();
    }

    fn scan_markers(&mut self, world: &mut S::World) {
        let in_use = |tier: &Tier| self.state.lanes.awake[*tier as usize].len() > 0;
        let tiers: TierSet = self.state.settings.marked().iter().filter(in_use).collect();
        let mut rebin = Rebin::scanning(&mut self.state);
        for tier in tiers.iter() {
            self.storage.scan(world, Rows::Marked(tier), &mut rebin);
        }
    }

    /// Checks the entities that dispatches visited without a marker.
    fn probe_visited(&mut self, world: &mut S::World) {
        let (lists, marked) = (&mut self.batches.visited, self.state.settings.marked());
        lists.resize_with(self.state.systems.len() * 4, Vec::new);
        let swap_lists = |state: &mut State, lists: &mut [Vec<u64>]| {
            for (system, lists) in state.systems.iter_mut().zip(lists.chunks_mut(4)) {
                for tier in Tier::ALL.into_iter().filter(|&tier| !marked.contains(tier)) {
                    let part = &mut system.selection().parts[tier as usize];
                    std::mem::swap(&mut part.handles, &mut lists[tier as usize]);
                }
            }
        };
        swap_lists(&mut self.state, lists);
        for (at, list) in lists.iter().enumerate() {
            // Dispatches with the same rates visit the same entities.
            if !list.is_empty() && !lists[..at].contains(list) {
                self.storage.probe(
                    world,
                    Entities::new(list),
                    &mut Rebin::probing(&mut self.state),
                );
            }
        }
        swap_lists(&mut self.state, lists);
    }

    fn read_observers(&mut self, world: &mut S::World) {
        span!("tierra::observers");
        self.storage.observers(world, &mut self.batches.observers);
        for Observation {
            entity,
            position,
            rings,
            realm,
        } in self.batches.observers.drain(..)
        {
            self.state
                .watch(S::to_bits(entity), position.map(Coords::of), &rings, realm);
        }
    }

    fn update_markers(&mut self, world: &mut S::World) {
        span!("tierra::markers");
        let changes = &mut self.batches.markers;
        self.state.resolve_lanes(|(handle, from, to)| {
            changes.push(MarkerChange {
                entity: S::from_bits(handle),
                from,
                to,
            });
        });
        if !changes.is_empty() {
            self.storage.mark(world, changes);
            changes.clear();
            trim(changes);
        }
    }
}

/// Hosts find new entities in different orders, so ids go by what the game has said about them.
fn discovery_order<S: AgentStorage>(a: &Newcomer<S>, b: &Newcomer<S>) -> Ordering {
    let position = |of: &Newcomer<S>| {
        of.position
            .map_or([f64::NAN; 3], |point| Coords::of(point).values)
    };
    let rest = |of: &Newcomer<S>| (of.tracking.realm, of.tracking.categories);
    a.tracking.key.cmp(&b.tracking.key).then_with(|| {
        let mut axes = position(a)
            .into_iter()
            .zip(position(b))
            .map(|(a, b)| a.total_cmp(&b));
        axes.find(|order| order.is_ne())
            .unwrap_or_else(|| rest(a).cmp(&rest(b)))
    })
}
