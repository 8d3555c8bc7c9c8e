//! Path agents, on Bevy.

mod census;
mod components;
mod host;
mod navigation;
mod positions;

pub(crate) use census::Census;
pub use components::{Agent, AgentStatus, Destination};
pub(crate) use components::{Benched, Known, Sent};
pub(crate) use navigation::install;
pub use navigation::{AgentEvent, Navigation, Tiles};
