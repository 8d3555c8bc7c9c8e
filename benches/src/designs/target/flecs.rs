use flecs_ecs::prelude::*;

use super::{Attacker, Battle, Beacon, FRAGMENTING, ID, NON_FRAGMENTING, Targeting};
use crate::designs::Host;
use crate::designs::hosts::flecs_access::Access;
use crate::designs::hosts::{Tables, non_fragmenting_bytes};
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(battle: Battle) -> [Entry<dyn Targeting>; 3] {
    let entry = |kind, name| Entry::new(Host::Flecs, name, move || build(kind, battle));
    let Battle { attackers, targets } = battle;
    let bytes = non_fragmenting_bytes(targets.min(attackers), attackers + targets);
    [
        entry(Kind::Id, ID),
        entry(Kind::Fragmenting, FRAGMENTING),
        entry(Kind::NonFragmenting, NON_FRAGMENTING).needing(bytes),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Id,
    Fragmenting,
    NonFragmenting,
}

#[derive(Component, Clone, Copy)]
struct Target(Entity);

#[derive(Component)]
struct Targets;

struct Field {
    kind: Kind,
    battle: Battle,
    by_id: Query<(&'static mut Attacker, &'static Target)>,
    /// Every attacker. For the fragmenting design, its tables are grouped by target.
    all: Query<&'static mut Attacker>,
    // After the queries, which must drop first.
    world: World,
    attackers: Vec<Entity>,
    targets: Vec<Entity>,
}

fn build(kind: Kind, battle: Battle) -> Box<dyn Targeting> {
    let world = World::new();
    let relationship = world.component::<Targets>().add_trait::<flecs::Exclusive>();
    if kind == Kind::NonFragmenting {
        relationship.add_trait::<flecs::DontFragment>();
    }
    let targets = (0..battle.targets).map(|index| world.entity().set(Beacon::of(index)).id());
    let targets: Vec<Entity> = targets.collect();
    let attackers = (0..battle.attackers).map(|index| {
        let attacker = world.entity().set(Attacker::of(index));
        let target = targets[battle.first_target(index)];
        match kind {
            Kind::Id => attacker.set(Target(target)).id(),
            _ => attacker.add((Targets::id(), target)).id(),
        }
    });
    let attackers = attackers.collect();
    let by_id = world.query().set_cached().build();
    let all = match kind {
        Kind::Fragmenting => world.query().group_by(Targets::id()).set_cached().build(),
        _ => world.query().set_cached().build(),
    };
    Box::new(Field {
        kind,
        battle,
        by_id,
        all,
        world,
        attackers,
        targets,
    })
}

impl Targeting for Field {
    fn follow(&mut self) {
        let beacons = Access::<Beacon>::new(&self.world);
        match self.kind {
            Kind::Id => self.by_id.each(|(attacker, target)| {
                if let Some(beacon) = beacons.get(target.0) {
                    attacker.follow(beacon);
                }
            }),
            // A table has one target, so one lookup serves all of its rows.
            Kind::Fragmenting => self.all.run(|mut table| {
                while table.next() {
                    let target = self.world.get_alive(table.group_id());
                    if let Some(beacon) = beacons.get(target.id()) {
                        let mut attackers = table.field_mut::<Attacker>(0);
                        attackers
                            .as_mut_slice()
                            .iter_mut()
                            .for_each(|one| one.follow(beacon));
                    }
                }
            }),
            // A wildcard term would yield these one row at a time, which is slower still.
            Kind::NonFragmenting => self.all.each_entity(|entity, attacker| {
                let target = entity.target(Targets::id(), 0);
                if let Some(beacon) = target.and_then(|target| beacons.get(target.id())) {
                    attacker.follow(beacon);
                }
            }),
        }
    }

    fn retarget(&mut self, picks: Picks) {
        let links = Access::new(&self.world);
        for pick in picks {
            let attacker = self.attackers[pick.index];
            let target = self.targets[self.battle.next_target(pick)];
            match self.kind {
                Kind::Id => links.set(attacker, Target(target)),
                _ => {
                    _ = self
                        .world
                        .entity_from_id(attacker)
                        .add((Targets::id(), target))
                }
            }
        }
    }

    fn threat_to(&mut self, target: usize) -> u64 {
        let (wanted, mut threat) = (self.targets[target], 0);
        match self.kind {
            Kind::Id => self.by_id.each(|(attacker, link)| {
                threat += attacker.threat_if(link.0 == wanted);
            }),
            Kind::Fragmenting => {
                let group = self.all.set_group(wanted);
                group.each(|attacker| threat += u64::from(attacker.power));
            }
            Kind::NonFragmenting => {
                let attackers = Access::<Attacker>::new(&self.world);
                let wanted = self.world.entity_from_id(wanted);
                wanted.each_child_of(Targets::id(), |source| {
                    threat += attackers
                        .get(source.id())
                        .map_or(0, |one| u64::from(one.power));
                });
            }
        }
        threat
    }
}

impl Subject for Field {
    fn digest(&mut self) -> u64 {
        self.follow();
        let mut hashes = Vec::new();
        self.all.each(|attacker| hashes.push(attacker.hash()));
        unordered(hashes)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
