use hecs::World;

use super::{COPIED, ItemStats, Items, PREFAB, Wear, kind_of, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(items: usize) -> [Entry<dyn Items>; 2] {
    [
        Entry::new(Host::Hecs, COPIED, move || build(items)),
        Entry::absent(Host::Hecs, PREFAB, "hecs cannot share a component"),
    ]
}

struct Copies(World);

fn build(items: usize) -> Box<dyn Items> {
    let mut world = World::new();
    for item in 0..items {
        world.spawn((Wear(0), ItemStats::of(kind_of(item), 0)));
    }
    Box::new(Copies(world))
}

impl Items for Copies {
    fn wear(&mut self) {
        let all = self.0.query_mut::<(&mut Wear, &ItemStats)>().into_iter();
        all.for_each(|(wear, stats)| wear.add(stats));
    }

    fn rebalance(&mut self, revised: ItemStats) {
        let all = self.0.query_mut::<&mut ItemStats>().into_iter();
        all.for_each(|stats| {
            if stats.kind == revised.kind {
                *stats = revised;
            }
        });
    }
}

impl Subject for Copies {
    fn digest(&mut self) -> u64 {
        unordered(
            self.0
                .query_mut::<(&Wear, &ItemStats)>()
                .into_iter()
                .map(summary),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.0.occupied_tables()
    }
}
