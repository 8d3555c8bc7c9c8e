//! Groups each cell's entities in clusters, puts idle clusters to sleep, and wakes them.

#[cfg(feature = "serde")]
pub(super) mod hints;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Cells, Sleep};
use crate::ids::{CellId, HostIndex, Id, Slot, index_type};
use crate::util::{FreeList, IdSet, IdVec, trim};

/// The entities in a full cluster: one per bit of [`Cluster::taken`].
const SEATS: u32 = u16::BITS;
const NEVER: u64 = u64::MAX;
/// How many of a cell's open clusters an arrival looks at. It bounds the cost in a crowded cell.
const CANDIDATES: usize = 8;

index_type! {
    struct ClusterId;
}

index_type! {
    /// A place for one entity. Cluster `c` has the seats from `c * SEATS`.
    struct Seat;
}

impl Seat {
    #[inline]
    fn of(cluster: ClusterId, offset: u32) -> Self {
        Self::new(cluster.get() * SEATS + offset)
    }

    #[inline]
    fn cluster(self) -> ClusterId {
        ClusterId::new(self.get() / SEATS)
    }

    /// Its bit in [`Cluster::taken`].
    #[inline]
    fn bit(self) -> u16 {
        1 << (self.get() % SEATS)
    }
}

/// The entity in a seat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occupant {
    pub slot: Slot,
    pub host_index: HostIndex,
    /// Where it was last seen, on the host's own axes.
    pub position: [f64; 3],
}

const NOBODY: Occupant = Occupant {
    slot: Slot::NONE,
    host_index: HostIndex::NONE,
    position: [0.0; 3],
};

#[derive(Debug)]
struct Cluster {
    cell: CellId,
    /// A bit per seat. A cluster with none is vacant.
    taken: u16,
    /// Its position in its cell's list of open clusters, while it has a free seat.
    rank: u32,
    asleep: bool,
    /// The last tick with activity.
    active: AtomicU64,
    /// The tick from which every dispatch is still due one visit.
    woke: u64,
    /// The tick of its one valid entry in the agenda.
    due: u64,
}

impl Clone for Cluster {
    fn clone(&self) -> Self {
        let active = self.active.load(Relaxed).into();
        Self { active, ..*self }
    }
}

impl Cluster {
    fn new(cell: CellId) -> Self {
        Self {
            cell,
            taken: 0,
            rank: 0,
            asleep: false,
            active: 0.into(),
            woke: 0,
            due: NEVER,
        }
    }
}

/// Every call but `observe` and `keep_awake` belongs to the boundary before `tick`. Callers move
/// entities in an order that is the same on every host, so clusters and their ids are too.
#[derive(Clone, Debug)]
pub(crate) struct SleepClusters {
    settings: Sleep,
    clusters: IdVec<ClusterId, Cluster>,
    vacant: FreeList<ClusterId>,
    seats: IdVec<Seat, Occupant>,
    seat_of: IdVec<Slot, Seat>,
    /// Each cell's open clusters: those with a free seat.
    open: HashMap<CellId, SmallVec<[ClusterId; 4]>>,
    /// When to look at a cluster next: to see if it has been idle, or for its heartbeat.
    agenda: BinaryHeap<Reverse<(u64, ClusterId)>>,
    /// Sleeping clusters in which something moved.
    disturbed: Vec<ClusterId>,
    /// Slots that may have fallen asleep or woken.
    changed: Vec<Slot>,
    /// The seat that each row of the last scan had. Rows rarely move, so it saves most lookups.
    seat_cache: Vec<Seat>,
    sleeping: usize,
}

impl SleepClusters {
    pub fn new(settings: Sleep) -> Self {
        Self {
            settings,
            clusters: IdVec::default(),
            vacant: FreeList::default(),
            seats: IdVec::default(),
            seat_of: IdVec::default(),
            open: HashMap::default(),
            agenda: BinaryHeap::new(),
            disturbed: Vec::new(),
            changed: Vec::new(),
            seat_cache: Vec::new(),
            sleeping: 0,
        }
    }

    /// The number of clusters that are asleep.
    pub fn sleeping(&self) -> usize {
        self.sleeping
    }

    #[inline]
    fn seat(&self, slot: Slot) -> Option<Seat> {
        self.seat_of.get(slot)?.some()
    }

    #[inline]
    fn cluster(&self, slot: Slot) -> Option<&Cluster> {
        Some(&self.clusters[self.seat(slot)?.cluster()])
    }

    fn members(seats: &IdVec<Seat, Occupant>, id: ClusterId) -> impl Iterator<Item = Slot> {
        let seats = &seats.as_slice()[Seat::of(id, 0).index()..][..SEATS as usize];
        seats.iter().filter_map(|occupant| occupant.slot.some())
    }

    #[inline]
    pub fn is_asleep(&self, slot: Slot) -> bool {
        self.cluster(slot).is_some_and(|cluster| cluster.asleep)
    }

