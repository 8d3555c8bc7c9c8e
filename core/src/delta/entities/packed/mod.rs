//! Entity frames as datagrams, for a link that loses, reorders and duplicates.
//!
//! A frame is a list of *records*, each of which says where one entity is, or that it is gone. The
//! receiver applies any frame that is newer than its last, so what it has is the result of all the
//! records that reached it. An acknowledgement names every frame that was applied. From that the
//! sender works out exactly what the receiver had at that moment, and codes its next frames against
//! this *base*. It repeats a record until the base agrees, so any one frame makes up for those lost.

mod layout;
mod receiver;
mod sender;

pub use receiver::EntityReceiver;
pub use sender::EntitySender;

use crate::delta::entities::merge::{Match, by_id};
use crate::ids::EntityId;

/// The most frames that can follow their base. An acknowledgement has a bit for each.
const WINDOW: u64 = 64;

/// A position, counted in the packing's steps.
type Steps = [i64; 3];

fn position(steps: Steps, step: f64) -> [f64; 3] {
    steps.map(|it| it as f64 * step)
}

/// Where an entity now is, or `None` if it is gone.
#[derive(Clone, Copy, Debug)]
struct Record {
    id: EntityId,
    to: Option<Steps>,
}

/// A frame that may yet become part of a base.
#[derive(Clone, Debug)]
struct Unconfirmed {
    sequence: u64,
    /// By id.
    records: Vec<Record>,
}

/// What the receiver had after the frame with this number. Frames count from 1.
#[derive(Clone, Debug, Default)]
struct Base {
    sequence: u64,
    /// By id.
    entities: Vec<(EntityId, Steps)>,
}

impl Base {
    /// The place of an entity in the list.
    fn rank(&self, id: EntityId) -> Option<usize> {
        self.entities.binary_search_by_key(&id, |it| it.0).ok()
    }

    fn get(&self, id: EntityId) -> Option<Steps> {
        self.rank(id).map(|rank| self.entities[rank].1)
    }

    fn after(&self, frame: &Unconfirmed) -> Self {
        let mut entities = Vec::with_capacity(self.entities.len());
        let both = by_id((&self.entities, |it| it.0), (&frame.records, |it| it.id));
        entities.extend(both.filter_map(|found| match found {
            Match::First(&entity) => Some(entity),
            Match::Second(record) | Match::Both(_, record) => Some((record.id, record.to?)),
        }));
        let sequence = frame.sequence;
        Self { sequence, entities }
    }

    /// Shows a receiver whose base is not the sender's, which would misread every record.
    fn digest(&self) -> u32 {
        /// 2⁶⁴ divided by the golden ratio, which spreads neighbouring numbers far apart.
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(SPREAD).rotate_left(32);
        let hashes = self.entities.iter().map(|&(id, at)| {
            (at.iter()).fold(mix(SPREAD, id.get()), |hash, &it| mix(hash, it as u64))
        });
        hashes.fold(0, u64::wrapping_add) as u32
    }
}
