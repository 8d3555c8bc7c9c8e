//! The places where agents lose turns to each other. Far agents take single steps there, as near
//! ones do, so a door lets as many through whether or not anybody watches.

use foldhash::{HashMap, HashSet};

use crate::agent::compass::{Block, Compass, TRANSITION};
use crate::agent::route::outline;
use crate::tile::Coord;

/// A jam is judged for a block of 8 × 8 tiles.
const BLOCK_BITS: u32 = 3;
/// A district is 32 × 32 tiles, so a usual batch stays within those beside its first.
const DISTRICT_BITS: u32 = 5;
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Heat {
    /// It decides where far agents take single steps.
    all: u16,
    /// That of lost turns alone. It decides who pushes, so it must not depend on anybody's tier.
    lost: u16,
}

fn raise(heat: &mut u16, by: u32) {
    *heat = by.saturating_add((*heat).into()).min(HOTTEST) as u16;
}

/// The heat of each block that has any. A lost turn adds to it, and a single step or time takes
/// from it, so a block stays a jam while more than about one turn in nine is lost there.
#[derive(Clone, Debug, Default)]
pub(super) struct Jams {
    heats: HashMap<Block, Heat>,
    /// It holds every [`district`] that has a jam or lies beside one, and may hold others.
    /// So it only saves work, and is not saved.
    districts: HashSet<Block>,
}

/// The square of blocks that holds a block, on all levels.
#[inline(always)]
fn district(Block([x, y, _]): Block, [east, south]: [i32; 2]) -> Block {
    let bits = DISTRICT_BITS - BLOCK_BITS;
    Block([(x >> bits) + east, (y >> bits) + south, 0])
}

/// The district of a block, and the eight around it.
fn districts_around(block: Block) -> impl Iterator<Item = Block> {
    (0..9).map(move |place| district(block, [place % 3 - 1, place / 3 - 1]))
}

impl Jams {
    #[inline(always)]
    fn block(compass: &Compass, tile: Coord) -> Block {
        compass.block(tile, BLOCK_BITS)
    }

    #[inline]
    pub fn contains(&self, compass: &Compass, tile: Coord) -> bool {
        let heat = self.heats.get(&Self::block(compass, tile));
        heat.is_some_and(|heat| heat.all >= JAM)
    }

    /// Whether a tile is in a jam that would be one if every agent were near.
    #[inline]
    pub fn is_contested(&self, compass: &Compass, tile: Coord) -> bool {
        let heat = self.heats.get(&Self::block(compass, tile));
        heat.is_some_and(|heat| heat.lost >= JAM)
    }

    /// The place of the first of these steps from a tile that enters a jam. Those after a transition
    /// do not count.
    #[inline]
    pub fn first_on(&self, compass: &Compass, from: Coord, steps: &[u8]) -> Option<usize> {
        let mut last = Self::block(compass, from);
        let is_short = steps.len() <= 1 << DISTRICT_BITS;
        if self.districts.is_empty()
            || is_short && !self.districts.contains(&district(last, [0, 0]))
        {
            return None;
        }
        let enters_a_jam = |&(_, tile): &(usize, Coord)| {
            let block = Self::block(compass, tile);
            std::mem::replace(&mut last, block) != block && self.contains(compass, tile)
        };
        let walked = steps.split(|&it| it == TRANSITION).next()?;
        let (place, _) = outline(compass, from, walked, BLOCK_BITS).find(enters_a_jam)?;
        Some(place)
    }

    /// Counts a far agent's turn on a tile, and returns whether that is in a jam.
    #[inline]
    pub fn note_turn(&mut self, compass: &Compass, tile: Coord) -> bool {
        let heat = self.heats.get_mut(&Self::block(compass, tile));
        heat.filter(|heat| heat.all >= JAM)
            .map(|heat| heat.all -= 1)
            .is_some()
    }

    #[inline]
    pub fn note_loss(&mut self, compass: &Compass, tile: Coord) {
        raise(&mut self.heat(compass, tile, LOST_TURN).lost, LOST_TURN);
    }

    /// Counts a batch that could not get past an agent. Only one in `period` of those that pass a
    /// tile rests on it, so one such meeting stands for many.
    pub fn note_standstill(&mut self, compass: &Compass, tile: Coord, period: u32) {
        self.heat(compass, tile, period.saturating_mul(STANDSTILL));
    }

    #[inline]
    fn heat(&mut self, compass: &Compass, tile: Coord, by: u32) -> &mut Heat {
        let block = Self::block(compass, tile);
        let heat = self.heats.entry(block).or_default();
        let was_a_jam = heat.all >= JAM;
        raise(&mut heat.all, by);
        if heat.all >= JAM && !was_a_jam {
            self.districts.extend(districts_around(block));
        }
        heat
    }

    pub fn cool(&mut self, tick: u64) {
        if tick.is_multiple_of(COOLING_PERIOD) && !self.heats.is_empty() {
            self.heats.retain(|_, heat| {
                [heat.all, heat.lost] = [heat.all, heat.lost].map(|it| it.saturating_sub(COOLING));
                *heat != Heat::default()
            });
            self.heats.shrink_to(4 * self.heats.len());
            self.find_districts();
        }
    }

    fn find_districts(&mut self) {
        let jams = self.heats.iter().filter(|it| it.1.all >= JAM);
        self.districts = jams.flat_map(|it| districts_around(*it.0)).collect();
    }

    pub fn bytes(&self) -> usize {
        self.heats.capacity() * size_of::<(Block, Heat)>()
            + self.districts.capacity() * size_of::<Block>()
    }
}

#[cfg(feature = "serde")]
impl Jams {
    pub fn sorted(&self) -> Vec<(Block, Heat)> {
        let mut all: Vec<_> = self
            .heats
            .iter()
            .map(|(&block, &heat)| (block, heat))
            .collect();
        all.sort_unstable();
        all
    }
}

impl FromIterator<(Block, Heat)> for Jams {
    fn from_iter<I: IntoIterator<Item = (Block, Heat)>>(blocks: I) -> Self {
        let mut jams = Self::default();
        jams.heats.extend(blocks);
        jams.find_districts();
        jams
    }
}
