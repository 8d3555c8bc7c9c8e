//! Lower bounds on the cost of the rest of a path.

use smallvec::SmallVec;

use crate::path::cost::{STRAIGHT, octile};
use crate::path::goal::Targets;
use crate::path::topology::{Pos, hex, way};
use crate::path::{Moves, NavMap};

/// With more goals than this, a search aims at the box around them instead of at each.
pub(in crate::path) const FEW_GOALS: usize = 16;

/// A box that includes both of its corners.
pub(in crate::path) type Area = [Pos; 2];

/// The cost of a walk over open ground made of the cheapest tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::path) struct Metric {
    pub moves: Moves,
    pub cheapest: u64,
}

impl Metric {
    /// The cost of a walk that leads so far along each axis. Only on hexes do the signs matter.
    #[inline(always)]
    pub fn of(self, way: [i64; 3]) -> u64 {
        let [dx, dy, dz] = way.map(|it| it.unsigned_abs() as u32);
        let flat = u64::from(dx) + u64::from(dy);
        self.cheapest
            * match self.moves {
                Moves::Four => flat * STRAIGHT,
                Moves::Six => (flat + u64::from(dz)) * STRAIGHT,
                Moves::Eight => octile(dx, dy),
                Moves::Hex => hex::distance(way[0], way[1]) * STRAIGHT,
            }
    }

    #[inline]
    pub fn between(self, a: Pos, b: Pos) -> u64 {
        self.of(way(a, b))
    }

    /// The least cost between a tile of one area and a tile of another.
    pub fn across(self, a: Area, b: Area) -> u64 {
        let gap = |axis: usize| {
            i64::from(b[0][axis].saturating_sub(a[1][axis]))
                - i64::from(a[0][axis].saturating_sub(b[1][axis]))
        };
        self.of(std::array::from_fn(gap))
    }

    #[inline]
    pub fn to_area(self, pos: Pos, [min, max]: Area) -> u64 {
        self.between(
            pos,
            std::array::from_fn(|axis| pos[axis].max(min[axis]).min(max[axis])),
        )
    }
}

/// A consistent heuristic: the least, over a few areas, of the walk there and a fixed remainder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::path) struct Estimate {
    pub metric: Metric,
    areas: SmallVec<[(Area, u64); FEW_GOALS + 1]>,
}

impl Default for Estimate {
    fn default() -> Self {
        Self {
            metric: Metric {
                moves: Moves::Four,
                cheapest: 1,
            },
            areas: SmallVec::new(),
        }
    }
}

impl Estimate {
    pub fn aim(&mut self, map: &NavMap, targets: &Targets) {
        let (goals, shortcuts) = (&targets.tiles, &map.links.shortcuts);
        self.metric = map.metric;
        self.areas.clear();
        if let Some(set) = &targets.set {
            self.areas.extend(set.bounds.map(|area| (area, 0)));
        } else if goals.len() <= FEW_GOALS {
            self.areas.extend(goals.iter().map(|&goal| ([goal; 2], 0)));
        } else {
            self.areas
                .extend(enclose(goals.iter().copied()).map(|area| (area, 0)));
        }
        // A path that uses shortcuts walks to the first, pays for the last, and walks on from it.
        let last = shortcuts
            .iter()
            .map(|link| link.cost + self.from(link.to))
            .min();
        self.areas
            .extend(enclose(shortcuts.iter().map(|link| link.from)).zip(last));
    }

    /// A lower bound on the cost from any tile of an area.
    pub fn least_in(&self, area: Area) -> u64 {
        let rest = |&(goals, rest): &(Area, u64)| self.metric.across(area, goals) + rest;
        self.areas.iter().map(rest).min().unwrap_or(0)
    }

    /// The goal, if the estimate is no more than the distance to one tile.
    #[inline]
    pub fn lone_goal(&self) -> Option<Pos> {
        match self.areas[..] {
            [([min, max], _)] if min == max => Some(min),
            _ => None,
        }
    }

    #[inline]
    pub fn from(&self, pos: Pos) -> u64 {
        let bounds = self
            .areas
            .iter()
            .map(|&(area, rest)| self.metric.to_area(pos, area) + rest);
        bounds.min().unwrap_or(0)
    }
}

fn enclose(tiles: impl Iterator<Item = Pos>) -> Option<Area> {
    tiles.map(|pos| [pos; 2]).reduce(|[min, max], [pos, _]| {
        [
            std::array::from_fn(|axis| min[axis].min(pos[axis])),
            std::array::from_fn(|axis| max[axis].max(pos[axis])),
        ]
    })
}
