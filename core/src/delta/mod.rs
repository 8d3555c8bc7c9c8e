//! Immutable frames of changes, for renderers and other consumers that keep a copy.
//!
//! A [`Collector`] beside the world publishes [`Frame`]s. Each [`Reader`] takes them at its own
//! pace, on any thread, and never touches the world.
//!
//! Entities have frames of their own, so that a realm needs no tiles to publish them: see
//! [`EntityReader`].
//!
//! | To | Entities | Tiles |
//! |---|---|---|
//! | Keep a copy from frames | [`EntityReplica`] | [`TileReplica`] |
//! | Pack frames into datagrams | [`EntitySender`] | [`TileSender`] |
//! | Keep a copy from datagrams | [`EntityReceiver`] | [`TileReceiver`] |

mod entities;
mod tiles;
mod wire;

pub use entities::{
    EntityFrame, EntityReader, EntityReceiver, EntityReplica, EntitySender, Sighting,
};
pub use tiles::{
    Collector, DeltaError, Frame, Patch, Reader, TileReceiver, TileReplica, TileSender,
};
pub use wire::{FrameError, Packing, PackingError};

pub(crate) use entities::{EntityFeed, Standing};
