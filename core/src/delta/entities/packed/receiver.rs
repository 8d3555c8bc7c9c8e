//! The client's end: checks datagrams, and applies them to a replica.

use std::collections::VecDeque;

use super::layout::{Acknowledgement, Header, read_records};
use super::{Base, Record, Unconfirmed, position};
use crate::delta::wire::{FrameError, Kind, Packing, require};
use crate::delta::{EntityFrame, EntityReplica, Sighting};
use crate::ids::Slot;

/// Keeps an [`EntityReplica`] up to date from the datagrams of one
/// [`EntitySender`](super::EntitySender). It needs no simulation, and trusts no byte.
#[derive(Clone, Debug)]
pub struct EntityReceiver {
    packing: Packing,
    /// The newest base that a frame has named. No later frame can name an older one.
    base: Base,
    /// The frames that were applied after it, in order.
    applied: VecDeque<Unconfirmed>,
    replica: EntityReplica,
    is_complete: bool,
}

impl EntityReceiver {
    /// A receiver for a new sender, which has the same `packing`.
    pub fn new(packing: Packing) -> Self {
        Self {
            packing,
            base: Base::default(),
            applied: VecDeque::new(),
            replica: EntityReplica::new(),
            is_complete: false,
        }
    }

    /// As [`EntityReplica::with_max_entities`].
    #[must_use]
    pub fn with_max_entities(self, max_entities: usize) -> Self {
        Self {
            replica: self.replica.with_max_entities(max_entities),
            ..self
        }
    }

    /// The entities in view, at their rounded positions.
    pub fn replica(&self) -> &EntityReplica {
        &self.replica
    }

    /// Whether the replica is all that the server's reader saw at the replica's version. It is not
    /// while the limit holds something back.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Applies a datagram, and returns what it changed in the replica.
    ///
    /// The sightings are not the server's own, so look them up there by id and not with `resolve`.
    pub fn receive(&mut self, datagram: &[u8]) -> Result<EntityFrame, FrameError> {
        let (header, new_base, records) = self.packing.open(Kind::Entities, datagram, |body| {
            let header = Header::read(body)?;
            let new_base = self.check(&header)?;
            let records = read_records(body, new_base.as_ref().unwrap_or(&self.base))?;
            Ok((header, new_base, records))
        })?;
        let frame = self.changes(header.tick, &records);
        self.replica.apply_fitting(&frame)?;
        if let Some(base) = new_base {
            self.applied.retain(|it| it.sequence > base.sequence);
            self.base = base;
        }
        let sequence = header.sequence;
        self.applied.push_back(Unconfirmed { sequence, records });
        self.is_complete = header.is_complete;
        Ok(frame)
    }

    /// About eight bytes for [`EntitySender::acknowledge`](super::EntitySender::acknowledge). Send
    /// them in every tick, or after every datagram, even one that was refused as stale.
    pub fn acknowledgement(&self) -> Vec<u8> {
        let latest = self.latest();
        let since_base = (latest - self.base.sequence).saturating_sub(1);
        let earlier = self.applied.iter().rev().skip(1);
        let missed = earlier.fold((1_u64 << since_base) - 1, |missed, it| {
            missed & !(1 << (latest - 1 - it.sequence))
        });
        let applied = Acknowledgement { latest, missed };
        (self.packing).seal(Kind::EntityAcknowledgement, |out| applied.write(out))
    }

    fn latest(&self) -> u64 {
        self.applied.back().map_or(0, |it| it.sequence)
    }

    /// Checks that a frame can come next, and returns its base if that is a new one.
    fn check(&self, header: &Header) -> Result<Option<Base>, FrameError> {
        let (found, latest) = (header.sequence, self.latest());
        if found <= latest {
            return Err(FrameError::Stale { found, latest });
        }
        let mut new_base: Option<Base> = None;
        for frame in self
            .applied
            .iter()
            .take_while(|it| it.sequence <= header.base)
        {
            new_base = Some(new_base.as_ref().unwrap_or(&self.base).after(frame));
        }
        let base = new_base.as_ref().unwrap_or(&self.base);
        match header.base {
            other if other != base.sequence => Err(FrameError::Gap { base: other }),
            0 if header.witness != self.packing.step.to_bits() => {
                let step = f64::from_bits(header.witness);
                require(Packing::new().step(step).is_ok(), "no packing has its step")?;
                Err(FrameError::OtherStep(step))
            }
            1.. if header.witness != u64::from(base.digest()) => Err(FrameError::OtherBase),
            _ => Ok(new_base),
        }
    }

    /// What is new to the replica among `records`, many of which are repeats.
    fn changes(&self, tick: u64, records: &[Record]) -> EntityFrame {
        let mut frame = EntityFrame {
            base: self.replica.version(),
            version: tick,
            ..EntityFrame::default()
        };
        for &Record { id, to } in records {
            let now = to.map(|steps| Sighting {
                id,
                position: position(steps, self.packing.step),
                slot: Slot::NONE,
            });
            match (self.replica.get(id), now) {
                (None, Some(now)) => frame.entered.push(now),
                (Some(then), Some(now)) if then != now.position => frame.changed.push(now),
                (Some(_), None) => frame.left.push(id),
                _ => {}
            }
        }
        frame
    }
}
