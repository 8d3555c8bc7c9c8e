use bevy_ecs::prelude::*;

use super::{COPIED, ItemStats, Items, PREFAB, Wear, kind_of, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(items: usize) -> [Entry<dyn Items>; 2] {
    [
        Entry::new(Host::Bevy, COPIED, move || build(items)),
        Entry::absent(Host::Bevy, PREFAB, "bevy cannot share a component"),
    ]
}

struct Copies {
    items: QueryState<(&'static mut Wear, &'static ItemStats)>,
    stats: QueryState<&'static mut ItemStats>,
    world: World,
}

fn build(items: usize) -> Box<dyn Items> {
    let mut world = World::new();
    for item in 0..items {
        world.spawn((Wear(0), ItemStats::of(kind_of(item), 0)));
    }
    let (items, stats) = (world.query(), world.query());
    Box::new(Copies {
        items,
        stats,
        world,
    })
}

impl Items for Copies {
    fn wear(&mut self) {
        let all = self.items.iter_mut(&mut self.world);
        all.for_each(|(mut wear, stats)| wear.add(stats));
    }

    fn rebalance(&mut self, revised: ItemStats) {
        self.stats.iter_mut(&mut self.world).for_each(|mut stats| {
            if stats.kind == revised.kind {
                *stats = revised;
            }
        });
    }
}

impl Subject for Copies {
    fn digest(&mut self) -> u64 {
        unordered(self.items.iter(&self.world).map(summary))
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
