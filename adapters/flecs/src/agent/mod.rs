//! Path agents, on flecs.

mod components;
mod hooks;
mod host;
mod navigation;
mod writer;

pub use components::{Agent, AgentStatus, Destination};
pub use navigation::{AgentEvent, AgentsFailed, Navigation};
pub(crate) use navigation::{InstalledAgents, register};
