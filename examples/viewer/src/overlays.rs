//! What delta frames do not carry: tiers, sleep, regions and routes, read from the simulation.

use colony_sim::{Figure, Host, Role};
use eframe::egui::ecolor::Hsva;
use eframe::egui::{
    Align2, Color32, FontId, Key, Painter, Pos2, Rect, StrokeKind, TextureOptions, Vec2, pos2, vec2,
};
use tierra::egui::tier_colour;
use tierra::prelude::*;
use tierra::sim::EntityId;
use tierra::space::Cell;
use tierra_support::cli::Outcome;

use crate::app::Viewer;
use crate::scene::{BACKDROP, colour};

/// More routes than this only hide the map.
const MOST_ROUTES: usize = 600;

#[derive(Default)]
pub struct Overlays {
    tiers: bool,
    sleep: bool,
    regions: bool,
    routes: bool,
}

impl Overlays {
    pub fn switches(&mut self) -> [(&mut bool, &'static str, Key); 4] {
        [
            (&mut self.tiers, "Tiers", Key::T),
            (&mut self.sleep, "Sleep", Key::S),
            (&mut self.regions, "Regions", Key::G),
            (&mut self.routes, "Routes", Key::R),
        ]
    }
}

fn is_walker((_, figure): &(EntityId, Figure)) -> bool {
    !matches!(figure.role, Role::Goods(_))
}

impl<H: Host> Viewer<H> {
    pub fn paint_areas(&mut self, painter: &Painter) -> Outcome {
        if self.overlays.regions {
            self.paint_regions(painter)?;
        }
        if self.overlays.tiers {
            self.paint_tiers(painter)?;
        }
        Ok(())
    }

    fn paint_regions(&mut self, painter: &Painter) -> Outcome {
        // A region's number changes with every repair, so the order of meeting them picks the hue.
        let (map, mut met) = (self.colony.nav_map()?, std::collections::HashMap::new());
        self.scene
            .regions
            .fill(painter, &self.view, TextureOptions::NEAREST, |x, y| {
                let Some(region) = map.region([x as i32, y as i32]) else {
                    return Color32::TRANSPARENT;
                };
                let hue = (0.5 + met.len() as f32 * 0.382).fract();
                let strength = if met.is_empty() { 0.06 } else { 0.5 };
                let tint = || Color32::from(Hsva::new(hue, 0.8, 0.9, 1.0)).gamma_multiply(strength);
                *met.entry(region).or_insert_with(tint)
            });
        self.scene
            .regions
            .paint(painter, &self.view, Vec2::ZERO, Color32::WHITE);
        Ok(())
    }

    fn paint_tiers(&self, painter: &Painter) -> Outcome {
        let (sim, sight) = (self.colony.sim(), self.view.tiles());
        let side = sim.grid(RealmId::MAIN)?.cell_size() as f32;
        let along = |axis| (sight.min[axis] / side) as u32..(sight.max[axis] / side).ceil() as u32;
        let tier_of = |x, y| sim.cell_tier(RealmId::MAIN, Cell::new(x, y, 0)).ok();
        for (x, y) in along(1).flat_map(|y| along(0).map(move |x| (x, y))) {
            let Some(tier) = tier_of(x, y).filter(|&tier| tier != Tier::Dormant) else {
                continue;
            };
            let cell = Rect::from_min_size(pos2(x as f32, y as f32) * side, Vec2::splat(side));
            let (cell, colour) = (self.view.place(cell.intersect(sight)), tier_colour(tier));
            painter.rect_filled(cell, 0.0, colour.gamma_multiply(0.06));
            for (beyond, edge) in [
                (
                    tier_of(x.wrapping_sub(1), y),
                    [cell.left_top(), cell.left_bottom()],
                ),
                (tier_of(x + 1, y), [cell.right_top(), cell.right_bottom()]),
                (
                    tier_of(x, y.wrapping_sub(1)),
                    [cell.left_top(), cell.right_top()],
                ),
                (tier_of(x, y + 1), [cell.left_bottom(), cell.right_bottom()]),
            ] {
                if beyond.is_some_and(|other| other < tier) {
                    painter.line_segment(edge, (2.0, colour));
                }
            }
        }
        Ok(())
    }

    /// The corners of a colonist's route, in the window.
    fn route(&self, id: EntityId, figure: Figure) -> Vec<Pos2> {
        let mut points = vec![Pos2::from(figure.at)];
        let route = self
            .colony
            .entity(id)
            .and_then(|it| self.colony.agents().route(it).ok());
        for tile in route.into_iter().flatten() {
            let next = pos2(tile.x as f32 + 0.5, tile.y as f32 + 0.5);
            if let [.., before, last] = points[..]
                && (last - before).rot90().dot(next - last) == 0.0
            {
                points.pop();
            }
            points.push(next);
        }
        points
            .into_iter()
            .map(|it| self.view.to_window(it))
            .collect()
    }

    pub fn paint_routes(&self, painter: &Painter) {
        let shown = if self.overlays.routes { MOST_ROUTES } else { 0 };
        for (id, figure) in self.in_sight().filter(is_walker).take(shown) {
            let tint = colour(figure.role.colour()).gamma_multiply(0.3);
            painter.line(self.route(id, figure), (1.0, tint));
        }
    }

    /// Sleepers, the selection and the tile under the pointer.
    pub fn paint_marks(&self, painter: &Painter, hovered: bool) {
        let (view, white) = (&self.view, Color32::WHITE);
        let radius = (view.zoom * 0.38).max(1.5);
        for (id, figure) in self
            .in_sight()
            .filter(|it| self.overlays.sleep && is_walker(it))
        {
            let place = self
                .colony
                .entity(id)
                .and_then(|it| self.colony.sim().locate(it).ok()?);
            if place.is_some_and(|it| it.asleep) {
                let at = view.to_window(figure.at);
                painter.circle(at, radius, BACKDROP, (1.2, Color32::LIGHT_GRAY));
                let (corner, font) = (at + vec2(radius, 0.0), FontId::proportional(12.0));
                painter.text(corner, Align2::LEFT_BOTTOM, "z", font, white);
            }
        }
        if let Some([from, to]) = self.lasso {
            let (lasso, fill) = (
                view.place(Rect::from_two_pos(from, to)),
                white.gamma_multiply(0.08),
            );
            painter.rect(lasso, 0.0, fill, (1.0, white), StrokeKind::Inside);
        }
        let selected = self
            .screen
            .figures()
            .filter(|it| self.selected.binary_search(&it.0).is_ok());
        for (id, figure) in selected.map(|it| self.smoothed(it)) {
            let route = self.route(id, figure);
            painter.circle_stroke(route[0], radius + 2.5, (1.5, white));
            if let [_, .., goal] = route[..] {
                painter.line(route, (1.0, white.gamma_multiply(0.6)));
                painter.circle(goal, radius, BACKDROP, (1.5, white));
            }
        }
        if hovered {
            let tile =
                Rect::from_min_size(self.inspected.map(|it| it as f32).into(), Vec2::splat(1.0));
            painter.rect_stroke(view.place(tile), 1.0, (1.5, white), StrokeKind::Outside);
        }
    }
}
