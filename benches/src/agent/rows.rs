//! The scoreboard's `agent` rows.

use std::cell::OnceCell;
use std::path::Path;

use tierra::prelude::*;

use super::window::{AGENTS, Ticks, WINDOW, WINDOWS, assert_steady, median, ratio, window};
use super::{COMPONENT_BYTES, Crowd, Host, Plain, Site};
use crate::board::{Board, Figure};

/// A host's name, and its measure of `agent.bytes`.
pub type Scales = (&'static str, fn(&Path) -> [f64; 2]);

/// Times one window of the plain loop, from where the crowd stands.
fn plain_window<H: Host>(crowd: &Crowd<H>, ticks: &mut Ticks) -> Vec<[f32; 2]> {
    let mut plain = Plain::new(crowd);
    // Like the crowd's, its first tick is not timed.
    plain.tick();
    for _ in 0..WINDOW {
        plain.board.steps = 0;
        ticks.run(|| {
            plain.tick();
            plain.board.steps
        });
    }
    plain.positions().collect()
}

/// Our tick against the plain loop, in turn. `before` is timed with each of ours.
fn race<H: Host>(site: &Site, before: impl Fn(&mut Crowd<H>)) -> Figure {
    let mut crowd = Crowd::<H>::new(site, AGENTS, AgentSettings::new());
    let (mut ours, mut plain) = (Ticks::default(), Ticks::default());
    for _ in 0..WINDOWS {
        crowd.top_up(2 * WINDOW);
        let expected = plain_window(&crowd, &mut plain);
        window(&mut crowd, &mut ours, &before);
        // Agents that meet nobody do just as the plain loop does.
        let positions = crowd.positions().into_iter().zip(expected);
        assert!(positions.filter(|(a, b)| a == b).count() > AGENTS / 50);
    }
    assert_steady(&crowd, &ours);
    ratio(("ours", &ours), ("plain loop", &plain))
}

fn burst<H: Host>(site: &Site) -> Figure {
    let mut crowd = Crowd::<H>::new(site, AGENTS, AgentSettings::new());
    let (mut plain, mut worst, mut longest) = (Ticks::default(), Vec::new(), 0);
    for _ in 0..5 {
        crowd.top_up(2 * WINDOW);
        plain_window(&crowd, &mut plain);
        crowd.send_all();
        let (mut ticks, mut waiting) = (Ticks::default(), crowd.members.clone());
        while !waiting.is_empty() {
            ticks.run(|| crowd.tick());
            waiting.retain(|&it| crowd.agents.status(it) == Ok(Status::Planning));
        }
        assert_eq!(crowd.agents.stats().count(Status::Unreachable), 0);
        longest = longest.max(ticks.times.len());
        worst.push(ticks.worst());
    }
    assert!(longest <= 60, "planning took {longest} ticks");
    let (most, worst) = (worst.iter().copied().fold(0.0, f64::max), median(worst));
    Figure {
        value: worst / plain.mean(),
        detail: format!(
            "worst tick {worst:.0} µs in the median burst and {most:.0} µs in any, {longest} ticks to plan; plain loop {plain}"
        ),
    }
}

fn tiered<H: Host>(site: &Site) -> Figure {
    let mut crowds = [(); 2].map(|()| Crowd::<H>::new(site, AGENTS, AgentSettings::new()));
    let (mut full, mut coarse, mut near) = (Ticks::default(), Ticks::default(), 0);
    for _ in 0..WINDOWS {
        crowds[0].top_up(2 * WINDOW);
        window(&mut crowds[0], &mut full, |_| {});
        crowds[1].top_up(2 * WINDOW);
        crowds[1].focus();
        window(&mut crowds[1], &mut coarse, |_| {});
        let cells = crowds[1].sim.cells(RealmId::MAIN).unwrap().into_iter();
        near += (cells.filter(|it| it.tier == Tier::Full)).fold(0, |sum, it| sum + it.entities);
    }
    assert_steady(&crowds[0], &full);
    crowds[1].positions();
    let name = format!("{} full and the rest coarse", near / WINDOWS);
    ratio(("all full", &full), (&name, &coarse))
}

fn growth<H: Host>(small: &Site, large: &Site) -> Figure {
    // Under the default budget, the first to get a route on the large map would arrive before the
    // last had one.
    let settings = AgentSettings::new().budget(u64::MAX / 2);
    let sizes = [(small, AGENTS), (large, 16 * AGENTS)];
    let mut crowds = sizes.map(|(site, count)| Crowd::<H>::new(site, count, settings.clone()));
    let mut ticks = [(); 2].map(|()| Ticks::default());
    for _ in 0..WINDOWS / 2 {
        for (crowd, ticks) in crowds.iter_mut().zip(&mut ticks) {
            crowd.top_up(2 * WINDOW);
            window(crowd, ticks, |_| {});
        }
    }
    (crowds.iter().zip(&ticks)).for_each(|(crowd, ticks)| assert_steady(crowd, ticks));
    let Figure { value, detail } = ratio(("160k", &ticks[1]), ("10k", &ticks[0]));
    let value = value / 16.0;
    Figure { value, detail }
}

/// The tick in which 100,000 agents become coarse, or full again ÷ a steady tick at full rate.
fn retier<H: Host>(site: &Site) -> Figure {
    let settings = AgentSettings::new().budget(u64::MAX / 2);
    let mut crowd = Crowd::<H>::new(site, 10 * AGENTS, settings);
    let mut steady = Ticks::default();
    crowd.top_up(4 * WINDOW);
    window(&mut crowd, &mut steady, |_| {});
    let [down, up] = [Tier::Coarse, Tier::Full].map(|tier| {
        let mut ticks = Ticks::default();
        crowd.sim.tiers().reset(tier);
        (0..WINDOW).for_each(|_| ticks.run(|| crowd.tick()));
        assert_eq!(crowd.sim.stats().awake(tier), 10 * AGENTS);
        ticks.times[0]
    });
    Figure {
        value: down.max(up) / steady.mean(),
        detail: format!("to coarse {down:.0} µs; to full {up:.0} µs; steady {steady}"),
    }
}

/// Tierra's heap and the agents' components once everyone has a route, and the same with all of the
/// host's world, whose emptied tables keep their memory.
fn bytes<H: Host>(folder: &Path) -> [f64; 2] {
    let site = Site::warehouse(folder);
    let (crowd, heap) = H::measure(|| {
        let mut crowd = Crowd::<H>::new(&site, AGENTS, AgentSettings::new().budget(u64::MAX / 2));
        crowd.send_all();
        (0..WINDOW).for_each(|_| _ = crowd.tick());
        crowd
    });
    assert!(crowd.planning() < AGENTS / 20);
    let (agents, components) = (crowd.positions().len(), COMPONENT_BYTES);
    let ours = crowd.into_bytes() + agents * components;
    [ours, heap.net_bytes as usize].map(|bytes| bytes as f64 / agents as f64)
}

/// Prints one host's rows.
#[allow(dead_code, reason = "it has no caller without a host's feature")]
pub fn all<H: Host>(board: &mut Board) -> Scales {
    let berlin = OnceCell::new();
    let mut row = |name: &str, measure: &dyn Fn(&Site, &Path) -> Figure| {
        board.map_row(&format!("agent.{name}/{}", H::NAME), |folder| {
            measure(berlin.get_or_init(|| Site::berlin(&folder, 1)), &folder)
        });
    };
    row("step", &|site, _| race::<H>(site, |_| {}));
    row("regoal", &|site, _| race::<H>(site, |it| it.send_one()));
    row("burst", &|site, _| burst::<H>(site));
    row("tiered", &|site, _| tiered::<H>(site));
    row("retier", &|_, folder| retier::<H>(&Site::berlin(folder, 4)));
    row("growth", &|site, folder| {
        growth::<H>(site, &Site::berlin(folder, 4))
    });
    board.row(
        &format!("agent.realms/{}", H::NAME),
        super::realms::split::<H>,
    );
    (H::NAME, bytes::<H>)
}

/// Skips the rows of the other hosts, and prints the row that all hosts share.
pub fn finish(board: &mut Board, hosts: &[Scales]) {
    let is_missing = |name: &&str| hosts.iter().all(|host| host.0 != *name);
    for host in ["hecs", "bevy", "flecs"].into_iter().filter(is_missing) {
        for row in [
            "step",
            "regoal",
            "burst",
            "tiered",
            "retier",
            "growth",
            "million",
            "million_hitch",
        ] {
            let reason = format!("it needs the feature `{host}`");
            board.skip(&format!("agent.{row}/{host}"), &reason);
        }
    }
    if hosts.is_empty() {
        return board.skip("agent.bytes", "it needs the feature of a host");
    }
    board.map_row("agent.bytes", |folder| {
        let each: Vec<_> = hosts.iter().map(|it| (it.0, it.1(&folder))).collect();
        let detail = each
            .iter()
            .map(|(host, [ours, all])| format!("{host} {ours:.0} ({all:.0} with the whole world)"));
        Figure {
            value: each.iter().map(|it| it.1[0]).fold(0.0, f64::max),
            detail: detail.collect::<Vec<_>>().join(", "),
        }
    });
}
