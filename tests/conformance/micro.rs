//! The micro ECS as a host: all that checking an adapter takes.

use std::ops::DerefMut;

use micro_ecs::ecs::{Component, Entity, World};
use micro_ecs::tiered::*;
use tierra::agent::{Agent, Destination};
use tierra::conformance::{Failures, Host, agents, check};
use tierra::host::{QuerySource, TierQuery};
use tierra::prelude::*;
use tierra::sim::HostError;

use crate::{Ballast, Pos};

pub(crate) struct Micro;

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    match component {
        Some(component) => world.insert(entity, component).unwrap(),
        None => world.remove(entity).unwrap(),
    };
}

impl Host for Micro {
    type Storage = Storage<Pos>;
    type Position = Pos;

    fn create() -> (World, Storage<Pos>) {
        Default::default()
    }

    fn spawn(world: &mut World, position: [f32; 3]) -> Entity {
        world.spawn((Pos(position),))
    }

    fn despawn(world: &mut World, entity: Entity) {
        world.despawn(entity).unwrap();
    }

    fn request(world: &mut World, entity: Entity, tracking: Tracking) {
        set(world, entity, Some(Track(tracking)));
    }

    fn set_position(world: &mut World, entity: Entity, position: Option<[f32; 3]>) {
        set(world, entity, position.map(Pos));
    }

    fn set_observer(world: &mut World, entity: Entity, observer: Option<(RealmId, Rings)>) {
        set(
            world,
            entity,
            observer.map(|(realm, rings)| TierObserver::in_realm(realm, rings)),
        );
    }

    fn set_ballast(world: &mut World, entity: Entity, present: bool) {
        set(world, entity, present.then_some(Ballast));
    }

    fn markers(world: &World, entity: Entity) -> TierSet {
        let markers = [
            world.get::<FullTier>(entity).map(|_| Tier::Full),
            world.get::<ReducedTier>(entity).map(|_| Tier::Reduced),
            world.get::<CoarseTier>(entity).map(|_| Tier::Coarse),
            world.get::<DormantTier>(entity).map(|_| Tier::Dormant),
        ];
        markers.into_iter().flatten().collect()
    }

    fn query<'w>(
        storage: &'w Storage<Pos>,
        world: &'w mut World,
    ) -> impl for<'a> TierQuery<Storage<Pos>, Item<'a>: DerefMut<Target = Pos> + Send + Sync> {
        QuerySource::<&mut Pos>::query(storage, world).unwrap()
    }
}

impl agents::Host for Micro {
    fn set_agent(world: &mut World, entity: Entity, agent: Option<Agent>) {
        set(world, entity, agent);
    }

    fn set_destination(world: &mut World, entity: Entity, goal: Option<Destination>) {
        set(world, entity, goal);
    }

    fn position_of(world: &World, entity: Entity) -> Option<[f32; 3]> {
        world.get::<Pos>(entity).map(|it| it.0)
    }

    fn status_of(world: &World, entity: Entity) -> Option<Status> {
        copy(world, entity)
    }

    fn duplicate(world: &mut World, entity: Entity) -> Entity {
        let clone = world.spawn((Pos([0.0; 3]),));
        set(world, clone, copy::<Agent>(world, entity));
        set(world, clone, copy::<Destination>(world, entity));
        set(world, clone, copy::<Status>(world, entity));
        clone
    }

    fn clear(world: &mut World) {
        world.clear();
    }
}

fn copy<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<T>(entity).cloned()
}

#[test]
fn agents_conform() -> Result<(), Failures> {
    agents::check::<Micro>()
}

#[test]
fn agents_do_the_same_on_more_threads() {
    crate::assert_same_agent_results::<Micro>();
}

#[test]
fn conforms() -> Result<(), Failures> {
    check::<Micro>()
}

#[test]
fn gives_the_same_results_on_more_threads() {
    crate::assert_same_results::<Micro>();
}

#[test]
fn filters_and_optional_parts_work_and_bad_borrows_are_refused() -> Result<(), SimError> {
    let (mut world, mut other) = (World::new(), World::new());
    let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [9.0; 2], 1.0)?, Sweep::Off)?;
    let dispatch = sim.dispatch("push", Rates::new().every(Tier::Full, 1))?;
    let plain = world.spawn((Pos([0.0; 3]), Track::default()));
    let fast = world.spawn((Pos([1.0; 3]), Track::default(), 5.0_f32));
    let heavy = world.spawn((Pos([2.0; 3]), Track::default(), Ballast));
    sim.tick(&mut world, 1.0)?;
    sim.query::<(&mut Pos, Option<&f32>, Without<Ballast>)>(&mut world, dispatch)?
        .par_for_each(|(pos, speed, ()), step| pos.0[0] += speed.unwrap_or(&1.0) * step.dt);
    assert_eq!(
        [plain, fast, heavy].map(|it| world.get::<Pos>(it).unwrap().0[0]),
        [1.0, 6.0, 2.0]
    );

    let aliased = sim.query::<(&mut Pos, &Pos)>(&mut world, dispatch).err();
    assert!(matches!(
        aliased,
        Some(SimError::Host(HostError::Refused(_)))
    ));
    assert_eq!(sim.tick(&mut other, 1.0), Err(HostError::WrongWorld.into()));
    Ok(())
}
