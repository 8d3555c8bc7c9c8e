//! Where a body of several tiles fits.
//!
//! The map of such a class holds, for each tile, the highest cost under a body that stands there,
//! or no cost if any of those tiles is shut. Searches, regions and fields then need not know.

use crate::path::topology::plane_first;
use crate::path::{MovementClass, NavMap, PathError};
use crate::tile::{Bounds, Coord, Schema, Shape, World};

/// The longest side of a footprint. It bounds the work of one edit, and of one step on a board.
pub(in crate::path) const LONGEST_SIDE: u32 = 16;
/// The most tiles that a class reads at a time.
const ROW: usize = 32;

/// How far a body extends from its own tile, along each of the world's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    below: [u8; 3],
    above: [u8; 3],
}

impl Footprint {
    /// Lays two sides in the plane of a world.
    pub(super) fn new(sides: [u32; 2], shape: &Shape) -> Result<Self, PathError> {
        let mut footprint = Self::default();
        for (side, axis) in sides.into_iter().zip(plane_first(shape)) {
            if !(1..=LONGEST_SIDE.min(shape.size()[axis])).contains(&side) {
                return Err(PathError::Footprint(sides));
            }
            footprint.below[axis] = ((side - 1) / 2) as u8;
            footprint.above[axis] = (side / 2) as u8;
        }
        Ok(footprint)
    }

    /// Whether it is more than one tile.
    #[inline]
    pub fn is_large(self) -> bool {
        self.above != [0; 3]
    }

    /// How far it extends at most.
    pub fn reach(self) -> u32 {
        self.above.into_iter().max().unwrap_or(0).into()
    }

    /// The tiles along each axis.
    #[inline]
    pub fn sides(self) -> [u32; 3] {
        std::array::from_fn(|axis| 1 + u32::from(self.below[axis] + self.above[axis]))
    }

    #[inline]
    pub fn tile_count(self) -> u32 {
        self.sides().iter().product()
    }

    /// The tiles under a body that stands anywhere within `places`.
    #[inline]
    pub fn under(self, places: impl Into<Bounds>) -> Bounds {
        stretch(places.into(), self.below, self.above)
    }

    /// The places on which a body covers some of `tiles`.
    #[inline]
    pub fn covering(self, tiles: impl Into<Bounds>) -> Bounds {
        stretch(tiles.into(), self.above, self.below)
    }

    /// The places on which a body lies along a tile, without covering it.
    pub(in crate::path) fn beside(self, map: &NavMap, tile: Coord) -> impl Iterator<Item = Coord> {
        let (grid, over) = (&map.grid, self.covering(tile));
        let faces = crate::path::topology::DIRECTIONS[..grid.moves.faces()].iter();
        faces.flat_map(move |&face| {
            let by = grid.to_world(face);
            let moved = over.tiles().map(move |place| place.offset(by));
            moved.filter(move |&place| !over.contains(place))
        })
    }
}

#[inline]
fn stretch(area: Bounds, down: [u8; 3], up: [u8; 3]) -> Bounds {
    let min = area.min().offset(down.map(|it| -i32::from(it)));
    Bounds::new(min, area.max().offset(up.map(i32::from)))
}

impl NavMap {
    /// The tiles that a body of this class covers when it stands on `at`.
    #[inline]
    pub fn footprint(&self, at: impl Into<Coord>) -> Bounds {
        self.body.under(at.into())
    }

    /// The shape of this class's bodies.
    #[inline]
    pub(crate) fn body(&self) -> Footprint {
        self.body
    }
}

/// The costs of a large body's places within one small area.
#[derive(Clone, Debug)]
pub(super) struct Clearance {
    footprint: Footprint,
    /// The places on which the whole body is inside the world.
    inside: Bounds,
    /// The tiles that were read.
    window: Bounds,
    /// One less than the cost of the body that has each of them as its lowest corner. A shut tile
    /// thus wraps to the highest value, and one maximum finds both walls and the dearest ground.
    worst: Vec<u16>,
}

impl Clearance {
    /// Works out the places within `area`. Tiles of absent chunks count as open.
    pub fn survey<S: Schema>(
        class: &MovementClass<S>,
        footprint: Footprint,
        world: &World<S>,
        area: Bounds,
    ) -> Self {
        let whole = world.shape().bounds();
        let window = footprint.under(area).intersection(whole).unwrap_or(area);
        let mut worst = vec![0; window.tile_count() as usize];
        for chunk in world.chunks_in(window) {
            let Some(part) = chunk.bounds().intersection(window) else {
                continue;
            };
            for (row, place) in chunk.bounds().rows_of(part).zip(window.rows_of(part)) {
                for (first, costs) in row.step_by(ROW).zip(worst[place].chunks_mut(ROW)) {
                    class.read_row(chunk, first..first + costs.len(), costs);
                    costs.iter_mut().for_each(|it| *it = it.wrapping_sub(1));
                }
            }
        }
        // Each pass widens what every entry has seen by one tile. Entries that see past the end of
        // a row are the corner of no place in the area.
        let mut stride = 1;
        for (side, length) in footprint.sides().into_iter().zip(window.size()) {
            for _ in 1..side {
                for at in stride..worst.len() {
                    worst[at - stride] = worst[at - stride].max(worst[at]);
                }
            }
            stride *= length as usize;
        }
        let min = whole.min().offset(footprint.below.map(i32::from));
        let max = (whole.max()).offset(footprint.above.map(|it| -i32::from(it)));
        Self {
            footprint,
            inside: Bounds::new(min, max),
            window,
            worst,
        }
    }

    /// Writes the costs of the places in a row of the area, with 0 where the body does not fit.
    pub fn read_row(&self, first: Coord, costs: &mut [u16]) {
        for (dx, cost) in (0..).zip(costs) {
            let place = first.offset([dx, 0, 0]);
            let corner = || self.window.index(self.footprint.under(place).min());
            *cost = match self.inside.contains(place) {
                true => self.worst[corner()].wrapping_add(1),
                false => 0,
            };
        }
    }
}
