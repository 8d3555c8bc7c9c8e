//! Rows in which much is there and little happens, on hecs: observers, pins and realms.

use std::cell::LazyCell;

use tierra::hecs::hecs::World;
use tierra::hecs::prelude::*;

use super::{DT, GROWTH_ROWS, Hecs, Host, Population, Pos, TickTime, Vel};
use crate::board::{Board, Figure, timed};
use crate::heap;

const CELL: f64 = 32.0;
/// The side of a world of a million bodies.
const SIDE: f32 = 3200.0;

pub(super) fn rows(board: &mut Board) {
    let realms = LazyCell::new(|| Realms::many_and_one(Sweep::Off.into()));
    let bytes = || {
        let [many, one] = realms.each_ref().map(|it| it.bytes / 1e6);
        let detail = format!("1,000 realms {many:.1} MB; one {one:.1} MB");
        let value = many / one;
        Figure { value, detail }
    };
    let tick = || {
        let ratio =
            |it: &[Realms; 2]| TickTime::ratio(("1,000 realms", it[0].tick), ("one", it[1].tick));
        let sorted = Realms::many_and_one(Settings::new(Sweep::Off).reorder_rows(10_000));
        let (mut figure, Figure { value, detail }) = (ratio(&sorted), ratio(&realms));
        figure.detail += &format!("; without `reorder_rows` {value:.2} ({detail})");
        figure
    };
    let measures: [&dyn Fn() -> Figure; 4] = [&observers, &pins, &bytes, &tick];
    for (row, measure) in GROWTH_ROWS.into_iter().zip(measures) {
        board.row(row, measure);
    }
}

/// A million bodies at rest, all dormant. Only the `marked` tier is checked for movement, so a row
/// names one that stays empty.
fn still_world(marked: Tier) -> (World, Sim<Pos>) {
    let grid = Grid::flat([0.0; 2], [SIDE.into(); 2], CELL).unwrap();
    let mut sim = Sim::new(grid, Settings::new(Sweep::Off).markers(marked)).unwrap();
    let mut world = World::new();
    for body in Population::new(1_000_000).bodies {
        let entity = world.spawn(body);
        sim.track(&mut world, entity).unwrap();
    }
    sim.tiers().reset(Tier::Dormant);
    sim.tick(&mut world, DT).unwrap();
    (world, sim)
}

/// One observer walks, alone and then among 499 that stand.
fn observers() -> Figure {
    let rings = Rings::new().ring(Tier::Full, 64.0, 80.0).unwrap();
    let observer = TierObserver::new(rings.ring(Tier::Reduced, 128.0, 160.0).unwrap());
    let [alone, among_others] = [0, 499].map(|others| {
        let (mut world, mut sim) = still_world(Tier::Coarse);
        let walker = world.spawn((Pos([200.0; 2]), observer));
        // The others stand apart from its way, so that it promotes the same cells in both worlds.
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..others {
            let at = [SIDE * rng.f32(), 700.0 + (SIDE - 700.0) * rng.f32()];
            world.spawn((Pos(at), observer));
        }
        sim.tick(&mut world, DT).unwrap();
        let time = TickTime::once(6000, || {
            world.get::<&mut Pos>(walker).unwrap().0[0] += 12.0 * DT;
            sim.tick(&mut world, DT).unwrap();
        });
        let mut cells = sim.cells(RealmId::MAIN).unwrap();
        cells.retain(|it| it.cell.y < 14);
        (time, cells)
    });
    assert!(alone.1 == among_others.1);
    TickTime::ratio(("500 observers", among_others.0), ("one", alone.0))
}

