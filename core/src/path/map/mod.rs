//! The compiled map of one class, and the questions that need no search.

mod census;
pub(super) mod clearance;
pub(super) mod compile;
pub(super) mod grid;
pub(super) mod links;
pub(super) mod regions;

use std::collections::VecDeque;
use std::fmt;

use smallvec::SmallVec;

use self::census::Census;
use self::clearance::Footprint;
use self::grid::Grid;
use self::links::Links;
use self::regions::Regions;
use crate::path::goal::set::GoalIndexes;
use crate::path::search::estimate::{Area, Metric};
use crate::path::search::jump::JumpGraph;
use crate::path::search::landmarks::Preparation;
use crate::path::topology::moved;
use crate::path::{Cost, Cursor, Goal, Moves, Path, Region};
use crate::tile::{Bounds, Coord};

/// Each link adds two corners that scan the map in every direction. With more shortcuts than this,
/// which also leave jump points without an estimate, tiles and landmarks were the faster.
const MOST_SHORTCUTS: usize = 256;

/// A moment in the history of one [`NavMap`]. It moves on only when something changes for that
/// map's class. It is for noticing changes, not for saving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revision {
    pub(super) map: u64,
    pub(super) number: u64,
}

/// One legal step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The tile that it enters.
    pub to: Coord,
    /// What it costs.
    pub cost: Cost,
}

/// A world as one movement class sees it, lent by [`Pathfinder::sync`](crate::path::Pathfinder::sync).
/// Any number of threads can share it.
pub struct NavMap {
    pub(super) grid: Grid,
    pub(super) body: Footprint,
    pub(super) links: Links,
    pub(super) regions: Regions,
    pub(super) jumps: Option<JumpGraph>,
    pub(super) metric: Metric,
    pub(super) headings: [u16; 10],
    pub(super) census: Census,
    /// Whether an absent chunk may hold a transition that no resident tile knows of.
    pub(super) hides_links: bool,
    pub(super) revision: Revision,
    pub(super) regions_changed: u64,
    /// When links or the metric last changed, which can affect a search anywhere.
    pub(super) rules_changed: u64,
    /// The latest changes, and the revision of the last one that was dropped.
    pub(super) log: VecDeque<(u64, Bounds)>,
    pub(super) forgotten: u64,
    pub(super) goal_indexes: GoalIndexes,
    pub(super) preparation: Preparation,
    /// Boxes around the absent pages beside resident ones, each with a margin of one tile.
    pub(super) frontier: Vec<Area>,
}

impl NavMap {
    /// The most resident tiles that a map can hold.
    pub const MAX_TILES: u64 = 1 << 30;

    /// Whether the class can stand on the tile. It cannot outside the world or in an absent chunk.
    #[inline]
    pub fn is_passable(&self, at: impl Into<Coord>) -> bool {
        self.open_id(at.into()).is_some()
    }

    /// The legal steps from a tile, in a fixed order: straight ones, diagonal ones, transitions.
    /// No two enter the same tile. An impassable tile has none.
    #[inline]
    pub fn steps(&self, from: impl Into<Coord>) -> impl ExactSizeIterator<Item = Step> + Clone {
        let mut steps = SmallVec::<[Step; 10]>::new();
        if let Some(id) = self.open_id(from.into()) {
            let (grid, pos) = (&self.grid, self.grid.pos_of(id));
            let visit = |direction, _, cost: u16| {
                let cost = Cost(u64::from(cost) * grid.moves.length(direction));
                steps.push(Step {
                    to: grid.coord(moved(pos, direction)),
                    cost,
                });
            };
            grid.any_neighbours(id, visit);
            if self.links.touch(id) {
                for link in self
                    .links
                    .leaving(pos)
                    .iter()
                    .filter(|link| !link.uncertain)
                {
                    let (to, cost) = (grid.coord(link.to), Cost(link.cost));
                    match steps.iter_mut().find(|step| step.to == to) {
                        Some(step) => step.cost = step.cost.min(cost),
                        None => steps.push(Step { to, cost }),
                    }
                }
            }
        }
        steps.into_iter()
    }

    /// The cost of one step, or `None` if the class cannot take it.
    #[inline]
    pub fn step_cost(&self, from: impl Into<Coord>, to: impl Into<Coord>) -> Option<Cost> {
        let grid = &self.grid;
        let (from, to) = (grid.pos(from.into())?, grid.pos(to.into())?);
        let (id, cost) = (grid.id(from), u64::from(grid.cost(grid.id(to))));
        if grid.cost(id) == 0 || cost == 0 {
            return None;
        }
        let open = |face: usize| grid.cost(grid.beside(id, face)) != 0;
        let walk = match std::array::from_fn(|axis| from[axis].abs_diff(to[axis])) {
            [1, 0, 0] | [0, 1, 0] => Some(Cost::STRAIGHT),
            [0, 0, 1] if grid.moves == Moves::Six => Some(Cost::STRAIGHT),
            [1, 1, 0] if grid.moves == Moves::Hex => {
                ((to[0] < from[0]) != (to[1] < from[1])).then_some(Cost::STRAIGHT)
            }
            [1, 1, 0] if grid.moves == Moves::Eight => {
                let free =
                    open(usize::from(to[0] < from[0])) && open(2 + usize::from(to[1] < from[1]));
                free.then_some(Cost::DIAGONAL)
            }
            _ => None,
        };
        let walk = walk.map(|length| Cost(length.0 * cost));
        if !self.links.touch(id) {
            return walk;
        }
        let links = self.links.leaving(from).iter().filter(|link| link.to == to);
        links.map(|link| Cost(link.cost)).chain(walk).min()
    }

