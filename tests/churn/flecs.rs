//! flecs's calls, each of them both at once and deferred.

use tierra::flecs::flecs_ecs::{self, prelude::*};
use tierra::flecs::prelude::*;

use crate::hosts::{Flecs, Pos};
use crate::model::{Effect, Effect::*, Orders, play};

type Call = crate::model::Call<Flecs>;

#[derive(Component)]
struct Tag;

/// Picks out the entities of one bulk operation.
#[derive(Component)]
struct Chosen;

fn each(name: &'static str, effect: Effect, body: fn(EntityView<'_>, Orders)) -> Call {
    Call::each(name, effect, move |world, it, orders| {
        body(world.entity_from_id(it), orders)
    })
}

fn deferred(Call { name, effect, body }: Call) -> Call {
    let body = Box::new(move |world: &mut World, entities: &[_], orders| {
        world.clone().defer(|| body(world, entities, orders))
    });
    Call { name, effect, body }
}

fn sort(world: &mut World, _: &[Entity], orders: Orders) {
    let by_x = |_, a: &Pos, _, b: &Pos| a.0[0].total_cmp(&b.0[0]) as i32;
    let by_y = |_, a: &Pos, _, b: &Pos| a.0[1].total_cmp(&b.0[1]) as i32;
    let mut builder = world.query::<&Pos>();
    let sorted = match orders.goal[0] % 2 {
        0 => builder.order_by::<Pos>(by_x).build(),
        _ => builder.order_by::<Pos>(by_y).build(),
    };
    sorted.each(|_| {});
}

#[rustfmt::skip]
fn calls() -> Vec<Call> {
    vec![
        each("add", Nothing, |it, _| _ = it.add(Tag)),
        each("remove", Nothing, |it, _| _ = it.remove(Tag)),
        each("child_of", Nothing, |it, _| _ = it.child_of(it.world().entity())),
        each("remove a marker", Nothing, |it, _| _ = it.remove(FullTier)),
        each("add a marker", Nothing, |it, _| {
            if it.has(Tracked::id()) {
                it.add(FullTier);
            }
        }),
        Call::bulk("move a marker", Nothing, |world, entities, _| {
            let all = || entities.iter().map(|&it| world.entity_from_id(it)).filter(|it| it.has(Tracked::id()));
            if let (Some(from), Some(to)) = (all().find(|it| it.has(FullTier)), all().find(|it| !it.has(FullTier))) {
                from.remove(FullTier);
                to.add(FullTier);
            }
        }),
        Call::bulk("remove_all markers", Nothing, |world, _, _| world.remove_all(FullTier)),
        Call::bulk("remove_all statuses", Nothing, |world, _, _| world.remove_all(AgentStatus::id())),
        Call::bulk("remove_all tags", Nothing, |world, _, _| world.remove_all(Tag)),
        each("destruct", Despawn, |it, _| it.destruct()),
        Call::bulk("delete_entities_with", Despawn, |world, entities, _| {
            entities.iter().for_each(|&it| _ = world.entity_from_id(it).add(Chosen));
            world.delete_entities_with(Chosen);
        }),
        Call::bulk("destruct a parent", Despawn, |world, entities, _| {
            let parent = world.entity();
            entities.iter().for_each(|&it| _ = world.entity_from_id(it).child_of(parent));
            parent.destruct();
        }),
        each("clear", Empty, |it, _| it.clear()),
        Call::making("duplicate", Copy, |world, it| world.entity_from_id(it).duplicate(true).id()),
        each("disable_self", Enable(false), |it, _| _ = it.disable_self()),
        each("enable_self", Enable(true), |it, _| _ = it.enable_self()),
        each("remove Disabled", Enable(true), |it, _| _ = it.remove(flecs::Disabled::ID)),
        each("remove Tracked", Untrack, |it, _| _ = it.remove(Tracked::id())),
        each("set Track", Request, |it, orders| _ = it.set(Track(orders.tracking))),
        each("add Agent", InPlace(&MakeAgent), |it, _| _ = it.add(Agent::id())),
        each("remove and set Agent", MakeAgent, |it, _| _ = it.remove(Agent::id()).set(Agent::new())),
        each("remove Agent", UnmakeAgent, |it, _| _ = it.remove(Agent::id())),
        each("set Destination twice", Send, |it, orders| _ = it.set(Destination::new([0, 0])).set(Destination::new(orders.goal))),
        each("remove and set Destination", Send, |it, orders| _ = it.remove(Destination::id()).set(Destination::new(orders.goal))),
        each("assign Destination", InPlace(&Send), |it, orders| {
            if it.try_get::<&mut Destination>(|goal| *goal = Destination::new(orders.goal)).is_none() {
                it.set(Destination::new(orders.goal));
            }
        }),
        each("set and remove Destination", Stop, |it, orders| _ = it.set(Destination::new(orders.goal)).remove(Destination::id())),
    ]
}

#[test]
fn its_calls_agree_with_the_model() {
    let mut all = calls();
    all.extend(calls().into_iter().map(deferred));
    all.push(Call::bulk("order_by", Nothing, sort));
    play(&all);
}
