//! A search without a goal, which hands out tiles in the order of their distance.
//!
//! Its caller decides where it goes on and when it ends, so one search serves "the nearest tile
//! that ...", "all tiles within ..." and "the ways from many tiles to one". Its memory follows the
//! tiles that it has seen, and its whole state is plain data.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::NavMap;
use crate::tile::Coord;
use crate::util::bytes;

/// Nodes are kept in patches of at most 64 tiles with consecutive ids.
const PATCH_BITS: u32 = 6;
/// When steps are counted, they lie above this bit, and costs break their ties below it.
const STEP_BITS: u32 = 40;
/// The most that one step's cost adds to such a tie.
const DEAREST_TIE: u64 = 1 << 24;
const NONE: u32 = u32::MAX;

/// What a [`Spread`] takes for a distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Measure {
    /// The cost of walking from the seeds.
    #[default]
    CostFrom,
    /// The cost of walking to them.
    CostTo,
    StepsFrom,
    StepsTo,
}

/// A tile whose distance is final.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reached {
    pub tile: Coord,
    pub distance: u64,
    node: u32,
    id: u32,
}

impl Reached {
    /// Its distance, if steps are counted.
    pub fn steps(self) -> u32 {
        (self.distance >> STEP_BITS) as u32
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Node {
    distance: u64,
    parent: u32,
    is_closed: bool,
}

const UNSEEN: Node = Node {
    distance: u64::MAX,
    parent: NONE,
    is_closed: false,
};

/// An edit does not correct the distances that it has found, so check a way before walking it.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spread {
    measure: Measure,
    bits: u32,
    /// The first tile of each patch, in the order in which the search came to them. Ties go by
    /// that order, and never by id.
    corners: Vec<Coord>,
    nodes: Vec<Node>,
    open: BinaryHeap<Reverse<(u64, u32)>>,
    /// The first id of each patch.
    #[cfg_attr(feature = "serde", serde(skip))]
    ids: Vec<u32>,
    /// The place of each patch in `corners`, by the high bits of its ids.
    #[cfg_attr(feature = "serde", serde(skip))]
    directory: Vec<u32>,
}

impl Spread {
    /// Forgets the last search, and keeps its memory.
    pub fn begin(&mut self, map: &NavMap, measure: Measure) {
        self.clear();
        (self.measure, self.bits) = (measure, map.grid.page_bits.min(PATCH_BITS));
        self.fit(map);
    }

    pub fn clear(&mut self) {
        self.forget_ids();
        self.corners.clear();
        self.nodes.clear();
        self.open.clear();
    }

    /// Call this before going on in a later tick: loading a chunk may have changed tiles' ids.
    pub fn resume(&mut self, map: &NavMap) {
        let grid = &map.grid;
        if self.bits != grid.page_bits.min(PATCH_BITS) {
            return self.begin(map, self.measure);
        }
        self.forget_ids();
        self.fit(map);
        for (patch, &corner) in (0..).zip(&self.corners) {
            let high = grid.pos(corner).map_or(0, |pos| grid.id(pos)) >> self.bits;
            self.ids.push(high << self.bits);
            self.directory[high as usize] = patch;
        }
    }

    fn forget_ids(&mut self) {
        for id in self.ids.drain(..) {
            self.directory[(id >> self.bits) as usize] = NONE;
        }
    }

    fn fit(&mut self, map: &NavMap) {
        let patches = map.grid.costs.len() >> self.bits;
        if self.directory.len() < patches {
            self.directory.resize(patches, NONE);
        }
    }

    /// Starts from a tile too, unless that is impassable or has been seen.
    pub fn seed(&mut self, map: &NavMap, tile: Coord) {
        if let Some(id) = map.open_id(tile) {
            self.relax(map, id, 0, NONE);
        }
    }

    /// The nearest tile that has not been handed out.
    #[inline]
    pub fn next(&mut self, map: &NavMap) -> Option<Reached> {
        loop {
            let Reverse((distance, node)) = self.open.pop()?;
            let id = self.id_of(node);
            let was_closed = std::mem::replace(&mut self.nodes[node as usize].is_closed, true);
            if !was_closed && map.grid.cost(id) != 0 {
                return Some(Reached {
                    tile: map.grid.coord(map.grid.pos_of(id)),
                    distance,
                    node,
                    id,
                });
            }
        }
    }

