//! One large character struct, against split components, against hot stats on their own entity.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

use super::hosts::{components, on_every_host};
use super::picks::{Picker, Picks, hash, noise};
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "layout",
    title: "One large struct, split components, or a second entity?",
    setting: "Characters with 16 bytes of stats that change every tick, and a 240-byte sheet that \
              is seldom read. The third design keeps the stats on an entity of their own, which \
              is also the one that is tagged.",
    studies,
};

#[derive(Clone, Copy)]
enum Shape {
    Large,
    Split,
    Apart,
}

const SHAPES: [(Shape, &str); 3] = [
    (Shape::Large, "one large struct"),
    (Shape::Split, "split components"),
    (Shape::Apart, "stats on own entity"),
];

components! {
    struct Stats {
        values: [f32; 2],
        rates: [f32; 2],
    }

    struct Sheet([u32; 60]);

    struct Character {
        stats: Stats,
        sheet: Sheet,
    }

    struct InCombat;
}

impl Character {
    fn of(index: usize) -> Self {
        let [a, b, c, d, ..] = noise(index).to_le_bytes().map(f32::from);
        let (values, rates) = ([a, b], [c + 1.0, d + 1.0]);
        Self {
            stats: Stats { values, rates },
            sheet: Sheet(std::array::from_fn(|field| (index + field) as u32)),
        }
    }
}

impl Stats {
    #[inline]
    fn regenerate(&mut self) {
        self.values[0] += self.rates[0];
        self.values[1] += self.rates[1];
    }
}

/// Reads from both halves of a character, and from all over its sheet.
#[inline]
fn score(stats: &Stats, sheet: &Sheet) -> u64 {
    let sheet = sheet
        .0
        .iter()
        .fold(0_u32, |sum, field| sum.wrapping_add(*field));
    u64::from(sheet) + (stats.values[0] + stats.values[1]) as u64
}

trait Layout: Subject {
    /// Changes every character's stats.
    fn regenerate(&mut self);
    /// Sums the scores of the picked characters.
    fn inspect(&mut self, picks: Picks) -> u64;
    /// Adds `InCombat` to the picked characters on even laps, and removes it on odd ones.
    fn tag(&mut self, picks: Picks);
}

/// One character's part of the digest.
fn summary(stats: &Stats, in_combat: bool) -> u64 {
    let [health, mana] = stats.values.map(|value| value.to_bits().into());
    hash([health, mana, in_combat.into()])
}

fn studies(counts: &Counts) -> Vec<Study> {
    let entities = counts.entities;
    let entries: Vec<Entry<dyn Layout>> = on_every_host!(entities);
    let field = (entities, &*entries);
    let (tenth, hundredth) = (Picker::percent(entities, 10), Picker::percent(entities, 1));
    vec![
        Study::new(
            "layout/hot-loop",
            format!("Update the stats of {entities} characters."),
            field,
            |all, _| {
                all.regenerate();
                0
            },
        ),
        Study::new(
            "layout/inspect",
            format!(
                "Read the stats and whole sheet of {} random characters.",
                tenth.per_round()
            ),
            field,
            move |all, round| all.inspect(tenth.round(round)),
        ),
        Study::new(
            "layout/tag",
            format!(
                "Add or remove a tag on {} random characters.",
                hundredth.per_round()
            ),
            field,
            move |all, round| {
                all.tag(hundredth.round(round));
                0
            },
        ),
    ]
}
