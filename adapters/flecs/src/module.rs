//! The module: its phases, the system that ticks, and how it reports.
#![allow(
    unsafe_code,
    reason = "the safe API cannot write to flecs's log, or lend a system its world mutably"
)]

use std::any::Any;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use tierra_core::agent::AgentError;
use tierra_core::sim::{Fault, SimError};

use crate::agent::{self, InstalledAgents};
use crate::binding::lock;
use crate::components::Ids;
use crate::raw::Host;
use crate::simulation::Installed;
use crate::{AgentEvent, AgentsFailed, Destination, StrayDestination};

/// Registers Tierra's components and phases, and ticks the world's
/// [`Simulation`](crate::Simulation), if it has one, in every `world.progress()`.
#[derive(Component, Debug)]
pub struct TierraModule;

/// The phase for systems that assign tiers. It depends on flecs's `OnLoad`.
#[derive(Component, Clone, Copy, Debug)]
pub struct AssignTiers;

/// The phase in which the simulation ticks: after [`AssignTiers`], and before flecs's `OnUpdate`.
#[derive(Component, Clone, Copy, Debug)]
pub struct BeginTick;

/// An event for an entity that a tick could not handle as asked.
#[derive(Component, Clone, Copy, Debug)]
pub struct TickFault(pub Fault<Entity>);

/// An event for the module's system, or a tiered one, that could not run.
#[derive(Component, Clone, Debug)]
pub struct SimFailed(pub SimError);

/// A singleton that keeps a system's panic until the frame can end.
#[derive(Component, Clone, Default)]
pub(crate) struct Unwinding(Arc<Mutex<Option<Box<dyn Any + Send>>>>);

impl Module for TierraModule {
    fn module(world: &World) {
        world.module::<Self>("tierra");
        Ids::register(world);
        world.component::<Installed>();
        world.component::<TickFault>();
        world.component::<SimFailed>();
        agent::register(world);
        let unwinding = Unwinding::default();
        world.set(unwinding.clone());

        let phase = flecs::pipeline::Phase::ID;
        let (assign, begin) = (
            world.component::<AssignTiers>(),
            world.component::<BeginTick>(),
        );
        assign.add(phase).depends_on(flecs::pipeline::OnLoad::ID);
        begin.add(phase).depends_on(AssignTiers);

        let (mut reporter, mut agent_reporter) = (Reporter::new(world), Reporter::new(world));
        let mut known = Vec::new();
        let mut ticking = world.system_named::<()>("Tick");
        ticking.kind(BeginTick).immediate(true).run(move |it| {
            let (world, dt) = (it.real_world(), it.delta_system_time());
            let system = it.system().id();
            reporter.guard(&world, system, || tick(&world, dt, &mut known));
            agent_reporter.guard_with(&world, system, AgentsFailed, || walk(&world, dt));
            reporter.unwinding.resume_if_alone(&world, || it.fini());
        });

        let mut ending = world.system_named::<()>("ResumePanic");
        // SAFETY: it is a constant, which the safe API leaves out.
        let post_frame = unsafe { sys::EcsPostFrame };
        let last = ending.kind(post_frame).immediate(true);
        last.run(move |it| {
            let world = it.real_world();
            unwinding.resume(&world, || it.fini());
        });
    }
}

/// `known` holds the previous tick's faults, which need not be logged again.
fn tick(world: &World, dt: f32, known: &mut Vec<Fault<Entity>>) -> Result<(), SimError> {
    // A time scale of zero is flecs's pause.
    let Some(Installed(sim)) = Installed::of(world).filter(|_| dt != 0.0) else {
        return Ok(());
    };
    let report = exclusively(world, |world| sim.tick(world, dt))?;
    if let Some(first) = report.faults.first().filter(|_| report.faults != *known) {
        let count = report.faults.len();
        log(WARNING, format!("{first} (faults in this tick: {count})"));
    }
    *known = report.faults;
    for &fault in known.iter().filter(|fault| world.is_alive(fault.entity)) {
        world.entity_from_id(fault.entity).emit(&TickFault(fault));
    }
    Ok(())
}

