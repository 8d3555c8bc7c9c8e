//! Bevy's calls.

use tierra::bevy::bevy_ecs::{self, entity_disabling::Disabled, prelude::*};
use tierra::bevy::prelude::*;

use crate::hosts::{Ballast, Bevy, Pos};
use crate::model::{Effect, Effect::*, Orders, play};

type Call = crate::model::Call<Bevy>;

#[derive(Component, Clone)]
struct Tag;

#[derive(Component, Clone)]
#[require(Track)]
struct Npc;

fn direct(name: &'static str, effect: Effect, body: fn(EntityWorldMut<'_>, Orders)) -> Call {
    Call::each(name, effect, move |world, it, orders| {
        body(world.entity_mut(it), orders)
    })
}

fn queued(name: &'static str, effect: Effect, body: fn(EntityCommands<'_>, Orders)) -> Call {
    Call::bulk(name, effect, move |world, entities, orders| {
        entities
            .iter()
            .for_each(|&it| body(world.commands().entity(it), orders));
        world.flush();
    })
}

/// The position of the conformance suite is not one that Bevy clones by itself.
fn clone_by(name: &'static str, body: fn(&mut World, Entity) -> Entity) -> Call {
    Call::making(name, Copy, move |world, original| {
        let (clone, position) = (body(world, original), world.get::<Pos>(original).cloned());
        world.entity_mut(clone).insert(position.unwrap()).id()
    })
}

#[test]
#[rustfmt::skip]
fn its_calls_agree_with_the_model() {
    play(&[
        direct("insert", Nothing, |mut it, _| _ = it.insert((Tag, Ballast))),
        direct("remove", Nothing, |mut it, _| _ = it.remove::<(Tag, Ballast)>()),
        direct("require Track", Nothing, |mut it, _| {
            if it.contains::<Tracked<Pos>>() {
                it.insert(Npc).remove::<Npc>();
            }
        }),
        direct("take a marker", Nothing, |mut it, _| _ = it.take::<FullTier>()),
        Call::bulk("move a marker", Nothing, |world, entities, _| {
            let is_far = |it: EntityRef<'_>| it.contains::<Tracked<Pos>>() && !it.contains::<FullTier>();
            let to = entities.iter().find(|&&it| is_far(world.entity(it)));
            let marker = entities.iter().find_map(|&it| world.entity_mut(it).take::<FullTier>());
            _ = to.zip(marker).map(|(&to, marker)| world.entity_mut(to).insert(marker).id());
        }),
        direct("remove a status", Nothing, |mut it, _| _ = it.remove::<AgentStatus>()),
        direct("retain what matters", Nothing, |mut it, _| {
            if it.contains::<Tracked<Pos>>() {
                it.retain::<(Pos, Track, Tracked<Pos>, Agent, Destination, Disabled)>();
            }
        }),
        direct("despawn", Despawn, |it, _| it.despawn()),
        queued("queued despawn", Despawn, |mut it, _| it.despawn()),
        Call::bulk("despawn a parent", Despawn, |world, entities, _| {
            let parent = world.spawn_empty().add_children(entities).id();
            world.despawn(parent);
        }),
        direct("clear", Empty, |mut it, _| _ = it.clear()),
        queued("queued retain", Empty, |mut it, _| _ = it.retain::<Tag>()),
        clone_by("clone_and_spawn", |world, it| world.entity_mut(it).clone_and_spawn()),
        clone_by("queued clone", |world, it| {
            let clone = world.commands().entity(it).clone_and_spawn().id();
            world.flush();
            clone
        }),
        clone_by("clone onto an entity", |world, it| {
            let clone = world.spawn(Tag).id();
            world.entity_mut(it).clone_with_opt_out(clone, |_| {});
            clone
        }),
        direct("disable", Enable(false), |mut it, _| _ = it.insert(Disabled)),
        direct("enable", Enable(true), |mut it, _| _ = it.remove::<Disabled>()),
        queued("queued enable", Enable(true), |mut it, _| _ = it.remove::<Disabled>()),
        direct("take Tracked", Untrack, |mut it, _| _ = it.take::<Tracked<Pos>>()),
        queued("queued remove_with_requires", Untrack, |mut it, _| _ = it.remove_with_requires::<Tracked<Pos>>()),
        direct("insert Track", Request, |mut it, orders| _ = it.insert(Track(orders.tracking))),
        Call::bulk("insert_batch Track", Request, |world, entities, orders| {
            world.insert_batch(entities.iter().map(|&it| (it, Track(orders.tracking))));
        }),
        queued("insert_if_new Agent", MakeAgent, |mut it, _| _ = it.insert_if_new(Agent::new())),
        Call::bulk("insert_batch Agent", MakeAgent, |world, entities, _| world.insert_batch(entities.iter().map(|&it| (it, Agent::new())))),
        direct("take Agent", UnmakeAgent, |mut it, _| _ = it.take::<Agent>()),
        direct("entry Destination", Send, |mut it, orders| {
            let goal = || Destination::new(orders.goal);
            it.entry::<Destination>().and_modify(|mut old| *old = goal()).or_insert_with(goal);
        }),
        queued("queued remove and insert", Send, |mut it, orders| _ = it.remove::<Destination>().insert(Destination::new(orders.goal))),
        Call::each("move_components in", Send, |world, it, orders| _ = world.spawn(Destination::new(orders.goal)).move_components::<Destination>(it)),
        Call::each("clone_components in", Send, |world, it, orders| _ = world.spawn(Destination::new(orders.goal)).clone_components::<Destination>(it)),
        Call::each("move_components out", Stop, |world, it, _| {
            let heir = world.spawn_empty().id();
            world.entity_mut(it).move_components::<Destination>(heir);
        }),
        queued("queued insert and remove", Stop, |mut it, orders| _ = it.insert(Destination::new(orders.goal)).remove::<Destination>()),
    ]);
}
