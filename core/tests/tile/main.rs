//! The tile world, its queued edits, the schedule and deltas, against naive models.

mod changes;
mod clock;
mod delta;
mod edit_model;
mod edits;
mod fields;
mod frames;
mod residency;
#[cfg(feature = "serde")]
mod save;
mod schedule;
mod shape;
mod support;
