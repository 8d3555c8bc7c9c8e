//! `AgentStorage`: what the adapter does at the tick boundary.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use tierra_core::host::{
    AgentStorage, Anchor, Entities, MarkerChange, Newcomer, Observation, PositionComponent,
    Presence, Rebin, Rows,
};
use tierra_core::sim::HostError;
use tierra_core::tier::Tier;

use super::{CoarseTier, DormantTier, FullTier, InTier, ReducedTier, TierObserver, Track, Tracked};
use crate::ecs::{Component, Entity, Members, Stores, World};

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

    fn bind(&mut self, world: &mut World) -> Result<(), HostError> {
        self.world.get_or_insert(world.id());
        self.check(world)
    }

    fn newcomers(&mut self, world: &mut World, out: &mut Vec<Newcomer<Self>>) {
        for (entity, track) in world.view::<Track>().iter() {
            out.push(Newcomer::new(
                entity,
                world.get(entity).map(P::position),
                track.0,
            ));
        }
    }

    fn departures(&mut self, _: &mut World, out: &mut Vec<Entity>) {
        out.extend(
            self.departures
                .get_mut()
                .into_iter()
                .flat_map(|queue| queue.try_iter()),
        );
    }

    fn attach(&mut self, world: &mut World, entity: Entity) {
        _ = world.remove::<Track>(entity);
        _ = world.insert(entity, Anchor::<P::Point>::default());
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
        _ = world.remove::<Anchor<P::Point>>(entity);
        Tier::ALL
            .into_iter()
            .for_each(|tier| set_marker(world, entity, tier, false));
    }

    fn presence(&self, world: &World, entity: Entity) -> Presence {
        match world.get::<Tracked>(entity) {
            Some(_) => Presence::Attached,
            None if world.contains(entity) => Presence::Detached,
            None => Presence::Gone,
        }
    }

    fn mark(&mut self, world: &mut World, changes: &[MarkerChange<Entity>]) {
        for change in changes {
            change
                .from
                .inspect(|&tier| set_marker(world, change.entity, tier, false));
            change
                .to
                .inspect(|&tier| set_marker(world, change.entity, tier, true));
        }
    }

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

    fn observers(&mut self, world: &mut World, out: &mut Vec<Observation<Self>>) {
        for (entity, observer) in world.view::<TierObserver>().iter() {
            let position = world.get(entity).map(P::position);
            out.push(Observation::new(
                entity,
                position,
                observer.rings,
                observer.realm,
            ));
        }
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

fn set_marker(world: &mut World, entity: Entity, tier: Tier, present: bool) {
    fn set<const TIER: u8>(world: &mut World, entity: Entity, present: bool) {
        _ = match present {
            true => world.insert(entity, InTier::<TIER>(())),
            false => world.remove(entity),
        };
    }
    [set::<0>, set::<1>, set::<2>, set::<3>][tier as usize](world, entity, present);
}
