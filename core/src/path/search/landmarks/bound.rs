//! The lower bound that the tables give for one query.

use super::scale::{Scale, share};
use super::{Landmarks, Row};
use crate::path::NavMap;
use crate::path::search::estimate::FEW_GOALS;
use crate::path::search::processor::{Ranges, gaps};
use crate::path::topology::Pos;
use crate::util::prefetch;

/// Goals that lie this near to the first, as those beside one tile do, are bounded as one.
const CLUSTER: u32 = 4;

/// The range of each table over some goals, and the least of their shares.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    low: Row,
    high: Row,
    share: i64,
}

impl Span {
    #[inline(always)]
    fn ranges(&self) -> Ranges<'_> {
        [&self.low.0, &self.high.0]
    }
}

/// What the tables say of the start and the goals of one query.
#[derive(Clone, Debug, Default)]
pub(in crate::path::search) struct Ends {
    /// The [`Landmarks::epoch`] in which they were read, if any table was of use.
    epoch: Option<u64>,
    start: Span,
    first: Span,
    others: Vec<Span>,
}

impl Ends {
    /// Reads the tables that are true of the map, and returns whether there are any.
    pub fn read(
        &mut self,
        map: &NavMap,
        tables: Option<&Landmarks>,
        start: Pos,
        goals: &[Pos],
    ) -> bool {
        self.epoch = tables.and_then(|it| self.read_from(map, it, start, goals));
        self.epoch.is_some()
    }

    fn read_from(
        &mut self,
        map: &NavMap,
        tables: &Landmarks,
        start: Pos,
        goals: &[Pos],
    ) -> Option<u64> {
        let usable = Some(tables.usable(map)).filter(|&lanes| lanes != 0)?;
        // A table that is not usable gets the whole range, from which no tile is any distance.
        let low = std::array::from_fn(|lane| (usable >> lane & 1) * u16::MAX);
        let empty = Span {
            low: Row(low),
            high: Row(low.map(|it| !it)),
            share: i64::MAX,
        };
        let is_near = |it: &Pos| (0..3).all(|axis| it[axis].abs_diff(goals[0][axis]) <= CLUSTER);
        let is_one = goals.len() > FEW_GOALS || goals.iter().all(is_near);
        let span = |goals: &[Pos]| {
            let mut span = empty;
            let ids = goals.iter().map(|&goal| map.grid.id(goal));
            for id in ids.filter(|&id| map.grid.cost(id) != 0) {
                for (lane, &value) in tables.rows[id as usize].0.iter().enumerate() {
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
        (self.start, self.first) = (span(&[start])?, spans.next()?);
        self.others.clear();
        self.others.extend(spans);
        Some(tables.epoch)
    }

    /// Whether the tables that were read, if any, are at hand and as they were. The map must be
    /// the same.
    pub fn hold(&self, tables: Option<&Landmarks>) -> bool {
        self.epoch.is_none() || self.epoch == tables.map(|it| it.epoch)
    }

    /// The bounds, if tables were read and they [`hold`](Self::hold).
    pub fn bound<'a>(
        &'a self,
        map: &'a NavMap,
        tables: Option<&'a Landmarks>,
    ) -> Option<Bound<'a>> {
        let tables = tables.filter(|it| self.epoch == Some(it.epoch))?;
        Some(Bound {
            map,
            rows: &tables.rows,
            scale: tables.scale,
            pitch: map.grid.page_size()[0] as isize,
            ends: self,
        })
    }

    pub fn bytes(&self) -> usize {
        self.others.capacity() * size_of::<Span>()
    }
}

/// Consistent lower bounds on the cost from the start to a tile, and from there to the nearest goal.
#[derive(Clone, Copy, Debug)]
pub(in crate::path::search) struct Bound<'a> {
    map: &'a NavMap,
    rows: &'a [Row],
    scale: Scale,
    /// What a step along the second axis adds to an id, within a page.
    pitch: isize,
    ends: &'a Ends,
}

impl Bound<'_> {
    /// The bounds to a passable tile and from it. Its own cost is `cost`.
    #[inline(always)]
    pub fn both(&self, id: u32, cost: u16) -> (u64, u64) {
        let (row, Ends { start, first, .. }) = (&self.rows[id as usize], self.ends);
        let ours = share(self.map, id, cost.into()) as i64;
        let [behind, ahead] = gaps(&row.0, [start.ranges(), first.ranges()]);
        let mut ahead = self.scale.cost(ahead, first.share - ours);
        if !self.ends.others.is_empty() {
            ahead = ahead.min(self.of_others(row, ours));
        }
        (self.scale.cost(behind, ours - start.share), ahead)
    }

    #[inline(never)]
    fn of_others(&self, row: &Row, ours: i64) -> u64 {
        let to_nearer = |pair: &[Span]| {
            let (a, b) = (&pair[0], &pair[pair.len() - 1]);
            let [to_a, to_b] = gaps(&row.0, [a.ranges(), b.ranges()]);
            (self.scale.cost(to_a, a.share - ours)).min(self.scale.cost(to_b, b.share - ours))
        };
        (self.ends.others.chunks(2).map(to_nearer)).fold(u64::MAX, u64::min)
    }

    /// Starts to load the values that expanding a tile will read.
    #[inline(always)]
    pub fn warm(&self, id: u32) {
        for offset in [-self.pitch, -1, 1, self.pitch] {
            prefetch(self.rows, (id as usize).wrapping_add_signed(offset));
        }
    }
}
