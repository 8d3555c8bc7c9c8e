//! Stage 7: the ECS hosts Tierra. It is the [`short`](crate::short) adapter, made fast.
//!
//! **Fixes:** systems cost what the near entities cost, however large the world is.
//! **Costs:** a few components per tracked entity, and one `tick` call per frame.
//! **Stop here** when most of the world is far from anyone who could notice.
//!
//! `components` holds what the adapter puts on entities, `storage` implements `AgentStorage`,
//! `query` implements `TierQuery`, `agent` implements `AgentHost`, and `save` implements `SaveHost`.
//! The simulation makes every decision; they only carry batches.
//! `stage` is the ladder's simulation on top of them, and no part of the adapter.

mod agent;
mod components;
mod fetch;
mod query;
mod report;
#[cfg(feature = "save")]
mod save;
mod stage;
mod storage;

pub use components::Tracked;
pub use fetch::{Fetch, Without};
pub use query::Query;
pub use report::storage_report;
pub use stage::Tiered;
pub use storage::Storage;
pub use tierra_core::host::parts::{
    CoarseTier, DormantTier, FullTier, InTier, ReducedTier, TierObserver, Track,
};

/// A simulation over a [`World`](crate::ecs::World) whose entities keep their position in a `P`.
pub type Sim<P> = tierra_core::sim::Sim<Storage<P>>;
