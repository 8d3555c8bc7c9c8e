//! Tiers: which cells matter, how often systems visit them, and who sleeps.

mod bucket;
mod budget;
mod cells;
mod clusters;
mod coverage;
mod error;
mod ledger;
mod level;
mod observer;
mod pinned;
mod rates;
mod resolver;
mod rings;
mod selection;
mod sleep;
mod zone;

pub use budget::Budget;
pub use error::TierError;
pub use level::{Tier, TierSet};
pub use rates::Rates;
pub use rings::Rings;
pub use sleep::Sleep;
pub use zone::{Tiers, Zone};

pub(crate) use budget::Governor;
pub(crate) use cells::{CellMap, Cells};
pub(crate) use clusters::{Occupant, SleepClusters};
pub(crate) use ledger::{Candidates, Ledger};
pub(crate) use observer::Observer;
pub(crate) use resolver::TierResolver;
pub(crate) use selection::{Pick, TierSelection};
pub(crate) use zone::{Area, ZonePoints};
#[cfg(feature = "serde")]
pub(crate) use {clusters::hints::ClusterHints, ledger::VisitClocks, zone::Assignment};
