//! The scoreboard's `crowd` rows.

use std::cell::{LazyCell, OnceCell};
use std::path::Path;

use tierra::prelude::*;

use super::{FAR_TIERS, Flow, Scene, baseline, ours};
use crate::board::{Board, Figure};

const TICKS: u32 = 2000;
const SEEDS: [u64; 3] = [1, 2, 3];

/// One scene's runs, beside those that they are measured against.
struct Pair {
    name: String,
    ours: Flow,
    reference: Flow,
}

/// A figure of ours and of the reference, and the decimals that it is shown with.
type Measure = (fn(Flow) -> f64, usize);

const RATE: Measure = (Flow::rate, 2);
const WAIT: Measure = (|flow| f64::from(flow.longest_wait), 0);

/// Prints the `crowd` rows that were asked for.
pub fn rows(board: &mut Board) {
    let eight = OnceCell::new();
    let eight = |folder: &Path| {
        eight.get_or_init(|| {
            against_pibt(Scene::published(folder).into_iter().chain(Scene::doors()))
        })
    };
    board.map_row("crowd.flow", |folder| {
        figure(eight(&folder), RATE, geometric_mean)
    });
    board.map_row("crowd.flow_min", |folder| {
        figure(eight(&folder), RATE, lowest)
    });
    board.map_row("crowd.wait", |folder| figure(eight(&folder), WAIT, highest));
    board.row("crowd.flow_other", || {
        figure(&against_pibt(Scene::others()), RATE, geometric_mean)
    });
    let far = LazyCell::new(far_against_full);
    board.row("crowd.far_low", || figure(&far, RATE, lowest));
    board.row("crowd.far_high", || figure(&far, RATE, highest));
}

fn over_seeds(run: impl Fn(u64) -> Flow) -> Flow {
    SEEDS.into_iter().map(run).fold(Flow::default(), Flow::and)
}

fn against_pibt(scenes: impl IntoIterator<Item = Scene>) -> Vec<Pair> {
    let pair = |scene: Scene| Pair {
        name: scene.name.to_owned(),
        ours: over_seeds(|seed| ours(&scene, seed, Tier::Full, false).run(TICKS)),
        reference: over_seeds(|seed| baseline(&scene, seed).run(TICKS)),
    };
    scenes.into_iter().map(pair).collect()
}

fn far_against_full() -> Vec<Pair> {
    let pairs = |scene: Scene| {
        let run = |tier| over_seeds(|seed| ours(&scene, seed, tier, true).run(TICKS));
        let reference = run(Tier::Full);
        FAR_TIERS.map(|(tier, _)| Pair {
            name: format!("{} {}", scene.name, format!("{tier:?}").to_lowercase()),
            ours: run(tier),
            reference,
        })
    };
    Scene::doors().into_iter().flat_map(pairs).collect()
}

fn figure(pairs: &[Pair], (measure, decimals): Measure, summary: fn(&[f64]) -> f64) -> Figure {
    let (mut ratios, mut details) = (Vec::new(), Vec::new());
    for pair in pairs {
        let (name, ours, reference) = (&pair.name, measure(pair.ours), measure(pair.reference));
        let ratio = ours / reference;
        ratios.push(ratio);
        details.push(format!(
            "{name} {ours:.decimals$} ÷ {reference:.decimals$} = {ratio:.2}"
        ));
    }
    Figure {
        value: summary(&ratios),
        detail: details.join("; "),
    }
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().product::<f64>()).powf(1.0 / ratios.len() as f64)
}

fn lowest(ratios: &[f64]) -> f64 {
    ratios.iter().copied().fold(f64::INFINITY, f64::min)
}

fn highest(ratios: &[f64]) -> f64 {
    ratios.iter().copied().fold(0.0, f64::max)
}
