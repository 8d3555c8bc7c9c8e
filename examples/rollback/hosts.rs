//! The few calls that differ between hecs and Bevy.

use tierra::agent::{Agent, AgentHost, Destination};
use tierra::bevy::bevy_ecs::{self, component::Component};
use tierra::host::{AgentStorage, PositionComponent};
use tierra::sim::Tracking;

#[derive(Clone, Copy, Component)]
pub struct Pos(pub [f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// The player whom a unit obeys.
#[derive(Clone, Copy, Component)]
pub struct Owner(pub usize);

/// The components that are the game's own, and so are the game's to rewind.
pub type Unit = (Pos, Owner);

pub type Hecs = tierra::hecs::Storage<Pos>;
pub type Bevy = tierra::bevy::Storage<Pos>;

pub trait Host: AgentHost + AgentStorage<Point = [f32; 2], World: Default> + Default {
    fn spawn(world: &mut Self::World, unit: Unit) -> Self::Entity;
    fn despawn(world: &mut Self::World, entity: Self::Entity);
    fn read(world: &Self::World, entity: Self::Entity) -> Option<Unit>;
    fn write(world: &mut Self::World, entity: Self::Entity, unit: Unit);
    fn enlist(world: &mut Self::World, entity: Self::Entity, agent: Agent, tracking: Tracking);
    fn send(world: &mut Self::World, entity: Self::Entity, to: Destination);
}

impl Host for Hecs {
    fn spawn(world: &mut Self::World, unit: Unit) -> Self::Entity {
        world.spawn(unit)
    }

    fn despawn(world: &mut Self::World, entity: Self::Entity) {
        _ = world.despawn(entity);
    }

    fn read(world: &Self::World, entity: Self::Entity) -> Option<Unit> {
        Some((
            *world.get::<&Pos>(entity).ok()?,
            *world.get::<&Owner>(entity).ok()?,
        ))
    }

    fn write(world: &mut Self::World, entity: Self::Entity, unit: Unit) {
        _ = world.insert(entity, unit);
    }

    fn enlist(world: &mut Self::World, entity: Self::Entity, agent: Agent, tracking: Tracking) {
        _ = world.insert(entity, (agent, tierra::hecs::Track(tracking)));
    }

    fn send(world: &mut Self::World, entity: Self::Entity, to: Destination) {
        _ = world.insert_one(entity, to);
    }
}

impl Host for Bevy {
    fn spawn(world: &mut Self::World, unit: Unit) -> Self::Entity {
        world.spawn(unit).id()
    }

    fn despawn(world: &mut Self::World, entity: Self::Entity) {
        world.despawn(entity);
    }

    fn read(world: &Self::World, entity: Self::Entity) -> Option<Unit> {
        Some((*world.get(entity)?, *world.get(entity)?))
    }

    fn write(world: &mut Self::World, entity: Self::Entity, unit: Unit) {
        world.entity_mut(entity).insert(unit);
    }

    fn enlist(world: &mut Self::World, entity: Self::Entity, agent: Agent, tracking: Tracking) {
        let parts = (
            tierra::bevy::Agent::from(agent),
            tierra::bevy::Track(tracking),
        );
        world.entity_mut(entity).insert(parts);
    }

    fn send(world: &mut Self::World, entity: Self::Entity, to: Destination) {
        (world.entity_mut(entity)).insert(tierra::bevy::Destination::from(to));
    }
}
