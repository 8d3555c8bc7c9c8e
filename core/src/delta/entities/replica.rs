//! A consumer's copy of the entities in view.

use std::collections::BTreeMap;

use super::EntityFrame;
use crate::delta::wire::{FrameError, require};
use crate::ids::EntityId;

/// The entities that a series of [`EntityFrame`]s has shown, with their positions.
///
/// It trusts no frame: one that is a repeat, skips another or does not fit is refused whole.
///
/// The snapshot after a restore of an earlier save looks like a repeat, so apply it to a new replica.
/// An [`EntityReceiver`](super::EntityReceiver) needs no such care.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityReplica {
    positions: BTreeMap<EntityId, [f64; 3]>,
    version: Option<u64>,
    max_entities: usize,
}

impl EntityReplica {
    /// An empty replica that waits for a snapshot, and holds up to 2²⁰ entities.
    pub fn new() -> Self {
        Self {
            positions: BTreeMap::new(),
            version: None,
            max_entities: 1 << 20,
        }
    }

    /// Refuses any frame that would make it hold more entities than this.
    #[must_use]
    pub fn with_max_entities(self, max_entities: usize) -> Self {
        Self {
            max_entities,
            ..self
        }
    }

    /// The version of the last frame, or `None` before the first.
    pub fn version(&self) -> Option<u64> {
        self.version
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether it holds no entity.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Where an entity stands, if it is in view.
    pub fn get(&self, id: EntityId) -> Option<[f64; 3]> {
        self.positions.get(&id).copied()
    }

    /// Every entity with its position, by id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (EntityId, [f64; 3])> {
        self.positions.iter().map(|(&id, &at)| (id, at))
    }

    /// Applies the next frame of its reader. After a [`Gap`](FrameError::Gap), have the reader
    /// [send a snapshot](super::EntityReader::request_snapshot).
    pub fn apply(&mut self, frame: &EntityFrame) -> Result<(), FrameError> {
        self.check_order(frame)?;
        let is_held = |id| !frame.is_snapshot() && self.positions.contains_key(id);
        let lists = [&frame.entered, &frame.changed];
        let is_sorted = lists.iter().all(|it| it.is_sorted_by(|a, b| a.id < b.id));
        let is_sorted = is_sorted && frame.left.is_sorted_by(|a, b| a < b);
        require(is_sorted, "a list is not sorted by id")?;
        let mut coordinates = lists.into_iter().flatten().flat_map(|it| it.position);
        require(coordinates.all(f64::is_finite), "a position is not finite")?;
        let are_new = !frame.entered.iter().any(|it| is_held(&it.id));
        require(are_new, "an entity enters that is in view")?;
        let stays = |id| is_held(id) && frame.left.binary_search(id).is_err();
        let are_held = frame.changed.iter().all(|it| stays(&it.id));
        require(are_held, "an entity moves that is not in view")?;
        let were_held = frame.left.iter().all(is_held);
        require(were_held, "an entity leaves that is not in view")?;
        self.apply_fitting(frame)
    }

    fn check_order(&self, frame: &EntityFrame) -> Result<(), FrameError> {
        let Some(latest) = self.version else {
            return frame
                .base
                .map_or(Ok(()), |base| Err(FrameError::Gap { base }));
        };
        // A reader that moves between two ticks gives several frames of one version.
        let brings_nothing = || {
            let mut seen = frame.entered.iter().chain(&frame.changed);
            seen.all(|it| self.get(it.id) == Some(it.position))
                && frame.left.iter().all(|&id| self.get(id).is_none())
                && (!frame.is_snapshot() || frame.entered.len() == self.len())
        };
        let found = frame.version;
        let stale = Err(FrameError::Stale { found, latest });
        match frame.base {
            _ if found == latest && brings_nothing() => stale,
            // After a rewind, the next version may be a lower one.
            Some(base) if base == latest => Ok(()),
            _ if found < latest => stale,
            Some(_) if found == latest => stale,
            Some(base) => Err(FrameError::Gap { base }),
            None => Ok(()),
        }
    }

    /// Applies a frame that is known to fit, unless it brings too many entities.
    pub(super) fn apply_fitting(&mut self, frame: &EntityFrame) -> Result<(), FrameError> {
        let kept = if frame.is_snapshot() { 0 } else { self.len() };
        let count = kept - frame.left.len() + frame.entered.len();
        let limit = self.max_entities;
        if count > limit {
            return Err(FrameError::TooManyEntities { count, limit });
        }
        if frame.is_snapshot() {
            self.positions.clear();
        }
        (frame.left.iter()).for_each(|id| _ = self.positions.remove(id));
        let seen = frame.entered.iter().chain(&frame.changed);
        self.positions.extend(seen.map(|it| (it.id, it.position)));
        self.version = Some(frame.version);
        Ok(())
    }
}

impl Default for EntityReplica {
    fn default() -> Self {
        Self::new()
    }
}
