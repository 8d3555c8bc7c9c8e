use flecs_ecs::prelude::*;
use tierra::flecs::Sim;
use tierra::prelude::*;

use super::land::{CellLists, Land, Window};
use super::{DT, Detail, LIST, Pace, Place, SCAN, TIERRA};
use crate::designs::Host;
use crate::designs::hosts::Tables;
use crate::designs::hosts::flecs_access::Access;
use crate::designs::picks::unordered;
use crate::designs::study::{Entry, Subject};

pub fn entries(land: Land) -> [Entry<dyn Detail>; 3] {
    [
        Entry::new(Host::Flecs, SCAN, move || build(land, |_, _| Method::Scan)),
        Entry::new(Host::Flecs, LIST, move || {
            build(land, |_, walkers| {
                Method::Lists(CellLists::new(land, walkers.into_iter()))
            })
        }),
        Entry::new(Host::Flecs, TIERRA, move || {
            build(land, |world, walkers| {
                let (sim, walk) =
                    land.simulate(world, walkers.into_iter().map(|(entity, _)| entity));
                Method::Tiers(Box::new(sim), walk)
            })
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
    all: Query<(&'static mut Place, &'static Pace)>,
    // After the queries, which must drop first.
    world: World,
}

fn build(
    land: Land,
    method: impl FnOnce(&mut World, Vec<(Entity, Place)>) -> Method,
) -> Box<dyn Detail> {
    let mut world = World::new();
    let spawn = |(place, pace)| (world.entity().set(place).set(pace).id(), place);
    let walkers = land.walkers().map(spawn).collect();
    let method = method(&mut world, walkers);
    let all = world.query().set_cached().build();
    Box::new(Walkers { method, all, world })
}

impl Detail for Walkers {
    fn tick(&mut self, window: Window) {
        match &mut self.method {
            Method::Scan => self
                .all
                .each(|(place, pace)| place.advance_if_in(window, pace)),
            Method::Lists(lists) => {
                let (places, paces) = (Access::<Place>::new(&self.world), Access::new(&self.world));
                lists.tick(window, |entity| {
                    let pace = paces.get(entity).expect("it is alive");
                    places.update(entity, |place| place.advance(&pace, DT))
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
        let mut hashes = Vec::new();
        self.all.each(|(place, _)| hashes.push(place.hash()));
        unordered(hashes)
    }

    fn tables(&self) -> Option<usize> {
        self.world.occupied_tables()
    }
}
