//! Converts between tiles and positions.

use super::motion::Between;
use super::{AgentSettings, Refusal};
use crate::path::Hexes;
use crate::path::topology::plane_first;
use crate::space::{Coords, Grid, Point};
use crate::tile::{Coord, Shape};

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    /// The tile axis under each axis of a position.
    sources: [usize; 3],
    /// The axes of a position that tiles decide. The others, such as a sprite's depth, are kept.
    written: [bool; 3],
    origin: [f64; 3],
    size: f64,
    lowest: Coord,
    /// How the tiles lie if they are hexes, and the two tile axes of their plane.
    hexes: Option<(Hexes, [usize; 2])>,
    /// Whether positions are fine enough for every tile of the world, beyond doubt.
    is_precise: bool,
}

impl Layout {
    pub fn new<P: Point>(grid: &Grid, shape: &Shape, settings: &AgentSettings) -> Self {
        let [a, b, c] = plane_first(shape);
        let values = [0.0, 1.0, 0.0];
        let on_xz = grid.lift(Coords {
            values,
            planar: true,
        }) != values;
        let sources = match (P::PLANAR, on_xz, settings.y_up) {
            (true, ..) => [a, b, c],
            (_, true, _) => [a, c, b],
            (_, _, true) => [0, 2, 1],
            _ if grid.size()[2] == 1 => [a, b, c],
            _ => [0, 1, 2],
        };
        let kept = |axis: usize| sources[axis] == c && (P::PLANAR || shape.size()[c] == 1);
        let is_single = P::narrow([1.0 + f64::EPSILON; 3]).widen()[0] == 1.0;
        let epsilon = if is_single {
            f32::EPSILON.into()
        } else {
            f64::EPSILON
        };
        let corners = [shape.bounds().min(), shape.bounds().max()].map(Coord::to_array);
        let tiles = corners
            .as_flattened()
            .iter()
            .map(|it| f64::from(it.unsigned_abs()) + 1.0);
        let origin = settings
            .origin
            .map(f64::abs)
            .into_iter()
            .fold(0.0, f64::max);
        // Rows of hexes are sheared, and their centres are further apart than `tile_size`.
        let spread = if settings.hexes.is_some() { 3.0 } else { 1.0 };
        let farthest = spread * tiles.fold(0.0, f64::max) + origin / settings.tile_size;
        Self {
            is_precise: farthest * epsilon < 0.25,
            sources,
            written: std::array::from_fn(|axis| !kept(axis)),
            origin: settings.origin,
            size: settings.tile_size,
            lowest: shape.origin(),
            hexes: settings.hexes.map(|hexes| (hexes, [a, b])),
        }
    }

    /// `point`, moved to the centre of `tile`.
    #[inline(always)]
    pub fn centre<P: Point>(&self, tile: Coord, point: P) -> P {
        let [x, y, z] = match self.hexes {
            None => [tile.x, tile.y, tile.z].map(|index| f64::from(index) + 0.5),
            Some((hexes, plane)) => hex_centre(hexes, plane, tile),
        };
        // Indexing an array here would take the centre through memory.
        let place = |axis: usize, old: f64| match (self.written[axis], self.sources[axis]) {
            (false, _) => old,
            (_, 0) => x * self.size + self.origin[axis],
            (_, 1) => y * self.size + self.origin[axis],
            _ => z * self.size + self.origin[axis],
        };
        let old = point.widen();
        P::narrow([place(0, old[0]), place(1, old[1]), place(2, old[2])])
    }

    /// `point`, moved to between two centres.
    #[inline]
    pub fn between<P: Point>(&self, Between { from, to, done }: Between, point: P) -> P {
        let [from, to] = [from, to].map(|tile| self.centre(tile, point).widen());
        // Measured back from the end, so that a step that is done ends on the very centre.
        P::narrow(std::array::from_fn(|axis| match self.written[axis] {
            true => to[axis] - (to[axis] - from[axis]) * (1.0 - done),
            false => to[axis],
        }))
    }

    /// Whether some tile's centre may be a position that lies over another tile.
    pub fn may_be_imprecise(&self) -> bool {
        !self.is_precise
    }

    /// Refuses a tile whose centre, as a `P`, would lie over another.
    pub fn check_precision<P: Point>(&self, tile: Coord) -> Result<(), Refusal> {
        let under = || self.tile_on_level(self.centre(tile, P::narrow([0.0; 3])), Some(tile));
        match self.is_precise || under() == Some(tile) {
            true => Ok(()),
            false => Err(Refusal::Imprecise(tile)),
        }
    }

    /// The tile under `point`, if that is finite. It may be outside the world.
    pub fn tile<P: Point>(&self, point: P) -> Option<Coord> {
        self.tile_on_level(point, None)
    }

    /// As [`tile`](Self::tile), but an axis that points lack is that of `level`.
    pub fn tile_on_level<P: Point>(&self, point: P, level: Option<Coord>) -> Option<Coord> {
        let (point, mut tile) = (Coords::of(point), level.unwrap_or(self.lowest).to_array());
        let mut scaled = [0.0; 3];
        for axis in (0..3).filter(|&axis| self.written[axis]) {
            let source = self.sources[axis];
            scaled[source] = (point.values[axis] - self.origin[axis]) / self.size;
            tile[source] = scaled[source].floor() as i32;
        }
        if let Some((hexes, [a, b])) = self.hexes {
            [tile[a], tile[b]] = hexes.hex_at([scaled[a], scaled[b]]);
        }
        point.is_finite().then_some(tile.into())
    }
}

/// The centre of a hex, in tiles along each axis of its world.
#[inline(never)]
fn hex_centre(hexes: Hexes, [a, b]: [usize; 2], tile: Coord) -> [f64; 3] {
    let tile = tile.to_array();
    let mut centre = tile.map(|index| f64::from(index) + 0.5);
    [centre[a], centre[b]] = hexes.centre([tile[a], tile[b]]);
    centre
}
