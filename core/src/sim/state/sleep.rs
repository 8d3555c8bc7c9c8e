//! The reasons for which entities fall asleep and wake: arrivals, tiers, requests and timers.

use std::collections::BTreeSet;

use super::movement::Move;
use super::{Realms, Request, Roster};
use crate::ids::{EntityId, HostIndex, Id, Slot};
use crate::space::{Coords, Point, ScannedRows};
use crate::tier::{Occupant, Sleep, SleepClusters};
use crate::util::IdSet;

#[derive(Clone, Debug)]
pub(crate) struct SleepState {
    clusters: SleepClusters,
    /// Wakes by tick. Those of entities that have left stay until they are due or purged.
    timers: BTreeSet<(u64, Slot, EntityId)>,
    /// The same timers by entity, from the first export on.
    by_entity: Option<BTreeSet<(Slot, EntityId, u64)>>,
    /// The number of timers at which the next purge happens.
    purge_at: usize,
    /// The entities that the subscriber keeps awake. It sets them again after a restore.
    sleepless: IdSet<Slot>,
}

impl SleepState {
    pub fn new(settings: Sleep) -> Self {
        Self {
            clusters: SleepClusters::new(settings),
            timers: BTreeSet::new(),
            by_entity: None,
            purge_at: 0,
            sleepless: IdSet::default(),
        }
    }

    #[inline]
    pub fn clusters(&self) -> &SleepClusters {
        &self.clusters
    }

    /// Takes a finite position that a probe has read at the end of `tick`.
    #[inline(always)]
    pub fn observe(&mut self, index: HostIndex, position: Coords, roster: &Roster, tick: u64) {
        (self.clusters).observe(None, index, position.values, tick, || {
            roster.at_index(index)
        });
    }

    /// Takes the positions that a scan has read at the end of `tick`, as far as they are news.
    pub fn observe_scan<P: Point>(&mut self, scanned: &ScannedRows, tick: u64) {
        scanned.moved().for_each(|(row, index, slot)| {
            let position = scanned.points().read::<P>(row.index()).values;
            (self.clusters).observe(Some(row.index()), index, position, tick, || slot);
        });
    }

    /// Keeps an entity from falling asleep, or stops doing so. It wakes nobody.
    pub fn set_sleepless(&mut self, slot: Slot, is_sleepless: bool) {
        self.sleepless.set(slot, is_sleepless);
    }

    pub fn clear_sleepless(&mut self) {
        self.sleepless = IdSet::default();
    }

    pub fn retire(&mut self, slot: Slot) {
        self.sleepless.remove(slot);
        // Another entity may take its host index at once.
        self.clusters.set_host_index(slot, HostIndex::NONE);
    }

    /// Call it before any entity leaves, or whether its cluster wakes would depend on the host.
    pub fn wake_disturbed(&mut self, tick: u64) {
        self.clusters.wake_disturbed(tick);
    }

    pub fn leave(&mut self, slot: Slot) {
        self.clusters.leave(slot);
    }

    /// Moves entities that have changed cell into clusters of their new cells.
    pub fn seat(&mut self, arrivals: &mut [Move], roster: &Roster, realms: &Realms, tick: u64) {
        // Seats fill in this order, so the entities of a large spawn share clusters with those
        // that stand near them.
        arrivals.sort_unstable_by_key(|step| {
            let grid = realms.inhabited(step.realm).grid();
            let patch = grid.patch(step.cell, grid.lift(step.position));
            (step.realm, step.cell, patch, step.slot)
        });
        arrivals.iter().for_each(|step| self.leave(step.slot));
        for step in arrivals.iter().filter(|it| roster.live().contains(it.slot)) {
            let occupant = Occupant {
                slot: step.slot,
                host_index: HostIndex::of(roster.handle(step.slot)),
                position: step.position.values,
            };
            (self.clusters).arrive(occupant, realms.cells().of(step.slot), tick);
        }
    }

