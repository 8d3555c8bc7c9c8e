//! A* from both ends at once.
//!
//! Both floods are ordered by one *balance*: half of a tile's estimate to the goals, less half of
//! its estimate from the start. The forward flood adds it and the backward one takes it away, so a
//! tile's two keys add up to the cost of the best path through it. Once the lowest keys of the two
//! queues add up to the cheapest meeting so far, no other path can be cheaper.
//!
//! A landmark behind the start makes whole valleys look as good as the path to a single flood.
//! Here a step aside costs on at least one of the two estimates, so a third as many tiles are
//! expanded, and a sixth in a maze.

use std::cell::Cell;

use super::absent::is_beyond_doubt;
use super::estimate::Area;
use super::flood::{Flood, Guide, UNREACHED};
use super::guides::OneGoal;
use super::landmarks::{Bound, Ends};
use super::queue::Queue;
use super::spend;
use super::tiles::Query;
use super::trace::{Finished, Trace};
use crate::path::topology::Pos;

/// Added to a balance, which may be negative. It is more than any cost.
const LEVEL: u64 = 1 << 61;
/// The tiles that one flood expands before it is the other's turn.
const TURN: u64 = 16;

/// How a call of [`Meeting::run`] ended.
pub(super) enum Verdict {
    /// The trace holds the path, or is empty if there is none.
    Done,
    OutOfBudget,
    /// The landmarks that it began with are gone, so it must begin again.
    TablesChanged,
    /// An absent chunk may matter, and it takes a plain search to name all such chunks.
    InDoubt,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// The floods take turns. The count of tiles expanded tells whose it is.
    Both(u64),
    /// They are within a bucket or two of the end, and the backward one has stopped at this key.
    /// A queue knows its lowest key only roughly, so one flood alone can stop short of the ties.
    Forward(u64),
    /// The forward flood has expanded every tile below this key.
    Trace(u64),
}

/// The backward half of a search, and what the halves share.
#[derive(Clone, Debug)]
pub(super) struct Meeting {
    flood: Flood,
    queue: Queue,
    ends: Ends,
    /// The least cost of a path from the start to the far end of a shortcut.
    by_shortcut: u64,
    /// The cheapest path so far, or `UNREACHED`.
    best: u64,
    stage: Stage,
}

impl Default for Meeting {
    fn default() -> Self {
        Self {
            flood: Flood::default(),
            queue: Queue::new(),
            ends: Ends::default(),
            by_shortcut: 0,
            best: UNREACHED,
            stage: Stage::Both(0),
        }
    }
}

impl Meeting {
    /// Seeds both floods, unless a plain search is sure to be needed or nearly so.
    pub fn begin(
        &mut self,
        query: &Query<'_>,
        ahead: impl Guide,
        (flood, queue): (&mut Flood, &mut Queue),
        goals: &[Pos],
    ) -> bool {
        let (map, grid, start) = (query.map, &query.map.grid, query.start);
        let shortcuts = map.links.shortcuts.iter();
        self.by_shortcut = (shortcuts.map(|it| map.metric.between(start, it.from) + it.cost))
            .fold(u64::MAX, u64::min);
        let has_tables = self.ends.read(map, query.tables, start, goals);
        let estimates = Estimates::new(query, ahead, &self.ends, self.by_shortcut);
        let both = |pos: Pos| estimates.both::<0>(grid.id(pos), pos, grid.cost(grid.id(pos)));
        if grid.is_sparse() && !(has_tables && estimates.is_sure(query, both(start).1)) {
            return false;
        }
        // Keys count in half steps, so the buckets are half as wide.
        let (shift, first) = (Queue::shift_for(map) - 1, balance::<false>(both(start)));
        flood.reset(grid);
        queue.reset(first, shift);
        flood.seed(grid, queue, start, first);

        let goals = goals.iter().filter(|&&goal| grid.is_open(goal));
        let seeds = goals.map(|&goal| (balance::<true>(both(goal)), goal));
        let least = seeds.clone().map(|(key, _)| key).min();
        self.flood.reset(grid);
        self.queue.reset(least.unwrap_or(0), shift);
        seeds.for_each(|(key, goal)| self.flood.seed(grid, &mut self.queue, goal, key));
        (self.best, self.stage) = (UNREACHED, Stage::Both(0));
        true
    }

