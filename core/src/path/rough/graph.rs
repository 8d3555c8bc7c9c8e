//! The search from exit to exit.
//!
//! A node is a tile that a route has reached, and any tile of a cluster can be expanded. So the
//! nodes keep their meaning when an edit moves the exits, and the search goes on.
//!
//! The first visit to a cluster makes a node for each of its exits, and only the best open node
//! of a visit is queued. Most are never expanded, so they cost no work in the queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::ops::Range;

use smallvec::SmallVec;

use super::access::Access;
use super::cluster::{Cluster, weight};
use super::layout::Layout;
use super::map::Spent;
use super::meter::{self, Meter};
use super::steer::Steering;
use crate::path::NavMap;
use crate::path::topology::Pos;

/// The nodes of the start and of the goal, each in a visit of its own with the same number.
const START: u32 = 0;
const GOAL: u32 = 1;
/// A weight that no way has.
const NEVER: f32 = f32::MAX;
/// The key of a node that is not open.
const SHUT: u32 = u32::MAX;

/// The tile beyond an exit, and the best way there so far.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Node {
    pub at: Pos,
    /// The weight of the way to `via`, and of the step from there.
    pub to_gate: f32,
    pub last_step: f32,
    pub estimate: f32,
    key: u32,
    /// A closed node in the cluster of `via`. The start is its own.
    pub parent: u32,
    /// The last tile before `at`, and its cluster's `plain`.
    pub via: u8,
    pub plain: u16,
    is_closed: bool,
}

/// One reading of a cluster that the search has come to.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Visit {
    stamp: u64,
    place: u32,
    /// The nodes of its exits, and the one of them that is queued, with its key.
    pub nodes: Range<u32>,
    pub best: u32,
    key: u32,
}

/// Why the search stopped.
pub(super) enum End {
    /// This node is on the goal.
    Goal(u32),
    /// It has done as much as it was asked to, and this node is the most promising.
    Limit(u32),
    Exhausted,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Graph {
    pub steering: Steering,
    pub nodes: Vec<Node>,
    pub visits: Vec<Visit>,
    /// Each [`entry`] whose key is still that of its visit stands for an open node.
    pub open: BinaryHeap<Reverse<u64>>,
    pub expanded: u32,
    /// The latest visit to each place in the directory. What is left from earlier searches does
    /// no harm, since a visit is checked before it is used.
    #[cfg_attr(feature = "serde", serde(skip))]
    latest: Vec<u32>,
}

impl Node {
    fn new(at: Pos) -> Self {
        Self {
            at,
            to_gate: NEVER,
            last_step: 0.0,
            estimate: 0.0,
            key: SHUT,
            parent: START,
            via: 0,
            plain: 0,
            is_closed: false,
        }
    }

    fn close(&mut self) {
        (self.is_closed, self.key) = (true, SHUT);
    }

    /// The weight of the way from the start.
    pub fn so_far(&self) -> f32 {
        self.to_gate + self.last_step
    }
}

impl Graph {
    /// Forgets the last search, and opens the start.
    pub fn reset(&mut self, start: Pos) {
        self.steering.reset();
        self.nodes.clear();
        self.visits.clear();
        self.open.clear();
        self.expanded = 0;
        for number in [START, GOAL] {
            self.nodes.push(Node::new(start));
            self.visits.push(Visit {
                stamp: 0,
                place: u32::MAX,
                nodes: number..number + 1,
                best: number,
                key: SHUT,
            });
        }
        let start = &mut self.nodes[START as usize];
        (start.to_gate, start.key) = (0.0, 0);
        self.queue(START);
    }

