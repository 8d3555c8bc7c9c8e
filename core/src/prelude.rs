//! The names that most programs need. Each adapter's prelude includes these.

pub use crate::agent::{AgentError, AgentSettings, ClassId, EventKind, LayerId, Status};
pub use crate::host::PositionComponent;
pub use crate::sim::{Dispatch, EntityId, RealmId, Settings, SimError, Step, Sweep, Tracking};
pub use crate::space::{Grid, Upkeep};
pub use crate::tier::{Budget, Rates, Rings, Sleep, Tier, TierSet, Zone};
