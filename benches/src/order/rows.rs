//! The scoreboard's `order` rows.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use tierra::hecs::Destination;
use tierra::prelude::*;

use super::field::{Field, ITEM};
use crate::agent::Site;
use crate::agent::window::{Ticks, WINDOW, median};
use crate::board::Figure;

const SQUAD: usize = 50;
const TRIPS: usize = 12;
/// A trip across the map is at least this long, along one axis.
const ACROSS: u32 = 300;
const TARGETS: Range<usize> = 0..100;
const FOLLOWERS: Range<usize> = 100..1100;
/// Long enough for most followers to catch up, so that both the approach and the chase are timed.
const WINDOWS: usize = 40;
const HAULERS: usize = 1000;
const ITEMS: usize = 5000;

fn apart(a: [i32; 2], b: [i32; 2]) -> u32 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1]))
}

/// The open tiles that are fewest steps from `middle`.
fn huddle(site: &Site, middle: [i32; 2]) -> Vec<[i32; 2]> {
    let field = Field::new(site, &[], &[]);
    let (map, mut tiles) = (field.agents.map(ClassId::FIRST).unwrap(), vec![middle]);
    for next in 0..SQUAD {
        for to in map.steps(tiles[next]).map(|it| [it.to.x, it.to.y]) {
            if !tiles.contains(&to) {
                tiles.push(to);
            }
        }
    }
    tiles.truncate(SQUAD);
    tiles
}

pub fn group(site: &Site) -> Figure {
    let (mut rng, mut times, mut costs) = (Rng::with_seed(1), [0.0; 2], [0.0; 2]);
    let pairs = std::iter::repeat_with(|| [(); 2].map(|()| site.any_tile(&mut rng)));
    for [middle, click] in pairs.filter(|&[a, b]| apart(a, b) >= ACROSS).take(TRIPS) {
        let starts = huddle(site, middle);
        let [mut all, mut one] = [(); 2].map(|()| Field::new(site, &starts, &[]));
        all.agents.order_group(&all.members, click).unwrap();
        one.order(0, Destination::new(click));
        times = [times[0] + all.plan(), times[1] + one.plan()];

        let trips = Vec::from_iter((0..SQUAD).map(|agent| all.trip(agent)));
        let ends = BTreeSet::from_iter(trips.iter().map(|it| it.0));
        assert!(ends.len() == SQUAD && ends.iter().all(|&it| apart(it, click) < 32));
        assert_eq!(one.trip(0).0, click);
        costs[0] += trips.iter().map(|it| it.1).sum::<f64>() / SQUAD as f64;
        costs[1] += one.trip(0).1;
    }
    let ([all, one], stretch) = (times.map(|it| it / TRIPS as f64), costs[0] / costs[1]);
    Figure {
        value: all / one,
        detail: format!(
            "{SQUAD} agents {all:.0} µs; one {one:.0} µs; a member's route costs {stretch:.3} of that one's"
        ),
    }
}

/// Gives new goals to those that could arrive within a window, and plans for them off the clock.
fn top_up(field: &mut Field<'_>, site: &Site, agents: Range<usize>, rng: &mut Rng) {
    for agent in agents {
        if field.steps_left(agent) <= WINDOW {
            field.order(agent, Destination::new(site.any_tile(rng)));
        }
    }
    field.plan();
}

pub fn follow(site: &Site) -> Figure {
    let starts = site.distinct_tiles(FOLLOWERS.end, &mut Rng::with_seed(1));
    let [mut chase, mut plain] = [(); 2].map(|()| Field::new(site, &starts, &[]));
    let target = |agent: usize| agent % TARGETS.len();
    for agent in FOLLOWERS {
        chase.order(agent, Destination::follow(chase.members[target(agent)]));
    }
    let [mut rng, mut other_rng] = [2, 3].map(Rng::with_seed);
    let (mut ours, mut theirs, mut met) = (Ticks::default(), Ticks::default(), BTreeSet::new());
    for _ in 0..WINDOWS {
        top_up(&mut chase, site, TARGETS, &mut rng);
        for _ in 0..WINDOW {
            ours.run(|| chase.tick());
            let events = chase.agents.report().events.iter();
            met.extend(
                (events.filter(|it| matches!(it.kind, EventKind::Contact(_)))).map(|it| it.id),
            );
        }
        top_up(&mut plain, site, 0..FOLLOWERS.end, &mut other_rng);
        (0..WINDOW).for_each(|_| theirs.run(|| plain.tick()));
    }
    let gap = |agent| f64::from(apart(chase.tile(agent), chase.tile(target(agent))));
    let (gap, met) = (median(FOLLOWERS.map(gap).collect()), met.len());
    assert!(
        gap < 32.0 && ours.moved() > FOLLOWERS.len() / 2,
        "{gap} behind, {ours}"
    );
    // Every tick counts, as the searches of followers come unevenly.
    let mean = |it: &Ticks| it.times.iter().sum::<f64>() / it.times.len() as f64;
    let show = |it: &Ticks| {
        format!(
            "{:.0} µs (worst {:.0} µs, {} move)",
            mean(it),
            it.worst(),
            it.moved()
        )
    };
    Figure {
        value: mean(&ours) / mean(&theirs),
        detail: format!(
            "following {}; fixed tiles {}; {met} made contact, and the median ends {gap} tiles behind",
            show(&ours),
            show(&theirs)
        ),
    }
}

pub fn claim(site: &Site) -> Figure {
    let (mut claims, mut trips) = (Vec::new(), Vec::new());
    for seed in 0..7 {
        let tiles = site.distinct_tiles(HAULERS + ITEMS, &mut Rng::with_seed(seed));
        let (starts, items) = tiles.split_at(HAULERS);
        let [mut ours, mut plain] = [(); 2].map(|()| Field::new(site, starts, items));
        (0..HAULERS).for_each(|agent| ours.order(agent, Destination::claim_nearest(ITEM)));
        claims.push(ours.plan());
        let sites = Vec::from_iter((0..HAULERS).map(|agent| ours.claimed_tile(agent)));
        assert_eq!(BTreeSet::from_iter(&sites).len(), HAULERS);
        (0..HAULERS).for_each(|agent| plain.order(agent, Destination::new(sites[agent])));
        trips.push(plain.plan());
        for (agent, &site) in sites.iter().enumerate() {
            let ((end, cost), (_, other)) = (ours.trip(agent), plain.trip(agent));
            assert!(end == site && cost <= other + 1e-6);
        }
    }
    let (claims, trips) = (median(claims), median(trips));
    Figure {
        value: claims / trips,
        detail: format!("claims {claims:.0} µs; sent to those items {trips:.0} µs"),
    }
}
