//! One simulation in seven stages, from plain structs to an ECS that hosts Tierra.
#![forbid(unsafe_code)]

pub mod ecs;