/// An idle tick with 100,000 pins ÷ one with none.
fn pins() -> Figure {
    let (mut world, mut sim) = still_world(Tier::Full);
    let without = TickTime::of(|| _ = sim.tick(&mut world, DT));
    let pinned = Vec::from_iter(sim.entities().step_by(10).map(|it| it.1));
    let pins = pinned.iter().map(|&it| sim.pin(it, Tier::Coarse, None));
    let pins = pins.collect::<Result<Vec<_>, _>>().unwrap();
    sim.tick(&mut world, DT).unwrap();
    let with = TickTime::of(|| _ = sim.tick(&mut world, DT));
    let tier = |sim: &Sim<Pos>, entity| sim.locate(entity).unwrap().unwrap().tier;
    assert!(pinned.iter().all(|&it| tier(&sim, it) == Tier::Coarse));
    let ((), unpinning) = timed(|| pins.into_iter().for_each(|it| sim.unpin(it).unwrap()));
    sim.tick(&mut world, DT).unwrap();
    assert_eq!(sim.stats().awake(Tier::Coarse), 0);
    let mut figure = TickTime::ratio(("100,000 pins", with), ("none", without));
    figure.detail += &format!("; unpinning them all takes {unpinning:.1?}");
    figure
}

/// 100,000 moving bodies, dealt out to realms that each have a neighbour index and a dispatch.
#[derive(Debug)]
struct Realms {
    bytes: f64,
    tick: TickTime,
    positions: Vec<[f32; 2]>,
}

impl Realms {
    /// The same bodies in 1,000 realms, and in one.
    fn many_and_one(settings: Settings) -> [Self; 2] {
        let both = [[40, 25], [1, 1]].map(|pieces| Self::measure(pieces, settings.clone()));
        assert!(both[0].positions == both[1].positions);
        both
    }

    /// The ground is cut into so many columns and rows, and each piece is a realm.
    fn measure(pieces: [usize; 2], settings: Settings) -> Self {
        let size = [40.0 * CELL, 25.0 * CELL];
        let piece = [0, 1].map(|axis| size[axis] / pieces[axis] as f64);
        let mut bodies = Population::new(100_000).bodies;
        for (Pos(at), _) in &mut bodies {
            *at = [0, 1].map(|axis| at[axis] / 1024.0 * size[axis] as f32);
        }
        let mut entities = Vec::with_capacity(bodies.len());
        let ((mut world, mut sim, dispatches), used) = heap::measure(|| {
            let grid = |at: usize| {
                let min = [at % pieces[0], at / pieces[0]];
                let min = [0, 1].map(|axis| min[axis] as f64 * piece[axis]);
                Grid::flat(min, [min[0] + piece[0], min[1] + piece[1]], CELL).unwrap()
            };
            let (mut world, mut sim) = (World::new(), Sim::new(grid(0), settings).unwrap());
            (1..pieces[0] * pieces[1]).for_each(|at| _ = sim.add_realm(grid(at)));
            let realms = Vec::from_iter(sim.realms());
            let dispatches = Vec::from_iter(realms.iter().map(|&realm| {
                sim.enable_neighbours(realm, Upkeep::default()).unwrap();
                let rates = Rates::new().every(Tier::Full, 1);
                sim.dispatch_in(realm, &realm.to_string(), rates).unwrap()
            }));
            for &(pos, vel) in &bodies {
                let [x, y] = [0, 1].map(|axis| (f64::from(pos.0[axis]) / piece[axis]) as usize);
                let realm = realms[y.min(pieces[1] - 1) * pieces[0] + x.min(pieces[0] - 1)];
                let entity = world.spawn((pos, vel));
                let tracking = Tracking::new().realm(realm);
                sim.track_with(&mut world, entity, tracking).unwrap();
                entities.push(entity);
            }
            (0..60).for_each(|_| step(&mut world, &mut sim, &dispatches));
            (world, sim, dispatches)
        });
        let tick = TickTime::once(300, || step(&mut world, &mut sim, &dispatches));
        Self {
            bytes: used.net_bytes as f64,
            tick,
            positions: Vec::from_iter(entities.iter().map(|&it| Hecs::position(&world, it))),
        }
    }
}

fn step(world: &mut World, sim: &mut Sim<Pos>, dispatches: &[Dispatch]) {
    sim.tick(world, DT).unwrap();
    for &dispatch in dispatches {
        let run = sim.query::<(&mut Pos, &Vel)>(world, dispatch).unwrap();
        run.for_each(|(pos, vel), step| pos.advance(vel, step.dt));
    }
}
