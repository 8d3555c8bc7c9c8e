//! The time of a tick while the map changes.

use std::path::Path;

use tierra::path::Moves;
use tierra::prelude::*;
use tierra_support::movingai::Map;

use super::worst::Times;
use crate::agent::window::{AGENTS, Ticks, WINDOW, WINDOWS, assert_steady, ratio, window};
use crate::agent::{Crowd, Host, Site};
use crate::board::Figure;

const EDITS_PER_TICK: usize = 10;
const HITCH_TICKS: usize = 600;

/// The steady tick of `agent.step` with ten edits in each, against the same with none.
pub fn edits<H: Host>(folder: &Path) -> Figure {
    let sites = [(); 2].map(|()| Site::berlin(folder, 1));
    let [mut calm, mut edited] =
        (sites.each_ref()).map(|site| Crowd::<H>::new(site, AGENTS, AgentSettings::new()));
    let (mut without, mut with, mut edits) = (Ticks::default(), Ticks::default(), sites[1].edits());
    for _ in 0..WINDOWS {
        calm.top_up(2 * WINDOW);
        window(&mut calm, &mut without, |_| {});
        edited.top_up(2 * WINDOW);
        window(&mut edited, &mut with, |_| {
            (0..EDITS_PER_TICK).for_each(|_| sites[1].edit(&mut edits));
        });
    }
    assert_steady(&calm, &without);
    assert_steady(&edited, &with);
    ratio(("with edits", &with), ("without", &without))
}

/// The worst tick against the median on 2048² terrain, with an edit in each. The first tick takes
/// in a goal for everyone, and whoever arrives gets another.
pub fn hitch<H: Host>() -> Figure {
    let map = Map::from_fn(2048, 2048, |_, _| true);
    let mut outcomes = Vec::new();
    let times = Times::least_of(|ticks| {
        let site = Site::new(&map, Moves::Eight).with_terrain();
        let mut crowd = Crowd::<H>::new(&site, AGENTS, AgentSettings::new());
        let (mut edits, mut arrivals) = (site.edits(), 0);
        crowd.send_all();
        for _ in 0..HITCH_TICKS {
            site.edit(&mut edits);
            ticks.run(|| crowd.tick());
            arrivals += crowd.send_on();
        }
        outcomes.push((ticks.moved(), arrivals, crowd.planning(), crowd.positions()));
    });
    assert!(outcomes.iter().all(|it| *it == outcomes[0]), "runs differ");
    let (moved, arrivals, planning, _) = outcomes[0];
    Figure {
        value: times.worst().0 / times.median(),
        detail: format!(
            "{times}; {moved} move in a mean tick, {arrivals} arrived, {planning} wait for a route at the end"
        ),
    }
}
