//! The tick boundary: the steps that talk to the host, and the order of all steps.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::state::Check;
use super::{FaultKind, Report, Sim, SimError, Sweep, Tracking};
use crate::host::{AgentStorage, Entities, MarkerChange, Newcomer, Observation, Rows};
use crate::ids::HostIndex;
use crate::space::Coords;
use crate::tier::{Tier, TierSet};
use crate::trace::span;
use crate::util::trim;

/// Buffers that are kept between ticks only so that a tick need not allocate.
pub(super) struct Batches<S: AgentStorage> {
    pub departures: Vec<S::Entity>,
    newcomers: Vec<Newcomer<S>>,
    observers: Vec<Observation<S>>,
    pub markers: Vec<MarkerChange<S::Entity>>,
    handles: Vec<u64>,
    late: Vec<u64>,
}

impl<S: AgentStorage> Default for Batches<S> {
    fn default() -> Self {
        Self {
            departures: Vec::new(),
            newcomers: Vec::new(),
            observers: Vec::new(),
            markers: Vec::new(),
            handles: Vec::new(),
            late: Vec::new(),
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
        let nanos = self.state.time.check_dt(dt.into())?;
        self.storage.bind(world)?;
        let started = self.state.meter.now();
        self.state.begin_tick();
        self.has_ticked = true;
        span!("tierra::tick", tick = self.state.time.tick);

        self.adopt_copies(world);
        self.notice_departures(world);
        self.admit_newcomers(world);
        self.place_joiners(world);
        self.check_positions(world);
        let state = &mut self.state;
        (state.neighbours).commit::<S::Point>(&state.scanned, &state.roster, &state.realms);
        self.state.remove_departed();
        self.read_observers(world);
        self.state.assign_tiers();
        self.update_markers(world);
        self.repair_markers(world);
        if let Some(tagged) = self.state.rows_to_reorder(&mut self.batches.handles) {
            self.storage
                .shelve(world, Entities::new(&self.batches.handles), tagged);
        }

        trim(&mut self.batches.handles);
        self.report = self.state.finish_boundary(nanos, S::from_bits);
        self.state.meter.finish_boundary(started);
        Ok(self.report.clone())
    }

    /// A clone goes where its original is going, and clones get their ids in their originals' order.
    pub(super) fn adopt_copies(&mut self, world: &mut S::World) {
        let (state, joining) = (&self.state, OnceCell::<BTreeMap<_, _>>::new());
        self.storage.adopt_copies(world, |original| {
            let Some(slot) = state.roster.slot(S::to_bits(original)) else {
                return Tracking::new();
            };
            let joining =
                joining.get_or_init(|| state.movement.joining().iter().copied().collect());
            let realm = joining.get(&slot).copied().or(state.realms.realm_of(slot));
            Tracking::new()
                .key(state.roster.id(slot).get())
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

    pub(super) fn notice_departures(&mut self, world: &mut S::World) {
        span!("tierra::despawns");
        self.storage.departures(world, &mut self.batches.departures);
        self.drop_departed(world);
        if self
            .storage
            .needs_audit(world, self.state.roster.live().len())
        {
            let mut from = 0;
            while let Some(slot) = self.state.roster.live().next(from) {
                from = slot.get() as usize + 1;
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
                let fault = self.admit_one(world, newcomer).err();
                let fault = fault.or((twins.len() > 1).then_some(FaultKind::AmbiguousOrder));
                if let Some(kind) = fault {
                    self.state.tally.fault(S::to_bits(newcomer.entity), kind);
                }
            }
        }
        newcomers.clear();
        trim(&mut newcomers);
        self.batches.newcomers = newcomers;
    }

    fn admit_one(&mut self, world: &mut S::World, newcomer: &Newcomer<S>) -> Result<(), FaultKind> {
        let Newcomer {
            entity, tracking, ..
        } = *newcomer;
        self.state
            .realms
            .get(tracking.realm)
            .or(Err(FaultKind::UnknownRealm(tracking.realm)))?;
        let slot = match self.enrol(world, entity, None) {
            Ok(slot) => slot,
            // A second request keeps the entity's id, and updates its realm and categories.
            Err(SimError::AlreadyTracked(handle)) => {
                self.storage.attach(world, entity);
                self.state.roster.at_index(HostIndex::of(handle))
            }
            Err(SimError::IndexCollision(..)) => return Err(FaultKind::IndexCollision),
            // A hook of the game's has despawned it.
            Err(_) => return Ok(()),
        };
        self.state.send(slot, tracking);
        Ok(())
    }

    /// Gives a cell to the entities that join a realm.
    fn place_joiners(&mut self, world: &mut S::World) {
        span!("tierra::place");
        let (state, handles) = (&mut self.state, &mut self.batches.handles);
        state.movement.sort_joining(&state.roster);
        let mut done = 0;
        while let Some(&(_, realm)) = state.movement.joining().get(done) {
            let rest = &state.movement.joining()[done..];
            let group = &rest[..rest.partition_point(|it| it.1 == realm)];
            handles.clear();
            handles.extend(group.iter().map(|&(slot, _)| state.roster.handle(slot)));
            done += group.len();
            let (mut check, _) = state.position_check(Check::Join(realm));
            self.storage
                .probe(world, Entities::new(handles), &mut check.rebin());
        }
        state.apply_moves();
    }

    /// Moves entities to the cells that their positions call for.
    fn check_positions(&mut self, world: &mut S::World) {
        span!("tierra::rebin");
        let (sweep, state) = (self.state.settings.sweep, &mut self.state);
        state
            .requests
            .take(sweep, &state.roster, &mut self.batches.handles);
        state.scanned.begin(state.sleep.is_some());
        if sweep == Sweep::All {
            let (mut check, _) = state.position_check(Check::Scan);
            self.storage.scan(world, Rows::All, &mut check.rebin());
        } else {
            self.scan_markers(world);
            self.probe_visited(world);
        }
        self.state.finish_scan::<S::Point>();
        if !self.batches.handles.is_empty() {
            let (mut check, _) = self.state.position_check(Check::Probe);
            let entities = Entities::new(&self.batches.handles);
            self.storage.probe(world, entities, &mut check.rebin());
        }
        while let Some(slot) = self.state.movement.pop_missing() {
            if self.state.roster.live().contains(slot) && !self.drop_if_detached(world, slot) {
                let handle = self.state.roster.handle(slot);
                self.state.tally.fault(handle, FaultKind::MissingPosition);
            }
        }
        self.state.apply_moves();
    }

    fn scan_markers(&mut self, world: &mut S::World) {
        let in_use = |&tier: &Tier| self.state.activities.awake(tier).len() > 0;
        let tiers: TierSet = self.state.settings.marked().iter().filter(in_use).collect();
        let (mut check, _) = self.state.position_check(Check::Scan);
        for tier in tiers.iter() {
            self.storage
                .scan(world, Rows::Marked(tier), &mut check.rebin());
        }
        let (state, late) = (&mut self.state, &mut self.batches.late);
        late.clear();
        late.extend((tiers.iter()).flat_map(|tier| state.late_markers.due(tier, &state.roster)));
        if !late.is_empty() {
            let (mut check, _) = state.position_check(Check::Probe);
            (self.storage).probe(world, Entities::new(late), &mut check.rebin());
        }
    }

    /// Checks the entities that dispatches visited without a marker.
    fn probe_visited(&mut self, world: &mut S::World) {
        let marked = self.state.settings.marked();
        let (mut check, dispatches) = self.state.position_check(Check::Probe);
        dispatches.for_each_visited(marked, |list| {
            self.storage
                .probe(world, Entities::new(list), &mut check.rebin());
        });
    }

    fn read_observers(&mut self, world: &mut S::World) {
        span!("tierra::observers");
        self.state.add_guests(&self.guests);
        self.storage.observers(world, &mut self.batches.observers);
        for it in &self.batches.observers {
            let (handle, at) = (S::to_bits(it.entity), it.position.map(Coords::of));
            self.state.add_observer(handle, at, &it.rings, it.realm);
        }
        self.batches.observers.clear();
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
