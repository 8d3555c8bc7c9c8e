//! Many zones, pins, observers and realms at once, of which only a few change in each tick. The
//! engine follows the changes; the models here work everything out again from the start.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::prelude::*;
use tierra::sim::Pin;

type Point = [f64; 2];
/// A cell of side 1, by its lowest corner.
type Corner = [i32; 2];

const SIDE: i32 = 40;

fn point(rng: &mut Rng) -> Point {
    [(); 2].map(|()| f64::from(rng.i32(1..SIDE - 1)) + 0.5)
}

fn distance(cell: Corner, to: Point) -> f64 {
    let gap = |axis: usize| ((to[axis] - f64::from(cell[axis]) - 0.5).abs() - 0.5).max(0.0);
    gap(0).hypot(gap(1))
}

#[derive(Clone, Copy)]
struct Disc {
    centre: Point,
    radius: f64,
    tier: Tier,
}

impl Disc {
    fn new(rng: &mut Rng) -> Self {
        Self {
            centre: point(rng),
            radius: f64::from(rng.u8(..9) >> rng.u8(..3)) + 0.3,
            tier: Tier::ALL[rng.usize(..3)].max(Tier::Coarse),
        }
    }

    fn zone(&self) -> Zone {
        Zone::sphere(self.centre, self.radius).unwrap()
    }

    fn tier_at(&self, cell: Corner, slack: f64) -> Tier {
        match distance(cell, self.centre) <= self.radius + slack {
            true => self.tier,
            false => Tier::Dormant,
        }
    }
}

enum Held {
    Zone(Disc),
    Entity(Entity, Tier),
}

#[test]
fn cells_have_the_tiers_that_all_areas_together_give_them() -> Result<(), SimError> {
    const SLACK: f64 = 2.0;
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], 1.0)?;
        let (mut world, mut sim) = (World::new(), Sim::<Point>::new(grid, Sweep::All)?);
        let (mut base, mut zones) = (Tier::Dormant, Vec::<Disc>::new());
        let (mut bodies, mut observers) = (Vec::new(), Vec::<(Entity, Disc)>::new());
        let mut pins = Vec::<(Pin, Held, u64)>::new();
        let mut ring_tiers = BTreeMap::<Corner, Tier>::new();
        let corner = |world: &World, it| world.get::<&Point>(it).unwrap().map(|at| at as i32);

        for tick in 1..=250 {
            // A new cell goes on with the hysteresis of the one that its entity came from.
            if let Some(&body) = rng.choice(&bodies) {
                let held = ring_tiers[&corner(&world, body)];
                *world.get::<&mut Point>(body).unwrap() = point(rng);
                ring_tiers.entry(corner(&world, body)).or_insert(held);
            }
            for _ in 0..if tick % 100 == 1 { 200 } else { rng.u8(..3) } {
                bodies.push(world.spawn((point(rng),)));
                sim.track(&mut world, bodies[bodies.len() - 1])?;
            }
            for _ in 0..3 {
                let (disc, until) = (Disc::new(rng), tick + rng.u64(..60));
                let (pick, body) = (rng.usize(..1000), bodies[rng.usize(..bodies.len())]);
                match rng.u8(..11) {
                    0 if zones.len() < 8 => zones.insert(pick % (zones.len() + 1), disc),
                    1 if !zones.is_empty() => _ = zones.remove(pick % zones.len()),
                    2 if pick < 100 => base = [Tier::Dormant, Tier::Coarse][pick % 2],
                    3 if observers.len() < 10 => {
                        let rings = Rings::new().ring(disc.tier, disc.radius, disc.radius + SLACK);
                        let observer = world.spawn((disc.centre, TierObserver::new(rings?)));
                        observers.push((observer, disc));
                    }
                    4 if pick < observers.len() * 50 => {
                        world.despawn(observers.remove(pick / 50).0).unwrap();
                    }
                    5 | 6 if pick < observers.len() * 100 => {
                        let (entity, it) = &mut observers[pick / 100];
                        let nudged = [(it.centre[0] + 1.0).min(38.5), it.centre[1]];
                        it.centre = if rng.bool() { nudged } else { disc.centre };
                        *world.get::<&mut Point>(*entity).unwrap() = it.centre;
                    }
                    7 => {
                        let pin = sim.pin_zone(RealmId::MAIN, disc.zone(), disc.tier, Some(until));
                        pins.push((pin?, Held::Zone(disc), until));
                    }
                    8 => (0..2).for_each(|_| {
                        let pin = sim.pin(body, disc.tier, Some(until)).unwrap();
                        pins.push((pin, Held::Entity(body, disc.tier), until));
                    }),
                    9 if !pins.is_empty() => sim.unpin(pins.remove(pick % pins.len()).0)?,
                    10 => world.despawn(bodies.swap_remove(0)).unwrap(),
                    _ => {}
                }
            }
            sim.tiers().reset(base);
            for it in &zones {
                sim.tiers().promote(it.zone(), it.tier);
            }
            sim.tick(&mut world, 1.0)?;

            for (pin, ..) in pins.extract_if(.., |(_, held, until)| {
                *until <= tick || matches!(held, Held::Entity(it, _) if !world.contains(*it))
            }) {
                assert!(sim.unpin(pin).is_err());
            }
            let occupied = BTreeSet::from_iter(bodies.iter().map(|&it| corner(&world, it)));
            ring_tiers.retain(|cell, _| occupied.contains(cell));
            let mut expected = Vec::new();
            for cell in occupied {
                let seen = |slack| observers.iter().map(move |it| it.1.tier_at(cell, slack));
                let [enter, leave] = [0.0, SLACK].map(|it| seen(it).fold(Tier::Dormant, Tier::max));
                let ring = ring_tiers.entry(cell).or_insert(Tier::Dormant);
                *ring = enter.max(leave.min(*ring));
                let pinned = pins.iter().map(|(_, held, _)| match *held {
                    Held::Zone(disc) => disc.tier_at(cell, 0.0),
                    Held::Entity(it, tier) if corner(&world, it) == cell => tier,
                    Held::Entity(..) => Tier::Dormant,
                });
                let zoned = zones.iter().map(|it| it.tier_at(cell, 0.0));
                expected.push((cell, zoned.chain(pinned).fold(base.max(*ring), Tier::max)));
            }
            let cells = sim.cells(RealmId::MAIN)?.into_iter();
            let found = cells.map(|it| ([it.cell.x as i32, it.cell.y as i32], it.tier));
            assert_eq!(Vec::from_iter(found), expected, "seed {seed}, tick {tick}");
        }
    }
    Ok(())
}

