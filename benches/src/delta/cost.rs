//! A tick of a million with one small reader, against the same tick with deltas off.

use tierra::delta::EntityReplica;
use tierra::prelude::*;

use crate::board::Figure;
use crate::tier::rows::coarse_world;
use crate::tier::{DT, Host, Population, TickTime, Tiered};

const CENTRE: [f64; 2] = [1000.0, 1000.0];
const RADIUS: f64 = 32.0;

/// The worse of two ways to have about 16,000 movers in a tick.
pub(super) fn measure<H: Host>() -> Figure {
    let population = Population::new(1_000_000);
    // Everyone moves in one tick of 60, so the movers are others each time, and are everywhere.
    let spread = compare(&population, |settings| {
        coarse_world::<H>(&population, settings)
    });
    // The same 160 cells move in every tick, and so does all that the reader sees.
    let near = compare(&population, |settings| {
        let mut world = Tiered::<H>::new(&population, settings);
        let block = Zone::aabb([768.0, 832.0], [1280.0, 1152.0]).expect("a valid box");
        (world.sim.tiers().reset(Tier::Dormant)).promote(block, Tier::Full);
        world
    });
    let describe = |it: &Figure| format!("{:.2} ({})", it.value, it.detail);
    Figure {
        value: spread.value.max(near.value),
        detail: format!(
            "movers everywhere {}; movers around the reader {}",
            describe(&spread),
            describe(&near)
        ),
    }
}

/// Twin worlds take turns. The reader's poll is part of the tick.
fn compare<H: Host>(population: &Population, build: impl Fn(Settings) -> Tiered<H>) -> Figure {
    const ROUNDS: usize = 7;
    const TICKS: u32 = 240;
    let off = Settings::new(Sweep::Off);
    let [mut with, mut without] = [off.clone().deltas(64), off].map(build);
    let area = Zone::sphere(CENTRE, RADIUS).expect("a valid sphere");
    let mut reader = with.sim.reader(RealmId::MAIN, area).expect("deltas are on");
    let mut replica = EntityReplica::new();
    let mut round = |_| {
        let mut frames = Vec::with_capacity(TICKS as usize);
        let with = TickTime::once(TICKS, || {
            with.advance(DT);
            frames.extend(reader.poll());
        });
        (frames.iter()).for_each(|it| replica.apply(it).expect("frames come in order"));
        [with, TickTime::once(TICKS, || _ = without.advance(DT))]
    };
    // The first round places everyone.
    round(0);
    let mut rounds = Vec::from_iter((0..ROUNDS).map(round));
    rounds.sort_by(|a, b| (a[0].mean / a[1].mean).total_cmp(&(b[0].mean / b[1].mean)));

    // One more boundary publishes what the last dispatch wrote.
    with.sim.tick(&mut with.world, DT).expect("a valid tick");
    (reader.poll()).inspect(|it| replica.apply(it).expect("frames come in order"));
    let everyone = (0..population.bodies.len()).map(|body| {
        let [x, y] = without.position(body).map(f64::from);
        (EntityId::new(body as u64), [x, y, 0.0])
    });
    let in_view = |[x, y, _]: [f64; 3]| (x - CENTRE[0]).hypot(y - CENTRE[1]) <= RADIUS;
    assert!(replica.iter().eq(everyone.filter(|it| in_view(it.1))));

    let [with, without] = rounds[ROUNDS / 2];
    TickTime::ratio(("with a reader", with), ("deltas off", without))
}
