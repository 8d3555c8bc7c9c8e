//! Paints a picture with egui.

use eframe::egui::{Color32, ColorImage, Painter, Pos2, Rect, TextureHandle, TextureOptions, pos2};
use tierra_support::Colour;
use viewer::picture::{Rgba, Shape};

pub fn colour([red, green, blue]: Colour) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

fn tint([red, green, blue, opacity]: Rgba) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, opacity)
}

/// `textures` keeps those of the picture's images from one frame to the next.
pub fn paint(painter: &Painter, picture: Vec<Shape>, textures: &mut Vec<TextureHandle>) {
    let mut images = 0;
    for shape in picture {
        match shape {
            Shape::Disc(at, radius, rgba) => painter.circle_filled(at, radius, tint(rgba)),
            Shape::Ring(at, radius, width, rgba) => {
                painter.circle_stroke(at, radius, (width, tint(rgba)))
            }
            Shape::Block(rect, rgba) => painter.rect_filled(rect, 0.0, tint(rgba)),
            Shape::Line(points, width, rgba) => painter.line(points, (width, tint(rgba))),
            Shape::Image(rect, image) => {
                let options = match image.is_smooth {
                    true => TextureOptions::LINEAR,
                    false => TextureOptions::NEAREST,
                };
                let image =
                    ColorImage::from_rgba_unmultiplied(image.size, image.texels.as_flattened());
                match textures.get_mut(images) {
                    Some(texture) => texture.set(image, options),
                    None => textures.push(painter.ctx().load_texture("tiles", image, options)),
                }
                images += 1;
                let all = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
                painter.image(textures[images - 1].id(), rect, all, Color32::WHITE)
            }
        };
    }
}
