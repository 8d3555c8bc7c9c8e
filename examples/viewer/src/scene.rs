//! Draws the map and the colonists, from the screen that delta frames feed.

use colony_sim::{Figure, Host, Role, Screen};
use emath::{Rect, Vec2, vec2};

use crate::picture::{BACKDROP, CLEAR, Image, Shape, faint, solid};
use crate::play::Play;

impl<H: Host> Play<H> {
    pub(crate) fn draw_ground(&self, shapes: &mut Vec<Shape>) {
        let ground = Image::of(&self.view, |x, y| solid(self.screen.ground(x, y)));
        let ground = ground.map(|it| Image {
            is_smooth: true,
            ..it
        });
        shapes.extend(ground.map(|it| self.over_the_map(it)));
        shapes.extend(self.only(Screen::is_site).map(|it| self.over_the_map(it)));
    }

    pub(crate) fn draw_walls(&self, shapes: &mut Vec<Shape>) {
        let Some(walls) = self.only(Screen::is_solid) else {
            return;
        };
        let mut shadow = walls.clone();
        for texel in shadow.texels.iter_mut().filter(|it| **it != CLEAR) {
            *texel = faint([0; 3], 0.5);
        }
        let aside = self.view.tiles().translate(Vec2::splat(0.3));
        shapes.push(Shape::Image(self.view.place(aside), shadow));
        shapes.push(self.over_the_map(walls));
    }

    fn only(&self, wanted: fn(&Screen, u32, u32) -> bool) -> Option<Image> {
        Image::of(&self.view, |x, y| match wanted(&self.screen, x, y) {
            true => solid(self.screen.colour(x, y)),
            false => CLEAR,
        })
    }

    pub(crate) fn over_the_map(&self, image: Image) -> Shape {
        Shape::Image(self.view.place(self.view.tiles()), image)
    }

    pub(crate) fn figure_radius(&self) -> f32 {
        (self.view.zoom * 0.38).max(1.0)
    }

    pub(crate) fn draw_figures(&self, shapes: &mut Vec<Shape>) {
        let (view, radius) = (&self.view, self.figure_radius());
        let mut figures = Vec::from_iter(self.in_sight().map(|it| it.1));
        // Goods lie under everyone else, and birds fly above. A run of one colour paints fastest.
        figures.sort_by_key(|Figure { role, .. }| {
            let is_walker = !matches!(role, Role::Goods(_));
            (*role == Role::Bird, is_walker, role.colour())
        });
        let mut bodies = Vec::new();
        for Figure { at, role } in figures {
            let (at, colour) = (view.to_window(at), solid(role.colour()));
            let square =
                |middle, side| Rect::from_center_size(middle, Vec2::splat(side * view.zoom));
            match role {
                Role::Goods(_) => bodies.push(Shape::Block(square(at, 0.4), colour)),
                Role::Cart => {
                    let middle = at + Vec2::splat(view.zoom / 2.0);
                    bodies.push(Shape::Block(square(middle, 1.8), colour));
                }
                Role::Bird => {
                    let wing = |side: f32| at + vec2(2.0 * side, -side.abs()) * radius;
                    bodies.push(Shape::Line([-1.0, 0.0, 1.0].map(wing).into(), 1.5, colour));
                }
                Role::Raider => {
                    shapes.push(Shape::Disc(at, radius * 3.5, faint(role.colour(), 0.3)));
                    bodies.push(Shape::Disc(at, radius * 1.5, colour));
                }
                Role::Guard => bodies.push(Shape::Disc(at, radius * 1.3, colour)),
                Role::Hauler(_) => {
                    if radius > 2.0 {
                        shapes.push(Shape::Disc(at, radius + 1.2, solid(BACKDROP)));
                    }
                    bodies.push(Shape::Disc(at, radius, colour));
                }
            }
        }
        shapes.append(&mut bodies);
    }
}
