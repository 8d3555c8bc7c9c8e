//! Tiers: which cells matter, how often systems visit them, and who sleeps.

mod bucket;
mod budget;
mod cells;
mod error;
mod ledger;
mod level;
mod paint;
mod rates;
mod rings;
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
pub(crate) use cells::{CellMap, Cells, NONE};
pub(crate) use ledger::{Ledger, Part, Pick, Population};
pub(crate) use paint::{Painter, Watcher};
pub(crate) use sleep::{Arrival, Sleepers};
pub(crate) use zone::Shape;
#[cfg(feature = "serde")]
pub(crate) use {ledger::save::SavedLedger, paint::save::SavedPaint, sleep::save::SavedCluster};

pub(crate) type SlotSet = crate::util::IdSet<u32>;