    /// Whether every step of a path from `cursor` on is legal now. It may no longer be the best.
    pub fn can_follow(&self, path: &Path, cursor: Cursor) -> bool {
        let mut steps = path.tiles_from(cursor).zip(path.tiles_from(cursor).skip(1));
        self.is_passable(cursor.tile())
            && steps.all(|(from, to)| self.step_cost(from, to).is_some())
    }

    /// Whether a search could succeed, told without expanding a tile. `false` is a proof. `true`
    /// is one too, unless there are one-way transitions or absent chunks.
    pub fn may_reach(&self, start: impl Into<Coord>, goal: impl Into<Goal>) -> bool {
        goal.into().may_be_reached(self, start.into())
    }

    /// Makes sure that the first `units` of a goal's [`index_work`](Goal::index_work) are done.
    /// Call it with a growing number to spread that work over ticks. Without it, the first query
    /// for the goal does all of it.
    pub fn index_goal(&self, goal: &Goal, units: u64) {
        goal.index(self, units);
    }

    /// The region of a passable tile. On a sparse world, absent chunks may join two regions.
    #[inline]
    pub fn region(&self, at: impl Into<Coord>) -> Option<Region> {
        self.regions.of(&self.grid, self.open_id(at.into())?)
    }

    /// The present moment.
    #[inline]
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// When regions last may have merged or split. While it stays the same, so does the answer of
    /// [`may_reach`](Self::may_reach) between tiles that stay passable. Most edits leave it alone.
    #[inline]
    pub fn regions_revision(&self) -> Revision {
        Revision {
            number: self.regions_changed,
            ..self.revision
        }
    }

    /// Boxes around every tile whose passability, cost or transitions changed after `since`.
    /// `None` means that anything may have: the revision is another map's, or more than 4,096
    /// boxes old.
    pub fn changes_since(&self, since: Revision) -> Option<impl Iterator<Item = Bounds> + Clone> {
        let known = since.map == self.revision.map && since.number >= self.forgotten;
        let first = self
            .log
            .partition_point(|&(number, _)| number <= since.number);
        known.then(|| self.log.range(first..).map(|&(_, bounds)| bounds))
    }

    /// The number of passable tiles.
    pub fn passable_tiles(&self) -> u64 {
        self.census.passable
    }

    /// The heap memory that the map holds, nearly to the byte.
    pub fn bytes(&self) -> usize {
        self.grid.costs.capacity() * size_of::<u16>()
            + size_of_val(&self.grid.pages[..])
            + self.census.bytes()
            + self.log.capacity() * size_of::<(u64, Bounds)>()
            + self.links.bytes()
            + self.preparation.bytes()
            + self.frontier.capacity() * size_of::<Area>()
            + self.goal_indexes.bytes()
            + self.regions.bytes()
            + self.jumps.as_ref().map_or(0, JumpGraph::bytes)
    }

    #[inline]
    pub(super) fn open_id(&self, at: Coord) -> Option<u32> {
        Some(self.grid.id(self.grid.pos(at)?)).filter(|&id| self.grid.cost(id) != 0)
    }

    /// Visits the other end and the cost of each step that leaves a passable tile, or of each
    /// that enters it: first in the order of directions, and then the links.
    #[inline(always)]
    pub(super) fn each_step(&self, id: u32, leaving: bool, mut visit: impl FnMut(u32, u64)) {
        let (grid, here) = (&self.grid, self.grid.cost(id));
        grid.any_neighbours(
            id,
            #[inline(always)]
            |direction, other, there| {
                let entered = if leaving { there } else { here };
                visit(other, u64::from(entered) * grid.moves.length(direction));
            },
        );
        if self.links.touch(id) {
            let pos = grid.pos_of(id);
            let links = match leaving {
                true => self.links.leaving(pos),
                false => self.links.entering(pos),
            };
            for link in links.iter().filter(|link| !link.uncertain) {
                visit(
                    grid.id(if leaving { link.to } else { link.from }),
                    link.cost,
                );
            }
        }
    }

    /// The jump points, if they are the fastest way to search the map.
    #[inline]
    pub(super) fn jump_graph(&self) -> Option<&JumpGraph> {
        self.jumps
            .as_ref()
            .filter(|_| self.links.shortcuts.len() <= MOST_SHORTCUTS)
    }

    /// Whether a path might lead from one region to another. `None` is a tile in an absent chunk.
    #[inline]
    pub(super) fn may_join(&self, from: Option<Region>, to: Option<Region>) -> bool {
        let leaks = |region: Option<Region>| region.is_none_or(|region| self.regions.leaks(region));
        from == to || leaks(from) && (leaks(to) || self.hides_links)
    }

    /// Whether `since` is of this map, with the same links and metric.
    pub(super) fn same_rules_since(&self, since: Revision) -> bool {
        since.map == self.revision.map && since.number >= self.rules_changed
    }
}

impl fmt::Debug for NavMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NavMap")
            .field("moves", &self.grid.moves)
            .field("revision", &self.revision)
            .finish_non_exhaustive()
    }
}
