//! How a search can end.

use std::fmt;

use super::Path;
use crate::tile::{ChunkKey, Coord};

/// The answer to a query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// A cheapest path.
    Found(Path),
    /// It is proven that there is none.
    NoPath,
    /// The class cannot stand on the start.
    BlockedStart,
    /// The class cannot stand on any tile that would meet the goal.
    BlockedGoal,
    /// The start or a goal is outside the world.
    OutOfBounds(Coord),
    /// The goal is an empty set, or no search was begun.
    EmptyGoal,
    /// The search is not finished; [`Searcher::resume`](super::Searcher::resume) goes on with it.
    OutOfBudget,
    /// The answer depends on chunks that are not resident.
    Indeterminate(Missing),
}

impl Outcome {
    /// The path, if one was found.
    #[inline]
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Found(path) => Some(path),
            _ => None,
        }
    }

    /// As [`path`](Self::path), by value.
    pub fn into_path(self) -> Option<Path> {
        match self {
            Self::Found(path) => Some(path),
            _ => None,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Found(path) => write!(f, "{} steps that cost {:.3}", path.steps(), path.cost()),
            Self::NoPath => f.write_str("there is no path"),
            Self::BlockedStart => f.write_str("the start is blocked"),
            Self::BlockedGoal => f.write_str("the goal is blocked"),
            Self::OutOfBounds(at) => write!(f, "tile {at} is outside the world"),
            Self::EmptyGoal => f.write_str("there is no goal"),
            Self::OutOfBudget => f.write_str("the search ran out of budget"),
            Self::Indeterminate(missing) => {
                write!(
                    f,
                    "the answer depends on {} absent chunks",
                    missing.chunks.len()
                )
            }
        }
    }
}

/// What stands between a search on a sparse world and its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    pub(super) chunks: Vec<ChunkKey>,
    pub(super) best: Option<Path>,
}

impl Missing {
    /// The chunks to load before a retry, the most promising first. There is at least one.
    /// Loading only the first is enough to make progress.
    pub fn chunks(&self) -> &[ChunkKey] {
        &self.chunks
    }

    /// The cheapest path over resident tiles, if the search found one. It is safe to walk, but
    /// an absent chunk may hold a better one.
    pub fn best(&self) -> Option<&Path> {
        self.best.as_ref()
    }
}
