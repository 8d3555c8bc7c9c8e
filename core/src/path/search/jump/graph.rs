//! Corners, and the edges between them.

use super::lines::Lines;
use super::repair::Staleness;
use crate::path::Moves;
use crate::path::map::grid::{FIRST_SLOT, Grid};
use crate::path::map::links::Links;
use crate::path::search::queue::ones;
use crate::path::topology::Pos;

/// A place in the stacked map.
pub(super) type Point = [u32; 2];

/// A point in one word, which keeps an edge to 8 bytes. The map's width decides where it is split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Packed(u32);

/// A corner with more edges than this scans for them each time, which bounds the graph's size.
const MOST_EDGES: usize = 256;
/// The first start of a corner whose edges are not stored.
const UNSTORED: u32 = u32::MAX;
/// Each line of the map takes at least a word in each plane of bits. Beyond this many bits in a
/// plane, which only a huge map a few tiles wide comes to, they would dwarf the map itself.
const MOST_BITS: u64 = 1 << 31;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// The corner's number times four, plus the direction in which the edge arrives.
    pub node: u32,
    pub to: Packed,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Corner {
    pub at: Packed,
    /// A diagonal crosses fewer than 2¹⁶ tiles of any map.
    pub reach: [u16; 4],
    /// Where the edges to take after arriving in each direction start, and where they all end.
    pub starts: [u32; 5],
}

impl Corner {
    pub fn new(at: Packed) -> Self {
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

    pub fn move_to(&mut self, first: u32) {
        let old = self.starts[0];
        self.starts
            .iter_mut()
            .for_each(|start| *start = *start - old + first);
    }

    pub fn edge_count(&self) -> usize {
        (self.starts[4] - self.starts[0]) as usize
    }
}

/// The edges of a corner, and their order, are a function of the map. Its number, and where and
/// whether they are stored, are not, and have no effect on a search.
#[derive(Debug, Default)]
pub(in crate::path) struct JumpGraph {
    pub(super) diagonal: bool,
    pub(super) size: [usize; 2],
    /// The bits of a packed point that hold its x.
    x_bits: u32,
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
    pub(super) stale: Staleness,
}

impl JumpGraph {
    /// There is no graph for six-way moves, for a sparse world, or for one that is too large.
    pub fn build(grid: &Grid, links: &Links) -> Option<Self> {
        let [width, depth, levels] = grid.size.map(u64::from);
        let height = (depth + 1) * levels;
        let [x_bits, y_bits] = [width, height].map(|side| side.next_power_of_two().ilog2());
        let bits = (width + 64).saturating_mul(height + 64);
        let fits = x_bits + y_bits <= 32 && bits <= MOST_BITS;
        if !matches!(grid.moves, Moves::Four | Moves::Eight) || grid.is_sparse() || !fits {
            return None;
        }
        let (width, height, diagonal) =
            (width as usize, height as usize, grid.moves == Moves::Eight);
        let mut graph = Self {
            diagonal,
            size: [width, height],
            x_bits,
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
        let mut count = 0;
        for word in graph.rows.words(height) {
            graph.rows.derive(word);
            count += graph.rows.corners.word(word).count_ones() as usize;
        }
        graph.corners.reserve(count + count / 8);
        for word in graph.rows.words(height) {
            let (x, y) = graph.rows.place(word);
            for bit in ones(graph.rows.corners.word(word)) {
                graph.numbers[y * width + x + bit] = graph.corners.len() as u32;
                let at = graph.pack([(x + bit) as u32, y as u32]);
                graph.corners.push(Corner::new(at));
            }
        }
        if diagonal {
            graph.edges.reserve(count * 8);
            (0..count as u32).for_each(|number| graph.connect(number));
        }
        Some(graph)
    }

    fn read_tiles(&mut self, grid: &Grid) {
        let width = grid.page_size()[0] as usize;
        for slot in FIRST_SLOT..grid.pages.len() as u32 {
            let [x, top] = self
                .point(grid.pages[slot as usize].origin)
                .map(|it| it as usize);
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
        let [x, y] = at.map(|it| it as usize);
        let views = [(&mut self.rows, x, y), (&mut self.columns, y, x)];
        for (lines, along, line) in views.into_iter().take(1 + usize::from(self.diagonal)) {
            let bit = lines.bit(along, line);
            lines.open.set(bit, open);
            lines.hubs.set(bit, hub);
        }
    }

    #[inline]
    pub(super) fn point(&self, [x, y, z]: Pos) -> Point {
        [x, z * self.level + y]
    }

    #[inline]
    pub(super) fn pos(&self, [x, y]: Point) -> Pos {
        [x, y % self.level, y / self.level]
    }

    #[inline(always)]
    pub(super) fn pack(&self, [x, y]: Point) -> Packed {
        Packed(y << self.x_bits | x)
    }

    #[inline(always)]
    pub(super) fn unpack(&self, Packed(bits): Packed) -> Point {
        [bits & !(u32::MAX << self.x_bits), bits >> self.x_bits]
    }

    #[inline(always)]
    pub(super) fn number(&self, [x, y]: Point) -> u32 {
        self.numbers[y as usize * self.size[0] + x as usize]
    }

    #[inline(always)]
    pub(super) fn row_bit(&self, [x, y]: Point) -> usize {
        self.rows.bit(x as usize, y as usize)
    }

    #[inline]
    pub(super) fn is_hub(&self, at: Point) -> bool {
        self.has_hubs && self.rows.hubs.get(self.row_bit(at))
    }

    /// Finds and stores a corner's edges.
    pub(super) fn connect(&mut self, number: u32) {
        let mut corner = Corner::new(self.corners[number as usize].at);
        if self.is_hub(self.unpack(corner.at)) {
            self.garbage +=
                std::mem::replace(&mut self.corners[number as usize], corner).edge_count();
            return;
        }
        let mut edges = std::mem::take(&mut self.edges);
        let mut reach = [0; 4];
        corner.starts[0] = edges.len() as u32;
        for (arrival, cone) in self.cones(self.unpack(corner.at)).into_iter().enumerate() {
            if cone != 0 {
                self.explore::<true>(
                    self.unpack(corner.at),
                    cone,
                    &mut reach,
                    #[inline(always)]
                    |edge| edges.push(edge),
                );
            }
            corner.starts[arrival + 1] = edges.len() as u32;
        }
        corner.reach = reach.map(|steps| steps as u16);
        self.store(number, corner, edges);
    }

    /// Replaces a corner with one whose edges are at the end of `edges`, and takes those back.
    #[inline]
    pub(super) fn store(&mut self, number: u32, mut corner: Corner, mut edges: Vec<Edge>) {
        let (old, first) = (&mut self.corners[number as usize], corner.starts[0]);
        self.garbage += old.edge_count();
        if corner.edge_count() > MOST_EDGES || edges.len() > i32::MAX as usize {
            corner = Corner::new(corner.at);
            edges.truncate(first as usize);
        } else if old.is_stored() && corner.edge_count() <= old.edge_count() {
            edges.copy_within(first as usize.., old.starts[0] as usize);
            edges.truncate(first as usize);
            corner.move_to(old.starts[0]);
            self.garbage -= corner.edge_count();
        }
        (*old, self.edges) = (corner, edges);
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.columns.bytes()
            + self.stale.bytes()
            + (self.numbers.capacity() + self.free.capacity()) * size_of::<u32>()
            + self.corners.capacity() * size_of::<Corner>()
            + self.edges.capacity() * size_of::<Edge>()
    }
}
