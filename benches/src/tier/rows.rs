//! The `tier` and `sleep` rows. Each pair of worlds first runs side by side and is compared.

use std::cell::LazyCell;

use tierra::prelude::*;

use super::{DT, Host, Plain, Population, Rect, TickTime, Tiered, Vel};
use crate::board::{Board, Figure, with_threads};

const MILLION: usize = 1_000_000;
/// Ticks before a comparison. They also warm both worlds up.
const COMPARED: u32 = 60;

const ROWS: [&str; 15] = [
    "tier.scan_1m",
    "tier.scan_10m",
    "tier.floor",
    "tier.hitch",
    "tier.growth",
    "tier.all_full",
    "tier.whole_sweep",
    "tier.threads",
    "tier.bytes",
    "tier.allocs",
    "tier.coarse",
    "tier.reorder",
    "sleep.idle",
    "sleep.hitch",
    "sleep.markers",
];

pub(super) fn skip(board: &mut Board, host: &str) {
    for row in ROWS {
        board.skip(
            &format!("{row}/{host}"),
            &format!("the feature `{host}` is off"),
        );
    }
}

/// Prints one host's rows.
pub fn all<H: Host>(board: &mut Board) {
    let million = LazyCell::new(|| Population::new(MILLION));
    let small = LazyCell::new(|| against_scan::<H>(&million, Sweep::Off));
    let large = LazyCell::new(|| against_scan::<H>(&Population::new(10 * MILLION), Sweep::Off));
    let measures: [&dyn Fn() -> Figure; 15] = [
        &|| TickTime::ratio(("scan", small.1), ("ours, sweep off", small.0)),
        &|| TickTime::ratio(("scan", large.1), ("ours, sweep off", large.0)),
        &|| floor::<H>(&million),
        &|| hitch::<H>(&million, small.1),
        &|| TickTime::ratio(("10M", large.0), ("1M", small.0)),
        &|| all_full::<H>(&million),
        &|| {
            let (ours, scan) = against_scan::<H>(&million, Sweep::All);
            TickTime::ratio(("ours, sweeping all", ours), ("scan", scan))
        },
        &|| threads::<H>(&million),
        &|| bytes::<H>(&million),
        &|| allocs::<H>(&million),
        &|| coarse::<H>(&million),
        &|| reorder::<H>(&million),
        &|| idle::<H>(&million),
        &|| falling_asleep::<H>(&million),
        &|| losing_markers::<H>(&million),
    ];
    for (row, measure) in ROWS.into_iter().zip(measures) {
        board.row(&format!("{row}/{}", H::NAME), measure);
    }
}

/// Whether the body starts further from the near cells' border than it can walk, plus the
/// hysteresis. Only on that border do a range check and cells disagree.
fn clear_of_the_border(point: [f32; 2]) -> bool {
    Rect::near(0).grown(-4.0).contains(point) || !Rect::near(0).grown(4.0).contains(point)
}

fn against_scan<H: Host>(population: &Population, sweep: Sweep) -> (TickTime, TickTime) {
    let (mut ours, mut plain) = (
        Tiered::<H>::new(population, sweep),
        Plain::<H>::new(population),
    );
    (0..COMPARED).for_each(|_| ours.step());
    let scan = TickTime::once(COMPARED, || plain.scan());
    for (body, _) in population
        .bodies
        .iter()
        .enumerate()
        .filter(|(_, (pos, _))| clear_of_the_border(pos.0))
    {
        assert_eq!(ours.position(body), plain.position(body));
    }
    let scan = if population.bodies.len() > MILLION {
        scan
    } else {
        TickTime::of(|| plain.scan())
    };
    (TickTime::of(|| ours.step()), scan)
}

/// The places in the spawn order of the bodies that start near.
fn near_bodies(population: &Population) -> impl Iterator<Item = usize> {
    (0..population.bodies.len()).filter(|&body| Rect::near(0).contains(population.bodies[body].0.0))
}

fn floor<H: Host>(population: &Population) -> Figure {
    let (mut ours, mut plain) = (
        Tiered::<H>::new(population, Sweep::Off),
        Plain::<H>::new(&population.near()),
    );
    for _ in 0..COMPARED {
        ours.step();
        plain.step();
    }
    for (twin, body) in near_bodies(population).enumerate() {
        let on_the_border = !clear_of_the_border(population.bodies[body].0.0);
        assert!(on_the_border || ours.position(body) == plain.position(twin));
    }
    TickTime::ratio(
        ("ours, sweep off", TickTime::of(|| ours.step())),
        ("near only", TickTime::of(|| plain.step())),
    )
}

