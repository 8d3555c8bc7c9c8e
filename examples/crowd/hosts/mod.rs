//! The few lines that differ between one ECS and another.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod micro;

use tierra::host::AgentStorage;
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra_support::movingai::Map;

#[cfg(feature = "bevy")]
pub use self::bevy::Bevy;
#[cfg(feature = "flecs")]
pub use self::flecs::Flecs;
#[cfg(feature = "hecs")]
pub use self::hecs::Hecs;
pub use micro::Micro;

use crate::walker::{Pos, Walker};

pub trait Host {
    type World;
    type Entity: Copy + std::fmt::Debug + 'static;
    type Storage: AgentStorage<World = Self::World, Entity = Self::Entity> + Default;

    fn world() -> Self::World;
    fn spawn_walker(
        world: &mut Self::World,
        at: Pos,
        walker: Walker,
        tracking: Tracking,
    ) -> Self::Entity;
    fn spawn_observer(world: &mut Self::World, at: Pos, rings: Rings) -> Self::Entity;
    fn position(world: &Self::World, entity: Self::Entity) -> Pos;
    fn set_position(world: &mut Self::World, entity: Self::Entity, at: Pos);
    fn wander(
        sim: &Sim<Self::Storage>,
        world: &mut Self::World,
        dispatch: Dispatch,
        map: &Map,
    ) -> Result<(), SimError>;
}
