//! The simulation: what game code calls, on any host.

mod checkerboard;
mod costs;
mod deltas;
mod entities;
mod error;
#[cfg(feature = "diagnostics")]
pub(crate) mod findings;
#[cfg(feature = "diagnostics")]
mod host_rows;
#[cfg(any(feature = "serde", feature = "diagnostics"))]
mod inspect;
mod iter;
mod lookup;
mod markers;
mod neighbours;
mod realms;
mod report;
mod residents;
#[cfg(feature = "serde")]
mod restore;
#[cfg(feature = "serde")]
mod rewind;
mod run;
mod settings;
mod sleep;
pub(crate) mod state;
mod step;
mod subscriber;
mod tick;
#[cfg(feature = "serde")]
pub(crate) mod travel;

use std::fmt;
use std::time::Duration;

pub use crate::host::{error::HostError, tracking::Tracking};
pub use crate::ids::{EntityId, RealmId};
pub use checkerboard::Checkerboard;
pub use costs::{Costs, SystemCost};
pub use entities::Location;
pub use error::SimError;
pub use realms::CellInfo;
pub use report::{Fault, FaultKind, Report, Stats};
pub use residents::{Around, Resident, Residents};
pub use run::Run;
pub use settings::{Settings, Sweep};
pub use sleep::Waker;
pub use state::{Dispatch, Pin};
pub use step::Step;

#[cfg(feature = "diagnostics")]
pub(crate) use host_rows::HostRow;
#[cfg(feature = "serde")]
pub(crate) use rewind::{RewindFault, SimSnapshot};
pub(crate) use state::{Dropped, EntityChange, Subscription};
pub(crate) use subscriber::Tracked;

use crate::host::AgentStorage;
use crate::space::{Grid, Sealed};
use state::State;

/// Decides which of a world's entities run, and how much time each gets.
///
/// Each adapter names this type for its host, as in `tierra::hecs::Sim<Pos>`. One simulation
/// serves one world, and holds all of its realms. Each frame, game code assigns
/// [`tiers`](Self::tiers), calls [`tick`](Self::tick), and runs its dispatches. Whatever changes a
/// cell, a tier or sleep takes effect at the next tick.
///
/// ```
/// use tierra_hecs::{hecs::World, prelude::*};
///
/// let mut world = World::new();
/// let mut sim = Sim::<[f32; 2]>::new(Grid::flat([0.0; 2], [1e3; 2], 32.0)?, Sweep::Off)?;
/// sim.tiers().reset(Tier::Coarse).promote(Zone::sphere([0.0; 2], 50.0)?, Tier::Full);
/// let age = sim.dispatch("age", Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 4))?;
/// let [near, far] = [1.0_f32, 900.0].map(|x| world.spawn(([x, 0.0], Track::default())));
///
/// let mut visits = Vec::new();
/// for _ in 0..8 {
///     sim.tick(&mut world, 0.25)?;
///     sim.query::<()>(&mut world, age)?.for_each(|(), step| visits.push(step.entity()));
/// }
/// // The far one runs a quarter as often, and gets the time that it missed in `step.dt`.
/// assert_eq!([near, far].map(|it| visits.iter().filter(|&&who| who == it).count()), [8, 2]);
/// # Ok::<(), SimError>(())
/// ```
pub struct Sim<S: AgentStorage> {
    pub(crate) storage: S,
    state: State,
    batches: tick::Batches<S>,
    report: Report<S::Entity>,
    /// Set by each tick, and cleared by `Agents::keep_up`. Tick numbers would not do, because a
    /// restore repeats them.
    pub(crate) has_ticked: bool,
    /// Changes whenever the state is put back, after which an id may come to mean another entity.
    #[cfg(feature = "serde")]
    pub(crate) timeline: u64,
    /// The observers of other shards, which each tick adds to those of the main realm.
    pub(crate) guests: Vec<([f64; 3], crate::tier::Rings)>,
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
        let settings = settings.into();
        settings.check()?;
        let mut state = State::new(settings, <S::Point as Sealed>::SINGLE);
        state.add_realm(grid);
        Ok(Self {
            storage,
            state,
            batches: tick::Batches::default(),
            report: Report::default(),
            has_ticked: false,
            #[cfg(feature = "serde")]
            timeline: rewind::new_timeline(),
            guests: Vec::new(),
        })
    }

    /// The adapter.
    pub fn storage(&self) -> &S {
        &self.storage
    }

    /// The number of the current tick. It is 0 before the first.
    pub fn current_tick(&self) -> u64 {
        self.state.time.tick
    }

    /// The simulated time, to the end of the current tick.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.state.time.now as u64)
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
        self.state.meter.costs()
    }

    /// Counts `time` against the current tick's budget, for work that no dispatch ran.
    pub fn charge(&self, time: Duration) {
        self.state.meter.charge(time);
    }

    /// The factor by which the governor scales observers' rings. It is 1 without a governor.
    pub fn ring_scale(&self) -> f64 {
        self.state.meter.ring_scale()
    }
}

impl<S: AgentStorage> fmt::Debug for Sim<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sim = f.debug_struct("Sim");
        sim.field("tick", &self.state.time.tick)
            .field("stats", &self.stats());
        sim.finish_non_exhaustive()
    }
}
