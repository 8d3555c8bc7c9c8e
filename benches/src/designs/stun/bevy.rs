use bevy_ecs::prelude::*;

use super::{GEAR, Status, Stun, Stunned, becomes_stunned, starts_stunned};
use super::{SPARSE, TAG, TOGGLE, VALUE};
use crate::designs::Host;
use crate::designs::hosts::{Motion, Tables};
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Stun>; 4] {
    [
        Entry::new(Host::Bevy, TAG, move || tagged(Stunned, entities)),
        Entry::new(Host::Bevy, VALUE, move || valued(entities)),
        Entry::absent(Host::Bevy, TOGGLE, "bevy disables whole entities only"),
        Entry::new(Host::Bevy, SPARSE, move || tagged(SparseStunned, entities)),
    ]
}

/// Changes an entity's archetype, but leaves its row where it is.
#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct SparseStunned;

struct Movers<D> {
    design: D,
    world: World,
    handles: Vec<Entity>,
}

struct ByTag<T: Component> {
    tag: T,
    free: QueryState<&'static mut Motion, Without<T>>,
}

fn tagged<T: Component + Copy>(tag: T, entities: usize) -> Box<dyn Stun> {
    let mut world = World::new();
    let handles = (0..entities).map(|index| match starts_stunned(index) {
        true => world.spawn((Motion::of(index), GEAR, tag)).id(),
        false => world.spawn((Motion::of(index), GEAR)).id(),
    });
    let handles = handles.collect();
    let design = ByTag {
        tag,
        free: world.query_filtered(),
    };
    Box::new(Movers {
        design,
        world,
        handles,
    })
}

impl<T: Component + Copy> Stun for Movers<ByTag<T>> {
    fn tick(&mut self, flips: Picks) {
        for flip in flips {
            let mut entity = self.world.entity_mut(self.handles[flip.index]);
            if becomes_stunned(flip) {
                entity.insert(self.design.tag);
            } else {
                entity.remove::<T>();
            }
        }
        let free = self.design.free.iter_mut(&mut self.world);
        free.for_each(|mut motion| motion.advance(Motion::DT));
        self.world.clear_trackers();
    }
}

struct ByValue {
    statuses: QueryState<&'static mut Status>,
    all: QueryState<(&'static mut Motion, &'static Status)>,
}

fn valued(entities: usize) -> Box<dyn Stun> {
    let mut world = World::new();
    let handles = (0..entities).map(|index| {
        let stunned = starts_stunned(index);
        world
            .spawn((Motion::of(index), GEAR, Status { stunned }))
            .id()
    });
    let handles = handles.collect();
    let design = ByValue {
        statuses: world.query(),
        all: world.query(),
    };
    Box::new(Movers {
        design,
        world,
        handles,
    })
}

impl Stun for Movers<ByValue> {
    fn tick(&mut self, flips: Picks) {
        let mut statuses = self.design.statuses.query_mut(&mut self.world);
        for flip in flips {
            let status = statuses.get_mut(self.handles[flip.index]);
            status.expect("it is alive").stunned = becomes_stunned(flip);
        }
        let all = self.design.all.iter_mut(&mut self.world);
        all.for_each(|(mut motion, status)| status.advance(&mut motion));
        self.world.clear_trackers();
    }
}

impl<D> Subject for Movers<D> {
    fn digest(&mut self) -> u64 {
        unordered(
            self.world
                .query::<&Motion>()
                .iter(&self.world)
                .map(Motion::hash),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
