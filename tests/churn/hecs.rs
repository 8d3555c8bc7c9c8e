//! hecs's calls.

use tierra::hecs::hecs::{CommandBuffer, Entity, Without, World};
use tierra::hecs::prelude::*;
use tierra::host::Anchor;

use crate::hosts::{Ballast, Hecs};
use crate::model::{Effect::*, Orders, play};

type Call = crate::model::Call<Hecs>;

fn buffered(
    body: impl Fn(&mut CommandBuffer, Entity, Orders),
) -> impl Fn(&mut World, &[Entity], Orders) {
    move |world, entities, orders| {
        let mut commands = CommandBuffer::new();
        entities
            .iter()
            .for_each(|&it| body(&mut commands, it, orders));
        commands.run_on(world);
    }
}

#[test]
#[rustfmt::skip]
fn its_calls_agree_with_the_model() {
    play(&[
        Call::each("insert_one", Nothing, |world, it, _| world.insert_one(it, Ballast).unwrap()),
        Call::each("remove_one", Nothing, |world, it, _| _ = world.remove_one::<Ballast>(it)),
        Call::each("remove a marker", Nothing, |world, it, _| _ = world.remove_one::<FullTier>(it)),
        Call::bulk("move a marker", Nothing, |world, entities, _| {
            let to = entities.iter().find(|&&it| world.satisfies::<Without<&Tracked, &FullTier>>(it));
            let marker = entities.iter().find_map(|&it| world.remove_one::<FullTier>(it).ok());
            _ = to.zip(marker).map(|(&to, marker)| world.insert_one(to, marker));
        }),
        Call::each("remove a status", Nothing, |world, it, _| _ = world.remove_one::<AgentStatus>(it)),
        Call::each("remove and insert Tracked", Nothing, |world, it, _| {
            _ = world.remove_one::<Tracked>(it).map(|tracked| world.insert_one(it, tracked));
        }),
        Call::each("despawn", Despawn, |world, it, _| world.despawn(it).unwrap()),
        Call::each("take and drop", Despawn, |world, it, _| drop(world.take(it))),
        Call::each("take to another world", Despawn, |world, it, _| {
            let mut abroad = World::new();
            abroad.spawn(world.take(it).unwrap());
        }),
        Call::bulk("buffered despawn", Despawn, buffered(|commands, it, _| commands.despawn(it))),
        Call::each("spawn_at", Empty, |world, it, _| world.spawn_at(it, (Ballast,))),
        Call::making("take there and back", Rehouse, |world, it| {
            let mut abroad = World::new();
            let visitor = abroad.spawn(world.take(it).unwrap());
            world.spawn(abroad.take(visitor).unwrap())
        }),
        Call::each("remove Tracked", Untrack, |world, it, _| _ = world.remove_one::<Tracked>(it)),
        Call::each("exchange Tracked", Untrack, |world, it, _| _ = world.exchange_one::<Tracked, _>(it, Ballast)),
        Call::each("remove the anchor", Untrack, |world, it, _| _ = world.remove_one::<Anchor<[f32; 3]>>(it)),
        Call::each("insert Track", Request, |world, it, orders| world.insert_one(it, Track(orders.tracking)).unwrap()),
        Call::bulk("buffered Track", Request, buffered(|commands, it, orders| commands.insert_one(it, Track(orders.tracking)))),
        Call::each("insert Agent", MakeAgent, |world, it, _| world.insert(it, (Agent::new(), Ballast)).unwrap()),
        Call::each("remove Agent", UnmakeAgent, |world, it, _| _ = world.remove_one::<Agent>(it)),
        Call::each("insert Destination", Send, |world, it, orders| world.insert_one(it, Destination::new(orders.goal)).unwrap()),
        Call::each("assign Destination", Send, |world, it, orders| {
            let assigned = world.get::<&mut Destination>(it).map(|mut goal| *goal = Destination::new(orders.goal));
            assigned.unwrap_or_else(|_| world.insert_one(it, Destination::new(orders.goal)).unwrap());
        }),
        Call::bulk("buffered remove and insert", Send, buffered(|commands, it, orders| {
            commands.remove_one::<Destination>(it);
            commands.insert_one(it, Destination::new(orders.goal));
        })),
        Call::each("exchange Destination", Stop, |world, it, _| _ = world.exchange_one::<Destination, _>(it, Ballast)),
    ]);
}
