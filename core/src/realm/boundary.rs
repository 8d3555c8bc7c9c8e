//! The steps of a tick boundary that need no host.

use super::{Fault, FaultKind, RealmId, Report, Request, SimError, State, Sweep, trim};
use crate::space::Coords;
use crate::tier::{Arrival, Rings, Watcher};
use crate::trace::span;

impl State {
    /// `dt` in nanoseconds, if a tick may be that long.
    pub fn check_dt(&self, dt: f64) -> Result<i64, SimError> {
        let nanos = (dt * 1e9).round();
        if !(dt.is_finite() && nanos >= 1.0) {
            return Err(SimError::Dt(dt));
        }
        // Half the range, so that a clock and a balance can always be added.
        match nanos as i64 <= i64::MAX / 2 - self.now {
            true => Ok(nanos as i64),
            false => Err(SimError::ClockOverflow(dt)),
        }
    }

    /// Leaves one entry per live entity in `joining`, by realm and slot.
    pub fn sort_joining(&mut self) {
        self.joining
            .retain(|&(slot, _)| self.roster.live.contains(slot));
        self.joining.reverse();
        self.joining.sort_by_key(|&(slot, _)| slot);
        self.joining.dedup_by_key(|&mut (slot, _)| slot);
        self.joining
            .sort_unstable_by_key(|&(slot, realm)| (realm, slot));
    }

    /// Reads the inbox, and lists the entities that `moved` and the sweep want checked.
    pub fn suspects(&mut self, handles: &mut Vec<u64>) {
        let (roster, requests) = (&self.roster, &mut self.work.requests);
        self.inbox.collect(|handle| roster.slot(handle), requests);
        let moved =
            &requests[..requests.partition_point(|&(request, _)| request == Request::Moved)];
        handles.clear();
        handles.extend(moved.iter().map(|&(_, slot)| roster.handles[slot as usize]));
        if let Sweep::PerTick(count) = self.settings.sweep {
            let turn = roster
                .live
                .iter_from(self.sweep_cursor)
                .chain(roster.live.iter_from(0));
            for slot in turn.take(roster.live.len().min(count as usize)) {
                self.sweep_cursor = slot as usize + 1;
                if moved.binary_search(&(Request::Moved, slot)).is_err() {
                    handles.push(roster.handles[slot as usize]);
                }
            }
        }
    }

    /// Takes the entities that are gone out of their cells and clusters, and frees their slots.
    pub fn dismiss(&mut self) {
        if let Some(sleepers) = &mut self.sleepers {
            sleepers.wake_stirred(self.tick);
        }
        self.leaving.sort_unstable();
        self.work.report.left = self.leaving.len();
        for slot in std::mem::take(&mut self.leaving) {
            self.show(slot, None);
            self.cells.leave(slot);
            if let Some(sleepers) = &mut self.sleepers {
                sleepers.leave(slot);
            }
            self.systems
                .iter_mut()
                .for_each(|system| system.ledger().close(slot));
            self.roster.release(slot);
        }
        // Those that remain had no usable position, and try again at the next tick.
        let mut joining = std::mem::take(&mut self.joining);
        joining.retain(|&(slot, realm)| {
            self.roster.live.contains(slot) && self.realm_of(slot) != Some(realm)
        });
        self.joining = joining;
    }

    /// Puts an observer's rings in force for this tick. A tracked one is in its entity's realm.
    pub fn watch(&mut self, handle: u64, position: Option<Coords>, rings: &Rings, realm: RealmId) {
        let realm = self
            .roster
            .slot(handle)
            .and_then(|slot| self.realm_of(slot))
            .unwrap_or(realm);
        let scale = self.ring_scale();
        let fault = match (position, self.realms.get_mut(realm)) {
            (_, Err(_)) => FaultKind::UnknownRealm(realm),
            (None, _) => FaultKind::MissingPosition,
            (Some(position), _) if !position.is_finite() => FaultKind::NonFinitePosition,
            (Some(position), Ok(realm)) => {
                let watcher = Watcher::new(realm.grid().lift(position), rings, scale);
                return realm.painter.next_watchers.push(watcher);
            }
        };
        self.work.faults.push((handle, fault));
    }

