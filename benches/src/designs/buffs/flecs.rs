use flecs_ecs::prelude::*;

use super::{Buff, BuffList, Buffs, CHILDREN, LINKS, LIST, Owner, recruit};
use crate::designs::Host;
use crate::designs::hosts::flecs_access::Access;
use crate::designs::hosts::{Tables, non_fragmenting_bytes};
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(owners: usize) -> [Entry<dyn Buffs>; 3] {
    let entry = |kind, name| Entry::new(Host::Flecs, name, move || build(kind, owners));
    [
        entry(Kind::List, LIST),
        entry(Kind::Children, CHILDREN),
        entry(Kind::Links, LINKS).needing(non_fragmenting_bytes(owners, owners * 4)),
    ]
}

#[derive(Clone, Copy)]
enum Kind {
    List,
    Children,
    Links,
}

#[derive(Component)]
struct BuffOf;

struct Owners {
    kind: Kind,
    lists: Query<(&'static mut Owner, &'static mut BuffList)>,
    everyone: Query<&'static mut Owner>,
    buffs: Query<&'static mut Buff>,
    /// A table of children at a time, with their parent.
    families: Query<(&'static Buff, &'static mut Owner)>,
    ended: Vec<(Entity, Buff)>,
    /// `ChildOf` or `BuffOf`.
    relationship: Entity,
    // After the queries, which must drop first.
    world: World,
    owners: Vec<Entity>,
}

fn build(kind: Kind, owners: usize) -> Box<dyn Buffs> {
    let world = World::new();
    let relationship = match kind {
        Kind::List | Kind::Children => Entity::new(flecs::ChildOf::ID),
        Kind::Links => {
            let link = world.component::<BuffOf>().add_trait::<flecs::Exclusive>();
            let link = link.add_trait::<(flecs::OnDeleteTarget, flecs::Delete)>();
            link.add_trait::<flecs::DontFragment>().id()
        }
    };
    let lists = world.query().set_cached().build();
    let everyone = world.query().set_cached().build();
    let buffs = world.query().set_cached().build();
    let families = world.query().term_at(1).parent().set_cached().build();
    let mut all = Owners {
        families,
        kind,
        lists,
        everyone,
        buffs,
        ended: Vec::new(),
        relationship,
        world,
        owners: Vec::new(),
    };
    all.owners = (0..owners)
        .map(|index| all.spawn(recruit(index, 0)))
        .collect();
    Box::new(all)
}

impl Owners {
    fn spawn(&self, (owner, buffs): (Owner, [Buff; 3])) -> Entity {
        let owner = self.world.entity().set(owner);
        match self.kind {
            Kind::List => _ = owner.set(BuffList::new(buffs)),
            _ => buffs
                .into_iter()
                .for_each(|buff| self.cast(owner.id(), buff)),
        }
        owner.id()
    }

    // The component comes first. The other order would create a second table per parent.
    fn cast(&self, owner: Entity, buff: Buff) {
        self.world
            .entity()
            .set(buff)
            .add((self.relationship, owner));
    }
}

impl Buffs for Owners {
    fn total(&mut self) {
        match self.kind {
            Kind::List => self
                .lists
                .each(|(owner, list)| owner.strength = list.total()),
            Kind::Children => {
                self.everyone.each(|owner| owner.strength = 0);
                self.families
                    .each(|(buff, owner)| owner.strength += buff.power);
            }
            Kind::Links => {
                let buffs = Access::<Buff>::new(&self.world);
                self.everyone.each_entity(|entity, owner| {
                    owner.strength = 0;
                    entity.each_child_of(self.relationship, |buff| {
                        owner.strength += buffs.get(buff.id()).map_or(0, |buff| buff.power);
                    });
                });
            }
        }
    }

    fn age(&mut self) {
        if let Kind::List = self.kind {
            return self.lists.each(|(_, list)| list.age());
        }
        let mut ended = std::mem::take(&mut self.ended);
        self.buffs.each_entity(|entity, buff| {
            ended.extend(buff.age().map(|next| (entity.id(), next)));
        });
        for (entity, next) in ended.drain(..) {
            let entity = self.world.entity_from_id(entity);
            let owner = entity
                .target(self.relationship, 0)
                .expect("it has an owner");
            entity.destruct();
            self.cast(owner.id(), next);
        }
        self.ended = ended;
    }

    fn replace(&mut self, picks: Picks) {
        for pick in picks {
            self.world
                .entity_from_id(self.owners[pick.index])
                .destruct();
            self.owners[pick.index] = self.spawn(recruit(pick.index, pick.lap + 1));
        }
    }
}

impl Subject for Owners {
    fn digest(&mut self) -> u64 {
        self.total();
        let mut hashes = Vec::new();
        self.everyone.each(|owner| hashes.push(owner.hash()));
        self.buffs.each(|buff| hashes.push(buff.hash()));
        self.lists
            .each(|(_, list)| hashes.extend(list.0.iter().map(Buff::hash)));
        unordered(hashes)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