    /// Lets the search go on from a tile that it has just handed out.
    #[inline]
    pub fn pass(&mut self, map: &NavMap, from: Reached) {
        let is_leaving = matches!(self.measure, Measure::CostFrom | Measure::StepsFrom);
        let (step, dearest) = match self.measure {
            Measure::CostFrom | Measure::CostTo => (0, u64::MAX),
            Measure::StepsFrom | Measure::StepsTo => (1 << STEP_BITS, DEAREST_TIE),
        };
        let base = from.distance.saturating_add(step);
        map.each_step(
            from.id,
            is_leaving,
            #[inline(always)]
            |id, cost| self.relax(map, id, base.saturating_add(cost.min(dearest)), from.node),
        );
    }

    /// The steps to a tile that has been handed out, if steps are counted.
    #[inline]
    pub fn steps(&self, map: &NavMap, tile: Coord) -> Option<u32> {
        let node = self.closed_node(map, tile)?;
        Some((self.nodes[node as usize].distance >> STEP_BITS) as u32)
    }

    /// Whether a tile has been handed out.
    #[inline]
    pub fn has_reached(&self, map: &NavMap, tile: Coord) -> bool {
        self.closed_node(map, tile).is_some()
    }

    /// The tiles from one that has been handed out back to its seed, both included.
    pub fn way_back(&self, map: &NavMap, tile: Coord) -> impl Iterator<Item = Coord> {
        let parent = |&node: &u32| Some(self.nodes[node as usize].parent).filter(|&it| it != NONE);
        // Only a damaged save leads in a circle.
        let nodes =
            std::iter::successors(self.closed_node(map, tile), parent).take(self.nodes.len());
        nodes.map(|node| map.grid.coord(map.grid.pos_of(self.id_of(node))))
    }

    /// The tiles from `from` back to where its way meets that of `to`, and on to `to`. It begins at the
    /// seed if `from` has not been handed out. Steps back may lead against a one-way portal.
    pub fn way_between(&self, map: &NavMap, from: Coord, to: Coord) -> Vec<Coord> {
        let [mut way, mut onward] = [from, to].map(|it| Vec::from_iter(self.way_back(map, it)));
        let mut meeting = None;
        while let Some(tile) = way.pop_if(|it| onward.last() == Some(it)) {
            (meeting, _) = (Some(tile), onward.pop());
        }
        way.extend(meeting.into_iter().chain(onward.into_iter().rev()));
        way
    }

    #[inline]
    fn closed_node(&self, map: &NavMap, tile: Coord) -> Option<u32> {
        let id = map.open_id(tile)?;
        let patch = *self.directory.get((id >> self.bits) as usize)?;
        let node = (patch != NONE).then(|| patch << self.bits | id & self.mask())?;
        self.nodes[node as usize].is_closed.then_some(node)
    }

    #[inline(always)]
    fn relax(&mut self, map: &NavMap, id: u32, distance: u64, parent: u32) {
        let mut patch = self.directory[(id >> self.bits) as usize];
        if patch == NONE {
            patch = self.add_patch(map, id & !self.mask());
        }
        let place = patch << self.bits | id & self.mask();
        let node = &mut self.nodes[place as usize];
        if distance < node.distance && !node.is_closed {
            (node.distance, node.parent) = (distance, parent);
            self.open.push(Reverse((distance, place)));
        }
    }

    #[cold]
    fn add_patch(&mut self, map: &NavMap, first: u32) -> u32 {
        let patch = self.corners.len() as u32;
        self.corners.push(map.grid.coord(map.grid.pos_of(first)));
        self.ids.push(first);
        self.directory[(first >> self.bits) as usize] = patch;
        self.nodes.resize(self.corners.len() << self.bits, UNSEEN);
        patch
    }

    #[inline(always)]
    fn id_of(&self, node: u32) -> u32 {
        self.ids[(node >> self.bits) as usize] | node & self.mask()
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        (1 << self.bits) - 1
    }

    /// Whether a search that was read from a save can go on without leaving its own tables.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        let is_node = |node: u32| (node as usize) < self.nodes.len();
        self.bits <= PATCH_BITS
            && self.nodes.len() == self.corners.len() << self.bits
            && self.open.iter().all(|it| is_node(it.0.1))
            && (self.nodes.iter()).all(|it| it.parent == NONE || is_node(it.parent))
    }

    pub fn bytes(&self) -> usize {
        let open = self.open.capacity() * size_of::<(u64, u32)>();
        bytes(&self.corners) + bytes(&self.nodes) + bytes(&self.ids) + bytes(&self.directory) + open
    }
}
