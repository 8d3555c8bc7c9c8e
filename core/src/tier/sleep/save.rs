//! The saved form of the sleep clusters.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::{Arrival, NEVER, SEATS, Sleepers, VACANT};
use crate::save::{SaveError, ensure};
use crate::tier::{Cells, NONE};

const PART: &str = "the sleep clusters";

/// A cluster. It is vacant if no seat is taken.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SavedCluster {
    taken: u16,
    /// The slot and the last position in each taken seat.
    members: Vec<(u32, [f64; 3])>,
    asleep: bool,
    active: u64,
    woke: u64,
    due: Option<u64>,
    /// Its place among the clusters of its cell that have a free seat.
    rank: u32,
}

impl SavedCluster {
    pub fn len(&self) -> usize {
        self.members.len()
    }
}

impl Sleepers {
    pub fn save(&self) -> Vec<SavedCluster> {
        let clusters = self.clusters.iter().zip(self.seats.chunks(SEATS as usize));
        clusters
            .map(|(cluster, seats)| match cluster.taken {
                0 => SavedCluster::default(),
                taken => SavedCluster {
                    taken,
                    members: (seats.iter().filter(|seat| seat.slot != NONE))
                        .map(|seat| (seat.slot, seat.position))
                        .collect(),
                    asleep: cluster.asleep,
                    active: cluster.active.load(Relaxed),
                    woke: cluster.woke,
                    due: Some(cluster.due).filter(|&due| due != NEVER),
                    rank: if taken == u16::MAX { 0 } else { cluster.rank },
                },
            })
            .collect()
    }

    /// Fills new sleepers. `host_index` gives that of a slot with a cell, or [`NONE`].
    pub fn restore(
        &mut self,
        saved: &[SavedCluster],
        (cells, tick): (&Cells, u64),
        host_index: impl Fn(u32) -> u32,
    ) -> Result<(), SaveError> {
        ensure(saved.len() < (NONE / SEATS) as usize, PART)?;
        self.seats.resize(saved.len() * SEATS as usize, VACANT);
        let mut open = Vec::new();
        for (number, cluster) in (0..).zip(saved) {
            let members = &cluster.members;
            ensure(members.len() == cluster.taken.count_ones() as usize, PART)?;
            ensure(cluster.active.max(cluster.woke) <= tick, PART)?;
            let cell = members.first().map_or(NONE, |first| cells.of(first.0));
            let seats = (0..SEATS).filter(|seat| cluster.taken >> seat & 1 == 1);
            for (seat, &(slot, position)) in seats.map(|it| number * SEATS + it).zip(members) {
                let placed = cell != NONE && cells.of(slot) == cell;
                ensure(placed && self.seat(slot).is_none(), PART)?;
                (self.seat_of).resize(self.seat_of.len().max(slot as usize + 1), NONE);
                self.seat_of[slot as usize] = seat;
                let host_index = host_index(slot);
                self.seats[seat as usize] = Arrival {
                    slot,
                    host_index,
                    position,
                };
            }
            let asleep = cluster.asleep && cell != NONE;
            self.clusters.push(super::Cluster {
                cell,
                taken: cluster.taken,
                rank: 0,
                asleep,
                active: cluster.active.into(),
                woke: cluster.woke,
                due: NEVER,
            });
            self.sleeping_clusters += usize::from(asleep);
            self.sleeping_entities += usize::from(asleep) * members.len();
            match cluster.taken {
                0 => self.vacant.push(Reverse(number)),
                u16::MAX => {}
                _ => open.push((cluster.rank, number)),
            }
            // The game may have added or removed the heartbeat since.
            if cell != NONE && (!asleep || self.settings.heartbeat.is_some()) {
                self.plan(number, cluster.due.unwrap_or(tick + 1));
            }
        }
        open.sort_unstable();
        open.into_iter().for_each(|(_, number)| self.offer(number));
        Ok(())
    }
}