    /// Goes on with the forward flood and queue that it began with, and then traces the path.
    pub fn run(
        &mut self,
        query: &Query<'_>,
        ahead: impl Guide,
        (flood, queue, trace): (&mut Flood, &mut Queue, &mut Trace),
        goals: &[Pos],
        budget: &mut u64,
    ) -> Verdict {
        if !self.ends.hold(query.tables) {
            return Verdict::TablesChanged;
        }
        let (map, best) = (query.map, Cell::new(self.best));
        let estimates = &Estimates::new(query, ahead, &self.ends, self.by_shortcut);
        let both_buckets = 1 << Queue::shift_for(map);
        let settled = loop {
            let whole = best.get() + 2 * LEVEL;
            let (is_forward, units, limit) = match self.stage {
                Stage::Both(_) if queue.floor() + self.queue.floor() + both_buckets > whole => {
                    let least = self.queue.least(|id| self.flood.settled(id).is_none());
                    self.stage = Stage::Forward(least);
                    continue;
                }
                Stage::Both(done) => (
                    (done / TURN).is_multiple_of(2),
                    TURN - done % TURN,
                    u64::MAX,
                ),
                Stage::Forward(behind) => (true, TURN, whole - behind),
                Stage::Trace(settled) => break settled,
            };
            let mut has_ended = false;
            let spent = spend(budget, units, |left| {
                has_ended = if is_forward {
                    let half = Half::<_, false>(estimates, &self.flood, &best);
                    flood.run(map, queue, &half, limit, left)
                } else {
                    let half = Half::<_, true>(estimates, flood, &best);
                    self.flood.run(map, &mut self.queue, &half, limit, left)
                }
            });
            self.best = best.get();
            self.stage = match (self.stage, has_ended) {
                (Stage::Both(done), false) => Stage::Both(done + spent),
                (stage, false) => stage,
                (Stage::Forward(behind), true) => Stage::Trace(self.best + 2 * LEVEL - behind),
                // One flood has run out of tiles, so it knows every cost that it can.
                (_, true) => Stage::Trace(if is_forward { u64::MAX } else { 0 }),
            };
            if has_ended && !estimates.is_sure(query, self.best) {
                return Verdict::InDoubt;
            } else if !has_ended && spent < units {
                return Verdict::OutOfBudget;
            }
        };
        // A tile that the forward flood should have expanded at this cost cannot be on the path.
        // Nor can one from which the backward flood knows a cheaper way on.
        let is_possible = |id: u32, cost: u64| {
            self.flood.cost(id) >= self.best - cost && {
                let both = estimates.both::<0>(id, map.grid.pos_of(id), map.grid.cost(id));
                both.0 <= cost && cost + balance::<false>(both) >= settled
            }
        };
        let mut finished = Finished {
            map,
            flood,
            is_possible,
            cost: self.best,
        };
        match self.best == UNREACHED || trace.run(&mut finished, goals, budget) {
            true => Verdict::Done,
            false => Verdict::OutOfBudget,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.flood.bytes() + self.queue.bytes() + self.ends.bytes()
    }
}

/// What a flood adds to a tile's cost to make its key, given the tile's two estimates.
#[inline(always)]
fn balance<const BACKWARD: bool>((behind, ahead): (u64, u64)) -> u64 {
    let forward = (2 * LEVEL + ahead - behind) / 2;
    if BACKWARD {
        2 * LEVEL - forward
    } else {
        forward
    }
}

/// Consistent lower bounds on both parts of a path through a tile.
struct Estimates<'a, G> {
    ahead: G,
    behind: OneGoal,
    by_shortcut: u64,
    bound: Option<Bound<'a>>,
}

impl<'a, G: Guide> Estimates<'a, G> {
    fn new(query: &Query<'a>, ahead: G, ends: &'a Ends, by_shortcut: u64) -> Self {
        Self {
            ahead,
            behind: OneGoal(query.map.metric, query.start),
            by_shortcut,
            bound: ends.bound(query.map, query.tables),
        }
    }

    /// The estimates from the start and to the goals, of a passable tile whose own cost is `cost`.
    #[inline(always)]
    fn both<const WAYS: usize>(&self, id: u32, pos: Pos, cost: u16) -> (u64, u64) {
        let behind = (self.behind.estimate_at::<WAYS>(id, pos, cost)).min(self.by_shortcut);
        let ahead = self.ahead.estimate_at::<WAYS>(id, pos, cost);
        let Some(bound) = &self.bound else {
            return (behind, ahead);
        };
        let bounds = bound.both(id, cost);
        (behind.max(bounds.0), ahead.max(bounds.1))
    }

    /// Whether a path of some cost would be the answer, whatever the absent chunks hold.
    fn is_sure(&self, query: &Query<'_>, cost: u64) -> bool {
        let (map, start) = (query.map, query.start);
        let to_area = |area: Area| map.metric.to_area(start, area).min(self.by_shortcut);
        let to_tile = |id: u32, pos: Pos| self.both::<0>(id, pos, map.grid.cost(id)).0;
        is_beyond_doubt(map, query.estimate, cost, to_area, to_tile)
    }
}

/// Steers one flood, and looks for the other: the estimates, the other flood, and the best meeting.
struct Half<'a, G, const BACKWARD: bool>(&'a Estimates<'a, G>, &'a Flood, &'a Cell<u64>);

impl<G: Guide, const BACKWARD: bool> Guide for Half<'_, G, BACKWARD> {
    const BACKWARD: bool = BACKWARD;
    const NOTES_ABSENCES: bool = false;

    /// Only a flood that notes absences asks for this.
    fn estimate(&self, _: Pos) -> u64 {
        0
    }

    #[inline(always)]
    fn estimate_at<const WAYS: usize>(&self, id: u32, pos: Pos, cost: u16) -> u64 {
        balance::<BACKWARD>(self.0.both::<WAYS>(id, pos, cost))
    }

    /// Of two neighbours that different floods expand, the later sees the mark of the earlier.
    #[inline(always)]
    fn expands(&self, id: u32, cost: u64) {
        self.2.set(self.2.get().min(cost + self.1.cost(id)));
    }

    #[inline(always)]
    fn warm(&self, id: u32) {
        if let Some(bound) = &self.0.bound {
            bound.warm(id);
        }
    }

    #[inline(always)]
    fn is_goal(&self, _: Pos) -> bool {
        false
    }
}
