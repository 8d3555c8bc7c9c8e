//! A checksum in pieces, which tells where two games differ.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::fold::{mix, of_bytes, of_value};
use crate::sim::{EntityId, RealmId};
use crate::tile::ChunkKey;

/// A part of a game. They are in the order in which a difference usually spreads: a wall turns an
/// agent, which changes a position, which changes a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DigestPart {
    /// The tile world with this number, counted in the order in which [`Parts`](super::Parts) got
    /// them.
    Tiles(u32),
    /// The agents of a realm.
    Agents(RealmId),
    /// The position components of the tracked entities.
    Positions,
    /// The simulation: ids, cells, tiers, sleep, pins, owed time and requests.
    Sim,
}

/// What a piece of a checksum is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Subject {
    Entity(EntityId),
    Chunk(ChunkKey),
    /// All that a section holds beside those.
    Rest,
}

/// Takes the pieces of a checksum, in any order. One subject can have several.
pub(super) trait Pieces: Send + Sync {
    /// Names the section that the next pieces are of.
    fn open(&mut self, part: DigestPart, section: &str);

    fn add(&mut self, subject: Subject, hash: u64);
}

/// Spreads a piece over all bits, so that no two changes cancel out in a sum.
#[inline(always)]
fn term(subject: Subject, hash: u64) -> u64 {
    let key = match subject {
        Subject::Entity(id) => id.get(),
        Subject::Chunk(key) => of_value(&key),
        Subject::Rest => u64::MAX,
    };
    mix(mix(hash, key), 0)
}

/// The weight of a section's terms. It is odd, so that it loses none of their bits.
fn weight(part: DigestPart, section: &str) -> u64 {
    mix(of_value(&part), of_bytes(section.as_bytes())) | 1
}

/// The pieces added up, which makes their order irrelevant.
#[derive(Default)]
pub(super) struct Sum {
    pub total: u64,
    weight: u64,
}

impl Pieces for Sum {
    fn open(&mut self, part: DigestPart, section: &str) {
        self.weight = weight(part, section);
    }

    #[inline(always)]
    fn add(&mut self, subject: Subject, hash: u64) {
        let term = term(subject, hash).wrapping_mul(self.weight);
        self.total = self.total.wrapping_add(term);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Section {
    part: DigestPart,
    name: String,
    terms: Vec<(Subject, u64)>,
}

/// A checksum for each entity and chunk of each part. Peers whose checksums differ send each other
/// their digests of that frame, and ask for the [first difference](Self::first_difference).
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(Vec<Section>);

impl Pieces for Digest {
    fn open(&mut self, part: DigestPart, section: &str) {
        self.0.push(Section {
            part,
            name: section.to_owned(),
            terms: Vec::new(),
        });
    }

    fn add(&mut self, subject: Subject, hash: u64) {
        if let Some(section) = self.0.last_mut() {
            section.terms.push((subject, term(subject, hash)));
        }
    }
}

impl Digest {
    /// Leaves one term for each subject, in order, so that no host's order shows.
    pub(super) fn tidied(mut self) -> Self {
        for section in &mut self.0 {
            section.terms.sort_unstable();
            section.terms.dedup_by(|next, kept| {
                let is_same = next.0 == kept.0;
                kept.1 = kept.1.wrapping_add(if is_same { next.1 } else { 0 });
                is_same
            });
        }
        self
    }

    /// What [`Checksums::checksum`](super::Checksums::checksum) gave, or would have given.
    pub fn checksum(&self) -> u64 {
        let weighted = self.0.iter().map(|section| {
            let sum = section
                .terms
                .iter()
                .map(|it| it.1)
                .fold(0, u64::wrapping_add);
            sum.wrapping_mul(weight(section.part, &section.name))
        });
        weighted.fold(0, u64::wrapping_add)
    }

    /// All that differs, or that only one of the two has: by [`DigestPart`], and in each by entity or
    /// chunk, before what concerns neither.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let mut balances = BTreeMap::<_, u64>::new();
        for (digest, sign) in [(self, 1), (other, u64::MAX)] {
            for Section { part, name, terms } in &digest.0 {
                for &(subject, term) in terms {
                    let balance = balances.entry((*part, subject, name)).or_default();
                    *balance = balance.wrapping_add(term.wrapping_mul(sign));
                }
            }
        }
        let unequal = balances.into_iter().filter(|it| it.1 != 0);
        let difference = |((part, subject, section), _): ((_, _, &String), _)| Difference {
            part,
            section: section.clone(),
            subject,
        };
        unequal.map(difference).collect()
    }

    /// The first of the [`differences`](Self::differences).
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.differences(other).into_iter().next()
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({:016x})", self.checksum())
    }
}

/// One thing that differs between two games.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    part: DigestPart,
    section: String,
    subject: Subject,
}

impl Difference {
    /// The part that it is in.
    pub fn part(&self) -> DigestPart {
        self.part
    }

    /// The section of that part's save, such as `Reservations`. It is for people to read.
    pub fn section(&self) -> &str {
        &self.section
    }

    /// The entity, if it is about one.
    pub fn entity(&self) -> Option<EntityId> {
        match self.subject {
            Subject::Entity(id) => Some(id),
            _ => None,
        }
    }

    /// The chunk of tiles, if it is about one.
    pub fn chunk(&self) -> Option<ChunkKey> {
        match self.subject {
            Subject::Chunk(key) => Some(key),
            _ => None,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            DigestPart::Tiles(number) => write!(f, "tile world {number}"),
            DigestPart::Agents(realm) => write!(f, "the agents of {realm}, in {}", self.section),
            DigestPart::Positions => write!(f, "the positions"),
            DigestPart::Sim => write!(f, "the simulation, in {}", self.section),
        }?;
        match self.subject {
            Subject::Entity(id) => write!(f, ": {id}"),
            Subject::Chunk(key) => write!(f, ": {key}"),
            Subject::Rest => Ok(()),
        }
    }
}
