//! One cluster: its tiles, its exits, and the ways between them.

use smallvec::SmallVec;

use super::exits::{self, Crossing};
use super::landmarks::{Row, UNKNOWN};
use super::layout::{Layout, TILES};
use super::meter::{self, Meter};
use super::table::{BATCH, Costs, Sweep, Table, mean_cost};
use crate::path::cost::STRAIGHT;
use crate::path::topology::Pos;
use crate::path::{Moves, NavMap};
use crate::util::prefetch_all;

/// The weight of a step of cost 1. Weights steer the search between clusters. They are whole
/// numbers, which a save stores in few bytes, held as floats, which are compared several at once.
pub(super) const STEP_WEIGHT: f32 = 4.0;

/// The weight of an exact cost.
#[inline]
pub(super) fn weight(cost: u64) -> f32 {
    ((cost * STEP_WEIGHT as u64 + STRAIGHT / 2) / STRAIGHT) as i64 as f32
}

/// A [`Crossing`], as a search needs it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exit {
    pub to: Pos,
    pub weight: f32,
    /// Its place in [`Cluster::gates`].
    pub gate: u8,
    /// Whether routes can only come in by it. Landmark distances spread both ways.
    pub is_inward: bool,
}

/// All that a cluster's tables depend on, as the map has it now.
pub(super) struct Reading {
    costs: Costs,
    crossings: Vec<Crossing>,
}

impl Reading {
    /// Reads a cluster, unless none of its tiles is passable.
    pub fn of(map: &NavMap, cell: Pos) -> Option<Self> {
        let (grid, layout) = (&map.grid, Layout::of(map.grid.moves));
        let together = layout.together(grid, 0);
        let mut costs = [0; TILES];
        for (number, run) in costs.chunks_exact_mut(together).enumerate() {
            let first = grid.id(layout.pos(cell, (number * together) as u8));
            run.copy_from_slice(&grid.costs[first as usize..][..together]);
        }
        (costs != [0; TILES]).then(|| Self {
            crossings: exits::choose(map, cell, &costs),
            costs,
        })
    }

    /// A hash that is the same on every platform, as it is saved.
    pub fn fingerprint(&self) -> u64 {
        let pack = |word: u64, &cost: &u16| word << 16 | u64::from(cost);
        let costs = self.costs.chunks_exact(4);
        let costs = costs.map(|four| four.iter().fold(0, pack));
        let crossings = self.crossings.iter().flat_map(|crossing| {
            let [x, y, z] = crossing.other.map(u64::from);
            let end = u64::from(crossing.tile) << 1 | u64::from(crossing.is_inward);
            [x << 32 | y, z << 32 | end, crossing.cost]
        });
        costs.chain(crossings).fold(0, |hash, word| {
            let mixed = (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (mixed ^ mixed >> 32).wrapping_add(1)
        })
    }
}

/// A cluster that some search has come to, or near.
#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    pub cell: Pos,
    /// The fingerprint of its reading, or `None` if it has to be read again.
    pub fingerprint: Option<u64>,
    /// Tells this reading from every other one of any cluster.
    pub stamp: u64,
    /// The tiles that have an exit, in order. They and their rows outlast an edit.
    pub gates: SmallVec<[u8; 16]>,
    /// Each gate's distances from the landmarks.
    pub rows: Vec<Row>,
    /// How many of the gates have their table so far.
    pub solved: usize,
    pub exits: Vec<Exit>,
    /// The weight from each gate to each, row by row.
    between: Vec<f32>,
    pub tables: Vec<Table>,
    costs: Option<Box<Costs>>,
    /// The one cost of all its passable tiles, or 0 if they differ.
    pub plain: u16,
    pub mean_cost: f32,
}

