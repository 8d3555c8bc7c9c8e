//! The routes that guidance has lately given out, as a toll on the steps of the next ones.
//!
//! It lies beside the map and not in it, so a pathfinder's own answers stay exact.

use foldhash::HashMap;

use crate::agent::compass::{Block, Compass, Direction, TRANSITION};
use crate::agent::lanes::is_wrong_way;
use crate::agent::route::RouteStep;
use crate::path::topology::DIRECTIONS;
use crate::tile::Coord;

/// The toll that equals a straight step.
pub(super) const STEP: u32 = 64;
const BLOCK_BITS: u32 = 3;
/// What one route adds to a count.
const ONE_ROUTE: u16 = 16;
/// The ticks between two fadings.
const FADING_PERIOD: u64 = 16;
/// What a fading leaves of a count. This and the tolls were tuned on the crowd scenes.
const KEPT_SIXTEENTHS: u32 = 12;
/// The toll for each route that runs against a step.
const OPPOSING_TOLL: u32 = 10;
/// The toll for each route on a tile.
const CROWDING_TOLL: u32 = 3;
/// A step is contested if this many routes run against it.
const CONTESTING_ROUTES: u32 = 2;

/// How many routes enter a tile going east, west, south and north.
type Counts = [u16; 4];

#[derive(Clone, Debug, Default)]
pub(super) struct Traffic(HashMap<Block, Box<[Counts; 1 << (2 * BLOCK_BITS)]>>);

/// The sides of a tile that a step in each direction passes, as places in [`Counts`].
#[inline(always)]
fn sides(direction: Direction) -> impl Iterator<Item = usize> {
    let [x, y, _] = DIRECTIONS
        .get(usize::from(direction))
        .copied()
        .unwrap_or_default();
    let across = (x != 0).then_some(usize::from(x < 0));
    across
        .into_iter()
        .chain((y != 0).then_some(2 + usize::from(y < 0)))
}

/// The traffic on one tile.
#[derive(Clone, Copy, Default)]
pub(super) struct TileTraffic(Counts);

impl TileTraffic {
    /// Whether enough routes run against a step that one which takes it should be guided.
    pub fn contests(self, direction: Direction) -> bool {
        self.opposing(direction) >= CONTESTING_ROUTES * u32::from(ONE_ROUTE)
    }

    #[inline(always)]
    fn opposing(self, direction: Direction) -> u32 {
        sides(direction)
            .map(|side| u32::from(self.0[side ^ 1]))
            .sum()
    }

    /// What a step from this tile costs beyond its length, where a plain step costs [`STEP`].
    #[inline(always)]
    pub fn toll(self, compass: &Compass, tile: Coord, direction: Direction) -> u32 {
        let all: u32 = self.0.iter().map(|&it| u32::from(it)).sum();
        let opposing = self.opposing(direction);
        let routes = (opposing * OPPOSING_TOLL + all * CROWDING_TOLL) / u32::from(ONE_ROUTE);
        let is_wrong = all > 0 && is_wrong_way(compass, tile, direction);
        routes + u32::from(is_wrong) * STEP
    }
}

impl Traffic {
    #[inline(always)]
    pub fn on(&self, compass: &Compass, tile: Coord) -> TileTraffic {
        let block = self.0.get(&compass.block(tile, BLOCK_BITS));
        TileTraffic(block.map_or([0; 4], |it| it[compass.place_in_block(tile, BLOCK_BITS)]))
    }

    pub fn add_route(&mut self, compass: &Compass, steps: impl Iterator<Item = RouteStep>) {
        for step in steps.filter(|step| step.direction != TRANSITION) {
            let block = self.0.entry(compass.block(step.to, BLOCK_BITS));
            let block = block.or_insert_with(|| Box::new([[0; 4]; _]));
            let counts = &mut block[compass.place_in_block(step.to, BLOCK_BITS)];
            sides(step.direction)
                .for_each(|side| counts[side] = counts[side].saturating_add(ONE_ROUTE));
        }
    }

    /// Lets old routes count for less, and forgets the blocks that none is left in.
    pub fn fade(&mut self, tick: u64) {
        if !tick.is_multiple_of(FADING_PERIOD) || self.0.is_empty() {
            return;
        }
        self.0.retain(|_, block| {
            let counts = block.as_flattened_mut();
            counts
                .iter_mut()
                .for_each(|it| *it = (u32::from(*it) * KEPT_SIXTEENTHS / 16) as u16);
            counts.iter().any(|&it| it > 0)
        });
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Block, usize)>()
            + self.0.values().map(|it| size_of_val(&**it)).sum::<usize>()
    }
}

#[cfg(feature = "serde")]
impl Traffic {
    pub fn save(&self) -> Vec<(Block, Vec<Counts>)> {
        let mut all: Vec<_> = self
            .0
            .iter()
            .map(|(&block, it)| (block, it.to_vec()))
            .collect();
        all.sort_unstable_by_key(|it| it.0);
        all
    }

    pub fn load(saved: Vec<(Block, Vec<Counts>)>) -> Option<Self> {
        let block = |(block, counts): (Block, Vec<Counts>)| Some((block, counts.try_into().ok()?));
        saved
            .into_iter()
            .map(block)
            .collect::<Option<_>>()
            .map(Self)
    }
}
