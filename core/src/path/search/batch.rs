//! Many queries at once.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;

use super::JUMP_WEIGHT;
use super::landmarks::SLICE;
use crate::path::goal::{GoalKey, GoalTiles};
use crate::path::{Distance, DistanceField, Goal, Method, NavMap, Outcome, Searcher};
use crate::tile::Coord;

/// Searches spent on a shared goal to learn whether a field would be cheaper for the rest.
const PROBES: usize = 3;
/// About how many tiles a field settles in the time that a search takes to set out.
const SEARCH_WEIGHT: u64 = 40;
/// How far a field grows before it looks whether its start is settled.
const FIELD_STRIDE: u64 = 1024;

/// Probes do without landmarks, or the choice of a field, and with it the ties, would depend on
/// what is prepared. This is about how much faster than a probe the other searches will be.
const LANDMARK_SPEED_UP: usize = 8;
/// The searches for each thread before the first slice of preparation. Short ones get longer rounds.
const FIRST_ROUND: usize = 8;

/// Outcomes, each with its request's place in the batch.
type Answers = Vec<(usize, Outcome)>;

impl NavMap {
    /// Answers each `(start, goal)`, in order, on the current rayon pool if the `threads` feature
    /// is on. Requests with equal goals share one distance field when that is less work.
    ///
    /// Costs are those of single searches. Which of several equal paths a request gets depends on
    /// the map and the batch, but not on the number of threads.
    pub fn find_all(
        &self,
        requests: impl IntoIterator<Item = (impl Into<Coord>, impl Into<Goal>)>,
    ) -> Vec<Outcome> {
        let requests: Vec<_> = requests
            .into_iter()
            .map(|(start, goal)| (start.into(), goal.into()))
            .collect();
        Batch {
            map: self,
            requests: &requests,
        }
        .run()
    }
}

struct Batch<'a> {
    map: &'a NavMap,
    requests: &'a [(Coord, Goal)],
}

impl Batch<'_> {
    fn run(&self) -> Vec<Outcome> {
        let mut places = HashMap::default();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (index, (_, goal)) in self.requests.iter().enumerate() {
            let place = *places.entry(GoalKey(goal.clone())).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(index);
        }
        let speed_up = if self.map.jump_graph().is_some() {
            1
        } else {
            LANDMARK_SPEED_UP
        };
        groups.retain(|group| group.len() > PROBES * speed_up);

        let mut outcomes = vec![Outcome::OutOfBudget; self.requests.len()];
        for (index, outcome) in share_out(&groups, Method::Fastest, |searcher, group, answers| {
            self.answer_group(searcher, group, speed_up, answers)
        }) {
            outcomes[index] = outcome;
        }
        let rest: Vec<usize> = (0..outcomes.len())
            .filter(|&index| outcomes[index] == Outcome::OutOfBudget)
            .collect();
        self.search_each(&rest, &mut outcomes);
        outcomes
    }

    /// Searches in rounds until the landmarks are ready, since each round pays for a slice of them.
    fn search_each(&self, mut rest: &[usize], outcomes: &mut [Outcome]) {
        let (map, has_jumps) = (self.map, self.map.jump_graph().is_some());
        let mut size = if has_jumps {
            rest.len()
        } else {
            FIRST_ROUND * threads()
        };
        while !rest.is_empty() {
            let round;
            (round, rest) = rest.split_at(size.min(rest.len()));
            let (landmarks, work) = (
                map.preparation.lend(map, &mut { u64::MAX }),
                AtomicU64::new(0),
            );
            let tables = landmarks.as_deref();
            for (index, outcome) in
                share_out(round, Method::Prepared, |searcher, &index, answers| {
                    let outcome = searcher.find_with(map, self.requests[index].clone(), tables);
                    answers.push((index, outcome.clone()));
                    if !searcher.is_jumping() {
                        work.fetch_add(searcher.work(), Ordering::Relaxed);
                    }
                })
            {
                outcomes[index] = outcome;
            }
            drop(landmarks);
            let work = work.into_inner();
            if map.preparation.earn(map, work, &mut { u64::MAX }) {
                size = rest.len();
            } else if work < SLICE {
                size *= 2;
            }
        }
    }

    /// Answers as many requests for one goal as is cheaper than searching for each.
    fn answer_group(
        &self,
        searcher: &mut Searcher,
        group: &[usize],
        speed_up: usize,
        answers: &mut Answers,
    ) {
        let goal = &self.requests[group[0]].1;
        let mut goals = GoalTiles::new();
        let mut needs_search = |&index: &usize| {
            goal.tiles_from(self.map, self.requests[index].0, &mut goals)
                .is_ok()
        };
        let group: Vec<usize> = group
            .iter()
            .copied()
            .filter(|index| needs_search(index))
            .collect();
        let Some((probes, rest)) = group.split_at_checked(PROBES) else {
            return;
        };

        let mut spent = 0;
        for &index in probes {
            answers.push((
                index,
                searcher
                    .find(self.map, self.requests[index].0, goal)
                    .clone(),
            ));
            spent += SEARCH_WEIGHT
                + searcher.work()
                    * if searcher.is_jumping() {
                        JUMP_WEIGHT
                    } else {
                        1
                    };
        }
        if (spent / (PROBES * speed_up) as u64).saturating_mul(rest.len() as u64)
            < self.map.passable_tiles()
        {
            return;
        }
        let mut field = DistanceField::new(goal);
        for &index in rest {
            let start = self.requests[index].0;
            while field.distance(self.map, start) == Distance::Pending
                && field.advance(self.map, FIELD_STRIDE).is_ok()
            {}
            match field.distance(self.map, start) {
                Distance::Exact(_) => answers.extend(
                    field
                        .path_from(self.map, start)
                        .map(|path| (index, Outcome::Found(path))),
                ),
                Distance::Unreachable => answers.push((index, Outcome::NoPath)),
                // A search of its own names the chunks that this start needs.
                _ => {}
            }
        }
    }
}

fn threads() -> usize {
    #[cfg(feature = "threads")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "threads"))]
    1
}

fn share_out<T: Sync>(
    jobs: &[T],
    method: Method,
    work: impl Fn(&mut Searcher, &T, &mut Answers) + Sync,
) -> Answers {
    let run = |jobs: &[T]| {
        let (mut searcher, mut answers) = (Searcher::with_method(method), Answers::new());
        jobs.iter()
            .for_each(|job| work(&mut searcher, job, &mut answers));
        answers
    };
    #[cfg(feature = "threads")]
    if jobs.len() > 1 && threads() > 1 {
        use rayon::prelude::*;
        // Enough pieces to even out the load, and few enough that each warms its searcher once.
        let piece = jobs.len().div_ceil(8 * threads());
        return jobs.par_chunks(piece).flat_map_iter(run).collect();
    }
    run(jobs)
}