impl Cluster {
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.fingerprint.is_some() && self.solved == self.gates.len()
    }

    /// Whether it holds no more than a save does.
    pub fn is_hollow(&self) -> bool {
        self.costs.is_none()
    }

    #[inline]
    pub fn costs(&self) -> &Costs {
        self.costs.as_deref().unwrap_or(&[0; TILES])
    }

    /// Starts to load what a search reads when it first comes here.
    #[inline]
    pub fn prefetch_for_search(&self) {
        prefetch_all(&self.exits);
        prefetch_all(&self.rows);
        prefetch_all(&self.between);
    }

    /// Starts to load what the walk to a gate reads.
    #[inline]
    pub fn prefetch_way_to(&self, tile: u8) {
        if let Some(gate) = self.gate(tile) {
            prefetch_all(self.tables.get(gate..=gate).unwrap_or_default());
        }
        prefetch_all(self.costs());
    }

    /// The same for the walks to every gate.
    #[inline]
    pub fn prefetch_all_ways(&self) {
        prefetch_all(&self.tables);
        prefetch_all(self.costs());
    }

    /// The place of a tile among the gates.
    #[inline]
    pub fn gate(&self, tile: u8) -> Option<usize> {
        // Counting has no branch to mispredict.
        let earlier = self.gates.iter().map(|&gate| usize::from(gate < tile));
        Some(earlier.sum()).filter(|&place| self.gates.get(place) == Some(&tile))
    }

    /// The place of the first of a gate's exits.
    #[inline]
    pub fn first_exit(&self, gate: usize) -> usize {
        let is_earlier = |exit: &&Exit| usize::from(exit.gate) < gate;
        gate + self.exits[gate..].iter().take_while(is_earlier).count()
    }

    /// The weights from one gate to each, infinite where there is no way inside the cluster.
    #[inline]
    pub fn weights_from(&self, gate: usize) -> &[f32] {
        &self.between[gate * self.gates.len()..][..self.gates.len()]
    }

    /// The weight from any tile to a gate.
    #[inline]
    pub fn weight_to(&self, moves: Moves, from: u8, gate: usize, meter: &mut Meter) -> f32 {
        let ground = (moves, self.costs());
        let cost = self.tables[gate].cost(ground, [from, self.gates[gate]], meter);
        cost.map_or(f32::INFINITY, weight)
    }

    /// About the weight of a walk between two tiles when it is taken the other way, and so pays
    /// for its first tile in place of its last.
    #[inline]
    pub fn reversed(&self, weight: f32, ends: [u8; 2]) -> f32 {
        let cost = |end: usize| f32::from(self.costs()[usize::from(ends[end])]);
        weight + (cost(0) - cost(1)) * STEP_WEIGHT
    }

    /// The table of any passable tile, made for the occasion unless the tile is a gate.
    pub fn table_of(&self, moves: Moves, tile: u8, meter: &mut Meter) -> Table {
        match self.gate(tile) {
            Some(gate) => self.tables[gate].clone(),
            None => Sweep::run(moves, self.costs(), &[tile], meter, |_, [table, ..]| table),
        }
    }

    /// Takes the tiles and exits of a reading, with no tables yet.
    pub fn adopt(&mut self, reading: Reading) {
        self.fingerprint = Some(reading.fingerprint());
        let Reading { costs, crossings } = reading;
        let mut gates = SmallVec::<[u8; 16]>::new();
        let exit = |crossing: &Crossing| {
            if gates.last() != Some(&crossing.tile) {
                gates.push(crossing.tile);
            }
            Exit {
                to: crossing.other,
                weight: weight(crossing.cost),
                gate: (gates.len() - 1) as u8,
                is_inward: crossing.is_inward,
            }
        };
        self.exits = crossings.iter().map(exit).collect();
        let row = |&tile: &u8| self.gate(tile).map_or(UNKNOWN, |old| self.rows[old]);
        self.rows = gates.iter().map(row).collect();
        self.between = vec![f32::INFINITY; gates.len() * gates.len()];
        self.tables = Vec::with_capacity(gates.len());
        (self.gates, self.solved) = (gates, 0);
        self.mean_cost = mean_cost(&costs);
        let dearest = costs.iter().copied().max().unwrap_or(0);
        let is_plain = costs.iter().all(|&cost| cost == 0 || cost == dearest);
        self.plain = if is_plain { dearest } else { 0 };
        self.costs = Some(Box::new(costs));
    }

    /// Makes the tables of the next batch of gates.
    pub fn solve_batch(&mut self, moves: Moves, meter: &mut Meter) {
        let (first, count) = (self.solved, self.gates.len());
        let targets = &self.gates[first..count.min(first + BATCH)];
        let Some(costs) = self.costs.as_deref().filter(|_| !targets.is_empty()) else {
            return;
        };
        Sweep::run(moves, costs, targets, meter, |sweep, tables| {
            self.tables.extend(tables.into_iter().take(targets.len()));
            for (row, &gate) in self.between.chunks_exact_mut(count).zip(&self.gates) {
                for (weight, distance) in row[first..].iter_mut().zip(sweep.distances(gate)) {
                    if distance < f32::INFINITY {
                        *weight = (distance * STEP_WEIGHT + 0.5) as i32 as f32;
                    }
                }
            }
        });
        meter.charge(meter::COMPARE, count * targets.len());
        self.solved = self.tables.len();
    }

    pub fn bytes(&self) -> usize {
        self.rows.capacity() * size_of::<Row>()
            + self.exits.capacity() * size_of::<Exit>()
            + self.between.capacity() * size_of::<f32>()
            + self.tables.capacity() * size_of::<Table>()
            + self.costs.as_ref().map_or(0, |_| size_of::<Costs>())
    }
}