/// The median, over five runs of 600 ticks, of each run's worst tick, with markers spread.
fn hitch<H: Host>(population: &Population, scan: TickTime) -> Figure {
    let plain = Settings::new(Sweep::Off);
    let [spread, at_once] = [plain.clone().spread_markers(16), plain].map(|settings| {
        let mut ours = Tiered::<H>::new(population, settings);
        (0..COMPARED).for_each(|_| ours.step());
        let mut runs = [(); 5].map(|()| TickTime::once(600, || ours.step()));
        runs.sort_unstable_by_key(|it| it.worst);
        let positions = Vec::from_iter((0..MILLION).map(|body| ours.position(body)));
        (runs[2], positions)
    });
    assert!(spread.1 == at_once.1);
    let (spread, at_once) = (spread.0, at_once.0);
    Figure {
        value: spread.worst.as_secs_f64() * 1e6 / scan.mean,
        detail: format!("markers spread over 16 ticks {spread}; at once {at_once}; scan {scan}"),
    }
}

fn all_full<H: Host>(population: &Population) -> Figure {
    let (mut ours, mut plain) = (
        Tiered::<H>::new(population, Sweep::Off),
        Plain::<H>::new(population),
    );
    let mut step = || {
        ours.observe(Tier::Full);
        ours.advance(DT);
    };
    // Until bodies have filled the hysteresis margin, too few of them migrate.
    (0..180).for_each(|_| step());
    let our_time = TickTime::once(600, step);
    (0..180).for_each(|_| plain.step());
    let plain_time = TickTime::once(600, || plain.step());
    assert!((0..MILLION).all(|body| ours.position(body) == plain.position(body)));
    TickTime::ratio(("ours, sweep off", our_time), ("plain loop", plain_time))
}

fn threads<H: Host>(population: &Population) -> Figure {
    let [one, two] = [1, 2].map(|threads| {
        with_threads(threads, || {
            let mut ours = Tiered::<H>::new(population, Sweep::Off);
            (0..COMPARED).for_each(|_| ours.think());
            let time = TickTime::once(600, || ours.think());
            (
                time,
                near_bodies(population)
                    .map(|body| ours.position(body))
                    .collect::<Vec<_>>(),
            )
        })
    });
    assert_eq!(one.1, two.1);
    TickTime::ratio(("one thread", one.0), ("two", two.0))
}

fn bytes<H: Host>(population: &Population) -> Figure {
    let (_plain, without) = H::measure(|| Plain::<H>::new(population));
    let [tracked, discovered] = [false, true].map(|discover| {
        let (_ours, with) = H::measure(|| {
            let rates = Rates::new().every(Tier::Full, 1);
            let mut ours = Tiered::<H>::with(population, Sweep::Off.into(), rates, discover);
            (0..600).for_each(|_| ours.step());
            ours
        });
        (with.net_bytes - without.net_bytes) as f64 / MILLION as f64
    });
    let detail = format!(
        "the world alone {:.1} B; {discovered:.1} B if one tick discovers all, which leaves the host an empty table",
        without.net_bytes as f64 / MILLION as f64,
    );
    Figure {
        value: tracked,
        detail,
    }
}

fn allocs<H: Host>(population: &Population) -> Figure {
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 60);
    let mut ours = Tiered::<H>::with(population, Sweep::PerTick(4096).into(), rates, false);
    ours.observe(Tier::Coarse);
    // Ticks this short take nobody over a margin, and the observer stays within its cells.
    (0..180).for_each(|_| _ = ours.advance(1e-6));
    let ((), used) = H::measure(|| {
        for _ in 0..120 {
            ours.observe(Tier::Coarse);
            let report = ours.advance(1e-6);
            assert_eq!((report.migrated, report.remarked), (0, 0));
        }
    });
    let detail = "in 120 ticks of a full and a coarse tier, sweeping 4,096 per tick".into();
    Figure {
        value: used.allocations as f64,
        detail,
    }
}

/// A world that is all coarse, at one visit in 60 ticks.
pub fn coarse_world<H: Host>(population: &Population, settings: Settings) -> Tiered<H> {
    let mut ours = Tiered::<H>::with(
        population,
        settings,
        Rates::new().every(Tier::Coarse, 60),
        false,
    );
    ours.sim.tiers().reset(Tier::Coarse);
    ours
}