    #[cfg(feature = "diagnostics")]
    pub fn cell_of(&self, slot: Slot) -> CellId {
        self.cluster(slot).map_or(CellId::NONE, |it| it.cell)
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let agenda = self.agenda.capacity() * size_of::<(u64, ClusterId)>();
        let seats = self.seats.bytes() + self.seat_of.bytes();
        self.clusters.bytes() + agenda + seats + crate::util::bytes(&self.seat_cache)
    }

    /// Records activity during `tick` by an entity that is awake.
    #[inline]
    pub fn keep_awake(&self, slot: Slot, tick: u64) {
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
        host_index: HostIndex,
        position: [f64; 3],
        tick: u64,
        slot: impl FnOnce() -> Slot,
    ) {
        let cached = *(row.and_then(|row| self.seat_cache.get(row))).unwrap_or(&Seat::NONE);
        let seat = match self.seats.get(cached) {
            Some(occupant) if occupant.host_index == host_index => cached,
            _ => match self.seat(slot()) {
                Some(seat) => self.cache_seat(row, seat),
                None => return,
            },
        };
        let last = &mut self.seats[seat].position;
        if *last != position {
            *last = position;
            let cluster = &mut self.clusters[seat.cluster()];
            *cluster.active.get_mut() = tick;
            if cluster.asleep {
                self.disturbed.push(seat.cluster());
            }
        }
    }

    fn cache_seat(&mut self, row: Option<usize>, seat: Seat) -> Seat {
        if let Some(row) = row {
            (self.seat_cache).resize(self.seat_cache.len().max(row + 1), Seat::NONE);
            self.seat_cache[row] = seat;
        }
        seat
    }

    /// Matches `slot` with another host index, or with none.
    pub fn set_host_index(&mut self, slot: Slot, host_index: HostIndex) {
        if let Some(seat) = self.seat(slot) {
            self.seats[seat].host_index = host_index;
        }
    }

    /// Takes `slot` out of its cluster.
    pub fn leave(&mut self, slot: Slot) -> Option<Occupant> {
        let seat = self.seat(slot)?;
        self.seat_of[slot] = Seat::NONE;
        let id = seat.cluster();
        if self.clusters[id].taken == u16::MAX {
            self.open(id);
        }
        let cluster = &mut self.clusters[id];
        cluster.taken &= !seat.bit();
        if cluster.taken == 0 {
            self.sleeping -= usize::from(std::mem::take(&mut cluster.asleep));
            cluster.due = NEVER;
            self.vacant.release(id);
            self.close(id);
        }
        Some(std::mem::replace(&mut self.seats[seat], NOBODY))
    }

    fn open(&mut self, id: ClusterId) {
        let cluster = &mut self.clusters[id];
        let open = self.open.entry(cluster.cell).or_default();
        cluster.rank = open.len() as u32;
        open.push(id);
    }

    fn close(&mut self, id: ClusterId) {
        let Cluster { cell, rank, .. } = self.clusters[id];
        if let Some(open) = self.open.get_mut(&cell) {
            open.swap_remove(rank as usize);
            if let Some(&shifted) = open.get(rank as usize) {
                self.clusters[shifted].rank = rank;
            }
            if open.is_empty() {
                self.open.remove(&cell);
            }
        }
    }

    /// Seats an entity in `cell`, and wakes the cluster that it joins. One that is awake already
    /// is preferred.
    pub fn arrive(&mut self, occupant: Occupant, cell: CellId, tick: u64) {
        let id = (self.find_open(cell, false)).or_else(|| self.find_open(cell, true));
        let id = id.unwrap_or_else(|| self.create(cell));
        self.wake_cluster(id, tick);
        self.sit(occupant, id);
    }

    /// Moves `slot` alone into a sleeping cluster of its cell.
    pub fn put_to_sleep(&mut self, slot: Slot, tick: u64) {
        let Some(cell) = self.cluster(slot).filter(|it| !it.asleep).map(|it| it.cell) else {
            return;
        };
        let Some(occupant) = self.leave(slot) else {
            return;
        };
        let id = self.find_open(cell, true).unwrap_or_else(|| {
            let id = self.create(cell);
            self.fall_asleep(id, tick);
            id
        });
        self.sit(occupant, id);
    }

    fn find_open(&self, cell: CellId, asleep: bool) -> Option<ClusterId> {
        let mut recent = self.open.get(&cell)?.iter().rev().take(CANDIDATES).copied();
        recent.find(|&id| self.clusters[id].asleep == asleep)
    }

    fn create(&mut self, cell: CellId) -> ClusterId {
        let id = self.vacant.take().unwrap_or(self.clusters.next_id());
        self.clusters.put(id, Cluster::new(cell));
        self.seats.grow_to(Seat::of(id, SEATS - 1), NOBODY);
        self.open(id);
        id
    }

