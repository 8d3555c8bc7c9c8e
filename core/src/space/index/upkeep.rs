//! The settings and the counters of cluster upkeep.

/// How a neighbour index keeps its clusters tight. No setting changes what a query finds, only
/// its speed and the order of its hits, and the defaults suit most worlds.
///
/// An extent is the longest side of a cluster's box, as a share of a cell's side. A commit is
/// one tick of a realm, or one [`Batch`](super::Batch).
///
/// ```
/// let mut upkeep = tierra_core::space::Upkeep::default();
/// upkeep.repair_budget *= 4;
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Upkeep {
    /// The extent to aim for in a flat cell of 256 entries. It is scaled to the density around
    /// each cluster. Default 0.25.
    pub target_extent: f64,
    /// How far a cluster outgrows its target, as a share of it, before its outermost entries are
    /// moved to other clusters. Default 1.5.
    pub drift_margin: f64,
    /// The number of arrivals in one commit from which they are seated in Morton order. Others
    /// go to the cluster that grows least. Default 128.
    pub bulk_spawn: usize,
    /// The extent past which a cluster nominates its cell for a Morton re-sort. Past 0.95 the
    /// cell also goes to the front of the queue. Default 0.75.
    pub resort_extent: f64,
    /// The candidates per hit past which probes nominate a cell for a re-sort. Four times as
    /// many are critical. Default 5.5.
    pub resort_candidates: f64,
    /// The entries that repairs and re-sorts may handle per commit, on average. It grows
    /// eightfold while candidates per hit are getting worse. Zero turns them off. Default 1,024.
    pub repair_budget: usize,
    /// The commits for which a repaired cell is not repaired again. Default 16.
    pub cooldown: u32,
}

impl Default for Upkeep {
    fn default() -> Self {
        Self {
            target_extent: 0.25,
            drift_margin: 1.5,
            bulk_spawn: 128,
            resort_extent: 0.75,
            resort_candidates: 5.5,
            repair_budget: 1024,
            cooldown: 16,
        }
    }
}

/// Why [`Upkeep`] settings were refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum UpkeepError {
    /// A setting is outside its range.
    #[error("{setting} must be from {min} to {max}, but is {value}")]
    OutOfRange {
        setting: &'static str,
        value: f64,
        min: f64,
        max: f64,
    },
    /// Two settings contradict each other.
    #[error("{lower} ({lower_value}) must not exceed {upper} ({upper_value})")]
    Contradiction {
        lower: &'static str,
        lower_value: f64,
        upper: &'static str,
        upper_value: f64,
    },
}

impl Upkeep {
    pub(crate) fn check(&self) -> Result<(), UpkeepError> {
        let ranges = [
            ("target_extent", self.target_extent, 0.01, 1.0),
            ("drift_margin", self.drift_margin, 0.0, 1e6),
            ("bulk_spawn", self.bulk_spawn as f64, 1.0, f64::INFINITY),
            ("resort_extent", self.resort_extent, 0.01, 1.0),
            ("resort_candidates", self.resort_candidates, 1.0, 1e6),
        ];
        for (setting, value, min, max) in ranges {
            if !(min..=max).contains(&value) {
                return Err(UpkeepError::OutOfRange {
                    setting,
                    value,
                    min,
                    max,
                });
            }
        }
        if self.target_extent > self.resort_extent {
            return Err(UpkeepError::Contradiction {
                lower: "target_extent",
                lower_value: self.target_extent,
                upper: "resort_extent",
                upper_value: self.resort_extent,
            });
        }
        Ok(())
    }
}

/// The state of a neighbour index, and totals since it was made. No query changes any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct UpkeepStats {
    /// Entries held.
    pub entries: usize,
    /// Cells that hold any.
    pub cells: usize,
    /// Clusters, of up to 16 entries each.
    pub clusters: usize,
    /// Heap bytes, roughly.
    pub bytes: usize,
    /// Cells that wait for repair.
    pub queued: usize,
    /// Entries tested per entry found, in the index's own recent probes. About 3 to 5 is healthy.
    /// Zero before the first probe.
    pub candidates_per_hit: f64,
    /// Commits.
    pub commits: u64,
    /// Probes.
    pub probes: u64,
    /// Entries that changed cell.
    pub migrations: u64,
    /// Entries taken out of a cluster that had outgrown its drift margin.
    pub relocations: u64,
    /// Arrivals seated in Morton order.
    pub bulk_placements: u64,
    /// Full clusters that were halved.
    pub splits: u64,
    /// Cells nominated for a repair or a re-sort.
    pub nominations: u64,
    /// Nominations that became critical.
    pub critical: u64,
    /// Nominations that the full queue dropped.
    pub dropped_nominations: u64,
    /// Repairs of a cell's worst clusters.
    pub repairs: u64,
    /// Re-sorts of a whole cell.
    pub resorts: u64,
    /// The budget that repairs and re-sorts have spent, in entries.
    pub repaired_entries: u64,
    /// Commits whose budget ran out while a cell was ready for repair.
    pub starved_commits: u64,
    /// Commits that spent more than the plain budget.
    pub boosted_commits: u64,
    /// Commits that left cells waiting only for their cooldown.
    pub cooling_commits: u64,
    /// The most commits that a cell waited before it was served.
    pub longest_wait: u64,
}
