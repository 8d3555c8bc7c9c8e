//! Draws a screen, which holds only what delta frames have told it.

use colony_sim::{Camera, Role, Screen, blend};
use tierra_support::{Canvas, Colour};

const NIGHT: Colour = [8, 10, 18];
const LAMP: Colour = [255, 236, 200];

/// With `lamp`, the camera lights the ring in which colonists walk at full rate.
pub fn draw(screen: &Screen, lamp: bool) -> Canvas {
    let [width, height] = screen.size();
    let scale = (1536 / width.max(height)).clamp(1, 24);
    let [camera_x, camera_y] = screen.camera();
    // In radii of the full tier.
    let range = |x: f32, y: f32| match lamp {
        true => (x - camera_x).hypot(y - camera_y) / Camera::ROAMING_RADIUS,
        false => 1.5,
    };
    let mut canvas = Canvas::from_fn(width * scale, height * scale, |px, py| {
        let (x, y) = (px / scale, py / scale);
        let mut colour = screen.colour(x, y);
        let is_foot =
            py % scale >= scale - scale / 3 && (y + 1 == height || !screen.is_solid(x, y + 1));
        if screen.is_solid(x, y) && is_foot {
            colour = blend(colour, NIGHT, 0.45);
        }
        let range = range(px as f32 / scale as f32, py as f32 / scale as f32);
        let hair = 0.7 / (Camera::ROAMING_RADIUS * scale as f32);
        match range {
            ..3.5 if range > 0.5 && (range - range.round()).abs() < hair => {
                blend(colour, LAMP, 0.6 / range.round())
            }
            ..1.0 => blend(colour, LAMP, 0.08),
            ..2.0 => colour,
            ..3.0 => blend(colour, NIGHT, 0.2),
            _ => blend(colour, NIGHT, 0.4),
        }
    });
    let radius = (scale as i32 - 1) / 2;
    // Goods lie under everyone else, and birds fly above.
    let mut figures = Vec::from_iter(screen.figures().map(|it| it.1));
    figures.sort_by_key(|it| (it.role == Role::Bird, !matches!(it.role, Role::Goods(_))));
    for figure in figures {
        let ([x, y], colour) = (
            figure.at.map(|it| (it * scale as f32) as i32),
            figure.role.colour(),
        );
        let mut square = |from: i32, to: i32, colour| {
            (from..to).for_each(|dy| (from..to).for_each(|dx| canvas.dot(x + dx, y + dy, colour)));
        };
        match figure.role {
            Role::Goods(_) => square(-radius / 2, radius / 2 + 1, blend(colour, LAMP, 0.5)),
            Role::Cart => {
                square(-radius - 1, scale as i32 + radius + 1, NIGHT);
                square(-radius, scale as i32 + radius, colour);
            }
            Role::Bird => (-2 * radius..=2 * radius).for_each(|by| {
                (0..2).for_each(|down| canvas.dot(x + by, y - by.abs() / 2 + down, colour));
            }),
            role => {
                let radius = radius + i32::from(!matches!(role, Role::Hauler(_)));
                if radius > 0 {
                    canvas.disc(x, y, radius + 1, NIGHT);
                }
                canvas.disc(x, y, radius, colour);
            }
        }
    }
    canvas
}
