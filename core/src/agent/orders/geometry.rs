//! Straight lines over tiles, for any class's moves.

use crate::agent::compass::{Compass, Direction};
use crate::path::{Moves, NavMap};
use crate::tile::Coord;

/// The square of the distance between two tiles in a straight line, in tiles.
#[inline]
pub(super) fn squared(map: &NavMap, compass: &Compass, a: Coord, b: Coord) -> u128 {
    let (a, b) = (compass.local(a), compass.local(b));
    let [x, y, z] = [0, 1, 2].map(|axis| i128::from(a[axis]) - i128::from(b[axis]));
    // The axes of hexes meet at 60 degrees.
    let shear = if map.moves() == Moves::Hex { x * y } else { 0 };
    (x * x + y * y + z * z + shear).unsigned_abs()
}

/// The tiles after `from` on the straightest walk to `to`, up to the first step that is shut.
pub(super) fn beeline<'a>(
    map: &'a NavMap,
    compass: &'a Compass,
    from: Coord,
    to: Coord,
) -> impl Iterator<Item = Coord> + use<'a> {
    let (line, mut at) = (compass.between(from, to).map(i128::from), from);
    std::iter::from_fn(move || {
        let left = squared(map, compass, at, to);
        let off_line = |&tile: &Coord| {
            let [x, y, z] = compass.between(from, tile).map(i128::from);
            let [a, b, c] = line;
            (y * c - z * b).abs() + (z * a - x * c).abs() + (x * b - y * a).abs()
        };
        let steps = map.moves().directions();
        let steps = steps.map(|direction| compass.step(at, direction as Direction));
        let nearer = steps.filter(|&it| squared(map, compass, it, to) < left);
        let next = nearer.min_by_key(|it| (off_line(it), squared(map, compass, *it, to)))?;
        map.step_cost(at, next)?;
        at = next;
        Some(next)
    })
}
