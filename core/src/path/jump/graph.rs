//! Corners, and the edges between them.

use super::lines::Lines;
use crate::path::Moves;
use crate::path::grid::{FIRST_SLOT, Grid, Pos};
use crate::path::links::Links;
use crate::path::queue::ones;

/// A place in the stacked map.
pub(super) type Point = [u16; 2];

/// The directions worth taking from a tile: a bit for each of the four straight ones, in the
/// grid's order, and then one for each diagonal. Four-way search has no diagonal bits.
pub(super) type Cone = u8;
pub(super) const EVERY_WAY: Cone = 0xff;

/// How many steps each of the four sweeps can take. Four-way search uses the first and the third.
pub(super) type Reach = [u16; 4];

/// A corner with more edges than this scans for them each time, which bounds the graph's size.
const MOST_EDGES: usize = 128;
/// The first start of a corner whose edges are not stored.
const UNSTORED: u32 = u32::MAX;
const MOST_TILES: u64 = 1 << 26;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// The corner's number times four, plus the direction in which the edge arrives.
    pub node: u32,
    pub to: Point,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Corner {
    pub at: Point,
    pub reach: Reach,
    /// Where the edges to take after arriving in each direction start, and where they all end.
    pub starts: [u32; 5],
}

impl Corner {
    pub fn new(at: Point) -> Self {
        Self {
            at,
            reach: [0; 4],
            starts: [UNSTORED; 5],
        }
    }

    #[inline(always)]
    pub fn is_stored(&self) -> bool {
        self.starts[0] != UNSTORED
    }

    pub fn edge_count(&self) -> usize {
        (self.starts[4] - self.starts[0]) as usize
    }
}

/// Everything in it is a function of the map, except for the numbers of its corners and where
/// their edges lie.
#[derive(Debug, Default)]
pub(in crate::path) struct JumpGraph {
    pub(super) diagonal: bool,
    pub(super) size: [usize; 2],
    /// Lines from one level to the next.
    pub(super) level: u32,
    pub(super) rows: Lines,
    /// Four-way search has no use for these.
    pub(super) columns: Lines,
    pub(super) has_hubs: bool,
    /// The number of the corner on each tile that has one.
    pub(super) numbers: Vec<u32>,
    pub(super) corners: Vec<Corner>,
    pub(super) free: Vec<u32>,
    pub(super) edges: Vec<Edge>,
    /// How many of `edges` no corner uses.
    pub(super) garbage: usize,
    pub(super) stale: Vec<u32>,
}

impl JumpGraph {
    /// There is no graph for six-way moves, for a sparse world, or for one that is too large.
    pub fn build(grid: &Grid, links: &Links) -> Option<Self> {
        let [width, depth, levels] = grid.size.map(u64::from);
        let height = (depth + 1) * levels;
        let fits = width.max(height) < u16::MAX.into() && width * depth * levels <= MOST_TILES;
        if grid.moves == Moves::Six || grid.is_sparse() || !fits {
            return None;
        }
        let (width, height, diagonal) =
            (width as usize, height as usize, grid.moves == Moves::Eight);
        let mut graph = Self {
            diagonal,
            size: [width, height],
            level: grid.size[1] + 1,
            rows: Lines::new(width, height),
            columns: if diagonal {
                Lines::new(height, width)
            } else {
                Lines::default()
            },
            numbers: vec![0; width * height],
            ..Self::default()
        };
        graph.read_tiles(grid);
        for pos in links.by_source.iter().flat_map(|link| [link.from, link.to]) {
            graph.write(graph.point(pos), true, true);
        }
        graph.has_hubs = !links.by_source.is_empty();
        if diagonal {
            graph
                .columns
                .words(width)
                .for_each(|word| graph.columns.derive(word));
        }
        for word in graph.rows.words(height) {
            graph.rows.derive(word);
            let (x, y) = graph.rows.place(word);
            for bit in ones(graph.rows.corners.word(word)) {
                graph.numbers[y * width + x + bit] = graph.corners.len() as u32;
                graph
                    .corners
                    .push(Corner::new([(x + bit) as u16, y as u16]));
            }
        }
        if diagonal {
            (0..graph.corners.len() as u32).for_each(|number| graph.connect(number));
        }
        Some(graph)
    }

