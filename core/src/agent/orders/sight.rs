//! What orders may see of the entities that they name, on any host.

use std::sync::Arc;

use super::order::{Order, Target};
use crate::agent::layout::Layout;
use crate::host::{AgentStorage, Presence};
use crate::ids::{EntityId, RealmId};
use crate::path::Goal;
use crate::sim::Sim;
use crate::space::{Neighbour, Sealed, Upkeep};
use crate::tile::{Bounds, Coord};

/// Farther out than any position, and finite as an `f32`.
const FAR: f64 = 1e30;

/// An entity that a query by category has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::agent) struct Sighted {
    pub tile: Coord,
    pub id: EntityId,
    pub handle: u64,
}

/// Hosts tell the simulation of a despawn at different moments, so whatever says that an entity is
/// there also asks the host.
pub(in crate::agent) trait Sight {
    /// The same target by its stable id, unless it exists and is not tracked.
    fn identify(&self, target: &Target) -> Target;

    /// The handle of an entity that is there.
    fn find(&self, id: EntityId) -> Option<u64>;

    /// Whether an entity that is not there may yet come from another simulation.
    #[cfg(feature = "serde")]
    fn has_neighbours(&self) -> bool;

    /// Whether the entity with this handle is there, and in any of these categories.
    fn is_in(&self, handle: u64, categories: u32) -> bool;

    /// The tile under an entity of the agents' realm.
    fn tile(&mut self, handle: u64) -> Option<Coord>;

    /// Whether queries by category show what is around this agent. If not, they will after the
    /// simulation's next tick.
    fn can_survey(&mut self, agent: u64) -> bool;

    /// Visits the entities in any of these categories that the latest tick saw in an area.
    fn survey(&self, categories: u32, area: Bounds, visit: &mut dyn FnMut(Sighted));

    /// Whether any entity in these categories is wanted. It asks about near ones first, and about
    /// all if none is wanted.
    fn any(&self, categories: u32, near: Coord, is_wanted: &mut dyn FnMut(Sighted) -> bool)
    -> bool;
}

pub(in crate::agent) struct HostSight<'a, S: AgentStorage> {
    pub sim: &'a mut Sim<S>,
    pub world: &'a mut S::World,
    pub layout: &'a Layout,
    pub realm: RealmId,
}

impl<S: AgentStorage> HostSight<'_, S> {
    fn is_attached(&self, entity: S::Entity) -> bool {
        self.sim.storage.presence(self.world, entity) == Presence::Attached
    }

    fn sighted(&self, it: &Neighbour<S>) -> Option<Sighted> {
        Some(Sighted {
            tile: self.layout.tile::<S::Point>(it.position())?,
            id: it.id(),
            handle: S::to_bits(it.entity()),
        })
    }

    /// The centre of a tile, with this value on the axes that tiles do not decide.
    fn centre(&self, tile: Coord, depth: f64) -> S::Point {
        self.layout.centre(tile, Sealed::narrow([depth; 3]))
    }
}

impl<S: AgentStorage> Sight for HostSight<'_, S> {
    fn identify(&self, target: &Target) -> Target {
        let Some(entity) = target.handle::<S::Entity>() else {
            return target.clone();
        };
        match self.sim.storage.presence(self.world, entity) {
            Presence::Gone => Target::Gone,
            Presence::Attached => self.sim.id(entity).map_or(target.clone(), Target::Id),
            Presence::Detached => target.clone(),
        }
    }

    fn find(&self, id: EntityId) -> Option<u64> {
        let entity = self.sim.entity(id).filter(|&it| self.is_attached(it));
        entity.map(S::to_bits)
    }

    #[cfg(feature = "serde")]
    fn has_neighbours(&self) -> bool {
        self.sim.shares_ids()
    }

    fn is_in(&self, handle: u64, categories: u32) -> bool {
        let own = self.sim.categories_of(handle);
        own.is_some_and(|it| it & categories != 0) && self.is_attached(S::from_bits(handle))
    }

    fn tile(&mut self, handle: u64) -> Option<Coord> {
        let realm = self.sim.tracked(handle)?.realm();
        realm.is_none_or(|it| it == self.realm).then_some(())?;
        self.layout.tile(self.sim.glance(self.world, handle)?)
    }

    fn can_survey(&mut self, agent: u64) -> bool {
        if self.sim.neighbours(self.realm).is_err() {
            // The realm exists, and the default upkeep is valid.
            _ = self.sim.enable_neighbours(self.realm, Upkeep::default());
        }
        self.sim.is_indexed(self.realm, agent)
    }

    fn survey(&self, categories: u32, area: Bounds, visit: &mut dyn FnMut(Sighted)) {
        let Ok(neighbours) = self.sim.neighbours(self.realm) else {
            return;
        };
        // Whatever the tiles' shape, the centres of those around the area enclose it, and the two
        // corners are the lowest and the highest of them.
        let around = area.grown(1);
        let (low, high) = (
            self.centre(around.min(), -FAR),
            self.centre(around.max(), FAR),
        );
        _ = (neighbours.in_categories(categories)).in_box(low, high, |it| {
            if let Some(it) = self.sighted(&it).filter(|it| area.contains(it.tile)) {
                visit(it);
            }
        });
    }

    fn any(
        &self,
        categories: u32,
        near: Coord,
        is_wanted: &mut dyn FnMut(Sighted) -> bool,
    ) -> bool {
        let Ok(neighbours) = self.sim.neighbours(self.realm) else {
            return false;
        };
        // Once one is wanted, all are, so that the query ends at the nearest.
        let mut has_found = false;
        let accept = |it: &Neighbour<S>| {
            has_found = has_found || self.sighted(it).is_some_and(&mut *is_wanted);
            has_found
        };
        let all = neighbours.in_categories(categories);
        _ = all.nearest_matching(self.centre(near, 0.0), None, accept);
        has_found
    }
}

/// The order with stable ids in place of handles, wherever the entities have them.
pub(in crate::agent) fn pinned(order: &Arc<Order>, sight: &dyn Sight) -> Arc<Order> {
    match order.has_handles() {
        true => Arc::new(order.map(Goal::clone, |it| sight.identify(it))),
        false => order.clone(),
    }
}
