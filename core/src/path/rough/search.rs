//! One rough search, from its query to its path.

use std::fmt;

use super::access::Access;
use super::ends::Ends;
use super::graph::{End, Graph};
use super::landmarks::UNKNOWN;
use super::layout::Layout;
use super::map::{RoughMap, Spent};
use super::meter::{self, Meter, UNIT};
use super::refine::Refiner;
use super::steer::row_of;
use crate::path::goal::MOST_LISTED;
use crate::path::{Goal, NavMap, Outcome, Path};
use crate::tile::Coord;

/// The most that one search pays towards preparation that it does not need itself.
const SHARE: u64 = 4096 * UNIT;
/// What a search spends for each node that it expands, roughly.
const EXPANSION: u64 = 4 * UNIT;
/// The preparation that each such node earns, without landmarks and with them. At this rate a few
/// searches pay little, and a hundred across a map prepare all of it.
const EARNED_BLIND: u64 = 2 * EXPANSION;
const EARNED_GUIDED: u64 = EXPANSION / 8;
/// A first leg ends after so many nodes, or after fewer if it has had to prepare clusters.
const LEG_NODES: std::ops::RangeInclusive<u32> = 3..=32;
const LEG_WORK: u64 = 600 * UNIT;
/// How often a search that ran out of nodes is repeated because the map changed meanwhile.
const MOST_REPEATS: u8 = 3;

/// How good a rough route is, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Quality {
    /// It leads towards the goal, and stops short. Only
    /// [`begin_first_leg`](RoughSearch::begin_first_leg) gives it.
    FirstLeg,
    /// It was found before the map had landmarks, or before they had learnt of a shortcut. A later
    /// search may well find a better one.
    Coarse,
    /// It typically costs 1 to 5% more than the cheapest, or about 10% where every tile's cost is
    /// random.
    Near,
    /// No route over resident tiles is cheaper.
    Exact,
}

/// The answer of a [`RoughSearch`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoughOutcome {
    /// A path that can be walked on the present map, with its true cost.
    Found(Path, Quality),
    /// The search is not finished; [`resume`](RoughSearch::resume) goes on with it.
    OutOfBudget,
    /// There is no path, for the reason that an exact search would give.
    Failed(Outcome),
    /// Only a [`Searcher`](crate::path::Searcher) or a field can tell: no route keeps to resident tiles, or the goal has
    /// more than [`MAX_GOALS`](RoughSearch::MAX_GOALS) tiles.
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Stage {
    /// Trying the ways that need no clusters.
    Direct,
    /// So much is paid towards preparation.
    Paying(u64),
    /// So many goal tiles have their distances from the landmarks.
    Aiming(u32),
    Searching,
    Refining(Quality),
}

/// Where a search stands, apart from its nodes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Standing {
    pub stage: Stage,
    pub is_first_leg: bool,
    /// In parts of a unit.
    pub work: u64,
    /// The map's count of edits when this attempt began, and the attempts before it.
    pub edits: u64,
    pub repeats: u8,
}

/// A search for a route that is nearly the cheapest, in a few hundred units of work where an exact
/// one would take tens of thousands. Keep one for each search that is to wait half done. Any
/// number of them share a [`RoughMap`].
///
/// It finds a route whenever there is one, and goes on across edits. Its answer and its work
/// depend on the map, the query, and the calls that its `RoughMap` has seen.
///
/// ```
/// use tierra_core::path::*;
/// use tierra_core::tile::{World, schema, shape};
///
/// schema! { struct Terrain { Mud: u8 } }
///
/// let mut world = World::<Terrain>::dense(shape!([128, 128], [32, 32]))?;
/// world.fill::<Mud>(world.shape().bounds(), 3)?;
/// let walker = MovementClass::new(Moves::Eight, Passable::all([])).cost::<Mud>();
/// let mut paths = Pathfinder::new(&world, walker)?;
///
/// let (mut rough, mut search) = (RoughMap::new(), RoughSearch::new());
/// search.begin([0, 0], [120, 0]);
/// match search.resume(&mut rough, paths.sync(&world)?, 1000) {
///     RoughOutcome::Found(path, _) => assert_eq!(path.steps(), 120),
///     other => panic!("{other:?}"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RoughSearch {
    /// `None` once it is answered.
    pub(super) query: Option<(Coord, Goal)>,
    pub(super) progress: Standing,
    pub(super) graph: Graph,
    pub(super) refiner: Refiner,
}

