//! One simulation in seven stages, from plain structs to an ECS that hosts Tierra.
//!
//! Read [`contract`] first, then [`plain`], [`composed`], [`identity`], [`minimal`],
//! [`generational`], [`deferred`] and [`tiered`]. Each says what it fixes, what it costs and when
//! to stop there. [`short`] is the least that stage 7 could do with.
//! [`hosts`] keeps the same contract on hecs, bevy_ecs and flecs.
#![forbid(unsafe_code)]

pub mod composed;
pub mod contract;
pub mod deferred;
pub mod demo;
pub mod ecs;
pub mod generational;
pub mod hosts;
pub mod identity;
pub mod minimal;
pub mod plain;
pub mod short;
pub mod tiered;
