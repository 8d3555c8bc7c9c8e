//! Who shares a cluster with whom, and when each cluster is next looked at, as plain data.

use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::{Cluster, NEVER, NOBODY, Occupant, SEATS, Seat, SleepClusters};
use crate::ids::{CellId, Slot};
use crate::tier::Cells;
use crate::util::{Invalid, ensure};

const PART: &str = "the sleep clusters";

/// A cluster. It is vacant if no seat is taken.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClusterHints {
    taken: u16,
    members: Vec<Slot>,
    active: u64,
    woke: u64,
    due: Option<u64>,
    rank: u32,
}

impl SleepClusters {
    /// Where the entity was last seen, if it has a seat.
    pub fn last_position(&self, slot: Slot) -> Option<[f64; 3]> {
        Some(self.seats[self.seat(slot)?].position)
    }

    /// Starts to load what [`last_position`](Self::last_position) reads.
    #[inline]
    pub fn prefetch_position(&self, slot: Slot) {
        self.seat(slot)
            .into_iter()
            .for_each(|it| self.seats.prefetch(it));
    }

    pub fn hints(&self) -> Vec<ClusterHints> {
        let hints = self
            .clusters
            .iter()
            .map(|(id, cluster)| match cluster.taken {
                0 => ClusterHints::default(),
                taken => ClusterHints {
                    taken,
                    members: Self::members(&self.seats, id).collect(),
                    active: cluster.active.load(Relaxed),
                    woke: cluster.woke,
                    due: Some(cluster.due).filter(|&due| due != NEVER),
                    rank: if taken == u16::MAX { 0 } else { cluster.rank },
                },
            });
        hints.collect()
    }

    /// Builds the clusters of `hints`, which must seat each of the `placed` entities that have a
    /// cell. `occupant` describes such an entity, and says whether it is asleep.
    pub fn restore(
        &mut self,
        hints: &[ClusterHints],
        placed: usize,
        occupant: impl Fn(Slot) -> Option<(Occupant, bool)>,
        cells: &Cells,
        tick: u64,
    ) -> Result<(), Invalid> {
        let seated: usize = hints.iter().map(|it| it.members.len()).sum();
        ensure(
            seated == placed && hints.len() < (u32::MAX / SEATS) as usize,
            PART,
        )?;
        let mut open = Vec::new();
        for saved in hints {
            ensure(
                saved.members.len() == saved.taken.count_ones() as usize,
                PART,
            )?;
            ensure(saved.active.max(saved.woke) <= tick, PART)?;
            let first = saved.members.first().copied().unwrap_or(Slot::NONE);
            let (cell, asleep) = (cells.of(first), occupant(first).is_some_and(|it| it.1));
            let id = self.clusters.push(Cluster {
                taken: saved.taken,
                asleep,
                active: saved.active.into(),
                woke: saved.woke,
                ..Cluster::new(cell)
            });
            self.sleeping += usize::from(asleep);
            self.seats.grow_to(Seat::of(id, SEATS - 1), NOBODY);
            let seats = (0..SEATS).map(|offset| Seat::of(id, offset));
            let seats = seats.filter(|seat| saved.taken & seat.bit() != 0);
            for (seat, &slot) in seats.zip(&saved.members) {
                let (member, sleeps) = occupant(slot).ok_or(Invalid(PART))?;
                let belongs = (cells.of(slot), sleeps) == (cell, asleep);
                ensure(belongs && self.seat(slot).is_none(), PART)?;
                *self.seat_of.grow_to(slot, Seat::NONE) = seat;
                self.seats[seat] = member;
            }
            match saved.taken {
                0 => self.vacant.release(id),
                u16::MAX => {}
                _ => open.push((saved.rank, id)),
            }
            // The game may have added or removed the heartbeat since.
            if cell != CellId::NONE && (!asleep || self.settings.heartbeat.is_some()) {
                self.schedule(id, saved.due.unwrap_or(tick + 1));
            }
        }
        open.sort_unstable();
        open.into_iter().for_each(|(_, id)| self.open(id));
        Ok(())
    }
}