    /// Expands nodes until one is on a goal tile, or `has_done_enough` says so of their number.
    pub fn run(
        &mut self,
        (rough, map): (&mut Access<'_>, &NavMap),
        goals: &[Pos],
        meter: &mut Meter,
        has_done_enough: impl Fn(u32, &Meter) -> bool,
    ) -> Result<End, Spent> {
        let layout = Layout::of(map.grid.moves);
        let cells: SmallVec<[Pos; 8]> = goals.iter().map(|&goal| layout.cell(goal)).collect();
        self.steering.follow(&rough.landmarks);
        while let Some(&Reverse(first)) = self.open.peek() {
            if meter.is_spent() {
                return Err(Spent);
            }
            let visit = visit_of(first);
            let Visit { best, key, .. } = self.visits[visit as usize];
            if first != entry(key, visit) || key == SHUT {
                self.open.pop();
                meter.charge(meter::PUSH, 1);
                continue;
            }
            if best == GOAL {
                return Ok(End::Goal(best));
            }
            if has_done_enough(self.expanded, meter) {
                return Ok(End::Limit(best));
            }
            let cell = layout.cell(self.nodes[best as usize].at);
            let place = rough.ready(map, cell, meter)?;
            self.open.pop();
            self.nodes[best as usize].close();
            self.visits[visit as usize].key = SHUT;
            self.queue(visit);
            meter.charge(meter::VISIT + goals.len() as u64, 1);
            if let Some(place) = place {
                let (cluster, visits) = (&rough.clusters.list[place], self.visits.len());
                if self.expand(map, (place, cluster), best, meter) && cells.contains(&cell) {
                    self.reach_goals(map, cluster, best, goals, meter);
                }
                if self.visits.len() > visits {
                    let around = cluster.exits.iter().map(|exit| layout.cell(exit.to));
                    around.for_each(|cell| rough.clusters.prefetch(cell));
                }
            }
        }
        Ok(End::Exhausted)
    }

    /// Offers the exits of a cluster the way through a node in it, unless that is no use.
    #[inline]
    fn expand(
        &mut self,
        map: &NavMap,
        (place, cluster): (usize, &Cluster),
        number: u32,
        meter: &mut Meter,
    ) -> bool {
        let (moves, layout) = (map.grid.moves, Layout::of(map.grid.moves));
        let node = self.nodes[number as usize];
        let (tile, so_far) = (layout.tile(node.at), node.so_far());
        let visit = self.visit(map, (place, cluster), meter);
        let first = self.visits[visit as usize].nodes.start as usize;
        let walked: SmallVec<[f32; 16]>;
        let weights = match cluster.gate(tile) {
            Some(gate) => {
                let exit = cluster.first_exit(gate);
                // A better way to this gate has been offered to every exit already.
                if self.nodes[first + exit].to_gate <= so_far {
                    return false;
                }
                // The way back is no use either.
                let parent = layout.cell(self.nodes[node.parent as usize].at);
                let back = &mut self.nodes[first + exit];
                if number != START && back.at == layout.pos(parent, node.via) && !back.is_closed {
                    back.to_gate = so_far;
                    back.close();
                }
                cluster.weights_from(gate)
            }
            // An edit may have blocked the tile since the node was made.
            None if cluster.costs()[usize::from(tile)] == 0 => return false,
            None => {
                cluster.prefetch_all_ways();
                let to_gate = |gate| cluster.weight_to(moves, tile, gate, meter);
                walked = (0..cluster.gates.len()).map(to_gate).collect();
                &walked
            }
        };
        // No branch can predict which exits gain. The bits of weights order as the weights do.
        for (next, exit) in self.nodes[first..].iter_mut().zip(&cluster.exits) {
            let to_gate = so_far + weights[usize::from(exit.gate)];
            let (new, old) = (to_gate.to_bits(), next.to_gate.to_bits());
            let is_better = new < old & u32::from(next.is_closed).wrapping_sub(1);
            let key = ordered(self.steering.key(to_gate, next.estimate));
            next.to_gate = f32::from_bits(select_unpredictable(is_better, new, old));
            next.parent = select_unpredictable(is_better, number, next.parent);
            next.key = select_unpredictable(is_better, key, next.key);
        }
        if number != START && !self.steering.is_guided {
            self.steering.adapt(map, node.estimate, cluster);
        }
        self.queue(visit);
        self.expanded = self.expanded.saturating_add(1);
        meter.charge(
            meter::PUSH + 2 * meter::COMPARE * cluster.exits.len() as u64,
            1,
        );
        true
    }

    /// Opens the goal tiles that a node leads to within its cluster.
    fn reach_goals(
        &mut self,
        map: &NavMap,
        cluster: &Cluster,
        number: u32,
        goals: &[Pos],
        meter: &mut Meter,
    ) {
        let (node, layout) = (self.nodes[number as usize], Layout::of(map.grid.moves));
        let from = layout.tile(node.at);
        let table = cluster.table_of(map.grid.moves, from, meter);
        for &goal in goals.iter().filter(|&&it| layout.cell(it) == cluster.cell) {
            let ends = [layout.tile(goal), from];
            let Some(back) = table.cost((map.grid.moves, cluster.costs()), ends, meter) else {
                continue;
            };
            let to_gate = node.so_far() + cluster.reversed(weight(back), ends).max(0.0);
            if to_gate < self.nodes[GOAL as usize].to_gate {
                self.nodes[GOAL as usize] = Node {
                    to_gate,
                    key: ordered(self.steering.key(to_gate, 0.0)),
                    parent: number,
                    via: ends[0],
                    plain: cluster.plain,
                    ..Node::new(goal)
                };
                self.queue(GOAL);
            }
        }
    }

    /// The visit to a cluster, which is new if the cluster was read anew.
    #[inline]
    fn visit(
        &mut self,
        map: &NavMap,
        (place, cluster): (usize, &Cluster),
        meter: &mut Meter,
    ) -> u32 {
        if self.latest.len() <= place {
            self.make_room(place);
        }
        if let Some(visit) = self.visits.get(self.latest[place] as usize)
            && (visit.stamp, visit.place) == (cluster.stamp, place as u32)
            && visit.nodes.len() == cluster.exits.len()
        {
            return self.latest[place];
        }
        cluster.prefetch_for_search();
        let (first, steering) = (self.nodes.len() as u32, &self.steering);
        let (gates, plain) = (&cluster.gates[..], cluster.plain);
        self.nodes.extend(cluster.exits.iter().map(|exit| Node {
            last_step: exit.weight,
            estimate: NEVER,
            via: gates[usize::from(exit.gate)],
            plain,
            is_closed: exit.is_inward,
            ..Node::new(exit.to)
        }));
        steering.estimate(map, cluster, &mut self.nodes[first as usize..]);
        meter.charge(meter::ESTIMATE, cluster.exits.len() * steering.aims());
        self.latest[place] = self.visits.len() as u32;
        self.visits.push(Visit {
            stamp: cluster.stamp,
            place: place as u32,
            nodes: first..self.nodes.len() as u32,
            best: START,
            key: SHUT,
        });
        self.latest[place]
    }

    /// Grows `latest`, and enters the visits that a save brought.
    #[cold]
    fn make_room(&mut self, place: usize) {
        self.latest.resize((place + 1).next_power_of_two(), 0);
        for (number, visit) in (0..).zip(&self.visits) {
            if let Some(latest) = self.latest.get_mut(visit.place as usize) {
                *latest = number;
            }
        }
    }

    /// Queues the best open node of a visit, in place of the one that was.
    #[inline(always)]
    fn queue(&mut self, number: u32) {
        let visit = &mut self.visits[number as usize];
        let nodes = &self.nodes[visit.nodes.start as usize..visit.nodes.end as usize];
        let keys = nodes.iter().zip(visit.nodes.start..);
        let keys = keys.map(|(node, place)| u64::from(node.key) << 32 | u64::from(place));
        let least = keys.fold(entry(SHUT, !START), u64::min);
        let old = std::mem::replace(&mut visit.key, (least >> 32) as u32);
        visit.best = least as u32;
        if visit.key != old && visit.key != SHUT {
            self.open.push(Reverse(entry(visit.key, number)));
        }
    }

    pub fn bytes(&self) -> usize {
        self.steering.bytes()
            + self.nodes.capacity() * size_of::<Node>()
            + self.visits.capacity() * size_of::<Visit>()
            + self.open.capacity() * size_of::<u64>()
            + self.latest.capacity() * size_of::<u32>()
    }
}

/// A number that orders as the weight does, whatever its sign.
#[inline]
fn ordered(weight: f32) -> u32 {
    weight.to_bits() ^ ((weight.to_bits() as i32 >> 31) as u32 | 1 << 31)
}

/// An entry of the queue. Of equal keys, the later visit is first.
#[inline]
fn entry(key: u32, visit: u32) -> u64 {
    u64::from(key) << 32 | u64::from(!visit)
}

/// The visit that an entry of the queue names.
pub(super) fn visit_of(entry: u64) -> u32 {
    !(entry as u32)
}