fn coarse<H: Host>(population: &Population) -> Figure {
    let (mut ours, mut plain) = (
        coarse_world::<H>(population, Sweep::Off.into()),
        Plain::<H>::new(population),
    );
    (0..180).for_each(|_| _ = ours.advance(DT));
    let our_time = TickTime::once(600, || _ = ours.advance(DT));
    (0..180).for_each(|_| plain.step());
    let plain_time = TickTime::once(600, || plain.step());
    for (body, (_, vel)) in population.bodies.iter().enumerate() {
        // 780 small steps round differently from 13 large ones, by up to half an ulp each.
        let gap = |axis: usize| {
            ours.position(body)[axis] + vel.0[axis] * ours.owed(body) - plain.position(body)[axis]
        };
        assert!(gap(0).abs() < 0.1 && gap(1).abs() < 0.1);
    }
    TickTime::ratio(("plain loop", plain_time), ("ours, sweep off", our_time))
}

fn reorder<H: Host>(population: &Population) -> Figure {
    let settings = Settings::new(Sweep::Off);
    let [scattered, reordered] =
        [settings.clone(), settings.reorder_rows(10_000)].map(|settings| {
            let mut ours = coarse_world::<H>(population, settings);
            // A full-tier strip crosses the world, and leaves the rows in the order of its cells.
            for strip in 0..100 {
                let zone = Zone::aabb(
                    [0.0, 32.0 * f64::from(strip)],
                    [1e4, 32.0 * f64::from(strip + 1)],
                );
                ours.sim
                    .tiers()
                    .reset(Tier::Coarse)
                    .promote(zone.unwrap(), Tier::Full);
                ours.advance(DT);
            }
            ours.sim.tiers().reset(Tier::Coarse);
            (0..300).for_each(|_| _ = ours.advance(DT));
            let time = TickTime::once(600, || _ = ours.advance(DT));
            (
                time,
                (0..MILLION)
                    .map(|body| ours.position(body))
                    .collect::<Vec<_>>(),
            )
        });
    assert!(scattered.1 == reordered.1);
    TickTime::ratio(("scattered rows", scattered.0), ("reordered", reordered.0))
}

fn idle<H: Host>(population: &Population) -> Figure {
    let mut crowd = population.clone();
    let far = crowd
        .bodies
        .iter_mut()
        .filter(|(pos, _)| !Rect::near(0).contains(pos.0));
    far.for_each(|(_, vel)| *vel = Vel([0.0; 2]));
    let settings = Settings::new(Sweep::Off).sleep(Sleep::after(30));
    let mut worlds =
        [&crowd, &crowd.near()].map(|bodies| Tiered::<H>::new(bodies, settings.clone()));
    let [with_sleepers, alone] = worlds.each_mut().map(|ours| {
        (0..COMPARED).for_each(|_| _ = ours.advance(DT));
        TickTime::once(600, || _ = ours.advance(DT))
    });
    assert!(
        near_bodies(&crowd)
            .enumerate()
            .all(|(twin, body)| worlds[0].position(body) == worlds[1].position(twin))
    );
    let asleep = format!("with {} asleep", worlds[0].sim.stats().asleep(Tier::Full));
    TickTime::ratio((&asleep, with_sleepers), ("alone", alone))
}

/// The worst tick while a million idle bodies fall asleep: spread over 120 ticks ÷ all at once.
fn falling_asleep<H: Host>(population: &Population) -> Figure {
    let settings = |ticks| Settings::new(Sweep::Off).sleep(Sleep::after(30).spread(ticks));
    worst_ticks_to_sleep::<H>(population, [120, 1].map(settings), false)
}

/// The same with a neighbour index, and all asleep in one tick: with markers spread ÷ without.
fn losing_markers<H: Host>(population: &Population) -> Figure {
    let plain = Settings::new(Sweep::Off).sleep(Sleep::after(30));
    worst_ticks_to_sleep::<H>(population, [plain.clone().spread_markers(16), plain], true)
}

fn worst_ticks_to_sleep<H: Host>(
    population: &Population,
    settings: [Settings; 2],
    has_index: bool,
) -> Figure {
    let mut idle = population.clone();
    (idle.bodies.iter_mut()).for_each(|(_, vel)| *vel = Vel([0.0; 2]));
    let [spread, at_once] = settings.map(|settings| {
        let mut ours = Tiered::<H>::new(&idle, settings);
        if has_index {
            (ours.sim.enable_neighbours(RealmId::MAIN, Upkeep::default())).unwrap();
        }
        (0..20).for_each(|_| _ = ours.advance(DT));
        let time = TickTime::once(150, || _ = ours.advance(DT));
        assert_eq!(ours.sim.stats().asleep(Tier::Full), MILLION);
        time
    });
    Figure {
        value: spread.worst.as_secs_f64() / at_once.worst.as_secs_f64(),
        detail: format!("spread {spread}; at once {at_once}"),
    }
}
