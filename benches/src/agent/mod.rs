//! The agents' workload: a crowd with random goals on a real map, against a host's plain loop over
//! the same routes.

#[cfg(feature = "bevy")]
mod bevy;
mod crowd;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
pub mod million;
mod plain;
mod realms;
mod rows;
mod site;
pub(crate) mod window;

pub use crowd::Crowd;
pub use plain::{Occupancy, Plain, Walker};
pub use site::{Site, Streets};
use tierra::agent::AgentHost;

use crate::board::Board;
use crate::tier::{self, Entity, Pos, World};

/// What the workload needs of a host, written as an expert in that host would write it.
pub trait Host: tier::Host<Storage: AgentHost> {
    /// Spawns an agent that takes so many steps a tick.
    fn spawn_at_speed(world: &mut World<Self>, pos: Pos, speed: f32) -> Entity<Self>;
    /// Spawns an agent that steps in every tick.
    fn spawn_agent(world: &mut World<Self>, pos: Pos) -> Entity<Self> {
        Self::spawn_at_speed(world, pos, 1.0)
    }
    /// Gives an agent a goal.
    fn send(world: &mut World<Self>, entity: Entity<Self>, goal: [i32; 2]);
    /// Spawns an entity for the plain loop.
    fn spawn_walker(world: &mut World<Self>, pos: Pos, walker: Walker) -> Entity<Self>;
    /// Prepares the plain loop: [`Walker::step`] on every walker.
    fn plain_loop(world: &mut World<Self>) -> PlainLoop<Self>;
}

/// One tick of the plain loop.
pub type PlainLoop<H> = Box<dyn FnMut(&mut World<H>, &mut Occupancy)>;

/// Prints the `agent` rows of every host.
pub fn rows(board: &mut Board) {
    let hosts = [
        #[cfg(feature = "hecs")]
        rows::all::<tier::Hecs>(board),
        #[cfg(feature = "bevy")]
        rows::all::<tier::Bevy>(board),
        #[cfg(feature = "flecs")]
        rows::all::<tier::Flecs>(board),
    ];
    rows::finish(board, &hosts);
    #[cfg(feature = "hecs")]
    million::rows::<tier::Hecs>(board);
    #[cfg(feature = "bevy")]
    million::rows::<tier::Bevy>(board);
    #[cfg(feature = "flecs")]
    million::rows::<tier::Flecs>(board);
}

/// What an agent's components take in the columns of a host.
const COMPONENT_BYTES: usize = size_of::<tierra::agent::Agent>()
    + size_of::<tierra::agent::Destination>()
    + size_of::<tierra::agent::Status>();
