use hecs::{Entity, World};

use super::{Buff, BuffList, Buffs, CHILDREN, LINKS, LIST, Owner, recruit};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(owners: usize) -> [Entry<dyn Buffs>; 3] {
    [
        Entry::new(Host::Hecs, LIST, move || build(owners)),
        Entry::absent(Host::Hecs, CHILDREN, "hecs has no hierarchy"),
        Entry::absent(Host::Hecs, LINKS, "hecs has no relationships"),
    ]
}

struct Lists {
    world: World,
    owners: Vec<Entity>,
}

fn spawn(world: &mut World, (owner, buffs): (Owner, [Buff; 3])) -> Entity {
    world.spawn((owner, BuffList::new(buffs)))
}

fn build(owners: usize) -> Box<dyn Buffs> {
    let mut world = World::new();
    let owners = (0..owners)
        .map(|index| spawn(&mut world, recruit(index, 0)))
        .collect();
    Box::new(Lists { world, owners })
}

impl Buffs for Lists {
    fn total(&mut self) {
        let all = self
            .world
            .query_mut::<(&mut Owner, &BuffList)>()
            .into_iter();
        all.for_each(|(owner, list)| owner.strength = list.total());
    }

    fn age(&mut self) {
        self.world
            .query_mut::<&mut BuffList>()
            .into_iter()
            .for_each(BuffList::age);
    }

    fn replace(&mut self, picks: Picks) {
        for pick in picks {
            let owner = &mut self.owners[pick.index];
            self.world.despawn(*owner).expect("it is alive");
            *owner = spawn(&mut self.world, recruit(pick.index, pick.lap + 1));
        }
    }
}

impl Subject for Lists {
    fn digest(&mut self) -> u64 {
        self.total();
        let all = self.world.query_mut::<(&Owner, &BuffList)>().into_iter();
        unordered(all.flat_map(|(owner, list)| list.0.iter().map(Buff::hash).chain([owner.hash()])))
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
