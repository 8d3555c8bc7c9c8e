//! What a tick found, and what a simulation holds.

use std::fmt;

use super::RealmId;
use crate::tier::TierSet;

/// What happened at one tick boundary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report<E> {
    /// Entities that joined a realm for the first time.
    pub joined: usize,
    /// Entities that were despawned or untracked.
    pub left: usize,
    /// Entities that changed cell or realm.
    pub migrated: usize,
    /// Entities whose tier marker changed.
    pub remarked: usize,
    /// Entities that need the game's attention, by stable id; those without one come last.
    pub faults: Vec<Fault<E>>,
}

impl<E> Default for Report<E> {
    fn default() -> Self {
        Self {
            joined: 0,
            left: 0,
            migrated: 0,
            remarked: 0,
            faults: Vec::new(),
        }
    }
}

/// An entity that a tick could not handle as asked. It affects no other entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault<E> {
    /// The host's handle.
    pub entity: E,
    /// What is wrong.
    pub kind: FaultKind,
}

impl<E: fmt::Debug> fmt::Display for Fault<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.entity, self.kind)
    }
}

impl<E: fmt::Debug> std::error::Error for Fault<E> {}

/// What is wrong with an entity. A fault is reported again whenever the entity is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// The position is not finite. The entity keeps its cell, or waits for its first one; an
    /// observer promotes nothing.
    #[error("has a position that is not finite")]
    NonFinitePosition,
    /// There is no position to read. The outcome is the same.
    #[error("has no position")]
    MissingPosition,
    /// The entity asks for a realm that does not exist, and is ignored until it does.
    #[error("names {0}, which does not exist")]
    UnknownRealm(RealmId),
    /// Another entity was discovered in the same tick with the same key and position. Both are
    /// tracked, but hosts can disagree on which gets which id.
    #[error("has the key and position of another new entity, so its id depends on the host")]
    AmbiguousOrder,
    /// The adapter gave this entity the index of another live one, so it is not tracked.
    #[error("shares its low 32 bits with a tracked entity")]
    IndexCollision,
}

/// What a simulation holds, over all realms. Totals start again at a restore.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Tracked entities, including those that wait for their first cell.
    pub entities: usize,
    /// Occupied cells.
    pub cells: usize,
    /// Clusters that are asleep.
    pub sleeping_clusters: usize,
    /// Changes of cell or realm so far.
    pub migrations: u64,
    /// Host rows that have been reordered so far.
    pub reordered_rows: u64,
    pub(crate) awake: [usize; 4],
    pub(crate) asleep: [usize; 4],
}

impl Stats {
    /// The entities that are awake in `tiers`.
    pub fn awake(&self, tiers: impl Into<TierSet>) -> usize {
        tiers
            .into()
            .iter()
            .map(|tier| self.awake[tier as usize])
            .sum()
    }

    /// The entities that are asleep in `tiers`.
    pub fn asleep(&self, tiers: impl Into<TierSet>) -> usize {
        tiers
            .into()
            .iter()
            .map(|tier| self.asleep[tier as usize])
            .sum()
    }
}
