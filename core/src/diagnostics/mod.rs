//! Seeing what a simulation is doing: one [`Overview`] of all its counters, and
//! [`validate`](crate::sim::Sim::validate), which checks its indexes against the host. It needs the
//! `diagnostics` feature.

mod findings;
mod overview;
mod validate;

pub use findings::{Disagreement, Index, ValidationError};
pub use overview::{Memory, Overview};

pub(crate) use findings::Findings;
