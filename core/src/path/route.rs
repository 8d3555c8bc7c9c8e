//! Paths, stored as straight runs.

use std::fmt;
use std::hint::select_unpredictable;

use super::Cost;
use super::map::grid::Grid;
use super::topology::DIRECTIONS;
use crate::tile::{Bounds, Coord};

/// A run is a heading in its low bits and a number of steps above them.
const HEADING_BITS: u32 = 5;
const LONGEST_RUN: u32 = (1 << (16 - HEADING_BITS)) - 1;
/// The heading that goes nowhere marks a transition. Six halves of its destination follow.
const TRANSITION: u16 = 13;
const TRANSITION_LEN: usize = 7;

const HEADINGS: [[i8; 3]; 32] = {
    let mut headings = [[0; 3]; 32];
    let mut code = 0;
    while code < 27 {
        headings[code as usize] = [code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1];
        code += 1;
    }
    headings
};

/// The heading of each of a grid's directions.
pub(super) fn headings(grid: &Grid) -> [u16; 10] {
    DIRECTIONS.map(|direction| {
        let [x, y, z] = grid.to_world(direction);
        (x + 3 * y + 9 * z + i32::from(TRANSITION)) as u16
    })
}

/// A path from its start to its end, in two bytes for each straight run.
///
/// It is plain data about the map on which it was found. After an edit, ask
/// [`NavMap::can_follow`](super::NavMap::can_follow) whether it still holds.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Path {
    start: Coord,
    end: Coord,
    cost: Cost,
    steps: u32,
    runs: Vec<u16>,
}

/// A place on a [`Path`]. With another path it gives meaningless tiles, but does no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cursor {
    tile: Coord,
    run: u32,
    taken: u16,
}

impl Cursor {
    /// The tile at this place.
    #[inline]
    pub fn tile(self) -> Coord {
        self.tile
    }
}

impl Path {
    /// The first tile.
    pub fn start(&self) -> Coord {
        self.start
    }

    /// The last tile, which tells which of several goals was reached.
    pub fn end(&self) -> Coord {
        self.end
    }

    /// The sum of its steps' costs. The first tile is free.
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// The number of steps, which is one less than the number of tiles.
    pub fn steps(&self) -> usize {
        self.steps as usize
    }

