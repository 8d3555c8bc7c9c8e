//! A search over single tiles, from its start to its outcome.

use super::estimate::{Estimate, FEW_GOALS};
use super::flood::{Flood, Guide};
use super::guides::{AnyGoal, OneGoal};
use super::landmarks::Landmarks;
use super::meeting::{Meeting, Verdict};
use super::queue::Queue;
use super::spend;
use super::trace::{Finished, Trace};
use crate::path::goal::Targets;
use crate::path::topology::Pos;
use crate::path::{Missing, NavMap, Outcome, Path, Revision};

/// A meeting and a trace both walk the goal's tiles at one go, outside the budget. A larger set
/// than this, which takes about a tenth of a millisecond, does without them.
const MOST_TRACED_GOALS: usize = 1 << 14;

/// What one call of a search reads.
pub(super) struct Query<'a> {
    pub map: &'a NavMap,
    pub start: Pos,
    pub targets: &'a Targets,
    pub estimate: &'a Estimate,
    pub tables: Option<&'a Landmarks>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    /// A flood that may take so many more units, and whose own path stands if it ends in time.
    /// A large goal is walked only by a search that has already cost as much as that walk.
    Trial(u64),
    /// The goal is listed, and the way to search for it is yet to be chosen.
    #[default]
    Choice,
    Flood,
    Trace,
    Meeting,
}

/// A flood from the start or a meeting of two, and then a trace, which makes the path the same
/// whichever it was.
#[derive(Clone, Debug, Default)]
pub(super) struct TileSearch {
    pub flood: Flood,
    trace: Trace,
    /// Made for the first search that may be a meeting.
    meeting: Option<Box<Meeting>>,
    stage: Stage,
    is_seeded: bool,
    may_meet: bool,
    pub start: Pos,
    /// The goals in the order in which they win a tie. It is empty until the trial is over.
    pub goals: Vec<Pos>,
}

impl TileSearch {
    pub fn reset(&mut self, map: &NavMap, start: Pos, targets: &Targets, may_meet: bool) {
        self.trace.reset();
        self.goals.clear();
        (self.start, self.is_seeded, self.may_meet) = (start, false, may_meet);
        let goals = (targets.set.as_ref()).map_or(targets.tiles.len(), |set| set.len);
        self.stage = Stage::Trial(match goals {
            // This is A* in place of jump points, which no meeting has to agree with.
            _ if goals <= FEW_GOALS && map.jump_graph().is_some() => u64::MAX,
            _ if goals <= FEW_GOALS => 0,
            ..=MOST_TRACED_GOALS => goals as u64,
            _ => u64::MAX,
        });
    }

    /// Whether nothing that the search has read changed after `since`.
    pub fn is_intact(&self, map: &NavMap, since: Revision) -> bool {
        self.is_seeded && self.flood.is_intact(map, since)
    }

    /// Goes on until it has finished, which returns `true`, or until the budget is spent.
    pub fn run(&mut self, query: &Query<'_>, queue: &mut Queue, budget: &mut u64) -> bool {
        let Query { map, estimate, .. } = *query;
        match estimate.lone_goal() {
            Some(goal) => self.run_with(query, queue, OneGoal(map.metric, goal), budget),
            None => {
                let guide = AnyGoal(estimate, query.targets, &map.grid);
                self.run_with(query, queue, guide, budget)
            }
        }
    }

    fn run_with(
        &mut self,
        query: &Query<'_>,
        queue: &mut Queue,
        guide: impl Guide + Copy,
        budget: &mut u64,
    ) -> bool {
        loop {
            let stage = self.stage;
            self.stage = match stage {
                Stage::Trial(0) => {
                    match &query.targets.set {
                        Some(set) => self.goals.extend(set.tiles(&query.map.grid)),
                        None => self.goals.extend(&query.targets.tiles),
                    }
                    Stage::Choice
                }
                Stage::Trial(units) => {
                    let mut ended = false;
                    let spent = spend(budget, units, |left| {
                        ended = self.spread(query, queue, &guide, left);
                    });
                    self.stage = Stage::Trial(units - spent);
                    if ended || spent < units {
                        return ended;
                    }
                    continue;
                }
                Stage::Choice if self.may_meet && self.begin_meeting(query, queue, guide) => {
                    Stage::Meeting
                }
                Stage::Choice => Stage::Flood,
                Stage::Flood if self.spread(query, queue, &guide, budget) => Stage::Trace,
                Stage::Flood => return false,
                Stage::Trace => return self.trace_flood(query.map, &guide, budget),
                Stage::Meeting => {
                    let meeting = self.meeting.get_or_insert_default();
                    let parts = (&mut self.flood, &mut *queue, &mut self.trace);
                    match meeting.run(query, guide, parts, &self.goals, budget) {
                        Verdict::Done => return true,
                        Verdict::OutOfBudget => return false,
                        Verdict::TablesChanged => Stage::Choice,
                        Verdict::InDoubt => Stage::Flood,
                    }
                }
            };
        }
    }

    fn begin_meeting(&mut self, query: &Query<'_>, queue: &mut Queue, guide: impl Guide) -> bool {
        let meeting = self.meeting.get_or_insert_default();
        let has_begun = meeting.begin(query, guide, (&mut self.flood, queue), &self.goals);
        self.is_seeded &= !has_begun;
        self.trace.reset();
        has_begun
    }

    fn spread(
        &mut self,
        &Query { map, estimate, .. }: &Query<'_>,
        queue: &mut Queue,
        guide: &impl Guide,
        budget: &mut u64,
    ) -> bool {
        if !std::mem::replace(&mut self.is_seeded, true) {
            let least = estimate.from(self.start);
            queue.reset(least, Queue::shift_for(map));
            self.flood.reset(&map.grid);
            self.flood.seed(&map.grid, queue, self.start, least);
        }
        self.flood.run(map, queue, guide, u64::MAX, budget)
    }

    fn trace_flood(&mut self, map: &NavMap, guide: &impl Guide, budget: &mut u64) -> bool {
        let (Some((_, whole)), start) = (self.flood.best, self.start) else {
            return true;
        };
        // A tile whose cost and estimate come to less than the answer would have been expanded.
        // And no tile costs less than a walk over open ground.
        let is_possible = |id: u32, cost: u64| {
            let pos = map.grid.pos_of(id);
            (!map.links.shortcuts.is_empty() || map.metric.between(start, pos) <= cost)
                && cost + guide.estimate(pos) >= whole
        };
        let mut finished = Finished {
            map,
            flood: &mut self.flood,
            is_possible,
            cost: whole,
        };
        self.trace.run(&mut finished, &self.goals, budget)
    }

    /// The outcome of a finished search. Its path takes the memory of `spare`.
    pub fn conclude(&self, map: &NavMap, spare: &mut Path) -> Outcome {
        let best = match (self.stage, self.flood.best) {
            (Stage::Trial(_), Some((goal, cost))) => {
                Some(self.flood.path_to(map, goal, cost, std::mem::take(spare)))
            }
            _ => self.trace.path(map, spare),
        };
        let chunks = (self.flood.absences).below(best.as_ref().map_or(u64::MAX, |it| it.cost().0));
        match chunks.is_empty() {
            true => best.map_or(Outcome::NoPath, Outcome::Found),
            false => Outcome::Indeterminate(Missing { chunks, best }),
        }
    }

    pub fn bytes(&self) -> usize {
        self.flood.bytes()
            + self.trace.bytes()
            + self.meeting.as_deref().map_or(0, Meeting::bytes)
            + self.goals.capacity() * size_of::<Pos>()
    }
}
