//! A picture, saved as a PNG.

use std::path::Path;

use crate::cli::Outcome;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Pixels, with (0, 0) at the top left.
#[derive(Clone, Debug)]
pub struct Canvas {
    width: u32,
    height: u32,
    pixels: Vec<Colour>,
}

impl Canvas {
    /// A picture with the colour that `paint` gives each pixel.
    pub fn from_fn(width: u32, height: u32, mut paint: impl FnMut(u32, u32) -> Colour) -> Self {
        let pixels = (0..height)
            .flat_map(|y| (0..width).map(move |x| (x, y)))
            .map(|(x, y)| paint(x, y));
        Self {
            width,
            height,
            pixels: pixels.collect(),
        }
    }

    /// Sets one pixel, if it is in the picture.
    pub fn dot(&mut self, x: i32, y: i32, colour: Colour) {
        if (x as u32) < self.width && (y as u32) < self.height {
            self.pixels[y as usize * self.width as usize + x as usize] = colour;
        }
    }

    /// Fills a circle.
    pub fn disc(&mut self, x: i32, y: i32, radius: i32, colour: Colour) {
        for dy in -radius..=radius {
            for dx in (-radius..=radius).filter(|dx| dx * dx + dy * dy <= radius * (radius + 1)) {
                self.dot(x + dx, y + dy, colour);
            }
        }
    }

    /// Writes the PNG.
    pub fn save(&self, path: &Path) -> Outcome {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_filter(png::Filter::NoFilter);
        encoder
            .write_header()?
            .write_image_data(self.pixels.as_flattened())?;
        Ok(std::fs::write(path, bytes)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?)
    }
}
