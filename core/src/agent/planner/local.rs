//! A search for a piece of a route, which sees what the map does not: reservations, agents that
//! stand firm, and traffic. It can stop at any tile, and its whole state is plain data.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashMap;

use super::traffic::{STEP, TileTraffic, Traffic};
use crate::agent::AgentSettings;
use crate::agent::board::{Board, Spot};
use crate::agent::compass::{Block, Direction, NOWHERE, TRANSITION, opposite};
use crate::agent::route::push_step;
use crate::agent::rule::{cuts_a_fixture, is_fixture, is_held};
use crate::agent::table::Table;
use crate::ids::AgentIndex;
use crate::path::{Cost, Goal, NavMap};
use crate::tile::Coord;
use crate::util::bytes;

/// What a turn costs, so that of equal ways the straightest is found.
const TURN: u32 = 1;
/// The work of one tile of this search, in that of one tile of plain A*.
const WORK_PER_TILE: u64 = 2;
/// The same where it weighs the traffic in eight directions, as measured on a city map.
const WORK_PER_EIGHT_TOLLS: u64 = 8;
/// Nodes are kept in blocks of 8 × 8 tiles.
const BLOCK_BITS: u32 = 3;
const BLOCK_NODES: usize = 1 << (2 * BLOCK_BITS);

/// Where a search may end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Wants {
    /// On the tile that it heads for.
    #[default]
    Tile,
    /// On any tile that meets the agent's goal.
    Goal,
    /// On such a tile, if nobody rests there.
    Room,
}

/// What to search for.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Query {
    pub from: Coord,
    pub to: Coord,
    pub wants: Wants,
    pub minds_traffic: bool,
    /// A tile on which the agent has long been held up, and what it costs extra.
    pub shunned: Option<(Coord, u32)>,
    /// By how many sixteenths the estimate of the rest is raised. More is faster and less exact.
    pub haste: u8,
    /// The tiles after which it gives up.
    pub limit: u32,
}

/// What the search may look at.
pub(super) struct Surroundings<'a> {
    pub agent: AgentIndex,
    pub goal: &'a Goal,
    pub map: &'a NavMap,
    pub table: &'a Table,
    pub board: &'a mut Board,
    pub traffic: &'a Traffic,
    pub settings: &'a AgentSettings,
}

pub(super) enum Finding {
    Searching,
    Way(Vec<u8>),
    Nothing,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Node {
    cost: u32,
    /// The step by which it was reached.
    heading: Direction,
    is_closed: bool,
}

const UNSEEN: Node = Node {
    cost: u32::MAX,
    heading: NOWHERE,
    is_closed: false,
};

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct LocalSearch {
    query: Query,
    /// The first tile of each block that it has come to, in the order of `nodes`.
    corners: Vec<Coord>,
    nodes: Vec<Node>,
    /// The place of each block in `corners`.
    #[cfg_attr(feature = "serde", serde(skip))]
    places: HashMap<Block, u32>,
    /// The estimated whole cost in the high half of each, and the node in the low half.
    open: BinaryHeap<Reverse<u64>>,
    /// Where each node that was reached by a transition was reached from.
    origins: BTreeMap<u32, Coord>,
}

impl LocalSearch {
    pub fn begin(&mut self, board: &Board, query: Query) {
        self.query = query;
        self.corners.clear();
        self.nodes.clear();
        self.places.clear();
        self.open.clear();
        self.origins.clear();
        let start = self.node_of(board, query.from);
        self.nodes[start].cost = 0;
        self.open.push(Reverse(start as u64));
    }

    /// Goes on for about `budget` units of work, and returns those that it took.
    pub fn resume(&mut self, around: &mut Surroundings<'_>, budget: u64) -> (u64, Finding) {
        let price = match self.query.minds_traffic && around.map.moves().has_diagonals() {
            true => WORK_PER_EIGHT_TOLLS,
            false => WORK_PER_TILE,
        };
        // A large body has to look under each of its tiles.
        let price = price * u64::from(around.map.body().tile_count().div_ceil(2));
        let mut work = 0;
        while work < budget {
            let Some(Reverse(entry)) = self.open.pop().filter(|_| self.query.limit > 0) else {
                return (work, Finding::Nothing);
            };
            let node = entry as u32 as usize;
            if std::mem::replace(&mut self.nodes[node].is_closed, true) {
                continue;
            }
            (work, self.query.limit) = (work + price, self.query.limit - 1);
            let tile = self.tile_of(around.board, node);
            if self.is_wanted(around, tile) {
                let way = self.way_to(around.board, tile);
                return (work, way.map_or(Finding::Nothing, Finding::Way));
            }
            if around.board.shape().contains(tile) {
                self.expand(around, node, tile);
            }
        }
        (work, Finding::Searching)
    }

    fn is_wanted(&self, around: &Surroundings<'_>, tile: Coord) -> bool {
        let is_held = || is_held(around.table, around.board, around.agent, tile);
        match self.query.wants {
            Wants::Tile => tile == self.query.to,
            Wants::Goal => around.goal.is_met(around.map, tile),
            Wants::Room => around.goal.is_met(around.map, tile) && !is_held(),
        }
    }

