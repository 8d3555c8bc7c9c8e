//! The system that moves an app's agents, and what it tells the game.

use bevy_app::prelude::*;
use bevy_ecs::error::Severity;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Time, Virtual};
use tierra_core::agent::{AgentError, AgentReport, EventKind};
use tierra_core::sim::EntityId;

use crate::TierraSystems;

/// Something that happened to an agent. Read it as a message, or observe it, on all entities or
/// on one.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentEvent {
    /// The agent.
    pub entity: Entity,
    /// Its stable id.
    pub id: EntityId,
    /// What happened.
    pub kind: EventKind,
}

/// An entity was given a [`Destination`](crate::Destination) but has no [`Agent`](crate::Agent),
/// and so goes nowhere. The app's error handler gets a warning too.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct StrayDestination(pub Entity);

/// What the game has yet to hear of a report.
#[derive(Default)]
pub(super) struct News {
    events: Vec<AgentEvent>,
    strays: Vec<Entity>,
}

impl News {
    pub fn note(&mut self, report: &AgentReport<Entity>) {
        self.events
            .extend(report.events.iter().map(|event| AgentEvent {
                entity: event.entity,
                id: event.id,
                kind: event.kind,
            }));
        self.strays.extend(&report.strays);
    }

    fn tell(&mut self, world: &mut World) -> Result {
        let stray = self.strays.first().copied();
        world.write_message_batch(self.strays.drain(..).map(StrayDestination));
        world.write_message_batch(self.events.iter().copied());
        for event in self.events.drain(..) {
            world.trigger(event);
        }
        world.flush();
        stray.map_or(Ok(()), |it| {
            let warning = format!("entity {it} has a `Destination` but no `Agent`; `StrayDestination` messages name all");
            Err(BevyError::new(Severity::Warning, warning))
        })
    }
}

/// Runs the agents, given whether the game is paused. It is `None` if a resource is missing.
type KeepUp = fn(&mut World, bool, &mut News) -> Option<Result<(), AgentError>>;

pub(super) fn install(app: &mut App, schedule: InternedScheduleLabel, keep_up: KeepUp) {
    let walk = move |world: &mut World, mut news: Local<News>| -> Result {
        let time = world.get_resource::<Time>();
        let paused = time.is_none_or(|time| time.delta().is_zero());
        keep_up(world, paused, &mut news).transpose()?;
        // Observers run last, so that they find the resources.
        news.tell(world)
    };
    app.add_message::<AgentEvent>()
        .add_message::<StrayDestination>()
        .add_systems(schedule, walk.in_set(TierraSystems::Walk));
    // A pause stops these schedules altogether, but orders are still given.
    if is_fixed(schedule) {
        let system = walk.run_if(is_paused);
        let system = system.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop);
        app.add_systems(RunFixedMainLoop, system.in_set(TierraSystems::Walk));
    }
}

pub(super) fn is_fixed(schedule: InternedScheduleLabel) -> bool {
    let fixed = [
        FixedFirst.intern(),
        FixedPreUpdate.intern(),
        FixedUpdate.intern(),
        FixedPostUpdate.intern(),
        FixedLast.intern(),
    ];
    fixed.contains(&schedule)
}

fn is_paused(time: Option<Res<Time<Virtual>>>) -> bool {
    time.is_some_and(|time| time.effective_speed_f64() == 0.0)
}
