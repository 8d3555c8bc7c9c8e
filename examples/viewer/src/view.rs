//! The part of the map that the window shows.

use colony_sim::Camera;
use emath::{Pos2, Rect, Vec2, vec2};

/// Converts between tiles and the points of the window.
#[derive(Debug)]
pub struct View {
    /// The map's place in the window.
    pub frame: Rect,
    /// The map's size, in tiles.
    size: Vec2,
    /// The point of the map in the middle of the frame.
    centre: Pos2,
    /// Points per tile.
    pub zoom: f32,
}

impl View {
    /// The furthest that the full tier reaches, so that zooming out shows the other tiers.
    const FULL_REACH: f32 = 44.0;

    /// The middle of a map of this size.
    pub fn new([width, height]: [u32; 2]) -> Self {
        let size = vec2(width as f32, height as f32);
        Self {
            frame: Rect::from_min_size(Pos2::ZERO, vec2(1000.0, 800.0)),
            size,
            centre: (size / 2.0).to_pos2(),
            zoom: 7.0,
        }
    }

    /// Where a point of the map is in the window.
    pub fn to_window(&self, point: impl Into<Pos2>) -> Pos2 {
        self.frame.center() + (point.into() - self.centre) * self.zoom
    }

    /// Where a point of the window is on the map.
    pub fn to_map(&self, point: Pos2) -> Pos2 {
        self.centre + (point - self.frame.center()) / self.zoom
    }

    /// The tile under a point of the window. It may be outside the map.
    pub fn tile_at(&self, point: Pos2) -> [i32; 2] {
        let point = self.to_map(point).floor();
        [point.x as i32, point.y as i32]
    }

    /// Where a box of tiles is in the window.
    pub fn place(&self, tiles: Rect) -> Rect {
        Rect::from_min_max(self.to_window(tiles.min), self.to_window(tiles.max))
    }

    /// The whole tiles that are at least partly in sight.
    pub fn tiles(&self) -> Rect {
        let (min, max) = (self.to_map(self.frame.min), self.to_map(self.frame.max));
        let map = Rect::from_min_size(Pos2::ZERO, self.size);
        Rect::from_min_max(map.clamp(min.floor()), map.clamp(max.ceil()))
    }

    /// Moves the map by so many points.
    pub fn pan(&mut self, points: Vec2) {
        self.centre = (self.centre - points / self.zoom).clamp(Pos2::ZERO, self.size.to_pos2());
    }

    /// Zooms so that the map stays put under `anchor`.
    pub fn zoom_by(&mut self, factor: f32, anchor: Pos2) {
        let held = self.to_map(anchor);
        let whole = (self.frame.size() / self.size).min_elem();
        self.zoom = (self.zoom * factor)
            .min(48.0)
            .max(whole.clamp(0.01, 8.0) * 0.8);
        self.pan(anchor - self.to_window(held));
    }

    /// The observer that this view is.
    pub fn camera(&self) -> Camera {
        Camera {
            centre: self.centre.into(),
            radius: (self.frame.size().length() / 2.0 / self.zoom).clamp(4.0, Self::FULL_REACH),
        }
    }
}
