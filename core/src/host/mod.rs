//! The traits that connect Tierra to an ECS, which is called the host.
//!
//! A game implements [`PositionComponent`]. An adapter implements [`AgentStorage`] and
//! [`TierQuery`], and usually [`QuerySource`]; none of them needs `unsafe`.

mod entities;
pub(crate) mod error;
mod macros;
pub mod parts;
mod position;
mod query;
mod rebin;
mod storage;
pub(crate) mod tracking;

pub use entities::{Entities, Marked};
pub use position::PositionComponent;
#[cfg(feature = "threads")]
#[doc(hidden)]
pub use query::job_size;
pub use query::{IterQuery, QuerySource, TierQuery};
pub use rebin::{Anchor, Rebin};
pub use storage::{AgentStorage, MarkerChange, Newcomer, Observation, Presence, Rows};

pub(crate) use rebin::RowSink;
pub(crate) use {error::HostError, tracking::Tracking};

#[doc(inline)]
pub use crate::{__host_tier_observer as tier_observer, __host_with_marker as with_marker};
