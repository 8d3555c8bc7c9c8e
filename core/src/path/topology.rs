//! Which tiles are neighbours: the directions, their lengths, and the rule for one step.
//!
//! A direction is an index into [`DIRECTIONS`]. Searches try them in that order, so the order
//! decides between paths of equal cost.

use super::cost::{DIAGONAL, STRAIGHT};
use super::map::grid::Grid;
use crate::tile::Shape;

/// A tile's place, counted from the world's lowest corner, on axes that are ordered so that flat
/// moves use the first two.
pub(crate) type Pos = [u32; 3];

/// The steps that a class takes from one tile to the next.
///
/// Four-way and eight-way steps stay on one level of `z`, except in a vertical cross-section,
/// where they lie in the section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// To the tiles that share an edge.
    Four,
    /// Also diagonally, at √2 times the cost, when both tiles beside the step are passable.
    Eight,
    /// To the tiles that share a face, up and down included.
    Six,
}

impl Moves {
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
        let diagonals = if self == Self::Eight { 4 } else { 0 };
        (0..self.faces()).chain(FIRST_DIAGONAL..FIRST_DIAGONAL + diagonals)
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

/// The position one step on. One that is off the low edge wraps to where no world reaches.
#[inline]
pub(crate) fn moved(pos: Pos, direction: usize) -> Pos {
    std::array::from_fn(|axis| pos[axis].wrapping_add_signed(DIRECTIONS[direction][axis]))
}

/// The cost of a step onto a tile of cost 1.
#[inline]
pub(crate) fn length(direction: usize) -> u64 {
    if direction < FIRST_DIAGONAL {
        STRAIGHT
    } else {
        DIAGONAL
    }
}

/// The tiles that must be passable for a step: where it ends, and the two beside a diagonal.
pub(crate) fn swept(from: Pos, direction: usize) -> [Pos; 3] {
    let to = moved(from, direction);
    match direction < FIRST_DIAGONAL {
        true => [to; 3],
        false => [to, [to[0], from[1], to[2]], [from[0], to[1], to[2]]],
    }
}

impl Grid {
    /// As [`neighbours`](Self::neighbours), for code that is not compiled for each kind of moves.
    #[inline(always)]
    pub fn any_neighbours(&self, id: u32, visit: impl FnMut(usize, u32, u16)) {
        match self.moves {
            Moves::Four => self.neighbours::<4>(id, visit),
            Moves::Six => self.neighbours::<6>(id, visit),
            Moves::Eight => self.neighbours::<8>(id, visit),
        }
    }

    /// The movement rule: visits each passable tile one step from `id`, with the direction and
    /// the tile's cost. `WAYS` is the class's number of directions.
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
