//! The client's end: checks datagrams, and applies their pieces in order.

use std::collections::BTreeMap;

use super::WINDOW;
use super::layout::decode;
use crate::delta::TileReplica;
use crate::delta::tiles::piece::Piece;
use crate::delta::wire::{FrameError, Kind, Packing, require};
use crate::tile::{Schema, Shape, TileError};

/// The most datagrams that wait for an earlier one. A window's datagrams are half full at worst.
const MOST_EARLY: usize = 2 * WINDOW;

/// Keeps a [`TileReplica`] up to date from the datagrams of one [`TileSender`](super::TileSender).
/// It trusts no byte.
#[derive(Debug)]
pub struct TileReceiver<S: Schema> {
    packing: Packing,
    replica: TileReplica<S>,
    /// The number of pieces that were applied.
    applied: u64,
    /// The datagrams that came too soon, by the number of pieces before them.
    early: BTreeMap<u64, Vec<Piece>>,
}

impl<S: Schema> TileReceiver<S> {
    /// A receiver for a new sender, which has the same `packing`. The `shape` and `budget` are
    /// those of [`TileReplica::new`].
    pub fn new(shape: Shape, budget: usize, packing: Packing) -> Result<Self, TileError> {
        Ok(Self {
            packing,
            replica: TileReplica::new(shape, budget)?,
            applied: 0,
            early: BTreeMap::new(),
        })
    }

    /// The tiles that have arrived.
    pub fn replica(&self) -> &TileReplica<S> {
        &self.replica
    }

    /// Applies a datagram, or keeps it until those before it have arrived. The world's
    /// [`changes_since`](crate::tile::World::changes_since) says what changed.
    pub fn receive(&mut self, datagram: &[u8]) -> Result<(), FrameError> {
        let (start, pieces) = self.packing.open(Kind::Tiles, datagram, |body| {
            let (start, mut pieces) = (body.number()?, Vec::new());
            while pieces.is_empty() || !body.is_empty() {
                pieces.push(decode::<S>(body)?);
            }
            Ok((start, pieces))
        })?;
        require(start < u64::MAX / 2, "its number is too large")?;
        let mut end = start + pieces.len() as u64;
        let held = self.early.get(&start).map(Vec::len);
        if end <= self.applied || held.is_some_and(|held| held >= pieces.len()) {
            let (found, latest) = (end, self.applied);
            return Err(FrameError::Stale { found, latest });
        }
        if start > self.applied {
            // Once it is kept, its faults would be blamed on the datagram before it.
            self.replica.check_contents(&pieces, None)?;
            if held.is_none() && self.early.len() == MOST_EARLY {
                return Err(FrameError::Gap { base: start });
            }
            self.early.insert(start, pieces);
            return Ok(());
        }
        let mut due = Vec::from_iter(&pieces[(self.applied - start) as usize..]);
        for (&start, pieces) in &self.early {
            let Some(overlap) = end.checked_sub(start) else {
                break;
            };
            due.extend(pieces.iter().skip(overlap as usize));
            end = self.applied + due.len() as u64;
        }
        self.replica.apply_pieces(&due)?;
        self.applied = end;
        self.early.retain(|&start, _| start > end);
        Ok(())
    }

    /// About seven bytes for [`TileSender::acknowledge`](super::TileSender::acknowledge). Send them
    /// in every tick, or after every datagram, even one that was refused as stale.
    pub fn acknowledgement(&self) -> Vec<u8> {
        (self.packing).seal(Kind::TileAcknowledgement, |out| out.number(self.applied))
    }
}
