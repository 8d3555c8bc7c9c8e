//! What delta frames do not carry: tiers, sleep, regions and routes, read from the simulation.

use std::collections::HashMap;

use colony_sim::{Figure, Host, Role, Trade};
use emath::{Pos2, Rect, Vec2, pos2, vec2};
use tierra::prelude::*;
use tierra::sim::EntityId;
use tierra::space::Cell;
use tierra_support::Colour;
use tierra_support::cli::Outcome;

use crate::picture::{BACKDROP, CLEAR, Image, Shape, WHITE, faint, outline, solid};
use crate::play::Play;

/// More routes than this only hide the map.
const MOST_ROUTES: usize = 600;

/// Which overlays are on.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
pub struct Overlays {
    /// Each cell's tier.
    pub tiers: bool,
    /// Who is asleep.
    pub sleep: bool,
    /// The areas that walls cut off.
    pub regions: bool,
    /// Where walkers are going.
    pub routes: bool,
}

/// As in the library's egui panels, which the page does not load.
pub(crate) fn tier_colour(tier: Tier) -> Colour {
    match tier {
        Tier::Full => [246, 190, 96],
        Tier::Reduced => [84, 200, 162],
        Tier::Coarse => [92, 140, 232],
        Tier::Dormant => [118, 112, 150],
    }
}

fn is_walker((_, figure): &(EntityId, Figure)) -> bool {
    !matches!(figure.role, Role::Goods(_))
}

impl<H: Host> Play<H> {
    pub(crate) fn draw_areas(&mut self, shapes: &mut Vec<Shape>) -> Outcome {
        if self.overlays.regions {
            self.draw_regions(shapes)?;
        }
        if self.overlays.tiers {
            self.draw_tiers(shapes)?;
        }
        Ok(())
    }

    fn draw_regions(&mut self, shapes: &mut Vec<Shape>) -> Outcome {
        // A region's number changes with every repair, so the order of meeting them picks the hue.
        let (map, mut met) = (self.colony.nav_map()?, HashMap::new());
        let image = Image::of(&self.view, |x, y| {
            let Some(region) = map.region([x as i32, y as i32]) else {
                return CLEAR;
            };
            let hue = Trade::ALL[met.len() % Trade::ALL.len()].colour();
            let opacity = if met.is_empty() { 0.06 } else { 0.5 };
            *met.entry(region).or_insert(faint(hue, opacity))
        });
        shapes.extend(image.map(|it| self.over_the_map(it)));
        Ok(())
    }

    fn draw_tiers(&self, shapes: &mut Vec<Shape>) -> Outcome {
        let (sim, sight) = (self.colony.sim(), self.view.tiles());
        let side = sim.grid(RealmId::MAIN)?.cell_size() as f32;
        let along = |axis| (sight.min[axis] / side) as u32..(sight.max[axis] / side).ceil() as u32;
        let tier_of = |x, y| sim.cell_tier(RealmId::MAIN, Cell::new(x, y, 0)).ok();
        let mut edges = Vec::new();
        for (x, y) in along(1).flat_map(|y| along(0).map(move |x| (x, y))) {
            let Some(tier) = tier_of(x, y).filter(|&tier| tier != Tier::Dormant) else {
                continue;
            };
            let cell = Rect::from_min_size(pos2(x as f32, y as f32) * side, Vec2::splat(side));
            let (cell, colour) = (self.view.place(cell.intersect(sight)), tier_colour(tier));
            shapes.push(Shape::Block(cell, faint(colour, 0.16)));
            let (left, above) = (x.wrapping_sub(1), y.wrapping_sub(1));
            for (beyond, edge) in [
                (tier_of(left, y), [cell.left_top(), cell.left_bottom()]),
                (tier_of(x + 1, y), [cell.right_top(), cell.right_bottom()]),
                (tier_of(x, above), [cell.left_top(), cell.right_top()]),
                (tier_of(x, y + 1), [cell.left_bottom(), cell.right_bottom()]),
            ] {
                if beyond.is_some_and(|other| other < tier) {
                    edges.push(Shape::Line(edge.into(), 2.0, solid(colour)));
                }
            }
        }
        shapes.append(&mut edges);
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

    pub(crate) fn draw_routes(&self, shapes: &mut Vec<Shape>) {
        let shown = if self.overlays.routes { MOST_ROUTES } else { 0 };
        for (id, figure) in self.in_sight().filter(is_walker).take(shown) {
            let tint = faint(figure.role.colour(), 0.3);
            shapes.push(Shape::Line(self.route(id, figure), 1.0, tint));
        }
    }

    /// Sleepers, the selection and the tile under the pointer.
    pub(crate) fn draw_marks(&self, shapes: &mut Vec<Shape>) {
        let (view, radius, white) = (&self.view, self.figure_radius(), solid(WHITE));
        if self.overlays.sleep {
            self.draw_sleepers(shapes);
        }
        if let Some([from, to]) = self.lasso {
            let lasso = view.place(Rect::from_two_pos(from, to));
            shapes.push(Shape::Block(lasso, faint(WHITE, 0.08)));
            shapes.push(outline(lasso, 1.0, WHITE));
        }
        let figures = self.screen.figures();
        let selected = figures.filter(|it| self.selected.binary_search(&it.0).is_ok());
        for (id, figure) in selected.map(|it| self.smoothed(it)) {
            let route = self.route(id, figure);
            shapes.push(Shape::Ring(route[0], radius + 2.5, 1.5, white));
            if let [_, .., goal] = route[..] {
                shapes.push(Shape::Line(route, 1.0, faint(WHITE, 0.4)));
                shapes.push(Shape::Ring(goal, radius, 1.0, white));
            }
        }
        if let Some(tile) = self.hovered {
            let tile = Rect::from_min_size(tile.map(|it| it as f32).into(), Vec2::splat(1.0));
            shapes.push(outline(view.place(tile), 1.5, WHITE));
        }
    }

    fn draw_sleepers(&self, shapes: &mut Vec<Shape>) {
        let radius = self.figure_radius();
        for (id, figure) in self.in_sight().filter(is_walker) {
            let entity = self.colony.entity(id);
            let place = entity.and_then(|it| self.colony.sim().locate(it).ok()?);
            if place.is_some_and(|it| it.asleep) {
                let at = self.view.to_window(figure.at);
                let letter_z = [(0.0, -9.0), (5.0, -9.0), (0.0, -3.0), (5.0, -3.0)];
                let letter_z = letter_z.map(|(x, y)| at + vec2(radius + x, y));
                shapes.push(Shape::Disc(at, radius, solid(BACKDROP)));
                shapes.push(Shape::Ring(at, radius, 1.2, faint(WHITE, 0.8)));
                shapes.push(Shape::Line(letter_z.into(), 1.2, solid(WHITE)));
            }
        }
    }
}
