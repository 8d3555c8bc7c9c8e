//! Repairs the graph around edited tiles.
//!
//! An edit changes what scans and sweeps see on its own tile and the eight around it. Whatever
//! came upon that patch before still gets as far as the first such patch on its way, so looking
//! backward from each patch over the new map finds every corner whose edges may have changed.

use std::ops::Range;

use super::graph::{Corner, Edge, JumpGraph, Point};
use super::lines::WINDOW;
use super::scan::{sweeps, swept};
use crate::path::map::grid::Grid;
use crate::path::map::links::Links;
use crate::path::search::queue::ones;
use crate::path::topology::Pos;

/// Repairing one tile takes about as long as building this many.
const TILES_PER_EDIT: usize = 1024;
/// So few edits are always repaired, however small the map.
const FEW_EDITS: usize = 16;

/// So few steps are always traced back, which take well under a millisecond.
const FEW_STEPS: usize = 1 << 16;

const NO_STEPS: [u32; 2] = [u32::MAX, 0];

/// What may have changed among one corner's edges.
#[derive(Debug)]
struct Stale {
    number: u32,
    /// Whether it is in a patch, so that even its cones may differ.
    wholly: bool,
    straight: bool,
    /// The first and the last step of each sweep to scan from again.
    steps: [[u32; 2]; 4],
}

/// The stale corners of one repair.
#[derive(Debug, Default)]
pub(super) struct Staleness {
    corners: Vec<Stale>,
    /// Where each corner is in `corners`, if what is there agrees.
    places: Vec<u32>,
    /// The steps that may still be traced back before it is quicker to connect every corner anew.
    steps_left: usize,
}

impl Staleness {
    #[inline]
    fn of(&mut self, number: u32) -> &mut Stale {
        let place = &mut self.places[number as usize];
        if self
            .corners
            .get(*place as usize)
            .is_none_or(|stale| stale.number != number)
        {
            *place = self.corners.len() as u32;
            self.corners.push(Stale {
                number,
                wholly: false,
                straight: false,
                steps: [NO_STEPS; 4],
            });
        }
        &mut self.corners[*place as usize]
    }

    pub fn bytes(&self) -> usize {
        self.corners.capacity() * size_of::<Stale>() + self.places.capacity() * size_of::<u32>()
    }
}

