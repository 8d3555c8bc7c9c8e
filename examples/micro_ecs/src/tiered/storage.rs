//! `AgentStorage`: what the adapter does at the tick boundary.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use tierra_core::host::parts::Part;
use tierra_core::host::{AgentStorage, Anchor, Entities, PositionComponent, Presence, Rebin, Rows};
use tierra_core::sim::HostError;
use tierra_core::tier::Tier;

use super::{CoarseTier, DormantTier, FullTier, ReducedTier, Tracked};
use crate::ecs::{Component, Entity, Members, Stores, World};
use crate::short::Storage as Short;

/// The adapter. Programs name it through [`Sim`](super::Sim).
#[derive(Debug)]
pub struct Storage<P> {
    sender: Sender<Entity>,
    // The mutex is never locked. It makes the simulation `Sync`, so parallel systems can use it.
    departures: Mutex<Receiver<Entity>>,
    world: Option<u64>,
    position: PhantomData<P>,
}

impl<P> Default for Storage<P> {
    fn default() -> Self {
        let (sender, receiver) = channel();
        Self {
            sender,
            departures: Mutex::new(receiver),
            world: None,
            position: PhantomData,
        }
    }
}

impl<P> Storage<P> {
    pub(super) fn check(&self, world: &World) -> Result<(), HostError> {
        match self.world.is_none_or(|id| id == world.id()) {
            true => Ok(()),
            false => Err(HostError::WrongWorld),
        }
    }
}

// An insert or a remove fails only on a despawned entity, which needs neither.
impl<P: PositionComponent + Component> AgentStorage for Storage<P> {
    type World = World;
    type Entity = Entity;
    type Point = P::Point;

    fn to_bits(entity: Entity) -> u64 {
        entity.to_bits()
    }

    fn from_bits(bits: u64) -> Entity {
        Entity::from_bits(bits).expect("the bits came from `to_bits`")
    }

    fn set_part<T: Part>(world: &mut World, entity: Entity, part: Option<T>) {
        Short::<P>::set_part(world, entity, part);
    }

    fn with_part<T: Part, R>(
        world: &mut World,
        entity: Entity,
        body: impl FnOnce(&mut T) -> R,
    ) -> Option<R> {
        Short::<P>::with_part(world, entity, body)
    }

    fn list_part<T: Part>(world: &mut World) -> Vec<Entity> {
        Short::<P>::list_part::<T>(world)
    }

    fn access_position(
        world: &mut World,
        entity: Entity,
        new: Option<P::Point>,
    ) -> Option<P::Point> {
        Short::<P>::access_position(world, entity, new)
    }

    fn bind(&mut self, world: &mut World) -> Result<(), HostError> {
        self.world.get_or_insert(world.id());
        self.check(world)
    }

    // With this, a tick no longer asks about every entity. `Tracked` feeds it, which is why the
    // next three methods are overridden too.
    fn departures(&mut self, _: &mut World, out: &mut Vec<Entity>) {
        out.extend(
            self.departures
                .get_mut()
                .into_iter()
                .flat_map(|queue| queue.try_iter()),
        );
    }

    fn attach(&mut self, world: &mut World, entity: Entity) {
        Short::<P>::default().attach(world, entity);
        _ = world.insert(
            entity,
            Tracked {
                entity,
                departures: self.sender.clone(),
            },
        );
    }

    fn detach(&mut self, world: &mut World, entity: Entity) {
        _ = world.remove::<Tracked>(entity);
        Short::<P>::default().detach(world, entity);
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        match world.get::<Tracked>(entity) {
            Some(_) => Presence::Attached,
            None if world.contains(entity) => Presence::Detached,
            None => Presence::Gone,
        }
    }

    // It finds each store once, where the default does so for every entity.
    fn scan(&mut self, world: &mut World, rows: Rows, rebin: &mut Rebin<'_, Self>) {
        let mut stores = world.stores();
        let members = match rows {
            Rows::All => members::<Tracked>(&mut stores),
            Rows::Marked(Tier::Full) => members::<FullTier>(&mut stores),
            Rows::Marked(Tier::Reduced) => members::<ReducedTier>(&mut stores),
            Rows::Marked(Tier::Coarse) => members::<CoarseTier>(&mut stores),
            Rows::Marked(Tier::Dormant) => members::<DormantTier>(&mut stores),
        };
        show(&mut stores, members.entities().iter().copied(), rebin);
    }

    fn probe(
        &mut self,
        world: &mut World,
        entities: Entities<'_, Self>,
        rebin: &mut Rebin<'_, Self>,
    ) {
        show(&mut world.stores(), entities.iter(), rebin);
    }
}

const DISTINCT: &str = "the stores have different types";

fn members<'w, T: Component>(stores: &mut Stores<'w>) -> Members<'w> {
    stores.read::<T>().expect(DISTINCT).members
}

/// An ECS with tables would pass whole columns to `Rebin::table` instead.
fn show<P: PositionComponent + Component>(
    stores: &mut Stores<'_>,
    entities: impl Iterator<Item = Entity>,
    rebin: &mut Rebin<'_, Storage<P>>,
) {
    let positions = stores.read::<P>().expect(DISTINCT);
    let mut anchors = stores.write::<Anchor<P::Point>>().expect(DISTINCT);
    for entity in entities {
        match positions.get(entity).zip(anchors.get_mut(entity)) {
            Some((position, anchor)) => rebin.row(entity, position.position(), anchor),
            None => rebin.missing(entity),
        }
    }
}
