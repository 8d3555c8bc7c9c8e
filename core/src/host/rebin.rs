//! Checks a host's positions against their cells.

use std::borrow::BorrowMut;
use std::fmt;
use std::marker::PhantomData;

use super::{AgentStorage, PositionComponent};
use crate::realm::{RealmId, State};
use crate::space::{Coords, Point};

/// Rows are tested this many at a time, without a branch.
const BLOCK: usize = 32;

/// What Tierra stores beside each position, so that a scan can tell that an entity is still in its
/// cell without looking anything up.
#[derive(Clone, Copy, Debug)]
pub struct Anchor<P>(P);

impl<P: Point> Default for Anchor<P> {
    fn default() -> Self {
        Self(P::narrow([f64::NAN; 3]))
    }
}

/// A host index, with its position and its anchor.
pub(crate) type Row = (u32, Coords, Coords);

/// Takes the rows of a scan or a probe.
pub struct Rebin<'a, S> {
    state: &'a mut State,
    reach: f64,
    mirrors: bool,
    joining: Option<RealmId>,
    /// The number of rows so far, in a scan.
    row: Option<usize>,
    /// Whether any realm has a neighbour index.
    indexed: bool,
    /// The tables so far, and the rows that came singly.
    seen: (usize, usize),
    /// Where rows go instead, when they are only to be read.
    listing: Option<&'a mut Vec<Row>>,
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage> Rebin<'a, S> {
    pub(crate) fn probing(state: &'a mut State) -> Self {
        let (reach, mirrors) = (state.reach.safe, state.mirrors());
        Self {
            indexed: state.nearby.is_on(),
            seen: (0, 0),
            state,
            reach,
            mirrors,
            joining: None,
            row: None,
            listing: None,
            storage: PhantomData,
        }
    }

    pub(crate) fn scanning(state: &'a mut State) -> Self {
        Self {
            row: Some(0),
            ..Self::probing(state)
        }
    }

    /// Places every row in `realm`, whatever its anchor says.
    pub(crate) fn joining(state: &'a mut State, realm: RealmId) -> Self {
        Self {
            reach: 0.0,
            joining: Some(realm),
            ..Self::probing(state)
        }
    }

    /// Lists the rows, and changes nothing.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub(crate) fn listing(state: &'a mut State, rows: &'a mut Vec<Row>) -> Self {
        Self {
            reach: 0.0,
            mirrors: false,
            indexed: false,
            listing: Some(rows),
            ..Self::probing(state)
        }
    }

    /// Checks one entity.
    #[inline(always)]
    pub fn row(&mut self, entity: S::Entity, position: S::Point, anchor: &mut Anchor<S::Point>) {
        let index = S::to_bits(entity) as u32;
        if !near(position, anchor, self.reach) {
            self.settle(index, position, anchor);
        }
        if self.mirrors | self.indexed {
            self.copy_row(index, position);
        }
    }

    /// Shows one row to the parts that keep a copy of positions.
    #[inline(never)]
    fn copy_row(&mut self, index: u32, position: S::Point) {
        if self.mirrors {
            self.state.observe(self.row, index, Coords::of(position));
            self.row = self.row.map(|row| row + 1);
        }
        if self.indexed {
            let read = |_| (index, Coords::of(position));
            self.state
                .index_rows(self.row.map(|_| (0, self.seen.1)), 1, read);
            self.seen.1 += 1;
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
                    self.settle(index_of_row(first + row), position, anchor);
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
        if self.mirrors {
            for (row, position) in positions.iter().enumerate() {
                let place = self.row.map(|first| first + row);
                self.state
                    .observe(place, index_of_row(row), Coords::of(position.position()));
            }
            self.row = self.row.map(|first| first + positions.len());
        }
        if self.indexed && !positions.is_empty() {
            self.seen.0 += 1;
            let read = |row: usize| (index_of_row(row), Coords::of(positions[row].position()));
            self.state
                .index_rows(self.row.map(|_| (self.seen.0, 0)), positions.len(), read);
        }
    }

    /// Reports that `entity` is gone, or has no anchor or no position.
    #[cold]
    pub fn missing(&mut self, entity: S::Entity) {
        self.state
            .work
            .missing
            .extend(self.state.roster.slot(S::to_bits(entity)));
    }

    #[inline(never)]
    fn settle(&mut self, index: u32, position: S::Point, anchor: &mut Anchor<S::Point>) {
        let (position, old) = (Coords::of(position), Coords::of(anchor.0));
        if let Some(rows) = &mut self.listing {
            rows.push((index, position, old));
        } else if let Some(point) = self.state.settle(index, position, old, self.joining) {
            *anchor = narrow(point);
        }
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

#[inline]
fn narrow<P: Point>(point: [f64; 3]) -> Anchor<P> {
    Anchor(P::narrow(point))
}

impl<S> fmt::Debug for Rebin<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rebin").finish_non_exhaustive()
    }
}
