//! A grid's saved form.

use serde::{Deserialize, Serialize};

use super::Grid;

#[derive(Serialize, Deserialize)]
pub(crate) struct Wire {
    pub min: [f64; 3],
    pub size: [u32; 3],
    pub cell_size: f64,
    pub margin: f64,
    pub flat_axis: Option<u8>,
}

impl From<Grid> for Wire {
    fn from(grid: Grid) -> Self {
        Self {
            min: grid.min,
            size: grid.size,
            cell_size: grid.cell_size,
            margin: grid.margin,
            flat_axis: grid.flat_axis.map(|axis| axis as u8),
        }
    }
}

impl TryFrom<Wire> for Grid {
    type Error = &'static str;

    fn try_from(wire: Wire) -> Result<Self, &'static str> {
        let (cell_size, flat_axis) = (wire.cell_size, wire.flat_axis.map(usize::from));
        let axis_fits = |axis: usize| match flat_axis == Some(axis) {
            true => (wire.min[axis], wire.size[axis]) == (0.0, 1),
            false => {
                (1..=Self::MAX_CELLS_PER_AXIS).contains(&wire.size[axis])
                    && wire.min[axis].abs() * f64::EPSILON * 1024.0 <= cell_size
            }
        };
        let valid = cell_size.is_normal()
            && (0.0..=0.5 * cell_size).contains(&wire.margin)
            && matches!(flat_axis, None | Some(1 | 2))
            && (0..3).all(axis_fits);
        let grid = Self {
            min: wire.min,
            size: wire.size,
            cell_size,
            inverse: cell_size.recip(),
            margin: wire.margin,
            flat_axis,
        };
        valid.then_some(grid).ok_or("the grid is invalid")
    }
}
