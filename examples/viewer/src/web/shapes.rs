//! A picture as 32-bit words, which `site/paint.js` reads.
//!
//! A shape is its kind, its colour, the count of its numbers, and those numbers. The texels of an
//! image follow its numbers.

use emath::Rect;

use crate::picture::{CLEAR, Rgba, Shape};

pub fn encode(picture: &[Shape]) -> Vec<u8> {
    let mut words: Vec<[u8; 4]> = Vec::new();
    let corners = |it: &Rect| [it.min.x, it.min.y, it.width(), it.height()];
    for shape in picture {
        let mut add = |kind: u32, colour: Rgba, numbers: &[f32]| {
            words.extend([
                kind.to_le_bytes(),
                colour,
                (numbers.len() as u32).to_le_bytes(),
            ]);
            words.extend(numbers.iter().map(|it| it.to_le_bytes()));
        };
        match shape {
            Shape::Disc(at, radius, colour) => add(0, *colour, &[at.x, at.y, *radius]),
            Shape::Ring(at, radius, width, colour) => {
                add(1, *colour, &[*width, at.x, at.y, *radius]);
            }
            Shape::Block(rect, colour) => add(2, *colour, &corners(rect)),
            Shape::Line(points, width, colour) => {
                let points = points.iter().flat_map(|it| [it.x, it.y]);
                add(
                    3,
                    *colour,
                    &Vec::from_iter([*width].into_iter().chain(points)),
                );
            }
            Shape::Image(rect, image) => {
                let [columns, rows] = image.size.map(|it| it as f32);
                let layout = [columns, rows, image.is_smooth.into()];
                add(4, CLEAR, &[&corners(rect)[..], &layout].concat());
                words.extend(&image.texels);
            }
        }
    }
    words.into_flattened()
}
