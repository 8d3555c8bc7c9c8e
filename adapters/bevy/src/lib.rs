//! Tierra on [Bevy](https://bevy.org): a [`TierraPlugin`] for an app, or plain calls on a [`Sim`]
//! for a bare world.
//!
//! ```
//! use tierra_bevy::bevy_time::{TimePlugin, TimeUpdateStrategy};
//! use tierra_bevy::{bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_transform::prelude::*};
//! use tierra_bevy::prelude::*;
//!
//! fn drift(mut movers: Tiered<&mut Transform>) -> Result {
//!     movers.run("drift")?.for_each(|mut at, step| at.translation.x += 64.0 * step.dt);
//!     Ok(())
//! }
//!
//! let mut sim: Sim = Sim::new(Grid::flat([0.0; 2], [1e3; 2], 32.0)?, Sweep::Off)?;
//! sim.dispatch("drift", Rates::new().every(Tier::Full, 1))?;
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, TierraPlugin::new(sim)))
//!     .add_systems(FixedUpdate, drift.in_set(TierraSystems::Run));
//! let npc = app.world_mut().spawn((Transform::IDENTITY, Track::default())).id();
//!
//! // In place of `app.run()`: a first frame, and one fixed step.
//! app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
//! (0..2).for_each(|_| app.update());
//! assert_eq!(app.world().get::<Transform>(npc).unwrap().translation.x, 1.0);
//! # Ok::<(), SimError>(())
//! ```
#![cfg_attr(docsrs, feature(doc_cfg))]

mod agent;
mod claim;
mod columns;
mod components;
mod param;
#[cfg(feature = "save")]
mod parts;
mod plugin;
mod position;
mod prepared;
mod query;
#[cfg(feature = "reflect")]
mod reflect;
mod report;
mod rows;
#[cfg(feature = "save")]
mod save;
mod scope;
mod source;
mod storage;
mod tracked;
mod warm;

pub use agent::{
    Agent, AgentEvent, AgentStatus, Destination, Navigation, Paths, RealmNavigation,
    StrayDestination, Tiles,
};
#[cfg(feature = "reflect")]
pub use bevy_reflect;
pub use components::{CoarseTier, DormantTier, FullTier, ReducedTier, TierObserver, Track};
pub use param::Tiered;
#[cfg(feature = "save")]
pub use parts::WithParts;
pub use plugin::{Simulation, TickFault, TierraPlugin, TierraSystems};
pub use position::{Position, WorldTransform};
pub use query::Query;
pub use report::storage_report;
#[cfg(feature = "save")]
pub use save::SaveGame;
pub use source::Filtered;
pub use storage::Storage;
pub use tracked::Tracked;
pub use {bevy_app, bevy_ecs, bevy_time, bevy_transform};

/// A simulation over a Bevy world whose entities keep their position in a `P`, or by default in
/// their `Transform`.
pub type Sim<P = WorldTransform> = tierra_core::sim::Sim<Storage<P>>;

/// The path agents of a [`Sim`], on a tile world whose schema is `T`.
///
/// Their components are [`Agent`], [`Destination`] and [`AgentStatus`].
pub type Agents<T, P = WorldTransform> = tierra_core::agent::Agents<Storage<P>, T>;

/// The tile worlds and path agents of many realms.
pub type Boards<T, P = WorldTransform> = tierra_core::agent::Boards<Storage<P>, T>;

/// Says what a save holds, and saves or loads a game in one call.
#[cfg(feature = "save")]
pub type Saver<P = WorldTransform> = tierra_core::save::Saver<Storage<P>>;

/// The names that most programs need. None of them clashes with Bevy's prelude.
pub mod prelude {
    pub use tierra_core::prelude::*;

    pub use crate::{
        Agent, AgentEvent, AgentStatus, Agents, CoarseTier, Destination, DormantTier, Filtered,
        FullTier, Navigation, ReducedTier, Sim, Simulation, TickFault, TierObserver, Tiered,
        TierraPlugin, TierraSystems, Tiles, Track, Tracked, WorldTransform,
    };
    #[cfg(feature = "save")]
    pub use crate::{SaveGame as _, WithParts as _};
}
