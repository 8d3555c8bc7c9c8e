//! When the tables are worked on, and which searches pay for it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use super::Landmarks;
use crate::path::NavMap;
use crate::path::search::spend;

/// Searches must have expanded each tile this often before anything is built. No search expands
/// a tile much more than once, so three never come to it.
const ENTRY_FEE: u64 = 4;
/// The units that a slice may take after a shorter search: a few milliseconds.
pub(in crate::path) const SLICE: u64 = 1 << 16;
/// The units of building or mending that each unit of a search earns. The tables save a search
/// about ten times its work, so this is paid back.
const EARNINGS: u64 = 4;
/// The most that is put by for mending, so that a burst of edits is met at once.
const MOST_SAVINGS: u64 = EARNINGS * SLICE;
/// A search pays one unit in so many towards renewing tables after edits. The more that edits have
/// weakened them, the longer searches take, and the sooner they are renewed.
const RENEWAL_SHARE: u64 = 8;

/// A map's landmarks, and the account of the work that searches have earned for them.
///
/// No thread ever waits for another here. One that finds the tables in use leaves their upkeep
/// for later, and one that finds them under upkeep searches without.
#[derive(Debug, Default)]
pub(in crate::path) struct Preparation {
    landmarks: RwLock<Landmarks>,
    /// The work of all searches so far.
    searched: AtomicU64,
}

impl Preparation {
    /// Mends the tables as far as the savings and the budget go, and lends them.
    pub fn lend(&self, map: &NavMap, budget: &mut u64) -> Option<RwLockReadGuard<'_, Landmarks>> {
        let tables = self.landmarks.try_read().ok()?;
        if tables.revision.is_none() || tables.usable(map) == tables.built {
            return Some(tables);
        }
        drop(tables);
        if let Ok(mut tables) = self.landmarks.try_write()
            && tables.follow(map)
        {
            let allowed = tables.savings.min(SLICE);
            tables.savings -= spend(budget, allowed, |left| tables.mend(map, left));
        }
        self.landmarks.try_read().ok()
    }

    /// Spends what searches of `work` units have earned, in a slice no longer than they took, or
    /// than [`SLICE`], and within the budget. Returns whether at most one table is out of use.
    pub fn earn(&self, map: &NavMap, work: u64, budget: &mut u64) -> bool {
        let searched = self.searched.fetch_add(work, Ordering::Relaxed) + work;
        let is_due =
            |it: &Landmarks| it.revision.is_some() || searched > ENTRY_FEE * map.passable_tiles();
        // Writing shuts other searches out, so it is not done for nothing.
        match self.landmarks.try_read() {
            Ok(tables) if !is_due(&tables) => return false,
            Ok(tables) if tables.is_ready(map) && tables.savings == MOST_SAVINGS => return true,
            _ => {}
        }
        let Ok(mut tables) = self.landmarks.try_write() else {
            return false;
        };
        if !is_due(&tables) || !tables.follow(map) {
            return false;
        }
        let earned = work.saturating_mul(EARNINGS);
        tables.savings = tables.savings.saturating_add(earned).min(MOST_SAVINGS);
        let mut slice = earned.min(work.max(SLICE));
        slice -= spend(budget, slice, |left| tables.mend(map, left));
        // One table is out of use while it is renewed, and that is no reason to hurry.
        if tables.has_been_whole {
            slice = slice.min(work / RENEWAL_SHARE);
        }
        spend(budget, slice, |left| tables.build(map, left));
        tables.has_been_whole && tables.usable(map).count_zeros() <= 1
    }

    /// Works on the tables for at most `budget` units, and returns whether nothing is left to do.
    pub fn prepare(&self, map: &NavMap, mut budget: u64) -> bool {
        let Ok(mut tables) = self.landmarks.try_write() else {
            return false;
        };
        if !tables.follow(map) {
            return true;
        }
        // A table that was being built when the map changed is mended once it is whole.
        while budget > 0 && !tables.is_ready(map) {
            tables.mend(map, &mut budget);
            tables.build(map, &mut budget);
        }
        tables.savings = MOST_SAVINGS;
        tables.is_ready(map)
    }

    pub fn bytes(&self) -> usize {
        let tables = self.landmarks.read();
        tables.unwrap_or_else(PoisonError::into_inner).bytes()
    }
}
