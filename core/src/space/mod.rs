//! Continuous space, cut into cubic cells.

mod colouring;
mod grid;
mod index;
mod layer;
mod point;
mod point_column;
mod scanned;

pub use colouring::{Colouring, Face, Offset, ReadAround, RedBlack, WriteAround};
pub use grid::{Cell, Grid, GridError};
pub use index::{
    Batch, Change, Neighbour, Neighbours, PointError, PointIndex, PointKey, QueryError, Upkeep,
    UpkeepError, UpkeepStats,
};
pub use layer::{Layer, Site};
pub use point::Point;

pub(crate) use colouring::{colour, spread_over};
pub(crate) use grid::CellRange;
pub(crate) use index::{Entry, Index};
pub(crate) use point::{Coords, Sealed};
pub(crate) use point_column::{PointColumn, PointKind};
pub(crate) use scanned::{ScanRow, ScannedRows};
#[cfg(feature = "serde")]
pub(crate) use {grid::save::Wire as GridWire, index::IndexHints};
