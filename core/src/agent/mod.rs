//! Path agents: entities that plan a route over a tile world, walk it, and give way to each other.
//!
//! Give an entity its adapter's [`Agent`] and [`Destination`] components, and call
//! [`Agents::tick`] after each [`Sim::tick`](crate::sim::Sim::tick). An adapter takes part by
//! implementing [`AgentHost`].

mod agents;
mod board;
mod compass;
mod components;
mod edits;
mod engine;
mod error;
#[cfg(feature = "serde")]
pub(crate) mod facts;
mod forward;
mod host;
mod lanes;
mod layout;
mod motion;
mod mover;
mod placement;
mod planner;
mod report;
mod route;
mod rule;
#[cfg(feature = "serde")]
mod save;
mod settings;
mod sync;
mod table;
#[cfg(feature = "diagnostics")]
mod validate;

/// Each class's map, up to date.
type Maps<'a> = &'a [&'a crate::path::NavMap];

static C: [std::sync::atomic::AtomicU64; 12] = [const { std::sync::atomic::AtomicU64::new(0) }; 12];
#[inline(always)]
fn c(i: usize) {
    if option_env!("COUNT").is_none() {
        return;
    }
    use std::sync::atomic::Ordering::*;
    C[i].store(C[i].load(Relaxed) + 1, Relaxed);
}
#[inline(always)]
fn p(index: usize, default: i64) -> i64 {
    if option_env!("TUNE").is_none() && !matches!(index, 11..=14 | 19 | 21..=26 | 33..) {
        return default;
    }
    static ALL: std::sync::LazyLock<[Option<i64>; 64]> = std::sync::LazyLock::new(|| {
        std::array::from_fn(|i| {
            std::env::var(format!("P{i}"))
                .ok()
                .map(|it| it.parse().unwrap())
        })
    });
    ALL[index].unwrap_or(default)
}

pub use agents::Agents;
pub use components::{Agent, ClassId, Destination};
pub use error::{AgentError, Failure, Refusal};
pub use host::{AgentHost, Reader, Relocation, Relocations};
pub use motion::Step;
pub use report::{AgentReport, AgentStats, Event, EventKind, Jump, Status};
pub use settings::AgentSettings;

#[doc(inline)]
pub use crate::{
    __agent_forward_orders as forward_orders, __agent_forward_status as forward_status,
};
