//! The engine's state and its tick boundary, with hosts' entities reduced to their bits.
//!
//! A *slot* is an entity's row in the engine's tables. Slots are the same on every host, so
//! whatever can affect a result is done in slot order.

mod boundary;
mod costs;
mod error;
mod feed;
mod identity;
mod inbox;
mod lanes;
mod nearby;
mod notes;
mod pins;
mod placement;
mod report;
mod roster;
mod rows;
#[cfg(feature = "serde")]
pub(crate) mod save;
mod settings;
mod state;
mod system;

pub use crate::ids::{EntityId, RealmId};
pub use costs::{Costs, SystemCost};
pub use error::{HostError, SimError};
pub use feed::{EntityFrame, EntityReader, Sighting};
pub use identity::Tracking;
pub use pins::Pin;
pub use report::{Fault, FaultKind, Report, Stats};
pub use settings::{Settings, Sweep};
pub use system::Dispatch;

pub(crate) use crate::util::{lock, trim};
pub(crate) use inbox::{Inbox, Request};
pub(crate) use lanes::Lane;
pub(crate) use notes::{EntityChange, Subscription};
pub(crate) use pins::Held;
pub(crate) use state::State;
pub(crate) use system::System;
