//! Chooses landmarks and builds their tables, one at a time and in slices.

use foldhash::HashMap;

use super::scale::Scale;
use super::{ALL, LANES, Landmarks, Row};
use crate::path::{NavMap, Region};

/// The tiles that are cleared or compared in the time that a wave takes over one.
const TILES_PER_UNIT: usize = 4;

/// A tile's score is its distance from the nearest landmark, plus its mean distance from all of
/// them times this. The second part keeps landmarks out of the middle, where they bound little.
/// It saved a sixth of the work on terrain, the most of any weight from 0 to 2.
const OUTSKIRTS_WEIGHT: u32 = 2;

/// A tile of more than this times the median cost is no place for a landmark.
const DEAR: u16 = 4;

/// A pass over all tiles that clears one table, and looks for its new landmarks.
#[derive(Debug)]
pub(super) struct Survey {
    pub lane: usize,
    next: usize,
    /// In each region, the best score so far and its tile. Every
    /// region gets a landmark, so that small ones are served by the same table as the largest.
    furthest: HashMap<Region, (u32, u32)>,
}

impl Landmarks {
    /// Builds the tables that are missing, and those that edits may have weakened.
    pub(super) fn build(&mut self, map: &NavMap, budget: &mut u64) {
        while *budget > 0 {
            if let Some(lane) = self.builder.lane {
                if self.builder.spread(map, self.scale, &mut self.rows, budget) {
                    self.finish(map, lane);
                }
            } else if let Some(survey) = self.survey.take() {
                self.go_on(map, survey, budget);
            } else if self.outdated == 0 {
                return;
            } else {
                let lane = self.turn;
                self.turn = (lane + 1) % LANES;
                self.epoch += u64::from(self.built >> lane & 1);
                self.built &= !(1 << lane);
                self.outdated &= !(1 << lane);
                self.lowered[lane].clear();
                self.mender.lane.take_if(|it| *it == lane);
                self.survey = Some(Survey {
                    lane,
                    next: 0,
                    furthest: HashMap::default(),
                });
            }
        }
    }

    fn go_on(&mut self, map: &NavMap, mut survey: Survey, budget: &mut u64) {
        let (grid, lane) = (&map.grid, survey.lane);
        let most = usize::try_from(*budget)
            .unwrap_or(usize::MAX)
            .saturating_mul(TILES_PER_UNIT);
        let tiles = survey.next..grid.costs.len().min(survey.next.saturating_add(most));
        *budget -= tiles.len().div_ceil(TILES_PER_UNIT) as u64;
        survey.next = tiles.end;
        // The first survey also takes the memory, a slice at a time.
        if self.rows.len() < tiles.end {
            self.rows.resize(tiles.end, Row::UNKNOWN);
        }
        let ignored: [u16; LANES] =
            std::array::from_fn(|it| (self.built >> it & 1).wrapping_sub(1));
        // Neighbours mostly share a region, which saves looking it up in the hash map.
        let mut last = None;
        let dear = map.census.median().saturating_mul(DEAR);
        for (id, row) in (tiles.start as u32..).zip(&mut self.rows[tiles]) {
            let nearest = (0..LANES)
                .map(|it| row.0[it] | ignored[it])
                .fold(u16::MAX, u16::min);
            let sum: u32 = (0..LANES)
                .map(|it| u32::from(row.0[it] & !ignored[it]))
                .sum();
            let score = u32::from(nearest) * self.built.count_ones() + sum * OUTSKIRTS_WEIGHT;
            // A tile that is far only because it is dear, or behind a dear door, bounds little.
            let is_poor = grid.cost(id) > dear || nearest == u16::MAX;
            let score = if is_poor { 0 } else { score };
            row.0[lane] = u16::MAX;
            if let Some(region) = map.regions.of(grid, id)
                && !last.is_some_and(|(it, furthest)| it == region && furthest >= score)
            {
                let best = survey.furthest.entry(region).or_insert((score, id));
                if score > best.0 {
                    *best = (score, id);
                }
                last = Some((region, best.0));
            }
        }
        if survey.next < grid.costs.len() {
            return self.survey = Some(survey);
        }
        let landmarks = survey.furthest.values().map(|&(_, id)| id);
        landmarks
            .clone()
            .for_each(|id| self.rows[id as usize].0[lane] = 0);
        self.builder.start(&self.rows, lane, landmarks);
    }

    /// A table that ran out of range is true, but says nothing of the tiles beyond. If those are
    /// over an eighth of the map, all tables are built again on a coarser scale.
    fn finish(&mut self, map: &NavMap, lane: usize) {
        let is_short =
            self.builder.overflowed && self.builder.reached < map.passable_tiles() / 8 * 7;
        match self.scale.coarser().filter(|_| is_short) {
            Some(scale) => self.start_over(scale),
            None => self.built |= 1 << lane,
        }
        self.has_been_whole |= self.built == ALL;
    }

    pub(super) fn start_over(&mut self, scale: Scale) {
        (self.scale, self.built, self.outdated) = (scale, 0, ALL);
        self.epoch += 1;
        (self.mender.lane, self.builder.lane, self.has_been_whole) = (None, None, false);
        self.lowered.iter_mut().for_each(Vec::clear);
    }
}
