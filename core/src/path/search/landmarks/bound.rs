//! The lower bound that the tables give for one query.

use super::scale::{Scale, share};
use super::{LANES, Landmarks, Row};
use crate::path::NavMap;
use crate::path::search::estimate::FEW_GOALS;
use crate::path::search::prefetch::prefetch;
use crate::path::topology::Pos;

/// Goals that lie this near to the first, as those beside one tile do, are bounded as one.
const CLUSTER: u32 = 4;

/// The range of each table over some goals, and the least of their shares.
#[derive(Clone, Copy, Debug)]
struct Span {
    low: Row,
    high: Row,
    share: i64,
}

impl Span {
    #[inline(always)]
    fn gap(&self, row: &Row) -> u16 {
        let gap = |lane: usize| {
            self.low.0[lane].saturating_sub(row.0[lane])
                | row.0[lane].saturating_sub(self.high.0[lane])
        };
        (0..LANES).map(gap).fold(0, u16::max)
    }
}

/// A consistent lower bound on the cost from a tile to the nearest of some goals.
#[derive(Debug)]
pub(in crate::path::search) struct Bound<'a> {
    map: &'a NavMap,
    rows: &'a [Row],
    scale: Scale,
    /// What a step along the second axis adds to an id, within a page.
    pitch: isize,
    start: Span,
    first: Span,
    others: Vec<Span>,
}

impl Landmarks {
    /// The bound for some goals, if a table is true of the map and a goal is resident.
    pub(in crate::path::search) fn bound<'a>(
        &'a self,
        map: &'a NavMap,
        start: Pos,
        goals: &[Pos],
    ) -> Option<Bound<'a>> {
        let usable = Some(self.usable(map)).filter(|&lanes| lanes != 0)?;
        // A table that is not usable gets the whole range, from which no tile is any distance.
        let is_usable = |lane: usize| usable >> lane & 1 != 0;
        let empty = Span {
            low: Row(std::array::from_fn(|it| {
                if is_usable(it) { u16::MAX } else { 0 }
            })),
            high: Row(std::array::from_fn(|it| {
                if is_usable(it) { 0 } else { u16::MAX }
            })),
            share: i64::MAX,
        };
        let is_near = |it: &Pos| (0..3).all(|axis| it[axis].abs_diff(goals[0][axis]) <= CLUSTER);
        let is_one = goals.len() > FEW_GOALS || goals.iter().all(is_near);
        let span = |goals: &[Pos]| {
            let mut span = empty;
            let ids = goals.iter().map(|&goal| map.grid.id(goal));
            for id in ids.filter(|&id| map.grid.cost(id) != 0) {
                for (lane, &value) in self.rows[id as usize].0.iter().enumerate() {
                    span.low.0[lane] = span.low.0[lane].min(value);
                    span.high.0[lane] = span.high.0[lane].max(value);
                }
                span.share = span
                    .share
                    .min(share(map, id, map.grid.cost(id).into()) as i64);
            }
            (span.share != i64::MAX).then_some(span)
        };
        let mut spans = goals
            .chunks(if is_one { usize::MAX } else { 1 })
            .filter_map(span);
        Some(Bound {
            pitch: map.grid.page_size()[0] as isize,
            start: span(&[start])?,
            map,
            rows: &self.rows,
            scale: self.scale,
            first: spans.next()?,
            others: spans.collect(),
        })
    }
}

impl Bound<'_> {
    /// The bound from a passable tile, whose own cost is `cost`.
    #[inline(always)]
    pub fn from(&self, id: u32, cost: u16) -> u64 {
        let (row, ours) = (
            &self.rows[id as usize],
            share(self.map, id, cost.into()) as i64,
        );
        let to_first = self
            .scale
            .cost(self.first.gap(row), self.first.share - ours);
        match self.others.is_empty() {
            true => to_first,
            false => to_first.min(self.to_others(row, ours)),
        }
    }

    #[inline(never)]
    fn to_others(&self, row: &Row, ours: i64) -> u64 {
        let to = |span: &Span| self.scale.cost(span.gap(row), span.share - ours);
        self.others.iter().map(to).fold(u64::MAX, u64::min)
    }

    /// The bound from the start to a passable tile.
    #[inline]
    pub fn to(&self, id: u32) -> u64 {
        let ours = share(self.map, id, self.map.grid.cost(id).into()) as i64;
        (self.scale).cost(
            self.start.gap(&self.rows[id as usize]),
            ours - self.start.share,
        )
    }

    /// Starts to load the values that expanding a tile will read.
    #[inline(always)]
    pub fn warm(&self, id: u32) {
        for offset in [-self.pitch, -1, 1, self.pitch] {
            prefetch(self.rows, (id as usize).wrapping_add_signed(offset));
        }
    }
}
