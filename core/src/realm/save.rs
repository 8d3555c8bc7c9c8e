//! The saved form of a simulation, and the checks that it passes on the way back.

use serde::{Deserialize, Serialize};

use super::lanes::Lane;
use super::nearby::save::SavedNearby;
use super::pins::Pins;
use super::system::save::SavedSystem;
use super::{EntityId, RealmId, Request, State};
use crate::save::{MAX_COUNT, SaveError, ensure};
use crate::space::{Cell, Grid};
use crate::tier::{NONE, SavedCluster, SavedPaint, Tier};

/// The state of a [`Sim`](crate::sim::Sim): its realms, cells, tiers, sleep, timers, pins, owed
/// time, neighbour indexes and waiting requests. It names entities by stable id, and is the same on
/// every host.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SavedSim(Versions);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Versions {
    V1(Body),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Body {
    tick: u64,
    now: i64,
    next_id: u64,
    next_realm: u32,
    sweep_cursor: u32,
    ring_scale: f64,
    realms: Vec<(RealmId, Grid, SavedPaint)>,
    /// The occupied cells, each with the tier that observers hold it at.
    cells: Vec<(RealmId, Cell, Tier)>,
    slots: Vec<Option<Slot>>,
    joining: Vec<(u32, RealmId)>,
    requests: Vec<(Request, u32)>,
    timers: Vec<(u64, u32)>,
    pins: Pins,
    clusters: Option<Vec<SavedCluster>>,
    systems: Vec<SavedSystem>,
    neighbours: SavedNearby,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Slot {
    id: u64,
    /// False for an entity that is gone, but holds its place until the next tick.
    live: bool,
    /// A place in [`Body::cells`].
    cell: Option<u32>,
    categories: u32,
}

impl SavedSim {
    fn body(&self) -> &Body {
        let Versions::V1(body) = &self.0;
        body
    }

    /// The number of the tick in which it was saved.
    pub fn tick(&self) -> u64 {
        self.body().tick
    }

    /// The entities that a restore needs.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        let slots = self.body().slots.iter().flatten();
        slots.filter(|it| it.live).map(|it| EntityId::new(it.id))
    }
}

impl State {
    pub fn save(&self) -> SavedSim {
        let (roster, mut cells) = (&self.roster, Vec::new());
        // Hosts number cells differently, so they are saved in the order of their first slots.
        let mut places = Vec::new();
        let mut slots = vec![None; roster.handles.len()];
        let mut leaving = self.leaving.clone();
        leaving.sort_unstable();
        for slot in roster.live.iter_from(0).chain(leaving) {
            let cell = self.cells.holding(slot).map(|cell| {
                let number = self.cells.of(slot) as usize;
                places.resize(places.len().max(number + 1), NONE);
                if places[number] == NONE {
                    places[number] = cells.len() as u32;
                    cells.push((RealmId::new(cell.realm), cell.cell, cell.held));
                }
                places[number]
            });
            slots[slot as usize] = Some(Slot {
                id: roster.ids[slot as usize],
                live: roster.live.contains(slot),
                cell,
                categories: roster.categories(slot),
            });
        }
        let is_live = |slot| roster.live.contains(slot);
        let timers = self.timers.iter();
        let timers = timers.filter(|&&(_, slot, id)| roster.holds(slot, id));
        let realms = self.realms.all.iter();
        SavedSim(Versions::V1(Body {
            tick: self.tick,
            now: self.now,
            next_id: roster.next_id,
            next_realm: self.realms.next_id,
            sweep_cursor: self.sweep_cursor as u32,
            ring_scale: self.ring_scale(),
            realms: (realms.map(|it| (it.id, it.grid().clone(), it.painter.save(&it.tiers))))
                .collect(),
            cells,
            slots,
            joining: (self.joining.iter().copied().filter(|it| is_live(it.0))).collect(),
            requests: self.pending_requests(),
            timers: timers.map(|&(due, slot, _)| (due, slot)).collect(),
            pins: self.pins.clone(),
            clusters: self.sleepers.as_ref().map(|sleepers| sleepers.save()),
            systems: self.save_systems(),
            neighbours: self.save_neighbours(),
        }))
    }

