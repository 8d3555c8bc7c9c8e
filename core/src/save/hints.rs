//! What a part saves only so that a resumed run equals an uninterrupted one, tick for tick.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{SaveError, codec};

/// An engine's private state, which only the same revision of that engine reads.
///
/// It is kept as bytes, so that any other revision can pass over it in any serde format without
/// knowing its types. Those types are therefore free to change, as long as the revision does too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Hints {
    /// Revisions count from 1, so the default is no engine's.
    revision: u32,
    bytes: ByteBuf,
}

impl Hints {
    pub fn new<T: Serialize>(revision: u32, state: &T) -> Result<Self, SaveError> {
        let bytes = postcard::to_stdvec(state).map_err(codec::error)?.into();
        Ok(Self { revision, bytes })
    }

    /// The state, if `revision` wrote it. Hints that cannot be read count as absent, because the
    /// facts beside them are enough to open the save.
    pub fn open<T: DeserializeOwned>(&self, revision: u32) -> Option<T> {
        (self.revision == revision).then(|| codec::decode(&self.bytes).ok())?
    }
}
