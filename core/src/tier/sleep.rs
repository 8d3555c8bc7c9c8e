//! Puts idle clusters to sleep, and wakes them.

#[cfg(feature = "serde")]
pub(crate) mod save;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Cells, NONE, TierError};

/// When entities sleep. They do so by cluster: up to 16 entities of one cell.
///
/// A cluster is active when a member's position changes or a system says so. It never falls asleep
/// sooner than the longest period of a dispatch in its tier, or it could miss its own activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sleep {
    after: u32,
    heartbeat: Option<u32>,
}

impl Sleep {
    /// Clusters sleep after `ticks` without activity.
    pub const fn after(ticks: u32) -> Self {
        Self {
            after: ticks,
            heartbeat: None,
        }
    }

    /// Wakes each sleeping cluster every `ticks`, for one visit by every dispatch. The clusters
    /// take turns. A dispatch that skips ticks can miss that visit.
    pub const fn heartbeat(mut self, ticks: u32) -> Self {
        self.heartbeat = Some(ticks);
        self
    }

    pub(crate) fn check(&self) -> Result<(), TierError> {
        match (self.after, self.heartbeat) {
            (0, _) => Err(TierError::Zero("the ticks before sleep")),
            (_, Some(0)) => Err(TierError::Zero("the heartbeat")),
            _ => Ok(()),
        }
    }
}

const SEATS: u32 = u16::BITS;
const NEVER: u64 = u64::MAX;

/// An entity that needs a cluster in the cell that it has just joined.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub slot: u32,
    pub host_index: u32,
    pub position: [f64; 3],
}

const VACANT: Arrival = Arrival {
    slot: NONE,
    host_index: NONE,
    position: [0.0; 3],
};

#[derive(Debug)]
struct Cluster {
    cell: u32,
    taken: u16,
    /// Its place in its cell's list of open clusters, while it has a free seat.
    rank: u32,
    asleep: bool,
    /// The last tick with activity.
    active: AtomicU64,
    /// The tick from which every dispatch is still due one visit.
    woke: u64,
    /// The tick of its one valid entry in the agenda.
    due: u64,
}

/// Every call but `observe` and `keep_awake` belongs to the boundary before `tick`, and callers make
/// those that move entities in an order that is the same on every host.
#[derive(Debug)]
pub(crate) struct Sleepers {
    settings: Sleep,
    clusters: Vec<Cluster>,
    vacant: BinaryHeap<Reverse<u32>>,
    /// Cluster `c` has the seats from `c * SEATS`.
    seats: Vec<Arrival>,
    seat_of: Vec<u32>,
    /// The clusters with a free seat, by cell.
    open: HashMap<u32, SmallVec<[u32; 4]>>,
    /// When to look at a cluster next: to see if it has been idle, or for its heartbeat.
    agenda: BinaryHeap<Reverse<(u64, u32)>>,
    /// Sleeping clusters in which something moved.
    stirred: Vec<u32>,
    /// Slots that may have fallen asleep or woken.
    pub flipped: Vec<u32>,
    /// The seat that each row of the last marker scan had. Rows rarely move.
    hints: Vec<u32>,
    pub sleeping_clusters: usize,
    pub sleeping_entities: usize,
}

impl Sleepers {
    pub fn new(settings: Sleep) -> Self {
        Self {
            settings,
            clusters: Vec::new(),
            vacant: BinaryHeap::new(),
            seats: Vec::new(),
            seat_of: Vec::new(),
            open: HashMap::default(),
            agenda: BinaryHeap::new(),
            stirred: Vec::new(),
            flipped: Vec::new(),
            hints: Vec::new(),
            sleeping_clusters: 0,
            sleeping_entities: 0,
        }
    }

    #[inline]
    fn seat(&self, slot: u32) -> Option<u32> {
        self.seat_of
            .get(slot as usize)
            .copied()
            .filter(|&seat| seat != NONE)
    }

    #[inline]
    fn cluster(&self, slot: u32) -> Option<&Cluster> {
        Some(&self.clusters[(self.seat(slot)? / SEATS) as usize])
    }

    #[inline]
    pub fn is_asleep(&self, slot: u32) -> bool {
        self.cluster(slot).is_some_and(|cluster| cluster.asleep)
    }

    #[cfg(feature = "diagnostics")]
    pub fn cell_of(&self, slot: u32) -> u32 {
        self.cluster(slot).map_or(NONE, |cluster| cluster.cell)
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        let agenda = self.agenda.capacity() * size_of::<(u64, u32)>();
        let seats = bytes(&self.seats) + bytes(&self.seat_of) + bytes(&self.hints);
        bytes(&self.clusters) + agenda + seats
    }