    #[inline]
    fn expand(&mut self, around: &mut Surroundings<'_>, node: usize, tile: Coord) {
        let (class, compass) = (
            around.table.body(around.agent).class,
            *around.board.compass(),
        );
        let layer = around.table.layer(around.agent);
        let (from, map, reached) = (around.board.spot(layer, tile), around.map, self.nodes[node]);
        let exits = around.board.exits(map, class, from);
        let traffic = match self.query.minds_traffic {
            true => around.traffic.on(&compass, tile),
            false => TileTraffic::default(),
        };
        let block = compass.block(tile, BLOCK_BITS);
        for direction in exits.directions() {
            let to = around.board.beside(from, exits, direction);
            let next = match compass.block(to.tile, BLOCK_BITS) == block {
                true => {
                    node / BLOCK_NODES * BLOCK_NODES + compass.place_in_block(to.tile, BLOCK_BITS)
                }
                false => self.node_of(around.board, to.tile),
            };
            let (walker, step) = ((map, around.agent), (tile, direction));
            if self.nodes[next].is_closed
                || cuts_a_fixture(around.table, around.board, around.settings, walker, step)
            {
                continue;
            }
            let length = in_steps(map.moves().length(direction.into()));
            let cost = if map.is_weighted() {
                map.tile_cost(to.tile).into()
            } else {
                1
            };
            // Tolls are in steps, which take as long on dear ground as on cheap.
            let price = (length + traffic.toll(&compass, tile, direction)).saturating_mul(cost);
            let price = price.saturating_add(u32::from(direction != reached.heading) * TURN);
            self.relax(
                around,
                next,
                to,
                direction,
                reached.cost.saturating_add(price),
            );
        }
        if exits.has_transitions() {
            let is_walk = |to: Coord| exits.allows(compass.direction(tile, to));
            for step in map.steps(tile).filter(|step| !is_walk(step.to)) {
                let (to, next) = (
                    around.board.spot(layer, step.to),
                    self.node_of(around.board, step.to),
                );
                let cost = reached.cost.saturating_add(in_steps(step.cost.units()));
                if !self.nodes[next].is_closed && self.relax(around, next, to, TRANSITION, cost) {
                    self.origins.insert(next as u32, tile);
                }
            }
        }
    }

    /// Returns whether this is the cheapest way to the node so far.
    #[inline(always)]
    fn relax(
        &mut self,
        around: &Surroundings<'_>,
        node: usize,
        at: Spot,
        heading: Direction,
        cost: u32,
    ) -> bool {
        let shunned = self.query.shunned.filter(|it| it.0 == at.tile);
        let cost = cost.saturating_add(shunned.map_or(0, |it| it.1));
        if cost >= self.nodes[node].cost
            || is_fixture(
                around.table,
                around.board,
                around.settings,
                at,
                around.agent,
            )
        {
            return false;
        }
        (self.nodes[node].cost, self.nodes[node].heading) = (cost, heading);
        let way = around.board.compass().between(at.tile, self.query.to);
        let rest =
            u64::from(in_steps(around.map.least_cost(way))) * (16 + u64::from(self.query.haste));
        let whole = (u64::from(cost) + rest / 16).min(u32::MAX.into());
        self.open.push(Reverse(whole << 32 | node as u64));
        true
    }

    fn way_to(&mut self, board: &Board, mut tile: Coord) -> Option<Vec<u8>> {
        let mut backward = Vec::new();
        while tile != self.query.from {
            let node = self.node_of(board, tile);
            let heading = self.nodes[node].heading;
            backward.push((heading, tile));
            tile = match heading {
                // Only a damaged save leads in a circle, or nowhere.
                _ if heading > TRANSITION || backward.len() > self.nodes.len() => return None,
                TRANSITION => *self.origins.get(&(node as u32))?,
                _ => board.compass().step(tile, opposite(heading)),
            };
        }
        let mut steps = Vec::with_capacity(backward.len());
        (backward.into_iter().rev()).for_each(|(heading, to)| push_step(&mut steps, heading, to));
        Some(steps)
    }

    #[inline]
    fn node_of(&mut self, board: &Board, tile: Coord) -> usize {
        let compass = board.compass();
        let place = compass.place_in_block(tile, BLOCK_BITS);
        let block = *self
            .places
            .entry(compass.block(tile, BLOCK_BITS))
            .or_insert_with(|| {
                self.corners
                    .push(compass.shift(tile, offset_of(place).map(|it| -it)));
                self.nodes.extend([UNSEEN; BLOCK_NODES]);
                self.corners.len() as u32 - 1
            });
        block as usize * BLOCK_NODES + place
    }

    #[inline]
    fn tile_of(&self, board: &Board, node: usize) -> Coord {
        (board.compass()).shift(
            self.corners[node / BLOCK_NODES],
            offset_of(node % BLOCK_NODES),
        )
    }

    /// Makes a search that was read from a save ready to go on, unless no search could be so.
    #[cfg(feature = "serde")]
    pub fn loaded(mut self, board: &Board) -> Option<Self> {
        let blocks = self
            .corners
            .iter()
            .map(|&it| board.compass().block(it, BLOCK_BITS));
        self.places = blocks.zip(0..).collect();
        let is_node = |entry: &Reverse<u64>| (entry.0 as u32 as usize) < self.nodes.len();
        let is_whole = self.nodes.len() == self.corners.len() * BLOCK_NODES;
        (is_whole && self.open.iter().all(is_node)).then_some(self)
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.corners)
            + bytes(&self.nodes)
            + self.places.capacity() * size_of::<(Block, u32)>()
            + self.open.capacity() * size_of::<u64>()
    }
}

/// Where a place in a block lies from the block's first tile.
#[inline(always)]
fn offset_of(place: usize) -> [i32; 2] {
    [place % (1 << BLOCK_BITS), place >> BLOCK_BITS].map(|it| it as i32)
}

/// A cost in the map's units, in those of this search.
#[inline(always)]
fn in_steps(units: u64) -> u32 {
    let steps = units.saturating_mul(STEP.into()) / Cost::STRAIGHT.units();
    steps.try_into().unwrap_or(u32::MAX)
}
