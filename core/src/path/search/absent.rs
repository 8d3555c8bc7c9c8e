//! The absent chunks that a search on a sparse world has run into.

use super::estimate::{Area, Estimate};
use crate::path::NavMap;
use crate::path::map::grid::{ABSENT, FIRST_SLOT, Grid};
use crate::path::topology::Pos;
use crate::tile::ChunkKey;

/// Absent chunks, each with a lower bound on the cost of a whole path through it.
#[derive(Clone, Debug, Default)]
pub(super) struct Absences {
    /// A chunk may be listed more than once.
    chunks: Vec<(u64, ChunkKey)>,
    horizon: Option<u64>,
}

impl Absences {
    pub fn clear(&mut self) {
        self.chunks.clear();
        self.horizon = None;
    }

    pub fn note(&mut self, grid: &Grid, absent: Pos, bound: u64) {
        let Some(chunk) = grid.chunk(absent) else {
            return;
        };
        self.horizon = Some(self.horizon().min(bound));
        // A search follows the border of a chunk, so most repeats are among the last few.
        let mut latest = self.chunks.iter_mut().rev().take(4);
        match latest.find(|(_, key)| *key == chunk) {
            Some((least, _)) => *least = bound.min(*least),
            None => self.chunks.push((bound, chunk)),
        }
    }

    /// Records the absent chunks that an ordinary step from a tile might use.
    #[cold]
    pub fn note_steps(&mut self, grid: &Grid, id: u32, so_far: u64, rest: impl Fn(Pos) -> u64) {
        if !grid.borders_on_absent(id) {
            return;
        }
        for direction in grid.moves.directions() {
            let tiles = grid.moves.swept(grid.pos_of(id), direction);
            let ids = tiles.map(|pos| grid.id(pos));
            let is_absent = |id: u32| grid.slot(id) == ABSENT;
            if ids.iter().all(|&id| grid.cost(id) != 0 || is_absent(id)) {
                for (tile, _) in tiles.into_iter().zip(ids).filter(|it| is_absent(it.1)) {
                    self.note(
                        grid,
                        tile,
                        so_far + grid.moves.length(direction) + rest(tiles[0]),
                    );
                }
            }
        }
    }

    /// Records the absent chunks that the links from a tile lead into.
    pub fn note_exits(&mut self, map: &NavMap, pos: Pos, so_far: u64, rest: impl Fn(Pos) -> u64) {
        for link in map.links.leaving(pos).iter().filter(|it| it.uncertain) {
            self.note(&map.grid, link.to, so_far + link.cost + rest(link.to));
        }
    }

    /// Records the absent chunks from which a link may lead to a tile. A link into an absent
    /// chunk counts too: it may be half of a stair, whose other half would lead here.
    pub fn note_entrances(&mut self, map: &NavMap, pos: Pos, so_far: u64) {
        let links = map.links.leaving(pos).iter().chain(map.links.entering(pos));
        for link in links.filter(|it| it.uncertain) {
            let other = if link.to == pos { link.from } else { link.to };
            self.note(&map.grid, other, so_far);
        }
    }

    /// No path through a chunk that was noted costs less.
    #[inline]
    pub fn horizon(&self) -> u64 {
        self.horizon.unwrap_or(u64::MAX)
    }

    /// The chunks that might hold a path cheaper than `limit`, the most promising first.
    pub fn below(&self, limit: u64) -> Vec<ChunkKey> {
        let mut chunks: Vec<_> = self.chunks.iter().filter(|it| it.0 < limit).collect();
        chunks.sort_unstable_by_key(|&&(bound, chunk)| (chunk, bound));
        chunks.dedup_by_key(|(_, chunk)| *chunk);
        chunks.sort_unstable();
        chunks.into_iter().map(|&(_, chunk)| chunk).collect()
    }

    pub fn bytes(&self) -> usize {
        self.chunks.capacity() * size_of::<(u64, ChunkKey)>()
    }
}

/// Whether no path through an absent chunk can cost less than `cost`, so that a plain search that
/// finds a path of that cost would name none. `to_area` and `to_tile` are lower bounds on the cost
/// from the start, over resident tiles. The second is the sharper and the slower.
pub(super) fn is_beyond_doubt(
    map: &NavMap,
    estimate: &Estimate,
    cost: u64,
    to_area: impl Fn(Area) -> u64,
    to_tile: impl Fn(u32, Pos) -> u64,
) -> bool {
    let grid = &map.grid;
    if !grid.is_sparse() {
        return true;
    }
    let is_far = |pos: Pos, rest: u64| {
        let id = grid.id(pos);
        grid.cost(id) == 0 || to_tile(id, pos) + rest >= cost
    };
    let is_harmless = |area: Area| to_area(area) + estimate.least_in(area) >= cost;
    let is_side_far = |side: Area| {
        grid.slot(grid.id(side[0])) < FIRST_SLOT
            || is_harmless(side)
            || tiles(side).all(|pos| is_far(pos, estimate.from(pos)))
    };
    let mut exits = map.links.by_source.iter().filter(|link| link.uncertain);
    exits.all(|link| is_far(link.from, link.cost + estimate.from(link.to)))
        && (map.frontier.iter())
            .all(|&area| is_harmless(area) || split(grid, area).all(is_side_far))
}

fn tiles([min, max]: Area) -> impl Iterator<Item = Pos> {
    let level =
        move |z| (min[1]..=max[1]).flat_map(move |y| (min[0]..=max[0]).map(move |x| [x, y, z]));
    (min[2]..=max[2]).flat_map(level)
}

/// The parts of an area that lie in one page each.
fn split(grid: &Grid, [min, max]: Area) -> impl Iterator<Item = Area> {
    let sides = grid.page_size();
    let pages = [min, max].map(|pos| std::array::from_fn(|axis| pos[axis] / sides[axis]));
    tiles(pages).map(move |page| {
        let origin = |axis: usize| page[axis] * sides[axis];
        [
            std::array::from_fn(|axis| origin(axis).max(min[axis])),
            std::array::from_fn(|axis| (origin(axis) + sides[axis] - 1).min(max[axis])),
        ]
    })
}
