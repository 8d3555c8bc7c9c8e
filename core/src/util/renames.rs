//! The new handles of the entities that a rewind has brought back.

use foldhash::HashMap;

/// Pairs the handles in a snapshot with those that the same entities have now, where they differ.
#[derive(Debug, Default)]
pub(crate) struct Renames(pub HashMap<u64, u64>);

impl Renames {
    /// The present handle for one in the snapshot.
    #[inline]
    pub fn of(&self, handle: u64) -> u64 {
        self.0.get(&handle).copied().unwrap_or(handle)
    }
}