    /// Records activity during `tick` by an entity that is awake.
    #[inline]
    pub fn keep_awake(&self, slot: u32, tick: u64) {
        if let Some(cluster) = self.cluster(slot) {
            cluster.active.store(tick, Relaxed);
        }
    }

    /// Compares a position at the end of `tick` with the last one seen. `row` is the entity's place
    /// in a scan, if it has one.
    #[inline(always)]
    pub fn observe(
        &mut self,
        row: Option<usize>,
        (host_index, position): (u32, [f64; 3]),
        tick: u64,
        slot: impl FnOnce() -> u32,
    ) {
        let hint = row
            .and_then(|row| self.hints.get(row))
            .copied()
            .unwrap_or(NONE);
        let seat = match self.seats.get(hint as usize) {
            Some(seat) if seat.host_index == host_index => hint,
            _ => match self.seat(slot()) {
                Some(seat) => self.remember(row, seat),
                None => return,
            },
        };
        let last = &mut self.seats[seat as usize].position;
        if *last != position {
            *last = position;
            let cluster = &mut self.clusters[(seat / SEATS) as usize];
            *cluster.active.get_mut() = tick;
            if cluster.asleep {
                self.stirred.push(seat / SEATS);
            }
        }
    }

    fn remember(&mut self, row: Option<usize>, seat: u32) -> u32 {
        if let Some(row) = row {
            self.hints.resize(self.hints.len().max(row + 1), NONE);
            self.hints[row] = seat;
        }
        seat
    }

    /// Stops matching `slot` with its host index, which another entity may take at once.
    pub fn disown(&mut self, slot: u32) {
        if let Some(seat) = self.seat(slot) {
            self.seats[seat as usize].host_index = NONE;
        }
    }

    /// Takes `slot` out of its cluster.
    pub fn leave(&mut self, slot: u32) -> Option<Arrival> {
        let seat = self.seat(slot)?;
        self.seat_of[slot as usize] = NONE;
        let number = seat / SEATS;
        if self.clusters[number as usize].taken == u16::MAX {
            self.offer(number);
        }
        let cluster = &mut self.clusters[number as usize];
        cluster.taken &= !(1 << (seat % SEATS));
        self.sleeping_entities -= usize::from(cluster.asleep);
        if cluster.taken == 0 {
            self.sleeping_clusters -= usize::from(std::mem::take(&mut cluster.asleep));
            cluster.due = NEVER;
            self.vacant.push(Reverse(number));
            self.close(number);
        }
        Some(std::mem::replace(&mut self.seats[seat as usize], VACANT))
    }

    fn offer(&mut self, number: u32) {
        let cluster = &mut self.clusters[number as usize];
        let open = self.open.entry(cluster.cell).or_default();
        cluster.rank = open.len() as u32;
        open.push(number);
    }

    fn close(&mut self, number: u32) {
        let Cluster { cell, rank, .. } = self.clusters[number as usize];
        if let Some(open) = self.open.get_mut(&cell) {
            open.swap_remove(rank as usize);
            if let Some(&shifted) = open.get(rank as usize) {
                self.clusters[shifted as usize].rank = rank;
            }
            if open.is_empty() {
                self.open.remove(&cell);
            }
        }
    }

    /// Seats an entity in `cell`, and wakes the cluster that it joins. One that is awake already
    /// is preferred.
    pub fn arrive(&mut self, arrival: Arrival, cell: u32, tick: u64) {
        let number = self
            .with_room(cell, false)
            .or_else(|| self.with_room(cell, true));
        let number = number.unwrap_or_else(|| self.found(cell));
        self.rouse(number, tick);
        self.sit(arrival, number);
    }

    /// Moves `slot` alone into a sleeping cluster of its cell.
    pub fn put_to_sleep(&mut self, slot: u32, tick: u64) {
        let Some(cell) = self.cluster(slot).filter(|it| !it.asleep).map(|it| it.cell) else {
            return;
        };
        let Some(entity) = self.leave(slot) else {
            return;
        };
        let number = self.with_room(cell, true).unwrap_or_else(|| {
            let number = self.found(cell);
            self.doze(number, tick);
            number
        });
        self.sit(entity, number);
    }

    fn with_room(&self, cell: u32, asleep: bool) -> Option<u32> {
        let mut recent = self.open.get(&cell)?.iter().rev().take(8).copied();
        recent.find(|&number| self.clusters[number as usize].asleep == asleep)
    }

