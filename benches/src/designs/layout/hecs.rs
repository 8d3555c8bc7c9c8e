use hecs::{Entity, Satisfies, World};

use super::{Character, InCombat, Layout, SHAPES, Shape, Sheet, Stats, score, summary};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::{Picks, unordered};
use crate::designs::study::{Entry, Subject};

pub fn entries(entities: usize) -> [Entry<dyn Layout>; 3] {
    SHAPES.map(|(shape, name)| Entry::new(Host::Hecs, name, move || build(shape, entities)))
}

/// On the entity that has the stats: the entity that has the sheet.
struct SheetOn(Entity);

struct Characters {
    shape: Shape,
    world: World,
    handles: Vec<Entity>,
}

fn build(shape: Shape, entities: usize) -> Box<dyn Layout> {
    let mut world = World::new();
    let characters = (0..entities).map(Character::of);
    let handles = characters.map(|character @ Character { stats, sheet }| match shape {
        Shape::Large => world.spawn((character,)),
        Shape::Split => world.spawn((stats, sheet)),
        Shape::Apart => {
            let sheet = world.spawn((sheet,));
            world.spawn((stats, SheetOn(sheet)))
        }
    });
    let handles = handles.collect();
    Box::new(Characters {
        shape,
        world,
        handles,
    })
}

impl Layout for Characters {
    fn regenerate(&mut self) {
        match self.shape {
            Shape::Large => {
                let all = self.world.query_mut::<&mut Character>().into_iter();
                all.for_each(|character| character.stats.regenerate());
            }
            Shape::Split | Shape::Apart => {
                let all = self.world.query_mut::<&mut Stats>().into_iter();
                all.for_each(Stats::regenerate);
            }
        }
    }

    fn inspect(&mut self, picks: Picks) -> u64 {
        let picked = picks.map(|pick| self.handles[pick.index]);
        match self.shape {
            Shape::Large => {
                let all = self.world.view_mut::<&Character>();
                let found = picked.filter_map(|entity| all.get(entity));
                found.map(|one| score(&one.stats, &one.sheet)).sum()
            }
            Shape::Split => {
                let all = self.world.view_mut::<(&Stats, &Sheet)>();
                let found = picked.filter_map(|entity| all.get(entity));
                found.map(|(stats, sheet)| score(stats, sheet)).sum()
            }
            Shape::Apart => {
                let all = self.world.view::<(&Stats, &SheetOn)>();
                let sheets = self.world.view::<&Sheet>();
                let found = picked.filter_map(|entity| all.get(entity));
                found
                    .filter_map(|(stats, on)| Some(score(stats, sheets.get(on.0)?)))
                    .sum()
            }
        }
    }

    fn tag(&mut self, picks: Picks) {
        for pick in picks {
            let entity = self.handles[pick.index];
            if pick.lap % 2 == 0 {
                self.world
                    .insert_one(entity, InCombat)
                    .expect("it is alive");
            } else {
                self.world
                    .remove_one::<InCombat>(entity)
                    .expect("it was tagged");
            }
        }
    }
}

impl Subject for Characters {
    fn digest(&mut self) -> u64 {
        let mut large = self.world.query::<(&Character, Satisfies<&InCombat>)>();
        let mut small = self.world.query::<(&Stats, Satisfies<&InCombat>)>();
        let large = large.iter().map(|(character, tag)| (&character.stats, tag));
        unordered(
            large
                .chain(small.iter())
                .map(|(stats, tag)| summary(stats, tag)),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
