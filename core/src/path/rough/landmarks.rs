//! Each gate's distances from a few landmarks, which tell a search how far it has yet to go.
//!
//! Landmarks are placed one at a time, each at the gate that is farthest from the others. Parts
//! of the map that no way joins each get their own, in the same lane of the rows. After an edit,
//! a distance that fell by much is passed on. One that rose is still a lower bound, so it stays
//! until wear has the landmark placed anew.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::cluster::{Cluster, Exit};
use super::directory::Directory;
use super::layout::Layout;
use super::meter::{self, Meter, UNIT};
use crate::path::topology::Pos;

/// The number of landmarks. Twice as many save an eighth of the nodes, and cost more than that.
pub(super) const LANES: usize = 8;

/// The weight of the way from each landmark to one place. It is infinite where it is not known.
pub(super) type Row = [f32; LANES];
pub(super) const UNKNOWN: Row = [f32::INFINITY; LANES];

/// A gain is passed on to the next cluster if it is worth so many steps there. Most edits gain
/// less, and so stay local.
const SLACK: f32 = 8.0;
/// The wear for each cluster at which a landmark is placed anew. It is over ten times the work
/// of doing so, which keeps that work small beside the searching and mending.
const WORN: u64 = 256 * UNIT;

/// How far the placing of a landmark has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Placing {
    #[default]
    Done,
    /// The old distances of so many clusters are forgotten.
    Clearing(u32),
    Spreading,
}

/// A gate whose distance fell, and whose neighbours have yet to hear of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct News {
    /// The bits of the distance, which order as it does.
    distance: u32,
    pub lane: u8,
    gate: Pos,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Landmarks {
    /// How many placings have begun. They take the lanes in turn.
    pub begun: u64,
    pub placing: Placing,
    pub news: BinaryHeap<Reverse<News>>,
    /// Whether some of the news may be of a shortcut, which searches miss until it has spread.
    pub is_correcting: bool,
    /// The cells that may hold a gate that the new landmark has not reached, remotest first.
    pub candidates: BinaryHeap<(u32, Pos)>,
    /// How many landmarks are older than the last cluster that was read.
    pub outdated: u8,
    /// The work of searches and mending since a landmark was last placed.
    pub wear: u64,
}

impl Landmarks {
    /// The lane of the latest placing.
    fn lane(&self) -> usize {
        (self.begun.wrapping_sub(1) % LANES as u64) as usize
    }

    /// Whether a lane holds the finished distances of a landmark.
    pub fn is_complete(&self, lane: usize) -> bool {
        (lane as u64) < self.begun && (self.placing == Placing::Done || lane != self.lane())
    }

    /// Whether distances may spread in a lane.
    fn is_open(&self, lane: usize) -> bool {
        !matches!(self.placing, Placing::Clearing(_)) || lane != self.lane()
    }

    pub fn has_work(&self, clusters: usize) -> bool {
        let is_worn = self.outdated > 0 && self.wear >= WORN * clusters as u64;
        let is_due = clusters > 0 && (self.begun < LANES as u64 || is_worn);
        is_due || self.placing != Placing::Done || !self.news.is_empty()
    }

    /// Does one small piece of the work. Every known cluster must be ready.
    pub fn advance(&mut self, clusters: &mut Directory, layout: Layout, meter: &mut Meter) {
        meter.charge(meter::VISIT, 1);
        if let Some(Reverse(news)) = self.news.pop() {
            self.spread(news, clusters, layout, meter);
            self.is_correcting &= !self.news.is_empty();
            return;
        }
        let lane = self.lane();
        match self.placing {
            Placing::Done => {
                (self.begun, self.placing) = (self.begun + 1, Placing::Clearing(0));
                (self.outdated, self.wear) = (self.outdated.saturating_sub(1), 0);
            }
            Placing::Clearing(done) => match clusters.list.get_mut(done as usize) {
                Some(cluster) => {
                    for row in &mut cluster.rows {
                        row[lane] = f32::INFINITY;
                    }
                    let remotest = remotest(cluster, lane, meter);
                    self.candidates
                        .extend(remotest.map(|(remoteness, _)| (remoteness, cluster.cell)));
                    self.placing = Placing::Clearing(done + 1);
                }
                None => self.placing = Placing::Spreading,
            },
            Placing::Spreading => match self.candidates.pop() {
                Some((listed, cell)) => {
                    if let Some(place) = clusters.find(cell) {
                        self.consider(listed, &mut clusters.list[place], layout, meter);
                    }
                }
                None => (self.placing, self.candidates) = Default::default(),
            },
        }
    }

    /// Puts a landmark on a cluster's remotest gate among those not reached, if it is still as
    /// remote as it was listed. The cluster comes up again for its other gates.
    fn consider(&mut self, listed: u32, cluster: &mut Cluster, layout: Layout, meter: &mut Meter) {
        let lane = self.lane();
        if let Some((remoteness, gate)) = remotest(cluster, lane, meter) {
            self.candidates.push((remoteness, cluster.cell));
            if remoteness >= listed {
                cluster.rows[gate][lane] = 0.0;
                self.announce(layout.pos(cluster.cell, cluster.gates[gate]), lane, 0.0);
            }
        }
    }

