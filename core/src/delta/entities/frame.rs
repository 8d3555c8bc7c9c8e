//! What an entity reader receives.

use crate::ids::{EntityId, Slot};

/// An entity, and where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sighting {
    /// Its stable id.
    pub id: EntityId,
    /// Its position in world coordinates. A 2D point is placed in its grid's plane.
    pub position: [f64; 3],
    pub(crate) slot: Slot,
}

/// How the entities in a reader's area differ from its previous frame.
///
/// A spawn or a transfer in is an entry, and a despawn or a transfer out is a leave, just as
/// crossing the area's border is. No entity is in two lists, and each list is sorted by id.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EntityFrame {
    pub(super) base: Option<u64>,
    pub(super) version: u64,
    pub(super) entered: Vec<Sighting>,
    pub(super) changed: Vec<Sighting>,
    pub(super) left: Vec<EntityId>,
}

impl EntityFrame {
    /// The tick at whose beginning the entities stood so. It goes back with a restore or a rewind.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The version of the reader's previous frame, or `None` for a snapshot.
    pub fn base(&self) -> Option<u64> {
        self.base
    }

    /// Whether it replaces the consumer's copy. Every entity in the area has then entered.
    pub fn is_snapshot(&self) -> bool {
        self.base.is_none()
    }

    /// The entities that are new to the area.
    pub fn entered(&self) -> &[Sighting] {
        &self.entered
    }

    /// The entities that moved within it.
    pub fn changed(&self) -> &[Sighting] {
        &self.changed
    }

    /// The entities that are no longer in it.
    pub fn left(&self) -> &[EntityId] {
        &self.left
    }
}
