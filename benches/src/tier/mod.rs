//! The tier engine's workload: 100 bodies per 32-unit cell, and an observer that keeps 10 × 10
//! cells in the full tier.

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod growth;
#[cfg(feature = "hecs")]
mod hecs;
pub mod rows;
mod scene;
mod timing;

use tierra::host::{AgentStorage, PositionComponent};
use tierra::sim::{Dispatch, Sim};

#[cfg(feature = "bevy")]
pub use self::bevy::Bevy;
#[cfg(feature = "flecs")]
pub use self::flecs::Flecs;
#[cfg(feature = "hecs")]
pub use self::hecs::Hecs;
pub use scene::{Body, Plain, Population, Rect, Tiered};
pub use timing::TickTime;

use crate::board::Board;

/// The length of a tick.
pub const DT: f32 = 1.0 / 60.0;

const GROWTH_ROWS: [&str; 4] = ["tier.observers", "tier.pins", "realm.bytes", "realm.tick"];

/// A body's position.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Pos(pub [f32; 2]);

/// A body's velocity.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "flecs", derive(flecs_ecs::macros::Component))]
pub struct Vel(pub [f32; 2]);

impl Pos {
    /// `pos += vel * dt`.
    #[inline]
    pub fn advance(&mut self, vel: &Vel, dt: f32) {
        self.0 = [self.0[0] + vel.0[0] * dt, self.0[1] + vel.0[1] * dt];
    }

    /// [`advance`](Self::advance) inside `near`, and nothing outside, without a branch.
    #[inline]
    pub fn advance_within(&mut self, vel: &Vel, near: &Rect) {
        self.advance(
            vel,
            f32::from_bits(DT.to_bits() * u32::from(near.contains(self.0))),
        );
    }

    /// [`advance`](Self::advance) after about 100 ns of arithmetic.
    #[inline]
    pub fn think(&mut self, vel: &Vel, dt: f32) {
        let thought = (0..96).fold(self.0[0], |sum, _| sum * 0.5 + 0.5);
        self.advance(vel, dt * thought);
    }
}

impl PositionComponent for Pos {
    type Point = [f32; 2];

    #[inline]
    fn position(&self) -> [f32; 2] {
        self.0
    }

    #[inline]
    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

/// A host's world.
pub type World<H> = <<H as Host>::Storage as AgentStorage>::World;
/// A host's entity handle.
pub type Entity<H> = <<H as Host>::Storage as AgentStorage>::Entity;

/// The workload's loops, each written as an expert in the host would write it. A value holds
/// whatever the host prepares once, such as queries.
pub trait Host: Sized {
    /// The name in the scoreboard's rows.
    const NAME: &'static str;
    /// The adapter.
    type Storage: AgentStorage<Point = [f32; 2]> + Default;

    /// An empty world, and its prepared queries.
    fn create() -> (Self, World<Self>);
    /// Spawns a body, with the adapter's `Track` component if it should `ask` to be tracked.
    fn spawn(world: &mut World<Self>, body: Body, ask: bool) -> Entity<Self>;
    /// Reads a position.
    fn position(world: &World<Self>, entity: Entity<Self>) -> [f32; 2];
    /// The plain loop: [`Pos::advance`] on every body.
    fn plain(&mut self, world: &mut World<Self>);
    /// The scan: [`Pos::advance_within`] on every body.
    fn scan(&mut self, world: &mut World<Self>, near: &Rect);
    /// [`Pos::advance`] on the bodies that `dispatch` selects.
    fn run(&mut self, sim: &Sim<Self::Storage>, world: &mut World<Self>, dispatch: Dispatch);
    /// [`Pos::think`] on the bodies that `dispatch` selects, on rayon.
    fn think(&mut self, sim: &Sim<Self::Storage>, world: &mut World<Self>, dispatch: Dispatch);

    /// Runs `work`, and reports its use of every heap that the host allocates from.
    fn measure<T>(work: impl FnOnce() -> T) -> (T, crate::heap::HeapUse) {
        crate::heap::measure(work)
    }
}

/// Prints the `tier` and `sleep` rows of every host.
pub fn rows(board: &mut Board) {
    #[cfg(feature = "flecs")]
    rows::all::<Flecs>(board);
    #[cfg(feature = "hecs")]
    rows::all::<Hecs>(board);
    #[cfg(feature = "bevy")]
    rows::all::<Bevy>(board);
    #[cfg(feature = "hecs")]
    growth::rows(board);
    #[cfg(not(feature = "hecs"))]
    for row in GROWTH_ROWS {
        board.skip(row, "the feature `hecs` is off");
    }
    let hosts = [
        ("hecs", cfg!(feature = "hecs")),
        ("bevy", cfg!(feature = "bevy")),
        ("flecs", cfg!(feature = "flecs")),
    ];
    for (host, _) in hosts.into_iter().filter(|&(_, compiled)| !compiled) {
        rows::skip(board, host);
    }
}
