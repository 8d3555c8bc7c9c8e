//! Paints the map and the colonists, from the screen that delta frames feed.

use colony_sim::{Figure, Role, Screen};
use eframe::egui::{
    Color32, ColorImage, Painter, Pos2, Rect, TextureHandle, TextureOptions, Vec2, pos2, vec2,
};
use tierra_support::Colour;

use crate::view::View;

pub const BACKDROP: Color32 = Color32::from_rgb(9, 11, 17);

pub fn colour([red, green, blue]: Colour) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// A texture of the tiles in sight.
#[derive(Default)]
pub struct Layer(Option<(TextureHandle, Rect)>);

impl Layer {
    pub fn fill(
        &mut self,
        painter: &Painter,
        view: &View,
        options: TextureOptions,
        mut texel: impl FnMut(u32, u32) -> Color32,
    ) {
        // Far out, there are more tiles than points.
        let (tiles, stride) = (view.tiles(), view.zoom.recip().ceil() as usize);
        let along = |axis| (tiles.min[axis] as u32..tiles.max[axis] as u32).step_by(stride);
        let size = [0, 1].map(|axis| along(axis).len());
        let texels = along(1).flat_map(|y| along(0).map(move |x| (x, y)));
        let image = ColorImage::new(size, texels.map(|(x, y)| texel(x, y)).collect());
        match &mut self.0 {
            _ if size.contains(&0) => self.0 = None,
            Some((texture, area)) => {
                texture.set(image, options);
                *area = tiles;
            }
            None => {
                let texture = painter.ctx().load_texture("tiles", image, options);
                self.0 = Some((texture, tiles));
            }
        }
    }

    /// Paints it, moved by `offset` tiles.
    pub fn paint(&self, painter: &Painter, view: &View, offset: Vec2, tint: Color32) {
        if let Some((texture, area)) = &self.0 {
            let all = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
            painter.image(texture.id(), view.place(area.translate(offset)), all, tint);
        }
    }
}

#[derive(Default)]
pub struct Scene {
    ground: Layer,
    sites: Layer,
    walls: Layer,
    pub regions: Layer,
}

impl Scene {
    pub fn paint_ground(&mut self, painter: &Painter, view: &View, screen: &Screen) {
        let only = |wanted: fn(&Screen, u32, u32) -> bool| {
            move |x, y| match wanted(screen, x, y) {
                true => colour(screen.colour(x, y)),
                false => Color32::TRANSPARENT,
            }
        };
        let (soft, sharp) = (TextureOptions::LINEAR, TextureOptions::NEAREST);
        self.ground
            .fill(painter, view, soft, |x, y| colour(screen.ground(x, y)));
        self.sites.fill(painter, view, sharp, only(Screen::is_site));
        self.walls
            .fill(painter, view, sharp, only(Screen::is_solid));
        for layer in [&self.ground, &self.sites] {
            layer.paint(painter, view, Vec2::ZERO, Color32::WHITE);
        }
    }

    pub fn paint_walls(&self, painter: &Painter, view: &View) {
        let shadow = Color32::from_black_alpha(130);
        self.walls.paint(painter, view, Vec2::splat(0.3), shadow);
        self.walls.paint(painter, view, Vec2::ZERO, Color32::WHITE);
    }

    pub fn paint_figures(painter: &Painter, view: &View, figures: impl Iterator<Item = Figure>) {
        // Goods lie under everyone else, and birds fly above.
        let (radius, mut figures) = ((view.zoom * 0.38).max(1.0), Vec::from_iter(figures));
        figures.sort_by_key(|it| (it.role == Role::Bird, !matches!(it.role, Role::Goods(_))));
        for Figure { at, role } in figures {
            let (at, colour) = (view.to_window(at), colour(role.colour()));
            let square =
                |middle, side| Rect::from_center_size(middle, Vec2::splat(side * view.zoom));
            match role {
                Role::Goods(_) => _ = painter.rect_filled(square(at, 0.4), 0.0, colour),
                Role::Cart => {
                    let middle = at + Vec2::splat(view.zoom / 2.0);
                    painter.rect_filled(square(middle, 1.8), radius / 2.0, colour);
                }
                Role::Bird => {
                    let wings = [-1.0, 0.0, 1.0]
                        .map(|side: f32| at + vec2(2.0 * side, -side.abs()) * radius);
                    painter.line(wings.into(), (1.5, colour));
                }
                _ => {
                    let radius = radius
                        * if matches!(role, Role::Hauler(_)) {
                            1.0
                        } else {
                            1.3
                        };
                    if radius > 2.0 {
                        painter.circle_filled(at, radius + 1.2, BACKDROP);
                    }
                    painter.circle_filled(at, radius, colour);
                }
            }
        }
    }
}