    fn found(&mut self, cell: u32) -> u32 {
        let cluster = Cluster {
            cell,
            taken: 0,
            rank: 0,
            asleep: false,
            active: 0.into(),
            woke: 0,
            due: NEVER,
        };
        let number = self
            .vacant
            .pop()
            .map_or(self.clusters.len() as u32, |lowest| lowest.0);
        if let Some(vacant) = self.clusters.get_mut(number as usize) {
            *vacant = cluster;
        } else {
            self.clusters.push(cluster);
            self.seats.extend([VACANT; SEATS as usize]);
        }
        self.offer(number);
        number
    }

    fn sit(&mut self, entity: Arrival, number: u32) {
        let cluster = &mut self.clusters[number as usize];
        let seat = number * SEATS + cluster.taken.trailing_ones();
        cluster.taken |= 1 << (seat % SEATS);
        self.sleeping_entities += usize::from(cluster.asleep);
        if cluster.taken == u16::MAX {
            self.close(number);
        }
        self.seat_of
            .resize(self.seat_of.len().max(entity.slot as usize + 1), NONE);
        self.seat_of[entity.slot as usize] = seat;
        self.seats[seat as usize] = entity;
        self.flipped.push(entity.slot);
    }

    /// Wakes the cluster of `slot`, and starts its idle count again.
    pub fn wake(&mut self, slot: u32, tick: u64) {
        if let Some(seat) = self.seat(slot) {
            self.rouse(seat / SEATS, tick);
        }
    }

    /// Keeps the cluster of `slot`, if it is awake, so until every dispatch has visited it.
    pub fn grant_a_visit(&mut self, slot: u32, tick: u64) {
        if let Some(seat) = self.seat(slot) {
            self.clusters[(seat / SEATS) as usize].woke = tick;
        }
    }

    /// Wakes the sleeping clusters in which something moved. Call it before anyone leaves.
    pub fn wake_stirred(&mut self, tick: u64) {
        while let Some(number) = self.stirred.pop() {
            self.rouse(number, tick);
        }
    }

    fn rouse(&mut self, number: u32, tick: u64) {
        *self.clusters[number as usize].active.get_mut() = tick - 1;
        let cluster = &self.clusters[number as usize];
        if cluster.asleep || cluster.due == NEVER {
            self.set_asleep(number, false);
            self.plan(number, tick + u64::from(self.settings.after));
        }
    }

    fn doze(&mut self, number: u32, tick: u64) {
        self.set_asleep(number, true);
        let next_beat = self.settings.heartbeat.map(u64::from).map(|period| {
            let turn = u64::from(number) % period;
            tick + period - (tick + turn) % period
        });
        self.plan(number, next_beat.unwrap_or(NEVER));
    }

    fn plan(&mut self, number: u32, due: u64) {
        self.clusters[number as usize].due = due;
        if due != NEVER {
            self.agenda.push(Reverse((due, number)));
        }
    }

    fn set_asleep(&mut self, number: u32, asleep: bool) {
        let cluster = &mut self.clusters[number as usize];
        if std::mem::replace(&mut cluster.asleep, asleep) == asleep {
            return;
        }
        let members = cluster.taken.count_ones() as usize;
        if asleep {
            self.sleeping_clusters += 1;
            self.sleeping_entities += members;
        } else {
            self.sleeping_clusters -= 1;
            self.sleeping_entities -= members;
        }
        let seats = &self.seats[(number * SEATS) as usize..][..SEATS as usize];
        self.flipped.extend(
            seats
                .iter()
                .map(|seat| seat.slot)
                .filter(|&slot| slot != NONE),
        );
    }

    /// Runs the agenda. `periods` holds the longest period of any dispatch, by tier.
    pub fn advance(&mut self, cells: &Cells, periods: [u32; 4], tick: u64) {
        while let Some(&Reverse((due, number))) = self.agenda.peek().filter(|next| next.0.0 <= tick)
        {
            self.agenda.pop();
            let cluster = &mut self.clusters[number as usize];
            if cluster.due != due {
                continue;
            }
            let period = u64::from(periods[cells[cluster.cell].tier as usize].max(1));
            if cluster.asleep {
                cluster.woke = tick;
                self.set_asleep(number, false);
                self.plan(number, tick + period);
                continue;
            }
            let idle_at = *cluster.active.get_mut() + 1 + period.max(self.settings.after.into());
            let bedtime = idle_at.max(cluster.woke + period);
            if bedtime > tick {
                self.plan(number, bedtime);
            } else if self.beats_at(number, tick) {
                // Falling asleep now would skip this heartbeat.
                self.plan(number, tick + period);
            } else {
                self.doze(number, tick);
            }
        }
    }

    fn beats_at(&self, number: u32, tick: u64) -> bool {
        let heartbeat = self.settings.heartbeat.map(u64::from);
        heartbeat.is_some_and(|period| (tick + u64::from(number)).is_multiple_of(period))
    }
}
