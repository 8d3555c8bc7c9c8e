//! The steps of a tick boundary that need no host, in the order in which a tick takes them.

use super::dispatches::Dispatches;
use super::position_check::{Check, PositionCheck};
use super::{Activity, EntityChange, State};
use crate::host::MarkerChange;
use crate::ids::Slot;
use crate::sim::{FaultKind, RealmId, Report, Sweep};
use crate::space::{Coords, Point};
use crate::tier::{Observer, Rings};
use crate::trace::span;

impl State {
    /// Records what the tick that is ending cost, and counts the next one.
    pub fn begin_tick(&mut self) {
        self.meter.close_tick(self.dispatches.take_costs());
        self.time.tick += 1;
    }

    /// Whether any part keeps a copy of positions.
    pub fn copies_positions(&self) -> bool {
        self.sleep.is_some() || self.feed.is_some() || self.neighbours.is_on()
    }

    /// The parts that take the rows of a scan or a probe, and beside them the dispatches, whose
    /// lists say what to probe.
    pub fn position_check(&mut self, check: Check) -> (PositionCheck<'_>, &mut Dispatches) {
        let copies = self.copies_positions();
        let is_by_marker = check == Check::Scan && self.settings.sweep != Sweep::All;
        let check = PositionCheck {
            check,
            roster: &self.roster,
            realms: &self.realms,
            skipped: is_by_marker.then_some(&self.late_markers),
            movement: &mut self.movement,
            tally: &mut self.tally,
            neighbours: &mut self.neighbours,
            sleep: self.sleep.as_mut(),
            feed: self.feed.as_mut(),
            seen_in: self.time.tick - 1,
            copies,
            scanned: (copies && check == Check::Scan).then_some(&mut self.scanned),
        };
        (check, &mut self.dispatches)
    }

    /// Ends this boundary's scans, whose positions are `P`s.
    pub fn finish_scan<P: Point>(&mut self) {
        let is_by_marker = self.settings.sweep != Sweep::All;
        (self.scanned).finish(
            |index| match is_by_marker && self.late_markers.contains(index) {
                true => Slot::NONE,
                false => self.roster.at_index(index),
            },
        );
        if let Some(sleep) = &mut self.sleep {
            sleep.observe_scan::<P>(&self.scanned, self.time.tick - 1);
        }
    }

    /// Carries out the moves that checks have found. Their order changes no result.
    pub fn apply_moves(&mut self) {
        let is_copied = self.feed.is_some() || self.sleep.is_some();
        (self.movement).apply(&self.roster, &mut self.realms, |step, change| {
            let slot = step.slot;
            if change.changes_tier {
                self.activities.touch(slot);
            }
            self.tally.count_move(change.from.is_none());
            if change.from != Some(step.realm) {
                let handle = self.roster.handle(slot);
                let to = Some(step.realm);
                self.change_log.record_move(handle, change.from.or(to), to);
                if let Some(from) = change.from {
                    let activity = self.activities.of(slot);
                    let (from, to) = ((activity, from), (activity, step.realm));
                    self.dispatches.carry(slot, from, to, self.time.now);
                }
            }
            self.pins.follow(slot);
            self.neighbours.arrive(step);
            is_copied
        });
    }

    /// Takes the entities that are gone out of every part, and frees their slots.
    pub fn remove_departed(&mut self) {
        if let Some(sleep) = &mut self.sleep {
            sleep.wake_disturbed(self.time.tick);
        }
        let departed = self.roster.release_departed();
        self.tally.count_left(departed.len());
        for slot in departed {
            if let Some(feed) = &mut self.feed {
                feed.touch(slot);
            }
            if let Some(realm) = self.realms.realm_of(slot) {
                self.dispatches.forget(slot, realm);
            }
            self.realms.leave(slot);
            if let Some(sleep) = &mut self.sleep {
                sleep.leave(slot);
            }
            self.pins.follow(slot);
        }
        self.movement.forget_joined(&self.roster, &self.realms);
    }