    /// A new state with the contents of `saved`, and with this one's settings and dispatches.
    /// `handles` pairs ids with live entities.
    pub fn restored(
        &self,
        saved: &SavedSim,
        handles: Vec<(EntityId, u64)>,
        single_precision: bool,
    ) -> Result<Self, SaveError> {
        let body = saved.body();
        let clock_fits = body.tick <= MAX_COUNT && (0..=i64::MAX / 2).contains(&body.now);
        ensure(clock_fits && body.ring_scale > 0.0, "the clock")?;
        let (_, grid, _) = body
            .realms
            .first()
            .ok_or(SaveError::Invalid("the realms"))?;
        let state = Self::new(grid.clone(), self.settings.clone(), single_precision);
        let mut state = state.expect("the settings have been accepted before");
        (state.instance, state.tick, state.now) = (self.instance, body.tick, body.now);
        state.sweep_cursor = body.sweep_cursor as usize;
        if let Some(governor) = &mut state.governor {
            governor.resume(body.ring_scale);
        }
        state.restore_realms(body)?;
        state.restore_roster(body, handles)?;
        state.restore_cells(body)?;
        state.restore_neighbours(&body.neighbours)?;
        state.restore_lanes(body)?;
        state.restore_requests(body)?;
        state.restore_systems(&body.systems, self)?;
        Ok(state)
    }

    fn restore_realms(&mut self, body: &Body) -> Result<(), SaveError> {
        let ids = body
            .realms
            .iter()
            .map(|it| it.0.get())
            .chain([body.next_realm]);
        let ascending = body.realms[0].0 == RealmId::MAIN && ids.is_sorted_by(|a, b| a < b);
        ensure(ascending && body.next_realm <= u32::MAX / 2, "the realms")?;
        for (id, grid, _) in &body.realms[1..] {
            self.realms.next_id = id.get();
            self.add_realm(grid.clone());
        }
        self.realms.next_id = body.next_realm;
        Ok(())
    }

