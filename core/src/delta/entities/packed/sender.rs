//! The server's end: decides what goes into each datagram.

use std::collections::VecDeque;

use super::layout::{Acknowledgement, Header, write_records};
use super::{Base, Record, Unconfirmed, WINDOW, position};
use crate::delta::entities::merge::{Match, by_id};
use crate::delta::wire::{FrameError, Kind, Packing};
use crate::delta::{EntityFrame, EntityReader};
use crate::ids::EntityId;

/// Under the limit, an entity in the middle of the area is sent this many times as often as the
/// farthest. A bounded ratio is what keeps the far ones from starving.
const NEAR_TO_FAR: f64 = 8.0;

/// Packs what one client's [`EntityReader`] sees into datagrams for an
/// [`EntityReceiver`](super::EntityReceiver).
///
/// Each is coded against what the client last acknowledged, so any of them may be lost, late or
/// doubled. What does not fit the [limit](Packing::limit) waits: entities near the middle of the area
/// go first, and the others gain on them for as long as they wait. A call costs what is in view.
#[derive(Debug)]
pub struct EntitySender {
    reader: EntityReader,
    /// The reader's stamp after the last poll from here.
    stamp: Option<u64>,
    changes: Option<EntityFrame>,
    packing: Packing,
    base: Base,
    /// Every frame after the base, in order.
    unconfirmed: VecDeque<Unconfirmed>,
    /// The entities that the client may have wrong, by id. All others are as the base has them.
    pending: Vec<Pending>,
    /// The last frame that left something out. Frames follow it even if nothing is pending, until
    /// the client knows that it has everything.
    last_partial: u64,
    datagram: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
struct Pending {
    record: Record,
    /// The first frame that could have carried news of it, since the last that did.
    since: u64,
    /// The last frame with a record of it, and the last with an outdated one, or 0.
    last_sent: u64,
    last_outdated: u64,
}

impl EntitySender {
    /// A sender for a new client, whose receiver has the same `packing`.
    pub fn new(reader: EntityReader, packing: Packing) -> Self {
        Self {
            reader,
            stamp: None,
            changes: None,
            packing,
            base: Base::default(),
            unconfirmed: VecDeque::new(),
            pending: Vec::new(),
            last_partial: 0,
            datagram: Vec::new(),
        }
    }

    /// The reader, to move its area or to replace it with one of another realm. Whatever is done
    /// to it, the client is sent only the difference.
    pub fn reader_mut(&mut self) -> &mut EntityReader {
        &mut self.reader
    }

    /// What the last [`pack`](Self::pack) took from the reader, so that the game can send the other
    /// components of those that entered.
    pub fn changes(&self) -> Option<&EntityFrame> {
        self.changes.as_ref()
    }

    /// The frames that wait for an acknowledgement. At 64, it can only repeat the last.
    pub fn unacknowledged(&self) -> usize {
        self.unconfirmed.len()
    }

    /// Polls the reader, and returns this tick's datagram, or `None` if the client is known to be
    /// up to date.
    pub fn pack(&mut self) -> Option<&[u8]> {
        self.poll();
        let base = &self.base;
        self.pending.retain(|it| {
            it.last_outdated > base.sequence || base.get(it.record.id) != it.record.to
        });
        if self.pending.capacity() > 8 * self.pending.len() + 1024 {
            self.pending.shrink_to_fit();
        }
        if self.pending.is_empty() && base.sequence > self.last_partial {
            return None;
        }
        if (self.unconfirmed.len() as u64) < WINDOW {
            self.pack_next();
        }
        Some(&self.datagram)
    }

    /// Takes the bytes of an [`acknowledgement`](super::EntityReceiver::acknowledgement). One that
    /// is late or doubled does no harm.
    pub fn acknowledge(&mut self, datagram: &[u8]) -> Result<(), FrameError> {
        let kind = Kind::EntityAcknowledgement;
        let applied = self.packing.open(kind, datagram, Acknowledgement::read)?;
        if applied.latest >= self.next_sequence() {
            return Err(FrameError::NeverSent(applied.latest));
        }
        let count = applied.latest.saturating_sub(self.base.sequence) as usize;
        for frame in self.unconfirmed.drain(..count) {
            if applied.covers(frame.sequence) {
                self.base = self.base.after(&frame);
            }
        }
        Ok(())
    }

    fn next_sequence(&self) -> u64 {
        self.base.sequence + self.unconfirmed.len() as u64 + 1
    }

