//! Level of detail by full scan, by entity list, and by Tierra.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod land;

use tierra::host::PositionComponent;

use super::hosts::{components, on_every_host};
use super::picks::hash;
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};
use land::{Land, Window};

pub const TOPIC: Topic = Topic {
    name: "lod",
    title: "Level of detail by full scan, by entity list, or by Tierra?",
    setting: "Walkers in random order, 100 to a 32-unit cell. Only those in the cells around an \
              observer move. Keeping the lists or Tierra's index up to date is timed; Tierra's \
              sweep and hysteresis are off.",
    studies,
};

const SCAN: &str = "full scan";
const LIST: &str = "entity list";
const TIERRA: &str = "Tierra";

/// A round is long enough to include the observer's change of cell, which a median would hide.
const TICKS: usize = 64;
const DT: f32 = 1.0 / TICKS as f32;

components! {
    struct Place([f32; 2]);

    struct Pace([f32; 2]);
}

impl Place {
    #[inline]
    fn advance(&mut self, pace: &Pace, dt: f32) -> [f32; 2] {
        self.0 = [self.0[0] + pace.0[0] * dt, self.0[1] + pace.0[1] * dt];
        self.0
    }

    /// Scales `dt` rather than branching, since near walkers are scattered among the rows.
    #[inline]
    fn advance_if_in(&mut self, window: Window, pace: &Pace) {
        self.advance(pace, DT * f32::from(u8::from(window.holds(self.0))));
    }

    fn hash(&self) -> u64 {
        hash(self.0.map(|axis| axis.to_bits().into()))
    }
}

impl PositionComponent for Place {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

trait Detail: Subject {
    /// Moves the walkers that are in the window.
    fn tick(&mut self, window: Window);
}

fn studies(counts: &Counts) -> Vec<Study> {
    let land = Land::new(counts.entities);
    let entries: Vec<Entry<dyn Detail>> = on_every_host!(land);
    let round = format!(
        "{TICKS} ticks with about {} of {} walkers near, and the observer moves one cell.",
        land.near_walkers(),
        counts.entities
    );
    vec![Study::new(
        "lod/ticks",
        round,
        (counts.entities, &entries),
        move |all, round| {
            (0..TICKS).for_each(|_| all.tick(land.window(round)));
            0
        },
    )]
}
