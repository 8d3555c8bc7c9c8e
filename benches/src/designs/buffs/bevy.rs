use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::system::SystemState;
use smallvec::SmallVec;

use super::{Buff, BuffList, Buffs, CHILDREN, LINKS, LIST, Owner, recruit};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(owners: usize) -> [Entry<dyn Buffs>; 3] {
    [
        Entry::new(Host::Bevy, LIST, move || lists(owners)),
        Entry::new(Host::Bevy, CHILDREN, move || related::<ChildOf>(owners)),
        Entry::new(Host::Bevy, LINKS, move || related::<BuffOf>(owners)),
    ]
}

/// The same mechanism as `ChildOf`, kept apart from the scene hierarchy and with inline sources.
#[derive(Component)]
#[relationship(relationship_target = Buffed)]
struct BuffOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = BuffOf, linked_spawn)]
struct Buffed(SmallVec<[Entity; 4]>);

fn digest(world: &mut World) -> u64 {
    let mut hashes: Vec<u64> = world
        .query::<&Owner>()
        .iter(world)
        .map(Owner::hash)
        .collect();
    hashes.extend(world.query::<&Buff>().iter(world).map(Buff::hash));
    let mut lists = world.query::<&BuffList>();
    hashes.extend(lists.iter(world).flat_map(|list| &list.0).map(Buff::hash));
    unordered(hashes)
}

type Spawn = fn(&mut World, (Owner, [Buff; 3])) -> Entity;

fn replace(world: &mut World, owners: &mut [Entity], picks: Picks, spawn: Spawn) {
    for pick in picks {
        world.despawn(owners[pick.index]);
        owners[pick.index] = spawn(world, recruit(pick.index, pick.lap + 1));
    }
    world.clear_trackers();
}

struct Lists {
    totals: QueryState<(&'static mut Owner, &'static BuffList)>,
    lists: QueryState<&'static mut BuffList>,
    world: World,
    owners: Vec<Entity>,
}

fn spawn_list(world: &mut World, (owner, buffs): (Owner, [Buff; 3])) -> Entity {
    world.spawn((owner, BuffList::new(buffs))).id()
}

fn lists(owners: usize) -> Box<dyn Buffs> {
    let mut world = World::new();
    let owners = (0..owners)
        .map(|index| spawn_list(&mut world, recruit(index, 0)))
        .collect();
    let (totals, lists) = (world.query(), world.query());
    Box::new(Lists {
        totals,
        lists,
        world,
        owners,
    })
}

impl Buffs for Lists {
    fn total(&mut self) {
        let all = self.totals.iter_mut(&mut self.world);
        all.for_each(|(mut owner, list)| owner.strength = list.total());
    }

    fn age(&mut self) {
        self.lists
            .iter_mut(&mut self.world)
            .for_each(|mut list| list.age());
    }

    fn replace(&mut self, picks: Picks) {
        replace(&mut self.world, &mut self.owners, picks, spawn_list);
    }
}

impl Subject for Lists {
    fn digest(&mut self) -> u64 {
        self.total();
        digest(&mut self.world)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}

type Totalling<Sources> = (
    Query<'static, 'static, (&'static mut Owner, &'static Sources)>,
    Query<'static, 'static, &'static Buff>,
);

struct Related<R: Relationship> {
    totalling: SystemState<Totalling<R::RelationshipTarget>>,
    buffs: QueryState<(Entity, &'static mut Buff, &'static R)>,
    ended: Vec<(Entity, (Buff, R))>,
    world: World,
    owners: Vec<Entity>,
}

fn spawn_related<R: Relationship>(world: &mut World, (owner, buffs): (Owner, [Buff; 3])) -> Entity {
    let sources = R::RelationshipTarget::spawn(bevy_ecs::spawn::SpawnIter(buffs.into_iter()));
    world.spawn((owner, sources)).id()
}

fn related<R: Relationship>(owners: usize) -> Box<dyn Buffs> {
    let mut world = World::new();
    let owners = (0..owners).map(|index| spawn_related::<R>(&mut world, recruit(index, 0)));
    Box::new(Related::<R> {
        owners: owners.collect(),
        totalling: SystemState::new(&mut world),
        buffs: world.query(),
        ended: Vec::new(),
        world,
    })
}

impl<R: Relationship> Buffs for Related<R> {
    fn total(&mut self) {
        let queries = self.totalling.get_mut(&mut self.world);
        let (mut owners, buffs) = queries.expect("queries are always valid");
        owners.iter_mut().for_each(|(mut owner, sources)| {
            let found = buffs.iter_many(sources.iter()).flatten();
            owner.strength = found.map(|buff| buff.power).sum();
        });
    }

    fn age(&mut self) {
        self.buffs
            .iter_mut(&mut self.world)
            .for_each(|(entity, mut buff, owner)| {
                if let Some(next) = buff.age() {
                    self.ended.push((entity, (next, R::from(owner.get()))));
                }
            });
        for (entity, next) in self.ended.drain(..) {
            self.world.despawn(entity);
            self.world.spawn(next);
        }
        self.world.clear_trackers();
    }

    fn replace(&mut self, picks: Picks) {
        replace(&mut self.world, &mut self.owners, picks, spawn_related::<R>);
    }
}

impl<R: Relationship> Subject for Related<R> {
    fn digest(&mut self) -> u64 {
        self.total();
        digest(&mut self.world)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
