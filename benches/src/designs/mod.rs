//! The design lab: the same work, written in the different ways that an ECS allows.
//!
//! A [`Topic`] yields [`Study`]s for some [`Counts`]. A study is one operation and the
//! [`Design`]s that can perform it. The criterion group and the `designs` example both run these.
//! In each topic, `mod.rs` defines the work and the file named after an ECS holds its designs.

// Without any ECS feature, only the ladder has designs to use the shared parts.
#![cfg_attr(
    not(all(feature = "bevy", feature = "flecs", feature = "hecs")),
    allow(dead_code, unused_imports, unused_macros)
)]

mod buffs;
mod counts;
mod hosts;
mod items;
mod ladder;
mod layout;
mod lod;
mod measure;
mod picks;
pub mod report;
mod study;
mod stun;
mod target;

pub use counts::{Counts, CountsError};
pub use hosts::Host;
pub use measure::{Disagreement, Figures, Measured, Row};
pub use study::{Design, Missing, Study, Trial};

/// One design question.
#[derive(Clone, Copy, Debug)]
pub struct Topic {
    /// The first part of its studies' ids.
    pub name: &'static str,
    /// The question.
    pub title: &'static str,
    /// The world that its studies run in.
    pub setting: &'static str,
    /// Lists its studies. No world is built until a design is started.
    pub studies: fn(&Counts) -> Vec<Study>,
}

/// Every topic, in the order of the report.
pub const TOPICS: &[Topic] = &[
    ladder::TOPIC,
    layout::TOPIC,
    stun::TOPIC,
    target::TOPIC,
    buffs::TOPIC,
    items::TOPIC,
    lod::TOPIC,
];
