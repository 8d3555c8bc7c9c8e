//! The small ECS of stages 5 to 7: generational handles, one sparse set per component type, and
//! deferred commands.
//!
//! ```
//! use micro_ecs::ecs::{Commands, World};
//!
//! struct Health(i32);
//! struct Poison(i32);
//!
//! let mut world = World::new();
//! let rat = world.spawn((Health(3), Poison(5)));
//! let cat = world.spawn((Health(9),));
//!
//! let mut commands = Commands::new();
//! let (mut healths, poisons) = world.join::<Health, Poison>()?;
//! for (entity, poison) in poisons.iter() {
//!     if let Some(health) = healths.get_mut(entity) {
//!         health.0 -= poison.0;
//!         if health.0 <= 0 {
//!             commands.despawn(entity);
//!         }
//!     }
//! }
//! commands.apply(&mut world);
//! assert!(!world.contains(rat) && world.contains(cat));
//! # Ok::<(), micro_ecs::ecs::AlreadyBorrowed>(())
//! ```

mod borrow;
mod commands;
mod entity;
mod store;
mod world;

pub use borrow::{AlreadyBorrowed, Stores};
pub use commands::{Applied, Commands};
pub use entity::{Entity, Stale};
pub use store::{Component, Members, View, ViewMut};
pub use world::{Bundle, World};
