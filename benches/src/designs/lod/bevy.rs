use bevy_ecs::prelude::*;
use tierra::bevy::prelude::*;

use super::land::{CellLists, Land, Window};
use super::{DT, Detail, LIST, Pace, Place, SCAN, TIERRA};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(land: Land) -> [Entry<dyn Detail>; 3] {
    [
        Entry::new(Host::Bevy, SCAN, move || build(land, |_| Method::Scan)),
        Entry::new(Host::Bevy, LIST, move || {
            build(land, |world| lists(land, world))
        }),
        Entry::new(Host::Bevy, TIERRA, move || {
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
    all: QueryState<(&'static mut Place, &'static Pace)>,
    world: World,
}

fn build(land: Land, method: impl FnOnce(&mut World) -> Method) -> Box<dyn Detail> {
    let mut world = World::new();
    for walker in land.walkers() {
        world.spawn(walker);
    }
    let (method, all) = (method(&mut world), world.query());
    Box::new(Walkers { method, all, world })
}

fn places(world: &mut World) -> Vec<(Entity, Place)> {
    let mut walkers = world.query::<(Entity, &Place)>();
    walkers
        .iter(world)
        .map(|(entity, place)| (entity, *place))
        .collect()
}

fn lists(land: Land, world: &mut World) -> Method {
    Method::Lists(CellLists::new(land, places(world).into_iter()))
}

fn tiers(land: Land, world: &mut World) -> Method {
    let walkers = places(world).into_iter().map(|(entity, _)| entity);
    let (sim, walk) = land.simulate(world, walkers);
    Method::Tiers(Box::new(sim), walk)
}

impl Detail for Walkers {
    fn tick(&mut self, window: Window) {
        match &mut self.method {
            // Whole columns with change detection bypassed: the fastest scan that Bevy has.
            Method::Scan => {
                let tables = self.all.contiguous_iter_mut(&mut self.world);
                for (mut places, paces) in tables.expect("both are table components") {
                    let rows = places.bypass_change_detection().iter_mut().zip(paces);
                    rows.for_each(|(place, pace)| place.advance_if_in(window, pace));
                }
            }
            Method::Lists(lists) => {
                let mut all = self.all.query_mut(&mut self.world);
                lists.tick(window, |entity| {
                    let (mut place, pace) = all.get_mut(entity).expect("it is alive");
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
                    .for_each(|(mut place, pace), step| {
                        place.advance(pace, step.dt);
                    });
            }
        }
        self.world.clear_trackers();
    }
}

impl Subject for Walkers {
    fn digest(&mut self) -> u64 {
        unordered(self.all.iter(&self.world).map(|(place, _)| place.hash()))
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
