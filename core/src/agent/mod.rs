//! Path agents: entities that plan a route over a tile world, walk it, and give way to each other.
//!
//! Give an entity its adapter's [`Agent`] and [`Destination`] components, and call
//! [`Agents::tick`] after each [`Sim::tick`](crate::sim::Sim::tick). An adapter takes part by
//! implementing [`AgentHost`].

mod agents;
mod bearing;
mod board;
mod boards;
mod bodies;
mod compass;
mod components;
mod edits;
mod engine;
mod error;
#[cfg(feature = "serde")]
pub(crate) mod facts;
mod forward;
mod host;
mod lanes;
mod layout;
#[cfg(feature = "serde")]
pub(crate) mod mirrors;
mod motion;
mod mover;
pub(crate) mod orders;
mod placement;
mod planner;
mod report;
#[cfg(feature = "serde")]
mod rewind;
mod route;
mod rule;
#[cfg(feature = "serde")]
mod save;
mod settings;
mod suspects;
mod sync;
mod table;
#[cfg(feature = "serde")]
pub(crate) mod travel;
#[cfg(feature = "diagnostics")]
mod validate;
mod watch;

/// Each class's map, up to date.
type Maps<'a> = &'a [&'a crate::path::NavMap];

pub use agents::Agents;
#[cfg(feature = "serde")]
pub(crate) use bearing::Bearing;
pub use bearing::LayerId;
pub use boards::Boards;
#[cfg(feature = "serde")]
pub(crate) use boards::Recipe;
pub use components::{Agent, ClassId, Destination};
pub use error::{AgentError, Failure, Refusal};
pub use host::{AgentHost, Reader, Relocation, Relocations};
pub use motion::AgentStep;
pub use report::{AgentReport, AgentStats, Event, EventKind, Jump, Status};
#[cfg(feature = "serde")]
pub(crate) use rewind::AgentSnapshot;
pub use settings::AgentSettings;

#[doc(inline)]
pub use crate::{
    __agent_forward_orders as forward_orders, __agent_forward_status as forward_status,
};
