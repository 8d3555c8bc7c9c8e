//! The places where agents lose turns to each other. Far agents take single steps there, as near
//! ones do, so a door lets as many through whether or not anybody watches.

use foldhash::HashMap;

use crate::agent::compass::{Block, Compass, TRANSITION};
use crate::tile::Coord;
use crate::util::bytes;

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
/// The heat of a batch that is stopped, for each step that a batch has.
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
    /// These two only save work, so they are not saved. One has every block with either heat at
    /// [`JAM`], and the other every [`district`] that has a jam or lies beside one.
    jams: Sieve,
    districts: Sieve,
}

/// A set of blocks that may hold others too, and is small enough to stay in the cache.
#[derive(Clone, Debug, Default)]
struct Sieve(Vec<u64>);

impl Sieve {
    /// So many bits for each member let about one other block in thirty through.
    const BITS_EACH: usize = 32;

    fn with_room_for(members: usize) -> Self {
        Self(vec![
            0;
            (members * Self::BITS_EACH / 64)
                .next_power_of_two()
                .max(64)
        ])
    }

    #[inline(always)]
    fn place(&self, block: Block) -> (usize, u64) {
        let hash = (block.bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        ((hash / 64) & self.0.len().wrapping_sub(1), 1 << (hash % 64))
    }

    #[inline(always)]
    fn may_contain(&self, block: Block) -> bool {
        let (word, bit) = self.place(block);
        self.0.get(word).is_some_and(|it| it & bit != 0)
    }

    fn insert(&mut self, block: Block) {
        if self.0.is_empty() {
            *self = Self::with_room_for(0);
        }
        let (word, bit) = self.place(block);
        self.0[word] |= bit;
    }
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

    /// Whether a tile is in a jam that would be one if every agent were near.
    #[inline]
    pub fn is_contested(&self, compass: &Compass, tile: Coord) -> bool {
        let block = Self::block(compass, tile);
        self.jams.may_contain(block) && self.heats.get(&block).is_some_and(|it| it.lost >= JAM)
    }

    /// The place of the first of these steps from a tile that enters a jam. Those after a transition
    /// do not count.
    #[inline]
    pub fn first_on(&self, compass: &Compass, from: Coord, steps: &[u8]) -> Option<usize> {
        let (mut tile, mut last) = (from, Self::block(compass, from));
        let is_short = steps.len() <= 1 << DISTRICT_BITS;
        if self.heats.is_empty() || is_short && !self.districts.may_contain(district(last, [0, 0]))
        {
            return None;
        }
        let enters_a_jam = |&direction: &u8| {
            tile = compass.step(tile, direction);
            let block = Self::block(compass, tile);
            (std::mem::replace(&mut last, block) != block) & self.jams.may_contain(block)
                && self.heats.get(&block).is_some_and(|it| it.all >= JAM)
        };
        let mut walked = steps.iter().take_while(|&&it| it != TRANSITION);
        walked.position(enters_a_jam)
    }

    /// Counts a far agent's turn on a tile, and returns whether that is in a jam.
    #[inline]
    pub fn note_turn(&mut self, compass: &Compass, tile: Coord) -> bool {
        let block = Self::block(compass, tile);
        let heat = self
            .jams
            .may_contain(block)
            .then(|| self.heats.get_mut(&block));
        (heat.flatten().filter(|heat| heat.all >= JAM))
            .map(|heat| heat.all -= 1)
            .is_some()
    }

    #[inline]
    pub fn note_loss(&mut self, compass: &Compass, tile: Coord) {
        let heat = self.heat(compass, tile, LOST_TURN);
        raise(&mut heat.lost, LOST_TURN);
        if heat.lost >= JAM {
            self.jams.insert(Self::block(compass, tile));
        }
    }

    /// Counts a batch that could not get past an agent. Only one in `stride` of those that pass a
    /// tile rests on it, so one such meeting stands for many.
    pub fn note_standstill(&mut self, compass: &Compass, tile: Coord, stride: u32) {
        self.heat(compass, tile, stride.saturating_mul(STANDSTILL));
    }

    #[inline]
    fn heat(&mut self, compass: &Compass, tile: Coord, by: u32) -> &mut Heat {
        let block = Self::block(compass, tile);
        let heat = self.heats.entry(block).or_default();
        let was_a_jam = heat.all >= JAM;
        raise(&mut heat.all, by);
        if heat.all >= JAM && !was_a_jam {
            self.jams.insert(block);
            districts_around(block).for_each(|it| self.districts.insert(it));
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
            self.fill_sieves();
        }
    }

    fn fill_sieves(&mut self) {
        let is_a_jam = |heat: &Heat| heat.all.max(heat.lost) >= JAM;
        let jams = Vec::from_iter(self.heats.iter().filter(|it| is_a_jam(it.1)));
        [self.jams, self.districts] = [1, 4].map(|each| Sieve::with_room_for(each * jams.len()));
        for (&block, _) in jams {
            self.jams.insert(block);
            districts_around(block).for_each(|it| self.districts.insert(it));
        }
    }

    pub fn bytes(&self) -> usize {
        self.heats.capacity() * size_of::<(Block, Heat)>()
            + bytes(&self.jams.0)
            + bytes(&self.districts.0)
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
        jams.fill_sieves();
        jams
    }
}