impl RoughSearch {
    /// The most tiles that a [`Goal::Nearest`] may have. Use a
    /// [`DistanceField`](crate::path::DistanceField) for more.
    pub const MAX_GOALS: usize = MOST_LISTED;

    /// A search with no query.
    pub fn new() -> Self {
        Self {
            query: None,
            progress: Standing::new(),
            graph: Graph::default(),
            refiner: Refiner::default(),
        }
    }

    /// Drops the last search and sets the query of another. It does no work.
    pub fn begin(&mut self, start: impl Into<Coord>, goal: impl Into<Goal>) {
        self.query = Some((start.into(), goal.into()));
        self.progress = Standing::new();
    }

    /// As [`begin`](Self::begin), but the search stops early, however far the goal is. Unless the
    /// whole route was that cheap, it gives a [`Quality::FirstLeg`] to walk while a search from
    /// the leg's end runs. A chain of first legs alone may go round in circles.
    pub fn begin_first_leg(&mut self, start: impl Into<Coord>, goal: impl Into<Goal>) {
        self.begin(start, goal);
        self.progress.is_first_leg = true;
    }

    /// Goes on for `budget` units, which its last piece of work may pass by about a thousand.
    /// The answer is given once. After that, and before any `begin`, the search fails with
    /// [`Outcome::EmptyGoal`].
    pub fn resume(&mut self, rough: &mut RoughMap, map: &NavMap, budget: u64) -> RoughOutcome {
        self.go_on(&mut Access::Sole(rough), map, budget)
    }

    /// As [`resume`](Self::resume), on a `RoughMap` that has [caught up](RoughMap::prepare) with
    /// the map and that other threads read too. It runs out of budget where that is not prepared.
    pub(crate) fn resume_shared(
        &mut self,
        rough: &RoughMap,
        map: &NavMap,
        budget: u64,
    ) -> RoughOutcome {
        self.go_on(&mut Access::Shared(rough), map, budget)
    }

    fn go_on(&mut self, rough: &mut Access<'_>, map: &NavMap, budget: u64) -> RoughOutcome {
        let Some((start, goal)) = self.query.take() else {
            return RoughOutcome::Failed(Outcome::EmptyGoal);
        };
        let mut meter = Meter::new(budget);
        let outcome = match Ends::of(map, start, &goal) {
            Ok(ends) => self.run(rough, map, &ends, &mut meter),
            Err(outcome) => Ok(outcome),
        };
        self.progress.work += meter.spent;
        outcome.unwrap_or_else(|Spent| {
            self.query = Some((start, goal));
            RoughOutcome::OutOfBudget
        })
    }

    /// The units spent since `begin`, with the preparation that this search paid for.
    pub fn work(&self) -> u64 {
        self.progress.work.div_ceil(UNIT)
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.graph.bytes() + self.refiner.bytes()
    }

    fn run(
        &mut self,
        rough: &mut Access<'_>,
        map: &NavMap,
        ends: &Ends<'_>,
        meter: &mut Meter,
    ) -> Result<RoughOutcome, Spent> {
        rough.sole().into_iter().for_each(|it| it.catch_up(map));
        loop {
            if meter.is_spent() {
                return Err(Spent);
            }
            let before = meter.spent;
            match self.progress.stage {
                Stage::Direct => match ends.direct(rough.sole(), map, meter) {
                    Some(path) => return Ok(RoughOutcome::Found(path, Quality::Exact)),
                    None if self.progress.is_first_leg => self.attempt(rough, ends),
                    None => self.progress.stage = Stage::Paying(0),
                },
                Stage::Paying(paid) => {
                    let is_owed = rough.credit > 0 || rough.landmarks.is_correcting;
                    let payee = rough.sole().filter(|_| is_owed && paid < SHARE);
                    match payee.is_some_and(|it| it.tend(map, meter)) {
                        true => self.progress.stage = Stage::Paying(paid + meter.spent - before),
                        false => self.attempt(rough, ends),
                    }
                }
                Stage::Aiming(done) => self.aim(rough, map, (ends, done), meter)?,
                Stage::Searching => {
                    if let Some(failure) = self.search(rough, map, ends, meter)? {
                        return Ok(failure);
                    }
                }
                Stage::Refining(quality) => {
                    let path = self.refiner.run((rough, map), &self.graph.nodes, meter)?;
                    match path.filter(|path| ends.are_joined_by(map, path, quality)) {
                        Some(path) => return Ok(RoughOutcome::Found(path, quality)),
                        None => self.attempt(rough, ends),
                    }
                }
            }
        }
    }

