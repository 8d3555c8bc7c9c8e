//! Continuous space, cut into cubic cells.

mod grid;
mod point;

pub use grid::{Cell, Grid, GridError};
pub use point::Point;

pub(crate) use grid::CellRange;
pub(crate) use point::Coords;
