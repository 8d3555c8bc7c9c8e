//! The shortest adapter: eight methods, for tiers and path agents alike. Start from a copy of it.
//!
//! It is correct, but each tick looks at every tracked entity. [`tiered`](crate::tiered) keeps its
//! components, and overrides the methods that are worth it.

use std::marker::PhantomData;

use tierra_core::agent::AgentHost;
use tierra_core::host::parts::Part;
use tierra_core::host::{
    AgentStorage, Anchor, Entities, PositionComponent, Presence, QuerySource, TierQuery,
};
use tierra_core::sim::HostError;

use crate::ecs::{Component, Entity, World};
use crate::tiered::Fetch;

/// A simulation over a [`World`] whose entities keep their position in a `P`.
pub type Sim<P> = tierra_core::sim::Sim<Storage<P>>;

/// The adapter.
#[derive(Debug)]
pub struct Storage<P>(PhantomData<P>);

impl<P> Default for Storage<P> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<P: PositionComponent + Component> AgentStorage for Storage<P> {
    type World = World;
    type Entity = Entity;
    type Point = P::Point;
    const REPORTS_DEPARTURES: bool = false;

    fn to_bits(entity: Entity) -> u64 {
        entity.to_bits()
    }

    fn from_bits(bits: u64) -> Entity {
        Entity::from_bits(bits).expect("the bits came from `to_bits`")
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        match world.get::<Anchor<P::Point>>(entity) {
            Some(_) => Presence::Attached,
            None if world.contains(entity) => Presence::Detached,
            None => Presence::Gone,
        }
    }

    fn set_part<T: Part>(world: &mut World, entity: Entity, part: Option<T>) {
        // Either call fails only on a despawned entity, which needs neither.
        _ = match part {
            Some(part) => world.insert(entity, part),
            None => world.remove(entity),
        };
    }

    fn with_part<T: Part, R>(
        world: &mut World,
        entity: Entity,
        body: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        world.get_mut(entity).map(body)
    }

    fn list_part<T: Part>(world: &mut World) -> Vec<Entity> {
        world.view::<T>().members.entities().to_vec()
    }

    fn access_position(
        world: &mut World,
        entity: Entity,
        new: Option<P::Point>,
    ) -> Option<P::Point> {
        let position = world.get_mut::<P>(entity)?;
        if let Some(point) = new {
            position.set_position(point);
        }
        Some(position.position())
    }
}

impl<P: PositionComponent + Component> AgentHost for Storage<P> {}

/// The query `Q`, borrowing a world's stores. Asking for the anchor too skips the entities that
/// have stopped being tracked since the tick began.
#[allow(missing_debug_implementations, reason = "views need not be `Debug`")]
pub struct Query<'w, Q: Fetch, P: PositionComponent>(
    <(Q, &'static Anchor<P::Point>) as Fetch>::Views<'w>,
);

impl<P: PositionComponent + Component, Q: Fetch> TierQuery<Storage<P>> for Query<'_, Q, P> {
    type Item<'a> = Q::Item<'a>;

    fn lend<R>(
        &mut self,
        entities: Entities<'_, Storage<P>>,
        borrower: impl FnOnce(Vec<Option<Q::Item<'_>>>) -> R,
    ) -> R {
        let entities: Vec<_> = entities.iter().collect();
        let items = <(Q, &Anchor<P::Point>)>::split(&mut self.0, &entities);
        borrower(items.into_iter().map(|it| Some(it?.0)).collect())
    }
}

// Optional: it gives users `sim.query::<Q>(..)`, where they would pass a query to `sim.run`.
impl<P: PositionComponent + Component, Q: Fetch> QuerySource<Q> for Storage<P> {
    type Query<'w> = Query<'w, Q, P>;

    fn query<'w>(&'w self, world: &'w mut World) -> Result<Query<'w, Q, P>, HostError> {
        let views = <(Q, &Anchor<P::Point>)>::borrow(&mut world.stores());
        let aliased = HostError::Refused("the query borrows a store that it writes");
        views.map(Query).or(Err(aliased))
    }
}
