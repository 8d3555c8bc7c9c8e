//! Goals as keys of hash maps.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Goal;

/// The tiles of a set that are hashed. Sets that agree on all of them are told apart by `eq`.
const SAMPLES: usize = 16;

/// A goal that is hashed without walking its tiles, and so is compared with its own clones.
#[derive(Clone, Debug)]
pub(crate) struct GoalKey(pub Goal);

impl PartialEq for GoalKey {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Goal::Nearest(a), Goal::Nearest(b)) => Arc::ptr_eq(a, b) || a == b,
            (a, b) => a == b,
        }
    }
}

impl Eq for GoalKey {}

impl Hash for GoalKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Goal::Nearest(tiles) = &self.0 else {
            return self.0.hash(state);
        };
        (tiles.len(), tiles.last()).hash(state);
        for tile in tiles.iter().step_by(tiles.len() / SAMPLES + 1) {
            tile.hash(state);
        }
    }
}
