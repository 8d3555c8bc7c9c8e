//! The ladder's contract on three established ECSs, each behind the feature of its name.
//!
//! All three keep entities with the same set of components in one table, so their systems walk
//! plain arrays where the micro ECS follows an index. They pay when that set changes.

#[cfg(feature = "bevy")]
pub mod bevy;
#[cfg(feature = "flecs")]
pub mod flecs;
#[cfg(feature = "hecs")]
pub mod hecs;