    /// Starts the search between clusters, or starts it over.
    fn attempt(&mut self, rough: &RoughMap, ends: &Ends<'_>) {
        self.graph.reset(ends.start);
        (self.progress.stage, self.progress.edits) = (Stage::Aiming(0), rough.edits);
    }

    /// Works out how far the next goal tile is from the landmarks.
    fn aim(
        &mut self,
        rough: &mut Access<'_>,
        map: &NavMap,
        (ends, done): (&Ends<'_>, u32),
        meter: &mut Meter,
    ) -> Result<(), Spent> {
        let Some(&tile) = ends.goals.get(done as usize) else {
            self.progress.stage = Stage::Searching;
            return Ok(());
        };
        let (moves, mut row) = (map.grid.moves, UNKNOWN);
        if rough.landmarks.begun > 0
            && let Some(place) = rough.ready(map, Layout::of(moves).cell(tile), meter)?
        {
            row = row_of(&rough.clusters.list[place], moves, tile, meter);
        }
        let is_apart = matches!(ends.goal, Goal::Nearest(_));
        (self.graph.steering).aim_at(tile, row, is_apart, &rough.landmarks);
        meter.charge(meter::VISIT, 1);
        self.progress.stage = Stage::Aiming(done + 1);
        Ok(())
    }

    /// Runs the search between clusters, and returns the outcome if there is no route.
    fn search(
        &mut self,
        rough: &mut Access<'_>,
        map: &NavMap,
        ends: &Ends<'_>,
        meter: &mut Meter,
    ) -> Result<Option<RoughOutcome>, Spent> {
        let progress = self.progress;
        let has_done_enough = |nodes: u32, meter: &Meter| {
            let is_dear = nodes >= *LEG_NODES.start() && progress.work + meter.spent >= LEG_WORK;
            progress.is_first_leg && (is_dear || nodes >= *LEG_NODES.end())
        };
        let end = (self.graph).run((rough, map), &ends.goals, meter, has_done_enough)?;
        let (quality, earned) = match self.graph.steering.is_guided {
            true if rough.landmarks.is_correcting => (Quality::Coarse, EARNED_GUIDED),
            true => (Quality::Near, EARNED_GUIDED),
            false => (Quality::Coarse, EARNED_BLIND),
        };
        if let Some(rough) = rough.sole() {
            rough.credit += earned * u64::from(self.graph.expanded);
            rough.landmarks.wear += EXPANSION * u64::from(self.graph.expanded);
        }
        let (last, quality) = match end {
            End::Goal(last) => (last, quality),
            End::Limit(last) => (last, Quality::FirstLeg),
            End::Exhausted => {
                // Both ends are in one region, so only a one-way link can keep them apart.
                // Otherwise an edit has cut the search off from a way that is still there.
                let has_links = !map.links.by_source.is_empty();
                let is_sure = match progress.edits == rough.edits {
                    true => has_links || progress.repeats > 0,
                    false => has_links && progress.repeats >= MOST_REPEATS,
                };
                self.progress.repeats = progress.repeats.saturating_add(1);
                self.attempt(rough, ends);
                return Ok(is_sure.then(|| match map.grid.is_sparse() {
                    true => RoughOutcome::Undecided,
                    false => RoughOutcome::Failed(Outcome::NoPath),
                }));
            }
        };
        self.refiner.reset(last);
        self.progress.stage = Stage::Refining(quality);
        Ok(None)
    }
}

impl Standing {
    fn new() -> Self {
        Self {
            stage: Stage::Direct,
            is_first_leg: false,
            work: 0,
            edits: 0,
            repeats: 0,
        }
    }
}

impl Default for RoughSearch {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for RoughSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoughSearch")
            .field("query", &self.query)
            .field("work", &self.work())
            .finish_non_exhaustive()
    }
}
