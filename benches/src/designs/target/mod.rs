//! A target as an id in a component, and as a fragmenting or non-fragmenting relationship.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

use super::hosts::{components, on_every_host};
use super::picks::{Pick, Picker, Picks, noise};
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "target",
    title: "A target as an id, or as a relationship?",
    setting: "Attackers that each have one target, chosen at random. Bytes are per attacker.",
    studies,
};

const ID: &str = "id in a component";
const FRAGMENTING: &str = "fragmenting relationship";
const NON_FRAGMENTING: &str = "non-fragmenting relationship";

components! {
    struct Attacker {
        power: u32,
        /// A running sum over the beacons that it has followed.
        heading: u32,
    }

    /// What an attacker reads from its target.
    struct Beacon(u32);
}

impl Attacker {
    fn of(index: usize) -> Self {
        let (power, heading) = (index as u32, 0);
        Self { power, heading }
    }

    #[inline]
    fn follow(&mut self, beacon: Beacon) {
        self.heading = self.heading.wrapping_add(beacon.0);
    }

    /// Its part of the answer to "who targets X?", without a branch to mispredict.
    #[inline]
    fn threat_if(&self, targets_it: bool) -> u64 {
        std::hint::select_unpredictable(targets_it, self.power, 0).into()
    }

    fn hash(&self) -> u64 {
        super::picks::hash([self.power, self.heading].map(u64::from))
    }
}

impl Beacon {
    fn of(target: usize) -> Self {
        Self(noise(target) as u32)
    }
}

#[derive(Clone, Copy)]
struct Battle {
    attackers: usize,
    targets: usize,
}

impl Battle {
    fn first_target(self, attacker: usize) -> usize {
        noise(attacker) as usize % self.targets
    }

    #[inline]
    fn next_target(self, pick: Pick) -> usize {
        self.first_target(pick.index + (pick.lap + 1) * self.attackers)
    }
}

/// A digest runs `follow` first, so that it depends on who targets whom.
trait Targeting: Subject {
    /// Every attacker reads its target's beacon.
    fn follow(&mut self);
    /// The picked attackers turn to their next targets.
    fn retarget(&mut self, picks: Picks);
    /// The total power of those who target this one.
    fn threat_to(&mut self, target: usize) -> u64;
}

fn studies(counts: &Counts) -> Vec<Study> {
    let attackers = counts.entities;
    let hundredth = Picker::percent(attackers, 1);
    let studies = counts.targets.iter().flat_map(|&targets| {
        let entries: Vec<Entry<dyn Targeting>> = on_every_host!(Battle { attackers, targets });
        let field = (attackers, &*entries);
        let (turning, asked) = (hundredth.clone(), Picker::new(targets, targets.min(10)));
        [
            Study::new(
                format!("target/follow/{targets}"),
                format!("Each of {attackers} attackers reads from its target, one of {targets}."),
                field,
                |battle, _| {
                    battle.follow();
                    0
                },
            ),
            Study::new(
                format!("target/retarget/{targets}"),
                format!("{} attackers change to another of {targets} targets.", turning.per_round()),
                field,
                move |battle, round| {
                    battle.retarget(turning.round(round));
                    0
                },
            ),
            Study::new(
                format!("target/who/{targets}"),
                format!(
                    "Ask \"who targets X?\" for {} of {targets} targets in turn, and sum their power.",
                    asked.per_round()
                ),
                field,
                move |battle, round| {
                    let threats = asked.round(round).map(|pick| battle.threat_to(pick.index));
                    super::picks::hash(threats)
                },
            ),
        ]
    });
    studies.collect()
}