    /// Makes everything pending that the reader has seen change.
    fn poll(&mut self) {
        if self.stamp != self.reader.stamp() {
            self.reader.request_snapshot();
        }
        self.changes = self.reader.poll();
        self.stamp = self.reader.stamp();
        let Some(frame) = &self.changes else { return };

        let step = self.packing.step;
        let seen = frame.entered.iter().chain(&frame.changed);
        let mut news = Vec::from_iter(seen.map(|it| Record {
            id: it.id,
            to: Some(it.position.map(|at| (at / step).round() as i64)),
        }));
        let gone = |id: EntityId| Record { id, to: None };
        news.extend(frame.left.iter().copied().map(gone));
        if frame.is_snapshot() {
            news.extend(self.base.entities.iter().map(|it| gone(it.0)));
            news.extend(self.pending.iter().map(|it| gone(it.record.id)));
        }
        // The sort is stable, so an entity that a snapshot shows is not gone.
        news.sort_by_key(|it| it.id);
        news.dedup_by_key(|it| it.id);

        let next = self.next_sequence();
        let both = by_id((&self.pending, |it| it.record.id), (&news, |it| it.id));
        self.pending = Vec::from_iter(both.map(|found| match found {
            Match::First(&old) => old,
            Match::Both(&old, record) if old.record.to == record.to => old,
            Match::Both(old, &record) => Pending {
                record,
                since: if old.last_sent > old.last_outdated {
                    next
                } else {
                    old.since
                },
                last_sent: old.last_sent,
                last_outdated: old.last_sent,
            },
            Match::Second(&record) => Pending {
                record,
                since: next,
                last_sent: 0,
                last_outdated: 0,
            },
        }));
    }

    fn pack_next(&mut self) {
        let sequence = self.next_sequence();
        let header = Header {
            sequence,
            base: self.base.sequence,
            tick: self.reader.tick(),
            witness: match self.base.sequence {
                0 => self.packing.step.to_bits(),
                _ => self.base.digest().into(),
            },
            is_complete: true,
        };
        // A record takes a bit at least, so more than this cannot fit.
        let most = self.packing.limit.saturating_mul(8);
        let mut chosen = Vec::from_iter(0..self.pending.len());
        let whole = (chosen.len() <= most).then(|| self.encode(header, &chosen));
        self.datagram = match whole.filter(|it| it.len() <= self.packing.limit) {
            Some(whole) => whole,
            None => {
                self.last_partial = sequence;
                let header = Header {
                    is_complete: false,
                    ..header
                };
                chosen = self.most_urgent(sequence, most);
                self.encode_what_fits(header, &mut chosen)
            }
        };
        (chosen.iter()).for_each(|&it| self.pending[it].last_sent = sequence);
        let records = chosen.iter().map(|&it| self.pending[it].record).collect();
        self.unconfirmed
            .push_back(Unconfirmed { sequence, records });
    }

    /// A datagram with the pending entities at these places, which must rise.
    fn encode(&self, header: Header, chosen: &[usize]) -> Vec<u8> {
        let records = Vec::from_iter(chosen.iter().map(|&it| self.pending[it].record));
        self.packing.seal(Kind::Entities, |out| {
            header.write(out);
            write_records(out, &self.base, &records);
        })
    }

    /// The places of up to `count` pending entities, the most urgent first.
    ///
    /// A record that is already on its way comes after all others, so a slow link spends no room on
    /// repeats while there is news. If it turns out to be lost, it is as urgent as it was before.
    fn most_urgent(&self, sequence: u64, count: usize) -> Vec<usize> {
        let distance = |at| self.reader.distance_to(position(at, self.packing.step));
        let distances = (self.pending.iter()).map(|it| it.record.to.map_or(0.0, distance));
        let distances = Vec::from_iter(distances);
        let farthest = distances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut ranked = Vec::from_iter(self.pending.iter().enumerate().map(|(place, it)| {
            let is_on_its_way = it.last_sent > it.last_outdated.max(self.base.sequence);
            let waited = if is_on_its_way {
                sequence - it.last_sent
            } else {
                sequence - it.since + 1
            };
            // `min` also turns the NaN of two infinite distances into a number.
            let remoteness = 1.0 + (NEAR_TO_FAR - 1.0) * (distances[place] / farthest).min(1.0);
            // Positive floats sort as their bits do.
            (is_on_its_way, (remoteness / waited as f64).to_bits(), place)
        }));
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|it| it.2).collect()
    }

    /// Cuts `urgent`, which is too long, to a front that fits, and sorts that.
    ///
    /// Records share their columns, so their sizes do not add up. But the total grows almost
    /// evenly with their number, and a few guesses find the most that fit.
    fn encode_what_fits(&self, header: Header, urgent: &mut Vec<usize>) -> Vec<u8> {
        /// A datagram is full enough if no more than this share of it is spare.
        const SPARE: usize = 64;
        let limit = self.packing.limit;
        let encode = |count: usize| {
            let mut front = urgent[..count].to_vec();
            front.sort_unstable();
            self.encode(header, &front)
        };
        let (mut fits, mut datagram) = (1, encode(1));
        let (mut fails, mut excess) = (urgent.len(), encode(urgent.len()).len().max(limit + 1));
        while fails - fits > 1 && datagram.len() < limit - limit / SPARE {
            let share = (limit - datagram.len()) as f64 / (excess - datagram.len()) as f64;
            let count =
                (fits + ((fails - fits) as f64 * share) as usize).clamp(fits + 1, fails - 1);
            match encode(count) {
                attempt if attempt.len() <= limit => (fits, datagram) = (count, attempt),
                attempt => (fails, excess) = (count, attempt.len()),
            }
        }
        urgent.truncate(fits);
        urgent.sort_unstable();
        datagram
    }
}
