//! Path agents, on Bevy.

mod census;
mod components;
mod host;
mod navigation;
mod paths;
mod positions;

pub(crate) use census::Census;
pub use components::{Agent, AgentStatus, Destination};
pub(crate) use components::{Benched, Known, Sent};
pub(crate) use navigation::install;
#[cfg(feature = "save")]
pub(crate) use navigation::with_agents;
pub use navigation::{AgentEvent, Navigation, Tiles};
pub use paths::Paths;
