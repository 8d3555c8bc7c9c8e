//! Chooses the steps by which routes leave a cluster.
//!
//! Every step out is either chosen, or joined on both of its sides to one that is, so no way is
//! lost. The choice reads only what both clusters can see, so they agree on it.

use super::layout::Layout;
use super::table::Costs;
use crate::path::NavMap;
use crate::path::cost::STRAIGHT;
use crate::path::map::grid::Grid;
use crate::path::map::links::Link;
use crate::path::search::queue::ones;
use crate::path::topology::{DIRECTIONS, Pos, moved};

/// An opening wider than this may get two exits. An open cluster then has eight, which is one batch
/// of tables.
const WIDE: u32 = 8;
/// How many times cheaper a crossing must be to take the place of the one beside it.
const OUTDONE: f32 = 1.5;
/// Of links that lie side by side, one in so many is kept along each axis.
const LINK_SPACING: u32 = 8;

/// A step out of a cluster, or a link that starts or ends in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Crossing {
    /// Its end in the cluster.
    pub tile: u8,
    pub other: Pos,
    /// Whether it only leads in, as a one-way link may.
    pub is_inward: bool,
    pub cost: u64,
}

/// The chosen crossings of a cluster, in order.
pub(super) fn choose(map: &NavMap, cell: Pos, costs: &Costs) -> Vec<Crossing> {
    let layout = Layout::of(map.grid.moves);
    let mut chosen = Vec::with_capacity(16);
    for face in 0..map.grid.moves.faces() {
        Face::read(&map.grid, cell, costs, face).choose(&mut chosen);
    }
    for &slant in map.grid.moves.slants() {
        chosen.extend(narrows(&map.grid, cell, costs, slant));
    }
    if !map.links.by_source.is_empty() {
        for tile in (0..=u8::MAX).filter(|&tile| costs[usize::from(tile)] != 0) {
            let pos = layout.pos(cell, tile);
            if !map.links.touch(map.grid.id(pos)) {
                continue;
            }
            let links = map.links.leaving(pos).iter().chain(map.links.entering(pos));
            let kept = links.filter(|link| !link.uncertain && !is_repeated(map, link));
            chosen.extend(kept.map(|link| Crossing {
                tile,
                other: if link.to == pos { link.from } else { link.to },
                is_inward: link.to == pos,
                cost: link.cost,
            }));
        }
    }
    chosen.sort_unstable();
    chosen.dedup_by_key(|crossing| (crossing.tile, crossing.other));
    chosen
}

/// The slants out of a cluster of hexes that lead between two impassable ones. Any other can be
/// walked as two steps through faces, which the chosen exits stand for.
fn narrows(grid: &Grid, cell: Pos, costs: &Costs, slant: usize) -> impl Iterator<Item = Crossing> {
    let (layout, [east, south, _]) = (Layout::of(grid.moves), DIRECTIONS[slant]);
    let side = layout.sides()[0] as u8;
    let [x, y] = [east, south].map(|by| if by > 0 { side - 1 } else { 0 });
    let edges = (0..side).flat_map(move |at| [at * side + x, y * side + at]);
    edges.filter_map(move |tile| {
        let from = (costs[usize::from(tile)] != 0).then(|| layout.pos(cell, tile))?;
        let other = moved(from, slant);
        let sides = [[other[0], from[1], from[2]], [from[0], other[1], from[2]]];
        let is_narrow = !sides.into_iter().any(|it| grid.is_open(it)) && grid.is_open(other);
        is_narrow.then(|| Crossing {
            tile,
            other,
            is_inward: false,
            cost: u64::from(grid.cost(grid.id(other))) * STRAIGHT,
        })
    })
}

/// Whether a link that is no dearer runs beside this one, between the same clusters. A wide
/// stair or a cliff edge would otherwise make a gate of every tile.
fn is_repeated(map: &NavMap, link: &Link) -> bool {
    let shift = Layout::of(map.grid.moves).shift();
    (0..2).any(|axis| {
        let ends = [link.from, link.to];
        let [from, to] = ends.map(|pos| moved(pos, 2 * axis + 1));
        let repeats = |it: &Link| it.to == to && !it.uncertain && it.cost <= link.cost;
        ends.iter()
            .all(|pos| !(pos[axis] + shift).is_multiple_of(LINK_SPACING))
            && map.links.leaving(from).iter().any(repeats)
    })
}

