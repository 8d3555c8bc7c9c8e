//! The game's own position component.

use crate::space::Point;

/// A component that holds an entity's position.
///
/// `Marker` lets an adapter implement this for a type that neither it nor Tierra owns. A game
/// leaves it out.
///
/// ```
/// use tierra_core::host::PositionComponent;
///
/// struct Pos([f32; 2]);
///
/// impl PositionComponent for Pos {
///     type Point = [f32; 2];
///
///     fn position(&self) -> [f32; 2] {
///         self.0
///     }
///
///     fn set_position(&mut self, point: [f32; 2]) {
///         self.0 = point;
///     }
/// }
/// ```
pub trait PositionComponent<Marker = ()>: 'static {
    /// The type of its coordinates.
    type Point: Point;

    /// Reads the position.
    fn position(&self) -> Self::Point;

    /// Writes the position, and nothing else that the component holds.
    fn set_position(&mut self, point: Self::Point);
}

macro_rules! points_are_positions {
    ($($point:ty),*) => {$(
        impl PositionComponent for $point {
            type Point = Self;

            #[inline]
            fn position(&self) -> Self {
                *self
            }

            #[inline]
            fn set_position(&mut self, point: Self) {
                *self = point;
            }
        }
    )*};
}

points_are_positions!([f32; 2], [f32; 3], [f64; 2], [f64; 3]);
#[cfg(feature = "glam")]
points_are_positions!(
    glam::Vec2,
    glam::Vec3,
    glam::Vec3A,
    glam::DVec2,
    glam::DVec3
);