    /// Gives every cell its tier and every cluster its state, and drops the cells that emptied.
    pub fn assign_tiers(&mut self) {
        span!("tierra::tiers");
        self.apply_pins();
        self.work.retiered.clear();
        for realm in &mut self.realms.all {
            if realm.tiers.strokes.len() > realm.painter.strokes() {
                realm.tiers.drop_repeats();
            }
            realm.painter.paint(
                &mut realm.tiers,
                &realm.map,
                &mut self.cells,
                &mut self.work.retiered,
            );
        }
        for &(cell, _) in &self.work.retiered {
            self.work
                .touched
                .extend_from_slice(&self.cells[cell].members);
        }
        self.update_sleep();
        self.publish();
        self.work.arrivals.clear();
        self.drop_empty_cells();
    }

    fn update_sleep(&mut self) {
        let periods = self.longest_periods();
        let Some(sleepers) = &mut self.sleepers else {
            return;
        };
        span!("tierra::sleep");
        let (tick, cells, roster) = (self.tick, &self.cells, &self.roster);

        // Seats fill in this order, so the entities of a large spawn share clusters with those
        // that stand near them.
        self.work.arrivals.sort_unstable_by_key(|step| {
            let grid = self.realms.get(step.realm).map(|realm| realm.grid());
            let patch = grid.map_or(0, |grid| grid.patch(step.cell, grid.lift(step.position)));
            (step.realm, step.cell, patch, step.slot)
        });
        for step in &self.work.arrivals {
            sleepers.leave(step.slot);
        }
        for step in self
            .work
            .arrivals
            .iter()
            .filter(|step| roster.live.contains(step.slot))
        {
            let host_index = roster.handles[step.slot as usize] as u32;
            let arrival = Arrival {
                slot: step.slot,
                host_index,
                position: step.position.values,
            };
            sleepers.arrive(arrival, cells.of(step.slot), tick);
        }
        for &(cell, old) in &self.work.retiered {
            for &slot in &cells[cell].members {
                match cells[cell].tier > old {
                    true => sleepers.wake(slot, tick),
                    false => sleepers.grant_a_visit(slot, tick),
                }
            }
        }
        // The game's requests come last, so that they override the automatic causes.
        for &(request, slot) in &self.work.requests {
            match request {
                Request::Moved => {}
                Request::Sleep => sleepers.put_to_sleep(slot, tick),
                Request::Wake => sleepers.wake(slot, tick),
                Request::WakeAt(due) => {
                    _ = self.timers.insert((due, slot, roster.ids[slot as usize]))
                }
            }
        }
        while let Some(&(_, slot, id)) = self.timers.first().filter(|timer| timer.0 <= tick) {
            self.timers.pop_first();
            if roster.holds(slot, id) {
                sleepers.wake(slot, tick);
            }
        }
        if self.timers.len() > self.timer_limit {
            self.timers.retain(|&(_, slot, id)| roster.holds(slot, id));
            self.timer_limit = 2 * self.timers.len() + 64;
        }
        sleepers.advance(cells, periods, tick);
        self.work.touched.append(&mut sleepers.flipped);
        trim(&mut sleepers.flipped);
    }

    fn drop_empty_cells(&mut self) {
        while let Some(number) = self.cells.emptied.pop() {
            let cell = &self.cells[number];
            let realm = self.realms.of(cell.realm);
            if cell.members.is_empty() && realm.map.remove(&cell.cell).is_some() {
                realm.painter.forget(&mut self.cells, number);
                self.cells.release(number);
                if realm.map.capacity() > 8 * realm.map.len() + 64 {
                    realm.map.shrink_to(2 * realm.map.len());
                }
            }
        }
    }

    /// Starts the tick's time, and says what its boundary did.
    pub fn finish<E>(&mut self, nanos: i64, entity: impl Fn(u64) -> E) -> Report<E> {
        self.now += nanos;
        self.migrations += self.work.report.migrated as u64;
        for system in &mut self.systems {
            system
                .selection()
                .parts
                .iter_mut()
                .for_each(|part| part.clear());
        }
        let (work, roster) = (&mut self.work, &self.roster);
        trim(&mut work.moves);
        trim(&mut work.arrivals);
        trim(&mut work.touched);
        trim(&mut self.joining);

        let id = |handle| {
            roster
                .slot(handle)
                .map_or(u64::MAX, |slot| roster.ids[slot as usize])
        };
        work.faults
            .sort_unstable_by_key(|&(handle, kind)| (id(handle), handle, kind));
        work.faults.dedup();
        let faults = work.faults.drain(..).map(|(handle, kind)| Fault {
            entity: entity(handle),
            kind,
        });
        let Report {
            joined,
            left,
            migrated,
            remarked,
            ..
        } = std::mem::take(&mut work.report);
        Report {
            joined,
            left,
            migrated,
            remarked,
            faults: faults.collect(),
        }
    }
}
