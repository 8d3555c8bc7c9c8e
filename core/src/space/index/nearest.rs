//! Nearest-first search: outwards through the cells, and down each tree by distance.

use super::lanes::{self, WIDTH};
use super::parts::{Cluster, Frame, Node, greater};
use super::query::square;
use super::{Index, Neighbour, Neighbours, QueryError};
use crate::space::{Cell, CellRange, Point};

/// Keeps the best entries of a search.
pub(super) trait Seeker {
    /// The squared distance beyond which nothing is wanted.
    fn limit(&self) -> f64;
    fn offer(&mut self, cluster: &Cluster, lane: usize, squared: f64);

    /// Whether distances leave the height out.
    fn is_planar(&self) -> bool {
        false
    }
}

impl<S> Neighbours<'_, S> {
    /// Fills `found` with the `k` entries nearest `centre`, or all if there are fewer, and none
    /// beyond `radius`. They are nearest first, and equally near ones are in order of id.
    ///
    /// Nothing is allocated once `found` has grown to its working size.
    pub fn k_nearest(
        &self,
        centre: impl Point,
        k: usize,
        radius: Option<f64>,
        found: &mut Vec<Neighbour<S>>,
    ) -> Result<(), QueryError> {
        let (index, centre) = (self.index, self.finite(centre)?);
        let limit = radius.map_or(Ok(f64::INFINITY), square)?;
        found.clear();
        if k > 0 {
            index.seek(
                centre,
                self.mask,
                &mut Best {
                    index,
                    k,
                    planar: self.planar,
                    limit,
                    found,
                },
            );
            found.sort_unstable_by_key(Neighbour::rank);
        }
        Ok(())
    }

    /// The nearest entry that `accept` takes, and none beyond `radius`. Of equally near ones, it
    /// is the one with the lowest id. `accept` sees an entry at most once, in no promised order.
    pub fn nearest_matching(
        &self,
        centre: impl Point,
        radius: Option<f64>,
        accept: impl FnMut(&Neighbour<S>) -> bool,
    ) -> Result<Option<Neighbour<S>>, QueryError> {
        let (index, centre) = (self.index, self.finite(centre)?);
        let limit = radius.map_or(Ok(f64::INFINITY), square)?;
        let mut first = First {
            index,
            limit,
            accept,
            planar: self.planar,
            found: None,
        };
        index.seek(centre, self.mask, &mut first);
        Ok(first.found)
    }
}

/// The `k` best. Once there are that many, `found` is a heap with the worst on top.
struct Best<'a, S> {
    index: &'a Index,
    k: usize,
    planar: bool,
    limit: f64,
    found: &'a mut Vec<Neighbour<S>>,
}

impl<S> Seeker for Best<'_, S> {
    #[inline]
    fn is_planar(&self) -> bool {
        self.planar
    }

    #[inline]
    fn limit(&self) -> f64 {
        self.limit
    }

    #[inline]
    fn offer(&mut self, cluster: &Cluster, lane: usize, squared: f64) {
        let offered = self.index.neighbour(cluster.entry(lane), squared);
        if self.found.len() < self.k {
            self.found.push(offered);
            if self.found.len() < self.k {
                return;
            }
            for place in (0..self.k / 2).rev() {
                let held = self.found[place];
                sink(self.found, place, held);
            }
        } else if offered.rank() < self.found[0].rank() {
            sink(self.found, 0, offered);
        }
        self.limit = self.found[0].squared;
    }
}

/// Puts `item` at `place` in a heap, or as far below it as it belongs.
#[inline]
fn sink<S>(heap: &mut [Neighbour<S>], mut place: usize, item: Neighbour<S>) {
    while let Some(left) = heap.get(2 * place + 1) {
        let right = heap.get(2 * place + 2);
        let worse = 2 * place + 1 + usize::from(right.is_some_and(|it| it.rank() > left.rank()));
        if heap[worse].rank() < item.rank() {
            break;
        }
        heap[place] = heap[worse];
        place = worse;
    }
    heap[place] = item;
}

struct First<'a, S, F> {
    index: &'a Index,
    limit: f64,
    accept: F,
    planar: bool,
    found: Option<Neighbour<S>>,
}

impl<S, F: FnMut(&Neighbour<S>) -> bool> Seeker for First<'_, S, F> {
    #[inline]
    fn is_planar(&self) -> bool {
        self.planar
    }

    #[inline]
    fn limit(&self) -> f64 {
        self.limit
    }

    #[inline]
    fn offer(&mut self, cluster: &Cluster, lane: usize, squared: f64) {
        let offered = self.index.neighbour(cluster.entry(lane), squared);
        if self.found.is_none_or(|best| offered.rank() < best.rank()) && (self.accept)(&offered) {
            (self.found, self.limit) = (Some(offered), squared);
        }
    }
}

