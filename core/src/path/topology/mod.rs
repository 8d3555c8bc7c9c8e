//! Which tiles are neighbours: the directions, their lengths, and the rule for one step.
//!
//! A direction is an index into [`DIRECTIONS`]. Searches try them in that order, so the order
//! decides between paths of equal cost.

pub(crate) mod hex;

pub use self::hex::Hexes;
use self::hex::SLANTS;
use super::cost::{DIAGONAL, STRAIGHT};
use super::map::grid::{ABSENT, Grid};
use crate::tile::Shape;

/// A tile's place, counted from the world's lowest corner, on axes that are ordered so that flat
/// moves use the first two.
pub(crate) type Pos = [u32; 3];

/// The steps that a class takes from one tile to the next.
///
/// All but six-way steps stay on one level of `z`, except in a vertical cross-section, where they
/// lie in the section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// To the tiles that share an edge.
    Four,
    /// Also diagonally, at √2 times the cost, when both tiles beside the step are passable.
    Eight,
    /// To the tiles that share a face, up and down included.
    Six,
    /// To the six neighbours of a hexagon, all at the same cost. A tile's `x` and `y` are axial
    /// coordinates, as in the `hexx` crate: the steps are (±1, 0), (0, ±1), (1, -1) and (-1, 1).
    Hex,
}

/// The `WAYS` of hexes. Code that is compiled for each kind of moves names the kind by its number
/// of directions, and 6 is taken, so hexes go by their three axes.
pub(crate) const HEX: usize = 3;

impl Moves {
    /// The kind that a `WAYS` names.
    #[inline(always)]
    pub(crate) const fn of_ways(ways: usize) -> Self {
        match ways {
            HEX => Self::Hex,
            6 => Self::Six,
            8 => Self::Eight,
            _ => Self::Four,
        }
    }

    /// The `WAYS` that names this kind.
    pub(crate) fn ways(self) -> u8 {
        match self {
            Self::Hex => HEX as u8,
            _ => self.count() as u8,
        }
    }

    /// The number of its directions.
    #[inline(always)]
    pub(crate) const fn count(self) -> usize {
        match self {
            Self::Four => 4,
            Self::Six | Self::Hex => 6,
            Self::Eight => 8,
        }
    }

    /// The direction with this place among its own.
    #[inline(always)]
    pub(crate) const fn direction(self, way: usize) -> usize {
        match self {
            Self::Eight if way >= 4 => way - 4 + FIRST_DIAGONAL,
            Self::Hex if way >= 4 => way - 4 + SLANTS[0],
            _ => way,
        }
    }

    /// Whether a step passes between two tiles, which must both be passable.
    #[inline(always)]
    pub(crate) fn passes_a_corner(self, direction: usize) -> bool {
        direction >= FIRST_DIAGONAL && self != Self::Hex
    }

    /// The cost of a step onto a tile of cost 1.
    #[inline(always)]
    pub(crate) fn length(self, direction: usize) -> u64 {
        match self.passes_a_corner(direction) {
            true => DIAGONAL,
            false => STRAIGHT,
        }
    }

    /// The tiles that must be passable for a step: where it ends, and the two beside a diagonal.
    pub(crate) fn swept(self, from: Pos, direction: usize) -> [Pos; 3] {
        let to = moved(from, direction);
        match self.passes_a_corner(direction) {
            true => [to, [to[0], from[1], to[2]], [from[0], to[1], to[2]]],
            false => [to; 3],
        }
    }

    /// The square of the distance that leads so far along each axis: in a straight line, or in
    /// steps between hexes.
    #[inline]
    pub(crate) fn squared_distance(self, [x, y, z]: [i64; 3]) -> u64 {
        let flat = match self {
            Self::Hex => [hex::distance(x, y), 0],
            _ => [x, y].map(i64::unsigned_abs),
        };
        let squares = [flat[0], flat[1], z.unsigned_abs()].map(|it| it.saturating_mul(it));
        squares.into_iter().fold(0, u64::saturating_add)
    }

    /// Those of its directions that join two tiles through no face of a square.
    #[inline]
    pub(crate) fn slants(self) -> &'static [usize] {
        if self == Self::Hex { &SLANTS } else { &[] }
    }

    /// How many faces of a tile a step can pass through.
    #[inline]
    pub(crate) fn faces(self) -> usize {
        if self == Self::Six { 6 } else { 4 }
    }

    #[inline]
    pub(crate) fn has_diagonals(self) -> bool {
        self == Self::Eight
    }

    /// A bit for each of its directions.
    pub(crate) fn direction_bits(self) -> u16 {
        self.directions().fold(0, |bits, it| bits | 1 << it)
    }

    /// The directions of its steps, in order.
    #[inline]
    pub(crate) fn directions(self) -> impl Iterator<Item = usize> + Clone {
        (0..self.count()).map(move |way| self.direction(way))
    }
}

