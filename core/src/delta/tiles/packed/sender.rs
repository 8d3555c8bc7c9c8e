//! The server's end: cuts frames into pieces, and repeats those until they have arrived.

use std::collections::VecDeque;

use super::WINDOW;
use super::layout::{LONGEST_PIECE, encode};
use crate::delta::tiles::piece::{Piece, Runs};
use crate::delta::wire::{FrameError, Kind, Packing, PackingError};
use crate::delta::{Frame, Reader};
use crate::tile::{Bounds, Coord, Schema};

/// The most bytes of a datagram beside its pieces: its kind, a number and its checksum.
const ENVELOPE: usize = 15;

/// Packs what one client's tile [`Reader`] sees into datagrams for a
/// [`TileReceiver`](super::TileReceiver).
///
/// Any of them may be lost, late or doubled. A frame that is longer than the
/// [limit](Packing::limit) takes several. For a client that falls ever further behind, it holds 16
/// datagrams and three times its largest frame at most, and then leaves frames in the reader.
#[derive(Debug)]
pub struct TileSender<S: Schema> {
    reader: Reader<S>,
    packing: Packing,
    /// The area that the client has once it has every piece.
    area: Option<Bounds>,
    /// The pieces that are not acknowledged, and their bytes in all.
    queue: VecDeque<Vec<u8>>,
    queued_bytes: usize,
    /// The bytes of the largest frame since the queue was last empty.
    largest_frame: usize,
    /// The number of pieces that were acknowledged, and that were ever sent.
    acknowledged: u64,
    sent: u64,
    /// The place in the queue at which the next datagram begins.
    cursor: usize,
    datagram: Vec<u8>,
}

impl<S: Schema> TileSender<S> {
    /// A sender for a new client, whose receiver has the same `packing`. The limit must hold the
    /// schema's largest value and 69 bytes more.
    pub fn new(mut reader: Reader<S>, packing: Packing) -> Result<Self, PackingError> {
        let widest = S::FIELDS.iter().map(|it| it.encoded_bytes).max();
        let packing = packing.with_room_for(ENVELOPE + LONGEST_PIECE + widest.unwrap_or(0))?;
        if reader.version().is_some() {
            reader.request_snapshot();
        }
        Ok(Self {
            reader,
            packing,
            area: None,
            queue: VecDeque::new(),
            queued_bytes: 0,
            largest_frame: 0,
            acknowledged: 0,
            sent: 0,
            cursor: 0,
            datagram: Vec::new(),
        })
    }

    /// As [`Reader::set_area`].
    pub fn set_area(&mut self, area: impl Into<Option<Bounds>>) {
        self.reader.set_area(area);
    }

    /// The bytes that wait for an acknowledgement.
    pub fn backlog(&self) -> usize {
        self.queued_bytes
    }

    /// Polls the reader, and returns the next datagram, or `None` if the client is known to be up to
    /// date. Call it once a tick, or more often to work off a [`backlog`](Self::backlog).
    pub fn pack(&mut self) -> Option<&[u8]> {
        let (room, window) = (self.room(), self.room().saturating_mul(WINDOW));
        // Edits must queue up behind a long snapshot. Left in the reader, they would drop out of
        // the collector's history, and each snapshot would end in the need for another.
        while self.queued_bytes < window.saturating_add(2 * self.largest_frame)
            && let Some(frame) = self.reader.poll()
        {
            self.enqueue_frame(&frame);
        }
        if self.queue.is_empty() {
            self.largest_frame = 0;
            self.queue.shrink_to(WINDOW);
            return None;
        }
        // If everything fits, every datagram has everything, and so makes up for any that was lost.
        let behind: usize = self.queue.range(..self.cursor).map(Vec::len).sum();
        if self.queued_bytes <= room || self.cursor == self.queue.len() || behind >= window {
            self.cursor = 0;
        }
        self.datagram = self.packing.seal(Kind::Tiles, |out| {
            out.number(self.acknowledged + self.cursor as u64);
            let mut spare = room;
            while let Some(piece) = self.queue.get(self.cursor).filter(|it| it.len() <= spare) {
                out.bytes(piece);
                spare -= piece.len();
                self.cursor += 1;
            }
        });
        self.sent = self.sent.max(self.acknowledged + self.cursor as u64);
        Some(&self.datagram)
    }

    /// Takes the bytes of an [`acknowledgement`](super::TileReceiver::acknowledgement). One that is
    /// late or doubled does no harm.
    pub fn acknowledge(&mut self, datagram: &[u8]) -> Result<(), FrameError> {
        let kind = Kind::TileAcknowledgement;
        let applied = self.packing.open(kind, datagram, |body| body.number())?;
        if applied > self.sent {
            return Err(FrameError::NeverSent(applied));
        }
        let count = applied.saturating_sub(self.acknowledged) as usize;
        self.queued_bytes -= self.queue.drain(..count).map(|it| it.len()).sum::<usize>();
        self.acknowledged += count as u64;
        self.cursor = self.cursor.saturating_sub(count);
        Ok(())
    }

    /// The bytes of pieces that one datagram holds.
    fn room(&self) -> usize {
        self.packing.limit - ENVELOPE
    }

    fn enqueue_frame(&mut self, frame: &Frame<S>) {
        let before = self.queued_bytes;
        for piece in frame.opening(self.area) {
            self.enqueue(encode::<S>(&piece));
        }
        frame.for_each_patch(|field, bounds, values| self.enqueue_write(field, bounds, values));
        self.enqueue(encode::<S>(&Piece::End(frame.version())));
        self.area = frame.area();
        self.largest_frame = self.largest_frame.max(self.queued_bytes - before);
    }

    fn enqueue(&mut self, piece: Vec<u8>) {
        self.queued_bytes += piece.len();
        self.queue.push_back(piece);
    }

    /// Halves a write until each part fits a datagram.
    fn enqueue_write(&mut self, field: usize, bounds: Bounds, values: &[u8]) {
        let width = S::FIELDS[field].encoded_bytes;
        let piece = encode::<S>(&Piece::Write {
            field,
            bounds,
            runs: Runs::of(values, width),
        });
        // Across the slowest axis, each half's values are consecutive.
        let axis = bounds.size().iter().rposition(|&side| side > 1);
        let Some(axis) = axis.filter(|_| piece.len() > self.room()) else {
            return self.enqueue(piece);
        };
        let (mut last, mut next) = (bounds.max().to_array(), bounds.min().to_array());
        next[axis] += (bounds.size()[axis] / 2) as i32;
        last[axis] = next[axis] - 1;
        let lower = Bounds::new(bounds.min(), Coord::from(last));
        let (low, high) = values.split_at(lower.tile_count() as usize * width);
        self.enqueue_write(field, lower, low);
        self.enqueue_write(field, Bounds::new(Coord::from(next), bounds.max()), high);
    }
}