fn walk(world: &World, dt: f32) -> Result<(), AgentError> {
    let Some(InstalledAgents(agents)) = InstalledAgents::of(world) else {
        return Ok(());
    };
    let report = exclusively(world, |world| agents.walk(world, dt == 0.0))?;
    for event in report.events {
        AgentEvent::emit(event, world);
    }
    if let Some(first) = report.strays.first() {
        let count = report.strays.len();
        log(
            WARNING,
            format!(
                "entity {first} has a `Destination` but no `Agent` (such in this tick: {count})"
            ),
        );
    }
    for stray in report.strays.into_iter().filter(|&it| world.is_alive(it)) {
        let event = StrayDestination(stray);
        world
            .event()
            .add(Destination::id())
            .entity(stray)
            .emit(&event);
    }
    Ok(())
}

/// Lends the module's system its world, open to structural changes.
///
/// Ending the deferral, unlike suspending it, applies what earlier systems have queued. And it
/// leaves the world deferred, so that the tick refuses, if a caller further out wants it so.
fn exclusively<R>(world: &World, body: impl FnOnce(&mut World) -> R) -> R {
    let _resume = Undeferred::begin(world);
    // SAFETY: the copy is never dropped, and the original outlives it.
    body(&mut std::mem::ManuallyDrop::new(unsafe {
        std::ptr::read(world)
    }))
}

struct Undeferred<'w>(&'w World);

impl<'w> Undeferred<'w> {
    fn begin(world: &'w World) -> Option<Self> {
        let open = world.is_deferred() && !Host::of(world).has_flag(sys::EcsWorldReadonly);
        open.then(|| {
            world.defer_end();
            Self(world)
        })
    }
}

impl Drop for Undeferred<'_> {
    fn drop(&mut self) {
        self.0.defer_begin();
    }
}

const WARNING: i32 = -2;
const ERROR: i32 = -3;

/// Writes to flecs's log, also when flecs is built without its own logging.
fn log(level: i32, message: String) {
    let message = CString::new(format!("tierra: {message}")).unwrap_or_default();
    // SAFETY: flecs sets its OS API before the first world exists, and only reads the strings.
    unsafe {
        if let Some(log) = sys::ecs_os_api
            .log_
            .filter(|_| level <= sys::ecs_os_api.log_level_)
        {
            log(level, std::ptr::null(), 0, message.as_ptr());
        }
    }
}

/// Delivers one system's errors and panics.
pub(crate) struct Reporter {
    pub unwinding: Unwinding,
    last_error: Option<String>,
}

impl Reporter {
    /// The module must have been imported.
    pub fn new(world: &World) -> Self {
        Self {
            unwinding: world.try_cloned::<&Unwinding>().unwrap_or_default(),
            last_error: None,
        }
    }

    /// Runs `body`, unless an earlier system of this frame has panicked.
    pub fn guard(
        &mut self,
        world: &World,
        system: Entity,
        body: impl FnOnce() -> Result<(), SimError>,
    ) {
        self.guard_with(world, system, SimFailed, body);
    }

    /// As [`guard`](Self::guard), with the event that an error becomes.
    fn guard_with<E: std::fmt::Display, Event: ComponentId>(
        &mut self,
        world: &World,
        system: Entity,
        event: fn(E) -> Event,
        body: impl FnOnce() -> Result<(), E>,
    ) {
        if lock(&self.unwinding.0).is_some() {
            return;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let Err(error) = body() else {
                return self.last_error = None;
            };
            let system = world.entity_from_id(system);
            let message = format!("system {system} did not run: {error}");
            if self.last_error.replace(message.clone()).as_ref() != Some(&message) {
                log(ERROR, message);
            }
            system.emit(&event(error));
        }));
        if let Err(panic) = outcome {
            *lock(&self.unwinding.0) = Some(panic);
        }
    }
}

impl Unwinding {
    /// Passes on a panic now if the system was run by hand, outside any pipeline.
    pub fn resume_if_alone(&self, world: &World, end_iterator: impl FnOnce()) {
        if !Host::of(world).has_flag(sys::EcsWorldFrameInProgress | sys::EcsWorldReadonly) {
            self.resume(world, end_iterator);
        }
    }

    /// Unwinds out of an immediate system, after doing what flecs would have done on its return.
    fn resume(&self, world: &World, end_iterator: impl FnOnce()) {
        let Some(panic) = lock(&self.0).take() else {
            return;
        };
        end_iterator();
        if world.is_deferred() {
            world.defer_end();
        }
        if Host::of(world).has_flag(sys::EcsWorldFrameInProgress) {
            world.frame_end();
            // Task threads last for one frame. Setting their number joins them.
            if world.using_task_threads() {
                let threads = world.get_threads();
                world.set_task_threads(0);
                world.set_task_threads(threads);
            }
        }
        resume_unwind(panic);
    }
}