    /// Puts an observer's rings in force for this tick. A tracked one is in its entity's realm.
    #[inline(always)]
    pub fn add_observer(&mut self, handle: u64, at: Option<Coords>, rings: &Rings, realm: RealmId) {
        let slot = self.roster.slot(handle);
        let realm = (slot.and_then(|slot| self.realms.realm_of(slot))).unwrap_or(realm);
        let fault = match (at, self.realms.get_mut(realm)) {
            (_, Err(_)) => FaultKind::UnknownRealm(realm),
            (None, _) => FaultKind::MissingPosition,
            (Some(at), _) if !at.is_finite() => FaultKind::NonFinitePosition,
            (Some(at), Ok(realm)) => {
                let centre = realm.grid().lift(at);
                return realm.observe(Observer::new(centre, rings, self.meter.ring_scale()));
            }
        };
        self.tally.fault(handle, fault);
    }

    /// Puts the rings of other shards' observers in force for this tick.
    pub fn add_guests(&mut self, guests: &[([f64; 3], Rings)]) {
        for (centre, rings) in guests {
            let observer = Observer::new(*centre, rings, self.meter.ring_scale());
            self.realms.main_mut().observe(observer);
        }
    }

    /// Gives every cell its tier and every cluster its state, publishes entity deltas, and drops
    /// the cells that emptied.
    pub fn assign_tiers(&mut self) {
        span!("tierra::tiers");
        let (tick, roster) = (self.time.tick, &self.roster);
        self.pins.apply(tick, roster, &mut self.realms);
        self.realms.resolve_tiers();
        let realms = &self.realms;
        (self.activities).touch_all(realms.retiered().map(|(slot, _)| slot));
        if let Some(sleep) = &mut self.sleep {
            span!("tierra::sleep");
            if !self.change_log.has_subscriber() {
                sleep.clear_sleepless();
            }
            sleep.seat(self.movement.arrivals(), roster, realms, tick);
            sleep.follow_tiers(realms, tick);
            // The game's requests come last, so that they override the automatic causes.
            sleep.follow_requests(self.requests.taken(), roster, tick);
            sleep.advance(realms, self.dispatches.longest_periods(), tick);
            sleep.take_changed(|slots| self.activities.touch_all(slots.iter().copied()));
        }
        self.publish_deltas();
        self.scanned.clear_changed();
        self.realms.drop_empty_cells();
    }

    /// Gives every touched entity the activity that its cell and cluster call for, carries its owed
    /// time along, and lists the markers to change or holds them back.
    pub fn update_activities(&mut self, mut remark: impl FnMut(MarkerChange<u64>)) {
        let (roster, cells, marked) = (&self.roster, self.realms.cells(), self.settings.marked());
        let clusters = self.sleep.as_ref().map(|sleep| sleep.clusters());
        let on_change = |slot, realm, from: Activity, to: Activity| {
            let entity = roster.handle(slot);
            self.change_log
                .record(entity, Some(realm), EntityChange::Activity);
            (self.dispatches).carry(slot, (from, realm), (to, realm), self.time.now);
            let (from, to) = (from.marker(marked), to.marker(marked));
            if from != to {
                let change = MarkerChange { entity, from, to };
                if self.settings.marker_spread.is_some() {
                    self.late_markers.hold(slot, change);
                    self.scanned.forget(slot);
                } else {
                    remark(change);
                }
                self.tally.count_remark();
            }
        };
        self.activities.update(roster, cells, clusters, on_change);
        self.roster.travels.debts.retain(|&slot, debts| {
            let Some(realm) = self.realms.realm_of(slot) else {
                return true;
            };
            let standing = (self.activities.of(slot), realm);
            (self.dispatches).take_on(slot, standing, debts, self.time.now);
            false
        });
    }

    /// Lists the handles whose rows the host should move, and says whether they get the tag.
    pub fn rows_to_reorder(&mut self, handles: &mut Vec<u64>) -> Option<bool> {
        let budget = self.settings.reorder? as usize;
        self.row_order.count_scattered(self.tally.moved_rows());
        (self.row_order).next_batch(&self.roster, &self.dispatches, budget, handles)
    }

    /// Starts the tick's time, and says what its boundary did.
    pub fn finish_boundary<E>(&mut self, nanos: i64, entity: impl Fn(u64) -> E) -> Report<E> {
        self.time.now += nanos;
        self.dispatches.clear_selections();
        self.movement.finish_boundary();
        self.change_log.forget_travellers();
        self.tally.take_report(&self.roster, entity)
    }
}
