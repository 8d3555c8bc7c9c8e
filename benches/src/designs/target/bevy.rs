use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::system::SystemState;

use super::{Attacker, Battle, Beacon, FRAGMENTING, ID, NON_FRAGMENTING, Targeting};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(battle: Battle) -> [Entry<dyn Targeting>; 3] {
    // Leaving a `Vec` of sources takes a search, which only a small crowd can afford.
    let related = match battle.attackers / battle.targets {
        ..256 => by_relationship::<TargetsWithFew>,
        _ => by_relationship::<TargetsWithMany>,
    };
    [
        Entry::new(Host::Bevy, ID, move || by_id(battle)),
        Entry::absent(
            Host::Bevy,
            FRAGMENTING,
            "bevy's relationships never fragment",
        ),
        Entry::new(Host::Bevy, NON_FRAGMENTING, move || related(battle)),
    ]
}

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
#[relationship(relationship_target = TargetedByFew)]
struct TargetsWithFew(Entity);

#[derive(Component)]
#[relationship_target(relationship = TargetsWithFew)]
struct TargetedByFew(Vec<Entity>);

#[derive(Component)]
#[relationship(relationship_target = TargetedByMany)]
struct TargetsWithMany(Entity);

#[derive(Component)]
#[relationship_target(relationship = TargetsWithMany)]
struct TargetedByMany(EntityHashSet);

/// What both designs share. `L` is the component that names the target.
struct Field<L: Component> {
    battle: Battle,
    linked: QueryState<(&'static mut Attacker, &'static L)>,
    world: World,
    attackers: Vec<Entity>,
    targets: Vec<Entity>,
}

impl<L: Component> Field<L> {
    fn new(battle: Battle, link: fn(Entity) -> L) -> Self {
        let mut world = World::new();
        let targets = (0..battle.targets).map(|index| world.spawn(Beacon::of(index)).id());
        let targets: Vec<Entity> = targets.collect();
        let attackers = (0..battle.attackers).map(|index| {
            let target = targets[battle.first_target(index)];
            world.spawn((Attacker::of(index), link(target))).id()
        });
        let (attackers, linked) = (attackers.collect(), world.query());
        Self {
            battle,
            linked,
            world,
            attackers,
            targets,
        }
    }

    fn digest(&mut self) -> u64 {
        unordered(self.linked.iter(&self.world).map(|(one, _)| one.hash()))
    }
}

type Following<L> = (
    Query<'static, 'static, (&'static mut Attacker, &'static L)>,
    Query<'static, 'static, &'static Beacon>,
);

fn follow<L: Component>(
    system: &mut SystemState<Following<L>>,
    world: &mut World,
    target: impl Fn(&L) -> Entity,
) {
    let (mut attackers, beacons) = system.get_mut(world).expect("queries are always valid");
    attackers.iter_mut().for_each(|(mut attacker, link)| {
        if let Ok(beacon) = beacons.get(target(link)) {
            attacker.follow(*beacon);
        }
    });
}

struct ById {
    field: Field<Target>,
    following: SystemState<Following<Target>>,
    links: QueryState<&'static mut Target>,
}

fn by_id(battle: Battle) -> Box<dyn Targeting> {
    let mut field = Field::new(battle, Target);
    let (following, links) = (SystemState::new(&mut field.world), field.world.query());
    Box::new(ById {
        field,
        following,
        links,
    })
}

impl Targeting for ById {
    fn follow(&mut self) {
        follow(&mut self.following, &mut self.field.world, |link| link.0);
    }

    fn retarget(&mut self, picks: Picks) {
        let field = &mut self.field;
        let mut links = self.links.query_mut(&mut field.world);
        for pick in picks {
            let link = links.get_mut(field.attackers[pick.index]);
            link.expect("it is alive").0 = field.targets[field.battle.next_target(pick)];
        }
    }

    fn threat_to(&mut self, target: usize) -> u64 {
        let wanted = self.field.targets[target];
        let all = self.field.linked.iter(&self.field.world);
        all.map(|(one, link)| one.threat_if(link.0 == wanted)).sum()
    }
}

impl Subject for ById {
    fn digest(&mut self) -> u64 {
        self.follow();
        self.field.digest()
    }

    fn tables(&self) -> Option<usize> {
        self.field.world.occupied_tables()
    }
}

struct ByRelationship<R: Relationship> {
    field: Field<R>,
    following: SystemState<Following<R>>,
    powers: QueryState<&'static Attacker>,
}

fn by_relationship<R: Relationship>(battle: Battle) -> Box<dyn Targeting> {
    let mut field = Field::new(battle, R::from);
    let (following, powers) = (SystemState::new(&mut field.world), field.world.query());
    Box::new(ByRelationship {
        field,
        following,
        powers,
    })
}

impl<R: Relationship> Targeting for ByRelationship<R> {
    fn follow(&mut self) {
        follow(&mut self.following, &mut self.field.world, R::get);
    }

    fn retarget(&mut self, picks: Picks) {
        let field = &mut self.field;
        for pick in picks {
            let link = R::from(field.targets[field.battle.next_target(pick)]);
            field
                .world
                .entity_mut(field.attackers[pick.index])
                .insert(link);
        }
        field.world.clear_trackers();
    }

    fn threat_to(&mut self, target: usize) -> u64 {
        let world = &self.field.world;
        let sources = world.get::<R::RelationshipTarget>(self.field.targets[target]);
        sources.map_or(0, |sources| {
            let found = self.powers.iter_many(world, sources.iter()).flatten();
            found.map(|attacker| u64::from(attacker.power)).sum()
        })
    }
}

impl<R: Relationship> Subject for ByRelationship<R> {
    fn digest(&mut self) -> u64 {
        self.follow();
        self.field.digest()
    }

    fn tables(&self) -> Option<usize> {
        self.field.world.occupied_tables()
    }
}
