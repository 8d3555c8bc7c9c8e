//! How one agent may walk, written without the pathfinder.

use std::collections::{BTreeSet, VecDeque};

use super::stage::{Ground, Wall, Water};
use crate::path::Goal;
use crate::tile::{Bounds, Coord, World};

pub struct Rule<'a> {
    tiles: &'a World<Ground>,
    swims: bool,
    diagonal: bool,
}

impl<'a> Rule<'a> {
    pub fn new(tiles: &'a World<Ground>, swims: bool, diagonal: bool) -> Self {
        Self {
            tiles,
            swims,
            diagonal: diagonal && !swims,
        }
    }

    pub fn is_open(&self, tile: Coord) -> bool {
        self.tiles.get::<Wall>(tile) == Ok(false)
            && (self.swims || self.tiles.get::<Water>(tile) == Ok(false))
    }

    /// Whether one step joins two tiles, if both are open.
    fn joins(&self, a: Coord, b: Coord) -> bool {
        let corners = [Coord::flat(a.x, b.y), Coord::flat(b.x, a.y)];
        match (a.x.abs_diff(b.x), a.y.abs_diff(b.y)) {
            (0, 1) | (1, 0) => true,
            (1, 1) => self.diagonal && corners.iter().all(|&it| self.is_open(it)),
            _ => false,
        }
    }

    pub fn meets(&self, goal: &Goal, tile: Coord) -> bool {
        match goal {
            Goal::Tile(goal) => *goal == tile,
            Goal::Beside(goal) => self.joins(tile, *goal),
            Goal::Nearest(goals) => goals.contains(&tile),
        }
    }

    /// The fewest steps to a tile that is wanted.
    pub fn steps(&self, from: Coord, is_wanted: impl Fn(Coord) -> bool) -> Option<u32> {
        let (mut seen, mut open) = (BTreeSet::from([from]), VecDeque::from([(from, 0)]));
        while let Some((from, steps)) = open.pop_front() {
            if is_wanted(from) {
                return Some(steps);
            }
            let around = Bounds::tile(from).grown(1).tiles();
            let onward = around.filter(|&to| self.is_open(to) && self.joins(from, to));
            open.extend(
                onward
                    .filter(|&to| seen.insert(to))
                    .map(|to| (to, steps + 1)),
            );
        }
        None
    }
}
