//! The part of the suite for adapters that carry path agents.
//!
//! Implement [`Host`] beside the [main one](super::Host), and call [`check`] as well.

mod bodies;
mod destinations;
mod history;
mod lifecycle;
mod motion;
mod movement;
mod orders;
mod planning;
mod realms;
mod rule;
mod save;
mod stage;
mod tiers;

use super::{Check, Entity, Failures, World, checks};
use crate::agent::{Agent, AgentHost, Destination, Status};

/// What a game would do to its agents through the host's own API. The suite passes only live
/// entities, which may be disabled.
pub trait Host: super::Host<Storage: AgentHost> {
    /// Whether the adapter calls [`Reader::stray`](crate::agent::Reader::stray).
    const REPORTS_STRAYS: bool = false;

    /// Inserts or overwrites the adapter's component for an [`Agent`], or removes it.
    fn set_agent(world: &mut World<Self>, entity: Entity<Self>, agent: Option<Agent>);

    /// Inserts or overwrites the adapter's component for a [`Destination`], or removes it.
    fn set_destination(world: &mut World<Self>, entity: Entity<Self>, goal: Option<Destination>);

    /// What the entity's position component holds.
    fn position_of(world: &World<Self>, entity: Entity<Self>) -> Option<[f32; 3]>;

    /// What the entity's status component holds.
    fn status_of(world: &World<Self>, entity: Entity<Self>) -> Option<Status>;

    /// Clones an entity as the host does. A host that cannot spawns one with a clone of each
    /// component that a game could clone. The suite then overwrites the clone's position.
    fn duplicate(world: &mut World<Self>, entity: Entity<Self>) -> Entity<Self>;

    /// Despawns every entity that the suite has spawned, in the host's most drastic way.
    fn clear(world: &mut World<Self>);

    /// Removes the entity's [`Destination`] and hands it over, if the host lets a game keep one.
    fn take_destination(world: &mut World<Self>, entity: Entity<Self>) -> Option<Destination> {
        _ = (world, entity);
        None
    }

    /// Disables or enables an entity, and returns whether the host has such a thing.
    fn set_enabled(world: &mut World<Self>, entity: Entity<Self>, enabled: bool) -> bool {
        _ = (world, entity, enabled);
        false
    }
}

/// Runs every check of agents on `H`. It needs panics to unwind, as they do in tests.
pub fn check<H: Host>() -> Result<(), Failures> {
    let groups = [
        lifecycle::checks::<H>(),
        movement::checks::<H>(),
        motion::checks::<H>(),
        bodies::checks::<H>(),
        orders::checks::<H>(),
        planning::checks::<H>(),
        tiers::checks::<H>(),
        history::checks::<H>(),
        save::checks::<H>(),
        realms::checks::<H>(),
        destinations::checks::<H>(),
    ];
    Failures::of(groups.into_iter().flatten())
}

/// A hash of everything that agents do in some random histories, the planner's work included. It
/// is the same for every correct adapter and thread count, within one version of Tierra.
///
/// # Panics
/// If `H` breaks one of the agents' rules.
pub fn fingerprint<H: Host>() -> u64 {
    (100..112).fold(0, |sum, seed| {
        sum.rotate_left(7) ^ history::play::<H>(seed, false)
    })
}
