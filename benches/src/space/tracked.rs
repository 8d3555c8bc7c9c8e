//! What keeping a neighbour index adds to the tier workload's tick.

use tierra::prelude::*;

use crate::board::{Board, Figure};
use crate::tier::{Host, Population, Rect, TickTime, Tiered};

pub(super) fn rows(board: &mut Board) {
    type Measure = fn() -> Figure;
    let hosts: &[(&str, Measure)] = &[
        #[cfg(feature = "hecs")]
        ("hecs", measure::<crate::tier::Hecs>),
        #[cfg(feature = "bevy")]
        ("bevy", measure::<crate::tier::Bevy>),
        #[cfg(feature = "flecs")]
        ("flecs", measure::<crate::tier::Flecs>),
    ];
    for name in ["hecs", "bevy", "flecs"] {
        let row = format!("space.tracked/{name}");
        match hosts.iter().find(|(host, _)| *host == name) {
            Some((_, measure)) => board.row(&row, measure),
            None => board.skip(&row, &format!("the feature `{name}` is off")),
        }
    }
}

/// Twin worlds of a million take turns, one with an index and one without.
pub fn measure<H: Host>() -> Figure {
    const WARM_UP: u32 = 180;
    const ROUNDS: u32 = 7;
    const TICKS: u32 = 600;
    let population = Population::new(1_000_000);
    let mut twins = [(); 2].map(|()| Tiered::<H>::new(&population, Sweep::Off));
    let enabled = twins[0]
        .sim
        .enable_neighbours(RealmId::MAIN, Upkeep::default());
    enabled.expect("the default settings are valid");
    for twin in &mut twins {
        (0..WARM_UP).for_each(|_| twin.step());
    }
    let round = |_| (twins.each_mut()).map(|twin| TickTime::once(TICKS, || twin.step()));
    let mut rounds = Vec::from_iter((0..ROUNDS).map(round));
    rounds.sort_by(|a, b| (a[0].mean / a[1].mean).total_cmp(&(b[0].mean / b[1].mean)));
    let [with, without] = rounds[rounds.len() / 2];

    let [indexed, plain] = &mut twins;
    let positions = Vec::from_iter((0..population.bodies.len()).map(|body| plain.position(body)));
    assert!((positions.iter().enumerate()).all(|(body, &at)| indexed.position(body) == at));
    // The next boundary copies those positions, whatever the dispatch after it does.
    indexed.step();
    let area = Rect::near(WARM_UP + ROUNDS * TICKS).grown(64.0);
    let mut expected = Vec::from_iter(positions.into_iter().filter(|&at| area.contains(at)));
    let (near, mut found) = (indexed.sim.neighbours(RealmId::MAIN), Vec::new());
    let everywhere = near
        .expect("it is on")
        .within([0.0; 2], 1e4, |hit| found.push(hit.position::<[f32; 2]>()));
    everywhere.expect("a valid query");
    assert_eq!(found.len(), population.bodies.len());
    found.retain(|&at| area.contains(at));
    for list in [&mut expected, &mut found] {
        list.sort_by_key(|at| at.map(f32::to_bits));
    }
    assert!(found == expected);

    let stats = indexed.sim.upkeep_stats(RealmId::MAIN).expect("it is on");
    let mut figure = TickTime::ratio(("with an index", with), ("without", without));
    figure.detail += &format!("; sweep off, {} B an entity", stats.bytes / stats.entries);
    figure
}
