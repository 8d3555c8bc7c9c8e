//! Repairs the graph around edited tiles.
//!
//! An edit changes what scans and sweeps see on its own tile and the eight around it. Whatever
//! came upon that patch before still gets as far as the first such patch on its way, so looking
//! backward from each patch over the new map finds every corner whose edges may have changed.

use super::graph::{Corner, JumpGraph, Point};
use super::lines::{Lines, WINDOW};
use crate::path::grid::{Grid, Pos};
use crate::path::links::Links;
use crate::path::queue::ones;

/// Repairing one tile takes about as long as building this many.
const TILES_PER_EDIT: usize = 256;
/// So few edits are always repaired, however small the map.
const FEW_EDITS: usize = 16;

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
        for &pos in edited {
            self.find_stale(self.point(pos), &mut stale);
        }
        stale.sort_unstable();
        stale.dedup();
        stale.drain(..).for_each(|number| self.connect(number));
        self.stale = stale;
        if self.garbage > self.edges.len() / 2 {
            self.compact();
        }
    }

    /// The tile and its neighbours along one axis, as far as they are on the map.
    fn patch(&self, at: Point, axis: usize) -> std::ops::Range<usize> {
        usize::from(at[axis]).saturating_sub(1)..(usize::from(at[axis]) + 2).min(self.size[axis])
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
                let point = |bit: usize| [(first + bit) as u16, y as u16];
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
        self.corners[number as usize] = Corner::new(at);
        self.numbers[usize::from(at[1]) * self.size[0] + usize::from(at[0])] = number;
    }

    fn remove_corner(&mut self, at: Point) {
        let number = self.number(at);
        self.garbage +=
            std::mem::replace(&mut self.corners[number as usize], Corner::new(at)).edge_count();
        self.free.push(number);
    }

    /// Lists the corners that look at the patch around a tile.
    fn find_stale(&self, at: Point, stale: &mut Vec<u32>) {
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
                        self.trace_back(lines, axis, back, (start, tiles), stale);
                    }
                }
            }
        }
    }

    /// Lists the corners among a window of tiles, and those with a sweep that comes to one of them
    /// and scans along `axis` from there.
    fn trace_back(
        &self,
        lines: &Lines,
        axis: usize,
        back: bool,
        (start, tiles): (usize, u64),
        stale: &mut Vec<u32>,
    ) {
        let corners_in = |start: usize, tiles: u64| {
            ones(tiles & lines.corners.window(start)).map(move |bit| {
                let (along, line) = lines.place(start + bit);
                let at = if axis == 0 {
                    [along, line]
                } else {
                    [line, along]
                };
                self.number(at.map(|v| v as u16))
            })
        };
        stale.extend(corners_in(start, tiles));
        for line_back in [false, true] {
            let along = if back { 1 } else { -1 };
            let across = if line_back { 1 } else { -1 } * lines.pitch as isize;
            let sweep = usize::from(back) << axis | usize::from(line_back) << (1 - axis);
            let (mut start, mut tiles) = (start, tiles & lines.open.window(start));
            for steps in 1.. {
                let open = |offset| lines.open.window(start.wrapping_add_signed(offset));
                tiles &= open(along) & open(across) & open(along + across);
                if tiles == 0 {
                    break;
                }
                start = start.wrapping_add_signed(along + across);
                stale.extend(
                    corners_in(start, tiles)
                        .filter(|&number| self.corners[number as usize].reach[sweep] >= steps),
                );
            }
        }
    }

    fn compact(&mut self) {
        let mut edges = Vec::with_capacity(self.edges.len());
        for corner in self.corners.iter_mut().filter(|corner| corner.is_stored()) {
            let (old, new) = (corner.starts[0], edges.len() as u32);
            edges.extend_from_slice(&self.edges[old as usize..corner.starts[4] as usize]);
            corner.starts = corner.starts.map(|start| start - old + new);
        }
        (self.edges, self.garbage) = (edges, 0);
    }
}
