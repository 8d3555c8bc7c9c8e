use flecs_ecs::prelude::*;

use super::{GEAR, Status, Stun, Stunned, becomes_stunned, starts_stunned};
use super::{SPARSE, TAG, TOGGLE, VALUE};
use crate::designs::Host;
use crate::designs::hosts::flecs_access::Access;
use crate::designs::hosts::{Motion, Tables};
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Stun>; 4] {
    let kinds = [
        (Kind::Tag, TAG),
        (Kind::Value, VALUE),
        (Kind::Toggle, TOGGLE),
        (Kind::NonFragmenting, SPARSE),
    ];
    kinds.map(|(kind, name)| Entry::new(Host::Flecs, name, move || build(kind, entities)))
}

#[derive(Clone, Copy)]
enum Kind {
    Tag,
    Value,
    /// Stunning disables `Motion` itself, so that the system needs no further term.
    Toggle,
    NonFragmenting,
}

struct Movers {
    kind: Kind,
    free: Query<&'static mut Motion>,
    with_status: Query<(&'static mut Motion, &'static Status)>,
    // After the queries, which must drop first.
    world: World,
    handles: Vec<Entity>,
}

fn build(kind: Kind, entities: usize) -> Box<dyn Stun> {
    let world = World::new();
    match kind {
        Kind::Toggle => _ = world.component::<Motion>().add_trait::<flecs::CanToggle>(),
        Kind::NonFragmenting => {
            _ = world
                .component::<Stunned>()
                .add_trait::<flecs::DontFragment>()
        }
        Kind::Tag | Kind::Value => {}
    }
    let handles = (0..entities).map(|index| {
        let entity = world.entity().set(Motion::of(index)).set(GEAR);
        let stunned = starts_stunned(index);
        match kind {
            Kind::Tag | Kind::NonFragmenting => tag(entity, stunned),
            Kind::Value => _ = entity.set(Status { stunned }),
            Kind::Toggle => toggle(entity, stunned),
        }
        entity.id()
    });
    let handles = handles.collect();
    let free = match kind {
        Kind::Toggle => world.query().set_cached().build(),
        _ => world.query().without(Stunned::id()).set_cached().build(),
    };
    let with_status = world.query().set_cached().build();
    Box::new(Movers {
        kind,
        free,
        with_status,
        world,
        handles,
    })
}

fn tag(entity: EntityView, stunned: bool) {
    match stunned {
        true => entity.add(Stunned::id()),
        false => entity.remove(Stunned::id()),
    };
}

fn toggle(entity: EntityView, stunned: bool) {
    match stunned {
        true => entity.disable(Motion::id()),
        false => entity.enable(Motion::id()),
    };
}

impl Stun for Movers {
    fn tick(&mut self, flips: Picks) {
        let statuses = Access::new(&self.world);
        for flip in flips {
            let entity = self.world.entity_from_id(self.handles[flip.index]);
            let stunned = becomes_stunned(flip);
            match self.kind {
                Kind::Tag | Kind::NonFragmenting => tag(entity, stunned),
                Kind::Value => statuses.set(entity.id(), Status { stunned }),
                Kind::Toggle => toggle(entity, stunned),
            }
        }
        match self.kind {
            Kind::Value => self
                .with_status
                .each(|(motion, status)| status.advance(motion)),
            _ => self.free.each(|motion| motion.advance(Motion::DT)),
        }
    }
}

impl Subject for Movers {
    fn digest(&mut self) -> u64 {
        // By handle, because a query would skip the disabled components.
        let motions = Access::<Motion>::new(&self.world);
        let motions = self
            .handles
            .iter()
            .filter_map(|&entity| motions.get(entity));
        unordered(motions.map(|motion| motion.hash()))
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
