//! A `stunned` state as a tag, a value, a toggled component, and a sparse or non-fragmenting tag.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

use super::hosts::{Motion, components, on_every_host};
use super::picks::{Pick, Picker, Picks, noise};
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "stun",
    title: "A state as a tag, a value, a toggle or a sparse tag?",
    setting: "Entities with 24 bytes of motion and 64 bytes of other data. A random half are \
              stunned, and one system moves the rest.",
    studies,
};

pub const TAG: &str = "tag";
pub const VALUE: &str = "value";
const TOGGLE: &str = "toggled component";
const SPARSE: &str = "sparse tag";

components! {
    /// What else an entity carries, and a change of table has to copy.
    struct Gear(#[allow(dead_code)] [u32; 16]);

    /// The state as a value.
    struct Status {
        stunned: bool,
    }

    /// The state as a tag.
    struct Stunned;
}

const GEAR: Gear = Gear([0; 16]);

impl Status {
    /// Scales `dt` rather than branching, because a branch on a random half is mispredicted.
    #[inline]
    fn advance(self, motion: &mut Motion) {
        motion.advance(Motion::DT * f32::from(u8::from(!self.stunned)));
    }
}

fn starts_stunned(index: usize) -> bool {
    noise(index) >> 63 == 1
}

/// The state that a pick flips its entity to.
#[inline]
fn becomes_stunned(pick: Pick) -> bool {
    starts_stunned(pick.index) == (pick.lap % 2 == 1)
}

trait Stun: Subject {
    /// Flips the picked entities, then moves those that are not stunned.
    fn tick(&mut self, flips: Picks);
}

fn studies(counts: &Counts) -> Vec<Study> {
    let entities = counts.entities;
    let entries: Vec<Entry<dyn Stun>> = on_every_host!(entities);
    let studies = counts.flip_rates.iter().map(|&rate| {
        let flips = (entities as f64 * rate).round() as usize;
        let picker = Picker::new(entities, flips);
        let study = Study::new(
            format!("stun/tick/{rate}"),
            format!("Flip the state of {flips} of {entities} entities, then run the system."),
            (entities, &entries),
            move |all, round| {
                all.tick(picker.round(round));
                0
            },
        );
        // The rate that was run, which differs from the one asked for in a small world.
        let flip_rate = Some(flips as f64 / entities as f64);
        Study { flip_rate, ..study }
    });
    studies.collect()
}
