//! Buffs as a list in a component, as child entities, and as non-fragmenting links.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;

use smallvec::SmallVec;

use super::hosts::{components, on_every_host};
use super::picks::{Picker, Picks, hash, noise};
use super::study::{Entry, Subject};
use super::{Counts, Study, Topic};

pub const TOPIC: Topic = Topic {
    name: "buffs",
    title: "Buffs in a list, as children, or as linked entities?",
    setting: "One owner for every ten entities asked for, each with three buffs that die with \
              it. Bytes are per owner.",
    studies,
};

const LIST: &str = "list in a component";
const CHILDREN: &str = "child entities";
const LINKS: &str = "non-fragmenting links";

/// A buff lasts this many ticks, so one in this many runs out on each.
const DURATION: u32 = 100;

components! {
    struct Owner {
        index: u32,
        strength: u32,
    }

    struct Buff {
        power: u32,
        ticks_left: u32,
    }
}

#[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
struct BuffList(SmallVec<[Buff; 4]>);

/// The owner in a slot, and its buffs. Each `life` of a slot has other buffs.
fn recruit(index: usize, life: usize) -> (Owner, [Buff; 3]) {
    let buffs = [0, 1, 2].map(|buff| {
        let bits = hash([index, life, buff].map(|part| part as u64));
        Buff {
            power: bits as u32 % 1000,
            ticks_left: (bits >> 32) as u32 % DURATION + 1,
        }
    });
    let (index, strength) = (index as u32, 0);
    (Owner { index, strength }, buffs)
}

impl Owner {
    fn hash(&self) -> u64 {
        hash([self.index, self.strength].map(u64::from))
    }
}

impl Buff {
    /// Counts a tick, and returns the buff that replaces this one if it has run out.
    #[inline]
    fn age(&mut self) -> Option<Self> {
        self.ticks_left -= 1;
        (self.ticks_left == 0).then(|| Self {
            power: noise(self.power as usize) as u32 % 1000,
            ticks_left: DURATION,
        })
    }

    fn hash(&self) -> u64 {
        hash([self.power, self.ticks_left, 0].map(u64::from))
    }
}

impl BuffList {
    fn new(buffs: [Buff; 3]) -> Self {
        Self(SmallVec::from_slice(&buffs))
    }

    #[inline]
    fn total(&self) -> u32 {
        self.0.iter().map(|buff| buff.power).sum()
    }

    #[inline]
    fn age(&mut self) {
        for buff in &mut self.0 {
            if let Some(next) = buff.age() {
                *buff = next;
            }
        }
    }
}

/// A digest runs `total` first, and covers every buff in the world, so that an orphan shows.
trait Buffs: Subject {
    /// Sets each owner's strength to the total power of its buffs.
    fn total(&mut self);
    /// Ages every buff, and replaces those that run out.
    fn age(&mut self);
    /// Despawns the picked owners, and recruits their successors.
    fn replace(&mut self, picks: Picks);
}

fn studies(counts: &Counts) -> Vec<Study> {
    let owners = counts.entities.div_ceil(10);
    let entries: Vec<Entry<dyn Buffs>> = on_every_host!(owners);
    let field = (owners, &*entries);
    let dying = Picker::percent(owners, 1);
    vec![
        Study::new(
            "buffs/total",
            format!("Each of {owners} owners sums its buffs."),
            field,
            |all, _| {
                all.total();
                0
            },
        ),
        Study::new(
            "buffs/expire",
            format!(
                "Age {} buffs; one in {DURATION} ends and is replaced.",
                owners * 3
            ),
            field,
            |all, _| {
                all.age();
                0
            },
        ),
        Study::new(
            "buffs/owner-dies",
            format!(
                "Despawn {} owners with their buffs, and spawn as many.",
                dying.per_round()
            ),
            field,
            move |all, round| {
                all.replace(dying.round(round));
                0
            },
        ),
    ]
}
