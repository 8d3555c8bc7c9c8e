//! Seeing what a simulation is doing: one [`Overview`] of all its counters, and
//! [`validate`](crate::sim::Sim::validate), which checks its indexes against the host. It needs the
//! `diagnostics` feature.

mod overview;
mod validate;

pub use crate::sim::findings::{Disagreement, Index, ValidationError};
pub use overview::{Memory, Overview};
