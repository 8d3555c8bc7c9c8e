//! Each host's own ways to add, replace, move, clone, disable and remove things, mixed at random
//! with ticks, against a naive model.
#![cfg(any(feature = "bevy", feature = "flecs", feature = "hecs"))]

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
#[allow(
    dead_code,
    unused_imports,
    reason = "the micro ECS has no calls beyond the suite's"
)]
#[path = "../hosts/mod.rs"]
mod hosts;
mod model;