impl JumpGraph {
    pub fn repair(&mut self, grid: &Grid, links: &Links, edited: &[Pos]) {
        if edited.len() > FEW_EDITS.max(self.numbers.len() / TILES_PER_EDIT) {
            *self = Self::build(grid, links).expect("the grid is as large as it was");
            return;
        }
        self.has_hubs = !links.by_source.is_empty();
        for &pos in edited {
            let id = grid.id(pos);
            self.write(self.point(pos), grid.cost(id) != 0, links.touch(id));
        }
        for &pos in edited {
            self.find_corners(self.point(pos));
        }
        if !self.diagonal {
            return;
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.places.resize(self.corners.len(), 0);
        // On open ground an edit is seen from afar, but by few corners. None sweeps further than this.
        let sweeps = self
            .corners
            .len()
            .saturating_mul(4 * self.size[0].min(self.size[1]));
        stale.steps_left = sweeps.min(self.numbers.len()) + FEW_STEPS;
        for &pos in edited {
            self.find_stale(self.point(pos), &mut stale);
        }
        if stale.steps_left == 0 {
            for (number, corner) in (0..).zip(&self.corners) {
                let at = self.unpack(corner.at);
                if self.rows.corners.get(self.row_bit(at)) && self.number(at) == number {
                    stale.of(number).wholly = true;
                }
            }
        }
        for corner in stale.corners.drain(..) {
            if corner.wholly {
                self.connect(corner.number);
            } else if self.corners[corner.number as usize].is_stored() {
                self.splice(&corner);
            }
        }
        self.stale = stale;
        if self.garbage > self.edges.len() / 2 {
            self.compact();
        }
    }

    /// The tile and its neighbours along one axis, as far as they are on the map.
    fn patch(&self, at: Point, axis: usize) -> Range<usize> {
        (at[axis] as usize).saturating_sub(1)..((at[axis] as usize) + 2).min(self.size[axis])
    }

    /// Updates the bits around a tile, and adds and removes corners to match.
    fn find_corners(&mut self, at: Point) {
        let (xs, ys) = (self.patch(at, 0), self.patch(at, 1));
        for y in ys.clone() {
            let words = [xs.start, xs.end - 1].map(|x| self.rows.bit(x, y) / 64 * 64);
            for word in (words[0]..=words[1]).step_by(64) {
                let before = self.rows.corners.word(word);
                self.rows.derive(word);
                let (after, first) = (self.rows.corners.word(word), self.rows.place(word).0);
                let point = |bit: usize| [(first + bit) as u32, y as u32];
                ones(before & !after).for_each(|bit| self.remove_corner(point(bit)));
                ones(after & !before).for_each(|bit| self.add_corner(point(bit)));
            }
        }
        for x in xs.filter(|_| self.diagonal) {
            self.columns.derive(self.columns.bit(ys.start, x));
            self.columns.derive(self.columns.bit(ys.end - 1, x));
        }
    }

    fn add_corner(&mut self, at: Point) {
        let number = self.free.pop().unwrap_or_else(|| {
            self.corners.push(Corner::default());
            self.corners.len() as u32 - 1
        });
        self.corners[number as usize] = Corner::new(self.pack(at));
        self.numbers[(at[1] as usize) * self.size[0] + (at[0] as usize)] = number;
    }

    fn remove_corner(&mut self, at: Point) {
        let number = self.number(at);
        let corner = &mut self.corners[number as usize];
        self.garbage += std::mem::replace(corner, Corner::new(corner.at)).edge_count();
        self.free.push(number);
    }

    /// Lists the corners that look at the patch around a tile.
    fn find_stale(&self, at: Point, stale: &mut Staleness) {
        if stale.steps_left == 0 {
            return;
        }
        for near in self
            .patch(at, 1)
            .flat_map(|y| self.patch(at, 0).map(move |x| [x as u32, y as u32]))
        {
            if self.rows.corners.get(self.row_bit(near)) {
                stale.of(self.number(near)).wholly = true;
            }
        }
        for (axis, lines) in [&self.rows, &self.columns].into_iter().enumerate() {
            let span = self.patch(at, axis);
            for line in self.patch(at, 1 - axis) {
                let (low, high) = (lines.bit(span.start, line), lines.bit(span.end - 1, line));
                // The tiles from which a scan up the line comes to the patch, and one down it.
                let first = low - lines.stops[0].distance(low, true, true);
                let last = high + lines.stops[1].distance(high, false, true);
                for (back, turns) in [(false, first..high + 1), (true, low..last + 1)] {
                    for start in turns.clone().step_by(WINDOW) {
                        let tiles = (1 << (turns.end - start).min(WINDOW)) - 1;
                        let along = start as isize - lines.bit(0, line) as isize;
                        self.trace_back(axis, back, ([along, line as isize], tiles), stale);
                    }
                }
            }
        }
    }

    /// Lists the corners among a window of tiles, and those with a sweep that comes to one of them
    /// and scans along `axis` from there. The window starts at a place on a line.
    fn trace_back(
        &self,
        axis: usize,
        back: bool,
        ([along, line], tiles): ([isize; 2], u64),
        stale: &mut Staleness,
    ) {
        let lines = [&self.rows, &self.columns][axis];
        let number = |along: isize, line: isize| {
            let (along, line) = (along as u32, line as u32);
            self.number(if axis == 0 {
                [along, line]
            } else {
                [line, along]
            })
        };
        let start = lines.bit(0, line as usize).wrapping_add_signed(along);
        for bit in ones(tiles & lines.corners.window(start)) {
            stale.of(number(along + bit as isize, line)).straight = true;
        }
        for line_back in [false, true] {
            let sweep = usize::from(back) << axis | usize::from(line_back) << (1 - axis);
            let (shift, turn) = (if back { 1 } else { -1 }, if line_back { 1 } else { -1 });
            let across = turn * lines.pitch as isize;
            let (mut start, mut tiles) = (start, tiles & lines.open.window(start));
            for steps in 1.. {
                let open = |offset| lines.open.window(start.wrapping_add_signed(offset));
                tiles &= open(shift) & open(across) & open(shift + across);
                if tiles == 0 || stale.steps_left == 0 {
                    break;
                }
                stale.steps_left -= 1;
                start = start.wrapping_add_signed(shift + across);
                for bit in ones(tiles & lines.corners.window(start)) {
                    let far = steps as isize;
                    let number = number(along + bit as isize + shift * far, line + turn * far);
                    if u32::from(self.corners[number as usize].reach[sweep]) >= steps {
                        let [first, last] = &mut stale.of(number).steps[sweep];
                        // One step more shows whether the sweep still gets out of the patch.
                        (*first, *last) = (steps.min(*first), (steps + 1).max(*last));
                    }
                }
            }
        }
    }

    /// Scans again from a corner and from the stale steps of its sweeps, and keeps its other edges.
    fn splice(&mut self, stale: &Stale) {
        let old = self.corners[stale.number as usize];
        let (mut corner, mut edges) = (old, std::mem::take(&mut self.edges));
        // Edges lie in the order of this key: the straight ones, then sweep by sweep.
        let at = self.unpack(old.at);
        let key = |edge: &Edge| {
            let to = self.unpack(edge.to);
            let steps = to[0].abs_diff(at[0]).min(to[1].abs_diff(at[1]));
            let sweep = u32::from(to[0] < at[0]) + 2 * u32::from(to[1] < at[1]);
            u32::from(steps > 0) * (sweep << 16 | steps)
        };
        corner.starts[0] = edges.len() as u32;
        for (arrival, cone) in self.cones(at).into_iter().enumerate() {
            let mut kept = old.starts[arrival] as usize..old.starts[arrival + 1] as usize;
            // Where the kept edges that come after a step of a sweep start.
            let after = |edges: &[Edge], kept: &Range<usize>, sweep: usize, steps: u32| {
                let last = (sweep as u32) << 16 | steps.min(0xffff);
                kept.start + edges[kept.clone()].partition_point(|edge| key(edge) <= last)
            };
            if stale.straight && cone != 0 {
                kept.start = after(&edges, &kept, 0, 0);
                self.scan_cone(at, cone, &mut |edge| edges.push(edge));
            }
            for sweep in
                ones(sweeps::<true>(cone).into()).filter(|&sweep| stale.steps[sweep] != NO_STEPS)
            {
                let [first, last] = stale.steps[sweep];
                edges.extend_from_within(kept.start..after(&edges, &kept, sweep, first - 1));
                // A sweep that used to end among these steps may now go on.
                let last = if u32::from(old.reach[sweep]) <= last {
                    u32::MAX
                } else {
                    last
                };
                let from = swept(at, sweep, first - 1);
                let mut reach = first - 1
                    + self.sweep(from, sweep, last - (first - 1), &mut |edge| {
                        edges.push(edge)
                    });
                if reach == last && !self.is_hub(swept(at, sweep, reach)) {
                    reach = u32::from(old.reach[sweep]);
                    kept.start = after(&edges, &kept, sweep, last);
                } else {
                    kept.start = after(&edges, &kept, sweep, u32::MAX);
                }
                corner.reach[sweep] = reach as u16;
            }
            edges.extend_from_within(kept);
            corner.starts[arrival + 1] = edges.len() as u32;
        }
        self.store(stale.number, corner, edges);
    }

    fn compact(&mut self) {
        let mut stored: Vec<_> = self
            .corners
            .iter_mut()
            .filter(|corner| corner.is_stored())
            .collect();
        stored.sort_by_cached_key(|corner| corner.starts[0]);
        let mut len = 0;
        for corner in stored {
            self.edges
                .copy_within(corner.starts[0] as usize..corner.starts[4] as usize, len);
            corner.move_to(len as u32);
            len += corner.edge_count();
        }
        self.edges.truncate(len);
        self.garbage = 0;
    }
}
