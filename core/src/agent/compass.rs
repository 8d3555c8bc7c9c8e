//! The directions of steps, on the axes of one tile world.

use crate::path::topology::{self, DIRECTIONS, plane_first};
use crate::tile::{Coord, Shape};

/// One of [`DIRECTIONS`], or one of the three values below.
pub(super) type Direction = u8;

pub(super) const FIRST_DIAGONAL: Direction = topology::FIRST_DIAGONAL as Direction;
/// A step by stair or portal. No tile has it, or a higher value, among its exits.
pub(super) const TRANSITION: Direction = DIRECTIONS.len() as Direction;
/// The difference between two equal directions.
pub(super) const STILL: Direction = 14;
/// No step at all.
pub(super) const NOWHERE: Direction = 15;

#[inline]
pub(super) fn opposite(direction: Direction) -> Direction {
    topology::opposite(direction.into()) as Direction
}

/// The one step that equals step `a` less step `b`, or [`STILL`], or else [`NOWHERE`].
#[inline(always)]
pub(super) fn difference(a: Direction, b: Direction) -> Direction {
    const TABLE: [[Direction; 16]; 16] = {
        let (count, mut table, mut triple) = (DIRECTIONS.len(), [[NOWHERE; 16]; 16], 0);
        while triple < count * count * count {
            let (a, b, c) = (
                triple / count / count,
                triple / count % count,
                triple % count,
            );
            let (p, q, r) = (DIRECTIONS[a], DIRECTIONS[b], DIRECTIONS[c]);
            if p[0] - q[0] == r[0] && p[1] - q[1] == r[1] && p[2] - q[2] == r[2] {
                table[a][b] = c as Direction;
            }
            table[a][a] = STILL;
            triple += 1;
        }
        table
    };
    TABLE[usize::from(a % 16)][usize::from(b % 16)]
}

/// Lays [`DIRECTIONS`] on a world, whose plane need not be that of x and y.
#[derive(Clone, Copy, Debug)]
pub(super) struct Compass {
    axes: [usize; 3],
    offsets: [[i32; 3]; 16],
}

impl Compass {
    pub fn new(shape: &Shape) -> Self {
        let (axes, mut offsets) = (plane_first(shape), [[0; 3]; 16]);
        for (local, offset) in DIRECTIONS.iter().zip(&mut offsets) {
            (0..3).for_each(|axis| offset[axes[axis]] = local[axis]);
        }
        Self { axes, offsets }
    }

    /// What a step adds to a tile.
    #[inline(always)]
    pub fn offset(&self, direction: Direction) -> [i32; 3] {
        self.offsets[usize::from(direction % 16)]
    }

    #[inline(always)]
    pub fn step(&self, from: Coord, direction: Direction) -> Coord {
        let [x, y, z] = self.offset(direction);
        Coord::new(
            from.x.wrapping_add(x),
            from.y.wrapping_add(y),
            from.z.wrapping_add(z),
        )
    }

    /// Where some steps lead, none of which is a transition.
    #[inline(always)]
    pub fn walk(&self, from: Coord, steps: &[Direction]) -> Coord {
        steps.iter().fold(from, |tile, &step| self.step(tile, step))
    }

    /// A tile, moved within the world's plane.
    #[inline(always)]
    pub fn shift(&self, tile: Coord, [a, b]: [i32; 2]) -> Coord {
        let mut tile = tile.to_array();
        for (axis, by) in [(self.axes[0] % 3, a), (self.axes[1] % 3, b)] {
            tile[axis] = tile[axis].wrapping_add(by);
        }
        tile.into()
    }

    /// A tile's coordinates on the axes of [`DIRECTIONS`].
    #[inline(always)]
    pub fn local(&self, Coord { x, y, z }: Coord) -> [i32; 3] {
        match self.axes {
            [0, 1, _] => [x, y, z],
            [0, ..] => [x, z, y],
            _ => [y, z, x],
        }
    }

    /// The way from one tile to another, on the axes of [`DIRECTIONS`].
    #[inline]
    pub fn between(&self, from: Coord, to: Coord) -> [i32; 3] {
        let (from, to) = (self.local(from), self.local(to));
        std::array::from_fn(|axis| to[axis].wrapping_sub(from[axis]))
    }

    /// The direction from a tile to its neighbour, or [`TRANSITION`] if the two are not neighbours.
    #[inline]
    pub fn direction(&self, from: Coord, to: Coord) -> Direction {
        let way = self.between(from, to);
        let found = DIRECTIONS.iter().position(|&it| it == way);
        found.map_or(TRANSITION, |it| it as Direction)
    }

    /// The square of `1 << bits` tiles a side, on one level, that holds a tile.
    #[inline(always)]
    pub fn block(&self, tile: Coord, bits: u32) -> Block {
        let [x, y, z] = self.local(tile);
        Block([x >> bits, y >> bits, z])
    }

    /// How many steps in one direction are sure to stay within that square.
    #[inline(always)]
    pub fn steps_within_block(&self, tile: Coord, direction: Direction, bits: u32) -> i32 {
        let ([x, y, _], last) = (self.local(tile), (1 << bits) - 1);
        let room = |at: i32, by: i32| match by {
            0 => last,
            1.. => last - (at & last),
            _ => at & last,
        };
        match DIRECTIONS.get(usize::from(direction)) {
            Some(&[east, south, 0]) => room(x, east).min(room(y, south)),
            _ => 0,
        }
    }

    /// A tile's place within that square, row by row.
    #[inline(always)]
    pub fn place_in_block(&self, tile: Coord, bits: u32) -> usize {
        let ([x, y, _], mask) = (self.local(tile), (1 << bits) - 1);
        ((y & mask) << bits | x & mask) as usize
    }
}

/// Names a square of tiles. Whatever is kept only where agents go is kept by block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Block(pub [i32; 3]);

impl Block {
    /// A number that blocks near each other do not share.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        let [x, y, z] = self.0.map(|it| u64::from(it as u32));
        x ^ y << 24 ^ z << 48
    }
}

impl std::hash::Hash for Block {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.bits());
    }
}

/// The largest distance between two tiles along any axis. No walk between them has fewer steps.
#[inline]
pub(super) fn span(a: Coord, b: Coord) -> u32 {
    let [x, y, z] = [a.x.abs_diff(b.x), a.y.abs_diff(b.y), a.z.abs_diff(b.z)];
    x.max(y).max(z)
}
