//! One behaviour suite for every adapter. It needs the `conformance` feature.
//!
//! Implement [`Host`] in a test, and call [`check`]. The suite runs known cases, and seeded random
//! histories against a naive model. An adapter that carries path agents runs [`agents`] too.

pub mod agents;
mod bad_input;
mod checkerboard;
mod deltas;
mod history;
mod model;
mod neighbours;
mod observers;
mod rig;
mod save;
mod sleep;
mod space;
mod time;

use std::fmt;
use std::ops::DerefMut;
use std::panic::catch_unwind;

use crate::host::{AgentStorage, PositionComponent, TierQuery};
use crate::sim::{RealmId, Tracking};
use crate::tier::{Rings, TierSet};

/// The world of a [`Host`].
pub type World<H> = <<H as Host>::Storage as AgentStorage>::World;
/// The entity handle of a [`Host`].
pub type Entity<H> = <<H as Host>::Storage as AgentStorage>::Entity;

/// What a game would do through the host's own API. The suite passes only live entities.
pub trait Host: 'static {
    /// The adapter under test.
    type Storage: AgentStorage<Point = [f32; 3]>;
    /// The position component that it reads.
    type Position: PositionComponent<Point = [f32; 3]> + Send + Sync;

    /// An empty world, and an adapter for it.
    fn create() -> (World<Self>, Self::Storage);

    /// Spawns an entity that has a position and is not tracked.
    fn spawn(world: &mut World<Self>, position: [f32; 3]) -> Entity<Self>;

    /// Despawns an entity.
    fn despawn(world: &mut World<Self>, entity: Entity<Self>);

    /// Inserts the adapter's request to be tracked.
    fn request(world: &mut World<Self>, entity: Entity<Self>, tracking: Tracking);

    /// Inserts or overwrites the position component, or removes it.
    fn set_position(world: &mut World<Self>, entity: Entity<Self>, position: Option<[f32; 3]>);

    /// Inserts or overwrites the adapter's observer component, or removes it.
    fn set_observer(
        world: &mut World<Self>,
        entity: Entity<Self>,
        observer: Option<(RealmId, Rings)>,
    );

    /// Inserts or removes some unrelated component, to move the entity between archetypes.
    fn set_ballast(world: &mut World<Self>, entity: Entity<Self>, present: bool);

    /// The tier markers that the entity has.
    fn markers(world: &World<Self>, entity: Entity<Self>) -> TierSet;

    /// A query for the position, mutably.
    fn query<'w>(
        storage: &'w Self::Storage,
        world: &'w mut World<Self>,
    ) -> impl for<'a> TierQuery<Self::Storage, Item<'a>: DerefMut<Target = Self::Position> + Send + Sync>;
}

/// A named check, which panics if it fails.
type Check = (&'static str, fn());

macro_rules! checks {
    ($($check:ident),* $(,)?) => {
        pub(super) fn checks<H: Host>() -> Vec<super::Check> {
            vec![$((stringify!($check), $check::<H> as fn())),*]
        }
    };
}
use checks;

/// The checks that an adapter failed.
#[derive(Clone, PartialEq, Eq)]
pub struct Failures(Vec<(&'static str, String)>);

impl Failures {
    fn of(checks: impl Iterator<Item = Check>) -> Result<(), Self> {
        let failed = checks.filter_map(|(name, check)| {
            let panic = catch_unwind(check).err()?;
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied());
            Some((name, message.unwrap_or("a panic").to_owned()))
        });
        match failed.collect::<Vec<_>>() {
            failed if failed.is_empty() => Ok(()),
            failed => Err(Self(failed)),
        }
    }

    /// Each failed check's name, and what it found.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, message)| (*name, message.as_str()))
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} conformance checks failed", self.0.len())?;
        self.iter()
            .try_for_each(|(name, message)| write!(f, "\n- {name}: {message}"))
    }
}

// Tests show an error through `Debug`.
impl fmt::Debug for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failures {}

/// Runs every check on `H`. It needs panics to unwind, as they do in tests.
pub fn check<H: Host>() -> Result<(), Failures> {
    let groups = [
        space::checks::<H>(),
        time::checks::<H>(),
        sleep::checks::<H>(),
        observers::checks::<H>(),
        deltas::checks::<H>(),
        neighbours::checks::<H>(),
        checkerboard::checks::<H>(),
        save::checks::<H>(),
        bad_input::checks::<H>(),
        history::checks::<H>(),
    ];
    Failures::of(groups.into_iter().flatten())
}

/// A hash of everything that happens in some random histories. It is the same for every correct
/// adapter and thread count, within one version of Tierra.
///
/// # Panics
/// If `H` disagrees with the naive model.
pub fn fingerprint<H: Host>() -> u64 {
    (100..108).fold(0, |sum, seed| {
        sum.rotate_left(7) ^ history::play::<H>(seed, false) ^ neighbours::play::<H>(seed, false)
    })
}
