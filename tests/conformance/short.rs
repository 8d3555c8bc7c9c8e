//! The micro ECS's short adapter as a host. It has the components of the fast one.

use std::ops::DerefMut;

use micro_ecs::ecs::{Entity, World};
use micro_ecs::short::Storage;
use tierra::agent::{Agent, Destination};
use tierra::conformance::{Host, agents};
use tierra::host::{QuerySource, TierQuery};
use tierra::prelude::*;

use crate::hosts::{Micro, Pos};

pub(crate) struct Short;

macro_rules! as_micro {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name($($argument: $type),*) $(-> $result)? {
            Micro::$name($($argument),*)
        }
    )*};
}

impl Host for Short {
    type Storage = Storage<Pos>;
    type Position = Pos;

    fn create() -> (World, Storage<Pos>) {
        Default::default()
    }

    as_micro! {
        spawn(world: &mut World, position: [f32; 3]) -> Entity;
        despawn(world: &mut World, entity: Entity);
        request(world: &mut World, entity: Entity, tracking: Tracking);
        set_position(world: &mut World, entity: Entity, position: Option<[f32; 3]>);
        set_observer(world: &mut World, entity: Entity, observer: Option<(RealmId, Rings)>);
        set_ballast(world: &mut World, entity: Entity, present: bool);
        markers(world: &World, entity: Entity) -> TierSet;
    }

    fn query<'w>(
        storage: &'w Storage<Pos>,
        world: &'w mut World,
    ) -> impl for<'a> TierQuery<Storage<Pos>, Item<'a>: DerefMut<Target = Pos> + Send + Sync> {
        QuerySource::<&mut Pos>::query(storage, world).unwrap()
    }
}

impl agents::Host for Short {
    const REPORTS_STRAYS: bool = true;

    as_micro! {
        set_agent(world: &mut World, entity: Entity, agent: Option<Agent>);
        set_destination(world: &mut World, entity: Entity, goal: Option<Destination>);
        take_destination(world: &mut World, entity: Entity) -> Option<Destination>;
        position_of(world: &World, entity: Entity) -> Option<[f32; 3]>;
        status_of(world: &World, entity: Entity) -> Option<Status>;
        duplicate(world: &mut World, entity: Entity) -> Entity;
        clear(world: &mut World);
    }
}