    /// Every tile, from the start to the end.
    pub fn tiles(&self) -> Tiles<'_> {
        self.tiles_from(self.cursor())
    }

    /// The tile at `cursor`, and every one after it.
    pub fn tiles_from(&self, cursor: Cursor) -> Tiles<'_> {
        Tiles {
            path: self,
            next: Some(cursor),
        }
    }

    /// The start, each tile where the path turns or takes a transition, and the end. A straight
    /// line or one transition joins each to the next. A line has at most 2,047 steps.
    pub fn waypoints(&self) -> impl Iterator<Item = Coord> + Clone {
        let next = |&cursor: &Cursor| self.walk(cursor, u16::MAX);
        std::iter::successors(Some(self.cursor()), next).map(Cursor::tile)
    }

    /// The place of the first tile.
    #[inline]
    pub fn cursor(&self) -> Cursor {
        Cursor {
            tile: self.start,
            run: 0,
            taken: 0,
        }
    }

    /// The place one step after `cursor`, or `None` at the end.
    #[inline]
    pub fn advance(&self, cursor: Cursor) -> Option<Cursor> {
        self.walk(cursor, 1)
    }

    /// Whether a change within `area` could affect the path from `cursor` on: whether it stands on
    /// a tile there, or passes one diagonally. The cost follows the number of waypoints.
    pub fn touches(&self, mut cursor: Cursor, area: Bounds) -> bool {
        if area.contains(cursor.tile) {
            return true;
        }
        while let Some(next) = self.walk(cursor, u16::MAX) {
            let touched = match self.runs[cursor.run as usize] {
                TRANSITION => area.contains(next.tile),
                _ => line_touches(cursor.tile, next.tile, area),
            };
            if touched {
                return true;
            }
            cursor = next;
        }
        false
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        self.runs.capacity() * size_of::<u16>()
    }

    /// The same steps at another cost.
    pub(super) fn costing(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// The place up to `most` steps along one straight run, and whether a transition leads there.
    #[inline]
    pub(crate) fn stride(&self, cursor: Cursor, most: u16) -> Option<(Cursor, bool)> {
        let is_transition = *self.runs.get(cursor.run as usize)? == TRANSITION;
        Some((self.walk(cursor, most)?, is_transition))
    }

    /// Takes up to `most` steps of the run that `cursor` is in.
    #[inline]
    fn walk(&self, Cursor { tile, run, taken }: Cursor, most: u16) -> Option<Cursor> {
        let code = *self.runs.get(run as usize)?;
        if code == TRANSITION {
            let halves = self
                .runs
                .get(run as usize + 1..run as usize + TRANSITION_LEN)?;
            let whole =
                |axis: usize| i32::from(halves[2 * axis]) | i32::from(halves[2 * axis + 1]) << 16;
            let tile = Coord::new(whole(0), whole(1), whole(2));
            return Some(Cursor {
                tile,
                run: run + TRANSITION_LEN as u32,
                taken: 0,
            });
        }
        let left = (code >> HEADING_BITS).saturating_sub(taken);
        let steps = left.min(most);
        let heading = HEADINGS[usize::from(code) % HEADINGS.len()];
        let done = steps == left;
        Some(Cursor {
            tile: tile.offset(std::array::from_fn(|axis| {
                i32::from(heading[axis]) * i32::from(steps)
            })),
            run: run + u32::from(done),
            taken: if done { 0 } else { taken + steps },
        })
    }
}

#[cfg(feature = "serde")]
impl Path {
    /// The path whose runs and transitions end on these tiles, if every run is a straight line.
    pub(crate) fn from_waypoints(start: Coord, ends: &[(Coord, bool)], cost: u64) -> Option<Self> {
        let (mut runs, mut end, mut total) = (Vec::with_capacity(ends.len()), start, 0_u32);
        for &(to, is_transition) in ends {
            let (from, next) = (end.to_array(), to.to_array());
            let mut steps = 1;
            if is_transition {
                runs.push(TRANSITION);
                runs.extend(next.iter().flat_map(|&it| [it as u16, (it >> 16) as u16]));
            } else {
                let lengths = [0, 1, 2].map(|axis| from[axis].abs_diff(next[axis]));
                steps = lengths.into_iter().max()?;
                let is_straight = lengths.iter().all(|&it| it == 0 || it == steps);
                let way = [0, 1, 2].map(|axis| next[axis].cmp(&from[axis]) as i8);
                let heading = HEADINGS.iter().position(|&it| it == way)?;
                (is_straight && (1..=LONGEST_RUN).contains(&steps)).then_some(())?;
                runs.push((steps as u16) << HEADING_BITS | heading as u16);
            }
            (end, total) = (to, total.checked_add(steps)?);
        }
        Some(Self {
            start,
            end,
            cost: Cost(cost),
            steps: total,
            runs,
        })
    }
}

/// Whether the box around any one step of a straight line meets `area`.
fn line_touches(from: Coord, to: Coord, area: Bounds) -> bool {
    let [from, to, min, max] =
        [from, to, area.min(), area.max()].map(|at| at.to_array().map(i64::from));
    let (mut first, mut last) = (0, i64::MAX);
    for axis in 0..3 {
        let (low, high) = (min[axis] - from[axis], max[axis] - from[axis]);
        let (enters, leaves) = match to[axis] - from[axis] {
            0 if low > 0 || high < 0 => return false,
            0 => continue,
            steps @ 1.. => (low - 1, high.min(steps - 1)),
            steps => (-high - 1, (-low).min(-steps - 1)),
        };
        (first, last) = (first.max(enters), last.min(leaves));
    }
    first <= last
}

