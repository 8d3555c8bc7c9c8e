//! A chunked world of tiles with typed fields.
//!
//! A [`Shape`] says where the tiles are and a [`schema!`] what each one holds. A [`World`] keeps one
//! slice per field per chunk, for all chunks or for as many as a budget allows. Every write is
//! recorded, so that any number of caches can ask [what changed](World::changes_since).

mod chunk;
pub(crate) mod columns;
mod coord;
mod error;
mod journal;
mod mask;
mod residency;
mod schema;
mod shape;
mod store;
mod value;
mod world;
mod write;

pub use chunk::{Chunk, ChunkData};
pub use coord::{Bounds, Coord};
pub use error::{DecodeError, ReadError, StoreError, TileError};
pub use journal::{Change, ChangeKind, Changes, HistoryError, Version, WorldId};
pub use mask::{Dirty, FieldMask};
pub use schema::{Field, FieldInfo, FieldVisitor, Schema};
pub use shape::{ChunkKey, Shape, ShapeError};
pub use store::{ChunkStore, MemoryStore};
pub use value::Value;
pub use world::World;

#[doc(inline)]
pub use crate::{__tile_schema as schema, __tile_shape as shape};
