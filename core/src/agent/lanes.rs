//! The one-way rule that parts a crowd into lanes: rows and columns run in alternate directions.
//!
//! It needs no marks on the map, and only agents that traffic has hindered heed it.

use super::compass::{Compass, Direction};
use crate::path::topology::DIRECTIONS;
use crate::tile::Coord;

/// Whether a straight step runs against the row or column that holds `tile`.
#[inline(always)]
pub(super) fn is_wrong_way(compass: &Compass, tile: Coord, direction: Direction) -> bool {
    let [x, y, _] = compass.local(tile);
    match DIRECTIONS.get(usize::from(direction)) {
        Some(&[east, 0, 0]) => (east > 0) == (y & 1 == 0),
        Some(&[0, south, 0]) => (south > 0) != (x & 1 == 0),
        _ => false,
    }
}
