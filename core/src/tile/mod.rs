//! A chunked world of tiles with typed fields.
//!
//! A [`Shape`] says where the tiles are and a [`schema!`] what each one holds. A [`World`] keeps one
//! slice per field per chunk, for all chunks or for as many as a budget allows. Every write is
//! recorded, so that any number of caches can ask [what changed](World::changes_since).
//! Systems that share a world queue their edits in a [`Batch`], which is checked for conflicts and
//! can run on several threads.

mod chunk;
mod columns;
#[cfg(feature = "serde")]
mod contents;
mod coord;
mod edit;
mod error;
mod field_set;
mod journal;
mod mask;
mod residency;
#[cfg(feature = "serde")]
mod rewind;
mod schema;
mod shape;
mod store;
mod value;
mod view;
#[cfg(feature = "serde")]
mod wire;
mod world;
mod write;

pub use chunk::{Chunk, ChunkData};
pub use coord::{Bounds, Coord};
pub use edit::{
    Batch, Conflict, Declaration, Domain, EditError, Execution, Op, OpName, Operation, Plan,
    PlanError, Ticket, TicketError, WritePolicy,
};
pub use error::{DecodeError, ReadError, StoreError, TileError};
pub use field_set::FieldSet;
pub use journal::{Change, ChangeKind, Changes, HistoryError, Version, WorldId};
pub use mask::{Dirty, FieldMask};
pub use schema::{Field, FieldInfo, FieldVisitor, Schema};
pub use shape::{ChunkKey, Shape, ShapeError};
pub use store::{ChunkStore, MemoryStore};
pub use value::Value;
pub use view::{Tiles, TilesMut};
pub use world::World;

#[cfg(feature = "serde")]
pub(crate) use self::{
    columns::{encoded_columns, encoded_columns_mut, encoded_fingerprint},
    contents::Usage,
    rewind::TileSnapshot,
};

#[doc(inline)]
pub use crate::{__tile_schema as schema, __tile_shape as shape};
