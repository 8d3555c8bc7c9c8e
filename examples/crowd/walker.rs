//! The components, and the one system.

#[cfg(feature = "flecs")]
use tierra::flecs::flecs_ecs;
use tierra::host::PositionComponent;
use tierra_support::movingai::Map;

/// A position, in tiles.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Pos(pub [f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// Each walker has its own random numbers, so the order of visits cannot matter.
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Walker {
    velocity: [f32; 2],
    until_turn: f32,
    rng: fastrand::Rng,
}

impl Walker {
    /// The longest stride, in seconds. It covers less than a tile, so no wall is skipped.
    const STRIDE: f32 = 0.25;

    pub fn new(seed: u64) -> Self {
        Self {
            velocity: [0.0; 2],
            until_turn: 0.0,
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    /// Walks for `dt` seconds, however long that is.
    pub fn wander(&mut self, Pos(at): &mut Pos, map: &Map, mut dt: f32) {
        while dt > 0.0 {
            let stride = dt.min(Self::STRIDE);
            dt -= stride;
            self.until_turn -= stride;
            if self.until_turn <= 0.0 {
                self.velocity = [(); 2].map(|()| 4.0 * self.rng.f32() - 2.0);
                self.until_turn = 1.0 + 4.0 * self.rng.f32();
            }
            for axis in 0..2 {
                let mut next = *at;
                next[axis] += self.velocity[axis] * stride;
                if next[axis] >= 0.0 && map.is_open(next[0] as i32, next[1] as i32) {
                    *at = next;
                } else {
                    self.velocity[axis] = -self.velocity[axis];
                }
            }
        }
    }
}