    fn read_tiles(&mut self, grid: &Grid) {
        let width = grid.page_size()[0] as usize;
        for slot in FIRST_SLOT..grid.pages.len() as u32 {
            let [x, top] = self
                .point(grid.pages[slot as usize].origin)
                .map(usize::from);
            for (y, costs) in (top..).zip(grid.costs[grid.tiles_of(slot)].chunks_exact(width)) {
                let open = costs
                    .iter()
                    .rev()
                    .fold(0, |bits, &cost| bits << 1 | u64::from(cost != 0));
                if open != 0 {
                    let bit = self.rows.bit(x, y);
                    self.rows
                        .open
                        .set_word(bit, self.rows.open.word(bit) | open << (bit % 8));
                }
                for dx in ones(if self.diagonal { open } else { 0 }) {
                    self.columns.open.set(self.columns.bit(y, x + dx), true);
                }
            }
        }
    }

    /// Sets one tile's bits, but nothing that derives from them.
    pub(super) fn write(&mut self, at: Point, open: bool, hub: bool) {
        let [x, y] = at.map(usize::from);
        let views = [(&mut self.rows, x, y), (&mut self.columns, y, x)];
        for (lines, along, line) in views.into_iter().take(1 + usize::from(self.diagonal)) {
            let bit = lines.bit(along, line);
            lines.open.set(bit, open);
            lines.hubs.set(bit, hub);
        }
    }

    #[inline]
    pub(super) fn point(&self, [x, y, z]: Pos) -> Point {
        [x as u16, (z * self.level + y) as u16]
    }

    #[inline]
    pub(super) fn pos(&self, at: Point) -> Pos {
        let [x, y] = at.map(u32::from);
        [x, y % self.level, y / self.level]
    }

    #[inline(always)]
    pub(super) fn number(&self, [x, y]: Point) -> u32 {
        self.numbers[usize::from(y) * self.size[0] + usize::from(x)]
    }

    #[inline(always)]
    pub(super) fn row_bit(&self, [x, y]: Point) -> usize {
        self.rows.bit(x.into(), y.into())
    }

    #[inline]
    pub(super) fn is_hub(&self, at: Point) -> bool {
        self.has_hubs && self.rows.hubs.get(self.row_bit(at))
    }

    /// Where a path may go on from a corner that it entered in a straight direction. It is empty
    /// if no scan in that direction stops there.
    #[inline(always)]
    pub(super) fn cone(&self, at: Point, arrival: usize) -> Cone {
        let (bit, pitch) = (self.row_bit(at), self.rows.pitch as isize);
        let offsets = [1, -1, pitch, -pitch];
        let open = |offset: isize| self.rows.open.get(bit.wrapping_add_signed(offset));
        let behind = -offsets[arrival];
        let mut cone = 0;
        for side in [arrival & 2 ^ 2, arrival & 2 ^ 3] {
            let sweep = (arrival.min(side) & 1) + 2 * (arrival.max(side) & 1);
            let turns = open(behind) & open(offsets[side]) & !open(offsets[side] + behind);
            cone |= u8::from(turns) * (1 << arrival | 1 << side | 16 << sweep);
        }
        cone
    }

    /// Finds and stores a corner's edges.
    pub(super) fn connect(&mut self, number: u32) {
        let mut corner = Corner::new(self.corners[number as usize].at);
        self.garbage += self.corners[number as usize].edge_count();
        let mut edges = std::mem::take(&mut self.edges);
        let first = edges.len();
        if !self.is_hub(corner.at) {
            let mut starts = [first as u32; 5];
            for arrival in 0..4 {
                let cone = self.cone(corner.at, arrival);
                if cone != 0 {
                    self.explore::<true>(corner.at, cone, &mut corner.reach, |edge| {
                        edges.push(edge)
                    });
                }
                starts[arrival + 1] = edges.len() as u32;
            }
            if edges.len() - first <= MOST_EDGES && edges.len() < UNSTORED as usize {
                corner.starts = starts;
            } else {
                edges.truncate(first);
            }
        }
        (self.edges, self.corners[number as usize]) = (edges, corner);
    }