    fn announce(&mut self, gate: Pos, lane: usize, distance: f32) {
        self.news.push(Reverse(News {
            distance: distance.to_bits(),
            lane: lane as u8,
            gate,
        }));
    }

    fn spread(&mut self, news: News, clusters: &mut Directory, layout: Layout, meter: &mut Meter) {
        let (lane, distance) = (usize::from(news.lane), f32::from_bits(news.distance));
        let Some((place, source)) = clusters.find_gate(layout, news.gate) else {
            return;
        };
        let cluster = &mut clusters.list[place];
        if cluster.rows[source][lane] != distance {
            return;
        }
        meter.charge(meter::COMPARE, 2 * cluster.exits.len());
        let mut has_fallen = [false; 256];
        for (gate, has_fallen) in has_fallen.iter_mut().enumerate().take(cluster.rows.len()) {
            let through = distance + cluster.weights_from(source)[gate];
            let known = &mut cluster.rows[gate][lane];
            *has_fallen = through < *known || gate == source;
            *known = known.min(through);
        }
        for number in 0..cluster.exits.len() {
            let exit = clusters.list[place].exits[number];
            if has_fallen[usize::from(exit.gate)] {
                self.pass_on((place, exit), lane..lane + 1, clusters, layout, meter);
            }
        }
    }

    /// Offers a gate's distances to the gate beyond one of its exits.
    #[inline]
    fn pass_on(
        &mut self,
        (place, exit): (usize, Exit),
        lanes: Range<usize>,
        clusters: &mut Directory,
        layout: Layout,
        meter: &mut Meter,
    ) {
        meter.charge(meter::PUSH, 1);
        let Some((beyond, gate)) = clusters.find_gate(layout, exit.to) else {
            return;
        };
        for lane in lanes {
            let offer = clusters.list[place].rows[usize::from(exit.gate)][lane] + exit.weight;
            let slack = if self.is_complete(lane) { SLACK } else { 0.0 };
            let known = &mut clusters.list[beyond].rows[gate][lane];
            if offer + slack * exit.weight < *known && self.is_open(lane) {
                self.is_correcting |= slack > 0.0 && *known < f32::INFINITY;
                *known = offer;
                self.announce(exit.to, lane, offer);
                meter.charge(meter::PUSH, 1);
            }
        }
    }

    /// Gives the gates of a cluster that was just read the distances of those beyond them.
    pub fn take_in(&mut self, place: usize, clusters: &mut Directory, layout: Layout) {
        self.outdated = LANES as u8;
        for number in 0..clusters.list[place].exits.len() {
            let exit = clusters.list[place].exits[number];
            if let Some((beyond, gate)) = clusters.find_gate(layout, exit.to) {
                let offers = clusters.list[beyond].rows[gate];
                let row = &mut clusters.list[place].rows[usize::from(exit.gate)];
                self.lower(row, offers, exit.weight);
            }
        }
    }

    /// Works out the distances of some gates whose tables were just made, and passes them on.
    pub fn mend(
        &mut self,
        (place, gates): (usize, Range<usize>),
        clusters: &mut Directory,
        layout: Layout,
        meter: &mut Meter,
    ) {
        if self.begun == 0 {
            return;
        }
        let cluster = &mut clusters.list[place];
        meter.charge(2 * meter::COMPARE, cluster.rows.len() * gates.len());
        for gate in gates.clone() {
            for source in 0..cluster.rows.len() {
                let (offers, weight) = (cluster.rows[source], cluster.weights_from(source)[gate]);
                self.lower(&mut cluster.rows[gate], offers, weight);
            }
        }
        for number in 0..cluster.exits.len() {
            let exit = clusters.list[place].exits[number];
            if gates.contains(&exit.gate.into()) {
                self.pass_on((place, exit), 0..LANES, clusters, layout, meter);
            }
        }
    }

    fn lower(&self, row: &mut Row, offers: Row, weight: f32) {
        for lane in (0..LANES).filter(|&lane| self.is_open(lane)) {
            row[lane] = row[lane].min(offers[lane] + weight);
        }
    }

    pub fn bytes(&self) -> usize {
        self.news.capacity() * size_of::<News>()
            + self.candidates.capacity() * size_of::<(u32, Pos)>()
    }
}

/// Of the gates that `lane` has not reached, the one that is farthest from every other landmark,
/// after the bits of that distance.
fn remotest(cluster: &Cluster, lane: usize, meter: &mut Meter) -> Option<(u32, usize)> {
    meter.charge(meter::COMPARE, cluster.rows.len());
    let remoteness = |row: &Row| row.iter().map(|distance| distance.to_bits()).min();
    let rows = cluster.rows.iter().enumerate();
    rows.filter(|(_, row)| row[lane] == f32::INFINITY)
        .filter_map(|(gate, row)| Some((remoteness(row)?, gate)))
        .max()
}
