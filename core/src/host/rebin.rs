//! Checks a host's positions against their cells.

use std::borrow::BorrowMut;
use std::fmt;

use super::{AgentStorage, PositionComponent};
use crate::ids::HostIndex;
use crate::space::{Point, ScannedRows};

/// Rows are tested this many at a time, without a branch.
const BLOCK: usize = 32;
/// Rows are passed on this many at a time: enough to make the call free, and few enough to stay in
/// the first cache.
const BATCH: usize = 256;

/// What Tierra stores beside each position, so that a scan can tell that an entity is still in its
/// cell without looking anything up.
#[derive(Clone, Copy, Debug)]
pub struct Anchor<P>(P);

impl<P: Point> Default for Anchor<P> {
    fn default() -> Self {
        Self(P::narrow([f64::NAN; 3]))
    }
}

/// Where a [`Rebin`] sends the rows that need more than a comparison with their anchor.
pub(crate) trait RowSink<S>: Send + Sync {
    /// Takes a row that is not near its anchor, and may replace the anchor.
    fn strayed(&mut self, index: HostIndex, position: S::Point, anchor: &mut S::Point)
    where
        S: AgentStorage;

    /// Takes any row that came alone, if copies were asked for.
    fn copy_row(&mut self, _index: HostIndex, _position: S::Point)
    where
        S: AgentStorage,
    {
    }

    /// Takes some rows of a table, if copies were asked for.
    fn copy_rows(&mut self, _indices: &[HostIndex], _positions: &[S::Point])
    where
        S: AgentStorage,
    {
    }

    /// Where whole tables go, in place of `copy_rows`.
    fn scanned(&mut self) -> Option<&mut ScannedRows> {
        None
    }

    /// Takes an entity that the host could not read.
    fn missing(&mut self, _handle: u64) {}
}

/// Takes the rows of a scan or a probe.
pub struct Rebin<'a, S> {
    sink: &'a mut dyn RowSink<S>,
    /// A position is near its anchor if it is closer than this on every axis.
    reach: f64,
    /// Whether the sink wants a copy of every position.
    copies: bool,
}

impl<'a, S: AgentStorage> Rebin<'a, S> {
    pub(crate) fn new(sink: &'a mut dyn RowSink<S>, reach: f64, copies: bool) -> Self {
        Self {
            sink,
            reach,
            copies,
        }
    }

    /// Checks one entity.
    #[inline(always)]
    pub fn row(&mut self, entity: S::Entity, position: S::Point, anchor: &mut Anchor<S::Point>) {
        let index = HostIndex::of(S::to_bits(entity));
        if !near(position, anchor, self.reach) {
            self.sink.strayed(index, position, &mut anchor.0);
        }
        if self.copies {
            self.sink.copy_row(index, position);
        }
    }

    /// Checks consecutive rows of one table, several times faster than [`row`](Self::row) can.
    /// `index_of_row` gives the low 32 bits of a row's handle.
    #[inline]
    pub fn table<P, M, A>(
        &mut self,
        positions: &[P],
        anchors: &mut [A],
        index_of_row: impl Fn(usize) -> u32,
    ) where
        P: PositionComponent<M, Point = S::Point>,
        A: BorrowMut<Anchor<S::Point>>,
    {
        let reach = self.reach;
        let mut check_singly = |first: usize, positions: &[P], anchors: &mut [A]| {
            for (row, (position, anchor)) in positions.iter().zip(anchors).enumerate() {
                let (position, anchor) = (position.position(), anchor.borrow_mut());
                if !near(position, anchor, reach) {
                    let index = HostIndex::new(index_of_row(first + row));
                    self.sink.strayed(index, position, &mut anchor.0);
                }
            }
        };
        // Straight through. Any other order defeats the prefetcher once a table outgrows the cache.
        let (blocks, rest) = positions.as_chunks::<BLOCK>();
        let (anchor_blocks, anchor_rest) = anchors.as_chunks_mut::<BLOCK>();
        for (block, (positions, anchors)) in blocks.iter().zip(anchor_blocks).enumerate() {
            if !all_near(positions, anchors, reach) {
                check_singly(block * BLOCK, positions, anchors);
            }
        }
        check_singly(blocks.len() * BLOCK, rest, anchor_rest);
        if !self.copies {
            return;
        }
        if let Some(scanned) = self.sink.scanned() {
            return scanned.table(positions, P::position, index_of_row);
        }
        if let Some(any) = positions.first() {
            let (mut indices, mut points) = ([HostIndex::NONE; BATCH], [any.position(); BATCH]);
            for (first, batch) in (0..).step_by(BATCH).zip(positions.chunks(BATCH)) {
                let (indices, points) = (&mut indices[..batch.len()], &mut points[..batch.len()]);
                for (row, index) in (first..first + batch.len()).zip(&mut *indices) {
                    *index = HostIndex::new(index_of_row(row));
                }
                for (position, point) in batch.iter().zip(&mut *points) {
                    *point = position.position();
                }
                self.sink.copy_rows(indices, points);
            }
        }
    }

    /// Reports that `entity` is gone, or has no anchor or no position.
    #[cold]
    pub fn missing(&mut self, entity: S::Entity) {
        self.sink.missing(S::to_bits(entity));
    }
}

#[inline]
fn near<P: Point>(position: P, anchor: &Anchor<P>, reach: f64) -> bool {
    P::all_near::<1>(|_| (position, anchor.0), reach)
}

#[inline]
fn all_near<T, P, M, A>(positions: &[P; BLOCK], anchors: &[A; BLOCK], reach: f64) -> bool
where
    T: Point,
    P: PositionComponent<M, Point = T>,
    A: BorrowMut<Anchor<T>>,
{
    T::all_near::<BLOCK>(
        |row| (positions[row].position(), anchors[row].borrow().0),
        reach,
    )
}

impl<S> fmt::Debug for Rebin<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebin").finish_non_exhaustive()
    }
}
