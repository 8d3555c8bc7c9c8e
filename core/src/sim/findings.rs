//! What a validation reports. It lies below `diagnostics`, its public home, because the agents
//! validate themselves.

use std::fmt;

use super::{EntityId, HostError};

/// The part of Tierra that a [`Disagreement`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Index {
    /// Which entities are tracked.
    Tracking,
    /// Which cell holds which entity.
    Cells,
    /// Cells' tiers, and the lists of entities by tier.
    Tiers,
    /// The host's tier markers.
    Markers,
    /// Sleep clusters.
    Sleep,
    /// The time that dispatches owe.
    Time,
    /// A neighbour index.
    Neighbours,
    /// Path agents, their tiles and their routes.
    Agents,
}

/// One thing that Tierra's records and the host, or two of those records, disagree on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Disagreement {
    /// Where it is.
    pub index: Index,
    /// The entity, if it is about a tracked one.
    pub entity: Option<EntityId>,
    /// What is wrong, for a person to read.
    pub detail: String,
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entity {
            Some(id) => write!(f, "{:?}: {id} {}", self.index, self.detail),
            None => write!(f, "{:?}: {}", self.index, self.detail),
        }
    }
}

/// Why a validation did not pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValidationError {
    /// All that disagrees, by index and entity. The message shows the first ten.
    #[error("{} disagreements{}", .0.len(), first_lines(.0))]
    Disagreements(Vec<Disagreement>),
    /// The host cannot take the call.
    #[error(transparent)]
    Host(#[from] HostError),
}

fn first_lines(all: &[Disagreement]) -> String {
    all.iter().take(10).map(|it| format!("\n- {it}")).collect()
}

#[derive(Debug, Default)]
pub(crate) struct Findings(Vec<Disagreement>);

impl Findings {
    /// Records a disagreement unless `holds`.
    #[inline]
    pub fn check(
        &mut self,
        holds: bool,
        (index, entity): (Index, Option<EntityId>),
        detail: impl FnOnce() -> String,
    ) {
        if !holds {
            let detail = detail();
            self.0.push(Disagreement {
                index,
                entity,
                detail,
            });
        }
    }

    pub fn finish(mut self) -> Result<(), ValidationError> {
        self.0.sort_unstable();
        match self.0.is_empty() {
            true => Ok(()),
            false => Err(ValidationError::Disagreements(self.0)),
        }
    }
}
