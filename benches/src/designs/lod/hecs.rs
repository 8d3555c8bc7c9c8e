use hecs::{Entity, World};
use tierra::hecs::prelude::*;

use super::land::{CellLists, Land, Window};
use super::{DT, Detail, LIST, Pace, Place, SCAN, TIERRA};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(land: Land) -> [Entry<dyn Detail>; 3] {
    [
        Entry::new(Host::Hecs, SCAN, move || build(land, |_| Method::Scan)),
        Entry::new(Host::Hecs, LIST, move || {
            build(land, |world| lists(land, world))
        }),
        Entry::new(Host::Hecs, TIERRA, move || {
            build(land, |world| tiers(land, world))
        }),
    ]
}

enum Method {
    Scan,
    Lists(CellLists<Entity>),
    Tiers(Box<Sim<Place>>, Dispatch),
}

struct Walkers {
    method: Method,
    world: World,
}

fn build(land: Land, method: impl FnOnce(&mut World) -> Method) -> Box<dyn Detail> {
    let mut world = World::new();
    for walker in land.walkers() {
        world.spawn(walker);
    }
    let method = method(&mut world);
    Box::new(Walkers { method, world })
}

fn lists(land: Land, world: &mut World) -> Method {
    let walkers = world.query_mut::<(Entity, &Place)>().into_iter();
    Method::Lists(CellLists::new(
        land,
        walkers.map(|(entity, place)| (entity, *place)),
    ))
}

fn tiers(land: Land, world: &mut World) -> Method {
    let walkers: Vec<Entity> = world.query_mut::<Entity>().into_iter().collect();
    let (sim, walk) = land.simulate(world, walkers.into_iter());
    Method::Tiers(Box::new(sim), walk)
}

impl Detail for Walkers {
    fn tick(&mut self, window: Window) {
        match &mut self.method {
            Method::Scan => {
                let all = self.world.query_mut::<(&mut Place, &Pace)>().into_iter();
                all.for_each(|(place, pace)| place.advance_if_in(window, pace));
            }
            Method::Lists(lists) => {
                let mut all = self.world.view_mut::<(&mut Place, &Pace)>();
                lists.tick(window, |entity| {
                    let (place, pace) = all.get_mut(entity).expect("it is alive");
                    place.advance(pace, DT)
                });
            }
            Method::Tiers(sim, walk) => {
                sim.tiers()
                    .reset(Tier::Dormant)
                    .promote(window.zone(), Tier::Full);
                sim.tick(&mut self.world, DT).expect("a valid tick");
                let near = sim.query::<(&mut Place, &Pace)>(&mut self.world, *walk);
                near.expect("its own dispatch")
                    .for_each(|(place, pace), step| {
                        place.advance(pace, step.dt);
                    });
            }
        }
    }
}

impl Subject for Walkers {
    fn digest(&mut self) -> u64 {
        unordered(
            self.world
                .query_mut::<&Place>()
                .into_iter()
                .map(Place::hash),
        )
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
