//! The simulation: what game code calls, on any host.

mod checkerboard;
mod deltas;
mod entities;
mod neighbours;
mod realms;
mod residents;
mod run;
#[cfg(feature = "serde")]
mod save;
mod sleep;
mod step;
mod subscriber;
mod tick;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use crate::realm::{
    Costs, Dispatch, EntityId, Fault, FaultKind, HostError, Pin, RealmId, Report, Settings,
    SimError, Stats, Sweep, SystemCost, Tracking,
};
pub use checkerboard::Checkerboard;
pub use entities::Location;
pub use realms::CellInfo;
pub use residents::{Around, Resident, Residents};
pub use run::Run;
pub use sleep::Waker;
pub use step::Step;

pub(crate) use crate::realm::{EntityChange, Subscription};
pub(crate) use subscriber::Tracked;

use crate::host::AgentStorage;
use crate::realm::State;
use crate::space::{Grid, Point};

/// Decides which of a world's entities run, and how much time each gets.
///
/// Each adapter names this type for its host, as in `tierra::hecs::Sim<Pos>`. One simulation
/// serves one world, and holds all of its realms. Each frame, game code assigns
/// [`tiers`](Self::tiers), calls [`tick`](Self::tick), and runs its dispatches. Whatever changes a
/// cell, a tier or sleep takes effect at the next tick.
pub struct Sim<S: AgentStorage> {
    pub(crate) storage: S,
    pub(crate) state: State,
    batches: tick::Batches<S>,
    report: Report<S::Entity>,
    /// Set by each tick, and cleared by `Agents::keep_up`. Tick numbers would not do, because a
    /// restore repeats them.
    pub(crate) has_ticked: bool,
}

fn is_single<P: Point>() -> bool {
    P::SINGLE
}

impl<S: AgentStorage + Default> Sim<S> {
    /// A simulation whose main realm has `grid`. Pass a [`Sweep`] for the default settings.
    pub fn new(grid: Grid, settings: impl Into<Settings>) -> Result<Self, SimError> {
        Self::with_storage(S::default(), grid, settings)
    }
}

impl<S: AgentStorage> Sim<S> {
    /// As [`new`](Self::new), for an adapter that has no default.
    pub fn with_storage(
        storage: S,
        grid: Grid,
        settings: impl Into<Settings>,
    ) -> Result<Self, SimError> {
        let state = State::new(grid, settings.into(), is_single::<S::Point>())?;
        Ok(Self {
            storage,
            state,
            batches: tick::Batches::default(),
            report: Report::default(),
            has_ticked: false,
        })
    }

    /// The adapter.
    pub fn storage(&self) -> &S {
        &self.storage
    }

    /// The number of the current tick. It is 0 before the first.
    pub fn current_tick(&self) -> u64 {
        self.state.tick
    }

    /// The simulated time, to the end of the current tick.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.state.now as u64)
    }

    /// What the latest [`tick`](Self::tick) returned, for games whose host makes that call. It is
    /// empty before the first, and after a restore.
    pub fn report(&self) -> &Report<S::Entity> {
        &self.report
    }

    /// Counts entities and cells.
    pub fn stats(&self) -> Stats {
        self.state.stats()
    }

    /// What the previous tick cost.
    pub fn costs(&self) -> &Costs {
        &self.state.costs
    }

    /// Counts `time` against the current tick's budget, for work that no dispatch ran.
    pub fn charge(&self, time: Duration) {
        let nanos = time.as_nanos().try_into().unwrap_or(u64::MAX);
        _ = self
            .state
            .charged
            .fetch_update(Relaxed, Relaxed, |sum| Some(sum.saturating_add(nanos)));
    }

    /// The factor by which the governor scales observers' rings. It is 1 without a governor.
    pub fn ring_scale(&self) -> f64 {
        self.state.ring_scale()
    }
}

impl<S: AgentStorage> fmt::Debug for Sim<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sim = f.debug_struct("Sim");
        sim.field("tick", &self.state.tick)
            .field("stats", &self.stats());
        sim.finish_non_exhaustive()
    }
}
