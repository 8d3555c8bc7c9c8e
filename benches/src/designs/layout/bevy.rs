use bevy_ecs::prelude::*;

use super::{Character, InCombat, Layout, SHAPES, Shape, Sheet, Stats, score, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Layout>; 3] {
    SHAPES.map(|(shape, name)| Entry::new(Host::Bevy, name, move || build(shape, entities)))
}

/// On the entity that has the stats: the entity that has the sheet.
#[derive(Component)]
struct SheetOn(Entity);

struct Characters {
    shape: Shape,
    large: QueryState<&'static mut Character>,
    stats: QueryState<&'static mut Stats>,
    split: QueryState<(&'static Stats, &'static Sheet)>,
    apart: QueryState<(&'static Stats, &'static SheetOn)>,
    sheets: QueryState<&'static Sheet>,
    world: World,
    handles: Vec<Entity>,
}

fn build(shape: Shape, entities: usize) -> Box<dyn Layout> {
    let mut world = World::new();
    let characters = (0..entities).map(Character::of);
    let handles = characters.map(|character @ Character { stats, sheet }| match shape {
        Shape::Large => world.spawn(character).id(),
        Shape::Split => world.spawn((stats, sheet)).id(),
        Shape::Apart => {
            let sheet = world.spawn(sheet).id();
            world.spawn((stats, SheetOn(sheet))).id()
        }
    });
    Box::new(Characters {
        shape,
        handles: handles.collect(),
        large: world.query(),
        stats: world.query(),
        split: world.query(),
        apart: world.query(),
        sheets: world.query(),
        world,
    })
}

impl Layout for Characters {
    fn regenerate(&mut self) {
        match self.shape {
            Shape::Large => {
                let all = self.large.iter_mut(&mut self.world);
                all.for_each(|mut character| character.stats.regenerate());
            }
            Shape::Split | Shape::Apart => {
                let all = self.stats.iter_mut(&mut self.world);
                all.for_each(|mut stats| stats.regenerate());
            }
        }
    }

    fn inspect(&mut self, picks: Picks) -> u64 {
        let picked = picks.map(|pick| self.handles[pick.index]);
        match self.shape {
            Shape::Large => {
                let found = self.large.iter_many(&self.world, picked).flatten();
                found.map(|one| score(&one.stats, &one.sheet)).sum()
            }
            Shape::Split => {
                let found = self.split.iter_many(&self.world, picked).flatten();
                found.map(|(stats, sheet)| score(stats, sheet)).sum()
            }
            Shape::Apart => {
                let sheets = self.sheets.query(&self.world);
                let found = self.apart.iter_many(&self.world, picked).flatten();
                found
                    .filter_map(|(stats, on)| Some(score(stats, sheets.get(on.0).ok()?)))
                    .sum()
            }
        }
    }

    fn tag(&mut self, picks: Picks) {
        for pick in picks {
            let mut entity = self.world.entity_mut(self.handles[pick.index]);
            if pick.lap % 2 == 0 {
                entity.insert(InCombat);
            } else {
                entity.remove::<InCombat>();
            }
        }
        self.world.clear_trackers();
    }
}

impl Subject for Characters {
    fn digest(&mut self) -> u64 {
        let mut large = self.world.query::<(&Character, Has<InCombat>)>();
        let mut small = self.world.query::<(&Stats, Has<InCombat>)>();
        let large = large.iter(&self.world).map(|(one, tag)| (&one.stats, tag));
        let all = large.chain(small.iter(&self.world));
        unordered(all.map(|(stats, tag)| summary(stats, tag)))
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
