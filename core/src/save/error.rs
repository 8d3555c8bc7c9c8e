//! What saving and restoring refuse.

use std::path::PathBuf;

use super::FORMAT_VERSION;
use crate::sim::{EntityId, HostError, SimError};
use crate::tile::{DecodeError, TileError};

/// Why a save or a restore changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum SaveError {
    /// The file cannot be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    /// The data does not begin as a save does.
    #[error("this is not a Tierra save")]
    NotASave,
    /// The format is one that a later release introduced.
    #[error("the save has format version {0}; this release reads up to {FORMAT_VERSION}")]
    Newer(u32),
    /// The data is shorter than its header says.
    #[error("the save is truncated: it needs {expected} bytes, but has {found}")]
    Truncated { expected: u64, found: u64 },
    /// The data has been altered, or has bytes after its end.
    #[error("the save is corrupt: it does not match its checksum")]
    Corrupt,
    /// The save was written under another label.
    #[error("the save holds {found:?}, not {expected:?}")]
    Label { expected: String, found: String },
    /// The value cannot be encoded, or the contents are not those of the type that was asked for.
    #[error("the contents do not fit their type: {0}")]
    Codec(String),
    /// `skip_serializing_if` left out this field, so the save could never be read.
    #[error("`skip_serializing_if` leaves out the field {0:?}, but a save needs every field")]
    SkippedField(&'static str),
    /// A checked write could not read its own value back.
    #[error("the value could be written, but never read: {0}")]
    Unreadable(String),
    /// The saved tiles or edits have other fields, and do not hold their names.
    #[error(
        "the save has another tile schema: its fingerprint is {found:#x}, not {expected:#x}; \
         name that schema with `Migration::formerly`"
    )]
    Schema { expected: u64, found: u64 },
    /// The save has a tile field of this name, and the schema does not.
    #[error(
        "the schema has no field {0:?}, which the save has; \
         use `Migration::rename` or `Migration::discard`"
    )]
    DroppedField(String),
    /// A saved tile field has another type than the schema's field of that name.
    #[error(
        "the field {name:?} is saved as {found}, not {expected}; \
         use `Migration::convert` or `Migration::discard`"
    )]
    RetypedField {
        name: String,
        expected: String,
        found: String,
    },
    /// The save is intact, but this part of it holds what no simulation could.
    #[error("the save is inconsistent in {0}")]
    Invalid(&'static str),
    /// The receiver was set up differently, in a way that the save cannot adapt to.
    #[error("the save and its receiver differ in {0}")]
    Mismatch(&'static str),
    /// A saved entity was given no handle, or one that the host does not have.
    #[error("{0} is in the save, but no live entity was given for it")]
    MissingEntity(EntityId),
    /// A handle was given for an id that is not in the save.
    #[error("{0} is not in the save")]
    UnknownEntity(EntityId),
    /// An id was given twice, or shares its handle with another.
    #[error("{0} was given twice, or with the handle of another")]
    DuplicateEntity(EntityId),
    /// An import's id is that of an entity which is tracked here.
    #[error("{0} is tracked here already; simulations that trade entities need `Sim::share_ids`")]
    IdInUse(EntityId),
    /// The same export, or a later one of its entity, has been imported here before.
    #[error("{0} has been imported here already")]
    AlreadyImported(EntityId),
    /// The entity is only a copy, and cannot be exported.
    #[error("{0} is a mirror; the shard that owns it can export it")]
    Mirror(EntityId),
    /// The simulation refused an export or an import.
    #[error(transparent)]
    Sim(#[from] SimError),
    /// A queued operation has code of its own.
    #[error("the queued operation {0:?} has code, which cannot be saved; apply it first")]
    Code(String),
    /// The receiving world's store holds chunks already.
    #[error("the store holds {0} chunks; restore into a world with an empty one")]
    StoreInUse(usize),
    /// The store cannot list its chunks.
    #[error("the store could not list its chunks: {0}")]
    StoreKeys(#[source] crate::tile::StoreError),
    /// A saved chunk cannot be decoded.
    #[error("a saved chunk is invalid: {0}")]
    Chunk(#[from] DecodeError),
    /// The tile world or its store refused.
    #[error(transparent)]
    Tile(#[from] TileError),
    /// The tile world is too large for a movement class.
    #[error(transparent)]
    Path(#[from] crate::path::PathError),
    /// The host cannot take the call.
    #[error(transparent)]
    Host(#[from] HostError),
}

impl From<crate::util::Invalid> for SaveError {
    fn from(invalid: crate::util::Invalid) -> Self {
        Self::Invalid(invalid.0)
    }
}
