//! What agents need to know of maps, goals and paths beyond the public interface.

use super::route::PathWriter;
use super::topology::moved;
use super::{Cost, Goal, Moves, NavMap, Path};
use crate::tile::Coord;

impl NavMap {
    /// The class's moves, which on a flat world are never six-way.
    pub(crate) fn moves(&self) -> Moves {
        self.grid.moves
    }

    /// Whether the class takes its costs from a field.
    pub(crate) fn is_weighted(&self) -> bool {
        self.census.is_weighted()
    }

    pub(crate) fn has_transitions(&self) -> bool {
        !self.links.by_source.is_empty()
    }

    /// Whether exact searches can use jump points, which makes even long ones cheap.
    pub(crate) fn has_jump_points(&self) -> bool {
        self.jumps.is_some()
    }

    /// What a straight step onto a tile costs, in steps onto tiles of cost 1. It is 0 if impassable.
    #[inline]
    pub(crate) fn tile_cost(&self, at: Coord) -> u16 {
        self.grid
            .pos(at)
            .map_or(0, |pos| self.grid.cost(self.grid.id(pos)))
    }

    /// What it costs to walk onto a tile in a direction. An impassable one counts as of cost 1.
    #[inline]
    pub(crate) fn walk_cost(&self, direction: usize, to: Coord) -> Cost {
        Cost(u64::from(self.tile_cost(to).max(1)) * self.grid.moves.length(direction))
    }

    /// A bit for each direction that can be walked from a tile, unless a link touches that.
    #[inline]
    pub(crate) fn walks_from(&self, at: Coord) -> Option<u16> {
        let mut bits = 0;
        if let Some(id) = self.open_id(at) {
            if self.links.touch(id) {
                return None;
            }
            (self.grid).any_neighbours(id, |direction, _, _| bits |= 1 << direction);
        }
        Some(bits)
    }

    /// Whether one step from a tile leads onto another that costs more than `ratio` times as much.
    #[inline]
    pub(crate) fn is_beside_dearer(&self, at: Coord, ratio: u16) -> bool {
        let mut dearest = 0;
        self.open_id(at)
            .filter(|_| self.is_weighted())
            .is_some_and(|id| {
                (self.grid).any_neighbours(id, |_, _, cost| dearest = dearest.max(cost));
                dearest > self.grid.cost(id).saturating_mul(ratio)
            })
    }

    /// The units that a walk costs at least, for a way on the axes of the directions.
    #[inline]
    pub(crate) fn least_cost(&self, way: [i32; 3]) -> u64 {
        self.metric.of(way.map(i64::from))
    }

    /// Whether the tile is in a chunk that is not resident.
    pub(crate) fn is_absent(&self, at: Coord) -> bool {
        let pos = self.grid.pos(at);
        pos.is_some_and(|pos| self.grid.is_absent(pos))
    }

    /// What a path costs now, if it can be walked.
    pub(crate) fn cost_of(&self, path: &Path) -> Option<Cost> {
        let steps = path.tiles().zip(path.tiles().skip(1));
        let costs = steps.map(|(from, to)| self.step_cost(from, to).map(Cost::units));
        let sum = costs.sum::<Option<u64>>().map(Cost);
        sum.filter(|_| self.is_passable(path.start()))
    }
}

impl Goal {
    /// Orders goals in a way that no hash or address decides.
    pub(crate) fn sort_key(&self) -> (u8, &[Coord]) {
        match self {
            Self::Tile(tile) => (0, std::slice::from_ref(tile)),
            Self::Beside(tile) => (1, std::slice::from_ref(tile)),
            Self::Nearest(tiles) => (2, tiles),
        }
    }
}

impl Path {
    /// The path of no steps on a tile.
    pub(crate) fn on(tile: Coord) -> Self {
        PathWriter::<false>::new(Self::default(), &[0; 10]).finish(tile, tile, 0)
    }

    /// As [`through`](Self::through), by the tiles' ids.
    pub(super) fn over(map: &NavMap, ids: impl Iterator<Item = u32>) -> Option<Self> {
        Self::through(map, ids.map(|id| map.grid.coord(map.grid.pos_of(id))))
    }

    /// The path over these tiles, if each is one legal step from the last.
    pub(crate) fn through(map: &NavMap, mut tiles: impl Iterator<Item = Coord>) -> Option<Self> {
        let mut writer = PathWriter::<false>::new(Self::default(), &map.headings);
        let start = tiles.next()?;
        let (mut at, mut cost) = (start, 0);
        for to in tiles {
            cost += map.step_cost(at, to)?.units();
            let (from, next) = (map.grid.pos(at)?, map.grid.pos(to)?);
            match map
                .grid
                .moves
                .directions()
                .find(|&it| moved(from, it) == next)
            {
                Some(direction) => writer.run(direction, 1),
                None => writer.transition(to),
            }
            at = to;
        }
        Some(writer.finish(start, at, cost))
    }
}
