//! What one shard tells a neighbour after a tick.

use serde::{Deserialize, Serialize};

use super::edits::Edit;
use crate::agent::mirrors::Figure;
use crate::save::{Cargo, SavedEntity};
use crate::sim::EntityId;
use crate::sim::travel::Outlook;

/// Each letter lists all mirrors and observers, and not what has changed about them. So a shard
/// needs to remember nothing of earlier letters.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Letter {
    /// The sender's simulated time, which must be the reader's.
    pub nanos: u64,
    pub edits: Vec<Edit>,
    pub observers: Vec<Outlook>,
    /// By id, with their components.
    pub mirrors: (Vec<Mirror>, Cargo),
    /// By id, with their components.
    pub handovers: (Vec<SavedEntity>, Cargo),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mirror {
    pub id: EntityId,
    pub categories: u32,
    /// If it is an agent on the board.
    pub figure: Option<Figure>,
}
