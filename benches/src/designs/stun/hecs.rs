use hecs::{Entity, Without, World};

use super::{GEAR, Status, Stun, Stunned, becomes_stunned, starts_stunned};
use super::{SPARSE, TAG, TOGGLE, VALUE};
use crate::designs::Host;
use crate::designs::hosts::{Motion, Tables};
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Stun>; 4] {
    [
        Entry::new(Host::Hecs, TAG, move || build(Kind::Tag, entities)),
        Entry::new(Host::Hecs, VALUE, move || build(Kind::Value, entities)),
        Entry::absent(Host::Hecs, TOGGLE, "hecs cannot disable a component"),
        Entry::absent(Host::Hecs, SPARSE, "hecs has only table storage"),
    ]
}

#[derive(Clone, Copy)]
enum Kind {
    Tag,
    Value,
}

struct Movers {
    kind: Kind,
    world: World,
    handles: Vec<Entity>,
}

fn build(kind: Kind, entities: usize) -> Box<dyn Stun> {
    let mut world = World::new();
    let handles = (0..entities).map(|index| {
        let (motion, stunned) = (Motion::of(index), starts_stunned(index));
        match kind {
            Kind::Tag if stunned => world.spawn((motion, GEAR, Stunned)),
            Kind::Tag => world.spawn((motion, GEAR)),
            Kind::Value => world.spawn((motion, GEAR, Status { stunned })),
        }
    });
    let handles = handles.collect();
    Box::new(Movers {
        kind,
        world,
        handles,
    })
}

impl Movers {
    fn tick_tags(&mut self, flips: Picks) {
        for flip in flips {
            let entity = self.handles[flip.index];
            if becomes_stunned(flip) {
                self.world.insert_one(entity, Stunned).expect("it is alive");
            } else {
                self.world
                    .remove_one::<Stunned>(entity)
                    .expect("it was stunned");
            }
        }
        let all = self
            .world
            .query_mut::<Without<&mut Motion, &Stunned>>()
            .into_iter();
        all.for_each(|motion| motion.advance(Motion::DT));
    }

    fn tick_values(&mut self, flips: Picks) {
        let mut statuses = self.world.view_mut::<&mut Status>();
        for flip in flips {
            let status = statuses.get_mut(self.handles[flip.index]);
            status.expect("it is alive").stunned = becomes_stunned(flip);
        }
        let all = self.world.query_mut::<(&mut Motion, &Status)>().into_iter();
        all.for_each(|(motion, status)| status.advance(motion));
    }
}

impl Stun for Movers {
    fn tick(&mut self, flips: Picks) {
        match self.kind {
            Kind::Tag => self.tick_tags(flips),
            Kind::Value => self.tick_values(flips),
        }
    }
}

impl Subject for Movers {
    fn digest(&mut self) -> u64 {
        unordered(
            self.world
                .query_mut::<&Motion>()
                .into_iter()
                .map(Motion::hash),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
