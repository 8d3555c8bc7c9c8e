//! Path agents, on flecs.

mod components;
mod hooks;
mod host;
mod navigation;
mod realms;
mod writer;

pub use components::{Agent, AgentStatus, Destination};
pub use navigation::{AgentEvent, AgentsFailed, Navigation, StrayDestination};
pub(crate) use navigation::{InstalledAgents, register};
pub use realms::RealmNavigation;
