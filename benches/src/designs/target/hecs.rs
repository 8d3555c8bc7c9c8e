use hecs::{Entity, World};

use super::{Attacker, Battle, Beacon, FRAGMENTING, ID, NON_FRAGMENTING, Targeting};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(battle: Battle) -> [Entry<dyn Targeting>; 3] {
    [
        Entry::new(Host::Hecs, ID, move || build(battle)),
        Entry::absent(Host::Hecs, FRAGMENTING, "hecs has no relationships"),
        Entry::absent(Host::Hecs, NON_FRAGMENTING, "hecs has no relationships"),
    ]
}

struct Target(Entity);

struct ById {
    battle: Battle,
    world: World,
    attackers: Vec<Entity>,
    targets: Vec<Entity>,
}

fn build(battle: Battle) -> Box<dyn Targeting> {
    let mut world = World::new();
    let targets = (0..battle.targets).map(|index| world.spawn((Beacon::of(index),)));
    let targets: Vec<Entity> = targets.collect();
    let attackers = (0..battle.attackers).map(|index| {
        let target = targets[battle.first_target(index)];
        world.spawn((Attacker::of(index), Target(target)))
    });
    let attackers = attackers.collect();
    Box::new(ById {
        battle,
        world,
        attackers,
        targets,
    })
}

impl Targeting for ById {
    fn follow(&mut self) {
        let beacons = self.world.view::<&Beacon>();
        let mut all = self.world.query::<(&mut Attacker, &Target)>();
        all.iter().for_each(|(attacker, target)| {
            if let Some(beacon) = beacons.get(target.0) {
                attacker.follow(*beacon);
            }
        });
    }

    fn retarget(&mut self, picks: Picks) {
        let mut links = self.world.view_mut::<&mut Target>();
        for pick in picks {
            let link = links.get_mut(self.attackers[pick.index]);
            link.expect("it is alive").0 = self.targets[self.battle.next_target(pick)];
        }
    }

    fn threat_to(&mut self, target: usize) -> u64 {
        // As bits, because comparing handles field by field branches.
        let wanted = self.targets[target].to_bits();
        let all = self.world.query_mut::<(&Attacker, &Target)>().into_iter();
        all.map(|(one, link)| one.threat_if(link.0.to_bits() == wanted))
            .sum()
    }
}

impl Subject for ById {
    fn digest(&mut self) -> u64 {
        self.follow();
        unordered(
            self.world
                .query_mut::<&Attacker>()
                .into_iter()
                .map(Attacker::hash),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