impl<'a> IntoIterator for &'a Path {
    type Item = Coord;
    type IntoIter = Tiles<'a>;

    fn into_iter(self) -> Tiles<'a> {
        self.tiles()
    }
}

/// The iterator of [`Path::tiles`].
#[derive(Clone, Debug)]
pub struct Tiles<'a> {
    path: &'a Path,
    next: Option<Cursor>,
}

impl Iterator for Tiles<'_> {
    type Item = Coord;

    #[inline]
    fn next(&mut self) -> Option<Coord> {
        let cursor = self.next?;
        self.next = self.path.advance(cursor);
        Some(cursor.tile)
    }
}

impl std::iter::FusedIterator for Tiles<'_> {}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waypoints: Vec<_> = self.waypoints().map(Coord::to_array).collect();
        f.debug_struct("Path")
            .field("cost", &self.cost.as_f64())
            .field("waypoints", &waypoints)
            .finish()
    }
}

/// Writes a path into an old one's memory: from its start, or from its end if `BACKWARD`.
pub(super) struct PathWriter<'a, const BACKWARD: bool> {
    path: Path,
    headings: &'a [u16; 10],
    direction: usize,
    pending: u32,
}

impl<'a> PathWriter<'a, false> {
    /// Goes on from the end of a path, as if its writer had never finished. `ends_in_run` tells
    /// its last run from the last half of a transition's destination.
    pub fn after(mut path: Path, ends_in_run: bool, headings: &'a [u16; 10]) -> Self {
        let last = path.runs.pop_if(|_| ends_in_run).unwrap_or(0);
        let is_last = |&heading: &u16| heading == last % (1 << HEADING_BITS);
        Self {
            path,
            headings,
            direction: headings.iter().position(is_last).unwrap_or(0),
            pending: u32::from(last >> HEADING_BITS),
        }
    }

    /// Whether the last thing written was a run.
    pub fn is_in_run(&self) -> bool {
        self.pending > 0
    }
}

impl<'a, const BACKWARD: bool> PathWriter<'a, BACKWARD> {
    #[inline]
    pub fn new(mut path: Path, headings: &'a [u16; 10]) -> Self {
        path.runs.clear();
        path.steps = 0;
        Self {
            path,
            headings,
            direction: 0,
            pending: 0,
        }
    }

    /// Adds steps in the direction in which the path is walked.
    #[inline(always)]
    pub fn run(&mut self, direction: usize, steps: u32) {
        // Turns come at random, so the run is written either way and kept only at a turn.
        let turns = (steps > 0) & (direction != self.direction);
        if self.pending > LONGEST_RUN && turns {
            self.flush();
        }
        let runs = &mut self.path.runs;
        let len = runs.len() + usize::from(turns & (self.pending > 0));
        runs.push((self.pending as u16) << HEADING_BITS | self.headings[self.direction]);
        runs.truncate(len);
        self.direction = select_unpredictable(turns, direction, self.direction);
        self.pending = select_unpredictable(turns, 0, self.pending) + steps;
        self.path.steps += steps;
    }

    pub fn transition(&mut self, to: Coord) {
        self.flush();
        let [x, y, z] = to.to_array();
        let mut words =
            [TRANSITION.into(), x, x >> 16, y, y >> 16, z, z >> 16].map(|word| word as u16);
        if BACKWARD {
            words.reverse();
        }
        self.path.runs.extend(words);
        self.path.steps += 1;
    }

    #[inline]
    pub fn finish(mut self, start: Coord, end: Coord, cost: u64) -> Path {
        self.flush();
        if BACKWARD {
            self.path.runs.reverse();
        }
        Path {
            start,
            end,
            cost: Cost(cost),
            ..self.path
        }
    }

    #[inline]
    fn flush(&mut self) {
        while self.pending > 0 {
            let steps = self.pending.min(LONGEST_RUN);
            self.path
                .runs
                .push((steps as u16) << HEADING_BITS | self.headings[self.direction]);
            self.pending -= steps;
        }
    }
}