/// One side of a cluster. Its places are numbered row by row, and a set of them is a word.
struct Face {
    layout: Layout,
    cell: Pos,
    direction: usize,
    width: usize,
    /// The places at which both tiles are passable.
    open: u64,
    tiles: [u8; 64],
    /// The costs of the inner and the outer tile.
    costs: [[u16; 2]; 64],
}

impl Face {
    fn read(grid: &Grid, cell: Pos, costs: &Costs, direction: usize) -> Self {
        let layout = Layout::of(grid.moves);
        let (sides, strides) = (layout.sides().map(|side| side as usize), layout.strides());
        let axis = direction / 2;
        let [across, up] = [usize::from(axis == 0), if axis == 2 { 1 } else { 2 }];
        let depth = [sides[axis] - 1, 0][direction % 2];
        let mut face = Self {
            layout,
            cell,
            direction,
            width: sides[across],
            open: 0,
            tiles: [0; 64],
            costs: [[0; 2]; 64],
        };
        let together = layout.together(grid, across);
        for row in 0..sides[up] {
            let mut outer = 0;
            for column in 0..face.width {
                let tile = depth * strides[axis] + row * strides[up] + column * strides[across];
                outer = match column & (together - 1) {
                    0 => grid.id(moved(layout.pos(cell, tile as u8), direction)),
                    _ => grid.beside(outer, 2 * across),
                };
                let (place, pair) = (row * face.width + column, [costs[tile], grid.cost(outer)]);
                (face.tiles[place], face.costs[place]) = (tile as u8, pair);
                face.open |= u64::from(pair[0] != 0 && pair[1] != 0) << place;
            }
        }
        face
    }

    fn choose(&self, chosen: &mut Vec<Crossing>) {
        let mut left = self.open;
        while left != 0 {
            let opening = self.opening_at(left & left.wrapping_neg());
            left &= !opening;
            let mut upper = opening;
            if opening.count_ones() > WIDE {
                (0..opening.count_ones() / 2).for_each(|_| upper &= upper - 1);
            }
            let halves = [opening & !upper, upper];
            for (half, other) in [(halves[0], halves[1]), (halves[1], halves[0])] {
                if !self.is_outdone(half, other) {
                    chosen.extend(self.cheapest(half));
                }
            }
        }
    }

    /// Whether some places are even ground that few routes would cross, as a far cheaper crossing
    /// lies among the `others`. On terrain with roads this saves two fifths of the exits.
    fn is_outdone(&self, places: u64, others: u64) -> bool {
        let mut tolls = ones(places).map(|place| self.toll(place));
        tolls.next().is_some_and(|toll| {
            tolls.all(|it| it == toll)
                && ones(others).any(|it| OUTDONE * self.toll(it) as f32 <= toll as f32)
        })
    }

    /// The cost of crossing at a place and coming back.
    fn toll(&self, place: usize) -> usize {
        usize::from(self.costs[place][0]) + usize::from(self.costs[place][1])
    }

    /// All open places that are joined to `seed`.
    fn opening_at(&self, mut seed: u64) -> u64 {
        let first_column = u64::MAX / ((1 << self.width) - 1);
        loop {
            let along = (seed << 1 & !first_column) | (seed & !first_column) >> 1;
            let grown = (seed | along | seed << self.width | seed >> self.width) & self.open;
            if std::mem::replace(&mut seed, grown) == grown {
                return grown;
            }
        }
    }

    /// The cheapest crossing among some places, and of equals the most central.
    fn cheapest(&self, places: u64) -> Option<Crossing> {
        let count = places.count_ones() as usize;
        let spot = |place: usize| [place & (self.width - 1), place >> self.width.ilog2()];
        let sum = ones(places).fold([0; 2], |sum, place| {
            [sum[0] + spot(place)[0], sum[1] + spot(place)[1]]
        });
        let place = ones(places).min_by_key(|&place| {
            let off_centre = |axis: usize| (spot(place)[axis] * count).abs_diff(sum[axis]);
            self.toll(place) << 12 | (off_centre(0) + off_centre(1))
        })?;
        let tile = self.tiles[place];
        Some(Crossing {
            tile,
            other: moved(self.layout.pos(self.cell, tile), self.direction),
            is_inward: false,
            cost: u64::from(self.costs[place][1]) * STRAIGHT,
        })
    }
}