    /// Visits the edges that leave a tile within a cone, and notes how far its sweeps go.
    #[inline(always)]
    pub(super) fn explore<const DIAGONAL: bool>(
        &self,
        from: Point,
        cone: Cone,
        reach: &mut Reach,
        mut visit: impl FnMut(Edge),
    ) {
        for direction in ones(u64::from(cone & if DIAGONAL { 15 } else { 3 })) {
            match direction {
                0 => self.scan::<0>(from, &mut visit),
                1 => self.scan::<1>(from, &mut visit),
                2 => self.scan::<2>(from, &mut visit),
                _ => self.scan::<3>(from, &mut visit),
            };
        }
        for sweep in ones(u64::from(sweeps::<DIAGONAL>(cone))) {
            reach[sweep] = match (DIAGONAL, sweep) {
                (true, 0) => self.sweep::<0, 2>(from, &mut visit),
                (true, 1) => self.sweep::<1, 2>(from, &mut visit),
                (true, 2) => self.sweep::<0, 3>(from, &mut visit),
                (true, _) => self.sweep::<1, 3>(from, &mut visit),
                (false, 0) => self.sweep_column::<2>(from, &mut visit),
                (false, _) => self.sweep_column::<3>(from, &mut visit),
            };
        }
    }

    /// Visits the corner that a straight scan ends on, if any. Returns whether it took a step.
    #[inline(always)]
    fn scan<const DIRECTION: usize>(&self, from: Point, visit: &mut impl FnMut(Edge)) -> bool {
        let (axis, back) = (DIRECTION / 2, DIRECTION % 2 == 1);
        let lines = [&self.rows, &self.columns][axis];
        let (distance, found) =
            lines.scan(lines.bit(from[axis].into(), from[1 - axis].into()), back);
        if found {
            let mut to = from;
            to[axis] = if back {
                to[axis] - distance as u16
            } else {
                to[axis] + distance as u16
            };
            visit(Edge {
                node: self.number(to) * 4 + DIRECTION as u32,
                to,
            });
        }
        found | (distance > 1)
    }

    #[inline(always)]
    fn sweep<const X: usize, const Y: usize>(
        &self,
        from: Point,
        visit: &mut impl FnMut(Edge),
    ) -> u16 {
        let (dx, dy) = (if X == 0 { 1 } else { -1 }, if Y == 2 { 1 } else { -1 });
        let (across, down) = (dx as isize, dy as isize * self.rows.pitch as isize);
        let open = |bit: usize, offset| self.rows.open.get(bit.wrapping_add_signed(offset));
        let (mut at, mut bit) = (from, self.row_bit(from));
        let mut free = open(bit, across) & open(bit, down);
        while free & open(bit, across + down) {
            at = [at[0].wrapping_add_signed(dx), at[1].wrapping_add_signed(dy)];
            bit = bit.wrapping_add_signed(across + down);
            if self.visit_hub(at, visit) {
                break;
            }
            free = self.scan::<X>(at, visit) & self.scan::<Y>(at, visit);
        }
        at[0].abs_diff(from[0])
    }

    #[inline(always)]
    fn sweep_column<const Y: usize>(&self, from: Point, visit: &mut impl FnMut(Edge)) -> u16 {
        let dy = if Y == 2 { 1 } else { -1 };
        let down = dy as isize * self.rows.pitch as isize;
        let mut at = from;
        while self
            .rows
            .open
            .get(self.row_bit(at).wrapping_add_signed(down))
        {
            at[1] = at[1].wrapping_add_signed(dy);
            if self.visit_hub(at, visit) {
                break;
            }
            self.scan::<0>(at, visit);
            self.scan::<1>(at, visit);
        }
        at[1].abs_diff(from[1])
    }

    #[inline(always)]
    fn visit_hub(&self, at: Point, visit: &mut impl FnMut(Edge)) -> bool {
        let is_hub = self.is_hub(at);
        if is_hub {
            visit(Edge {
                node: self.number(at) * 4,
                to: at,
            });
        }
        is_hub
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.columns.bytes()
            + (self.numbers.capacity() + self.free.capacity() + self.stale.capacity())
                * size_of::<u32>()
            + self.corners.capacity() * size_of::<Corner>()
            + self.edges.capacity() * size_of::<Edge>()
    }
}

/// A bit for each sweep of a cone. The low bit of its place says west, and the high bit north.
#[inline(always)]
pub(super) fn sweeps<const DIAGONAL: bool>(cone: Cone) -> u8 {
    if DIAGONAL {
        cone >> 4
    } else {
        cone >> 2 & 1 | cone >> 1 & 4
    }
}