impl Index {
    /// Searches shells of cells around `centre` while that is cheaper than a look at every
    /// occupied cell, and then looks at those that are left.
    fn seek(&self, centre: [f64; 3], mask: Option<u32>, seeker: &mut impl Seeker) {
        let (home, size) = (self.grid.locate(centre), self.grid.size());
        let planar = seeker.is_planar();
        let mut block = CellRange {
            min: home,
            max: home,
        };
        let mut shell = [Some(block), None, None, None, None, None];
        loop {
            for slab in shell.iter_mut().filter_map(Option::take) {
                slab.for_each(|cell| {
                    if self.gap_to(cell, centre, planar) <= seeker.limit()
                        && let Some(&(_, root)) = self.cells.get(&cell)
                    {
                        self.seek_in(root, &self.frame(cell), centre, mask, seeker);
                    }
                });
            }
            // The block grows on each side beyond which something wanted could lie.
            let mut grown = block;
            for (side, slab) in shell.iter_mut().enumerate() {
                let (axis, up) = (side / 2, side % 2 == 1);
                let (mut min, mut max) = (grown.min.to_array(), grown.max.to_array());
                let next = if up {
                    max[axis] + 1
                } else {
                    min[axis].wrapping_sub(1)
                };
                let is_measured = !(planar && axis == 2);
                if next >= size[axis]
                    || is_measured && self.gap_along(axis, next, centre[axis]) > seeker.limit()
                {
                    continue;
                }
                (min[axis], max[axis]) = (next, next);
                let (min, max) = (Cell::from_array(min), Cell::from_array(max));
                *slab = Some(CellRange { min, max });
                if up { grown.max = max } else { grown.min = min }
            }
            if grown == block {
                return;
            }
            if grown.volume() > self.occupied.len() as u64 {
                return self.seek_outside(block, centre, mask, seeker);
            }
            block = grown;
        }
    }

    fn seek_outside(
        &self,
        block: CellRange,
        centre: [f64; 3],
        mask: Option<u32>,
        seeker: &mut impl Seeker,
    ) {
        let trees = self.occupied.iter().map(|&tree| &self.trees[tree]);
        let left = trees.filter(|tree| !block.contains(tree.cell));
        let planar = seeker.is_planar();
        let gaps = left.map(|tree| (tree, self.gap_to(tree.cell, centre, planar)));
        // Starting with the nearest lets most of the others be skipped.
        let Some(nearest) = gaps.clone().min_by_key(|(_, gap)| gap.to_bits()) else {
            return;
        };
        let others = gaps.filter(|(tree, _)| tree.root != nearest.0.root);
        for (tree, gap) in std::iter::once(nearest).chain(others) {
            if gap <= seeker.limit() {
                self.seek_in(tree.root, &tree.frame, centre, mask, seeker);
            }
        }
    }

    /// At most the squared gap from `value` to any entry of the cells with this index.
    #[inline]
    fn gap_along(&self, axis: usize, index: u32, value: f64) -> f64 {
        let (low, high) = self.grid.span(axis, index);
        let gap = ((low - value).max(value - high) - self.overhang()).max(0.0) * (1.0 - 1e-12);
        gap * gap
    }

    #[inline]
    fn gap_to(&self, cell: Cell, [x, y, z]: [f64; 3], planar: bool) -> f64 {
        let across = self.gap_along(0, cell.x, x) + self.gap_along(1, cell.y, y);
        match planar {
            true => across,
            false => across + self.gap_along(2, cell.z, z),
        }
    }

    /// Offers the entries under a node, nearer children first.
    pub(super) fn seek_in(
        &self,
        number: u32,
        frame: &Frame,
        centre: [f64; 3],
        mask: Option<u32>,
        seeker: &mut impl Seeker,
    ) {
        let node = &self.nodes[number];
        let wanted =
            |categories| mask.map_or(u16::MAX, |mask| lanes::share_a_bit(categories, mask));
        let mut left = wanted(&node.categories) & ((1u32 << node.len) - 1) as u16;
        if left == 0 {
            return;
        }
        let planar = seeker.is_planar();
        let (keys, size) = (
            node.gaps(frame.point(centre), planar),
            self.grid.cell_size(),
        );
        while let Some(key) = lanes::each(left).map(|lane| keys[lane]).min() {
            let lane = key as usize % WIDTH;
            left &= !(1 << lane);
            let gap = f64::from(f32::from_bits(key - lane as u32));
            // The subtraction covers distances whose squares underflow.
            if gap * size * size - f64::MIN_POSITIVE > seeker.limit() {
                return;
            }
            if node.height > 0 {
                self.seek_in(node.child[lane], frame, centre, mask, seeker);
                continue;
            }
            let cluster = &self.clusters[node.child[lane]];
            let squares: [f64; WIDTH] =
                std::array::from_fn(|lane| self.squared_in(planar, centre, cluster.position(lane)));
            let near = lanes::between(&squares, 0.0, seeker.limit());
            for lane in lanes::each(near & wanted(&cluster.categories)) {
                if squares[lane] <= seeker.limit() {
                    seeker.offer(cluster, lane, squares[lane]);
                }
            }
        }
    }
}

impl Node {
    /// Per child, the bits of a squared gap from `point` that rounding cannot have made too
    /// large, with the lane in place of the lowest four.
    #[inline]
    fn gaps(&self, point: [f32; 3], planar: bool) -> [u32; WIDTH] {
        let mut sums = [0.0f32; WIDTH];
        for (axis, ([min, max], value)) in self.spans.iter().zip(point).enumerate() {
            if planar && axis == 2 {
                break;
            }
            let slack = value.abs() * 1e-6 + 1e-15;
            for lane in 0..WIDTH {
                let gap = greater(min[lane] - value, value - max[lane]);
                let gap = greater(gap * (1.0 - 2e-6) - slack, 0.0);
                sums[lane] += gap * gap;
            }
        }
        std::array::from_fn(|lane| sums[lane].to_bits() & !15 | lane as u32)
    }
}