#[test]
fn each_realms_dispatch_accounts_for_the_time_of_those_who_pass_through() -> Result<(), SimError> {
    const REALMS: usize = 6;
    let grid = || Grid::flat([0.0; 2], [SIDE.into(); 2], 10.0);
    let (mut world, mut sim) = (World::new(), Sim::<Point>::new(grid()?, Sweep::Off)?);
    let realms = [(); REALMS].map(|()| sim.add_realm(grid().unwrap()));
    let rng = &mut Rng::with_seed(1);
    let mut dispatches = [None; REALMS];
    let catches_up = |realm: usize| realm.is_multiple_of(3);
    // Each entity's realm, and by dispatch the ticks that are due to it and were not delivered.
    let mut bodies = BTreeMap::<Entity, (usize, [u64; REALMS])>::new();

    for tick in 0..200 {
        let (at, to) = (rng.usize(..REALMS), rng.usize(..REALMS));
        if dispatches[at].is_none() {
            let rates = Rates::new().every(Tier::Full, 1 + at as u32);
            let rates = match catches_up(at) {
                true => rates.catch_up(),
                false => rates,
            };
            dispatches[at] = Some(sim.dispatch_in(realms[at], &at.to_string(), rates)?);
        } else if tick % 20 == 0 {
            sim.remove_dispatch(dispatches[at].take().unwrap())?;
            bodies.values_mut().for_each(|it| it.1[at] = 0);
        }
        for _ in 0..2 {
            let body = world.spawn((point(rng),));
            sim.track_with(&mut world, body, Tracking::new().realm(realms[to]))?;
            bodies.insert(body, (to, [0; REALMS]));
            let (&body, (realm, _)) = rng.choice(&mut bodies).unwrap();
            *realm = rng.usize(..REALMS);
            sim.transfer(body, realms[*realm])?;
        }
        let gone = *rng.choice(bodies.keys()).unwrap();
        bodies.remove(&gone);
        world.despawn(gone).unwrap();
        sim.tick(&mut world, 1.0)?;

        for (at, dispatch) in dispatches.into_iter().enumerate() {
            let Some(dispatch) = dispatch else { continue };
            for (realm, due) in bodies.values_mut() {
                due[at] += u64::from(*realm == at || catches_up(at));
            }
            (sim.query::<Entity>(&mut world, dispatch)?).for_each(|body, step| {
                let (realm, due) = bodies.get_mut(&body).unwrap();
                let delivered = Duration::from_secs(std::mem::take(&mut due[at]));
                assert_eq!((*realm, step.duration()), (at, delivered));
            });
            for (&body, (_, due)) in &bodies {
                assert_eq!(sim.owed(dispatch, body)?, Duration::from_secs(due[at]));
            }
        }
        #[cfg(feature = "serde")]
        if tick % 30 == 29 {
            let (saved, ids) = (
                sim.save(&mut world).unwrap(),
                Vec::from_iter(sim.entities()),
            );
            sim.restore(&mut world, &saved, ids).unwrap();
        }
    }
    Ok(())
}
