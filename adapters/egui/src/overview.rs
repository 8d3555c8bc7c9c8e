//! The panel for a simulation's counters.

use egui::{Color32, Ui};
use tierra_core::agent::{AgentStats, Status};
use tierra_core::diagnostics::Overview;
use tierra_core::sim::{Costs, Stats};
use tierra_core::space::UpkeepStats;
use tierra_core::tier::{Tier, TierSet};

use crate::parts::{bytes, count, row, section, shares, tier_colour, time};

const GREEN: Color32 = Color32::from_rgb(104, 208, 138);
const YELLOW: Color32 = Color32::from_rgb(240, 206, 92);
const BLUE: Color32 = Color32::from_rgb(98, 170, 246);
const VIOLET: Color32 = Color32::from_rgb(178, 140, 240);
const RED: Color32 = Color32::from_rgb(244, 104, 112);

/// Shows tiers, sleepers, agents, costs, cluster upkeep, caches and memory. It leaves out the parts
/// that `overview` lacks.
pub fn overview_panel(ui: &mut Ui, overview: &Overview) {
    section(ui, "Tiers", true, |ui| tiers(ui, &overview.sim));
    if let Some(stats) = &overview.agents {
        section(ui, "Agents", true, |ui| agents(ui, stats));
    }
    section(ui, "Last tick", false, |ui| {
        row(ui, "number", count(overview.tick));
        costs(ui, &overview.costs);
    });
    for (realm, stats) in &overview.neighbours {
        section(ui, &format!("Clusters of {realm}"), false, |ui| {
            upkeep(ui, stats)
        });
    }
    let caches = overview.caches;
    if caches.hits + caches.misses > 0 {
        section(ui, "Caches", true, |ui| {
            row(ui, "hits", count(caches.hits));
            row(ui, "misses", count(caches.misses));
            row(ui, "entries", count(caches.entries));
        });
    }
    section(ui, "Memory", true, |ui| {
        let memory = overview.memory;
        let parts = [
            ("simulation", YELLOW, memory.sim),
            ("neighbours", VIOLET, memory.neighbours),
            ("tiles", BLUE, memory.tiles),
            ("agents", GREEN, memory.agents),
            ("caches", RED, memory.caches),
        ];
        let used = parts.into_iter().filter(|part| part.2 > 0);
        let used = used.map(|(name, colour, size)| (name.to_owned(), colour, size));
        shares(ui, &Vec::from_iter(used), bytes);
    });
}

fn tiers(ui: &mut Ui, stats: &Stats) {
    let awake = Tier::ALL.map(|tier| (tier.to_string(), tier_colour(tier), stats.awake(tier)));
    let asleep = (
        "asleep".to_owned(),
        Color32::GRAY,
        stats.asleep(TierSet::ALL),
    );
    shares(ui, &[&awake[..], &[asleep]].concat(), count);
    row(ui, "occupied cells", count(stats.cells));
    row(ui, "migrations", count(stats.migrations));
}

fn agents(ui: &mut Ui, stats: &AgentStats) {
    let statuses = [
        (Status::Following, GREEN),
        (Status::Waiting, YELLOW),
        (Status::Planning, VIOLET),
        (Status::Arrived, BLUE),
        (Status::Unreachable, RED),
        (Status::Idle, Color32::GRAY),
        (Status::Parked, Color32::DARK_GRAY),
    ];
    let parts = statuses.map(|(status, colour)| (status.to_string(), colour, stats.count(status)));
    shares(ui, &parts, count);
    row(ui, "planning backlog", count(stats.backlog));
    row(ui, "searches", count(stats.searches));
    row(ui, "routes from shared fields", count(stats.shared_routes));
    row(ui, "steps to give way", count(stats.yields));
}

fn costs(ui: &mut Ui, costs: &Costs) {
    for system in costs.systems() {
        let (visits, spent) = (system.visits(TierSet::ALL), system.time(TierSet::ALL));
        row(
            ui,
            system.name(),
            format!("{} in {}", count(visits), time(spent)),
        );
    }
    let Some(utilisation) = costs.utilisation() else {
        ui.weak("Times need a budget in the settings.");
        return;
    };
    row(ui, "tiers and re-binning", time(costs.overhead()));
    row(ui, "total", time(costs.total()));
    row(ui, "of the budget", format!("{:.1}%", utilisation * 100.0));
}

fn upkeep(ui: &mut Ui, stats: &UpkeepStats) {
    row(ui, "entries", count(stats.entries));
    row(ui, "clusters", count(stats.clusters));
    row(
        ui,
        "tests per hit",
        format!("{:.1}", stats.candidates_per_hit),
    );
    row(ui, "cells to repair", count(stats.queued));
    row(ui, "relocations", count(stats.relocations));
    row(ui, "splits", count(stats.splits));
}
