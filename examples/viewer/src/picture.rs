//! A frame, as shapes that any painter can draw.

use emath::{Pos2, Rect};
use tierra_support::Colour;

use crate::view::View;

/// Red, green, blue and opacity, which is not multiplied in.
pub type Rgba = [u8; 4];

/// The colour round the map.
pub const BACKDROP: Colour = [9, 11, 17];
pub(crate) const WHITE: Colour = [255; 3];
pub(crate) const CLEAR: Rgba = [0; 4];

pub(crate) fn solid(colour: Colour) -> Rgba {
    faint(colour, 1.0)
}

pub(crate) fn faint([red, green, blue]: Colour, opacity: f32) -> Rgba {
    [red, green, blue, (opacity * 255.0) as u8]
}

/// One thing to draw, in the window's points. Later ones cover earlier ones.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A filled circle, by its middle and radius.
    Disc(Pos2, f32, Rgba),
    /// The outline of a circle, by its middle, its radius and the width of the line.
    Ring(Pos2, f32, f32, Rgba),
    /// A filled box.
    Block(Rect, Rgba),
    /// A line through points, and its width.
    Line(Vec<Pos2>, f32, Rgba),
    /// Texels, stretched over a box.
    Image(Rect, Image),
}

/// A texel for each tile in sight.
#[derive(Clone, Debug)]
pub struct Image {
    /// The width and the height, neither of which is 0.
    pub size: [usize; 2],
    /// Row by row.
    pub texels: Vec<Rgba>,
    /// Whether neighbouring texels blend.
    pub is_smooth: bool,
}

impl Image {
    /// `None` if no tile is in sight.
    pub(crate) fn of(view: &View, mut texel: impl FnMut(u32, u32) -> Rgba) -> Option<Self> {
        // Far out, there are more tiles than points.
        let (tiles, stride) = (view.tiles(), view.zoom.recip().ceil() as usize);
        let along = |axis| (tiles.min[axis] as u32..tiles.max[axis] as u32).step_by(stride);
        let size = [0, 1].map(|axis| along(axis).len());
        let texels = along(1).flat_map(|y| along(0).map(move |x| (x, y)));
        (!size.contains(&0)).then(|| Self {
            size,
            texels: texels.map(|(x, y)| texel(x, y)).collect(),
            is_smooth: false,
        })
    }
}

pub(crate) fn outline(rect: Rect, width: f32, colour: Colour) -> Shape {
    let (start, far) = (rect.left_top(), rect.right_bottom());
    let corners = vec![start, rect.right_top(), far, rect.left_bottom(), start];
    Shape::Line(corners, width, solid(colour))
}
