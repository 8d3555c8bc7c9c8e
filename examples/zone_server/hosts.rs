//! The few lines that differ between one ECS and another.

use tierra::host::AgentStorage;
use tierra::prelude::*;
use tierra::sim::Sim;

use crate::npc::{Npc, Pos};

pub type World<H> = <<H as Host>::Storage as AgentStorage>::World;
pub type Entity<H> = <<H as Host>::Storage as AgentStorage>::Entity;

/// The server passes only live entities.
pub trait Host: Sized {
    type Storage: AgentStorage<World: Default> + Default + Sync;

    fn spawn_npc(world: &mut World<Self>, at: Pos, npc: Npc) -> Entity<Self>;
    fn spawn_player(world: &mut World<Self>, at: Pos, rings: Rings) -> Entity<Self>;
    fn despawn(world: &mut World<Self>, entity: Entity<Self>);
    fn position(world: &World<Self>, entity: Entity<Self>) -> Pos;
    fn set_position(world: &mut World<Self>, entity: Entity<Self>, at: Pos);
    fn with_npc<R>(
        world: &mut World<Self>,
        entity: Entity<Self>,
        edit: impl FnOnce(&mut Npc) -> R,
    ) -> Option<R>;
    fn run(
        sim: &Sim<Self::Storage>,
        world: &mut World<Self>,
        dispatch: Dispatch,
        system: impl Fn(&mut Pos, &mut Npc, Step<'_, Self::Storage>) + Sync,
    ) -> Result<(), SimError>;
}

/// Implements [`Host`] from the body of each call. The query reads the same on every ECS.
macro_rules! host {
    ($host:ident($world:ident, $entity:ident, $at:ident) {
        spawn_npc($npc:ident) => $spawn_npc:expr,
        spawn_player($rings:ident) => $spawn_player:expr,
        despawn => $despawn:expr,
        position => $position:expr,
        set_position => $set_position:expr,
        with_npc($edit:ident) => $with_npc:expr,
    }) => {
        use crate::npc::{Npc, Pos};

        pub struct $host;

        impl super::Host for $host {
            type Storage = Storage<Pos>;

            fn spawn_npc($world: &mut World, $at: Pos, $npc: Npc) -> Entity {
                $spawn_npc
            }
            fn spawn_player($world: &mut World, $at: Pos, $rings: Rings) -> Entity {
                $spawn_player
            }
            fn despawn($world: &mut World, $entity: Entity) {
                $despawn;
            }
            fn position($world: &World, $entity: Entity) -> Pos {
                $position
            }
            fn set_position($world: &mut World, $entity: Entity, $at: Pos) {
                $set_position;
            }
            fn with_npc<R>(
                $world: &mut World,
                $entity: Entity,
                $edit: impl FnOnce(&mut Npc) -> R,
            ) -> Option<R> {
                $with_npc
            }
            #[allow(unused_mut, reason = "Bevy lends guards, and the others references")]
            fn run(
                sim: &Sim<Pos>,
                world: &mut World,
                dispatch: Dispatch,
                system: impl Fn(&mut Pos, &mut Npc, Step<'_, Storage<Pos>>) + Sync,
            ) -> Result<(), SimError> {
                sim.query::<(&mut Pos, &mut Npc)>(world, dispatch)?
                    .par_for_each(|(mut at, mut npc), step| system(&mut at, &mut npc, step));
                Ok(())
            }
        }
    };
}

pub mod micro {
    use micro_ecs::ecs::{Entity, World};
    use micro_ecs::tiered::{Sim, Storage, TierObserver};
    use tierra::prelude::*;

    host!(Micro(world, entity, at) {
        spawn_npc(npc) => world.spawn((at, npc)),
        spawn_player(rings) => world.spawn((at, TierObserver::new(rings))),
        despawn => world.despawn(entity).unwrap(),
        position => *world.get(entity).unwrap(),
        set_position => *world.get_mut(entity).unwrap() = at,
        with_npc(edit) => world.get_mut(entity).map(edit),
    });
}

#[cfg(feature = "hecs")]
pub mod hecs {
    use tierra::hecs::hecs::{Entity, World};
    use tierra::hecs::{Storage, prelude::*};

    host!(Hecs(world, entity, at) {
        spawn_npc(npc) => world.spawn((at, npc)),
        spawn_player(rings) => world.spawn((at, TierObserver::new(rings))),
        despawn => world.despawn(entity).unwrap(),
        position => *world.get::<&Pos>(entity).unwrap(),
        set_position => *world.get::<&mut Pos>(entity).unwrap() = at,
        with_npc(edit) => world.query_one_mut::<&mut Npc>(entity).ok().map(edit),
    });
}

#[cfg(feature = "bevy")]
pub mod bevy {
    use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
    use tierra::bevy::bevy_ecs::prelude::{Component, Entity, World};
    use tierra::bevy::{Storage, prelude::*};

    // A game would derive these. Here the other hosts share the types.
    macro_rules! components {
        ($($component:ty),*) => {$(
            impl Component for $component {
                const STORAGE_TYPE: StorageType = StorageType::Table;
                type Mutability = Mutable;
            }
        )*};
    }

    components!(Pos, Npc);

    host!(Bevy(world, entity, at) {
        spawn_npc(npc) => world.spawn((at, npc)).id(),
        spawn_player(rings) => world.spawn((at, TierObserver::new(rings))).id(),
        despawn => world.despawn(entity),
        position => *world.get(entity).unwrap(),
        set_position => *world.get_mut(entity).unwrap() = at,
        with_npc(edit) => world.get_mut::<Npc>(entity).map(|mut npc| edit(&mut npc)),
    });
}

#[cfg(feature = "flecs")]
pub mod flecs {
    use tierra::flecs::flecs_ecs::prelude::*;
    use tierra::flecs::{Storage, prelude::*};

    host!(Flecs(world, entity, at) {
        spawn_npc(npc) => *world.entity().set(at).set(npc),
        spawn_player(rings) => *world.entity().set(at).set(TierObserver::new(rings)),
        despawn => world.entity_from_id(entity).destruct(),
        position => world.entity_from_id(entity).cloned::<&Pos>(),
        set_position => world.entity_from_id(entity).set(at),
        with_npc(edit) => world.entity_from_id(entity).try_get::<&mut Npc>(edit),
    });
}
