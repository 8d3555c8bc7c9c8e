use flecs_ecs::prelude::*;

use super::{COPIED, ItemStats, Items, KINDS, PREFAB, Wear, kind_of, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(items: usize) -> [Entry<dyn Items>; 2] {
    [
        Entry::new(Host::Flecs, COPIED, move || copied(items)),
        Entry::new(Host::Flecs, PREFAB, move || shared(items)),
    ]
}

struct Stock {
    items: Query<(&'static mut Wear, &'static ItemStats)>,
    copies: Query<&'static mut ItemStats>,
    // After the queries, which must drop first.
    world: World,
    /// One per kind, or none if the stats are copied.
    prefabs: Vec<Entity>,
}

fn stock(world: World, prefabs: Vec<Entity>) -> Box<dyn Items> {
    let items = world.query().set_cached().build();
    let copies = world.query().term_at(0).self_().set_cached().build();
    Box::new(Stock {
        items,
        copies,
        world,
        prefabs,
    })
}

fn copied(items: usize) -> Box<dyn Items> {
    let world = World::new();
    for item in 0..items {
        world
            .entity()
            .set(Wear(0))
            .set(ItemStats::of(kind_of(item), 0));
    }
    stock(world, Vec::new())
}

fn shared(items: usize) -> Box<dyn Items> {
    let world = World::new();
    world
        .component::<ItemStats>()
        .add_trait::<(flecs::OnInstantiate, flecs::Inherit)>();
    let prefabs = (0..KINDS).map(|kind| world.prefab().set(ItemStats::of(kind, 0)).id());
    let prefabs: Vec<Entity> = prefabs.collect();
    for item in 0..items {
        world.entity().set(Wear(0)).is_a(prefabs[kind_of(item)]);
    }
    stock(world, prefabs)
}

impl Items for Stock {
    fn wear(&mut self) {
        if self.prefabs.is_empty() {
            return self.items.each(|(wear, stats)| wear.add(stats));
        }
        // A table has one prefab, so its stats are read once, outside the loop.
        self.items.run(|mut table| {
            while table.next() {
                let stats = table.field::<ItemStats>(1)[0];
                let mut wears = table.field_mut::<Wear>(0);
                wears
                    .as_mut_slice()
                    .iter_mut()
                    .for_each(|wear| wear.add(&stats));
            }
        });
    }

    fn rebalance(&mut self, revised: ItemStats) {
        match self.prefabs.get(revised.kind as usize) {
            Some(&prefab) => _ = self.world.entity_from_id(prefab).set(revised),
            None => self.copies.each(|stats| {
                if stats.kind == revised.kind {
                    *stats = revised;
                }
            }),
        }
    }
}

impl Subject for Stock {
    fn digest(&mut self) -> u64 {
        let mut hashes = Vec::new();
        self.items
            .each(|(wear, stats)| hashes.push(summary((wear, stats))));
        unordered(hashes)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
