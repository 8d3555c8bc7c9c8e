//! The serialised forms of a shape and of a box. Games' files hold them, so they never change.

use serde::{Deserialize, Serialize};

use super::{Bounds, Coord, Shape, ShapeError};

#[derive(Serialize, Deserialize)]
pub(super) struct ShapeWire {
    origin: Coord,
    size: [u32; 3],
    chunk: [u32; 3],
}

impl From<Shape> for ShapeWire {
    fn from(shape: Shape) -> Self {
        Self {
            origin: shape.origin(),
            size: shape.size(),
            chunk: shape.chunk_size(),
        }
    }
}

impl TryFrom<ShapeWire> for Shape {
    type Error = ShapeError;

    fn try_from(wire: ShapeWire) -> Result<Self, ShapeError> {
        Self::new(wire.size, wire.chunk)?.with_origin(wire.origin)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Corners {
    min: Coord,
    max: Coord,
}

impl From<Bounds> for Corners {
    fn from(Bounds { min, max }: Bounds) -> Self {
        Self { min, max }
    }
}

impl From<Corners> for Bounds {
    fn from(corners: Corners) -> Self {
        Self::new(corners.min, corners.max)
    }
}
