//! Item stats copied into every item, against shared through a prefab.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

use super::hosts::{components, on_every_host};
use super::picks::{hash, noise};
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "items",
    title: "Stats copied into each item, or shared through a prefab?",
    setting: "Items of 100 kinds in random order. A kind has 64 bytes of stats, and an item has \
              its own wear.",
    studies,
};

const COPIED: &str = "copied";
const PREFAB: &str = "shared through a prefab";
const KINDS: usize = 100;

components! {
    struct ItemStats {
        kind: u32,
        fragility: u32,
        others: [u32; 14],
    }

    struct Wear(u32);
}

fn kind_of(item: usize) -> usize {
    noise(item) as usize % KINDS
}

impl ItemStats {
    /// A kind's stats, as they stand after some revision.
    fn of(kind: usize, revision: usize) -> Self {
        Self {
            kind: kind as u32,
            fragility: (kind + revision * KINDS + 1) as u32,
            others: [kind as u32; 14],
        }
    }
}

impl Wear {
    #[inline]
    fn add(&mut self, stats: &ItemStats) {
        self.0 = self.0.wrapping_add(stats.fragility);
    }
}

/// One item's part of the digest.
fn summary((wear, stats): (&Wear, &ItemStats)) -> u64 {
    hash([wear.0, stats.kind, stats.fragility, stats.others[13]].map(u64::from))
}

trait Items: Subject {
    /// Wears every item by its kind's fragility.
    fn wear(&mut self);
    /// Gives every item of `revised.kind` these stats.
    fn rebalance(&mut self, revised: ItemStats);
}

fn studies(counts: &Counts) -> Vec<Study> {
    let items = counts.entities;
    let entries: Vec<Entry<dyn Items>> = on_every_host!(items);
    let field = (items, &*entries);
    vec![
        Study::new(
            "items/read",
            format!("Each of {items} items reads a stat."),
            field,
            |all, _| {
                all.wear();
                0
            },
        ),
        Study::new(
            "items/rebalance",
            "Change the stats of one kind.",
            field,
            |all, round| {
                all.rebalance(ItemStats::of(kind_of(round), round + 1));
                0
            },
        ),
    ]
}