    fn sit(&mut self, occupant: Occupant, id: ClusterId) {
        let cluster = &mut self.clusters[id];
        let seat = Seat::of(id, cluster.taken.trailing_ones());
        cluster.taken |= seat.bit();
        if cluster.taken == u16::MAX {
            self.close(id);
        }
        *self.seat_of.grow_to(occupant.slot, Seat::NONE) = seat;
        self.seats[seat] = occupant;
        self.changed.push(occupant.slot);
    }

    /// Wakes the cluster of `slot`, and starts its idle count again.
    pub fn wake(&mut self, slot: Slot, tick: u64) {
        if let Some(seat) = self.seat(slot) {
            self.wake_cluster(seat.cluster(), tick);
        }
    }

    /// If the cluster of `slot` is awake, keeps it so until every dispatch has visited it.
    pub fn grant_a_visit(&mut self, slot: Slot, tick: u64) {
        if let Some(seat) = self.seat(slot) {
            self.clusters[seat.cluster()].woke = tick;
        }
    }

    /// Wakes the sleeping clusters in which something moved.
    pub fn wake_disturbed(&mut self, tick: u64) {
        while let Some(id) = self.disturbed.pop() {
            self.wake_cluster(id, tick);
        }
    }

    fn wake_cluster(&mut self, id: ClusterId, tick: u64) {
        let cluster = &mut self.clusters[id];
        *cluster.active.get_mut() = tick - 1;
        if cluster.asleep || cluster.due == NEVER {
            self.set_asleep(id, false);
            self.schedule(id, tick + u64::from(self.settings.after) + self.delay(id));
        }
    }

    fn fall_asleep(&mut self, id: ClusterId, tick: u64) {
        self.set_asleep(id, true);
        // Clusters take turns by id, so that the heartbeats are spread over all ticks.
        let next_beat = self.settings.heartbeat.map(u64::from).map(|period| {
            let turn = u64::from(id.get()) % period;
            tick + period - (tick + turn) % period
        });
        self.schedule(id, next_beat.unwrap_or(NEVER));
    }

    fn schedule(&mut self, id: ClusterId, due: u64) {
        self.clusters[id].due = due;
        if due != NEVER {
            self.agenda.push(Reverse((due, id)));
        }
    }

    fn set_asleep(&mut self, id: ClusterId, asleep: bool) {
        if std::mem::replace(&mut self.clusters[id].asleep, asleep) != asleep {
            self.sleeping = if asleep {
                self.sleeping + 1
            } else {
                self.sleeping - 1
            };
            self.changed.extend(Self::members(&self.seats, id));
        }
    }

    /// Runs the agenda. `periods` holds the longest period of any dispatch, by tier. A cluster with
    /// a member in `sleepless` counts as active.
    pub fn advance(
        &mut self,
        cells: &Cells,
        periods: [u32; 4],
        sleepless: &IdSet<Slot>,
        tick: u64,
    ) {
        while let Some(&Reverse((due, id))) = self.agenda.peek().filter(|next| next.0.0 <= tick) {
            self.agenda.pop();
            let delay = self.delay(id);
            let cluster = &mut self.clusters[id];
            if cluster.due != due {
                continue;
            }
            let period = u64::from(periods[cells[cluster.cell].tier as usize].max(1));
            if cluster.asleep {
                cluster.woke = tick;
                self.set_asleep(id, false);
                self.schedule(id, tick + period);
                continue;
            }
            if sleepless.len() > 0
                && Self::members(&self.seats, id).any(|it| sleepless.contains(it))
            {
                *cluster.active.get_mut() = tick - 1;
            }
            let patience = period.max(self.settings.after.into()) + delay;
            let idle_at = *cluster.active.get_mut() + 1 + patience;
            let sleeps_at = idle_at.max(cluster.woke + period);
            if sleeps_at > tick {
                self.schedule(id, sleeps_at);
            } else if self.beats_at(id, tick) {
                // Falling asleep now would skip this heartbeat.
                self.schedule(id, tick + period);
            } else {
                self.fall_asleep(id, tick);
            }
        }
    }

    /// The ticks by which a cluster stays awake for longer, so that not all fall asleep at once.
    fn delay(&self, id: ClusterId) -> u64 {
        (id.get() % self.settings.spread).into()
    }

    fn beats_at(&self, id: ClusterId, tick: u64) -> bool {
        let heartbeat = self.settings.heartbeat.map(u64::from);
        heartbeat.is_some_and(|period| (tick + u64::from(id.get())).is_multiple_of(period))
    }

    /// Hands over the slots that may have fallen asleep or woken since the last call.
    pub fn take_changed(&mut self, take: impl FnOnce(&[Slot])) {
        take(&self.changed);
        self.changed.clear();
        trim(&mut self.changed);
    }
}
