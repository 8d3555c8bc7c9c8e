//! The few lines that differ between one ECS and another.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod micro;

#[cfg(feature = "hecs")]
pub use self::hecs::Hecs;
use crate::Host;
#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::host::PositionComponent;
use tierra_support::cli::{Ecs, Outcome};

/// The position component.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Pos([f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// Work that can be done on any host.
pub trait Job<T = ()> {
    /// Does the work on `H`.
    fn run<H: Host>(self) -> Outcome<T>;
}

/// Runs `job` on `ecs`, unless its feature is off.
pub fn run_on<T>(ecs: Ecs, job: impl Job<T>) -> Outcome<T> {
    match ecs {
        Ecs::Micro => job.run::<micro::Micro>(),
        #[cfg(feature = "hecs")]
        Ecs::Hecs => job.run::<hecs::Hecs>(),
        #[cfg(feature = "bevy")]
        Ecs::Bevy => job.run::<bevy::Bevy>(),
        #[cfg(feature = "flecs")]
        Ecs::Flecs => job.run::<flecs::Flecs>(),
        #[allow(unreachable_patterns, reason = "every host may be compiled in")]
        missing => Err(missing.not_compiled()),
    }
}
