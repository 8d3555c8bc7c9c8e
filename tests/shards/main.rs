//! Entities that move between simulations, and one world on several.

mod border;
mod doors;
mod faults;
mod game;
#[path = "../hosts/mod.rs"]
mod hosts;
#[cfg(feature = "nats")]
mod nats;
mod orders;
#[cfg(any(feature = "bevy", feature = "flecs"))]
mod plugins;
mod refusals;
mod shards;
mod travel;
mod turmoil;
