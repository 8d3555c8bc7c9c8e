//! Anchors, which let a scan tell that an entity is still in its cell without looking anything up.
//!
//! Each entity has an anchor in a host column: a point such that the [`AnchorBox`] around it lies
//! inside the entity's cell. A scan compares positions with anchors, and only the few entities that
//! have left their box are looked at more closely.

use crate::space::{Cell, Grid};

/// The size of the box around an anchor. It is the same in all realms, so that a scan need not
/// know an entity's realm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnchorBox {
    /// Half the side of the smallest cell, with its margin.
    half: f64,
    /// A little less, to leave room for rounding an anchor.
    reach: f64,
    single_precision: bool,
}

impl AnchorBox {
    pub fn new(single_precision: bool) -> Self {
        Self {
            half: f64::INFINITY,
            reach: f64::INFINITY,
            single_precision,
        }
    }

    /// A position that is nearer than this to its anchor on every axis is in the anchor's cell.
    pub fn reach(&self) -> f64 {
        self.reach
    }

    /// Shrinks the box to fit in the cells of `grid`. Existing anchors stay valid.
    pub fn fit(&mut self, grid: &Grid) {
        let half = grid.cell_size() / 2.0 + grid.margin();
        let faces =
            (0..3).flat_map(|axis| [0, grid.size()[axis]].map(|index| grid.face(axis, index)));
        let epsilon = match self.single_precision {
            true => f32::EPSILON.into(),
            false => f64::EPSILON,
        };
        // The rounding error at the far edge of the grid. The upper limit keeps the box useful near
        // the origin of a huge grid; further out, `anchor` then gives up.
        let rounding = faces.fold(0.0, |most, face| face.abs().max(most)) * epsilon;
        let room = rounding.clamp(half / 65536.0, half / 16.0);
        self.half = self.half.min(half);
        self.reach = self.reach.min(self.round(half - room));
    }

    #[inline]
    fn round(&self, value: f64) -> f64 {
        match self.single_precision {
            true => f64::from(value as f32),
            false => value,
        }
    }

    /// The anchor nearest to `point` in `cell`. It is NaN, which nothing is near, where the
    /// position's type is too coarse to hold one.
    #[inline]
    pub fn anchor(&self, grid: &Grid, cell: Cell, point: [f64; 3]) -> [f64; 3] {
        std::array::from_fn(|axis| {
            let (low, high) = grid.span(axis, cell.to_array()[axis]);
            let (low, high) = (low - grid.margin(), high + grid.margin());
            let anchor = self.round(point[axis].max(low + self.half).min(high - self.half));
            let fits = low < anchor - self.reach && anchor + self.reach < high;
            if fits { anchor } else { f64::NAN }
        })
    }
}
