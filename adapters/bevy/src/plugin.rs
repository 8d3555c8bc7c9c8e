//! The plugin, which ticks a simulation in one of an app's schedules.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use bevy_app::{App, FixedUpdate, Plugin};
use bevy_ecs::error::Severity;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::Time;
use tierra_core::sim::Fault;
use tierra_core::tile::{self, Schema};

use crate::agent::{install_interpolation, restore_positions};
use crate::scope::scope;
use crate::{Agents, Boards, Position, Sim, WorldTransform};

/// Makes a simulation the app's [`Simulation`], and ticks it by the delta of `Time`.
///
/// No tick happens while that delta is zero, as it is in a paused game. An error goes to the app's
/// error handler. So do faults, as one warning whenever they differ from the last tick's; each is
/// also a [`TickFault`] message.
pub struct TierraPlugin<P: Position = WorldTransform> {
    /// `Plugin::build` has only `&self` to move it out of.
    sim: Mutex<Option<Sim<P>>>,
    agents: Mutex<Option<Installer>>,
    schedule: InternedScheduleLabel,
    interpolates: bool,
}

/// Adds agents whose schema the plugin does not name, given whether to interpolate.
type Installer = Box<dyn FnOnce(&mut App, InternedScheduleLabel, bool) + Send>;

impl<P: Position> TierraPlugin<P> {
    /// Ticks `sim` in `FixedUpdate`.
    pub fn new(sim: Sim<P>) -> Self {
        Self {
            sim: Mutex::new(Some(sim)),
            agents: Mutex::new(None),
            schedule: FixedUpdate.intern(),
            interpolates: false,
        }
    }

    /// Also moves `agents`, which were made for this simulation, over `tiles`. They become the
    /// app's [`Navigation`](crate::Navigation) and [`Tiles`](crate::Tiles), and report by
    /// [`AgentEvent`](crate::AgentEvent).
    #[must_use]
    pub fn with_agents<T: Schema>(mut self, agents: Agents<T, P>, tiles: tile::World<T>) -> Self {
        self.agents = Mutex::new(Some(Box::new(move |app, schedule, interpolates| {
            if interpolates {
                install_interpolation::<T, P>(app, schedule);
            }
            crate::agent::install(app, schedule, agents, tiles);
        })));
        self
    }

    /// In place of [`with_agents`](Self::with_agents), moves the agents of many realms. They become
    /// the app's [`RealmNavigation`](crate::RealmNavigation), to which it can add more.
    #[must_use]
    pub fn with_boards<T: Schema>(mut self, boards: Boards<T, P>) -> Self {
        self.agents = Mutex::new(Some(Box::new(move |app, schedule, interpolates| {
            if interpolates {
                install_interpolation::<T, P>(app, schedule);
            }
            crate::agent::install_boards(app, schedule, boards);
        })));
        self
    }

    /// Draws near agents between two ticks, by writing their positions in
    /// [`TierraSystems::Interpolate`]. The simulation's are back when the next frame begins, so no
    /// tick, save or checksum sees the difference.
    #[must_use]
    pub fn with_interpolation(mut self) -> Self {
        self.interpolates = true;
        self
    }

    /// Ticks in `schedule` instead.
    #[must_use]
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }
}

impl<P: Position> Plugin for TierraPlugin<P> {
    fn build(&self, app: &mut App) {
        use TierraSystems::{Assign, Run, Tick, Walk};

        let mut sim = self.sim.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sim) = sim.take() {
            app.insert_resource(Simulation::new(sim));
        }
        #[cfg(feature = "reflect")]
        app.register_type::<crate::Track>()
            .register_type::<crate::TierObserver>();
        app.add_message::<TickFault>()
            .configure_sets(self.schedule, (Assign, Tick, Walk, Run).chain())
            .add_systems(self.schedule, tick::<P>.in_set(Tick));
        let mut agents = self.agents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(install) = agents.take() {
            install(app, self.schedule, self.interpolates);
        }
    }
}

impl<P: Position> fmt::Debug for TierraPlugin<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plugin = f.debug_struct("TierraPlugin");
        plugin.field("schedule", &self.schedule);
        plugin.finish_non_exhaustive()
    }
}

/// The plugin's system sets, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TierraSystems {
    /// For the game's systems that assign tiers, spawn or teleport, to take effect in this tick.
    Assign,
    /// The tick boundary, which holds the world exclusively.
    Tick,
    /// Path agents plan, move and report. It holds the world exclusively too.
    Walk,
    /// For the game's systems that run dispatches or filter by markers.
    Run,
    /// In `PostUpdate`, before transforms are propagated. A camera that follows an agent runs after it.
    Interpolate,
}

/// An app's [`Sim`], which it dereferences to.
///
/// The tick takes it out of the world, so an observer of markers finds it absent. Without this
/// resource the plugin does nothing, so a game can remove it and insert another between levels.
#[derive(Resource)]
pub struct Simulation<P: Position = WorldTransform> {
    sim: Sim<P>,
}

impl<P: Position> Simulation<P> {
    /// Wraps `sim`.
    pub fn new(sim: Sim<P>) -> Self {
        Self { sim }
    }

    /// Unwraps the simulation.
    pub fn into_inner(self) -> Sim<P> {
        self.sim
    }
}

impl<P: Position> Deref for Simulation<P> {
    type Target = Sim<P>;

    fn deref(&self) -> &Sim<P> {
        &self.sim
    }
}

impl<P: Position> DerefMut for Simulation<P> {
    fn deref_mut(&mut self) -> &mut Sim<P> {
        &mut self.sim
    }
}

impl<P: Position> fmt::Debug for Simulation<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Simulation").field(&self.sim).finish()
    }
}

/// An entity that a tick could not handle as asked.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TickFault(pub Fault<Entity>);

fn tick<P: Position>(world: &mut World) -> Result {
    let time = world.get_resource::<Time>();
    let dt = time.ok_or("Tierra needs `Time`: add `TimePlugin`")?.delta();
    if dt.is_zero() {
        return Ok(());
    }
    restore_positions::<P>(world);
    let outcome = scope(world, |world, simulation: &mut Mut<Simulation<P>>| {
        let previous = simulation.report().faults.clone();
        let faults = simulation.tick(world, dt.as_secs_f64())?.faults;
        let Some(first) = faults.first() else {
            return Ok(());
        };
        world.write_message_batch(faults.iter().copied().map(TickFault));
        if faults == previous {
            return Ok(());
        }
        let warning = match faults.len() - 1 {
            0 => first.to_string(),
            more => format!("{first}; `TickFault` messages name {more} more"),
        };
        Err(BevyError::new(Severity::Warning, warning))
    });
    outcome.unwrap_or(Ok(()))
}
