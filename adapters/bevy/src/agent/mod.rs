//! Path agents, on Bevy.

mod census;
mod components;
mod host;
mod interpolation;
mod navigation;
mod paths;
mod positions;
mod realms;
mod walk;

pub(crate) use census::Census;
pub use components::{Agent, AgentStatus, Destination};
pub(crate) use components::{Benched, Known, Sent};
pub(crate) use interpolation::{install_interpolation, restore_positions};
pub(crate) use navigation::install;
#[cfg(feature = "save")]
pub(crate) use navigation::with_agents;
pub use navigation::{Navigation, Tiles};
pub use paths::Paths;
pub use realms::RealmNavigation;
pub(crate) use realms::install_boards;
#[cfg(feature = "save")]
pub(crate) use realms::with_boards;
pub use walk::{AgentEvent, StrayDestination};
