//! Each ECS as a host of the conformance suite and the soak.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod micro;

#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::host::PositionComponent;

#[cfg(feature = "bevy")]
pub(crate) use self::bevy::Bevy;
#[cfg(feature = "flecs")]
pub(crate) use self::flecs::Flecs;
#[cfg(feature = "hecs")]
pub(crate) use self::hecs::Hecs;
pub(crate) use micro::Micro;

#[derive(Clone)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub(crate) struct Pos(pub [f32; 3]);

impl PositionComponent for Pos {
    type Point = [f32; 3];

    fn position(&self) -> [f32; 3] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 3]) {
        self.0 = point;
    }
}

pub(crate) struct Ballast;