    fn restore_roster(
        &mut self,
        body: &Body,
        mut handles: Vec<(EntityId, u64)>,
    ) -> Result<(), SaveError> {
        const PART: &str = "the entity ids";
        ensure(
            body.slots.len() < NONE as usize && body.next_id <= MAX_COUNT,
            PART,
        )?;
        let roster = &mut self.roster;
        roster.next_id = body.next_id;
        roster.handles = vec![0; body.slots.len()];
        roster.ids = vec![u64::MAX; body.slots.len()];
        roster.lanes = vec![Lane::Gone; body.slots.len()];
        let mut ids = Vec::with_capacity(body.slots.len());
        for (slot, saved) in (0..).zip(&body.slots) {
            let Some(saved) = saved else {
                roster.release(slot);
                continue;
            };
            roster.ids[slot as usize] = saved.id;
            roster.set_categories(slot, saved.categories);
            ids.push((saved.id, slot, saved.live));
        }
        ids.sort_unstable_by_key(|it| it.0);
        let ascending = ids.iter().map(|it| it.0).chain([body.next_id]);
        ensure(ascending.is_sorted_by(|a, b| a < b), PART)?;

        handles.sort_unstable_by_key(|it| it.0);
        if let Some(twice) = handles.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(SaveError::DuplicateEntity(twice[0].0));
        }
        let mut handles = handles.into_iter();
        for (id, slot, live) in ids {
            let id = EntityId::new(id);
            if !live {
                self.leaving.push(slot);
                continue;
            }
            let handle = match handles.next() {
                Some((given, handle)) if given == id => handle,
                Some((given, _)) if given < id => return Err(SaveError::UnknownEntity(given)),
                _ => return Err(SaveError::MissingEntity(id)),
            };
            if roster.at_index(handle as u32) != NONE {
                return Err(SaveError::DuplicateEntity(id));
            }
            (roster.handles[slot as usize], roster.lanes[slot as usize]) = (handle, Lane::Waiting);
            roster.register(slot, handle);
        }
        handles
            .next()
            .map_or(Ok(()), |it| Err(SaveError::UnknownEntity(it.0)))
    }

    fn restore_cells(&mut self, body: &Body) -> Result<(), SaveError> {
        const PART: &str = "the cells";
        for &(realm, cell, held) in &body.cells {
            let home = self
                .realms
                .get_mut(realm)
                .or(Err(SaveError::Invalid(PART)))?;
            let number = self.cells.create(realm.get(), cell);
            let fresh = home.map.insert(cell, number).is_none();
            ensure(fresh && home.grid().check(cell).is_ok(), PART)?;
            home.painter.admit(&mut self.cells, number);
            self.cells[number].held = held;
        }
        for (slot, saved) in (0..).zip(&body.slots) {
            if let Some(cell) = saved.and_then(|it| it.cell) {
                ensure((cell as usize) < body.cells.len(), PART)?;
                self.cells.join(slot, cell);
            }
        }
        let mut numbers = 0..body.cells.len() as u32;
        ensure(numbers.all(|it| !self.cells[it].members.is_empty()), PART)?;
        for (realm, (_, _, paint)) in self.realms.all.iter_mut().zip(&body.realms) {
            let cells = (&realm.map, &mut self.cells);
            realm.painter.restore(paint, &mut realm.tiers, cells)?;
        }
        Ok(())
    }

    fn restore_lanes(&mut self, body: &Body) -> Result<(), SaveError> {
        let roster = &mut self.roster;
        match (&mut self.sleepers, &body.clusters) {
            (None, None) => {}
            (Some(sleepers), Some(clusters)) => {
                let placed = body.slots.iter().flatten().filter(|it| it.cell.is_some());
                let seated: usize = clusters.iter().map(SavedCluster::len).sum();
                ensure(placed.count() == seated, "the sleep clusters")?;
                let host_index = |slot| match roster.live.contains(slot) {
                    true => roster.handles[slot as usize] as u32,
                    false => NONE,
                };
                sleepers.restore(clusters, (&self.cells, self.tick), host_index)?;
            }
            _ => return Err(SaveError::Mismatch("whether sleep is on")),
        }
        for slot in roster.live.iter_from(0) {
            if let Some(cell) = self.cells.holding(slot) {
                let lane = Lane::of(slot, cell.tier, self.sleepers.as_ref());
                self.lanes
                    .shift(slot, &mut roster.lanes[slot as usize], lane);
            }
        }
        Ok(())
    }

    fn restore_requests(&mut self, body: &Body) -> Result<(), SaveError> {
        const PART: &str = "the waiting requests";
        let roster = &self.roster;
        let mut awaited = crate::tier::SlotSet::default();
        for &(slot, realm) in &body.joining {
            ensure(
                roster.live.contains(slot) && self.realms.get(realm).is_ok(),
                PART,
            )?;
            awaited.insert(slot);
        }
        let has_a_home = |slot| self.cells.of(slot) != NONE || awaited.contains(slot);
        ensure(roster.live.iter_from(0).all(has_a_home), PART)?;
        self.joining.clone_from(&body.joining);
        for &(request, slot) in &body.requests {
            ensure(roster.live.contains(slot), PART)?;
            self.inbox.post(request, roster.handles[slot as usize]);
        }
        for &(due, slot) in &body.timers {
            ensure(roster.live.contains(slot), PART)?;
            self.timers.insert((due, slot, roster.ids[slot as usize]));
        }
        body.pins.check(&self.realms)?;
        self.pins = body.pins.clone();
        Ok(())
    }

    /// Takes over the wakers and the agents of the state that this one replaces.
    pub fn succeed(&mut self, old: &mut Self) {
        old.inbox.collect(|_| None, &mut Vec::new());
        for (request, handle) in self.inbox.pending() {
            old.inbox.post(request, handle);
        }
        std::mem::swap(&mut self.inbox, &mut old.inbox);
        std::mem::swap(&mut self.notes, &mut old.notes);
        self.notes.discard();
    }
}
