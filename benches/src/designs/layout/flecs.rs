use flecs_ecs::prelude::*;

use super::{Character, InCombat, Layout, SHAPES, Shape, Stats, score, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::hosts::flecs_access::Access;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Layout>; 3] {
    SHAPES.map(|(shape, name)| Entry::new(Host::Flecs, name, move || build(shape, entities)))
}

/// On the entity that has the stats: the entity that has the sheet.
#[derive(Component, Clone, Copy)]
struct SheetOn(Entity);

struct Characters {
    shape: Shape,
    large: Query<&'static mut Character>,
    stats: Query<&'static mut Stats>,
    // After the queries, which must drop first.
    world: World,
    handles: Vec<Entity>,
}

fn build(shape: Shape, entities: usize) -> Box<dyn Layout> {
    let world = World::new();
    let characters = (0..entities).map(Character::of);
    let handles = characters.map(|character @ Character { stats, sheet }| match shape {
        Shape::Large => world.entity().set(character).id(),
        Shape::Split => world.entity().set(stats).set(sheet).id(),
        Shape::Apart => {
            let sheet = world.entity().set(sheet).id();
            world.entity().set(stats).set(SheetOn(sheet)).id()
        }
    });
    let handles = handles.collect();
    let large = world.query().set_cached().build();
    let stats = world.query().set_cached().build();
    Box::new(Characters {
        shape,
        large,
        stats,
        world,
        handles,
    })
}

impl Layout for Characters {
    fn regenerate(&mut self) {
        match self.shape {
            Shape::Large => self.large.each(|character| character.stats.regenerate()),
            Shape::Split | Shape::Apart => self.stats.each(|stats| stats.regenerate()),
        }
    }

    fn inspect(&mut self, picks: Picks) -> u64 {
        let picked = picks.map(|pick| self.handles[pick.index]);
        let (stats, sheets) = (Access::new(&self.world), Access::new(&self.world));
        let both = |hot, cold| Some(score(&stats.get(hot)?, &sheets.get(cold)?));
        match self.shape {
            Shape::Large => {
                let all = Access::<Character>::new(&self.world);
                let found = picked.filter_map(|entity| all.get(entity));
                found.map(|one| score(&one.stats, &one.sheet)).sum()
            }
            Shape::Split => picked.filter_map(|entity| both(entity, entity)).sum(),
            Shape::Apart => {
                let links = Access::<SheetOn>::new(&self.world);
                picked
                    .filter_map(|entity| both(entity, links.get(entity)?.0))
                    .sum()
            }
        }
    }

    fn tag(&mut self, picks: Picks) {
        for pick in picks {
            let entity = self.world.entity_from_id(self.handles[pick.index]);
            if pick.lap % 2 == 0 {
                entity.add(InCombat::id());
            } else {
                entity.remove(InCombat::id());
            }
        }
    }
}

impl Subject for Characters {
    fn digest(&mut self) -> u64 {
        let mut hashes = Vec::new();
        let mut add = |entity: EntityView, stats: &Stats| {
            hashes.push(summary(stats, entity.has(InCombat::id())));
        };
        self.large
            .each_entity(|entity, one| add(entity, &one.stats));
        self.stats.each_entity(|entity, stats| add(entity, stats));
        unordered(hashes)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