/// The tile axes in the order that puts a flat world's plane first, as [`DIRECTIONS`] has them.
pub(crate) fn plane_first(shape: &Shape) -> [usize; 3] {
    match shape.size() {
        [1, (2..), (2..)] => [1, 2, 0],
        [_, 1, (2..)] => [0, 2, 1],
        _ => [0, 1, 2],
    }
}

/// The faces in opposite pairs, then the diagonals.
pub(crate) const DIRECTIONS: [[i32; 3]; 10] = [
    [1, 0, 0],
    [-1, 0, 0],
    [0, 1, 0],
    [0, -1, 0],
    [0, 0, 1],
    [0, 0, -1],
    [1, 1, 0],
    [-1, 1, 0],
    [1, -1, 0],
    [-1, -1, 0],
];
pub(crate) const FIRST_DIAGONAL: usize = 6;

/// The direction that undoes a step.
#[inline]
pub(crate) fn opposite(direction: usize) -> usize {
    if direction < FIRST_DIAGONAL {
        direction ^ 1
    } else {
        15 - direction
    }
}

/// How far one position is from another along each axis.
#[inline(always)]
pub(crate) fn way(from: Pos, to: Pos) -> [i64; 3] {
    let along = |axis: usize| i64::from(to[axis]) - i64::from(from[axis]);
    [along(0), along(1), along(2)]
}

/// The position one step on. One that is off the low edge wraps to where no world reaches.
#[inline]
pub(crate) fn moved(pos: Pos, direction: usize) -> Pos {
    std::array::from_fn(|axis| pos[axis].wrapping_add_signed(DIRECTIONS[direction][axis]))
}

impl Grid {
    /// As [`neighbours`](Self::neighbours), for code that is not compiled for each kind of moves.
    #[inline(always)]
    pub fn any_neighbours(&self, id: u32, visit: impl FnMut(usize, u32, u16)) {
        match self.moves {
            Moves::Four => self.neighbours::<4>(id, visit),
            Moves::Six => self.neighbours::<6>(id, visit),
            Moves::Eight => self.neighbours::<8>(id, visit),
            Moves::Hex => self.neighbours::<HEX>(id, visit),
        }
    }

    /// The movement rule: visits each passable tile one step from `id`, with the direction and
    /// the tile's cost. `WAYS` names the class's moves.
    #[inline(always)]
    pub fn neighbours<const WAYS: usize>(&self, id: u32, mut visit: impl FnMut(usize, u32, u16)) {
        let (east, west) = (self.beside(id, 0), self.beside(id, 1));
        let visit = &mut visit;
        let across = [
            (east, self.enter(0, east, visit)),
            (west, self.enter(1, west, visit)),
        ];
        let along = [
            self.enter(2, self.beside(id, 2), visit),
            self.enter(3, self.beside(id, 3), visit),
        ];
        if WAYS == 6 {
            self.enter(4, self.beside(id, 4), visit);
            self.enter(5, self.beside(id, 5), visit);
        }
        if WAYS == HEX {
            for slant in SLANTS {
                self.enter(slant, self.towards(id, slant), visit);
            }
        }
        if WAYS == 8 {
            for corner in 0..4 {
                let (side, open) = across[corner % 2];
                if open && along[corner / 2] {
                    self.enter(
                        FIRST_DIAGONAL + corner,
                        self.beside(side, 2 + corner / 2),
                        visit,
                    );
                }
            }
        }
    }

    /// The tile one step from a resident one, whether or not that step can be taken.
    #[inline(always)]
    pub fn towards(&self, id: u32, direction: usize) -> u32 {
        let Some(corner) = direction.checked_sub(FIRST_DIAGONAL) else {
            return self.beside(id, direction);
        };
        let side = self.beside(id, corner % 2);
        match self.slot(side) {
            // An absent page does not know its neighbours.
            ABSENT => self.id(moved(self.pos_of(id), direction)),
            _ => self.beside(side, 2 + corner / 2),
        }
    }

    /// Visits a tile if it is passable, and returns whether it is.
    #[inline(always)]
    fn enter(&self, direction: usize, to: u32, visit: &mut impl FnMut(usize, u32, u16)) -> bool {
        let cost = self.cost(to);
        if cost != 0 {
            visit(direction, to, cost);
        }
        cost != 0
    }
}