    /// A promotion wakes a cell's clusters. A demotion keeps those that are awake so for one visit
    /// at the new, slower rate.
    pub fn follow_tiers(&mut self, realms: &Realms, tick: u64) {
        realms.retiered().for_each(|(slot, rose)| match rose {
            true => self.clusters.wake(slot, tick),
            false => self.clusters.grant_a_visit(slot, tick),
        });
    }

    /// Carries out the game's requests, and the timers that are due.
    pub fn follow_requests(&mut self, requests: &[(Request, Slot)], roster: &Roster, tick: u64) {
        for &(request, slot) in requests {
            match request {
                Request::Moved => {}
                Request::Sleep if self.sleepless.contains(slot) => {}
                Request::Sleep => self.clusters.put_to_sleep(slot, tick),
                Request::Wake => self.clusters.wake(slot, tick),
                Request::WakeAt(due) => {
                    let id = roster.id(slot);
                    self.timers.insert((due, slot, id));
                    (self.by_entity.iter_mut()).for_each(|it| _ = it.insert((slot, id, due)));
                }
            }
        }
        while let Some(&(due, slot, id)) = self.timers.first().filter(|timer| timer.0 <= tick) {
            self.timers.pop_first();
            (self.by_entity.iter_mut()).for_each(|it| _ = it.remove(&(slot, id, due)));
            if roster.holds(slot, id) {
                self.clusters.wake(slot, tick);
            }
        }
        if self.timers.len() > self.purge_at {
            self.timers.retain(|&(_, slot, id)| roster.holds(slot, id));
            if let Some(by_entity) = &mut self.by_entity {
                by_entity.retain(|&(slot, id, _)| roster.holds(slot, id));
            }
            // The set must double before the next purge, so each timer pays a constant for them.
            self.purge_at = 2 * self.timers.len() + 64;
        }
    }

    /// Puts idle clusters to sleep. `periods` holds the longest period of any dispatch, by tier.
    pub fn advance(&mut self, realms: &Realms, periods: [u32; 4], tick: u64) {
        self.clusters
            .advance(realms.cells(), periods, &self.sleepless, tick);
    }

    /// Hands over the slots that may have fallen asleep or woken since the last call.
    pub fn take_changed(&mut self, take: impl FnOnce(&[Slot])) {
        self.clusters.take_changed(take);
    }

    /// Every timer with its tick, those of entities that have left included.
    #[cfg(feature = "serde")]
    pub fn timers(&self) -> impl Iterator<Item = (u64, Slot, EntityId)> {
        self.timers.iter().copied()
    }

    /// Makes [`timers_of`](Self::timers_of) work from now on.
    #[cfg(feature = "serde")]
    pub fn index_timers(&mut self) {
        let all = self.timers.iter().map(|&(due, slot, id)| (slot, id, due));
        self.by_entity.get_or_insert_with(|| all.collect());
    }

    /// The ticks of an entity's timers.
    #[cfg(feature = "serde")]
    pub fn timers_of(&self, slot: Slot, id: EntityId) -> impl Iterator<Item = u64> {
        let own = move || (slot, id, 0)..=(slot, id, u64::MAX);
        (self.by_entity.iter()).flat_map(move |it| it.range(own()).map(|it| it.2))
    }

    /// Drops the timers of an entity that leaves, because it may come back to the same slot.
    #[cfg(feature = "serde")]
    pub fn remove_timers(&mut self, slot: Slot, id: EntityId) {
        for due in Vec::from_iter(self.timers_of(slot, id)) {
            self.timers.remove(&(due, slot, id));
            (self.by_entity.iter_mut()).for_each(|it| _ = it.remove(&(slot, id, due)));
        }
    }

    #[cfg(feature = "serde")]
    pub fn clusters_mut(&mut self) -> &mut SleepClusters {
        &mut self.clusters
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        self.clusters.bytes() + self.timers.len() * size_of::<(u64, Slot, EntityId)>()
    }
}
