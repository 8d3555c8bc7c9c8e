//! The places where agents lose turns to each other. Far agents take single steps there, as near
//! ones do, so a door lets as many through whether or not anybody watches.

use foldhash::HashMap;

use crate::agent::compass::{Block, Compass};
use crate::tile::Coord;

/// A jam is judged for a block of 8 × 8 tiles.
const BLOCK_BITS: u32 = 3;
/// The ticks between two coolings.
const COOLING_PERIOD: u64 = 8;
/// The heat that each cooling takes. This and the heats below were tuned on the door scenes.
const COOLING: u16 = 4;
/// The heat from which a block is a jam.
const JAM: u16 = 32;
/// The most heat, which bounds how long a jam outlasts its cause.
const HOTTEST: u32 = 256;
/// The heat of a lost turn, where a single step takes away one.
const LOST_TURN: u32 = 8;
/// The heat of a batch that is stopped, for each tick of its period.
const STANDSTILL: u32 = 2;

/// The heat of each block that has any. A lost turn adds to it, and a single step or time takes
/// from it, so a block stays a jam while more than about one turn in nine is lost there.
#[derive(Clone, Debug, Default)]
pub(super) struct Jams(HashMap<Block, u16>);

impl Jams {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn block(compass: &Compass, tile: Coord) -> Block {
        compass.block(tile, BLOCK_BITS)
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.0.get(&block).is_some_and(|&heat| heat >= JAM)
    }

    /// Counts a far agent's turn on a tile, and returns whether that is in a jam.
    #[inline]
    pub fn note_turn(&mut self, compass: &Compass, tile: Coord) -> bool {
        let heat = self.0.get_mut(&Self::block(compass, tile));
        heat.filter(|heat| **heat >= JAM)
            .map(|heat| *heat -= 1)
            .is_some()
    }

    #[inline]
    pub fn note_loss(&mut self, compass: &Compass, tile: Coord) {
        self.heat(compass, tile, LOST_TURN);
    }

    /// Counts a batch that could not get past an agent. Only one in `period` of those that pass a
    /// tile rests on it, so one such meeting stands for many.
    pub fn note_standstill(&mut self, compass: &Compass, tile: Coord, period: u32) {
        self.heat(compass, tile, period.saturating_mul(STANDSTILL));
    }

    #[inline]
    fn heat(&mut self, compass: &Compass, tile: Coord, by: u32) {
        let heat = self.0.entry(Self::block(compass, tile)).or_default();
        *heat = by.saturating_add((*heat).into()).min(HOTTEST) as u16;
    }

    pub fn cool(&mut self, tick: u64) {
        if tick.is_multiple_of(COOLING_PERIOD) && !self.0.is_empty() {
            self.0.retain(|_, heat| {
                *heat = heat.saturating_sub(COOLING);
                *heat > 0
            });
            self.0.shrink_to(4 * self.0.len());
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Block, u16)>()
    }
}

#[cfg(feature = "serde")]
impl Jams {
    pub fn sorted(&self) -> Vec<(Block, u16)> {
        let mut all: Vec<_> = self.0.iter().map(|(&block, &heat)| (block, heat)).collect();
        all.sort_unstable();
        all
    }
}

impl FromIterator<(Block, u16)> for Jams {
    fn from_iter<I: IntoIterator<Item = (Block, u16)>>(blocks: I) -> Self {
        Self(blocks.into_iter().collect())
    }
}
