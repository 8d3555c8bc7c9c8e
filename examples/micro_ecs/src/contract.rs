//! What every stage must do, however it stores its bodies.

use std::fmt::Debug;

/// A body to create. The three flags are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// Where it starts.
    pub position: [f64; 2],
    /// Units per second. Ignored unless it is `moving`.
    pub velocity: [f64; 2],
    /// Whether steps move it.
    pub moving: bool,
    /// Whether it is rendered.
    pub visible: bool,
    /// Whether steps age it.
    pub expiring: bool,
    /// Seconds left. Ignored unless it is `expiring`. Infinity and NaN never reach zero.
    pub lifetime: f64,
}

impl Body {
    /// Whether it is expiring and has no time left.
    #[inline]
    pub fn expired(&self) -> bool {
        self.expiring && self.lifetime <= 0.0
    }
}

/// A step's length was not finite and positive.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("dt must be finite and positive, but it is {0}")]
pub struct BadDt(pub f64);

/// Accepts a `dt` that is finite and positive.
pub fn check_dt(dt: f64) -> Result<(), BadDt> {
    if dt.is_finite() && dt > 0.0 {
        Ok(())
    } else {
        Err(BadDt(dt))
    }
}

/// Moves a position along a velocity for `dt` seconds.
#[inline]
pub fn advance(position: &mut [f64; 2], velocity: [f64; 2], dt: f64) {
    position[0] += velocity[0] * dt;
    position[1] += velocity[1] * dt;
}

/// Sorts positions by the rank that comes with each, for stores that do not keep creation order.
pub fn in_creation_order(mut ranked: Vec<(u64, [f64; 2])>) -> Vec<[f64; 2]> {
    ranked.sort_unstable_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, position)| position).collect()
}

/// The simulation. `Default` gives an empty one.
pub trait Simulation: Default {
    /// How a body is named after its creation: `()` in the stages that cannot.
    type Id: Copy + Debug + PartialEq;

    /// Adds a body. One that starts expired is not added, and gives `None`.
    fn spawn(&mut self, body: Body) -> Option<Self::Id>;

    /// Moves the moving bodies, ages the expiring ones, then removes those at or below zero.
    /// A bad `dt` changes nothing.
    fn step(&mut self, dt: f64) -> Result<(), BadDt>;

    /// The number of bodies.
    fn alive(&self) -> usize;

    /// The positions of the visible bodies, in creation order.
    fn render(&self) -> Vec<[f64; 2]>;
}

/// An id named no living body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} names no living body of this simulation")]
pub struct NoSuchBody<Id>(pub Id);

/// A simulation whose bodies can be found again: stage 3 and later.
pub trait Lookup: Simulation {
    /// Where the body is.
    fn position(&self, id: Self::Id) -> Result<[f64; 2], NoSuchBody<Self::Id>>;

    /// Removes the body before its time.
    fn despawn(&mut self, id: Self::Id) -> Result<(), NoSuchBody<Self::Id>>;
}
