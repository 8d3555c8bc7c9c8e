//! Immutable frames of changes, for renderers and other consumers that keep a copy.
//!
//! A [`Collector`] beside the world publishes [`Frame`]s. Each [`Reader`] takes them at its own
//! pace, on any thread, and never touches the world.
//!
//! Entities have frames of their own, so that a realm needs no tiles to publish them: see
//! [`EntityReader`].

mod entities;
mod tiles;

pub use entities::{EntityFrame, EntityReader, Sighting};
pub use tiles::{Collector, DeltaError, Frame, Patch, Reader};

pub(crate) use entities::{EntityFeed, Standing};
