//! Ties a simulation to one world, and lets that world's hooks find it.
//!
//! A resource would not do: `World::clear_entities` drops resources too.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::Entity;
use bevy_ecs::world::WorldId;
use tierra_core::sim::HostError;

type Departures = Arc<Mutex<Vec<Entity>>>;

/// The worlds that have a simulation, each with the id of its `Tracked`.
static CLAIMS: RwLock<Vec<(WorldId, Departures, ComponentId)>> = RwLock::new(Vec::new());

#[derive(Debug)]
pub(crate) struct Claim {
    world: WorldId,
    departures: Departures,
}

impl Claim {
    pub fn new(world: WorldId, tracked: ComponentId) -> Result<Self, HostError> {
        let mut claims = CLAIMS.write().unwrap_or_else(PoisonError::into_inner);
        if claims.iter().any(|claim| claim.0 == world) {
            return Err(HostError::WorldTaken);
        }
        let departures = Departures::default();
        claims.push((world, departures.clone(), tracked));
        Ok(Self { world, departures })
    }

    #[inline]
    pub fn check(&self, world: WorldId) -> Result<(), HostError> {
        match world == self.world {
            true => Ok(()),
            false => Err(HostError::WrongWorld),
        }
    }

    pub fn take_departures(&self, out: &mut Vec<Entity>) {
        let departures = self.departures.lock();
        std::mem::swap(out, &mut departures.unwrap_or_else(PoisonError::into_inner));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = CLAIMS.write().unwrap_or_else(PoisonError::into_inner);
        claims.retain(|claim| claim.0 != self.world);
    }
}

/// Tells the simulation of `world`, if it has one, that `entity` is losing its anchor.
pub(crate) fn post_departure(world: WorldId, entity: Entity) {
    let claims = CLAIMS.read().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, departures, _)) = claims.iter().find(|claim| claim.0 == world) {
        let mut departures = departures.lock().unwrap_or_else(PoisonError::into_inner);
        departures.push(entity);
    }
}

/// The id of `Tracked` for the simulation of `world`, if it has one.
pub(crate) fn tracked_id(world: WorldId) -> Option<ComponentId> {
    let claims = CLAIMS.read().unwrap_or_else(PoisonError::into_inner);
    let claim = claims.iter().find(|claim| claim.0 == world);
    claim.map(|claim| claim.2)
}
